/** Draws the paintings that widgets/plots/paintings.py describes. Positions are shares. */

import { floats } from "./frame.js";

/** @typedef {Record<string, any>} Painting */
/** @typedef {{pen: CanvasRenderingContext2D, width: number, height: number}} Area */

/** @type {Record<string, number[]>} */
const DASHES = { solid: [], dashed: [6, 4], dotted: [2, 4] };
/** @type {Record<string, number[][]>} */
// prettier-ignore
const CORNERS = {
  square: [[-1, -1], [1, -1], [1, 1], [-1, 1]],
  diamond: [[0, -1.3], [1.3, 0], [0, 1.3], [-1.3, 0]],
  cross: [[-1, 0], [1, 0], [0, 0], [0, -1], [0, 1], [0, 0]],
};

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Painting} painting
 * @param {{width: number, height: number}} size In CSS pixels.
 */
export function paint(canvas, painting, { width, height }) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  // Asking for a canvas in main memory is what makes many thin lines quick without a GPU.
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  if (!pen || !width || !height) return;
  // From here on y points up.
  pen.setTransform(canvas.width / width, 0, 0, -canvas.height / height, 0, canvas.height);
  pen.globalAlpha = painting.opacity;
  const area = { pen, width, height };
  if (painting.kind === "image") return paintImage(area, painting);
  const colours = painting.colours.map((/** @type {string} */ colour) =>
    colour.startsWith("#") ? colour : getComputedStyle(canvas).color,
  );
  (painting.kind === "lines" ? paintLines : paintPoints)(area, painting, colours);
}

/**
 * @param {Area} area
 * @param {Painting} painting
 */
function paintImage({ pen, width, height }, { pixels, columns, extent }) {
  if (!pixels.byteLength) return;
  const bytes = new Uint8ClampedArray(pixels.buffer, pixels.byteOffset, pixels.byteLength);
  const image = new ImageData(bytes.slice(), columns);
  const source = new OffscreenCanvas(image.width, image.height);
  source.getContext("2d")?.putImageData(image, 0, 0);
  const [left, right, bottom, top] = extent;
  pen.transform(
    (right - left) * width,
    0,
    0,
    (top - bottom) * height,
    left * width,
    bottom * height,
  );
  // Cells keep sharp edges, unless there are more of them than pixels.
  pen.imageSmoothingEnabled = image.width > pen.canvas.width || image.height > pen.canvas.height;
  pen.drawImage(source, 0, 0, 1, 1);
}

/**
 * @param {Area} area
 * @param {Painting} painting
 * @param {string[]} colours
 */
function paintLines({ pen, width, height }, painting, colours) {
  const [x, y, { length }] = [floats(painting.x), floats(painting.y), painting];
  pen.lineWidth = painting.width;
  pen.lineJoin = "bevel";
  pen.setLineDash(DASHES[painting.dash]);
  for (let line = 0; line * length < y.length; line++) {
    pen.beginPath();
    let joined = false;
    for (let index = line * length; index < (line + 1) * length; index++) {
      const [across, up] = [x[index % x.length] * width, y[index] * height];
      const known = !Number.isNaN(across + up);
      if (known && joined) pen.lineTo(across, up);
      else if (known) pen.moveTo(across, up);
      joined = known;
    }
    pen.strokeStyle = colours[line % colours.length];
    pen.stroke();
  }
}

/**
 * @param {Area} area
 * @param {Painting} painting
 * @param {string[]} colours
 */
function paintPoints({ pen, width, height }, painting, colours) {
  const [x, y, radius] = [floats(painting.x), floats(painting.y), painting.size / 2];
  const corners = CORNERS[painting.marker];
  pen.lineWidth = 1.5;
  x.forEach((share, index) => {
    const [across, up] = [share * width, y[index] * height];
    pen.beginPath();
    if (corners) for (const [dx, dy] of corners) pen.lineTo(across + dx * radius, up + dy * radius);
    else pen.arc(across, up, radius, 0, 2 * Math.PI);
    pen.closePath();
    if (index < colours.length || colours.length > 1) {
      pen.fillStyle = pen.strokeStyle = colours[index % colours.length];
    }
    if (painting.hollow || painting.marker === "cross") pen.stroke();
    else pen.fill();
  });
}
