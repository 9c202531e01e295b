// Shows the draft's counts, save status and save errors, and syncs it on page lifecycle events.

import { formatCount } from "./format.js";

export function initStatus(editor, saver) {
  const [counts, saveStatus, saveErrors, rejection] = ["counts", "save-status", "save-errors", "rejection"].map((id) => document.getElementById(id));

  function renderCounts() {
    const { sentences } = editor;
    const countItems = (field) => sentences.reduce((sum, sentence) => sum + sentence[field].length, 0);
    counts.textContent = `${formatCount(sentences.length, "sentence")}, ${formatCount(countItems("tokens"), "token")}, ${countItems("entities").toLocaleString("en")} labelled`;
  }
  renderCounts();
  editor.addEventListener("change", renderCounts);

  saver.addEventListener("state", () => {
    const { error } = saver;
    saveStatus.textContent = error ? "Not saved" : saver.isSaved ? "Saved" : "Saving…";
    rejection.textContent = error?.message ?? "";
    for (const notice of saveErrors.children) notice.hidden = notice.dataset.error !== error?.kind;
  });

  saveErrors.addEventListener("click", async ({ target }) => {
    if (!target.dataset.resolve) return;
    target.disabled = true;
    await saver[target.dataset.resolve]().catch((error) => alert(error.message));
    target.disabled = false;
  });

  for (const event of ["online", "focus"]) addEventListener(event, () => saver.sync());
  addEventListener("pageshow", ({ persisted }) => persisted && saver.sync());
  document.addEventListener("visibilitychange", () => document.hidden && !saver.isSaved && saver.sync());
  addEventListener("beforeunload", (event) => {
    if (saver.isSaved) return;
    if (saver.error || !saver.isBackedUp) event.preventDefault();
    else saver.sync();
  });
}
