"""Installing in a host, and finding and checking what is installed."""

import datetime
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from vault.errors import InvalidInput, UnreadableFile, WriteFailed
from vault.hosts import dsh, hermes, opencode
from vault.hosts.claude_code import model as claude_model
from vault.hosts.claude_code import setup as claude_code
from vault.hosts.codex import providers as codex_providers
from vault.hosts.codex import setup as codex
from vault.hosts.hooks.host import HOOK_HOSTS, hook_host
from vault.hosts.install.common import LastSession, Pin
from vault.hosts.mcp import setup as mcp
from vault.hosts.runtime.lender import borrow
from vault.hosts.runtime.loaded import recent_sessions
from vault.llm.routes import Route, runs_locally, server_of

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.doctor import Check

_PROBE_SECONDS = 60


class _Installer(Protocol):
    """A host's module. `install` and `uninstall` give lines to print."""

    def is_present(self) -> bool: ...
    def install(self, folder: Path) -> list[str]: ...
    def uninstall(self) -> list[str]: ...
    def pins(self) -> list[Pin]: ...
    def last_session(self) -> LastSession | None: ...
    def warnings(self, folder: Path) -> list[str]: ...


HOSTS: dict[str, _Installer] = {
    "dsh": dsh,
    "hermes": hermes,
    "claude-code": claude_code,
    "codex": codex,
    "opencode": opencode,
    "mcp": mcp,
}


class Installation(NamedTuple):
    """A host, and the vault that it uses."""

    host: str
    folder: Path


def present() -> list[str]:
    """The agents that are on this machine."""
    return [host for host, installer in HOSTS.items() if installer.is_present()]


def installed() -> list[Installation]:
    """Every host that memvault is installed in. One whose settings can't be read is left to `checks`."""
    found = []
    for host, installer in HOSTS.items():
        with suppress(UnreadableFile):
            found += [Installation(host, pin.folder) for pin in installer.pins()]
    return list(dict.fromkeys(found))


def borrow_model(vault: "Vault") -> None:
    """Where no model is set, use those of the agents that are installed on this vault and can be run."""
    commands = []
    for name in HOOK_HOSTS if vault.model is None else ():
        with suppress(UnreadableFile):
            if vault.folder.resolve() in [pin.folder.resolve() for pin in HOSTS[name].pins()]:
                commands.append(hook_host(name).model)
    if found := [command for command in commands if command.find_program()]:
        borrow(vault, found)


def past_route(host: str, provider: str = "", model: str = "", login: str = "") -> str:
    """The route of a turn in an old transcript. It says whether its model was local, but has no `account`."""
    if host == "claude-code":
        return str(claude_model.past_route(provider, model, login))
    if host == "codex":
        route = codex_providers.likely_route(provider or codex_providers.OPENAI, model)
        return str(Route(host=host, provider=route.provider, is_local=route.is_local))
    url = opencode.provider_url(provider) if host == "opencode" else ""
    return str(
        Route(host=host, provider=server_of(url) or provider, is_local=runs_locally(url, model, provider))
    )


def cautions(host: str, folder: Path | str) -> list[str]:
    """What to know before `install`: that it would replace paths which another machine may rely on."""
    wanted, found = (Path(folder).expanduser().absolute(), sys.executable), []
    with suppress(UnreadableFile):
        for pin in _installer(host).pins():
            is_from_elsewhere = not (Path(pin.python).exists() and pin.folder.parent.exists())
            is_in_dotfiles = any(
                path.is_symlink() or (path / ".git").exists() for path in (pin.file, *pin.file.parents[:2])
            )
            if (pin.folder, pin.python) != wanted and (is_from_elsewhere or is_in_dotfiles):
                found.append(
                    f"{pin.file} names {pin.python} and {pin.folder}. If another machine shares this file, "
                    "memory will stop there: give each machine its own file, or use the same paths on both."
                )
    return found


def install(host: str, folder: Path | str, *, client_file: Path | None = None) -> list[str]:
    """Point a host at a vault and at this interpreter. Gives lines to print. `client_file` is for `mcp`."""
    installer, folder = _installer(host), Path(folder).expanduser().absolute()
    if folder.exists() and not folder.is_dir():
        raise InvalidInput(f"{folder} is a file: name the folder that holds MEMORY.md.")
    if client_file and installer is not mcp:
        raise InvalidInput(f"Only mcp takes a settings file; {host}'s is found by itself.")
    with _writing():
        lines = mcp.install(folder, client_file.absolute()) if client_file else installer.install(folder)
    return lines + [f"Warning: {warning}" for warning in installer.warnings(folder)]


def uninstall(host: str) -> list[str]:
    """Take back what `install` did. The vault stays. Gives lines to print."""
    with _writing():
        return _installer(host).uninstall() or [f"memvault is not installed in {host}."]


def checks(vault: "Vault") -> list["Check"]:
    """For each host that is set up: its settings, its plugin, its interpreter, its vault and its last session."""
    from vault.doctor import Check

    found = []
    probe = cache(_engine_fault)
    for host, installer in HOSTS.items():
        try:
            pins = installer.pins()
        except UnreadableFile as error:
            found.append(Check("warn", host, str(error)))
            continue
        for pin in dict.fromkeys(pins):
            if faults := [*pin.faults, *filter(None, [probe(pin.python, pin.folder)])]:
                found.append(Check("fail", host, f"{'; '.join(faults)}. Run: memvault install {host}"))
            elif pin.folder.resolve() != vault.folder.resolve():
                found.append(Check("warn", host, f"It uses another vault, {pin.folder}."))
            else:
                found.append(_loading(host, pin))
            found += [Check("warn", host, warning) for warning in installer.warnings(pin.folder)]
    return found or [Check("ok", "hosts", "Not installed in any agent: run `memvault install`.")]


def _loading(host: str, pin: Pin) -> "Check":
    """Whether a host whose files are in order has really loaded us, going by its last session."""
    from vault.doctor import Check

    last, loaded = HOSTS[host].last_session(), recent_sessions(host)
    if last and last.time > pin.file.stat().st_mtime and last.id not in [one.session for one in loaded]:
        advice = f"Restart it; if that does not help, see its log for an error from {pin.file}."
        return Check("warn", host, f"Installed, but its last session did not load memvault. {advice}")
    if loaded:
        when = datetime.datetime.fromtimestamp(loaded[0].time).astimezone()
        return Check("ok", host, f"Installed, and a session last loaded it on {when:%Y-%m-%d at %H:%M}.")
    unseen = "" if host == "mcp" else " No session has loaded it yet."
    return Check("ok", host, f"Installed, and its interpreter opens this vault.{unseen}")


def _installer(host: str) -> _Installer:
    if host not in HOSTS:
        raise InvalidInput(f"There is no host {host!r}: use {', '.join(HOSTS)}.")
    return HOSTS[host]


def _engine_fault(python: str, folder: Path) -> str:
    """Why that interpreter can't start the engine on that vault, if it can't."""
    probe = [python, "-P", "-m", "vault.hosts.engine", "--check", str(folder)]
    try:
        done = subprocess.run(probe, capture_output=True, stdin=subprocess.DEVNULL, timeout=_PROBE_SECONDS)
    except OSError as error:
        return f"{python} can't be run: {error.strerror}"
    except subprocess.TimeoutExpired:
        return f"the engine did not start in {_PROBE_SECONDS} s"
    cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].rstrip(".")
    return f"the engine does not start: {cause or f'exit code {done.returncode}'}" if done.returncode else ""


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WriteFailed(f"Can't write {error.filename}: {error.strerror}.") from None
