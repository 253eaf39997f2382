"""The messages of another program's transcript, grouped into turns."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from vault.importers.values import as_text
from vault.learn.capture.turns import Turn


class LoggedText(NamedTuple):
    """One message of the person's or the agent's."""

    role: str
    text: str
    time: float


def turns_of(session: Turn, messages: Iterable[LoggedText]) -> Iterator[Turn]:
    """What the person said with what the agent answered, grouped as live capture does, so that the two match.

    `session` has the fields that all its turns share.
    """
    asked: list[LoggedText] = []
    for role, group in groupby((message for message in messages if message.text), key=attrgetter("role")):
        if role == "user":
            asked = list(group)
        elif asked:
            yield _turn(session, asked, group)
            asked = []
    if asked:
        yield _turn(session, asked, ())


def _turn(session: Turn, asked: list[LoggedText], answers: Iterable[LoggedText]) -> Turn:
    user, assistant = ("\n\n".join(message.text for message in side) for side in (asked, answers))
    return replace(session, time=asked[0].time, user=user, assistant=assistant)


def words_of(content: object) -> str:
    """The text of a message, without its tool calls, thinking and images."""
    if not isinstance(content, list):
        return content.strip() if isinstance(content, str) else ""
    blocks = (block for block in content if isinstance(block, dict) and block.get("type") == "text")
    return "\n".join(as_text(block.get("text")) for block in blocks).strip()
