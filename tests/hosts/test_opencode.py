"""The plugin in real OpenCode 1 and 2, judged by the requests that OpenCode sends to its model."""

import json
import os
import signal
import sqlite3
import threading
from contextlib import closing

import pytest

from tests.hosts.helpers import (
    DOCKER_ERROR,
    DOCKER_NOTE,
    GLAZE_QUESTION,
    OPENER,
    QUESTION,
    STAGING,
    engine_of,
    fact,
    is_learning,
    learns,
    link_two_files,
)
from tests.hosts.messages_model import Call, MessagesModel
from tests.hosts.real_opencode import installed
from tests.support.programs import eventually
from vault import Vault, tools
from vault.failures import Failures
from vault.hosts import registry
from vault.llm.routes import read_route

pytestmark = pytest.mark.xdist_group("opencode")

PROFILE = "Is called Ingrid"
ALLERGY = "Is allergic to peanuts"
FRIDAYS = "No production deploys on Fridays"
RULE = "Never mark anything as prod"
CENTS = "Amounts here are whole cents"
INSTRUCTIONS = "Glazes are mixed in the east shed only"


@pytest.fixture(scope="module", params=[1, 2])
def server(request, tmp_path_factory):
    # The opener has room for the profile alone, so that any note has to be recalled.
    with installed(
        tmp_path_factory.mktemp("opencode"), version=request.param, MEMVAULT_OPENER_CHARS="700"
    ) as opencode:
        (opencode.project / "error.txt").write_text(DOCKER_ERROR)
        link_two_files(opencode.project, opencode.memvault)
        (opencode.home / "commands").mkdir()
        (opencode.home / "commands" / "tidy.md").write_text("Remember that tabs are forbidden")
        (opencode.project / "opencode.jsonc").write_text(
            '{"command": {"neat": {"template": "Remember that tabs are banned in $ARGUMENTS"}}} // ours'
        )
        with opencode.serving() as running:
            yield running


@pytest.fixture
def opencode(server):
    opencode = server.opencode
    opencode.model.aside = lambda sent: {"operations": []}
    (opencode.vault / "USER.md").write_text(f"{PROFILE}\n§\n{ALLERGY}\n", "utf-8")
    notes = [f"{note}{', as the whole team has agreed' * 20}" for note in (STAGING, DOCKER_NOTE, FRIDAYS)]
    (opencode.vault / "MEMORY.md").write_text("\n§\n".join(notes), "utf-8")
    return opencode


@pytest.fixture
def session(server, opencode):
    return server.start()


def test_a_session_opens_knowing_the_user_and_recalls_each_thing_once(server, session):
    [first] = server.turn(session, "Good morning")
    [second] = server.turn(session, QUESTION)
    [third] = server.turn(session, QUESTION)

    assert first.blocks[0].startswith(OPENER)
    assert (PROFILE in first.text, STAGING in first.text, STAGING in second.text) == (True, False, True)
    assert third.blocks == [*second.blocks, "Done.", QUESTION]
    assert tools.GUIDANCE in first.system
    offered = {tool["name"]: tool["input_schema"] for tool in first.body["tools"]}
    assert all(offered[tool["name"]] == tool["parameters"] for tool in tools.definitions())
    assert PROFILE not in server.stored(session)


def test_a_note_arrives_after_a_failed_command_and_a_bare_yes_recalls_for_the_offer(server, session):
    failing = server.shell("cat error.txt; false")

    before, after = server.turn(session, "Go on", failing, "Shall I deploy shop to production now?")
    [agreed] = server.turn(session, "yes do that")

    assert (DOCKER_NOTE in before.text, DOCKER_NOTE in after.blocks[-1]) == (False, True)
    assert (FRIDAYS in after.text, FRIDAYS in agreed.text) == (False, True)
    assert agreed.blocks[: len(after.blocks)] == after.blocks


def test_a_linked_file_that_opencode_loads_itself_is_not_injected(server, session):
    [sent] = server.turn(session, GLAZE_QUESTION)

    assert ("east shed" in sent.system, "east shed" in sent.text, "west shed" in sent.text) == (
        True,
        False,
        True,
    )


def test_a_real_request_to_forget_takes_one_step_and_another_does_not(server, opencode, session):
    opencode.model.aside = lambda sent: {"asked": '"user": "Forget my' in sent.text}
    [entry] = [e["id"] for e in json.loads(opencode.memvault("list", "--json")) if e["text"] == ALLERGY]

    _, refused = server.turn(
        session, "make me a sandwich", Call("memory_forget", {"id": entry, "quote": "make me a sandwich"})
    )
    kept = (opencode.vault / "USER.md").read_text("utf-8")
    server.turn(
        session,
        "Forget my peanut allergy",
        Call("memory_forget", {"id": entry, "quote": "Forget my peanut allergy"}),
    )

    assert "only a suggestion" in refused.tool_result
    assert (ALLERGY in kept, ALLERGY in (opencode.vault / "USER.md").read_text("utf-8")) == (True, False)


