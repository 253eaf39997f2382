// How the vault stands with its git remote, and syncing now.

import { writes } from "../../actions.js";
import { send } from "../../api.js";
import { fill, h } from "../../dom.js";
import { dateAndTime } from "../../format.js";
import { counted, said, t } from "../../i18n.js";
import { icon } from "../../icons.js";
import { button, card, notice, withCode } from "../../parts.js";
import { link } from "../../router.js";

export function syncCard() {
  const state = h("div");
  const outcome = h(".sync-outcome", { role: "status" });
  let problem = "";

  const run = button([icon("sync"), t("Sync now")], async () => {
    if (run.ariaDisabled) return;
    run.ariaDisabled = true;
    fill(outcome, h("p.outcome", t("Syncing…")));
    // Not in the queue of writes: a remote may take a minute to answer.
    fill(outcome, await send("POST", "sync").then(reported, (error) => notice(error.message)));
    run.ariaDisabled = null;
    writes.dispatchEvent(new Event("done"));
  });

  function show(status) {
    if (!status) {
      const lead = t(
        "Keep this memory the same on your other machines, through a git remote: `memvault sync URL`.",
      );
      fill(state, h("p.hint", withCode(lead)));
      return;
    }
    const facts = h(
      "p.facts",
      h("span", t("Last synced: {when}", { when: dateAndTime(status.synced) })),
      h(
        "span",
        status.unsent
          ? counted(status.unsent, "{n} change to send", "{n} changes to send")
          : t("Nothing to send"),
      ),
    );
    fill(state, h("ul.rows", h("li", h("div", h("code", status.remote), facts), run)));
    // The last try may have been another program's, which outdates what is said here.
    if (status.problem !== problem && !run.ariaDisabled) fill(outcome, status.problem && trouble(status));
    problem = status.problem;
  }

  return { element: card(t("Sync"), state, outcome), show };
}

function trouble({ offline, problem }) {
  return offline
    ? notice(t("The remote cannot be reached. Your changes wait here."), problem)
    : notice(said(problem));
}

function reported({ came, went, offline, withheld, waiting, conflicts, notes, purge_note: purgeNote }) {
  if (offline) return trouble({ offline, problem: offline });
  if (withheld.length) return notice(t("Nothing was sent."), ...withheld.map(said));
  const [received, sent] = [came, went].map(({ added, changed, deleted }) => added + changed + deleted);
  const conflict = counted(
    conflicts,
    "{n} memory was changed on both machines.",
    "{n} memories were changed on both machines.",
  );
  if (waiting)
    return notice(
      t("Some changes are not sent until you answer."),
      h("a", { href: link("review") }, t("Choose what stays")),
    );
  return [
    conflicts > 0
      ? notice(conflict, h("a", { href: link("review") }, t("Choose what stays")))
      : h("p.outcome", t("Synced: {received} received, {sent} sent.", { received, sent })),
    notes.map((note) => notice(said(note))),
    purgeNote && notice(t("Memories that another machine erased are now erased here."), said(purgeNote)),
  ];
}
