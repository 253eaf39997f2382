"""What is off the record, erased or another person's stays out of files, prompts and answers."""

import subprocess

import pytest

from tests.learn.talk import (
    DAY,
    NOTHING,
    add,
    asked,
    drain,
    holders,
    learned,
    ran,
    reasons,
    reply,
    teach,
    turn,
    with_cues,
    working,
)
from tests.support.files import texts
from vault import NotFound, load_settings
from vault.entries.change import Author

PAY = turn("I earn 91k at Numbatcorp", "Not bad for a quokka.")
REWORDED = add("Salary is 91,000 a year", "I earn 91k")


def say(vault, text, **who):
    vault.learning.capture(turn(text), vault.situation(session="s", **who))


@pytest.mark.parametrize(
    "opening",
    [
        "Off the record, please don't save this:",
        "OK, this is off-the-record.",
        "Please do not remember this -",
        "[Petra] don’t store this, but",
        "别记这个：",
        "Hi Claude\r\noff the record:",
        "It failed\n```\nexit 1\n```\nDon't save this:",
        "在吗？别记这个：",
        "【私事】别记这个：",
        "对了,别记这个:",
        "别保存这个：",
        "/ship Off the record:",
        "Don't save this, it's private:",
        "Bitte nicht speichern:",
        "This is confidential, don't save it:",
        "This is private, please don't store it.",
        "Confidential - do not save:",
        "Quick question, off the record.",
        "@bot keep this out of your memory.",
        "I don't want you to remember this.",
        "私下说一句，别记下来：",
        "Entre nous, ne retiens pas ça :",
        "これは記録しないで。",
    ],
)
def test_a_turn_that_asks_not_to_be_saved_is_in_no_file(bare, folder, opening):
    messages = working(f"{opening} Remember that I own a quokka", ran("feed quokka", "error", True))

    assert bare.learning.capture(messages + turn("hello")) == 1
    bare.learning.learn(messages)

    assert holders(folder, "quokka") == []


@pytest.mark.parametrize(
    "message",
    [
        "Don't save this file yet",
        "Don't store passwords in plain text",
        "Don't log this error, rethrow it",
        "Open the file, don't save it",
        "Don't keep it in memory, stream it",
        "Take the timestamp off the record type",
        "别记错了",
    ],
)
def test_other_things_that_are_not_to_be_saved_leave_the_turn_on_the_record(bare, message):
    assert bare.learning.capture(turn(message)) == 1


@pytest.mark.parametrize("closing", ["</private>", "</PRIVATE>", ""])
def test_private_text_is_not_kept_even_where_the_answer_repeats_it(bare, folder, closing):
    message = f"Book a vet. <private>I own a quokka{closing}"

    bare.learning.capture(
        working(message, ran("vet --for quokka", "error", True), assistant="Booked. Nice quokka!")
    )

    assert [(one.user, one.assistant) for one in bare.sessions.all()] == [("Book a vet.", "Booked.")]
    assert holders(folder, "quokka") == []


def test_nothing_is_captured_in_or_below_a_listed_folder(open_vault, home):
    vault = open_vault(settings=load_settings(no_capture=["~/clients"]))

    counts = [vault.learning.capture(turn("hello"), workspace=home / n) for n in ("clients/a", "clients-b")]

    assert counts == [0, 1]


def test_one_turn_or_one_session_is_erased_with_its_queue_rows_and_receipts(bare, folder):
    bare.add("Owns a canoe")
    for session, text in (("first", "A quokka in a canoe"), ("first", "A wombat"), ("second", "A canoe")):
        bare.opener(session=session) if "canoe" in text else None
        bare.learning.capture(turn(text), session=session)
    [quokka] = [hit.turn for hit in bare.sessions.search("quokka")]

    assert bare.sessions.forget(quokka.id) == 1
    assert (holders(folder, "quokka"), bare.learning.queued(), bare.receipts.of("first")) == ([], 2, [])
    assert bare.receipts.of("second")
    assert bare.sessions.forget("sec") == 1

    assert ([one.user for one in bare.sessions.all()], bare.receipts.of("second")) == (["A wombat"], [])
    assert bare.sessions.add([quokka]) == 0
    with pytest.raises(NotFound):
        bare.sessions.forget("")


