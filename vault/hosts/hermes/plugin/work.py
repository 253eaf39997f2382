"""Following the tools of an agent and its subagents: holding a command, and adding notes to the next request."""

# mypy: disable-error-code="import-not-found"

import json
import weakref
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import MemvaultProvider

_OUTPUT_CHARS = 20_000
# How Chat Completions, Messages and Responses each name a tool result's id and its text.
_RESULT_FIELDS = (("tool_call_id", "content"), ("tool_use_id", "content"), ("call_id", "output"))

Run = dict[str, Any]


class Work:
    """The tool runs of a session, or of one of its subagents, since its last step."""

    def __init__(self, provider: "MemvaultProvider", subagent: str = "") -> None:
        self._provider = provider
        self._subagent = subagent
        self._runs: list[Run] = []
        self._notes: dict[str, str] = {}  # by the id of the tool result that each follows

    def follow(self, session: str) -> None:
        """Hear of this session's runs and requests, from a turn's start."""
        from hermes_cli.plugins import PluginContext, PluginManifest, get_plugin_manager, has_middleware

        # The context that a memory provider is given drops hooks. Hermes drops all when it rescans its plugins.
        if not (_HOOKED and has_middleware("llm_request")):
            context = PluginContext(PluginManifest(name="memvault"), get_plugin_manager())
            context.register_hook("pre_tool_call", _before_tool)
            context.register_hook("post_tool_call", _after_tool)
            context.register_hook("subagent_start", _when_a_subagent_starts)
            context.register_hook("subagent_stop", _when_a_subagent_stops)
            context.register_hook("pre_llm_call", _before_turn)
            context.register_middleware("llm_request", _before_request)
            _HOOKED.append(context)
        _SESSIONS[session] = self
        self._runs = []

    def delegate(self, subagent: str) -> None:
        """Follow a subagent that this agent has started."""
        _SESSIONS[subagent] = _SUBAGENTS[subagent] = Work(self._provider, subagent)

    def first_words(self) -> str:
        """The user's rules, if this is a subagent. The provider itself opens for the user's own session."""
        if self._subagent:
            self._notes[""] = "\n\n".join(self._provider.rules_for(self._subagent, [], []))
        return self._notes.get("", "")

    def hold(self, command: str) -> str:
        """Why a command is held; empty if it may run."""
        return self._provider.hold(command, self._subagent)

    def add(self, run: Run) -> None:
        """Keep a run for the next step."""
        self._runs.append(run)

    def amend(self, request: dict[str, Any]) -> None:
        """Put each note after its tool result. Earlier notes go in again, so the provider's cache holds."""
        results = list(_tool_results(request.get("messages") or request.get("input")))
        runs, self._runs = self._runs, []
        if runs and results and (blocks := self._blocks_for(runs)):
            self._notes[results[-1][0]] = "\n\n".join(blocks)
        for call_id, result, field in results:
            if note := self._notes.get(call_id):
                is_text = isinstance(result[field], str)
                part = {"type": "input_text" if field == "output" else "text", "text": note}
                result[field] = f"{result[field]}\n\n{note}" if is_text else [*result[field], part]

    def _blocks_for(self, runs: list[Run]) -> list[str]:
        if self._subagent:
            return self._provider.rules_for(self._subagent, list(self._notes.values()), runs)
        return self._provider.notes_for(runs)


_SESSIONS: weakref.WeakValueDictionary[str, Work] = weakref.WeakValueDictionary()
_SUBAGENTS: dict[str, Work] = {}  # which keeps each for as long as it runs
_HOOKED: list[object] = []


def runs_of_last_turn(messages: list[dict[str, Any]]) -> Iterator[Run]:
    """The tool runs since the last user message of a conversation."""
    start = max((number for number, m in enumerate(messages) if m.get("role") == "user"), default=0)
    calls = {
        c.get("id"): c.get("function") or {} for m in messages[start:] for c in m.get("tool_calls") or []
    }
    for message in messages[start:]:
        if message.get("role") == "tool" and isinstance(result := message.get("content"), str):
            call = calls.get(message.get("tool_call_id"), {})
            yield _run(call.get("name") or message.get("name") or "", _parsed(call.get("arguments")), result)


def _before_tool(*, session_id: str, tool_name: str, args: dict[str, Any], **_: Any) -> dict[str, str] | None:
    work, command = _SESSIONS.get(session_id), args.get("command")
    reason = work.hold(command) if work and tool_name == "terminal" and isinstance(command, str) else ""
    return {"action": "block", "message": reason} if reason else None


def _when_a_subagent_starts(*, parent_session_id: str, child_session_id: str, **_: Any) -> None:
    if work := _SESSIONS.get(parent_session_id):
        work.delegate(child_session_id)


def _when_a_subagent_stops(*, child_session_id: str = "", **_: Any) -> None:
    _SUBAGENTS.pop(child_session_id, None)


def _before_turn(*, session_id: str, **_: Any) -> dict[str, str] | None:
    rules = work.first_words() if (work := _SESSIONS.get(session_id)) else ""
    return {"context": rules} if rules else None


def _after_tool(*, session_id: str, tool_name: str, args: Any, result: Any, **_: Any) -> None:
    if (work := _SESSIONS.get(session_id)) and isinstance(result, str):
        work.add(_run(tool_name, args, result))


def _before_request(*, session_id: str, request: dict[str, Any], **_: Any) -> dict[str, Any] | None:
    if not (work := _SESSIONS.get(session_id)):
        return None
    work.amend(request)  # Hermes's copy, so its stored history stays as it is
    return {"request": request, "source": "memvault"}


def _run(name: str, arguments: Any, result: str) -> Run:
    fields = _parsed(result)
    failed = bool(fields.get("error") or fields.get("exit_code")) or result.startswith("Error")
    text = "\n".join(str(fields[key]) for key in ("output", "error") if fields.get(key)) or result
    if len(text) > _OUTPUT_CHARS:  # an error is as often at the end as at the start
        text = f"{text[: _OUTPUT_CHARS // 2]}\n…\n{text[-_OUTPUT_CHARS // 2 :]}"
    return {"role": "tool", "name": name, "arguments": arguments, "content": text, "failed": failed}


def _parsed(text: object) -> dict[str, Any]:
    """The JSON object that a text starts with. Hermes may add hints after it."""
    with suppress(ValueError):
        if isinstance(found := json.JSONDecoder().raw_decode(str(text))[0], dict):
            return found
    return {}


def _tool_results(items: object) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Each tool result among a request's messages, with its id and the field that holds its text."""
    for item in items if isinstance(items, list) else []:
        if not isinstance(item, dict):
            continue
        for id_field, field in _RESULT_FIELDS:
            if id_field in item and isinstance(item.get(field), str | list):
                yield item[id_field], item, field
        yield from _tool_results(item.get("content"))
