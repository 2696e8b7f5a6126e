/** Keeps each explorer's tuning and saved output with its cell, in JupyterLab and Notebook 7. */
import { HOST } from "../session/host.js";
import { CellLink } from "./link.js";
import { dropRepeats, markOf, records, replaceOutput } from "./outputs.js";
import { remember } from "./tunings.js";
import { writing } from "./writers.js";

// A save waits so long for the pictures. If they come later, it saves again.
const BEFORE_SAVING_MS = 3000;
const BEFORE_GIVING_UP_MS = 30_000;

// A widget whose kernel has gone would show an error above its picture and record.
const STYLE = `
.jp-OutputArea-child:has(+ * + * > * > .sw-record):not(:has(.sw-explorer, .sw-pages)) { display: none; }`;

/** @param {unknown} INotebookTracker */
export function plugin(INotebookTracker) {
  return {
    id: "splinewidgets:tuning",
    description: "Keeps the tuning of spline explorers with their cells.",
    autoStart: true,
    optional: [INotebookTracker],
    activate: (/** @type {unknown} */ _app, /** @type {any} */ tracker) =>
      tracker && start(tracker),
  };
}

/** @param {any} tracker */
function start(tracker) {
  /** @type {Set<CellLink>} */
  const links = new Set();
  document.head.appendChild(document.createElement("style")).textContent = STYLE;
  tracker.forEach((/** @type {any} */ panel) => attend(panel, links));
  tracker.widgetAdded.connect((/** @type {any} */ _, /** @type {any} */ panel) =>
    attend(panel, links),
  );

  /** @type {import("../session/host.js").Host} */
  const host = (view, signal) => {
    const link = new CellLink(tracker, view);
    links.add(link);
    signal.addEventListener("abort", () => links.delete(link));
    return link;
  };
  Object.assign(globalThis, { [HOST]: host });
}

/** The documents that are attended to. Several panels may show one. */
const contexts = new WeakSet();

/**
 * @param {any} panel
 * @param {Set<CellLink>} links
 */
function attend({ context }, links) {
  if (contexts.has(context)) return;
  contexts.add(context);
  const { model, sessionContext } = context;
  const cells = () => /** @type {any[]} */ ([...(model.cells ?? [])]);

  /** Where each explorer's record was last seen. @type {Map<string, [string, number]>} */
  const homes = new Map();
  const survey = () => {
    for (const cell of cells()) {
      records(cell).forEach((mark, place) => {
        homes.set(mark.id, [cell.id, place]);
        remember(cell, mark, place);
      });
    }
  };
  context.ready.then(survey); // It may have been tuned where there was no extension.

  const isMine = writing(context);
  sessionContext.iopubMessage.connect((/** @type {any} */ _, /** @type {any} */ message) => {
    const mark = markOf(message.content);
    if (!mark || !isMine(message)) return;
    if (message.header.msg_type === "update_display_data") {
      // Jupyter itself forgets where to put updates when the page is reloaded.
      const isShared = model.sharedModel.awareness.getStates().size > 1;
      const isShown = cells().filter((cell) =>
        replaceOutput(cell, message.content, isShared),
      ).length;
      // Running a cell clears its outputs at once, ahead of news of the last edit.
      const [id, place = 0] = homes.get(mark.id) ?? [];
      const home = cells().find((cell) => cell.id === id);
      if (!isShown && home && mark.isTuned) remember(home, mark, place);
    }
    if (mark.part === "record") survey();
  });

  let isDue = false;
  model.contentChanged.connect(() => {
    if (isDue) return;
    isDue = true;
    queueMicrotask(() => {
      isDue = false;
      if (model.collaborative) cells().forEach(dropRepeats);
      for (const link of links) link.view.refresh();
    });
  });

  // Jupyter has no hook before a save that can wait, and saving is also the start of an export.
  for (const name of ["save", "saveAs", "download"]) {
    const save = context[name].bind(context);
    context[name] = async (/** @type {unknown[]} */ ...details) => {
      const here = [...links].filter((link) => link.isIn(model));
      const flushed = Promise.all(here.map((link) => link.view.flush()));
      if (!(await within(BEFORE_SAVING_MS, flushed)) && name === "save") {
        await save(...details);
        if (!(await within(BEFORE_GIVING_UP_MS, flushed)) || context.isDisposed) return;
      }
      return save(...details);
    };
  }
}

/**
 * Whether a promise is kept in time.
 * @param {number} milliseconds
 * @param {Promise<unknown>} promise
 */
function within(milliseconds, promise) {
  const late = new Promise((resolve) => setTimeout(resolve, milliseconds, false));
  return Promise.race([promise.then(() => true), late]);
}
