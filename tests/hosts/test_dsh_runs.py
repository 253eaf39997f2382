"""What needs a real DSH of its own: one-shot runs, resume, compaction and an engine that is broken."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from tests.hosts.helpers import OPENER, PATIENT, engine_of, fact, is_learning, learns
from tests.hosts.messages_model import Call
from tests.hosts.real_dsh import installed
from tests.support.programs import eventually
from vault import Vault
from vault.hosts import registry
from vault.hosts.dsh import PLUGIN
from vault.llm.routes import read_route


def test_a_one_shot_run_learns_before_it_exits_and_a_resume_does_not_open_twice(tmp_path):
    with installed(tmp_path, **PATIENT) as dsh:
        dsh.write("USER.md", "Is called Ingrid")
        dsh.model.aside = learns(fact("The boat is moored at berth 14", "my boat is moored at berth 14"))

        first_run = dsh.headless("These days my boat is moored at berth 14.")
        learned = dsh.read("MEMORY.md")
        dsh.headless("--session-id", dsh.model.agent_requests[0].session, "Good evening")

    first, resumed = dsh.model.agent_requests
    assert (first_run.stdout.strip(), "memvault" in first_run.stderr) == ("Done.", False)
    assert "berth 14" in learned
    assert resumed.blocks[: len(first.blocks)] == first.blocks
    assert resumed.text.count(OPENER) == 1


def test_a_turn_is_read_by_the_cheap_model_of_its_own_server_and_key(tmp_path, monkeypatch):
    with installed(tmp_path, **PATIENT) as dsh, Vault(dsh.vault) as vault:
        dsh.model.aside = lambda sent: "not a reply"
        dsh.headless("These days my boat is moored at berth 14.")
        dsh.model.aside, dsh.model.other_requests[:] = learns({"operations": []}), []
        dsh.environment["DEEPSEEK_API_KEY"] = "another-account"
        dsh.patch(
            [
                {
                    "id": "agent-default-model",
                    "config": {"provider": "deepseek-official", "model": "deepseek-pro"},
                }
            ]
        )
        dsh.headless("I row on Sundays.")
        monkeypatch.setenv("HOME", str(tmp_path))
        monkeypatch.setenv("DSH_HOME", str(dsh.home))

        [lesson] = [sent for sent in dsh.model.other_requests if is_learning(sent.text)]
        assert (dsh.model.agent_requests[-1].body["model"], lesson.body["model"]) == (
            "deepseek-pro",
            "deepseek-flash",
        )
        assert ("Sundays" in lesson.text, "berth" in lesson.text, vault.learning.queued()) == (True, False, 1)
        assert {read_route(turn.route).is_local for turn in vault.sessions.all()} == {True}
        assert "a session last loaded it" in registry.checks(vault)[0].detail


def test_a_sibling_worktree_opens_with_the_projects_notes(tmp_path):
    with installed(tmp_path, **PATIENT) as dsh:
        git = ["git", "-C", dsh.project, "-c", "user.name=A", "-c", "user.email=a@example.org"]
        for arguments in (
            ["init"],
            ["commit", "--allow-empty", "-m", "First"],
            ["worktree", "add", "../fix"],
        ):
            subprocess.run([*git, *arguments], env=dsh.environment, check=True, capture_output=True)
        dsh.memvault("add", "--workspace", dsh.project, "This repository builds with pnpm")
        dsh.project = tmp_path / "fix"

        dsh.headless("Good morning")

    opener = dsh.model.agent_requests[0].blocks[0]
    assert (opener.startswith(OPENER), "builds with pnpm" in opener) == (True, True)


def test_the_opener_returns_after_compaction_in_the_middle_of_a_turn(tmp_path):
    compaction = {"id": "compaction-basic", "config": {"thresholdRatio": 0.012, "retainTokens": 200}}
    with installed(tmp_path, [compaction], **PATIENT) as dsh:
        dsh.write("USER.md", "Is called Ingrid")
        (dsh.project / "long.txt").write_text("a line of no importance at all\n" * 200)
        dsh.model.steps = [Call("read", {"file_path": "long.txt"})] * 5
        dsh.configure(capture=False)

        dsh.headless("Read the file")

    compacted = [sent for sent in dsh.model.agent_requests if "A summary of the conversation" in sent.text]
    assert compacted
    assert all(sent.text.count("Is called Ingrid") == 1 for sent in dsh.model.agent_requests)
    assert not any(is_learning(sent.text) for sent in dsh.model.other_requests)


def test_a_missing_interpreter_costs_no_turn_and_is_said_once(tmp_path):
    with installed(tmp_path) as dsh:
        dsh.configure(python=str(tmp_path / "no-such-python"))
        dsh.model.steps = [Call("read", {"file_path": "nothing.txt"})]

        done = dsh.headless("Hello")

    [notice] = [line for line in done.stderr.splitlines() if line.startswith("memvault: ")]
    assert done.stdout.strip() == "Done."
    assert "no-such-python can't be run" in notice


@pytest.mark.skipif(os.name == "nt", reason="needs ps and signals")
def test_a_hung_engine_costs_no_turn_is_replaced_and_does_not_hold_up_the_exit(tmp_path):
    with installed(tmp_path, MEMVAULT_COLD_START_TIMEOUT="2") as dsh, dsh.running("sdk") as running:
        dsh.write("USER.md", "Is called Ingrid")
        running.initialize()
        eventually(lambda: OPENER in running.turn("first", "Hello")[0].text, 90)

        os.kill(hung := engine_of(running.process), signal.SIGSTOP)
        [without] = running.turn("second", "Hello")
        eventually(lambda: OPENER in running.turn("second", "Hello again")[0].text, 90)
        os.kill(replacement := engine_of(running.process), signal.SIGSTOP)
        running.request("shutdown")
        running.process.stdin.close()

        assert running.process.wait(60) == 0
    assert OPENER not in without.text
    assert hung != replacement
    assert sum("stopped answering" in notice for notice in running.notices) == 1


def test_the_plugin_folder_is_a_bundle_and_its_settings_reach_the_engine(tmp_path):
    with installed(tmp_path, **PATIENT) as dsh:
        dsh.memvault("uninstall", "dsh")
        # This is what `dsh plugin add` leaves, which needs pnpm.
        profile = dsh.home / "profiles" / "headless"
        shutil.copytree(PLUGIN, profile / "node_modules" / "dsh-memvault")
        bundles = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-headless", "dsh-memvault"]
        manifest = {"name": "profile", "version": "1.0.0", "dsh": {"profile": {"bundles": bundles}}}
        (profile / "package.json").write_text(json.dumps(manifest | {"dependencies": {"dsh-memvault": "*"}}))
        config = {"python": sys.executable, "memDir": "notes", "inject": False, "scope": "workspace"}
        dsh.patch([{"id": "memvault", "config": config}])
        dsh.vault = dsh.home / "notes"
        dsh.write("USER.md", "Is called Ingrid")
        dsh.model.steps = [Call("memory_add", {"content": "This repository builds with pnpm"})]

        dsh.headless("What am I called?")

    assert "Ingrid" not in dsh.model.agent_requests[-1].text
    assert "pnpm" in dsh.read("projects/shop.md")
