/** @import { RenderProps } from "@anywidget/types" */
import { button } from "../shared/buttons.js";
import { follow, make, mount, revise, whenChanged } from "../shared/dom.js";
import { post } from "../shared/edits.js";
import { initialize } from "../shared/internals.js";

const OFFLINE = "The kernel has restarted or stopped. Run the cell again.";

/**
 * @typedef {object} State
 * @property {[string, string][]} facts
 * @property {string[]} notes
 * @property {string} error
 * @property {string} task
 * @property {number | null} progress
 */

/** @param {RenderProps<State>} props */
function render({ model, el }) {
  const [whenLabelsChanged, whenMessagesChanged] = [whenChanged(), whenChanged()];
  const facts = make("div", { className: "sw-facts" });
  const messages = make("div", { className: "sw-messages" });
  const name = make("span", { className: "sw-label" });
  const bar = make("progress");
  const stop = button({ icon: "stop", label: "Stop" }, () => post(model, el, { press: "stop" }));
  const task = make("div", { className: "sw-task" }, name, bar, stop);
  const busy = make("div", { className: "sw-busy" }, "Working…");
  const offline = make("div", { className: "sw-offline-note" }, OFFLINE);
  mount(el, "sw-status", facts, busy, task, messages, offline);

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
    whenMessagesChanged([error, notes], () =>
      messages.replaceChildren(
        ...(error ? [make("div", { className: "sw-error", role: "alert" }, error)] : []),
        ...notes.map((note) => make("div", { className: "sw-note" }, note)),
      ),
    );
    const progress = model.get("progress");
    revise(task, { hidden: !model.get("task") });
    revise(busy, { hidden: !task.hidden });
    if (task.hidden) return;
    name.textContent = bar.ariaLabel = model.get("task");
    if (progress === null) bar.removeAttribute("value");
    else bar.value = progress;
  });
}

export default { initialize, render };
