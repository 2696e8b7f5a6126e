/** @import { RenderProps } from "@anywidget/types" */
import { asking } from "./asking.js";
import { CodePanel } from "./code.js";
import { keepingButtons } from "./keeping.js";
import { Resting } from "./resting.js";
import { button } from "../shared/buttons.js";
import { claim, follow, make, mount, revise } from "../shared/dom.js";
import { post } from "../shared/edits.js";
import { initialize } from "../shared/internals.js";

/**
 * The buttons that every explorer has, and what it does as a whole: shortcuts and resting.
 * @param {RenderProps<any>} props
 */
function render({ model, el, signal }) {
  const press = (/** @type {string} */ name) => post(model, el, { press: name });
  const action = (/** @type {string[]} */ ...[name, label, hint]) =>
    button({ icon: name, label, hint, compact: true }, () => press(name));
  const undo = action("undo", "Undo", "Undo (Ctrl+Z)");
  const redo = action("redo", "Redo", "Redo (Ctrl+Shift+Z)");
  const reset = action("reset", "Reset", "Go back to the start");
  const ask = asking(model, el);
  const panel = new CodePanel(model, ask, signal);
  const resting = new Resting(model, el, ask, signal);
  const { first, last } = keepingButtons({ model, el, signal }, ask, resting);
  mount(el, "sw-session", ...first, undo, redo, reset, panel.button, ...last, panel.element);
  el.append(hidingSavedOutputs(model));

  // A disabled button would drop the focus, and the shortcuts with it.
  follow(model, () => {
    undo.ariaDisabled = String(!model.get("can_undo"));
    redo.ariaDisabled = String(!model.get("can_redo"));
    reset.ariaDisabled = String(!model.get("can_reset"));
  });

  // The view is not yet in its explorer when it renders, so events are sorted out as they come.
  const frame = () => /** @type {HTMLElement | null} */ (el.closest(".sw-explorer"));
  const inside = (/** @type {Event} */ event) => event.composedPath().includes(frame() ?? el);
  const options = { capture: true, signal };

  addEventListener(
    "keydown",
    (event) => {
      const key = event.key?.toLowerCase();
      const typing = event.target instanceof HTMLInputElement && event.target.type !== "range";
      if (!(event.ctrlKey || event.metaKey) || typing || !inside(event)) return;
      if (key !== "z" && key !== "y") return;
      claim(event);
      press(key === "y" || event.shiftKey ? "redo" : "undo");
    },
    options,
  );
  addEventListener(
    "pointerup",
    (event) => {
      const root = frame();
      if (!root || !inside(event) || root.contains(document.activeElement)) return;
      root.tabIndex = -1;
      root.focus({ preventScroll: true });
    },
    options,
  );
}

/**
 * The saved picture and record are for readers without a kernel. This rule hides them for just as
 * long as the view is on the page, however the host arranges its outputs.
 * @param {RenderProps<any>["model"]} model
 */
function hidingSavedOutputs(model) {
  const style = make("style");
  follow(model, () => {
    const saved = `.sw-saved-${model.get("standing").id}`;
    const frames = `.jp-OutputArea-child:has(> * > ${saved}), .output_area:has(> * > ${saved})`;
    revise(style, { textContent: `${saved}, ${frames} { display: none !important; }` });
  });
  return style;
}

export default { initialize, render };
