// One past session: what was held and learned in it, and its turns, each with the memory that it was given.

import { get, getFirst, inOrder } from "../../api.js";
import { fill, h, remembering } from "../../dom.js";
import { dateAndTime, timeElement } from "../../format.js";
import { highlight, scrollToMark } from "../../highlight.js";
import { counted, t } from "../../i18n.js";
import { icon } from "../../icons.js";
import { button, empty, entryLink, firstClickOnly, heading, iconButton, ownerLabel } from "../../parts.js";
import { link } from "../../router.js";
import { guardLabel, removeGuard } from "../memories/kinds.js";
import { learnedList } from "../memories/learned.js";
import { eraseTurns } from "./erasing.js";

const PAGE = 50;
const OCCASIONS = {
  start: t("At the start"),
  changed: t("As memory had changed"),
  message: t("For the message"),
  command: t("For a command"),
  error: t("For a failed tool"),
  file: t("With a file"),
  held: t("Before a command that was held"),
  tool: t("As the agent asked"),
};

/** It opens at the `turn` with that id, with the words of `q` marked. */
export function openSession({ id, turn: sought, q = "" }, attempt) {
  let wanted = sought ? Infinity : PAGE;
  let hasScrolled = false;
  const list = h(".stack");
  const ending = h(".ending");
  const turnsHeading = h("h2", { hidden: true }, t("Turn by turn"));
  const held = h("section.learned", { hidden: true });
  const heldHeading = h("h2", { tabindex: -1 }, t("Commands that were held"));
  const heldList = h("ul.entries.sheet");
  const heldRows = remembering((hold) => heldRow(hold, heldHeading), JSON.stringify);
  const learned = learnedList(t("Learned here"), { session: id });
  const cards = remembering((turn, old) => turnCard(turn, turn.id === sought, old));
  held.append(heldHeading, heldList);
  learned.element.hidden = true;

  const refresh = inOrder(
    () =>
      Promise.all([
        getFirst(wanted + 1, "sessions/turns", { session: id }),
        get("sessions/given", { session: id }),
        get("sessions/learned", { session: id }),
      ]),
    ([found, receipts, entries]) => {
      const hasMore = found.length > wanted;
      const holds = receipts.filter(({ reason }) => reason === "held");
      fill(
        heldList,
        heldRows(holds.flatMap(({ time, subagent, given }) => given.map((one) => ({ ...one, time, subagent })))),
      );
      held.hidden = !holds.length;
      learned.show(entries);
      learned.element.hidden = !learned.element.querySelector("li");
      fill(list, cards(withReceipts(found.slice(0, wanted), receipts, hasMore)));
      fill(ending, hasMore && more, !list.children.length && nothing());
      fill(head.querySelector("p"), about(id, found[0]));
      eraseAll.hidden = turnsHeading.hidden = !list.children.length;
      const marks = highlight(list, q);
      if (!hasScrolled) bringIntoSight(list.querySelector(".sought"), marks);
      hasScrolled = true;
    },
  );
  const more = button(t("Show more"), () => {
    wanted += PAGE;
    attempt(refresh);
  });
  const eraseAll = button(
    t("Erase this session"),
    async () => (await eraseTurns(id)) && location.replace(link("sessions")),
    { hidden: true },
  );
  const actions = h(".buttons", eraseAll, h("a.button", { href: link("sessions") }, t("Show all")));
  const head = heading(t("Past session"), id, actions);
  return {
    element: h(".narrow.sessions", head, held, learned.element, h("section.learned", turnsHeading, list), ending),
    refresh,
  };
}

function about(id, { agent, workspace, branch } = {}) {
  return [agent, workspace, branch, id].filter(Boolean).join(" · ");
}

