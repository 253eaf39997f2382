"""The provider under real Hermes's loader and manager, in an interpreter that does not have memvault."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.hosts.helpers import QUESTION, STAGING, engine_of, fact
from tests.support.programs import eventually, in_environment
from vault import tools
from vault.hosts import registry


class Hermes:
    """Calls the methods of `hermes_agent.Agent`."""

    def __init__(self, process):
        self.process = process

    def __getattr__(self, method):
        def call(*arguments):
            print(json.dumps([method, arguments]), file=self.process.stdin, flush=True)
            return json.loads(self.process.stdout.readline())

        return call

    def start(self, session="s1", platform="cli"):
        offered = self.begin(session, platform)
        # A tool waits for a cold engine as long as a busy machine needs, where Hermes gives recall 8 s.
        self.tool("memory_search", {"query": "warm up", "tag": "none"})
        return offered


@pytest.fixture
def folder(home):
    path = home / ".hermes" / "memories"
    path.mkdir(parents=True)
    (path / "MEMORY.md").write_text(STAGING)
    (path / "USER.md").write_text("Is called Ingrid")
    registry.install("hermes", path)
    return path


@pytest.fixture
def hermes(folder, llm, tmp_path):
    llm.default = {"operations": [], "relevant": [1]}
    with subprocess.Popen(
        [in_environment("hermes", "python"), "-P", Path(__file__).with_name("hermes_agent.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd=tmp_path,
        env=os.environ | {"HERMES_HOME": str(folder.parent)},
    ) as process:
        yield Hermes(process)


def test_it_offers_the_tools_and_brings_only_what_hermess_own_block_lacks(hermes, folder):
    (folder / "MEMORY.overflow.md").write_text("The kiln fires at 1240 degrees")

    offered = hermes.start()
    first, second = hermes.hear(QUESTION), hermes.hear("How hot does the kiln fire?")
    (folder / "MEMORY.md").write_text(STAGING.replace("3080", "3081"))
    edited = hermes.hear("Thanks")
    hermes.compress()
    compressed = hermes.hear(QUESTION)

    assert offered == {"tools": sorted(tools.TOOLS), "system": tools.GUIDANCE}
    assert ("1240" in first, "3080" in first, "Ingrid" in first) == (True, False, False)
    assert second == ""
    assert "3081" in edited
    assert ("1240" in compressed, "3081" in compressed) == (True, False)


def test_a_file_of_bullets_that_hermes_shows_whole_is_not_repeated(hermes, folder):
    (folder / "MEMORY.md").write_text(
        f"# Work\n\n- {STAGING}\n  - Ask Ada first\n\n## Home\n* Owns a canoe\n"
    )
    hermes.start()

    assert hermes.hear(QUESTION) == ""


def test_a_resumed_session_is_not_told_the_same_again(hermes, folder):
    (folder / "MEMORY.overflow.md").write_text("The kiln fires at 1240 degrees")
    hermes.start()
    hermes.store_message("Hello", f"Hello\n<memory-context>\n{hermes.hear('Hello')}\n</memory-context>")
    hermes.end()

    hermes.start()
    resumed = hermes.hear("How hot does the kiln fire?")
    hermes.start("another")

    assert resumed == ""
    assert "1240" in hermes.hear("How hot does the kiln fire?")


def test_a_persons_turn_is_learned_from_and_a_cron_jobs_is_not(hermes, llm, vault):
    llm.say(fact("The boat is moored at berth 14", "my boat is moored at berth 14"))

    hermes.start("nightly", "cron")
    hermes.finish("Run the nightly report", "Done.")
    hermes.start()
    hermes.finish("These days my boat is moored at berth 14.", "Noted.")

    assert eventually(lambda: [entry for entry in vault.entries() if "berth 14" in entry.text], 60)
    assert [turn.session for turn in vault.sessions.all()] == ["s1"]


def test_what_hermes_writes_is_automatic_but_a_duplicate_leaves_a_persons_entry_theirs(hermes, vault):
    hermes.start()
    hermes.hear("Hello")

    assert hermes.write({"action": "add", "target": "memory", "content": "Owns a canoe"})
    assert hermes.write({"action": "add", "target": "memory", "content": STAGING})

    owners = {entry.text: (entry.owner, entry.source == "hermes") for entry in vault.entries(file="MEMORY")}
    assert owners == {STAGING: ("human", False), "Owns a canoe": ("auto", True)}
    assert hermes.hear("Do I own a canoe?") == ""


def test_one_undo_gives_a_person_back_the_words_that_hermes_replaced(hermes, vault):
    [mine] = vault.entries(file="MEMORY")
    hermes.start()
    hermes.hear("Hello")
    assert hermes.write(
        {"action": "replace", "target": "memory", "old_text": STAGING, "content": f"{STAGING}0"}
    )
    assert vault.get(mine.id).owner == "auto"

    vault.undo()

    assert (vault.get(mine.id).text, vault.get(mine.id).owner) == (STAGING, "human")


@pytest.mark.parametrize(
    "operations",
    [
        [{"action": "remove", "old_text": "canoe"}, {"action": "remove", "old_text": "kiln"}],
        [{"action": "replace", "old_text": "1240", "content": "The kiln fires at 1200 degrees"}],
    ],
)
def test_hermes_taking_back_our_changes_is_not_mistaken_for_a_stale_editor(hermes, vault, operations):
    hermes.start()
    vault.add("Owns a canoe")
    vault.update(vault.add("The kiln fires at 1200 degrees").id, "The kiln fires at 1240 degrees")
    hermes.hear("Hello")

    assert hermes.write({"target": "memory", "operations": operations})

    assert "1240" not in str(vault.entries())
    assert vault.reviews() == []
    assert hermes.hear("Thanks") == ""


def test_a_quote_counts_only_in_its_own_turn(hermes, vault):
    forget = {"id": vault.entries(file="MEMORY")[0].id, "quote": "forget the staging port"}
    hermes.start()

    hermes.hear("Do not forget the staging port")
    hermes.hear("Hello")
    stale = hermes.tool("memory_forget", forget)
    hermes.hear("Please forget the staging port")
    asked = hermes.tool("memory_forget", forget)

    assert "only a suggestion" in stale["result"]
    assert "Forgotten" in asked["result"]
    assert "no entry" in hermes.tool("memory_forget", forget)["error"]


@pytest.mark.skipif(os.name == "nt", reason="needs ps and signals")
@pytest.mark.parametrize("fate", ["SIGKILL", "SIGSTOP"])
def test_a_killed_or_hung_engine_is_replaced_and_stops_with_hermes(hermes, vault, fate):
    hermes.start()
    vault.add("Always answer in French", file="USER")

    os.kill(engine_of(hermes.process), getattr(signal, fate))

    assert eventually(lambda: "French" in hermes.hear("Hello"), 60)
    hermes.end()
    assert engine_of(hermes.process) is None
