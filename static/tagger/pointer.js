// Selection by mouse, touch or pen. Releasing the pointer applies the current tool.

export function initPointer(view, editor, runCommand) {
  let isDragging = false;

  view.element.addEventListener("pointerdown", (event) => {
    const position = view.getTokenPosition(event.target);
    if (!position || event.button !== 0) return;
    const { row, anchor } = editor.selection;
    editor.select(position.row, event.shiftKey && row === position.row ? anchor : position.index, position.index);
    isDragging = true;
  });

  addEventListener("pointermove", ({ clientX, clientY }) => {
    if (!isDragging) return;
    // Touch events always target the element that was touched first, so hit-test the coordinates.
    const position = view.getTokenPosition(document.elementFromPoint(clientX, clientY));
    const { row, anchor, head } = editor.selection;
    if (position?.row === row && position.index !== head) editor.select(row, anchor, position.index);
  });

  addEventListener("pointerup", ({ altKey, ctrlKey, metaKey }) => {
    if (isDragging && !(altKey || ctrlKey || metaKey)) runCommand("applyTool");
    isDragging = false;
  });

  // The browser cancels a touch that turns out to be a scroll.
  addEventListener("pointercancel", () => { isDragging = false; });
}
