import { button } from "../../shared/buttons.js";
import { claim, follow, make, percent, revise } from "../../shared/dom.js";
import { WHOLE, isWhole, moved, wheeled } from "../../shared/zoom.js";
import { track } from "./pointer.js";

/** @import { Edits } from "../../shared/edits.js" */
/** @import { Window } from "../../shared/zoom.js" */

const SHORTEST_BRUSH = 8; // Pixels.

/** The ways to zoom and pan a chart. The kernel redraws it, and all that zooms with it. */
export class Zooming {
  /** @type {Window | undefined} The window that the kernel has yet to show. */
  #asked;
  #model;
  #over;
  #edits;

  /**
   * @param {import("./header.js").Model} model
   * @param {HTMLElement} over The plot area.
   * @param {Edits} edits
   */
  constructor(model, over, edits) {
    this.#model = model;
    this.#over = over;
    this.#edits = edits;
    const tool = (/** @type {string[]} */ [icon, label, hint], /** @type {() => Window} */ next) =>
      button({ icon, label, hint, compact: true }, () => this.#ask(next()));
    const closer = tool(["zoom_in", "Zoom in", "Zoom in; or drag across the chart"], () =>
      moved(this.#window, 0.5),
    );
    const all = tool(["zoom_out", "Show all", "Show all. Drag the x axis to pan"], () => WHOLE);
    all.classList.add("sw-zoomed");
    this.buttons = [all, closer];
    this.axis = make("div", { className: "sw-plot-pan", title: "Drag to pan" });
    this.axis.onpointerdown = (press) => this.#pan(press, this.axis);
    const onWheel = (/** @type {WheelEvent} */ event) => {
      const next = this.isOn && wheeled(this.#window, event, over.getBoundingClientRect());
      if (!next) return;
      claim(event);
      this.#ask(next, false);
    };
    over.addEventListener("wheel", onWheel, { passive: false });
    follow(model, () => {
      if (!edits.pending) this.#asked = undefined;
      for (const part of [all, this.axis]) revise(part, { hidden: isWhole(model.get("window")) });
      revise(closer, { hidden: !this.isOn });
      over.classList.toggle("sw-zoomable", this.isOn);
    });
  }

  /** @returns {boolean} */
  get isOn() {
    return Boolean(this.#model.get("manner").zoomable);
  }

  /** @returns {Window} */
  get #window() {
    return this.#asked ?? this.#model.get("window");
  }

  /**
   * Follow a press on the empty chart: a drag picks the stretch to zoom to, or with Shift pans.
   * @param {PointerEvent} press
   */
  begin(press) {
    if (press.shiftKey) return this.#pan(press, this.#over);
    const brush = make("div", { className: "sw-plot-brush" });
    track(press, this.#over, (phase, event) => {
      const [a, b] = [press, event].map((each) => Math.min(Math.max(this.#share(each), 0), 1));
      const [start, width] = [Math.min(a, b), Math.abs(a - b)];
      Object.assign(brush.style, { left: percent(start), width: percent(width) });
      if (phase === "start") this.#over.append(brush);
      if (phase !== "end") return;
      brush.remove();
      const isMeant = event.type === "pointerup" && width * this.#over.clientWidth > SHORTEST_BRUSH;
      if (isMeant) this.#ask(moved(this.#window, width, start, 0));
    });
  }

  /**
   * @param {PointerEvent} press
   * @param {HTMLElement} element
   */
  #pan(press, element) {
    const window = this.#window;
    track(press, element, (phase, event) => {
      if (event.type === "pointercancel") return;
      this.#ask(moved(window, 1, this.#share(press), this.#share(event)), phase === "end");
    });
  }

  /** @param {PointerEvent} event */
  #share({ clientX }) {
    const { left, width } = this.#over.getBoundingClientRect();
    return (clientX - left) / width;
  }

  /** @param {Window} window */
  #ask(window, final = true) {
    this.#asked = window;
    this.#edits.send({ event: "zoom", window }, final);
  }
}
