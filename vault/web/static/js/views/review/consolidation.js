// Running a consolidation, and saying what it did.

import { send } from "../../api.js";
import { fill, h } from "../../dom.js";
import { counted, number, said, t } from "../../i18n.js";
import { icon } from "../../icons.js";
import { button, notice } from "../../parts.js";
import { link } from "../../router.js";

const COUNTS = {
  duplicates: t("Duplicates folded"),
  merged: t("Merged"),
  superseded: t("Superseded"),
  archived: t("Archived"),
  restored: t("Moved back"),
  unlinked: t("Cleared of dead links"),
  for_review: t("For review"),
  unjudged: t("Similar pairs not judged yet"),
};

export function consolidation(onDone) {
  const outcome = h(".notices", { role: "status" });
  const control = button([icon("spark"), t("Consolidate now")], async () => {
    if (control.ariaDisabled) return;
    control.ariaDisabled = true;
    fill(outcome, h("p.outcome", t("Looking for duplicates, conflicts and unused memories…")));
    try {
      // Not in the queue of writes: a model may take minutes over this.
      const report = await send("POST", "consolidate");
      await onDone();
      fill(
        outcome,
        summary(report),
        report.problems.map((problem) => notice(said(problem))),
      );
    } catch (error) {
      fill(outcome, notice(error.message));
    }
    control.ariaDisabled = null;
  });
  return { control, outcome };
}

function summary(report) {
  const done = Object.entries(COUNTS).filter(([name]) => report[name]);
  return h(
    "p.outcome",
    h("strong", counted(report.entries, "{n} memory checked", "{n} memories checked")),
    done.map(([name, label]) => h("span", t("{label}: {count}", { label, count: number(report[name]) }))),
    !done.length && h("span", t("Nothing to tidy")),
    report.changes.length > 0 && h("a", { href: link("history") }, t("See what changed")),
  );
}
