/** The companion of a pythreejs renderer: fits it to its panel, and adds axes and handles. */

import { header } from "./parts/header.js";
import { floats } from "./parts/paint.js";
import { track } from "./parts/pointer.js";
import { colourBar, framing, labels, path, walls } from "./parts/guides.js";
import { claim, follow, make, mount, svg, whenChanged } from "../shared/dom.js";
import { Edits } from "../shared/edits.js";
import { hookRenderer, initialize } from "../shared/internals.js";

/** @typedef {import("./parts/header.js").Model} Model */
/** @typedef {import("./parts/guides.js").Project} Project */
/** @typedef {{project?: Project}} Sight */

const REACH = 12; // Pixels.

/** @param {DataView} bytes */
function triples(bytes) {
  const flat = floats(bytes);
  return Array.from({ length: flat.length / 3 }, (_, n) => [...flat.subarray(3 * n, 3 * n + 3)]);
}

/**
 * Views of one plot share a camera, so each sets it up just before it renders.
 * @param {any} renderer
 * @param {any} camera
 * @param {{width: number, height: number}} size
 */
function fit(renderer, camera, { width, height }) {
  const current = renderer.getSize();
  if (renderer.getPixelRatio() !== devicePixelRatio) renderer.setPixelRatio(devicePixelRatio);
  if (current.width !== width || current.height !== height) renderer.setSize(width, height);
  const rise = camera.position.z / camera.position.length();
  const { focus, right, up } = framing({ width, height }, rise);
  camera.fov = (Math.atan(height / 2 / focus) * 360) / Math.PI;
  camera.aspect = width / height;
  camera.lookAt(0, 0, 0);
  camera.setViewOffset(width, height, -right, up, width, height);
}

/**
 * @param {any} scene
 * @param {any} camera
 * @param {{width: number, height: number}} size
 * @returns {{project: Project, key: string}} The key changes whenever the projection does.
 */
function projection(scene, camera, { width, height }) {
  const { elements: m } = camera.projectionMatrix
    .clone()
    .multiply(camera.matrixWorldInverse)
    .multiply(scene.getObjectByName("box").matrixWorld);
  /** @type {Project} */
  const project = ([x, y, z]) => {
    const [right, up, depth] = [0, 1, 3].map(
      (r) => m[r] * x + m[r + 4] * y + m[r + 8] * z + m[r + 12],
    );
    return [((1 + right / depth) * width) / 2, ((1 - up / depth) * height) / 2, depth];
  };
  return { project, key: String([m, width, height]) };
}

/**
 * The vertex of a draggable net under the pointer.
 * @param {Model} model
 * @param {Project} project
 * @param {number[]} at
 */
function handleAt(model, project, [x, y]) {
  let [found, nearest] = [/** @type {any} */ (undefined), REACH];
  for (const { layer, points } of model.get("handles")) {
    triples(points).forEach((point, index) => {
      const [across, down] = project(point);
      const distance = Math.hypot(across - x, down - y);
      if (distance < nearest) [found, nearest] = [{ layer, index, at: point }, distance];
    });
  }
  return found;
}

/**
 * Listens on the way down to the WebGL canvas, so that a press on a handle does not orbit.
 * @param {Model} model
 * @param {HTMLElement} box
 * @param {HTMLElement} stage
 * @param {Sight} sight
 * @param {AbortSignal} signal
 */
function pointer(model, box, stage, sight, signal) {
  const edits = new Edits(model, stage);
  const options = { capture: true, signal };
  let gripping = false;
  /** @param {PointerEvent} event */
  const find = (event) => {
    const { left, top } = stage.getBoundingClientRect();
    const at = [event.clientX - left, event.clientY - top];
    return sight.project && handleAt(model, sight.project, at);
  };
  /** @param {PointerEvent} press */
  const grip = (press) => {
    const [handle, { project }] = [press.button === 0 && find(press), sight];
    gripping = Boolean(handle);
    if (!handle || !project) return;
    const [x, y, z] = handle.at;
    const pixelsPerShare = Math.max(project([x, y, 0])[1] - project([x, y, 1])[1], 60);
    track(press, box, (event, { clientY }) => {
      const height = z + (press.clientY - clientY) / pixelsPerShare;
      const at = [x, y, Math.min(Math.max(height, Math.min(z, 0)), Math.max(z, 1))];
      edits.send({ ...handle, event, at }, event === "end" || event === "click");
    });
  };
  box.addEventListener("pointerdown", grip, options);
  box.addEventListener("mousedown", (event) => gripping && event.stopPropagation(), options);
  leaveSwipesToThePage(box, () => gripping, signal);
  box.addEventListener(
    "pointermove",
    (event) => event.buttons || box.classList.toggle("sw-on-handle", Boolean(find(event))),
    options,
  );
  // A plain wheel goes on scrolling the notebook.
  box.addEventListener("wheel", (event) => event.ctrlKey || event.stopPropagation(), options);
  box.addEventListener("dblclick", () => edits.send({ event: "home" }), options);
}

