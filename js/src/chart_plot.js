/** The companion of a bqplot figure: a header above it, canvases under it, the pointer over it. */

import { channel, header, track } from "./plots/frame.js";
import { paint } from "./plots/paint.js";
import { make, mount } from "./shared/dom.js";
import { initialize } from "./shared/startup.js";

/** @typedef {import("./plots/frame.js").Model} Model */

/**
 * Keeps a canvas per painting, and repaints only those that changed.
 * @param {Model} model
 * @param {HTMLElement} under
 */
function easel(model, under) {
  /** @type {Map<string, {canvas: HTMLCanvasElement, painting?: object}>} */
  const slots = new Map();
  let size = { width: 0, height: 0 };
  let frame = 0;
  const repaint = () => {
    frame = 0;
    /** @type {HTMLCanvasElement[]} */
    const canvases = model.get("paintings").map((/** @type {string} */ name) => {
      const slot = slots.get(name) ?? { canvas: make("canvas") };
      const painting = model.get(name);
      if (slot.painting !== painting) paint(slot.canvas, painting, size);
      slot.canvas.dataset.layer = painting.name;
      slots.set(name, { canvas: slot.canvas, painting });
      return slot.canvas;
    });
    const stale = canvases.some((canvas, index) => under.children[index] !== canvas);
    if (stale || under.children.length !== canvases.length) under.replaceChildren(...canvases);
  };
  // On the next frame, which is when bqplot moves its marks.
  model.on("change", () => (frame ||= requestAnimationFrame(repaint)));
  return () => {
    // JupyterLab hides the page while a theme loads, and no resize follows.
    if (under.clientWidth) size = { width: under.clientWidth, height: under.clientHeight };
    for (const slot of slots.values()) slot.painting = undefined;
    repaint();
  };
}

/**
 * @param {Model} model
 * @param {HTMLElement} over
 * @returns {() => void} Tells Python the size of the plot area.
 */
function pointer(model, over) {
  const send = channel(model, ({ cursor }) => {
    if (cursor !== undefined) over.style.cursor = cursor;
  });
  /**
   * @param {string} event
   * @param {{clientX: number, clientY: number}} at
   */
  const report = (event, { clientX, clientY }) => {
    const { left, bottom, width, height } = over.getBoundingClientRect();
    const [x, y] = [(clientX - left) / width, (bottom - clientY) / height];
    if (width && height) send({ event, x, y, width, height });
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
function render({ model, el }) {
  const [stage, under, over] = ["stage", "under", "over"].map((n) =>
    make("div", { className: `sw-plot-${n}` }),
  );
  mount(el, "sw-companion", header(model), stage, under, over);
  const repaint = easel(model, under);
  const reportSize = pointer(model, over);
  const margins = model.get("margins");

  const fit = () => {
    const box = /** @type {HTMLElement | null} */ (el.closest(".sw-plot"));
    const width = stage.clientWidth - margins.left - margins.right;
    const height = stage.clientHeight - margins.top - margins.bottom;
    const spare = model.get("manner").square ? width - height : 0;
    const insets = { ...margins, "spare-x": Math.max(spare, 0), "spare-y": Math.max(-spare, 0) };
    for (const name in insets) box?.style.setProperty(`--sw-plot-${name}`, `${insets[name]}px`);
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
  model.on("change:manner", () => [fit(), repaint()]);
  return () => [resizes, themes].forEach((observer) => observer.disconnect());
}

export default { initialize, render };
