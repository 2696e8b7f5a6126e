/** The axes of a 3-D box in SVG. The box runs from 0 to 1 in each direction. */

import { make, svg } from "../../shared/dom.js";

/** @typedef {{label: string, shares: number[], texts: string[]}} Axis */
/** @typedef {(point: number[]) => number[]} Project To pixels right and down, and depth. */

const CHARACTER_WIDTH = 6.3;
// Half of what the box covers at worst, in its sides per unit of distance, and room for labels.
const HALF_EXTENT = { x: 0.178, y: 0.166, steep: 0.032 };
const LABEL_ROOM = { x: 104, y: 48 };

/**
 * How to fit the box to a panel: the camera's focal length, and the box's shift, in pixels.
 * @param {{width: number, height: number}} size
 * @param {number} rise The sine of the camera's elevation.
 */
export function framing({ width, height }, rise) {
  // From 0 to 1 as the view gets steep, when the box's diagonal needs more of the height.
  const steep = Math.min(Math.max(4 * Math.abs(rise) - 2, 0), 1);
  const pixelsPerTangent = Math.min(
    Math.max(width - LABEL_ROOM.x, 40) / HALF_EXTENT.x,
    Math.max(height - LABEL_ROOM.y, 40) / (HALF_EXTENT.y + steep * HALF_EXTENT.steep),
  );
  // The box gives way to the labels: at the left, and at the bottom unless it is seen from below.
  const lift = (0.04 - 0.02 * steep + 10 / height) * Math.min(Math.max(4 * rise, -1), 1);
  return { focus: pixelsPerTangent / 2, right: 14, up: lift * height };
}

/**
 * An SVG path through points in space, broken at those that are not known.
 * @param {number[][]} points
 * @param {Project} project
 */
export function path(points, project) {
  let joined = false;
  const steps = points.map((point) => {
    const [x, y] = project(point);
    const step = `${joined ? "L" : "M"}${x.toFixed(1)},${y.toFixed(1)}`;
    joined = Number.isFinite(x + y);
    return joined ? step : "";
  });
  return steps.join("");
}

/**
 * @param {number[]} point
 * @param {number} direction
 * @param {number} share
 */
function moved(point, direction, share) {
  return point.map((value, index) => (index === direction ? share : value));
}

/**
 * The corner of the box that is furthest from the eye.
 * @param {Project} project
 */
function farCorner(project) {
  /** @type {(direction: number, end: number) => number} */
  const depth = (direction, end) => project(moved([0.5, 0.5, 0.5], direction, end))[2];
  return [0, 1, 2].map((direction) => Number(depth(direction, 1) > depth(direction, 0)));
}

/**
 * Grid lines on the three walls behind the bodies.
 * @param {Axis[]} axes
 * @param {Project} project
 */
export function walls(axes, project) {
  const far = farCorner(project);
  const lines = axes.flatMap(({ shares }, direction) =>
    [0, ...shares, 1].map((share) => {
      const hinge = moved(far, direction, share);
      const [a, b] = [1, 2].map((n) => (direction + n) % 3).map((d) => moved(hinge, d, 1 - far[d]));
      return path([a, hinge, b], project);
    }),
  );
  return svg("path", { class: "sw-walls", d: lines.join("") });
}

/**
 * Tick texts and names, along two near edges and the leftmost upright.
 * @param {Axis[]} axes
 * @param {Project} project
 */
export function labels(axes, project) {
  const [x, y, z] = farCorner(project);
  const [one, other] = [
    [x, 1 - y, z],
    [1 - x, y, z],
  ];
  const [upright] = [one, other, [1 - x, 1 - y, z]].sort((a, b) => project(a)[0] - project(b)[0]);
  const edges = [outermost(one, 0, project), outermost(other, 1, project), upright];
  return axes.flatMap((axis, direction) =>
    alongEdge(axis, (share) => project(moved(edges[direction], direction, share)), project),
  );
}

/**
 * A corner of the floor or the one above it, whichever has its edge on the box's outline. No body
 * covers texts there. Seen from overhead, perspective makes it the upper one.
 * @param {number[]} corner
 * @param {number} direction Of the edge.
 * @param {Project} project
 */
function outermost(corner, direction, project) {
  const side = (/** @type {number[]} */ point) => {
    const [a, b] = [0, 1].map((share) => project(moved(corner, direction, share)));
    const [x, y] = project(point);
    return Math.sign((b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0]));
  };
  const above = moved(corner, 2, 1 - corner[2]);
  return side(above) === side([0.5, 0.5, 0.5]) ? corner : above;
}

/**
 * @param {Axis} axis
 * @param {(share: number) => number[]} at
 * @param {Project} project
 */
function alongEdge({ label, shares, texts }, at, project) {
  const [start, middle, end, centre] = [at(0), at(0.5), at(1), project([0.5, 0.5, 0.5])];
  const [dx, dy] = [end[0] - start[0], end[1] - start[1]];
  const length = Math.hypot(dx, dy);
  if (!(length > 40)) return []; // Seen end on.
  const outward = Math.sign(dx * (middle[1] - centre[1]) - dy * (middle[0] - centre[0])) || 1;
  const [nx, ny] = [(-outward * dy) / length, (outward * dx) / length];
  const width = CHARACTER_WIDTH * Math.max(0, ...texts.map((text) => text.length));
  const reach = (Math.abs(nx) * width + Math.abs(ny) * 12) / 2;
  const needed = Math.min((width + 6) / Math.abs(dx), 13 / Math.abs(dy));
  const stride = Math.ceil(needed / Math.abs(shares[1] - shares[0])) || 1;
  /** @type {(point: number[], gap: number) => {x: number, y: number}} */
  const place = ([x, y], gap) => ({ x: x + nx * gap, y: y + ny * gap });
  // Placed without a transform, of which each costs the browser time in every frame.
  const ticks = shares
    .map((share, index) => svg("text", place(at(share), 7 + reach), texts[index]))
    .filter((_, index) => index % stride === 0);
  const slope = (Math.atan(dy / dx) * 180) / Math.PI;
  const turn = slope > 75 ? slope - 180 : slope;
  const { x, y } = place(middle, 19 + 2 * reach);
  const transform = `translate(${x},${y}) rotate(${turn})`;
  return [...ticks, svg("text", { class: "sw-axis-name", transform }, label)];
}

/** @param {Axis & {ramp: string[]}} scale */
export function colourBar({ shares, texts, ramp }) {
  const bar = make("div", { className: "sw-colour-bar" });
  bar.style.setProperty("--sw-ramp", ramp.join(","));
  shares.forEach((share, index) => {
    const tick = bar.appendChild(make("span", {}, texts[index]));
    tick.style.setProperty("--sw-share", `${100 * share}%`);
  });
  return bar;
}
