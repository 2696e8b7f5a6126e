import { button } from "../../shared/buttons.js";
import { follow, revise, svg } from "../../shared/dom.js";
import { track } from "./pointer.js";
import { placeIn } from "./reading.js";

/** @import { Edits } from "../../shared/edits.js" */

/** A button, after which one drag draws a loop round some points. */
export class Lasso {
  #over;
  #edits;

  /**
   * @param {import("./header.js").Model} model
   * @param {HTMLElement} over The plot area.
   * @param {Edits} edits
   */
  constructor(model, over, edits) {
    this.#over = over;
    this.#edits = edits;
    const hint = "Draw a loop round rows, to leave them out or put them back";
    this.button = button({ icon: "lasso", label: "Lasso", hint, compact: true }, () =>
      this.#arm(!this.isOn),
    );
    follow(model, () => {
      revise(this.button, { hidden: !model.get("lasso") });
      if (this.button.hidden && this.isOn) this.#arm(false);
    });
  }

  /** @returns {boolean} */
  get isOn() {
    return this.#over.classList.contains("sw-lassoing");
  }

  /** @param {boolean} isOn */
  #arm(isOn) {
    this.#over.classList.toggle("sw-lassoing", isOn);
    this.button.classList.toggle("sw-zoomed", isOn);
    this.button.ariaPressed = String(isOn);
  }

  /** @param {PointerEvent} press */
  begin(press) {
    const loop = svg("polygon", {});
    const frame = svg("svg", {
      class: "sw-lasso",
      viewBox: "0 -1 1 1",
      preserveAspectRatio: "none",
    });
    frame.append(loop);
    /** @type {number[][]} */
    const corners = [];
    track(press, this.#over, (phase, event) => {
      const place = placeIn(this.#over, event);
      corners.push([place.x, place.y]);
      loop.setAttribute("points", corners.map(([x, y]) => `${x},${-y}`).join(" "));
      if (phase === "start") this.#over.append(frame);
      if (phase !== "end") return;
      frame.remove();
      this.#arm(false);
      this.#edits.send({ event: "lasso", corners, ...place });
    });
  }
}
