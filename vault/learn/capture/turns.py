"""A turn of a conversation, as it is kept and as it is learned from."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from vault.situation import Situation
from vault.text.digest import digest_of
from vault.text.saved import unix_lines
from vault.text.secrets import mask

TRANSCRIPT = "transcript-"  # how the session of a transcript given to `learn` is named
MAX_SIDE_CHARS = 200_000
TURN_COLUMNS = "session, time, workspace, user, assistant, person, chat"
_ID_CHARS = 8
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_AFTER_SENTENCE = re.compile(r"(?<=[.!?] )|(?<=[\n。！？])")


class Turn(msgspec.Struct, frozen=True, kw_only=True):
    """The user's message and the assistant's answer. `time` is in seconds since the epoch."""

    session: str = ""
    time: float = 0
    workspace: str = ""
    user: str = ""
    assistant: str = ""
    person: str = ""  # a gateway user's id; empty for the vault's owner
    chat: str = ""  # the group chat, if it was said in one

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> "Turn":
        """A turn from its `TURN_COLUMNS`."""
        return cls(**dict(zip(cls.__struct_fields__, row, strict=True)))

    @property
    def id(self) -> str:
        """What `sessions --forget` takes."""
        return self.digest()[:_ID_CHARS]

    def digest(self) -> str:
        """The same for the same words in the same session."""
        return digest_of(msgspec.json.encode([self.session, self.user, self.assistant]))

    def conversation(self) -> tuple[str, str, str, str]:
        """The same for turns that a model may be shown together."""
        return self.session, self.workspace, self.person, self.chat


class Exchange(msgspec.Struct, frozen=True):
    """A turn to learn from, with what happened around it, which is not kept once it is learned."""

    turn: Turn
    context: str = ""  # what came as the user's message, though the host knows that it is not their words
    work: str = ""  # which tools failed, and what then worked
    orders: str = ""  # whatever in the tools' output reads like an instruction
    timezone: str = ""

    def key(self) -> str:
        """Its name in the queue."""
        return f"{self.turn.digest()}-{self.turn.time!r}"

    def situation(self) -> Situation:
        """Who spoke, where and when, with their own words apart from the rest."""
        from vault.text.message import split_message

        turn, message = self.turn, split_message(self.turn.user)
        return Situation(
            person=turn.person,
            chat=turn.chat,
            session=turn.session,
            workspace=turn.workspace,
            time=turn.time,
            timezone=self.timezone,
            said=message.said,
            attached="\n".join(filter(None, (self.context, message.attached))),
        )


def cleaned(turn: Turn) -> Turn:
    """A turn as it may be stored, less injected memory, private text and secrets; empty if off the record."""
    from vault.text.message import split_message, split_private, without_injections

    names = {name: as_text(getattr(turn, name)) for name in ("session", "workspace", "person", "chat")}
    named = replace(turn, time=float(turn.time), user="", assistant="", **names)
    if split_message(turn.user).off_the_record:
        return named
    user, assistant = (split_private(without_injections(side))[0] for side in (turn.user, turn.assistant))
    return replace(named, user=storable(user), assistant=storable(without_echoes(assistant, turn.user)))


def without_echoes(answer: str, message: str) -> str:
    """An answer less each sentence that has a word which the user's message has only in `<private>` tags."""
    from vault.text.message import split_private
    from vault.text.tokens import terms

    public, private = split_private(message)
    # A single Chinese character is in too many other words.
    hidden = private and {term for term in set(terms(private)).difference(terms(public)) if len(term) > 1}
    if not hidden:
        return answer
    return "".join(part for part in _AFTER_SENTENCE.split(answer) if hidden.isdisjoint(terms(part))).strip()


def storable(text: str) -> str:
    """A text with its secrets masked, and its middle cut if it is very long."""
    text = mask(unix_lines(as_text(text)))
    half = MAX_SIDE_CHARS // 2
    return text if len(text) <= MAX_SIDE_CHARS else f"{text[: half - 5]}\n[…]\n{text[-half:]}"


def as_text(text: str) -> str:
    """A string less the characters that no database or file can hold."""
    return _NOT_TEXT.sub("\ufffd", text)
