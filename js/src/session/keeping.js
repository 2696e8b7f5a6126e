/** @import { AnyModel } from "@anywidget/types" */
/** @import { Ask } from "./asking.js" */
/** @import { Cell, Host, Standing, Tuning } from "./host.js" */
/** @import { Resting } from "./resting.js" */
import { dropDown } from "../frame/parts/drop_down.js";
import { button, enable } from "../shared/buttons.js";
import { follow, make, revise, whenChanged } from "../shared/dom.js";
import { HOST } from "./host.js";

const HINTS = {
  restore: "Go back to how this cell's explorer was last tuned",
  keep: "What is on screen is not in the cell yet. Write it there",
  kept: "Running the cell gives what is on screen",
};

/**
 * Restore tuning and Keep in cell. Without the notebook extension there are no such buttons.
 * @param {{model: AnyModel<{standing: Standing}>, el: HTMLElement, signal: AbortSignal}} props
 * @param {Ask} ask
 * @param {Resting} resting
 * @returns {{first: HTMLElement[], last: HTMLElement[]}}
 */
export function keepingButtons({ model, el, signal }, ask, resting) {
  const host = /** @type {Host | undefined} */ (/** @type {any} */ (globalThis)[HOST]);
  if (!host) return { first: [], last: [] };
  const id = () => model.get("standing").id;
  const link = host({ element: el, id, refresh, flush: () => resting.flush() }, signal);
  const take = (/** @type {Tuning | undefined} */ tuning) =>
    tuning && ask("restore", { settings: tuning.settings });

  const restore = button({ icon: "restore", label: "Restore tuning", hint: HINTS.restore }, () =>
    take(link.read()?.earlier[0]),
  );
  restore.classList.add("sw-urgent");
  const opener = button({ icon: "down", label: "Earlier tunings", compact: true }, () => {});
  const list = make("div", { className: "sw-menu-body sw-tunings" });
  const menu = make("div", { className: "sw-menu" }, opener, list);
  dropDown(menu, opener, signal);

  const keep = button({ icon: "keep", label: "Keep in cell", hint: HINTS.keep }, async () => {
    await resting.settled();
    const before = link.read();
    const answer = await ask("keep", { source: before?.isEditable ? before.source : null });
    if (answer?.below) link.writeBelow(answer.below);
    else if (answer && link.read()?.source === before?.source) link.write(answer.source);
  });
  keep.classList.add("sw-keep");
  const caption = /** @type {HTMLElement} */ (keep.lastElementChild);
  caption.classList.add("sw-in-cell");

  const whenListChanged = whenChanged();
  let hasBeenRestored = false;
  let hasLooked = false;

  function refresh() {
    const [standing, cell] = [model.get("standing"), link.read()];
    if (cell && !hasLooked && cell.savedKey !== standing.key) resting.touch(true);
    hasLooked ||= Boolean(cell);

    const [newest] = cell?.earlier ?? [];
    const others = cell?.earlier.filter(({ key }) => key !== standing.key) ?? [];
    hasBeenRestored ||= Boolean(newest) && newest.key === standing.key;
    const isOffered = others.includes(newest) && !(hasBeenRestored && standing.isTuned);
    revise(restore, { hidden: !isOffered });
    revise(menu, { hidden: !others.length });
    whenListChanged(others, () => list.replaceChildren(...others.map(entry)));

    const isKept = !cell || isInCell(standing, cell);
    revise(keep, { hidden: !cell, title: isKept ? HINTS.kept : HINTS.keep });
    revise(caption, { textContent: isKept ? "In the cell" : "Keep in cell" });
    keep.classList.toggle("sw-unkept", !isKept);
    enable(keep, !isKept);
  }

  /** @param {Tuning} tuning */
  function entry(tuning) {
    const use = button({ label: tuning.summary, hint: "Restore this tuning" }, () => {
      opener.click();
      take(tuning);
    });
    const looks = { icon: "close", label: "Forget", hint: "Forget this tuning", compact: true };
    const drop = button(looks, () => link.forget(tuning.key));
    return make("div", {}, use, drop);
  }

  follow(model, refresh);
  return { first: [restore, menu], last: [keep] };
}

/**
 * @param {Standing} standing
 * @param {Cell} cell
 */
function isInCell({ isTuned, call, below }, cell) {
  if (cell.below) return squash(cell.below) === squash(below ?? "");
  return call ? squash(cell.source).includes(squash(call)) : !isTuned;
}

/** Source without what a formatter or a comment would change. @param {string} source */
function squash(source) {
  return source
    .replace(/#.*|\s/g, "")
    .replace(/,(?=[)\]}])/g, "")
    .replaceAll("'", '"');
}
