"""What a user types in the interfaces of real Claude Code and real Codex is captured, however the turn ends."""

import subprocess
import sys
import threading
import time

import pytest

from tests.hosts.messages_model import Call
from tests.hosts.real_hook_hosts import ClaudeCode, Codex
from tests.hosts.terminal import DOWN, ENTER, ESCAPE, TAB, opened
from tests.support.programs import eventually, on_path

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")

UP = "\x1b[A"
OPTIONS = [{"label": "Postgres", "description": "big"}, {"label": "SQLite", "description": "small"}]
QUESTION = {"question": "Which database?", "header": "DB", "options": OPTIONS}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMVAULT_BORROW_MODEL", "false")
    monkeypatch.setenv("MEMVAULT_EMBEDDINGS", "off")
    subprocess.run([on_path("git"), "init", "-q", "-b", "refunds", tmp_path / "shop"], check=True)
    return tmp_path / "shop"


def waiting_in(shop):
    """A command that shows when it has begun, and then waits."""
    (shop / "wait").write_text(f"#!/bin/sh\necho > begun\nexec {on_path('sleep')} 30\n")
    (shop / "wait").chmod(0o700)
    return "./wait"


def thinking(answer):
    """An answer that takes as long as a quick model's. Claude Code writes its transcript in batches."""
    return lambda _: time.sleep(0.5) or answer


def captured(vault, count):
    eventually(lambda: vault.sessions.count() >= count, 30)
    return vault.sessions.all()


def test_claude_code(home, shop, folder, vault, tmp_path):
    (shop / ".claude" / "commands").mkdir(parents=True)
    (shop / ".claude" / "commands" / "ship.md").write_text("Ship it. $ARGUMENTS")
    (shop / "vendor" / ".git").mkdir(parents=True)
    allowed = ["Bash(./wait)", "Bash(cd:*)", "Write"]
    is_queued = threading.Event()
    with ClaudeCode(home, shop) as agent:
        agent.install(folder)
        with opened(agent, "--permission-mode", "default", "--allowedTools", *allowed) as terminal:
            write = Call("Write", {"file_path": str(shop / "refund.ts"), "content": "x"})
            terminal.say(
                "/ship Remember that we tag on Thursdays", write, thinking("Shipped."), until="Shipped"
            )

            terminal.say("Remember that I row on Sundays", agent.shell(waiting_in(shop)), until="Sundays")
            eventually((shop / "begun").exists, 30)
            terminal.press(ESCAPE)
            terminal.wait_for("instead?")

            terminal.say(
                "Clean up", agent.shell("git push --force"), thinking("Understood."), until="proceed?"
            )
            terminal.press(UP, TAB, "never force push here", ENTER)
            terminal.wait_for("Understood")

            asking = Call("AskUserQuestion", {"questions": [QUESTION | {"multiSelect": False}]})
            terminal.say("Pick one", asking, thinking("Picked."), until="SQLite")
            terminal.press(DOWN, ENTER)
            terminal.wait_for("Picked")

            going = lambda _: is_queued.wait(60) and agent.shell("cd vendor")  # noqa: E731
            terminal.say("Look around", going, thinking("Looked."), until="around")
            terminal.press("and be brief", ENTER)
            terminal.wait_for("brief")
            is_queued.set()
            terminal.wait_for("Looked")

            terminal.say("/plan Move to the new API", thinking("Planned."), until="Planned")
            turns = captured(vault, 6)

    assert [(turn.said, turn.assistant, turn.interrupted) for turn in turns] == [
        ("/ship Remember that we tag on Thursdays", "Shipped.", False),
        ("Remember that I row on Sundays", "", True),
        ("Clean up\n\nnever force push here", "Understood.", False),
        ("Pick one\nSQLite", "Picked.", False),
        ("Look around\n\nand be brief", "Looked.", False),
        ("/plan Move to the new API", "Planned.", False),
    ]
    assert {(turn.workspace, turn.branch, turn.agent) for turn in turns} == {
        (str(shop), "refunds", agent.name)
    }
    assert (turns[0].files, turns[3].attached) == (("refund.ts",), "> Which database?")
    vault.learning.drain()
    assert {entry.text for entry in vault.entries()} == {"we tag on Thursdays", "I row on Sundays"}


def test_codex(home, shop, folder, vault):
    patch = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: refund.ts\n+x\n*** End Patch\nEND"
    waiting = Call("exec_command", {"cmd": waiting_in(shop), "login": False, "yield_time_ms": 30_000})
    with Codex(home, shop) as agent:
        agent.install(folder)
        with opened(agent, "--ask-for-approval", "on-request") as terminal:
            terminal.say("Remember that I row on Sundays", waiting, until="Sundays")
            eventually((shop / "begun").exists, 30)
            terminal.press(ESCAPE)
            assert captured(vault, 1)[0].interrupted

            terminal.say("Clean up", agent.shell("rm -rf build"), until="differently")
            terminal.press(ESCAPE)
            terminal.wait_for("interrupted")
            terminal.say("never remove build", agent.shell(patch), "Understood.", until="Understood")
            captured(vault, 3)

            asking = Call("request_user_input", {"questions": [QUESTION | {"id": "db"}]})
            terminal.say("/plan Move to the new API", asking, "Planned.", until="SQLite")
            terminal.press(DOWN, TAB, "it is only a demo", ENTER)
            turns = captured(vault, 4)

    assert [(turn.said, turn.assistant, turn.interrupted) for turn in turns] == [
        ("Remember that I row on Sundays", "", True),
        ("Clean up", "", True),
        ("never remove build", "Understood.", False),
        ("Move to the new API\nSQLite\nit is only a demo", "Planned.", False),
    ]
    assert (turns[2].files, turns[2].branch, turns[2].agent) == (("refund.ts",), "refunds", "codex")
