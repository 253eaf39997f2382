// One memory in the list.

import { act, entryPath } from "../actions.js";
import { h, prose } from "../dom.js";
import { dateAndTime, sourceName, timeElement } from "../format.js";
import { counted, t } from "../i18n.js";
import { button, entryLink, fileLabel, firstClickOnly, iconButton, ownerLabel, quotation } from "../parts.js";
import { link } from "../router.js";

const FOLDED_BEYOND = { characters: 900, lines: 12 };

// By entry id, while it is being written, so that quick clicks add up.
const importanceAsked = new Map();

/** `old` is the row that this one replaces, if any. */
export function entryRow(entry, { old, expanded, edit, narrow }) {
  const isLong =
    entry.text.length > FOLDED_BEYOND.characters || entry.text.split("\n").length > FOLDED_BEYOND.lines;
  const text = prose(entry.html);
  text.id = `text-${entry.id}`;
  const control = (name, label, onclick, attributes) =>
    iconButton(name, label, onclick, {
      "data-focus": `${name} ${entry.id}`,
      "aria-describedby": text.id,
      ...attributes,
    });

  const toggle = control("details", t("Details"), () => expand(!row.classList.contains("expanded")));
  const body = h(
    ".entry-body",
    (entry.heading || entry.title) &&
      h(
        "p.entry-title",
        { dir: "auto" },
        [entry.heading.replaceAll(" > ", " › "), entry.title].filter(Boolean).join(" › "),
      ),
    text,
    isLong && button(t("Show the rest"), () => expand(true), { class: "text-button unfold" }),
    entry.quote && quotation(entry.quote),
    facts(entry, narrow),
  );
  const row = h(
    "li.entry",
    { "data-id": entry.id, "data-long": isLong },
    h(
      ".importance",
      {
        role: "group",
        "aria-label": t("Importance {n} of 10", { n: entry.importance }),
        "--importance": entry.importance,
      },
      control("up", t("More important"), () => nudge(entry, 1), { "aria-disabled": entry.importance === 10 }),
      h("span", { title: t("Importance") }, String(entry.importance)),
      control("down", t("Less important"), () => nudge(entry, -1), { "aria-disabled": entry.importance === 1 }),
    ),
    body,
    h(
      ".entry-actions",
      toggle,
      control("edit", t("Edit"), () => edit(entry)),
      control(
        "remove",
        t("Delete"),
        firstClickOnly(() => remove(entry, row)),
      ),
      control("pin", t("Pin to the opener"), () => act("PATCH", entryPath(entry), { pinned: !entry.pinned }), {
        "aria-pressed": entry.pinned,
      }),
    ),
  );

  function expand(isExpanded) {
    row.classList.toggle("expanded", isExpanded);
    toggle.ariaExpanded = isExpanded;
    body.querySelector(".entry-details")?.remove();
    if (isExpanded) body.append(details(entry));
  }

  expand(old ? old.classList.contains("expanded") : expanded);
  if (old && old.querySelector(".prose").textContent !== text.textContent) row.classList.add("reworded");
  return row;
}

async function nudge(entry, step) {
  const importance = (importanceAsked.get(entry.id) ?? entry.importance) + step;
  if (importance < 1 || importance > 10) return;
  importanceAsked.set(entry.id, importance);
  await act("PATCH", entryPath(entry), { importance });
  entry.importance = importance;
  if (importanceAsked.get(entry.id) === importance) importanceAsked.delete(entry.id);
}

function remove(entry, row) {
  (row.nextElementSibling ?? row.previousElementSibling)
    ?.querySelector(".entry-actions button")
    ?.focus({ preventScroll: true });
  act("DELETE", entryPath(entry), { expect: entry.text }, t("Deleted"));
}

function facts(entry, narrow) {
  return h(
    "p.facts",
    fileLabel(entry.file),
    ownerLabel(entry.owner),
    entry.updated > 0 && timeElement(entry.updated),
    entry.hits > 0 && h("span", counted(entry.hits, "recalled once", "recalled {n} times")),
    entry.linked.length > 0 && h("span", counted(entry.linked.length, "{n} link", "{n} links")),
    entry.tags.map((tag) => button(`#${tag}`, () => narrow({ tag }), { class: "tag" })),
  );
}

function details(entry) {
  const rows = [
    [t("Links"), entry.linked.length > 0 && entry.linked.map(entryLink)],
    [t("Source"), sourceName(entry.source)],
    [
      t("Session"),
      entry.learned_in && h("a", { href: link("sessions", { id: entry.learned_in }) }, entry.learned_in),
    ],
    [t("Only for session"), entry.session],
    [t("Context"), entry.context],
    [t("Keywords"), entry.keywords.join(", ")],
    [t("Created"), entry.created > 0 && dateAndTime(entry.created)],
    [t("Last used"), dateAndTime(entry.last_used)],
    [t("File"), h("code", `${entry.file}.md`)],
    [t("Key"), entry.key && h("code", entry.key)],
    [
      "ID",
      [h("code", entry.id), " ", h("a", { href: link("history", { entry: entry.id }) }, t("See its history"))],
    ],
  ];
  return h(
    "dl.entry-details",
    rows.map(([label, value]) => value && [h("dt", label), h("dd", value)]),
  );
}
