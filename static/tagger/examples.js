// The search panel that shows how the training set labels the selection, or a typed phrase.

import { requestJson } from "./api.js";

const DEBOUNCE_MS = 250;
const MAX_QUERY_LENGTH = 200;

export function initExamples(view, editor, config) {
  const [input, results] = ["example-query", "examples"].map((id) => document.getElementById(id));
  let timer, displayedQuery;

  async function fetchExamples() {
    const query = input.value.trim();
    if (!query || query === displayedQuery) return;
    const parameters = new URLSearchParams({ q: query.slice(0, MAX_QUERY_LENGTH) });
    const { html, message } = await requestJson(`${config.taggerUrl}examples/?${parameters}`).catch((error) => error);
    if (query !== input.value.trim()) return;
    displayedQuery = html && query;
    // The server has escaped the text in `html`.
    if (html) results.innerHTML = html;
    else results.textContent = message;
  }

  function scheduleFetch() {
    clearTimeout(timer);
    timer = setTimeout(fetchExamples, DEBOUNCE_MS);
  }

  input.addEventListener("input", scheduleFetch);
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    view.focus();
  });
  editor.addEventListener("select", () => {
    if (!editor.selected) return;
    input.value = editor.selected.tokens.join(" ");
    scheduleFetch();
  });
  return {
    focusSearch() {
      input.focus();
      input.select();
    },
  };
}
