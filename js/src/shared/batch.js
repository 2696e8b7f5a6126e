/**
 * Hands each part of a batch from widgets/batch.py to its own model, all before the next frame.
 * @param {import("@anywidget/types").AnyModel<any>} carrier
 * @param {(this: any, message: object) => unknown} handle A plain model's handler of messages.
 */
export function unpackBatches(carrier, handle) {
  carrier.on("msg:custom", (/** @type {any} */ { batch }, /** @type {DataView[]} */ buffers) => {
    let used = 0;
    for (const [id, data, count] of batch ?? []) {
      const message = { content: { data }, buffers: buffers.slice(used, (used += count)) };
      carrier.widget_manager.get_model(id).then((model) => handle.call(model, message));
    }
  });
}
