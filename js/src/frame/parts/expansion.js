/** An explorer over the whole window. The top layer escapes the notebook's clipping boxes. */
export class Expansion {
  #host;

  /**
   * @param {HTMLElement} explorer
   * @param {AbortSignal} signal
   */
  constructor(explorer, signal) {
    // Explorers that take turns in one place expand together.
    const host = (this.#host = /** @type {HTMLElement} */ (
      explorer.closest(".sw-pages") ?? explorer
    ));
    const options = { capture: true, signal };
    // Running the cell moves the focus on, and keys would then act on a notebook out of sight.
    addEventListener(
      "focusin",
      ({ target }) => {
        const node = /** @type {Node} */ (target);
        if (this.isOn && !host.contains(node) && !node.contains(host)) this.set(false);
      },
      options,
    );
    const parent = host.parentElement;
    signal.addEventListener("abort", () => parent?.style.removeProperty("min-height"));
  }

  get isOn() {
    return this.#host.classList.contains("sw-expanded");
  }

  /** @param {boolean} on */
  set(on) {
    const host = this.#host;
    // The cell keeps its height, so the notebook is where it was on return.
    host.parentElement?.style.setProperty("min-height", on ? `${host.offsetHeight}px` : "");
    host.classList.toggle("sw-expanded", on);
    host.popover = on ? "manual" : null;
    if (on) host.showPopover();
  }
}
