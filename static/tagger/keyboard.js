// Keyboard shortcuts and navigation. Keys without a modifier work only while the text has the focus.

/** The key and description of each command, for the buttons' tooltips and the shortcuts dialog. */
export const SHORTCUTS = {
  acceptOrLabel: ["Enter", "Accept the suggestion, or apply the current label"],
  eraseLabels: ["0", "Remove the label; Backspace and Delete do too"],
  selectNextLabel: ["L", "Switch to the next label"],
  labelAllOccurrences: ["A", "Label every occurrence of the selection"],
  selectNextSuggestion: ["N", "Go to the next suggestion"],
  editToken: ["E", "Split, edit or remove the token"],
  mergeTokens: ["M", "Merge the selected tokens, or this one with the next"],
  correctPos: ["P", "Correct the token's POS tag"],
  splitSentence: ["S", "Start a new sentence at the token"],
  joinSentences: ["J", "Join the sentence with the next"],
  deleteSentence: ["D", "Delete the sentence"],
  focusSearch: ["F", "Search the training set; Escape returns to the text"],
  undo: ["Ctrl+Z", "Undo"],
  redo: ["Ctrl+Y", "Redo"],
  showShortcuts: ["?", "Show these keys"],
};

const COMMANDS_BY_KEY = new Map([
  ...Object.entries(SHORTCUTS).map(([command, [key]]) => [key, command]),
  [" ", "acceptOrLabel"],
  ["Backspace", "eraseLabels"],
  ["Delete", "eraseLabels"],
]);

/** Return the name of a key, falling back to its physical `code` for layouts such as Bengali or French. */
function getKeyName({ key, code }) {
  if (/^[a-z]$/i.test(key)) return key.toUpperCase();
  return key === "?" ? key : code.match(/^(?:Key|Digit)(.)$/)?.[1] ?? key;
}

export function initKeyboard(view, editor, runCommand) {
  /** Move or extend the selection, and return whether `key` is a navigation key. */
  function moveSelection(key, { shiftKey, ctrlKey, metaKey }) {
    const { row, anchor, head } = editor.selection;
    const { sentences } = editor;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key] * (view.isRightToLeft ? -1 : 1);
    const rowStep = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10 }[key];
    const edge = { Home: 0, End: Infinity }[key];
    const target = step ? head + step : edge;
    if (rowStep) editor.select(row + rowStep, 0);
    else if (target === undefined) return false;
    else if (shiftKey) editor.select(row, anchor, target);
    else if ((ctrlKey || metaKey) && !step) editor.select(edge, edge);
    else if (step && !sentences[row]?.tokens[target] && sentences[row + step]) editor.select(row + step, step > 0 ? 0 : Infinity);
    else editor.select(row, target);
    return true;
  }

  view.element.addEventListener("keydown", (event) => {
    const key = getKeyName(event);
    const type = /^[1-9]$/.test(key) && editor.types[key - 1];
    if (event.altKey) return;
    if (moveSelection(key, event)) view.scrollToSelection();
    else if (event.ctrlKey || event.metaKey) return;
    else if (type) runCommand("toggleLabel", type.name);
    else if (COMMANDS_BY_KEY.has(key)) runCommand(COMMANDS_BY_KEY.get(key));
    else return;
    event.preventDefault();
  });

  document.addEventListener("keydown", (event) => {
    const command = { Z: event.shiftKey ? "redo" : "undo", Y: "redo" }[getKeyName(event)];
    if (!command || !(event.ctrlKey || event.metaKey) || event.target.closest("dialog, [type=search]")) return;
    event.preventDefault();
    runCommand(command);
  });
}
