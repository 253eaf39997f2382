"""Whose account a borrowed call reaches, judged by what real Claude Code and Codex send. All keys are made up."""

import json
import os
from pathlib import Path

import pytest

from tests.hosts.helpers import fact, is_learning, learns
from tests.hosts.messages_model import Call
from tests.hosts.real_hook_hosts import ClaudeCode, Codex
from tests.hosts.responses_model import ResponsesModel
from tests.support.programs import eventually, memvault
from vault.hosts import registry
from vault.hosts.claude_code.model import ClaudeModel
from vault.hosts.codex import providers
from vault.hosts.runtime.command_model import UNSURE
from vault.learn.capture.turns import Turn
from vault.llm.routes import Route, may_show, read_route

BOAT = "These days my boat is moored at berth 14."
LEARNED = learns(fact("The boat is moored at berth 14", "my boat is moored at berth 14"))
KEY = "sk-ant-made-up-0123456789abcdefghij"
LOGIN = {"accessToken": "a-login", "refreshToken": "x", "expiresAt": 4e12, "scopes": ["user:inference"]}
ACCOUNT = {"accountUuid": "a-user", "organizationUuid": "a-team"}
PROFILE = (
    'model = "tiny"\nmodel_provider = "mine"\n[model_providers.mine]\nname = "Mine"\nbase_url = "{}/v1"\n'
)


@pytest.fixture
def claude(home, tmp_path, folder):
    with ClaudeCode(home, tmp_path) as agent:
        agent.model.aside = LEARNED
        agent.install(folder)
        yield agent


@pytest.fixture
def codex(home, tmp_path, folder):
    with Codex(home, tmp_path) as agent:
        agent.model.aside = LEARNED
        agent.install(folder)
        yield agent


def update(path, **values):
    path.write_text(json.dumps((json.loads(path.read_bytes()) if path.exists() else {}) | values))


def log_in(home):
    update(home / ".claude" / ".credentials.json", claudeAiOauth=LOGIN)
    update(home / ".claude.json", oauthAccount=ACCOUNT | {"emailAddress": "me@example.org"})


def queue_from_a_session(agent, vault, monkeypatch, model="claude-opus-5", **variables):
    """Queue a turn as a hook of an interactive session would, which has these variables besides the agent's."""
    transcript = agent.home / "session.jsonl"
    transcript.write_text(json.dumps({"type": "session-owner"} | ACCOUNT, separators=(",", ":")))
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", agent.variables | {"CLAUDECODE": "1"} | variables)
        route = str(ClaudeModel.session_route(transcript, model))
    vault.learning.keep(
        [Turn(session="s", time=vault.store.now(), user=BOAT, assistant="Noted.", route=route)]
    )


def learn(agent, vault, **variables):
    return memvault("learn", "--dir", vault.folder, env=agent.variables | variables, check=False)


def lessons(model):
    return [sent for sent in model.other_requests if is_learning(sent.text)]


def test_a_codex_profiles_turn_goes_only_to_that_profiles_provider(codex, vault, home):
    with ResponsesModel() as local:
        local.aside = LEARNED
        (home / ".codex" / "local.config.toml").write_text(PROFILE.format(local.url))
        codex.model, usual = local, codex.model

        codex.say(BOAT, options=["--profile", "local"])
        eventually(lambda: any(entry.cues for entry in vault.entries()) or not vault.learning.queued(), 90)
        codex.model = usual

    [turn] = vault.sessions.all()
    assert [sent.body["model"] for sent in lessons(local)] == ["tiny"]
    assert usual.other_requests == []
    assert not may_show(turn.route, str(providers.route_of("scripted")))


def test_of_two_accounts_under_one_name_the_sessions_own_pays(codex, vault, home):
    (home / ".codex" / "work.config.toml").write_text('[model_providers.scripted]\nenv_key = "WORK_KEY"\n')
    codex.variables["WORK_KEY"] = "for-work"

    codex.say(BOAT, options=["--profile", "work"])
    eventually(lambda: lessons(codex.model), 90)

    assert {sent.headers["authorization"] for sent in codex.model.other_requests} == {"Bearer for-work"}
    [transcript] = home.glob(".codex/sessions/**/*.jsonl")
    assert providers.session_route(transcript, "scripted", ["codex", "app-server"]).account == UNSURE


