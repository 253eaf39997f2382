"""The installed package on Windows: the main job, the engine, hooks, and where Windows differs."""

import json
import os
import socket
import subprocess
import sys
import threading
import venv
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.hosts.test_engine import Engine
from tests.support.programs import MEMVAULT, eventually, memvault
from vault.hosts import registry
from vault.system.processes import module_command

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


@pytest.fixture(autouse=True)
def _the_vault(folder, monkeypatch):
    monkeypatch.setenv("MEMVAULT_DIR", str(folder))


def test_a_memory_is_added_found_by_meaning_edited_by_hand_and_undone(folder):
    memvault("add", "Owns a canoe")
    memvault("add", "打印机在7楼西侧")

    by_meaning = memvault("search", "paddling on the river", "-n", "1")
    assert ("Owns a canoe" in by_meaning.stdout, by_meaning.stderr) == (True, "")
    assert "7楼" in memvault("recall", "打印机在哪").stdout

    notes = folder / "MEMORY.md"
    notes.write_bytes(notes.read_bytes().replace(b"canoe", b"kayak").replace(b"\n", b"\r\n"))
    assert "Owns a kayak" in memvault("list").stdout
    memvault("undo")
    assert "Owns a canoe" in notes.read_text("utf-8")


def test_the_engine_answers_a_step_that_comes_at_once(folder):
    (folder / "USER.md").write_text("Is called Ingrid")

    with subprocess.Popen(module_command("vault.hosts.engine"), **PIPES) as process:
        (patience := threading.Timer(90, process.kill)).start()
        engine = Engine(process)
        engine.start(folder)
        blocks = engine.call("step", said=["what am I called?"])["result"]["blocks"]
        found = engine.call("tool", name="memory_search", arguments={"query": "my name"})
        patience.cancel()

    assert "Ingrid" in blocks[0]
    assert "Ingrid" in json.dumps(found["result"])


class Agent:
    """Claude Code's hook and server as `install` wrote them, run by this Python or a virtual environment's."""

    def __init__(self, home, python=sys.executable):
        hooks = json.loads((home / ".claude" / "settings.json").read_bytes())["hooks"]
        server = json.loads((home / ".claude.json").read_bytes())["mcpServers"]["memvault"]
        self.home, self.listeners = home, home / "AppData" / "Local" / "memvault" / "hooks"
        self._hook = [python, "-X", "importtime", *hooks["SessionStart"][0]["hooks"][0]["args"]]
        self._server = [python, *server["args"]]

    @contextmanager
    def server(self):
        """Run the MCP server, and give its process and its listener's file."""
        with subprocess.Popen(self._server, **PIPES) as process:
            [file] = eventually(lambda: [f for f in self.listeners.glob("*") if f.stat().st_size], 60)
            yield process, file

    def start(self, session, *shell):
        """What the hook adds to a session's start, and whether it had to open the vault itself."""
        event = {"hook_event_name": "SessionStart", "source": "startup", "cwd": str(self.home)}
        event |= {"session_id": session, "transcript_path": str(self.home / "log.jsonl")}
        done = subprocess.run(
            [*shell, *self._hook], input=json.dumps(event), capture_output=True, encoding="utf-8", check=True
        )
        return json.loads(done.stdout)["hookSpecificOutput"][
            "additionalContext"
        ], "vault.store" in done.stderr


@pytest.fixture
def agent(folder, home, monkeypatch):
    (folder / "USER.md").write_text("Is called Ingrid")
    monkeypatch.setenv("MEMVAULT_EMBEDDINGS", "false")
    registry.install("claude-code", folder)
    return Agent(home)


def test_a_hook_is_answered_by_the_running_server_and_by_itself_once_that_is_killed(agent):
    with agent.server() as (process, file):
        opener, by_itself = agent.start("one")
        assert ("Ingrid" in opener, by_itself) == (True, False)
        process.kill()

    assert agent.start("two") == (opener, True)
    assert not file.exists()


@pytest.mark.usefixtures("agent")
def test_a_hook_finds_the_server_through_a_shell_and_a_virtual_environments_launcher(home, tmp_path):
    venv.create(tmp_path / "env", system_site_packages=True)
    agent = Agent(home, str(tmp_path / "env" / "Scripts" / "python.exe"))

    with agent.server() as (_, file):
        opener, by_itself = agent.start("one", "cmd", "/c")

    assert ("Ingrid" in opener, by_itself, file.name.partition("-")[0]) == (True, False, str(os.getpid()))
    assert not file.exists()


def test_the_server_says_nothing_to_one_who_lacks_its_secret(agent):
    with agent.server() as (_, file):
        port, knock, _ = file.read_bytes().split()
        with socket.create_connection(("127.0.0.1", int(port)), timeout=30) as connection:
            connection.sendall(b"x" * len(knock))

            assert connection.recv(100) == b""


def test_a_time_zone_is_known_without_the_systems_help():
    memvault("config", "timezone", "Europe/Berlin")

    assert "Europe/Berlin" in memvault("config", "timezone").stdout


def test_a_file_that_another_program_holds_is_named_and_left_whole(folder):
    memvault("add", "Owns a canoe")

    with (folder / "MEMORY.md").open("rb"):
        refused = memvault("add", "Owns a tent", check=False)

    assert (refused.returncode, f"{folder / 'MEMORY.md'}: " in refused.stderr) == (1, True)
    memvault("add", "Owns a stove")
    assert [word in memvault("list").stdout for word in ("canoe", "tent", "stove")] == [True, False, True]


def test_nul_is_no_terminal_to_ask_on():
    memvault("add", "Owns a canoe")
    command = [*MEMVAULT, "config", "llm_key", "-"]

    with_nul, with_a_pipe = (
        subprocess.run(command, capture_output=True, timeout=60, **stdin)
        for stdin in ({"stdin": subprocess.DEVNULL}, {"input": b""})
    )

    assert (with_nul.stdout, with_nul.stderr) == (with_a_pipe.stdout, with_a_pipe.stderr)


@pytest.mark.parametrize("quoted", ['"{python}" "{script}"', "{python} {plain}"])
def test_an_editor_is_named_by_a_path_with_backslashes(tmp_path, monkeypatch, quoted):
    memvault("add", "Owns a canoe")
    scripts = {"script": tmp_path / "my editor.py", "plain": tmp_path / "editor.py"}
    for script in scripts.values():
        script.write_text("import sys; open(sys.argv[1], 'a').write(' and a paddle')")
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", quoted.format(python=Path(sys.executable), **scripts))

    assert "and a paddle" in memvault("edit").stdout


def test_the_command_that_started_an_agent_is_known_to_its_hook():
    hook = "from vault.hosts.runtime.command_model import _calling_command; print(_calling_command()[1][-2:])"
    agent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {hook!r}])"

    done = subprocess.run(
        [sys.executable, "-c", agent, "-c", "openai_base_url=x"], input="", capture_output=True, text=True
    )

    assert done.stdout.strip() == "['-c', 'openai_base_url=x']"
