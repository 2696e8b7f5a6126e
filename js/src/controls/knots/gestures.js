/** @import { KnotEditor } from "./editor.js" */
/** @import { KnotPicture } from "./picture.js" */
import { claim, isForNotebook } from "../../shared/dom.js";
import { wheeled } from "../../shared/zoom.js";

const REACH = { mouse: 3, touch: 12 }; // Pixels beyond a thumb's edge that still grab it.
const SLACK = { mouse: 2, touch: 8 }; // Pixels that a click may wander without moving the knot.
const MAGNET = 6;

/**
 * Press to grab the nearest thumb or to add one, and drag to move it.
 * @param {KnotEditor} editor
 * @param {KnotPicture} picture
 */
export function listenToPointer(editor, picture) {
  const { track } = picture;
  /** @type {{press: PointerEvent, grip: number | null, moved: boolean} | null} */
  let drag = null;

  const device = (/** @type {PointerEvent} */ event) =>
    event.pointerType === "touch" ? "touch" : "mouse";
  const perPixel = () => Math.abs(editor.view.span) / picture.width;
  const valueAt = (/** @type {PointerEvent} */ event) => {
    const box = track.getBoundingClientRect();
    return editor.view.low + ((event.clientX - box.left) / box.width) * editor.view.span;
  };
  const rounded = (/** @type {number} */ value) => {
    const axis = editor.view;
    const step = axis.step(picture.width / 2);
    const [low, high] = [Math.min(axis.low, axis.high), Math.max(axis.low, axis.high)];
    return axis.round(Math.min(Math.max(value, low + step), high - step), step);
  };
  const thumbAt = (/** @type {PointerEvent} */ event) => {
    const index = editor.nearest(valueAt(event));
    const reach = picture.thumbWidth / 2 + REACH[device(event)];
    const distance = Math.abs(editor.knots[index]?.value - valueAt(event));
    return distance <= reach * perPixel() ? index : -1;
  };
  const attracted = (/** @type {number} */ value) =>
    editor.knots.find(
      (knot) => knot !== editor.knot && Math.abs(knot.value - value) <= MAGNET * perPixel(),
    )?.value;

  /** Take or add the knot at a press. @returns How far it lies from there. @param {PointerEvent} press */
  const grab = (press) => {
    const index = thumbAt(press);
    if (index >= 0) editor.select(index);
    else editor.add(rounded(valueAt(press)));
    picture.focus();
    return (editor.knot?.value ?? NaN) - valueAt(press);
  };

  track.onpointerdown = (press) => {
    if (press.button !== 0 || drag) return;
    // This press only ends the typing, as a drag would start from the knots as they were before.
    if (picture.endTyping()) return picture.focus();
    // A finger may be setting out to scroll the page, so it grabs nothing until it shows otherwise.
    drag = { press, grip: device(press) === "touch" ? null : grab(press), moved: false };
    track.setPointerCapture(press.pointerId);
  };
  // The default would move the focus off the thumb.
  track.onmousedown = claim;
  track.onpointermove = (event) => {
    if (!drag) return picture.hover(thumbAt(event), editor.view.share(valueAt(event)));
    if (event.pointerId !== drag.press.pointerId) return;
    const [dx, dy] = [event.clientX - drag.press.clientX, event.clientY - drag.press.clientY];
    drag.moved ||=
      Math.abs(dx) > Math.max(SLACK[device(event)], drag.grip === null ? Math.abs(dy) : 0);
    if (!drag.moved) return;
    const value = valueAt(event) + (drag.grip ??= grab(drag.press));
    const sticky = event.shiftKey || editor.model.get("magnetic");
    editor.move((sticky ? attracted(value) : undefined) ?? rounded(value));
  };
  track.onpointerup = ({ pointerId }) => {
    if (pointerId === drag?.press.pointerId) drag.grip ??= grab(drag.press);
  };
  track.onwheel = (event) => {
    const next = !drag && wheeled(editor.window, event, track.getBoundingClientRect());
    if (!next) return;
    claim(event);
    editor.zoomTo(next);
  };
  track.onlostpointercapture = (event) => {
    if (event.target !== track || event.pointerId !== drag?.press.pointerId) return;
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
    const step = editor.view.step(100);
    if (editor.knot) editor.move(editor.view.round(editor.knot.value + steps * step, step));
  };
  const rightwards = () => Math.sign(editor.view.span);
  const neighbour = (/** @type {number} */ side) =>
    editor.select(Math.min(Math.max(editor.active + side, 0), editor.knots.length - 1));
  /** @type {Record<string, (size: number) => void>} */
  const actions = {
    ArrowLeft: (size) => nudge(-size * rightwards()),
    ArrowDown: (size) => nudge(-size),
    ArrowRight: (size) => nudge(size * rightwards()),
    ArrowUp: nudge,
    PageDown: () => nudge(-10),
    PageUp: () => nudge(10),
    Delete: () => editor.remove(),
    Backspace: () => editor.remove(),
    Insert: () => editor.split(),
    "+": () => editor.split(),
    "[": () => neighbour(-rightwards()),
    "]": () => neighbour(rightwards()),
    p: () => editor.toggleProtection(),
    z: () => editor.zoom(1 / 4),
    Z: () => editor.zoom(4),
    Enter: () => picture.startTyping(),
  };

  picture.track.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || isForNotebook(event)) return;
    if (event.key in actions) actions[event.key](event.shiftKey ? 10 : 1);
    else if (/^[\d.-]$/.test(event.key)) picture.startTyping(event.key);
    else return;
    claim(event);
  };
  // Holding a key is one gesture.
  picture.track.onkeyup = (event) => {
    if (event.key in actions) editor.finish();
    editor.reveal();
  };
}
