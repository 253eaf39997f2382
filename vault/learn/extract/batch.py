"""The turns that one round of learning takes together."""

from collections.abc import Iterator, Sequence

from vault.learn.capture.turns import Turn
from vault.learn.prompts import CALL_CHARS
from vault.text.off_the_record import OPENING_CHARS

BATCH_TURNS = 8
EARLIER_TURNS = 2
TURN_SECONDS = 600  # a tool call this long before a turn's end may have been part of it
ATTACHED_CHARS = 2_000  # of a paste, which the model needs only to understand the user


class Batch:
    """Turns of one conversation, oldest first, and as context the `earlier` ones that were learned from before."""

    def __init__(self, turns: Sequence[Turn], earlier: Sequence[Turn] = ()) -> None:
        self.turns = list(turns)
        self.earlier = list(earlier)
        self.all = [*earlier, *turns]
        self.situation = self.turns[0].situation

    def before(self, turn: Turn) -> Turn | None:
        """The turn whose reply this one answers."""
        place = self.all.index(turn)
        return self.all[place - 1] if place else None

    def opening_with(self, quote: str) -> Turn | None:
        """The one new turn that has these words of the user's near its start, and more besides."""
        found = [turn for turn in self.turns if quote in turn.said[:OPENING_CHARS]]
        return found[0] if len(found) == 1 and len(quote) < len(found[0].situation.text) else None


def size_of(turn: Turn) -> int:
    """How many of a turn's characters a model is shown."""
    return len(turn.said) + min(len(turn.attached), ATTACHED_CHARS) + len(turn.work) + len(turn.assistant)


def batches(turns: Sequence[Turn]) -> Iterator[list[Turn]]:
    """Runs of one conversation's turns that fit a call. A turn that is too long for one is a run by itself."""
    run: list[Turn] = []
    room = CALL_CHARS
    for turn in turns:
        size = size_of(turn)
        is_other = run and turn.conversation() != run[0].conversation()
        if run and (is_other or size > room or len(run) == BATCH_TURNS):
            yield run
            run, room = [], CALL_CHARS
        run.append(turn)
        room -= size
    if run:
        yield run
