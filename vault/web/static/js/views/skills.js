// The procedures that the agent has learned.

import { act } from "../actions.js";
import { get, inOrder } from "../api.js";
import { fill, h, prose, remembering } from "../dom.js";
import { timeElement } from "../format.js";
import { t } from "../i18n.js";
import { empty, firstClickOnly, heading, iconButton, ownerLabel } from "../parts.js";

export function open() {
  const list = h(".stack");
  const cards = remembering(card, (skill) => skill.name);
  const nothing = () =>
    empty(
      "skills",
      t("No skills yet"),
      t("When your agent works out a procedure that is worth repeating, it is kept here."),
    );
  return {
    element: h(
      ".narrow",
      heading(t("Skills"), t("Procedures that the agent has learned. To reword one, edit skills.json.")),
      list,
    ),
    refresh: inOrder(
      () => get("skills"),
      (skills) => fill(list, skills.length ? cards(skills) : nothing()),
    ),
  };
}

function card(skill) {
  const remove = firstClickOnly(() => act("DELETE", `skills/${encodeURIComponent(skill.name)}`, {}, t("Deleted")));
  return h(
    "article.sheet.card.skill",
    h("header", h("h2", skill.name), iconButton("remove", t("Delete {name}", { name: skill.name }), remove)),
    h("p", { dir: "auto" }, skill.description),
    skill.when_to_use && h("p.when", { dir: "auto" }, t("Used when: {when}", { when: skill.when_to_use })),
    prose(skill.html),
    h("p.facts", ownerLabel(skill.owner), skill.updated > 0 && timeElement(skill.updated)),
  );
}
