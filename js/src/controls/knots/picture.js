/** @import { AnyModel } from "@anywidget/types" */
/** @import { KnotEditor, KnotState } from "./editor.js" */
import { button } from "../../shared/buttons.js";
import {
  claim,
  isForNotebook,
  make,
  mount,
  percent,
  revise,
  whenChanged,
} from "../../shared/dom.js";
import { Bars } from "./bars.js";
import { Crowd } from "./crowd.js";
import { Thumbs } from "./thumbs.js";

const HINT = "Click to add a knot. Drag to move one; hold Shift to stack it on another.";
const KEY = "Bars show what each knot is worth. The hollow red knot is the next to go.";

const STRIPS = {
  stability: "Where the knots fall when the data are resampled",
  density: "Where knots belong: how often the models behind the band have one here",
};

/** The slider's elements: a thumb and an influence bar per knot, a strip, and a small editor. */
export class KnotPicture {
  width = 600;
  thumbWidth = 12;
  #bars = new Bars();
  #label = make("div", { className: "sw-label" });
  #ghost = make("div", { className: "sw-ghost" });
  #strip = make("div", { className: "sw-strip", role: "img" });
  #ruler = make("div", { className: "sw-ruler", ariaHidden: "true" });
  #whenRulerChanged = whenChanged();
  #problem = make("div", { className: "sw-problem", role: "alert" });
  #input = make("input", { className: "sw-field", ariaLabel: "Exact position", tabIndex: -1 });
  #whenFrameChanged = whenChanged();
  #whenStripChanged = whenChanged();
  #redrawing = false;
  /** @type {KnotEditor["knot"]} The knot whose position is being typed. */
  #typedKnot;
  #thumbs;
  #crowd;
  #lock;
  #bubble;
  #model;
  #el;
  #editor;

  /**
   * @param {AnyModel<KnotState>} model
   * @param {HTMLElement} el
   * @param {KnotEditor} editor
   */
  constructor(model, el, editor) {
    this.#model = model;
    this.#el = el;
    this.#editor = editor;
    this.track = make("div", { className: "sw-track", role: "group" }, this.#ghost);
    this.track.prepend(this.#bars.element);
    this.#thumbs = new Thumbs(this.#ghost, editor);
    this.#crowd = new Crowd(editor);
    const tool = (/** @type {string[]} */ [icon, label, hint], /** @type {() => void} */ act) =>
      Object.assign(
        button({ icon, label, hint, compact: true }, () => [act(), this.endTyping()]),
        {
          tabIndex: -1,
          onmousedown: claim, // The thumb keeps the focus.
        },
      );
    this.#lock = tool(["lock", "Protect", "Keep through reduction and optimisation (P)"], () =>
      editor.toggleProtection(),
    );
    this.#bubble = make(
      "div",
      { className: "sw-bubble" },
      this.#input,
      this.#lock,
      tool(["zoom_in", "Zoom here", "Zoom in on this knot (Z; Shift+Z zooms out)"], () =>
        editor.zoom(1 / 4),
      ),
      tool(["add", "Add", "Add a knot to the right (+)"], () => editor.split()),
      tool(["close", "Remove", "Remove this knot (Delete)"], () => editor.remove()),
    );
    const more = make("span", {}, ", or click the rail");
    const tip = make("div", { className: "sw-tip" }, "Drag a knot", more);
    const lane = make(
      "div",
      { className: "sw-lane" },
      this.track,
      this.#crowd.element,
      this.#ruler,
      this.#strip,
      this.#bubble,
      tip,
    );
    mount(el, "sw-knots", this.#label, lane, this.#problem);
    this.#listen();
  }

  #listen() {
    // Whoever has touched one knot needs the tip on no slider of this page.
    this.track.addEventListener("focusin", () =>
      document.body.classList.toggle("sw-practised", true),
    );
    this.track.addEventListener("focusin", ({ target }) => {
      if (!this.#redrawing) this.#editor.select(this.#thumbs.indexOf(target));
    });
    this.#el.addEventListener("focusout", ({ target, relatedTarget }) => {
      // It stays the active element if the user has only switched to another window.
      if (this.#redrawing || target === document.activeElement) return;
      this.endTyping();
      if (this.#el.contains(/** @type {Node | null} */ (relatedTarget))) return;
      this.#editor.finish();
      this.#editor.select(-1);
    });
    this.#input.onfocus = () => (this.#typedKnot = this.#editor.knot);
    this.#input.onkeydown = (event) => {
      if (event.key === "Escape") this.#input.value = this.#input.defaultValue;
      else if (event.key !== "Enter" && !isForNotebook(event)) return;
      this.endTyping();
    };
  }

