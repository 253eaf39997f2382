"""Giving OpenCode the plugin. It loads every file in its plugins folder, so no setting is edited."""

import os
from contextlib import suppress
from pathlib import Path

from vault.errors import UnreadableFile
from vault.hosts import dsh
from vault.hosts.install.common import (
    LastSession,
    Pin,
    folder_from,
    is_on_machine,
    last_session_in,
    spending_line,
)
from vault.hosts.install.config_file import ConfigFile
from vault.hosts.install.plugin import Plugin, bring_back, put_aside
from vault.system.atomic import write_atomically

PLUGIN = Path(__file__).with_name("plugin")
# They lie in DSH's folder, which has to be a whole package.
_SHARED = (dsh.PLUGIN / "engine.mjs", dsh.PLUGIN / "memory.mjs")
_MARK = b"// Written by `memvault install opencode`."
# The files that OpenCode finds by itself, each with the module that it loads. Only version 2 looks in a folder.
_LOADERS = {
    "memvault.js": "../memvault-plugin/index.mjs",
    "memvault-notices/tui.js": "../../memvault-plugin/tui.mjs",
}


def opencode_home() -> Path:
    """OpenCode's settings folder, which need not exist."""
    return folder_from("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"


def is_present() -> bool:
    """Whether OpenCode is on this machine."""
    return is_on_machine("opencode", opencode_home())


def install(folder: Path) -> list[str]:
    """Copy the plugin in, with the vault and the interpreter pinned."""
    lines = _plugin().install(folder)
    for path, source in _loaders().items():
        lines += [] if _is_ours(path) else put_aside(path, opencode_home())
        write_atomically(path, source)
    return [
        f"OpenCode remembers in {folder} from its next start. Its plugins are in {opencode_home() / 'plugins'}.",
        *lines,
        spending_line("the small model of each session's provider, or else the session's"),
    ]


def uninstall() -> list[str]:
    """Delete the plugin."""
    was_loaded = any(map(_is_ours, _loaders()))
    for path in _loaders():
        if _is_ours(path):
            path.unlink()
        bring_back(path, opencode_home())
        with suppress(OSError):  # it is not empty
            path.parent.rmdir()
    return [f"Removed the plugin from {opencode_home()}."] if _plugin().uninstall() or was_loaded else []


def pins() -> list[Pin]:
    """What `install` set up, if it did."""
    stale = [path for path, source in _loaders().items() if not _is_ours(path) or path.read_bytes() != source]
    return _plugin().pins(*(f"{path} is missing or out of date" for path in stale))


def database_path() -> Path:
    """Where OpenCode keeps its sessions."""
    data = folder_from("XDG_DATA_HOME", Path.home() / ".local" / "share") / "opencode"
    return data / os.environ.get("OPENCODE_DB", "opencode.db")


def last_session() -> LastSession | None:
    """The latest session in the host's own records."""
    query = (
        "SELECT time_updated / 1000.0, id FROM {} AS one "
        "WHERE parent_id IS NULL AND EXISTS (SELECT 1 FROM {} WHERE session_id = one.id)"
    )
    versions = (query.format("session", "message"), query.format("session_v2", "session_message"))
    return last_session_in(database_path(), *versions)


def warnings(folder: Path) -> list[str]:
    """What works against the plugin."""
    return [
        f"{config.path} also starts memvault as an MCP server, so the model gets each tool twice: remove it there."
        for config in _configs()
        if config.get("mcp", "memvault") or config.get("mcp", "servers", "memvault")
    ]


def provider_url(provider: str) -> str:
    """The server that the user's settings give a provider, in the words of version 1 or 2; empty if none."""
    ways = (("provider", provider, "options", "baseURL"), ("providers", provider, "settings", "baseURL"))
    return next((str(url) for config in _configs() for keys in ways if (url := config.get(*keys))), "")


def _configs() -> list[ConfigFile]:
    found = []
    for name in ("opencode.jsonc", "opencode.json"):
        with suppress(UnreadableFile):
            found.append(ConfigFile(opencode_home() / name, comments=True))
    return found


def _plugin() -> Plugin:
    return Plugin(opencode_home(), "memvault-plugin", (PLUGIN, *_SHARED))


def _loaders() -> dict[Path, bytes]:
    return {
        opencode_home() / "plugins" / name: _MARK + f"\nexport {{ default }} from '{module}'\n".encode()
        for name, module in _LOADERS.items()
    }


def _is_ours(loader: Path) -> bool:
    return loader.is_file() and loader.read_bytes().startswith(_MARK)