/** The kept turns and, among them, one for each that only its receipts tell of. */
function withReceipts(turns, receipts, hasMore) {
  const byTurn = Map.groupBy(receipts, (receipt) => receipt.turn_id || `not kept ${receipt.turn}`);
  const kept = turns.map((turn, place) => ({ ...turn, number: place + 1, receipts: byTurn.get(turn.id) ?? [] }));
  const others = [...byTurn]
    .map(([id, own]) => ({ id, time: own[0].time, receipts: own }))
    .filter(({ time, receipts: [first] }) => !first.turn_id && !(hasMore && time > turns.at(-1).time));
  return [...kept, ...others].sort((one, other) => one.time - other.time);
}

/** The button goes with the guard, so `heading` takes the focus. */
function heldRow({ entry, text, guard, time, subagent }, heading) {
  const remove = firstClickOnly(() => {
    heading.focus({ preventScroll: true });
    removeGuard(entry, guard);
  });
  return h(
    "li.learned-entry",
    h("div", asGiven({ entry, text }, time), h("p.triggers", guardLabel(guard))),
    h("p.facts", timeElement(time, dateAndTime(time)), subagent && h("span", t("In a subagent"))),
    h(
      ".buttons",
      entry?.guards.includes(guard)
        ? button(t("Remove this guard"), remove, { class: "button small" })
        : h("span.badge", t("The guard is removed")),
    ),
  );
}

/** An entry in the words that the agent got, which may not be today's. */
function asGiven({ entry, text }, time) {
  if (!entry) return [text && h("p.said", { dir: "auto" }, text), h("span.badge", t("Deleted since"))];
  const hasChanged = entry.updated > time && text !== entry.text;
  return [
    entryLink({ ...entry, text: text || entry.text }, Infinity),
    hasChanged && h("span.badge", t("Changed since")),
  ];
}

/** A turn may be many screens long, so the page goes to its longest mark. */
function bringIntoSight(turn, marks) {
  turn?.scrollIntoView({ block: "center" });
  const own = [...marks].filter(([block]) => turn?.contains(block));
  for (const [block, mark] of own) scrollToMark(block, mark);
  const [best] = own.map(([, mark]) => mark).sort((one, other) => String(other).length - String(one).length);
  if (best) scrollBy(0, best.getBoundingClientRect().top - innerHeight / 2);
}

function nothing() {
  return empty("search", t("Nothing here"), t("No turn of this session is kept."));
}

function turnCard(turn, isSought, old) {
  const speaker = turn.person ? h("span.owner", icon("person"), turn.person) : ownerLabel("human");
  const sides = [
    [speaker, turn.user],
    [ownerLabel("auto"), turn.assistant],
  ];
  const erase = firstClickOnly(() => eraseTurns(turn.session, turn.id));
  return h(
    isSought ? "article.sheet.card.turn.sought" : "article.sheet.card.turn",
    h(
      "header",
      h(
        "p.facts",
        h("span", turn.number ? `#${turn.number}` : t("A turn that was not kept, or has not ended")),
        turn.time > 0 && timeElement(turn.time, dateAndTime(turn.time)),
      ),
      turn.number && iconButton("remove", t("Erase this turn"), erase),
    ),
    turn.number &&
      h(
        "dl",
        sides.map(([label, text]) => text && [h("dt", label), h("dd.said", { dir: "auto" }, text)]),
      ),
    turn.receipts.length > 0 && given(turn.receipts, old),
  );
}

/** What was unfolded in the `old` card stays so. */
function given(receipts, old) {
  const unfolded = [...(old?.querySelectorAll("details") ?? [])].map((details) => details.open);
  const step = ({ reason, given, time, subagent }, place) => {
    const memories = counted(given.length, "{n} memory", "{n} memories");
    const summary = h(
      "summary",
      t("{occasion}: {memories}", { occasion: OCCASIONS[reason], memories }),
      subagent && ` · ${t("In a subagent")}`,
    );
    const items = given.map((one) => h("li", asGiven(one, time)));
    return h("details", { open: unfolded[place] }, summary, h("ul.brief", items));
  };
  return h("section.given", h("h2", t("Given to the agent")), receipts.map(step));
}
