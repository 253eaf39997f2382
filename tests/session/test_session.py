"""A session as a library's user has it."""

import json
import threading

import pytest

import vault as package
from tests.hosts.helpers import QUESTION, STAGING
from tests.projects.repositories import git, repository
from vault import Reply, Settings
from vault.entries.change import Author


class Listening:
    """A model that keeps all that it is sent."""

    def __init__(self):
        self.requests = []

    def complete(self, request):
        self.requests.append(request)
        return Reply(json.dumps({"relevant": [], "operations": [], "asked": True}))


def test_a_session_briefs_captures_and_has_learned_when_it_closes(vault, tmp_path):
    vault.add("Is called Ingrid", file="USER")

    with vault.session("7f3c", workspace=tmp_path, agent="my-agent") as session:
        opening = session.brief("Remember that the boat is at berth 14")
        session.capture("Remember that the boat is at berth 14", "Noted.")
        later = session.brief("Thanks")

    [turn] = vault.sessions.all()
    assert isinstance(session, package.Session)
    assert ("Ingrid" in opening, "Ingrid" in later) == (True, False)
    assert (turn.session, turn.agent, turn.workspace) == ("7f3c", "my-agent", str(tmp_path))
    assert "berth 14" in vault.entries()[-1].text + vault.entries()[0].text


def test_the_same_words_twice_are_two_turns_and_closing_the_vault_ends_its_threads(vault):
    known = set(threading.enumerate())
    session = vault.session("s1")
    for _ in range(2):
        session.capture("Go on", "Done.")

    assert len(vault.sessions.all()) == 2
    vault.close()
    assert "memvault-learner" not in {thread.name for thread in set(threading.enumerate()) - known}


def test_a_step_looks_at_the_files_once(vault, monkeypatch):
    vault.add(STAGING)
    session, looks = vault.session("s1"), []
    session.brief(QUESTION)
    refresh = vault.store.refresh
    monkeypatch.setattr(vault.store, "refresh", lambda: looks.append(1) or refresh())

    vault.session("s2").brief(QUESTION)

    assert len(looks) == 1


@pytest.mark.parametrize("message", ["Off the record: {} quokka", "{} <private>quokka</private>"])
def test_no_call_of_ours_sees_what_the_gate_removes(open_vault, message):
    vault = open_vault(
        settings=Settings(opener_chars=0, recall_entries=1, rerank_timeout=60), model=Listening()
    )
    ids = [vault.add(f"{STAGING}{number}").id for number in range(3)]
    vault.warm()

    with vault.session("s1") as session:
        session.brief(message.format(QUESTION))
        session.call("memory_forget", {"id": ids[0]})
        session.capture(message.format(QUESTION), "Mind the quokka.")
        session.brief(f"Again: {QUESTION}")

    assert "rerank" in {request.purpose for request in vault.model.requests}
    assert not any("quokka" in request.prompt for request in vault.model.requests)


def test_what_is_off_the_record_is_still_recalled_for_but_not_stored(open_vault):
    vault = open_vault(settings=Settings(opener_chars=0, cold_start_timeout=60))
    vault.add(STAGING)
    session = vault.session("s1")

    assert STAGING in session.brief(["Hello", f"Off the record: {QUESTION}"])
    assert session.call("memory_add", {"content": "Is job hunting"}).failed
    assert session.notices() == ["Off the record: this turn is not saved."]
    session.brief("Thanks")
    assert session.notices() == []
    assert not session.call("memory_add", {"content": "Owns a canoe"}).failed


def test_the_user_hears_once_what_was_learned_and_what_waits(vault):
    assert vault.session("s1").notices() == []
    with vault.change(Author("learn", "auto")) as draft:
        for text in ("Never force-push", "Never skip the tests"):
            draft.add(text, rule=True)
        draft.add("Owns a canoe")
    person = vault.add("Lives in Oslo")
    vault.session("s1").call("memory_forget", {"id": person.id})

    assert vault.session("s2").notices() == [
        "learned 2 rules and 1 note since yesterday; 1 waits for review. See `memvault status`."
    ]
    assert vault.session("s3").notices() == []


def test_each_problem_is_told_once_to_the_owner_unless_notices_are_off(vault, open_vault, folder):
    vault.failures.set("sync", "Sync fails.", "Run `memvault sync`.")
    (folder / "USER.md").write_bytes(b"\xff\xfe\x00\xd8")

    assert open_vault(settings=Settings(notices=False)).session("s1").notices() == []
    assert vault.session("s1", person="telegram-7").notices() == []
    failure, unreadable = vault.session("s1").notices()
    assert (failure, "USER.md" in unreadable) == ("Sync fails. Run `memvault sync`.", True)
    assert open_vault().session("s2").notices() == []


def test_a_hand_off_that_sync_brings_after_the_opener_is_given_and_a_newer_one_is_not(open_vault, tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    shop = repository(tmp_path / "shop", "https://example.org/team/shop.git")
    laptop, desktop = (open_vault(tmp_path / name, settings=Settings(embeddings=False)) for name in "ab")
    desktop.add("Is called Ingrid", file="USER")
    session = desktop.session("s1", workspace=shop)

    def hand_over(text):
        with laptop.change(Author("learn", "auto")) as draft:
            draft.add(text, draft.work_file(str(shop)), learned_in=text)
        laptop.sync.start(str(tmp_path / "remote.git"))

    hand_over("Refunds are half done")
    assert "Refunds" not in session.brief()
    hand_over("Invoices are begun")
    desktop.sync.start(str(tmp_path / "remote.git"))

    given = session.brief("Hello")
    assert ("Refunds" in given, "Invoices" in given, session.brief("Thanks")) == (True, False, "")


@pytest.mark.parametrize(
    "given",
    [{"content": "Owns a quokka"}, {"content": "养了袋鼠"}, {"content": "Has a pet", "tags": ["quokka"]}],
)
def test_a_tool_stores_nothing_that_repeats_private_words(vault, given):
    entry = vault.add("Owns a canoe")
    session = vault.session("s1")
    session.brief("Book a vet on Fridays <private>for my quokka, 袋鼠</private>")

    results = [session.call("memory_add", given), session.call("memory_update", given | {"id": entry.id})]

    assert all(result.failed and "private" in result.text for result in results)
    assert ([(one.text, one.tags) for one in vault.entries()], vault.reviews()) == ([(entry.text, ())], [])
    assert not session.call("memory_add", {"content": "Sees the vet on Fridays"}).failed
