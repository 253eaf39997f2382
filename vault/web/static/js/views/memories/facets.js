// The filters beside the list of memories.

import { fill, h } from "../../dom.js";
import { fileKind } from "../../format.js";
import { number, t } from "../../i18n.js";
import { fileLabel, ownerLabel, textButton } from "../../parts.js";

const TAGS_SHOWN = 24;
const wide = matchMedia("(min-width: 1100px)");

export function facets(filters, narrow) {
  const groups = h(".facet-groups");
  const element = h("details.facets", { open: wide.matches }, h("summary", t("Filters")), groups);
  wide.onchange = () => (element.open = wide.matches);
  let showsAllTags = false;

  /** Linked files have no file, owner or tags of the vault's, so choosing them drops those filters, and the reverse. */
  function choice(name, value, label, count) {
    const isChosen = filters[name] === value;
    const others = name === "linked" ? { file: "", owner: "", tag: "" } : { linked: "" };
    const onclick = () => narrow({ ...others, link: "", [name]: isChosen ? "" : value });
    const attributes = { type: "button", "aria-pressed": isChosen, "data-focus": `${name} ${value}`, onclick };
    return h(
      `button.facet.by-${name}`,
      attributes,
      label,
      count > 0 && !filters.kind && h("span.count", number(count)),
    );
  }

  function tagChoices(stats) {
    const all = Object.entries(stats.tags)
      .sort(([, one], [, other]) => other - one)
      .map(([tag]) => tag);
    const tags = showsAllTags ? all : all.slice(0, TAGS_SHOWN);
    const showAll = () => {
      showsAllTags = true;
      draw(stats);
    };
    if (filters.tag && !tags.includes(filters.tag)) tags.unshift(filters.tag);
    return [
      ...tags.map((tag) => choice("tag", tag, h("span", `#${tag}`))),
      tags.length < all.length && textButton(t("All {n} tags", { n: all.length }), showAll),
    ];
  }

  function draw(stats) {
    if (!stats) return;
    const files = (...kinds) =>
      Object.entries(countsByFile(stats))
        .filter(([file]) => kinds.includes(fileKind(file)))
        .map(([file, count]) => choice("file", file, fileLabel(file), count));
    const onchange = (event) => narrow({ archived: event.target.checked ? "true" : "" });
    const archive = h("input", {
      type: "checkbox",
      checked: Boolean(filters.archived),
      "data-focus": "all",
      onchange,
    });
    const linked = h("span.file", { "data-kind": "linked" }, t("Linked files"));
    const owners = Object.entries(stats.owners).sort().reverse();
    fill(
      groups,
      group(t("Files"), [
        ...files("user", "memory"),
        stats.linked > 0 && choice("linked", "true", linked, stats.linked),
        stats.archived > 0 && choice("file", "ARCHIVE", fileLabel("ARCHIVE"), stats.archived),
        stats.archived > 0 && h("label.facet.tick", archive, t("Include archived")),
      ]),
      group(t("Projects"), files("projects")),
      group(t("People"), files("people")),
      group(
        t("Written by"),
        owners.map(([owner, count]) => choice("owner", owner, ownerLabel(owner), count)),
      ),
      group(t("Tags"), tagChoices(stats)),
    );
  }

  return { element, draw };
}

/** A filter on a file takes in its overflow, so its count does too. A project may have only hand-offs. */
function countsByFile({ files }) {
  const counts = {};
  for (const [file, count] of Object.entries(files)) {
    for (const name of new Set([file.replace(/^(USER|MEMORY)\.overflow$/, "$1"), file]))
      counts[name] = (counts[name] ?? 0) + count;
  }
  for (const file of Object.keys(files))
    if (fileKind(file) === "work") counts[file.replace("work", "projects")] ??= 0;
  return counts;
}

function group(title, choices) {
  return (
    choices.some(Boolean) &&
    h("section", { role: "group", "aria-label": title }, h("h2", title), h(".choices", choices))
  );
}
