// The opening view: what waits or is failing, what was learned lately, and where work stands.

import { get, inOrder, LARGEST_PAGE } from "../api.js";
import { fill, h } from "../dom.js";
import { projectName, timeElement } from "../format.js";
import { counted, said, t } from "../i18n.js";
import { icon } from "../icons.js";
import { button, heading, notice, ownerLabel, sessionLink, withCode } from "../parts.js";
import { link } from "../router.js";
import { learnedList } from "./memories/learned.js";

const [FIRST_PAGE, PAGE] = [6, 30];

export function open(_, attempt) {
  let wanted = FIRST_PAGE;
  const attention = h("section.attention", { "aria-label": t("Waiting or failing") });
  const learned = learnedList(t("Learned lately"));
  const work = learnedList(t("Where work stands"), {
    other: (item) => (item.hand_offs ? projectRow(item) : lastTurn(item)),
  });
  const lists = h(".columns", { hidden: true }, learned.element, work.element);
  const more = button(t("Show more"), () => {
    wanted = Math.min(wanted + PAGE, LARGEST_PAGE);
    attempt(refresh);
  });
  let shownAttention;

  const refresh = inOrder(
    () => get("home", { limit: wanted }),
    (answer) => {
      const look = JSON.stringify([answer.failing, answer.reviews, answer.queued_turns, answer.is_hermes_full]);
      if (look !== shownAttention) fill(attention, needs(answer));
      shownAttention = look;
      learned.show(
        answer.learned,
        answer.learned_count > wanted && wanted < LARGEST_PAGE && more,
        !answer.learned_count && nothingLearned(answer),
      );
      work.show(
        answer.work.flatMap((project) => [{ id: project.project, ...project }, ...project.hand_offs]),
        !answer.work.length &&
          h("p.hint", t("After a session in a project, this says what was done and what is open.")),
      );
      lists.hidden = false;
    },
  );
  const shortcut = (key) => ({ "data-shortcut": key, "aria-keyshortcuts": key });
  const actions = h(
    ".buttons",
    h("a.button", { href: link("memories", { press: "/" }), ...shortcut("/") }, icon("search"), t("Search")),
    h(
      "a.button.primary",
      { href: link("memories", { press: "n" }), ...shortcut("n") },
      icon("add"),
      t("New memory"),
    ),
  );
  const lead = t("What your agents have picked up. It is in use already, so you need only fix what is wrong.");
  return { element: h(".home", heading(t("Home"), lead, actions), attention, lists), refresh };
}

function needs({ failing, reviews, queued_turns: queued, is_hermes_full: isFull }) {
  // What is wrong with the files stands above every view.
  const failures = failing.filter(({ subject }) => subject !== "files");
  const waiting = [
    reviews > 0 &&
      h("a", { href: link("review") }, counted(reviews, "{n} review is waiting", "{n} reviews are waiting")),
    queued > 0 &&
      h("span", counted(queued, "{n} turn is still to be learned from", "{n} turns are still to be learned from")),
  ];
  return [
    failures.map(failure),
    isFull && notice(h("a", { href: link("overview") }, t("One of Hermes's files is too full"))),
    waiting.some(Boolean) && h("p.outcome", icon("review"), waiting),
    !failing.length &&
      !isFull &&
      !waiting.some(Boolean) &&
      h("p.all-well", icon("check"), t("Nothing is waiting or failing.")),
  ];
}

function failure({ subject, cause, fix, since }) {
  const remedy = [
    fix && withCode(said(fix)),
    ["sync", "links"].includes(subject) && h("a", { href: link("connections") }, t("Connections")),
    since > 0 && h("span", t("First seen:"), " ", timeElement(since)),
  ];
  return notice(said(cause), remedy.some(Boolean) && h("p.facts", remedy));
}

function nothingLearned({ days }) {
  return h(
    "p.hint",
    t("Nothing from the last {days} days is left to look at.", { days }),
    " ",
    h("a", { href: link("memories", { owner: "auto" }) }, t("See all that the agent wrote")),
  );
}

function projectRow({ project, count }) {
  const all = link("memories", { kind: "hand-off", file: project });
  return h(
    "li.divider",
    h("h3", projectName(project)),
    count > 0 && h("a", { href: all }, counted(count, "{n} hand-off", "{n} hand-offs")),
  );
}

/** What stands in for a hand-off until a model has read the session. */
function lastTurn({ session, time, agent, branch, request, answer }) {
  const side = (owner, text) => text && [h("dt", ownerLabel(owner)), h("dd.said", { dir: "auto" }, text)];
  return h(
    "li.learned-entry.turn",
    h("dl", side("human", request), side("auto", answer)),
    h(
      "p.facts",
      h("span.badge", t("Last turn, not yet summed up")),
      timeElement(time),
      [agent, branch].map((fact) => fact && h("span", fact)),
      sessionLink(session),
    ),
  );
}