def test_a_purge_takes_the_turn_that_a_tool_stored_an_entry_in(bare, folder):
    bare.learning.capture(turn("Hello"), session="s")
    with bare.change(Author("dsh", "auto", "s")) as draft:
        entry = draft.add(REWORDED["text"])
    bare.learning.capture(PAY, session="s")
    bare.learning.capture(turn("Goodbye"), session="s")

    bare.forget(entry.id, purge=True)

    assert (holders(folder, "quokka"), [one.user for one in bare.sessions.all()]) == (
        [],
        ["Hello", "Goodbye"],
    )


def test_a_purge_takes_what_the_entry_superseded_and_its_turn(vault, llm, folder):
    teach(vault, llm, PAY, REWORDED)
    teach(vault, llm, turn("I got a raise to 95k"), add("Salary is 95,000 a year", "a raise to 95k"))
    llm.say({"verdicts": [{"pair": 1, "verdict": "conflict", "keep": "b"}]})
    vault.learning.consolidate()
    [entry] = vault.entries()

    vault.forget(entry.id, purge=True)

    assert holders(folder, "quokka") == holders(folder, "91,000") == []


def test_learning_never_brings_a_purged_text_back_unless_the_user_asks_anew(vault, llm):
    vault.forget(learned(vault, "I own a canoe").id, purge=True)

    assert reasons(teach(vault, llm, turn("I own a canoe"), add("I own a canoe"))) == [
        "it was erased for good"
    ]
    llm.say(NOTHING)
    vault.learning.learn(turn("Remember that I own a canoe"))
    assert texts(vault) == []

    teach(vault, llm, turn("Remember that I own a canoe"))
    assert texts(vault) == ["I own a canoe"]


def test_a_transcript_does_not_teach_again_what_was_purged(vault, llm, folder):
    llm.say(reply(REWORDED))
    vault.learning.learn(PAY)
    vault.forget(vault.entries()[0].id, purge=True)

    vault.learning.learn(PAY)

    assert (len(llm.requests), holders(folder, "quokka")) == (1, [])


def test_the_queue_does_not_outlive_past_sessions(bare, clock, folder):
    bare.learning.capture(PAY)
    clock.skip(400 * DAY)
    assert bare.learning.queued() == 0

    bare.learning.drain()

    assert holders(folder, "quokka") == []


def test_a_backlog_stays_within_the_budget_until_the_user_asks(llm, open_vault, clock):
    vault = open_vault(clock=clock, settings=load_settings(daily_tokens=7_000))
    llm.default = NOTHING
    for number in range(8):
        vault.learning.capture(turn(f"line {number}"), session=str(number))

    for _ in range(10):
        drain(vault)
    first_day = len(llm.requests)
    assert 0 < first_day < 4
    assert vault.learning.seconds_until_due() > 600
    clock.skip(DAY)
    vault.learning.drain()
    assert len(llm.requests) == 2 * first_day

    assert vault.learning.drain(retry_all=True).waiting == 0


def test_each_person_reads_only_their_own_turns_and_a_group_none_from_elsewhere(bare):
    speakers = {"owner": {}, "direct": {"person": "101"}, "group": {"person": "101", "chat": "g"}}
    for name, who in speakers.items():
        say(bare, f"quokka {name}", **who)

    def readable(**who):
        situation = bare.situation(**who)
        found = {hit.turn for hit in bare.sessions.search("quokka", situation=situation)}
        assert found == set(bare.sessions.turns("s", situation=situation))
        assert sum(session.turns for session in bare.sessions.recent(situation=situation)) == len(found)
        return {one.user.split()[1] for one in found}

    assert [readable(**who) for who in speakers.values()] == [{"owner"}, {"direct", "group"}, {"group"}]
    assert (readable(person="202"), len(bare.sessions.search("quokka"))) == (set(), 3)


