"""memvault's MemoryProvider for Hermes Agent. `memvault install hermes` copies this folder into Hermes's plugins.

It runs in Hermes's interpreter, where memvault need not be installed, and only translates for the engine.
"""

# mypy: disable-error-code="import-not-found"

import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from agent.memory_provider import MemoryProvider
from agent.runtime_cwd import resolve_agent_cwd
from hermes_cli.config import load_config
from hermes_constants import get_hermes_home
from tools.memory_tool import MemoryStore

from .engine import EngineError, engine_for, say

_PREFETCH_SECONDS = 7  # Hermes gives up after 8
_RECALL_SECONDS = 4
_WRITE_SECONDS = 15
_TOOL_SECONDS = 120
_TOOL_OUTPUT_CHARS = 20_000


class MemvaultProvider(MemoryProvider):  # type: ignore[misc]
    """Brings what Hermes's own frozen block lacks, and captures turns."""

    name = "memvault"

    def __init__(self) -> None:
        self._home = get_hermes_home()
        self._pinned = json.loads((self._home / "plugins" / self.name / "memvault.json").read_bytes())
        self._engine = engine_for(self._pinned["python"], self._pinned["dir"])
        self._session = ""
        self._is_person = True
        self._frozen: list[str] = []  # what Hermes has put in its system prompt
        self._visible: list[str] = []
        self._said: list[str] = []
        self._before_turn: list[str] = []
        self._writes: list[dict[str, str]] = []

    def is_available(self) -> bool:
        """Whether the interpreter that was pinned is still there."""
        if not (is_there := Path(self._pinned["python"]).exists()):
            say(f"{self._pinned['python']} is gone: run `memvault install hermes` again.")
        return is_there

    def initialize(self, session_id: str, **details: Any) -> None:
        """Start the engine in the background."""
        is_primary = details.get("agent_context", "primary") == "primary"
        self._is_person = is_primary and details.get("platform") != "cron"
        self._engine.join(self)
        self.on_session_switch(session_id)

    def on_session_switch(self, new_session_id: str, *, rewound: bool = False, **_: Any) -> None:
        """Look again at what the model sees. Except on a rewind, Hermes freezes its block anew."""
        self._session = new_session_id
        self._visible = self._stored_blocks()
        self._begin_turn("")
        if not rewound:
            memory = load_config().get("memory") or {}
            self._frozen = _own_entries(memory.get("memory_enabled"), memory.get("user_profile_enabled"))

    def on_turn_start(self, turn_number: int, message: str, **_: Any) -> None:
        """Forget the last turn's words, which can no longer be quoted."""
        self._begin_turn(message)

    def system_prompt_block(self) -> str:
        """A constant text."""
        return str(self._pinned["guidance"])

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        """The blocks for this message."""
        self._begin_turn(query)  # unlike `on_turn_start`, this is given the words without a skill's text
        seen = {"visible": self._visible, "host_entries": self._frozen, "patience": _RECALL_SECONDS}
        blocks = self._try("step", {"said": [query], **seen}, _PREFETCH_SECONDS) or []
        self._visible += blocks
        return "\n\n".join(blocks)

    def sync_turn(
        self, user_content: str, assistant_content: str, *, session_id: str = "", messages: Any = None
    ) -> None:
        """Queue the turn for learning and past-session search."""
        if not self._is_person:
            return
        turn = [{"role": "user", "content": user_content}, *_last_tool_results(messages or [])]
        turn.append({"role": "assistant", "content": assistant_content})
        self._try("capture", {"messages": turn, "session": session_id or self._session}, _WRITE_SECONDS)

    def on_memory_write(self, action: str, target: str, content: str, metadata: Any = None) -> None:
        """Say that Hermes's model, and no person, made this change."""
        old_text = "" if action == "add" else (metadata or {}).get("old_text", "")
        self._writes.append(
            {"target": target, "content": content * (action != "remove"), "old_text": old_text}
        )
        params = {"writes": self._writes, "host_entries": self._before_turn}
        self._visible += self._try("hermes_wrote", params, _WRITE_SECONDS) or []

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        """The nine tools."""
        return list(self._pinned["tools"])

    def handle_tool_call(self, tool_name: str, args: dict[str, Any], **_: Any) -> str:
        """A tool's result, as the JSON text that Hermes expects."""
        params = {"name": tool_name, "arguments": args, "said": self._said}
        result = self._try("tool", params, _TOOL_SECONDS) or {
            "failed": True,
            "text": "Memory is unavailable.",
        }
        self._visible.append(result["text"])
        return json.dumps({"error" if result["failed"] else "result": result["text"]}, ensure_ascii=False)

    def backup_paths(self) -> list[str]:
        """The vault, for `hermes backup`, unless it is in Hermes's home anyway."""
        return [] if Path(self._pinned["dir"]).is_relative_to(self._home) else [self._pinned["dir"]]

    def shutdown(self) -> None:
        """Let the engine go."""
        self._engine.leave(self)

    def _begin_turn(self, message: str) -> None:
        self._said = [message] if self._is_person and message else []
        self._before_turn, self._writes = _own_entries(), []

    def _try(self, method: str, params: dict[str, Any], seconds: float) -> Any:
        caller = {"session": self._session, "workspace": str(resolve_agent_cwd())}
        try:
            return self._engine.call(method, caller | params, seconds)
        except EngineError as error:
            say(f"Going on without memory, as {error}. See `memvault doctor`.")
            return None

    def _stored_blocks(self) -> list[str]:
        """What Hermes will send again of our earlier answers, when the session is a resumed one."""
        address = f"{(self._home / 'state.db').absolute().as_uri()}?mode=ro"
        query = (
            "SELECT api_content, content, tool_name FROM messages WHERE session_id = ? AND active ORDER BY id"
        )
        ours = {tool["name"] for tool in self._pinned["tools"]}
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
            rows = database.execute(query, [self._session])
            return [
                _tool_text(content) if tool in ours else sent
                for sent, content, tool in rows
                if sent or tool in ours
            ]
        return []


def _own_entries(notes: object = True, profile: object = True) -> list[str]:
    store = MemoryStore()
    with suppress(ValueError):  # a file that Hermes can't decode is not in its prompt
        store.load_from_disk()
    return [*(store.memory_entries if notes else []), *(store.user_entries if profile else [])]


def _tool_text(content: str) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return str(json.loads(content)["result"])
    return ""


def _last_tool_results(messages: list[dict[str, Any]]) -> list[dict[str, str]]:
    start = max((number for number, m in enumerate(messages) if m.get("role") == "user"), default=0)
    texts = (m.get("content") for m in messages[start:] if m.get("role") == "tool")
    return [{"role": "tool", "content": text[:_TOOL_OUTPUT_CHARS]} for text in texts if isinstance(text, str)]


def register(ctx: Any) -> None:
    """Hermes's entry point."""
    ctx.register_memory_provider(MemvaultProvider())
