"""When an entry that nothing recalls is retired to the archive."""

import bisect
import math
from collections.abc import Iterator
from functools import cache

from vault.entries.change import HERMES, Change
from vault.entries.entry import Entry
from vault.store.store import Store
from vault.text.dates import SECONDS_A_DAY

_GRACE_DAYS = 14
_LASTING_IMPORTANCE = 7
_COUNTED_HITS = 20
_CHANGES_CHECKED = 10
# In hundredths of a point of importance, so that a score exactly on the line is not lost to rounding.
_HIT_WORTH, _DAY_COST, _RETIRING_SCORE = 25, 15, 150


def days_left(store: Store) -> Iterator[tuple[Entry, int]]:
    """Each entry that can fade, with how many more days of use it can go unrecalled; 0 if its time is up."""
    days_used = cache(store.days_used)

    def left(entry: Entry, since: float) -> int:
        days = days_used(entry.location.home if entry.location.project else "")
        unused = len(days) - bisect.bisect_right(days, since // SECONDS_A_DAY)
        return max(_lifetime(entry) - unused, 0)

    for entry in filter(_can_fade, store.entries()):
        remaining = left(entry, max(entry.last_used, entry.created, entry.updated))
        if not remaining:
            changes = store.log(limit=_CHANGES_CHECKED, entry=entry.id)
            remaining = left(
                entry, max((change.time for change in changes if _is_revival(change)), default=0)
            )
        yield entry, remaining


def is_wanted_back(entry: Entry) -> bool:
    """Whether an entry went to the archive by fading, and has been recalled there since."""
    return entry.location.archived and 0 < entry.faded < entry.last_used


def _is_revival(change: Change) -> bool:
    """Whether a change to one entry starts its days again: a person made it, or a sync brought the entry."""
    return change.by == "human" and (not change.upkeep or change.edits[0].action != "update")


def _can_fade(entry: Entry) -> bool:
    # A gateway user's file is their profile, and the days on which others use the vault say nothing about it.
    is_profile = entry.location.is_about_a_person
    is_kept = is_profile or entry.pinned or entry.requested or entry.importance >= _LASTING_IMPORTANCE
    # People stop repeating a rule or a habit that works, and a hand-off has a lifetime of its own.
    is_learned_note = entry.owner == "auto" and entry.kind == "note" and entry.source != HERMES
    return is_learned_note and not entry.location.archived and not is_kept


def _lifetime(entry: Entry) -> int:
    score = 100 * entry.importance + _HIT_WORTH * min(entry.hits, _COUNTED_HITS)
    return max(math.ceil((score - _RETIRING_SCORE) / _DAY_COST), _GRACE_DAYS + 1)
