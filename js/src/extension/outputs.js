/** The outputs that widgets/notebook/saved_output.py makes, in a cell's model. */

/** @import { Tuning } from "../session/host.js" */

/** @typedef {Tuning & {id: string, part: string, kind: string, isTuned: boolean}} Mark */

const TUNING = "application/vnd.splinewidgets.tuning+json";

/**
 * Whose an output is and, for a record, its tuning. In files from 0.2.0 the metadata hold both.
 * @param {{data?: any, metadata?: any}} output
 * @returns {Mark | undefined}
 */
export function markOf({ data, metadata }) {
  return metadata?.splinewidgets && { ...metadata.splinewidgets, ...data?.[TUNING] };
}

/** @param {any} cell */
function marks({ outputs }) {
  return Array.from({ length: outputs?.length }, (_, at) => markOf(outputs.get(at)));
}

/** What each explorer in a cell says of itself, in order. @param {any} cell */
export function records(cell) {
  return marks(cell).flatMap((mark) => (mark?.part === "record" ? [mark] : []));
}

/**
 * Put an update in place of the output that it is for, and say whether the cell has that output.
 * @param {any} cell
 * @param {{data: any, metadata: any}} update
 * @param {boolean} isShared Whether collaborators have the notebook open.
 */
export function replaceOutput(cell, { data, metadata }, isShared) {
  const { id, part } = metadata.splinewidgets;
  const places = marks(cell).flatMap((m, at) => (m && m.id === id && m.part === part ? [at] : []));
  for (const at of places) {
    const held = cell.outputs.get(at);
    const isSame = (/** @type {string} */ type) =>
      type === TUNING ? held.data[type]?.key === data[type].key : held.data[type] === data[type];
    if (Object.keys(data).every(isSame)) continue;
    const output = { output_type: "display_data", data, metadata };
    if (isShared) {
      // Their JupyterLab puts a new output last, wherever it belongs, so the rest must follow it.
      const rest = cell.outputs.toJSON().slice(at + 1);
      cell.sharedModel.updateOutputs(at, cell.outputs.length, [output, ...rest]);
    } else cell.outputs.set(at, output);
  }
  return places.length > 0;
}

/**
 * Drop the copies that are left when two collaborators replace an output at once. All see them in
 * the same order, and so drop the same ones.
 * @param {any} cell
 */
export function dropRepeats(cell) {
  const later = new Set();
  for (const [at, mark] of [...marks(cell).entries()].reverse()) {
    if (!mark) later.clear();
    else if (later.has(mark.id + mark.part)) cell.sharedModel.updateOutputs(at, at + 1, []);
    else later.add(mark.id + mark.part);
  }
}
