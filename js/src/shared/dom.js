/** @import { AnyModel } from "@anywidget/types" */

/**
 * Make an element. Strings among the children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 */
export function svg(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const name in attributes) element.setAttribute(name, String(attributes[name]));
  element.textContent = text;
  return element;
}

/**
 * Prepare a view's root. The last two classes stop MathJax from reading dollar signs.
 * @param {HTMLElement} el
 * @param {string} kind
 * @param {(Node | string)[]} children
 */
export function mount(el, kind, ...children) {
  el.classList.add("sw-control", kind, "tex2jax_ignore", "mathjax_ignore");
  el.append(...children);
  el.addEventListener("keydown", keepKey);
  // Once for the page, though each widget has its own copy of this module.
  const page = document.documentElement.dataset;
  if (!page.swKeys) addEventListener("keydown", suppressShortcut, { capture: true });
  page.swKeys = "kept";
}

/** @type {Element | undefined} */
let marked;

/**
 * Notebook 7 takes a key on its way down, before any widget can stop it, but it heeds this mark.
 * @param {KeyboardEvent} event
 */
function suppressShortcut(event) {
  const [{ target }, mark] = [event, "data-lm-suppress-shortcuts"];
  if (!(target instanceof Element && target.closest(".sw-explorer, .sw-control"))) return;
  // On the focused element itself, which is what the shortcuts match, and on nothing round it.
  marked?.removeAttribute(mark);
  marked = target;
  marked.toggleAttribute(mark, !isForNotebook(event));
}

/**
 * Keep a key from the notebook, whose shortcuts cut and switch cells, unless it saves or runs.
 * @param {KeyboardEvent} event
 */
export function keepKey(event) {
  if (!isForNotebook(event)) event.stopPropagation();
}

/** Whether a key saves the notebook or runs a cell. @param {KeyboardEvent} event */
export function isForNotebook({ key, ctrlKey, metaKey, shiftKey, altKey }) {
  const command = ctrlKey || metaKey;
  return key === "Enter" ? command || shiftKey || altKey : command && /^s$/i.test(key);
}

/**
 * Call a function once with the nearest such ancestor. A view has none yet when it renders.
 * @param {HTMLElement} el
 * @param {string} selector
 * @param {(ancestor: HTMLElement) => void} action
 */
export function whenInside(el, selector, action) {
  const sizes = new ResizeObserver(() => {
    const ancestor = el.closest(selector);
    if (!(ancestor instanceof HTMLElement)) return;
    sizes.disconnect();
    action(ancestor);
  });
  sizes.observe(el);
}

/**
 * Draw now, and once after each change of state.
 * @param {AnyModel<any>} model
 * @param {() => void} draw
 */
export function follow(model, draw) {
  model.on("change", draw);
  draw();
}

/**
 * A function that runs its action only when its key differs from the last one.
 * Rebuilding a list needlessly would take away the focus or close an open menu.
 */
export function whenChanged() {
  let last = "";
  return (/** @type {unknown} */ key, /** @type {() => void} */ action) => {
    const text = JSON.stringify(key);
    if (text !== last) action();
    last = text;
  };
}

/**
 * Set only the properties that differ, as even a needless write can cost a restyle or a layout.
 * @template {object} Target
 * @param {Target} target
 * @param {Partial<Target>} properties
 */
export function revise(target, properties) {
  for (const name in properties) {
    if (target[name] !== properties[name]) Object.assign(target, { [name]: properties[name] });
  }
}

/**
 * Keep an event from the notebook, whose shortcuts would delete or switch cells.
 * @param {Event} event
 */
export function claim(event) {
  event.preventDefault();
  event.stopPropagation();
}

/** Whether the page is Voilà's, which has no cells to run and no notebook to save. */
export function isApp() {
  return "voila" in document.body.dataset;
}

/** @param {number} share */
export function percent(share) {
  return `${100 * share}%`;
}
