/** @import { Knot, KnotEditor } from "./editor.js" */
import { make, percent, revise } from "../../shared/dom.js";
import { MOST_THUMBS } from "./crowd.js";

/**
 * @typedef {object} Look All that a thumb shows.
 * @property {number} index
 * @property {number} value
 * @property {boolean} kept
 * @property {KnotEditor["view"]} view
 * @property {string} repeats
 * @property {number | null} worth
 * @property {boolean} next
 * @property {boolean} active
 * @property {boolean} held
 */

/** A thumb for each knot. It stays with its knot, so the others' coming and going costs little. */
export class Thumbs {
  /** The index of the thumb under the pointer, or -1. */
  hovered = -1;
  /** @type {Map<Knot, HTMLElement>} */
  #thumbs = new Map();
  /** @type {WeakMap<HTMLElement, Look>} */
  #drawn = new WeakMap();
  #before;
  #editor;

  /**
   * @param {HTMLElement} before The element that the thumbs follow.
   * @param {KnotEditor} editor
   */
  constructor(before, editor) {
    this.#before = before;
    this.#editor = editor;
  }

  /** @param {number} index */
  at(index) {
    return this.#thumbs.get(this.#editor.knots[index]);
  }

  /** @param {EventTarget | null} element */
  indexOf(element) {
    return this.#editor.knots.findIndex((knot) => this.#thumbs.get(knot) === element);
  }

  /** @param {number} width Of the track, in pixels. */
  draw(width) {
    const { knots, edits, active, view, influence, model } = this.#editor;
    const [next, { ahead }] = [model.get("highlighted"), edits];
    const thumbs = this.#matched(this.#shown());
    // A dragged thumb passes others, and the page learns the new order when the gesture is over.
    if (!ahead) keepInOrder(thumbs);
    let stacked = 0;
    knots.forEach(({ value, kept }, index) => {
      stacked = knots[index - 1]?.value === value ? stacked + 1 : 1;
      const thumb = this.at(index);
      if (!thumb) return;
      // Every step changes every influence, so only a tooltip that can be read is kept up to date.
      const isRead = !ahead && (index === active || index === this.hovered);
      /** @type {Look} */
      const look = {
        index,
        value,
        kept,
        view,
        repeats: stacked > 1 && knots[index + 1]?.value !== value ? `×${stacked}` : "",
        worth: (isRead ? influence[index] : null) ?? null,
        next: index === next,
        active: index === active,
        held: index === active && ahead,
      };
      if (!isAlike(look, this.#drawn.get(thumb))) this.#drawThumb(thumb, look, width);
    });
  }

  /** The knots that get a thumb: of very many, the one in hand and those in sight, if few. */
  #shown() {
    const { knots, knot: held } = this.#editor;
    if (knots.length <= MOST_THUMBS) return knots;
    const seen = knots.filter((knot) => knot === held || this.#editor.isInSight(knot.value));
    return seen.length <= MOST_THUMBS ? seen : seen.filter((knot) => knot === held);
  }

  /** Add and remove thumbs to match the knots, and list them in that order. @param {Knot[]} knots */
  #matched(knots) {
    /** @type {HTMLElement[]} */
    const thumbs = [];
    for (const knot of knots) {
      let thumb = this.#thumbs.get(knot);
      if (!thumb) {
        thumb = make("div", { className: "sw-thumb", role: "slider", tabIndex: 0 });
        this.#thumbs.set(knot, thumb);
        (thumbs.at(-1) ?? this.#before).after(thumb);
      }
      thumbs.push(thumb);
    }
    if (this.#thumbs.size === knots.length) return thumbs;
    const present = new Set(knots);
    for (const [knot, thumb] of this.#thumbs) {
      if (present.has(knot)) continue;
      thumb.remove();
      this.#thumbs.delete(knot);
    }
    return thumbs;
  }

  /**
   * @param {HTMLElement} thumb
   * @param {Look} look
   * @param {number} width
   */
  #drawThumb(thumb, look, width) {
    const { index, value, kept, view, repeats, worth, next, active, held } = look;
    const { axis } = this.#editor;
    this.#drawn.set(thumb, look);
    const text = view.format(value);
    const remarks = [
      worth !== null &&
        `${this.#editor.model.get("influence_name")} ${Number(worth.toPrecision(2))}`,
      next && "next to go",
      kept && "protected",
    ];
    const [share, { style }] = [Math.min(Math.max(view.share(value), 0), 1), thumb];
    // A shift, unlike a new place, needs no layout.
    if (!held || !style.left) style.left = percent(share);
    style.translate = held ? `${(share - parseFloat(style.left) / 100) * width}px` : "";
    revise(thumb.dataset, { repeats });
    thumb.classList.toggle("sw-beyond", !this.#editor.isInSight(value));
    thumb.classList.toggle("sw-next", next);
    thumb.classList.toggle("sw-kept", kept);
    thumb.classList.toggle("sw-active", active);
    revise(thumb, {
      title: [text, ...remarks].filter(Boolean).join(", "),
      ariaLabel: `Knot ${index + 1} of ${axis.name}`,
      ariaValueMin: String(axis.low),
      ariaValueMax: String(axis.high),
      ariaValueNow: String(value),
      ariaValueText: text,
    });
  }
}

/**
 * @param {Record<string, unknown>} look
 * @param {Record<string, unknown> | undefined} other
 */
function isAlike(look, other) {
  for (const name in look) if (look[name] !== other?.[name]) return false;
  return true;
}

/**
 * Make the Tab order that of the list. The focused one stays, as a move would take its focus.
 * @param {HTMLElement[]} thumbs
 */
function keepInOrder(thumbs) {
  if (thumbs.every((thumb, index) => !index || thumb.previousSibling === thumbs[index - 1])) return;
  const focused = thumbs.findIndex((thumb) => thumb === document.activeElement);
  const fixed = Math.max(focused, 0);
  thumbs[fixed].before(...thumbs.slice(0, fixed));
  thumbs[fixed].after(...thumbs.slice(fixed + 1));
}
