/** @import { AnyModel } from "@anywidget/types" */
/** @import { AxisState } from "../../shared/axis.js" */
import { Axis } from "../../shared/axis.js";
import { Edits } from "../../shared/edits.js";
import { placed } from "../../shared/zoom.js";

/**
 * @typedef {object} KnotState
 * @property {number[]} value
 * @property {number[]} protected
 * @property {(number | null)[]} influence
 * @property {string} influence_name
 * @property {number | null} highlighted
 * @property {number[]} stability
 * @property {number[]} density
 * @property {string} hint
 * @property {[number, number]} _shares
 * @property {string} label
 * @property {boolean} descending
 * @property {boolean} magnetic
 * @property {boolean} protectable
 * @property {number} max_repeats
 * @property {AxisState} _axis
 * @property {[number, number]} _insets
 * @property {[number, string][]} _ticks
 * @property {string} _problem
 *
 * @typedef {{value: number, kept: boolean}} Knot
 */

/** One view's sorted knots and the one in hand. They run ahead of the kernel during an edit. */
export class KnotEditor {
  /** @type {Knot[]} */
  knots = [];
  active = -1;
  #onChange;

  /**
   * @param {AnyModel<KnotState>} model
   * @param {HTMLElement} el
   * @param {() => void} onChange
   */
  constructor(model, el, onChange) {
    this.model = model;
    this.edits = new Edits(model, el);
    this.axis = new Axis(model.get("_axis"));
    this.#onChange = onChange;
    /** The part of the axis that is in sight. */
    this.view = this.axis;
    this.window = model.get("_shares");
    const look = () => {
      const state = model.get("_axis");
      this.axis = new Axis(state);
      this.window = model.get("_shares");
      const [low, high] = this.window.map((at) => state.low + this.#mirrored(at) * this.axis.span);
      this.view = new Axis({ ...state, low, high });
    };
    model.on("change:_axis change:_shares change:descending", look);
    look();
  }

  /** @returns {Knot | undefined} */
  get knot() {
    return this.knots[this.active];
  }

  /** A value for each knot, or none while the kernel has another number of them. */
  get influence() {
    const influence = this.model.get("influence");
    return influence.length === this.knots.length ? influence : [];
  }

  /** Take the kernel's knots, unless ours are newer. */
  adopt() {
    if (!this.edits.ahead) {
      const held = this.knot?.value;
      const kept = new Set(this.model.get("protected"));
      const old = new Set(this.knots.map((knot) => knot.value));
      const spare = [...this.knots];
      this.knots = this.model.get("value").map((value) => {
        // A knot that has not moved stays the same object, and so keeps its thumb.
        const index = spare.findIndex((knot) => knot.value === value);
        const [knot] = index < 0 ? [{ value }] : spare.splice(index, 1);
        return Object.assign(knot, { kept: kept.has(value) });
      });
      if (held !== undefined && this.knot?.value !== held) {
        // The hand follows a knot that was typed or undone to another place.
        const arrivals = this.knots.filter((knot) => !old.has(knot.value));
        this.active = this.nearest(arrivals.length === 1 ? arrivals[0].value : held);
      }
    }
    this.#onChange();
  }

  /** The index of the closest knot, or -1 if there is none. @param {number} value */
  nearest(value) {
    const distances = this.knots.map((knot) => Math.abs(knot.value - value));
    return distances.lastIndexOf(distances.reduce((a, b) => Math.min(a, b), Infinity));
  }

  /** @param {number} index */
  select(index) {
    this.active = index;
    this.#onChange();
  }

  /** @param {number} value */
  isInSight(value) {
    return Math.abs(this.view.share(value) - 0.5) <= 0.5;
  }

  /** A share of the axis as one of the screen, or back. @param {number} share */
  #mirrored(share) {
    return this.model.get("descending") ? 1 - share : share;
  }

  /** @param {[number, number]} window */
  zoomTo(window) {
    this.finish();
    this.window = window;
    this.edits.send({ event: "zoom", window });
  }

  /** Widen the window by a factor, with the knot in hand in its middle. @param {number} factor */
  zoom(factor) {
    const [start, stop] = this.window;
    const middle = this.knot
      ? this.#mirrored(this.axis.share(this.knot.value))
      : (start + stop) / 2;
    this.zoomTo(placed((stop - start) * factor, middle, 0.5));
  }

  /** Pan to the knot in hand if the keys have taken it out of sight. */
  reveal() {
    if (this.knot && !this.isInSight(this.knot.value)) this.zoom(1);
  }

  /** Whether the knot in hand may lie here. @param {number} value */
  hasRoomAt(value) {
    const others = this.knots.filter((knot) => knot !== this.knot && knot.value === value);
    const inside = this.axis.low < value && value < this.axis.high;
    return inside && others.length < this.model.get("max_repeats");
  }

  /** Move the knot in hand; `finish` ends the gesture. @param {number} value */
  move(value) {
    if (!this.knot || value === this.knot.value || !this.hasRoomAt(value)) return;
    this.knot.value = value;
    this.#publish(false);
  }

  /** Add a knot and take it in hand; `finish` ends the gesture. @param {number} value */
  add(value) {
    this.active = -1;
    if (!this.hasRoomAt(value)) return;
    this.active = this.knots.push({ value, kept: false }) - 1;
    this.#publish(false);
  }

  /** Add a knot halfway to the next one, or in the middle of the axis. */
  split() {
    const { low, high } = this.axis;
    const start = this.knot?.value ?? low;
    const stop = this.knots.find((knot) => knot.value > start)?.value ?? high;
    const step = this.axis.step((8 * this.axis.span) / (stop - start) + 200);
    this.add(this.axis.round((start + stop) / 2, step));
    this.finish();
  }

  remove() {
    if (!this.knot) return;
    this.knots.splice(this.active, 1);
    this.active = Math.min(this.active, this.knots.length - 1);
    this.#publish(true);
  }

  toggleProtection() {
    if (!this.knot || !this.model.get("protectable")) return;
    const { value, kept } = this.knot;
    for (const knot of this.knots) if (knot.value === value) knot.kept = !kept;
    this.#publish(true);
  }

  /**
   * The kernel reads the text, as it knows every way to write a date.
   * @param {Knot} knot
   * @param {string} text
   */
  type(knot, text) {
    const index = this.knots.indexOf(knot);
    if (index >= 0) this.edits.send({ ...this.#edit(), typed: { index, text } });
  }

  finish() {
    this.edits.finish(this.#edit());
  }

  #edit() {
    const values = (/** @type {Knot[]} */ knots) => knots.map((knot) => knot.value);
    return { value: values(this.knots), protected: values(this.knots.filter((k) => k.kept)) };
  }

  /** @param {boolean} final */
  #publish(final) {
    const held = this.knot;
    this.knots.sort((a, b) => a.value - b.value);
    if (held) this.active = this.knots.indexOf(held);
    this.edits.send(this.#edit(), final);
    this.#onChange();
  }
}
