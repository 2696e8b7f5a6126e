/** @typedef {[number, number]} Window The part of a scale that is in sight, as shares of it. */

/** @type {Window} */
export const WHOLE = [0, 1];
const NARROWEST = 1e-4;

/** @param {Window} window */
export function isWhole([start, stop]) {
  return start === 0 && stop === 1;
}

/**
 * The window of this width that has a share of the whole at a share of its own, as far as it can.
 * @param {number} width
 * @param {number} ofWhole
 * @param {number} ofWindow
 * @returns {Window}
 */
export function placed(width, ofWhole, ofWindow) {
  const span = Math.max(width, NARROWEST);
  if (span > 0.999) return WHOLE;
  const start = Math.min(Math.max(ofWhole - ofWindow * span, 0), 1 - span);
  return [start, start + span];
}

/**
 * Widen a window by a factor. What is at the share `from` of it comes to lie at `to`.
 * @param {Window} window
 * @param {number} factor
 */
export function moved([start, stop], factor, from = 0.5, to = from) {
  return placed((stop - start) * factor, start + from * (stop - start), to);
}

/**
 * The window after a turn of the wheel: Ctrl or a pinch zooms, and a sideways turn pans. A plain
 * turn gives none, and goes on scrolling the notebook.
 * @param {Window} window
 * @param {WheelEvent} event
 * @param {DOMRect} area
 */
export function wheeled(window, { ctrlKey, deltaX, deltaY, clientX }, { left, width }) {
  const turn = Math.min(Math.max(deltaY, -40), 40);
  if (ctrlKey) return moved(window, Math.exp(turn / 100), (clientX - left) / width);
  const isSideways = Math.abs(deltaX) > Math.abs(deltaY) && !isWhole(window);
  return isSideways ? moved(window, 1, deltaX / width, 0) : undefined;
}
