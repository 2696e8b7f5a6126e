/** @import { RenderProps } from "@anywidget/types" */
import { button } from "../shared/buttons.js";
import { follow, make, mount } from "../shared/dom.js";
import { post } from "../shared/edits.js";
import { initialize } from "../shared/internals.js";

/**
 * @typedef {{name: string, colour: string, cells: string[], pinned: boolean}} Row
 * @param {RenderProps<{columns: string[], rows: Row[]}>} props
 */
function render({ model, el }) {
  const table = make("table", { ariaLabel: "Compared models" });
  mount(el, "sw-models", table);

  /** @param {Row} row */
  function line({ name, colour, cells, pinned }) {
    const swatch = make("i");
    swatch.style.borderTop = `3px ${pinned ? "dashed" : "solid"} ${colour}`;
    const use = button({ label: "Use", hint: "Continue from this model" }, () =>
      post(model, el, { press: "use", name }),
    );
    const drop = button({ icon: "close", label: `Unpin ${name}`, compact: true }, () =>
      post(model, el, { press: "unpin", name }),
    );
    use.ariaLabel = `Use ${name}`;
    return make(
      "tr",
      {},
      make("th", { scope: "row", title: name }, swatch, name),
      ...cells.map((cell) => make("td", {}, cell)),
      make("td", {}, ...(pinned ? [use, drop] : [])),
    );
  }

  follow(model, () => {
    const titles = ["Model", ...model.get("columns"), ""];
    const head = make("tr", {}, ...titles.map((title) => make("th", { scope: "col" }, title)));
    table.hidden = !model.get("rows").length;
    table.replaceChildren(head, ...model.get("rows").map(line));
  });
}

export default { initialize, render };
