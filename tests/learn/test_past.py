"""`learn --past`: in what order imported sessions are read, by whom, and how it stops, goes on and is undone."""

import pytest

from tests.learn.talk import DAY, NOTHING, add, asked, learned, reply, update
from tests.support.files import texts
from tests.support.programs import memvault
from tests.support.scripted_model import Raw
from vault import NotFound
from vault.learn.capture.turns import Turn
from vault.learn.reports import LearnReport

RULE, WISH = "Never push on Fridays", "Explain your plan first"


@pytest.fixture
def old(vault, clock, tmp_path):
    def import_one(user, days_ago, project="shop", session="", **more):
        more = {"assistant": "Done.", "agent": "codex", "workspace": str(tmp_path / project)} | more
        vault.sessions.add(
            [Turn(session=session or user, time=clock.time - days_ago * DAY, user=user, **more)]
        )

    return import_one


def run(vault, days=30):
    vault.learning.past.learn(vault.learning.past.unread(days), report := LearnReport())
    return report


def read(llm):
    return [turn["user"] for request in llm.requests for turn in asked(request).get("turns", [])]


def answer(request):
    said = [turn["user"] for turn in asked(request).get("turns", [])]
    operations = [add(RULE, kind="rule")] * (RULE in said) + [add(WISH, kind="wish")] * (WISH in said)
    return reply(*operations, handoff={"text": "Refunds are half done."})


def test_the_latest_project_comes_first_and_each_from_its_oldest_session(vault, llm, old):
    for text, days, project in [("b2", 5, "blog"), ("s2", 1, "shop"), ("b1", 9, "blog"), ("s1", 20, "shop")]:
        old(text, days, project)
    old("too old", 31)
    vault.learning.capture([{"role": "user", "content": "live"}])
    llm.default = NOTHING

    assert run(vault).turns == 4
    assert read(llm) == ["s1", "s2", "b1", "b2"]
    assert [turn.user for turn in vault.learning.past.unread(60)] == ["too old"]


def test_rules_habits_and_hand_offs_are_learned_and_undone_as_a_whole(vault, llm, old):
    for number, text in enumerate([RULE, WISH, WISH]):
        old(text, 9 - number, session=str(number))
    llm.default = answer
    run(vault)
    kinds = sorted(entry.kind for entry in vault.entries(hand_offs=True))
    assert kinds == ["habit", "hand-off", "hand-off", "hand-off", "rule"]
    vault.add("Added since")

    vault.learning.past.undo(vault.author)

    assert [entry.text for entry in vault.entries(hand_offs=True)] == ["Added since"]
    with pytest.raises(NotFound):
        vault.learning.past.undo(vault.author)
    run(vault)
    assert sorted(entry.kind for entry in vault.entries(hand_offs=True)) == sorted([*kinds, "note"])


def test_a_run_that_is_stopped_goes_on_and_counts_as_one(vault, llm, old):
    old(RULE, 3)
    old("Later", 2)
    llm.default = answer

    def stop(done, _total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        vault.learning.past.learn(vault.learning.past.unread(30), LearnReport(), stop)
    run(vault)

    assert read(llm) == [RULE, "Later"]
    vault.learning.past.undo(vault.author)
    assert vault.entries(hand_offs=True) == []


def test_a_failing_model_is_given_up_and_loses_nothing(vault, llm, old):
    for number in range(6):
        old(f"Task {number}", 9 - number)
    llm.default = Raw(401, "who?")

    report = run(vault)

    assert (report.failed, len(read(llm)), len(vault.learning.past.unread(30))) == (6, 3, 6)


def test_an_old_session_overrules_nothing_newer(vault, llm, old):
    port = learned(vault, "Staging is on port 81", subject="staging port")
    vault.forget(vault.add("Owns a canoe").id)
    said = "Staging is on port 80, and I own a canoe"
    old(said, 3)
    proposals = [update(port, "Staging is on port 80", said), {"op": "forget", "id": port.id, "quote": said}]
    llm.say(
        reply(
            *proposals, add("Owns a canoe", said), add("Staging uses port 80", said, subject="staging port")
        )
    )
    llm.default = {"verdicts": [{"pair": 1, "verdict": "conflict", "keep": "b"}]}

    run(vault)

    assert "Staging is on port 81" in texts(vault)
    assert "Owns a canoe" not in texts(vault)


def test_a_turn_that_is_erased_during_the_run_is_not_sent(vault, llm, old):
    old("First", 3)
    old("A quokka", 2)
    llm.default = NOTHING

    vault.learning.past.learn(
        vault.learning.past.unread(30),
        LearnReport(),
        lambda done, _: done and vault.sessions.forget("A quokka"),
    )

    assert read(llm) == ["First"]


def test_what_only_the_assistant_said_after_unread_tool_output_fills_no_review(vault, llm, old):
    old("Why is it slow?", 3, assistant="The cache lives in /var/cache/shop.", had_orders=True)
    llm.say(reply(add("The cache lives in /var/cache/shop")))

    assert (run(vault).suggestions, vault.reviews(), texts(vault)) == ([], [], [])


def test_the_command_says_what_it_costs_asks_and_shows_what_it_learned(llm, open_vault, folder, tmp_path):
    vault, options = open_vault(), ["--past", "30", "--dir", folder]
    vault.sessions.add(
        [Turn(session="s", time=vault.now() - DAY, workspace=str(tmp_path / "shop"), user=RULE)]
    )
    llm.default = answer

    unasked = memvault("learn", *options, check=False)
    rehearsed = memvault("learn", *options, "--dry-run")
    assert (unasked.returncode, llm.requests) == (1, [])
    assert all("000 tokens of scripted at localhost" in done.stderr for done in (unasked, rehearsed))
    output = memvault("learn", *options, "--yes").stdout

    assert all(text in output for text in ("Rules", RULE, "Refunds are half done", "memvault undo --past"))
    memvault("undo", "--past", "--dir", folder)
    assert texts(vault) == []
