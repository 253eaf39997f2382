"""The turns that one round of learning takes together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from vault.learn.capture.sessions import EarlierTurn
from vault.learn.capture.turns import Exchange
from vault.learn.extract.requests import RememberRequest, requests_in
from vault.learn.prompts import CALL_CHARS
from vault.situation import Situation
from vault.text.off_the_record import OPENING_CHARS

BATCH_TURNS = 8
EARLIER_TURNS = 2
TURN_SECONDS = 600  # a tool call this long before a turn's end may have been part of it
ATTACHED_CHARS = 2_000  # of a paste, which the model needs only to understand the user


@dataclass(frozen=True, eq=False)
class ReadTurn:
    """A turn with its message parted. An earlier one has been learned from already, and is there as context."""

    exchange: Exchange
    is_earlier: bool = False
    had_orders: bool = False  # a tool's output gave orders, which are no longer at hand

    @cached_property
    def situation(self) -> Situation:
        """Who spoke, where and when, and their own words apart from the rest."""
        return self.exchange.situation()

    @cached_property
    def digest(self) -> str:
        """What `Entry.turn` calls it."""
        return self.exchange.turn.digest()

    @cached_property
    def requests(self) -> list[RememberRequest]:
        """What the user asked to have remembered."""
        return requests_in(self.situation)

    @property
    def answer(self) -> str:
        """The assistant's reply."""
        return self.exchange.turn.assistant

    @property
    def size(self) -> int:
        """How many of its characters a model is shown."""
        attached = min(len(self.situation.attached), ATTACHED_CHARS)
        return len(self.situation.said) + attached + len(self.exchange.work) + len(self.answer)


class Batch:
    """Turns of one person in one session and chat, oldest first, and those just before them."""

    def __init__(self, exchanges: Sequence[Exchange], earlier: Sequence[EarlierTurn] = ()) -> None:
        self.turns = [ReadTurn(exchange) for exchange in exchanges]
        self.earlier = [ReadTurn(Exchange(turn), True, had_orders) for turn, had_orders in earlier]
        self.all = [*self.earlier, *self.turns]
        self.situation = self.turns[0].situation

    def before(self, turn: ReadTurn) -> ReadTurn | None:
        """The turn whose reply this one answers."""
        place = self.all.index(turn)
        return self.all[place - 1] if place else None

    def opening_with(self, quote: str) -> ReadTurn | None:
        """The one new turn that has these words of the user's near its start, and more besides."""
        found = [turn for turn in self.turns if quote in turn.situation.said[:OPENING_CHARS]]
        return found[0] if len(found) == 1 and len(quote) < len(found[0].situation.text) else None


def batches(exchanges: Sequence[Exchange]) -> Iterator[list[Exchange]]:
    """Runs of one conversation's turns that fit a call. A turn that is too long for one is a run by itself."""
    run: list[Exchange] = []
    room = CALL_CHARS
    for exchange in exchanges:
        size = ReadTurn(exchange).size
        is_other = run and exchange.turn.conversation() != run[0].turn.conversation()
        if run and (is_other or size > room or len(run) == BATCH_TURNS):
            yield run
            run, room = [], CALL_CHARS
        run.append(exchange)
        room -= size
    if run:
        yield run
