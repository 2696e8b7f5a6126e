import { make, revise } from "./dom.js";

/** Outlines on a 16 × 16 grid. @type {Record<string, string>} */
const ICONS = {
  undo: "M5.5 3 2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7",
  redo: "m10.5 3 3 3-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3",
  reset: "M2.5 2.5V6H6M2.8 6A5.5 5.5 0 1 1 2.6 9.2",
  code: "M5 4.5 1.5 8 5 11.5M11 4.5 14.5 8 11 11.5M9 3 7 13",
  play: "M5 3v10l8-5z",
  pause: "M5.5 3v10M10.5 3v10",
  left: "M10 3.5 5.5 8l4.5 4.5",
  right: "M6 3.5 10.5 8 6 12.5",
  stop: "M4 4h8v8H4z",
  close: "m4 4 8 8M12 4l-8 8",
  add: "M8 3v10M3 8h10",
  lock: "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5",
  pin: "M5.5 2h5M6.5 2v4L4 9.5h8L9.5 6V2M8 9.5V14",
  optimise: "M8 1.5 9.7 6.3 14.5 8 9.7 9.7 8 14.5 6.3 9.7 1.5 8 6.3 6.3z",
  compare: "M2 3h12v10H2zM2 6.5h12M6.5 3v10",
  stability: "M2.5 13v-2M5.25 13V6M8 13V3M10.75 13V7M13.5 13v-2",
  reduce: "M2 3.5h12M4.5 8h7M7 12.5h2",
  suggested: "M8 2.5 13.5 8 8 13.5 2.5 8z",
  restore: "M2.5 2.5V6H6M2.8 6A5.5 5.5 0 1 1 2.6 9.2M8.3 5.3v3l2 1.3",
  keep: "M4 2h8v12l-4-3-4 3z",
  down: "m4.5 6.5 3.5 3.5 3.5-3.5",
  expand: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  contract: "M6 2.5V6H2.5M13.5 6H10V2.5M10 13.5V10h3.5M2.5 10H6v3.5",
  enlarge: "M9.5 2.5h4v4M13.5 2.5 9 7M6.5 13.5h-4v-4M2.5 13.5 7 9",
  help: "M5.5 5.5A2.5 2.5 0 1 1 9 7.8C8.3 8.2 8 8.7 8 9.8M8 12.8v.1",
  download: "M8 2v8M4.5 7 8 10.5 11.5 7M2.5 13.5h11",
  lasso:
    "M5 10.6C3.2 9.9 2 8.6 2 7c0-2.2 2.7-4 6-4s6 1.8 6 4-2.7 4-6 4H6.5A1.5 1.5 0 1 0 5 12.5V14.5",
  zoom_in: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.3 10.3 14 14M5 7h4M7 5v4",
  zoom_out: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.3 10.3 14 14M5 7h4",
};

/** @param {string} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

/**
 * A button that shows its icon, its label, or both.
 * @param {{label: string, icon?: string, hint?: string, compact?: boolean}} looks
 * @param {() => void} onclick
 */
export function button(looks, onclick) {
  const { label, hint = label, compact } = looks;
  const className = compact ? "sw-button sw-compact" : "sw-button";
  const element = make("button", { className, title: hint || label, ariaLabel: label });
  element.onclick = () => element.ariaDisabled === "true" || onclick();
  if (looks.icon) element.append(icon(looks.icon));
  if (!compact) element.append(make("span", {}, label));
  return element;
}

/**
 * A button that is really disabled drops the focus, and the next key would go to the notebook.
 * @param {HTMLElement} element
 * @param {boolean} isEnabled
 */
export function enable(element, isEnabled) {
  revise(element, { ariaDisabled: String(!isEnabled) });
}
