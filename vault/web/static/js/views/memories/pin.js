// Pinning, and saying what comes of it.

import { act, announce, entryPath } from "../../actions.js";
import { fileKind, fileName } from "../../format.js";
import { t } from "../../i18n.js";
import { toast } from "../../toast.js";

const AGENTS_SOURCES = ["learn", "tool", "consolidate", "hermes"];
const LEFT_OUT = {
  archived: t("Pinned, but sessions will not start with it while it is archived."),
  ended: t("Pinned, but sessions will not start with it, as its end date has passed."),
  too_long: t("Pinned, but it is longer than the whole opener, so sessions will not start with it. Shorten it."),
  no_room: t("Pinned, but there is no room for it in the opener. Shorten it, or unpin another."),
};

export function pinHint(entry) {
  if (entry.pinned) return t("Unpin");
  if (entry.archived) return t("Pin. It joins the opener only once it is out of the archive");
  return entry.owner === "auto" ? t("Pin to the opener, which also makes it yours") : t("Pin to the opener");
}

export async function togglePin(entry) {
  const answer = await act("PATCH", entryPath(entry), { pinned: !entry.pinned });
  if (!answer) return;
  if (entry.pinned) {
    const wasAgents = entry.owner === "human" && AGENTS_SOURCES.includes(entry.source);
    announce(
      wasAgents ? t("Unpinned. It stays yours, so the agent cannot change it.") : t("Unpinned"),
      answer.change,
    );
    return;
  }
  const message = [
    LEFT_OUT[answer.outlook] ?? whereItShows(entry),
    entry.owner === "auto" ? t("It is now yours, so the agent cannot change it.") : "",
  ].join(" ");
  if (answer.outlook === "archived")
    toast(message, { action: t("Restore"), onAction: () => restore(entry), key: "r" });
  else announce(message, answer.change);
}

export function restore(entry) {
  return act("PATCH", entryPath(entry), { file: entry.home }, t("Moved to {file}", { file: fileName(entry.home) }));
}

function whereItShows({ home }) {
  const name = fileName(home);
  if (fileKind(home) === "projects") return t("Pinned. Sessions in {name} start with it.", { name });
  if (fileKind(home) === "people") return t("Pinned. Sessions with {name} start with it.", { name });
  return t("Pinned. Every session starts with it.");
}
