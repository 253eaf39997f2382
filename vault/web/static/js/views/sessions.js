// Past sessions: the latest ones, or a search through all their turns.

import { getFirst, inOrder } from "../api.js";
import { fill, h, remembering } from "../dom.js";
import { timeElement } from "../format.js";
import { highlight } from "../highlight.js";
import { counted, t } from "../i18n.js";
import { button, empty, firstClickOnly, heading, iconButton, searchBox, whileBusy } from "../parts.js";
import { keepInAddress, link } from "../router.js";
import { eraseTurns } from "./sessions/erasing.js";
import { openSession } from "./sessions/session.js";

const PAGE = 50;

export function open(parameters, attempt) {
  if ("id" in parameters) return openSession(parameters, attempt);
  let [q, wanted] = [parameters.q ?? "", PAGE];
  const list = h(".stack.tight");
  const ending = h(".ending");
  const cards = remembering((item) => ("excerpt" in item ? hitCard(item, q) : sessionCard(item)), JSON.stringify);

  const load = () => (q.trim() ? getFirst(wanted + 1, "sessions/search", { q }) : getFirst(wanted + 1, "sessions"));
  const refresh = inOrder(
    () => whileBusy(search, load),
    (found) => {
      fill(list, found.length ? cards(found.slice(0, wanted)) : nothing(q.trim()));
      fill(ending, found.length > wanted && more);
      highlight(list, q);
    },
  );
  const more = button(t("Show more"), () => {
    wanted += PAGE;
    attempt(refresh);
  });
  const search = searchBox(t("Search everything that was said"), q, (typed) => {
    [q, wanted] = [typed, PAGE];
    keepInAddress("sessions", { q });
    attempt(refresh);
  });

  const lead = t("What was said before, with secrets masked. The agent can search it too.");
  return { element: h(".narrow.sessions", heading(t("Past sessions"), lead), search, list, ending), refresh };
}

function nothing(isNarrowed) {
  return isNarrowed
    ? empty("search", t("Nothing here"), t("No turn that is still kept matches."))
    : empty(
        "sessions",
        t("No sessions yet"),
        t("Turns are kept here once an agent uses memvault, as after `memvault install dsh`."),
      );
}

function hitCard({ turn, excerpt }, q) {
  const erase = firstClickOnly(() => eraseTurns(turn.session, turn.id));
  return card(turn, excerpt, { turn: turn.id, q }, iconButton("remove", t("Erase this turn"), erase));
}

function sessionCard(session) {
  const erase = firstClickOnly(() => eraseTurns(session.session));
  return card(
    session,
    session.turns ? session.opening : t("No turn of this session is kept."),
    {},
    iconButton("remove", t("Erase this session"), erase),
  );
}

function card({ session, time, workspace, person, turns, agent, branch, held }, text, parameters, control) {
  const facts = [turns && counted(turns, "{n} turn", "{n} turns"), agent, person, workspace, branch];
  return h(
    ".sheet.session",
    h(
      "a",
      // Not by `link`, which would leave out the empty id of a session that has none.
      { href: `${link("sessions")}?${new URLSearchParams({ id: session, ...parameters })}` },
      h("p.said.clipped", { dir: "auto" }, text),
      h(
        "p.facts",
        time > 0 && timeElement(time),
        facts.map((fact) => fact && h("span", fact)),
        held > 0 && h("span.badge.caution", counted(held, "{n} command held", "{n} commands held")),
      ),
    ),
    control,
  );
}
