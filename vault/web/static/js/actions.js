// Changing the vault: one write at a time, then a word about it and a fresh page.

import { send } from "./api.js";
import { confirmed } from "./dialog.js";
import { h } from "./dom.js";
import { counted, said, t } from "./i18n.js";
import { toast } from "./toast.js";

export const writes = new EventTarget();
let queue = Promise.resolve();

export function write(method, path, body) {
  const done = queue.then(() => send(method, path, body));
  queue = done.catch(() => {}).then(() => writes.dispatchEvent(new Event("done")));
  return done;
}

/** A write whose failure goes to a toast. It gives the answer, or null if it failed. */
export async function act(method, path, body, message) {
  try {
    const answer = await write(method, path, body);
    if (message) announce(message, answer.change);
    return answer;
  } catch (error) {
    toast(error.message, { failed: true });
    return null;
  }
}

export function announce(message, change) {
  toast(message, change ? { action: t("Undo"), onAction: () => undo(change) } : {});
}

export async function undo(change, entry = "") {
  if (await act("POST", `history/${change}/undo`, { entry }))
    toast(t("Undone"), { action: t("Redo"), onAction: () => redo(change, entry), key: "r" });
}

export async function redo(change, entry = "") {
  if (await act("POST", `history/${change}/redo`, { entry }))
    toast(t("Redone"), { action: t("Undo"), onAction: () => undo(change, entry) });
}

export function keepAsOwn(entry) {
  const message = t("Kept. It is now yours, so the agent cannot change it.");
  return act("POST", `${entryPath(entry)}/keep`, { expect: entry.text }, message);
}

export function forget(entry) {
  return act("DELETE", entryPath(entry), { expect: entry.text }, t("Deleted"));
}

/** Purge entries, about which there may be `remarks`; whether that was done. */
export function erase(ids, remarks = "") {
  const question = counted(ids.length, "Erase this memory for good?", "Erase {n} memories for good?");
  return purge(question, "DELETE", "selection", { ids, purge: true }, remarks);
}

/** A write that erases for good, once the person has confirmed it; whether it was made. */
export async function purge(question, method, path, body, remarks = "") {
  const consequence = t("The text also leaves the history and the past turns that hold it. This cannot be undone.");
  const warning = [remarks && h("strong.remarks", remarks), consequence];
  const answer = (await confirmed(question, warning, t("Erase"))) && (await act(method, path, body));
  if (answer) toast(`${t("Erased for good.")} ${said(answer.note)}`, { stays: Boolean(answer.note) });
  return Boolean(answer);
}

export function entryPath(entry) {
  return `entries/${encodeURIComponent(entry.id)}`;
}
