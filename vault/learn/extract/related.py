"""Finding the stored memories and skills that some turns, or a new fact, may bear on."""

import heapq
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, zip_longest
from pathlib import PurePath

from msgspec.structs import replace

from vault.entries.entry import Entry
from vault.learn.capture.database import LearningDatabase
from vault.learn.compare import (
    Passage,
    content_terms,
    gives_another_number,
    is_same_subject,
    likeness,
    normal_form,
)
from vault.learn.cues.languages import writing_of
from vault.learn.extract.batch import TURN_SECONDS, Batch
from vault.learn.prompts import SHOWN_CHARS, Withheld
from vault.learn.services import Services
from vault.learn.skills.skills import Skill
from vault.learn.wishes import wishes_of
from vault.llm.meter import estimate_tokens
from vault.recall.match import Mode
from vault.situation import Situation
from vault.store.format.labels import own_words
from vault.text.dates import split_date

_FOR_ANY_CALL, _FOR_EACH_TURN = 8, 2  # how many notes a model is shown
_ABOUT_THE_USER = 4  # of those, whatever the turns say
_NOTE_TOKENS, _WAY_TOKENS, _WISH_TOKENS, _HAND_OFF_TOKENS, _DECLINED_TOKENS = 700, 600, 400, 280, 100
_HEADINGS = 24
_LISTED_SKILLS = 12
_SKILL_CHARS = 8_000
_CLOSEST = 3
_ALIKE = 0.5


@dataclass(frozen=True)
class Shown:
    """What a model sees of the vault in one call. It may change only these entries and the whole skills."""

    entries: dict[str, Entry]
    distant: dict[str, Entry]  # wishes, and other projects' habits, which can only be asked for again
    declined: Sequence[Entry]
    hand_offs: dict[str, Entry]
    skills: Sequence[Skill]
    whole_skills: dict[str, Skill]
    workspace: str
    languages: Sequence[str]
    headings: Sequence[str]  # the user's own


