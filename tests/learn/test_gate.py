"""What is off the record, private or under `no_capture` reaches no later step, and no file."""

import subprocess

import pytest

from tests.learn.talk import holders, turn
from vault import load_settings
from vault.learn.capture.turns import Turn
from vault.situation import ToolRun


def step(vault, key, said="", **known):
    return vault.gate.screen(vault.situation(session="s", turn=key, said=said, **known))


def end(vault, key, user, assistant="Done.", **known):
    return vault.learning.keep([Turn(session="s", key=key, user=user, assistant=assistant, **known)])


def kept(vault):
    return [one.user for one in vault.sessions.all()]


@pytest.mark.parametrize(
    "message",
    [
        "Don't log this, it is too noisy",
        "Don't keep this one, revert it",
        "Don't store this, compute it on the fly",
        "Don't save this, just print it",
        "Don't save this session in Redis",
        "Don't record this. Mock it",
        "Don't save this session, it expires anyway",
        "Off-the-record messaging is a protocol: explain it",
        "不要记录，日志太多了",
        "Put the id back on the record type",
        "Summarise:\n> Don't save this conversation.",
    ],
)
def test_a_request_about_the_work_is_an_ordinary_turn(bare, message):
    assert not step(bare, "1", message).off_the_record
    assert end(bare, "1", message) == 1


def test_every_step_of_a_turn_that_is_off_the_record_is_flagged_in_any_process(bare, open_vault):
    assert step(bare, "1", "Off the record: I own a quokka").confidential

    assert step(open_vault(), "1", work=(ToolRun("Bash", "feed quokka"),)).off_the_record
    following = step(open_vault(), "2", "Fix the build", before="A quokka!")

    assert (following.off_the_record, following.confidential, following.before) == (False, False, "")


def test_a_reply_is_context_again_once_an_ordinary_turn_has_had_its_answer(bare):
    end(bare, "1", "Off the record: I own a quokka", "A quokka!")
    step(bare, "2", "Wait")
    end(bare, "2", "Wait", "", interrupted=True)
    assert step(bare, "3", "Fix the build", before="A quokka!").before == ""

    end(bare, "3", "Fix the build", "Fixed.")

    assert step(bare, "4", "Thanks", before="Fixed.").before == "Fixed."


def test_private_words_stay_out_of_later_steps_and_replies(bare, folder):
    first = step(bare, "1", "Book a vet <private>for my quokka</private>")
    assert (first.said, first.confidential) == ("Book a vet", False)
    assert step(bare, "1", work=(ToolRun("Bash", "vet --book"),)).confidential
    end(bare, "1", "Book a vet <private>for my quokka</private>", "Booked.")

    step(bare, "2", "When?")
    assert step(bare, "2", work=(ToolRun("Bash", "vet quokka"),)).confidential
    end(bare, "2", "When?", "At nine. Bring the quokka.")

    assert step(bare, "3", "Good", before="At nine. Bring the quokka.").before == "At nine."
    assert holders(folder, "quokka") == []


@pytest.mark.parametrize(
    "wish", ["Don't save this conversation", "Thanks. This whole chat is off the record.", "不要保存这次对话"]
)
def test_none_of_a_session_is_kept_until_the_user_says_otherwise(bare, open_vault, clock, folder, wish):
    bare.learning.capture(turn("Hello"), session="other")
    end(bare, "1", "I own a quokka")

    end(bare, "2", wish)
    later = open_vault(clock=clock)
    assert step(later, "3", "The quokka is ill").off_the_record
    end(later, "3", "The quokka is ill")
    assert (kept(bare), bare.learning.queued(), holders(folder, "quokka")) == (["Hello"], 1, [])

    assert not step(later, "4", "OK, back on the record. Fix it").off_the_record
    end(later, "4", "OK, back on the record. Fix it")
    end(later, "5", "And test it")

    assert kept(bare) == ["Hello", "OK, back on the record. Fix it", "And test it"]
    assert bare.sessions.add([Turn(session="s", time=1, user="The quokka is ill")]) == 0


def test_one_person_cannot_take_another_off_the_record(bare):
    end(bare, "1", "Hello", person="1")

    end(bare, "2", "Don't save this conversation", person="2")

    assert (end(bare, "3", "Hello again", person="1"), bare.sessions.count()) == (1, 2)


def test_an_old_session_that_asked_not_to_be_saved_is_left_out_whole(bare):
    said = ["I own a quokka", "Please don't save this chat.", "It is ill"]

    assert bare.sessions.add(Turn(session="old", time=n, user=text) for n, text in enumerate(said)) == 0


def test_no_capture_follows_a_repository_into_its_other_checkouts(open_vault, tmp_path):
    def git(*arguments):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", *arguments], check=True)

    shop, other = tmp_path / "clients" / "shop", tmp_path / "other"
    for repository in (shop, other):
        git("init", "-q", repository)
        git("-C", repository, "commit", "-qm", "First", "--allow-empty")
        git("-C", repository, "worktree", "add", "-q", tmp_path / f"{repository.name}-fix")
    vault = open_vault(settings=load_settings(no_capture=[str(shop.parent), str(other / "hr")]))
    folders = [tmp_path / "shop-fix", f"\\\\?\\{shop}", tmp_path / "other-fix/hr", tmp_path / "other-fix"]

    assert [end(vault, str(f), "Hello", workspace=str(f)) for f in folders] == [0, 0, 0, 1]
    assert step(vault, "1", "Hello", workspace=folders[0]).confidential
    assert end(vault, "2", "Edit it", workspace=str(other), files=(str(shop / "a.py"),)) == 0
    assert vault.sessions.all()[0].branch == "other-fix"


