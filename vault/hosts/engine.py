"""The process that the plugins of DSH, Hermes and OpenCode start. They only translate; this does the work."""

import json
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import msgspec

from vault import tools
from vault.core import Vault
from vault.errors import InvalidInput, VaultError
from vault.hosts.hermes.gateway import Origin, Speaker, speaker_of
from vault.hosts.hermes.writes import Write, credit_writes
from vault.hosts.runtime.briefing import Briefing
from vault.hosts.runtime.channel import BorrowedModel, Channel
from vault.hosts.runtime.learner import Learner
from vault.hosts.runtime.lifetime import close_in_time, start_warming
from vault.json_data import to_data
from vault.settings import load_settings
from vault.situation import Situation, ToolRun
from vault.system.startup import start_quickly
from vault.text.message import split_message
from vault.text.secrets import mask, masked
from vault.tools.arguments import snake_case

if TYPE_CHECKING:
    from vault.web.server import Panel

# The versions of each host's plugin that work with this engine. Hermes's first could not tell people apart.
PROTOCOLS = {"dsh": (1, 2), "hermes": (2,), "opencode": (2,)}
_ARGUMENT_CHARS = 2_000


class _Start(msgspec.Struct):
    protocol: int
    host: str
    settings: dict[str, Any] = {}


class _Message(msgspec.Struct):
    """A message of a turn. The last three fields are a tool's."""

    role: str
    content: str = ""
    name: str = ""
    arguments: Any = None
    failed: bool = False

    @property
    def shell_command(self) -> str:
        command = self.arguments.get("command") if isinstance(self.arguments, dict) else None
        return command if isinstance(command, str) else ""


class _Call(msgspec.Struct, kw_only=True):
    """The parameters of every other method; each reads those that it needs."""

    # The situation
    session: str = ""
    workspace: str = ""
    subagent: bool = False
    origin: Origin | None = None
    timezone: str = ""
    loaded_files: tuple[str, ...] = ()
    said: list[str] = []  # what the host takes for the user's words, wrappers and pastes included
    context: list[str] = []  # what it knows is not
    before: str = ""
    work: list[_Message] = []
    route: Any = None  # the model that the host lends
    blocked: list[str] | None = None  # entries that the host keeps from its model
    # For `step`
    visible: list[str] = []
    host_entries: list[str] = []
    patience: float = 5
    # For `capture`, `tool`, `skills` and `hermes_wrote`
    messages: list[_Message] = []
    name: str = ""
    arguments: Any = None
    known: str = ""
    writes: list[Write] = []
    since: float = 0