class Related:
    """Looks among the entries that learning may touch in a situation: that person's, from that very chat."""

    def __init__(self, services: Services, situation: Situation) -> None:
        self._services = services
        self._situation = situation
        self._scope = replace(services.scope(situation), linked=frozenset(), faded=False)
        self._store = services.store
        self._database = LearningDatabase(services.store.folder)
        self._withheld = Withheld(self._database)

    def entries(self) -> Iterator[Entry]:
        """All of them, apart from hand-offs."""
        in_scope = filter(self._scope, self._store.entries())
        return (entry for entry in in_scope if entry.kind != "hand-off" and self._may_use(entry))

    def search(self, text: str, limit: int, mode: Mode = "hybrid", before: str = "") -> list[Entry]:
        """The closest to a text."""
        situation = replace(self._situation, said=text, attached="", before=before)
        hits = self._services.retriever.search(situation, limit, self._scope, mode) if text else []
        return [hit.entry for hit in hits if self._may_use(hit.entry) and not hit.match.is_loose]

    def to_show(self, turns: Sequence[dict[str, str]], before: str, skills: Sequence[Skill]) -> Shown:
        """What a call about these turns needs to see, the first of which answers `before`."""
        limit = _FOR_ANY_CALL + _FOR_EACH_TURN * len(turns)
        replies = [before, *(turn["assistant"] for turn in turns)]
        queries = [(turn["user"], reply) for turn, reply in zip(turns, replies, strict=False)]
        queries += [(text, "") for text in (*replies, *(turn.get("tools", "") for turn in turns))]
        rankings = [self.search(text, limit, before=reply[-SHOWN_CHARS:]) for text, reply in queries]
        closest = list(dict.fromkeys(entry for rank in zip_longest(*rankings) for entry in rank if entry))
        notes = [entry for entry in closest if entry.kind == "note"]
        entries = list(self.entries())
        # "I moved" shares no word with "Lives in Oslo", so what can be replaced is shown anyway.
        others = heapq.nlargest(limit, filter(_may_be_overturned, entries), key=_standing)
        chosen = _within_budget(chain(notes[: limit - _ABOUT_THE_USER], others, notes), _NOTE_TOKENS, limit)
        # People ask for the same thing in ever new words, so as many ways of working are shown as will fit.
        said = Passage("\n".join(turn["user"] for turn in turns))
        ways = _by_overlap((entry for entry in entries if entry.kind != "note"), said)
        found = (entry for entry in closest if entry.kind in ("rule", "habit"))
        declined = (entry for entry in _by_overlap(self._declined(), said) if said.touches_on(entry.text))
        return Shown(
            _within_budget(chain(found, ways), _WAY_TOKENS) | chosen,
            _within_budget(_by_overlap(self.distant, said), _WISH_TOKENS),
            list(_within_budget(declined, _DECLINED_TOKENS).values()),
            self._hand_offs(closest),
            *_skills_for("\n".join(text for text, _ in queries), skills),
            workspace=PurePath(self._situation.workspace).name,
            languages=writing_of(self._store, self._situation.person, self._situation.chat).languages,
            headings=_headings(entries),
        )

    @cached_property
    def distant(self) -> list[Entry]:
        """The wishes that were made once, and the habits of other projects, the latest first."""
        services, here = self._services, self._situation
        if services.settings.scope == "session" or here.scheduled:
            return []
        is_apart = cache(services.apart.holds_folder)
        wishes = [
            habit
            for habit, workspace in wishes_of(self._database, here)
            if workspace == here.workspace
            or (self._scope(habit) and habit.location.project)
            or not (is_apart(workspace) or is_apart(here.workspace))
        ]
        anywhere = replace(self._scope, projects=None)
        habits = (
            entry
            for entry in self._store.entries()
            if entry.kind == "habit" and entry.owner == "auto" and anywhere(entry) and not self._scope(entry)
        )
        return [*wishes, *filter(self._may_use, habits)]

    def own_hand_off(self) -> Entry | None:
        """The session's hand-off so far, also if it waits for approval, unless a person has edited it."""
        waiting = (edit.after for review in self._store.reviews() for edit in review.edits if edit.after)
        own = (
            entry
            for entry in chain(self._store.entries(), waiting)
            if entry.learned_in == self._situation.session
            and entry.kind == "hand-off"
            and entry.owner == "auto"
        )
        return max(own, key=lambda entry: entry.updated, default=None)

    def same_subject(self, subject: str) -> list[Entry]:
        """The entries that settle this subject, the latest first."""
        found = [e for e in self.entries() if is_same_subject(e.subject, subject)] if subject else []
        return sorted(found, key=lambda entry: -entry.updated)

    def closest(self, text: str) -> list[Entry]:
        """The few entries that share the most words with a fact."""
        found = self.search(text[:SHOWN_CHARS], _CLOSEST * 4, "keyword")
        return [entry for entry in found if entry.kind != "hand-off"][:_CLOSEST]

    def repeating(self, texts: Sequence[str], batch: Batch) -> Iterator[Entry]:
        """The entries that say one of these texts, or that a model has written since the batch began."""
        said = {normal_form(split_date(text)[1]) for text in texts}
        since = batch.turns[0].situation.time - TURN_SECONDS
        for entry in self.entries() if texts else ():
            is_fresh = entry.owner == "auto" and entry.updated >= since
            if is_fresh or normal_form(split_date(entry.text)[1]) in said:
                yield entry

    def likely_older(self, text: str, subject: str = "") -> Entry | None:
        """The entry that a new text most likely replaces: one with its subject, or else with most of its words."""
        own = content_terms(text)

        def is_rival(entry: Entry) -> bool:
            names_its_subject = bool(entry.subject) and content_terms(entry.subject) <= own
            is_alike = likeness(text, entry.text) >= _ALIKE or gives_another_number(text, entry.text)
            return names_its_subject or is_alike

        alike = sorted(filter(is_rival, self.closest(text)), key=lambda entry: -likeness(text, entry.text))
        named = (e for e in self.entries() if len(terms := content_terms(e.subject)) > 1 and terms <= own)
        rivals = chain(self.same_subject(subject), alike, named)
        return next((entry for entry in rivals if normal_form(entry.text) != normal_form(text)), None)

    def _hand_offs(self, closest: Sequence[Entry]) -> dict[str, Entry]:
        """Of the earlier sessions' hand-offs, the latest and the closest."""
        here = self._situation

        def is_earlier(entry: Entry) -> bool:
            return entry.kind == "hand-off" and entry.learned_in != here.session and entry.updated < here.time

        earlier = (entry for entry in self._store.entries() if is_earlier(entry) and self._scope(entry))
        latest = heapq.nlargest(1, earlier, key=lambda entry: entry.updated)
        return _within_budget(chain(latest, filter(is_earlier, closest)), _HAND_OFF_TOKENS)

    def _declined(self) -> Iterator[Entry]:
        """The habits that were deleted, and what a person would not have added."""
        deleted = (gone.entry for gone in self._store.deletions() if gone.entry.habit and gone.by == "human")
        rejected = (review.edits[0] for review in self._store.rejected_reviews() if review.edits)
        entries = chain(deleted, (edit.entry for edit in rejected if not edit.before))
        return (e for e in entries if self._scope(e) and self._may_use(e) and e.kind != "hand-off")

    def _may_use(self, entry: Entry) -> bool:
        return entry.chat == self._situation.chat and entry not in self._withheld


