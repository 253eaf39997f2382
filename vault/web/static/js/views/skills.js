// The procedures that the agent has learned.

import { act } from "../actions.js";
import { get, inOrder } from "../api.js";
import { fill, focusTarget, h, prose, remembering } from "../dom.js";
import { draftsOf } from "../drafts.js";
import { focusText } from "../form.js";
import { timeElement } from "../format.js";
import { t } from "../i18n.js";
import { empty, firstClickOnly, heading, iconButton, ownerLabel } from "../parts.js";
import { skillEditor, skillPath, textsOf } from "./skills/editor.js";

export function open() {
  let skills = null;
  const editors = new Map();
  const list = h(".stack");
  const cards = remembering((skill) => card(skill, edit));

  function openEditor(skill) {
    const close = () => {
      editors.delete(skill.id);
      draw();
      focusTarget(list, `edit ${skill.id}`)?.focus();
    };
    editors.set(skill.id, skillEditor(skill, close));
  }

  function edit(skill) {
    openEditor(skill);
    draw();
    focusText(editors.get(skill.id));
  }

  function draw(fetched = skills) {
    skills = fetched;
    const unlisted = [...editors].filter(([id]) => !skills?.some((skill) => skill.id === id));
    const listed = cards(skills ?? []).map((element, place) => editors.get(skills[place].id) ?? element);
    fill(list, [...new Map(unlisted).values()], listed, skills?.length === 0 && !editors.size && nothing());
  }

  for (const { subject } of Object.values(draftsOf("skill"))) openEditor(subject);
  return {
    element: h(
      ".narrow",
      heading(t("Skills"), t("Procedures that the agent has learned. Correct any step.")),
      list,
    ),
    refresh: inOrder(() => get("skills"), draw),
  };
}

function nothing() {
  return empty(
    "skills",
    t("No skills yet"),
    t("When your agent works out a procedure that is worth repeating, it is kept here."),
  );
}

function card(skill, edit) {
  const remove = firstClickOnly(() => act("DELETE", skillPath(skill), { expect: textsOf(skill) }, t("Deleted")));
  return h(
    "article.sheet.card.skill",
    h(
      "header",
      h("h2", skill.name),
      iconButton("edit", t("Edit {name}", skill), () => edit(skill), { "data-focus": `edit ${skill.id}` }),
      iconButton("remove", t("Delete {name}", skill), remove),
    ),
    h("p", { dir: "auto" }, skill.description),
    skill.when_to_use && h("p.when", { dir: "auto" }, t("Used when: {when}", { when: skill.when_to_use })),
    prose(skill.html),
    h("p.facts", ownerLabel(skill.owner), skill.updated > 0 && timeElement(skill.updated)),
  );
}
