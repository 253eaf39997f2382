"""The histories to replay, and what a replay leaves for its judges."""

import datetime
from pathlib import Path

import msgspec


class Exchange(msgspec.Struct):
    """A message and its answer."""

    user: str
    assistant: str


class Sitting(msgspec.Struct):
    """One session of a history."""

    id: str
    start: datetime.datetime
    turns: list[Exchange]


class Need(msgspec.Struct):
    """A moment at which something from an earlier session would have helped."""

    at: tuple[str, int]  # the session and the turn
    kind: str
    text: str


class Past(msgspec.Struct):
    """One person's consecutive sessions in one repository."""

    name: str
    sessions: list[Sitting]
    needs: list[Need]


class Outcome(msgspec.Struct):
    """What a replay gave and stored."""

    given: dict[str, list[str]]  # by session, at each turn
    stored: list[str]  # every entry that is no hand-off, each after its kind
    tokens: int


def load_histories(folder: Path) -> list[Past]:
    """The histories in a folder's `repeats.json`."""
    return msgspec.json.decode((folder / "repeats.json").read_bytes(), type=list[Past])
