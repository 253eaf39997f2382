"""Putting what was learned from one batch into a draft."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from vault.entries.entry import Entry
from vault.entries.location import ARCHIVE, MEMORY, USER
from vault.entries.validation import validated
from vault.errors import InvalidInput, UnreadableFile
from vault.learn.capture.turns import TRANSCRIPT, Exchange, Turn
from vault.learn.compare import (
    Passage,
    is_abridged,
    is_negative,
    normal_form,
    restates,
    specifics,
    subject_terms,
    with_absolute_dates,
)
from vault.learn.extract.checks import Evidence, Source, Unfounded, is_storable
from vault.learn.extract.prompt import MAX_LINKS, MAX_OPERATIONS, MAX_SKILLS, SHOWN_CHARS
from vault.learn.extract.proposals import Operation, Proposals, Relabelling
from vault.learn.extract.requests import RememberRequest, requests_in
from vault.learn.reports import Dropped
from vault.learn.skills.skills import Skill, Skills, skill_name
from vault.settings import Settings
from vault.store.write.draft import Draft
from vault.text.dates import day_of
from vault.text.secrets import mask

SOURCE = "learn"
_LEAST_IMPORTANCE = 3
_MAX_TAGS = 12
_TURN_SECONDS = 600  # a tool call this long before a turn's end may have been part of it


@dataclass
class Answer:
    """One reply, with the entries and whole skills that the model was shown."""

    proposals: Proposals
    entries: dict[str, Entry] = field(default_factory=dict)
    skills: dict[str, Skill] = field(default_factory=dict)


class Lesson:
    """Each proposal is checked and applied alone, so that a bad one costs only itself."""

    def __init__(self, draft: Draft, evidence: Evidence, settings: Settings, known: Sequence[Entry]) -> None:
        self.dropped: list[Dropped] = []
        self._draft = draft
        self._evidence = evidence
        self._settings = settings
        self._known = list(known)
        self._sources: list[Source] = []
        self._skills_left = MAX_SKILLS
        self._wishes_in = cache(lambda user: requests_in(Exchange(Turn(user=user)).situation()))

    def take(self, answer: Answer, skills: Skills) -> None:
        """Apply what holds up in one reply."""
        taken: Counter[Turn] = Counter()
        for operation in answer.proposals.operations:
            try:
                self._apply(operation, answer.entries, taken)
            except (Unfounded, InvalidInput) as reason:
                self._drop(operation.text or f"forget {operation.id}", reason)
        for relabelling in answer.proposals.related if taken and self._settings.linking else ():
            self._relabel(relabelling, answer.entries)
        for skill in answer.proposals.skills:
            try:
                self._put_skill(skill, answer.skills, skills)
            except (Unfounded, InvalidInput, UnreadableFile) as reason:
                self._drop(skill.get("name", ""), reason)

    def grant(self, turn: Turn, *, was_judged: bool) -> None:
        """Store what the user asked to have remembered, unless the model or a tool call has seen to it."""
        for wish in self._wishes_in(turn.user):
            if not wish.is_plain or any(
                source.turn == turn and _asks_for(wish, source) for source in self._sources
            ):
                continue
            if any(_fulfils(entry, wish, turn, was_judged) for entry in self._known):
                continue
            try:
                self._apply(
                    Operation(
                        action="add", text=wish.fact, quote=wish.quote, target=wish.target, importance=7
                    ),
                    {},
                    Counter(),
                )
            except (Unfounded, InvalidInput) as reason:
                self._drop(wish.fact, reason)

    def _drop(self, text: str, reason: Exception) -> None:
        self.dropped.append(Dropped(mask(text)[:200], str(reason)))

    def _apply(self, operation: Operation, shown: dict[str, Entry], taken: Counter[Turn]) -> None:
        entry = None if operation.action == "add" else self._unchanged(operation.id, shown)
        if not is_storable(operation.text):
            raise Unfounded("it holds a secret, or text meant for a model")
        source = self._evidence.source_of(operation, entry, self._known)
        if taken[source.turn] >= MAX_OPERATIONS:
            raise Unfounded(f"one turn gives at most {MAX_OPERATIONS} operations")
        if entry and source.turn.time < entry.updated <= self._draft.now:
            raise Unfounded("the entry was changed after this was said")
        # A draft gives its note as the reason when it turns an edit of a person's entry into a suggestion.
        self._draft.note = f"The {'user' if source.by_user else 'assistant'} said “{source.quote}”"
        if entry is None:
            self._add(operation, source, shown)
        elif operation.action == "forget":
            self._draft.remove(entry.id)
        else:
            self._update(entry, operation, source, shown)
        taken[source.turn] += 1
        self._sources.append(source)

    def _unchanged(self, entry_id: str, shown: dict[str, Entry]) -> Entry:
        if entry_id not in shown:
            raise Unfounded("it names an entry that the model was not shown")
        edit, current = self._draft.edits.get(entry_id), self._draft.get(entry_id)
        stored = edit.before if edit else current
        if not (stored and current) or stored.text != shown[entry_id].text:
            raise Unfounded("the entry changed while the model was answering")
        if len(current.text) > SHOWN_CHARS:
            raise Unfounded("the model saw only the start of that entry")
        return current

    def _add(self, operation: Operation, source: Source, shown: dict[str, Entry]) -> None:
        fields = self._fields(operation, source, shown)
        fields.setdefault("importance", self._settings.importance)
        if fields["importance"] < _LEAST_IMPORTANCE and not fields.get("requested"):
            raise Unfounded(f"its importance is under {_LEAST_IMPORTANCE}")
        self._refuse_known(fields, source)
        file, scope, turn = MEMORY, self._settings.scope, source.turn
        if operation.target == "profile":
            file = USER
        elif turn.workspace and (operation.target == "workspace" or scope == "workspace"):
            file = self._draft.project(turn.workspace)
        if scope == "session" and not turn.session.startswith(TRANSCRIPT):
            fields["session"] = turn.session
        if archived := self._draft.find(fields["text"], ARCHIVE, turn.session):
            entry = self._draft.update(archived.id, file=file, updated=self._draft.now)
        else:
            entry = self._draft.add(file=file, **fields)
        self._known.append(entry)

    def _refuse_known(self, fields: dict[str, Any], source: Source) -> None:
        for known in self._known:
            current = self._draft.get(known.id)
            if current and normal_form(current.text) == normal_form(fields["text"]):
                if fields.get("requested") and current.owner == "auto":
                    self._draft.update(current.id, requested=True)
                self._sources.append(source)
                raise Unfounded("it is stored already")

    def _update(self, entry: Entry, operation: Operation, source: Source, shown: dict[str, Entry]) -> None:
        fields = self._fields(operation, source, shown)
        if normal_form(fields["text"]) == normal_form(entry.text):
            raise Unfounded("it is stored already")
        if is_abridged(fields["text"], entry.text):
            raise Unfounded("it leaves out part of the entry")
        if self._settings.scope == "session" and not entry.session:
            self._add(operation, source, shown)
            return
        if entry.owner == "human":
            fields = {name: fields[name] for name in ("text", "quote", "learned_in")}
        else:
            # The old keywords and context describe the old fact, and would go on matching it.
            fields = {"keywords": (), "context": ""} | fields
            fields["importance"] = max(fields.get("importance", 1), entry.importance)
        self._known.append(self._draft.update(entry.id, **fields))

    def _fields(self, operation: Operation, source: Source, shown: dict[str, Entry]) -> dict[str, Any]:
        text = with_absolute_dates(operation.text, day_of(source.turn.time))
        links = [link for link in dict.fromkeys(operation.links) if link in shown and link != operation.id]
        optional = {
            "importance": operation.importance,
            "tags": tuple(filter(is_storable, operation.tags)),
            "keywords": tuple(filter(is_storable, operation.keywords)),
            "context": operation.context if is_storable(operation.context) else "",
            "links": tuple(filter(self._draft.get, links))[:MAX_LINKS] if self._settings.linking else (),
            "requested": source.by_user
            and any(_asks_for(w, source) for w in self._wishes_in(source.turn.user)),
        }
        given: dict[str, Any] = {name: value for name, value in optional.items() if value}
        # A fact is as recent as its turn, however long that was queued; an older turn can't then overwrite it.
        given |= {"quote": source.quote, "learned_in": source.turn.session, "updated": source.turn.time}
        return validated(self._settings, text=text, **given)

    def _relabel(self, relabelling: Relabelling, shown: dict[str, Entry]) -> None:
        entry = self._draft.get(relabelling.id) if relabelling.id in shown else None
        if entry is None or entry.text != shown[entry.id].text:
            return
        new_tags = [tag for tag in relabelling.tags if is_storable(tag) and tag not in entry.tags]
        tags = (*entry.tags, *new_tags[: max(_MAX_TAGS - len(entry.tags), 0)])
        keeps_context = not is_storable(relabelling.context) or (entry.owner == "human" and entry.context)
        context = entry.context if keeps_context else relabelling.context or entry.context
        with suppress(InvalidInput):
            self._draft.update(entry.id, tags=tags, context=context)

    def _put_skill(self, proposed: dict[str, str], shown: dict[str, Skill], skills: Skills) -> None:
        if not self._skills_left:
            raise Unfounded(f"one round gives at most {MAX_SKILLS} skills")
        skills.require_readable()
        if not all(map(is_storable, proposed.values())):
            raise Unfounded("it holds a secret, or text meant for a model")
        old = _namesake(proposed, skills.list())
        if old and (old.name not in shown or shown[old.name].content != old.content):
            raise Unfounded("the model did not see that skill as it is now")
        content, was = proposed.get("content", ""), old.content if old else ""
        if is_abridged(content, was):
            raise Unfounded("it leaves out part of the skill")
        if old:
            proposed = {"description": old.description} | proposed | {"name": old.name}
        self._evidence.check_skill(skill_name(proposed.get("name", "")), proposed, was)
        self._draft.note = "A conversation showed other steps for this skill."
        skills.put(self._draft, proposed)
        self._skills_left -= 1


def _asks_for(wish: RememberRequest, source: Source) -> bool:
    return source.quote in wish.quote or wish.fact in source.quote or restates(source.quote, wish.fact)


def _fulfils(entry: Entry, wish: RememberRequest, turn: Turn, was_judged: bool) -> bool:
    wanted = subject_terms(wish.fact)
    lacking = wanted - subject_terms(entry.text)
    if not wanted or is_negative(wish.fact) != is_negative(entry.text):
        return False
    by_tool = entry.owner == "auto" and entry.source != SOURCE
    if by_tool and 0 <= turn.time - entry.updated < _TURN_SECONDS:
        return len(lacking) * 2 <= len(wanted) and not Passage(entry.text).lacks(specifics(wish.fact))
    return was_judged and not lacking


def _namesake(proposed: dict[str, str], skills: Sequence[Skill]) -> Skill | None:
    """The stored skill that a proposed one is a new version of, even under another name."""
    name = skill_name(proposed.get("name", ""))
    description, content = (normal_form(proposed.get(key, "")) for key in ("description", "content"))
    for skill in sorted(skills, key=lambda skill: skill.name != name):
        is_reordered = sorted(skill.name.split("-")) == sorted(name.split("-"))
        same_words = description == normal_form(skill.description) or content == normal_form(skill.content)
        if is_reordered or same_words:
            return skill
    return None
