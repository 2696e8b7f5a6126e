/** The line above a flat or a 3-D plot. */

import { follow, make, whenChanged } from "../../shared/dom.js";

/** @typedef {import("@anywidget/types").AnyModel<Record<string, any>>} Model */
/** @typedef {{label: string, colour: string, shape: string, hollow: boolean}} Key */

/**
 * The title and the legend, as plain text.
 * @param {Model} model
 */
export function header(model) {
  const element = make("div", { className: "sw-plot-header" });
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
  return element;
}

/** @param {Key} key */
function legendEntry({ label, colour, shape, hollow }) {
  const entry = make("span", { className: "sw-plot-key" }, label);
  const swatch = make("span", {
    className: `sw-swatch sw-swatch-${shape}${hollow ? " sw-swatch-hollow" : ""}`,
  });
  swatch.style.color = colour;
  entry.prepend(swatch);
  return entry;
}
