/** @import { KnotEditor } from "./editor.js" */
/** @import { KnotPicture } from "./picture.js" */
import { claim } from "../../shared/dom.js";

const REACH = { mouse: 3, touch: 12 }; // Pixels beyond a thumb's edge that still grab it.
const SLACK = 2; // Pixels that a click may wander without moving the knot.
const MAGNET = 6;

/**
 * Press to grab the nearest thumb or to add one, and drag to move it.
 * @param {KnotEditor} editor
 * @param {KnotPicture} picture
 */
export function listenToPointer(editor, picture) {
  const { track } = picture;
  /** @type {{id: number, startX: number, grip: number, moved: boolean} | null} */
  let drag = null;

  const perPixel = () => editor.axis.span / picture.width;
  const valueAt = (/** @type {PointerEvent} */ event) => {
    const box = track.getBoundingClientRect();
    return editor.axis.low + ((event.clientX - box.left) / box.width) * editor.axis.span;
  };
  const rounded = (/** @type {number} */ value) => {
    const { axis } = editor;
    const step = axis.step(picture.width / 2);
    return axis.round(Math.min(Math.max(value, axis.low + step), axis.high - step), step);
  };
  const thumbAt = (/** @type {PointerEvent} */ event) => {
    const index = editor.nearest(valueAt(event));
    const reach = picture.thumbWidth / 2 + REACH[event.pointerType === "touch" ? "touch" : "mouse"];
    const distance = Math.abs(editor.knots[index]?.value - valueAt(event));
    return distance <= reach * perPixel() ? index : -1;
  };
  const attracted = (/** @type {number} */ value) =>
    editor.knots.find(
      (knot) => knot !== editor.knot && Math.abs(knot.value - value) <= MAGNET * perPixel(),
    )?.value;

  track.onpointerdown = (event) => {
    if (event.button !== 0 || drag) return;
    const index = thumbAt(event);
    if (index >= 0) editor.select(index);
    else editor.add(rounded(valueAt(event)));
    if (!editor.knot) return;
    const grip = editor.knot.value - valueAt(event);
    drag = { id: event.pointerId, startX: event.clientX, grip, moved: false };
    track.setPointerCapture(event.pointerId);
    picture.focus();
  };
  // The default would move the focus off the thumb.
  track.onmousedown = claim;
  track.onpointermove = (event) => {
    if (!drag) return picture.hover(thumbAt(event), editor.axis.share(valueAt(event)));
    drag.moved ||= Math.abs(event.clientX - drag.startX) > SLACK;
    if (event.pointerId !== drag.id || !drag.moved) return;
    const value = valueAt(event) + drag.grip;
    const sticky = event.shiftKey !== editor.model.get("magnetic");
    editor.move((sticky ? attracted(value) : undefined) ?? rounded(value));
  };
  track.onlostpointercapture = (event) => {
    if (event.target !== track || event.pointerId !== drag?.id) return;
    drag = null;
    editor.finish();
  };
  track.ondblclick = () => picture.startTyping();
}

/**
 * @param {KnotEditor} editor
 * @param {KnotPicture} picture
 */
export function listenToKeys(editor, picture) {
  const nudge = (/** @type {number} */ steps) => {
    const step = editor.axis.step(100);
    if (editor.knot) editor.move(editor.axis.round(editor.knot.value + steps * step, step));
  };
  const neighbour = (/** @type {number} */ side) =>
    editor.select(Math.min(Math.max(editor.active + side, 0), editor.knots.length - 1));
  /** @type {Record<string, (size: number) => void>} */
  const actions = {
    ArrowLeft: (size) => nudge(-size),
    ArrowDown: (size) => nudge(-size),
    ArrowRight: nudge,
    ArrowUp: nudge,
    PageDown: () => nudge(-10),
    PageUp: () => nudge(10),
    Delete: () => editor.remove(),
    Backspace: () => editor.remove(),
    Insert: () => editor.split(),
    "+": () => editor.split(),
    "[": () => neighbour(-1),
    "]": () => neighbour(1),
    p: () => editor.toggleProtection(),
    Enter: () => picture.startTyping(),
  };

  picture.track.onkeydown = (event) => {
    const runsCell = event.key === "Enter" && event.shiftKey;
    if (event.ctrlKey || event.metaKey || runsCell) return;
    if (event.key in actions) actions[event.key](event.shiftKey ? 10 : 1);
    else if (/^[\d.-]$/.test(event.key)) picture.startTyping(event.key);
    else return;
    claim(event);
  };
  // Holding a key is one gesture.
  picture.track.onkeyup = (event) => {
    if (event.key in actions) editor.finish();
  };
}
