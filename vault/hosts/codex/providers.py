"""Which provider and account a Codex session uses. It names the provider, but not the profile that defines it."""

import mmap
import os
import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from vault.hosts.codex.files import codex_home, config_path
from vault.hosts.runtime.command_model import UNSURE, account_of, settings_in
from vault.hosts.runtime.loose_json import value_at
from vault.llm.routes import Route, runs_locally, server_of

KEY = "CODEX_API_KEY"  # which only `codex exec` reads
OPENAI = "openai"
_LOCAL_PORTS = {"ollama": 11434, "lmstudio": 1234}
_BUILT_IN = (OPENAI, "amazon-bedrock", *_LOCAL_PORTS)
_PROFILE = ".config.toml"
_PROFILE_OPTION = re.compile(r"\0(?:--profile[=\0]|-p[=\0]?)([\w.-]+)(?=\0|$)")
# Options that give a provider another address or key than the settings do.
_OVERRIDE = re.compile(r"(?:-c=?|--config=)?(?:model_providers\b|\w+_base_url\s*=)|--ignore-user-config")
_FIELD = re.compile(rb'"\w+": ?"([^"\\]*)"')


def settings_of(profile: str) -> dict[str, Any]:
    """The user's settings, with a profile's laid over them."""
    over = settings_in(codex_home() / f"{profile}{_PROFILE}", tomllib.loads) if profile else {}
    return _laid_over(settings_in(config_path(), tomllib.loads), over)


def route_of(provider: str, profile: str = "", model: str = "", key: bool = False) -> Route:
    """The route of a provider as a profile defines it, with or without `KEY`. These are its `choice`."""
    settings = settings_of(profile)
    defined = value_at(settings, "model_providers", provider)
    defined = defined if isinstance(defined, dict) else {}
    url = str(defined.get("base_url") or "")
    if provider == OPENAI:
        url = str(settings.get("openai_base_url") or os.environ.get("OPENAI_BASE_URL", ""))
    elif provider in _LOCAL_PORTS:
        port = os.environ.get("CODEX_OSS_PORT", _LOCAL_PORTS[provider])
        url = url or os.environ.get("CODEX_OSS_BASE_URL") or f"localhost:{port}"
    headers = defined.get("env_http_headers")
    names = [defined.get("env_key"), KEY * key, *(headers.values() if isinstance(headers, dict) else ())]
    auth = (
        settings_in(codex_home() / "auth.json")
        if provider == OPENAI or defined.get("requires_openai_auth")
        else {}
    )
    login = value_at(auth, "tokens", "account_id"), auth.get("OPENAI_API_KEY")
    account = account_of(
        url, defined, [os.environ.get(str(name)) for name in names if name], login, codex_home()
    )
    is_known = bool(defined) or provider in _BUILT_IN
    choice = {"provider": provider, "profile": profile, "model": model, "key": key}
    return Route(
        host="codex",
        provider=server_of(url) or provider,
        account=account if is_known else UNSURE,
        is_local=not is_known or runs_locally(url, model),
        choice={name: value for name, value in choice.items() if value},
    )


def session_route(transcript: Path | None, model: str, command: Sequence[str]) -> Route:
    """The route of a session, from the provider that its transcript last names and the command that started it.

    A command that is unknown may have given the provider another address or key.
    """
    provider, originator = _last_named(transcript)
    if not (provider and command) or any(map(_OVERRIDE.match, command)):
        return Route(host="codex", account=UNSURE, is_local=True)
    key = originator == "codex_exec" and KEY in os.environ
    if "app-server" in command:  # which serves sessions of every profile
        return likely_route(provider, model, key=key)
    named = _PROFILE_OPTION.findall("\0".join(command))
    return route_of(provider, named[-1] if named else "", model, key)


def likely_route(provider: str, model: str, *, key: bool = False) -> Route:
    """The one route that a provider's id can stand for. With several, it is `UNSURE`."""
    profiles = ["", *sorted(path.name.removesuffix(_PROFILE) for path in codex_home().glob(f"*{_PROFILE}"))]
    choosing = [name for name in profiles if settings_of(name).get("model_provider", OPENAI) == provider]
    routes = {name: route_of(provider, name, model, key) for name in choosing or profiles}
    routes = {name: route for name, route in routes.items() if route.account != UNSURE} or routes
    # A model's name tells servers apart, but not two accounts on one server.
    servers = {route.provider for name, route in routes.items() if settings_of(name).get("model") == model}
    first, *others = [route for route in routes.values() if route.provider in servers or not servers]
    if all(route.account == first.account for route in others):
        return first
    local = next((route for route in others if route.is_local), first)
    return replace(local, account=UNSURE)


def _last_named(transcript: Path | None) -> tuple[str, str]:
    """The provider, which a resumed session may have changed, and the program that began the session."""
    with suppress(OSError, ValueError), (transcript or Path()).open("rb") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
            # Quotes within a message are escaped, and a tool's result is no `thread_settings`.
            changed = text.rfind(b'"thread_settings":')
            at = (
                text.find(b'"model_provider_id":', changed)
                if changed >= 0
                else text.find(b'"model_provider":')
            )
            fields = [_FIELD.match(text[start : start + 200]) for start in (at, text.find(b'"originator":'))]
        provider, originator = (field[1].decode() if field else "" for field in fields)
        return provider, originator
    return "", ""


def _laid_over(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    both = (key for key in over if isinstance(over[key], dict) and isinstance(under.get(key), dict))
    return under | over | {key: _laid_over(under[key], over[key]) for key in both}
