// The list of memories, with its search, filters, selection and open editors.

import { inOrder } from "../api.js";
import { fill, focusTarget, h, remembering } from "../dom.js";
import { linkedPath } from "../format.js";
import { highlight } from "../highlight.js";
import { counted, said, t } from "../i18n.js";
import { icon } from "../icons.js";
import { button, empty, heading, primaryButton, searchBox, select, textButton, whileBusy } from "../parts.js";
import { keepInAddress } from "../router.js";
import { listEditors } from "./memories/editor.js";
import { entryRow } from "./memories/entry.js";
import { facets } from "./memories/facets.js";
import { fetchPage, heldInPlace } from "./memories/listing.js";
import { selection } from "./memories/selection.js";

const PAGE = 40;
const KIND_TABS = [
  ["", t("All")],
  ["rule", t("Rules")],
  ["habit", t("Habits")],
  ["note", t("Notes")],
  ["hand-off", t("Hand-offs")],
];
const ORDERS = [
  ["newest", t("Newest first")],
  ["importance", t("Most important first")],
  ["hits", t("Most recalled first")],
  ["file", t("As in the files")],
];

export function open({ id, q, kind, file, tag, owner, archived, linked, link, order }, attempt) {
  const filters = { id, q, kind, file, tag, owner, archived, linked, link, order };
  const editors = listEditors({
    draw,
    refocus: (id) => (focusTarget(list, `edit ${id}`) ?? add).focus(),
    context: () => ({ stats, filters, keep }),
  });
  const { edit } = editors;
  // What was changed from this list stays in it, even if it no longer belongs, until the list is asked for anew.
  const kept = new Set();
  let [page, entries, wanted, stats] = [null, [], PAGE, null];

  const list = h("ul.entries.sheet", { "aria-label": t("Memories") });
  const summary = h("p", { role: "status", tabindex: -1 });
  const kinds = h(".tabs", { role: "group", "aria-label": t("Kind") });
  const advice = h(".advice");
  const ending = h(".ending");
  const search = searchBox(t("Search by words or meaning"), q, (typed) => narrow({ q: typed }));
  const sorting = select(ORDERS, order, {
    "aria-label": t("Order"),
    onchange: () => narrow({ order: sorting.value }),
  });
  const side = facets(filters, narrow);
  const chosen = selection(list, filters, [summary, sorting], {
    onChange: (ids) => ids.forEach((id) => kept.delete(id)),
    // The rows may all go with the change, and the summary stays.
    onDone: () => summary.focus({ preventScroll: true }),
  });
  const more = button(t("Show more"), () => attempt(showMore));
  const add = primaryButton([icon("add"), t("New memory")], () => edit(null), {
    "data-shortcut": "n",
    "aria-keyshortcuts": "n",
  });
  const keep = (entry) => kept.add(entry.id);
  const rows = remembering((entry, old) =>
    entryRow(entry, { old, expanded: Boolean(filters.id), edit, narrow, keep }),
  );

  const load = inOrder(
    (fetched) => whileBusy(search, () => fetchPage({ ...filters }, fetched, wanted, kept, entries)),
    (answer) => {
      entries = heldInPlace(answer.query === page?.query ? entries : [], answer);
      page = answer;
      followLinked(answer);
      draw();
    },
  );
  new IntersectionObserver(([seen]) => seen.isIntersecting && more.click(), { rootMargin: "600px" }).observe(more);

  /** The address keeps up with a linked entry, whose id changes with its text. */
  function followLinked({ entries: [entry], query, is_stand_in: isStandIn }) {
    if (!filters.id || isStandIn || !entry || !linkedPath(entry) || query !== JSON.stringify(filters)) return;
    Object.assign(filters, { id: entry.id, link: linkedPath(entry) });
    if (list.isConnected) keepInAddress("memories", filters);
  }

  function showMore() {
    if (wanted > page.entries.length) return load([]);
    wanted += PAGE;
    return load(page.entries);
  }

  function narrow(changes) {
    Object.assign(filters, filters.id && { id: "", link: "" }, changes);
    wanted = PAGE;
    kept.clear();
    keepInAddress("memories", filters);
    side.draw(stats);
    attempt(() => load([]));
  }

  function showAll() {
    search.querySelector("input").value = "";
    narrow({ q: "", kind: "", file: "", tag: "", owner: "", linked: "", link: "" });
  }

  function kindTab([value, label]) {
    const isChosen = (filters.kind ?? "") === value && !filters.id;
    const onclick = () => narrow({ kind: value });
    return h("button", { type: "button", "aria-pressed": isChosen, "data-focus": `kind ${value}`, onclick }, label);
  }

  function draw() {
    const items = rows(entries).map((row, place) => editors.of(entries[place]) ?? row);
    const divided = items.map((item, place) => [divider(entries[place], entries[place - 1]), item]);
    fill(list, editors.besides(entries), divided);
    fill(kinds, KIND_TABS.map(kindTab));
    if (!page) return;
    const isSearch = Boolean(filters.q?.trim());
    const isNarrowed =
      isSearch || ["id", "kind", "file", "tag", "owner", "linked", "link"].some((name) => filters[name]);
    sorting.hidden = isSearch || entries.length < 2;
    fill(
      summary,
      count(page, isSearch),
      filters.link && h("code", filters.link),
      isNarrowed && textButton(t("Show all"), showAll),
    );
    fill(advice, adviceOn(page, narrow));
    fill(
      ending,
      page.entries.length < page.total && more,
      !list.children.length && !page.in_archive && nothing(isNarrowed, edit),
    );
    chosen.show(page);
    highlight(list, filters.q ?? "");
  }

  editors.resume();
  draw();
  return {
    element: h(
      ".memories",
      heading(t("Memories"), t("Plain Markdown files. Change them here or in any editor."), add),
      search,
      side.element,
      h(".results", kinds, chosen.element, advice, list, ending),
    ),
    refresh: () => load([]),
    showStats(answer) {
      stats = answer;
      side.draw(stats);
    },
  };
}

