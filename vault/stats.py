"""A vault in numbers."""

import heapq
from collections import Counter
from itertools import accumulate
from typing import TYPE_CHECKING

import msgspec

from vault.entries.entry import Entry
from vault.entries.location import SKILLS
from vault.llm.meter import Budget, Meter, Spending
from vault.store.disk.hermes_limits import Fill, hermes_fill
from vault.store.store import Store
from vault.text.dates import day_of

if TYPE_CHECKING:
    from vault.learn.capture.sessions import Sessions
    from vault.learn.learning import Learning

_LISTED = 5


class Fading(msgspec.Struct, frozen=True):
    """An entry on its way to the archive, and how many more days of use it has."""

    entry: Entry
    days_left: int


class Stats(msgspec.Struct, frozen=True, kw_only=True):
    """Counts leave out the archive and hand-offs, except in `files` and `archived`."""

    folder: str
    entries: int
    archived: int
    characters: int
    pinned: int
    files: dict[str, int]
    owners: dict[str, int]
    tags: dict[str, int]
    skills: int
    reviews: int
    past_turns: int
    queued_turns: int
    hermes: dict[str, Fill]
    model: dict[str, Spending]
    budget: Budget  # of today's background calls
    without_cues: int
    growth: list[tuple[str, int]]  # each day on which today's entries were created, and the total by then
    most_used: list[Entry]
    never_used: list[Entry]  # the oldest few
    never_used_count: int
    fading: list[Fading]


def gather_stats(store: Store, meter: Meter, learning: "Learning", sessions: "Sessions") -> Stats:
    """Count everything."""
    everything = store.entries()
    entries = [entry for entry in everything if not entry.location.archived and entry.kind != "hand-off"]
    unused = [entry for entry in entries if not entry.last_used and not entry.hits]
    by_time = Counter(entry.created for entry in entries)
    by_day: Counter[str] = Counter()
    for created in sorted(by_time):
        by_day[day_of(created).isoformat()] += by_time[created]
    return Stats(
        folder=str(store.folder.root),
        entries=len(entries),
        archived=sum(entry.location.archived for entry in everything),
        characters=sum(len(entry.text) for entry in entries),
        pinned=sum(entry.pinned for entry in entries),
        files=dict(Counter(entry.file for entry in everything)),
        owners=dict(Counter(str(entry.owner) for entry in entries)),
        tags=dict(Counter(tag for entry in entries for tag in entry.tags).most_common()),
        skills=len(store.entries(SKILLS)),
        reviews=len(store.reviews()),
        past_turns=sessions.count(),
        queued_turns=learning.queued(),
        hermes=hermes_fill(store.folder),
        model=meter.spent(),
        budget=meter.today(),
        without_cues=sum(not (entry.cues or entry.is_described) for entry in entries),
        growth=list(zip(by_day, accumulate(by_day.values()), strict=True)),
        most_used=heapq.nlargest(_LISTED, (entry for entry in entries if entry.hits), key=lambda e: e.hits),
        never_used=heapq.nsmallest(_LISTED, unused, key=lambda entry: entry.created),
        never_used_count=len(unused),
        fading=[Fading(*item) for item in learning.fading(_LISTED)],
    )
