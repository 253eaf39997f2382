"""Turns wait durably, are learned from once, and survive a model or a file that fails."""

import os
import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest

from tests.learn.talk import DAY, NOTHING, add, asked, drain, learned, reply, teach, turn
from tests.support.files import all_bytes, bound_by_modes, texts
from tests.support.programs import MEMVAULT, eventually
from tests.support.scripted_model import Raw, completion
from vault import InvalidInput, UnreadableFile, WriteFailed, load_settings
from vault.learn.capture import queue
from vault.learn.schedule import MAX_ATTEMPTS

TEA = add("Drinks green tea", "I drink green tea")


def heard(llm):
    return [[shown["user"] for shown in asked(request)["turns"]] for request in llm.requests]


def test_capturing_calls_no_model_and_the_next_start_drains_what_was_left(vault, llm, open_vault, clock):
    vault.learning.capture(turn("I drink green tea"))
    vault.close()
    assert llm.requests == []
    llm.say(reply(TEA))

    restarted = open_vault(clock=clock)
    restarted.learning.drain()

    assert texts(restarted) == ["Drinks green tea"]
    assert restarted.learning.seconds_until_due() is None


def test_turns_within_the_cooldown_are_batched_by_session(vault, llm, clock):
    llm.default = NOTHING
    vault.learning.capture(turn("one"), session="a")
    vault.learning.drain()
    for text, session in (("two", "a"), ("other", "b"), ("three", "a")):
        vault.learning.capture(turn(text), session=session)
        assert vault.learning.drain().turns == 0
    assert 299 < vault.learning.seconds_until_due() <= 300

    clock.skip(300)
    vault.learning.drain()

    assert heard(llm) == [["one"], ["two", "three"], ["other"]]


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "   ",
        "Nothing to add!",
        "{}",
        completion('{"operations": [{"op": "ad', "length"),
        Raw(401, "who?"),
    ],
    ids=["empty", "blank", "not JSON", "wrong JSON", "cut short", "refused"],
)
def test_a_turn_that_fails_outright_stays_queued_and_nothing_is_stored_from_it(vault, llm, answer):
    llm.say(answer, reply(TEA))
    vault.learning.capture(turn("I drink green tea"))

    report = drain(vault)
    assert (texts(vault), report.waiting, len(report.problems)) == ([], 1, 1)

    drain(vault)
    assert (texts(vault), vault.learning.queued()) == (["Drinks green tea"], 0)


def test_a_model_that_copies_the_form_that_it_was_shown_has_not_answered(vault, llm):
    """SmolLM2-135M-Instruct does this."""
    llm.say(lambda request: request["messages"][0]["content"].partition("in this form:")[2])
    vault.learning.capture(turn("Hmm... I drink green tea"))

    drain(vault)

    assert (vault.log(), vault.learning.queued()) == ([], 1)


def test_retries_back_off_and_stop_until_the_model_is_seen_to_work(vault, llm, clock):
    llm.default = "no"
    vault.learning.capture(turn("stubborn"))
    waits = []
    while (wait := vault.learning.seconds_until_due()) is not None:
        waits.append(round(wait))
        clock.skip(wait)
        vault.learning.drain()
    clock.skip(DAY)
    drain(vault)
    assert (waits, len(llm.requests), vault.learning.queued()) == ([0, 60, 300, 1_800, 7_200], 5, 1)

    llm.default = NOTHING
    vault.learning.capture(turn("fresh"))
    drain(vault)

    assert heard(llm)[5:] == [["fresh"], ["stubborn"]]


def test_a_turn_that_the_model_chokes_on_costs_only_itself_and_a_bounded_number_of_calls(vault, llm):
    llm.default = lambda request: "no" if "poison" in str(request) else NOTHING
    vault.learning.capture(turn("poison") + turn("fine"))

    for number in range(20):
        vault.learning.capture(turn(f"later {number}"), session=f"other {number}")
        drain(vault)

    assert vault.learning.queued() == 1
    assert sum("poison" in prompt for prompt in llm.prompts) == MAX_ATTEMPTS


def test_a_memory_file_that_cant_be_written_does_not_keep_the_model_busy(vault, llm, folder):
    (folder / "MEMORY.md").write_bytes("Café".encode("cp1252"))
    llm.default = reply(TEA)
    vault.learning.capture(turn("I drink green tea"))

    problems = [drain(vault).problems for _ in range(10)]

    assert "MEMORY.md" in problems[0][0]
    assert (len(llm.requests), vault.learning.queued()) == (5, 1)


def test_each_turn_is_learned_from_once_when_several_processes_drain(llm, open_vault, folder):
    vault = open_vault()
    llm.default = NOTHING
    for number in range(12):
        vault.learning.capture(turn(f"line {number}"), session=str(number))

    command = [*MEMVAULT, "learn", "--dir", str(folder)]
    for process in [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(3)]:
        process.wait(120)

    assert heard(llm) == [[f"line {number}"] for number in range(12)]


def test_a_process_killed_while_the_model_answers_loses_no_turn(llm, open_vault, folder):
    vault = open_vault(settings=load_settings(learn_cooldown=0))
    llm.say(llm.hang, reply(TEA))
    vault.learning.capture(turn("I drink green tea"))
    with subprocess.Popen([*MEMVAULT, "learn", "--dir", str(folder)]) as process:
        eventually(lambda: llm.requests, 60)
        vault.learning.capture(turn("captured meanwhile"))
        assert "Another program" in vault.learning.drain().problems[0]
        assert vault.learning.seconds_until_due() > 1
        process.kill()

    drain(vault)

    assert (texts(vault), vault.learning.queued()) == (["Drinks green tea"], 0)


