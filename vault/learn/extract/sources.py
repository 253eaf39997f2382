"""Finding who said the words that a proposal quotes, and what each speaker can bring about."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from vault.entries.entry import Entry, Occasion, SaidBy
from vault.learn.capture.tool_work import WORKED
from vault.learn.capture.turns import Turn
from vault.learn.compare import find_quote
from vault.learn.extract.batch import Batch
from vault.learn.extract.proposals import Operation
from vault.learn.reports import Unfounded

_MAX_QUOTE_CHARS = 600
_OCCASION_CHARS = 200
# The user comes first, as the assistant often repeats them; but it may be repeating a paste, too.
_ATTRIBUTION: dict[SaidBy, str] = {
    "user": "The user said",
    "attached": "A pasted or quoted text said",
    "assistant": "The assistant said",
    "tool": "A tool showed",
}
_ONLY_THE_USER = "only the user's own words can change that"


class Source(NamedTuple):
    """The words that support a proposal, as the turn has them. A doubtful source gives only a suggestion."""

    turn: Turn
    quote: str
    speaker: SaidBy
    is_doubtful: bool = False

    def __str__(self) -> str:
        return attributed(self.speaker, self.quote)

    def fields(self) -> dict[str, Any]:
        """The fields of an entry that rests on these words."""
        turn = self.turn
        return {
            "quote": self.quote,
            "said_by": self.speaker,
            "learned_in": turn.session,
            "turn": turn.digest(),
            # However long the turn was queued, so that an older turn can't overwrite a newer one.
            "updated": turn.time,
        }

    @property
    def occasion(self) -> Occasion:
        """These words as one of the times that the user asked for something."""
        return Occasion(self.turn.session, self.turn.time, self.quote[:_OCCASION_CHARS], self.turn.digest())


def attributed(speaker: SaidBy, quote: str) -> str:
    """A quotation with its speaker, as the reason for a review."""
    return f"{_ATTRIBUTION[speaker]} “{quote}”" if speaker else "This was learned from a conversation."


def voices(turn: Turn) -> Iterator[tuple[SaidBy, str]]:
    """Each part of a turn, with whose it is."""
    return zip(_ATTRIBUTION, (turn.said, turn.attached, turn.assistant, turn.work), strict=True)


def locate(batch: Batch, quote: str) -> Source:
    """Where a quote stands, allowing for small slips. Raises `Unfounded` if nobody said it."""
    quote = quote[:_MAX_QUOTE_CHARS]

    def likelihood(part: tuple[Turn, SaidBy, str]) -> tuple[bool, int, bool]:
        # An exact match comes first: "port 81" in a later turn is nearly "port 80" in this one.
        _, speaker, text = part
        return speaker != "user" and quote not in text, list(_ATTRIBUTION).index(speaker), quote not in text

    parts = ((turn, speaker, text) for turn in reversed(batch.all) for speaker, text in voices(turn))
    for turn, speaker, text in sorted(parts, key=likelihood):
        if words := find_quote(quote, text):
            was_also_run = speaker == "attached" and quote in turn.work
            return Source(turn, words, "tool" if was_also_run else speaker)
    raise Unfounded("its quote is not in the conversation")


def is_speaker_doubtful(batch: Batch, source: Source, operation: Operation, about: Entry | None) -> bool:
    """Whether an operation on `about` must wait for the user. Raises `Unfounded` if this speaker can't give it."""
    if source.speaker == "user":
        return False
    if operation.action in ("forget", "again") or operation.kind == "wish":
        raise Unfounded(_ONLY_THE_USER)
    # The user's next words may have agreed with a reply, but the model did not say which.
    was_answered = source.speaker == "assistant" and source.turn is not batch.all[-1]
    if about and not _may_correct(source.speaker, about, was_answered=was_answered):
        raise Unfounded(_ONLY_THE_USER)
    if operation.kind == "rule" or (about and about.in_profile):
        return True
    if operation.target == "profile" and not about:
        if was_answered and source.turn in batch.earlier:
            return True
        raise Unfounded("only the user's own words can go in their profile")
    if source.speaker == "tool":
        return not any(WORKED in turn.work for turn in batch.turns)
    may_repeat_unseen_orders = source.turn.had_orders and not source.turn.orders
    return source.speaker == "attached" or may_repeat_unseen_orders


def _may_correct(speaker: SaidBy, entry: Entry, *, was_answered: bool) -> bool:
    """Whether someone other than the user may change an entry, or suggest it."""
    if entry.kind != "note":
        return False
    if entry.in_profile:
        return was_answered
    is_learned_lesson = entry.owner == "auto" and bool(entry.location.project)
    return speaker == "assistant" or (speaker == "tool" and is_learned_lesson)
