// Erasing a past turn or a whole session.

import { act, erase } from "../../actions.js";
import { confirmed } from "../../dialog.js";
import { counted, t } from "../../i18n.js";
import { toast } from "../../toast.js";

/** Whether it was done. Without `turn`, it takes the whole session. */
export async function eraseTurns(session, turn = "") {
  const isSure = await confirmed(
    turn ? t("Erase this turn for good?") : t("Erase this session for good?"),
    t("Neither you nor the agent can find it again. Memories that were learned from it stay."),
    t("Erase"),
  );
  const answer = isSure && (await act("DELETE", "sessions", { session, turn }));
  if (!answer) return false;
  const done = !answer.erased
    ? t("Erased for good.")
    : counted(answer.erased, "{n} turn erased.", "{n} turns erased.");
  const ids = answer.learned.map((entry) => entry.id);
  const left = counted(
    ids.length,
    "{n} memory that was learned there stays.",
    "{n} memories that were learned there stay.",
  );
  if (ids.length)
    toast(`${done} ${left}`, { action: t("Erase too"), onAction: () => erase(ids), key: null, stays: true });
  else toast(done);
  return true;
}
