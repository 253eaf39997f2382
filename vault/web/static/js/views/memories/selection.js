// Choosing several memories, and changing them all at once.

import { act, announce, erase } from "../../actions.js";
import { get } from "../../api.js";
import { ask } from "../../dialog.js";
import { fill, h } from "../../dom.js";
import { counted, t } from "../../i18n.js";
import { button, field, textButton } from "../../parts.js";
import { toast } from "../../toast.js";
import { queryOf } from "./listing.js";
import { placeFields, placeOf } from "./place.js";

/** The bar above `list`, which shows `otherwise` while nothing is chosen. `onChange` hears which ids are changing. */
export function selection(list, filters, otherwise, onChange) {
  const chosen = new Set();
  let [page, lastTicked] = [null, null];

  const ticks = () => [...list.querySelectorAll(".entry > .tick input")];
  const matching = async () => (filters.id ? [] : get("selection", queryOf(filters)));
  const all = h("input", {
    type: "checkbox",
    "aria-label": t("Select all"),
    onchange: () => (all.checked ? chooseAll().catch(complain) : clear()),
  });
  const count = h("strong", { role: "status" });
  const actions = h(
    ".buttons",
    [
      [t("Move"), move],
      [t("Tag"), tag],
      [t("Archive"), (ids) => change("PATCH", { ids, file: "ARCHIVE" }, t("{n} archived", { n: ids.length }))],
      [t("Delete"), (ids) => change("DELETE", { ids }, t("{n} deleted", { n: ids.length }))],
      [t("Erase"), erase],
    ].map(([label, action]) => button(label, () => run(action).catch(complain))),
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
    draw();
  });

  /** All that match, also those further down than the list has come. */
  async function chooseAll() {
    const query = page.query;
    const ids = filters.id ? ticks().map((box) => box.value) : await matching();
    if (query === page.query) for (const id of ids) chosen.add(id);
    draw();
  }

  function clear() {
    chosen.clear();
    draw();
  }

  async function run(action) {
    // One that was deleted elsewhere meanwhile would have the whole change refused.
    const present = new Set([...(await matching()), ...[...list.children].map((row) => row.dataset.id)]);
    const ids = [...chosen].filter((id) => present.has(id));
    onChange(ids);
    if (!ids.length || (await action(ids))) clear();
  }

  function draw(shown = page) {
    page = shown;
    for (const box of ticks()) box.checked = chosen.has(box.value);
    all.checked = chosen.size > 0 && chosen.size >= ticks().length - page?.entries.filter((e) => e.loose).length;
    all.indeterminate = chosen.size > 0 && !all.checked;
    element.classList.toggle("choosing", chosen.size > 0);
    fill(count, t("{n} selected", { n: chosen.size }));
    fill(element, ticks().length > 0 && allLabel, chosen.size ? [count, none, actions] : otherwise);
  }

  return { element, draw, clear };
}

function complain(error) {
  toast(error.message, { failed: true });
}

async function change(method, body, message) {
  const answer = await act(method, "selection", body);
  if (answer) announce(answer.change ? message : t("Nothing has changed"), answer.change);
  return answer;
}

async function move(ids) {
  const title = counted(ids.length, "Move {n} memory", "Move {n} memories");
  const answer = await ask(title, placeFields({ file: "MEMORY", workspace: "" }), t("Move"));
  return answer && change("PATCH", { ids, ...placeOf(answer) }, t("{n} moved", { n: ids.length }));
}

async function tag(ids) {
  const answer = await ask(
    counted(ids.length, "Tag {n} memory", "Tag {n} memories"),
    [
      field(t("Add tags"), h("input", { name: "added", placeholder: t("work, travel") })),
      field(t("Remove tags"), h("input", { name: "removed", placeholder: t("Optional") })),
    ],
    t("Save"),
  );
  const body = answer && { ids, add_tags: [answer.added], remove_tags: [answer.removed] };
  return body && change("PATCH", body, t("{n} tagged", { n: ids.length }));
}
