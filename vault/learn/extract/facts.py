"""Putting the notes and rules that were learned from one batch into a draft."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from vault.entries.change import Edit
from vault.entries.entry import Entry
from vault.entries.location import USER, locate
from vault.entries.validation import validated
from vault.errors import InvalidInput
from vault.learn.capture.turns import TRANSCRIPT, Turn
from vault.learn.compare import Passage, checkable, is_abridged, lost_in_rewriting, normal_form, says_as_much
from vault.learn.extract.batch import TURN_SECONDS, Batch
from vault.learn.extract.deleted import Deleted
from vault.learn.extract.evidence import Evidence
from vault.learn.extract.habits import HabitWriter, with_occasions
from vault.learn.extract.prompt import MAX_LINKS, MAX_OPERATIONS
from vault.learn.extract.proposals import Operation, Proposals, Relabelling
from vault.learn.extract.related import Shown
from vault.learn.extract.requests import RememberRequest
from vault.learn.extract.sources import Source
from vault.learn.extract.suggestions import suggest_once
from vault.learn.places import file_for
from vault.learn.prompts import SHOWN_CHARS
from vault.learn.reply_fields import is_storable
from vault.learn.reports import Report, Unfounded
from vault.learn.services import Services
from vault.store.format.labels import Topic, label_for, own_words
from vault.store.write.draft import Draft
from vault.text.dates import dated

SOURCE = "learn"
OFF_THE_RECORD = "the user asked that it not be saved"
_LEAST_IMPORTANCE = 3
_REQUESTED_IMPORTANCE = 7
_MAX_TAGS = 12
_TOPICS: dict[str, Topic] = {"rule": "rules", "decision": "decisions", "lesson": "lessons"}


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
        self._file = partial(file_for, services, draft, batch.situation)
        workspace = batch.situation.workspace
        self._is_in_a_project = bool(workspace) and services.store.project_finder.is_project(workspace)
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
            is_seen_to = (turn, request) in self._granted or any(
                _fulfils(entry, request, turn, was_judged) for entry in self._still_known()
            )
            if not is_seen_to and (request.is_plain or suggest):
                operation = Operation(
                    action="add",
                    text=request.fact,
                    target=request.target,
                    importance=_REQUESTED_IMPORTANCE,
                )
                with self._report.dropping(request.fact):
                    require_storable(request.fact)
                    self._apply(
                        operation, None, Source(turn, request.quote, "user", not request.is_plain), {}
                    )

    def _apply(
        self, operation: Operation, entry: Entry | None, source: Source, shown: Mapping[str, Entry]
    ) -> None:
        # A draft gives its note as the reason when it turns an edit of a person's entry into a suggestion.
        self._draft.note = str(source)
        if entry and operation.action == "again":
            self._require_a_person(source)
            self.habits.again(entry, operation, source, self._file_for_habits())
        elif entry and entry.id not in shown:
            self._take_back_wish(entry, operation, source)
        elif entry and source.turn.time < entry.updated <= self._draft.now:
            raise Unfounded("the entry was changed after this was said")
        elif entry and operation.action == "forget":
            self._forget(entry, source)
        else:
            self._write(operation, entry, source, shown)

    def _write(
        self, operation: Operation, entry: Entry | None, source: Source, shown: Mapping[str, Entry]
    ) -> None:
        request = _request_behind(operation, source)
        is_plain = bool(request and request.is_plain)
        fields = self._fields(operation, source, shown)
        fields |= {"requested": True} if request else {}
        for text in {operation.text, fields["text"]}:
            self.deleted.refuse_fact(text, source, is_requested=is_plain)
        if entry is None and operation.kind == "wish" and not is_plain:
            self._wish(operation, fields, source)
        elif entry is None:
            self._add(operation, fields, source, request)
        elif is_plain and entry.owner == "human" and normal_form(entry.text) != normal_form(fields["text"]):
            # The request can't wait for a review, so only the end of the person's own entry does.
            self._add(operation, fields, source, request, entry.location.home)
            self._draft.remove(entry.id)
        else:
            self._update(entry, operation, fields, source)
        if request and not source.is_doubtful:
            self._granted.add((source.turn, request))

    def _wish(self, operation: Operation, fields: dict[str, Any], source: Source) -> None:
        self._require_a_person(source)
        fields |= {"habit": True, "occasions": (source.occasion,), "importance": self._settings.importance}
        habit = self._draft.new_entry(file=self._file_for_habits(), **fields)
        self.habits.wish(habit, operation, source, self._still_known())

    def _take_back_wish(self, wish: Entry, operation: Operation, source: Source) -> None:
        """An update or a forget of something that is no entry here. The new text, if any, starts afresh."""
        if source.speaker == "user" and wish.updated <= source.turn.time:
            self.habits.spent.add(wish.id)
        if operation.action == "update":
            self._write(replace(operation, action="add", kind=operation.kind or "wish"), None, source, {})

    def _require_a_person(self, source: Source) -> None:
        if source.turn.scheduled:
            raise Unfounded("a scheduled run repeats itself, and makes no habit")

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

    def _add(
        self,
        operation: Operation,
        fields: dict[str, Any],
        source: Source,
        request: RememberRequest | None,
        file: str = "",
    ) -> None:
        situation, text = source.turn.situation, fields["text"]
        fields = {"importance": self._settings.importance} | fields | operation.description.fields(text)
        if fields["importance"] < _LEAST_IMPORTANCE and not request:
            raise Unfounded(f"its importance is under {_LEAST_IMPORTANCE}")
        file = file or self._file_for(operation, source)
        if stored := self._stored_already(text, source, request):
            self._say_again(stored, operation, source, request, file)
            return
        if operation.kind == "rule":
            fields |= {"occasions": (source.occasion,), "guards": operation.description.guards}
        if self._settings.scope == "session" and not situation.session.startswith(TRANSCRIPT):
            fields["session"] = situation.session
        fields["under"] = self._heading_for(operation, file)
        archived = self._draft.find(text, locate(file).archive, situation.session)
        if source.is_doubtful:
            self._suggest(Edit(None, self._draft.new_entry(file=file, **fields)))
        elif archived and archived.chat == situation.chat:
            self._known.append(self._draft.update(archived.id, file=file, updated=self._draft.now))
        else:
            self._known.append(self._draft.insert(self._draft.new_entry(file=file, **fields)))

    def _file_for(self, operation: Operation, source: Source) -> str:
        if operation.target == "profile":
            return self._file("profile")
        is_local = source.speaker == "tool" or operation.target == "workspace"
        return self._file("project" if is_local and self._is_in_a_project else "notes")

    def _heading_for(self, operation: Operation, file: str) -> str:
        """The file's own heading that the model chose, or else the plain one for this kind of entry."""
        headings = self._draft.headings(file)
        if operation.under in map(own_words, headings) and operation.under:
            return next(heading for heading in headings if own_words(heading) == operation.under)
        is_about_the_user = file == USER and headings and operation.kind != "rule"
        topic: Topic | None = "about" if is_about_the_user else _TOPICS.get(operation.kind)
        return label_for(topic, "en") if topic else ""

    def _file_for_habits(self) -> str:
        return self._file("project" if self._is_in_a_project else "profile")

    def _stored_already(self, text: str, source: Source, request: RememberRequest | None) -> Entry | None:
        for entry in self._still_known():
            if normal_form(entry.text) == normal_form(text) or self._was_stored_early(entry, source, request):
                return entry
        return None

    def _was_stored_early(self, entry: Entry, source: Source, request: RememberRequest | None) -> bool:
        """Whether an entry is this request as it was said, stored because the model was late."""
        is_request = request and entry.quote == request.quote and entry.turn == source.turn.digest()
        return bool(is_request) and entry.id not in self._draft.edits

    def _say_again(
        self, entry: Entry, operation: Operation, source: Source, request: RememberRequest | None, file: str
    ) -> None:
        """Keep the wording of an entry that says this already, and take what else the model has found."""
        if request:
            self._granted.add((source.turn, request))
        fields: dict[str, Any] = {"requested": True} if request and entry.owner == "auto" else {}
        if self._was_stored_early(entry, source, request) and entry.owner == "auto":
            fields |= operation.description.fields(entry.text, entry) | {"until": operation.description.until}
            fields |= {"file": file} if operation.target else {}
        elif source.speaker == "user" and entry.has_ended(source.turn.situation.today):
            fields |= {"until": operation.description.until}
        elif source.speaker == "user" and (operation.kind == "rule" or entry.kind != "note"):
            self._draft.update(entry.id, **fields)
            self.habits.again(entry, operation, source, file)
            return
        updated = self._draft.update(entry.id, **fields)
        if (updated.file, updated.until) == (entry.file, entry.until):
            raise Unfounded("it is stored already")

    def _update(self, entry: Entry, operation: Operation, fields: dict[str, Any], source: Source) -> None:
        text = fields["text"]
        if normal_form(text) == normal_form(entry.text) and fields.get("until") in (None, entry.until):
            raise Unfounded("it is stored already")
        if is_abridged(text, entry.text):
            raise Unfounded("it leaves out part of the entry")
        if self._settings.scope == "session" and not entry.session:
            self._add(operation, fields, source, None)
            return
        if entry.owner == "human":
            kept = {"text", "until", *source.fields()} - {"updated"}
            fields = {name: value for name, value in fields.items() if name in kept}
        else:
            # The old keywords, context and end date describe the old fact.
            fields = {"keywords": (), "context": "", "until": None} | fields
            fields["importance"] = max(fields.get("importance", 1), entry.importance)
        fields |= {"subject": entry.subject} | operation.description.fields(text, entry)
        if entry.rule or operation.kind == "rule":
            fields |= {"rule": True, "habit": False, "occasions": with_occasions(entry, [source.occasion])}
            fields["guards"] = operation.description.guards
        if lost := lost_in_rewriting(entry, text, source.turn.said):
            self._draft.note += f", but the new text leaves out {lost[0]}"
        if source.is_doubtful or lost:
            self._suggest(Edit(entry, self._draft.revised(entry, **fields)))
        else:
            is_new_rule = operation.kind == "rule" and not entry.rule
            under = self._heading_for(operation, entry.file) if is_new_rule else ""
            self._known.append(self._draft.update(entry.id, under=under, **fields))

    def _forget(self, entry: Entry, source: Source) -> None:
        if source.is_doubtful:
            self._suggest(Edit(entry, None))
        else:
            self._draft.remove(entry.id)

    def _suggest(self, edit: Edit) -> None:
        suggest_once(self._store, self._draft, edit, self._draft.note)

    def _fields(self, operation: Operation, source: Source, shown: Mapping[str, Entry]) -> dict[str, Any]:
        situation = source.turn.situation
        links = [link for link in dict.fromkeys(operation.links) if link in shown and link != operation.id]
        optional = {
            "importance": operation.importance,
            "tags": operation.tags,
            "keywords": operation.keywords,
            "context": operation.context,
            "links": tuple(filter(self._draft.get, links))[:MAX_LINKS] if self._settings.linking else (),
            "until": operation.description.until,
            "chat": situation.chat,
        }
        given: dict[str, Any] = {name: value for name, value in optional.items() if value} | source.fields()
        return validated(self._settings, text=dated(operation.text, situation.today), **given)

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


def require_storable(text: str) -> None:
    """Raise `Unfounded` unless a model's text may be written to a file."""
    if not is_storable(text):
        raise Unfounded("it holds a secret, or text meant for a model")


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
    by_tool = entry.owner == "auto" and entry.source != SOURCE
    if by_tool and 0 <= turn.situation.time - entry.updated < TURN_SECONDS:
        return says_as_much(entry.text, request.fact, 0.5)
    return was_judged and says_as_much(entry.text, request.fact, 1)
