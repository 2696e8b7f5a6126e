/** Every collaborator hears the kernel, but only one may write what it says into the notebook. */

const FIELD = "splinewidgets";

/**
 * A test of whether this page is to store a message from the kernel. That is the page that caused
 * the message or, if none did, the first of those that have the notebook open.
 * @param {any} context
 * @returns {(message: any) => boolean}
 */
export function writing({ model, sessionContext }) {
  if (!model.collaborative) return () => true;
  const { awareness } = model.sharedModel;
  const kernel = () => sessionContext.session?.kernel;

  // Jupyter itself would store an update on the page that ran the cell, whoever caused it.
  const claim = (/** @type {unknown} */ _, /** @type {any} */ { msg }) => {
    const isUpdate = msg.header.msg_type === "update_display_data";
    if (isUpdate && msg.content.metadata?.splinewidgets) msg.content.transient = {};
  };
  const join = () => {
    awareness.setLocalStateField(FIELD, kernel()?.clientId);
    kernel()?.anyMessage.connect(claim);
  };
  sessionContext.kernelChanged.connect(join);
  // A newcomer would not hear of this page until its next heartbeat.
  awareness.on("change", (/** @type {any} */ { added }) => added.length && join());
  join();

  return ({ parent_header: { session } }) => {
    const pages = [...awareness.getStates().values()].flatMap((state) => state[FIELD] ?? []);
    return (pages.includes(session) ? session : pages.sort()[0]) === kernel()?.clientId;
  };
}
