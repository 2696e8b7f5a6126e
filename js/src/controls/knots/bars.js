/** @import { KnotEditor } from "./editor.js" */
import { svg } from "../../shared/dom.js";

const BAR_PIXELS = 20;
const DECADES = 6; // The range of influence that the bars tell apart.

/** The knots' influence bars. All change at every step, so those of one colour are one path. */
export class Bars {
  element = svg("svg", { class: "sw-bars", "aria-hidden": "true" });
  #paths = ["plain", "next", "kept"].map((kind) => svg("path", { class: `sw-${kind}` }));

  constructor() {
    this.element.append(...this.#paths);
  }

  /**
   * @param {KnotEditor} editor
   * @param {number} width Of the track, in pixels.
   * @param {number} thumbWidth
   */
  draw({ knots, view, influence, active, model }, width, thumbWidth) {
    const outlines = this.#paths.map(() => "");
    const breadth = Math.max(Math.round(0.4 * thumbWidth), 1);
    barHeights(influence).forEach((share, index) => {
      if (index === active) return; // Its editor lies over it.
      const { value, kept } = knots[index];
      if (Math.abs(view.share(value) - 0.5) > 0.5) return;
      const left = Math.round(view.share(value) * width - breadth / 2);
      const height = Math.round(BAR_PIXELS * share);
      const kind = kept ? 2 : Number(index === model.get("highlighted"));
      outlines[kind] += `M${left},${BAR_PIXELS}h${breadth}v${-height}h${-breadth}z`;
    });
    this.#paths.forEach((path, kind) => {
      if (path.getAttribute("d") !== outlines[kind]) path.setAttribute("d", outlines[kind]);
    });
  }
}

/**
 * Heights in (0, 1] on a log scale, as influences differ by orders of magnitude.
 * @param {(number | null)[]} influence
 */
function barHeights(influence) {
  const logs = influence.map((value) => Math.log10(value ?? 0));
  const finite = logs.filter(Number.isFinite);
  const top = Math.max(...finite);
  const depth = Math.min(Math.max(top - Math.min(...finite), 1), DECADES);
  return logs.map((log, index) =>
    influence[index] === null ? 0 : 0.15 + 0.85 * (Math.max(1 - (top - log) / depth, 0) || 0),
  );
}