def test_threads_can_capture_together(bare):
    threads = [threading.Thread(target=bare.learning.capture, args=[turn(f"line {n}")]) for n in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert bare.learning.queued() == bare.sessions.count() == 8


def test_the_queue_is_bounded_and_keeps_the_latest(vault, llm, monkeypatch):
    monkeypatch.setattr(queue, "MAX_QUEUED", 3)
    llm.default = NOTHING
    for number in range(5):
        vault.learning.capture(turn(f"line {number}"))

    drain(vault)

    assert heard(llm) == [["line 2", "line 3", "line 4"]]


def test_a_long_transcript_does_not_push_captured_turns_out_of_the_queue(bare):
    bare.learning.capture(turn("Remember that bins go out on Tuesday"))
    bare.learning.learn([message for number in range(queue.MAX_QUEUED) for message in turn(f"line {number}")])

    drain(bare)

    assert texts(bare) == ["bins go out on Tuesday"]


def test_capture_can_be_switched_off(open_vault, folder):
    vault = open_vault(settings=load_settings(capture=False))

    vault.learning.capture(turn("Remember that I drink green tea"))

    assert not any(b"green tea" in data for data in all_bytes(folder).values())


def test_with_no_model_an_explicit_request_is_stored_and_other_turns_wait(bare):
    bare.learning.capture(
        turn("Remember that I take the 7:40 ferry.") + turn("请记住：周五下午部署测试环境。")
    )
    bare.learning.capture(turn("I drink green tea"))

    assert bare.learning.drain().needs_model

    stored = [(entry.file, entry.text, entry.requested) for entry in bare.entries()]
    assert stored == [("USER", "I take the 7:40 ferry", True), ("MEMORY", "周五下午部署测试环境", True)]
    assert bare.learning.queued() == 1
    assert bare.learning.seconds_until_due() > 1


def test_an_explicit_request_that_was_undone_is_not_stored_again(vault, llm):
    llm.say("no", NOTHING)
    vault.learning.capture(turn("Remember that bins go out on Tuesday"))
    drain(vault)
    vault.undo()

    assert drain(vault).turns == 1
    assert texts(vault) == []


def test_an_explicit_request_is_stored_once_whoever_takes_it_up(vault, llm):
    teach(vault, llm, turn("Remember that I drink green tea"), TEA | {"importance": 1})
    teach(vault, llm, turn("Remember that bins go out on Tuesday"))
    learned(vault, "Takes the 7:40 ferry", source="dsh")
    teach(vault, llm, turn("Remember that I take the 7:40 ferry to town"))

    assert texts(vault) == ["Drinks green tea", "bins go out on Tuesday", "Takes the 7:40 ferry"]
    assert vault.entries()[0].requested


def test_an_explicit_request_for_a_secret_is_not_stored(bare):
    bare.learning.capture(turn("Remember that my password is hunter2!x"))

    assert len(drain(bare).dropped) == 1
    assert texts(bare) == []


@pytest.mark.parametrize("messages", [["hello"], [{"content": "x"}], [{"role": "user", "content": 7}]])
def test_malformed_messages_are_refused(bare, messages):
    with pytest.raises(InvalidInput, match="essage 1"):
        bare.learning.capture(messages)


@pytest.fixture
def path(bare, folder):
    bare.learning.capture(turn("first"))
    return folder / ".memvault" / "learning.db"


def test_a_deleted_database_is_made_again(bare, path):
    assert bare.sessions.search("first")
    path.unlink()
    assert bare.learning.queued() == 0

    bare.learning.capture(turn("second"))

    assert [hit.turn.user for hit in bare.sessions.search("first second")] == ["second"]
    assert os.name == "nt" or path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("kept", [0, 4_096], ids=["whole", "after the first page"])
def test_a_corrupt_database_is_kept_aside(bare, path, kept):
    data = path.read_bytes()
    path.write_bytes(data[:kept] + b"\xff" * (len(data) - kept))
    assert (bare.learning.queued(), bare.sessions.search("first")) == (0, [])

    bare.learning.capture(turn("second"))

    assert bare.learning.queued() == 1
    assert len(list((path.parent / "aside").glob("*learning.db"))) == 1


def test_a_database_from_a_newer_version_is_left_alone(bare, path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    before = path.read_bytes()

    with pytest.raises(UnreadableFile, match="newer memvault"):
        bare.learning.capture(turn("second"))
    assert path.read_bytes() == before


def test_a_database_that_cant_be_opened_gives_a_clear_error_and_memory_still_works(bare, path):
    path.unlink()
    path.mkdir()

    with pytest.raises(WriteFailed, match=r"Can't write .*learning\.db"):
        bare.learning.capture(turn("second"))
    bare.add("Still works")
    assert (bare.stats().entries, bare.learning.consolidation_due()) == (1, False)


def test_a_read_only_database_can_still_be_searched(bare, path):
    path.chmod(0o400)
    path.parent.chmod(0o500)
    try:
        with bound_by_modes():
            assert bare.sessions.search("first")
            with pytest.raises(WriteFailed):
                bare.learning.capture(turn("second"))
    finally:
        path.parent.chmod(0o700)
