/** @import { AnyModel } from "@anywidget/types" */
import { button } from "../shared/buttons.js";
import { make } from "../shared/dom.js";
import { post } from "../shared/edits.js";

/** The "Copy code" button, and the panel that shows what it copied beside other languages. */
export class CodePanel {
  element = make("div", { className: "sw-code", role: "dialog", ariaLabel: "Code", hidden: true });
  #asked = false;

  /**
   * @param {AnyModel<any>} model
   * @param {AbortSignal} signal
   */
  constructor(model, signal) {
    const hint = "Copy a script that rebuilds what is on screen";
    this.button = button({ icon: "code", label: "Copy code", hint }, () => {
      this.#asked = true;
      post(model, this.element, { press: "code" });
    });
    model.on("msg:custom", (/** @type {{scripts: [string, string][]}} */ { scripts }) => {
      if (this.#asked) this.#open(scripts); // Only in the view whose button was pressed.
      this.#asked = false;
    });
    const close = () => (this.element.hidden = true);
    model.on("change:revision", close);
    addEventListener("keydown", ({ key }) => key === "Escape" && close(), {
      capture: true,
      signal,
    });
    addEventListener(
      "pointerdown",
      (event) => event.composedPath().includes(this.element) || close(),
      { capture: true, signal },
    );
  }

  /** @param {[string, string][]} scripts */
  #open(scripts) {
    const sections = scripts.map(([language, text]) => section(language, text));
    this.element.replaceChildren(...sections.map(({ element }) => element));
    this.element.hidden = false;
    sections[0].copy();
  }
}

/**
 * @param {string} language
 * @param {string} text
 */
function section(language, text) {
  const outcome = make("span", { className: "sw-label", role: "status" });
  const listing = make("pre", { ariaLabel: `${language} code` }, text);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      outcome.textContent = "Copied to the clipboard";
    } catch {
      // Browsers keep the clipboard from pages that are served over plain HTTP.
      getSelection()?.selectAllChildren(listing);
      outcome.textContent = "Selected: press Ctrl+C to copy";
    }
  };
  const title = make("strong", {}, language);
  const header = make("header", {}, title, outcome, button({ label: `Copy ${language}` }, copy));
  return { element: make("section", {}, header, listing), copy };
}
