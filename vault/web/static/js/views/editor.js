// The form that writes a new memory or changes one in place.

import { announce, entryPath, write } from "../actions.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { fileName } from "../format.js";
import { t } from "../i18n.js";
import { button, field, notice, primaryButton, select } from "../parts.js";

const IMPORTANCES = Array.from({ length: 10 }, (_, index) => [index + 1, String(index + 1)]);

/** `entry` is null for a new memory, which starts out in `file`. */
export function editor(entry, { stats, file, close }) {
  const start = entry ?? {
    text: "",
    title: "",
    tags: [],
    file: file || "MEMORY",
    importance: stats?.default_importance,
  };
  const files = new Set(["USER", "MEMORY", ...(stats?.projects ?? []), start.file, "ARCHIVE"]);
  const controls = {
    text: h(
      "textarea",
      { dir: "auto", "aria-label": t("Memory"), placeholder: t("One fact, in Markdown if you like") },
      start.text,
    ),
    file: select(
      [...files].map((name) => [name, fileName(name)]),
      start.file,
    ),
    importance: select(IMPORTANCES, start.importance ?? 5),
    title: h("input", { value: start.title, placeholder: t("Optional") }),
    tags: h("input", { value: start.tags.join(", "), placeholder: t("work, travel") }),
  };
  const values = () => Object.entries(controls).map(([name, control]) => [name, control.value]);
  const initial = Object.fromEntries(values());
  const changed = () => values().filter(([name, value]) => value !== initial[name]);
  const trouble = h(".editor-trouble", { role: "alert" });
  let isSaving = false;

  /** Only what was changed here is sent, so that it overwrites nothing else. */
  async function save(onto) {
    if (isSaving) return;
    // A new text may repeat a memory that is there, whose other fields then stay as they are.
    const always = entry ? values() : values().filter(([name]) => name === "text" || name === "file");
    const body = Object.fromEntries(onto ? changed() : [...changed(), ...always]);
    if ("tags" in body) body.tags = [body.tags];
    if (onto && "text" in body) body.expect = onto.text;
    isSaving = true;
    try {
      const { change } = await (onto ? write("PATCH", entryPath(onto), body) : write("POST", "entries", body));
      announce(change ? t("Saved") : t("Nothing has changed"), change);
      close();
    } catch (error) {
      fill(trouble, await explain(error));
    }
    isSaving = false;
  }

  async function explain(error) {
    if (entry && error.status === 404) {
      return notice(
        h("p", t("This memory was deleted while you were editing it.")),
        button(t("Add it again"), () => save(null)),
      );
    }
    const current = entry && error.status === 409 && (await get(entryPath(entry)).catch(() => null));
    return current ? collision(current) : notice(error.message);
  }

  function collision(current) {
    const mine = h("p.said", { dir: "auto" }, controls.text.value);
    controls.text.oninput = () => fill(mine, controls.text.value);
    return notice(
      h("p", t("This memory changed while you were editing it. Nothing was overwritten.")),
      h(
        ".versions",
        h(
          "section",
          h("h3", t("Now in the file")),
          h("p.said", { dir: "auto" }, current.text),
          button(t("Keep this one"), close),
        ),
        h(
          "section",
          h("h3", t("Your version")),
          mine,
          button(t("Save mine instead"), () => save(current)),
        ),
      ),
    );
  }

  function onkeydown(event) {
    if (event.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) onsubmit(event);
    if (event.key === "Escape" && (!changed().length || confirm(t("Discard your changes?")))) close();
  }

  function onsubmit(event) {
    event.preventDefault();
    save(entry);
  }

  const form = h(
    "form",
    { "aria-label": entry ? t("Edit") : t("New memory"), onsubmit, onkeydown },
    controls.text,
    trouble,
    h(
      ".fields",
      field(t("File"), controls.file),
      field(t("Importance"), controls.importance),
      field(t("Title"), controls.title),
      field(t("Tags"), controls.tags),
    ),
    h(
      ".buttons",
      primaryButton(t("Save"), null, { type: "submit" }),
      button(t("Cancel"), close),
      h("span.hint", t("Ctrl or ⌘ + Enter saves")),
    ),
  );
  return {
    element: h("li.editor", form),
    isChanged: () => changed().length > 0,
    focus() {
      controls.text.focus();
      controls.text.selectionStart = controls.text.value.length;
    },
  };
}
