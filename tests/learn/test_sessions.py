"""Past turns can be searched, expire, and are reached by a purge."""

import pytest

from tests.learn.talk import DAY, add, drain, holders, reply, teach, turn, update
from tests.support.files import texts
from vault import load_settings
from vault.learn.capture import sessions
from vault.learn.capture.turns import Turn
from vault.llm.routes import Route

HIDING = "The spare key is under the quokka statue"


def found(vault, query):
    return [hit.turn.user for hit in vault.sessions.search(query)]


@pytest.fixture
def chatty(bare):
    bare.learning.capture(turn("Why is checkout flaky?", "A race in the payment mock."), session="a")
    bare.learning.capture(turn("周五下午部署测试环境", "好的") + turn("thanks"), session="b")
    return bare


@pytest.mark.parametrize("query", ["部署", "测试环境部署"])
def test_chinese_is_found(chatty, query):
    assert found(chatty, query) == ["周五下午部署测试环境"]


def test_either_side_is_found_even_misspelt_and_unrelated_words_find_nothing(chatty):
    assert found(chatty, "chekout") == found(chatty, "payment race") == ["Why is checkout flaky?"]
    assert found(chatty, "giraffe") == []


def test_a_turn_is_found_by_its_meaning(chatty, open_vault, clock):
    vault = open_vault(clock=clock, settings=load_settings(embeddings=True))
    vault.learning.capture(turn("My puppy keeps chewing shoes", "Give him a toy."))
    vault.sessions.warm()

    assert found(vault, "dog biting footwear")[0] == "My puppy keeps chewing shoes"


def test_sessions_are_listed_newest_first_with_their_turns_in_order(chatty):
    assert [(s.session, s.turns, s.opening) for s in chatty.sessions.recent(5)] == [
        ("b", 2, "周五下午部署测试环境"),
        ("a", 1, "Why is checkout flaky?"),
    ]
    assert [one.user for one in chatty.sessions.turns("b")] == ["周五下午部署测试环境", "thanks"]


def test_a_hit_shows_the_part_of_a_long_turn_that_matches(bare):
    bare.learning.capture(turn("Read the log", "All fine. " * 2_000 + "The quokka escaped."))

    assert "The quokka escaped" in bare.sessions.search("quokka")[0].excerpt


def test_injected_memory_and_tool_output_never_match(bare):
    bare.add("Owns a canoe")
    injected = (
        f"{bare.opener()}<memory-context>canoe</memory-context><system-reminder>canoe</system-reminder>"
    )

    bare.learning.capture(turn(f"{injected}\nGood evening", tool="Owns a canoe"))

    assert found(bare, "canoe") == []
    assert [one.user for one in bare.sessions.all()] == ["Good evening"]


def test_another_processs_turns_show_at_once(chatty, open_vault, clock):
    assert found(chatty, "giraffe") == []

    open_vault(clock=clock).learning.capture(turn("A giraffe!"))

    assert found(chatty, "giraffe") == ["A giraffe!"]


def test_adding_is_idempotent_keeps_old_turns_and_queues_nothing(bare):
    old = [Turn(session="old", time=time, user="go on", assistant="Done.") for time in (1e9, 1e9 + 5)]

    assert (bare.sessions.add(old), bare.sessions.add(old)) == (2, 0)
    assert (bare.sessions.all(), bare.learning.queued()) == (old, 0)


