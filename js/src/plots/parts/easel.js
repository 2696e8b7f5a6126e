/** The canvas of a chart. There is only one, as each costs the browser time in every frame. */

import { make } from "../../shared/dom.js";
import { BLEED, blank, paint } from "./paint.js";

/**
 * A chart's paintings, from the bottom.
 * @param {import("./header.js").Model} model
 * @returns {import("./paint.js").Painting[]}
 */
export function paintings(model) {
  return model.get("paintings").map((/** @type {string} */ name) => model.get(name));
}

/**
 * Keeps a canvas in `holder` up to date.
 * @param {import("./header.js").Model} model
 * @param {HTMLElement} holder
 * @returns {() => void} Paints afresh, for a new size, theme or screen.
 */
export function easel(model, holder) {
  const canvas = holder.appendChild(make("canvas"));
  const setting = { width: 0, height: 0, ink: "" };
  /** @type {import("./paint.js").Painting[]} */
  let shown = [];
  /** @type {WeakMap<object, HTMLCanvasElement>} Heavy paintings that have outlasted a change. */
  let copies = new WeakMap();
  let frame = 0;
  holder.style.setProperty("--sw-bleed", `${BLEED}px`);

  const repaint = () => {
    frame = 0;
    const before = shown;
    shown = paintings(model);
    const same = shown.length === before.length && shown.every((each, n) => each === before[n]);
    if (same && shown.length) return;
    const pen = blank(canvas, setting);
    for (const painting of shown) {
      if (painting.heavy && before.includes(painting) && !copies.has(painting)) {
        const copy = make("canvas");
        paint(blank(copy, setting), painting, setting);
        copies.set(painting, copy);
      }
      const copy = copies.get(painting);
      if (copy) pen.drawImage(copy, 0, 0, canvas.width, canvas.height);
      else paint(pen, painting, setting);
    }
  };
  // On the next frame, which is when bqplot moves its texts.
  model.on("change", () => (frame ||= requestAnimationFrame(repaint)));
  return () => {
    // JupyterLab hides the page while a theme loads, and no resize follows.
    if (holder.clientWidth)
      [setting.width, setting.height] = [holder.clientWidth, holder.clientHeight];
    setting.ink = getComputedStyle(holder).color;
    [shown, copies] = [[], new WeakMap()];
    repaint();
  };
}
