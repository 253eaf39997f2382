"""The edits of one consolidation: duplicates, merges, conflicts, fading and dead links."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal
from unicodedata import normalize

from vault.entries.change import HERMES, Edit
from vault.entries.entry import Entry
from vault.entries.location import ARCHIVE, OVERFLOW
from vault.learn.compare import lost_in_rewriting
from vault.learn.consolidate.fading import days_left, is_wanted_back
from vault.learn.consolidate.pairs import reach
from vault.learn.consolidate.verdicts import Pair, PairVerdict, check_merge, keeps_every_word, supersedes
from vault.learn.extract.habits import with_occasions
from vault.learn.extract.prompt import MAX_LINKS
from vault.learn.prompts import said_on
from vault.learn.reports import ConsolidationReport
from vault.store.store import Store
from vault.store.write.draft import Draft

_MAX_LABELS = 16
_MAX_ABSORBED = 500  # past this an entry's details would outgrow their limit


class Tidying:
    """Makes those edits in a draft. Whatever touches a person's entry is only suggested."""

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
        """Keep one of the entries that have the very same text, heading and reach."""
        twins: defaultdict[object, list[Entry]] = defaultdict(list)
        for entry in self._store.entries():
            if not entry.location.archived and entry.kind != "hand-off":
                twins[normalize("NFC", entry.text), entry.heading, reach(entry)].append(entry)
        for group in (group for group in twins.values() if len(group) > 1):
            keeper = min(group, key=_precedence)
            copies = [e for e in group if e is not keeper and e.key in ("", keeper.key)]
            # Dropping our own copy of a person's entry leaves theirs as it is, so that needs no review.
            if ours := [entry for entry in copies if entry.owner == "auto"]:
                self._absorb(keeper, ours, _inherited(keeper, ours) if keeper.owner == "auto" else {})
                self._report.duplicates += len(ours)
            if theirs := [entry for entry in copies if entry.owner == "human"]:
                self._suggest(
                    [Edit(entry, None) for entry in theirs], f"Entry {keeper.id} says exactly this.", keeper
                )

    def carry_out(self, verdict: PairVerdict) -> bool:
        """Act on a verdict; whether the pair is settled, as it is unless an entry changed meanwhile."""
        older, newer = (self._draft.get(entry.id) for entry in verdict.pair)
        if not (older and newer) or (older.text, newer.text) != tuple(entry.text for entry in verdict.pair):
            return False
        pair = Pair(older, newer)
        with self._report.dropping(verdict.merged or "", "merge refused: "):
            if verdict.merged is not None:
                self._merge(pair, verdict.merged)
            elif verdict.outdated:
                outdated, current = pair if verdict.outdated.id == older.id else reversed(pair)
                self._supersede(outdated, current, verdict.replaces)
        return True

    def move_faded(self) -> None:
        """Archive the entries whose time is up, and move back the faded ones that were recalled since."""
        for entry in filter(is_wanted_back, self._store.entries()):
            self._draft.update(entry.id, file=entry.location.home)
            self._report.restored += 1
        for entry, left in days_left(self._store):
            if not left and entry.id not in self._draft.edits:
                self._draft.update(entry.id, file=ARCHIVE, faded=self._draft.now)
                self._report.archived += 1

    def mend_links(self) -> None:
        """Point links at the entries that absorbed their targets, and drop those that lead nowhere."""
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
        fields = _inherited(keeper, [other]) | {"text": text, "until": pair.newer.until or pair.older.until}
        if keeper.owner == "human" or not _is_safe_merge(keeper, other, text):
            edits = [
                Edit(keeper, self._draft.revised(keeper, **fields, absorbed=_ids(keeper, [other]))),
                Edit(other, None),
            ]
            self._suggest(edits, "These two say the same thing.")
        else:
            evidence = max(
                pair, key=lambda entry: (entry.rule, bool(entry.quote), said_on(entry), entry.updated)
            )
            # A merge says nothing new: it neither makes the fact recent nor takes it from Hermes.
            fields |= {
                "quote": evidence.quote,
                "said_by": evidence.said_by,
                "rule": keeper.rule,
                "learned_in": evidence.learned_in,
                "updated": pair.newer.updated,
            }
            fields |= {"source": HERMES} if HERMES in (keeper.source, other.source) else {}
            self._absorb(keeper, [other], fields)
            self._report.merged += 1

    def _supersede(self, outdated: Entry, current: Entry, replaces: bool | None) -> None:
        is_ours = outdated.owner == "auto" and not (outdated.pinned or outdated.key)
        if is_ours and _say(current) >= _say(outdated) and supersedes(current, outdated, replaces):
            self._absorb(current, [outdated], {})
            self._report.superseded += 1
        else:
            reason = f"Entry {current.id} contradicts this: “{current.text[:200]}”"
            self._suggest([Edit(outdated, None)], reason, current, "conflict")

    def _absorb(self, keeper: Entry, others: Sequence[Entry], fields: dict[str, Any]) -> None:
        self._draft.update(keeper.id, **fields, absorbed=_ids(keeper, others))
        for other in others:
            self._draft.remove(other.id)
            self._heirs[other.id] = keeper.id

    def _suggest(
        self,
        edits: Sequence[Edit],
        reason: str,
        relies_on: Entry | None = None,
        kind: Literal["suggestion", "conflict"] = "suggestion",
    ) -> None:
        about = frozenset((edit.entry.id, edit.before.text) for edit in edits if edit.before)
        if about not in self._ruled_on:
            self._ruled_on.add(about)
            self._draft.suggest(edits, reason, kind, [relies_on] if relies_on else [])


def _precedence(entry: Entry) -> tuple[int, ...]:
    """Sorts first the entry that should outlive its twin."""
    return (
        entry.owner != "human",
        not entry.key,
        -_say(entry),
        not entry.in_profile,
        entry.file.endswith(OVERFLOW),
    )


def _say(entry: Entry) -> int:
    """How much say an entry has over an agent, by its kind."""
    return {"rule": 2, "habit": 1}.get(entry.kind, 0)


def _is_safe_merge(keeper: Entry, other: Entry, text: str) -> bool:
    """Whether two learned entries may become this text unasked. A rule must not gain words that weren't one."""
    if keeper.habit and other.habit:
        # Their words are a model's, and the user's own stay in the occasions.
        return not any(lost_in_rewriting(entry, text, said="") for entry in (keeper, other))
    if _say(keeper) != _say(other):
        return text == keeper.text and (other.habit or keeps_every_word(Pair(keeper, other), text))
    return keeps_every_word(Pair(keeper, other), text)


def _ids(keeper: Entry, others: Sequence[Entry]) -> tuple[str, ...]:
    """The entries that the keeper has absorbed, with these. A purge finds a mere copy by its text."""
    return (*keeper.absorbed, *(other.id for other in others if other.text != keeper.text))[-_MAX_ABSORBED:]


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
        "occasions": with_occasions(keeper, (occasion for entry in others for occasion in entry.occasions)),
        "hits": sum(entry.hits for entry in group),
        "tags": union("tags", _MAX_LABELS),
        "keywords": union("keywords", _MAX_LABELS),
        "links": union("links", MAX_LINKS),
    }
