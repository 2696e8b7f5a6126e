/** @import { AnyModel } from "@anywidget/types" */

// After this long an answer is taken for lost, as when the connection dropped.
const PATIENCE_MS = 10_000;
const NOTICEABLE_MS = 300;
// Moves that overlap on their way are no closer than this, or than the kernel takes for one.
const PACE = { leastMs: 40, margin: 1.25, mostOnTheWay: 8 };

/**
 * Send a message, or mark the view as cut off, which its explorer's status line then says.
 * @param {AnyModel<any>} model
 * @param {HTMLElement | null} el
 * @param {object} message
 */
export function post(model, el, message) {
  try {
    model.send(message);
  } catch {
    el?.classList.add("sw-offline"); // The kernel has restarted or died.
  }
}

/** @typedef {Record<string, unknown> & {final: boolean}} Edit */

/**
 * Sends a view's edits to the kernel. While one waits its turn, a newer edit of the same `event`
 * replaces it, so a slow kernel builds no backlog and the last value wins.
 *
 * An edit waits for the answer to the one before, except for the moves of a drag. Those leave at
 * the kernel's pace, as many as fit in a round trip, so that distance costs delay but not redraws.
 * Should the kernel slow down meanwhile, it skips them: see widgets/part.py.
 */
export class Edits {
  /** @type {Edit[]} */
  #waiting = [];
  /** Oldest first. @type {{edit: Edit, token: string, at: number, isAlone: boolean}[]} */
  #sent = [];
  /** Milliseconds: for the last move that travelled alone, and between moves. */
  #trip = 0;
  #pace = PACE.leastMs;
  #due = 0;
  #overdue = 0;
  #unfinished = false;
  #model;
  #el;

  /**
   * Make this before the view's own listeners, which need it to be up to date.
   * @param {AnyModel<any>} model
   * @param {HTMLElement} el
   */
  constructor(model, el) {
    this.#model = model;
    this.#el = el;
    model.on("change:_answered", () => this.#hear(model.get("_answered"), model.get("_spent")));
  }

  /** Whether the kernel has yet to answer. */
  get pending() {
    return this.#sent.length > 0;
  }

  /** Whether the view knows a newer value than the kernel, and so must not show the kernel's. */
  get ahead() {
    return this.pending || this.#unfinished;
  }

  /**
   * @param {Record<string, unknown>} edit
   * @param {boolean} final False while a gesture goes on.
   */
  send(edit, final = true) {
    // Every click counts.
    if (this.#waiting.at(-1)?.event === edit.event && edit.event !== "click") this.#waiting.pop();
    this.#waiting.push({ ...edit, final });
    this.#unfinished = !final;
    if (performance.now() - (this.#sent.at(-1)?.at ?? 0) > PATIENCE_MS) this.#sent = [];
    this.#flush();
  }

  /** End the gesture, if one is going on. @param {Record<string, unknown>} edit */
  finish(edit) {
    if (this.#unfinished) this.send(edit);
  }

  /**
   * @param {string} token
   * @param {number | null} spent The kernel's milliseconds, or null if it skipped the edit.
   */
  #hear(token, spent) {
    const place = this.#sent.findIndex((each) => each.token === token);
    if (place < 0) return; // Another view's.
    const { edit, at, isAlone } = this.#sent.splice(0, place + 1)[place];
    if (spent === null) {
      const [next] = this.#waiting;
      const isOutdated = this.pending || (next && next.event === edit.event);
      if (!isOutdated) this.#waiting.unshift(edit);
    } else if (!edit.final) {
      this.#pace = Math.max(PACE.leastMs, PACE.margin * spent);
      if (isAlone) this.#trip = performance.now() - at;
    }
    this.#flush();
  }

  /** Milliseconds until an edit may leave, if no answer comes first. @param {Edit} next */
  #delay(next) {
    const last = this.#sent.at(-1);
    if (!last) return 0;
    const room = Math.min(this.#trip / this.#pace - 0.25, PACE.mostOnTheWay);
    const isMove = !next.final && !last.edit.final && next.event === last.edit.event;
    return isMove && this.#sent.length < room ? last.at + this.#pace - performance.now() : Infinity;
  }

  #flush() {
    clearTimeout(this.#due);
    const [edit] = this.#waiting;
    const delay = edit ? this.#delay(edit) : Infinity;
    if (delay <= 0) {
      const [token, behind] = [Math.random().toString(36), this.#sent.map((each) => each.token)];
      this.#waiting.shift();
      this.#sent.push({ edit, token, at: performance.now(), isAlone: !behind.length });
      post(this.#model, this.#el, { ...edit, token, behind, pace: this.#pace });
    } else if (delay < Infinity) this.#due = setTimeout(() => this.#flush(), Math.ceil(delay));
    this.#showWaiting();
  }

  #showWaiting() {
    const { classList } = this.#el;
    const oldest = this.#sent[0];
    if (this.pending !== classList.contains("sw-waiting")) classList.toggle("sw-waiting");
    // Styles wait for this second class, or every move of a drag would restyle the explorer.
    clearTimeout(this.#overdue);
    const left = oldest ? oldest.at + NOTICEABLE_MS - performance.now() : 0;
    if (oldest) this.#overdue = setTimeout(() => classList.toggle("sw-overdue", true), left);
    else classList.toggle("sw-overdue", false);
  }
}
