"""The model client, against a server on loopback that answers as the DeepSeek and OpenAI docs describe."""

import json
import socket
import threading
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.scripted_model import Raw, ScriptedModel, completion
from vault import ModelError, ModelTimeout, Reply, Request
from vault.llm.client import HttpModel
from vault.llm.replies import first_json_object

KEY = "plain-words-key"


def request(timeout=60):
    return Request(purpose="learn", system="Reply in JSON.", prompt="你好", max_tokens=50, timeout=timeout)


def refusal(message):
    return Raw(400, json.dumps({"error": {"message": message, "type": "invalid_request_error"}}))


@pytest.fixture
def model(llm):
    with closing(HttpModel(llm.url, "some-model", KEY)) as client:
        yield client


@pytest.fixture
def pauses(monkeypatch):
    slept = []
    monkeypatch.setattr("vault.llm.client.sleep", slept.append)
    return slept


def test_it_asks_for_json_at_temperature_zero_with_thinking_off(model, llm):
    llm.say("{}")

    assert model.complete(request()) == Reply("{}", False, 100, 10)

    assert llm.requests == [
        {
            "model": "some-model",
            "messages": [
                {"role": "system", "content": "Reply in JSON."},
                {"role": "user", "content": "你好"},
            ],
            "temperature": 0,
            "response_format": {"type": "json_object"},
            "thinking": {"type": "disabled"},
            "reasoning_effort": "none",
            "max_tokens": 50,
        }
    ]
    assert llm.headers[0]["Authorization"] == f"Bearer {KEY}"


def test_options_that_a_server_refuses_are_replaced_or_dropped_for_good(model, llm):
    llm.say(
        refusal("Unknown parameter: 'thinking'."),
        refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        refusal("Unsupported value: 'temperature' does not support 0 with this model."),
        "{}",
        "{}",
    )

    model.complete(request())
    model.complete(request())

    options = {name: value for name, value in llm.requests[4].items() if name not in ("model", "messages")}
    assert options == {
        "response_format": {"type": "json_object"},
        "reasoning_effort": "none",
        "max_completion_tokens": 50,
    }


def test_a_complaint_that_dropping_options_does_not_cure_ends_and_costs_no_option(model, llm):
    llm.default = refusal("bad: thinking reasoning_effort response_format max_tokens max_completion_tokens")
    with pytest.raises(ModelError, match="HTTP 400"):
        model.complete(request())
    llm.say("{}")

    model.complete(request())

    assert llm.requests[-1] == llm.requests[0]


@pytest.mark.parametrize("reason", ["length", "content_filter", "insufficient_system_resource"])
def test_a_reply_that_was_cut_short_says_so(model, llm, reason):
    llm.say(completion('{"a', reason))

    assert model.complete(request()).truncated


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ({"content": None, "refusal": "no"}, ""),
        ({"content": "{}", "reasoning_content": "hm"}, "{}"),
        ({"content": [{"type": "thinking", "thinking": []}, {"type": "text", "text": "{}"}]}, "{}"),
    ],
)
def test_keep_alive_lines_reasoning_and_missing_counts_are_no_obstacle(model, llm, message, text):
    llm.say(
        Raw(body="\n\n" + json.dumps({"choices": [{"message": message}], "usage": {"prompt_tokens": None}}))
    )

    assert model.complete(request()) == Reply(text)


def test_a_busy_server_is_retried_with_growing_pauses_and_its_own_wish(model, llm, pauses):
    llm.say(
        Raw(500), Raw(429, headers={"Retry-After": "3.5"}), Raw(503, headers={"Retry-After": "soon"}), "{}"
    )

    assert model.complete(request()).text == "{}"
    assert pauses == [0.5, 3.5, 6]


@pytest.mark.parametrize(
    ("answer", "calls"),
    [(Raw(503), 4), (Raw(429, headers={"Retry-After": 900}), 1), (Raw(401), 1), (Raw(402), 1), (Raw(404), 1)],
)
def test_retries_are_bounded(model, llm, pauses, answer, calls):
    llm.default = answer

    with pytest.raises(ModelError, match=f"HTTP {answer.status}"):
        model.complete(request())
    assert len(llm.requests) == calls


@pytest.mark.parametrize("status", [200, 401])
def test_an_error_gives_the_servers_reason_but_never_the_key(model, llm, status):
    llm.say(Raw(status, json.dumps({"error": f"no such key {KEY}"})))

    with pytest.raises(ModelError, match="no such key …"):
        model.complete(request())


@pytest.mark.parametrize("body", ["", "<html>", '{"choices": []}', "[" * 100_000, "x" * 2**23], ids=len)
def test_an_answer_that_is_no_completion_is_a_model_error(model, llm, body):
    llm.say(Raw(body=body))

    with pytest.raises(ModelError):
        model.complete(request())


def test_a_silent_server_times_out(model, llm):
    llm.say(llm.hang)

    with pytest.raises(ModelTimeout):
        model.complete(request(timeout=0.2))


def test_a_server_that_sends_only_keep_alive_lines_times_out():
    done = threading.Event()

    def trickle(server):
        with suppress(OSError), server.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while not done.wait(0.02):
                connection.sendall(b"\n")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=trickle, args=[server], daemon=True).start()
        with closing(HttpModel(f"http://127.0.0.1:{server.getsockname()[1]}", "m")) as model:  # noqa: SIM117
            with pytest.raises(ModelTimeout):
                model.complete(request(timeout=0.4))
    done.set()


def test_a_server_that_is_down_or_a_bad_url_is_named():
    with ScriptedModel() as stopped:
        pass
    for url in (stopped.url, "no-scheme", "http://[bad"):
        with (
            closing(HttpModel(url, "m")) as model,
            pytest.raises(ModelError, match="can't reach the model at"),
        ):
            model.complete(request())


def test_a_local_model_is_not_reached_through_a_proxy(model, llm, monkeypatch):
    llm.say("{}")
    with ScriptedModel() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))

        model.complete(request())

    assert proxy.requests == []


@given(st.text(st.characters(exclude_characters="{")), st.dictionaries(st.text(), st.integers()), st.text())
def test_the_first_object_is_found_whatever_surrounds_it(before, data, after):
    assert first_json_object(before + json.dumps(data) + after) == data
