"""The situation of a read or a write: who is speaking, where, when, and what has just been said and done."""

import datetime
from typing import Literal

import msgspec

from vault.text.dates import day_of

# What a recall is for: the user's message, a command that the agent has run, or a failed tool's output.
Moment = Literal["message", "command", "error"]


class ToolRun(msgspec.Struct, frozen=True):
    """One thing that the agent has done."""

    tool: str = ""
    command: str = ""  # the shell command, or else the tool's arguments
    output: str = ""
    failed: bool = False
    files: tuple[str, ...] = ()  # those that it wrote to
    read: tuple[str, ...] = ()  # those that it read
    folder: str = ""  # where a command ran, if not in the workspace


class Situation(msgspec.Struct, frozen=True, kw_only=True):
    """A host builds this once, with `Vault.situation`, and recall, learning and the tools take it whole."""

    person: str = ""  # a gateway user's id; empty for the vault's owner
    chat: str = ""  # the group chat, if others read along
    is_subagent: bool = False
    subagent: str = ""  # which one, if the host names it
    scheduled: bool = False  # a timer or a script is speaking, and no person

    session: str = ""
    turn: str = ""  # the host's name for this turn, or one that was made up for it
    agent: str = ""  # the host, such as claude-code
    workspace: str = ""  # the folder that the agent works in
    route: str = ""  # the provider and account that the session talks to; see `llm.routes`
    loaded_files: tuple[str, ...] = ()  # paths that the host itself puts before the model, such as AGENTS.md

    time: float = 0  # seconds since the epoch
    timezone: str = ""  # the user's, such as Europe/Lisbon; empty for this machine's

    moment: Moment = "message"
    said: str = ""  # the user's own words in this turn, which alone speak for them
    attached: str = ""  # the rest of the message: quotations, pastes and notices
    before: str = ""  # the assistant's previous reply
    work: tuple[ToolRun, ...] = ()  # since the agent's last step

    # The privacy gate sets these.
    off_the_record: bool = False  # the user asked that this turn, or this session, not be saved
    confidential: bool = False  # for that reason or under `no_capture`, no call or file gets its words

    @property
    def is_owner_alone(self) -> bool:
        """Whether the vault's owner is speaking, and nobody else reads along."""
        return not (self.person or self.chat)

    @property
    def text(self) -> str:
        """All of the message, whoever wrote it."""
        return "\n".join(filter(None, (self.said, self.attached)))

    @property
    def today(self) -> datetime.date:
        """The user's date."""
        return day_of(self.time, self.timezone)
