"""The process that the plugins of DSH, Hermes and OpenCode start. It turns their calls into a `Session`'s."""

import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import IO, TYPE_CHECKING, Any

import msgspec

from vault import tools
from vault.core import Vault
from vault.errors import InvalidInput, VaultError
from vault.hosts.hermes.gateway import Origin, Speaker, speaker_of
from vault.hosts.hermes.writes import Write, credit_writes
from vault.hosts.runtime.channel import BorrowedModel, Channel
from vault.hosts.runtime.lender import borrow, plugins_route
from vault.hosts.runtime.lifetime import close_in_time, start_warming
from vault.hosts.runtime.loaded import note_loaded
from vault.json_data import to_data
from vault.learn.capture.messages import turns_in
from vault.learn.capture.tool_work import files_read, files_written
from vault.session.session import Session, View
from vault.settings import Settings, load_settings
from vault.situation import ToolRun
from vault.system.processes import start_quickly
from vault.text.fence import blocks_in
from vault.text.secrets import mask, masked
from vault.tools.arguments import snake_case

if TYPE_CHECKING:
    from vault.web.server import Panel

PROTOCOL = 3
_ARGUMENT_CHARS = 2_000
_HOLDING_BACK = ("keep_apart", "no_capture", "capture", "approve", "borrow_model", "llm_url", "session_days")


class _Start(msgspec.Struct):
    protocol: int
    host: str
    settings: dict[str, Any] = {}


class _PluginMessage(msgspec.Struct):
    """A message of a turn. The last three fields are a tool's."""

    role: str
    content: str = ""
    name: str = ""
    arguments: Any = None
    failed: bool = False

    def argument(self, name: str) -> str:
        value = self.arguments.get(name) if isinstance(self.arguments, dict) else None
        return value if isinstance(value, str) else ""

    def as_run(self) -> ToolRun:
        written, read = files_written(self.name, self.arguments), files_read(self.name, self.arguments)
        command = "" if written or read else self.argument("command")
        return ToolRun(self.name, command, self.content, self.failed, written, read, self.argument("workdir"))

    def as_captured(self) -> dict[str, Any]:
        arguments = json.dumps(self.arguments, ensure_ascii=False) if self.arguments else ""
        # Masking comes first: a secret cut in two would no longer be recognised.
        command = self.argument("command") or mask(arguments[: _ARGUMENT_CHARS * 10])[:_ARGUMENT_CHARS]
        return msgspec.structs.asdict(self) | {"command": command}


class _Call(msgspec.Struct, kw_only=True):
    """The parameters of every other method; each reads those that it needs."""

    # The situation
    session: str = ""  # for a subagent, that of the user whom it works for
    subagent: str = ""
    turn: str = ""
    scheduled: bool = False
    workspace: str = ""
    origin: Origin | None = None
    timezone: str = ""
    loaded_files: tuple[str, ...] = ()
    said: list[str] = []  # what the host takes for the user's words, wrappers and pastes included
    context: list[str] = []  # what it knows is not
    before: str = ""
    route: dict[str, Any] | None = None  # the model that the host lends
    blocked: list[str] | None = None  # entries that the host keeps from its model
    # For `step`
    work: list[_PluginMessage] = []
    visible: list[str] = []
    host_entries: list[str] = []
    compacted: bool = False
    patience: float = 5
    shows_notices: bool = True
    # For `before`, `capture`, `tool`, `skills` and `hermes_wrote`
    command: str = ""
    messages: list[_PluginMessage] = []
    interrupted: bool = False
    name: str = ""
    arguments: Any = None
    known: str = ""
    writes: list[Write] = []
    since: float = 0