def test_a_guest_teaches_only_their_own_file(vault, llm):
    theirs = learned(vault, "Drinks black tea", "USER")
    skill = {"name": "tea", "description": "Brew", "content": "I drink green tea"}
    forget = {"op": "forget", "id": theirs.id, "quote": "I drink green tea"}
    fact = add("Drinks green tea", "I drink green tea", target="profile", links=[theirs.id])
    llm.say(reply(fact, forget, skills=[skill], related=[{"id": theirs.id, "tags": ["x"]}]))

    say(vault, "I drink green tea", person="101", chat="g")
    drain(vault)

    [mine, new] = vault.entries()
    assert (mine, vault.skills.list(), vault.reviews()) == (theirs, [], [])
    assert (new.file, new.chat, new.links) == ("people/101", "g", ())


def test_no_request_to_the_model_holds_two_peoples_or_two_chats_words(vault, llm):
    audiences = {
        "alpha": {},
        "bravo": {"person": "1"},
        "carol": {"person": "1", "chat": "g"},
        "delta": {"person": "2"},
    }
    for word, who in audiences.items():
        for more in ("", " daily"):
            file = f"people/{who['person']}" if who else "MEMORY"
            learned(vault, f"Drinks green tea{more} {word}", file, chat=who.get("chat", ""), subject="drink")
        say(vault, f"green tea {word}", **who)
    llm.default = lambda r: NOTHING | {"verdicts": []} | (with_cues(r) if "samples" in asked(r) else {})

    drain(vault)
    for word, who in audiences.items():
        say(vault, f"more tea {word}", **who)
    drain(vault)
    vault.learning.consolidate()
    vault.learning.cues.finish()

    assert [sum(word in prompt for word in audiences) for prompt in llm.prompts] == [1] * 16


def test_past_sessions_follow_the_repository_and_not_its_folder(open_vault, tmp_path):
    for name, remote in (("shop", "shop"), ("clone", "shop"), ("other", "other")):
        subprocess.run(["git", "init", "-q", tmp_path / name], check=True)
        subprocess.run(
            ["git", "-C", tmp_path / name, "remote", "add", "origin", f"https://example.com/{remote}"],
            check=True,
        )
    vault = open_vault(settings=load_settings(scope="workspace"))
    vault.learning.capture(turn("A quokka"), workspace=tmp_path / "shop")
    (tmp_path / "shop").rename(tmp_path / "renamed")

    found = [
        len(vault.sessions.search("quokka", situation=vault.situation(workspace=tmp_path / name)))
        for name in ("renamed", "clone", "other")
    ]

    assert found == [1, 1, 0]


UNSAVED = {"op": "off_record", "quote": "Älä tallenna tätä"}
IN_FINNISH = turn("Älä tallenna tätä: minulla on quokka")


def test_a_request_not_to_save_that_only_the_model_understands_erases_its_turn(vault, llm, folder):
    proposals = add("Omistaa quokkan", "minulla on quokka"), UNSAVED, add("Owns a canoe", "I own a canoe")

    report = teach(vault, llm, IN_FINNISH + turn("I own a canoe"), *proposals)

    assert (texts(vault), vault.sessions.count(), report.off_the_record) == (["Owns a canoe"], 1, 1)
    assert holders(folder, "quokka") == []


def test_the_rest_of_a_transcript_is_learned_after_such_a_turn(vault, llm, folder):
    llm.say(reply(UNSAVED), reply(add("Owns a canoe", "I own a canoe")))
    others = [part for text in [*"abcdefg", "I own a canoe"] for part in turn(text)]

    report = vault.learning.learn(IN_FINNISH + others)

    assert (texts(vault), report.problems, holders(folder, "quokka")) == (["Owns a canoe"], [], [])


@pytest.mark.parametrize("quote", ["hello", "do not save this", "Noted.", "never said"])
def test_a_model_cannot_erase_a_turn_by_words_that_do_not_open_it(vault, llm, quote):
    messages = turn("hello") + turn("Read this:\n> do not save this")

    teach(vault, llm, messages, {"op": "off_record", "quote": quote})

    assert vault.sessions.count() == 2


def test_a_private_tag_may_have_attributes(bare):
    bare.learning.capture(turn('I am off <private why="a/b">with gout</private> today'))

    assert bare.sessions.all()[0].user == "I am off  today"