def test_with_a_key_from_the_command_line_codex_is_not_asked_and_the_user_is_told(codex, vault):
    codex.variables["WORK_KEY"] = "for-work"

    codex.say("Remember that I row on Sundays", options=["-c", 'model_providers.scripted.env_key="WORK_KEY"'])
    [failure] = eventually(vault.failures.all, 60)
    said = learn(codex, vault).stderr

    assert "not certain which provider and account" in failure.cause
    assert "Left for a session on the same account" in said
    assert eventually(lambda: "Sundays" in str(vault.entries()))
    assert codex.model.other_requests == []


def test_a_resumed_codex_session_has_the_provider_that_it_last_named(codex, home, tmp_path):
    (home / ".codex" / "local.config.toml").write_text(PROFILE.format("http://localhost:11434"))
    rows = [
        {"type": "session_meta", "payload": {"originator": "codex-tui", "model_provider": "scripted"}},
        {"type": "event_msg", "payload": {"thread_settings": {"model_provider_id": "mine"}}},
        {"type": "event_msg", "payload": {"text": '"thread_settings":{"model_provider_id":"openai"}'}},
    ]
    (transcript := tmp_path / "rollout.jsonl").write_text("\n".join(map(json.dumps, rows)))

    route = providers.session_route(transcript, "tiny", ["codex", "app-server"])

    assert (route.provider, route.is_local, route.choice["profile"]) == ("localhost:11434", True, "local")
    assert providers.session_route(None, "tiny", ["codex"]).account == UNSURE
    assert providers.session_route(transcript, "tiny", []).account == UNSURE
    assert read_route(registry.past_route("codex", "ollama")).is_local
    assert not read_route(registry.past_route("codex", "openai")).is_local


@pytest.mark.parametrize(
    ("answer", "is_in_settings", "paid_with"),
    [("rejected", False, "Bearer a-login"), ("rejected", True, "Bearer a-login"), ("approved", False, KEY)],
)
def test_a_key_is_billed_only_if_the_session_used_it(
    claude, vault, home, monkeypatch, answer, is_in_settings, paid_with
):
    claude.variables["ANTHROPIC_API_KEY"] = KEY
    log_in(home)
    update(home / ".claude.json", customApiKeyResponses={answer: [KEY[-20:]]})
    update(home / ".claude" / "settings.json", env={"ANTHROPIC_API_KEY": KEY} if is_in_settings else {})
    queue_from_a_session(claude, vault, monkeypatch)

    learn(claude, vault)

    headers = [sent.headers for sent in claude.model.other_requests]
    assert {sent.get("x-api-key") or sent["authorization"] for sent in headers} == {paid_with}
    assert ["haiku" in sent.body["model"] for sent in lessons(claude.model)] == [True]


@pytest.mark.parametrize("is_resumed", [False, True])
def test_a_turn_on_a_token_is_not_read_on_the_login_nor_the_other_way_round(claude, vault, home, is_resumed):
    del claude.variables["ANTHROPIC_API_KEY"]
    log_in(home)
    token = {"CLAUDE_CODE_OAUTH_TOKEN": "a-token"}
    claude.variables["MEMVAULT_BORROW_MODEL"] = "false"
    claude.say(BOAT)
    claude.variables |= token
    on_the_token = claude.say("I like rowing on the lake", resume=is_resumed)

    said = learn(claude, vault, MEMVAULT_BORROW_MODEL="true").stderr

    asked = claude.model.other_requests
    assert on_the_token.headers["authorization"] == "Bearer a-token"
    assert [read_route(turn.route).account == UNSURE for turn in vault.sessions.all()] == [False, True]
    assert ({sent.headers["authorization"] for sent in asked}, vault.learning.queued()) == (
        {"Bearer a-login"},
        1,
    )
    assert not any("rowing" in sent.text for sent in asked), said


def test_a_first_turn_on_the_login_can_have_its_request_judged_and_is_learned(claude, vault, home):
    del claude.variables["ANTHROPIC_API_KEY"]
    log_in(home)
    allergy = vault.add("Is allergic to peanuts", file="USER")
    forget = Call("mcp__memvault__memory_forget", {"id": allergy.id, "quote": "Forget my peanut allergy"})
    claude.model.aside = lambda sent: LEARNED(sent) if is_learning(sent.text) else {"asked": True}

    claude.say(f"Forget my peanut allergy. {BOAT}", forget)

    assert eventually(
        lambda: [entry.text for entry in vault.entries()] == ["The boat is moored at berth 14"], 60
    )
    assert vault.failures.all() == []


