"""The engine's protocol, against the real process."""

import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vault.entries.change import Author
from vault.hosts.engine import PROTOCOL
from vault.hosts.runtime.channel import MAX_LINE_BYTES
from vault.hosts.runtime.lender import plugins_route
from vault.settings import save_setting
from vault.system.processes import module_command

METHODS = ["step", "before", "capture", "learn", "tool", "skills", "hermes_wrote", "start", "nonsense"]
FIELDS = [
    "session",
    "workspace",
    "said",
    "visible",
    "host_entries",
    "messages",
    "name",
    "arguments",
    "writes",
    "work",
    "origin",
    "command",
    "turn",
    "subagent",
    "timezone",
    "loaded_files",
]
WORDS = st.text(max_size=10) | st.sampled_from(["\ud83d", "\0", "\u2028", "memory_add", "user", "§"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["role", "content", "id", "answer", "target"]), inner, max_size=3)
    ),
    max_leaves=6,
)


class Engine:
    def __init__(self, process):
        self.process, self.others, self._number = process, [], 10**6

    def send(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def call(self, method, answer=None, **params):
        self._number += 1
        self.send(json.dumps({"id": self._number, "method": method, "params": params}).encode())
        while (message := json.loads(self.process.stdout.readline())).get("id") != self._number:
            self.others.append(message)
            if "ask" in message:
                self.send(json.dumps({"answer": message["ask"], **answer}).encode())
        return message

    def start(self, folder, protocol=PROTOCOL, **settings):
        return self.call("start", protocol=protocol, host="dsh", settings={"dir": str(folder), **settings})


@pytest.fixture
def engine():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(module_command("vault.hosts.engine"), **pipes) as process:
        yield Engine(process)
        process.stdin.close()
        assert process.wait(60) == 0


def test_any_line_leaves_the_engine_answering_and_any_request_gets_a_result_or_a_plain_error(engine, folder):
    (folder / "USER.md").write_text("Is called Ingrid")
    engine.start(folder, embeddings=False)
    noise = st.binary(max_size=30) | JSON.map(lambda value: json.dumps(value).encode())
    params = st.dictionaries(st.sampled_from(FIELDS), WORDS | st.lists(WORDS, max_size=2) | JSON, max_size=2)

    @given(noise, params)
    def check(line, params):
        engine.send(line)
        for method in METHODS:
            answer = engine.call(method, **params)

            assert "result" in answer or "Error(" not in answer["error"]

    check()
    assert "Ingrid" in engine.call("step")["result"]["blocks"][0]


def test_lines_that_are_too_long_or_too_deep_are_refused(engine, folder):
    engine.send(b"x" * (MAX_LINE_BYTES + 10))
    engine.send(b"[" * 100_000)

    assert "result" in engine.start(folder)
    assert ["limit" in message["notice"] for message in engine.others] == [True, False]


def test_half_an_emoji_costs_no_turn(engine, folder, vault):
    engine.start(folder)

    engine.call("capture", messages=[{"role": "user", "content": "A cut 😀 \ud83d"}])

    assert vault.sessions.all()[0].user == "A cut 😀 \ufffd"


def test_a_bad_setting_or_an_old_plugin_is_named(engine, folder):
    assert "capturre" in engine.start(folder, capturre=False)["error"]
    assert "memvault install dsh" in engine.start(folder, protocol=PROTOCOL - 1)["error"]


@pytest.mark.parametrize("answer", [{"error": "no credit left"}, {"result": 5}, {}])
def test_a_turn_stays_queued_when_the_borrowed_model_fails(engine, folder, vault, answer):
    engine.start(folder)
    route = {"provider": "any"}
    situation = vault.situation(route=plugins_route("dsh", route))
    vault.learning.capture([{"role": "user", "content": "My boat is moored at berth 14"}], situation)

    engine.call("learn", answer, route=route)

    assert "Learning failed" in engine.others[-1]["notice"]
    assert (vault.learning.queued(), vault.entries()) == (1, [])


def test_consolidation_runs_when_it_is_due(engine, folder, vault):
    with vault.store.change(Author("learn", "auto")) as draft:
        for _ in range(2):
            draft.insert(draft.new_entry("Uses vim"))
    engine.start(folder, consolidate_hours=1e-9)
    assert not vault.learning.consolidation_due()

    engine.call("learn")

    assert len(vault.entries()) == 1


def test_a_folder_that_is_kept_apart_is_offered_no_skills(engine, vault, folder, home):
    vault.skills.add("roll-back", description="Roll staging back", content="1. Deploy the last tag")
    engine.start(folder, embeddings=False, keep_apart=[str(home / "client")])

    outside = engine.call("skills", workspace=str(home / "blog"))["result"]
    inside = engine.call("skills", workspace=str(home / "client"), known=outside["version"])["result"]

    assert (len(outside["skills"]), inside["skills"]) == (1, [])


def test_a_running_engine_takes_up_a_setting_that_holds_something_back(engine, vault, folder, home):
    vault.add("Is called Ingrid", file="USER")
    (client := home / "client").mkdir()
    engine.start(folder, embeddings=False)

    def is_known_in_a_new(session):
        where = {"session": session, "workspace": str(client)}
        blocks = engine.call("step", said=["Hello"], **where)["result"]["blocks"]
        engine.call("capture", messages=[{"role": "user", "content": f"Hello {session}"}], **where)
        return "Ingrid" in str(blocks)

    before = is_known_in_a_new("one")
    for name in ("keep_apart", "no_capture"):
        save_setting(name, [str(client)])

    assert (before, is_known_in_a_new("two")) == (True, False)
    assert [turn.user for turn in vault.sessions.all()] == ["Hello one"]
