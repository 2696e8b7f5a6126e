/** @import { RenderProps } from "@anywidget/types" */
/** @import { KnotState } from "./knots/editor.js" */
import { KnotEditor } from "./knots/editor.js";
import { listenToKeys, listenToPointer } from "./knots/gestures.js";
import { KnotPicture } from "./knots/picture.js";
import { follow } from "../shared/dom.js";
import { initialize } from "../shared/internals.js";

/** @param {RenderProps<KnotState>} props */
function render({ model, el, signal }) {
  const editor = new KnotEditor(model, el, () => picture.draw());
  const picture = new KnotPicture(model, el, editor);
  listenToPointer(editor, picture);
  listenToKeys(editor, picture);
  follow(model, () => editor.adopt());
  const sizes = new ResizeObserver(([{ contentRect }]) => picture.resize(contentRect.width));
  sizes.observe(picture.track);
  signal.addEventListener("abort", () => sizes.disconnect());
}

export default { initialize, render };
