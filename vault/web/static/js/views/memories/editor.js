// The form that writes a new memory or changes one in place.

import { announce, entryPath, write } from "../../actions.js";
import { get } from "../../api.js";
import { fill, h } from "../../dom.js";
import { draftsOf } from "../../drafts.js";
import { collision, draftForm, focusText } from "../../form.js";
import { fileKind, KINDS } from "../../format.js";
import { t } from "../../i18n.js";
import { button, field, notice, select } from "../../parts.js";
import { commandTrial, MEANINGS } from "./kinds.js";
import { placeFields, placeOf } from "./place.js";

const NEW = "";
const BY_LINE = ["cues", "guards", "paths"];
const IMPORTANCES = Array.from({ length: 10 }, (_, index) => [String(index + 1), String(index + 1)]);

/**
 * The editors that are open in one list. `draw` shows the list again, `refocus(id)` follows an editor's closing, and
 * `context()` gives what `editor` takes.
 */
export function listEditors({ draw, refocus, context = () => ({}) }) {
  const opened = new Map();

  function open(entry) {
    const id = entry?.id ?? NEW;
    const close = () => {
      opened.delete(id);
      draw();
      refocus(id);
    };
    if (!opened.has(id)) opened.set(id, editor(entry, { ...context(), close }));
    return opened.get(id);
  }

  return {
    edit(entry) {
      const form = open(entry);
      draw();
      focusText(form);
    },
    /** Open the drafts again whose entries are `wanted`. */
    resume(wanted = () => true) {
      for (const { subject } of Object.values(draftsOf("memory"))) if (wanted(subject)) open(subject);
    },
    of: (entry) => opened.get(entry.id),
    besides: (entries) =>
      [...opened].filter(([id]) => !entries.some((entry) => entry.id === id)).map(([, form]) => form),
  };
}

/** `entry` is null for a new memory, which starts out with the file and the tag of the `filters`. */
function editor(entry, { stats, filters = {}, keep, close }) {
  const initial = {
    text: entry?.text ?? "",
    kind: entry?.kind ?? filters.kind ?? "",
    // A hand-off's file goes with its project's, which is the one to choose.
    file: (entry?.file ?? (filters.file || "MEMORY")).replace(/^work\//, "projects/"),
    workspace: "",
    importance: String(entry?.importance ?? stats?.default_importance ?? 5),
    title: entry?.title ?? "",
    tags: entry?.tags.join(", ") ?? filters.tag ?? "",
    until: entry?.until ?? "",
    ...Object.fromEntries(BY_LINE.map((name) => [name, entry?.[name].join("\n") ?? ""])),
  };
  // The memory that the save goes onto, or null to add one.
  let target = entry;

  /** Only what was changed here is sent, so that it overwrites nothing else. */
  async function save(changed, values, vouched = {}) {
    // A new text may repeat a memory that is there, whose other fields then stay as they are.
    const added = entry
      ? values
      : { ...changed, text: values.text, kind: values.kind, file: values.file, tags: values.tags || undefined };
    const body = { ...asArguments(target ? changed : added, values), ...vouched };
    if (target && "text" in body) body.expect = target.text;
    if (target && entry) body.seen = Object.fromEntries(["tags", ...BY_LINE].map((name) => [name, entry[name]]));
    const answer = await (target ? write("PATCH", entryPath(target), body) : write("POST", "entries", body));
    keep?.(answer.entry);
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
  const form = draftForm({
    kind: "memory",
    id,
    subject: entry,
    label,
    initial,
    fields: (values) => fields(values, !entry),
    save,
    explain,
    close,
  });
  return h("li.editor", { "data-id": id }, form);
}

function fields(values, isNew) {
  const [file, ...aboutFile] = placeFields(values);
  const input = (name, attributes) => h("input", { name, value: values[name], ...attributes });
  const [kind, ...aboutKind] = kindFields(values, isNew);
  const placeholder = t("One fact, in Markdown if you like");
  return [
    h("textarea.main", { name: "text", dir: "auto", "aria-label": t("Memory"), placeholder }, values.text),
    h(
      ".fields",
      kind,
      file,
      field(t("Importance"), select(IMPORTANCES, values.importance, { name: "importance" })),
      field(t("Tags"), input("tags", { placeholder: t("work, travel") })),
      field(t("Ends on"), input("until", { type: "date", max: "9999-12-31" })),
    ),
    aboutFile,
    aboutKind,
    h(
      "details",
      { open: Boolean(values.cues || values.paths || values.title) },
      h("summary", t("Cues, paths and title")),
      field(
        t("Cues: things you might say when this matters, one on each line"),
        h("textarea", { name: "cues", dir: "auto", placeholder: t("add a dependency") }, values.cues),
      ),
      field(
        t("Paths: it comes with the files that match, one pattern on each line"),
        h("textarea.code", { name: "paths", placeholder: "src/billing/**", spellcheck: "false" }, values.paths),
      ),
      field(t("Title"), input("title", { placeholder: t("Optional") })),
    ),
  ];
}

/** The choice of kind, a line on what it means, and the guards while it is a rule. */
function kindFields(values, isNew) {
  const options = [...(isNew ? [["", t("Automatic")]] : []), ...Object.entries(KINDS)];
  const choice = select(options, values.kind, { name: "kind", onchange: explain });
  const meaning = h("p.hint.kind-meaning");
  const trial = commandTrial(() => guards.value.split("\n"));
  const guards = h(
    "textarea.code",
    { name: "guards", placeholder: "git push --force", spellcheck: "false", oninput: trial.retry },
    values.guards,
  );
  const ofRule = h(".guards", field(t("Guards: commands to hold once, one on each line"), guards), trial.element);

  function explain() {
    fill(meaning, MEANINGS[choice.value]);
    ofRule.hidden = choice.value !== "rule";
  }

  explain();
  return [field(t("Kind"), choice), meaning, ofRule];
}

function asArguments({ file, workspace, kind, tags, ...rest }, values) {
  const place = (file ?? workspace) !== undefined && placeOf(values);
  // Told nothing of the kind, a move to another project would make a note of a hand-off.
  const staysHandOff = values.kind === "hand-off" && place && place.file !== "ARCHIVE";
  if ((kind === "hand-off" || staysHandOff) && fileKind(placeOf(values).file ?? "projects") !== "projects")
    throw new Error(t("A hand-off belongs to a project: choose one as its file."));
  if (values.kind !== "rule") delete rest.guards;
  for (const name of BY_LINE) if (name in rest) rest[name] = rest[name].split("\n");
  return {
    ...rest,
    ...place,
    ...((kind || staysHandOff) && { kind: values.kind }),
    ...(tags !== undefined && { tags: [tags] }),
  };
}

function outcome({ entry, change }, isNew) {
  if (!change) return isNew ? t("That memory is there already") : t("Nothing has changed");
  return entry.file.endsWith(".overflow") ? t("Saved in the overflow, as Hermes's file is full") : t("Saved");
}
