"""The client against stand-ins that answer as each service's docs, or its users' reports, say."""

import json
import os
import time
from contextlib import closing

import pytest

from tests.support.programs import memvault
from tests.support.scripted_model import Raw, ScriptedModel, completion
from tests.support.socks_proxy import socks_proxy
from vault import ModelError, ModelTimeout, Request
from vault.llm.address import likely_url, shown_url
from vault.llm.client import HttpModel

KEY = "plain-words-key"
ANSWER = '{"ok": true}'
THOUGHT_TOKENS = 400


def ask(url, timeout=60, name="some-model", key=KEY):
    """One request from a new client, as each hook makes it."""
    request = Request(purpose="rerank", system="Reply in JSON.", prompt="Hi", max_tokens=120, timeout=timeout)
    with closing(HttpModel(url, name, key)) as model:
        return model.complete(request)


def refusal(message, status=400):
    return Raw(status, json.dumps({"error": {"message": message}}))


def after_thinking(body, field="reasoning"):
    fits = body.get("max_tokens", body.get("max_completion_tokens")) > THOUGHT_TOKENS
    message = {"content": ANSWER if fits else "", field: "Let me see."}
    return Raw(
        body=json.dumps({"choices": [{"message": message, "finish_reason": "stop" if fits else "length"}]})
    )


def ollama(body):
    return ANSWER if body.get("reasoning_effort") == "none" else after_thinking(body)


def deepseek(body):
    if "reasoning_effort" in body:
        return refusal("thinking options type cannot be disabled when reasoning_effort is set")
    return ANSWER if "thinking" in body else after_thinking(body, "reasoning_content")


def openai_plain(body):
    unknown = sorted(body.keys() & {"thinking", "reasoning_effort"})
    return refusal(f"Unrecognized request argument supplied: {unknown[-1]}") if unknown else ANSWER


def azure_plain(body):
    unknown = ", ".join(sorted(body.keys() & {"thinking", "reasoning_effort"}))
    return refusal(f"Unrecognized request arguments supplied: {unknown}") if unknown else ANSWER


def openai_reasoning(body, efforts=("minimal", "low")):
    if "thinking" in body:
        return refusal("Unknown parameter: 'thinking'.")
    if "max_tokens" in body:
        return refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if "temperature" in body:
        return refusal("Unsupported value: 'temperature' does not support 0 with this model.")
    if body["reasoning_effort"] not in efforts:
        return refusal(
            f"Unsupported value: 'reasoning_effort' does not support '{body['reasoning_effort']}'."
        )
    return ANSWER if body["reasoning_effort"] == "minimal" else after_thinking(body)


def openai_without_minimal(body):
    return openai_reasoning(body, ("low",))


def gemini_pro(body, complaint="Budget 0 is invalid. This model only works in thinking mode."):
    if "thinking" in body:
        complaint = 'Invalid JSON payload received. Unknown name "thinking": Cannot find field.'
    elif body.get("reasoning_effort") != "none":
        spent = {"choices": [{"finish_reason": "length"}], "usage": {"prompt_tokens": 9, "total_tokens": 129}}
        return ANSWER if body["max_tokens"] > THOUGHT_TOKENS else Raw(body=json.dumps(spent))
    return Raw(400, json.dumps([{"error": {"code": 400, "message": complaint}}]))


def gemini_terse(body):
    return gemini_pro(body, "Request contains an invalid argument.")


def gemma(body):
    if body["messages"][0]["role"] == "system":
        return refusal("Developer instruction is not enabled for models/gemma")
    if "response_format" in body:
        return refusal("JSON mode is not enabled for models/gemma")
    return ANSWER if "Reply in JSON." in body["messages"][0]["content"] else "Hello!"


def openrouter(body):
    if body.get("reasoning_effort") == "none":
        error = {"code": 400, "message": "Reasoning is mandatory for this endpoint and cannot be disabled."}
        return Raw(200, json.dumps({"error": error}))
    return after_thinking(body)


def silent_about_why(body):
    return refusal("Bad request.") if body.keys() - {"model", "messages", "max_tokens"} else ANSWER


@pytest.mark.parametrize(
    ("service", "first_requests"),
    [
        (ollama, 1),
        (deepseek, 2),
        (openai_plain, 3),
        (azure_plain, 4),
        (openai_reasoning, 5),
        (openai_without_minimal, 7),
        (gemini_pro, 4),
        (gemini_terse, 4),
        (gemma, 3),
        (openrouter, 3),
        (silent_about_why, 3),
    ],
)
def test_the_first_call_is_answered_and_each_later_one_takes_one_request(llm, service, first_requests):
    llm.default = service

    assert (ask(llm.url).text, len(llm.requests)) == (ANSWER, first_requests)
    assert (ask(llm.url).text, len(llm.requests)) == (ANSWER, first_requests + 1)


def test_what_a_server_refused_is_known_to_other_processes_but_kept_from_the_vault(llm, home, monkeypatch):
    llm.default = openai_reasoning
    monkeypatch.setenv("MEMVAULT_EMBEDDINGS", "off")
    ask(llm.url, name="scripted")
    [kept] = [path for path in home.rglob("*") if path.is_file()]
    llm.requests.clear()

    memvault("doctor")

    assert len(llm.requests) == 1
    assert ".memvault" not in kept.parts
    assert KEY not in kept.name + kept.read_text()


def test_a_call_that_runs_out_of_time_leaves_what_it_found_out(llm):
    llm.say(openai_reasoning, openai_reasoning, llm.hang, ANSWER)
    with pytest.raises(ModelTimeout):
        ask(llm.url, timeout=2)

    ask(llm.url)

    assert llm.requests[3] == llm.requests[2] != llm.requests[0]


