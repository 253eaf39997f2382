"""Where a session's words may go."""

import pytest

from vault.llm.routes import Route, is_same_account, may_show, read_route, runs_locally, server_of

OLLAMA = str(Route(host="codex", provider="localhost:11434", account="a", is_local=True))
OPENAI = str(Route(host="codex", provider="openai", account="a", choice={"model": "big"}))


def test_words_said_to_a_local_model_stay_with_that_server():
    same_server = str(Route(host="opencode", provider="localhost:11434", is_local=True))
    a_proxy = str(Route(host="codex", provider="localhost:4000", is_local=True))

    shown = [may_show(OLLAMA, to) for to in (OLLAMA, same_server, a_proxy, OPENAI, "")]

    assert shown == [True, True, False, False, False]
    assert may_show(OPENAI, OLLAMA)
    assert may_show("", OPENAI)
    assert not may_show("{damaged", OPENAI)


def test_an_account_is_the_same_whichever_of_its_models_was_used():
    assert is_same_account(OPENAI, str(Route(host="codex", provider="openai", account="a")))
    assert not is_same_account(OPENAI, str(Route(host="codex", provider="openai", account="b")))
    assert not is_same_account(OPENAI, "")
    assert str(read_route(OPENAI)) == OPENAI


@pytest.mark.parametrize(
    ("url", "server", "is_local"),
    [
        ("http://127.0.0.1:11434/v1", "localhost:11434", True),
        ("localhost:1234", "localhost:1234", True),
        ("http://[fd00::1]:8080/v1", "[fd00::1]:8080", True),
        ("http://192.168.1.20:8000", "192.168.1.20:8000", True),
        ("http://100.101.2.3", "100.101.2.3", True),
        ("http://studio.local/v1", "studio.local", True),
        ("https://me:hunter2@api.example.com/v1?key=hunter2", "api.example.com", False),
        ("", "", False),
        ("http://[", "", False),
    ],
)
def test_an_address_is_reduced_to_its_server(url, server, is_local):
    assert (server_of(url), runs_locally(url)) == (server, is_local)


def test_a_hosted_model_at_a_local_address_is_behind_a_gateway():
    assert not runs_locally("http://localhost:4000", "claude-opus-5")
    assert runs_locally("http://localhost:11434", "claude-opus-5")
    assert (runs_locally("", "qwen", "Ollama"), runs_locally("https://ollama.com", "qwen", "ollama")) == (
        True,
        False,
    )
