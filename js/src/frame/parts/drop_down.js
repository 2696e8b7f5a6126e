/**
 * Let a button open and close the `.sw-menu-body` in a menu.
 * @param {HTMLElement} menu
 * @param {HTMLElement} opener
 * @param {AbortSignal} signal
 */
export function dropDown(menu, opener, signal) {
  const isOpen = () => menu.classList.contains("sw-open");
  const show = (/** @type {boolean} */ open) => {
    if (!open && menu.contains(document.activeElement)) opener.focus({ preventScroll: true });
    menu.classList.toggle("sw-open", open);
    opener.ariaExpanded = String(open);
    if (open) keepInside(menu);
  };
  opener.ariaExpanded = "false";
  opener.onclick = () => show(!isOpen());
  for (const type of ["pointerdown", "focusin"]) {
    const leave = (/** @type {Event} */ event) => {
      // The notebook takes the focus for a moment when a label is pressed.
      const isAround = type === "focusin" && /** @type {Node} */ (event.target).contains(menu);
      if (!isOpen() || isAround || event.composedPath().includes(menu)) return;
      show(false);
      Object.assign(event, { swClosedMenu: true });
    };
    addEventListener(type, leave, { capture: true, signal });
  }
  // An action's result is in the picture, which the menu may cover.
  menu.addEventListener("click", ({ target }) => {
    if (/** @type {Element} */ (target).closest(".sw-toolbar .sw-button")) show(false);
  });
}

/** @param {HTMLElement} menu */
function keepInside(menu) {
  const body = /** @type {HTMLElement} */ (menu.querySelector(".sw-menu-body"));
  const room = menu.closest(".sw-explorer")?.getBoundingClientRect();
  if (!room) return;
  body.style.translate = "";
  const { top, right } = body.getBoundingClientRect();
  body.style.translate = `${Math.min(room.right - right, 0)}px`;
  body.style.maxHeight = `${room.bottom - top}px`;
}
