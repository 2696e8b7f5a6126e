/** @import { AnyModel } from "@anywidget/types" */
/** @import { Ask } from "./asking.js" */
import { isApp } from "../shared/dom.js";
import { isOffline } from "./asking.js";

// Drawing the saved picture holds up the kernel, so it waits for a pause in the work.
const REST_MS = { pointerInside: 2500, pointerOutside: 300 };
const POLL_MS = 30;
// After this long an answer is taken for lost, or it would hold up every later save.
const PATIENCE_MS = 60_000;

/** Asks the kernel to redraw the saved picture, once it is out of date and the user has paused. */
export class Resting {
  #isStale = false;
  #isLost = false;
  #timer = 0;
  /** @type {Promise<unknown>} */
  #drawing = Promise.resolve();
  #el;
  #ask;

  /**
   * @param {AnyModel<any>} model
   * @param {HTMLElement} el
   * @param {Ask} ask
   * @param {AbortSignal} signal
   */
  constructor(model, el, ask, signal) {
    this.#el = el;
    this.#ask = ask;
    const inside = (/** @type {Event} */ event) => event.composedPath().includes(this.#frame);
    const options = { capture: true, passive: true, signal };
    model.on("change:revision", () => this.touch());
    // Turning a surface or zooming a chart changes the picture, but makes no step.
    for (const type of ["pointerup", "wheel", "keyup"]) {
      const onPlot = (/** @type {Event} */ event) => {
        const isScroll = event instanceof WheelEvent && !event.ctrlKey && !event.metaKey;
        const plot = event.target instanceof Element && event.target.closest(".sw-plot");
        if (plot && !isScroll && inside(event)) this.touch();
      };
      addEventListener(type, onPlot, options);
    }
    addEventListener(
      "pointerover",
      (event) => this.#restAfter(inside(event) ? REST_MS.pointerInside : REST_MS.pointerOutside),
      options,
    );
    signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }

  /** @param {boolean} isLost Whether the page has missed outputs that the kernel sent. */
  touch(isLost = false) {
    if (isApp()) return; // A room's kernels have better things to do.
    this.#isStale = true;
    this.#isLost ||= isLost;
    this.#restAfter(REST_MS.pointerInside);
  }

  /** Wait for the edits that are on their way to the kernel. */
  async settled() {
    const isWaiting = () => this.#frame.querySelector(".sw-waiting") && !isOffline(this.#el);
    while (isWaiting()) await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }

  /** Redraw now if need be. */
  async flush() {
    await this.settled();
    if (this.#isStale) {
      const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
      this.#drawing = Promise.race([this.#ask("rest", { lost: this.#isLost }), late]);
      this.#isStale = this.#isLost = false;
    }
    if (!isOffline(this.#el)) await this.#drawing;
  }

  get #frame() {
    return this.#el.closest(".sw-explorer") ?? this.#el;
  }

  /** @param {number} delay */
  #restAfter(delay) {
    clearTimeout(this.#timer);
    if (!this.#isStale) return;
    const rest = () => (this.#frame.matches(":active") ? this.#restAfter(delay) : this.flush());
    this.#timer = setTimeout(rest, delay);
  }
}
