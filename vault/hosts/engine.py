"""The process that DSH's plugin and Hermes's provider start. They hold no memory logic; this does the work."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec

from vault import tools
from vault.core import Vault
from vault.entries.location import SKILLS
from vault.errors import InvalidInput, VaultError
from vault.hosts.hermes.writes import Write, credit_writes
from vault.hosts.runtime.briefing import Briefing
from vault.hosts.runtime.channel import BorrowedModel, Channel
from vault.hosts.runtime.learner import Learner, capture
from vault.json_data import to_data
from vault.settings import load_settings
from vault.system.startup import start_quickly
from vault.text.secrets import mask, masked
from vault.tools.arguments import snake_case

if TYPE_CHECKING:
    from vault.web.server import Panel

# Moves when a plugin that was copied into a host can no longer work with this engine.
PROTOCOL = 1
_CLOSE_SECONDS = 2


class _Start(msgspec.Struct):
    protocol: int
    host: str
    settings: dict[str, Any] = {}


class _Call(msgspec.Struct, kw_only=True):
    """The parameters of every other method; each reads those that it needs."""

    session: str = ""
    workspace: str = ""
    subagent: bool = False
    route: Any = None
    said: list[str] = []
    visible: list[str] = []
    host_entries: list[str] = []
    patience: float = 5
    messages: list[dict[str, str]] = []
    name: str = ""
    arguments: Any = None
    known: str = ""
    writes: list[Write] = []


class Engine:
    """One open vault, and the methods that a host calls on it."""

    def __init__(self, channel: Channel, start: _Start) -> None:
        if start.protocol != PROTOCOL:
            raise InvalidInput(
                f"The plugin is from another version: run `memvault install {start.host}` again."
            )
        settings = load_settings(**{snake_case(key): value for key, value in start.settings.items()})
        self.vault = Vault(settings=settings, source=start.host, on_problem=channel.notify)
        self._channel = channel
        self._briefing = Briefing(self.vault, channel.notify)
        self._learner = Learner(self.vault, channel.notify)
        self._has_stepped = False
        self._panel: Panel | None = None
        self._starting_panel = threading.Lock()
        threading.Thread(target=self._warm, name="memvault-warm", daemon=True).start()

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
            "learn": self._learn,
            "tool": self._tool,
            "skills": self._skills,
            "panel": self._open_panel,
            "hermes_wrote": lambda caller, call: credit_writes(caller, call.writes, call.host_entries),
        }
        if method not in methods:
            raise InvalidInput(f"There is no method {method[:40]!r}.")
        call = msgspec.convert(params, _Call)
        model = BorrowedModel(self._channel, call.route) if call.route else None
        # Work that belongs to no session, such as the queue or the panel's, uses the latest session's model.
        if model and (call.session or not self._has_stepped):
            self.vault.model = model
        situation = self.vault.situation(
            session=call.session,
            workspace=call.workspace,
            said="\n".join(call.said),
            is_subagent=call.subagent,
        )
        caller = tools.Caller(self.vault, situation, model)
        return methods[method](caller, call)

    def _step(self, caller: tools.Caller, call: _Call) -> list[str]:
        blocks = self._briefing.blocks(caller, call.visible, call.host_entries, patience=call.patience)
        if (
            not self._has_stepped
        ):  # only now is the host's model sure to be there, for what an earlier run left
            self._has_stepped = True
            self._learner.wake()
        return blocks

    def _capture(self, caller: tools.Caller, call: _Call) -> None:
        capture(caller, call.messages)
        self._learner.wake()

    def _learn(self, caller: tools.Caller, _call: _Call) -> None:
        self._learner.catch_up(wait_for_cooldown=False)

    def _tool(self, caller: tools.Caller, call: _Call) -> dict[str, Any]:
        result = tools.call(caller, call.name, call.arguments)
        return {
            "text": result.text,
            "failed": result.failed,
            "entries": masked(to_data(list(result.entries))),
        }

    def _skills(self, _caller: tools.Caller, call: _Call) -> dict[str, Any] | None:
        """The skills, unless the host has the version that it says it knows."""
        self.vault.refresh()
        version = self.vault.store.folder.snapshot(SKILLS).digest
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

    def _warm(self) -> None:
        with suppress(VaultError):  # the first recall meets the same trouble, and reports it
            self.vault.warm()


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
        # Closing only saves caches, so a lock that some thread holds is not worth waiting for.
        closing = threading.Thread(target=engine.vault.close, daemon=True)
        closing.start()
        closing.join(_CLOSE_SECONDS)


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
