// The state of the open draft: its sentences, their undo history, the selection and the current tool.

const MAX_UNDO_STEPS = 500;
const clampIndex = (index, length) => Math.max(0, Math.min(index, length - 1));

/** Fires "change" for the sentences, "select" for the selection, and "options" for `setOptions`. */
export class Editor extends EventTarget {
  // A selection lies within one sentence. `anchor` is where it began, and `head` the end that moves.
  selection = { row: 0, anchor: 0, head: 0 };
  // What a click does: "label" with `type`, "erase" or "select".
  tool = "label";
  showsPos = false;
  showsSuggestions = false;
  #undoStack = [];
  #redoStack = [];

  constructor(sentences, types) {
    super();
    this.sentences = sentences;
    this.types = types;
    this.type = types[0].name;
  }

  get canUndo() { return this.#undoStack.length > 0; }
  get canRedo() { return this.#redoStack.length > 0; }

  /** The selected tokens, or null in an empty draft. */
  get selected() {
    const { row, anchor, head } = this.selection;
    const sentence = this.sentences[row];
    if (!sentence) return null;
    const [start, end] = [Math.min(anchor, head), Math.max(anchor, head) + 1];
    return { row, sentence, start, end, tokens: sentence.tokens.slice(start, end) };
  }

  setOptions(options) {
    Object.assign(this, options);
    this.dispatchEvent(new Event("options"));
  }

  select(row, anchor, head = anchor) {
    this.#setSelection({ row, anchor, head });
    this.dispatchEvent(new Event("select"));
  }

  commit(sentences, selection = this.selection) {
    this.#undoStack.push({ sentences: this.sentences, selection: this.selection });
    if (this.#undoStack.length > MAX_UNDO_STEPS) this.#undoStack.shift();
    this.#redoStack = [];
    this.#setState({ sentences, selection });
  }

  /** Replace the sentences and clear the history, so that undo cannot restore an outdated state. */
  reset(sentences) {
    this.#undoStack = [];
    this.#redoStack = [];
    this.#setState({ sentences, selection: this.selection });
  }

  undo() { this.#restoreState(this.#undoStack, this.#redoStack); }
  redo() { this.#restoreState(this.#redoStack, this.#undoStack); }

  #restoreState(sourceStack, targetStack) {
    const state = sourceStack.pop();
    if (!state) return;
    // Both undo and redo move the selection to where the change was made.
    targetStack.push({ sentences: this.sentences, selection: state.selection });
    this.#setState(state);
  }

  #setState({ sentences, selection }) {
    this.sentences = sentences;
    this.#setSelection(selection);
    this.dispatchEvent(new Event("change"));
    this.dispatchEvent(new Event("select"));
  }

  #setSelection({ row, anchor, head }) {
    row = clampIndex(row, this.sentences.length);
    const length = this.sentences[row]?.tokens.length ?? 0;
    this.selection = { row, anchor: clampIndex(anchor, length), head: clampIndex(head, length) };
  }
}
