// One memory in the list.

import { act, entryPath, forget } from "../../actions.js";
import { h, prose } from "../../dom.js";
import { calendarDay, timeElement } from "../../format.js";
import { counted, t } from "../../i18n.js";
import { button, fileLabel, firstClickOnly, iconButton, ownerLabel, quotation, textButton } from "../../parts.js";
import { details } from "./details.js";
import { kindFacts, triggers } from "./kinds.js";
import { pinHint, togglePin } from "./pin.js";

const FOLDED_BEYOND = { characters: 900, lines: 12 };

// By entry id, while it is being written, so that quick clicks add up.
const importanceAsked = new Map();

/** `old` is the row that this one replaces, if any. `keep` holds an entry in the list through a change. */
export function entryRow(entry, { old, expanded, edit, narrow, keep }) {
  const isLong =
    entry.text.length > FOLDED_BEYOND.characters || entry.text.split("\n").length > FOLDED_BEYOND.lines;
  const text = prose(entry.html);
  text.id = `text-${entry.id}`;
  const about = (name) => ({ "data-focus": `${name} ${entry.id}`, "aria-describedby": text.id });
  const control = (name, label, onclick, attributes) =>
    iconButton(name, label, onclick, { ...about(name), ...attributes });
  const keeping = (change) => () => keep(entry) && change();
  const arrow = (name, label, step, end) =>
    entry.writable &&
    control(
      name,
      label,
      keeping(() => nudge(entry, step)),
      { "aria-disabled": entry.importance === end },
    );

  const toggle = control("details", t("Details"), () => expand(!row.classList.contains("expanded")));
  const title = [entry.heading.replaceAll(" > ", " › "), entry.title].filter(Boolean).join(" › ");
  const body = h(
    ".entry-body",
    title && h("p.entry-title", { dir: "auto" }, title),
    text,
    isLong && textButton(t("Show the rest"), () => expand(true), { class: "text-button unfold" }),
    entry.quote && quotation(entry),
    triggers(entry),
    facts(entry, narrow),
  );
  const tick = h("input", { type: "checkbox", value: entry.id, "aria-label": t("Select"), ...about("tick") });
  const weight = {
    "aria-label": t("Importance {n} of 10", { n: entry.importance }),
    "--importance": entry.importance,
  };
  const row = h(
    "li.entry",
    { "data-id": entry.id, "data-partial": entry.partial || entry.outside },
    h("label.tick", entry.writable && tick),
    h(
      ".importance",
      { role: "group", ...weight },
      arrow("up", t("More important"), 1, 10),
      h("span", { title: t("Importance") }, String(entry.importance)),
      arrow("down", t("Less important"), -1, 1),
    ),
    body,
    h(
      ".entry-actions",
      toggle,
      entry.writable && [
        control("edit", t("Edit"), () => edit(entry)),
        control(
          "remove",
          t("Delete"),
          firstClickOnly(() => remove(entry, row)),
        ),
        control(
          "pin",
          t("Pin to the opener"),
          keeping(() => togglePin(entry)),
          { "aria-pressed": entry.pinned, title: pinHint(entry) },
        ),
      ],
    ),
  );

  function expand(isExpanded) {
    row.classList.toggle("expanded", isExpanded);
    text.classList.toggle("clipped", isLong && !isExpanded);
    toggle.ariaExpanded = isExpanded;
    body.querySelector(".entry-details")?.remove();
    if (isExpanded) body.append(details(entry, keep));
  }

  expand(old ? old.classList.contains("expanded") : expanded);
  if (old && old.querySelector(".prose").textContent !== text.textContent) row.classList.add("reworded");
  return row;
}

async function nudge(entry, step) {
  const importance = (importanceAsked.get(entry.id) ?? entry.importance) + step;
  if (importance < 1 || importance > 10) return;
  importanceAsked.set(entry.id, importance);
  if (await act("PATCH", entryPath(entry), { importance })) entry.importance = importance;
  if (importanceAsked.get(entry.id) === importance) importanceAsked.delete(entry.id);
}

function remove(entry, row) {
  (row.nextElementSibling ?? row.previousElementSibling)
    ?.querySelector(".entry-actions button")
    ?.focus({ preventScroll: true });
  forget(entry);
}

function facts(entry, narrow) {
  const day = entry.until && calendarDay(entry.until);
  const badge = (label) => h("span.badge.caution", label);
  return h(
    "p.facts",
    kindFacts(entry),
    fileLabel(entry.file),
    entry.writable ? ownerLabel(entry.owner) : h("span", t("Linked, read-only")),
    entry.updated > 0 && timeElement(entry.updated),
    entry.hits > 0 && h("span", counted(entry.hits, "recalled once", "recalled {n} times")),
    entry.cues.length > 0 &&
      h("span", { title: entry.cues.join("\n") }, counted(entry.cues.length, "{n} cue", "{n} cues")),
    entry.linked.length > 0 && h("span", counted(entry.linked.length, "{n} link", "{n} links")),
    entry.tags.map((tag) => button(`#${tag}`, () => narrow({ tag }), { class: "tag" })),
    day && (entry.ended ? badge(t("Ended {day}", { day })) : h("span.badge", t("Until {day}", { day }))),
    entry.pinned && (entry.archived || entry.ended) && badge(t("Pinned, but not in the opener")),
    entry.masked && badge(t("Partly hidden from the agent")),
    entry.outside && h("span.badge", t("Outside this filter")),
  );
}
