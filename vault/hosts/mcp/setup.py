"""Listing `memvault mcp` in an MCP client's settings, in the shape that this client reads."""

import json
from pathlib import Path

from vault.errors import InvalidInput
from vault.hosts.install.common import Pin
from vault.hosts.install.config_file import ConfigFile, SettingsFile
from vault.hosts.install.toml_file import TomlFile
from vault.hosts.mcp import listing
from vault.hosts.mcp.listing import MCP_SERVERS, Shape, server_command
from vault.settings import settings_path

# The first pattern that fits a file's path decides. `None` is a file that looks right, but is not read for servers.
_BY_PATH: dict[str, Shape | None] = {
    "opencode.json": listing.OPENCODE_SERVERS,
    "opencode.jsonc": listing.OPENCODE_SERVERS,
    ".vscode/mcp.json": listing.VS_CODE_SERVERS,
    "User/mcp.json": listing.VS_CODE_SERVERS,
    "[Zz]ed/settings.json": listing.ZED_SERVERS,
    ".zed/settings.json": listing.ZED_SERVERS,
    ".codex/config.toml": listing.CODEX_SERVERS,
    ".hermes/config.yaml": listing.HERMES_SERVERS,
    ".claude/settings*.json": None,
    ".gemini/settings.json": MCP_SERVERS,
    ".qwen/settings.json": MCP_SERVERS,
    ".claude.json": MCP_SERVERS,
    "claude_desktop_config.json": MCP_SERVERS,
}
_BY_KEY = (MCP_SERVERS, listing.VS_CODE_SERVERS, listing.ZED_SERVERS, listing.HERMES_SERVERS)


def is_present() -> bool:
    """Clients keep their settings anywhere, so none is looked for."""
    return False


def install(folder: Path, client_file: Path | None = None) -> list[str]:
    """Add the server to a client's file, else to those that have it. With neither, say what to paste."""
    record, command, lines = _record(), server_command(folder), []
    if is_new := bool(client_file) and str(client_file) not in record.data:
        record.set([str(client_file)], True)
    for client, shape in [_named(client_file)] if client_file else _listed():
        lines += shape.add(client, command, is_new=is_new)
        client.save()
        lines.append(f"The server for {folder} is listed under `{shape.key}` in {client.path}.")
    record.save()
    to_paste = json.dumps(
        {MCP_SERVERS.key: {"memvault": MCP_SERVERS.entry(command)}}, indent=2, ensure_ascii=False
    )
    return lines or [
        "Add this to your MCP client's settings, or name its file with --config:",
        *to_paste.splitlines(),
    ]


def uninstall() -> list[str]:
    """Remove the server from every file that `install` added it to."""
    lines = []
    for client in _clients():
        if [shape for shape in (*_BY_KEY, listing.OPENCODE_SERVERS) if shape.remove(client)]:
            client.save()
            lines.append(f"Removed the server from {client.path}.")
    _record().path.unlink(missing_ok=True)
    return lines


def pins() -> list[Pin]:
    """What `install` set up, if it did."""
    return [pin for client, shape in _listed() for pin in shape.pins(client)]


def last_session() -> None:
    """Nothing is known of where a client keeps its sessions."""


def warnings(folder: Path) -> list[str]:
    """Nothing is known of what else a client runs."""
    return []


def _named(path: Path) -> tuple[SettingsFile, Shape]:
    client = _open(path)
    if not (shape := _shape(client)):
        raise InvalidInput(
            f"No MCP client that memvault knows reads its servers from {path}, so nothing was written. "
            "`memvault install mcp` prints the command to add by hand."
        )
    if shape.hook_host(client):
        raise InvalidInput(
            f"{path} has the tools already, with the hooks that `memvault install` gave its agent."
        )
    return client, shape


def _shape(client: SettingsFile) -> Shape | None:
    """By the file's path, else by the servers that it lists. A JSON file for servers alone gets the usual shape."""
    path = client.path
    for pattern, shape in _BY_PATH.items():
        if path.match(pattern):
            return shape
    shapes = (listing.CODEX_SERVERS,) if isinstance(client, TomlFile) else _BY_KEY
    if found := next((shape for shape in shapes if isinstance(client.get(shape.key), dict)), None):
        return found
    is_for_servers = "mcp" in path.stem or not (client.data or path.stem in ("settings", "config"))
    return MCP_SERVERS if path.suffix == ".json" and is_for_servers else None


def _open(path: Path) -> SettingsFile:
    return TomlFile(path) if path.suffix == ".toml" else ConfigFile(path, comments=True)


def _record() -> ConfigFile:
    """Clients keep their settings anywhere, so the files that we changed are written down."""
    return ConfigFile(settings_path().with_name("mcp-clients.json"))


def _clients() -> list[SettingsFile]:
    return [_open(Path(name)) for name in _record().data]


def _listed() -> list[tuple[SettingsFile, Shape]]:
    return [(client, shape) for client in _clients() if (shape := _shape(client)) and shape.pins(client)]
