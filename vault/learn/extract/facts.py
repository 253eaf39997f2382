"""Putting the notes and rules that were learned from one batch into a draft."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec.structs import replace

from vault.entries.change import Edit
from vault.entries.entry import Entry
from vault.entries.location import locate
from vault.entries.validation import validated
from vault.errors import InvalidInput
from vault.learn.capture.turns import TRANSCRIPT, Turn
from vault.learn.compare import Passage, checkable, is_abridged, lost_in_rewriting, normal_form, says_as_much
from vault.learn.extract.batch import TURN_SECONDS, Batch
from vault.learn.extract.deleted import Deleted
from vault.learn.extract.destinations import Destinations
from vault.learn.extract.evidence import Evidence
from vault.learn.extract.habits import HabitWriter, with_occasions
from vault.learn.extract.prompt import MAX_LINKS, MAX_OPERATIONS
from vault.learn.extract.proposals import Operation, Proposals, Relabelling
from vault.learn.extract.related import Shown
from vault.learn.extract.requests import RememberRequest
from vault.learn.extract.sources import Source
from vault.learn.extract.suggestions import suggest_once
from vault.learn.prompts import SHOWN_CHARS
from vault.learn.reply_fields import require_storable
from vault.learn.reports import Report, Unfounded
from vault.learn.services import Services
from vault.recall.inject.authority import LEARNED
from vault.store.write.draft import Draft
from vault.text.dates import dated

OFF_THE_RECORD = "the user asked that it not be saved"
_LEAST_IMPORTANCE = 3
_REQUESTED_IMPORTANCE = 7
_MAX_TAGS = 12


class _Fact(NamedTuple):
    """A text to store: the proposal, the words that it rests on, and the `Entry` fields that these give."""

    operation: Operation
    source: Source
    request: RememberRequest | None  # the "remember that …" that it carries out
    fields: dict[str, Any]

    @property
    def text(self) -> str:
        """The text as it would be stored."""
        return str(self.fields["text"])


class FactWriter:
    """Checks and applies each proposal alone, so that a bad one costs only itself.

    `known` are the stored entries that the proposals may repeat, and `distant` the wishes and habits beyond them.
    """

    def __init__(
        self,
        services: Services,
        draft: Draft,
        batch: Batch,
        known: Iterable[Entry],
        distant: Iterable[Entry],
        report: Report,
    ) -> None:
        self.evidence = Evidence(batch, services.store)
        self.deleted = Deleted(batch, services.store)
        self.habits = HabitWriter(draft, services.scope(batch.situation), distant, self.deleted)
        self._store = services.store
        self._settings = services.settings
        self._destinations = Destinations(services, draft, batch.situation)
        self._draft = draft
        self._known = list(known)
        self._report = report
        self._granted: set[tuple[Turn, RememberRequest]] = set()

    def take(self, proposals: Proposals, shown: Shown, unsaved: Container[Turn]) -> None:
        """Apply what holds up in the reply of a model that saw these entries, but nothing from `unsaved` turns."""
        taken: Counter[Turn] = Counter()
        for operation in proposals.operations:
            with self._report.dropping(operation.text or f"{operation.action} {operation.id}"):
                require_storable(operation.text)
                entry = None if operation.action == "add" else self._named(operation.id, shown)
                # With no new wording, it is the old one that the user must stand behind.
                checked = replace(operation, text=operation.text or entry.text) if entry else operation
                source = self.evidence.source_of(checked, entry, self._known)
                if source.turn in unsaved:
                    raise Unfounded(OFF_THE_RECORD)
                if taken[source.turn] >= MAX_OPERATIONS:
                    raise Unfounded(f"one turn gives at most {MAX_OPERATIONS} operations")
                self._apply(operation, entry, source, shown.entries)
                taken[source.turn] += 1
        for relabelling in proposals.related if taken and self._settings.linking else ():
            self._relabel(relabelling, shown.entries)

    def take_requests(self, turn: Turn, *, was_judged: bool, suggest: bool) -> None:
        """Store each plain request that nothing has seen to, as it was said; with `suggest`, suggest the others."""
        for request in turn.requests:
            if self._is_seen_to(request, turn, was_judged=was_judged) or not (request.is_plain or suggest):
                continue
            operation = Operation(
                action="add", text=request.fact, target=request.target, importance=_REQUESTED_IMPORTANCE
            )
            source = Source(turn, request.quote, "user", is_doubtful=not request.is_plain)
            with self._report.dropping(request.fact):
                require_storable(request.fact)
                self._apply(operation, None, source, {})

    def _is_seen_to(self, request: RememberRequest, turn: Turn, *, was_judged: bool) -> bool:
        if (turn, request) in self._granted:
            return True
        return any(_fulfils(entry, request, turn, was_judged) for entry in self._still_known())

    def _apply(
        self, operation: Operation, entry: Entry | None, source: Source, shown: Mapping[str, Entry]
    ) -> None:
        # A draft gives its note as the reason when it turns an edit of a person's entry into a suggestion.
        self._draft.note = str(source)
        if entry is None:
            self._write_new(self._fact(operation, source, shown))
        elif operation.action == "again":
            _require_a_person(source)
            self.habits.again(entry, operation, source, self._destinations.file_for_habits())
        elif entry.id not in shown:
            self._take_back_wish(entry, operation, source)
        elif source.turn.time < entry.updated <= self._draft.now:
            raise Unfounded("the entry was changed after this was said")
        elif operation.action == "forget":
            self._forget(entry, source)
        else:
            self._write_over(entry, self._fact(operation, source, shown))

    def _fact(self, operation: Operation, source: Source, shown: Mapping[str, Entry]) -> _Fact:
        """What an operation would store. Raises `Unfounded` if that was deleted, and may not come back."""
        situation, request = source.turn.situation, _request_behind(operation, source)
        links = [link for link in dict.fromkeys(operation.links) if link in shown and link != operation.id]
        optional = {
            "importance": operation.importance,
            "tags": operation.tags,
            "keywords": operation.keywords,
            "context": operation.context,
            "links": tuple(filter(self._draft.get, links))[:MAX_LINKS] if self._settings.linking else (),
            "until": operation.description.until,
            "chat": situation.chat,
            "requested": request is not None,
        }
        given: dict[str, Any] = {name: value for name, value in optional.items() if value} | source.fields()
        fields = validated(self._settings, text=dated(operation.text, situation.today), **given)
        for text in {operation.text, fields["text"]}:
            self.deleted.refuse_fact(text, source, is_requested=_is_plain(request))
        return _Fact(operation, source, request, fields)

    def _write_new(self, fact: _Fact) -> None:
        if fact.operation.kind == "wish" and not _is_plain(fact.request):
            self._wish(fact)
        else:
            self._add(fact)
        self._note_granted(fact)

    def _write_over(self, entry: Entry, fact: _Fact) -> None:
        is_reworded = normal_form(entry.text) != normal_form(fact.text)
        if is_reworded and entry.owner == "human" and _is_plain(fact.request):
            # The request can't wait for a review, so only the end of the person's own entry does.
            self._add(fact, entry.location.home)
            self._draft.remove(entry.id)
        else:
            self._update(entry, fact)
        self._note_granted(fact)

    def _note_granted(self, fact: _Fact) -> None:
        if fact.request and not fact.source.is_doubtful:
            self._granted.add((fact.source.turn, fact.request))

    def _wish(self, fact: _Fact) -> None:
        _require_a_person(fact.source)
        fields: dict[str, Any] = fact.fields | {"habit": True, "occasions": (fact.source.occasion,)}
        fields["importance"] = self._settings.importance
        habit = self._draft.new_entry(file=self._destinations.file_for_habits(), **fields)
        self.habits.wish(habit, fact.operation, fact.source, self._still_known())

    def _take_back_wish(self, wish: Entry, operation: Operation, source: Source) -> None:
        """An update or a forget of something that is no entry here. The new text, if any, starts afresh."""
        if source.speaker == "user" and wish.updated <= source.turn.time:
            self.habits.spent.add(wish.id)
        if operation.action == "update":
            afresh = replace(operation, action="add", kind=operation.kind or "wish")
            self._write_new(self._fact(afresh, source, {}))

    def _still_known(self) -> list[Entry]:
        """The known entries as they are now, which an earlier operation may have changed or forgotten."""
        return [entry for known in self._known if (entry := self._draft.get(known.id))]

    def _named(self, entry_id: str, shown: Shown) -> Entry:
        if entry_id in shown.distant:
            return shown.distant[entry_id]
        if entry_id not in shown.entries:
            raise Unfounded("it names an entry that the model was not shown")
        edit, current = self._draft.edits.get(entry_id), self._draft.get(entry_id)
        stored = edit.before if edit else current
        if not (stored and current) or stored.text != shown.entries[entry_id].text:
            raise Unfounded("the entry changed while the model was answering")
        if len(current.text) > SHOWN_CHARS:
            raise Unfounded("the model saw only the start of that entry")
        return current

    def _add(self, fact: _Fact, file: str = "") -> None:
        operation, source, situation = fact.operation, fact.source, fact.source.turn.situation
        fields = fact.fields | operation.description.fields(fact.text)
        fields.setdefault("importance", self._settings.importance)
        if fields["importance"] < _LEAST_IMPORTANCE and not fact.request:
            raise Unfounded(f"its importance is under {_LEAST_IMPORTANCE}")
        file = file or self._destinations.file(operation, source)
        if stored := self._stored_already(fact):
            self._say_again(stored, fact, file)
            return
        if operation.kind == "rule":
            fields |= {"occasions": (source.occasion,), "guards": operation.description.guards}
        if self._settings.scope == "session" and not situation.session.startswith(TRANSCRIPT):
            fields["session"] = situation.session
        fields["under"] = self._destinations.heading(operation, file)
        archived = self._draft.find(fact.text, locate(file).archive, situation.session)
        if source.is_doubtful:
            self._suggest(Edit(None, self._draft.new_entry(file=file, **fields)))
        elif archived and archived.chat == situation.chat:
            self._known.append(self._draft.update(archived.id, file=file, updated=self._draft.now))
        else:
            self._known.append(self._draft.insert(self._draft.new_entry(file=file, **fields)))

    def _stored_already(self, fact: _Fact) -> Entry | None:
        for entry in self._still_known():
            if normal_form(entry.text) == normal_form(fact.text) or self._was_stored_early(entry, fact):
                return entry
        return None

    def _was_stored_early(self, entry: Entry, fact: _Fact) -> bool:
        """Whether an entry is a fact's request as it was said, stored because the model was late."""
        if not fact.request or entry.id in self._draft.edits:
            return False
        return entry.quote == fact.request.quote and entry.turn == fact.source.turn.digest()

    def _say_again(self, entry: Entry, fact: _Fact, file: str) -> None:
        """Keep the wording of an entry that says this already, and take what else the model has found."""
        operation, source, request, _ = fact
        description, is_ours = operation.description, entry.owner == "auto"
        if request:
            self._granted.add((source.turn, request))
        fields: dict[str, Any] = {"requested": True} if request and is_ours else {}
        if is_ours and self._was_stored_early(entry, fact):
            fields |= description.fields(entry.text, entry) | {"until": description.until}
            fields |= {"file": file} if operation.target else {}
        elif source.speaker == "user" and entry.has_ended(source.turn.situation.today):
            fields["until"] = description.until
        elif source.speaker == "user" and (operation.kind == "rule" or entry.kind != "note"):
            self._draft.update(entry.id, **fields)
            self.habits.again(entry, operation, source, file)
            return
        updated = self._draft.update(entry.id, **fields)
        if (updated.file, updated.until) == (entry.file, entry.until):
            raise Unfounded("it is stored already")

    def _update(self, entry: Entry, fact: _Fact) -> None:
        has_new_end = fact.fields.get("until") not in (None, entry.until)
        if normal_form(fact.text) == normal_form(entry.text) and not has_new_end:
            raise Unfounded("it is stored already")
        if is_abridged(fact.text, entry.text):
            raise Unfounded("it leaves out part of the entry")
        if self._settings.scope == "session" and not entry.session:
            self._add(fact._replace(request=None))  # one session can't change what all of them see
            return
        fields = _rewritten(entry, fact)
        if lost := lost_in_rewriting(entry, fact.text, fact.source.turn.said):
            self._draft.note += f", but the new text leaves out {lost[0]}"
        if fact.source.is_doubtful or lost:
            self._suggest(Edit(entry, self._draft.revised(entry, **fields)))
        else:
            is_new_rule = fact.operation.kind == "rule" and not entry.rule
            under = self._destinations.heading(fact.operation, entry.file) if is_new_rule else ""
            self._known.append(self._draft.update(entry.id, under=under, **fields))

    def _forget(self, entry: Entry, source: Source) -> None:
        if source.is_doubtful:
            self._suggest(Edit(entry, None))
        else:
            self._draft.remove(entry.id)

    def _suggest(self, edit: Edit) -> None:
        suggest_once(self._store, self._draft, edit, self._draft.note)

    def _relabel(self, relabelling: Relabelling, shown: Mapping[str, Entry]) -> None:
        entry = self._draft.get(relabelling.id) if relabelling.id in shown else None
        if entry is None or entry.text != shown[entry.id].text:
            return
        new_tags = [tag for tag in relabelling.tags if tag not in entry.tags]
        tags = (*entry.tags, *new_tags[: max(_MAX_TAGS - len(entry.tags), 0)])
        keeps_context = entry.owner == "human" and entry.context
        context = entry.context if keeps_context else relabelling.context or entry.context
        with suppress(InvalidInput):
            self._draft.update(entry.id, tags=tags, context=context)


