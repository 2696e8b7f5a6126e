/** Tunings in a cell's metadata, where they outlast its outputs. Running never reads them. */

/** @import { Tuning } from "../session/host.js" */
/** @import { Mark } from "./outputs.js" */

/**
 * The last tuning of one explorer, whose `place` is its number among those of its cell.
 * @typedef {Tuning & {id: string, kind: string, place: number}} Entry
 */

const FIELD = "splinewidgets";
const MOST_PER_PLACE = 8;

/** Newest first. @param {any} cell @returns {Entry[]} */
function read(cell) {
  const entries = cell.getMetadata(FIELD)?.tunings;
  return Array.isArray(entries) ? entries.filter((entry) => entry?.settings) : [];
}

/** @param {any} cell @param {Entry[]} tunings */
function write(cell, tunings) {
  const names = (/** @type {Entry[]} */ entries) => entries.map((e) => e.id + e.key).join();
  if (names(tunings) === names(read(cell))) return;
  const field = { ...cell.getMetadata(FIELD), tunings };
  if (!tunings.length) delete field.tunings;
  if (Object.keys(field).length) cell.setMetadata(FIELD, field);
  else cell.deleteMetadata(FIELD);
}

/**
 * The tunings of the explorers that stood in this one's place before it.
 * @param {any} cell
 * @param {Mark} mark
 * @param {number} place
 */
export function earlier(cell, { id, kind }, place) {
  return read(cell)
    .filter((entry) => entry.place === place && entry.kind === kind && entry.id !== id)
    .filter((entry, at, all) => all.findIndex(({ key }) => key === entry.key) === at);
}

/**
 * Store what an explorer is tuned to, beside what earlier ones were.
 * @param {any} cell
 * @param {Mark} mark
 * @param {number} place
 */
export function remember(cell, mark, place) {
  const { id, kind, key, summary, settings, isTuned } = mark;
  const stored = read(cell);
  const isOwn = (/** @type {Entry} */ entry) => entry.id === id && entry.place === place;
  if (stored.find(isOwn)?.key === (isTuned ? key : undefined)) return;
  const own = isTuned ? [{ id, kind, place, key, summary, settings }] : [];
  const others = stored.filter((entry) => entry.place !== place || entry.kind !== kind);
  write(cell, [...own, ...earlier(cell, mark, place).slice(0, MOST_PER_PLACE), ...others]);
}

/** @param {any} cell @param {Entry[]} unwanted */
export function forget(cell, unwanted) {
  const isWanted = (/** @type {Entry} */ { key, place }) =>
    !unwanted.some((entry) => entry.key === key && entry.place === place);
  write(cell, read(cell).filter(isWanted));
}
