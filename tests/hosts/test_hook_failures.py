"""What the hooks do when something around them fails."""

import json
import signal

import pytest

from tests.hosts.helpers import QUESTION, STAGING
from tests.hosts.hook_session import Session
from tests.hosts.real_hook_hosts import own_path
from tests.support.programs import eventually
from tests.support.scripted_model import Raw
from vault.hosts import registry
from vault.hosts.hooks import client


@pytest.fixture
def session(folder, home, monkeypatch):
    monkeypatch.setenv("PATH", own_path(home))
    monkeypatch.setenv("MEMVAULT_EMBEDDINGS", "false")
    (folder / "USER.md").write_text("Is called Ingrid")
    registry.install("claude-code", folder)
    return Session(home)


def test_a_frozen_server_is_waited_for_once_and_used_again_when_it_thaws(session, vault):
    with session.server() as (process, socket):
        mark = socket.with_name(client.FROZEN + socket.name)
        process.send_signal(signal.SIGSTOP)
        try:
            assert "Ingrid" in session.fire("SessionStart", source="startup")
            vault.add(STAGING)
            marked = mark.stat().st_mtime_ns
            assert STAGING in session.fire("UserPromptSubmit", prompt=QUESTION)
            assert mark.stat().st_mtime_ns == marked
        finally:
            process.send_signal(signal.SIGCONT)

        eventually(lambda: not mark.exists(), 60)


def test_a_hook_lets_a_command_through_when_the_vault_can_not_be_opened(session, vault, home):
    vault.add("Never force-push", guards=["git push -f"])
    event = session.event("PreToolUse", tool_name="Bash", tool_input={"command": "git push -f"})
    (home / "settings.toml").write_text("guards = [")

    done = session.run("PreToolUse", event)

    assert (done.returncode, done.stdout) == (0, "")
    (home / "settings.toml").unlink()
    assert (
        json.loads(session.run("PreToolUse", event).stdout)["hookSpecificOutput"]["permissionDecision"]
        == "deny"
    )


def test_a_failure_of_learning_in_the_background_reaches_the_user_once(session, llm, vault):
    llm.default = Raw(401)
    session.log("user", "These days my boat is moored at berth 14.")
    session.fire("Stop", last_assistant_message="Noted.")
    eventually(vault.failures.all, 60)

    told, later = (session.output("SessionStart", source="startup") for _ in range(2))

    assert ("401" in told["systemMessage"], "401" in str(told["hookSpecificOutput"])) == (True, False)
    assert "systemMessage" not in later
