/** @import { AnyModel } from "@anywidget/types" */
import { post } from "../shared/edits.js";

/** @typedef {(press: string, details?: object) => Promise<any>} Ask */

/**
 * A function that presses a button and gives the kernel's answer, or null if there is no kernel.
 * @param {AnyModel<any>} model
 * @param {HTMLElement} el
 * @returns {Ask}
 */
export function asking(model, el) {
  /** @type {Map<string, (answer: unknown) => void>} */
  const waiting = new Map();
  model.on("msg:custom", (/** @type {any} */ { token, answer }) => {
    waiting.get(token)?.(answer);
    waiting.delete(token);
  });
  return (press, details = {}) =>
    new Promise((resolve) => {
      const token = Math.random().toString(36);
      if (!isOffline(el)) post(model, el, { press, token, ...details });
      if (isOffline(el)) resolve(null);
      else waiting.set(token, resolve);
    });
}

/** @param {HTMLElement} el */
export function isOffline(el) {
  return el.matches(".sw-offline, .jupyter-widgets-disconnected");
}
