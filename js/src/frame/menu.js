/** @import { RenderProps } from "@anywidget/types" */
import { button, icon } from "../shared/buttons.js";
import { mount, whenInside } from "../shared/dom.js";
import { initialize } from "../shared/internals.js";
import { dropDown } from "./parts/drop_down.js";

/**
 * The button that opens the box of controls beside it. The kernel never hears of that.
 * @param {RenderProps<{label: string, hint: string}>} props
 */
function render({ model, el, signal }) {
  const opener = button({ label: model.get("label"), hint: model.get("hint") }, () => {});
  opener.append(icon("down"));
  mount(el, "sw-opener", opener);
  whenInside(el, ".sw-menu", (menu) => dropDown(menu, opener, signal));
}

export default { initialize, render };
