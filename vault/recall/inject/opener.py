"""What a session starts out knowing: everything while it fits, and past that what bears on most tasks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, takewhile
from operator import eq
from typing import TYPE_CHECKING

import msgspec

from vault.entries.change import Review
from vault.entries.entry import Entry
from vault.recall.inject.blocks import NOTES, OWN, Block
from vault.recall.inject.standing import standing_of
from vault.recall.inject.wording import IMPORTED, Part, Wording, label
from vault.store.format.blocks import JOINT
from vault.text.fence import as_data

if TYPE_CHECKING:
    from vault.store.store import Store

# By whether the entries are the user's own words, and whether they are the profile.
_TITLES = {
    (True, True): f"{OWN}: who they are",
    (True, False): f"{OWN}: rules and notes",
    (False, True): f"{NOTES}: the user",
    (False, False): NOTES,
}
# The most of the room that a group takes before the others have had their turn.
_SHARES = {"imported": 0.5, "rules": 0.6, "profile": 0.35}
_KIND_BONUS = {"project": 0.3, "profile": 0.15, "person": 0.15}
_OWN_BONUS, _IMPORTANCE_STEP = 0.1, 0.15
_SHORT_ID = 4
_MOST_LINKED = 500


class Opener(msgspec.Struct, frozen=True):
    """The opener's block, the entries in it, and those that did not fit, most important first."""

    block: Block
    entries: list[Entry]
    left_out: list[Entry]
    budget: int

    @property
    def text(self) -> str:
        """The opener as a model gets it."""
        return self.block.text


def compose_opener(
    entries: Sequence[Entry],
    budget: int,
    wording: Wording,
    notices: Sequence[str] = (),
    others: Sequence[Entry] = (),
) -> Opener:
    """Whole entries within `budget` characters, fence included, in the order of their files.

    Hits play no part, so that the text stays the same from one session to the next. `others` are the rest of the
    vault's entries, whose ids a shortened id must not fit.
    """
    entries = [entry for entry in entries if not entry.has_ended(wording.today)]
    if not (entries or notices):
        return Opener(Block("opener"), [], [], budget)
    if sum(len(entry.text) for entry in entries) <= budget:
        # Tools take the start of an id too, and leaving no entry out is worth more than whole ids.
        for ids in ({}, _short_ids(entries, others)):
            block = _render(entries, {e.id: _part(e, wording, entries, ids) for e in entries}, notices)
            if len(block.text) <= budget:
                return Opener(block, entries, [], budget)
    ranked = _by_priority(entries, wording)
    chosen = _choose(ranked, budget - len(_frame(len(entries), notices)), wording)
    # Headings and dates cost more once their entries stand together, so the least important may have to go again.
    while True:
        shown = [entry for entry in entries if entry.id in chosen]
        parts = {entry.id: _part(entry, wording, shown, {}) for entry in shown}
        block = _render(shown, parts, _footer(len(entries) - len(shown), notices))
        if len(block.text) <= budget or not chosen:
            break
        chosen.popitem()
    left_out = [entry for entry in ranked if entry.id not in chosen]
    return Opener(block if len(block.text) <= budget else Block("opener"), shown, left_out, budget)


def opener_notices(store: "Store") -> list[str]:
    """What the owner should hear at a session's start."""
    notices = []
    if waiting := sum(map(is_pressing, store.reviews())):
        notices.append(
            f"{waiting} {'review is' if waiting == 1 else 'reviews are'} waiting: `memvault review`."
        )
    if store.unreadable():
        notices.append("The memory folder has a problem, so this may be incomplete: `memvault doctor`.")
    return notices


def is_pressing(review: Review) -> bool:
    """Whether a review is worth a reminder. A mere suggestion to add something is not."""
    return review.kind != "suggestion" or any(edit.before for edit in review.edits)


def few_linked(linked: Iterable[Entry]) -> list[Entry]:
    """Linked entries to offer the opener: those of a team's rule files, but none of a whole library of notes."""
    first = list(islice(linked, _MOST_LINKED + 1))
    return first if len(first) <= _MOST_LINKED else []


