"""From hook events to a `Session`'s calls."""

import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from vault.core import Vault
from vault.hosts.hooks.events import Event, Response
from vault.hosts.hooks.host import CONTEXT_CHARS, HookHost
from vault.hosts.hooks.transcript import OUR_TOOLS, SHELL_TOOLS, Answer, Item, Prompt, Transcript, tool_run
from vault.learn.capture.messages import turns_in
from vault.learn.capture.tool_work import files_read, files_written
from vault.session.session import Session, View
from vault.situation import ToolRun

# The sources of a prompt that a person sent: from the keyboard, or with `--print`. The agent may name none.
_FROM_A_PERSON = (None, "", "user", "sdk")
# At these the session may have gone to another provider or account.
_ROUTED = ("SessionStart", "UserPromptSubmit", "Stop", "Interrupt")


class ToolCall(NamedTuple):
    """Where a call of one of our tools comes from. `can_ask` is false if the agent would answer for the user."""

    session: Session
    can_ask: bool = True


class Adapter:
    """Answers one agent's events on an open vault. `learn` is that of `Vault.session`."""

    def __init__(self, vault: Vault, host: HookHost, learn: Callable[[], object] | None = None) -> None:
        self.vault = vault
        self._host = host
        self._learn = learn
        self._one_tool_at_a_time = threading.Lock()
        # By session. A transcript is written late, and some sessions keep none.
        self._prompts: dict[str, Event] = {}
        self._answers: dict[str, str] = {}
        self._routes: dict[str, str] = {}
        self._announced: dict[str, Event] = {}  # by call id

    def respond(self, event: Event) -> Response:
        """What the model and the user are told."""
        match event.name:
            case "SessionStart":
                return self._start(event)
            case "SubagentStart":
                return Response(self._session(event).brief(view=_view()))
            case "UserPromptSubmit" if not event.agent_id:
                return self._prompt(event)
            case "PreToolUse" if event.tool_name.startswith(OUR_TOOLS):
                self._announced[event.tool_use_id] = event
            case "PreToolUse" if event.tool_name in SHELL_TOOLS:
                return Response(hold=self._session(event, briefs=False).before(command=event.command))
            case "PostToolUse" | "PostToolUseFailure":
                return Response(self._after_tool(event))
            case "Stop":
                self._stop(event)
        return Response()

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
        session = self._session(event)
        typed = [prompt.text for prompt in prompts if prompt.is_typed and not event.agent_id]
        rest = [prompt.text for prompt in prompts if prompt.text not in typed]
        session.hear(typed, attached=rest, before=self._last_answer(event))
        return ToolCall(session, event.permission_mode not in self._host.modes_without_questions)

    def _start(self, event: Event) -> Response:
        session = self._session(event)
        visible = self._transcript(event).visible() if event.source in ("resume", "fork") else None
        if visible is None:
            session.start_over(compacted=event.source == "compact")
        if event.source != "compact":
            session.start()
        return Response(session.brief(view=_view(visible)), session.notices())

    def _prompt(self, event: Event) -> Response:
        self._prompts[event.session_id] = event
        session, is_typed = self._session(event), _as_prompt(event).is_typed
        context = session.brief(
            event.prompt if is_typed else "",
            attached="" if is_typed else event.prompt,
            before=self._last_answer(event),
            view=_view(self._transcript(event).visible()),
        )
        return Response(context, session.notices())

    def _after_tool(self, event: Event) -> str:
        name, arguments = event.tool_name, event.tool_input
        if event.is_interrupt or name.startswith(OUR_TOOLS):
            return ""
        failed = event.name == "PostToolUseFailure" or (
            not self._host.has_failure_event and self._transcript(event).has_failed(event.tool_use_id)
        )
        run = (
            tool_run(name, arguments, event.error or event.tool_response, failed=failed)
            if failed
            else ToolRun(name)
        )
        run = replace(
            run,
            command=run.command or (event.command if name in SHELL_TOOLS else ""),
            files=files_written(name, arguments),
            read=files_read(name, arguments),
            folder=event.cwd,
        )
        if not (run.command or run.files or run.read):
            return ""
        with self._one_tool_at_a_time:  # or tools that run side by side would each bring the same entry
            return self._session(event).brief(work=[run], view=_view())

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
        ours = self._session(event, briefs=False)
        ours.keep(turns_in(_messages(turn), ours.situation))

    def _session(self, event: Event, *, briefs: bool = True) -> Session:
        loaded = self._host.loaded_files(Path(event.cwd or self.vault.workspace)) if briefs else ()
        if event.name in _ROUTED:
            route = self._host.route(self.vault, event.session_id, event.transcript, event.model)
            self._routes[event.session_id] = route
        return self.vault.session(
            event.session_id,
            workspace=event.cwd,
            agent=self._host.name,
            learn=self._learn,
            turn=event.turn,
            route=self._routes.get(event.session_id, ""),
            subagent=event.agent_id or "",
            loaded_files=tuple(map(str, loaded)),
        )

    def _last_answer(self, event: Event) -> str:
        return self._transcript(event).last_answer() or self._answers.get(event.session_id, "")

    def _transcript(self, event: Event) -> Transcript:
        return Transcript(self._host.read_transcript, event.transcript)


def _view(visible: list[str] | None = None) -> View:
    return View(visible=visible, limit=CONTEXT_CHARS)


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
