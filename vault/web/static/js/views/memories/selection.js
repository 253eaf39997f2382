// Choosing several memories, and changing them all at once.

import { act, announce, erase } from "../../actions.js";
import { get, inOrder, send } from "../../api.js";
import { ask, confirmed } from "../../dialog.js";
import { fill, h } from "../../dom.js";
import { counted, t } from "../../i18n.js";
import { button, field, textButton } from "../../parts.js";
import { toast } from "../../toast.js";
import { queryOf } from "./listing.js";
import { placeFields, placeOf } from "./place.js";

const ACTIONS = [
  [t("Restore"), restore, (entry) => entry.archived],
  [t("Move"), move],
  [t("Tag"), tag],
  [t("Archive"), archive, (entry) => !entry.archived],
  [t("Delete"), remove],
  [t("Erase"), (entries) => erase(idsOf(entries), remarks(entries))],
];

/**
 * The bar above `list`, which shows `otherwise` while nothing is chosen. The choice outlasts a change of the filters.
 * `onChange` hears which ids are changing, and `onDone` that the buttons have gone.
 */
export function selection(list, filters, otherwise, { onChange, onDone }) {
  const chosen = new Set();
  let [page, lastTicked, known] = [null, null, []];

  const ticks = () => [...list.querySelectorAll(".entry > .tick input")];
  const fullMatches = () => ticks().filter((box) => !box.closest("[data-partial]"));
  const all = h("input", {
    type: "checkbox",
    "aria-label": t("Select all"),
    onchange: () => (all.checked ? chooseAll().catch(complain) : clear()),
  });
  const [count, about] = [h("strong"), h("span")];
  const status = h("p", { role: "status" }, count, about);
  const buttons = ACTIONS.map(([label, action, isFor = () => true]) => ({
    control: button(label, () => run(action, isFor).catch(complain)),
    isFor,
  }));
  const actions = h(
    ".buttons",
    buttons.map(({ control }) => control),
  );
  const [allLabel, none] = [h("label.tick", all), textButton(t("Clear"), clear)];
  const element = h(".list-head");

  list.addEventListener("click", ({ target, shiftKey }) => {
    const boxes = ticks();
    if (!boxes.includes(target)) return;
    const ends = [target, shiftKey && boxes.includes(lastTicked) ? lastTicked : target].map((box) =>
      boxes.indexOf(box),
    );
    const isChosen = target.checked;
    for (const box of boxes.slice(Math.min(...ends), Math.max(...ends) + 1))
      chosen[isChosen ? "add" : "delete"](box.value);
    lastTicked = target;
    show();
  });

  /** The chosen memories as they are now. One that was deleted elsewhere would have a whole change refused. */
  async function lookUp() {
    if (!chosen.size) return [];
    const ids = [...chosen];
    const entries = await send("POST", "selection/about", { ids, ...queryOf(filters) });
    const [present, listed] = [new Set(idsOf(entries)), new Set([...list.children].map((row) => row.dataset.id))];
    for (const id of ids) if (!present.has(id)) chosen.delete(id);
    return entries.map((entry) => ({
      ...entry,
      unlisted: !listed.has(entry.id) && (filters.id || !entry.matches),
    }));
  }

  const describe = inOrder(lookUp, (entries) => {
    known = entries;
    draw();
  });

  /** All that match in full, also those further down than the list has come. */
  async function chooseAll() {
    const asked = JSON.stringify(filters);
    const ids = filters.id ? ticks().map((box) => box.value) : await get("selection", queryOf(filters));
    if (asked === JSON.stringify(filters)) for (const id of ids) chosen.add(id);
    if (!ids.length) toast(t("None of these holds every word of the search. Tick those that you mean."));
    show();
  }

  function clear() {
    const hadFocus = element.contains(document.activeElement);
    chosen.clear();
    known = [];
    draw();
    if (hadFocus && !element.contains(document.activeElement)) onDone();
  }

  async function run(action, isFor) {
    const entries = (await lookUp()).filter(isFor);
    onChange(idsOf(entries));
    if (!entries.length || (await action(entries))) clear();
  }

  function draw() {
    for (const box of ticks()) box.checked = chosen.has(box.value);
    const full = fullMatches();
    const inList = known.filter((entry) => !entry.unlisted).length;
    const isMoreBelow = !page?.entries.some((entry) => entry.partial) && page?.entries.length < page?.total;
    all.checked =
      full.length > 0 && full.every((box) => box.checked) && (!isMoreBelow || chosen.size > full.length);
    all.indeterminate = inList > 0 && !all.checked;
    element.classList.toggle("choosing", chosen.size > 0);
    fill(count, t("{n} selected", { n: chosen.size }));
    fill(about, remarks(known));
    for (const { control, isFor } of buttons) control.hidden = !(known.length ? known : [{}]).some(isFor);
    fill(element, ticks().length > 0 && allLabel, chosen.size ? [status, none, actions] : otherwise);
  }

  function show(shown = page) {
    page = shown;
    draw();
    describe().catch(complain);
  }

  return { element, show };
}

function idsOf(entries) {
  return entries.map((entry) => entry.id);
}

/** What a person would want to know before these memories go. */
function remarks(entries) {
  const remark = (isSo, phrase) => entries.some(isSo) && phrase(entries.filter(isSo).length);
  return [
    remark(
      (entry) => entry.pinned,
      (n) => t("{n} pinned", { n }),
    ),
    remark(
      (entry) => entry.is_own,
      (n) => t("{n} of your own", { n }),
    ),
    remark(
      (entry) => entry.unlisted,
      (n) => t("{n} not in this list", { n }),
    ),
  ]
    .filter(Boolean)
    .join(" · ");
}

function complain(error) {
  toast(error.message, { failed: true });
}

async function change(method, entries, body, message) {
  const answer = await act(method, "selection", { ids: idsOf(entries), ...body });
  if (answer) announce(answer.change ? message : t("Nothing has changed"), answer.change);
  return answer;
}

function restore(entries) {
  return change("PATCH", entries, { restore: true }, t("{n} restored", { n: entries.length }));
}

function archive(entries) {
  return change("PATCH", entries, { file: "ARCHIVE" }, t("{n} archived", { n: entries.length }));
}

async function remove(entries) {
  const title = counted(entries.length, "Delete {n} memory?", "Delete {n} memories?");
  const isPlain = !entries.some((entry) => entry.pinned || entry.unlisted);
  const isSure = isPlain || (await confirmed(title, remarks(entries), t("Delete")));
  return isSure && change("DELETE", entries, {}, t("{n} deleted", { n: entries.length }));
}

async function move(entries) {
  const title = counted(entries.length, "Move {n} memory", "Move {n} memories");
  const answer = await ask(title, placeFields({ file: "", workspace: "" }), t("Move"));
  return answer && change("PATCH", entries, placeOf(answer), t("{n} moved", { n: entries.length }));
}

async function tag(entries) {
  const answer = await ask(
    counted(entries.length, "Tag {n} memory", "Tag {n} memories"),
    [
      field(t("Add tags"), h("input", { name: "added", placeholder: t("work, travel") })),
      field(t("Remove tags"), h("input", { name: "removed", placeholder: t("Optional") })),
    ],
    t("Save"),
  );
  const body = answer && { add_tags: [answer.added], remove_tags: [answer.removed] };
  return body && change("PATCH", entries, body, t("{n} tagged", { n: entries.length }));
}
