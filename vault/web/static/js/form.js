// What the editors of memories and skills share: the draft, the keys, and a save that fails.

import { confirmed } from "./dialog.js";
import { fill, h } from "./dom.js";
import { draftsOf, keepDraft } from "./drafts.js";
import { t } from "./i18n.js";
import { button, notice, primaryButton } from "./parts.js";
import { keepUncovered } from "./toast.js";

/**
 * `initial` has a string for each named field, and `fields(values)` builds them, the main text first.
 * `save(changed, values)` throws if it fails, and `explain(error, retry)` may then give something better to show.
 */
export function draftForm({ kind, id, subject, label, initial, fields, save, explain, close }) {
  const trouble = h(".editor-trouble", { role: "alert" });
  const values = () => Object.fromEntries(Object.keys(initial).map((name) => [name, form.elements[name].value]));
  const changed = () => Object.fromEntries(Object.entries(values()).filter(([name, now]) => now !== initial[name]));
  const isChanged = () => Object.keys(changed()).length > 0;
  let isSaving = false;

  function discard() {
    keepDraft(kind, id, null);
    close();
  }

  async function cancel() {
    const question = [t("Discard your changes?"), t("What you typed here is not saved."), t("Discard")];
    if (!isChanged() || (await confirmed(...question, t("Keep editing")))) discard();
  }

  async function submit(how = save) {
    if (isSaving) return;
    isSaving = true;
    try {
      await how(changed(), values());
      discard();
    } catch (error) {
      fill(trouble, (await explain(error, { retry: submit, discard })) || notice(error.message));
      trouble.scrollIntoView({ block: "nearest" });
    }
    isSaving = false;
  }

  function onkeydown(event) {
    if (event.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    else if (event.key === "Escape") cancel();
    else return;
    event.preventDefault();
  }

  function onsubmit(event) {
    event.preventDefault();
    submit();
  }

  const oninput = () => keepDraft(kind, id, isChanged() && { subject, values: changed() });
  const form = h(
    "form",
    { "aria-label": label, onsubmit, onkeydown, oninput },
    fields({ ...initial, ...draftsOf(kind)[id]?.values }),
    trouble,
    h(
      ".buttons",
      primaryButton(t("Save"), null, { type: "submit" }),
      button(t("Cancel"), cancel),
      h("span.hint", t("Ctrl or ⌘ + Enter saves")),
    ),
  );
  keepUncovered(form);
  return form;
}

/** Both versions of a text that changed while it was being edited in the fields `mine`. */
export function collision(theirs, mine, { keep, overwrite }) {
  const typed = () => mine.map((input) => input.value).join("\n\n");
  const own = h("p.said", { dir: "auto" }, typed());
  for (const input of mine) input.oninput = () => fill(own, typed());
  return notice(
    h("p", t("This changed while you were editing it. Nothing was overwritten.")),
    h(
      ".versions",
      h(
        "section",
        h("h3", t("Now in the file")),
        h("p.said", { dir: "auto" }, theirs),
        button(t("Keep this one"), keep),
      ),
      h("section", h("h3", t("Your version")), own, button(t("Save mine instead"), overwrite)),
    ),
  );
}

export function focusText(editor) {
  const text = editor.querySelector("textarea");
  text.focus();
  text.selectionStart = text.value.length;
}
