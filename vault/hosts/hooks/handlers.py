"""Adding our hooks to an agent's settings, finding them and taking them out."""

import re
import shlex
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from vault.errors import UnreadableFile
from vault.hosts.hooks.transcript import OUR_TOOLS, SHELL_TOOLS
from vault.hosts.install.common import Pin
from vault.hosts.install.config_file import ConfigFile, KeyPath
from vault.hosts.runtime.loose_json import items_at, value_at

# With `-m`, Python would spend a quarter of its start on importing `runpy`.
_CLIENT = "from vault.hosts.hooks.client import main; main()"
_OURS = re.compile(r"-(?:m'? '?|c'? '?from )vault\.hosts\.")  # also in the commands of earlier versions
_QUOTES = "'‘’‚‛"  # PowerShell takes any of them for a single quote
_TIMEOUT_SECONDS = 20
_END_TIMEOUT_SECONDS = 3  # the most that Codex allows

IS_WINDOWS = sys.platform == "win32"
# Each event, with the tools that it is for.
SESSION_EVENTS = dict.fromkeys(
    ("SessionStart", "SubagentStart", "UserPromptSubmit", "Stop", "SessionEnd"), ""
)
BEFORE_TOOLS = {"PreToolUse": f"^({'|'.join(SHELL_TOOLS)}|{OUR_TOOLS}.*)$"}


def hook_words(host_name: str, folder: Path) -> list[str]:
    """The hook's command, word by word."""
    return [sys.executable, "-P", "-c", _CLIENT, host_name, str(folder)]


def shell_line(words: list[str]) -> str:
    """The words as a line for the system's shell."""
    if not IS_WINDOWS:
        # With `exec` the hook stays the agent's own child, which is how it finds the session's listener.
        return f"exec {shlex.join(words)}"
    # Codex runs it in PowerShell, to which a quoted program is only a string unless `&` calls it.
    return " ".join(["&", *("'" + re.sub(f"[{_QUOTES}]", r"\g<0>\g<0>", word) + "'" for word in words)])


def add_hooks(
    config: ConfigFile, events: Mapping[str, str], handler: Callable[[str], dict[str, Any]]
) -> None:
    """Give each event its handler, in the place of one of ours that is there. A timeout that the user set stays."""
    for event, matcher in events.items():
        if keys := our_hook(config, event):
            for key, value in handler(event).items():
                config.set([*keys, key], value)
            if matcher and len(config.get(*keys[:-1])) == 1:
                config.set([*keys[:-2], "matcher"], matcher)
        else:
            timeout = _END_TIMEOUT_SECONDS if event in ("SessionEnd", "Interrupt") else _TIMEOUT_SECONDS
            hooks = [{"type": "command", **handler(event), "timeout": timeout}]
            config.append(["hooks", event], ({"matcher": matcher} if matcher else {}) | {"hooks": hooks})


def remove_hooks(config: ConfigFile) -> bool:
    """Remove our hooks; whether there were any."""
    found = _our_hooks(config)
    for keys in found:
        is_alone = len(config.get(*keys[:-1])) == 1
        config.remove(keys[:-2] if is_alone else keys)
    return bool(found)


def hook_pins(config: ConfigFile, events: Mapping[str, str], *faults: str) -> list[Pin]:
    """What our hooks were told, if any is there, with these faults and their own."""
    if not (found := _our_hooks(config)):
        return []
    try:
        words = _words(config.get(*found[0]))
        module = words.index("-P") + 2
        python, folder = words[module - 3], Path(words[-1])
    except ValueError:
        raise UnreadableFile(
            f"The hook in {config.path} was changed: run `memvault install` again."
        ) from None
    is_misquoted = IS_WINDOWS and str(config.get(*found[0], "command")).startswith('"')
    if words[module] != _CLIENT or is_misquoted:
        return [Pin(folder, python, config.path, ("the hooks are from an earlier version",))]
    missing = [f"the {event} hook is missing" for event in events if not our_hook(config, event)]
    return [Pin(folder, python, config.path, (*missing, *faults))]


def our_hook(config: ConfigFile, event: str) -> KeyPath:
    """Where our handler for an event is; empty if there is none."""
    for group, matcher in enumerate(items_at(config.data, "hooks", event)):
        for position, hook in enumerate(items_at(matcher, "hooks")):
            if _OURS.search(" ".join(map(str, [value_at(hook, "command"), *items_at(hook, "args")]))):
                return ["hooks", event, group, "hooks", position]
    return []


def _our_hooks(config: ConfigFile) -> list[KeyPath]:
    events = config.get("hooks")
    return [keys for event in events if (keys := our_hook(config, event))] if isinstance(events, dict) else []


def _words(handler: dict[str, Any]) -> list[str]:
    if arguments := items_at(handler, "args"):
        return list(map(str, [handler.get("command"), *arguments]))
    if (line := str(handler["command"])).startswith("& '"):
        return [re.sub(rf"([{_QUOTES}])\1", r"\1", word) for word in re.findall("'((?:[^']|'')*)'", line)]
    return [word.strip('"') for word in shlex.split(line, posix=not IS_WINDOWS)]
