/** @import { Knot, KnotEditor } from "./editor.js" */
import { make, percent, revise } from "../shared/dom.js";

/** A thumb for each knot. It stays with its knot, so the others' coming and going costs little. */
export class Thumbs {
  /** The index of the thumb under the pointer, or -1. */
  hovered = -1;
  /** @type {Map<Knot, HTMLElement>} */
  #thumbs = new Map();
  /** @type {WeakMap<HTMLElement, unknown[]>} */
  #drawn = new WeakMap();
  #track;
  #editor;

  /**
   * @param {HTMLElement} track
   * @param {KnotEditor} editor
   */
  constructor(track, editor) {
    this.#track = track;
    this.#editor = editor;
  }

  /** @param {number} index */
  at(index) {
    return this.#thumbs.get(this.#editor.knots[index]);
  }

  /** @param {EventTarget | null} element */
  indexOf(element) {
    return this.#editor.knots.findIndex((knot) => this.#thumbs.get(knot) === element);
  }

  /** @param {number} width Of the track, in pixels. */
  draw(width) {
    const { knots, edits } = this.#editor;
    const before = this.#thumbs;
    const fresh = () => make("div", { className: "sw-thumb", role: "slider", tabIndex: 0 });
    this.#thumbs = new Map(knots.map((knot) => [knot, before.get(knot) ?? fresh()]));
    for (const [knot, thumb] of before) if (!this.#thumbs.has(knot)) thumb.remove();
    const thumbs = [...this.#thumbs.values()];
    thumbs.reduceRight((next, thumb) => {
      if (!thumb.parentNode) this.#track.insertBefore(thumb, next);
      return thumb;
    }, /** @type {HTMLElement | null} */ (null));
    // A dragged thumb passes others, and the page learns the new order when the gesture is over.
    if (!edits.ahead) keepInOrder(thumbs);
    thumbs.forEach((thumb, index) => this.#drawThumb(thumb, index, width));
  }

  /**
   * @param {HTMLElement} thumb
   * @param {number} index
   * @param {number} width
   */
  #drawThumb(thumb, index, width) {
    const { knots, axis, active, edits, model } = this.#editor;
    const { value, kept } = knots[index];
    let below = 0;
    while (knots[index - below - 1]?.value === value) below++;
    const onTop = knots[index + 1]?.value !== value;
    const next = index === model.get("highlighted");
    const repeats = below && onTop ? `×${below + 1}` : "";
    // Every step changes every influence, so only a tooltip that can be read is kept up to date.
    const isRead = !edits.ahead && (index === active || index === this.hovered);
    const worth = (isRead ? this.#editor.influence[index] : null) ?? null;
    const held = index === active && edits.ahead;
    const key = [value, kept, next, repeats, worth, index, index === active, held, axis];
    if (this.#drawn.get(thumb)?.every((part, place) => part === key[place])) return;
    this.#drawn.set(thumb, key);
    const text = axis.format(value);
    const remarks = [
      worth !== null && `${model.get("influence_name")} ${Number(worth.toPrecision(2))}`,
      next && "next to go",
      kept && "protected",
    ];
    const [share, { style }] = [axis.share(value), thumb];
    // A shift, unlike a new place, needs no layout.
    if (!held || !style.left) style.left = percent(share);
    style.translate = held ? `${(share - parseFloat(style.left) / 100) * width}px` : "";
    revise(thumb.dataset, { repeats });
    thumb.classList.toggle("sw-next", next);
    thumb.classList.toggle("sw-kept", kept);
    thumb.classList.toggle("sw-active", index === active);
    revise(thumb, {
      title: [text, ...remarks].filter(Boolean).join(", "),
      ariaLabel: `Knot ${index + 1} of ${axis.name}`,
      ariaValueMin: String(axis.low),
      ariaValueMax: String(axis.high),
      ariaValueNow: String(value),
      ariaValueText: text,
    });
  }
}

/**
 * Make the Tab order that of the list. The focused one stays, as a move would take its focus.
 * @param {HTMLElement[]} thumbs
 */
function keepInOrder(thumbs) {
  if (thumbs.every((thumb, index) => !index || thumb.previousSibling === thumbs[index - 1])) return;
  const focused = thumbs.findIndex((thumb) => thumb === document.activeElement);
  const fixed = Math.max(focused, 0);
  thumbs[fixed].before(...thumbs.slice(0, fixed));
  thumbs[fixed].after(...thumbs.slice(fixed + 1));
}