function count({ total, matches, at_least: isMore, in_archive: inArchive }, isSearch) {
  if (!isSearch) return counted(total, "{n} memory", "{n} memories");
  if (isMore) return t("Over {n} results, best first", { n: matches - 1 });
  if (inArchive && !matches) return t("Only in the archive");
  return matches ? counted(matches, "{n} result", "{n} results, best first") : t("No results");
}

/** The line above the first of the partial matches, and above the first of the far ones. */
function divider(entry, above) {
  if (entry.loose && !above?.loose)
    return h("li.divider", above ? t("Less likely") : t("No close match. These come nearest"));
  return entry.partial && !above?.partial && h("li.divider", t("Partial matches, which Select all leaves out"));
}

function adviceOn({ note, matches, by_words: byWords, in_archive: inArchive, is_stand_in: isStandIn }, narrow) {
  const include = textButton(t("Include archived"), () => narrow({ archived: "true" }));
  return [
    note && said(note),
    isStandIn && t("That note has changed since. This is what its file says now."),
    inArchive > 0 && [
      counted(inArchive, "{n} match is in the archive.", "{n} matches are in the archive."),
      " ",
      include,
    ],
    byWords && !matches && !inArchive && byWordsAdvice(),
  ].map((line) => line && h("p", line));
}

function byWordsAdvice() {
  return t(
    "This text is searched by its words alone, not by meaning. Try words that the memory itself uses, or give the memory these words as a cue. A model, once set, writes such cues for you.",
  );
}

function nothing(isNarrowed, edit) {
  if (isNarrowed)
    return empty(
      "search",
      t("Nothing here"),
      t("Try other words or fewer filters. Deleted memories are in the history."),
    );
  return empty(
    "memories",
    t("No memories yet"),
    t("Your agent adds them as you talk. You can also write the first one here, or in MEMORY.md."),
    button(t("Write a memory"), () => edit(null)),
  );
}
