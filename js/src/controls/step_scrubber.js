/** @import { RenderProps } from "@anywidget/types" */
import { button, enable, icon } from "../shared/buttons.js";
import { follow, make, mount, percent, revise } from "../shared/dom.js";
import { Edits } from "../shared/edits.js";
import { range } from "../shared/range.js";
import { initialize } from "../shared/internals.js";

/**
 * @typedef {object} State
 * @property {number} value
 * @property {number[]} steps
 * @property {string[]} captions
 * @property {number | null} suggested
 * @property {boolean} detached
 * @property {boolean} backwards
 * @property {string} label
 * @property {string} hint
 * @property {string} unit
 * @property {[number, number] | null} extent
 * @property {[number, number] | null} _insets
 */

const PLAY_MS = { whole: 8000, shortestStep: 120, longestStep: 700 };

/** @param {RenderProps<State>} props */
function render({ model, el, signal }) {
  const edits = new Edits(model, el);
  let position = 0;
  let timer = 0;

  const last = () => model.get("steps").length - 1;
  const edit = () => ({ value: model.get("steps")[position] });
  const move = (/** @type {number} */ to) => {
    position = Math.min(Math.max(to, 0), last());
    edits.send(edit(), false);
    draw();
  };
  const finish = () => {
    clearInterval(timer);
    timer = 0;
    edits.finish(edit());
    draw();
  };
  const jump = (/** @type {number} */ to) => {
    position = Math.min(Math.max(to, 0), last());
    edits.send(edit());
    finish();
  };
  const forward = () => (model.get("backwards") ? -1 : 1);
  const end = () => (model.get("backwards") ? 0 : last());
  const togglePlay = () => {
    if (timer) return finish();
    const pace = Math.max(PLAY_MS.whole / last(), PLAY_MS.shortestStep);
    timer = setInterval(advance, Math.min(pace, PLAY_MS.longestStep));
    move(position === end() ? last() - end() : position + forward());
  };
  const advance = () => {
    // Every step is shown, however slow.
    const working = el.closest(".sw-explorer")?.querySelector(".sw-task:not([hidden])");
    if (edits.pending || working) return;
    // The kernel goes back from a step that fails.
    if (position === end() || model.get("value") !== edit().value) finish();
    else move(position + forward());
  };
  const suggestion = () => model.get("steps").indexOf(model.get("suggested") ?? NaN);

  const { input, track } = range(move, finish);
  const mark = button({ icon: "suggested", label: "Go to the suggestion", compact: true }, () =>
    jump(suggestion()),
  );
  const tick = make("div", { className: "sw-suggestion" });
  const play = button({ icon: "play", label: "Play", compact: true }, togglePlay);
  const left = button({ icon: "left", label: "Step left", compact: true }, () =>
    jump(position - 1),
  );
  const right = button({ icon: "right", label: "Step right", compact: true }, () =>
    jump(position + 1),
  );
  const caption = make("span", { className: "sw-caption" });
  mark.classList.add("sw-suggest");
  track.prepend(tick);
  mount(
    el,
    "sw-scrubber",
    make("div", { className: "sw-deck" }, left, play, right, mark),
    track,
    caption,
  );

  function draw() {
    if (!edits.ahead) position = Math.max(model.get("steps").indexOf(model.get("value")), 0);
    const text =
      model.get("captions")[position] ?? counted(model.get("steps")[position], model.get("unit"));
    const detached = model.get("detached") && !edits.ahead;
    const insets = model.get("_insets");
    revise(input, { max: String(last()), valueAsNumber: position });
    revise(input, { ariaValueText: text, ariaLabel: model.get("label"), title: model.get("hint") });
    const title = detached ? "Off the path" : text;
    revise(caption, { title, textContent: title });
    el.classList.toggle("sw-detached", detached);
    el.classList.toggle("sw-aligned", insets !== null);
    track.style.margin = insets
      ? aligned(insets, model.get("steps"), model.get("extent"))
      : "0 8px";
    for (const part of [mark, tick]) revise(part, { hidden: suggestion() < 0 });
    tick.style.left = percent(suggestion() / (last() || 1));
    enable(left, position > 0);
    enable(right, position < last());
    enable(play, last() > 0);
    const action = timer ? "Pause" : "Play";
    if (play.ariaLabel !== action) play.replaceChildren(icon(action.toLowerCase()));
    revise(play, { ariaLabel: action, title: action });
  }

  follow(model, draw);
  // Playing gives way to anything else that the user does.
  const yieldTo = (/** @type {Event} */ event) => {
    if (timer && !event.composedPath().includes(play)) finish();
  };
  addEventListener("pointerdown", yieldTo, { capture: true, signal });
  signal.addEventListener("abort", () => clearInterval(timer));
}

/**
 * @param {number} count
 * @param {string} unit
 */
function counted(count, unit) {
  return unit ? `${count} ${unit}${count === 1 ? "" : "s"}` : String(count);
}

/**
 * The margins that put the steps under their places on a chart's axis.
 * @param {[number, number]} insets
 * @param {number[]} steps
 * @param {[number, number] | null} extent
 */
function aligned([left, right], steps, extent) {
  const [first, last] = [steps[0], steps[steps.length - 1]];
  const [low, high] = extent ?? [first, last];
  const beyond = (/** @type {number} */ inset, /** @type {number} */ spare) =>
    `calc(${inset}px + (100% - ${left + right}px) * ${spare / (high - low) || 0})`;
  return `0 ${beyond(right, high - last)} 0 ${beyond(left, first - low)}`;
}

export default { initialize, render };
