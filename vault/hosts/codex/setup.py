"""Adding the hooks and the tools to Codex's user settings."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from vault.hosts.codex import HOST
from vault.hosts.codex.files import codex_home, config_path
from vault.hosts.hooks import handlers
from vault.hosts.install.common import LastSession, Pin, is_on_machine, newest, spending_line
from vault.hosts.install.config_file import ConfigFile
from vault.hosts.install.toml_file import TomlFile
from vault.hosts.mcp.listing import CODEX_SERVERS, server_command
from vault.hosts.runtime.loose_json import value_at

_WITH_CONTEXT = ("SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse")
# Codex sends its first request without a server that needs over a second. `required` would make it wait, but then
# Codex would not start at all once memvault is moved or removed.
_WAIT_FOR_SERVERS = "mcp_optional_startup_grace_ms"
_WAIT_MILLISECONDS = 5_000


def is_present() -> bool:
    """Whether Codex is on this machine."""
    return is_on_machine(HOST.model.program, codex_home())


def install(folder: Path) -> list[str]:
    """Add a hook for each event, and the tools with permission to use them."""
    hooks, config = _hooks(), TomlFile(config_path())
    line = handlers.shell_line(handlers.hook_words(HOST.name, folder))

    def handler(event: str) -> dict[str, Any]:
        # By default Codex cuts the middle out of a text of 2,500 tokens. Ours is within its own budget.
        return {"command": line} | ({"additionalContextLimit": 0} if event in _WITH_CONTEXT else {})

    handlers.add_hooks(hooks, _events(), handler)
    lines = CODEX_SERVERS.add(config, server_command(folder, HOST.name))
    config.add_default(_WAIT_FOR_SERVERS, _WAIT_MILLISECONDS)
    hooks.save()
    config.save()
    return [
        f"Codex remembers in {folder} from its next start.",
        f"The hooks are in {hooks.path}, and the tools in {config.path}.",
        *lines,
        spending_line("Codex's model"),
    ]


def uninstall() -> list[str]:
    """Remove the hooks and the tools."""
    hooks, config = _hooks(), TomlFile(config_path())
    lines = [f"Removed the hooks from {hooks.path}."] if handlers.remove_hooks(hooks) else []
    lines += [f"Removed the tools from {config.path}."] if CODEX_SERVERS.remove(config, HOST.name) else []
    config.remove_default(_WAIT_FOR_SERVERS)
    hooks.save()
    config.save()
    return lines


def pins() -> list[Pin]:
    """What `install` set up, if it did."""
    faults = [] if CODEX_SERVERS.pins(TomlFile(config_path()), HOST.name) else ["the tools are missing"]
    return handlers.hook_pins(_hooks(), _events(), *faults)


def last_session() -> LastSession | None:
    """The latest session in the host's own records."""
    if not (found := newest(codex_home().glob("sessions/*/*/*/rollout-*.jsonl"))):
        return None
    with suppress(OSError, ValueError), found[1].open("rb") as rows:
        header = value_at(json.loads(rows.readline()), "payload")
        # A subagent's `session_id` is that of the session which it works for.
        return LastSession(found[0], str(value_at(header, "session_id") or value_at(header, "id")))
    return None


def warnings(folder: Path) -> list[str]:
    """What works against the hooks."""
    hooks, config, found = _hooks(), TomlFile(config_path()), []
    if config.get("features", "hooks") is False:
        found.append(f"Hooks are switched off under [features] in {config.path}.")
    if not all(_is_trusted(hooks, config, event) for event in _events()):
        found.append("Codex runs no hook until you trust it: start Codex, type /hooks and trust memvault's.")
    return found + HOST.model.warnings()


def _is_trusted(hooks: ConfigFile, config: TomlFile, event: str) -> bool:
    """Whether the user has trusted the hook at some time. Codex asks again by itself if the command changes."""
    if not (keys := handlers.our_hook(hooks, event)):
        return True  # `pins` names it as missing
    label = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
    states = (
        config.get("hooks", "state", f"{path}:{label}:{keys[2]}:{keys[4]}")
        for path in (hooks.path, hooks.path.parent.resolve() / hooks.path.name)
    )
    return any(isinstance(s, dict) and s.get("trusted_hash") and s.get("enabled", True) for s in states)


def _events() -> dict[str, str]:
    own = {"PostToolUse": "^(Bash|apply_patch|mcp__.*)$", "Interrupt": ""}
    return handlers.SESSION_EVENTS | handlers.BEFORE_TOOLS | own


def _hooks() -> ConfigFile:
    return ConfigFile(codex_home() / "hooks.json")
