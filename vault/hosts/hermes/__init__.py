"""Making memvault Hermes Agent's memory provider."""

import sys
from pathlib import Path

from vault.hosts.install.common import (
    LastSession,
    Pin,
    folder_from,
    is_on_machine,
    last_session_in,
    spending_line,
)
from vault.hosts.install.config_file import ConfigFile
from vault.hosts.install.plugin import Plugin

PLUGIN = Path(__file__).with_name("plugin")
_NAME = "memvault"
_PROVIDER = ("memory", "provider")
# Version 0.2 set this, so `uninstall` takes it out.
_MAY_CHOOSE_MODEL = ("plugins", "entries", _NAME, "llm", "allow_model_override")


def hermes_home() -> Path:
    """Hermes's home folder, which need not exist."""
    local = folder_from("LOCALAPPDATA", Path.home() / "AppData" / "Local")
    return folder_from(
        "HERMES_HOME", local / "hermes" if sys.platform == "win32" else Path.home() / ".hermes"
    )


def is_present() -> bool:
    """Whether Hermes is on this machine."""
    return is_on_machine("hermes", hermes_home())


def install(folder: Path) -> list[str]:
    """Copy the provider in and select it, noting what was selected before."""
    config = _config()
    lines = [f"Hermes recalls from {folder} from its next start. The provider is selected in {config.path}."]
    before, memory = config.get(*_PROVIDER), config.get("memory")
    if before == _NAME and (pinned := _plugin().pinned).data:
        replaced = pinned.get("replaced")
    else:
        replaced = config.source(_PROVIDER) if isinstance(memory, dict) and "provider" in memory else None
        lines += [f"Hermes takes one provider, so {before} is off until you uninstall."] if before else []
    config.set(_PROVIDER, _NAME)
    lines += _plugin().install(folder, replaced=replaced)
    config.save()
    return [*lines, spending_line("the cheap model of each session's provider, or else the session's")]


def uninstall() -> list[str]:
    """Select what was selected before, and delete the provider."""
    config, plugin = _config(), _plugin()
    if plugin.folder.exists() and not plugin.pinned.data:  # a plugin of the user's own
        return []
    if config.get(*_MAY_CHOOSE_MODEL) is True:
        config.remove(_MAY_CHOOSE_MODEL)
    if is_selected := config.get(*_PROVIDER) == _NAME:
        if (replaced := _plugin().pinned.get("replaced")) is None:
            config.remove(_PROVIDER)
        else:
            config.retype(_PROVIDER, replaced)
    config.save()
    return [f"Removed the provider from {hermes_home()}."] if _plugin().uninstall() or is_selected else []


def pins() -> list[Pin]:
    """What `install` set up, if it did."""
    if not _plugin().pinned.data or _config().get(*_PROVIDER) == _NAME:
        return _plugin().pins()
    return _plugin().pins(f"memory.provider in {_config().path} is not {_NAME}")


def last_session() -> LastSession | None:
    """The latest session in the host's own records."""
    query = (
        "SELECT started_at, id FROM sessions "
        "WHERE message_count AND parent_session_id IS NULL AND source NOT IN ('subagent', 'tool', 'cron')"
    )
    return last_session_in(hermes_home() / "state.db", query)


def warnings(folder: Path) -> list[str]:
    """What a user would not expect."""
    from vault.hosts.hermes.gateway import sharing_warnings
    from vault.hosts.hermes.scan import blocked_entries

    own = hermes_home() / "memories"
    found = [
        *sharing_warnings(hermes_home(), folder),
        *blocked_entries(hermes_home(), _plugin().folder / "scanner.txt"),
    ]
    if own.resolve() != folder.resolve() and any(own.glob("*.md")):
        found.append(
            f"Hermes's own memories are not in this vault. To share one folder: memvault adopt {own}"
        )
    return found


def _config() -> ConfigFile:
    return ConfigFile(hermes_home() / "config.yaml")


def _plugin() -> Plugin:
    return Plugin(hermes_home(), f"plugins/{_NAME}", (PLUGIN,))
