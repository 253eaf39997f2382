"""Finding the stored memories and skills that some turns, or a new fact, may bear on."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from msgspec.structs import replace

from vault.entries.entry import Entry
from vault.learn.capture.database import LearningDatabase
from vault.learn.compare import content_terms, gives_another_number, is_same_subject, likeness, normal_form
from vault.learn.extract.batch import TURN_SECONDS, Batch
from vault.learn.prompts import SHOWN_CHARS, Withheld
from vault.learn.services import Services
from vault.learn.skills.skills import Skill
from vault.recall.match import Mode
from vault.situation import Situation
from vault.text.dates import split_date

_FOR_ANY_CALL, _FOR_EACH_TURN = 8, 2  # how many entries a model is shown
_ABOUT_THE_USER = 4  # of those, whatever the turns say
_ENTRY_CHARS = 4_000
_LISTED_SKILLS = 12
_SKILL_CHARS = 8_000
_CLOSEST = 3
_ALIKE = 0.5


@dataclass(frozen=True)
class Shown:
    """What a model sees of the vault in one call. It may change only these entries and the whole skills."""

    entries: dict[str, Entry]
    skills: Sequence[Skill] = ()
    whole_skills: dict[str, Skill] = field(default_factory=dict)


class Related:
    """Looks among the entries that learning may touch in a situation: that person's, from that very chat."""

    def __init__(self, services: Services, situation: Situation) -> None:
        self._services = services
        self._situation = situation
        self._scope = replace(services.scope(situation), linked=frozenset(), faded=False)
        self._withheld = Withheld(LearningDatabase(services.store.folder))

    def entries(self) -> Iterator[Entry]:
        """All of them."""
        return (
            entry for entry in self._services.store.entries() if self._scope(entry) and self._may_use(entry)
        )

    def search(self, text: str, limit: int, mode: Mode = "hybrid", before: str = "") -> list[Entry]:
        """The closest to a text."""
        situation = replace(self._situation, said=text, attached="", before=before)
        hits = self._services.retriever.search(situation, limit, self._scope, mode) if text else []
        return [hit.entry for hit in hits if self._may_use(hit.entry)]

    def to_show(self, turns: Sequence[dict[str, str]], before: str, skills: Sequence[Skill]) -> Shown:
        """The entries and skills for a call about these turns, the first of which answers `before`."""
        limit = _FOR_ANY_CALL + _FOR_EACH_TURN * len(turns)
        replies = [before, *(turn["assistant"] for turn in turns)]
        queries = [(turn["user"], reply) for turn, reply in zip(turns, replies, strict=False)]
        queries += [(text, "") for text in (*replies, *(turn.get("tools", "") for turn in turns))]
        rankings = [self.search(text, limit, before=reply[-SHOWN_CHARS:]) for text, reply in queries]
        closest = dict.fromkeys(entry for rank in zip_longest(*rankings) for entry in rank if entry)
        # "I moved" shares no word with "Lives in Oslo", so what can be replaced is shown anyway.
        others = heapq.nlargest(limit, self.entries(), key=_standing)
        chosen = _within_budget(chain([*closest][: limit - _ABOUT_THE_USER], others, closest), limit)
        said = "\n".join(text for text, _ in queries)
        return Shown({entry.id: entry for entry in chosen}, *_skills_for(said, skills))

    def same_subject(self, subject: str) -> list[Entry]:
        """The entries that settle this subject, the latest first."""
        found = [e for e in self.entries() if is_same_subject(e.subject, subject)] if subject else []
        return sorted(found, key=lambda entry: -entry.updated)

    def closest(self, text: str) -> list[Entry]:
        """The few entries that share the most words with a fact."""
        return self.search(text[:SHOWN_CHARS], _CLOSEST, "keyword")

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

    def _may_use(self, entry: Entry) -> bool:
        return entry.chat == self._situation.chat and entry not in self._withheld


def _standing(entry: Entry) -> tuple[bool, bool, int, float]:
    """Sorts highest the entries that a turn may overturn without naming them."""
    is_personal = entry.location.kind in ("profile", "person")
    return is_personal, bool(entry.subject), entry.importance if is_personal else 0, entry.updated


def _within_budget(entries: Iterable[Entry], limit: int) -> list[Entry]:
    chosen: dict[str, Entry] = {}
    room = _ENTRY_CHARS
    for entry in entries:
        size = min(len(entry.text), SHOWN_CHARS)
        if entry.id not in chosen and size <= room and len(chosen) < limit:
            chosen[entry.id] = entry
            room -= size
    return list(chosen.values())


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