  /** Send what has been typed, if anything, and say whether there was. */
  endTyping() {
    const [knot, { value, defaultValue }] = [this.#typedKnot, this.#input];
    this.#typedKnot = undefined;
    if (document.activeElement === this.#input) this.focus();
    // Unchanged text is rounded, and would move the knot a little.
    if (!knot || value === defaultValue) return false;
    this.#editor.type(knot, value);
    return true;
  }

  /** @param {number} width */
  resize(width) {
    if (width > 0) this.width = width;
    this.draw();
  }

  focus() {
    const target = this.#thumbs.at(this.#editor.active) ?? this.track;
    if (target !== document.activeElement) target.focus({ preventScroll: true });
  }

  /** @param {string} [text] What replaces the present value. */
  startTyping(text) {
    if (!this.#editor.knot) return;
    this.#input.focus();
    this.#input.select();
    if (text) this.#input.setRangeText(text, 0, this.#input.value.length, "end");
  }

  /**
   * Show what a press would do.
   * @param {number} index The thumb under the pointer, or -1.
   * @param {number} share
   */
  hover(index, share) {
    this.track.classList.toggle("sw-on-thumb", index >= 0);
    this.#ghost.style.left = percent(share);
    if (index === this.#thumbs.hovered) return;
    this.#thumbs.hovered = index;
    this.#drawThumbs();
  }

  /** This runs a few times for each move of a drag, so it writes only what has changed. */
  draw() {
    const { knots, axis, window } = this.#editor;
    const seen = knots.filter(({ value }) => this.#editor.isInSight(value));
    const inSight = seen.length;
    this.#crowd.draw(seen.map(({ value }) => this.#editor.view.share(value)));
    const [left, right] = this.#model.get("_insets");
    const [label, problem] = [this.#model.get("label"), this.#model.get("_problem")];
    const barred = this.#model.get("influence").length > 0;
    const hint = [this.#model.get("hint"), HINT, barred && KEY].filter(Boolean).join("\n");
    this.thumbWidth = Math.min(Math.max(Math.round((0.6 * this.width) / (inSight + 1)), 2), 12);
    const key = [left, right, label, problem, hint, this.thumbWidth, axis.name, !knots.length];
    this.#whenFrameChanged(key, () => {
      this.#el.style.setProperty("--sw-left", `${left}px`);
      this.#el.style.setProperty("--sw-right", `${right}px`);
      this.#el.style.setProperty("--sw-thumb-width", `${this.thumbWidth}px`);
      // A long name wraps after an underscore if it can, so that no part of it is lost.
      this.#label.replaceChildren(
        ...label.split(/(?<=[_.])/).flatMap((part) => [part, make("wbr")]),
      );
      this.track.title = hint;
      this.track.classList.toggle("sw-barred", barred);
      this.track.ariaLabel = `Positions on ${axis.name}`;
      // With no thumb to focus, the track itself takes the key that adds one.
      this.track.tabIndex = knots.length ? -1 : 0;
      this.#problem.textContent = problem;
    });
    this.#drawThumbs();
    this.#bars.draw(this.#editor, this.width, this.thumbWidth);
    this.#drawBubble();
    const kind = this.#model.get("stability").length ? "stability" : "density";
    const heights = this.#model.get(kind);
    this.#whenStripChanged([heights, kind, window, this.#editor.view.span], () =>
      this.#drawStrip(heights, kind),
    );
    const ticks = this.#model.get("_ticks");
    this.#whenRulerChanged(ticks, () =>
      this.#ruler.replaceChildren(
        ...ticks.map(([share, text]) => {
          const tick = make("span", {}, text);
          tick.style.left = percent(share);
          return tick;
        }),
      ),
    );
  }

  #drawThumbs() {
    const hadFocus = this.track.contains(document.activeElement);
    this.#redrawing = true;
    this.#thumbs.draw(this.width);
    if (hadFocus) this.focus();
    this.#redrawing = false;
  }

  #drawBubble() {
    const { knot, view: axis } = this.#editor;
    revise(this.#bubble, { hidden: !knot });
    if (!knot) return;
    const text = axis.format(knot.value);
    if (document.activeElement !== this.#input)
      revise(this.#input, { defaultValue: text, value: text });
    const width = `(${Math.max(text.length, axis.kind === "number" ? 7 : 10)}ch + 109px)`;
    const middle = percent(axis.share(knot.value));
    this.#bubble.style.width = `calc${width}`;
    this.#bubble.style.left = `clamp(0px, ${middle} - ${width} / 2, 100% - ${width})`;
    revise(this.#lock, { hidden: !this.#model.get("protectable"), ariaPressed: String(knot.kept) });
  }

  /**
   * @param {number[]} density Equal bins along the axis.
   * @param {keyof typeof STRIPS} kind
   */
  #drawStrip(density, kind) {
    const [start, stop] = this.#editor.window;
    const most = Math.max(...density) || 1;
    this.#strip.hidden = !density.length;
    this.#strip.ariaLabel = `Knot ${kind}`;
    this.#strip.dataset.kind = kind;
    this.#strip.title = STRIPS[kind];
    this.#strip.replaceChildren(
      ...(this.#editor.view.span < 0 ? density.toReversed() : density).map((height, index) => {
        const bin = make("i");
        bin.style.width = percent(1 / density.length / (stop - start));
        if (!index) bin.style.marginLeft = percent(-start / (stop - start));
        bin.style.height = percent(Math.sqrt(height / most));
        return bin;
      }),
    );
  }
}
