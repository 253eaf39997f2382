"""Why each entry was or was not recalled, and what a person could do about it."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from vault.entries.entry import Entry
from vault.entries.scope import Scope
from vault.recall.inject.rerank import Rerank
from vault.recall.inject.selection import Hit, Recall
from vault.recall.match import SIGNALS

Code = Literal[
    "likely", "picked", "unlikely", "no_match", "passed_over", "no_room", "ended", "faded",
    "archived", "project", "apart", "person", "chat", "session", "link",
]  # fmt: skip
Fix = Literal["", "add_cue", "write_cues", "restore", "move", "extend"]

_REASONS: dict[Code, tuple[str, Fix]] = {
    "likely": ("it is likely to be needed", ""),
    "picked": ("the model picked it", ""),
    "unlikely": ("the match is too weak", "add_cue"),
    "no_match": ("nothing in it matches the message", "add_cue"),
    "passed_over": ("the model passed it over", ""),
    "no_room": ("better entries filled the budget", ""),
    "ended": ("it ended on {}, so it needs a closer match", "extend"),
    "faded": ("it has faded, so it needs a closer match", "restore"),
    "archived": ("it is archived", "restore"),
    "project": ("only in {}", "move"),
    "apart": ("`keep_apart` stands between it and this folder", ""),
    "person": ("it is another person's", ""),
    "chat": ("it was not said in this group chat", ""),
    "session": ("it belongs to another session", ""),
    "link": ("its file, {}, is linked for another workspace or loaded by the agent itself", ""),
}
_LEAST_NAMED = 0.3


class Verdict(msgspec.Struct, frozen=True):
    """What became of one entry in a recall. `reason` is `code` as a sentence, with `detail` filled in."""

    hit: Hit
    rank: int  # 0 if it is out of scope, or nothing connects it with the message
    recalled: bool
    reason: str
    code: Code
    detail: str = ""
    fix: Fix = ""

    def grounds(self) -> str:
        """In plain words, what speaks for the entry and what against it, the weightiest first."""
        signals = self.hit.match.signals
        named = [name for name in SIGNALS if abs(signals.get(name, 0)) >= _LEAST_NAMED]
        named.sort(key=lambda name: -abs(signals[name]))
        sides = {
            "for": [f"{SIGNALS[name]} {signals[name]:+.1f}" for name in named if signals[name] > 0],
            "against": [f"{SIGNALS[name]} {signals[name]:+.1f}" for name in named if signals[name] < 0],
        }
        return "; ".join(f"{side}: {', '.join(listed)}" for side, listed in sides.items() if listed)


class Explanation(msgspec.Struct, frozen=True):
    """Every stage of one recall. `text` is the block that it would inject."""

    candidates: list[Verdict]
    rerank: Rerank
    notes: list[str]
    text: str
    asked_about: Verdict | None = None


def verdicts(candidates: Sequence[Hit], recall: Recall, scope: Scope) -> list[Verdict]:
    """What became of each candidate."""
    return [verdict(hit, rank, recall, scope) for rank, hit in enumerate(candidates, 1)]


def verdict(hit: Hit, rank: int, recall: Recall, scope: Scope) -> Verdict:
    """What became of one entry, which need not have been a candidate."""
    code = _out_of_scope(hit.entry, scope) or _in_scope(hit, rank, recall)
    entry = hit.entry
    detail = (
        str(entry.until) if code == "ended" else entry.location.name * (code in ("project", "person", "link"))
    )
    reason, fix = _REASONS[code]
    if fix == "add_cue" and not entry.cues:
        fix = "write_cues"
    fix = fix if entry.location.is_writable else ""
    return Verdict(hit, rank, code in ("likely", "picked"), reason.format(detail), code, detail, fix)


def _out_of_scope(entry: Entry, scope: Scope) -> Code | None:
    exclusion = scope.excludes(entry)
    return next((code for code in _REASONS if code == exclusion), None)


def _in_scope(hit: Hit, rank: int, recall: Recall) -> Code:
    was_shown = recall.rerank.outcome == "picked" and 0 < rank <= recall.rerank.shown
    if hit in recall:
        return "picked" if was_shown else "likely"
    if hit in recall.picked:
        return "no_room"
    if was_shown:
        return "passed_over"
    if not rank or hit.match.is_loose:
        return "no_match"
    return "ended" if "ended" in hit.match.signals else "faded" if hit.entry.faded else "unlikely"
