"""A turn of a conversation: the one value that hosts read, the gate cleans, and sessions and learning keep."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import msgspec

from vault.situation import Situation, ToolRun
from vault.text.digest import digest_of

if TYPE_CHECKING:
    from vault.learn.extract.requests import RememberRequest
    from vault.text.message import UserMessage

TRANSCRIPT = "transcript-"  # how the session of a transcript given to `learn` is named
_ID_CHARS, _UNIQUE_KEY_CHARS = 12, 24
# The fields that a turn and its situation have in common.
_SETTING = ("session", "time", "timezone", "workspace", "person", "chat", "agent", "route", "scheduled")
# The fields that a past turn keeps, and those that it has besides until it is learned from.
KEPT = (
    *("session", "key", "time", "timezone", "workspace", "branch", "agent", "route", "person", "chat"),
    *("user", "assistant", "files", "interrupted", "scheduled", "had_orders"),
)
QUEUED = (*KEPT, "context", "work", "orders")


class Turn(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """The user's message and what came of it. Only a turn that has been through the `Gate` is stored."""

    session: str = ""
    key: str = ""  # the host's name for it, which tells it from a turn with the same words
    time: float = 0  # when it ended, in seconds since the epoch
    timezone: str = ""
    workspace: str = ""  # the session's folder, wherever the agent has gone since
    branch: str = ""
    agent: str = ""
    route: str = ""  # see `llm.routes`
    person: str = ""  # a gateway user's id; empty for the vault's owner
    chat: str = ""  # the group chat, if it was said in one

    user: str = ""  # all that the person sent, pastes included
    assistant: str = ""
    files: tuple[str, ...] = ()  # those that the agent wrote to, from the workspace if they lie in it
    interrupted: bool = False
    scheduled: bool = False  # a timer or a script sent the message
    had_orders: bool = False  # a tool's output read like an instruction, or was never looked at

    context: str = ""  # what came as the user's message, though the host knows that it is not their words
    runs: tuple[ToolRun, ...] = ()  # as the host gives them; the gate keeps only the next two
    work: str = ""  # which tools failed, and what then worked
    orders: str = ""  # whatever in the tools' output reads like an instruction

    @classmethod
    def of(cls, situation: Situation, **fields: Any) -> Self:
        """A turn in a situation."""
        known: dict[str, Any] = {name: getattr(situation, name) for name in _SETTING}
        known["key"] = situation.turn
        return cls(**known | fields)

    def within(self, situation: Situation) -> Self:
        """This turn, which was read from a transcript, as one of a situation's session."""
        return msgspec.structs.replace(self, **{name: getattr(situation, name) for name in _SETTING})

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> Self:
        """A turn from the values of `KEPT` or `QUEUED`."""
        fields = dict(zip(QUEUED, row, strict=False))
        fields |= {name: bool(fields[name]) for name in ("interrupted", "scheduled", "had_orders")}
        fields["files"] = tuple(filter(None, fields["files"].split("\n")))
        return cls(**fields)

    def row(self, names: Sequence[str]) -> list[object]:
        """The values of `KEPT` or `QUEUED`, as the database holds them."""
        return ["\n".join(self.files) if name == "files" else getattr(self, name) for name in names]

    @property
    def id(self) -> str:
        """What `sessions --forget` takes."""
        name = self.key or [float(self.time), self.user, self.assistant]
        return digest_of(msgspec.json.encode([self.session, name]))[:_ID_CHARS]

    @property
    def has_unique_key(self) -> bool:
        """Whether its key names it in any session, as an agent's ids do in a fork's copy."""
        return bool(self.agent) and len(self.key) >= _UNIQUE_KEY_CHARS

    def digest(self) -> str:
        """The same for the same words in the same session. It is what `Entry.turn` holds."""
        return self._digest

    def conversation(self) -> tuple[str, ...]:
        """The same for turns that a model may be shown together."""
        return self.session, self.workspace, self.person, self.chat, self.route

    @property
    def said(self) -> str:
        """The user's own words, which alone speak for them."""
        return self.message.said

    @property
    def attached(self) -> str:
        """The rest of the message: quotations, pastes and the host's notices."""
        return "\n".join(filter(None, (self.context, self.message.attached)))

    @property
    def readable(self) -> str:
        """The user's words with each paste in its place, between `<attached>` tags."""
        return self.message.readable

    @cached_property
    def message(self) -> "UserMessage":
        """The message in its parts."""
        from vault.text.message import split_message

        return split_message(self.user)

    @cached_property
    def requests(self) -> "list[RememberRequest]":
        """What the user asked to have remembered."""
        from vault.learn.extract.requests import requests_in

        return requests_in(self.situation)

    @cached_property
    def situation(self) -> Situation:
        """Who spoke, where and when, with their own words apart from the rest."""
        setting = {name: getattr(self, name) for name in _SETTING}
        return Situation(turn=self.key, said=self.said, attached=self.attached, **setting)

    @cached_property
    def _digest(self) -> str:
        return digest_of(msgspec.json.encode([self.session, self.user, self.assistant]))


def opening_of(message: str) -> str:
    """What a message starts with, whatever the user went on to add during its turn."""
    return message[:200].partition("\n\n")[0]
