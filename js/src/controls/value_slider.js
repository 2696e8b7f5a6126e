/** @import { RenderProps } from "@anywidget/types" */
/** @import { AxisState } from "../shared/axis.js" */
import { Axis } from "../shared/axis.js";
import { follow, make, mount } from "../shared/dom.js";
import { Edits } from "../shared/edits.js";
import { range } from "../shared/range.js";
import { initialize } from "../shared/internals.js";

const POSITIONS = 200;

/** @param {RenderProps<{value: number, label: string, hint: string, _axis: AxisState}>} props */
function render({ model, el }) {
  const edits = new Edits(model, el);
  let axis = new Axis(model.get("_axis"));
  let value = model.get("value");

  const move = (/** @type {number} */ position) => {
    const exact = axis.low + (axis.span * position) / POSITIONS;
    value = Math.min(Math.max(axis.round(exact, axis.step(POSITIONS)), axis.low), axis.high);
    edits.send({ value }, false);
    draw();
  };
  const { input, track } = range(move, () => edits.finish({ value }));
  const label = make("span", { className: "sw-label" });
  const readout = make("span", { className: "sw-readout" });
  input.max = String(POSITIONS);
  mount(el, "sw-value", label, track, readout);

  function draw() {
    if (!edits.ahead) {
      value = model.get("value");
      input.valueAsNumber = Math.round(axis.share(value) * POSITIONS);
    }
    label.textContent = input.ariaLabel = model.get("label");
    el.title = model.get("hint");
    readout.textContent = input.ariaValueText = axis.format(
      axis.round(value, axis.step(POSITIONS)),
    );
    readout.style.minWidth = axis.kind === "number" ? "6ch" : "10ch";
  }

  model.on("change:_axis", () => (axis = new Axis(model.get("_axis"))));
  follow(model, draw);
}

export default { initialize, render };
