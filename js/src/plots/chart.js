/** The companion of a bqplot figure: a header above it, a canvas and the pointer over it. */

import { easel } from "./parts/easel.js";
import { header } from "./parts/header.js";
import { track } from "./parts/pointer.js";
import { make, mount } from "../shared/dom.js";
import { Edits } from "../shared/edits.js";
import { initialize } from "../shared/internals.js";

/** @typedef {import("./parts/header.js").Model} Model */

/**
 * @param {Model} model
 * @param {HTMLElement} over
 * @returns {() => void} Tells Python the size of the plot area.
 */
function pointer(model, over) {
  const edits = new Edits(model, over);
  model.on("change:cursor", () => (over.style.cursor = model.get("cursor")));
  /**
   * @param {string} event
   * @param {{clientX: number, clientY: number}} at
   */
  const report = (event, { clientX, clientY }) => {
    const { left, bottom, width, height } = over.getBoundingClientRect();
    const [x, y] = [(clientX - left) / width, (bottom - clientY) / height];
    const final = event !== "start" && event !== "move";
    if (width && height) edits.send({ event, x, y, width, height }, final);
  };
  /** @param {string} kind */
  const wants = (kind) => model.get("listening").includes(kind);
  const hovers = () => wants("hover") || model.get("manner").pickable;
  over.addEventListener("pointerdown", (press) => {
    if (press.button !== 0) return;
    if (press.pointerType === "touch" && wants("hover")) report("hover", press);
    track(press, over, (phase, event) => {
      if (wants(phase === "click" ? "click" : "drag")) report(phase, event);
    });
  });
  over.addEventListener("pointermove", (event) => {
    if (!event.buttons && hovers()) report("hover", event);
  });
  over.addEventListener("pointerleave", (event) => {
    if (event.pointerType !== "touch" && wants("hover")) report("leave", event);
  });
  return () => report("resize", { clientX: 0, clientY: 0 });
}

/** @type {import("@anywidget/types").Render<Record<string, any>>} */
function render({ model, el, signal }) {
  const [stage, holder, over] = ["stage", "easel", "over"].map((n) =>
    make("div", { className: `sw-plot-${n}` }),
  );
  mount(el, "sw-companion", header(model), stage, over, holder);
  const repaint = easel(model, holder);
  const reportSize = pointer(model, over);
  const insets = model.get("insets");

  const fit = () => {
    const box = /** @type {HTMLElement | null} */ (el.closest(".sw-plot"));
    const width = stage.clientWidth - insets.left - insets.right;
    const height = stage.clientHeight - insets.top - insets.bottom;
    const spare = model.get("manner").square ? width - height : 0;
    const lengths = { ...insets, "spare-x": Math.max(spare, 0), "spare-y": Math.max(-spare, 0) };
    for (const name in lengths) box?.style.setProperty(`--sw-plot-${name}`, `${lengths[name]}px`);
    // The canvas covers the grid, unless it would cover labels too.
    holder.style.zIndex = model.get("manner").labelled ? "" : "1";
    over.style.touchAction = model.get("manner").draggable ? "none" : "";
  };
  const resizes = new ResizeObserver(() => {
    fit();
    repaint();
    reportSize();
  });
  resizes.observe(stage);
  const themes = new MutationObserver(repaint);
  themes.observe(document.body, { attributeFilter: ["data-jp-theme-name"] });
  // Moving to another screen, such as a projector, changes the pixels but not the size.
  const watchScreen = () => {
    const screen = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    screen.addEventListener("change", () => [repaint(), watchScreen()], { once: true, signal });
  };
  watchScreen();
  model.on("change:manner", () => [fit(), repaint()]);
  return () => [resizes, themes].forEach((observer) => observer.disconnect());
}

export default { initialize, render };