class Engine:
    """One open vault, and the methods that a host calls on it."""

    def __init__(self, channel: Channel, start: _Start) -> None:
        if start.protocol not in PROTOCOLS.get(start.host, ()):
            raise InvalidInput(
                f"the plugin is from another version: run `memvault install {start.host}` again"
            )
        settings = load_settings(**{snake_case(key): value for key, value in start.settings.items()})
        self.vault = Vault(settings=settings, source=start.host, on_problem=channel.notify)
        self._channel = channel
        self._is_model_slow = start.host != "dsh"  # only DSH lets a plugin switch thinking off
        self._briefing = Briefing(self.vault, channel.notify)
        self._learner = Learner(self.vault, channel.notify)
        self._sessions: set[str] = set()
        self._blocked: list[str] | None = None
        self._panel: Panel | None = None
        self._starting_panel = threading.Lock()
        start_warming(self.vault)

    def describe(self) -> dict[str, Any]:
        """What a host needs before its first step."""
        shared = ("capture", "cold_start_timeout", "rerank_timeout", "harness_model")
        settings = {name: getattr(self.vault.settings, name) for name in shared}
        return {"tools": tools.definitions(), "guidance": tools.GUIDANCE, "settings": settings}

    def handle(self, method: str, params: dict[str, Any]) -> object:
        """Run one method."""
        methods: dict[str, Callable[[tools.Caller, _Call], object]] = {
            "step": self._step,
            "capture": self._capture,
            "learn": lambda *_: self._learner.finish(),
            "tool": self._tool,
            "skills": self._skills,
            "panel": self._open_panel,
            "hermes_wrote": self._hermes_wrote,
        }
        if method not in methods:
            raise InvalidInput(f"There is no method {method[:40]!r}.")
        call = msgspec.convert(params, _Call)
        if call.blocked not in (None, self._blocked):
            self.vault.learning.withhold(call.blocked or [])
            self._blocked = call.blocked
        speaker = self._identify(call)
        caller = tools.Caller(self.vault, self._situation(call, speaker), self._borrow(call))
        return methods[method](caller, call)

    def _identify(self, call: _Call) -> Speaker:
        """Who is speaking. Their name is taken off their messages."""
        if not call.origin:
            return Speaker()
        speaker = speaker_of(self.vault, call.origin, call.session)
        call.said = list(map(speaker.unlabelled, call.said))
        for message in call.messages:
            if message.role == "user":
                message.content = speaker.unlabelled(message.content)
        return speaker

    def _situation(self, call: _Call, speaker: Speaker) -> Situation:
        messages = list(map(split_message, call.said))
        return self.vault.situation(
            person=speaker.person,
            chat=speaker.chat,
            is_subagent=call.subagent,
            session=call.session,
            workspace=call.workspace,
            loaded_files=call.loaded_files,
            timezone=call.timezone,
            said=_joined(message.said for message in messages),
            attached=_joined([*(message.attached for message in messages), *call.context]),
            before=call.before,
            work=tuple(ToolRun(run.name, run.shell_command, run.content, run.failed) for run in call.work),
        )

    def _borrow(self, call: _Call) -> BorrowedModel | None:
        settings = self.vault.settings
        if not call.route or settings.llm_url or not settings.borrow_model:
            return None
        model = BorrowedModel(self._channel, call.route, settings.harness_model, is_slow=self._is_model_slow)
        # Work that belongs to no session, such as the queue or the panel's, uses the latest session's model.
        if call.session or not self._sessions:
            self.vault.model = model
        return model

    def _step(self, caller: tools.Caller, call: _Call) -> list[str]:
        blocks = self._briefing.blocks(caller, call.visible, call.host_entries, patience=call.patience)
        if call.session not in self._sessions and not call.subagent:
            self._sessions.add(call.session)
            # Hosts seldom say that a session is over, but the next one's start does. By now their model is there.
            self.vault.learning.note_session_start()
            self._learner.wake(starting=True)
        return blocks

    def _capture(self, caller: tools.Caller, call: _Call) -> None:
        self.vault.learning.capture(list(map(_as_captured, call.messages)), caller.situation)
        self._learner.wake()

    def _tool(self, caller: tools.Caller, call: _Call) -> dict[str, Any]:
        result = tools.call(caller, call.name, call.arguments)
        self._learner.wake()  # what it wrote needs cues, and syncing
        return {
            "text": result.text,
            "failed": result.failed,
            "entries": masked(to_data(list(result.entries))),
        }

    def _hermes_wrote(self, caller: tools.Caller, call: _Call) -> list[str]:
        """Gives blocks that stand for what the model knows from its own writes."""
        edits = (
            credit_writes(self.vault, call.session, call.writes, call.since)
            if self.vault.folder.exists()
            else []
        )
        written, removed = [e.after for e in edits if e.after], [e.entry.id for e in edits if not e.after]
        return [self._briefing.already_known(caller, written, removed)]

    def _skills(self, _caller: tools.Caller, call: _Call) -> dict[str, Any] | None:
        """The skills, unless the host has the version that it says it knows."""
        version = self.vault.skills.version()
        if version == call.known:
            return None
        for problem in self.vault.skills.problems():
            self._channel.notify(problem)
        skills = [
            {
                "name": skill.name,
                "description": mask(skill.description),
                "whenToUse": mask(skill.when_to_use),
                "content": mask(skill.content),
            }
            for skill in self.vault.skills.list()
        ]
        return {"version": version, "skills": skills}

    def _open_panel(self, _caller: tools.Caller, _call: _Call) -> dict[str, Any]:
        from vault.web.server import Panel

        with self._starting_panel:
            self._panel = self._panel or Panel(self.vault).start()
        return {"port": self._panel.port, "token": self._panel.token}


def _as_captured(message: _Message) -> dict[str, Any]:
    arguments = json.dumps(message.arguments, ensure_ascii=False) if message.arguments else ""
    # Masking comes first: a secret cut in two would no longer be recognised.
    command = message.shell_command or mask(arguments[: _ARGUMENT_CHARS * 10])[:_ARGUMENT_CHARS]
    return {
        "role": message.role,
        "content": message.content,
        "name": message.name,
        "command": command,
        "failed": message.failed,
    }


def _joined(texts: Iterable[str]) -> str:
    return "\n".join(filter(None, texts))


def serve(channel: Channel) -> None:
    """Answer the host until it closes the pipe. Its first request is `start`."""
    engines: list[Engine] = []

    def handle(method: str, params: dict[str, Any]) -> object:
        if engines:
            return engines[0].handle(method, params)
        if method != "start":
            raise InvalidInput("The engine has not been started.")
        engines.append(Engine(channel, msgspec.convert(params, _Start)))
        return engines[0].describe()

    channel.serve(handle)
    for engine in engines:
        close_in_time(engine.vault.close)


def main() -> None:
    """Serve on standard input and output, or with `--check FOLDER` only see that the vault opens."""
    start_quickly()
    if sys.argv[1:2] == ["--check"]:
        try:
            Vault(sys.argv[2]).close()
        except VaultError as error:
            sys.exit(str(error))
        return
    # Ctrl-C reaches the host's children too, and there it only means "stop this turn".
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever a library prints must not land among the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    channel = Channel(sys.stdin.buffer, replies)
    threading.excepthook = lambda failure: channel.notify(f"Background work failed: {failure.exc_value!r}")
    serve(channel)
    # Threads may be inside the embedding model, which does not survive the interpreter's shutdown.
    os._exit(0)


if __name__ == "__main__":
    main()
