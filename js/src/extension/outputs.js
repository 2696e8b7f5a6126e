/** The outputs that widgets/notebook/saved_output.py makes, in a cell's model. */

/** @import { Tuning } from "../session/host.js" */

/** @typedef {Tuning & {id: string, part: string, kind: string, isTuned: boolean}} Mark */

/** @param {any} cell @returns {(Mark | undefined)[]} */
function marks({ outputs }) {
  return Array.from({ length: outputs?.length }, (_, at) => outputs.get(at).metadata.splinewidgets);
}

/** What each explorer in a cell says of itself, in order. @param {any} cell */
export function records(cell) {
  return marks(cell).flatMap((mark) => (mark?.part === "record" ? [mark] : []));
}

/**
 * Put an update in place of the output that it is for, and say whether the cell has that output.
 * @param {any} cell
 * @param {{data: any, metadata: any}} update
 */
export function replaceOutput(cell, { data, metadata }) {
  const { id, part } = metadata.splinewidgets;
  const places = marks(cell).flatMap((m, at) => (m && m.id === id && m.part === part ? [at] : []));
  for (const at of places) {
    const held = cell.outputs.get(at);
    const isSame = Object.keys(data).every((type) => held.data[type] === data[type]);
    if (!isSame || held.metadata.splinewidgets.key !== metadata.splinewidgets.key) {
      cell.outputs.set(at, { output_type: "display_data", data, metadata });
    }
  }
  return places.length > 0;
}
