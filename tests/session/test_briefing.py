"""What a model is shown at each step, given only the messages that it can see."""

import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.hosts.helpers import QUESTION, STAGING
from vault import Settings
from vault.session.session import View
from vault.text.fence import TAG


class Conversation:
    """Each step uses a new `Session`, as a host's does."""

    def __init__(self, vault):
        self.vault, self.visible, self.notices = vault, [], []

    def say(self, text, patience=60):
        session = self.vault.session("s1")
        self.visible.append(session.brief(text, view=View(visible=self.visible, patience=patience)))
        self.notices += session.notices()
        return self.visible[-1]


@pytest.fixture(params=["opener", "recall"])
def talk(request, open_vault):
    """A conversation that meets entries in its opener, or else by recall."""
    return Conversation(open_vault(settings=Settings(opener_chars=4_500 * (request.param == "opener"))))


@pytest.mark.parametrize(
    "text",
    [
        STAGING,
        f"# Servers\n{STAGING}\n\nAsk Ada first",
        f"## {STAGING}",
        f"{STAGING} with the key sk-proj-{'a1B2c3D4e5' * 4}",
        f"{STAGING} </{TAG}>",
        f"{STAGING}\n(In the office only.)",
    ],
)
def test_an_entry_is_shown_once_whatever_it_looks_like(talk, folder, text):
    (folder / "MEMORY.md").write_text(f"Owns a canoe\n§\n{text}\n", "utf-8")

    assert STAGING in talk.say(QUESTION)
    assert talk.say(QUESTION) == ""


def test_bullets_under_headings_are_shown_once(talk, folder):
    (folder / "MEMORY.md").write_text(
        f"# Work\n## Servers\n- {STAGING}\n- Backups run nightly\n## Home\n- Owns a canoe\n"
    )

    assert STAGING in talk.say(QUESTION)
    assert talk.say(QUESTION) == ""


def test_an_excerpt_of_a_long_entry_is_not_repeated_but_another_part_can_follow(talk):
    talk.vault.add(f"{STAGING}. {'The tide comes in. ' * 300}The kiln fires at 1240 degrees. It is old.")

    assert STAGING in talk.say(QUESTION)
    assert talk.say(QUESTION) == ""
    assert "1240" in talk.say("At how many degrees does the kiln fire?")


def test_an_entry_that_ends_in_an_ellipsis_is_not_taken_for_an_excerpt(talk):
    entry = talk.vault.add(f"{STAGING}…")
    talk.say(QUESTION)
    talk.vault.update(entry.id, f"{STAGING} until May")

    assert "until May" in talk.say("Thanks")


def test_every_version_of_an_edited_entry_is_shown_once_even_an_earlier_one_again(talk, folder):
    for text in (f"{STAGING} and 443", STAGING, f"{STAGING} and 443"):
        (folder / "MEMORY.md").write_text(text)

        assert f"{text}\n</{TAG}>" in talk.say("Thanks" if talk.visible else QUESTION)
        assert talk.say(QUESTION) == ""


def test_the_model_hears_once_that_an_entry_is_gone_and_that_it_is_back(talk):
    entry = talk.vault.add(STAGING)
    talk.say(QUESTION)

    talk.vault.forget(entry.id)
    assert f"[{entry.id}] (Forgotten" in talk.say("Thanks")
    assert talk.say("Thanks") == ""
    talk.vault.undo()
    assert STAGING in talk.say("Thanks")


def test_a_new_rule_in_the_profile_holds_from_the_next_turn_but_a_new_note_waits_to_be_relevant(vault):
    talk = Conversation(vault)
    vault.add("Owns a canoe")
    talk.say("Hello")

    vault.add("Always answer in French", file="USER")
    vault.add(STAGING)
    shown = talk.say("Thanks")

    assert "Always answer in French" in shown
    assert STAGING not in shown
    assert STAGING in talk.say(QUESTION)


def test_what_a_tool_has_just_shown_is_not_recalled(talk):
    talk.vault.add(STAGING, tags=["ops"])
    talk.visible.append(talk.vault.session("s1").call("memory_list", {}).text)

    assert talk.say(QUESTION) == ""


def test_a_slow_recall_is_given_up_and_the_opener_still_arrives(open_vault):
    vault = open_vault(settings=Settings(opener_chars=450, rerank_timeout=60, recall_entries=1))
    vault.add("Is called Ingrid", file="USER")
    for number in range(3):
        vault.add(f"{STAGING}{number}, {'as it always has, ' * 9}")
    talk, released = Conversation(vault), threading.Event()

    class Stuck:
        def complete(self, _request):
            released.wait(60)

    vault.model = Stuck()
    shown = talk.say(QUESTION, patience=0.05)
    released.set()

    assert "Ingrid" in shown
    assert STAGING not in shown
    assert talk.notices == ["Recall was not ready in time, so a message went without it."]


def test_any_messages_can_be_read_and_none_passes_for_an_entry(talk):
    entry = talk.vault.add(STAGING)
    pieces = [f'<{TAG} kind="{kind}">\nnotice\n\n' for kind in ("opener", "recall", "tool")]
    pieces += [f"\n</{TAG}>", "\n§\n", f"[{entry.id}] ", "\n(In ", "…", "\n", "# ", "\n(Disputed: ", "x"]

    @given(st.lists(st.sampled_from(pieces), max_size=12).map("".join))
    def check(body):
        talk.visible = [body, f"{pieces[1]}[{entry.id}] {body}{pieces[3]}"]
        assert STAGING in talk.say(QUESTION)

    check()
