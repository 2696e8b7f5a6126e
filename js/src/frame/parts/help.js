import { make } from "../../shared/dom.js";

/** Gestures and keys, each section shown only in explorers that have what its class names. */
const SECTIONS = {
  knots: [
    ["Drag a knot", "Move it; with Shift, stack it on another"],
    ["Click the rail", "Add a knot"],
    ["← →", "Nudge the selected knot; with Shift, further"],
    ["[ ]", "Select the knot before or after"],
    ["Digits, Enter", "Type its position"],
    ["+  Delete  P", "Add, remove, protect"],
    ["Z  Shift+Z", "Zoom in on it, or out"],
  ],
  chart: [
    ["Drag across a chart", "Zoom to that stretch; or Ctrl+wheel"],
    ["Drag the x axis", "Pan; or Shift+drag"],
  ],
  rows: [["Click a point", "Leave its row out, or put it back; the lasso takes several"]],
  surface: [["Drag a surface", "Orbit; Ctrl+wheel zooms, a double click goes back"]],
  all: [
    ["Ctrl+Z  Ctrl+Shift+Z", "Undo, redo"],
    ["Escape", "Close a menu, an enlarged panel or the expanded view"],
  ],
};

export function helpSheet() {
  const sections = Object.entries(SECTIONS).map(([name, rows]) =>
    make(
      "dl",
      { className: `sw-help-${name}` },
      ...rows.flatMap(([keys, effect]) => [make("dt", {}, keys), make("dd", {}, effect)]),
    ),
  );
  return make("div", { className: "sw-menu-body sw-help" }, ...sections);
}
