// Changing the vault: one write at a time, then a word about it and a fresh page.

import { send } from "./api.js";
import { t } from "./i18n.js";
import { toast } from "./toast.js";

export const writes = new EventTarget();
let queue = Promise.resolve();

export function write(method, path, body) {
  const done = queue.then(() => send(method, path, body));
  queue = done.catch(() => {}).then(() => writes.dispatchEvent(new Event("done")));
  return done;
}

/** A write whose outcome, good or bad, goes to a toast. */
export async function act(method, path, body, message) {
  try {
    const answer = await write(method, path, body);
    if (message) announce(message, answer.change);
  } catch (error) {
    toast(error.message, { failed: true });
  }
}

export function announce(message, change) {
  toast(message, change ? { action: t("Undo"), onAction: () => undo(change) } : {});
}

export function undo(change, entry = "") {
  return act("POST", `history/${change}/undo`, { entry }, t("Undone"));
}

export function entryPath(entry) {
  return `entries/${encodeURIComponent(entry.id)}`;
}
