// Announces the selection and its label to screen readers, through a live region.

import { findEntityAt } from "./edits.js";
import { formatType } from "./format.js";

export function initAnnouncer(view, editor, hints) {
  const liveRegion = document.getElementById("announcement");
  let lastRow;

  function announceSelection() {
    if (!editor.selected) return;
    const { row, sentence, start, tokens } = editor.selected;
    const [entity, suggestion] = [sentence.entities, hints.getSuggestions(sentence)].map((spans) => findEntityAt(spans, start));
    const parts = [
      row !== lastRow && `Sentence ${row + 1}: ${sentence.tokens.join(" ")}`,
      tokens.join(" "),
      entity && formatType(entity[2]),
      suggestion && `suggested as ${formatType(suggestion[2])}`,
      editor.showsPos && (sentence.pos[start] || hints.get(sentence)?.pos?.[start]),
    ];
    liveRegion.textContent = parts.filter(Boolean).join(", ");
    lastRow = row;
  }

  editor.addEventListener("select", announceSelection);
  view.element.addEventListener("focus", announceSelection);
}
