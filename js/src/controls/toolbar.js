/** @import { RenderProps } from "@anywidget/types" */
import { button, enable } from "../shared/buttons.js";
import { follow, mount, whenChanged } from "../shared/dom.js";
import { post } from "../shared/edits.js";
import { initialize } from "../shared/internals.js";

/**
 * @typedef {{name: string, label: string, icon: string, hint: string, compact: boolean}} Action
 * @param {RenderProps<{_actions: Action[], disabled: string[], pressed: string[]}>} props
 */
function render({ model, el }) {
  const whenActionsChanged = whenChanged();
  mount(el, "sw-toolbar");
  follow(model, () => {
    const actions = model.get("_actions");
    whenActionsChanged(actions, () =>
      el.replaceChildren(
        ...actions.map((action) => button(action, () => post(model, el, { press: action.name }))),
      ),
    );
    el.querySelectorAll("button").forEach((element, index) => {
      enable(element, !model.get("disabled").includes(actions[index].name));
      element.ariaPressed = model.get("pressed").includes(actions[index].name) ? "true" : null;
    });
  });
}

export default { initialize, render };
