/** @import { RenderProps } from "@anywidget/types" */
import { follow, make, mount } from "../shared/dom.js";
import { Edits } from "../shared/edits.js";
import { initialize } from "../shared/internals.js";

/** @param {RenderProps<{value: number, label: string, hint: string, least: number, whole: boolean}>} props */
function render({ model, el }) {
  const edits = new Edits(model, el);
  const label = make("span", { className: "sw-label" });
  const show = () => (input.value = String(model.get("value")));
  const input = make("input", {
    className: "sw-field",
    type: "number",
    required: true,
    onchange: () => {
      if (input.reportValidity()) edits.send({ value: input.valueAsNumber });
    },
    onblur: () => {
      if (!edits.ahead) show();
    },
  });
  mount(el, "sw-labelled", label, input);

  follow(model, () => {
    label.textContent = input.ariaLabel = model.get("label");
    el.title = model.get("hint");
    input.min = String(model.get("least"));
    input.step = model.get("whole") ? "1" : "any";
    input.style.width = model.get("whole") ? "4.6em" : "6.5em";
    if (!edits.ahead) show();
  });
}

export default { initialize, render };
