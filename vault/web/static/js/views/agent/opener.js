// The opener, with its budget and what did not fit.

import { h } from "../../dom.js";
import { counted, t } from "../../i18n.js";
import { empty, entryLink, meter } from "../../parts.js";

export function openerParts({ text, used, budget, included, left_out: leftOut, left_out_count: leftOutCount }) {
  if (!text && !leftOutCount)
    return empty(
      "agent",
      t("Nothing to open with"),
      t("The profile, pinned memories and the most important notes will show here."),
    );
  const usage = t("{used} of {limit} characters", { used, limit: budget });
  const remark = (entry) => (entry.pinned ? h("span.badge.caution", t("Pinned")) : null);
  return [
    h("p.gauge", h("span", counted(included, "{n} memory", "{n} memories")), h("span", usage)),
    meter(usage, used, budget),
    block(text, t("Opener")),
    h("h3", leftOutCount ? t("{n} left out", { n: leftOutCount }) : t("Nothing was left out")),
    leftOutCount > 0 && [
      h("p.hint", t("They can still be recalled. Pin one, or raise its importance, to bring it in.")),
      h(
        "ul.brief",
        leftOut.map((entry) => h("li", entryLink(entry), remark(entry))),
      ),
      leftOutCount > leftOut.length &&
        h("p.hint", t("These are the {n} that came nearest.", { n: leftOut.length })),
    ],
  ];
}

/** Text exactly as a model gets it. */
export function block(text, label) {
  return h("pre.block", { tabindex: 0, role: "region", "aria-label": label }, text);
}
