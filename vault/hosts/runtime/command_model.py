"""A host's model, borrowed by running the host's own command once for each request."""

import os
import shutil
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from vault.errors import ModelError, ModelTimeout
from vault.hosts.runtime.loaded import recent_sessions
from vault.llm.model import Reply, Request
from vault.llm.routes import Route
from vault.settings import inspect_settings
from vault.text.digest import digest_of

# Should the host run our hooks in spite of its flags, they neither capture our request nor add memory to it.
_NO_MEMORY = {"MEMVAULT_CAPTURE": "false", "MEMVAULT_INJECT": "false"}
_CAUSE_CHARS = 200
UNSURE = "?"  # the account of a session that may have used one of several


class CannotBorrow(ModelError):
    """No call is made, as it might reach another account or a costly model. `fix` says what the user can do."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(cause)
        self.fix = f"{fix}, or set llm_url." if fix else "Set llm_url."


class OtherAccount(CannotBorrow):
    """This process has other keys, or another login, than the session had."""


class CommandModel(ABC):
    """The model of one route. Its command runs in an empty folder, so that no project's settings apply."""

    is_slow = True
    host: ClassVar[str]
    program: ClassVar[str]
    places: ClassVar[tuple[str, ...]]  # where else the program may be, as patterns from the home folder

    def __init__(self, route: Route) -> None:
        self.route = route

    @classmethod
    @abstractmethod
    def session_route(cls, transcript: Path | None, model: str) -> Route:
        """The route of the session whose hook this process has the environment of."""

    @classmethod
    @abstractmethod
    def default_route(cls) -> Route:
        """The route that a session would have if it were started here, with no options."""

    @abstractmethod
    def route_now(self) -> Route:
        """The route that a call would take from this process."""

    @classmethod
    def find_program(cls) -> str:
        """The program on the PATH, else the one that an editor or an app has run us from, or keeps."""
        if found := shutil.which(cls.program) or cls.calling_program():
            return found
        known = [Path(session.program) for session in recent_sessions(cls.host) if session.program]
        kept = [path for pattern in cls.places for path in Path.home().glob(pattern) if path.is_file()]
        kept.sort(key=lambda path: path.stat().st_mtime, reverse=True)
        return next((str(path) for path in known + kept if path.is_file() and os.access(path, os.X_OK)), "")

    @classmethod
    def calling_program(cls) -> str:
        """The host's program, if it is this process's parent."""
        path = Path(_calling_command()[0])
        is_host = path.stem == cls.program or path.parts[-3:-1] == (cls.program, "versions")
        return str(path) if is_host and path.is_absolute() and path.is_file() else ""

    @classmethod
    def calling_arguments(cls) -> list[str]:
        """The command that started the host, if that is this process's parent and the system tells."""
        return _calling_command()[1] if cls.calling_program() else []

    @classmethod
    def warnings(cls) -> list[str]:
        """A line if the model should be borrowed and can't be."""
        settings = inspect_settings()
        if settings.llm_url or not settings.borrow_model or cls.find_program():
            return []
        return [
            f"`{cls.program}` can't be found, so until it is or llm_url is set, only “remember …” is learned."
        ]

    def check(self) -> None:
        """Raise `CannotBorrow` unless a call would go to the route's own account. It asks no model."""
        if not inspect_settings().borrow_model:  # a process that waits for more turns has older settings
            raise CannotBorrow("borrow_model has been switched off", "Switch it on")
        if not self.find_program():
            raise CannotBorrow(f"`{self.program}` can't be found", "Put it on the PATH")
        if self.route.account == UNSURE:
            raise CannotBorrow("it is not certain which provider and account the session used")
        now = self.route_now()
        if (now.provider, now.account) != (self.route.provider, self.route.account):
            raise OtherAccount("the session's account is not the one in use here")

    def complete(self, request: Request) -> Reply:
        """Answer one request."""
        self.check()
        with self.empty_folder() as folder:
            instructions = folder / "instructions.txt"
            instructions.write_text(request.system, "utf-8")
            done = self.run(self.arguments(instructions), request.prompt, folder, request.timeout)
        if reply := self.read(done.stdout):
            return reply
        raise self.failure(done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}")

    @contextmanager
    def empty_folder(self) -> Iterator[Path]:
        """A private folder for one run."""
        with tempfile.TemporaryDirectory(prefix="memvault-", ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def run(
        self, arguments: list[str], text: str, folder: Path, seconds: float
    ) -> subprocess.CompletedProcess[str]:
        """Run the program, with a text on its standard input."""
        try:
            return subprocess.run(
                [self.find_program(), *arguments],
                input=text,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                cwd=folder,
                env={**self.environment(), **_NO_MEMORY},
                timeout=seconds,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except subprocess.TimeoutExpired:
            raise ModelTimeout(f"`{self.program}` took longer than {seconds:g} s") from None
        except OSError as error:
            raise ModelError(f"`{self.program}` can't be run: {error.strerror}") from None

    def failure(self, cause: object) -> ModelError:
        """The error for a run that gave no answer."""
        from vault.text.secrets import mask

        return ModelError(f"`{self.program}` gave no answer: {mask(str(cause))[:_CAUSE_CHARS]}")

    @abstractmethod
    def environment(self) -> Mapping[str, str]:
        """The variables for a run, less any key that the session did not use."""

    @abstractmethod
    def arguments(self, instructions: Path) -> list[str]:
        """The arguments for one answer with no tools, given the system prompt's file. The prompt is piped in."""

    @abstractmethod
    def read(self, output: str) -> Reply | None:
        """The reply in the command's output, if there is one. It raises a `failure` that the output names."""


def account_of(*facts: object) -> str:
    """A name for the account that these keys and settings lead to, from which none of them can be read."""
    return digest_of(repr(facts).encode())


def settings_in(path: Path, parse: Callable[[str], Any] = msgspec.json.decode) -> dict[str, Any]:
    """What a host's file holds, parsed again only when it changes; nothing if it can't be read."""
    try:
        found = path.stat()
    except OSError:
        return {}
    return _parsed(path, parse, found.st_mtime_ns, found.st_size)


@lru_cache(maxsize=16)
def _parsed(path: Path, parse: Callable[[str], Any], *_version: int) -> dict[str, Any]:
    with suppress(OSError, ValueError, RecursionError, msgspec.MsgspecError):
        if isinstance(data := parse(path.read_text("utf-8-sig")), dict):
            return data
    return {}


@lru_cache(maxsize=1)
def _calling_command() -> tuple[str, list[str]]:
    """The program that started this process, and the words that it was started with."""
    if sys.platform == "win32":
        from vault.system import windows

        return windows.command_of(windows.agent_id())
    process = os.getppid()
    with suppress(OSError):
        if sys.platform == "darwin":
            listings = (["ps", "-ww", "-o", column, "-p", str(process)] for column in ("comm=", "args="))
            program, line = (subprocess.run(one, capture_output=True, text=True).stdout for one in listings)
            return program.strip(), line.split()
        place = Path("/proc", str(process))
        return str((place / "exe").readlink()), os.fsdecode((place / "cmdline").read_bytes()).split("\0")
    return "", []
