"""Giving OpenCode the plugin. It loads every file in its plugins folder, so no setting is edited."""

import json
import re
import sys
from pathlib import Path

from vault.hosts import dsh
from vault.hosts.install.common import (
    Pin,
    copy_plugin,
    folder_from,
    is_on_machine,
    plugin_faults,
    remove_plugin,
    spending_line,
)
from vault.hosts.install.config_file import ConfigFile
from vault.system.atomic import write_atomically

PLUGIN = Path(__file__).with_name("plugin")
# They lie in DSH's folder, which has to be a whole package.
_SHARED = (dsh.PLUGIN / "engine.mjs", dsh.PLUGIN / "memory.mjs")
_PINNED = "memvault.json"
_LOADER = (
    b"// Written by `memvault install opencode`.\nexport { Memvault } from '../memvault-plugin/index.mjs'\n"
)


def opencode_home() -> Path:
    """OpenCode's settings folder, which need not exist."""
    return folder_from("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"


def is_present() -> bool:
    """Whether OpenCode is on this machine."""
    return is_on_machine("opencode", opencode_home())


def install(folder: Path) -> list[str]:
    """Copy the plugin in, with the vault and the interpreter pinned."""
    from vault.tools import GUIDANCE, definitions

    # OpenCode asks for the tools as it starts, and should not have to wait for them.
    pinned = {"python": sys.executable, "dir": str(folder), "guidance": GUIDANCE, "tools": definitions()}
    copy_plugin(PLUGIN, _plugin_copy(), *_SHARED)
    write_atomically(_plugin_copy() / _PINNED, json.dumps(pinned, indent=2).encode())
    write_atomically(_loader(), _LOADER)
    return [
        f"OpenCode remembers in {folder} from its next start. It loads the plugin through {_loader()}.",
        spending_line("OpenCode's small model, or else the session's"),
    ]


def uninstall() -> list[str]:
    """Delete the plugin."""
    was_loaded = _loader().exists()
    _loader().unlink(missing_ok=True)
    return (
        [f"Removed the plugin from {opencode_home()}."] if remove_plugin(_plugin_copy()) or was_loaded else []
    )


def pins() -> list[Pin]:
    """What `install` set up, if it did."""
    pinned = ConfigFile(_plugin_copy() / _PINNED)
    if not pinned.data:
        return []
    from vault.tools import definitions

    faults = plugin_faults(PLUGIN, _plugin_copy(), *_SHARED)
    if pinned.get("tools") != definitions():
        faults += ("its tools are those of another version",)
    if not _loader().exists():
        faults += (f"{_loader()} is missing",)
    return [Pin(Path(str(pinned.get("dir"))), str(pinned.get("python")), faults)]


def warnings(folder: Path) -> list[str]:
    """What works against the plugin."""
    return [
        f"{path} also starts memvault as an MCP server, so the model gets each tool twice: remove it there."
        for path in opencode_home().glob("opencode.json*")
        if path.suffix in (".json", ".jsonc")
        and re.search(r'"memvault"\s*:\s*\{', path.read_text("utf-8", "replace"))
    ]


def _plugin_copy() -> Path:
    return opencode_home() / "memvault-plugin"


def _loader() -> Path:
    return opencode_home() / "plugins" / "memvault.js"
