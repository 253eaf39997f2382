"""The old transcripts of Claude Code and Codex, from rows that the real programs wrote."""

import json
import os

import pytest

from bench.transcripts import WORKSPACE, rows_of, write_home
from tests.learn.talk import holders
from tests.support.programs import memvault
from vault import load_settings
from vault.importers.merge import merge
from vault.importers.places import usual_stores
from vault.importers.sources import read_sources
from vault.learn.capture.turns import Turn
from vault.llm.routes import read_route
from vault.system.compressed import zstd

CLAUDE = ".claude/projects/-srv-code-shop"
CODEX = ".codex/sessions/2027/01/02"
SESSION = json.loads(rows_of("history")[0])["sessionId"]
SAID_TO_CLAUDE = [
    "Write the refund module",
    "/ship Remember that we tag on Thursdays",
    "Remember that I row on Sundays",
    "Clean up\n\nnever force push here",
    "Pick a db\n\n> Which database?\nSQLite",
    "Look at lib",
    "Think long\n\nand be brief",
    "Think again",
    "/plan Move to the new API",
]


@pytest.fixture(autouse=True)
def by_keyword(home, monkeypatch):
    monkeypatch.setenv("MEMVAULT_EMBEDDINGS", "off")


@pytest.fixture
def put(home):
    """Writes a real transcript below the home, with some texts replaced."""

    def put_one(rows, name, *replacements, end="\n"):
        text = "\n".join(rows_of(rows)) + end
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new)
        (path := home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(zstd.compress(text.encode()) if name.endswith(".zst") else text.encode())
        return path

    return put_one


def bring_all(vault, **options):
    return merge(vault, read_sources(vault, usual_stores()), **options).sources


def said(vault):
    return [turn.user for turn in vault.sessions.all()]


def test_claude_codes_turns_keep_their_date_agent_branch_and_project(vault, put):
    put("claude-code", f"{CLAUDE}/{SESSION}.jsonl")
    put("history", ".claude/history.jsonl")

    assert [source.turns for source in bring_all(vault, dry_run=True)] == [9, 0]
    assert [(source.turns, source.remarks) for source in bring_all(vault)] == [(9, []), (0, [])]

    turns = vault.sessions.all()
    assert said(vault) == SAID_TO_CLAUDE
    settings = {(turn.session, turn.agent, turn.branch, turn.workspace) for turn in turns}
    assert settings == {(SESSION, "claude-code", "refunds", WORKSPACE)}
    assert [turn.user for turn in turns if turn.interrupted] == [
        "Remember that I row on Sundays",
        "Think again",
    ]
    assert (turns[0].assistant, turns[0].files) == ("Writing it.\n\nFirst done.", ("refund.ts",))
    assert 1_798_886_588 < turns[0].time < 1_798_886_590
    assert [source.turns for source in bring_all(vault)] == [0, 0]
    assert vault.learning.queued() == 0


@pytest.mark.parametrize("names", [["a.jsonl"], ["a.jsonl.zst"], ["a.jsonl", "a.jsonl.zst"]])
def test_codexs_turns_come_once_from_a_plain_or_a_compressed_file(vault, put, names):
    for name in names:
        put("codex", f"{CODEX}/rollout-{name}")

    bring_all(vault)

    assert [(turn.said, turn.interrupted) for turn in vault.sessions.all()] == [
        ("Write the refund module", False),
        ("Remember that I row on Sundays", True),
        ("Clean up", True),
        ("never remove build", False),
        ("Move to the new API\nSQLite\nit is only a demo", False),
    ]
    first = vault.sessions.all()[0]
    assert (first.agent, first.branch, first.files) == ("codex", "refunds", ("refund.ts",))


def test_an_older_codex_that_does_not_say_whose_a_message_is(vault, put):
    path = put("codex", f"{CODEX}/rollout-a.jsonl")
    rows = [row for row in rows_of("codex") if "«" not in row or "session_meta" in row]
    text = "\n".join(rows).replace("content_item_kinds", "x").replace('"task_started"', '"x"')
    path.write_text(text.replace("Clean up", "<environment_context>\\n</environment_context>"))

    bring_all(vault)

    assert [turn.said.split("\n")[0] for turn in vault.sessions.all()] == [
        "Write the refund module",
        "Remember that I row on Sundays",
        "never remove build",
        "Move to the new API",
    ]


def test_with_no_model_they_are_searchable_and_open_the_next_session(vault, put):
    put("claude-code", f"{CLAUDE}/{SESSION}.jsonl", ("Planned.", "Still to do: refund.ts"))

    bring_all(vault)

    assert vault.sessions.search("force push")[0].turn.user.startswith("Clean up")
    assert "Still to do: refund.ts" in vault.opener(workspace=WORKSPACE)
    assert "refund.ts" not in vault.opener(workspace="/srv/code/blog")


def test_scripts_subagents_and_a_forks_copies_are_left_out(vault, put):
    parent = put("claude-code", f"{CLAUDE}/{SESSION}.jsonl")
    os.utime(parent, (1, 1))
    fork = [(SESSION, "fork"), ("Move to the new API", "Try another way"), ("301a5298", "aaaaaaaa")]
    put("claude-code", f"{CLAUDE}/fork.jsonl", *fork)
    put("claude-code", f"{CLAUDE}/script.jsonl", (SESSION, "script"), ('"cli"', '"sdk-cli"'))
    put("claude-code", f"{CLAUDE}/agent-1.jsonl", ("Clean up", "Sub task"))
    put("claude-code", f"{CLAUDE}/{SESSION}/subagents/agent-2.jsonl", ("Clean up", "Sub task"))
    put("codex", f"{CODEX}/rollout-exec.jsonl", ('"source":"cli"', '"source":"exec"'))
    put("codex", f"{CODEX}/rollout-sub.jsonl", ('"thread_source":"user"', '"thread_source":"subagent"'))

    claude, codex = bring_all(vault)

    assert said(vault) == [*SAID_TO_CLAUDE, "/plan Try another way"]
    assert claude.remarks == ["Left out: 1 session of a script or a subagent."]
    assert codex.remarks == ["Left out: 2 sessions of a script or a subagent."]
    parent.unlink()
    assert sum(source.turns for source in bring_all(vault)) == 0


def test_odd_rows_are_passed_over_and_counted(vault, put):
    odd = '\n{"type":"hologram"}\n[1]\n{"type":"user","message":7}\n{"type":"user","message":{"content":"cut'
    put("claude-code", f"{CLAUDE}/{SESSION}.jsonl", ("Look at lib", "Look \\ud83d"), end=odd)
    cut = put("codex", f"{CODEX}/rollout-a.jsonl.zst")
    cut.write_bytes(cut.read_bytes() + zstd.compress(b'{"type":"event_msg"}\n' * 9)[:-9])

    claude, codex = bring_all(vault)

    assert (claude.turns, claude.remarks) == (9, ["Left out: 4 rows that are unknown, damaged or cut short."])
    assert (codex.turns, codex.failures, len(codex.remarks)) == (5, [], 1)
    assert "Look \ufffd" in said(vault)


def test_the_history_stands_in_for_a_transcript_that_has_expired(vault, put):
    put("history", ".claude/history.jsonl")

    assert [source.turns for source in bring_all(vault)] == [10]
    assert "/ship Remember that we tag on Thursdays" in said(vault)
    assert "/model haiku" not in said(vault)
    assert [source.turns for source in bring_all(vault)] == [0]


@pytest.mark.parametrize("erased", ["turn", "session", "all"])
def test_what_was_erased_comes_back_neither_by_a_fork_nor_by_the_history(vault, put, folder, erased):
    transcript = put("claude-code", f"{CLAUDE}/{SESSION}.jsonl")
    put("history", ".claude/history.jsonl")
    bring_all(vault)
    names = {"turn": vault.sessions.search("Sundays")[0].turn.id, "session": SESSION}
    vault.sessions.forget(names[erased]) if erased in names else vault.sessions.erase()

    bring_all(vault)
    transcript.unlink()
    put("claude-code", f"{CLAUDE}/fork.jsonl", (SESSION, "fork"))
    bring_all(vault)

    assert holders(folder, "Sundays") == []


def test_a_turn_that_was_captured_live_does_not_come_again(open_vault, put):
    vault = open_vault(clock=lambda: 1_798_886_600)
    vault.learning.keep([Turn(session=SESSION, user="Write the refund module", assistant="First done.")])
    put("claude-code", f"{CLAUDE}/{SESSION}.jsonl")

    bring_all(vault)

    assert sorted(said(vault)) == sorted(SAID_TO_CLAUDE)


def test_the_gate_masking_and_purges_apply(open_vault, put, folder):
    vault = open_vault(settings=load_settings(no_capture=["/srv/code/client"]))
    vault.forget(vault.add("I row on Sundays").id, purge=True)
    put(
        "claude-code",
        f"{CLAUDE}/{SESSION}.jsonl",
        ("Look at lib", "Off the record: a quokka"),
        ("Pick a db", "Pick <private>a quokka</private>"),
        ("Picked.", "Picked. Nice quokka!"),
        ("Think long", "Use DB_PASSWORD=quokka_2024x"),
        ("Think again", '<memvault-memory kind=\\"opener\\">quokka</memvault-memory>Think'),
    )
    put("codex", f"{CODEX}/rollout-a.jsonl", (WORKSPACE, "/srv/code/client/app"), ("Fine.", "quokka"))
    put(
        "codex",
        f"{CODEX}/rollout-b.jsonl",
        ("01a2", "02a2"),
        ("Fine.", "quokka"),
        ("Clean up", "Don't save this chat"),
    )

    bring_all(vault)

    assert (vault.sessions.count(), holders(folder, "quokka"), holders(folder, "Sundays")) == (7, [], [])


@pytest.mark.parametrize("name", [".claude", ".claude/projects", CLAUDE, f"{CLAUDE}/{SESSION}.jsonl"])
def test_the_command_takes_a_home_a_folder_or_a_file(vault, put, home, folder, name):
    put("claude-code", f"{CLAUDE}/{SESSION}.jsonl")

    output = memvault("import", home / name, "--dir", folder).stdout

    assert ("added 9 past turns" in output, "learn --past" in output) == (True, True)


def test_learn_takes_an_agents_transcript_even_of_a_script(vault, put, folder):
    path = put("codex", "rollout-a.jsonl.zst", ('"source":"cli"', '"source":"exec"'))

    memvault("learn", path, "--dir", folder)

    assert [entry.text for entry in vault.entries()] == ["I row on Sundays"]
    assert {(turn.agent, turn.workspace) for turn in vault.sessions.all()} == {("codex", WORKSPACE)}


def test_the_benchs_transcripts_are_read_whole(vault, home):
    write_home(home, 1, 1_800_000_000)

    assert [(source.turns, source.remarks) for source in bring_all(vault)] == [(20, [])] * 2


def test_the_offer_of_old_sessions_does_not_bring_claude_codes_own_memory(vault, put, folder):
    transcript = put("claude-code", f"{CLAUDE}/{SESSION}.jsonl")
    (transcript.parent / "memory").mkdir()
    (transcript.parent / "memory" / "MEMORY.md").write_text("- Uses pnpm\n")

    memvault("learn", "--past", "30", "--yes", "--dir", folder)

    assert (vault.sessions.count(), vault.entries()) == (9, [])


@pytest.mark.parametrize(("login", "is_todays"), [("mine", True), ("my-employers", False)])
def test_a_session_on_another_login_is_not_taken_for_todays(vault, put, home, login, is_todays):
    (home / ".claude.json").write_text(json.dumps({"oauthAccount": {"accountUuid": "mine"}}))
    path = put("claude-code", f"{CLAUDE}/{SESSION}.jsonl", ("customEndpoint", "firstParty"))
    path.write_text(f"{json.dumps({'type': 'session-owner', 'accountUuid': login})}\n{path.read_text()}")
    (path.parent / "memory").mkdir()

    [source] = bring_all(vault)

    assert (source.turns, source.remarks) == (9, [])
    assert {read_route(turn.route).provider == "anthropic" for turn in vault.sessions.all()} == {is_todays}
