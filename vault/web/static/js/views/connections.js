// What the vault is connected with: other machines, projects, linked files and a gateway's people.

import { act } from "../actions.js";
import { get, inOrder } from "../api.js";
import { confirmed } from "../dialog.js";
import { fill, h, remembering } from "../dom.js";
import { day } from "../format.js";
import { counted, said, t } from "../i18n.js";
import { button, card, heading, notice, withCode } from "../parts.js";
import { link } from "../router.js";
import { syncCard } from "./connections/sync.js";

export function open() {
  const sync = syncCard();
  const rest = h(".stack");
  const cards = remembering(
    ([build, items]) => build(items),
    ([build]) => build,
  );
  return {
    element: h(
      ".narrow",
      heading(t("Connections"), t("Where this memory comes from, and where it goes.")),
      h(".stack", sync.element, rest),
    ),
    refresh: inOrder(
      () => Promise.all([get("projects"), get("links"), get("people")]),
      ([{ projects }, links, people]) => {
        const sections = [
          [projectsCard, projects],
          [linksCard, links],
          [peopleCard, people],
        ];
        fill(rest, cards(sections));
      },
    ),
    showStats: (stats) => sync.show(stats.sync),
  };
}

function listCard(title, lead, rows) {
  return card(title, h("p.hint", withCode(lead)), rows.length > 0 && h("ul.rows", rows));
}

function row(name, facts, { problems = [], control } = {}) {
  const stated = facts.map((fact) => fact && h("span", fact));
  const notices = problems.filter(Boolean).map((problem) => notice(said(problem)));
  return h("li", h("div", name, h("p.facts", stated), notices), control);
}

function projectsCard(projects) {
  return listCard(
    t("Projects"),
    t(
      "A project's notes are recalled only there. To start one, write a memory and choose “New project…” as its file.",
    ),
    projects.map(({ file, name, repository, workspace, folder, problem }) =>
      row(
        h("a", { href: link("memories", { file }) }, name),
        [repository, workspace, workspace && !folder && t("not on this machine")],
        { problems: [problem] },
      ),
    ),
  );
}

function linksCard(links) {
  return listCard(
    t("Linked files"),
    t("Markdown that is recalled from where it lies, and never written. Add some with `memvault link PATH`."),
    links.map(({ path, projects, everywhere, files, entries, problems }) =>
      row(
        h("a", { href: link("memories", { link: path }) }, path),
        [
          counted(files, "{n} file", "{n} files"),
          counted(entries, "{n} memory", "{n} memories"),
          everywhere && t("for every project"),
          ...projects.map((name) => t("for {name}", { name })),
        ],
        { problems },
      ),
    ),
  );
}

function peopleCard(people) {
  return listCard(
    t("People"),
    t("Those who write to your agent through a gateway, such as Telegram. Each has a memory apart from yours."),
    people.map((person) => {
      const name = person.name || person.id;
      const facts = [
        person.name && person.id,
        person.entries > 0 && counted(person.entries, "{n} memory", "{n} memories"),
        person.turns > 0 && counted(person.turns, "{n} turn", "{n} turns"),
        person.last_seen > 0 && day(person.last_seen),
      ];
      const address = person.entries > 0 && link("memories", { file: `people/${person.id}` });
      const label = person.is_owner ? t("This is not me") : t("This is me");
      return row([h("a", { href: address }, name), " ", person.is_owner && h("span.badge", t("You"))], facts, {
        control: button(label, () => setOwner(person, name), { class: "button small" }),
      });
    }),
  );
}

async function setOwner({ id, is_owner: wasOwner }, name) {
  const consequence = t("Whoever writes as {id} then gets your memory and your past sessions.", { id });
  if (wasOwner || (await confirmed(t("Is {name} you?", { name }), consequence, t("This is me"))))
    act("PATCH", "people", { id, is_owner: !wasOwner }, t("Saved"));
}
