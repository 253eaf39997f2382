"""Listing `memvault mcp` in an MCP client's settings."""

import json
from pathlib import Path
from typing import Any

from vault.hosts.install.common import Pin
from vault.hosts.install.config_file import ConfigFile, items_at
from vault.settings import settings_path
from vault.system.processes import module_command

_SERVER = ("mcpServers", "memvault")


def add_server(config: ConfigFile, folder: Path) -> None:
    """Add the server, keeping what the user added to it, such as `env`."""
    for key, value in _server(folder).items():
        config.set([*_SERVER, key], value)


def remove_server(config: ConfigFile) -> bool:
    """Remove the server; whether it was there."""
    if is_there := config.get(*_SERVER) is not None:
        config.remove(_SERVER)
    return is_there


def server_pins(config: ConfigFile) -> list[Pin]:
    """What the server was told, if it is there."""
    arguments = items_at(config.data, *_SERVER, "args")
    is_pinned = arguments[-2:-1] == ["--dir"]
    return [Pin(Path(str(arguments[-1])), str(config.get(*_SERVER, "command")))] if is_pinned else []


def install(folder: Path, client_file: Path | None = None) -> list[str]:
    """Add the server to a client's file, else to those that have it. With neither, say what to paste."""
    record = _record()
    if client_file and str(client_file) not in record.data:
        record.set([str(client_file)], True)
    clients = [ConfigFile(client_file)] if client_file else [c for c in _clients() if server_pins(c)]
    for client in clients:
        add_server(client, folder)
        client.save()
    record.save()
    return [f"The server for {folder} is listed in {client.path}." for client in clients] or [
        "Add this to your MCP client's settings, or name its file with --config:",
        *json.dumps({_SERVER[0]: {_SERVER[1]: _server(folder)}}, indent=2, ensure_ascii=False).splitlines(),
    ]


def uninstall() -> list[str]:
    """Remove the server from every file that `install` added it to."""
    changed = [client for client in _clients() if remove_server(client)]
    for client in changed:
        client.save()
    _record().path.unlink(missing_ok=True)
    return [f"Removed the server from {client.path}." for client in changed]


def pins() -> list[Pin]:
    """What `install` set up, if it did."""
    return [pin for client in _clients() for pin in server_pins(client)]


def warnings(folder: Path) -> list[str]:
    """Nothing is known of what else a client runs."""
    return []


def _server(folder: Path) -> dict[str, Any]:
    python, *arguments = module_command("vault", "mcp", "--dir", str(folder))
    return {"command": python, "args": arguments}


def _record() -> ConfigFile:
    """Clients keep their settings anywhere, so the files that we changed are written down."""
    return ConfigFile(settings_path().with_name("mcp-clients.json"))


def _clients() -> list[ConfigFile]:
    return [ConfigFile(Path(name)) for name in _record().data]
