// The form that corrects a skill.

import { announce, write } from "../../actions.js";
import { get } from "../../api.js";
import { h } from "../../dom.js";
import { collision, draftForm } from "../../form.js";
import { t } from "../../i18n.js";
import { button, field, notice } from "../../parts.js";

const LABELS = { content: t("Steps"), description: t("What it does"), when_to_use: t("When to use it") };

export function skillPath(skill) {
  return `skills/${encodeURIComponent(skill.id)}`;
}

export function textsOf(skill, names = Object.keys(LABELS)) {
  return Object.fromEntries(names.map((name) => [name, skill[name]]));
}

export function skillEditor(skill, close) {
  const initial = textsOf(skill);
  // The skill that the save goes onto, or null to add one.
  let target = skill;
  let sent = [];

  /** Only what was changed here is sent, so that it overwrites nothing else. */
  async function save(changed, values) {
    const texts = target?.id === skill.id ? changed : values;
    sent = Object.keys(texts);
    const { change } = await (target
      ? write("PATCH", skillPath(target), { ...texts, expect: textsOf(target, sent) })
      : write("POST", "skills", { name: skill.name, ...texts }));
    announce(change ? t("Saved") : t("Nothing has changed"), change);
  }

  async function explain(error, { retry, discard }) {
    const saveOnto = (other) => () => {
      target = other;
      retry();
    };
    if (error.kind === "SecretRefused")
      return notice(
        t("This looks like a secret, and skills are plain text that models read. Write where it is kept instead."),
      );
    if (error.status === 404)
      return notice(
        t("This skill was deleted while you were editing it."),
        button(t("Add it again"), saveOnto(null)),
      );
    const skills = error.status === 409 ? await get("skills").catch(() => []) : [];
    const current = skills.find(({ id, name }) => (target ? id === target.id : name === skill.name));
    const clashing = current ? sent.filter((name) => current[name] !== target?.[name]) : [];
    if (!clashing.length) return null;
    const theirs = clashing.map((name) => current[name]).join("\n\n");
    const mine = clashing.map((name) => form.elements[name]);
    return collision(theirs, mine, { keep: discard, overwrite: saveOnto(current) });
  }

  const fields = (values) =>
    Object.entries(LABELS).map(([name, label]) => field(label, h("textarea", { name, dir: "auto" }, values[name])));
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
