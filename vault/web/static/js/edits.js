// Edits as diffs, for the history and for reviews.

import { getFirst } from "./api.js";
import { h } from "./dom.js";
import { calendarDay, fileName, KINDS } from "./format.js";
import { counted, t } from "./i18n.js";
import { fileLabel, quotation, textButton } from "./parts.js";
import { link } from "./router.js";

const MORE_AT_ONCE = 200;
const ACTIONS = { add: t("Add"), forget: t("Remove"), update: t("Change"), move: t("Move") };
const ELEMENTS = { same: "span", removed: "del", added: "ins" };
const FIELDS = {
  kind: t("Kind"),
  file: t("File"),
  owner: t("Written by"),
  heading: t("Heading"),
  importance: t("Importance"),
  pinned: t("Pinned"),
  title: t("Title"),
  tags: t("Tags"),
  cues: t("Cues"),
  guards: t("Guards"),
  paths: t("Paths"),
  done: t("Finished"),
  until: t("Ends on"),
  not_secret: t("No secret"),
  keywords: t("Keywords"),
  context: t("Context"),
  key: t("Key"),
  links: t("Links"),
};

/** Remembers which changes or reviews under `path` were unfolded, so that they stay so when fetched again. */
export function unfolding(path, refresh) {
  const wanted = new Map();
  return {
    more(group) {
      wanted.set(group.id, group.edits.length + MORE_AT_ONCE);
      refresh();
    },
    applied: (groups) =>
      Promise.all(
        groups.map(async (group) =>
          wanted.has(group.id)
            ? { ...group, edits: await getFirst(wanted.get(group.id), `${path}/${group.id}/edits`) }
            : group,
        ),
      ),
  };
}

/** The edits of a change or a review. `control` may give a button for an edit. */
export function editList({ edits, size }, onMore, control = () => null) {
  const unseen = size - edits.length;
  return h(
    "ul.edits",
    edits.map((edit) => editItem(edit, control(edit))),
    unseen > 0 && h("li.unseen", textButton(counted(unseen, "Show {n} more edit", "Show {n} more edits"), onMore)),
  );
}

function editItem({ action, before, after, diff, undone, exists }, control) {
  const entry = after ?? before;
  const file = fileLabel(entry.file);
  const address = entry.file === "skills" ? link("skills") : link("memories", { id: entry.id });
  return h(
    "li.edit",
    { "data-action": action, "data-undone": undone },
    h("span.verb", ACTIONS[action]),
    h(
      "div",
      h(
        "p.diff",
        { dir: "auto" },
        diff.map(([kind, text]) => h(ELEMENTS[kind], text)),
      ),
      before && after && changedFields(before, after),
      after?.quote && after.quote !== before?.quote && quotation(after),
    ),
    h(
      ".edit-side",
      undone && h("span.badge", t("Undone")),
      file,
      exists && h("a", { href: address }, t("Open")),
      control,
    ),
  );
}

function changedFields(before, after) {
  return Object.entries(FIELDS).map(([name, label]) => {
    const [old, now] = [before, after].map((entry) => shown(name, entry[name]));
    // Whoever rewords a memory becomes its writer, which needs no line of its own.
    const isImplied = name === "owner" && before.text !== after.text;
    return old !== now && !isImplied && h("p.changed-field", `${label} `, h("del", old), " → ", h("ins", now));
  });
}

function shown(name, value) {
  if (name === "kind") return KINDS[value];
  if (name === "owner") return value === "auto" ? t("Agent") : t("You");
  if (name === "file") return fileName(value);
  if (name === "until" && value) return calendarDay(value);
  if (typeof value === "boolean") return value ? t("yes") : t("no");
  return (Array.isArray(value) ? value.join(", ") : String(value ?? "")) || t("none");
}
