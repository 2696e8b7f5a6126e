/** What flat and 3-D plots share in the browser: the header, and the line to Python. */

import { follow, make, whenChanged } from "../shared/dom.js";
import { post } from "../shared/edits.js";

/** @typedef {import("@anywidget/types").AnyModel<Record<string, any>>} Model */
/** @typedef {{label: string, colour: string, shape: string, hollow: boolean}} Key */
/** @typedef {{event: string} & Record<string, unknown>} Message */

// An unanswered event is given up after this long, as when the kernel was restarted.
const PATIENCE_MS = 5000;

/** @param {DataView} bytes */
export function floats(bytes) {
  // A copy, because a message's buffers need not be aligned.
  return new Float32Array(
    bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.byteLength),
  );
}

/**
 * The title and the legend, as plain text.
 * @param {Model} model
 */
export function header(model) {
  const element = make("div", { className: "sw-plot-header" });
  const ifNew = whenChanged();
  follow(model, () => {
    const { title = "", keys = [] } = model.get("header");
    ifNew([title, keys], () => {
      element.replaceChildren(
        ...(title ? [make("span", { className: "sw-plot-title" }, title)] : []),
      );
      element.append(...keys.map(legendEntry));
    });
  });
  return element;
}

/** @param {Key} key */
function legendEntry({ label, colour, shape, hollow }) {
  const entry = make("span", { className: "sw-plot-key" }, label);
  const swatch = make("span", {
    className: `sw-swatch sw-swatch-${shape}${hollow ? " sw-swatch-hollow" : ""}`,
  });
  swatch.style.color = colour;
  entry.prepend(swatch);
  return entry;
}

/**
 * Sends one event at a time. While Python is busy, a newer event replaces a waiting one of its
 * kind, so the picture never trails behind a queue of old positions.
 * @param {Model} model
 * @param {(reply: Record<string, any>) => void} [onReply]
 * @returns {(message: Message) => void}
 */
export function channel(model, onReply) {
  /** @type {Message[]} */
  const waiting = [];
  let timer = 0;
  const next = () => {
    clearTimeout(timer);
    const message = waiting.shift();
    timer = message ? setTimeout(next, PATIENCE_MS) : 0;
    if (message) post(model, null, message);
  };
  model.on("msg:custom", (reply) => {
    onReply?.(reply);
    next();
  });
  return (message) => {
    const last = waiting.at(-1);
    if (last?.event === message.event && message.event !== "click") waiting.pop();
    waiting.push(message);
    if (!timer) next();
  };
}

/**
 * Follow one press to its end. It is a drag once it has travelled a few pixels, else a click.
 * @param {PointerEvent} press
 * @param {HTMLElement} element
 * @param {(phase: "start" | "move" | "end" | "click", event: PointerEvent) => void} report
 */
export function track(press, element, report) {
  const done = new AbortController();
  /** @type {PointerEvent | undefined} */
  let latest;
  /** @param {PointerEvent} event */
  const move = (event) => {
    const travel = Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY);
    if (event.pointerId !== press.pointerId || (!latest && travel < 3)) return;
    if (!latest) report("start", press);
    report("move", (latest = event));
  };
  /** @param {PointerEvent} event */
  const finish = (event) => {
    if (event.pointerId !== press.pointerId) return;
    done.abort();
    if (latest) report("end", latest);
    else if (event.type === "pointerup") report("click", press);
  };
  element.setPointerCapture(press.pointerId);
  element.addEventListener("pointermove", move, { signal: done.signal });
  element.addEventListener("pointerup", finish, { signal: done.signal });
  element.addEventListener("pointercancel", finish, { signal: done.signal });
}
