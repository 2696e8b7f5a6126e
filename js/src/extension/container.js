/**
 * The entry of a prebuilt Jupyter extension: a module federation container.
 * It shares nothing and borrows one token, so it needs no bundler of Jupyter's own.
 */
import { plugin } from "./plugin.js";

/** Jupyter's packages, by name and then by version. @type {Record<string, Record<string, any>>} */
let shared;

const page = /** @type {any} */ (globalThis);
(page._JUPYTERLAB ??= {}).splinewidgets = {
  init: (/** @type {typeof shared} */ scope) => void (shared = scope),
  async get() {
    const [notebook] = Object.values(shared["@jupyterlab/notebook"] ?? {});
    // Voilà loads extensions too, but has no notebooks.
    const tracker = notebook && (await notebook.get())().INotebookTracker;
    return () => ({ __esModule: true, default: tracker ? [plugin(tracker)] : [] });
  },
};
