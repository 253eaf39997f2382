"""From hook events to a `Session`'s calls."""

import os
import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from vault.core import Vault
from vault.hosts.hooks.events import Event, Response
from vault.hosts.hooks.host import CONTEXT_CHARS, HookHost
from vault.hosts.hooks.transcript import OUR_TOOLS, SHELL_TOOLS, Transcript, tool_run
from vault.learn.capture.tool_work import files_read
from vault.learn.capture.turns import Turn
from vault.session.session import Session, View
from vault.situation import ToolRun

# The sources of a prompt that a person sent: from the keyboard, or with `--print`. The agent may name none.
_FROM_A_PERSON = (None, "", "user", "sdk")
_MENTION = re.compile(r"(?<!\S)@([^\s#]*[\w\]])")
# At these the session may have gone to another provider or account.
_ROUTED = ("SessionStart", "UserPromptSubmit", "Stop", "Interrupt", "SessionEnd")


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
        self._ended: dict[str, str] = {}  # the turn of its last `Stop`
        self._routes: dict[str, str] = {}
        self._workspaces: dict[str, str] = {}
        self._transcripts: dict[Path | None, Transcript] = {}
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
            case "Interrupt" if not event.agent_id:
                self._stop(event, interrupted=True)
            case "SessionEnd":
                self._keep_interrupted(event, None)
        return Response()

    def tool_call(self, call_id: str) -> ToolCall | None:
        """The turn of a call that a hook has announced. A call with no id is from the turn under way."""
        event = self._announced.get(call_id) if call_id else next(reversed(self._prompts.values()), None)
        if event is None:
            return None
        sent, turn = self._prompts.get(event.session_id), self._transcript(event).turn(event.turn)
        # The transcript also has what the user has answered since, but may not have the turn yet.
        if sent and sent.turn == event.turn and not (turn and turn.key and sent.source in _FROM_A_PERSON):
            turn = Turn(user=sent.prompt) if sent.source in _FROM_A_PERSON else Turn(context=sent.prompt)
        session, turn = self._session(event), turn or Turn()
        typed, rest = ("", [turn.user, turn.context]) if event.agent_id else (turn.user, [turn.context])
        session.hear(typed, attached=rest, before=self._last_answer(event))
        return ToolCall(session, event.permission_mode not in self._host.modes_without_questions)

    def _start(self, event: Event) -> Response:
        session = self._session(event)
        is_compacted = event.source == "compact"
        is_written = event.source in ("resume", "fork") or (is_compacted and self._host.logs_compaction_first)
        visible = self._transcript(event).visible() if is_written else None
        if visible is None:
            session.start_over(compacted=is_compacted)
        if not is_compacted:
            session.start()
        view = View(visible=visible, limit=CONTEXT_CHARS, is_compacted=is_compacted)
        return Response(session.brief(view=view), self._notices(session))

    def _prompt(self, event: Event) -> Response:
        # Claude Code has no event for an interruption.
        self._keep_interrupted(event, event.turn)
        self._prompts[event.session_id] = event
        session, is_typed = self._session(event), event.source in _FROM_A_PERSON
        # The agent reads a file that is named with `@` without a tool.
        mentioned = (str(Path(event.cwd, name)) for name in _MENTION.findall(event.prompt))
        named = tuple(filter(os.path.isfile, mentioned))
        context = session.brief(
            event.prompt if is_typed else "",
            attached="" if is_typed else event.prompt,
            before=self._last_answer(event),
            work=[ToolRun(read=named)] if named else (),
            view=_view(self._transcript(event).visible()),
        )
        return Response(context, self._notices(session))

    def _notices(self, session: Session) -> list[str]:
        """Each is given only once, so they wait for a session that draws them."""
        return [] if self._host.is_scripted() else session.notices()

    def _after_tool(self, event: Event) -> str:
        name, arguments = event.tool_name, event.tool_input
        if event.is_interrupt or name.startswith(OUR_TOOLS):
            return ""
        failed = event.name == "PostToolUseFailure" or (
            not self._host.has_failure_event and self._transcript(event).has_failed(event.tool_use_id)
        )
        output = (event.error or event.tool_response) if failed else ""
        run = replace(
            tool_run(name, arguments, output, failed=failed),
            read=files_read(name, arguments),
            folder=event.cwd,
        )
        if not (failed or name in SHELL_TOOLS):  # its arguments are nothing to recall for
            run = replace(run, command="")
        if not (run.command or run.files or run.read):
            return ""
        with self._one_tool_at_a_time:  # or tools that run side by side would each bring the same entry
            return self._session(event).brief(work=[run], view=_view())

    def _stop(self, event: Event, *, interrupted: bool = False) -> None:
        session, answer = event.session_id, event.last_assistant_message or ""
        self._answers[session] = answer
        self._announced = {key: call for key, call in self._announced.items() if call.session_id != session}
        if answer:
            self._transcript(event).catch_up()
        # When another hook has made the agent go on, the turn was captured at its first stop.
        if not event.stop_hook_active and (turn := self._transcript(event).turn(event.turn, answer)):
            self._keep(event, [replace(turn, key=event.turn or turn.key, interrupted=interrupted)])
        self._prompts.pop(session, None)
        self._ended[session] = event.turn

    def _keep_interrupted(self, event: Event, under_way: str | None) -> None:
        turns = self._transcript(event).interrupted(under_way)
        self._keep(event, [turn for turn in turns if turn.key != self._ended.get(event.session_id)])

    def _keep(self, event: Event, turns: list[Turn]) -> None:
        """Capture turns, less a prompt that only its event has shown to be no person's."""
        if not turns:
            return
        sent, session = self._prompts.get(event.session_id), self._session(event, briefs=False)
        untyped = sent.prompt if sent and sent.source not in _FROM_A_PERSON else ""
        own = (replace(turn, user=turn.user.removeprefix(untyped).strip()) for turn in turns)
        session.keep([turn.within(session.situation) for turn in own if turn.user])

    def _session(self, event: Event, *, briefs: bool = True) -> Session:
        known = self._workspaces.get(event.session_id) or self._transcript(event).workspace()
        self._workspaces[event.session_id] = known
        workspace = known or event.cwd
        # Only a linked file can be one that the agent loads itself.
        may_repeat = briefs and self.vault.settings.links
        loaded = self._host.loaded_files(Path(workspace or self.vault.workspace)) if may_repeat else ()
        # Our tools may ask the model in a first turn, at whose start no transcript had named the account yet.
        if event.name in _ROUTED or event.tool_name.startswith(OUR_TOOLS):
            route = self._host.route(self.vault, event.session_id, event.transcript, event.model, workspace)
            self._routes[event.session_id] = route
        return self.vault.session(
            event.session_id,
            workspace=workspace,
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
        return self._transcripts.setdefault(event.transcript, Transcript(self._host.reader, event.transcript))


def _view(visible: list[str] | None = None) -> View:
    return View(visible=visible, limit=CONTEXT_CHARS)
