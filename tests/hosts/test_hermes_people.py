"""Several people on one gateway of real Hermes."""

import json

import pytest

from tests.hosts.helpers import fact
from tests.hosts.real_hermes import direct, in_group, running
from tests.support.programs import eventually, memvault

OWNERS = "The safe's combination is behind the painting"


@pytest.fixture
def hermes(home, folder, vault):
    vault.add(OWNERS)
    with running(home, folder) as started:
        yield started


def all_in_reach(hermes, topic):
    """All that a session is given or can find."""
    found = [hermes.hear(f"What do you know about {topic}?")]
    found += [hermes.tool(name, {"query": topic}) for name in ("memory_search", "memory_sessions")]
    return json.dumps([*found, hermes.tool("memory_list", {}), hermes.tool("memory_sessions", {})])


def stored(vault, word):
    [entry] = eventually(lambda: [entry for entry in vault.entries() if word in entry.text], 60)
    return entry


def test_each_person_has_their_own_turns_and_facts_and_none_has_the_owners(hermes, vault, folder):
    hermes.model.aside = lambda text: (
        fact("Is interviewing at Numbatcorp", "I am interviewing at Numbatcorp", target="profile")
        if "I am interviewing" in text
        else {"operations": []}
    )
    hermes.start("at-the-desk")
    hermes.exchange("My landlord is called Ottoline")
    hermes.start("first", direct("101", "Anna"))
    hermes.exchange("I am interviewing at Numbatcorp, quietly")
    hermes.end()
    assert stored(vault, "Numbatcorp").file == "people/telegram-101"

    hermes.start("second", direct("202", "Tom"))
    toms = all_in_reach(hermes, "interviewing, the landlord and the safe") + str(
        hermes.tool("memory_sessions", {"session": "first"})
    )
    hermes.start("third", direct("101", "Anna"))
    annas = all_in_reach(hermes, "interviewing, the landlord and the safe")
    hermes.start("fourth", in_group("101", "Anna"))
    groups = all_in_reach(hermes, "interviewing, the landlord and the safe")

    words = ("Numbatcorp", "quietly", "Ottoline", "painting")
    assert [[word for word in words if word in seen] for seen in (toms, annas, groups)] == [
        [],
        ["Numbatcorp", "quietly"],
        [],
    ]
    assert "reach all users" in memvault("--dir", folder, "doctor", check=False).stdout


def test_in_a_shared_session_each_message_is_its_own_writers(hermes, vault):
    thread = {"thread_id": "7"}
    petra = in_group("303", "petra_91") | thread
    request = hermes.as_the_gateway_words_it("Remember that the standup is at half past nine", petra, {})
    quotation = {"reply_to_message_id": "1", "reply_to_text": "Remember that my flat is in Leeds"}
    reply = hermes.as_the_gateway_words_it("who wrote this?", petra, quotation)
    hermes.start("shared", in_group("101", "Anna") | thread)

    for message in (reply, request):
        hermes.exchange(message, {"user_id": "303", "user_name": "petra_91"})
    hermes.exchange(
        "[Anna] Remember that the retro is on Thursdays", {"user_id": "303", "user_name": "petra_91"}
    )
    hermes.exchange("[Sam] Remember that the demo is at noon")

    assert request.startswith("[petra_91] ")
    assert (stored(vault, "standup").file, stored(vault, "retro").file) == (
        "people/telegram-303",
        "people/telegram-101",
    )
    assert stored(vault, "demo").file.startswith("people/telegram-sam-in-500-")
    assert stored(vault, "standup").chat
    assert "Leeds" not in str(vault.entries())


def test_the_owner_claims_an_id_while_hermes_runs_and_a_group_still_gets_nothing_private(hermes, folder):
    hermes.start("before", direct("101", "Anna"))
    as_a_stranger = all_in_reach(hermes, "the safe")

    listing = memvault("--dir", folder, "people", "--owner", "telegram-101").stdout
    as_the_owner = all_in_reach(hermes, "the safe")
    hermes.start("group", in_group("101", "Anna"))

    assert listing.split() == ["telegram-101", "Anna", "owner"]
    assert [
        "painting" in seen for seen in (as_a_stranger, as_the_owner, all_in_reach(hermes, "the safe"))
    ] == [
        False,
        True,
        False,
    ]


def test_the_only_user_whom_hermes_admits_needs_no_set_up_and_stays_the_owner(hermes, home):
    allowed = home / ".hermes" / ".env"
    allowed.write_text("TELEGRAM_ALLOWED_USERS=101\n")
    hermes.start("alone", direct("101"))
    alone = hermes.hear("Hello")

    allowed.write_text("TELEGRAM_ALLOWED_USERS=101,202\n")
    hermes.start("friend", direct("202"))
    friends = hermes.hear("Hello")
    hermes.start("again", direct("101"))

    assert ["painting" in seen for seen in (alone, friends, hermes.hear("Hello"))] == [True, False, True]


def test_someone_whom_hermes_does_not_identify_gets_nobodys_memory(hermes, vault):
    hermes.start("one", {"platform": "api_server"})
    hermes.exchange("Remember that I keep bees")
    assert stored(vault, "bees").location.person

    hermes.start("two", {"platform": "api_server"})
    seen = all_in_reach(hermes, "the safe, and what I keep")

    assert ("painting" in seen, "bees" in seen) == (False, False)
