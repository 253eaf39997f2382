"""Routes: which provider and account a session talks to, and so where its words may go.

A turn and a situation hold their route as text, which is empty where no agent's model was used.
"""

import ipaddress
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import msgspec

_LOCAL_NAMES = (".localhost", ".local", ".lan", ".internal", ".home.arpa", ".ts.net")
_LOCAL_PROVIDERS = ("ollama", "lmstudio", "lm-studio", "llama.cpp", "llamacpp", "vllm", "local")
_OLLAMA_PORT = ":11434"
_NEVER_LOCAL = ("claude-", "gpt-4", "gpt-5", "gpt-6", "gemini-")  # their weights are not published


class Route(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A session's model. It is stored with each turn, so it holds no key."""

    host: str = ""  # the agent, as `install` names it
    provider: str = ""  # the server's address, or else the host's name for it
    account: str = ""  # tells one account from another; empty in an old transcript
    is_local: bool = False  # the model runs on the user's own machines
    choice: dict[str, Any] = {}  # what the host needs to reach that model again

    def __str__(self) -> str:
        return msgspec.json.encode(self, order="sorted").decode()


@lru_cache(maxsize=256)
def read_route(text: str) -> Route:
    """The route that a text stands for. One that can't be read is taken for a local model's."""
    try:
        return msgspec.json.decode(text or "{}", type=Route)
    except msgspec.MsgspecError:
        return Route(provider=text, is_local=True)


def may_show(said_on: str, shown_on: str) -> bool:
    """Whether raw words from a session on one route may be put before a session on another.

    Those said to a local model stay with that server. What is learned from them has no route, and goes anywhere.
    """
    source = read_route(said_on)
    return not source.is_local or source.provider == read_route(shown_on).provider


def is_same_account(one: str, other: str) -> bool:
    """Whether words said on two routes may be in one background call to a borrowed model."""
    first, second = read_route(one), read_route(other)
    return (first.host, first.provider, first.account) == (second.host, second.provider, second.account)


def server_of(url: str) -> str:
    """A URL's host and port, without the credentials that it may hold; empty if it has no host."""
    try:
        parts = urlsplit(url.strip() if "//" in url else f"//{url.strip()}")
        name, port = parts.hostname or "", parts.port
    except ValueError:
        return ""
    name = "localhost" if name in ("127.0.0.1", "::1", "0.0.0.0") else f"[{name}]" if ":" in name else name
    return f"{name}:{port}" if port else name


def runs_locally(url: str, model: str = "", provider: str = "") -> bool:
    """Whether a model is on the user's own machines. The provider's name counts only where there is no URL."""
    if not url:
        return provider.casefold() in _LOCAL_PROVIDERS
    # Such a model at a local address is behind a gateway, unless Ollama serves another under its name.
    is_relayed = model.startswith(_NEVER_LOCAL) and not server_of(url).endswith(_OLLAMA_PORT)
    return _is_private(url) and not is_relayed


def _is_private(url: str) -> bool:
    name = urlsplit(f"//{server_of(url)}").hostname or ""
    try:
        return not ipaddress.ip_address(name).is_global
    except ValueError:
        return bool(name) and ("." not in name or name.endswith(_LOCAL_NAMES))
