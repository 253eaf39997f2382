"""Holding a command once, before it runs, for a rule of the user's that it would break."""

from typing import TYPE_CHECKING

from vault.entries.entry import Entry
from vault.recall.inject.blocks import block_of, fitting
from vault.session.receipts import Delivery
from vault.situation import Situation
from vault.text.guards import HELD, GuardIndex

if TYPE_CHECKING:
    from vault.core import Vault

_RULE_CHARS, _RULES_CHARS = 2_000, 8_000
_WHAT_NOW = (
    "If the rule applies, do the task another way. If it does not, or the user has said otherwise, "
    "run the same command again and it will go through."
)


class Guards:
    """The guards of a vault's entries."""

    def __init__(self, vault: "Vault") -> None:
        self._vault = vault
        self._index: tuple[int, GuardIndex[Entry]] = (-1, GuardIndex([]))

    def hold(self, situation: Situation, command: str) -> str:
        """What to tell the model in place of running a command; empty if it may run."""
        vault = self._vault
        if not (vault.settings.guards and (matched := list(self._current().matching(command)))):
            return ""
        scope, wording = vault.scope(situation), vault.wording(situation)
        broken = {
            entry.id: (entry, guard)
            for guard, entry in matched
            if scope(entry)
            and not entry.has_ended(situation.today)
            and wording.authority(entry) == "instruction"
        }
        rules = [broken[entry_id][0] for entry_id in vault.receipts.hold(situation, list(broken))]
        if not rules:
            return ""
        parts = fitting((wording.part(rule, command, _RULE_CHARS) for rule in rules), _RULES_CHARS)
        block = block_of("tool", parts).without_notice()
        guards = {rule.id: broken[rule.id][1] for rule in rules}
        vault.receipts.record(situation, [Delivery(block, "held", guards=guards)])
        vault.count_hits(rules, situation)
        return f"{HELD}\n{block.text}\n{_WHAT_NOW}"

    def _current(self) -> GuardIndex[Entry]:
        if (generation := self._vault.refresh()) != self._index[0]:
            guarded = [entry for entry in self._vault.store.entries() if entry.guards]
            self._index = generation, GuardIndex((guard, e) for e in guarded for guard in e.guards)
        return self._index[1]
