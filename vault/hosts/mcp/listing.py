"""The shapes in which MCP clients list a server in their settings."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from vault.errors import InvalidInput
from vault.hosts.install.common import Pin
from vault.hosts.install.config_file import SettingsFile
from vault.hosts.install.replaced import Replaced
from vault.hosts.runtime.loose_json import items_at
from vault.system.processes import module_command

# Codex gives a server only the variables that are named. These say where the settings and the embedding model are.
_PLACES = ["MEMVAULT_CONFIG", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE", "CODEX_HOME"]
_DOWNLOADING = ["MEMVAULT_EMBEDDINGS", "HF_HUB_OFFLINE", "HF_ENDPOINT", "HTTPS_PROXY", "https_proxy"]
_SWITCHED_ON = {"enabled": True, "disabled": False}


def server_command(folder: Path, hook_host: str = "") -> list[str]:
    """The command that serves a vault, and with `hook_host` answers that agent's hooks too."""
    return module_command(
        "vault", "mcp", *(["--hooks", hook_host] if hook_host else []), "--dir", str(folder)
    )


def _command_and_args(words: list[str]) -> dict[str, Any]:
    return {"command": words[0], "args": words[1:]}


def _for_codex(words: list[str]) -> dict[str, Any]:
    approval = {"default_tools_approval_mode": "approve"} if _hook_host(words) else {}
    return _command_and_args(words) | {"env_vars": _PLACES + _DOWNLOADING} | approval


class Shape(NamedTuple):
    """One shape: the key under which a client looks for servers, and its entry for a command."""

    key: str
    entry: Callable[[list[str]], dict[str, Any]] = _command_and_args

    @property
    def keys(self) -> tuple[str, str]:
        """Where our entry stands."""
        return self.key, "memvault"

    def add(self, config: SettingsFile, command: list[str], *, is_new: bool = False) -> list[str]:
        """Add the server, keeping what the user added to it, such as `env`. Gives lines to print.

        An entry of the user's own is changed only until `remove`. In a file that `is_new` to us, any entry is.
        """
        entry, replaced = config.get(*self.keys), Replaced(config, self.keys)
        is_theirs = entry is not None and (is_new or self.hook_host(config) != _hook_host(command))
        if is_theirs and config.get(*self.keys, "command") is None:
            raise InvalidInput(
                f"{config.path} has another server called memvault, so nothing was written: rename that one."
            )
        if self.hook_host(config) is None:  # what an unfinished install recorded may be out of date
            replaced.forget()
        wanted = {
            key: value
            for key, value in self.entry(command).items()
            if key in ("command", "args") or config.get(*self.keys, key) is None
        }
        if is_theirs:
            wanted |= {key: value for key, value in _SWITCHED_ON.items() if key in entry}
        for key, value in wanted.items():
            if is_theirs or replaced:
                replaced.set([key], value)
            else:
                config.set([*self.keys, key], value)
        return [f"Your own memvault server in {config.path} comes back when you uninstall."] * is_theirs

    def remove(self, config: SettingsFile, hook_host: str = "") -> bool:
        """Remove our server, or give back the user's own; whether ours was there."""
        is_ours = self.hook_host(config) == hook_host
        if is_ours and not Replaced(config, self.keys).restore():
            config.remove(self.keys)
        return is_ours

    def hook_host(self, config: SettingsFile) -> str | None:
        """The agent whose hooks the server answers, if any; `None` if no `server_command` is listed."""
        return _hook_host(self._words(config))

    def pins(self, config: SettingsFile, hook_host: str = "") -> list[Pin]:
        """What the server was told, if it is there."""
        words = self._words(config)
        return [Pin(Path(words[-1]), words[0], config.path)] if _hook_host(words) == hook_host else []

    def _words(self, config: SettingsFile) -> list[str]:
        entry = config.get(*self.keys)
        words = items_at(entry, "command") or [config.get(*self.keys, "command"), *items_at(entry, "args")]
        return list(map(str, words))


def _hook_host(words: list[str]) -> str | None:
    match words:
        case [*_, "-m", "vault", "mcp", "--hooks", host, "--dir", _]:
            return host
        case [*_, "-m", "vault", "mcp", "--dir", _]:
            return ""
    return None


MCP_SERVERS = Shape("mcpServers")
CODEX_SERVERS = Shape("mcp_servers", _for_codex)
HERMES_SERVERS = Shape("mcp_servers")
OPENCODE_SERVERS = Shape("mcp", lambda words: {"type": "local", "command": words})
VS_CODE_SERVERS = Shape("servers", lambda words: {"type": "stdio"} | _command_and_args(words))
ZED_SERVERS = Shape("context_servers")
