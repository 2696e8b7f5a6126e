/** @import { KnotEditor } from "./editor.js" */
import { claim, make, revise, svg } from "../../shared/dom.js";
import { moved, wheeled } from "../../shared/zoom.js";

/** More knots in sight than this could not each be grabbed. */
export const MOST_THUMBS = 300;
const BINS = 200;
const HEIGHT = 22;
const ZOOMED_KNOTS = 60; // About so many are in sight after a click.

/** A crowd of knots as their density along the rail. A click zooms in until they come apart. */
export class Crowd {
  #path = svg("path", {});
  #note = make("span");
  #count = 0;
  element = make("div", { className: "sw-crowd", role: "button", tabIndex: 0, hidden: true });

  /** @param {KnotEditor} editor */
  constructor(editor) {
    const { element } = this;
    const picture = svg("svg", { viewBox: `0 0 ${BINS} ${HEIGHT}`, preserveAspectRatio: "none" });
    picture.append(this.#path);
    element.append(picture, this.#note);
    const zoomAt = (/** @type {number} */ share) =>
      editor.zoomTo(moved(editor.window, ZOOMED_KNOTS / this.#count, share, 0.5));
    element.onclick = ({ clientX }) => {
      const { left, width } = element.getBoundingClientRect();
      zoomAt((clientX - left) / width);
    };
    element.onkeydown = (event) => {
      if (!["Enter", " ", "z"].includes(event.key) || event.shiftKey || event.ctrlKey) return;
      claim(event);
      zoomAt(0.5);
    };
    element.onwheel = (event) => {
      const next = wheeled(editor.window, event, element.getBoundingClientRect());
      if (!next) return;
      claim(event);
      editor.zoomTo(next);
    };
  }

  /** @param {number[]} shares Where the knots in sight lie. */
  draw(shares) {
    this.#count = shares.length;
    revise(this.element, { hidden: shares.length <= MOST_THUMBS });
    if (this.element.hidden) return;
    const counts = new Array(BINS).fill(0);
    for (const share of shares) counts[Math.min(Math.floor(share * BINS), BINS - 1)]++;
    const unit = (HEIGHT - 2) / Math.max(...counts);
    // A lone knot stays visible beside a bin of hundreds.
    const tops = counts.map((count) => `V${(HEIGHT - (count && 2 + count * unit)).toFixed(1)}h1`);
    this.#path.setAttribute("d", `M0,${HEIGHT}${tops.join("")}V${HEIGHT}z`);
    const text = `${shares.length.toLocaleString("en")} knots; click to zoom in`;
    revise(this.#note, { textContent: text });
  }
}
