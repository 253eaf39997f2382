"""One round of learning: a batch of turns, the model's answer, and one change."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from vault.entries.change import Author
from vault.entries.entry import Entry
from vault.entries.scope import Scope
from vault.errors import Conflict
from vault.learn.capture.turns import Exchange, Turn
from vault.learn.compare import subject_terms
from vault.learn.extract.apply import SOURCE, Answer, Lesson
from vault.learn.extract.checks import Evidence
from vault.learn.extract.prompt import SHOWN_CHARS, calls_for, question
from vault.learn.extract.proposals import read_proposals
from vault.learn.reports import LearnReport
from vault.learn.skills.skills import Skill, Skills
from vault.llm.meter import Meter
from vault.llm.model import Model
from vault.recall.retriever import Retriever
from vault.settings import Settings
from vault.situation import Situation
from vault.store.store import Store

_HITS_EACH = 10
_SHOWN_ENTRIES = 40
_SHOWN_ENTRY_CHARS = 6_000
_LISTED_SKILLS = 30
_SHOWN_SKILL_CHARS = 8_000


@dataclass(frozen=True)
class Parts:
    """What learning needs of a vault. `scope` gives what may be seen in a situation."""

    store: Store
    retriever: Retriever
    meter: Meter
    settings: Settings
    scope: Callable[[Situation], Scope]


def learn_from(
    parts: Parts,
    batch: Sequence[Exchange],
    model: Model | None,
    report: LearnReport,
    was_erased: Callable[[], bool] = lambda: False,
) -> None:
    """Learn from turns of one session; without a model, only what the user asked to have remembered.

    Nothing is stored if it raises, as it does when the model fails on any piece of a long turn.
    """
    store, first = parts.store, batch[0].turn
    author = Author(SOURCE, "auto", first.session)
    skills = Skills(store, author)
    store.refresh()
    purges = store.purges
    scope = parts.scope(Situation(workspace=first.workspace, session=first.session))
    answers = []
    known: dict[str, Entry] = {}
    for turns in calls_for(batch):
        entries = _related(parts, turns, scope)
        known |= {entry.id: entry for entry in entries}
        if model:
            listed, whole = _related_skills(skills.list(), turns)
            reply = parts.meter.ask(model, question(turns, entries, listed, set(whole)))
            answers.append(Answer(read_proposals(reply), {entry.id: entry for entry in entries}, whole))
    store.refresh()
    # What a fact is closest to may have been stored meanwhile, or may not have been close to the turn.
    for operation in (operation for answer in answers for operation in answer.proposals.operations):
        for hit in parts.retriever.search(Situation(said=operation.text[:SHOWN_CHARS]), 3, scope, "keyword"):
            known.setdefault(hit.entry.id, hit.entry)
    with store.rehearsal(author) if report.dry_run else store.change(author) as draft:
        if store.purges != purges or was_erased():
            raise Conflict("Something was erased while the model was answering, so its answer was not used.")
        lesson = Lesson(draft, Evidence(batch, store), parts.settings, list(known.values()))
        for answer in answers:
            lesson.take(answer, skills)
        for heard in batch:
            lesson.grant(heard.turn, was_judged=bool(answers))
        draft.note = ""
    report.take(draft)
    report.dropped += lesson.dropped


def _related(parts: Parts, turns: Sequence[Turn], scope: Scope) -> list[Entry]:
    """The closest entries, then the profile and the latest, since "I moved" shares no word with "Lives in Oslo"."""
    texts = [text for turn in turns for text in (turn.user, turn.assistant) if text]
    rankings = [parts.retriever.search(Situation(said=text), _HITS_EACH, scope) for text in texts]
    closest = [hit.entry for rank in zip_longest(*rankings) for hit in rank if hit]
    visible = filter(scope, parts.store.entries())
    others = heapq.nlargest(_SHOWN_ENTRIES, visible, key=lambda entry: (entry.in_profile, entry.updated))
    return _within_budget(chain(closest, others))


def _within_budget(entries: Iterable[Entry]) -> list[Entry]:
    chosen: dict[str, Entry] = {}
    room = _SHOWN_ENTRY_CHARS
    for entry in entries:
        size = min(len(entry.text), SHOWN_CHARS)
        if entry.id not in chosen and size <= room and len(chosen) < _SHOWN_ENTRIES:
            chosen[entry.id] = entry
            room -= size
    return list(chosen.values())


def _related_skills(skills: Sequence[Skill], turns: Sequence[Turn]) -> tuple[list[Skill], dict[str, Skill]]:
    """The skills to name, and those to show whole, which alone the model may rewrite."""
    said = subject_terms("\n".join(f"{turn.user}\n{turn.assistant}" for turn in turns)) if skills else set()
    shared = {s.name: len(said & subject_terms(f"{s.name} {s.description} {s.when_to_use}")) for s in skills}
    listed = heapq.nlargest(_LISTED_SKILLS, skills, key=lambda skill: shared[skill.name])
    whole = {}
    room = _SHOWN_SKILL_CHARS
    for skill in listed[:3]:
        if shared[skill.name] and len(skill.content) <= room:
            whole[skill.name] = skill
            room -= len(skill.content)
    return listed, whole
