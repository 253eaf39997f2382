"""What an agent sends to a hook, and what the hook sends back."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from vault.errors import InvalidInput, VaultError
from vault.hosts.hooks.client import ANSWERED, FAILED, NOTED
from vault.hosts.runtime.channel import well_formed


class Event(msgspec.Struct, kw_only=True):
    """The fields of every kind of event; each kind fills in some."""

    name: str = msgspec.field(name="hook_event_name")
    session_id: str = ""
    transcript_path: str | None = None
    cwd: str = ""
    agent_id: str | None = None  # a subagent's
    permission_mode: str = ""
    source: str | None = None  # why a session starts, or who sent a prompt

    prompt: str = ""
    prompt_id: str = ""  # Claude Code's name for the turn
    turn_id: str = ""  # Codex's

    tool_name: str = ""
    tool_use_id: str = ""
    tool_input: Any = None
    tool_response: Any = None
    error: str = ""
    is_interrupt: bool = False

    stop_hook_active: bool = False
    last_assistant_message: str | None = None

    @property
    def turn(self) -> str:
        """The id of the turn that the event belongs to."""
        return self.prompt_id or self.turn_id

    @property
    def transcript(self) -> Path | None:
        """The session's transcript, unless it keeps none."""
        return Path(self.transcript_path) if self.transcript_path else None


def reply_to(data: bytes, respond: Callable[[Event], str], notices: list[str]) -> bytes:
    """The reply that `client` prints: the context that `respond` gives, and `notices`, which are taken out."""
    try:
        event = _parse(data)
        context = respond(event)
    except VaultError as error:
        notices.append(str(error))
        status, output = FAILED, ""
    else:
        status = NOTED if event.name == "PreToolUse" else ANSWERED
        added = {"hookEventName": event.name, "additionalContext": context}
        output = json.dumps({"hookSpecificOutput": added}) if context else ""
    said, notices[:] = dict.fromkeys(notices), []
    lines = "".join(f"memvault: {notice}\n" for notice in said)
    return status + f"{output}\0{lines}".encode(errors="replace")


def _parse(data: bytes) -> Event:
    try:
        return msgspec.convert(well_formed(json.loads(data.decode("utf-8-sig", "replace"))), Event)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InvalidInput(f"the input is not a hook event: {error}") from None
