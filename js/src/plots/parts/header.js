/** The line above a flat or a 3-D plot. */

import { button } from "../../shared/buttons.js";
import { follow, make, whenChanged } from "../../shared/dom.js";

/** @typedef {import("@anywidget/types").AnyModel<Record<string, any>>} Model */
/** @typedef {{label: string, colour: string, shape: string, hollow: boolean}} Key */

/**
 * The title and the legend, as plain text, and small buttons.
 * @param {Model} model
 * @param {HTMLElement[]} buttons
 */
export function header(model, ...buttons) {
  const element = make("div", { className: "sw-plot-words" });
  const ifNew = whenChanged();
  follow(model, () => {
    const { title = "", keys = [] } = model.get("header");
    ifNew([title, keys], () => {
      element.replaceChildren(
        ...(title ? [make("span", { className: "sw-plot-title" }, title)] : []),
      );
      element.append(...keys.map(legendEntry));
    });
  });
  const tools = make("div", { className: "sw-plot-tools" }, ...buttons, enlarger());
  return make("div", { className: "sw-plot-header" }, element, tools);
}

/** The button that gives an explorer's panel the room of all its panels. */
function enlarger() {
  const hint = "Enlarge this panel, or go back";
  const element = button({ icon: "enlarge", label: "Enlarge", hint, compact: true }, () =>
    element.closest(".sw-panel")?.classList.toggle("sw-enlarged"),
  );
  element.classList.add("sw-enlarge");
  return element;
}

/** @param {Key} key */
export function legendEntry({ label, colour, shape, hollow }) {
  const entry = make("span", { className: "sw-plot-key" }, label);
  const swatch = make("span", {
    className: `sw-swatch sw-swatch-${shape}${hollow ? " sw-swatch-hollow" : ""}`,
  });
  swatch.style.color = colour;
  entry.prepend(swatch);
  return entry;
}