class Engine:
    """One open vault, and the methods that a host calls on it."""

    def __init__(self, channel: Channel, start: _Start) -> None:
        if start.protocol != PROTOCOL:
            raise InvalidInput(
                f"the plugin is from another version: run `memvault install {start.host}` again"
            )
        self._overrides = {snake_case(key): value for key, value in start.settings.items()}
        self._channel = channel
        self._host = start.host
        self._is_model_slow = start.host != "dsh"  # only DSH lets a plugin switch thinking off
        self._sessions: set[str] = set()
        self._blocked: list[str] | None = None
        self._panel: Panel | None = None
        self._opening = threading.Lock()
        self._open(load_settings(**self._overrides))

    def describe(self) -> dict[str, Any]:
        """What a host needs before its first step."""
        shared = ("capture", "guards", "cold_start_timeout", "rerank_timeout", "harness_model")
        settings = {name: getattr(self.vault.settings, name) for name in shared}
        return {"tools": tools.definitions(), "guidance": tools.GUIDANCE, "settings": settings}

    def handle(self, method: str, params: dict[str, Any]) -> object:
        """Run one method."""
        methods: dict[str, Callable[[Session, _Call], object]] = {
            "step": self._step,
            "before": lambda session, call: session.before(command=call.command),
            "capture": self._capture,
            "learn": lambda session, _: session.close(),
            "tool": self._tool,
            "skills": self._skills,
            "panel": self._open_panel,
            "hermes_wrote": self._hermes_wrote,
        }
        if method not in methods:
            raise InvalidInput(f"There is no method {method[:40]!r}.")
        call = msgspec.convert(params, _Call)
        self._follow_settings()
        session = self._session(call)
        if call.blocked not in (None, self._blocked):
            session.withhold(call.blocked or [])
            self._blocked = call.blocked
        return methods[method](session, call)

    def _open(self, settings: Settings) -> None:
        vault = Vault(settings=settings, source=self._host, on_problem=self._channel.notify)
        self._lender = borrow(vault)
        self._sessions, self._blocked = set(), None
        self.vault = vault
        start_warming(vault)

    def _follow_settings(self) -> None:
        """A host may run for weeks, so a setting that holds something back can't wait for its restart."""
        with self._opening:
            old = self.vault
            now = load_settings(**self._overrides | {"dir": old.settings.dir})
            if all(getattr(now, name) == getattr(old.settings, name) for name in _HOLDING_BACK):
                return
            self._open(now)
            if self._panel:  # which goes on with the vault that it has
                old.stop_background_work(wait=False)
            else:
                old.close(wait=False)

    def _session(self, call: _Call) -> Session:
        speaker = self._identify(call)
        return self.vault.session(
            call.session,
            workspace=call.workspace,
            agent=self._host,
            route=self._route(call),
            turn=call.turn,
            subagent=call.subagent,
            scheduled=call.scheduled,
            person=speaker.person,
            chat=speaker.chat,
            loaded_files=call.loaded_files,
            timezone=call.timezone,
        )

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

    def _route(self, call: _Call) -> str:
        """The provider and account that the session talks to. From now on its model can be borrowed."""
        if not call.route:
            return ""
        route = plugins_route(self._host, call.route)
        if self._lender:
            cheap = self.vault.settings.harness_model
            self._lender.follow(
                route,
                BorrowedModel(self._channel, call.route, cheap, is_slow=self._is_model_slow),
                workspace=call.workspace,
            )
        return route

    def _step(self, session: Session, call: _Call) -> dict[str, list[str]]:
        view = View(
            visible=call.visible,
            host_entries=call.host_entries,
            is_compacted=call.compacted,
            patience=call.patience,
        )
        work = [message.as_run() for message in call.work]
        note_loaded(self._host, call.session, session.situation.route)
        if call.session not in self._sessions and not call.subagent:
            self._sessions.add(call.session)
            session.start()  # only now is its model known
        text = session.brief(call.said, attached=call.context, before=call.before, work=work, view=view)
        notices = session.notices() if call.shows_notices and not call.work else []
        return {"blocks": [block for _, block in blocks_in(text)], "notices": notices}

    def _capture(self, session: Session, call: _Call) -> None:
        turns = turns_in([message.as_captured() for message in call.messages], session.situation)
        if turns and call.interrupted:
            turns[-1] = msgspec.structs.replace(turns[-1], interrupted=True)
        session.keep(turns)

    def _tool(self, session: Session, call: _Call) -> dict[str, Any]:
        session.hear(call.said, attached=call.context, before=call.before)
        result = session.call(call.name, call.arguments)
        return {
            "text": result.text,
            "failed": result.failed,
            "entries": masked(to_data(list(result.entries))),
        }

    def _hermes_wrote(self, session: Session, call: _Call) -> list[str]:
        """Gives blocks that stand for what the model knows from its own writes."""
        edits = (
            credit_writes(self.vault, call.session, call.writes, call.since)
            if self.vault.folder.exists()
            else []
        )
        return [
            session.knows([e.after for e in edits if e.after], [e.entry.id for e in edits if not e.after])
        ]

    def _skills(self, session: Session, call: _Call) -> dict[str, Any] | None:
        """The skills, unless the host has the version that it says it knows."""
        is_apart = self.vault.apart.holds(session.situation)  # skills are every project's
        version = "none" if is_apart else self.vault.skills.version()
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
            for skill in (() if is_apart else self.vault.skills.list())
        ]
        return {"version": version, "skills": skills}

    def _open_panel(self, _session: Session, _call: _Call) -> dict[str, Any]:
        from vault.web.server import Panel

        with self._opening:
            self._panel = self._panel or Panel(self.vault).start()
        return {"port": self._panel.port, "token": self._panel.token}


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
        close_in_time(engine.vault)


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
    channel = Channel(*_own_pipes())
    threading.excepthook = lambda failure: channel.notify(f"Background work failed: {failure.exc_value!r}")
    serve(channel)
    # Threads may be inside the embedding model, which does not survive the interpreter's shutdown.
    os._exit(0)


def _own_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """The host's two pipes, out of every library's reach.

    What one prints must not land among the replies. On Windows a DLL that loads, as numpy's does, asks about
    standard input, and would wait until the read that is under way there has returned.
    """
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


if __name__ == "__main__":
    main()
