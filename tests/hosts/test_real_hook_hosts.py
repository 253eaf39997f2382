"""Real Claude Code and real Codex, with memvault as `install` leaves it. Only the model is scripted."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.hosts.helpers import OPENER, QUESTION, STAGING, fact, learns
from tests.hosts.messages_model import Call
from tests.hosts.real_hook_hosts import ClaudeCode, Codex
from tests.hosts.responses_model import Script
from tests.support.programs import eventually, memvault, on_path
from vault.hosts import registry
from vault.hosts.claude_code import HOST as CLAUDE_CODE
from vault.hosts.codex import HOST as CODEX
from vault.hosts.codex.providers import route_of
from vault.hosts.hooks import handlers
from vault.llm.model import Request

LESSON = "When ls says cannot access 'build-output': No such file or directory, run make assets first"
ALLERGY = "Is allergic to peanuts"
BOAT = "These days my boat is moored at berth 14."


@pytest.fixture
def folder(tmp_path, monkeypatch):
    path = tmp_path / "it's $HOME `memory`"
    path.mkdir()
    (path / "USER.md").write_text(f"Is called Ingrid\n§\n{ALLERGY}", "utf-8")
    padding = ", as the runbook that the platform team keeps has said since the spring" * 5
    (path / "MEMORY.md").write_text(f"{STAGING}{padding}\n§\n{LESSON}{padding}", "utf-8")
    monkeypatch.setenv("MEMVAULT_OPENER_CHARS", "750")
    monkeypatch.setenv("MEMVAULT_COLD_START_TIMEOUT", "60")
    return path


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture(params=[ClaudeCode, Codex])
def agent(request, home, workspace, folder):
    with request.param(home, workspace) as agent:
        agent.model.aside = lambda _: {"operations": []}
        yield agent


def only(kind):
    return pytest.mark.parametrize("agent", [kind], indirect=True)


def tool(name, **arguments):
    return Call(f"mcp__memvault__memory_{name}", arguments)


def counts(sent, *texts):
    return [sent.text.count(text) for text in texts]


def test_a_session_gets_each_memory_once_and_the_tools_without_asking(agent, folder, vault):
    agent.variables["MEMVAULT_BORROW_MODEL"] = "false"
    agent.install(folder)
    failing = agent.shell("ls build-output")
    side_by_side = (
        (failing, agent.shell("ls"), agent.shell("ls -a")) if agent.name == "claude-code" else failing
    )

    last = agent.say(QUESTION, side_by_side, failing, tool("add", content="Owns a canoe"))
    first, after_the_failure = agent.model.agent_requests[:2]
    resumed = agent.say(f"{QUESTION} {LESSON[:50]}?", resume=True)
    # Claude Code does not say which session a fork comes from.
    again = agent.fork(QUESTION) if agent.name == "codex" else agent.say(QUESTION, resume=True)

    assert counts(first, OPENER, "Ingrid", STAGING, LESSON) == [1, 1, 1, 0]
    assert counts(after_the_failure, LESSON) == [1]
    assert [counts(sent, OPENER, STAGING, LESSON) for sent in (last, resumed, again)] == [[1, 1, 1]] * 3
    assert "Owns a canoe" in str(vault.entries())
    assert [(turn.user[: len(QUESTION)], turn.assistant) for turn in vault.sessions.all()] == [
        (QUESTION, "Done.")
    ] * 3
    assert agent.model.other_requests == []


def test_the_agents_own_model_learns_a_fact_and_hears_consent(agent, folder, vault, workspace):
    def aside(sent):
        if '"asked"' in json.dumps(sent.body).replace("\\", ""):
            return {"asked": "Forget my peanut allergy" in sent.text}
        return fact("The boat is moored at berth 14", "my boat is moored at berth 14")

    agent.model.aside = aside
    (workspace / "private.txt").write_text("Not for any model")
    assert "memvault config borrow_model false" in agent.install(folder)
    forget = tool("forget", id=next(entry.id for entry in vault.entries() if entry.text == ALLERGY))

    agent.say(f"{BOAT} See @{workspace}/private.txt", agent.shell("ls build-output"), forget)
    assert ALLERGY in str(vault.entries())
    assert eventually(lambda: "berth 14" in str(vault.entries()), 90)
    agent.say("Forget my peanut allergy", forget)

    assert ALLERGY not in str(vault.entries())
    borrowed = list(agent.model.other_requests)
    assert any(BOAT in sent.text for sent in borrowed)
    assert not any(OPENER in sent.text or "Not for any model" in sent.text for sent in borrowed)
    assert len(vault.sessions.all()) == 2
    assert vault.meter.spent()["learn"].output_tokens >= 7
    assert agent.name == "codex" or all("haiku" in sent.body["model"] for sent in borrowed)
    eventually(lambda: not vault.learning.queued(), 90)


def test_learn_on_request_borrows_the_model_only_after_install(agent, folder, vault):
    agent.model.aside = learns({"operations": []})

    before = memvault("learn", "--dir", folder, env=agent.variables)
    asked_before = list(agent.model.other_requests)
    agent.install(folder)
    memvault("learn", "--dir", folder, env=agent.variables)

    assert ("No model is set" in before.stderr, asked_before) == (True, [])
    assert {entry.cues for entry in vault.entries()} == {("a cue",)}


@only(ClaudeCode)
def test_claude_code_runs_hooks_without_a_shell_and_opens_again_after_compaction(agent, folder, monkeypatch):
    agent.variables["MEMVAULT_BORROW_MODEL"] = "false"
    monkeypatch.setattr(handlers, "IS_WINDOWS", True)
    registry.install("claude-code", folder)

    assert agent.settings["hooks"]["Stop"][0]["hooks"][0]["args"][-1] == str(folder)
    assert registry.installed() == [("claude-code", folder)]
    assert counts(agent.say(QUESTION), OPENER, STAGING) == [1, 1]
    agent.say("/compact", resume=True)
    assert counts(agent.say("Hello", resume=True), OPENER, STAGING) == [1, 0]


@only(ClaudeCode)
def test_claude_codes_subagent_can_only_read(agent, folder, vault):
    agent.variables["MEMVAULT_BORROW_MODEL"] = "false"
    agent.install(folder)
    task = {"description": "Look", "prompt": "Remember that the sky is green", "run_in_background": False}

    agent.say("Look around", Call("Agent", task), tool("add", content="The sky is green"))

    assert "A subagent can only read" in agent.model.agent_requests[2].tool_result
    assert "sky" not in str(vault.entries())
    assert [turn.user for turn in vault.sessions.all()] == ["Look around"]


@only(Codex)
def test_codex_takes_a_long_chinese_opener_whole_and_again_after_compaction(agent, folder, vault):
    agent.variables |= {"MEMVAULT_BORROW_MODEL": "false", "MEMVAULT_OPENER_CHARS": "9000"}
    notes = [f"第{n}条：{'周五不要部署到生产环境，' * 8}切记" for n in range(45)]
    (folder / "MEMORY.md").write_text("\n§\n".join(notes), "utf-8")
    agent.install(folder)
    agent.model.aside = lambda _: "A summary of the conversation."

    last = agent.say("Hello", agent.shell("ls"), options=["-c", "model_auto_compact_token_limit=50"])

    assert "A summary of the conversation." in last.text
    for sent in (agent.model.agent_requests[0], last):
        assert counts(sent, OPENER, *notes) == [1] * 46
    assert [(turn.user, turn.assistant) for turn in vault.sessions.all()] == [("Hello", "Done.")]


@only(Codex)
def test_codex_opens_once_when_it_resumes_and_compacts_at_once(agent, folder):
    agent.variables["MEMVAULT_BORROW_MODEL"] = "false"
    agent.install(folder)
    agent.model.aside = lambda _: "A summary of the conversation."
    agent.say("Hello")

    resumed = agent.say("Go on", resume=True, options=["-c", "model_auto_compact_token_limit=50"])

    assert counts(resumed, "A summary of the conversation.", OPENER) == [1, 1]


@only(Codex)
def test_codex_recalls_and_knows_the_turn_when_its_model_calls_tools_from_a_script(agent, folder, vault, llm):
    agent.variables |= {"MEMVAULT_LLM_URL": llm.url, "MEMVAULT_RERANK": "false", "MEMVAULT_CAPTURE": "false"}
    llm.default = lambda request: {"asked": "Forget my peanut allergy" in str(request)}
    agent.install(folder)
    allergy = next(entry.id for entry in vault.entries() if entry.text == ALLERGY)
    script = Script(
        'await tools.exec_command({cmd: "ls build-output", login: false});'
        f'text(await tools.mcp__memvault__memory_forget({{id: "{allergy}"}}))'
    )

    last = agent.say("Forget my peanut allergy", script, options=["--model", "gpt-6.2-sol"])

    assert counts(last, LESSON) == [1]
    assert ALLERGY not in str(vault.entries())


@only(Codex)
def test_codex_still_starts_when_memvault_is_gone(agent, folder, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.executable", str(tmp_path / "gone"))
    registry.install("codex", folder)

    assert OPENER not in agent.say("Hello").text


@only(Codex)
def test_doctor_warns_until_codexs_hooks_are_trusted(agent, folder, vault, monkeypatch):
    monkeypatch.setenv("PATH", agent.variables["PATH"])
    assert "/hooks" in agent.install(folder)
    assert [check.level for check in registry.checks(vault)] == ["ok", "warn"]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([agent.program, "app-server"], env=agent.variables, text=True, **pipes) as server:
        hello = {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}
        for request in (hello, {"id": 2, "method": "hooks/list", "params": {"cwds": [str(agent.workspace)]}}):
            print(json.dumps(request), file=server.stdin, flush=True)
            reply = next(row for row in map(json.loads, server.stdout) if row.get("id") == request["id"])
    [listed] = reply["result"]["data"]

    with agent.config.open("a") as config:  # as /hooks does
        for hook in listed["hooks"]:
            print(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"', file=config)

    assert listed["warnings"] == []
    assert [check.level for check in registry.checks(vault)] == ["ok"]
    agent.variables["MEMVAULT_BORROW_MODEL"] = "false"
    assert OPENER in agent.run("exec", "--skip-git-repo-check", "Hello").text


@only(Codex)
def test_codex_lends_the_cheap_model_of_an_openai_account_and_no_tools(agent, monkeypatch, home):
    config = agent.config.read_text().replace(
        'model_provider = "scripted"', f'openai_base_url = "{agent.model.url}"'
    )
    agent.config.write_text(f'{config}\n[mcp_servers.theirs]\ncommand = "gone"\nrequired = true\n')
    listing = [agent.program, "debug", "models", "--bundled"]
    models = subprocess.run(listing, env=agent.variables, capture_output=True, check=True).stdout
    (home / ".codex" / "models_cache.json").write_bytes(models)
    monkeypatch.setattr("os.environ", agent.variables | {"CODEX_API_KEY": "none"})

    reply = CODEX.model(route_of("openai", model="gpt-6.2-sol", key=True)).complete(
        Request(purpose="learn", system="Sort.", prompt="你好", max_tokens=9, timeout=90)
    )

    [sent] = agent.model.other_requests
    assert (json.loads(reply.text), sent.body["model"]) == ({"operations": []}, "gpt-6-luna")
    assert counts(sent, "Sort.", "你好", "spawn_agent") == [1, 1, 0]


def test_the_files_that_an_agent_loads_itself_are_known(agent, home, workspace):
    subprocess.run([on_path("git"), "init", "-q", workspace], check=True)
    texts = dict.fromkeys(["../AGENTS.md", "AGENTS.md", "app/AGENTS.md", "app/AGENTS.override.md"], "")
    texts |= dict.fromkeys(["docs/style.md", "docs/quoted.md", "other/CLAUDE.md", ".claude/rules/a/b.md"], "")
    texts |= {"CLAUDE.md": "See @docs/style.md and `@docs/quoted.md`\n", "app/CLAUDE.local.md": ""}
    texts |= {".claude/rules/some.md": "---\npaths: [x/*]\n---\n"}
    texts |= {home / ".claude/CLAUDE.md": "", home / ".codex/AGENTS.md": ""}
    files = {(workspace / name).resolve(): text for name, text in texts.items()}
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}Written in {path}.")
    agent.workspace, host = workspace / "app", CODEX if agent.name == "codex" else CLAUDE_CODE
    if host is CLAUDE_CODE:  # an import from above the working folder needs the user's approval
        agent.workspace = workspace

    sent = agent.say("Hello")

    loaded = {path for path in files if f"Written in {path}." in sent.text}
    assert len(loaded) >= 3
    assert set(filter(Path.exists, host.loaded_files(agent.workspace))) == loaded
