// One past session: its turns, each with the memory that the agent was given during it.

import { get, getFirst, inOrder } from "../../api.js";
import { fill, h, remembering } from "../../dom.js";
import { dateAndTime, timeElement } from "../../format.js";
import { highlight, scrollToMark } from "../../highlight.js";
import { counted, t } from "../../i18n.js";
import { icon } from "../../icons.js";
import { button, empty, entryLink, firstClickOnly, heading, iconButton, ownerLabel } from "../../parts.js";
import { link } from "../../router.js";
import { eraseTurns } from "./erasing.js";

const PAGE = 50;
const OCCASIONS = {
  start: t("At the start"),
  changed: t("As memory had changed"),
  message: t("For the message"),
  command: t("For a command"),
  error: t("For a failed tool"),
  tool: t("As the agent asked"),
};

/** It opens at the `turn` with that id, with the words of `q` marked. */
export function openSession({ id, turn: sought, q = "" }, attempt) {
  let wanted = sought ? Infinity : PAGE;
  let hasScrolled = false;
  const list = h(".stack");
  const ending = h(".ending");
  const cards = remembering(
    (turn, old) => turnCard(turn, turn.id === sought, old),
    (turn) => turn.place,
  );

  const refresh = inOrder(
    () =>
      Promise.all([
        getFirst(wanted + 1, "sessions/turns", { session: id }),
        get("sessions/given", { session: id }),
      ]),
    ([found, receipts]) => {
      const hasMore = found.length > wanted;
      const turns = found.slice(0, wanted).map((turn, place) => ({
        ...turn,
        place,
        receipts: receipts.filter(({ time }) => time <= turn.time && time > (found[place - 1]?.time ?? 0)),
      }));
      // Those of a turn that has not ended, or that was not kept.
      const later = hasMore ? [] : receipts.filter(({ time }) => time > (found.at(-1)?.time ?? 0));
      fill(list, cards(turns), later.length > 0 && h(".sheet.card.turn", given(later)));
      fill(ending, hasMore && more, !list.children.length && nothing());
      eraseAll.hidden = !found.length;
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
  return { element: h(".narrow.sessions", heading(t("Past session"), id, actions), list, ending), refresh };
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
        h("span", `#${turn.place + 1}`),
        turn.time > 0 && timeElement(turn.time, dateAndTime(turn.time)),
      ),
      iconButton("remove", t("Erase this turn"), erase),
    ),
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
  const item = ({ entry }) => h("li", entry ? entryLink(entry) : h("span.hint", t("A memory that is deleted now")));
  const step = ({ reason, given }, place) => {
    const memories = counted(given.length, "{n} memory", "{n} memories");
    const summary = h("summary", t("{occasion}: {memories}", { occasion: OCCASIONS[reason], memories }));
    return h("details", { open: unfolded[place] }, summary, h("ul.brief", given.map(item)));
  };
  return h("section.given", h("h2", t("Given to the agent")), receipts.map(step));
}
