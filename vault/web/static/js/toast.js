// One short message at a time, at the foot of the page.

import { fill, h } from "./dom.js";
import { t } from "./i18n.js";
import { button, iconButton } from "./parts.js";

const SHOWN_MILLISECONDS = 10_000;

export const toasts = h(".toasts", { role: "status" });
let timer;

// A failure is about the view in which it happened.
addEventListener("hashchange", () => toasts.querySelector(".failed")?.remove());

/** At phone width a message would cover a form, so while one is in sight, messages stand below it. */
export function keepUncovered(form) {
  const watcher = new IntersectionObserver((changes) => {
    if (changes.at(-1).isIntersecting) form.after(toasts);
    else if (form.parentNode?.contains(toasts)) document.body.append(toasts);
  });
  if (matchMedia("(max-width: 760px)").matches) watcher.observe(form);
}

/** One that `stays`, as a failure does, waits to be dismissed; any other only while it is pointed at or has the focus. */
export function toast(message, { action, onAction, key = "u", failed, stays = failed } = {}) {
  const dismiss = () => fill(toasts);
  const fade = () => {
    if (toasts.matches(":hover, :focus-within")) timer = setTimeout(fade, SHOWN_MILLISECONDS);
    else dismiss();
  };
  const take = () => {
    dismiss();
    onAction();
  };
  clearTimeout(timer);
  if (!stays) timer = setTimeout(fade, SHOWN_MILLISECONDS);
  fill(
    toasts,
    h(
      failed ? ".toast.failed" : ".toast",
      h("span", message),
      action && button(action, take, { "data-shortcut": key, "aria-keyshortcuts": key }),
      iconButton("close", t("Dismiss"), dismiss),
    ),
  );
  if (failed) toasts.scrollIntoView({ block: "nearest" });
}
