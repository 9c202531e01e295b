// The commands that open a dialog.

import { requestJson } from "./api.js";
import { formatCount } from "./format.js";
import { SHORTCUTS } from "./keyboard.js";

/** Return the dialog's `fields` and `open`. It closes if `onSubmit` succeeds, and shows the error if not. */
function initFormDialog(name, onSubmit) {
  const element = document.getElementById(`${name}-dialog`);
  const form = element.querySelector("form");
  const [errorNotice, submitButton] = [form.querySelector("[role=alert]"), form.querySelector(".actions button")];
  form.querySelector("[data-cancel]").addEventListener("click", () => element.close());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    submitButton.disabled = true;
    try {
      await onSubmit(Object.fromEntries(new FormData(form)));
      element.close();
    } catch (error) {
      Object.assign(errorNotice, { textContent: error.message, hidden: false });
    }
    submitButton.disabled = false;
  });
  return {
    fields: form.elements,
    open() {
      errorNotice.hidden = true;
      element.showModal();
    },
  };
}

function initShortcutsDialog() {
  const dialog = document.getElementById("shortcuts-dialog");
  const makeElement = (tag, content) => {
    const element = document.createElement(tag);
    element.append(content);
    return element;
  };
  for (const [key, description] of Object.values(SHORTCUTS)) {
    dialog.querySelector("dl").append(makeElement("dt", makeElement("kbd", key)), makeElement("dd", description));
  }
  return dialog;
}

export function makeDialogCommands({ view, editor, hints, saver, commands, config }) {
  const shortcutsDialog = initShortcutsDialog();
  const tokenDialog = initFormDialog("token", ({ text }) => commands.setTokenText(text));
  const posDialog = initFormDialog("pos", ({ tag }) => commands.setPos(tag));
  const textDialog = initFormDialog("text", async ({ text }) => {
    commands.appendSentences(await requestJson(`${config.taggerUrl}split/`, { text }));
    textDialog.fields.text.value = "";
    view.scrollToSelection();
  });
  const publishDialog = initFormDialog("publish", async (values) => {
    await saver.flush();
    const request = requestJson(`${config.draftUrl}publish/`, { ...values, revision: saver.revision });
    const { url } = await request.catch(async (error) => {
      await saver.sync();
      throw error;
    });
    location.assign(url);
  });

  return {
    showShortcuts: () => shortcutsDialog.showModal(),
    addText: () => textDialog.open(),

    editToken() {
      if (!editor.selected) return;
      tokenDialog.fields.text.value = editor.selected.tokens[0];
      tokenDialog.open();
    },

    correctPos() {
      if (!editor.selected || !config.hasPos) return;
      const { sentence, start } = editor.selected;
      editor.setOptions({ showsPos: true });
      posDialog.fields.tag.labels[0].textContent = `Tag of “${sentence.tokens[start]}”`;
      posDialog.fields.tag.value = sentence.pos[start];
      posDialog.open();
    },

    publish() {
      const count = hints.suggestionCount;
      const textContent = `You have not accepted ${formatCount(count, "suggestion")}. Only your own labels are published.`;
      Object.assign(document.getElementById("pending-suggestions"), { hidden: !count, textContent });
      publishDialog.open();
    },
  };
}
