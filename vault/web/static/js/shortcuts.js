// Single keys that stand for the control marked with `data-shortcut`.

export function listenForShortcuts() {
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.closest("input:not([type=checkbox]), textarea, select, dialog");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    if (press(event.key)) event.preventDefault();
  });
}

/** Whether a control answers to the key. */
export function press(key) {
  const control = document.querySelector(`[data-shortcut="${CSS.escape(key)}"]`);
  control?.focus();
  control?.click();
  return Boolean(control);
}
