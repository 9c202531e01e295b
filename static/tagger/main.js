// The tagger's entry point: creates its components and connects them.

import { initAnnouncer } from "./announcer.js";
import { makeCommands, STRUCTURE_COMMANDS } from "./commands.js";
import { makeDialogCommands } from "./dialogs.js";
import { Editor } from "./editor.js";
import { initExamples } from "./examples.js";
import { Hints } from "./hints.js";
import { initKeyboard } from "./keyboard.js";
import { initPointer } from "./pointer.js";
import { Saver } from "./saver.js";
import { initStatus } from "./status.js";
import { TextView } from "./text.js";
import { initToolbar } from "./toolbar.js";

const config = JSON.parse(document.getElementById("tagger-config").textContent);
const editor = new Editor(config.sentences, config.types);
const hints = new Hints(editor, config);
const saver = new Saver(editor, config);
const view = new TextView(document.getElementById("text"), editor, hints);

const commands = makeCommands(editor, hints);
const allCommands = {
  ...commands,
  ...makeDialogCommands({ view, editor, hints, saver, commands, config }),
  ...initExamples(view, editor, config),
};

function runCommand(name, ...args) {
  const before = editor.selection;
  const revertMessage = STRUCTURE_COMMANDS.has(name) ? commands.revertClick() : undefined;
  document.getElementById("command-message").textContent = allCommands[name](...args) ?? revertMessage ?? "";
  if (editor.selection.row !== before.row || editor.selection.head !== before.head) view.scrollToSelection();
}

initStatus(editor, saver);
await saver.resume();
initPointer(view, editor, runCommand);
initKeyboard(view, editor, runCommand);
initToolbar(view, editor, hints, runCommand);
initAnnouncer(view, editor, hints);
view.focus();
