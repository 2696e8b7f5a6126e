/** Draws the paintings that widgets/plots/paintings.py describes. Positions are shares. */

import { revise } from "../../shared/dom.js";

/** @typedef {Record<string, any>} Painting */
/** @typedef {{width: number, height: number, ink: string}} Setting The size is in CSS pixels. */
/** @typedef {Setting & {pen: CanvasRenderingContext2D}} Area */

/** How far a canvas reaches past the plot area, so that a marker on the edge stays whole. */
export const BLEED = 12;

/** @type {Record<string, number[]>} */
const DASHES = { solid: [], dashed: [6, 4], dotted: [2, 4] };
/** @type {Record<string, number[][]>} */
// prettier-ignore
const CORNERS = {
  square: [[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
  diamond: [[0, -1.3], [1.3, 0], [0, 1.3], [-1.3, 0]],
  cross: [[-1, 0], [1, 0], [0, 0], [0, -1], [0, 1], [0, 0]],
};
/** @type {Record<string, (area: Area, painting: Painting) => void>} */
const PAINTERS = { image: paintImage, areas: paintAreas, lines: paintLines, points: paintPoints };

/** @param {DataView} bytes */
export function floats(bytes) {
  // A copy, because a message's buffers need not be aligned.
  return new Float32Array(
    bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.byteLength),
  );
}

/**
 * Empty a canvas and fit it to the plot area.
 * @param {HTMLCanvasElement} canvas
 * @param {Setting} setting
 */
export function blank(canvas, { width, height }) {
  const pixels = (/** @type {number} */ side) => Math.round((side + 2 * BLEED) * devicePixelRatio);
  revise(canvas, { width: pixels(width), height: pixels(height) });
  // Asking for a canvas in main memory is what makes many thin lines quick without a GPU.
  const pen = /** @type {CanvasRenderingContext2D} */ (
    canvas.getContext("2d", { willReadFrequently: true })
  );
  pen.clearRect(0, 0, canvas.width, canvas.height);
  return pen;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Painting} painting
 * @param {Setting} setting
 */
export function paint(pen, painting, setting) {
  if (!setting.width || !setting.height) return;
  const { width, height } = pen.canvas;
  pen.save();
  // From here on y points up, from the corner of the plot area.
  pen.translate(0, height);
  pen.scale(width / (setting.width + 2 * BLEED), -height / (setting.height + 2 * BLEED));
  pen.translate(BLEED, BLEED);
  pen.globalAlpha = painting.opacity;
  PAINTERS[painting.kind]({ ...setting, pen }, painting);
  pen.restore();
}

/**
 * Keep to the plot area, or to so many pixels beyond it.
 * @param {Area} area
 * @param {number} room
 */
function clip({ pen, width, height }, room) {
  pen.beginPath();
  pen.rect(-room, -room, width + 2 * room, height + 2 * room);
  pen.clip();
}

/**
 * Take up the colour of a painting's nth item.
 * @param {Area} area
 * @param {Painting} painting
 * @param {number} item
 */
function dip({ pen, ink }, { colours }, item) {
  if (item > 0 && colours.length === 1) return;
  const colour = colours[item % colours.length];
  pen.fillStyle = pen.strokeStyle = colour.startsWith("#") ? colour : ink;
}

/**
 * Make a path of each row of vertices, broken where one is not known, and call `finish` on it.
 * @param {Area} area
 * @param {Painting} painting
 * @param {() => void} finish
 */
function trace(area, painting, finish) {
  const { pen, width, height } = area;
  const [x, y, { length }] = [floats(painting.x), floats(painting.y), painting];
  for (let row = 0; row * length < y.length; row++) {
    pen.beginPath();
    let joined = false;
    for (let index = row * length; index < (row + 1) * length; index++) {
      const across = x[index % x.length] * width;
      const up = y[index] * height;
      const known = !Number.isNaN(across + up);
      if (known && joined) pen.lineTo(across, up);
      else if (known) pen.moveTo(across, up);
      joined = known;
    }
    dip(area, painting, row);
    finish();
  }
}

/**
 * @param {Area} area
 * @param {Painting} painting
 */
function paintImage(area, { pixels, columns, extent }) {
  if (!pixels.byteLength) return;
  const { pen, width, height } = area;
  const bytes = new Uint8ClampedArray(pixels.buffer, pixels.byteOffset, pixels.byteLength);
  const image = new ImageData(bytes.slice(), columns);
  const source = new OffscreenCanvas(image.width, image.height);
  source.getContext("2d")?.putImageData(image, 0, 0);
  const [left, right, bottom, top] = extent;
  clip(area, 0);
  pen.translate(left * width, bottom * height);
  pen.scale((right - left) * width, (top - bottom) * height);
  // Cells keep sharp edges, unless there are more of them than pixels.
  pen.imageSmoothingEnabled = image.width > pen.canvas.width || image.height > pen.canvas.height;
  pen.drawImage(source, 0, 0, 1, 1);
}

/**
 * @param {Area} area
 * @param {Painting} painting
 */
function paintAreas(area, painting) {
  clip(area, 0);
  trace(area, painting, () => area.pen.fill());
}

/**
 * @param {Area} area
 * @param {Painting} painting
 */
function paintLines(area, painting) {
  const { pen } = area;
  pen.save();
  clip(area, 1); // A line along an edge keeps its width.
  pen.lineWidth = painting.width;
  pen.lineJoin = painting.heavy ? "bevel" : "round";
  pen.setLineDash(DASHES[painting.dash]);
  trace(area, painting, () => pen.stroke());
  pen.restore();
  if (painting.dot) paintPoints(area, { ...painting, size: painting.dot });
}

/**
 * The vertices of one line, if the painting has lines, share its colour.
 * @param {Area} area
 * @param {Painting} painting
 */
function paintPoints(area, painting) {
  const { pen, width, height } = area;
  const [x, y, radius] = [floats(painting.x), floats(painting.y), painting.size / 2];
  const corners = CORNERS[painting.marker];
  pen.lineWidth = painting.heavy ? 1.5 : 2;
  for (let index = 0; index < y.length; index++) {
    dip(area, painting, Math.floor(index / (painting.length ?? 1)));
    const share = x[index % x.length];
    if (!(Math.max(Math.abs(share - 0.5), Math.abs(y[index] - 0.5)) <= 0.501)) continue;
    const [across, up] = [share * width, y[index] * height];
    pen.beginPath();
    if (corners) for (const [dx, dy] of corners) pen.lineTo(across + dx * radius, up + dy * radius);
    else pen.arc(across, up, radius, 0, 2 * Math.PI);
    pen.closePath();
    if (painting.hollow || painting.marker === "cross") pen.stroke();
    else pen.fill();
  }
}
