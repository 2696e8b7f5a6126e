/** @import { InitializeProps } from "@anywidget/types" */

import { unpackBatches } from "./batch.js";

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