def test_where_haiku_is_not_allowed_nothing_is_asked_until_the_user_chooses(claude, vault, home, monkeypatch):
    update(home / ".claude" / "settings.json", availableModels=["opus", "sonnet"])
    queue_from_a_session(claude, vault, monkeypatch, CLAUDE_CODE_ENTRYPOINT="sdk-cli")

    learn(claude, vault)
    asked, [failure] = list(claude.model.other_requests), vault.failures.all()
    learn(claude, vault, MEMVAULT_HARNESS_MODEL="sonnet")

    assert (asked, "does not allow Haiku" in failure.cause, "harness_model" in failure.fix) == (
        [],
        True,
        True,
    )
    assert ["sonnet" in sent.body["model"] for sent in lessons(claude.model)] == [True]
    assert vault.failures.all() == []


def test_a_turn_waits_for_its_own_account_and_one_from_no_agent_for_the_user(claude, vault, monkeypatch):
    queue_from_a_session(claude, vault, monkeypatch, CLAUDE_CODE_ENTRYPOINT="sdk-cli", ANTHROPIC_API_KEY=KEY)
    others = {"dsh": str(Route(host="dsh", provider="deepseek", account="a")), "library": ""}
    vault.learning.keep(
        [Turn(session=n, time=1e9, user=f"I use {n} a lot", route=r) for n, r in others.items()]
    )

    claude.say("I like rowing on the lake")
    eventually(lambda: vault.learning.queued() == 3 and lessons(claude.model), 90)
    unasked = "".join(sent.text for sent in claude.model.other_requests)
    fixes = [failure.fix for failure in vault.failures.all()]
    learn(claude, vault)
    asked = "".join(sent.text for sent in claude.model.other_requests)
    learn(claude, vault, ANTHROPIC_API_KEY=KEY)

    words = ("rowing", "I use library", "berth 14.", "I use dsh")
    assert [word in unasked for word in words] == [True, False, False, False]
    assert [word in asked for word in words] == [True, True, False, False]
    assert fixes == ["Run `memvault learn`, or set llm_url."]
    assert [sent.headers["x-api-key"] for sent in lessons(claude.model) if BOAT in sent.text] == [KEY]


def test_a_projects_own_server_is_not_overruled_by_the_users_settings(claude, vault, home, tmp_path):
    with type(claude.model)() as usual:
        update(home / ".claude" / "settings.json", env={"ANTHROPIC_BASE_URL": usual.url})
        (tmp_path / ".claude").mkdir()
        update(
            tmp_path / ".claude" / "settings.json", env={"ANTHROPIC_BASE_URL": claude.model.url}, model="qwen"
        )

        claude.say(BOAT)
        eventually(lambda: "berth 14" in str(vault.entries()), 90)

    assert ([sent.body["model"] for sent in lessons(claude.model)], usual.other_requests) == (["qwen"], [])
    assert read_route(vault.sessions.all()[0].route).is_local


def test_with_no_claude_on_the_path_the_sessions_own_program_is_used(claude, vault, folder):
    Path(claude.variables["PATH"], "claude").unlink()
    assert "`claude` can't be found" in claude.install(folder)

    claude.say(BOAT)

    assert eventually(lambda: "berth 14" in str(vault.entries()), 90)
    assert "can't be found" not in claude.install(folder)


def test_the_program_that_an_editors_extension_keeps_is_found(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    program = (
        home / ".vscode/extensions/anthropic.claude-code-2.1.358-linux-x64/resources/native-binary/claude"
    )
    program.parent.mkdir(parents=True)
    program.touch(0o700)

    assert ClaudeModel.find_program() == str(program)


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_doctor_tells_whether_the_last_session_loaded_memvault(request, name, vault):
    agent = request.getfixturevalue(name)
    agent.variables["MEMVAULT_BORROW_MODEL"] = "false"
    without_hooks = ["--print", "--safe-mode"] if name == "claude" else ["exec", "--skip-git-repo-check"]

    agent.say("Hello")
    loaded = registry.checks(vault)[0]
    agent.run(*without_hooks, "Hello")
    ignored = registry.checks(vault)[0]

    assert (loaded.level, "a session last loaded it" in loaded.detail) == ("ok", True)
    assert (ignored.level, "did not load memvault" in ignored.detail) == ("warn", True)
