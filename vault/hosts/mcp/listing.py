"""The shapes in which MCP clients list a server in their settings."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from vault.hosts.install.common import Pin
from vault.hosts.install.config_file import ConfigFile, items_at
from vault.hosts.install.toml_file import TomlFile
from vault.system.processes import module_command

ClientFile = ConfigFile | TomlFile
# Codex gives a server only the variables that are named. These say where the settings and the embedding model are.
_PLACES = ["MEMVAULT_CONFIG", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE", "CODEX_HOME"]
_DOWNLOADING = ["MEMVAULT_EMBEDDINGS", "HF_HUB_OFFLINE", "HF_ENDPOINT", "HTTPS_PROXY", "https_proxy"]


def server_command(folder: Path, hook_host: str = "") -> list[str]:
    """The command that serves a vault, and with `hook_host` answers that agent's hooks too."""
    return module_command(
        "vault", "mcp", *(["--hooks", hook_host] if hook_host else []), "--dir", str(folder)
    )


def _command_and_args(words: list[str]) -> dict[str, Any]:
    return {"command": words[0], "args": words[1:]}


class Listing(NamedTuple):
    """One shape: the key under which a client looks for servers, and its entry for a command."""

    key: str
    entry: Callable[[list[str]], dict[str, Any]] = _command_and_args

    @property
    def keys(self) -> tuple[str, str]:
        """Where our entry stands."""
        return self.key, "memvault"

    def add(self, config: ClientFile, command: list[str]) -> None:
        """Add the server, keeping what the user added to it, such as `env`."""
        for key, value in self.entry(command).items():
            if key in ("command", "args") or config.get(*self.keys, key) is None:
                config.set([*self.keys, key], value)

    def remove(self, config: ClientFile) -> bool:
        """Remove the server; whether it was there."""
        if is_there := config.get(*self.keys) is not None:
            config.remove(self.keys)
        return is_there

    def pins(self, config: ClientFile) -> list[Pin]:
        """What the server was told, if it is there."""
        entry = config.get(*self.keys)
        words = items_at(entry, "command") or [config.get(*self.keys, "command"), *items_at(entry, "args")]
        return [Pin(Path(str(words[-1])), str(words[0]))] if words[-2:-1] == ["--dir"] else []


MCP_SERVERS = Listing("mcpServers")
CODEX_SERVERS = Listing(
    "mcp_servers", lambda words: _command_and_args(words) | {"env_vars": _PLACES + _DOWNLOADING}
)
HERMES_SERVERS = Listing("mcp_servers")
OPENCODE_SERVERS = Listing("mcp", lambda words: {"type": "local", "command": words})
VS_CODE_SERVERS = Listing("servers", lambda words: {"type": "stdio"} | _command_and_args(words))
ZED_SERVERS = Listing("context_servers")
