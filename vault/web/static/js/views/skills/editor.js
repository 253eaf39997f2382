// The form that corrects a skill.

import { announce, write } from "../../actions.js";
import { get } from "../../api.js";
import { h } from "../../dom.js";
import { collision, draftForm } from "../../form.js";
import { t } from "../../i18n.js";
import { field, notice } from "../../parts.js";

export function skillPath(skill) {
  return `skills/${encodeURIComponent(skill.id)}`;
}

export function skillEditor(skill, close) {
  const initial = { content: skill.content, description: skill.description, when_to_use: skill.when_to_use };
  let expected = skill.content;

  async function save(changed) {
    const { change } = await write("PATCH", skillPath(skill), {
      ...changed,
      ...("content" in changed && { expect: expected }),
    });
    announce(change ? t("Saved") : t("Nothing has changed"), change);
  }

  async function explain(error, { retry, discard }) {
    if (error.kind === "SecretRefused")
      return notice(
        t("This looks like a secret, and skills are plain text that models read. Write where it is kept instead."),
      );
    const skills = error.status === 409 ? await get("skills").catch(() => []) : [];
    const current = skills.find(({ id, content }) => id === skill.id && content !== expected);
    const overwrite = () => {
      expected = current.content;
      retry();
    };
    return current && collision(current.content, form.elements.content, { keep: discard, overwrite });
  }

  const fields = (values) =>
    [
      [t("Steps"), "content"],
      [t("What it does"), "description"],
      [t("When to use it"), "when_to_use"],
    ].map(([label, name]) => field(label, h("textarea", { name, dir: "auto" }, values[name])));
  const label = t("Edit {name}", skill);
  const form = draftForm({
    kind: "skill",
    id: skill.id,
    subject: skill,
    label,
    initial,
    fields,
    save,
    explain,
    close,
  });
  return h("article.sheet.skill.editor", h("h2", skill.name), form);
}
