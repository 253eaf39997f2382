// Who changed what, newest first, each with its undo.

import { undo } from "../actions.js";
import { get, inOrder } from "../api.js";
import { fill, h, remembering } from "../dom.js";
import { editList } from "../edits.js";
import { clock, date, day, sourceName, timeElement } from "../format.js";
import { t } from "../i18n.js";
import { icon } from "../icons.js";
import { button, empty, firstClickOnly, heading, iconButton } from "../parts.js";
import { link } from "../router.js";

const PAGE = 30;
const ADOPTED_SHOWN = 3;

export function open({ entry = "", before = "" }) {
  const list = h("ol.timeline");
  const ending = h(".ending");
  const items = remembering((change) => item(change, entry));

  function show(found) {
    const changes = found.slice(0, PAGE);
    const startsDay = (place) => place === 0 || date(changes[place].time) !== date(changes[place - 1].time);
    fill(
      list,
      items(changes).map((element, place) => [
        startsDay(place) && h("li.day", h("h2", day(changes[place].time))),
        element,
      ]),
    );
    fill(
      ending,
      before && h("a.button", { href: link("history", { entry }) }, t("Newest")),
      found.length > PAGE &&
        h("a.button", { href: link("history", { entry, before: changes.at(-1).id }) }, t("Older")),
      !changes.length &&
        empty(
          "history",
          t("No changes yet"),
          t("Every change shows here, whether you, your editor or your agent made it."),
        ),
    );
  }

  const lead = entry ? t("The changes to one memory.") : t("Any change can be undone alone, and later ones stay.");
  return {
    element: h(
      ".narrow",
      heading(t("History"), lead, entry && h("a.button", { href: link("history") }, t("Show all"))),
      list,
      ending,
    ),
    refresh: inOrder(() => get("history", { entry, before: before || 0, limit: PAGE + 1 }), show),
  };
}

function item(change, entry) {
  const isAdoption = change.source === "adopt";
  const canUndo = !isAdoption && !change.undone;
  const undoOne = (edit) =>
    canUndo &&
    change.edits.length > 1 &&
    iconButton(
      "undo",
      t("Undo only this edit"),
      firstClickOnly(() => undo(change.id, (edit.after ?? edit.before).id)),
    );
  return h(
    "li.change",
    { "data-by": change.by, "data-undone": change.undone, "data-id": change.id },
    h(
      "span.avatar",
      { role: "img", "aria-label": change.by === "auto" ? t("Agent") : t("You") },
      icon(change.by === "auto" ? "spark" : "person"),
    ),
    h(
      ".sheet",
      h(
        "header",
        h("h3", sourceName(change.source)),
        h(
          "p.facts",
          timeElement(change.time, clock(change.time)),
          h("span", `#${change.id}`),
          change.note && h("span", note(change)),
        ),
        change.undone && h("span.badge", t("Undone")),
        canUndo &&
          button(
            [icon("undo"), t("Undo")],
            firstClickOnly(() => undo(change.id, entry)),
            { "aria-label": t("Undo change {id}", { id: String(change.id) }) },
          ),
      ),
      editList(
        isAdoption ? change.edits.slice(0, ADOPTED_SHOWN) : change.edits,
        entry ? undefined : change.size,
        undoOne,
      ),
    ),
  );
}

function note(change) {
  return change.undoes ? t("undoes #{id}", { id: String(change.undoes) }) : t(change.note);
}
