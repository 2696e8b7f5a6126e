/** @import { RenderProps } from "@anywidget/types" */
import { button } from "../shared/buttons.js";
import { follow, make, mount, whenChanged } from "../shared/dom.js";
import { Edits } from "../shared/edits.js";
import { initialize } from "../shared/internals.js";

/**
 * @typedef {object} State
 * @property {string[]} value
 * @property {string} label
 * @property {string} hint
 * @property {Record<string, string>} hints
 * @property {[string, string][]} _options
 */

/** @param {RenderProps<State>} props */
function render({ model, el }) {
  const edits = new Edits(model, el);
  const whenOptionsChanged = whenChanged();
  const label = make("span", { className: "sw-label" });
  const group = make("div", { className: "sw-toggles", role: "group" });
  let value = model.get("value");
  mount(el, "sw-labelled", label, group);

  const toggle = (/** @type {string} */ name) => {
    const names = model.get("_options").map(([option]) => option);
    value = names.filter((option) => value.includes(option) !== (option === name));
    edits.send({ value });
    draw();
  };

  function draw() {
    const options = model.get("_options");
    if (!edits.ahead) value = model.get("value");
    label.textContent = group.ariaLabel = model.get("label");
    const hints = model.get("hints");
    whenOptionsChanged([options, hints], () =>
      group.replaceChildren(
        ...options.map(([name, text]) =>
          button({ label: text, hint: hints[name] ?? model.get("hint") }, () => toggle(name)),
        ),
      ),
    );
    options.forEach(([name], at) => (group.children[at].ariaPressed = `${value.includes(name)}`));
  }

  follow(model, draw);
}

export default { initialize, render };
