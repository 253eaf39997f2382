"""Adding the hooks and the MCP server to Claude Code's user settings."""

import shlex
from pathlib import Path

from vault.errors import UnreadableFile
from vault.hosts.install.common import Pin, folder_from, model_warnings
from vault.hosts.install.config_file import ConfigFile, Keys, items_at, value_at
from vault.hosts.mcp.setup import add_server, remove_server, server_pins
from vault.system.processes import module_command

_HOOK = "vault.hosts.claude_code.hook"
_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")
_TIMEOUT_SECONDS = 20


def install(folder: Path) -> list[str]:
    """Add a hook for each event, and the tools."""
    settings, state = _settings(), _state()
    line = shlex.join(module_command(_HOOK, str(folder)))
    for event in _EVENTS:
        if hook := _our_hook(settings, event):
            settings.set([*hook, "command"], line)
        else:
            handler = {"type": "command", "command": line, "timeout": _TIMEOUT_SECONDS}
            settings.append(["hooks", event], {"hooks": [handler]})
    add_server(state, folder)
    settings.save()
    state.save()
    return [
        f"Claude Code remembers in {folder} from its next start.",
        f"The hooks are in {settings.path}, and the tools in {state.path}.",
    ]


def uninstall() -> list[str]:
    """Remove the hooks and the tools."""
    settings, state = _settings(), _state()
    changed = [state] if remove_server(state) else []
    for event in _EVENTS:
        if hook := _our_hook(settings, event):
            is_alone = len(settings.get(*hook[:-1])) == 1
            settings.remove(hook[:-2] if is_alone else hook)
            changed.append(settings)
    settings.save()
    state.save()
    return [f"Removed memvault from {config.path}." for config in dict.fromkeys(changed)]


def pins() -> list[Pin]:
    """What `install` set up, if it did."""
    settings = _settings()
    hooks = {event: _our_hook(settings, event) for event in _EVENTS}
    if not (hook := next(filter(None, hooks.values()), None)):
        return []
    faults = [f"the {event} hook is missing" for event in _EVENTS if not hooks[event]]
    faults += [] if server_pins(_state()) else ["the tools are missing"]
    try:
        words = shlex.split(str(settings.get(*hook, "command")))
        module = words.index(_HOOK)
        return [Pin(Path(words[module + 1]), words[module - 3], tuple(faults))]
    except (ValueError, IndexError):
        raise UnreadableFile(
            f"The hook in {settings.path} was changed: run `memvault install claude-code`."
        ) from None


def warnings(folder: Path) -> list[str]:
    """What a user would not expect."""
    found = [f"disableAllHooks is set in {_settings().path}."] if _settings().get("disableAllHooks") else []
    return found + model_warnings("Claude Code")


def _settings() -> ConfigFile:
    return ConfigFile(folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude") / "settings.json")


def _state() -> ConfigFile:
    return ConfigFile(folder_from("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json")


def _our_hook(settings: ConfigFile, event: str) -> Keys:
    for group, matcher in enumerate(items_at(settings.data, "hooks", event)):
        for position, hook in enumerate(items_at(matcher, "hooks")):
            if f" -P -m {_HOOK} " in str(value_at(hook, "command")):
                return ["hooks", event, group, "hooks", position]
    return []