def _rewritten(entry: Entry, fact: _Fact) -> dict[str, Any]:
    """The fields that change when a fact takes an entry's place. A person's entry keeps its details."""
    description = fact.operation.description
    if entry.owner == "human":
        changing = {"text", "until", *fact.source.fields()} - {"updated"}
        fields = {name: value for name, value in fact.fields.items() if name in changing}
    else:
        # The old keywords, context and end date describe the old fact.
        fields = {"keywords": (), "context": "", "until": None} | fact.fields
        fields["importance"] = max(fields.get("importance", 1), entry.importance)
    fields |= {"subject": entry.subject} | description.fields(fact.text, entry)
    if entry.rule or fact.operation.kind == "rule":
        occasions = with_occasions(entry, [fact.source.occasion])
        fields |= {"rule": True, "habit": False, "occasions": occasions, "guards": description.guards}
    return fields


def _require_a_person(source: Source) -> None:
    if source.turn.scheduled:
        raise Unfounded("a scheduled run repeats itself, and makes no habit")


def _is_plain(request: RememberRequest | None) -> bool:
    return request is not None and request.is_plain


def _request_behind(operation: Operation, source: Source) -> RememberRequest | None:
    """The request that an operation carries out: it quotes it, is about it, and keeps its numbers and paths."""
    text = Passage(operation.text)
    for request in source.turn.requests if source.speaker == "user" else ():
        is_quoted = source.quote in request.quote or request.fact in source.quote
        if is_quoted and text.touches_on(request.fact) and not text.lacks(checkable(request.fact)):
            return request
    return None


def _fulfils(entry: Entry, request: RememberRequest, turn: Turn, was_judged: bool) -> bool:
    """Whether an entry says what was asked for, in the words of a tool call or of another process's model."""
    if entry.turn == turn.digest() and entry.requested:
        return entry.quote in request.quote or request.fact in entry.quote
    by_tool = entry.owner == "auto" and entry.source != LEARNED
    if by_tool and 0 <= turn.situation.time - entry.updated < TURN_SECONDS:
        return says_as_much(entry.text, request.fact, 0.5)
    return was_judged and says_as_much(entry.text, request.fact, 1)
