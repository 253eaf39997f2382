// Suggestions that wait for a person, those that were turned down, and consolidation.

import { act, purge } from "../actions.js";
import { getFirst, inOrder } from "../api.js";
import { fill, h, remembering } from "../dom.js";
import { editList, unfolding } from "../edits.js";
import { sourceName, timeElement } from "../format.js";
import { said, t } from "../i18n.js";
import { icon } from "../icons.js";
import { button, empty, entryLink, firstClickOnly, heading, primaryButton } from "../parts.js";
import { link } from "../router.js";
import { toast } from "../toast.js";
import { consolidation } from "./review/consolidation.js";

const PAGE = 30;
const KINDS = {
  suggestion: { name: t("Suggestion"), yes: t("Accept"), no: t("Reject") },
  conflict: { name: t("Disputed"), yes: t("Accept"), no: t("Keep as it is") },
  restore: { name: t("Lost in a save"), yes: t("Restore"), no: t("Leave it out") },
  purge: { name: t("Erased before"), yes: t("Erase again"), no: t("Keep as it is") },
};

export function open({ rejected }, attempt) {
  const isRejected = Boolean(rejected);
  let wanted = PAGE;
  const list = h(".stack");
  const ending = h(".ending");
  const unfolded = unfolding("reviews", () => attempt(refresh));
  const cards = remembering((review) => card(review, isRejected, unfolded.more));
  const more = button(t("Show more"), () => {
    wanted += PAGE;
    attempt(refresh);
  });
  const refresh = inOrder(
    async () => unfolded.applied(await getFirst(wanted + 1, "reviews", { rejected: isRejected })),
    (reviews) => {
      fill(list, reviews.length ? cards(reviews.slice(0, wanted)) : nothing(isRejected));
      fill(ending, reviews.length > wanted && more);
    },
  );
  const { control, outcome } = consolidation(refresh);
  const tab = (label, value) =>
    h(
      "a",
      { href: link("review", { rejected: value }), "aria-current": value === isRejected ? "true" : null },
      label,
    );
  return {
    element: h(
      ".narrow",
      heading(t("Review"), t("Your own words change only when you say so."), control),
      outcome,
      h(".tabs", tab(t("Waiting"), false), tab(t("Rejected"), true)),
      list,
      ending,
    ),
    refresh,
  };
}

function nothing(isRejected) {
  if (isRejected)
    return empty(
      "review",
      t("Nothing was rejected"),
      t("What you turn down stays here, in case you change your mind."),
    );
  return empty(
    "check",
    t("Nothing is waiting"),
    t("When the agent wants to change something that you wrote, it asks here first."),
  );
}

function card(review, isRejected, onMore) {
  const kind = KINDS[review.source === "purge" ? "purge" : review.kind];
  const deciding = (decision, message) => firstClickOnly(() => decide(review, decision, message));
  const isChoice = review.wordings.length === 2 && !isRejected;
  return h(
    "article.sheet.card.review",
    h(
      "p.facts",
      h("span.badge", { "data-kind": review.kind }, kind.name),
      h("span", sourceName(review.source)),
      timeElement(review.time),
    ),
    isChoice ? choice(review) : proposal(review, onMore),
    h(
      ".buttons",
      isRejected
        ? button(
            [icon("undo"), t("Reopen")],
            firstClickOnly(() => reopen(review)),
          )
        : [
            !isChoice && primaryButton([icon("check"), kind.yes], deciding("accept", t("Accepted"))),
            button(isChoice ? t("Keep both") : kind.no, deciding("reject", t("Rejected"))),
          ],
    ),
  );
}

function proposal(review, onMore) {
  return [
    h("h2", { dir: "auto" }, reason(review)),
    review.linked.map((entry) => h(".related", entryLink(entry))),
    editList(review, () => onMore(review)),
  ];
}

/** Two wordings of one memory, of which either may stay. */
function choice(review) {
  const wording = ({ id, text }) => {
    const keep = firstClickOnly(() => decide(review, "accept", t("Saved"), { keep: id }));
    return h("section", h("p.said", { dir: "auto" }, text), button(t("Keep this one"), keep));
  };
  return [
    h("h2", t("Two machines reworded this memory. Which wording stays?")),
    h(".versions", review.wordings.map(wording)),
  ];
}

/** The library names another memory by its id, where the page shows that memory itself. */
function reason({ reason, kind, source, relies_on: others }) {
  if (source !== "consolidate" || !Object.keys(others).length) return said(reason);
  return kind === "conflict" ? t("Another memory contradicts it:") : t("Another memory says exactly the same:");
}

async function decide(review, decision, message, body = {}) {
  if (decision === "accept" && review.source === "purge")
    await purge(t("Erase these words for good?"), "POST", `reviews/${review.id}/accept`);
  else if (await act("POST", `reviews/${review.id}/${decision}`, body))
    toast(message, { action: t("Undo"), onAction: () => reopen(review) });
}

async function reopen(review) {
  const answer = await act("POST", `reviews/${review.id}/reopen`);
  if (answer)
    toast(answer.waiting ? t("It is waiting again") : t("Its memories have changed since, so it is closed."));
}
