/** What the session bar and the notebook extension know of each other. */

/**
 * How an explorer stands to its cell, from the kernel. It is empty until the explorer is displayed.
 * @typedef {object} Standing
 * @property {string} [id] Of its saved outputs.
 * @property {string} [key] The same for explorers that are set alike.
 * @property {boolean} [isTuned] Whether it differs from what its cell gave.
 * @property {string | null} [call] The call that would open it as it is, if that may be edited.
 * @property {string | null} [below] A cell that would do instead, if one can be written.
 */

/** @typedef {{key: string, summary: string, settings: string}} Tuning */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {() => string | undefined} id
 * @property {() => void} refresh Called when a notebook has changed.
 * @property {() => Promise<unknown>} flush Brings the saved outputs up to date.
 */

/**
 * @typedef {object} Cell
 * @property {string} source
 * @property {boolean} isEditable
 * @property {string} below The source of the cell that was added for this explorer.
 * @property {string} savedKey
 * @property {Tuning[]} earlier Newest first.
 */

/**
 * @typedef {object} Link
 * @property {() => Cell | null} read
 * @property {(source: string) => void} write
 * @property {(source: string) => void} writeBelow
 * @property {(key: string) => void} forget
 */

/** @typedef {(view: View, signal: AbortSignal) => Link} Host */

/** Where on `globalThis` the extension leaves its `Host`. */
export const HOST = Symbol.for("splinewidgets.host.1");
