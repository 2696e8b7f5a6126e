/** @import { Link, View } from "../session/host.js" */
import { records } from "./outputs.js";
import { earlier, forget } from "./tunings.js";

/**
 * What one view of an explorer may know of its cell, and do to it.
 * @implements {Link}
 */
export class CellLink {
  #tracker;

  /**
   * @param {any} tracker
   * @param {View} view
   */
  constructor(tracker, view) {
    this.#tracker = tracker;
    this.view = view;
  }

  /** @param {any} model A notebook's. */
  isIn(model) {
    return this.#find()?.model === model;
  }

  read() {
    const found = this.#find();
    if (!found) return null;
    const { cell, mark, place } = found;
    return {
      source: cell.sharedModel.getSource(),
      isEditable: cell.getMetadata("editable") !== false,
      below: this.#below(found).at(-1)?.sharedModel.getSource() ?? "",
      savedKey: mark.key,
      earlier: earlier(cell, mark, place),
    };
  }

  /** @param {string} source */
  write(source) {
    const found = this.#find();
    if (!found) return;
    // A cell that was added before would overrule this one.
    const added = this.#below(found).at(-1);
    if (added && isUntouched(added)) {
      found.model.sharedModel.deleteCell([...found.model.cells].indexOf(added));
    }
    edit(found.cell, source);
  }

  /** @param {string} source */
  writeBelow(source) {
    const found = this.#find();
    if (!found) return;
    const { model, cell, place } = found;
    const last = this.#below(found).at(-1);
    const name = nameOf(cell);
    cell.setMetadata("splinewidgets", { ...cell.getMetadata("splinewidgets"), name });
    const splinewidgets = { keeps: `${name}/${place}`, written: source };
    if (last && isUntouched(last)) {
      last.setMetadata("splinewidgets", splinewidgets);
      edit(last, source);
    } else {
      const at = [...model.cells].indexOf(last ?? cell) + 1;
      const metadata = { splinewidgets, trusted: true };
      model.sharedModel.insertCell(at, { cell_type: "code", source, metadata });
    }
  }

  /** @param {string} key */
  forget(key) {
    const found = this.#find();
    const entries = found ? earlier(found.cell, found.mark, found.place) : [];
    const unwanted = entries.filter((entry) => entry.key === key);
    if (found) forget(found.cell, unwanted);
  }

  /** The cell with the explorer's record. Of several, the one that holds this view. */
  #find() {
    /** @type {any[]} */
    const panels = this.#tracker.filter(() => true);
    const places = panels.flatMap(({ content }) =>
      /** @type {any[]} */ (content.widgets).flatMap(({ model: cell, node }) => {
        const marks = cell ? records(cell) : [];
        const place = marks.findIndex(({ id }) => id === this.view.id());
        return place < 0 ? [] : [{ model: content.model, cell, node, place, mark: marks[place] }];
      }),
    );
    return places.find(({ node }) => node.contains(this.view.element)) ?? places[0];
  }

  /** The cells that were added for this explorer. @param {any} found */
  #below({ model, cell, place }) {
    const cells = [...model.cells];
    return cells.filter((other, at) => {
      const [, name, number] = /(.*)\/(\d+)$/.exec(keeps(other) ?? "") ?? [];
      if (Number(number) !== place) return false;
      // A copy of a cell has its name too, and the nearer one is the last to run.
      const isNamed = (/** @type {any} */ each) => nameOf(each) === name;
      const isOwner = cells.some(isNamed) ? isNamed : (/** @type {any} */ each) => !keeps(each);
      return cells.slice(0, at).findLast(isOwner) === cell;
    });
  }
}

/** What an added cell was added for. @param {any} cell @returns {string | undefined} */
function keeps(cell) {
  return cell.getMetadata("splinewidgets")?.keeps;
}

/** Before nbformat 4.5 a cell's id is not saved, so its metadata hold it. @param {any} cell */
function nameOf(cell) {
  return cell.getMetadata("splinewidgets")?.name ?? cell.id;
}

/** Whether an added cell is still as it was written. @param {any} cell */
function isUntouched(cell) {
  return cell.sharedModel.getSource() === cell.getMetadata("splinewidgets").written;
}

/**
 * Change only the stretch that differs, as one step of the editor's undo.
 * @param {any} cell
 * @param {string} source
 */
function edit({ sharedModel }, source) {
  const [old, next] = [[...sharedModel.getSource()], [...source]]; // Whole characters.
  let [start, end] = [0, 0];
  const shorter = Math.min(old.length, next.length);
  while (start < shorter && old[start] === next[start]) start++;
  while (end < shorter - start && old.at(-1 - end) === next.at(-1 - end)) end++;
  const upTo = (/** @type {number} */ count) => old.slice(0, count).join("").length;
  const text = next.slice(start, next.length - end).join("");
  sharedModel.undoManager?.stopCapturing();
  sharedModel.updateSource(upTo(start), upTo(old.length - end), text);
  sharedModel.undoManager?.stopCapturing();
}
