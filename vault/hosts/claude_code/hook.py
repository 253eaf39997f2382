"""The command that Claude Code runs at session start, on each prompt and on stop. It never blocks a prompt."""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from vault.core import Vault
from vault.errors import VaultError
from vault.hosts.claude_code import transcript
from vault.hosts.runtime.briefing import Briefing
from vault.hosts.runtime.channel import well_formed
from vault.hosts.runtime.learner import Learner, capture
from vault.settings import Settings, load_settings
from vault.system.processes import start_detached
from vault.system.startup import start_quickly
from vault.tools import Caller

# Past this, Claude Code shows the model only the start of a hook's text, and the fence would stay open.
_CONTEXT_CHARS = 10_000


class _Event(msgspec.Struct):
    hook_event_name: str
    session_id: str = ""
    transcript_path: str | None = None
    cwd: str = ""
    agent_id: str | None = None
    source: str = ""
    prompt: str = ""
    prompt_id: str = ""
    stop_hook_active: bool = False
    last_assistant_message: str | None = None


def respond(vault: Vault, event: _Event) -> str:
    """The context to add, if any."""
    said = event.prompt if transcript.is_said(event.prompt) else ""
    caller = Caller(
        vault,
        vault.situation(
            session=event.session_id, workspace=event.cwd, said=said, is_subagent=bool(event.agent_id)
        ),
    )
    path = Path(event.transcript_path or os.devnull)
    if event.hook_event_name == "Stop":
        # When another hook has made the agent go on, the turn was captured at its first stop.
        turn = transcript.last_turn(path, event.prompt_id, event.last_assistant_message or "")
        if not event.stop_hook_active and capture(caller, well_formed(turn)):
            _learn_in_background(vault)
        return ""
    if event.hook_event_name == "SessionStart":
        visible = transcript.visible(path) or [] if event.source not in ("compact", "clear") else []
        with suppress(OSError):
            _start_mark(vault).touch(0o600)
    elif event.hook_event_name == "UserPromptSubmit":
        stored = transcript.visible(path)
        visible = [_opener_at_start(caller)] if stored is None else stored
    else:
        return ""
    patience = vault.settings.cold_start_timeout + vault.settings.rerank_timeout
    context = ""
    for block in Briefing(vault, _say).blocks(caller, visible, patience=patience):
        if len(context) + len(block) < _CONTEXT_CHARS:
            context += f"{block}\n"
        else:
            _say(f"Claude Code takes {_CONTEXT_CHARS:,} characters from a hook, so some memory was left out.")
    return context.rstrip()


def _settings() -> Settings:
    """Budgets that a hook's output can hold: the opener alone, or changes and recall together."""
    settings = load_settings()
    opener, recall = (
        min(settings.opener_chars, _CONTEXT_CHARS - 1),
        min(settings.recall_chars, _CONTEXT_CHARS // 2 - 1),
    )
    return msgspec.structs.replace(settings, opener_chars=opener, recall_chars=recall)


def _start_mark(vault: Vault) -> Path:
    return vault.store.folder.private / "claude-code.started"


def _opener_at_start(caller: Caller) -> str:
    """At the first prompt there is no transcript yet. The model has the opener, less what has changed since."""
    vault = caller.vault
    started = _start_mark(vault).stat().st_mtime if _start_mark(vault).exists() else 0
    newer = {entry.id for entry in vault.entries() if entry.updated > started}
    return vault.opening(caller.situation, exclude=newer, preview=True).text


def _learn_in_background(vault: Vault) -> None:
    """A hook holds up the answer, so the model call is left to a process of its own."""
    start_detached(__spec__.name, str(vault.folder), "--learn")


def _learn(vault: Vault) -> None:
    due = vault.learning.seconds_until_due() if vault.model else None
    time.sleep(min(due or 0, vault.settings.learn_cooldown))
    Learner(vault, _say).catch_up(wait_for_cooldown=True)


def _say(notice: str) -> None:
    print(f"memvault: {notice}", file=sys.stderr)


def main() -> None:
    """Answer the event on standard input, for the vault that the first argument names."""
    start_quickly()
    try:
        with Vault(sys.argv[1], settings=_settings(), source="claude-code", on_problem=_say) as vault:
            if "--learn" in sys.argv[2:]:
                _learn(vault)
                return
            given = well_formed(json.loads(sys.stdin.buffer.read().decode(errors="replace")))
            event = msgspec.convert(given, _Event)
            if context := respond(vault, event):
                output = {"hookEventName": event.hook_event_name, "additionalContext": context}
                print(json.dumps({"hookSpecificOutput": output}), flush=True)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        sys.exit(f"memvault: the input is not a hook event: {error}")
    except VaultError as error:
        sys.exit(f"memvault: {error}")  # 1 is shown to the user; only 2 would block the prompt


if __name__ == "__main__":
    main()
