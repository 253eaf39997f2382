"""When an entry that nothing recalls is retired to the archive."""

import bisect
import math
from collections.abc import Iterator

from vault.entries.change import HERMES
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
    """Each entry that can decay, with how many more days of use it can go unrecalled; 0 if its time is up."""
    days = store.days_used()

    def left(entry: Entry, since: float) -> int:
        unused = len(days) - bisect.bisect_right(days, since // SECONDS_A_DAY)
        return max(_lifetime(entry) - unused, 0)

    for entry in filter(_can_decay, store.entries()):
        remaining = left(entry, max(entry.last_used, entry.created, entry.updated))
        if not remaining:
            # Bringing an entry back, by hand or with `undo`, starts its days again.
            changes = store.log(limit=_CHANGES_CHECKED, entry=entry.id, edits_each=0)
            remaining = left(
                entry, max((change.time for change in changes if change.by == "human"), default=0)
            )
        yield entry, remaining


def _can_decay(entry: Entry) -> bool:
    is_kept = entry.in_profile or entry.pinned or entry.requested or entry.importance >= _LASTING_IMPORTANCE
    return entry.owner == "auto" and not entry.location.archived and entry.source != HERMES and not is_kept


def _lifetime(entry: Entry) -> int:
    score = 100 * entry.importance + _HIT_WORTH * min(entry.hits, _COUNTED_HITS)
    return max(math.ceil((score - _RETIRING_SCORE) / _DAY_COST), _GRACE_DAYS + 1)
