"""The messages of another program's transcript, grouped into turns."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from vault.importers.values import as_text
from vault.learn.capture.turns import Turn


class Message(NamedTuple):
    role: str
    text: str
    time: float


def turns_of(session: str, workspace: str, messages: Iterable[Message]) -> Iterator[Turn]:
    """What the person said with what the agent answered, grouped as live capture does, so that the two match."""
    asked: list[Message] = []
    for role, group in groupby((message for message in messages if message.text), key=attrgetter("role")):
        if role == "user":
            asked = list(group)
        elif asked:
            yield _turn(session, workspace, asked, group)
            asked = []
    if asked:
        yield _turn(session, workspace, asked, ())


def _turn(session: str, workspace: str, asked: list[Message], answers: Iterable[Message]) -> Turn:
    user, assistant = ("\n\n".join(message.text for message in side) for side in (asked, answers))
    return Turn(session=session, time=asked[0].time, workspace=workspace, user=user, assistant=assistant)


def words_of(content: object) -> str:
    """The text of a message, without its tool calls, thinking and images."""
    if not isinstance(content, list):
        return content.strip() if isinstance(content, str) else ""
    blocks = (block for block in content if isinstance(block, dict) and block.get("type") == "text")
    return "\n".join(as_text(block.get("text")) for block in blocks).strip()
