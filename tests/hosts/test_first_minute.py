"""From `memvault install`, on a home where the real agents have worked, to a session that knows their past."""

import subprocess
import sys

import pytest

from tests.hosts.helpers import is_learning
from tests.hosts.messages_model import Call
from tests.hosts.real_hook_hosts import ClaudeCode, Codex
from tests.hosts.real_opencode import installed
from tests.hosts.terminal import ENTER, opened, running
from tests.support.programs import MEMVAULT, eventually, memvault, on_path
from vault import Vault
from vault.learn.capture.turns import Turn
from vault.llm.routes import Route

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")

RULE = "Never run migrations against prod"
UNFINISHED = "The basket is done. Still to do: refund.ts"


def learner(sent):
    if not is_learning(sent.text):
        return {"memories": []}
    rules = [{"op": "add", "kind": "rule", "text": RULE, "quote": RULE}] * (RULE in sent.text)
    return {"operations": rules} | ({"handoff": {"text": UNFINISHED}} if UNFINISHED in sent.text else {})


def has_worked(agent, folder, message, answer):
    agent.workspace, agent.model.steps = folder, [answer]
    pattern = ".codex/sessions/*/*/*/*.jsonl" if agent.name == "codex" else ".claude/projects/*/*.jsonl"
    with opened(agent, message) as terminal:
        terminal.wait_for(answer)
        eventually(lambda: any(answer.encode() in path.read_bytes() for path in agent.home.glob(pattern)), 30)


def test_install_brings_a_rule_and_the_unfinished_task_to_the_next_session(
    home, tmp_path, folder, monkeypatch
):
    monkeypatch.setenv("MEMVAULT_EMBEDDINGS", "off")
    shop, diary = tmp_path / "shop", tmp_path / "diary"
    for project in (shop, diary):
        subprocess.run([on_path("git"), "init", "-q", project], check=True)
    with ClaudeCode(home, shop) as claude, Codex(home, shop) as codex:
        claude.model.aside = codex.model.aside = learner
        has_worked(claude, diary, "Write about my quokka", "Written down")
        has_worked(claude, shop, f"Move the checkout to the new API. {RULE}", UNFINISHED)
        has_worked(codex, shop, "Rename the basket module", "Renamed it")
        (home / ".claude" / "CLAUDE.md").write_text("- Always answer in British English\n")
        variables = claude.variables | codex.variables
        variables["MEMVAULT_DIR"] = claude.variables["MEMVAULT_DIR"] = codex.variables["MEMVAULT_DIR"] = str(
            folder
        )
        for agent in (claude, codex):
            agent.model.other_requests.clear()

        with running([*MEMVAULT, "install"], variables, shop) as terminal:
            for question in ("Found claude-code", "switch it off?", "Found codex", "Import them?"):
                terminal.wait_for(question)
                terminal.press(ENTER)
            terminal.wait_for("left out?")
            assert f"1 {shop} 2 sessions 2 {diary} 1 session" in terminal.text
            terminal.press(f"2{ENTER}")
            terminal.wait_for("Link it")
            terminal.press(ENTER)
            terminal.wait_for("Learn from them now?")
            assert "keep_apart" in terminal.text
            assert "1 session of codex, 1 turn: about" in terminal.text
            assert claude.model.other_requests == codex.model.other_requests == []
            terminal.press(f"y{ENTER}")
            terminal.wait_for("undo --past")
            assert RULE in terminal.text

        asked = ["".join(sent.text for sent in agent.model.other_requests) for agent in (claude, codex)]
        assert ["checkout" in text for text in asked] == [True, False]
        assert ["Rename the basket" in text for text in asked] == [False, True]
        first = codex.say("Where were we?")

    assert all(text in first.text for text in (RULE, "Still to do: refund.ts", "British English"))
    later = memvault("import", "--yes", env=variables).stdout
    with Vault(folder) as vault:
        assert (vault.sessions.search("quokka"), "as you chose before" in later) == ([], True)
        memvault("import", "--yes", "--again", env=variables)
        assert (len(vault.sessions.search("quokka")), vault.sessions.left_out()) == (1, set())


def test_an_old_session_goes_to_another_provider_only_if_the_user_says_so(home, tmp_path, folder, vault):
    route = str(Route(host="claude-code", provider="anthropic"))
    vault.sessions.add([Turn(session="s", time=vault.now(), agent="claude-code", route=route, user=RULE)])
    with Codex(home, tmp_path) as codex:
        codex.model.aside = learner
        codex.install(folder)
        command = ["learn", "--past", "30", "--dir", str(folder)]

        assert "another provider" in memvault(*command, "--yes", env=codex.variables).stderr
        assert codex.model.other_requests == []
        with running([*MEMVAULT, *command], codex.variables, tmp_path) as terminal:
            terminal.wait_for("all the same?")
            terminal.press(f"y{ENTER}")
            terminal.wait_for("undo --past")

    assert [entry.text for entry in vault.entries()] == [RULE]


def test_install_with_yes_imports_but_sends_nothing_to_a_model(home, tmp_path, folder, vault):
    (shop := tmp_path / "shop").mkdir()
    with Codex(home, shop) as codex:
        has_worked(codex, shop, "Move the checkout to the new API", UNFINISHED)
        codex.model.other_requests.clear()

        assert "memvault learn --past 30" in codex.install(folder, "--yes")
        first = codex.say("Where were we?")

    assert "Still to do: refund.ts" in first.text
    assert not any("checkout" in sent.text for sent in codex.model.other_requests)


@pytest.mark.parametrize("version", [1, 2])
def test_opencodes_sessions_come_once_whether_or_not_they_were_captured(tmp_path, open_vault, version):
    with installed(
        tmp_path, version=version, MEMVAULT_BORROW_MODEL="false", MEMVAULT_EMBEDDINGS="off"
    ) as opencode:
        named = "filePath" if version == 1 else "path"
        write = Call("write", {named: str(opencode.project / "a.ts"), "content": "x"})
        with opencode.serving() as server:
            session = server.start()
            server.turn(session, "Add refunds", write, server.delegate("Sub task"), "Sub done.", UNFINISHED)
            server.turn(session, "Thanks", "Welcome.")
            live = open_vault(opencode.vault)
            eventually(lambda: live.sessions.count() == 2, 60)
            server.post(f"{'/api' * (version == 2)}/session/{session}/fork")
        opencode.memvault("uninstall", "opencode")
        opencode.run("a scripted prompt")
        fresh = open_vault()

        for vault in (fresh, live):
            memvault("import", "--yes", "--dir", vault.folder, env=opencode.environment)

    assert [(turn.session, turn.user, turn.assistant, turn.files) for turn in fresh.sessions.all()] == [
        (session, "Add refunds", UNFINISHED, ("a.ts",)),
        (session, "Thanks", "Welcome.", ()),
    ]
    assert {(turn.agent, turn.workspace) for turn in fresh.sessions.all()} == {
        ("opencode", str(opencode.project))
    }
    assert live.sessions.count() == 2
