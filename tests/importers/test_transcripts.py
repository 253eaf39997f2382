"""Past sessions, from a database that Hermes wrote and a log that DSH wrote."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.hosts.messages_model import Call
from tests.hosts.real_dsh import installed
from tests.support.files import Hermes, all_bytes, texts
from tests.support.programs import memvault
from vault.errors import UnreadableFile
from vault.learn.capture import sessions
from vault.learn.capture.turns import Turn
from vault.people import person_id
from vault.system.compressed import zstd

HERMES_SESSIONS = """
from pathlib import Path
from hermes_state import SessionDB
store.add('memory', 'Staging listens on 3080')
db = SessionDB(Path('state.db').absolute())
db.create_session('s1', 'cli', cwd='/code/shop', system_prompt='SYSTEM')
def say(role, content, session='s1', **more): return db.append_message(session, role, content, **more)
say('user', '周五下午部署测试环境', api_content='INJECTED', timestamp=1700000000)
say('assistant', 'Checking', tool_calls=[{'id': '1'}])
say('tool', 'OUTPUT', tool_call_id='1')
say('assistant', 'Booked')
say('user', [{'type': 'text', 'text': 'my password: hunter2!'}, {'type': 'image_url', 'image_url': 'IMAGE'}])
say('assistant', 'Careful')
db.archive_and_compact('s1', [
    {'role': 'user', 'content': '[CONTEXT COMPACTION — REFERENCE ONLY] SUMMARY'},
    {'role': 'user', 'content': 'my password: hunter2!'}, {'role': 'assistant', 'content': 'Careful'}])
say('user', '[IMPORTANT: The user has invoked the "plan" skill. The full skill content is loaded below.]\\nBODY\\n'
    'The user has provided the following instruction alongside the skill invocation: the trip')
say('assistant', 'Planned')
db.rewind_to_message('s1', say('user', 'UNDONE'))
db.create_session('s2', 'subagent'); say('user', 'DELEGATED', 's2')
"""


def said(vault):
    return [(turn.user, turn.assistant) for turn in vault.sessions.all()]


def test_a_running_hermes_gives_its_memory_and_only_what_was_really_said(vault, bring, tmp_path):
    hermes = Hermes(tmp_path / "hermes #1")
    with hermes.start(f"{HERMES_SESSIONS}\nimport time; print(flush=True); time.sleep(120)") as process:
        try:
            process.stdout.readline()
            before = (hermes.home / "state.db").read_bytes()
            assert bring(hermes.home / "state.db", dry_run=True).turns == 3
            assert said(vault) == []
            memvault("import", hermes.home, "--dir", vault.folder)
        finally:
            process.kill()

    assert said(vault) == [
        ("周五下午部署测试环境", "Checking\n\nBooked"),
        ("my password: [secret hidden]", "Careful"),
        ("/plan the trip", "Planned"),
    ]
    turn = vault.sessions.search("部署")[0].turn
    assert (turn.session, turn.time, turn.workspace) == ("s1", 1_700_000_000, "/code/shop")
    assert (texts(vault), vault.learning.queued()) == (["Staging listens on 3080"], 0)
    assert [bring(hermes.home / "state.db", dry_run=dry).turns for dry in (True, False)] == [0, 0]
    assert (hermes.home / "state.db").read_bytes() == before


GATEWAY_SESSIONS = """
from pathlib import Path
from hermes_state import SessionDB
db = SessionDB(Path('state.db').absolute())
def talk(session, source, text, role='user', **origin):
    db.create_session(session, source, **origin); db.append_message(session, role, text)
