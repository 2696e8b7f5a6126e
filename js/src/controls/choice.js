/** @import { RenderProps } from "@anywidget/types" */
import { follow, make, mount, whenChanged } from "../shared/dom.js";
import { Edits } from "../shared/edits.js";
import { initialize } from "../shared/internals.js";

/** @typedef {string | number} Value */

/** @param {RenderProps<{value: Value, label: string, hint: string, _options: [Value, string][]}>} props */
function render({ model, el }) {
  const edits = new Edits(model, el);
  const whenOptionsChanged = whenChanged();
  const label = make("span", { className: "sw-label" });
  const select = make("select", {
    className: "sw-field",
    onchange: () => edits.send({ value: model.get("_options")[select.selectedIndex][0] }),
  });
  mount(el, "sw-labelled", label, select);

  follow(model, () => {
    const options = model.get("_options");
    label.textContent = select.ariaLabel = model.get("label");
    el.title = model.get("hint");
    whenOptionsChanged(options, () =>
      select.replaceChildren(...options.map(([value, text]) => new Option(text, String(value)))),
    );
    if (!edits.ahead) select.value = String(model.get("value"));
  });
}

export default { initialize, render };
