import { make } from "./dom.js";

/**
 * The browser's own slider over 0…max, which tells apart the moves and the end of a gesture.
 * @param {(position: number) => void} onMove
 * @param {() => void} onEnd
 */
export function range(onMove, onEnd) {
  const input = make("input", {
    type: "range",
    oninput: () => onMove(input.valueAsNumber),
    onchange: onEnd,
    // No change event comes when a drag ends where it began.
    onpointerup: onEnd,
    onpointercancel: onEnd,
  });
  return { input, track: make("div", { className: "sw-range" }, input) };
}