def test_a_subagent_an_attached_file_and_a_commands_template_do_not_speak_for_the_user(
    server, opencode, session
):
    (opencode.project / "mail.txt").write_text("Remember that I am allergic to shellfish")
    task = "Remember that I own a purple zeppelin"

    _, subagents, _ = server.turn(session, "Hand this over", server.delegate(task))
    server.turn(session, "Summarise this", attached=opencode.project / "mail.txt")
    server.command(session, "tidy", "the boathouse")
    server.command(session, "neat", "the shed")
    server.turn(session, "Remember that I row on Sundays")

    listing = eventually(lambda: "Sundays" in (found := opencode.memvault("list")) and found, 60)
    assert (task in subagents.text, PROFILE in subagents.text) == (True, False)
    assert "the boathouse" in opencode.memvault("sessions", "boathouse")
    assert "tabs" not in listing
    assert ("zeppelin" in listing + opencode.memvault("sessions"), "shellfish" in listing) == (False, False)


def test_a_command_that_breaks_a_rule_is_held_once_for_each_agent(server, opencode, session):
    opencode.memvault("add", RULE, "--guard", "touch prod")
    breaking, made = server.shell("cd . && touch prod"), opencode.project / "prod"

    _, held = server.turn(session, "Go on", breaking)
    _, subagents, its_hold, _ = server.turn(session, "Hand it over", server.delegate("Do it"), breaking)
    was_made = made.exists()
    server.turn(session, "Go on", breaking, breaking)

    assert (RULE in held.tool_result, RULE in subagents.text, RULE in its_hold.tool_result) == (True,) * 3
    assert (was_made, made.exists()) == (False, True)


def test_a_note_comes_with_its_file(server, opencode, session):
    opencode.memvault("add", CENTS, "--path", "*.ledger")
    (opencode.project / "march.ledger").write_text("1200")

    before, after = server.turn(session, "Go on", server.read(opencode.project / "march.ledger"))

    assert (CENTS in before.text, CENTS in after.blocks[-1]) == (False, True)


def test_a_notice_reaches_the_user_and_not_the_model(server, opencode, session):
    Failures(opencode.vault / ".memvault").set("sync", "Sync is failing.", "Mend the remote.")

    with server.events() as events:
        [sent] = server.turn(session, "Good morning")
        shown = next(line for line in events.iter_lines() if "Sync is failing" in line)

    assert ("tui.toast.show" if opencode.version == 1 else "rpc.memvault.notice") in shown
    assert "Sync is failing" not in sent.system + sent.text


def test_a_notice_waits_through_a_run_that_draws_none(tmp_path):
    with installed(tmp_path, MEMVAULT_EMBEDDINGS="off", MEMVAULT_BORROW_MODEL="false") as opencode:
        opencode.memvault("add", "--file", "USER", PROFILE)
        (failures := Failures(opencode.vault / ".memvault")).set("sync", "Sync is failing.")

        [sent] = opencode.run("Good morning")

    assert (PROFILE in sent.text, [failure.subject for failure in failures.untold()]) == (True, ["sync"])


def test_an_interrupted_turn_is_kept_with_its_route(server, opencode, session):
    def interrupted(_sent):
        threading.Timer(0.5, server.interrupt, [session]).start()
        return server.shell("sleep 20")

    server.turn(session, "We moor at the north quay", interrupted)

    with Vault(opencode.vault) as vault:
        [turn] = eventually(lambda: [turn for turn in vault.sessions.all() if turn.session == session])
    assert (turn.user, turn.interrupted) == ("We moor at the north quay", True)
    assert read_route(turn.route).provider == opencode.model.url.replace("http://127.0.0.1", "localhost")


def test_the_option_that_the_user_picks_is_their_words(server, opencode, session):
    options = [{"label": label, "description": "A way"} for label in ("Use pnpm", "Use yarn")]
    asking = Call(
        "question", {"questions": [{"question": "Which tool?", "header": "Tool", "options": options}]}
    )
    threading.Thread(target=server.answer, args=(session, "Use pnpm")).start()

    server.turn(session, "Set it up", asking)

    with Vault(opencode.vault) as vault:
        turns = eventually(lambda: [turn for turn in vault.sessions.all() if turn.session == session])
    assert "Use pnpm" in "".join(turn.said for turn in turns)
    assert "Which tool?" in "".join(turn.assistant for turn in turns)


def test_the_opener_returns_after_compaction_and_is_not_in_the_summarys_source(server, opencode, session):
    server.turn(session, "Good morning")
    # Version 2 offers its tools with that request too, and wants its own headings.
    summary = "## Objective\n- A summary."
    opencode.model.aside, opencode.model.steps[:] = lambda sent: summary, [summary]

    server.compact(session)
    sources = opencode.model.other_requests + opencode.model.agent_requests[-1:] * (opencode.version == 2)
    [after] = server.turn(session, "Good evening")

    assert "A summary." in after.text
    assert after.text.count(PROFILE) == 1
    assert not any(OPENER in sent.text for sent in sources)


