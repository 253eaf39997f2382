// Edits as diffs, for the history and for reviews.

import { h } from "./dom.js";
import { fileName } from "./format.js";
import { counted, t } from "./i18n.js";
import { fileLabel, quotation } from "./parts.js";

const ACTIONS = { add: t("Add"), forget: t("Remove"), update: t("Change"), move: t("Move") };
const ELEMENTS = { same: "span", removed: "del", added: "ins" };
const FIELDS = {
  file: t("File"),
  importance: t("Importance"),
  pinned: t("Pinned"),
  title: t("Title"),
  tags: t("Tags"),
  keywords: t("Keywords"),
  context: t("Context"),
  key: t("Key"),
  links: t("Links"),
};

/** `control` may give a button for an edit. */
export function editList(edits, size = edits.length, control = () => null) {
  const unseen = size - edits.length;
  return h(
    "ul.edits",
    edits.map((edit) => editItem(edit, control(edit))),
    unseen > 0 && h("li.unseen", counted(unseen, "and {n} more edit", "and {n} more edits")),
  );
}

function editItem({ action, before, after, diff }, control) {
  const entry = after ?? before;
  return h(
    "li.edit",
    { "data-action": action },
    h("span.verb", ACTIONS[action]),
    h(
      "div",
      h(
        "p.diff",
        { dir: "auto" },
        diff.map(([kind, text]) => h(ELEMENTS[kind], text)),
      ),
      before && after && changedFields(before, after),
      after?.quote && after.quote !== before?.quote && quotation(after.quote),
    ),
    h(".edit-side", fileLabel(entry.file), control),
  );
}

function changedFields(before, after) {
  return Object.entries(FIELDS).map(([name, label]) => {
    const [old, now] = [before, after].map((entry) => shown(name, entry[name]));
    return old !== now && h("p.changed-field", `${label} `, h("del", old), " → ", h("ins", now));
  });
}

function shown(name, value) {
  if (name === "file") return fileName(value);
  if (name === "pinned") return value ? t("yes") : t("no");
  return (Array.isArray(value) ? value.join(", ") : String(value)) || t("none");
}