def test_turns_expire_and_their_number_is_bounded(bare, clock, folder, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_TURNS", 3)
    bare.sessions.add([Turn(user="quokka")])
    clock.skip(181 * DAY)
    assert found(bare, "quokka") == []

    bare.sessions.add(Turn(user=f"line {number}") for number in range(5))

    assert [one.user for one in bare.sessions.all()] == ["line 2", "line 3", "line 4"]
    assert holders(folder, "quokka") == []


def test_learning_works_with_no_past_sessions_kept(llm, open_vault, folder):
    vault = open_vault(settings=load_settings(session_days=0))

    teach(
        vault,
        llm,
        turn("I drink green tea", "A quokka agrees."),
        add("Drinks green tea", "I drink green tea"),
    )

    assert (texts(vault), holders(folder, "quokka")) == (["Drinks green tea"], [])


def test_a_purge_reaches_turns_the_queue_the_caches_and_another_open_vault(
    vault, llm, folder, open_vault, clock
):
    vault.sessions.add(Turn(user=f"filler {number}") for number in range(150))
    teach(
        vault,
        llm,
        turn("fyi the spare key is under the quokka", "A quokka, nice."),
        add(HIDING, "under the quokka"),
    )
    vault.learning.capture(turn(HIDING.upper()))
    other = open_vault(clock=clock)
    assert len(found(other, "quokka")) == 2
    assert any("cache/sessions" in name for name in holders(folder, "quokka"))

    vault.forget(vault.entries()[0].id, purge=True)

    assert holders(folder, "quokka") == holders(folder, "QUOKKA") == []
    assert found(other, "quokka") == []
    other.close()
    assert (holders(folder, "quokka"), vault.sessions.count(), vault.learning.queued()) == ([], 150, 0)


def test_purging_one_short_word_blanks_it_and_keeps_the_turn(bare):
    bare.learning.capture(turn("The team wants tea"))

    bare.forget(bare.add("tea").id, purge=True)

    assert found(bare, "team") == ["The team wants [purged]"]


@pytest.mark.parametrize("purge", [True, False], ids=["purge", "erased sessions"])
def test_erasing_while_the_model_is_answering_discards_the_answer(vault, llm, purge):
    entry = vault.add(HIDING) if purge else None

    def slowly(_request):
        vault.forget(entry.id, purge=True) if purge else vault.sessions.erase()
        return reply(add("Hides a key by the quokka", HIDING))

    llm.say(slowly)
    vault.learning.capture(turn(HIDING))
    drain(vault)

    assert (texts(vault), vault.learning.queued()) == ([], 0)


def test_purging_everything_leaves_no_turn(chatty, folder):
    chatty.forget_all(purge=True)

    assert (chatty.sessions.count(), chatty.learning.queued(), holders(folder, "checkout")) == (0, 0, [])


@pytest.mark.parametrize("erase", ["turn", "session", "all"])
def test_a_suggestion_goes_with_the_turn_that_it_quotes(vault, llm, folder, erase):
    own = vault.add("Keeps the key under the mat")
    said = "Forget the mat, the key is by the quokka now"
    forget = {"op": "forget", "id": own.id, "quote": said}
    teach(vault, llm, turn(said), forget)
    teach(
        vault, llm, turn("Again: the key is by the quokka"), update(own, HIDING, "the key is by the quokka")
    )
    assert len(vault.reviews()) == 2

    if erase == "all":
        vault.sessions.erase()
    for name in {one.id if erase == "turn" else one.session for one in vault.sessions.all()}:
        vault.sessions.forget(name)

    assert (vault.reviews(), holders(folder, "quokka"), texts(vault)) == ([], [], [own.text])


def test_where_the_latest_sessions_of_a_project_stopped(bare, tmp_path):
    shop, report = (
        str(tmp_path / "shop"),
        "Done with the basket and its tests. " * 3 + "Still to do: refund.ts",
    )
    local = str(Route(provider="localhost:8080", is_local=True))
    said = [
        ("a", shop, "Move the checkout to the new API", "Starting.", {"agent": "codex", "branch": "api"}),
        ("a", shop, "go on", report, {"agent": "codex", "branch": "api"}),
        ("a", shop, "thanks!", "You are welcome.", {}),
        ("b", shop, "Rename the basket module", "Renamed.", {}),
        ("hello", shop, "hi", "Hello!", {}),
        ("local", shop, "Read the payroll export", "Read.", {"route": local}),
        ("cron", shop, "Check the nightly build", "Green.", {"scheduled": True}),
        ("guest", shop, "Plan the summer party", "Planned.", {"person": "1"}),
        ("blog", str(tmp_path / "blog"), "Write the launch post", "Written.", {}),
    ]
    bare.sessions.add(
        Turn(session=session, time=time, workspace=folder, user=user, assistant=answer, **more)
        for time, (session, folder, user, answer, more) in enumerate(said)
    )
    here = bare.situation(workspace=shop)

    assert [(one.user, one.assistant, one.branch) for one in bare.sessions.last_turns(here, 3)] == [
        ("Rename the basket module", "Renamed.", ""),
        ("Move the checkout to the new API", report, "api"),
    ]
    assert len(bare.sessions.last_turns(here, 1)) == 1
    assert [one.session for one in bare.sessions.recent(situation=here)] == [
        "cron",
        "hello",
        "b",
        "a",
        "blog",
    ]
    assert bare.sessions.last_turns(bare.situation(workspace=shop, route=local), 1)[0].session == "local"


@pytest.mark.parametrize("thanks", ["谢谢", "好的，谢谢！", "辛苦了"])
def test_thanks_in_chinese_is_not_where_a_session_stopped(bare, tmp_path, thanks):
    report = "购物车已经改完，测试也都通过了。退款流程还没有动，下一步要改退款模块。"
    said = [("把结账流程改成异步的", "开始了。"), ("继续", report), (thanks, "不客气")]
    bare.sessions.add(
        Turn(session="a", time=time, workspace=str(tmp_path), user=user, assistant=answer)
        for time, (user, answer) in enumerate(said)
    )

    [stop] = bare.sessions.last_turns(bare.situation(workspace=tmp_path), 1)

    assert (stop.user, stop.assistant) == (said[0][0], report)
