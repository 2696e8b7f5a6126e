/** The companion of a bqplot figure: a header above it, a canvas and the pointer over it. */

import { easel, paintings } from "./parts/easel.js";
import { header } from "./parts/header.js";
import { Lasso } from "./parts/lasso.js";
import { track } from "./parts/pointer.js";
import { handleCursor, placeIn, readout } from "./parts/reading.js";
import { Zooming } from "./parts/zooming.js";
import { make, mount } from "../shared/dom.js";
import { Edits } from "../shared/edits.js";
import { initialize } from "../shared/internals.js";

/** @typedef {import("./parts/header.js").Model} Model */

/**
 * A press drags a handle if it is on one, and else zooms. On a touch screen it may scroll the page.
 * @param {Model} model
 * @param {HTMLElement} over
 * @param {Edits} edits
 * @param {Zooming} zooming
 * @param {Lasso} lasso
 * @returns {() => void} Tells Python the size of the plot area.
 */
function pointer(model, over, edits, zooming, lasso) {
  /**
   * @param {string} event
   * @param {{clientX: number, clientY: number}} at
   */
  const report = (event, at) => {
    const place = placeIn(over, at);
    const final = event !== "start" && event !== "move";
    if (place.width && place.height) edits.send({ event, ...place }, final);
  };
  /** @param {string} kind */
  const wants = (kind) => model.get("listening").includes(kind);
  /** @param {{clientX: number, clientY: number}} at */
  const handleAt = (at) => (wants("drag") ? handleCursor(paintings(model), placeIn(over, at)) : "");
  let handle = "";
  const showCursor = () =>
    (over.style.cursor =
      handle || model.get("cursor") || (model.get("named").length ? "pointer" : ""));
  model.on("change:cursor", showCursor);
  model.on("change:named", showCursor);

  over.addEventListener("pointerdown", (press) => {
    if (press.button !== 0) return;
    if (lasso.isOn) return lasso.begin(press);
    // A press that closes a menu is meant for nothing under it.
    const isAside = "swClosedMenu" in press;
    if (press.pointerType === "touch" && wants("hover")) report("hover", press);
    const grips = Boolean(handleAt(press));
    if (!grips && zooming.isOn) zooming.begin(press);
    track(press, over, (phase, event) => {
      if (phase === "click" ? wants("click") && !isAside : grips) report(phase, event);
    });
  });
  const keepFromScrolling = (/** @type {TouchEvent} */ event) => {
    if (lasso.isOn || handleAt(event.changedTouches[0])) event.preventDefault();
  };
  over.addEventListener("touchstart", keepFromScrolling, { passive: false });
  over.addEventListener("pointermove", (event) => {
    if (event.buttons) return;
    handle = handleAt(event);
    showCursor();
    if (wants("hover") || model.get("manner").pickable) report("hover", event);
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
  const edits = new Edits(model, over);
  const zooming = new Zooming(model, over, edits);
  const lasso = new Lasso(model, over, edits);
  const values = readout(over, () => ({
    paintings: paintings(model),
    scales: model.get("scales"),
    named: model.get("named"),
  }));
  model.on("change:named", () => values.dispatchEvent(new Event("change")));
  const top = header(model, lasso.button, ...zooming.buttons);
  mount(el, "sw-companion", top, stage, over, zooming.axis, holder, values);
  const repaint = easel(model, holder);
  const reportSize = pointer(model, over, edits, zooming, lasso);
  const insets = model.get("insets");

  const fit = () => {
    const box = /** @type {HTMLElement | null} */ (el.closest(".sw-plot"));
    const width = stage.clientWidth - insets.left - insets.right;
    const height = stage.clientHeight - insets.top - insets.bottom;
    const spare = model.get("manner").square ? width - height : 0;
    const lengths = { ...insets, "spare-x": Math.max(spare, 0), "spare-y": Math.max(-spare, 0) };
    for (const name in lengths) box?.style.setProperty(`--sw-plot-${name}`, `${lengths[name]}px`);
    box?.classList.toggle("sw-staggered", Boolean(model.get("manner").staggered));
    // The canvas covers the grid, unless it would cover labels too.
    holder.style.zIndex = model.get("manner").labelled ? "" : "1";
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
