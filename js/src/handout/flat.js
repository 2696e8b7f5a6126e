/** A handout's chart: the live plots' painter and readout, with axes in place of bqplot's. */

import { BLEED, blank, paint } from "../plots/parts/paint.js";
import { readout } from "../plots/parts/reading.js";
import { make, svg } from "../shared/dom.js";

/** @import { Picture } from "./page.js" */
/** @typedef {import("../plots/parts/guides.js").Axis} Ticks */

/**
 * @param {HTMLElement} box
 * @param {HTMLElement} parts
 * @param {HTMLElement} stage
 * @returns {(picture: Picture) => void}
 */
export function flat(box, parts, stage) {
  const [axes, texts] = ["behind", "behind sw-front"].map((name) =>
    svg("svg", { class: `sw-${name}` }),
  );
  const canvas = make("canvas");
  const over = make("div", { className: "sw-plot-over" });
  const holder = make("div", { className: "sw-plot-easel" }, canvas);
  holder.style.setProperty("--sw-bleed", `${BLEED}px`);
  let current = { paintings: [], scales: null };
  parts.append(
    axes,
    over,
    holder,
    texts,
    readout(over, () => current),
  );

  return ({ layers, plane }) => {
    const { left, right, top, bottom } = plane.insets;
    const room = [stage.clientWidth - left - right, stage.clientHeight - top - bottom];
    const [width, height] = room.map((side) => (plane.square ? Math.min(...room) : side));
    const lengths = { ...plane.insets, "spare-x": room[0] - width, "spare-y": room[1] - height };
    for (const name in lengths) box.style.setProperty(`--sw-plot-${name}`, `${lengths[name]}px`);
    box.classList.toggle("sw-staggered", plane.staggered);
    const at = (/** @type {number} */ x, /** @type {number} */ y) => ({
      x: left + x * width,
      y: top + (1 - y) * height,
    });
    const [across, up] = [width / 70, height / 32].map(
      (most, direction) =>
        plane.ticks[direction].findLast(
          (/** @type {Ticks} */ { shares }) => shares.length <= most,
        ) ?? plane.ticks[direction][0],
    );
    axes.replaceChildren(...guides(across, up, plane.grid, at));

    const isText = (/** @type {any} */ { kind }) => kind === "texts";
    current = {
      paintings: layers.filter((/** @type {any} */ each) => !isText(each)),
      scales: plane.scales,
    };
    const setting = { width, height, ink: getComputedStyle(holder).color };
    const pen = blank(canvas, setting);
    for (const painting of current.paintings) paint(pen, painting, setting);
    texts.replaceChildren();
    for (const { x, y, text, colors, align } of layers.filter(isText)) {
      text.forEach((/** @type {string} */ words, /** @type {number} */ n) => {
        const label = texts.appendChild(svg("text", at(x[n], y[n]), words));
        Object.assign(label.style, { fill: colors[n], textAnchor: align });
      });
    }
  };
}

/**
 * @param {Ticks} across
 * @param {Ticks} up
 * @param {boolean} grid
 * @param {(x: number, y: number) => {x: number, y: number}} at From shares to pixels.
 */
function guides(across, up, grid, at) {
  const [origin, far] = [at(0, 0), at(1, 1)];
  const [xs, ys] = [across.shares.map((x) => at(x, 0).x), up.shares.map((y) => at(0, y).y)];
  const lines = [
    ...xs.map((x) => `M${x},${origin.y + 4}V${grid ? far.y : origin.y}`),
    ...ys.map((y) => `M${origin.x - 4},${y}H${grid ? far.x : origin.x}`),
  ];
  const middle = at(0.5, 0.5);
  const name = { class: "sw-axis-name" };
  return [
    svg("path", { class: "sw-walls", d: lines.join("") }),
    svg("path", { class: "sw-spines", d: `M${origin.x},${far.y}V${origin.y}H${far.x}` }),
    ...xs.map((x, n) => svg("text", { x, y: origin.y + 12, class: "sw-level" }, across.texts[n])),
    ...ys.map((y, n) => svg("text", { x: origin.x - 7, y, class: "sw-upright" }, up.texts[n])),
    svg("text", { ...name, x: middle.x, y: origin.y + 28 }, across.label),
    svg("text", { ...name, transform: `translate(7,${middle.y}) rotate(-90)` }, up.label),
  ];
}
