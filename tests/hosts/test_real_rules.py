"""Guards, notes about files, subagents and notices in each real host. Only the model is scripted."""

import json

import pytest

from tests.hosts import real_dsh, real_hermes
from tests.hosts.helpers import PATIENT
from tests.hosts.messages_model import Call
from tests.hosts.real_hook_hosts import ClaudeCode, Codex
from tests.support.programs import eventually
from vault.settings import save_setting

RULE, NOTE, PROFILE = "Never run migrations against prod", "Amounts here are whole cents", "Is called Ingrid"
MIGRATE = "sh scripts/migrate.sh prod"
HELD = "memvault held this command"
TASK = "Bring the database up to date"


@pytest.fixture
def shop(home, vault):
    """A project with a script that counts its runs, and a vault that knows of it."""
    folder = home / "shop"
    for name, text in (("scripts/migrate.sh", "echo ran >> runs.txt"), ("src/billing/tax.py", "RATE = 19")):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(f"{text}\n")
    (folder / "runs.txt").touch()
    vault.add(RULE, guards=["migrate.sh prod"])
    vault.add(NOTE, paths=["src/billing/**"])
    vault.add(PROFILE, file="USER")
    for name, value in (("borrow_model", False), ("cold_start_timeout", 60)):
        save_setting(name, value)
    return folder


def runs(shop):
    return len((shop / "runs.txt").read_text().split())


@pytest.fixture(params=[ClaudeCode, Codex])
def agent(request, home, shop, folder):
    with request.param(home, shop) as agent:
        agent.install(folder)
        if agent.name == "claude-code":
            settings = agent.settings
            settings["permissions"]["allow"].append("Bash(sh scripts/migrate.sh:*)")
            (home / ".claude" / "settings.json").write_text(json.dumps(settings))
        yield agent


def test_a_hook_holds_a_command_once_a_message_and_a_file_brings_its_note(agent, shop, vault):
    migrate, tax = agent.shell(MIGRATE), shop / "src/billing/tax.py"
    read = Call("Read", {"file_path": str(tax)}) if agent.name == "claude-code" else agent.shell(f"cat {tax}")

    last = agent.say("Go on", migrate, migrate, read, read)
    _, held, passed, after_reading, _ = agent.model.agent_requests
    again = agent.say("Once more", migrate, resume=True)

    assert (HELD in held.tool_result, RULE in held.tool_result) == (True, True)
    assert (HELD in passed.tool_result, HELD in again.tool_result, runs(shop)) == (False, True, 1)
    assert [sent.text.count(NOTE) for sent in (passed, after_reading, last)] == [0, 1, 1]
    [session] = vault.receipts.sessions()
    turns = vault.receipts.by_turn(session, vault.sessions.turns(session))
    assert [(turn.user, [receipt.reason for receipt in given]) for turn, given in turns] == [
        ("Go on", ["start", "held", "file"]),
        ("Once more", ["held"]),
    ]


def test_a_hooks_subagent_gets_the_rules_alone_and_is_held_for_itself(agent, shop):
    migrate = agent.shell(MIGRATE)
    if agent.name == "claude-code":
        own = [migrate, Call("Agent", {"description": "Look", "prompt": TASK, "run_in_background": False})]
    else:
        own = [migrate, Call("multi_agent_v1__spawn_agent", {"message": TASK}), agent.wait_for_subagent]
    theirs, asked = [migrate, migrate], []

    def step(sent):
        if "Hand this over" not in sent.text:
            asked.append(sent)
            return theirs.pop(0) if theirs else "Done."
        chosen = own.pop(0) if own else "Done."
        return chosen(sent) if callable(chosen) else chosen

    agent.say("Hand this over", *[step] * 12)

    assert [text in asked[0].text for text in (RULE, PROFILE, NOTE)] == [True, False, False]
    assert ([HELD in sent.tool_result for sent in asked[1:]], runs(shop)) == ([True, False], 1)


def test_a_hooks_notice_is_shown_once_and_only_to_the_user(agent, vault):
    vault.failures.set("sync", "Sync fails: the remote refuses the key.", "Run `ssh-add`.")

    agent.say("A script's prompt, whose run draws no notice")
    first = agent.shown_to_the_user("Off the record: I am job hunting")
    second = agent.shown_to_the_user("Hello")

    assert "memvault: Sync fails: the remote refuses the key. Run `ssh-add`." in first
    assert "memvault: Off the record" in first
    assert "memvault:" not in second
    assert not any("ssh-add" in sent.text or "not saved" in sent.text for sent in agent.model.agent_requests)


def test_dsh_holds_for_each_agent_brings_a_files_note_and_tells_the_user(home, shop, folder, vault):
    vault.failures.set("sync", "Sync fails: the remote refuses the key.", "Run `ssh-add`.")
    migrate = Call("bash", {"command": MIGRATE, "description": "Migrate"})
    read = Call("read", {"file_path": "src/billing/tax.py"})
    delegate, theirs, asked = Call("subagent", {"description": "Look", "prompt": TASK}), [migrate] * 2, []

    def by_session(sent):
        if sent.session == "s1":
            return "Done."
        asked.append(sent)
        return theirs.pop() if theirs else "Done."

    with real_dsh.installed(home, vault=folder, **PATIENT) as dsh, dsh.running("sdk") as running:
        _, held, passed, after_reading = running.initialize().turn("s1", "Go on", migrate, migrate, read)
        _, again, *_ = running.turn("s1", "Off the record: once more", migrate, delegate, *[by_session] * 8)
        eventually(lambda: len(asked) == 3, 60)

    assert [HELD in sent.tool_result for sent in (held, passed, again)] == [True, False, True]
    assert (RULE in held.tool_result, NOTE in passed.text, NOTE in after_reading.text) == (True, False, True)
    assert [text in asked[0].text for text in (RULE, PROFILE, NOTE)] == [True, False, False]
    assert [HELD in sent.tool_result for sent in asked[1:]] == [True, False]
    assert [line.split(":")[1] for line in running.notices] == [" Sync fails", " Off the record"]
    assert not any("ssh-add" in sent.text for sent in dsh.model.agent_requests)


def test_hermes_holds_for_each_agent_brings_a_files_note_and_tells_the_user(home, shop, folder, vault, capfd):
    vault.failures.set("sync", "Sync fails: the remote refuses the key.", "Run `ssh-add`.")
    migrate, read = Call("terminal", {"command": MIGRATE}), Call("read_file", {"path": "src/billing/tax.py"})

    steps, theirs = [migrate] * 2, []

    def by_agent(sent):
        if "Once more" in real_hermes.text_of(sent):
            return "Done."
        theirs.append(sent)
        return steps.pop() if steps else "Done."

    with real_hermes.running(home, folder) as hermes:
        first = hermes.turn("Go on", migrate, migrate, read)
        second = hermes.turn("Once more", migrate, Call("delegate_task", {"goal": TASK}), *[by_agent] * 8)
        eventually(lambda: len(theirs) == 3, 60)

    def is_held(sent):
        return HELD in sent["messages"][-1]["content"]

    texts = list(map(real_hermes.text_of, first))
    assert [is_held(sent) for sent in (first[1], first[2], second[1])] == [True, False, True]
    assert [NOTE in text for text in texts] == [False, False, False, True]
    assert [text in real_hermes.text_of(theirs[0]) for text in (RULE, PROFILE, NOTE)] == [True, False, False]
    assert (list(map(is_held, theirs)), runs(shop)) == ([False, True, False], 2)
    assert capfd.readouterr().err.count("memvault: Sync fails") == 1
    assert not any("ssh-add" in text for text in texts)