def _headings(entries: Iterable[Entry]) -> list[str]:
    own = dict.fromkeys(own_words(entry.heading) for entry in entries if entry.heading)
    return [heading for heading in own if heading][:_HEADINGS]


def _may_be_overturned(entry: Entry) -> bool:
    """Whether a turn that shares no word with a note could still replace it, as far as is known."""
    may_have_a_subject = bool(entry.subject) or not entry.is_described
    return entry.kind == "note" and (entry.location.is_about_a_person or may_have_a_subject)


def _standing(entry: Entry) -> tuple[bool, bool, int, float]:
    """Sorts highest the entries that a turn may overturn without naming them."""
    is_personal = entry.location.is_about_a_person
    return is_personal, bool(entry.subject), entry.importance if is_personal else 0, entry.updated


def _by_overlap(entries: Iterable[Entry], said: Passage) -> list[Entry]:
    """Ways of working by the share of their words that the user has just used, and then the latest first."""

    def overlap(entry: Entry) -> tuple[float, float]:
        own = content_terms(f"{entry.text}\n{entry.quote}")
        return round(len(own & said.terms) / max(len(own), 1), 1), entry.updated

    return sorted(entries, key=overlap, reverse=True)


def _within_budget(entries: Iterable[Entry], room: int, limit: int = sys.maxsize) -> dict[str, Entry]:
    chosen: dict[str, Entry] = {}
    for entry in entries:
        size = estimate_tokens(entry.text[:SHOWN_CHARS])
        if entry.id not in chosen and size <= room and len(chosen) < limit:
            chosen[entry.id] = entry
            room -= size
    return chosen


def _skills_for(said: str, skills: Sequence[Skill]) -> tuple[list[Skill], dict[str, Skill]]:
    """The skills to name, and those to show whole."""
    wanted = content_terms(said) if skills else set()
    shared = {
        s.name: len(wanted & content_terms(f"{s.name} {s.description} {s.when_to_use}")) for s in skills
    }
    ranked = heapq.nlargest(_LISTED_SKILLS, skills, key=lambda skill: shared[skill.name])
    whole = {}
    room = _SKILL_CHARS
    for skill in ranked[:3]:
        if shared[skill.name] and len(skill.content) <= room:
            whole[skill.name] = skill
            room -= len(skill.content)
    return [skill for skill in skills if skill in ranked], whole