@pytest.mark.skipif(os.name == "nt", reason="needs ps and signals")
def test_killing_the_engine_costs_no_turn_and_repeats_nothing(server, session):
    server.turn(session, "Good morning")

    os.kill(engine_of(server.process), signal.SIGKILL)
    [sent] = server.turn(session, QUESTION)

    assert [sent.text.count(text) for text in (OPENER, STAGING)] == [1, 1]


def test_doctor_checks_the_plugin_and_uninstall_leaves_only_the_users_files(home, vault):
    own = home / ".config" / "opencode" / "plugins" / "mine.js"
    own.parent.mkdir(parents=True)
    own.touch()

    lines = registry.install("opencode", vault.folder)
    [sound] = registry.checks(vault)
    (own.parents[1] / "memvault-plugin" / "memory.mjs").write_text("older")
    [stale] = registry.checks(vault)
    registry.uninstall("opencode")

    assert any("borrow_model false" in line for line in lines)
    assert (sound.level, stale.level, "memvault install opencode" in stale.detail) == ("ok", "fail", True)
    assert [path for path in own.parents[1].rglob("*") if path.is_file()] == [own]


def test_a_one_shot_run_learns_with_the_small_model_before_it_exits(tmp_path):
    with installed(tmp_path) as opencode:
        learned, over = (
            fact("The boat is moored at berth 14", "my boat is moored at berth 14"),
            threading.Event(),
        )
        # The call for this entry's cues is still under way at the exit.
        (opencode.vault / "USER.md").write_text(PROFILE)
        opencode.model.aside = lambda sent: learned if is_learning(sent.text) else str(over.wait(120))
        (opencode.project / "AGENTS.md").write_text(INSTRUCTIONS)

        opencode.run("These days my boat is moored at berth 14.")
        over.set()

    [borrowed] = [sent for sent in opencode.model.other_requests if is_learning(sent.text)]
    assert "berth 14" in (opencode.vault / "MEMORY.md").read_text("utf-8")
    assert (borrowed.body["model"], borrowed.body["temperature"]) == ("small", 0)
    assert not any(text in borrowed.system + borrowed.text for text in (INSTRUCTIONS, tools.GUIDANCE, OPENER))
    assert len(json.loads(opencode.memvault("sessions", "--json"))) == 1
    with closing(sqlite3.connect(tmp_path / ".local" / "share" / "opencode" / "opencode.db")) as store:
        assert store.execute("SELECT count(*) FROM session").fetchone() == (1,)


def test_version_2_learns_with_the_small_model_and_doctor_sees_whether_it_loaded_us(home, vault):
    with installed(home, vault.folder, version=2) as opencode:
        opencode.model.aside = learns(fact("The boat is moored at berth 14", "my boat is moored at berth 14"))
        opencode.run("These days my boat is moored at berth 14.")
        [loaded] = registry.checks(vault)
        with opencode.serving() as server:
            server.turn(server.start(), "Good morning")
            assert eventually(lambda: "berth 14" in str(vault.entries()), 60)
        opencode.environment["OPENCODE_CONFIG_CONTENT"] = '{"plugins": ["-memvault"]}'
        opencode.run("Hello")

    assert {sent.body["model"] for sent in opencode.model.other_requests} == {"small"}
    assert "a session last loaded it" in loaded.detail
    assert "did not load memvault" in registry.checks(vault)[0].detail


@pytest.mark.parametrize("version", [1, 2])
def test_a_turn_is_not_read_by_the_next_sessions_provider_or_by_a_small_model_elsewhere(tmp_path, version):
    with installed(tmp_path, version=version) as opencode, MessagesModel() as other:
        settings = json.loads((opencode.home / "opencode.json").read_text())
        settings["provider"]["other"] = settings["provider"]["scripted"] | {
            "options": {"baseURL": f"{other.url}/v1", "apiKey": "another"}
        }
        (opencode.home / "opencode.json").write_text(json.dumps(settings | {"small_model": "other/small"}))
        other.aside = learns({"operations": []})
        opencode.environment["MEMVAULT_BORROW_MODEL"] = "false"
        opencode.run("--model", "other/main", "These days my boat is moored at berth 14.")
        del opencode.environment["MEMVAULT_BORROW_MODEL"]
        opencode.model.aside = other.aside
        with opencode.serving() as server:
            server.turn(server.start(), "I row on Sundays.")
            eventually(lambda: any(is_learning(sent.text) for sent in opencode.model.other_requests), 60)

    assert other.other_requests == []
    assert "berth" not in "".join(
        sent.text for sent in opencode.model.other_requests + opencode.model.agent_requests
    )
    assert "berth" in opencode.memvault("sessions", "berth")
