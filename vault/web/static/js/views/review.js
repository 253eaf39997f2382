// Suggestions that wait for a person, and consolidation.

import { act } from "../actions.js";
import { get, inOrder, send } from "../api.js";
import { fill, h, remembering } from "../dom.js";
import { editList } from "../edits.js";
import { sourceName, timeElement } from "../format.js";
import { t } from "../i18n.js";
import { icon } from "../icons.js";
import { button, empty, firstClickOnly, heading, notice, primaryButton } from "../parts.js";
import { link } from "../router.js";

const PAGE = 30;
const KINDS = {
  suggestion: { name: t("Suggestion"), yes: t("Accept"), no: t("Reject") },
  conflict: { name: t("Disputed"), yes: t("Accept"), no: t("Keep as it is") },
  restore: { name: t("Lost in a save"), yes: t("Restore"), no: t("Leave it out") },
};

export function open() {
  const list = h(".stack");
  const outcome = h(".notices", { role: "status" });
  const ending = h("p.ending.hint");
  const cards = remembering(card);
  const run = button([icon("spark"), t("Consolidate now")], consolidate);

  async function consolidate() {
    if (run.ariaDisabled) return;
    run.ariaDisabled = true;
    fill(outcome, h("p.outcome", t("Looking for duplicates, conflicts and unused memories…")));
    try {
      // Not in the queue of writes: a model may take minutes over this.
      const { summary, changes, problems } = await send("POST", "consolidate");
      const seeChanges = changes.length > 0 && h("a", { href: link("history") }, t("See what changed"));
      fill(
        outcome,
        h("p.outcome", summary, " ", seeChanges),
        problems.map((problem) => notice(problem)),
      );
      await refresh();
    } catch (error) {
      fill(outcome, notice(error.message));
    }
    run.ariaDisabled = null;
  }

  const nothing = () =>
    empty(
      "check",
      t("Nothing is waiting"),
      t("When the agent wants to change something that you wrote, it asks here first."),
    );
  const refresh = inOrder(
    () => get("reviews", { limit: PAGE }),
    (reviews) => fill(list, reviews.length ? cards(reviews) : nothing()),
  );
  return {
    element: h(
      ".narrow",
      heading(t("Review"), t("Your own words change only when you say so."), run),
      outcome,
      list,
      ending,
    ),
    refresh,
    showStats({ reviews }) {
      fill(ending, reviews > PAGE && t("{n} more follow once these are decided.", { n: reviews - PAGE }));
    },
  };
}

function card(review) {
  const kind = KINDS[review.kind];
  const decide = (decision, message) =>
    firstClickOnly(() => act("POST", `reviews/${review.id}/${decision}`, {}, message));
  return h(
    "article.sheet.card.review",
    h(
      "p.facts",
      h("span.badge", { "data-kind": review.kind }, kind.name),
      h("span", sourceName(review.source)),
      timeElement(review.time),
    ),
    h("h2", { dir: "auto" }, t(review.reason)),
    editList(review.edits, review.size),
    h(
      ".buttons",
      primaryButton([icon("check"), kind.yes], decide("accept", t("Accepted"))),
      button(kind.no, decide("reject", t("Rejected"))),
    ),
  );
}
