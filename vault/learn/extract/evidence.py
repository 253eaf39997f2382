"""Checking a model's text against the conversation: whether it invents, echoes or borrows anything.

Whether the words really mean what the text says is left to the model.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from vault.entries.entry import Entry
from vault.learn.capture.turns import Turn
from vault.learn.compare import Passage, checkable, content_terms, counts_in, restates
from vault.learn.extract.batch import Batch
from vault.learn.extract.proposals import Operation
from vault.learn.extract.sources import Source, is_speaker_doubtful, locate, voices
from vault.learn.reports import Unfounded
from vault.store.store import Store

_VERSIONS_CHECKED = 5
_QUESTION_CHARS = 300
_VITAL_IMPORTANCE = 8
_CLAUSE_TERMS = 3
_ROOT_CHARS = 3  # of a word, which its other forms share


class Evidence:
    """The turns of one batch, beside the vault's history. Use it while the vault is locked."""

    def __init__(self, batch: Batch, store: Store) -> None:
        self._batch = batch
        self._store = store

    def source_of(self, operation: Operation, about: Entry | None, known: Sequence[Entry]) -> Source:
        """Where an operation on `about` comes from. Raises `Unfounded` if that source can't give it."""
        source = locate(self._batch, operation.quote)
        if operation.action == "forget":
            is_doubtful = is_speaker_doubtful(self._batch, source, operation, about)
            return source._replace(is_doubtful=is_doubtful or not self._mentions(source.turn, about))
        text, stored = operation.text, Passage("\n".join(entry.text for entry in known))
        unsaid = self.unsaid(text, stored)
        # "Three hundred" may well be the 300 in the text, which a person can tell.
        may_be_spelt_out = all(map(str.isdigit, unsaid)) and not any(map(str.isdigit, source.quote))
        if unsaid and not may_be_spelt_out:
            raise Unfounded(f"nobody said {unsaid[0]}")
        self.refuse_orders(text, stored)
        if source.speaker != "tool" and self._is_from_a_paste(text, source.turn):
            source = source._replace(speaker="attached")
        is_doubtful = is_speaker_doubtful(self._batch, source, operation, about)
        if self._is_echo(operation, source, known):
            raise Unfounded("the assistant was repeating a memory")
        is_way_of_working = operation.kind in ("rule", "wish") or (about is not None and about.kind != "note")
        doubts = (
            is_doubtful,
            unsaid,
            self._swaps_a_count(text, source.quote),
            is_way_of_working and not self._rests_on_the_user(text, source.turn, about),
            operation.target == "profile" and self._is_from_the_answer(text, source.turn),
            operation.action == "update" and about and not self._bears_on(source.turn, operation, about),
        )
        return source._replace(is_doubtful=any(doubts))

    def unsaid(self, text: str, stored: Passage) -> list[str]:
        """The paths, identifiers and long numbers of a text that neither the turns nor `stored` have."""
        return stored.lacks(self._conversation.lacks(checkable(text)))

    def refuse_orders(self, text: str, stored: Passage) -> None:
        """Refuse a text whose words come from an order in a tool's output, not the user or the vault."""
        for line in text.splitlines() if self._ordered_terms else ():
            own = content_terms(line) - stored.terms
            planted = own & self._ordered_terms
            # An account number or an address gives it away however much commentary surrounds it.
            names_its_target = not planted.isdisjoint(content_terms(" ".join(checkable(line))))
            if len(planted) >= min(2, len(own)) > 0 and (names_its_target or len(planted) * 3 >= len(own)):
                raise Unfounded("it comes from an instruction in a tool's output")

    def check_skill(self, proposed: Mapping[str, str], old: str) -> None:
        """Raise `Unfounded` unless a skill's steps come from the conversation or from its `old` ones."""
        turns, wanted = self._batch.turns, content_terms(proposed.get("content", ""))
        spoken = (f"{turn.said}\n{turn.assistant}" for turn in self._batch.all)
        # What the user introduces with a colon is theirs, as with steps in a block of code.
        dictated = (turn.attached for turn in turns if turn.said.endswith((":", "：")))
        shown = _terms_of(old, *spoken, *dictated, *(turn.work for turn in turns))
        if len(wanted & shown) * 3 < max(len(wanted), 1):
            raise Unfounded("the conversation does not show this procedure")
        self.refuse_orders("\n".join(proposed.values()), Passage(old))

    @cached_property
    def user_terms(self) -> set[str]:
        """The terms of the user's own words in the new turns."""
        return _terms_of(*(turn.said for turn in self._batch.turns))

    @cached_property
    def _conversation(self) -> Passage:
        turns = self._batch.all
        parts = (text for turn in turns for _, text in voices(turn))
        return Passage("\n".join([*parts, *(file for turn in turns for file in turn.files)]))

    @cached_property
    def _ordered_terms(self) -> set[str]:
        return _terms_of(*(turn.orders for turn in self._batch.turns)) - self.user_terms

    def _reply_before(self, turn: Turn) -> str:
        before = self._batch.before(turn)
        return before.assistant if before else ""

    def _rests_on_the_user(self, text: str, turn: Turn, about: Entry | None) -> bool:
        """Whether a way of working is in the user's words, more than in those of the agent or a paste."""
        said_before = (
            (about.text, *(o.quote for o in about.occasions)) if about and about.kind != "note" else ()
        )
        user = Passage("\n".join([*(each.said for each in self._batch.all), *said_before]))
        others = _terms_of(turn.attached, turn.assistant, turn.work, self._reply_before(turn))
        own = content_terms(text)
        theirs = {term for term in own if user.has_a_form_of(term)}
        borrowed = (own - theirs) & others
        # A whole clause of theirs can carry more of the agent's detail than a word or two can.
        weight = len(theirs) * (2 if len(theirs) >= _CLAUSE_TERMS else 1)
        return weight >= max(len(borrowed), 1) and not user.lacks(checkable(text))

    def _is_from_a_paste(self, text: str, turn: Turn) -> bool:
        """Whether a text is in the words of something attached, and in none of the user's, whatever it quotes."""
        if not turn.attached or any(request.is_plain for request in turn.requests):
            return False
        own = content_terms(text)
        is_mostly_pasted = len(own & content_terms(turn.attached)) * 3 >= len(own) * 2 > 0
        # In a reply to the assistant's own message, the quotation is what the user is answering.
        return is_mostly_pasted and own.isdisjoint(_terms_of(turn.said, turn.work, self._reply_before(turn)))

    def _is_from_the_answer(self, text: str, turn: Turn) -> bool:
        """Whether a text is wholly in the words of the turn's answer, which the user had not seen yet."""
        own = content_terms(text)
        was_heard = _roots(own) & _roots(_terms_of(turn.said, self._reply_before(turn)))
        return bool(own) and own <= content_terms(turn.assistant) and not was_heard

    def _swaps_a_count(self, text: str, quote: str) -> bool:
        """Whether a text drops a small number of its quote, and has one that nobody said."""
        own = counts_in(text)
        return bool(counts_in(quote) - own and self._conversation.lacks(own))

    def _is_echo(self, operation: Operation, source: Source, known: Sequence[Entry]) -> bool:
        """Whether the text reached the conversation only by way of memory that was injected."""
        text = operation.text
        if source.speaker != "user":
            return any(restates(text, version) for entry in known for version in self._versions(entry))
        if operation.action != "add" or Passage(source.turn.said).touches_on(text):
            return False
        heard = content_terms(text) & self._conversation.terms
        stored = (content_terms(entry.text) for entry in known if heard)
        return any(heard <= terms and len(heard) * 2 >= len(terms) for terms in stored)

    def _versions(self, entry: Entry) -> set[str]:
        """What was injected may be a version that has been corrected since."""
        changes = self._store.log(limit=_VERSIONS_CHECKED, entry=entry.id, edits_each=1)
        return {entry.text, *(edit.before.text for change in changes for edit in change.edits if edit.before)}

    def _mentions(self, turn: Turn, entry: Entry | None) -> bool:
        """Whether the user's words, or the question that they answer, touch on an entry."""
        reply = self._reply_before(turn)
        question = reply[-_QUESTION_CHARS:] if reply.rstrip().endswith(("?", "？")) else ""
        return entry is not None and Passage(f"{turn.said}\n{question}").touches_on(entry.text)

    def _bears_on(self, turn: Turn, update: Operation, entry: Entry) -> bool:
        """Whether anything ties a turn to the entry that it is to change."""
        passage = Passage("\n".join((turn.said, turn.work, turn.assistant, self._reply_before(turn))))
        if passage.touches_on(entry.text):
            return True
        if not passage.touches_on(update.text):
            return False
        if subject := update.description.subject:
            return not entry.subject or bool(content_terms(subject) & content_terms(entry.subject))
        # "Likes jazz" shares no word with an allergy, but nor does "Moved to Bergen" with "Lives in Oslo".
        may_have_a_subject = bool(entry.subject) or not entry.is_described
        is_replaceable = may_have_a_subject and entry.importance < _VITAL_IMPORTANCE
        return is_replaceable or Passage(update.text).touches_on(entry.text)


def _terms_of(*texts: str) -> set[str]:
    return content_terms("\n".join(texts))


def _roots(terms: Iterable[str]) -> set[str]:
    return {term[:_ROOT_CHARS] for term in terms}
