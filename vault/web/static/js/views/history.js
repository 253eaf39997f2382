// Who changed what, newest first, each with its undo or redo.

import { erase, redo, undo } from "../actions.js";
import { getFirst, inOrder } from "../api.js";
import { fill, h, remembering } from "../dom.js";
import { editList, unfolding } from "../edits.js";
import { clock, date, day, sourceName, timeElement } from "../format.js";
import { highlight } from "../highlight.js";
import { said, t } from "../i18n.js";
import { icon } from "../icons.js";
import { button, empty, field, firstClickOnly, heading, iconButton, searchBox, whileBusy } from "../parts.js";
import { keepInAddress, link } from "../router.js";

const PAGE = 30;
// Of what was found in the folder, and of housekeeping such as cues.
const ROUTINE_EDITS_SHOWN = 3;

export function open({ entry = "", q = "", until = "", before = 0 }, attempt) {
  const filters = { entry, q, until };
  let wanted = PAGE;
  const list = h("ol.timeline");
  const ending = h(".ending");
  const unfolded = unfolding("history", () => attempt(refresh));
  const items = remembering((change) => item(change, entry, unfolded.more));

  async function load() {
    const below = (changes) => ({ before: changes.at(-1)?.id ?? before });
    const found = await getFirst(wanted + 1, "history", filters, below);
    return unfolded.applied(found.map((change) => withState(change, found, entry)));
  }

  const refresh = inOrder(() => whileBusy(search, load), show);

  function show(found) {
    const changes = found.slice(0, wanted);
    const startsDay = (place) => place === 0 || date(changes[place].time) !== date(changes[place - 1].time);
    fill(
      list,
      items(changes).map((element, place) => [
        startsDay(place) && h("li.day", h("h2", day(changes[place].time))),
        element,
      ]),
    );
    fill(ending, found.length > wanted && older, !changes.length && nothing(Object.values(filters).some(Boolean)));
    highlight(list, filters.q);
  }

  function narrow(changes) {
    Object.assign(filters, changes);
    [wanted, before] = [PAGE, 0];
    keepInAddress("history", filters);
    attempt(refresh);
  }

  const older = button(t("Older"), () => {
    wanted += 2 * PAGE;
    attempt(refresh);
  });
  const search = searchBox(t("Search the changes"), q, (typed) => narrow({ q: typed }));
  const onchange = ({ target }) => target.validity.valid && narrow({ until: target.value });
  const jump = field(
    t("Go to day"),
    h("input", { type: "date", value: until, min: "1970-01-01", max: "9999-12-31", onchange }),
  );
  const lead = entry ? t("The changes to one memory.") : t("Any change can be undone alone, and later ones stay.");
  const eraseEntry = async () => (await erase([entry])) && location.replace(link("history"));
  const ofEntry = h(
    ".buttons",
    button(t("Erase for good"), eraseEntry),
    h("a.button", { href: link("history") }, t("Show all")),
  );
  return {
    element: h(".narrow", heading(t("History"), lead, entry && ofEntry), h(".toolbar", search, jump), list, ending),
    refresh,
  };
}

/** The change as its card shows it. An edit that was undone may be out of sight, so the later changes are asked too. */
function withState(change, all, entry) {
  const isRoutine = change.source === "adopt" || (change.upkeep && change.source !== "sync");
  const edits = isRoutine ? change.edits.slice(0, ROUTINE_EDITS_SHOWN) : change.edits;
  if (entry) return { ...change, edits, size: edits.length, undone: edits.every((edit) => edit.undone) };
  return { ...change, edits, hasUndo: all.some((later) => later.undoes === change.id && !later.undone) };
}

function nothing(isNarrowed) {
  return isNarrowed
    ? empty("search", t("Nothing here"), t("Try other words or a later day."))
    : empty(
        "history",
        t("No changes yet"),
        t("Every change shows here, whether you, your editor or your agent made it."),
      );
}

function item(change, entry, onMore) {
  const isReversible = change.source !== "adopt";
  const isPartlyUndone = change.hasUndo || change.edits.some((edit) => edit.undone);
  const id = String(change.id);
  const [name, label, fullLabel, reverse] = change.undone
    ? ["redo", t("Redo"), t("Redo change {id}", { id }), redo]
    : ["undo", t("Undo"), t("Undo change {id}", { id }), undo];
  return h(
    "li.change",
    { "data-by": change.by, "data-undone": change.undone, "data-id": id },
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
          h("span", `#${id}`),
          change.note && h("span", said(change.note)),
        ),
        (change.undone || isPartlyUndone) && h("span.badge", change.undone ? t("Undone") : t("Partly undone")),
        isReversible &&
          button(
            [icon(name), label],
            firstClickOnly(() => reverse(change.id, entry)),
            { "aria-label": fullLabel },
          ),
      ),
      editList(
        change,
        () => onMore(change),
        (edit) => [!entry && ownHistory(edit), isReversible && change.size > 1 && editControl(change, edit)],
      ),
    ),
  );
}

/** A memory that is gone has no place in the list, so this is the way to its past, and to erasing it. */
function ownHistory({ before, after, exists }) {
  return !exists && h("a", { href: link("history", { entry: (after ?? before).id }) }, t("History"));
}

function editControl(change, edit) {
  const { id } = edit.after ?? edit.before;
  const [name, label, reverse] = edit.undone
    ? ["redo", t("Redo only this edit"), redo]
    : ["undo", t("Undo only this edit"), undo];
  return iconButton(
    name,
    label,
    firstClickOnly(() => reverse(change.id, id)),
  );
}
