// The commands that a click, a key or a button runs. Each may return a status message.

import * as edits from "./edits.js";
import { formatCount, formatType } from "./format.js";

/** The commands that edit tokens or sentences at the selection, and never its labels. */
export const STRUCTURE_COMMANDS = new Set([
  "editToken", "mergeTokens", "correctPos", "splitSentence", "joinSentences", "deleteSentence",
]);

export function makeCommands(editor, hints) {
  // `editor.selection` after the last click that changed a label. Any later step replaces that object.
  let clickSelection = null;
  const bareTypes = new Set(editor.types.filter(({ merges }) => merges).map(({ name }) => name));

  /** Commit `sentences` if they differ from the editor's, and return whether they did. */
  function applyChange(sentences, selection) {
    const before = editor.sentences;
    if (sentences.length === before.length && sentences.every((sentence, row) => sentence === before[row])) return false;
    const nonEmpty = sentences.filter(({ tokens }) => tokens.length);
    editor.commit(nonEmpty.map((sentence) => edits.mergeAdjacentEntities(sentence, bareTypes)), selection);
    return true;
  }

  const setSentence = (row, sentence, selection) => applyChange(editor.sentences.with(row, sentence), selection);
  const makeSelection = (row, anchor, head = anchor) => ({ row, anchor, head });
  const withSelection = (command) => (...args) => editor.selected ? command(editor.selected, ...args) : undefined;

  const toggleLabel = withSelection(({ row, sentence, start, end }, type) => {
    editor.setOptions({ tool: "label", type });
    setSentence(row, edits.toggleLabel(sentence, start, end, type));
  });

  const eraseLabels = withSelection(({ row, sentence, start, end }) => {
    setSentence(row, edits.eraseLabels(sentence, start, end));
  });

  const acceptSuggestion = withSelection(({ row, sentence, start, end }) => {
    const suggestion = edits.findEntityAt(hints.getSuggestions(sentence), start);
    const [from, to] = suggestion ?? [];
    const isSelected = suggestion && (end - start === 1 || (start === from && end === to));
    return isSelected && setSentence(row, edits.setLabel(sentence, ...suggestion), makeSelection(row, from, to - 1));
  });

  const replaceTokens = withSelection(({ row, sentence, start }, count, tokens) => {
    const selection = makeSelection(row, start, start + Math.max(0, tokens.length - 1));
    setSentence(row, edits.replaceTokens(sentence, start, start + count, tokens), selection);
  });

  return {
    undo: () => editor.undo(),
    redo: () => editor.redo(),
    toggleLabel,
    eraseLabels,

    applyTool() {
      const before = editor.sentences;
      if (editor.tool === "erase") eraseLabels();
      else if (editor.tool === "label" && !acceptSuggestion()) toggleLabel(editor.type);
      clickSelection = editor.sentences === before ? null : editor.selection;
    },

    /** Undo the label change of a click that was the last step, since it was meant only to select. */
    revertClick() {
      if (editor.selection !== clickSelection) return undefined;
      editor.undo();
      return `That click only selected “${editor.selected.tokens.join(" ")}”, and changed no label.`;
    },

    acceptOrLabel() {
      if (!acceptSuggestion()) toggleLabel(editor.type);
    },

    selectNextLabel() {
      const names = editor.types.map(({ name }) => name);
      editor.setOptions({ tool: "label", type: names[(names.indexOf(editor.type) + 1) % names.length] });
      return `Enter now labels ${formatType(editor.type)}.`;
    },

    labelAllOccurrences: withSelection(({ sentence, start, tokens }) => {
      const currentType = edits.findEntityAt(sentence.entities, start)?.[2];
      const type = editor.tool === "erase" ? null : currentType ?? editor.type;
      const updated = editor.sentences.map((original) => edits.labelPhrase(original, tokens, type));
      const changedCount = updated.filter((result, row) => result !== editor.sentences[row]).length;
      const phrase = `“${tokens.join(" ")}”`;
      if (!applyChange(updated)) return `There is no other ${phrase} to change.`;
      return `${type === null ? "Unlabelled" : "Labelled"} ${phrase} in ${formatCount(changedCount, "sentence")}.`;
    }),

    selectNextSuggestion: withSelection(({ row, start }) => {
      if (!editor.showsSuggestions) {
        editor.setOptions({ showsSuggestions: true });
        return "Suggestions are now shown.";
      }
      const { sentences } = editor;
      for (let offset = 0; offset <= sentences.length; offset++) {
        const nextRow = (row + offset) % sentences.length;
        const suggestion = hints.getSuggestions(sentences[nextRow]).find(([from]) => offset > 0 || from > start);
        if (suggestion) return editor.select(nextRow, suggestion[0], suggestion[1] - 1);
      }
      return "No suggestion is left.";
    }),

    acceptAllSuggestions() {
      const count = hints.suggestionCount;
      const addEntity = (sentence, entity) => edits.setLabel(sentence, ...entity);
      applyChange(editor.sentences.map((sentence) => hints.getSuggestions(sentence).reduce(addEntity, sentence)));
      return `Accepted ${formatCount(count, "suggestion")}.`;
    },

    setTokenText: (text) => replaceTokens(1, text.split(/\s+/).filter(Boolean)),

    mergeTokens: withSelection(({ sentence, start, end }) => {
      const tokens = sentence.tokens.slice(start, Math.max(end, start + 2));
      if (tokens.length < 2) return "No token follows this one in its sentence.";
      return replaceTokens(tokens.length, [tokens.join("")]);
    }),

    setPos: withSelection(({ row, sentence, start }, tag) => {
      setSentence(row, edits.setPos(sentence, start, tag));
    }),

    splitSentence: withSelection(({ row, sentence, start }) => {
      if (start === 0) return "Select the token that should start the new sentence.";
      applyChange(editor.sentences.toSpliced(row, 1, ...edits.splitSentence(sentence, start)), makeSelection(row + 1, 0));
    }),

    joinSentences: withSelection(({ row, sentence }) => {
      const next = editor.sentences[row + 1];
      if (!next) return "No sentence follows this one.";
      applyChange(editor.sentences.toSpliced(row, 2, edits.joinSentences(sentence, next)));
    }),

    deleteSentence: withSelection(({ row }) => {
      applyChange(editor.sentences.toSpliced(row, 1), makeSelection(row, 0));
      return `Deleted sentence ${row + 1}. Undo restores it.`;
    }),

    appendSentences(sentences) {
      applyChange([...editor.sentences, ...sentences], makeSelection(editor.sentences.length, 0));
    },
  };
}
