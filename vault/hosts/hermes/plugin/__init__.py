"""memvault's MemoryProvider for Hermes Agent. `memvault install hermes` copies this folder into Hermes's plugins.

It runs in Hermes's interpreter, where memvault need not be installed, and only translates for the engine.
"""

# mypy: disable-error-code="import-not-found"

import json
import time
import uuid
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from agent.memory_provider import MemoryProvider
from agent.runtime_cwd import resolve_agent_cwd
from gateway.session_context import get_session_env
from hermes_cli.config import load_config
from hermes_constants import get_hermes_home
from hermes_time import get_timezone

from . import prompt
from .engine import EngineError, EngineProcess, say
from .model import LentModel
from .work import Run, Work, runs_of_last_turn

_RECALL_SECONDS = 4
_WORK_SECONDS = 1
_GUARD_SECONDS = 3
_HUNG_SECONDS = 3  # after either of those; Hermes gives a prefetch 8 in all
_WRITE_SECONDS = 15
_TOOL_SECONDS = 120


class MemvaultProvider(MemoryProvider):  # type: ignore[misc]
    """Brings what Hermes's own frozen block lacks, captures turns, and lends Hermes's model."""

    name = "memvault"

    def __init__(self) -> None:
        self._home = get_hermes_home()
        self._folder = self._home / "plugins" / self.name
        self._pinned = json.loads((self._folder / "memvault.json").read_bytes())
        self._tool_names = {tool["name"] for tool in self._pinned["tools"]}
        self._engine, self._model = _shared(self._pinned["python"], self._pinned["dir"], self._home)
        self._work = Work(self)
        self._origin: dict[str, Any] = {}
        self._is_person = True
        self._show: Callable[[str], None] | None = None  # prints a line for the user; only the CLI has one
        self._is_compacted = False
        self._session = ""
        self._frozen: list[str] = []  # what Hermes has put in its system prompt
        self._blocked: list[str] = []
        self._visible: list[str] = []
        self._reply = ""
        self._message = ""
        self._turn: dict[str, Any] = {}  # the situation, as the engine takes it
        self._uncaptured: dict[str, dict[str, Any]] = {}  # turns by their message, as Hermes syncs them later
        self._writes: list[dict[str, str]] = []
        self._turn_began = 0.0
        self._before_turn: list[str] = []

    def is_available(self) -> bool:
        """Whether the interpreter that was pinned is still there."""
        if not (is_there := Path(self._pinned["python"]).exists()):
            say(f"{self._pinned['python']} is gone: run `memvault install hermes` again.")
        return is_there

    def initialize(self, session_id: str, **details: Any) -> None:
        """Start the engine in the background."""
        given = {name: str(value) for name, value in details.items() if value}
        self._is_person = (
            given.get("agent_context", "primary") == "primary" and given.get("platform") != "cron"
        )
        self._origin = {
            "platform": given.get("platform", "cli"),
            "opener": {"id": given.get("user_id", ""), "name": given.get("user_name", "")},
            "chat_id": given.get("chat_id", ""),
            "chat_type": given.get("chat_type", ""),
            "home": str(self._home),
        }
        self._show = details.get("status_callback")
        self._engine.join(self)
        prompt.note_scanner(self._folder / "scanner.txt")
        self.on_session_switch(session_id)
        self.on_turn_start(0, "")

    def on_session_switch(
        self, new_session_id: str, *, rewound: bool = False, reason: str = "", **_: Any
    ) -> None:
        """Look again at what the model sees. Except on a rewind, Hermes freezes its block anew."""
        self._session, self._is_compacted = new_session_id, reason == "compression"
        self._visible, self._reply = prompt.history(self._home, new_session_id, self._tool_names)
        self._work = Work(self)
        self._work.follow(new_session_id)
        if not rewound:
            memory = load_config().get("memory") or {}
            self._frozen = prompt.own_entries(
                memory.get("memory_enabled"), memory.get("user_profile_enabled")
            )
            self._blocked = prompt.blocked(self._frozen)

    def on_turn_start(self, turn_number: int, message: str, **_: Any) -> None:
        """Build the turn's situation. Only here, on the turn's own thread, does Hermes say who and where."""
        folder, zone = resolve_agent_cwd(), get_timezone()
        sender = {field: get_session_env(f"HERMES_SESSION_USER_{field.upper()}") for field in ("id", "name")}
        self._turn = {
            "origin": self._origin | {"sender": sender, "message": message},
            "turn": uuid.uuid4().hex,
            "workspace": str(folder),
            "loaded_files": prompt.instruction_files(self._home, folder),
            "timezone": zone.key if zone else "",
            "route": self._model.follow_turn(),
        }
        self._message, self._writes = message, []
        self._turn_began, self._before_turn = time.time(), prompt.own_entries()
        self._work.follow(self._session)

    def system_prompt_block(self) -> str:
        """A constant text."""
        return str(self._pinned["guidance"])

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        """The blocks for this message."""
        self._message = query  # unlike `on_turn_start`, this is given the words without a skill's text
        self._uncaptured[query] = self._turn
        return "\n\n".join(self._step(self._words() | {"patience": _RECALL_SECONDS}))

    def sync_turn(
        self, user_content: str, assistant_content: str, *, session_id: str = "", messages: Any = None
    ) -> None:
        """Queue the turn for learning and past-session search."""
        self._reply = assistant_content
        turn = self._uncaptured.pop(user_content, self._turn)
        if not self._is_person:
            return
        runs = [run for run in runs_of_last_turn(messages or []) if run["name"] not in self._tool_names]
        said = [
            {"role": "user", "content": user_content},
            *runs,
            {"role": "assistant", "content": assistant_content},
        ]
        origin = turn["origin"] | {"message": user_content}
        params = turn | {"messages": said, "origin": origin, "session": session_id or self._session}
        self._try("capture", params, _WRITE_SECONDS)

    def on_memory_write(self, action: str, target: str, content: str, metadata: Any = None) -> None:
        """Say that Hermes's model, and no person, made this change."""
        old_text = "" if action == "add" else (metadata or {}).get("old_text", "")
        content = content.strip() * (action != "remove")
        # Hermes reports an add that changed nothing too, and the entry that it met may be a person's.
        is_new = content not in self._before_turn or bool(old_text)
        self._writes.append({"target": target, "content": content * is_new, "old_text": old_text})
        params = {"writes": self._writes, "since": self._turn_began}
        self._visible += self._try("hermes_wrote", params, _WRITE_SECONDS) or []

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        """The nine tools."""
        return list(self._pinned["tools"])

    def handle_tool_call(self, tool_name: str, args: dict[str, Any], **_: Any) -> str:
        """A tool's result, as the JSON text that Hermes expects."""
        result = self._try("tool", self._words() | {"name": tool_name, "arguments": args}, _TOOL_SECONDS)
        result = result or {"failed": True, "text": "Memory is unavailable."}
        self._visible.append(result["text"])
        return json.dumps({"error" if result["failed"] else "result": result["text"]}, ensure_ascii=False)

    def backup_paths(self) -> list[str]:
        """The vault, for `hermes backup`, unless it is in Hermes's home anyway."""
        return [] if Path(self._pinned["dir"]).is_relative_to(self._home) else [self._pinned["dir"]]

    def on_session_end(self, messages: Any) -> None:
        """Have the session's turns learned, in the background."""
        self._engine.learn()

    def shutdown(self) -> None:
        """Let the engine go."""
        self._engine.leave(self)

    def notes_for(self, runs: list[Run]) -> list[str]:
        """The blocks that the agent's latest tool runs bring."""
        work = [run for run in runs if run["name"] not in self._tool_names]
        return self._step({"work": work, "patience": _WORK_SECONDS}) if work else []

    def rules_for(self, subagent: str, visible: list[str], runs: list[Run]) -> list[str]:
        """The blocks for a subagent, which Hermes gives no memory of its own."""
        params = {"subagent": subagent, "visible": visible, "work": runs, "patience": 0}
        return list((self._try("step", params, _RECALL_SECONDS) or {}).get("blocks", ()))

    def hold(self, command: str, subagent: str) -> str:
        """Why a command is held; empty if it may run."""
        return str(self._try("before", {"command": command, "subagent": subagent}, _GUARD_SECONDS) or "")

    def _words(self) -> dict[str, Any]:
        return {"said" if self._is_person else "context": [self._message], "before": self._reply}

    def _step(self, params: dict[str, Any]) -> list[str]:
        seen = {"visible": self._visible, "host_entries": self._frozen, "compacted": self._is_compacted}
        params |= seen | {"shows_notices": bool(self._show)}
        step = self._try("step", params, params["patience"] + _HUNG_SECONDS) or {"blocks": [], "notices": []}
        for notice in step["notices"]:
            if self._show:
                self._show(f"memvault: {notice}")
        self._visible += step["blocks"]
        return list(step["blocks"])

    def _try(self, method: str, params: dict[str, Any], seconds: float) -> Any:
        situation = self._turn | {"session": self._session, "blocked": self._blocked}
        try:
            return self._engine.call(method, situation | params, seconds)
        except EngineError as error:
            say(f"Going on without memory, as {error}. See `memvault doctor`.")
            return None


@cache
def _shared(python: str, folder: str, _profile: Path) -> tuple[EngineProcess, LentModel]:
    """The one engine for a vault and a profile, with the model that it borrows."""
    model = LentModel()
    return EngineProcess(python, folder, model), model


def register(ctx: Any) -> None:
    """Hermes's entry point."""
    ctx.register_memory_provider(MemvaultProvider())
