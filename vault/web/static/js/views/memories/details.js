// All that is known about one memory, and what is seldom done with it.

import { act, entryPath, erase, keepAsOwn } from "../../actions.js";
import { h } from "../../dom.js";
import { dateAndTime, fileKind, fileName, linkedPath, sourceName } from "../../format.js";
import { t } from "../../i18n.js";
import { entryLink, sessionLink, textButton } from "../../parts.js";
import { link } from "../../router.js";
import { commandTrial, MEANINGS, occasionList } from "./kinds.js";
import { restore } from "./pin.js";

export function details(entry, keep) {
  const rows = [
    [t("Kind"), meaning(entry)],
    [t("Occasions"), occasionList(entry)],
    [t("Cues"), cues(entry)],
    [t("Secret"), secret(entry)],
    [t("Links"), entry.linked.length > 0 && entry.linked.map((other) => entryLink(other))],
    [t("Source"), sourceName(entry.source)],
    [t("Session"), sessionLink(entry.learned_in, entry.learned_in)],
    [t("Only for session"), entry.session],
    [t("Context"), entry.context],
    [t("Keywords"), entry.keywords.join(", ")],
    [t("Created"), entry.created > 0 && dateAndTime(entry.created)],
    [t("Last used"), entry.writable && dateAndTime(entry.last_used)],
    [t("File"), h("code", entry.writable ? `${entry.file}.md` : linkedPath(entry))],
    [t("Key"), entry.key && h("code", entry.key)],
    ["ID", h("code", entry.id)],
  ];
  const restoring = () => keep(entry) && restore(entry);
  return h(
    ".entry-details",
    h(
      "dl",
      rows.map(([label, value]) => value && [h("dt", label), h("dd", value)]),
    ),
    entry.guards.length > 0 && commandTrial(() => entry.guards, entry.id).element,
    h(
      ".links",
      h("a", { href: link("agent", { entry: entry.id, project: entry.project }) }, t("Why is it not recalled?")),
      entry.writable && [
        h("a", { href: link("history", { entry: entry.id }) }, t("See its history")),
        entry.archived && textButton(t("Restore to {file}", { file: fileName(entry.home) }), restoring),
        textButton(t("Erase for good"), () => erase([entry.id]), { class: "text-button danger" }),
      ],
    ),
  );
}

function meaning(entry) {
  if (entry.kind !== "rule" || entry.authority === "instruction") return MEANINGS[entry.kind];
  const canBeOwn = entry.writable && fileKind(entry.home) !== "people";
  return [
    t("These are not known to be your words, so it is no instruction and holds no command."),
    " ",
    canBeOwn && textButton(t("Make it my rule"), () => keepAsOwn(entry)),
  ];
}

function cues(entry) {
  if (!entry.cues.length) return entry.writable && t("None yet. They help it come up when your words differ.");
  return h(
    ".cues",
    entry.cues.map((cue) => h("span", { dir: "auto" }, cue)),
  );
}

function secret(entry) {
  const vouch = (isHarmless, label) =>
    entry.writable &&
    textButton(label, () => act("PATCH", entryPath(entry), { not_secret: isHarmless }, t("Saved")));
  if (entry.masked)
    return [t("Part of it looks like one, so models get it masked."), " ", vouch(true, t("It is no secret"))];
  return entry.not_secret && [t("You said that it holds none."), " ", vouch(false, t("Take that back"))];
}
