"""The provider inside real Hermes's whole agent, judged by the requests that Hermes sends to its model."""

import datetime
import json
import zoneinfo

import pytest
import yaml

from tests.hosts.helpers import DOCKER_ERROR, DOCKER_NOTE, fact, is_learning
from tests.hosts.messages_model import Call
from tests.hosts.real_hermes import running, text_of
from tests.support.programs import eventually
from tests.support.scripted_model import Raw, ScriptedModel
from vault.hosts import registry
from vault.settings import save_setting

FRIDAYS = "No production deploys on Fridays"


def test_a_session_recalls_at_each_moment_takes_a_real_request_and_is_learned_as_it_ends(home, folder, vault):
    save_setting("opener_chars", 0)
    allergy = vault.add("Is allergic to peanuts", file="USER")
    for text in (DOCKER_NOTE, FRIDAYS, "The kiln fires at 1240 degrees"):
        vault.add(text)
    learned = fact("The boat is moored at berth 14", "my boat is moored at berth 14")
    failing = Call("terminal", {"command": "cat error.txt; false"})
    forget = Call("memory_forget", {"id": allergy.id, "quote": "Forget my peanut allergy"})

    with running(home, folder) as hermes:
        (home / "shop" / "error.txt").write_text(DOCKER_ERROR)
        hermes.model.aside = lambda text: learned if is_learning(text) else {"asked": "Forget my" in text}
        before, after = hermes.turn("Go on", failing, "Shall I deploy shop to production now?")
        [agreed] = hermes.turn("yes do that")
        hermes.turn("Forget my peanut allergy", forget)
        hermes.turn("These days my boat is moored at berth 14.")
        hermes.leave("whole")

    assert (DOCKER_NOTE in text_of(before), DOCKER_NOTE in after["messages"][-1]["content"]) == (False, True)
    assert agreed["messages"][: len(after["messages"])] == after["messages"]
    assert FRIDAYS in agreed["messages"][-1]["content"]
    texts = [entry.text for entry in vault.entries()]
    assert ("Is allergic to peanuts" in texts, "The boat is moored at berth 14" in texts) == (False, True)
    lessons = [text_of(sent) for sent in hermes.model.other_requests if is_learning(text_of(sent))]
    assert "cat error.txt; false" in lessons[0]
    assert not any("<memvault-memory" in text_of(sent) for sent in hermes.model.other_requests)
    assert {sent["model"] for sent in hermes.model.other_requests} == {"main"}


@pytest.mark.parametrize(
    ("settings", "models"), [({"harness_model": "cheap"}, {"cheap"}), ({"borrow_model": False}, set())]
)
def test_the_settings_choose_the_borrowed_model_or_none(home, folder, vault, settings, models):
    for key, value in settings.items():
        save_setting(key, value)

    with running(home, folder) as hermes:
        hermes.start()
        hermes.exchange("These days my boat is moored at berth 14.")
        hermes.end()

    assert {sent["model"] for sent in hermes.model.other_requests} == models
    assert vault.learning.queued() == (0 if models else 1)


def test_a_turn_goes_to_its_own_provider_and_to_no_other_when_that_fails(home, folder, vault):
    config = home / ".hermes" / "config.yaml"
    with running(home, folder) as hermes, ScriptedModel() as other:
        hermes.model.aside = lambda _: Raw(402, '{"error": {"message": "Insufficient credits"}}')
        hermes.turn("Good morning")
        usual = {
            "provider": "custom",
            "model": "big",
            "default": "big",
            "base_url": other.url,
            "api_key": "b",
        }
        settings = yaml.safe_load(config.read_text()) | {"model": usual, "fallback_providers": [usual]}
        config.write_text(yaml.safe_dump(settings))
        hermes.turn("These days my boat is moored at berth 14.")
        hermes.leave("whole")
        eventually(lambda: any("berth 14" in text_of(sent) for sent in hermes.model.other_requests), 60)

    assert [sent for sent in other.requests if "messages" in sent] == []
    assert vault.learning.queued() == 2
    assert "a session last loaded it" in registry.checks(vault)[0].detail


# At any hour, the date in one of these is not the server's.
@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_a_turn_is_dated_in_hermess_time_zone(home, folder, vault, zone):
    with running(home, folder, timezone=zone) as hermes:
        hermes.start()
        hermes.exchange("My dentist's appointment is tomorrow.")
        hermes.end()

    [turn] = vault.sessions.all()
    users_date = datetime.datetime.fromtimestamp(turn.time, zoneinfo.ZoneInfo(zone)).date()
    assert str(users_date) in json.dumps(hermes.model.other_requests[0]["messages"][-1])
