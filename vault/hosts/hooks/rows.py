"""The items that the rows of a transcript are read into, which are the same for every agent."""

import mmap
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct


class Setting(Struct):
    """What a row says of the session. Fields that it leaves empty stay as they were."""

    session: str = ""
    workspace: str = ""
    branch: str = ""
    provider: str = ""
    model: str = ""
    is_scripted: bool | None = None  # a script or another agent is driving it
    login: str = ""  # the id of the account that it was signed in to


class TurnStart(Struct):
    """Where a turn begins. `turn` is its id, if the agent gives one."""

    turn: str
    time: str = ""


class Prompt(Struct):
    """A message filed as the user's. `is_typed` is false if the agent knows that no person sent it."""

    text: str
    is_typed: bool
    may_be_local: bool = False  # a command such as `/model haiku`: a turn only if the model answers it


class Answer(Struct):
    """What the assistant said."""

    text: str
    time: str = ""


class CallMade(Struct):
    """A call of a tool. Its arguments, like a result's output, are decoded only where they are needed."""

    id: str
    tool: str
    arguments: Any


class CallResult(Struct):
    """What came of a call. `answers` are the user's, if the call was of the tool that `asked_by` names."""

    id: str
    output: Any
    failed: bool
    answers: str = ""
    asked_by: str = ""


class Memory(Struct):
    """What a hook has shown to the model."""

    text: str


class Interruption(Struct):
    """The user has stopped the turn."""


class Compaction(Struct):
    """The model no longer sees what came before. An answer that ends the `summary` was not said to the user."""

    summary: str = ""


RowItem = Setting | TurnStart | Prompt | Answer | CallMade | CallResult | Memory | Interruption | Compaction


class RowReader(NamedTuple):
    """How one agent's transcripts are read."""

    # The items of a row; `None` if it is damaged or of an unknown kind.
    items: Callable[[bytes], Sequence[RowItem] | None]
    # The rows that the model sees, newest first. It may pass over those that lack the bytes, but no compaction.
    in_view: Callable[[Path, bytes], Iterator[bytes]]
    folder_drifts: bool = False  # its rows and events name the folder that the agent's last `cd` went to


def answered(question: object, *answers: object) -> str:
    """The user's answer to the agent's question, which is quoted, since its words are not theirs."""
    said = [answer for answer in answers if answer and isinstance(answer, str)]
    return "\n".join([*(f"> {line}" for line in str(question).splitlines()), *said]) if said else ""


def lines_backwards(path: Path, end: int = sys.maxsize) -> Iterator[bytes]:
    """A file's lines before byte `end`, from the last. There are none if it is missing or empty."""
    with (
        suppress(OSError, ValueError),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        end = min(end, len(data))
        while end > 0:
            start = data.rfind(b"\n", 0, end) + 1
            yield data[start:end]
            end = start - 1
