/** All use of what ipywidgets, anywidget and pythreejs keep private. See widgets/internals.py. */

/** @import { AnyModel, InitializeProps } from "@anywidget/types" */

/**
 * The `initialize` of every widget here.
 *
 * anywidget gives a module two seconds to load. A page that is busy drawing, as under "Run All",
 * takes longer, and anywidget then drops all of the kernel's messages to that widget for good,
 * though it still renders it. This routes them past anywidget, and asks for what was lost.
 * @param {InitializeProps<any>} props
 */
export function initialize({ model }) {
  // Not awaited: in time, the probe is answered only after this function returns.
  model.widget_manager.get_model(model.get("_id")).then(async (/** @type {any} */ whole) => {
    const handle = Object.getPrototypeOf(whole.constructor.prototype)._handle_comm_msg;
    unpackBatches(whole, handle);
    try {
      await whole._handle_comm_msg({ content: { data: { method: "probe" } } });
    } catch {
      whole.comm?.on_msg(handle.bind(whole));
      whole.comm?.send({ method: "request_state" }, {});
    }
  });
}

/**
 * Hands each part of a batch from `one_message` to its own model, all before the next frame.
 * @param {AnyModel<any>} carrier
 * @param {(this: any, message: object) => unknown} handle A plain model's handler of messages.
 */
function unpackBatches(carrier, handle) {
  carrier.on("msg:custom", (/** @type {any} */ { batch }, /** @type {DataView[]} */ buffers) => {
    let used = 0;
    for (const [id, data, count] of batch ?? []) {
      const message = { content: { data }, buffers: buffers.slice(used, (used += count)) };
      carrier.widget_manager.get_model(id).then((model) => handle.call(model, message));
    }
  });
}

/**
 * Call hooks with the three.js scene, renderer and camera round each frame of a pythreejs renderer.
 * @param {any} rendererModel
 * @param {Record<"beforeRender" | "afterRender", (scene: any, renderer: any, camera: any) => void>} hooks
 * @param {AbortSignal} signal
 * @returns {() => void} Asks for another frame.
 */
export function hookRenderer(rendererModel, hooks, signal) {
  const rerender = () => rendererModel.trigger("rerender");
  const hasten = (/** @type {any} */ scene) => {
    shortenBufferNews(scene, rerender);
    hush(rendererModel);
  };
  const sceneModel = rendererModel.get("scene").on(hooks).on("afterRender", hasten);
  signal.addEventListener("abort", () => sceneModel.off(hooks).off("afterRender", hasten));
  return rerender;
}

/**
 * When a buffer changes, pythreejs reports its version to Python, which nothing there reads, and
 * passes the news up each branch of the scene with a console message at every step. Both are slow.
 * @param {any} scene
 * @param {() => void} rerender
 */
function shortenBufferNews(scene, rerender) {
  scene.traverse((/** @type {any} */ { geometry }) => {
    for (const buffer of [geometry?.index, ...Object.values(geometry?.attributes ?? {})]) {
      const model = buffer?.ipymodel;
      if (!model) continue;
      geometry.ipymodel.stopListening(model);
      if (Object.hasOwn(model, "save_changes")) continue;
      model.save_changes = () => {};
      model.on("change:array", rerender);
    }
  });
}

/** pythreejs writes to the console at every frame, which is slow too. @param {any} model */
function hush(model) {
  for (const view of Object.values(model.views)) {
    view.then((/** @type {any} */ found) => (found.debug = () => {}));
  }
}
