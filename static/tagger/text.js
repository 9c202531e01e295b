// Renders the sentences. An edit renders only the changed ones, and each only when it is on screen.

import { findEntityAt } from "./edits.js";
import { formatType } from "./format.js";

export class TextView {
  #editor;
  #hints;
  #list;
  #colours;
  // By the token array of each sentence: its elements, and the inputs of their last render.
  #rows = new Map();
  #selectedElements = [];

  constructor(element, editor, hints) {
    this.element = element;
    this.#editor = editor;
    this.#hints = hints;
    this.#list = element.firstElementChild;
    this.#colours = new Map(editor.types.map(({ name, colour }) => [name, colour]));
    for (const event of ["change", "options"]) editor.addEventListener(event, () => this.#render());
    hints.addEventListener("change", () => this.#render());
    editor.addEventListener("select", () => this.#renderSelection());
    this.#render();
    this.#renderSelection();
  }

  /** Return the `row` and token `index` of `element`, or null if it is not a token. */
  getTokenPosition(element) {
    if (!element?.matches("#text .token")) return null;
    const getIndex = (child) => Array.prototype.indexOf.call(child.parentNode.children, child);
    return { row: getIndex(element.closest("li")), index: getIndex(element) };
  }

  get isRightToLeft() { return this.#selectedElements[0]?.matches(":dir(rtl)") ?? false; }

  focus() { this.element.focus({ preventScroll: true }); }

  scrollToSelection() {
    const { row, head } = this.#editor.selection;
    this.#list.children[row]?.firstChild.children[head].scrollIntoView({ block: "nearest" });
  }

  #render() {
    const { sentences, showsPos, tool } = this.#editor;
    this.element.classList.toggle("with-pos", showsPos);
    this.element.dataset.tool = tool;
    const tokenArrays = new Set(sentences.map(({ tokens }) => tokens));
    for (const [tokens, { item }] of this.#rows) {
      if (tokenArrays.has(tokens)) continue;
      item.remove();
      this.#rows.delete(tokens);
    }
    let next = this.#list.firstChild;
    for (const sentence of sentences) {
      const row = this.#rows.get(sentence.tokens) ?? this.#createRow(sentence.tokens);
      if (row.item === next) next = next.nextSibling;
      else this.#list.insertBefore(row.item, next);
      row.sentence = sentence;
      this.#updateRow(row);
    }
  }

  #updateRow(row) {
    if (row.isOffScreen) return;
    const inputs = [row.sentence, this.#hints.get(row.sentence), this.#editor.showsSuggestions];
    if (inputs.some((input, index) => input !== row.inputs[index])) this.#renderRow(row);
    row.inputs = inputs;
  }

  #createRow(tokens) {
    const item = document.createElement("li");
    const line = item.appendChild(document.createElement("p"));
    line.dir = "auto";
    const cells = tokens.map((token) => {
      const element = line.appendChild(document.createElement("span"));
      element.textContent = token;
      return { element, attributes: {} };
    });
    const row = { item, cells, inputs: [] };
    line.addEventListener("contentvisibilityautostatechange", ({ skipped }) => {
      row.isOffScreen = skipped;
      this.#updateRow(row);
    });
    this.#rows.set(tokens, row);
    return row;
  }

  #renderRow({ cells, sentence }) {
    const [suggestions, automaticTags] = [this.#hints.getSuggestions(sentence), this.#hints.get(sentence)?.pos];
    cells.forEach(({ element, attributes }, index) => {
      // Reading an attribute from the DOM costs as much as setting it, so `attributes` caches the values.
      const setAttribute = (name, value) => {
        if (attributes[name] === value) return;
        attributes[name] = value;
        if (value === undefined) element.removeAttribute(name);
        else element.setAttribute(name, value);
      };
      const labelledEntity = findEntityAt(sentence.entities, index);
      const entity = labelledEntity ?? findEntityAt(suggestions, index);
      let [classes, caption] = ["token"];
      if (entity) {
        const [start, end, type] = entity;
        classes += ` ${labelledEntity ? "labelled" : "suggested"} ${this.#colours.get(type) ?? ""}`;
        if (index === end - 1) classes += " last";
        if (index === start) caption = formatType(type) + (labelledEntity ? "" : "?");
      }
      setAttribute("class", sentence.pos[index] ? `${classes} manual-pos` : classes);
      setAttribute("data-label", caption);
      setAttribute("data-pos", sentence.pos[index] || automaticTags?.[index]);
    });
  }

  #renderSelection() {
    for (const element of this.#selectedElements) delete element.dataset.selected;
    const { sentence, start, end } = this.#editor.selected ?? {};
    this.#selectedElements = sentence ? this.#rows.get(sentence.tokens).cells.slice(start, end).map(({ element }) => element) : [];
    for (const element of this.#selectedElements) element.dataset.selected = "";
  }
}
