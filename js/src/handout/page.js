/** A handout: the slides that widgets/handouts/page.py wrote, under a scrubber. */

import table from "../controls/model_table.js";
import scrubber from "../controls/step_scrubber.js";
import { legendEntry } from "../plots/parts/header.js";
import { make } from "../shared/dom.js";
import { flat } from "./flat.js";
import { spatial } from "./spatial.js";

/** @typedef {Record<string, any>} Picture As widgets/handouts/pictures.py makes it. */

/** @param {string} text */
function bytes(text) {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

async function unpack() {
  const packed = document.querySelector("script[type='application/gzip']")?.textContent ?? "";
  const stream = new Blob([bytes(packed)]).stream().pipeThrough(new DecompressionStream("gzip"));
  const [shelf, content] = (await new Response(stream).text()).split("\n");
  const arrays = JSON.parse(shelf).map(
    (/** @type {string} */ each) => new DataView(bytes(each).buffer),
  );
  return JSON.parse(content, (_, value) => arrays[value?.$array] ?? value);
}

/**
 * A plot whose keys hide and show its layers.
 * @param {Picture} start
 */
function plot(start) {
  const words = make("div", { className: "sw-plot-words" });
  const stage = make("div", { className: "sw-plot-stage" });
  const parts = make(
    "div",
    { className: "sw-control sw-companion" },
    make("div", { className: "sw-plot-header" }, words),
    stage,
  );
  const element = make("div", { className: "sw-plot" }, parts);
  element.style.flexGrow = String(100 * start.height);
  const draw = (start.space ? spatial : flat)(element, parts, stage);
  /** @type {Set<string>} The names of layers, as labels may change from slide to slide. */
  const hidden = new Set();
  let picture = start;

  const redraw = () => {
    const layers = picture.layers.filter((/** @type {any} */ { name }) => !hidden.has(name));
    if (stage.clientWidth) draw({ ...picture, layers });
  };
  /** @param {import("../plots/parts/header.js").Key} key */
  const toggle = (key) => {
    /** @type {string[]} */
    const names = picture.layers.flatMap((/** @type {any} */ each) =>
      each.label === key.label ? [each.name] : [],
    );
    const button = make("button", { ariaPressed: String(!hidden.has(names[0])) }, legendEntry(key));
    button.onclick = () => {
      const hide = button.ariaPressed === "true";
      for (const name of names) hidden[hide ? "add" : "delete"](name);
      button.ariaPressed = String(!hide);
      redraw();
    };
    return button;
  };
  new ResizeObserver(redraw).observe(stage);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  /** @param {Picture | undefined} next */
  const show = (next) => {
    element.hidden = !next;
    if (!next) return;
    picture = next;
    const { title, keys } = picture.header;
    words.replaceChildren(make("span", { className: "sw-plot-title" }, title), ...keys.map(toggle));
    redraw();
  };
  return { element, show };
}

/**
 * The explorers' scrubber, on a model that stands in for the kernel.
 * @param {string[]} captions
 * @param {number} value
 * @param {boolean} backwards
 * @param {(value: number) => void} onEdit
 */
function steps(captions, value, backwards, onEdit) {
  /** @type {Record<string, unknown>} */
  const state = {
    value,
    captions,
    backwards,
    steps: [...captions.keys()],
    label: "Step",
    hint: "",
    _insets: null,
  };
  const news = new EventTarget();
  /** @type {any} */
  const model = {
    get: (/** @type {string} */ name) => state[name],
    on: news.addEventListener.bind(news),
    send: (/** @type {{value: number, token: string}} */ edit) =>
      requestAnimationFrame(() => {
        Object.assign(state, { value: edit.value, _answered: edit.token, _spent: 0 });
        onEdit(edit.value);
        for (const name of ["change:_answered", "change"]) news.dispatchEvent(new Event(name));
      }),
  };
  const el = make("div");
  scrubber.render(/** @type {any} */ ({ model, el, signal: new AbortController().signal }));
  return el;
}

/**
 * The explorers' table of models. The style sheet hides its buttons.
 * @param {Record<string, unknown>} state
 */
function models(state) {
  const [el, model] = [make("div"), { get: (/** @type {string} */ name) => state[name], on() {} }];
  table.render(/** @type {any} */ ({ model, el }));
  return el;
}

const { first, slides, captions, backwards } = await unpack();
const [main, side] = ["main", "side"].map((name) => make("div", { className: `sw-${name}` }));
const [facts, notes, tables] = [make("div", { className: "sw-facts" }), make("div"), make("div")];
/** @type {Map<string, ReturnType<typeof plot>>} */
const plots = new Map();

/** @param {number} index */
function showSlide(index) {
  const slide = slides[index];
  for (const [name, picture] of Object.entries(slide.pictures)) {
    if (plots.has(name)) continue;
    const made = plot(picture);
    plots.set(name, made);
    (picture.main ? main : side).append(made.element);
  }
  plots.forEach(({ show }, name) => show(slide.pictures[name]));
  tables.replaceChildren(...slide.tables.map(models));
  facts.replaceChildren(
    ...slide.facts.map((/** @type {string[]} */ [label, text]) =>
      make("span", {}, make("span", { className: "sw-label" }, label), ` ${text}`),
    ),
  );
  notes.replaceChildren(
    ...slide.notes.map((/** @type {string} */ note) => make("div", { className: "sw-note" }, note)),
  );
}

document
  .querySelector("main")
  ?.replaceChildren(
    slides.length > 1 ? steps(captions, first, backwards, showSlide) : "",
    make("div", { className: "sw-pictures" }, main, side),
    tables,
    make("div", { className: "sw-control" }, facts, notes),
  );
showSlide(first);
