// Automatic POS tags and suggestions. They are derived from the tokens, so undo does not track them.

import { requestJson } from "./api.js";
import { isUnlabelled } from "./edits.js";

const BATCH_SIZE = 250;
const RETRY_MS = 3000;

/** Fetches hints only while POS tags or suggestions are enabled, and fires "change" after each batch. */
export class Hints extends EventTarget {
  #byTokens = new WeakMap();
  #editor;
  #url;
  #isFetching = false;

  constructor(editor, config) {
    super();
    this.#editor = editor;
    this.#url = `${config.taggerUrl}hints/`;
    for (const event of ["change", "options"]) editor.addEventListener(event, () => this.#fetchBatch());
  }

  get(sentence) { return this.#byTokens.get(sentence.tokens); }

  /** Return the visible suggestions for `sentence`: those that overlap no labelled entity. */
  getSuggestions(sentence) {
    const suggestions = (this.#editor.showsSuggestions && this.get(sentence)?.suggestions) || [];
    return suggestions.filter(([start, end]) => isUnlabelled(sentence, start, end));
  }

  get suggestionCount() {
    return this.#editor.sentences.reduce((sum, sentence) => sum + this.getSuggestions(sentence).length, 0);
  }

  #needsHint(sentence) {
    const { showsPos, showsSuggestions } = this.#editor;
    const hint = this.get(sentence);
    return (showsSuggestions && !hint) || (showsPos && !hint?.pos);
  }

  async #fetchBatch() {
    if (this.#isFetching) return;
    const pending = this.#editor.sentences.filter((sentence) => this.#needsHint(sentence));
    // Sentences with no hint go first, or the wait for the POS tagger would delay their suggestions.
    const unfetched = pending.filter((sentence) => !this.get(sentence));
    const batch = (unfetched.length ? unfetched : pending).slice(0, BATCH_SIZE);
    if (!batch.length) return;
    this.#isFetching = true;
    const hints = await requestJson(this.#url, { sentences: batch.map(({ tokens }) => ({ tokens })) }).catch(() => []);
    hints.forEach((hint, index) => this.#byTokens.set(batch[index].tokens, hint));
    this.dispatchEvent(new Event("change"));
    const shouldBackOff = !hints.length || (!unfetched.length && !hints[0].pos);
    setTimeout(() => {
      this.#isFetching = false;
      this.#fetchBatch();
    }, shouldBackOff ? RETRY_MS : 0);
  }
}
