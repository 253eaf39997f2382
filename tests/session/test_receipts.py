"""What each session was given is recorded, and is how nothing is given twice."""

import pytest

from tests.hosts.helpers import QUESTION, STAGING
from vault import Settings
from vault.session.session import View
from vault.situation import ToolRun
from vault.text.fence import blocks_in

DOCKER = "“Cannot connect to the Docker daemon” means that colima is stopped: run colima start"


@pytest.fixture
def vault(open_vault):
    vault = open_vault(settings=Settings(opener_chars=450))
    vault.add("Is called Ingrid", file="USER")
    for text in (f"{STAGING}, {'as it always has, ' * 9}", DOCKER):
        vault.add(text)
    vault.warm()
    return vault


def step(vault, said="", work=()):
    return [text for _, text in blocks_in(vault.session("s1").brief(said, work=work, view=View(patience=60)))]


def given(vault):
    return [
        (r.step, r.reason, [g.entry and g.entry.text[:9] for g in r.given]) for r in vault.receipts.of("s1")
    ]


def test_each_step_has_a_receipt_and_only_the_first_block_has_the_notice(vault):
    failure = ToolRun("bash", "make up", "Cannot connect to the Docker daemon. Is it running?", failed=True)

    blocks = [*step(vault, said=QUESTION), *step(vault, work=(failure,)), *step(vault, work=(failure,))]

    assert given(vault) == [
        (1, "start", ["Is called"]),
        (1, "message", [STAGING[:9]]),
        (2, "error", [DOCKER[:9]]),
    ]
    assert ["without announcing" in block for block in blocks] == [True, False, False]


def test_a_session_that_starts_over_is_given_everything_again(vault):
    first = step(vault, said=QUESTION)
    assert step(vault, said=QUESTION) == []

    vault.session("s1").start_over()

    assert step(vault, said=QUESTION) == first


def test_a_purged_entry_leaves_the_receipts_and_the_running_session_hears_of_it(vault):
    step(vault, said=QUESTION)
    entry = vault.search(QUESTION)[0].entry

    vault.forget(entry.id, purge=True)

    assert given(vault) == [(1, "start", ["Is called"])]
    assert f"[{entry.id}] (Forgotten" in step(vault, said="Thanks")[0]


def test_receipts_expire_with_past_sessions(open_vault):
    now = [1_800_000_000]
    vault = open_vault(settings=Settings(session_days=3), clock=lambda: now[0])
    vault.add(STAGING)
    vault.opener(session="s1")
    assert list(vault.receipts.sessions()) == ["s1"]

    now[0] += 4 * 86_400
    vault.opener(session="s2")

    assert (vault.receipts.of("s1"), vault.receipts.version()[0]) == ([], 1)


def test_a_receipt_shows_the_text_as_it_was_given_until_that_is_purged(vault, folder):
    step(vault, said=QUESTION)
    entry = vault.search(QUESTION)[0].entry

    vault.update(entry.id, "Staging has moved to another port")
    [given] = vault.receipts.of("s1")[1].given
    vault.forget(entry.id, purge=True)

    assert (given.text, given.entry.text) == (entry.text, "Staging has moved to another port")
    assert not any(b"port 3080" in path.read_bytes() for path in folder.rglob("receipts.db*"))


@pytest.mark.parametrize("is_interrupted", [True, False])
def test_what_a_turn_that_is_not_kept_was_given_does_not_show_under_the_next(vault, is_interrupted):
    session = vault.session("s1", learn=lambda: None)
    session.brief(f"Off the record: {QUESTION}" if not is_interrupted else QUESTION, view=View(patience=60))
    if not is_interrupted:
        session.capture(f"Off the record: {QUESTION}", "3080.")
    assert [(past.session, past.turns) for past in vault.recent_sessions(5)] == [("s1", 0)]

    session.brief("Thanks")
    session.capture("Thanks", "You're welcome.")

    turns = vault.receipts.by_turn("s1", vault.sessions.turns("s1"))
    assert [(turn and turn.user, [receipt.reason for receipt in given]) for turn, given in turns] == [
        (None, ["start", "message"]),
        ("Thanks", []),
    ]


def test_erasing_a_turn_takes_its_own_receipts_and_no_others(vault):
    session = vault.session("s1", learn=lambda: None)
    for message in ("Hello", QUESTION):
        session.brief(message, view=View(patience=60))
        session.capture(message, "Done.")

    vault.sessions.forget(vault.sessions.turns("s1")[1].id)

    assert [receipt.reason for receipt in vault.receipts.of("s1")] == ["start"]
