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
    // A cancelled press, as when the page begins to scroll, has no position of its own.
    if (latest) report("end", event.type === "pointerup" ? event : latest);
    else if (event.type === "pointerup") report("click", press);
  };
  element.setPointerCapture(press.pointerId);
  element.addEventListener("pointermove", move, { signal: done.signal });
  element.addEventListener("pointerup", finish, { signal: done.signal });
  element.addEventListener("pointercancel", finish, { signal: done.signal });
}
