"""Adding the hooks, the tools and their permission to Claude Code's user settings."""

import os
from contextlib import suppress
from pathlib import Path

from vault.errors import UnreadableFile
from vault.hosts.claude_code import HOST
from vault.hosts.claude_code.files import claude_home, state_path
from vault.hosts.hooks import handlers
from vault.hosts.hooks.transcript import SHELL_TOOLS
from vault.hosts.install.common import LastSession, Pin, is_on_machine, newest, spending_line
from vault.hosts.install.config_file import ConfigFile
from vault.hosts.install.replaced import Replaced
from vault.hosts.mcp.listing import MCP_SERVERS, server_command
from vault.hosts.runtime.loose_json import items_at
from vault.settings import settings_path

_ALLOWED = ("permissions", "allow")
_FILE_TOOLS = ("Read", "Edit", "Write", "NotebookEdit")
_OUR_RULE = "mcp__memvault"
_AUTO_MEMORY = "autoMemoryEnabled"


def is_present() -> bool:
    """Whether Claude Code is on this machine."""
    return is_on_machine(HOST.model.program, claude_home())


def install(folder: Path) -> list[str]:
    """Add a hook for each event, and the tools with permission to use them."""
    settings, state = _settings(), _state()
    is_new = not handlers.our_hook(settings, "Stop")
    words = handlers.hook_words(HOST.name, folder)
    # On Windows the shell may be Git Bash or PowerShell, which quote differently; with `args` there is none.
    handler = (
        {"command": words[0], "args": words[1:]}
        if handlers.IS_WINDOWS
        else {"command": handlers.shell_line(words)}
    )
    handlers.add_hooks(settings, _events(), lambda _: handler)
    lines = MCP_SERVERS.add(state, server_command(folder, HOST.name))
    if _OUR_RULE not in (allowed := items_at(settings.data, *_ALLOWED)):
        settings.append(_ALLOWED, _OUR_RULE)
    elif is_new:
        Replaced(settings, _ALLOWED[:1]).set(_ALLOWED[1:], allowed)
    settings.save()
    state.save()
    return [
        f"Claude Code remembers in {folder} from its next start.",
        f"The hooks and the tools' permission are in {settings.path}, and the tools in {state.path}.",
        *lines,
        spending_line("Claude Code's Haiku"),
    ]


def uninstall() -> list[str]:
    """Remove the hooks and the tools, and switch auto-memory on again if we switched it off."""
    settings, state, record = _settings(), _state(), _record()
    lines = [f"Removed the hooks from {settings.path}."] if handlers.remove_hooks(settings) else []
    lines += [f"Removed the tools from {state.path}."] if MCP_SERVERS.remove(state, HOST.name) else []
    was_theirs = Replaced(settings, _ALLOWED[:1]).forget()
    if lines and not was_theirs and _OUR_RULE in (allowed := items_at(settings.data, *_ALLOWED)):
        settings.remove([*_ALLOWED, allowed.index(_OUR_RULE)])
    if str(settings.path) in record.data:
        if settings.get(_AUTO_MEMORY) is False:
            if record.get(str(settings.path)):
                settings.set([_AUTO_MEMORY], True)
            else:
                settings.remove([_AUTO_MEMORY])
            lines.append("Claude Code's own auto-memory is on again.")
        record.remove([str(settings.path)])
    for config in (settings, state, record):
        config.save()
    return lines


def pins() -> list[Pin]:
    """What `install` set up, if it did."""
    settings = _settings()
    faults = [] if MCP_SERVERS.pins(_state(), HOST.name) else ["the tools are missing"]
    faults += [] if _OUR_RULE in items_at(settings.data, *_ALLOWED) else ["the tools lack permission"]
    return handlers.hook_pins(settings, _events(), *faults)


def last_session() -> LastSession | None:
    """The latest session in the host's own records."""
    found = newest(claude_home().glob("projects/*/????????-????-*.jsonl"))
    return LastSession(found[0], found[1].stem) if found else None


def warnings(folder: Path) -> list[str]:
    """What works against the hooks."""
    found = [f"disableAllHooks is set in {_settings().path}."] if _settings().get("disableAllHooks") else []
    return found + HOST.model.warnings()


def has_auto_memory() -> bool:
    """Whether Claude Code's own memory is on, as it is by default."""
    switch = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"
    disabled = str(_settings().get("env", switch) or os.environ.get(switch, "")).lower()
    return _settings().get(_AUTO_MEMORY) is not False and disabled not in ("1", "true", "yes", "on")


def auto_memory_elsewhere() -> list[str]:
    """The folders that the user's settings, or a project's, name for Claude Code's own memory."""
    projects = _state().get("projects")
    homes = [
        claude_home(),
        *(Path(name, ".claude") for name in (projects if isinstance(projects, dict) else ())),
    ]
    found = []
    for path in (home / name for home in homes for name in ("settings.json", "settings.local.json")):
        with suppress(UnreadableFile):
            found.append(ConfigFile(path).get("autoMemoryDirectory"))
    return list(dict.fromkeys(map(str, filter(None, found))))


def switch_off_auto_memory() -> list[str]:
    """Switch it off until `uninstall`. Its files stay."""
    settings, record = _settings(), _record()
    record.set([str(settings.path)], _AUTO_MEMORY in settings.data)
    settings.set([_AUTO_MEMORY], False)
    record.save()
    settings.save()
    return ["Claude Code's own auto-memory is off until you uninstall. Its files stay."]


def _events() -> dict[str, str]:
    after_tools = {"PostToolUse": "|".join([*SHELL_TOOLS, *_FILE_TOOLS]), "PostToolUseFailure": ""}
    return handlers.SESSION_EVENTS | handlers.BEFORE_TOOLS | after_tools


def _settings() -> ConfigFile:
    return ConfigFile(claude_home() / "settings.json")


def _state() -> ConfigFile:
    return ConfigFile(state_path())


def _record() -> ConfigFile:
    """The settings files in which we switched auto-memory off, each with whether it had the key before."""
    return ConfigFile(settings_path().with_name("auto-memory.json"))
