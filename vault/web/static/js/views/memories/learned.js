// A short list of what the agent wrote, in which each can be kept, corrected or removed in one step.

import { forget, keepAsOwn } from "../../actions.js";
import { fill, focusTarget, h, prose, remembering } from "../../dom.js";
import { timeElement } from "../../format.js";
import { t } from "../../i18n.js";
import { icon } from "../../icons.js";
import { button, fileLabel, firstClickOnly, ownerLabel, quotation, sessionLink } from "../../parts.js";
import { link } from "../../router.js";
import { listEditors } from "./editor.js";
import { kindFacts, occasionList, triggers } from "./kinds.js";

/**
 * A section with a `title`, whose `show(items)` lists entries. An item that is no entry is built by `other`.
 * In a `session`'s own page, no row links to it.
 */
export function learnedList(title, { other, session } = {}) {
  let items = [];
  const heading = h("h2", { tabindex: -1 }, title);
  const list = h("ul.entries.sheet", { "aria-label": title });
  const ending = h(".ending");
  const editors = listEditors({ draw, refocus: (id) => (focusTarget(list, `edit ${id}`) ?? heading).focus() });
  const rows = remembering((item) =>
    item.html === undefined ? other(item) : learnedRow(item, session, editors.edit),
  );

  function draw() {
    const place = [...list.children].findIndex((row) => row.contains(document.activeElement));
    const job = document.activeElement.dataset.job;
    const shown = rows(items).map((row, place) => editors.of(items[place]) ?? row);
    fill(list, editors.besides(items), shown);
    if (place < 0 || list.contains(document.activeElement)) return;
    // The row has gone. The same button of the next takes the focus, so that one key goes through the list.
    const next = list.children[place] ?? list.lastElementChild;
    (next?.querySelector(`[data-job="${job}"]`) ?? next?.querySelector(".buttons button") ?? heading).focus({
      preventScroll: true,
    });
  }

  return {
    element: h("section.learned", heading, list, ending),
    show(found, ...below) {
      items = found;
      editors.resume((entry) => items.some(({ id }) => id === entry?.id));
      draw();
      fill(ending, below);
    },
  };
}

function learnedRow(entry, session, edit) {
  const isHandOff = entry.kind === "hand-off";
  const text = prose(entry.html);
  text.id = `text-${entry.id}`;
  const control = (job, picture, label, onclick) =>
    button([icon(picture), label], firstClickOnly(onclick), {
      class: "button small",
      "data-job": job,
      "data-focus": `${job} ${entry.id}`,
      "aria-describedby": text.id,
      // A key that is held down would go on through the whole list.
      onkeydown: (event) => event.repeat && event.key === "Enter" && event.preventDefault(),
    });
  return h(
    "li.learned-entry",
    { "data-id": entry.id },
    h(
      "div",
      text,
      (entry.kind === "habit" && occasionList(entry)) || (entry.quote && quotation(entry)),
      triggers(entry),
    ),
    h(
      "p.facts",
      kindFacts(entry),
      !isHandOff && fileLabel(entry.file),
      entry.owner === "human" && ownerLabel(entry.owner),
      !isHandOff && timeElement(entry.updated),
      entry.learned_in !== session && !entry.occasions.length && sessionLink(entry.learned_in),
      h("a", { href: link("memories", { id: entry.id }) }, t("Details")),
    ),
    h(
      ".buttons",
      entry.owner === "auto" && !isHandOff && control("keep", "check", t("Keep"), () => keepAsOwn(entry)),
      control("edit", "edit", t("Correct"), () => edit(entry)),
      control("remove", "remove", t("Remove"), () => forget(entry)),
    ),
  );
}
