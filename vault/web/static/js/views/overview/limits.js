// What has a limit: the size of Hermes's files, and the day's model spending.

import { act } from "../../actions.js";
import { h } from "../../dom.js";
import { counted, said, t } from "../../i18n.js";
import { button, card, meter, notice, withCode } from "../../parts.js";
import { link } from "../../router.js";

const PURPOSES = {
  learn: t("Learning"),
  cues: t("Cues"),
  consolidate: t("Consolidation"),
  rerank: t("Re-ranking"),
};

export function hermesCard({ hermes, files }) {
  const fills = Object.entries(hermes).map(([file, fill]) => hermesFill(file, fill, files[`${file}.overflow`]));
  return fills.length > 0 && card(t("Hermes's files"), fills);
}

function hermesFill(file, { used, limit }, overflowed) {
  const overflow = counted(
    overflowed,
    "{n} more memory is in the overflow.",
    "{n} more memories are in the overflow.",
  );
  const makeRoom = () => act("POST", "repair", {}, t("The last memories were moved to the overflow"));
  return h(
    ".limit",
    h("p.gauge", h("code", `${file}.md`), h("span", t("{used} of {limit} characters", { used, limit }))),
    meter(`${file}.md`, used, limit),
    used > limit &&
      notice(t("It is over its limit, so Hermes cannot add to it."), button(t("Make room"), makeRoom)),
    overflowed > 0 &&
      h(
        "p.hint",
        h("a", { href: link("memories", { file: `${file}.overflow` }) }, overflow),
        " ",
        t("Hermes does not read it, but memvault recalls from it."),
      ),
  );
}

export function spendingCard({ budget, model, has_model: hasModel, without_cues: withoutCues }) {
  const purposes = Object.entries(model);
  if (!hasModel && !purposes.length)
    return card(
      t("Model spending"),
      h(
        "p.hint",
        withCode(
          t("No model has been asked yet. memvault uses your agent's, or one that you set with `memvault config`."),
        ),
      ),
    );
  const usage = t("{used} of {limit} tokens", budget);
  return card(
    t("Model spending"),
    h("p.gauge", h("span", t("Today, in the background")), h("span", usage)),
    meter(t("Today, in the background"), budget.used, budget.limit),
    withoutCues > 0 &&
      h("p.hint", counted(withoutCues, "{n} memory has no cues yet.", "{n} memories have no cues yet.")),
    purposes.length > 0 && [h("h3", t("In all")), h("ul.brief", purposes.map(spending))],
    purposes.map(([purpose, { last_failure: cause }]) => cause && failed(purpose, cause)),
  );
}

function spending([purpose, { calls, input_tokens: read, output_tokens: written }]) {
  const cost = `${counted(calls, "{n} call", "{n} calls")} · ${counted(read + written, "{n} token", "{n} tokens")}`;
  return h("li", h("span", PURPOSES[purpose] ?? purpose), h("span.count", cost));
}

function failed(purpose, cause) {
  return notice(
    t("{purpose}: the last call failed: {cause}", { purpose: PURPOSES[purpose] ?? purpose, cause: said(cause) }),
  );
}
