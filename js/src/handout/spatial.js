/** A handout's surface: the live plots' guides, with a canvas painted from back to front. */

import { colourBar, framing, labels, path, walls } from "../plots/parts/guides.js";
import { floats } from "../plots/parts/paint.js";
import { track } from "../plots/parts/pointer.js";
import { make, svg } from "../shared/dom.js";

/** @import { Picture } from "./page.js" */
/** @import { Project } from "../plots/parts/guides.js" */
/** @typedef {{depth: number, draw: (pen: CanvasRenderingContext2D) => void}} Piece */

const DISTANCE = 4; // Of the eye, in sides of the box.
const HIDDEN_OPACITY = 0.3;
const NEARER = 0.02; // What touches a sheet wins by this much.

/**
 * @param {HTMLElement} box
 * @param {HTMLElement} parts
 * @param {HTMLElement} stage
 * @returns {(picture: Picture) => void}
 */
export function spatial(box, parts, stage) {
  const [behind, front] = ["behind", "front"].map((name) => svg("svg", { class: `sw-${name}` }));
  const canvas = make("canvas");
  const holder = make("div", { className: "sw-orbit", title: "Drag to turn" }, canvas);
  const side = make("div", { className: "sw-plot-side" });
  box.classList.add("sw-spatial");
  parts.append(behind, holder, front, side);
  /** @type {Picture} */
  let picture;
  /** @type {number[] | undefined} */
  let turned;

  const draw = () => {
    const { layers, space } = picture;
    const size = { width: stage.clientWidth, height: stage.clientHeight };
    const project = projection(turned ?? space.view, size, space.tall);
    behind.replaceChildren(walls(space.axes, project), ...labels(space.axes, project));
    [canvas.width, canvas.height] = [size.width * devicePixelRatio, size.height * devicePixelRatio];
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineJoin = "round";
    /** @type {Piece[]} */
    const pieces = layers.flatMap(
      (/** @type {any} */ layer) => PIECES[layer.kind]?.(layer, points(layer).map(project)) ?? [],
    );
    const known = pieces.filter(({ depth }) => !Number.isNaN(depth));
    for (const each of known.sort((a, b) => b.depth - a.depth)) each.draw(pen);
    front.replaceChildren();
    for (const layer of layers.filter((/** @type {any} */ { kind }) => kind === "trace")) {
      const line = front.appendChild(
        svg("path", { class: "sw-trace", d: path(points(layer), project) }),
      );
      Object.assign(line.style, { stroke: layer.colour, strokeWidth: layer.width });
    }
  };
  holder.onpointerdown = (press) => {
    const [up, around] = turned ?? picture.space.view;
    track(press, holder, (_, { clientX, clientY }) => {
      const rise = up + (clientY - press.clientY) / 2;
      turned = [Math.min(Math.max(rise, -89), 89), around - (clientX - press.clientX) / 2];
      draw();
    });
  };
  holder.ondblclick = () => {
    turned = undefined;
    draw();
  };
  return (next) => {
    picture = next;
    side.replaceChildren(next.space.colour_bar ? colourBar(next.space.colour_bar) : "");
    draw();
  };
}

/** @param {Record<string, DataView>} layer */
function points(layer) {
  const [x, y, z] = [layer.x, layer.y, layer.z].map(floats);
  return Array.from(z, (height, n) => [x[n], y[n], height]);
}

/**
 * @param {number[]} view The elevation and azimuth in degrees.
 * @param {{width: number, height: number}} size
 * @param {number} tall The box's height, as a share of its side.
 * @returns {Project}
 */
function projection(view, size, tall) {
  const [up, around] = view.map((angle) => (angle * Math.PI) / 180);
  const frame = framing(size, Math.sin(up));
  return (point) => {
    const [x, y, z] = [point[0] - 0.5, point[1] - 0.5, (point[2] - 0.5) * tall];
    const towards = x * Math.cos(around) + y * Math.sin(around);
    const depth = DISTANCE - towards * Math.cos(up) - z * Math.sin(up);
    const across = (y * Math.cos(around) - x * Math.sin(around)) / depth;
    const above = (z * Math.cos(up) - towards * Math.sin(up)) / depth;
    return [
      size.width / 2 + frame.right + frame.focus * across,
      size.height / 2 - frame.up - frame.focus * above,
      depth,
    ];
  };
}

/**
 * A filled shape, a line or a dot, by the number of its corners.
 * @param {number[][]} corners
 * @param {{colour: string, opacity: number, width: number}} look
 * @param {number} nearer
 * @returns {Piece}
 */
function piece(corners, { colour, opacity, width }, nearer) {
  const depth = corners.reduce((sum, corner) => sum + corner[2], 0) / corners.length - nearer;
  /** @param {CanvasRenderingContext2D} pen */
  const draw = (pen) => {
    Object.assign(pen, {
      fillStyle: colour,
      strokeStyle: colour,
      globalAlpha: opacity,
      lineWidth: width,
    });
    pen.beginPath();
    if (corners.length === 1) pen.arc(corners[0][0], corners[0][1], width / 2, 0, 2 * Math.PI);
    else for (const [x, y] of corners) pen.lineTo(x, y);
    if (corners.length > 2) pen.closePath();
    if (corners.length !== 2) pen.fill();
    // Round a cell too, which closes the seams that antialiasing leaves.
    if (corners.length > 1) pen.stroke();
  };
  return { depth, draw };
}

/** @type {Record<string, (layer: any, at: number[][]) => Piece[]>} */
const PIECES = {
  dots: (layer, at) => at.map((point) => piece([point], layer, NEARER)),
  sheet: ({ columns, shades, opacity }, at) =>
    at.flatMap((_, n) => {
      const cell = [n, n + 1, n + columns + 1, n + columns];
      if ((n + 1) % columns === 0 || cell[2] >= at.length) return [];
      const mean = (/** @type {number} */ channel) =>
        cell.reduce((sum, corner) => sum + shades.getUint8(3 * corner + channel), 0) / 4;
      const look = { colour: `rgb(${[0, 1, 2].map(mean)})`, opacity, width: 1 };
      return piece(
        cell.map((corner) => at[corner]),
        look,
        0,
      );
    }),
  net: ({ columns, colour, opacity }, at) =>
    at.flatMap((point, n) => {
      const ends = [(n + 1) % columns ? at[n + 1] : undefined, at[n + columns]];
      // An edge can pass through the sheet, so it is sorted in short pieces.
      const along = (/** @type {number[]} */ end, /** @type {number} */ step) =>
        point.map((value, axis) => value + ((end[axis] - value) * step) / 4);
      const edges = ends.flatMap((end) =>
        end ? [0, 1, 2, 3].map((step) => [along(end, step), along(end, step + 1)]) : [],
      );
      return [[point], ...edges].flatMap((corners) => {
        const look = { colour, opacity, width: corners.length === 1 ? 5 : 1 };
        // A second, faint pass in front of all shows what lies behind the sheet.
        return [
          piece(corners, look, NEARER),
          piece(corners, { ...look, opacity: HIDDEN_OPACITY }, DISTANCE),
        ];
      });
    }),
};
