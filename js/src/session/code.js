/** @import { AnyModel } from "@anywidget/types" */
/** @import { Ask } from "./asking.js" */
import { button } from "../shared/buttons.js";
import { claim, make } from "../shared/dom.js";

/** The "Copy code" button, and the panel that shows what it copied beside other languages. */
export class CodePanel {
  element = make("div", { className: "sw-code", role: "dialog", ariaLabel: "Code", hidden: true });

  /**
   * @param {AnyModel<any>} model
   * @param {Ask} ask
   * @param {AbortSignal} signal
   */
  constructor(model, ask, signal) {
    const hint = "Copy a script that rebuilds what is on screen";
    this.button = button({ icon: "code", label: "Copy code", hint }, () => {
      this.#open(model.get("scripts"));
      ask("code"); // The data may have changed under their name.
    });
    this.button.classList.add("sw-copy");
    model.on("change:revision", () => close());
    model.on("change:scripts", () => this.element.hidden || this.#open(model.get("scripts")));
    const close = () => (this.element.hidden = true);
    const escape = (/** @type {KeyboardEvent} */ event) => {
      if (event.key !== "Escape" || this.element.hidden) return;
      claim(event); // An expanded explorer stays so.
      close();
    };
    addEventListener("keydown", escape, {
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
    sections[0]?.copy();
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
