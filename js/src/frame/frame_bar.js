/** @import { RenderProps } from "@anywidget/types" */
import { button } from "../shared/buttons.js";
import { claim, keepKey, make, mount, whenInside } from "../shared/dom.js";
import { post } from "../shared/edits.js";
import { initialize } from "../shared/internals.js";
import { dropDown } from "./parts/drop_down.js";
import { Expansion } from "./parts/expansion.js";
import { helpSheet } from "./parts/help.js";

/**
 * The buttons at the end of an explorer's top row, and what the frame does as a whole.
 * @param {RenderProps<{}>} props
 */
function render({ model, el, signal }) {
  /** @type {Expansion | undefined} */
  let expansion;
  const action = (/** @type {string[]} */ [icon, label, hint], /** @type {() => void} */ act) =>
    button({ icon, label, hint, compact: true }, act);
  const resize = (/** @type {boolean} */ on) => {
    expansion?.set(on);
    (on ? back : expand).focus({ preventScroll: true });
  };
  const expand = action(["expand", "Expand", "Fill the window"], () => resize(true));
  const back = action(["contract", "Return", "Back to the page (Escape)"], () => resize(false));
  expand.classList.add("sw-expand");
  back.classList.add("sw-return");
  const keys = action(["help", "Keys", "What to drag, and the keys (?)"], () => {});
  const help = make("div", { className: "sw-menu" }, keys, helpSheet());
  dropDown(help, keys, signal);
  let asked = false;
  const handout = action(["download", "Handout", "Save a page that works without Python"], () => {
    asked = true;
    post(model, el, { press: "handout" });
  });
  model.on("msg:custom", (/** @type {any} */ { download }, /** @type {any[]} */ buffers) => {
    if (!asked || !download) return; // Only in the view whose button was pressed.
    asked = false;
    const href = URL.createObjectURL(new Blob(buffers, { type: "text/html" }));
    make("a", { href, download }).click();
    signal.addEventListener("abort", () => URL.revokeObjectURL(href));
  });
  mount(el, "sw-frame-bar", handout, help, expand, back);

  whenInside(el, ".sw-explorer", (explorer) => {
    expansion = new Expansion(explorer, signal);
    explorer.addEventListener("keydown", keepKey, { signal });
    holdStillInGestures(explorer, signal);
    const press = (/** @type {string} */ selector) => {
      const found = /** @type {HTMLElement | null} */ (explorer.querySelector(selector));
      found?.click();
      return Boolean(found);
    };
    /** @param {KeyboardEvent} event */
    const onKey = (event) => {
      const target = /** @type {HTMLElement} */ (event.target);
      const isOurs = explorer.contains(target) || (expansion?.isOn && explorer.checkVisibility());
      if (!isOurs || target.matches?.(".sw-bubble input")) return;
      if (event.key === "?") keys.click();
      else if (event.key !== "Escape") return;
      // Each Escape closes one thing, the innermost first.
      else if (!press('.sw-open [aria-expanded="true"]') && !press(".sw-enlarged .sw-enlarge")) {
        if (expansion?.isOn) resize(false);
      }
      claim(event);
    };
    // After the window's listeners, so that a dialog can claim Escape first.
    document.addEventListener("keydown", onKey, { capture: true, signal });
  });
}

/**
 * A note or a longer title that came in mid-drag would take its room from the plots. It waits.
 * @param {HTMLElement} explorer
 * @param {AbortSignal} signal
 */
function holdStillInGestures(explorer, signal) {
  /** @type {HTMLElement[]} */
  let held = [];
  const options = { capture: true, signal };
  const release = () => {
    for (const { style } of held.splice(0)) style.minHeight = style.maxHeight = "";
  };
  const hold = () => {
    release();
    held = /** @type {HTMLElement[]} */ ([
      ...explorer.querySelectorAll(".sw-body, .sw-plot-header"),
    ]);
    const heights = held.map((part) => `${part.getBoundingClientRect().height}px`);
    held.forEach(({ style }, index) => (style.minHeight = style.maxHeight = heights[index]));
  };
  explorer.addEventListener("pointerdown", hold, options);
  for (const type of ["pointerup", "pointercancel", "blur"]) {
    addEventListener(type, release, type === "blur" ? { signal } : options);
  }
}

export default { initialize, render };