@pytest.mark.parametrize("cause", ["another model", "old", "damaged"])
def test_what_is_remembered_is_one_models_and_is_found_out_again_if_old_or_damaged(llm, home, cause):
    llm.default = deepseek
    ask(llm.url)
    [kept] = home.rglob("*.json")
    if cause == "old":
        os.utime(kept, (0, time.time() - 8 * 86_400))
    elif cause == "damaged":
        kept.write_text('{"thinking": 3')

    ask(llm.url, name="other" if cause == "another model" else "some-model")

    assert llm.requests[2].keys() == llm.requests[0].keys()


def test_a_prompt_that_a_working_server_refuses_costs_one_request(llm):
    llm.say(ANSWER, refusal("This model's maximum context length is 8192 tokens."))
    ask(llm.url)

    with pytest.raises(ModelError, match="context length"):
        ask(llm.url)
    assert len(llm.requests) == 2


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_an_azure_url_keeps_its_query_last_and_the_key_goes_in_azures_header(llm, ending):
    llm.say(ANSWER)

    ask(llm.url.replace("/v1", f"/openai/deployments/mini{ending}?api-version=2024-10-21"))

    assert llm.paths == ["/openai/deployments/mini/chat/completions?api-version=2024-10-21"]
    assert llm.headers[0]["api-key"] == KEY


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"code": 429, "message": "Rate limited upstream"}},
        {"error": {"code": "server_error", "message": "Provider returned error"}},
        {"choices": [{"message": {"content": '{"a'}, "finish_reason": "error", "error": {"code": 502}}]},
    ],
)
def test_an_error_that_comes_with_http_200_is_retried(llm, body, monkeypatch):
    monkeypatch.setattr("vault.llm.client.sleep", lambda _: None)
    llm.say(Raw(body=json.dumps(body)), completion(ANSWER))

    assert ask(llm.url).text == ANSWER


@pytest.mark.parametrize("answer", [Raw(404, "404 page not found"), Raw(405), Raw(200, "<html>")])
def test_a_url_without_v1_gets_the_likely_one_as_a_hint(llm, answer):
    llm.default = answer

    with pytest.raises(ModelError, match=f"`llm_url` may have to be {llm.url}$"):
        ask(llm.url.removesuffix("/v1"))


@pytest.mark.parametrize(
    ("url", "meant"),
    [
        ("http://localhost:11434/api/chat", "http://localhost:11434/v1"),
        ("http://localhost:11434/v1", None),
        ("https://api.openai.com/v1/responses", "https://api.openai.com/v1"),
        ("https://openrouter.ai/v1", "https://openrouter.ai/api/v1"),
        ("https://mine.openai.azure.com/", "https://mine.openai.azure.com/openai/v1"),
        ("https://mine.openai.azure.com/openai/deployments/mini?api-version=2024-10-21", None),
        (
            "https://generativelanguage.googleapis.com/v1beta",
            "https://generativelanguage.googleapis.com/v1beta/openai",
        ),
    ],
)
def test_the_hint_fits_the_service(url, meant):
    assert likely_url(url) == meant


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://ann:open/sesame@host.test/v1", "https://…@host.test/v1"),
        ("https://host.test/v1?api-version=1&code=sesame", "https://host.test/v1?api-version=1&code=…"),
        ("ann:sesame@host.test", "…@host.test"),
    ],
)
def test_a_url_is_shown_without_its_credentials(url, shown):
    assert shown_url(url) == shown


def test_a_failure_does_not_repeat_the_credentials_of_the_url(llm):
    llm.say(refusal("No route for /v1/chat/completions?code=sesame", 404))

    with pytest.raises(ModelError, match="code=…") as raised:
        ask(f"{llm.url}?code=sesame")
    assert "sesame" not in str(raised.value)


@pytest.fixture
def use_proxy(monkeypatch):
    """Sets `all_proxy`, in an environment that names no other."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return lambda url: monkeypatch.setenv("all_proxy", url)


@pytest.mark.parametrize("form", ["socks5://{}", "socks://{}/", "socks5h://{}", "socks5://ann:sesame@{}"])
def test_a_model_is_reached_through_a_socks_proxy(llm, use_proxy, form):
    llm.say(ANSWER)
    with socks_proxy(**({"username": "ann", "password": "sesame"} if "@" in form else {})) as (
        address,
        asked,
    ):
        use_proxy(form.format(address))

        assert ask(llm.url.replace("127.0.0.1", "model.test")).text == ANSWER
    assert asked == ["model.test"]


@pytest.mark.parametrize("scheme", ["socks5", "socks4"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(use_proxy, scheme):
    with ScriptedModel() as stopped:
        use_proxy(stopped.url.replace("http://", f"{scheme}://ann:sesame@").removesuffix("/v1"))

    with pytest.raises(ModelError, match=f"through the proxy {scheme}://…@127") as raised:
        ask("http://model.test/v1")
    assert "sesame" not in str(raised.value)


def test_the_hubs_client_takes_the_proxy_variables(llm, use_proxy, monkeypatch):
    from huggingface_hub.utils._http import default_client_factory

    from vault.system.proxies import proxy_variables

    with socks_proxy() as (address, asked):
        use_proxy(f"socks://{address}")
        for name, value in proxy_variables().items():
            monkeypatch.setenv(name, value)
        with default_client_factory() as client:
            client.post(llm.url.replace("127.0.0.1", "hub.test"), json={})

    assert (asked, llm.requests) == (["hub.test"], [{}])