/**
 * The camera's controls would take every touch. One that sets off upright scrolls the page instead.
 * @param {HTMLElement} box
 * @param {() => boolean} isGripping Whether the touch is on a handle.
 * @param {AbortSignal} signal
 */
function leaveSwipesToThePage(box, isGripping, signal) {
  const options = { capture: true, passive: false, signal };
  let scrolls = false;
  box.addEventListener("pointerdown", () => (scrolls = false), options);
  box.addEventListener("pointercancel", () => (scrolls = true), options);
  /** @param {TouchEvent} event */
  const filter = (event) => {
    if (isGripping()) claim(event);
    else if (scrolls) event.stopPropagation();
    // The browser then decides, by `touch-action`, and cancels the pointer if it scrolls.
    else if (event.touches.length === 1) event.preventDefault = () => {};
  };
  box.addEventListener("touchstart", filter, options);
  box.addEventListener("touchmove", filter, options);
}

/**
 * @param {SVGElement} group
 * @param {Record<string, any>[]} traces
 * @param {Project} project
 */
function drawTraces(group, traces, project) {
  if (group.children.length !== traces.length) {
    group.replaceChildren(...traces.map(() => svg("path", { class: "sw-trace" })));
  }
  traces.forEach(({ points, colour, width, opacity }, index) => {
    const line = /** @type {SVGElement} */ (group.children[index]);
    line.setAttribute("d", path(triples(points), project));
    Object.assign(line.style, { stroke: colour, strokeWidth: width, opacity });
  });
}

/** @type {import("@anywidget/types").Render<Record<string, any>>} */
function render({ model, el }) {
  const [stage, side] = [
    make("div", { className: "sw-plot-stage" }),
    make("div", { className: "sw-plot-side" }),
  ];
  const [behind, lines] = ["behind", "front"].map((name) => svg("svg", { class: `sw-${name}` }));
  mount(el, "sw-companion", header(model), stage, behind, lines, side);
  const [ifNewBar, ifNewView] = [whenChanged(), whenChanged()];
  follow(model, () => {
    const bar = model.get("colour_bar");
    ifNewBar(bar, () => side.replaceChildren(bar?.ramp ? colourBar(bar) : ""));
  });

  const ended = new AbortController();
  /** @type {Sight} */
  const sight = {};
  let size = { width: 0, height: 0 };
  let requestFrame = () => {};
  /** @param {any} renderer */
  const isOurs = (renderer) =>
    size.width * size.height > 0 && el.closest(".sw-plot")?.contains(renderer.domElement);
  /** @type {Parameters<typeof hookRenderer>[1]} */
  const hooks = {
    beforeRender: (_, renderer, camera) => isOurs(renderer) && fit(renderer, camera, size),
    afterRender(scene, renderer, camera) {
      if (!isOurs(renderer)) return;
      const [{ project, key }, axes] = [projection(scene, camera, size), model.get("axes")];
      sight.project = project;
      drawTraces(lines, model.get("traces"), project);
      ifNewView([key, axes], () => {
        behind.replaceChildren(walls(axes, project), ...labels(axes, project));
      });
    },
  };
  const rerender = () => requestFrame();
  model.on("change:axes change:traces", rerender);

  // The renderer's view may join the box before this one or after it.
  const arrivals = new MutationObserver(rerender);
  let listening = false;
  const resizes = new ResizeObserver(() => {
    size = { width: stage.clientWidth, height: stage.clientHeight };
    const box = /** @type {HTMLElement | null} */ (el.closest(".sw-plot"));
    if (box && !listening) {
      listening = true;
      pointer(model, box, stage, sight, ended.signal);
      arrivals.observe(box, { childList: true });
    }
    rerender();
  });
  resizes.observe(stage);
  model.widget_manager.get_model(model.get("renderer_id")).then((found) => {
    if (ended.signal.aborted) return;
    requestFrame = hookRenderer(found, hooks, ended.signal);
    rerender();
  });
  return () => {
    ended.abort();
    [arrivals, resizes].forEach((observer) => observer.disconnect());
  };
}

export default { initialize, render };
