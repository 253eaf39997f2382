"""From hook events to situations: the opener, recall and capture, and the turn that a tool call belongs to."""

import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from vault.core import Vault
from vault.hosts.hooks.events import Event
from vault.hosts.hooks.host import CONTEXT_CHARS, HookHost
from vault.hosts.hooks.transcript import OUR_TOOLS, SHELL_TOOLS, Answer, Item, Prompt, Transcript, tool_run
from vault.hosts.runtime.briefing import Briefing
from vault.situation import Situation, ToolRun
from vault.text.message import split_message
from vault.tools import Caller

# The sources of a prompt that a person sent: from the keyboard, or with `--print`. The agent may name none.
_FROM_A_PERSON = (None, "", "user", "sdk")


class ToolCall(NamedTuple):
    """Where a call of one of our tools comes from. `can_ask` is false if the agent would answer for the user."""

    situation: Situation
    can_ask: bool = True


class Adapter:
    """Answers one agent's events on an open vault. `learn` starts background work, without waiting for it."""

    def __init__(
        self, vault: Vault, host: HookHost, report: Callable[[str], None], learn: Callable[[], None]
    ) -> None:
        self.vault = vault
        self._host = host
        self._learn = learn
        self._briefing = Briefing(vault, report)
        self._one_tool_at_a_time = threading.Lock()
        # By session. A transcript is written late, and some sessions keep none.
        self._prompts: dict[str, Event] = {}
        self._answers: dict[str, str] = {}
        self._announced: dict[str, Event] = {}  # by call id

    def respond(self, event: Event) -> str:
        """The context to add, if any."""
        match event.name:
            case "SessionStart":
                return self._start(event)
            case "UserPromptSubmit":
                return self._prompt(event)
            case "PostToolUse" | "PostToolUseFailure":
                return self._after_tool(event)
            case "PreToolUse":
                self._announced[event.tool_use_id] = event
            case "Stop":
                self._stop(event)
        return ""

    def tool_call(self, call_id: str) -> ToolCall | None:
        """The turn of a call that a hook has announced. A call with no id is from the turn under way."""
        event = self._announced.get(call_id) if call_id else next(reversed(self._prompts.values()), None)
        if event is None:
            return None
        sent = self._prompts.get(event.session_id)
        if sent and sent.turn == event.turn:
            prompts = [_as_prompt(sent)]
        else:
            prompts = [item for item in self._transcript(event).turn(event.turn) if isinstance(item, Prompt)]
        return ToolCall(
            self._with_message(event, prompts),
            event.permission_mode not in self._host.modes_without_questions,
        )

    def _start(self, event: Event) -> str:
        visible = self._transcript(event).visible() if event.source in ("resume", "fork") else None
        if visible is None:
            self._briefing.start_over(event.session_id)
        if self.vault.learning.note_session_start():
            self._learn()
        return self._context(self._situation(event), visible)

    def _prompt(self, event: Event) -> str:
        if event.agent_id:
            return ""
        self._prompts[event.session_id] = event
        return self._context(
            self._with_message(event, [_as_prompt(event)]), self._transcript(event).visible()
        )

    def _after_tool(self, event: Event) -> str:
        if event.agent_id or event.is_interrupt or event.tool_name.startswith(OUR_TOOLS):
            return ""
        failed = event.name == "PostToolUseFailure" or (
            not self._host.has_failure_event and self._transcript(event).has_failed(event.tool_use_id)
        )
        if not (failed or event.tool_name in SHELL_TOOLS):
            return ""
        run = tool_run(event.tool_name, event.tool_input, event.error or event.tool_response, failed=failed)
        situation = replace(self._situation(event), work=(run,))
        with self._one_tool_at_a_time:  # or tools that run side by side would each bring the same entry
            return self._context(situation, None)

    def _stop(self, event: Event) -> None:
        session, answer = event.session_id, event.last_assistant_message or ""
        self._answers[session] = answer
        self._announced = {key: call for key, call in self._announced.items() if call.session_id != session}
        sent = self._prompts.pop(session, None)
        # When another hook has made the agent go on, the turn was captured at its first stop.
        if event.stop_hook_active or not (turn := self._transcript(event).turn(event.turn)):
            return
        if sent and not _as_prompt(sent).is_typed:
            turn = [_as_prompt(sent) if item == Prompt(sent.prompt, True) else item for item in turn]
        if not any(isinstance(item, Prompt) and item.is_typed for item in turn):
            return
        if answer and Answer(answer) not in turn:  # it may not be in the file yet
            turn.append(Answer(answer))
        if self.vault.learning.capture(list(_messages(turn)), self._situation(event)):
            self._learn()

    def _context(self, situation: Situation, visible: list[str] | None) -> str:
        patience = self.vault.settings.cold_start_timeout + self.vault.settings.rerank_timeout
        caller = Caller(self.vault, situation)
        return "\n".join(self._briefing.blocks(caller, visible, patience=patience, limit=CONTEXT_CHARS))

    def _situation(self, event: Event) -> Situation:
        situation = self.vault.situation(
            session=event.session_id, workspace=event.cwd, is_subagent=bool(event.agent_id)
        )
        loaded = self._host.loaded_files(Path(situation.workspace))
        return replace(situation, loaded_files=tuple(map(str, loaded)))

    def _with_message(self, event: Event, prompts: list[Prompt]) -> Situation:
        said: list[str] = []
        attached: list[str] = []
        for prompt in prompts:
            message = split_message(prompt.text)
            (said if prompt.is_typed and not event.agent_id else attached).append(message.said)
            attached.append(message.attached)
        return replace(
            self._situation(event),
            said="\n".join(filter(None, said)),
            attached="\n".join(filter(None, attached)),
            before=self._transcript(event).last_answer() or self._answers.get(event.session_id, ""),
        )

    def _transcript(self, event: Event) -> Transcript:
        return Transcript(self._host.read_transcript, event.transcript)


def _as_prompt(event: Event) -> Prompt:
    return Prompt(event.prompt, event.source in _FROM_A_PERSON)


def _messages(turn: list[Item]) -> Iterator[dict[str, Any]]:
    for item in turn:
        match item:
            case Prompt(text, is_typed):
                yield {"role": "user" if is_typed else "context", "content": text}
            case Answer(text):
                yield {"role": "assistant", "content": text}
            case ToolRun(tool, command, output, failed):
                yield {"role": "tool", "name": tool, "command": command, "content": output, "failed": failed}
