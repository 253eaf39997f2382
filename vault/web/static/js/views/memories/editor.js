// The form that writes a new memory or changes one in place.

import { announce, entryPath, write } from "../../actions.js";
import { get } from "../../api.js";
import { h } from "../../dom.js";
import { collision, draftForm } from "../../form.js";
import { t } from "../../i18n.js";
import { button, field, notice, select } from "../../parts.js";
import { placeFields, placeOf } from "./place.js";

export const NEW = "";
const IMPORTANCES = Array.from({ length: 10 }, (_, index) => [String(index + 1), String(index + 1)]);

/** `entry` is null for a new memory, which starts out with the file and the tag of the `filters`. */
export function editor(entry, { stats, filters, keep, close }) {
  const initial = {
    text: entry?.text ?? "",
    file: entry?.file ?? (filters.file || "MEMORY"),
    workspace: "",
    importance: String(entry?.importance ?? stats?.default_importance ?? 5),
    title: entry?.title ?? "",
    tags: entry?.tags.join(", ") ?? filters.tag ?? "",
    until: entry?.until ?? "",
    cues: entry?.cues.join("\n") ?? "",
  };
  // The memory that the save goes onto, or null to add one.
  let target = entry;

  /** Only what was changed here is sent, so that it overwrites nothing else. */
  async function save(changed, values, vouched = {}) {
    // A new text may repeat a memory that is there, whose other fields then stay as they are.
    const added = entry
      ? values
      : { ...changed, text: values.text, file: values.file, tags: values.tags || undefined };
    const body = { ...asArguments(target ? changed : added, values), ...vouched };
    if (target && "text" in body) body.expect = target.text;
    if (target && entry) body.seen = { tags: entry.tags, cues: entry.cues };
    const answer = await (target ? write("PATCH", entryPath(target), body) : write("POST", "entries", body));
    keep(answer.entry);
    announce(outcome(answer, !entry), answer.change);
  }

  async function explain(error, { retry, discard }) {
    const saveOnto = (other) => () => {
      target = other;
      retry();
    };
    if (error.kind === "SecretRefused")
      return notice(
        t(
          "This looks like a secret, and memories are plain text that models read. Write where it is kept instead.",
        ),
        button(t("It is no secret: save it"), () => retry((...given) => save(...given, { not_secret: true }))),
      );
    if (target && error.status === 404)
      return notice(
        t("This memory was deleted while you were editing it."),
        button(t("Add it again"), saveOnto(null)),
      );
    const current = target && error.status === 409 && (await get(entryPath(target)).catch(() => null));
    if (!current || current.text === target.text) return null;
    return collision(current.text, [form.elements.text], { keep: discard, overwrite: saveOnto(current) });
  }

  const id = entry?.id ?? NEW;
  const label = entry ? t("Edit") : t("New memory");
  const form = draftForm({ kind: "memory", id, subject: entry, label, initial, fields, save, explain, close });
  return h("li.editor", { "data-id": id }, form);
}

function fields(values) {
  const [file, ...aboutFile] = placeFields(values);
  const input = (name, attributes) => h("input", { name, value: values[name], ...attributes });
  const placeholder = t("One fact, in Markdown if you like");
  return [
    h("textarea.main", { name: "text", dir: "auto", "aria-label": t("Memory"), placeholder }, values.text),
    h(
      ".fields",
      file,
      field(t("Importance"), select(IMPORTANCES, values.importance, { name: "importance" })),
      field(t("Tags"), input("tags", { placeholder: t("work, travel") })),
      field(t("Ends on"), input("until", { type: "date", max: "9999-12-31" })),
    ),
    aboutFile,
    h(
      "details",
      { open: Boolean(values.cues || values.title) },
      h("summary", t("Cues and title")),
      field(
        t("Cues: things you might say when this matters, one on each line"),
        h("textarea", { name: "cues", dir: "auto", placeholder: t("add a dependency") }, values.cues),
      ),
      field(t("Title"), input("title", { placeholder: t("Optional") })),
    ),
  ];
}

function asArguments({ file, workspace, tags, cues, ...rest }, values) {
  return {
    ...rest,
    ...((file ?? workspace) !== undefined && placeOf(values)),
    ...(tags !== undefined && { tags: [tags] }),
    ...(cues !== undefined && { cues: cues.split("\n") }),
  };
}

function outcome({ entry, change }, isNew) {
  if (!change) return isNew ? t("That memory is there already") : t("Nothing has changed");
  return entry.file.endsWith(".overflow") ? t("Saved in the overflow, as Hermes's file is full") : t("Saved");
}
