// The filters beside the list of memories.

import { fill, h } from "../dom.js";
import { number, t } from "../i18n.js";
import { fileLabel, ownerLabel } from "../parts.js";

const TAGS_SHOWN = 24;
const wide = matchMedia("(min-width: 1100px)");

export function facets(filters, narrow) {
  const groups = h(".facet-groups");
  const element = h("details.facets", { open: wide.matches }, h("summary", t("Filters")), groups);
  wide.onchange = () => (element.open = wide.matches);

  function choice(name, value, label, count) {
    const isChosen = filters[name] === value;
    const onclick = () => narrow({ [name]: isChosen ? "" : value });
    const attributes = { type: "button", "aria-pressed": isChosen, "data-focus": `${name} ${value}`, onclick };
    return h(`button.facet.by-${name}`, attributes, label, count > 0 && h("span.count", number(count)));
  }

  function draw(stats) {
    if (!stats) return;
    const tags = Object.keys(stats.tags).slice(0, TAGS_SHOWN);
    if (filters.tag && !tags.includes(filters.tag)) tags.unshift(filters.tag);
    const files = Object.entries(countsByFile(stats)).map(([file, count]) => [
      file,
      choice("file", file, fileLabel(file), count),
    ]);
    const those = (inProjects) =>
      files.filter(([file]) => file.startsWith("projects/") === inProjects).map(([, item]) => item);
    const onchange = (event) => narrow({ archived: event.target.checked ? "true" : "" });
    const archive = h("input", {
      type: "checkbox",
      checked: Boolean(filters.archived),
      "data-focus": "archived",
      onchange,
    });
    fill(
      groups,
      group(t("Files"), [
        ...those(false),
        stats.archived > 0 && h("label.facet.tick", archive, t("Include archived")),
      ]),
      group(t("Projects"), those(true)),
      group(
        t("Written by"),
        Object.entries(stats.owners)
          .sort()
          .reverse()
          .map(([owner, count]) => choice("owner", owner, ownerLabel(owner), count)),
      ),
      group(
        t("Tags"),
        tags.map((tag) => choice("tag", tag, h("span", `#${tag}`))),
      ),
    );
  }

  return { element, draw };
}

/** A filter on a file takes in its overflow, so the counts do too. */
function countsByFile(stats) {
  const counts = {};
  for (const [file, count] of Object.entries(stats.files)) {
    const name = file.replace(/^(USER|MEMORY)\.overflow$/, "$1");
    counts[name] = (counts[name] ?? 0) + count;
  }
  return counts;
}

function group(title, choices) {
  return (
    choices.some(Boolean) &&
    h("section", { role: "group", "aria-label": title }, h("h2", title), h(".choices", choices))
  );
}