def is_rule(entry: Entry) -> bool:
    """Whether an entry is a standing rule: as the LLM said, or until it has, as its words suggest."""
    return entry.rule or (not entry.described and standing_of(entry.text, entry.heading).rule > 0.5)


def _by_priority(entries: Sequence[Entry], wording: Wording) -> list[Entry]:
    def priority(entry: Entry) -> tuple[bool, bool, bool, int, float]:
        kind, standing = entry.location.kind, standing_of(entry.text, entry.heading)
        worth = max(standing) + _IMPORTANCE_STEP * (entry.importance - 5) + _OWN_BONUS * wording.is_own(entry)
        worth += _KIND_BONUS.get(kind, 0)
        return kind == "linked", not entry.pinned, not is_rule(entry), -round(worth * 10), -entry.updated

    return sorted(entries, key=priority)


def _choose(ranked: Sequence[Entry], room: int, wording: Wording) -> dict[str, None]:
    """The ids that fit, in the order of choosing: first within each group's share, then whatever is next."""
    chosen: dict[str, None] = {}
    headings = {""}
    left = {group: share * room for group, share in _SHARES.items()} | {"linked": 0}
    for within_shares in (True, False):
        for entry in ranked:
            if len(entry.text) + len(entry.id) > room or entry.id in chosen:
                continue
            group = _group(entry) if within_shares else ""
            if len(entry.text) > left.get(group, room) and (chosen or group == "linked"):
                continue
            cost = len(_part(entry, wording, (), {}).text) + 1
            above = {_TITLES[wording.is_own(entry), _is_about_the_user(entry)], label(entry)} - headings
            cost += sum(len(heading.rpartition(JOINT)[2]) + 1 for heading in above)
            if cost <= room:
                chosen[entry.id] = None
                headings |= above
                room -= cost
                if group in left:
                    left[group] -= cost
    return chosen


def _group(entry: Entry) -> str:
    if entry.pinned:
        return ""
    if not entry.location.is_writable:
        return "linked"
    if entry.source == IMPORTED and not _is_about_the_user(entry):
        return "imported"
    return "rules" if is_rule(entry) else "profile" if _is_about_the_user(entry) else ""


def _is_about_the_user(entry: Entry) -> bool:
    return entry.location.kind in ("profile", "person")


def _short_ids(entries: Sequence[Entry], others: Sequence[Entry]) -> dict[str, str]:
    starts = Counter(entry_id[:_SHORT_ID] for entry_id in {entry.id for entry in (*entries, *others)})
    ours = (entry.id for entry in entries if entry.location.is_writable)
    return {entry_id: entry_id[:_SHORT_ID] for entry_id in ours if starts[entry_id[:_SHORT_ID]] == 1}


def _part(entry: Entry, wording: Wording, beside: Sequence[Entry], ids: Mapping[str, str]) -> Part:
    return wording.part(entry, beside=beside, lead=f"[{ids.get(entry.id, entry.id)}] ")


def _frame(left_out: int, notices: Sequence[str]) -> str:
    return Block("opener", "\n".join(["", *_footer(left_out, notices)])).text


def _render(entries: Sequence[Entry], parts: Mapping[str, Part], footer: Sequence[str]) -> Block:
    lines = []
    for section, title in _TITLES.items():
        if own := [e for e in entries if (parts[e.id].is_own, _is_about_the_user(e)) == section]:
            lines += [title, *_under_headings(own, parts)]
    return Block("opener", "\n".join([*lines, *footer]), tuple(parts.values()))


def _under_headings(entries: Sequence[Entry], parts: Mapping[str, Part]) -> Iterator[str]:
    above: list[str] = []
    for entry in entries:
        path = label(entry).split(JOINT) if label(entry) else []
        if path != above:
            depth = min(len(list(takewhile(bool, map(eq, path, above)))), max(len(path) - 1, 0))
            yield as_data(f"{'#' * (depth + 2)} {JOINT.join(path[depth:]) or 'Other'}")
        yield parts[entry.id].text
        above = path


def _footer(left_out: int, notices: Sequence[str]) -> list[str]:
    count = "1 more entry was" if left_out == 1 else f"{left_out} more entries were"
    return [*([f"{count} left out; memory_search finds them."] if left_out else []), *notices]