talk('s1', 'cli', 'my salary is 91k', role='user ')
talk('s2', 'telegram', 'my salary is 40k <private>9k</private>', user_id='101', chat_id='101', chat_type='dm')
talk('s3', 'telegram', 'salary day is Friday', user_id='101', chat_id='-7', chat_type='group')
talk('s4', 'telegram', 'Off the record: my salary is 50k', user_id='202', chat_id='202', chat_type='dm')
talk('s5', 'api_server', 'what salary?')
"""


def test_a_gateways_people_stay_apart(vault, bring, tmp_path):
    hermes = Hermes(tmp_path / "hermes")
    hermes.run(GATEWAY_SESSIONS)

    bring(hermes.home / "state.db")

    def readable(**who):
        return {hit.turn.user for hit in vault.sessions.search("salary", situation=vault.situation(**who))}

    assert readable() == {"my salary is 91k"}
    assert readable(person="telegram-101") == {"my salary is 40k", "salary day is Friday"}
    assert readable(person="telegram-101", chat=person_id("telegram", "-7")) == {"salary day is Friday"}
    assert (readable(person="telegram-202"), vault.sessions.count()) == (set(), 4)


def test_a_forgotten_session_is_not_imported_again(vault, log, bring):
    bring(path := log("s", exchange("one")))
    vault.sessions.forget("s")

    assert [bring(path, dry_run=dry).turns for dry in (True, False)] == [0, 0]


def test_a_database_of_another_program_is_refused(bring, tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.sqlite")) as database:
        database.execute("CREATE TABLE things (name)")

    with pytest.raises(UnreadableFile, match="not Hermes's"):
        bring(tmp_path / "other.sqlite")


def test_a_log_written_by_dsh_gives_the_turn_without_what_was_injected(vault, open_vault, bring, tmp_path):
    with installed(tmp_path, MEMVAULT_EMBEDDINGS="off", MEMVAULT_COLD_START_TIMEOUT="60") as dsh:
        dsh.write("USER.md", "Is called Kim")
        dsh.model.steps[:] = [Call("read", {"file_path": "missing.txt"}), "On Friday."]
        dsh.headless("什么时候部署?")
    assert "Is called Kim" in dsh.model.agent_requests[0].text
    before = all_bytes(dsh.home / "sessions")

    bring(dsh.home)

    [turn] = vault.sessions.all()
    assert (turn.user, turn.assistant) == ("什么时候部署?", "On Friday.")
    assert (turn.session, turn.workspace) == (dsh.model.agent_requests[0].session, str(dsh.project.resolve()))
    assert all_bytes(dsh.home / "sessions") == before
    captured_live = open_vault(dsh.vault)
    assert (bring(dsh.home, captured_live).turns, captured_live.sessions.count()) == (0, 1)


def exchange(name, time=1000):
    def message(text):
        return {"id": text, "content": [{"type": "text", "text": text}], "source": {"kind": "user"}}

    return [
        {"type": "user/message", "time": time, "data": message(f"{name}?")},
        {"type": "assistant/message", "time": time, "data": {"message": message(f"{name}!")}},
    ]


@pytest.fixture
def log(tmp_path):
    """Writes a session log as DSH does, one frame for each line."""

    def write_log(name, events, **header):
        path = tmp_path / "sessions" / "--w--" / name / "session.v4.jsonl.zstd"
        path.parent.mkdir(parents=True)
        lines = [{"type": "session", "id": name, "cwd": "/w"} | header, *events]
        path.write_bytes(b"".join(zstd.compress(json.dumps(line).encode() + b"\n") for line in lines))
        return path

    return write_log


def test_a_fork_counts_once_and_a_subagent_not_at_all(vault, log, bring, tmp_path):
    log("a-fork", exchange("one") + exchange("two"), createdAt=2, parentSession="parent")
    log("parent", exchange("one"), createdAt=1)
    log("helper", exchange("task"), origin="subagent")

    bring(tmp_path / "sessions")

    assert [(turn.session, turn.user) for turn in vault.sessions.all()] == [
        ("parent", "one?"),
        ("a-fork", "two?"),
    ]


@pytest.mark.parametrize(("damage", "failures"), [(zstd.compress(b"x" * 99)[:9], 0), (b"not a frame", 1)])
def test_a_log_that_ends_badly_gives_the_turns_before_that(vault, log, bring, damage, failures):
    path = log("s", exchange("one"))
    path.write_bytes(path.read_bytes() + damage)

    result = bring(path)

    assert (said(vault), len(result.failures)) == ([("one?", "one!")], failures)


def test_too_many_turns_never_push_out_the_vaults_own(vault, log, bring, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_TURNS", 2)
    vault.sessions.add([Turn(session="mine", user="mine")])
    path = log("s", exchange("old", 1000) + exchange("new", 2000))

    result = bring(path)

    assert (said(vault), "oldest were left out" in result.remarks[0]) == (
        [("mine", ""), ("new?", "new!")],
        True,
    )
    assert bring(path).turns == 0
