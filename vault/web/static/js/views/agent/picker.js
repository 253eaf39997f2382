// Finding the one memory to ask about.

import { get, inOrder } from "../../api.js";
import { fill, h } from "../../dom.js";
import { t } from "../../i18n.js";
import { afterTyping, entryLink, field, fileLabel, iconButton } from "../../parts.js";

const OFFERED = 5;

/** `onPick` gets the memory, or null when it is let go. */
export function entryPicker(attempt, onPick) {
  const offers = h("ul.offers");
  const input = h("input", {
    type: "search",
    placeholder: t("Search for it"),
    oninput: afterTyping(() => attempt(find)),
  });
  const searching = [field(t("Expected a particular memory?"), input), offers];
  const element = h(".picker", searching);

  const find = inOrder(
    async () => (input.value.trim() ? get("entries", { q: input.value, archived: true, limit: OFFERED }) : null),
    (page) => fill(offers, page && (page.total ? page.entries.map(offer) : h("li.hint", t("No results")))),
  );

  function offer(entry) {
    const words = h("span", { dir: "auto" }, entry.text.slice(0, 200));
    return h("li", h("button", { type: "button", onclick: () => pick(entry) }, words, fileLabel(entry.file)));
  }

  function pick(entry) {
    show(entry);
    onPick(entry);
  }

  function show(entry) {
    input.value = "";
    fill(offers);
    const drop = iconButton("close", t("Ask about another memory"), () => pick(null));
    fill(element, entry ? h(".picked", h("span.hint", t("Asking about")), entryLink(entry), drop) : searching);
  }

  return { element, show };
}
