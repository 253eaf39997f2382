"""Checking a proposal against the conversation: who said its quote, and whether it invents or echoes anything.

Whether the words really mean the fact is left to the model.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from vault.entries.entry import Entry
from vault.learn.capture.tool_work import WORKED
from vault.learn.capture.turns import Turn
from vault.learn.compare import Passage, checkable, content_terms, counts_in, find_quote, restates
from vault.learn.extract.batch import Batch
from vault.learn.extract.proposals import Operation
from vault.learn.reports import Unfounded
from vault.store.store import Store

_MAX_QUOTE_CHARS = 600
_VERSIONS_CHECKED = 5
_QUESTION_CHARS = 300
_VITAL_IMPORTANCE = 8
_ROOT_CHARS = 3  # of a word, which its other forms share
_SPELT_NUMBER = re.compile(
    r"hund(?:red|ert)|thousand|tausend|\b(?:grand|mil(?:l\w+)?|cents?|cien|\w*cientos)\b|тысяч|[百千万]", re.I
)

Speaker = Literal["user", "assistant", "tool", "attached"]
_ATTRIBUTION: dict[Speaker, str] = {
    "user": "The user said",
    "assistant": "The assistant said",
    "tool": "A tool showed",
    "attached": "A pasted or quoted text said",
}


class Source(NamedTuple):
    """The words that support a fact, as the turn has them. A doubtful source gives only a suggestion."""

    turn: Turn
    quote: str
    speaker: Speaker
    is_doubtful: bool = False

    def __str__(self) -> str:
        return f"{_ATTRIBUTION[self.speaker]} “{self.quote}”"


class Evidence:
    """The turns of one batch, beside the vault's history. Use it while the vault is locked."""

    def __init__(self, batch: Batch, store: Store) -> None:
        self._batch = batch
        self._store = store

    def source_of(self, operation: Operation, about: Entry | None, known: Sequence[Entry]) -> Source:
        """Where an operation on `about` comes from. Raises `Unfounded` if that source can't give it."""
        source = self._locate(operation.quote[:_MAX_QUOTE_CHARS])
        unsaid: list[str] = []
        if operation.action != "forget":
            stored = Passage("\n".join(entry.text for entry in known))
            unsaid = stored.lacks(self._conversation.lacks(checkable(operation.text)))
            # "Three hundred" may well be the 300 in the fact, which a person can tell.
            if unsaid and not (all(map(str.isdigit, unsaid)) and _SPELT_NUMBER.search(source.quote)):
                raise Unfounded(f"nobody said {unsaid[0]}")
            self._refuse_orders(operation.text, stored)
            if source.speaker != "tool" and self._is_from_a_paste(operation.text, source.turn):
                source = source._replace(speaker="attached")
        is_doubtful = self._weigh_speaker(source, operation, about) or bool(unsaid)
        if operation.action != "forget" and self._is_echo(operation, source, known):
            raise Unfounded("the assistant was repeating a memory")
        is_doubtful = (
            is_doubtful
            or (about is not None and self._is_beside_the_point(operation, about, source.turn))
            or self._swaps_a_count(operation.text, source.quote)
            or (operation.target == "profile" and self._is_from_the_answer(operation.text, source.turn))
        )
        return source._replace(is_doubtful=is_doubtful)

    def check_skill(self, proposed: Mapping[str, str], old: str) -> None:
        """Raise `Unfounded` unless a skill's steps come from the conversation or from its `old` ones."""
        content = proposed.get("content", "")
        wanted = content_terms(content)
        spoken = content_terms("\n".join(f"{t.said}\n{t.assistant}" for t in self._batch.all))
        done = content_terms("\n".join(turn.work for turn in self._batch.turns))
        if len(wanted & (spoken | done | content_terms(old) | self._dictated)) * 3 < max(len(wanted), 1):
            raise Unfounded("the conversation does not show this procedure")
        self._refuse_orders("\n".join(proposed.values()), Passage(old))

    @cached_property
    def user_terms(self) -> set[str]:
        """The terms of the user's own words in the new turns."""
        return content_terms("\n".join(turn.said for turn in self._batch.turns))

    @cached_property
    def _dictated(self) -> set[str]:
        """The terms of what the user has introduced with a colon, as with steps in a block of code."""
        introduced = (turn.situation for turn in self._batch.turns if turn.said.endswith((":", "：")))
        return content_terms("\n".join(situation.attached for situation in introduced))

    @cached_property
    def _conversation(self) -> Passage:
        return Passage("\n".join(text for turn in self._batch.all for _, text in _voices(turn)))

    @cached_property
    def _ordered_terms(self) -> set[str]:
        return content_terms("\n".join(turn.orders for turn in self._batch.turns)) - self.user_terms

    def _locate(self, quote: str) -> Source:
        # The user comes first, as the assistant often repeats them; but it may be repeating a paste, too.
        order = ("user", "attached", "assistant", "tool")
        voices = [(turn, *voice) for turn in reversed(self._batch.all) for voice in _voices(turn)]
        # An exact match comes first: "port 81" in a later turn is nearly "port 80" in this one.
        voices.sort(
            key=lambda v: (v[1] != "user" and quote not in v[2], order.index(v[1]), quote not in v[2])
        )
        for turn, speaker, text in voices:
            if words := find_quote(quote, text):
                is_a_lesson = speaker == "attached" and quote in turn.work
                return Source(turn, words, "tool" if is_a_lesson else speaker)
        raise Unfounded("its quote is not in the conversation")

    def _weigh_speaker(self, source: Source, operation: Operation, about: Entry | None) -> bool:
        """Raise `Unfounded` if this speaker can't bring the operation about; whether it is in doubt."""
        if source.speaker == "user":
            return False
        is_personal = about.in_profile if about else operation.target == "profile"
        # The user's next words may have agreed with an earlier reply, but the model did not say which.
        was_answered = source.speaker == "assistant" and source.turn is not self._batch.all[-1]
        if operation.action == "forget" or (about and is_personal and not was_answered):
            raise Unfounded("only the user's own words can change that")
        if is_personal and not (was_answered and source.turn in self._batch.earlier) and not about:
            raise Unfounded("only the user's own words can go in their profile")
        is_own_lesson = (
            about and source.speaker == "tool" and about.owner == "auto" and about.location.project
        )
        if about and source.speaker != "assistant" and not is_own_lesson:
            raise Unfounded("only the user's own words can change that")
        if source.speaker == "tool":
            return not any(WORKED in turn.work for turn in self._batch.turns)
        return (
            is_personal or source.speaker == "attached" or (source.turn.had_orders and not source.turn.orders)
        )

    def _is_from_a_paste(self, text: str, turn: Turn) -> bool:
        """Whether a fact is in the words of something attached, and in none of the user's, whatever it quotes."""
        if not turn.attached or any(request.is_plain for request in turn.requests):
            return False
        own, before = content_terms(text), self._batch.before(turn)
        # In a reply to the assistant's own message, the quotation is what the user is answering.
        elsewhere = f"{turn.said}\n{turn.work}\n{before.assistant if before else ''}"
        pasted = own & content_terms(turn.attached)
        return len(pasted) * 3 >= len(own) * 2 and own.isdisjoint(content_terms(elsewhere))

    def _is_from_the_answer(self, text: str, turn: Turn) -> bool:
        """Whether a fact is wholly in the words of the turn's answer, which the user had not seen yet."""
        own, before = content_terms(text), self._batch.before(turn)
        heard = content_terms(f"{turn.said}\n{before.assistant if before else ''}")
        is_heard = {term[:_ROOT_CHARS] for term in own} & {term[:_ROOT_CHARS] for term in heard}
        return bool(own) and own <= content_terms(turn.assistant) and not is_heard

    def _swaps_a_count(self, text: str, quote: str) -> bool:
        """Whether a fact drops a small number of its quote, and has one that nobody said."""
        own = counts_in(text)
        return bool(counts_in(quote) - own and self._conversation.lacks(own))

    def _is_echo(self, operation: Operation, source: Source, known: Sequence[Entry]) -> bool:
        """Whether the fact reached the conversation only by way of memory that was injected."""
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

    def _is_beside_the_point(self, operation: Operation, about: Entry, turn: Turn) -> bool:
        """Whether nothing shows that the turn is about the entry which it is to change."""
        before = self._batch.before(turn)
        asked = before.assistant if before else ""
        if operation.action == "forget":
            question = asked[-_QUESTION_CHARS:] if asked.rstrip().endswith(("?", "？")) else ""
            return not Passage(f"{turn.said}\n{question}").touches_on(about.text)
        words = (turn.said, turn.work, turn.assistant, asked)
        passage, subject = Passage("\n".join(words)), operation.description.subject
        if passage.touches_on(about.text):
            return False
        is_other = (
            subject and about.subject and content_terms(subject).isdisjoint(content_terms(about.subject))
        )
        # With no subject to tie them, a text that shares no word with the old one may be about anything.
        is_untied = not (subject or Passage(operation.text).touches_on(about.text))
        is_unlikely = about.importance >= _VITAL_IMPORTANCE or (about.is_described and not about.subject)
        return bool(is_other) or (is_untied and is_unlikely) or not passage.touches_on(operation.text)

    def _refuse_orders(self, text: str, stored: Passage) -> None:
        """Refuse a text whose words come from an order in a tool's output, not the user or the vault."""
        for line in text.splitlines() if self._ordered_terms else ():
            own = content_terms(line) - stored.terms
            planted = own & self._ordered_terms
            # An account number or an address gives it away however much commentary surrounds it.
            names_its_target = not planted.isdisjoint(content_terms(" ".join(checkable(line))))
            if len(planted) >= min(2, len(own)) > 0 and (names_its_target or len(planted) * 3 >= len(own)):
                raise Unfounded("it comes from an instruction in a tool's output")


def _voices(turn: Turn) -> Iterator[tuple[Speaker, str]]:
    yield "user", turn.said
    yield "attached", turn.attached
    yield "assistant", turn.assistant
    yield "tool", turn.work
