/** What lies under the pointer in a chart's paintings: a handle, or the values to read out. */

import { Axis } from "../../shared/axis.js";
import { make, percent } from "../../shared/dom.js";
import { floats } from "./paint.js";

/** @import { Painting } from "./paint.js" */
/** @typedef {import("../../shared/axis.js").AxisState & {spacing: string}} Scale */
/** @typedef {{x: number, y: number, width: number, height: number}} Place Shares of a size. */

const MOST_ROWS = 8;

/**
 * @param {HTMLElement} area
 * @param {{clientX: number, clientY: number}} at
 * @returns {Place}
 */
export function placeIn(area, { clientX, clientY }) {
  const { left, bottom, width, height } = area.getBoundingClientRect();
  return { x: (clientX - left) / width, y: (bottom - clientY) / height, width, height };
}

/**
 * The cursor for a draggable point or rule within reach, or "" if there is none.
 * @param {Painting[]} paintings
 * @param {Place} place
 */
export function handleCursor(paintings, place) {
  for (const painting of paintings.filter(({ reach }) => reach)) {
    const dx = floats(painting.x).map((x) => Math.abs(x - place.x) * place.width);
    const dy = floats(painting.y).map((y) => Math.abs(y - place.y) * place.height);
    if (painting.kind === "points") {
      if (dx.some((across, n) => Math.hypot(across, dy[n]) <= painting.reach)) return "grab";
    } else if ((painting.level ? dy : dx).some((distance) => distance <= painting.reach)) {
      return painting.level ? "ns-resize" : "ew-resize";
    }
  }
  return "";
}

/**
 * A line at the pointer, and a box that gives x and each curve and band there; or else the facts
 * of a `named` point. A "change" event on the result reads them again.
 * @param {HTMLElement} area
 * @param {() => {paintings: Painting[], scales: Record<"x" | "y", Scale> | null, named?: string[][]}} current
 * @returns {HTMLElement} To be laid over the plot area.
 */
export function readout(area, current) {
  const box = make("dl", { role: "tooltip" });
  const line = make("div", {}, box);
  const element = make("div", { className: "sw-plot-readout", hidden: true }, line);
  /** @type {PointerEvent | undefined} */
  let last;
  const hide = () => ([last, element.hidden] = [undefined, true]);
  /** @param {PointerEvent} event */
  const show = (event) => {
    const [{ paintings, scales, named = [] }, place] = [current(), placeIn(area, event)];
    if (!scales || event.buttons || place.x < 0 || place.x > 1) return hide();
    const { share, text } = position(scales.x, place);
    const rows = paintings.flatMap((painting) => reading(painting, share, scales.y)).reverse();
    const curves = [[scales.x.name || "x", text], ...rows.slice(0, MOST_ROWS)];
    [last, element.hidden] = [event, !(rows.length || named.length)];
    box.replaceChildren(
      ...(named.length ? named : curves).flatMap(([name, value]) => [
        make("dt", {}, name),
        make("dd", {}, value),
      ]),
    );
    line.style.left = percent(share);
    // Beside the line, and in the half of the chart that the pointer is not in.
    const across = share * place.width;
    const left = share < 0.5 ? 8 : -8 - box.offsetWidth;
    box.style.left = `${Math.max(Math.min(left, place.width + 14 - across - box.offsetWidth), -60 - across)}px`;
    box.classList.toggle("sw-low", place.y > 0.5);
  };
  element.addEventListener("change", () => last && show(last));
  area.addEventListener("pointermove", show);
  area.addEventListener("pointerup", (event) => event.pointerType === "touch" && show(event));
  area.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hide());
  for (const type of ["pointerdown", "pointercancel", "wheel"]) {
    area.addEventListener(type, hide, { passive: true });
  }
  return element;
}

/**
 * The round value of x that is nearest the pointer.
 * @param {Scale} scale
 * @param {Place} place
 */
function position(scale, { x, width }) {
  if (scale.spacing === "log") return { share: x, text: written(scale, x) };
  const axis = new Axis(scale);
  const step = scale.spacing === "integer" ? 1 : axis.step(width / 2);
  const value = axis.round(axis.low + x * axis.span, step);
  return { share: axis.share(value), text: axis.format(value).replace(/^-/, "−") };
}

/**
 * The name and value of a painting at a share of x, if it has one there.
 * @param {Painting} painting
 * @param {number} share
 * @param {Scale} scale
 */
function reading(painting, share, scale) {
  if (!painting.reading) return [];
  const [x, y, at] = [floats(painting.x), floats(painting.y), Math.fround(share)];
  const heights = [];
  for (let index = 1; index < y.length; index++) {
    const [a, b] = [x[index - 1], x[index]];
    if (index % painting.length === 0 || a === b || (a - at) * (b - at) > 0) continue;
    const height = y[index - 1] + ((at - a) / (b - a)) * (y[index] - y[index - 1]);
    if (Number.isFinite(height)) heights.push(height);
  }
  if (!heights.length) return [];
  const [low, high] = [Math.min(...heights), Math.max(...heights)].map((h) => written(scale, h));
  if (painting.kind === "areas") return [[painting.reading, `${low} to ${high}`]];
  // One line may hold several functions, with gaps between them.
  return low === high ? [[painting.reading, low]] : [];
}

/**
 * A share of a scale as a number, with the digits that a picture can tell.
 * @param {Scale} scale
 * @param {number} share
 */
function written(scale, share) {
  const axis = new Axis(scale);
  const text =
    scale.spacing === "log"
      ? String(Number((axis.low * (axis.high / axis.low) ** share).toPrecision(3)))
      : axis.format(axis.round(axis.low + share * axis.span, axis.step(2000)));
  return text.replace(/^-/, "−");
}
