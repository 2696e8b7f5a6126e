/** @import { RenderProps } from "@anywidget/types" */
import { button } from "../shared/buttons.js";
import { follow, isApp, make, mount, revise, whenChanged, whenInside } from "../shared/dom.js";
import { post } from "../shared/edits.js";
import { initialize } from "../shared/internals.js";

/**
 * @typedef {object} State
 * @property {[string, string][]} facts
 * @property {string[]} notes
 * @property {string} error
 * @property {string} task
 * @property {number | null} progress
 */

/** @param {RenderProps<State>} props */
function render({ model, el, signal }) {
  const [whenLabelsChanged, whenMessagesChanged] = [whenChanged(), whenChanged()];
  const facts = make("div", { className: "sw-facts" });
  const messages = make("div", { className: "sw-messages" });
  const name = make("span", { className: "sw-label" });
  const bar = make("progress");
  const stop = button({ icon: "stop", label: "Stop" }, () => post(model, el, { press: "stop" }));
  const task = make("div", { className: "sw-task" }, name, bar, stop);
  const busy = make("div", { className: "sw-busy" }, "Working…");
  const offline = make(
    "div",
    { className: "sw-offline-note" },
    `The kernel has restarted or stopped. ${isApp() ? "Reload the page" : "Run the cell again"}`,
    make("span", {}, "; the tuning can then be restored"),
    ".",
  );
  mount(el, "sw-status", facts, busy, task, messages, offline);
  const keepInSight = sticky(messages, facts, signal);

  follow(model, () => {
    const labels = model.get("facts").map(([label]) => label);
    whenLabelsChanged(labels, () =>
      facts.replaceChildren(
        ...labels.map((label) =>
          make("span", {}, make("span", { className: "sw-label" }, label), " "),
        ),
      ),
    );
    model.get("facts").forEach(([, text], index) => {
      revise(facts.children[index].childNodes[1], { nodeValue: ` ${text}` });
    });
    const error = model.get("error");
    const notes = model.get("notes");
    whenMessagesChanged([error, notes], () => {
      messages.replaceChildren(
        ...(error ? [make("div", { className: "sw-error", role: "alert" }, error)] : []),
        ...notes.map((note) => make("div", { className: "sw-note" }, note)),
      );
      keepInSight();
    });
    const progress = model.get("progress");
    revise(task, { hidden: !model.get("task") });
    revise(busy, { hidden: !task.hidden });
    if (task.hidden) return;
    name.textContent = bar.ariaLabel = model.get("task");
    if (progress === null) bar.removeAttribute("value");
    else bar.value = progress;
  });
}

/**
 * Keep an element at the foot of what can be seen of its explorer. CSS's own sticky position would
 * hold it to the cell's output, which does not scroll.
 * @param {HTMLElement} element
 * @param {HTMLElement} above What comes along, so as not to be hidden by it.
 * @param {AbortSignal} signal
 * @returns {() => void} To be called when its content changes.
 */
function sticky(element, above, signal) {
  const threshold = Array.from({ length: 101 }, (_, n) => n / 100);
  const observer = new IntersectionObserver(
    (entries) => {
      const { boundingClientRect: all, intersectionRect: seen } = entries[entries.length - 1];
      const rise = seen.height > 3 * element.offsetHeight ? seen.bottom - all.bottom : 0;
      element.style.translate = above.style.translate = `0 ${Math.round(rise)}px`;
    },
    { threshold },
  );
  signal.addEventListener("abort", () => observer.disconnect());
  /** @type {HTMLElement | undefined} */
  let explorer;
  const update = () => {
    observer.disconnect();
    above.style.translate = "";
    if (explorer && element.childElementCount) observer.observe(explorer);
  };
  whenInside(/** @type {HTMLElement} */ (element.parentElement), ".sw-explorer", (found) => {
    explorer = found;
    update();
  });
  return update;
}

export default { initialize, render };
