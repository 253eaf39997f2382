// Questions that must be answered before the page goes on.

import { h } from "./dom.js";
import { t } from "./i18n.js";
import { button } from "./parts.js";

/** Gives the values of the named fields in `content`, or null if the person cancels. */
export function ask(title, content, yes, { isDanger = false, no = t("Cancel") } = {}) {
  let answer = null;
  const onsubmit = (event) => {
    event.preventDefault();
    answer = Object.fromEntries(new FormData(event.target));
    dialog.close();
  };
  const buttons = h(
    ".buttons",
    button(no, () => dialog.close(), { autofocus: isDanger }),
    h(isDanger ? "button.button.danger" : "button.button.primary", yes),
  );
  const dialog = h(
    "dialog.sheet",
    { "aria-label": title },
    h("form", { onsubmit }, h("h2", title), content, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(answer);
    }),
  );
}

/** Whether the person wants something that can't be taken back. */
export async function confirmed(title, consequence, yes, no = undefined) {
  return Boolean(await ask(title, h("p", consequence), yes, { isDanger: true, no }));
}
