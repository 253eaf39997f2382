"""What becomes of something that the user asks for again: a wish turns into a habit, and a rule moves up."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import asdict, replace

from vault.entries.entry import Entry, Occasion
from vault.entries.location import USER
from vault.entries.scope import Scope
from vault.entries.validation import tidy_cues
from vault.learn.compare import lost_in_rewriting, normal_form
from vault.learn.extract.deleted import Deleted
from vault.learn.extract.proposals import Operation
from vault.learn.extract.sources import Source
from vault.learn.reports import Unfounded
from vault.store.format.labels import label_for
from vault.store.write.draft import Draft
from vault.text.digest import words_digest

_MAX_OCCASIONS = 12
_WISH = "w"  # before a wish's id; no entry's starts so


class HabitWriter:
    """Puts habits into a draft, and gathers the wishes that are `made` and `spent`, which are no part of it.

    `distant` are the wishes, and the habits of other projects, that may be asked for again.
    """

    def __init__(self, draft: Draft, scope: Scope, distant: Iterable[Entry], deleted: Deleted) -> None:
        self.made: list[Entry] = []
        self.spent: set[str] = set()
        self._draft = draft
        self._scope = scope
        self._distant = list(distant)
        self._deleted = deleted

    def wish(self, habit: Entry, operation: Operation, source: Source, known: Iterable[Entry]) -> None:
        """Note a wish, which would become `habit`. If it is known in these very words, it is asked for again."""
        if source.is_doubtful:
            raise Unfounded("the wish is not in the user's own words")
        self._deleted.refuse_habit(habit.text)
        others = (*known, *(entry for entry in self._distant if entry.id not in self.spent), *self.made)
        if same := next((e for e in others if normal_form(e.text) == normal_form(habit.text)), None):
            self.again(same, operation, source, habit.file)
        else:
            self.made.append(replace(habit, id=_WISH + words_digest(f"{habit.turn}{habit.text}")))

    def again(self, entry: Entry, operation: Operation, source: Source, here: str) -> None:
        """Add an occasion to an entry or a wish. `here` is the file for a habit of this session's project."""
        stored = self._draft.get(entry.id)
        if stored and stored.text != entry.text:
            raise Unfounded("the entry changed while the model was answering")
        entry = stored or entry
        is_new_occasion = source.turn.session not in {entry.learned_in, *(o.session for o in entry.occasions)}
        is_new_rule = operation.kind == "rule" and not (entry.rule or source.is_doubtful)
        fields = self._reworded(entry, operation, source)
        if not stored and (entry.id in self.spent or not entry.id.startswith(_WISH)):
            raise Unfounded("it was taken back or deleted meanwhile")
        if not (is_new_occasion or is_new_rule or (stored and "text" in fields)):
            raise Unfounded("it is stored already" if stored else "it has come up in one session only")
        if is_new_occasion:
            fields["occasions"] = with_occasions(entry, [source.occasion])
        becomes_rule = is_new_rule and entry.owner == "auto"
        if becomes_rule:
            fields |= {"rule": True, "habit": False, **source.fields()}
        if (entry.rule or is_new_rule) and operation.description.guards and not source.is_doubtful:
            fields["guards"] = operation.description.guards
        if entry.location.project and not self._scope(entry) and entry.file != here:  # a second project
            fields["file"] = USER
        if stored:
            self._draft.update(entry.id, under=_heading_of(is_rule=True) if becomes_rule else "", **fields)
        else:
            self._promote(entry, fields)

    def _promote(self, wish: Entry, fields: dict[str, Any]) -> None:
        habit = self._draft.revised(wish, **fields)
        if habit.habit:
            self._deleted.refuse_habit(habit.text)
        fields = asdict(replace(habit, id="", heading="", created=self._draft.now))
        self._draft.insert(self._draft.new_entry(under=_heading_of(is_rule=habit.rule), **fields))
        self.spent.add(wish.id)

    def _reworded(self, entry: Entry, operation: Operation, source: Source) -> dict[str, Any]:
        """The model's better wording and its cues. A wording that loses anything is not better."""
        text, description = operation.text, operation.description
        if entry.owner == "auto" and not description.cues:
            # The user's own words are as good as a model's cues, and cost no call.
            quotes = (occasion.quote for occasion in (*entry.occasions, source.occasion))
            description = replace(description, cues=entry.cues or tidy_cues(quotes), subject=entry.subject)
        may_change = entry.owner == "auto" and entry.updated <= source.turn.time and not source.is_doubtful
        is_better = text and normal_form(text) != normal_form(entry.text) and may_change
        if is_better and not lost_in_rewriting(entry, text, said=""):
            described = description.fields(text, entry)
            kind = {"rule": entry.rule, "guards": entry.guards}
            return described | kind | source.fields() | {"text": text}
        return {} if entry.is_described else description.fields(entry.text, entry) | {"rule": entry.rule}


def _heading_of(*, is_rule: bool) -> str:
    """Filing puts this into the user's language."""
    return label_for("rules" if is_rule else "habits", "en")


def with_occasions(entry: Entry, more: Iterable[Occasion]) -> tuple[Occasion, ...]:
    """An entry's occasions and some more, in order: the first, and as many of the latest as there is room for."""
    occasions = sorted({*entry.occasions, *more}, key=lambda occasion: occasion.time)
    return (*occasions[:1], *occasions[1:][1 - _MAX_OCCASIONS :])
