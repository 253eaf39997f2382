"""Which pairs of entries are put to the model, and remembering that they were."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from vault.entries.change import Author
from vault.entries.entry import Entry
from vault.learn.capture.database import LearningDatabase
from vault.learn.compare import subject_key
from vault.learn.consolidate.verdicts import Pair, pair_key
from vault.learn.prompts import CALL_CHARS, SHOWN_CHARS, Withheld, audience, in_calls
from vault.learn.services import Services
from vault.store.store import Store
from vault.text.dates import SECONDS_A_DAY
from vault.text.secrets import find_secrets

MAX_CALLS = 5
PAIRS_A_CALL = 12
_MAX_JUDGED = 48  # on one entry
# Comparing every entry with every other takes minutes in a large vault, and a run judges only a few dozen pairs.
SOUGHT = 1_000


def reach(entry: Entry) -> tuple[str, str, str]:
    """The same for entries that are seen in the same places: of one project or person, session and chat."""
    return entry.location.home if entry.location.name else "", entry.session, entry.chat


def similar_entries(services: Services) -> Iterator[tuple[Entry, Entry]]:
    """Entries that settle the same subject, however unlike they read, and then those that are most alike."""
    store = services.store
    subjects: defaultdict[object, list[Entry]] = defaultdict(list)
    for entry in store.entries():
        if entry.subject and not entry.location.archived:
            subjects[subject_key(entry.subject), reach(entry)].append(entry)
    for group in subjects.values():
        yield from pairwise(sorted(group, key=lambda entry: entry.updated))
    for ids in services.retriever.index().similar_pairs(_sought(store)):
        if (one := store.get(ids[0])) and (other := store.get(ids[1])):
            yield one, other


def _sought(store: Store) -> list[str]:
    """The entries for which this run seeks a like: the latest, and as many of the rest, others each day."""
    ids = [entry.id for entry in sorted(store.entries(), key=lambda entry: -entry.updated)]
    latest, rest = ids[:SOUGHT], ids[SOUGHT:]
    days = len(rest) // SOUGHT + 1
    return latest + rest[int(store.now() // SECONDS_A_DAY) % days :: days]


def open_pairs(store: Store, candidates: Iterable[tuple[Entry, Entry]]) -> list[Pair]:
    """Those that neither a model nor a person has ruled on, the latest day's first."""
    database = LearningDatabase(store.folder)
    withheld = Withheld(database)
    closed = {row[0] for row in database.rows("SELECT pair FROM judged")}
    for review in (*store.reviews(), *store.rejected_reviews()):
        closed.add(pair_key(*(edit.before.text for edit in review.edits if edit.before)))
    judgeable: dict[str, bool] = {}

    def can_be_judged(entry: Entry) -> bool:
        # A model would see only part of a long entry, or a mask, and could not write back the real text.
        if entry.id not in judgeable:
            is_whole = len(entry.text) <= SHOWN_CHARS and not find_secrets(entry.text)
            is_live = not entry.location.archived and entry.kind != "hand-off"
            judgeable[entry.id] = is_whole and is_live and entry not in withheld
        return judgeable[entry.id]

    pairs = {}
    for one, other in candidates:
        is_comparable = reach(one) == reach(other) and one.text != other.text and not (one.key and other.key)
        if is_comparable and can_be_judged(one) and can_be_judged(other):
            pair = Pair.of(one, other)
            if (key := pair.key()) not in closed and key not in (*one.judged, *other.judged):
                pairs[key, reach(one)] = pair
    return sorted(pairs.values(), key=lambda pair: -(max(entry.updated for entry in pair) // SECONDS_A_DAY))


def calls_for(services: Services, pairs: Sequence[Pair]) -> list[list[Pair]]:
    """The pairs of each of a run's calls. A call holds one person's entries from one chat or kept-apart project."""
    sized = (
        (
            pair,
            (audience(pair.older), services.apart.project_of(pair.older)),
            len(pair.older.text + pair.newer.text),
        )
        for pair in pairs
    )
    return in_calls(sized, PAIRS_A_CALL, CALL_CHARS // 2)[:MAX_CALLS]  # a merge writes it all out again


def note_judged(store: Store, author: Author, pairs: Sequence[Pair]) -> None:
    """Remember that these pairs are settled: here, also against an undo, and in the sidecar for other machines."""
    if not pairs:
        return
    query, keys = "INSERT OR IGNORE INTO judged VALUES (?)", [(pair.key(),) for pair in pairs]
    LearningDatabase(store.folder).write(lambda database: database.executemany(query, keys).close())
    with store.change(author, "noted which entries were compared", upkeep=True) as draft:
        for pair in pairs:
            if (older := draft.get(pair.older.id)) and (newer := draft.get(pair.newer.id)):
                holder = min(newer, older, key=lambda entry: len(entry.judged))
                draft.update(holder.id, judged=(*holder.judged, pair.key())[-_MAX_JUDGED:])
