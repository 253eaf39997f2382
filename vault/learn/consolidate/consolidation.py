"""Tidying the vault: duplicates, merges, conflicts, decay and dead links, as one change."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal
from unicodedata import normalize

from vault.entries.change import HERMES, Author, Edit
from vault.entries.entry import Entry
from vault.entries.location import ARCHIVE, OVERFLOW
from vault.errors import InvalidInput, ModelError
from vault.learn.capture.database import LearningDatabase
from vault.learn.consolidate.fading import days_left
from vault.learn.consolidate.verdicts import (
    Pair,
    Verdict,
    check_merge,
    judge,
    keeps_every_word,
    pair_key,
    said_on,
    supersedes,
)
from vault.learn.extract.checks import Unfounded
from vault.learn.extract.extraction import Parts
from vault.learn.extract.prompt import CALL_CHARS, MAX_LINKS, SHOWN_CHARS
from vault.learn.reports import ConsolidationReport, Dropped
from vault.llm.model import Model
from vault.recall.match import Progress
from vault.store.store import Store
from vault.store.write.draft import Draft
from vault.text.dates import SECONDS_A_DAY
from vault.text.secrets import find_secrets, mask

MAX_CALLS = 5
PAIRS_A_CALL = 12
_AUTHOR = Author("consolidate", "auto")
_MAX_LABELS = 16


def consolidate(
    parts: Parts, model: Model | None, report: ConsolidationReport, progress: Progress | None
) -> None:
    """Run one consolidation, filling in the report. A model that fails costs only its own verdicts."""
    store, ledger = parts.store, LearningDatabase(parts.store.folder)
    store.refresh()
    report.entries = sum(not entry.location.archived for entry in store.entries())
    if not report.entries:
        return
    verdicts = list(_ask(parts, model, _open_pairs(parts, ledger), report, progress)) if model else []
    with store.rehearsal(_AUTHOR) if report.dry_run else store.change(_AUTHOR, "consolidation") as draft:
        tidying = _Tidying(store, draft, report)
        tidying.fold_duplicates()
        settled = [(verdict.pair.key(),) for verdict in verdicts if tidying.carry_out(verdict)]
        tidying.archive_faded()
        tidying.mend_links()
    report.take(draft)
    if not report.dry_run:
        ledger.write(lambda db: db.executemany("INSERT OR IGNORE INTO judged VALUES (?)", settled).close())


def _open_pairs(parts: Parts, ledger: LearningDatabase) -> list[Pair]:
    """Similar entries that neither the model nor a person has ruled on: the latest day's first, then most alike."""
    store = parts.store
    closed = {key for (key,) in ledger.read(lambda db: db.execute("SELECT pair FROM judged").fetchall())}
    for review in (*store.reviews(), *store.rejected_reviews()):
        closed.add(pair_key(*(edit.before.text for edit in review.edits if edit.before)))
    similar = parts.retriever.index().similar_pairs()
    judgeable = {entry.id: entry for entry in store.entries() if _can_be_judged(entry)}
    pairs = []
    for one, other, _ in similar:
        if one in judgeable and other in judgeable:
            pair = Pair(*sorted((judgeable[one], judgeable[other]), key=said_on))
            if _are_comparable(*pair) and pair.key() not in closed:
                pairs.append(pair)
    return sorted(pairs, key=lambda pair: -(max(entry.updated for entry in pair) // SECONDS_A_DAY))


def _can_be_judged(entry: Entry) -> bool:
    """A model would see only part of a long entry, or a mask, and could not write back the real text."""
    return not entry.location.archived and len(entry.text) <= SHOWN_CHARS and not find_secrets(entry.text)


def _are_comparable(one: Entry, other: Entry) -> bool:
    return _reach(one) == _reach(other) and one.text != other.text and not (one.key and other.key)


def _reach(entry: Entry) -> tuple[str, str]:
    return entry.location.home if entry.location.name else "", entry.session


def _ask(
    parts: Parts, model: Model, pairs: Sequence[Pair], report: ConsolidationReport, progress: Progress | None
) -> Iterator[Verdict]:
    report.unjudged = len(pairs)
    calls, failed = _calls(pairs), False
    for done, call in enumerate(calls):
        if progress:
            progress(done, len(calls))
        try:
            verdicts = judge(parts.meter, model, call)
        except ModelError as error:
            report.note_problem(f"Similar entries were not all judged: {error}.")
            # One more try, so that pairs which the model chokes on don't hold up the rest for good.
            if failed:
                return
            failed = True
            continue
        report.judged += len(verdicts)
        report.unjudged -= len(verdicts)
        yield from verdicts


def _calls(pairs: Sequence[Pair]) -> list[list[Pair]]:
    calls: list[list[Pair]] = []
    room = 0
    for pair in pairs:
        size = len(pair.older.text) + len(pair.newer.text)
        if size > room or len(calls[-1]) == PAIRS_A_CALL:
            if len(calls) == MAX_CALLS:
                break
            calls.append([])
            room = CALL_CHARS // 2  # a merge writes it all out again
        calls[-1].append(pair)
        room -= size
    return calls


class _Tidying:
    """The edits of one consolidation. Whatever touches a person's entry is only suggested."""

    def __init__(self, store: Store, draft: Draft, report: ConsolidationReport) -> None:
        self._store = store
        self._draft = draft
        self._report = report
        self._heirs: dict[str, str] = {}
        reviews = (*store.reviews(), *store.rejected_reviews())
        self._ruled_on = {
            frozenset((e.entry.id, e.before.text) for e in r.edits if e.before) for r in reviews
        }

    def fold_duplicates(self) -> None:
        twins: defaultdict[object, list[Entry]] = defaultdict(list)
        for entry in self._store.entries():
            if not entry.location.archived:
                twins[normalize("NFC", entry.text), entry.heading, _reach(entry)].append(entry)
        for group in (group for group in twins.values() if len(group) > 1):
            keeper = min(group, key=_precedence)
            copies = [e for e in group if e is not keeper and e.key in ("", keeper.key)]
            # Dropping our own copy of a person's entry leaves theirs as it is, so that needs no review.
            if ours := [entry for entry in copies if entry.owner == "auto"]:
                self._absorb(keeper, ours, _inherited(keeper, ours) if keeper.owner == "auto" else {})
                self._report.duplicates += len(ours)
            if theirs := [entry for entry in copies if entry.owner == "human"]:
                self._suggest(
                    [Edit(entry, None) for entry in theirs], f"Entry {keeper.id} says exactly this."
                )

    def carry_out(self, verdict: Verdict) -> bool:
        """Act on a verdict; whether the pair is settled, as it is unless an entry changed meanwhile."""
        older, newer = (self._draft.get(entry.id) for entry in verdict.pair)
        if not (older and newer) or (older.text, newer.text) != tuple(entry.text for entry in verdict.pair):
            return False
        pair = Pair(older, newer)
        try:
            if verdict.merged is not None:
                self._merge(pair, verdict.merged)
            elif verdict.outdated:
                self._supersede(*(pair if verdict.outdated.id == older.id else reversed(pair)))
        except (Unfounded, InvalidInput) as reason:
            self._report.dropped.append(Dropped(mask(verdict.merged or "")[:200], f"merge refused: {reason}"))
        return True

    def archive_faded(self) -> None:
        for entry, left in days_left(self._store):
            if not left and entry.id not in self._draft.edits:
                self._draft.update(entry.id, file=ARCHIVE)
                self._report.archived += 1

    def mend_links(self) -> None:
        for stored in self._store.entries():
            if (entry := self._draft.get(stored.id)) and entry.links:
                heirs = dict.fromkeys(self._heirs.get(link, link) for link in entry.links)
                links = tuple(link for link in heirs if link != entry.id and self._draft.get(link))
                if links != entry.links:
                    self._draft.update(entry.id, links=links)
                    self._report.unlinked += len(links) < len(entry.links)

    def _merge(self, pair: Pair, text: str) -> None:
        check_merge(pair, text)
        keeper, other = sorted(pair, key=_precedence)
        fields = _inherited(keeper, [other]) | {"text": text}
        if keeper.owner == "human" or not keeps_every_word(pair, text):
            edits = [Edit(keeper, self._draft.revised(keeper, **fields)), Edit(other, None)]
            self._suggest(edits, "These two say the same thing.")
        else:
            evidence = max(pair, key=lambda entry: (bool(entry.quote), said_on(entry)))
            # A merge says nothing new: it neither makes the fact recent nor takes it from Hermes.
            fields |= {
                "quote": evidence.quote,
                "learned_in": evidence.learned_in,
                "updated": pair.newer.updated,
            }
            fields |= {"source": HERMES} if HERMES in (keeper.source, other.source) else {}
            self._absorb(keeper, [other], fields)
            self._report.merged += 1

    def _supersede(self, outdated: Entry, current: Entry) -> None:
        is_ours = outdated.owner == "auto" and not (outdated.pinned or outdated.key)
        if is_ours and supersedes(current, outdated):
            self._absorb(current, [outdated], {})
            self._report.superseded += 1
        else:
            reason = f"Entry {current.id} contradicts this: “{current.text[:200]}”"
            self._suggest([Edit(outdated, None)], reason, "conflict")

    def _absorb(self, keeper: Entry, others: Sequence[Entry], fields: dict[str, Any]) -> None:
        self._draft.update(keeper.id, **fields)
        for other in others:
            self._draft.remove(other.id)
            self._heirs[other.id] = keeper.id

    def _suggest(
        self, edits: Sequence[Edit], reason: str, kind: Literal["suggestion", "conflict"] = "suggestion"
    ) -> None:
        about = frozenset((edit.entry.id, edit.before.text) for edit in edits if edit.before)
        if about not in self._ruled_on:
            self._ruled_on.add(about)
            self._draft.suggest(edits, reason, kind)


def _precedence(entry: Entry) -> tuple[bool, ...]:
    """Sorts first the entry that should outlive its twin."""
    return entry.owner != "human", not entry.key, not entry.in_profile, entry.file.endswith(OVERFLOW)


def _inherited(keeper: Entry, others: Sequence[Entry]) -> dict[str, Any]:
    group = [keeper, *others]

    def union(name: str, limit: int) -> tuple[str, ...]:
        found = dict.fromkeys(item for entry in group for item in getattr(entry, name))
        return tuple(found)[: max(limit, len(getattr(keeper, name)))]

    return {
        **{
            name: max(getattr(e, name) for e in group)
            for name in ("importance", "last_used", "pinned", "requested")
        },
        **{name: next((v for e in group if (v := getattr(e, name))), "") for name in ("title", "context")},
        "hits": sum(entry.hits for entry in group),
        "tags": union("tags", _MAX_LABELS),
        "keywords": union("keywords", _MAX_LABELS),
        "links": union("links", MAX_LINKS),
    }
