// Past sessions: the latest ones, a search through all turns, or one session's turns.

import { get, inOrder } from "../api.js";
import { fill, h, remembering } from "../dom.js";
import { dateAndTime, timeElement } from "../format.js";
import { highlight } from "../highlight.js";
import { counted, t } from "../i18n.js";
import { button, empty, heading, ownerLabel, searchBox } from "../parts.js";
import { keepInAddress, link } from "../router.js";

const PAGE = 50;
const MOST_SHOWN = 950;

export function open({ id, q = "" }, attempt) {
  const isOne = id !== undefined;
  const list = h(".stack");
  const ending = h(".ending");
  const cards = remembering(card, JSON.stringify);
  let wanted = PAGE;

  function load() {
    const limit = wanted + 1;
    if (isOne) return get("sessions/turns", { session: id, limit });
    return q.trim() ? get("sessions/search", { q, limit }) : get("sessions", { limit });
  }

  const refresh = inOrder(load, (found) => {
    fill(list, found.length ? cards(found.slice(0, wanted)) : nothing(isOne || q.trim()));
    const rest = wanted < MOST_SHOWN ? more : h("p.hint", t("There are more. A search finds them."));
    fill(ending, found.length > wanted && rest);
    highlight(list, q);
  });
  const more = button(t("Show more"), () => {
    wanted += PAGE;
    attempt(refresh);
  });
  const search = searchBox(t("Search everything that was said"), q, (typed) => {
    [q, wanted] = [typed, PAGE];
    keepInAddress("sessions", { q });
    attempt(refresh);
  });

  const lead = isOne ? id : t("What was said before, with secrets masked. The agent can search it too.");
  const back = isOne && h("a.button", { href: link("sessions") }, t("Show all"));
  return {
    element: h(".narrow.sessions", heading(t("Past sessions"), lead, back), !isOne && search, list, ending),
    refresh,
  };
}

function nothing(isNarrowed) {
  return isNarrowed
    ? empty("search", t("Nothing here"), t("No turn that is still kept matches."))
    : empty(
        "sessions",
        t("No sessions yet"),
        t("Turns are kept here once an agent uses memvault, as after memvault install dsh."),
      );
}

/** A search hit, a session or a turn. */
function card(item) {
  if ("excerpt" in item) return sessionLink(item.turn, item.excerpt);
  if ("opening" in item) return sessionLink(item, item.opening, counted(item.turns, "{n} turn", "{n} turns"));
  const sides = [
    ["human", item.user],
    ["auto", item.assistant],
  ];
  return h(
    "article.sheet.card.turn",
    h("p.facts", item.time > 0 && timeElement(item.time, dateAndTime(item.time))),
    h(
      "dl",
      sides.map(([owner, text]) => text && [h("dt", ownerLabel(owner)), h("dd.said", { dir: "auto" }, text)]),
    ),
  );
}

function sessionLink({ session, time, workspace }, text, size) {
  return h(
    "a.sheet.card.session",
    { href: `${link("sessions")}?${new URLSearchParams({ id: session })}` },
    h("p.said", { dir: "auto" }, text),
    h("p.facts", time > 0 && timeElement(time), size && h("span", size), workspace && h("span", workspace)),
  );
}
