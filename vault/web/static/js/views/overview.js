// The vault in numbers.

import { fill, h } from "../dom.js";
import { day } from "../format.js";
import { counted, number, t } from "../i18n.js";
import { card, entryLink, heading } from "../parts.js";
import { growthChart } from "./overview/chart.js";
import { hermesCard, spendingCard } from "./overview/limits.js";

export function open() {
  const body = h(".stack");
  let shown;
  return {
    element: h("div", heading(t("Overview"), t("How the vault grows, and what earns its place.")), body),
    showStats(stats) {
      if (JSON.stringify(stats) !== shown) fill(body, sections(stats));
      shown = JSON.stringify(stats);
    },
  };
}

function sections(stats) {
  const figures = [
    [t("Memories"), stats.entries],
    [t("Written by you"), stats.owners.human ?? 0],
    [t("Written by the agent"), stats.owners.auto ?? 0],
    [t("Archived"), stats.archived],
    [t("Past turns"), stats.past_turns],
    [t("Turns still to learn from"), stats.queued_turns],
  ];
  const neverUsed = stats.never_used_count
    ? `${t("Never used")} · ${number(stats.never_used_count)}`
    : t("Never used");
  return [
    h(
      "dl.figures.sheet",
      figures.map(([label, value]) => h("div", h("dt", label), h("dd", number(value)))),
    ),
    h(".cards", hermesCard(stats), spendingCard(stats)),
    stats.growth.length > 0 && card(t("Growth"), growthChart(stats.growth)),
    h(
      ".cards",
      card(
        t("Most recalled"),
        brief(
          stats.most_used.map((entry) => [entry, `${number(entry.hits)}×`]),
          t("Nothing has been recalled yet."),
        ),
      ),
      card(
        neverUsed,
        brief(
          stats.never_used.map((entry) => [entry, day(entry.created)]),
          t("No memory has gone unused."),
        ),
      ),
      card(
        t("About to be archived"),
        brief(
          stats.fading.map(({ entry, days_left: days }) => [
            entry,
            counted(days, "{n} day of use left", "{n} days of use left"),
          ]),
          t("Nothing is fading. What you wrote or pinned never does."),
        ),
      ),
    ),
  ];
}

function brief(rows, otherwise) {
  return rows.length
    ? h(
        "ul.brief",
        rows.map(([entry, remark]) => h("li", entryLink(entry), h("span.count", remark))),
      )
    : h("p.hint", otherwise);
}
