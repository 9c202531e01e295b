// The tool picker, command buttons and option checkboxes above the text.

import { tryStorage } from "./backup.js";
import { formatCount, formatType } from "./format.js";
import { SHORTCUTS } from "./keyboard.js";

const OPTIONS_BY_CHECKBOX_ID = { suggest: "showsSuggestions", "show-pos": "showsPos" };

export function initToolbar(view, editor, hints, runCommand) {
  const getButton = (command) => document.querySelector(`[data-command="${command}"]`);
  const tools = [
    ...editor.types.map(({ name, colour }, index) => ({
      title: formatType(name), colour, key: index < 9 && index + 1, options: { tool: "label", type: name },
    })),
    { title: "Erase", options: { tool: "erase" } },
    { title: "Select", options: { tool: "select" } },
  ];
  for (const tool of tools) {
    const element = (tool.element = document.createElement("button"));
    element.className = tool.colour ?? "";
    element.textContent = tool.title;
    if (tool.key) element.setAttribute("aria-keyshortcuts", tool.key);
    element.addEventListener("click", () => {
      editor.setOptions(tool.options);
      view.focus();
    });
  }
  document.getElementById("tool-picker").append(...tools.map(({ element }) => element));

  for (const element of document.querySelectorAll("[data-command]")) {
    const { command } = element.dataset;
    const [key, description] = SHORTCUTS[command] ?? [];
    if (key) element.title = `${description} (${key})`;
    element.addEventListener("click", () => {
      view.focus();
      runCommand(command);
    });
  }

  const checkboxes = Object.entries(OPTIONS_BY_CHECKBOX_ID)
    .map(([id, option]) => ({ checkbox: document.getElementById(id), option, key: `nerboard:${option}` }))
    .filter(({ checkbox }) => checkbox);
  for (const { checkbox, option, key } of checkboxes) {
    checkbox.addEventListener("change", () => {
      tryStorage(() => localStorage.setItem(key, checkbox.checked));
      editor.setOptions({ [option]: checkbox.checked });
    });
  }

  function updateToolbar() {
    for (const { element, options } of tools) {
      element.ariaPressed = Object.entries(options).every(([name, value]) => editor[name] === value);
    }
    for (const { checkbox, option } of checkboxes) checkbox.checked = editor[option];
    getButton("undo").disabled = !editor.canUndo;
    getButton("redo").disabled = !editor.canRedo;
    const count = hints.suggestionCount;
    Object.assign(getButton("acceptAllSuggestions"), { hidden: !count, textContent: `Accept ${formatCount(count, "suggestion")}` });
    const isPosPending = editor.showsPos && editor.sentences.some((sentence) => hints.get(sentence)?.pos === null);
    document.getElementById("pos-pending").hidden = !isPosPending;
  }
  for (const event of ["change", "options"]) editor.addEventListener(event, updateToolbar);
  hints.addEventListener("change", updateToolbar);
  editor.setOptions(Object.fromEntries(checkboxes.map(({ option, key }) => [option, tryStorage(() => localStorage.getItem(key)) === "true"])));
}