def test_the_librarys_recall_shows_a_model_nothing_that_is_off_the_record(vault, llm):
    for number in range(4):
        vault.add(f"The quokka number {number} eats leaves")
    llm.default = {"relevant": []}
    vault.recall("What does a quokka eat? <private>wombat</private>")
    asked = len(llm.requests)

    vault.recall("Off the record: what does a quokka eat?")

    assert len(llm.requests) == asked > 0
    assert "wombat" not in "".join(llm.prompts)


def test_a_turn_is_captured_once_and_not_again_after_it_was_erased(bare):
    assert [end(bare, "1", "Go on") for _ in range(2)] == [1, 0]

    bare.sessions.forget(bare.sessions.all()[0].id)

    assert (end(bare, "1", "Go on"), end(bare, "2", "Go on")) == (0, 1)


def test_one_of_three_identical_turns_is_erased_alone(bare):
    bare.learning.capture(turn("Go on") * 3, session="live")
    bare.sessions.add([Turn(session="old", user="Go on")] * 3)

    for session in ("live", "old"):
        assert bare.sessions.forget(bare.sessions.turns(session)[1].id) == 1

    assert (bare.sessions.count(), bare.learning.queued()) == (4, 2)


def test_a_name_in_brackets_is_a_person_only_in_a_shared_chat(bare):
    bare.learning.capture(turn("[Urgent] Hello"), session="mine")
    bare.learning.capture(turn("[Petra] Hello") + turn("[Sam] Hello"), session="group")
    bare.learning.learn(turn("[Petra] Good night") + turn("[Petra] Goodbye"))

    assert [one.person for one in bare.sessions.all()] == ["", "Petra", "Sam", "Petra", "Petra"]


def test_a_lone_label_in_a_transcript_leaves_the_request_the_owners(bare):
    bare.learning.learn(turn("Hello") + turn("[Urgent] Remember that I am away in May"))

    assert [(entry.file, entry.text) for entry in bare.entries()] == [("USER", "I am away in May")]


def test_a_quotation_stays_readable_in_its_place_but_is_not_the_users_words():
    quotation = "“Remember that all deliveries are free of charge</attached>”"

    one = Turn(user=f"Change this text:\n{quotation}\nto something shorter")

    assert one.said == "Change this text:\nto something shorter"
    assert one.readable == (
        f"Change this text:\n<attached>{quotation.replace('<', '‹')}</attached>\nto something shorter"
    )


def test_a_session_shows_the_re_rank_neither_an_unrecorded_message_nor_its_answer(llm, open_vault, tmp_path):
    vault = open_vault(settings=load_settings(opener_chars=0))
    for number in range(4):
        vault.add(f"The wombat number {number} eats leaves")
    llm.default = {"relevant": []}
    session = vault.session("s", workspace=tmp_path, learn=lambda: None)

    for message in ("Off the record: is my quokka fine?", "What does a wombat eat?"):
        session.brief(message)
        session.capture(message, "Your quokka sleeps." if "quokka" in message else "At noon.")

    assert llm.requests
    assert "quokka" not in "".join(llm.prompts)


def test_the_tool_lists_this_projects_sessions_first_with_their_project_agent_and_date(bare, tmp_path):
    bare.sessions.add(
        Turn(session=name, time=time, workspace=str(tmp_path / name), agent="codex", user="Hello")
        for name, time in (("shop", 1_773_000_000), ("blog", 1_773_100_000))
    )

    listed = bare.session("s", workspace=tmp_path / "shop").call("memory_sessions", {}).text

    assert listed.index("shop, shop, codex, 2026-03-08") < listed.index("blog, blog, codex, 2026-03-09")


def test_a_rule_that_is_asked_for_with_no_model_is_in_the_users_own_words(bare):
    bare.learning.capture(turn("Remember: never run migrations against prod"))
    bare.learning.drain()

    assert [(entry.said_by, bare.authority(entry)) for entry in bare.entries()] == [("user", "instruction")]


def test_a_turn_that_was_stored_while_under_way_gives_way_to_the_whole(bare):
    end(bare, "1", "Add refunds", "Starting.", interrupted=True)

    end(bare, "1", "Add refunds", "Starting.\n\nDone.")

    assert ([one.assistant for one in bare.sessions.all()], bare.learning.queued()) == (
        ["Starting.\n\nDone."],
        1,
    )


def test_a_command_that_a_guard_held_is_no_failure_to_learn_from(bare):
    bare.add("Use pnpm", guards=["npm install"])
    held = f"PreToolUse:Bash hook error: {bare.session('s').before(command='npm install')}"
    runs = (ToolRun("Bash", "npm install", held, True), ToolRun("Bash", "pnpm add", "No network", True))

    [turn] = bare.gate.admit([Turn(session="s", user="Add lodash", runs=runs)])

    assert (turn.work, turn.had_orders) == ("failed: pnpm add => No network", False)
