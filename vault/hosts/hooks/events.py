"""What an agent sends to a hook, and what the hook sends back."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from vault.errors import InvalidInput, VaultError
from vault.hosts.hooks.client import ANSWERED, FAILED, NOTED
from vault.hosts.hooks.transcript import OUR_TOOLS
from vault.hosts.runtime.loose_json import well_formed


class Event(msgspec.Struct, kw_only=True):
    """The fields of every kind of event; each kind fills in some."""

    name: str = msgspec.field(name="hook_event_name")
    session_id: str = ""
    transcript_path: str | None = None
    cwd: str = ""
    agent_id: str | None = None  # a subagent's
    permission_mode: str = ""
    model: str = ""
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
    def command(self) -> str:
        """The line that a shell tool is given."""
        command = self.tool_input.get("command") if isinstance(self.tool_input, dict) else None
        return command if isinstance(command, str) else ""

    @property
    def transcript(self) -> Path | None:
        """The session's transcript, unless it keeps none."""
        return Path(self.transcript_path) if self.transcript_path else None


class Response(NamedTuple):
    """What a hook says: `context` to the model, `notices` to the user, and why a tool is held, to both."""

    context: str = ""
    notices: Sequence[str] = ()
    hold: str = ""

    def as_output(self, event: Event) -> str:
        """The JSON for the agent. It never allows a tool, which would skip the user's own permission prompt."""
        specific = {"additionalContext": self.context} if self.context else {}
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": self.hold} if self.hold else {}
        output: dict[str, object] = {}
        output |= {"hookSpecificOutput": {"hookEventName": event.name, **specific}} if specific else {}
        output |= {"systemMessage": _as_lines(self.notices).rstrip()} if self.notices else {}
        return json.dumps(output) if output else ""


def reply_to(data: bytes, respond: Callable[[Event], Response], log: list[str]) -> bytes:
    """The reply that `client` prints: what `respond` gives, and the lines of the `log`, which are taken out."""
    event = None
    try:
        event = _parse(data)
        output = respond(event).as_output(event)
    except VaultError as error:
        log.append(str(error))
        # The user hears of it with each message, and need not with each tool too.
        status, output = ANSWERED if event and event.tool_name else FAILED, ""
    else:
        status = NOTED if event.name == "PreToolUse" and event.tool_name.startswith(OUR_TOOLS) else ANSWERED
    lines, log[:] = list(dict.fromkeys(log)), []
    return status + f"{output}\0{_as_lines(lines)}".encode(errors="replace")


def _as_lines(lines: Sequence[str]) -> str:
    return "".join(f"memvault: {line}\n" for line in lines)


def _parse(data: bytes) -> Event:
    try:
        return msgspec.convert(well_formed(json.loads(data.decode("utf-8-sig", "replace"))), Event)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InvalidInput(f"the input is not a hook event: {error}") from None
