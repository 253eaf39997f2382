// The list of memories, with its search, filters and open editors.

import { ApiError, get, inOrder } from "../api.js";
import { fill, focusTarget, h, remembering } from "../dom.js";
import { highlight } from "../highlight.js";
import { counted, t } from "../i18n.js";
import { icon } from "../icons.js";
import { button, empty, heading, primaryButton, searchBox, select } from "../parts.js";
import { keepInAddress } from "../router.js";
import { editor } from "./editor.js";
import { entryRow } from "./entry.js";
import { facets } from "./facets.js";

const PAGE = 40;
const LARGEST_PAGE = 1000;
const NEW = "";
const ORDERS = [
  ["newest", t("Newest first")],
  ["importance", t("Most important first")],
  ["hits", t("Most recalled first")],
  ["file", t("As in the files")],
];

// By entry id. They outlive the view, so that a look at another one loses no typing.
const editors = new Map();
addEventListener("beforeunload", (event) => {
  if ([...editors.values()].some((open) => open.isChanged())) event.preventDefault();
});
let stats;
let redraw;

export function open(parameters, attempt) {
  const { id, q, file, tag, owner, archived, order } = parameters;
  const filters = { id, q, file, tag, owner, archived, order };
  let page = null;
  let wanted = PAGE;

  const list = h("ul.entries.sheet", { "aria-label": t("Memories") });
  const summary = h("p", { role: "status" });
  const ending = h(".ending");
  const search = searchBox(t("Search by words or meaning"), q, (typed) => narrow({ q: typed }));
  const sorting = select(ORDERS, order, {
    "aria-label": t("Order"),
    onchange: () => narrow({ order: sorting.value }),
  });
  const side = facets(filters, narrow);
  const more = button(t("Show more"), () => attempt(showMore));
  const rows = remembering((entry, old) => entryRow(entry, { old, expanded: Boolean(filters.id), edit, narrow }));

  const load = inOrder(
    (kept) => fetchPage({ ...filters }, kept, wanted),
    (answer) => {
      page = answer;
      draw();
    },
  );
  new IntersectionObserver(([seen]) => seen.isIntersecting && more.click(), { rootMargin: "600px" }).observe(more);

  function showMore() {
    if (wanted > page.entries.length) return load([]);
    wanted += PAGE;
    return load(page.entries);
  }

  function narrow(changes) {
    Object.assign(filters, { id: "" }, changes);
    wanted = PAGE;
    keepInAddress("memories", filters);
    side.draw(stats);
    attempt(() => load([]));
  }

  function showAll() {
    search.querySelector("input").value = "";
    narrow({ q: "", file: "", tag: "", owner: "" });
  }

  function edit(entry) {
    const key = entry?.id ?? NEW;
    const close = () => {
      editors.delete(key);
      redraw(key);
    };
    if (!editors.has(key)) editors.set(key, editor(entry, { stats, file: filters.file, close }));
    draw();
    editors.get(key).focus();
  }

  function draw() {
    const entries = page?.entries ?? [];
    const listed = new Set(entries.map((entry) => entry.id));
    const unlisted = [...editors].filter(([key]) => !listed.has(key)).map(([, open]) => open.element);
    const items = rows(entries).map((row, place) => editors.get(entries[place].id)?.element ?? row);
    const firstLoose = entries.findIndex((entry) => entry.loose);
    if (firstLoose >= 0)
      items.splice(
        firstLoose,
        0,
        h("li.divider", firstLoose ? t("Less likely") : t("No close match. These come nearest")),
      );
    fill(list, unlisted, items);
    if (!page) return;
    const isSearch = Boolean(filters.q?.trim());
    const isNarrowed = isSearch || filters.id || filters.file || filters.tag || filters.owner;
    sorting.hidden = isSearch || !entries.length;
    fill(
      summary,
      isSearch
        ? counted(page.total, "{n} result", "{n} results, best first")
        : counted(page.total, "{n} memory", "{n} memories"),
      isNarrowed && button(t("Show all"), showAll, { class: "text-button" }),
      page.note && h("span.note", page.note),
    );
    fill(
      ending,
      entries.length < page.total && more,
      !list.children.length && (isNarrowed ? noMatch() : noMemories(edit)),
    );
    highlight(list, filters.q ?? "");
  }

  const add = primaryButton([icon("add"), t("New memory")], () => edit(null), {
    "data-shortcut": "n",
    "aria-keyshortcuts": "n",
  });
  redraw = (closed) => {
    draw();
    (focusTarget(list, `edit ${closed}`) ?? add).focus();
  };
  draw();
  return {
    element: h(
      ".memories",
      heading(t("Memories"), t("Plain Markdown files. Change them here or in any editor."), add),
      search,
      side.element,
      h(".results", h(".list-head", summary, sorting), list, ending),
    ),
    refresh: () => load([]),
    showStats(answer) {
      stats = answer;
      side.draw(stats);
    },
  };
}

/** The first `wanted` entries, of which those in `kept` are not fetched again. */
async function fetchPage({ id, ...filters }, kept, wanted) {
  if (id) return fetchOne(id);
  const query = Object.fromEntries(Object.entries(filters).filter(([, value]) => value));
  const entries = new Map(kept.map((entry) => [entry.id, entry]));
  for (let offset = kept.length; ; offset += LARGEST_PAGE) {
    const page = await get("entries", { ...query, offset, limit: Math.min(wanted - offset, LARGEST_PAGE) });
    for (const entry of page.entries) entries.set(entry.id, entry);
    if (offset + LARGEST_PAGE >= Math.min(wanted, page.total)) return { ...page, entries: [...entries.values()] };
  }
}

async function fetchOne(id) {
  try {
    return { total: 1, entries: [await get(`entries/${encodeURIComponent(id)}`)] };
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return { total: 0, entries: [] };
    throw error;
  }
}

function noMatch() {
  return empty(
    "search",
    t("Nothing here"),
    t("Try other words or fewer filters. Deleted memories are in the history."),
  );
}

function noMemories(edit) {
  return empty(
    "memories",
    t("No memories yet"),
    t("Your agent adds them as you talk. You can also write the first one here, or in MEMORY.md."),
    button(t("Write a memory"), () => edit(null)),
  );
}
