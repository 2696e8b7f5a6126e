/** @import { AnyModel } from "@anywidget/types" */

// After this long an answer is taken for lost, as when the connection dropped.
const PATIENCE_MS = 10_000;
const NOTICEABLE_MS = 300;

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

/**
 * Sends a view's edits to the kernel one at a time. While one is unanswered, a newer edit replaces
 * a waiting one of the same `event`, so a slow kernel builds no backlog and the last value wins.
 */
export class Edits {
  /** @type {Record<string, unknown>[]} */
  #waiting = [];
  #token = "";
  #sentAt = 0;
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
    model.on("change:_answered", () => {
      if (model.get("_answered") === this.#token) this.#flush();
    });
  }

  /** Whether the kernel has yet to answer. */
  get pending() {
    return this.#token !== "";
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
    if (!this.pending || performance.now() - this.#sentAt > PATIENCE_MS) this.#flush();
  }

  /** End the gesture, if one is going on. @param {Record<string, unknown>} edit */
  finish(edit) {
    if (this.#unfinished) this.send(edit);
  }

  #flush() {
    const edit = this.#waiting.shift();
    this.#token = edit ? Math.random().toString(36) : "";
    this.#sentAt = performance.now();
    if (edit) post(this.#model, this.#el, { ...edit, token: this.#token });
    const { classList } = this.#el;
    if (this.pending === classList.contains("sw-waiting")) return;
    classList.toggle("sw-waiting", this.pending);
    // Styles wait for this second class, or every move of a drag would restyle the explorer.
    clearTimeout(this.#overdue);
    if (this.pending) this.#overdue = setTimeout(() => classList.add("sw-overdue"), NOTICEABLE_MS);
    else classList.toggle("sw-overdue", false);
  }
}
