"""Lending Hermes's model to the engine, so that no second key is needed."""

# mypy: disable-error-code="import-not-found"

import contextvars
import hashlib
from typing import Any

_FIELDS = ("provider", "model", "base_url", "api_key", "api_mode", "auth_mode")


class LentModel:
    """Answers on a turn's own provider and key: with its cheap model if Hermes knows one, else the turn's."""

    def __init__(self) -> None:
        self._turns: dict[str, tuple[contextvars.Context, dict[str, Any]]] = {}  # the latest on each account

    def follow_turn(self) -> dict[str, str]:
        """The route of this turn. Its profile and keys, which Hermes keeps in context variables, are held on to."""
        from agent.auxiliary_client import _runtime_main_value
        from hermes_cli.config import load_config
        from hermes_constants import get_hermes_home

        runtime = {field: _runtime_main_value(field) for field in _FIELDS}
        if not runtime["provider"]:  # Hermes sets that as a turn begins, and until then goes by its settings
            settings = load_config().get("model")
            if not isinstance(settings, dict) or settings.get("provider", "auto") == "auto":
                return {}
            runtime = {field: settings.get(field) or "" for field in _FIELDS} | {
                "model": settings.get("default")
            }
        key = runtime["api_key"]
        # A login's token changes by the hour, and the profile stands for it.
        is_token = not isinstance(key, str) or key.startswith(("eyJ", "sk-ant-oat"))
        account = (str(get_hermes_home()), runtime["provider"], runtime["base_url"], "" if is_token else key)
        digest = hashlib.sha256(repr(account).encode()).hexdigest()[:16]
        self._turns[digest] = contextvars.copy_context(), runtime
        return {
            "provider": runtime["provider"],
            "model": runtime["model"],
            "url": runtime["base_url"],
            "digest": digest,
        }

    def __call__(self, request: dict[str, Any]) -> dict[str, Any]:
        """Answer one of the engine's requests."""
        context, runtime = self._turns[request["route"]["digest"]]
        return context.copy().run(_complete, request, runtime)


def _complete(request: dict[str, Any], runtime: dict[str, Any]) -> dict[str, Any]:
    """Hermes's `PluginLlm` is not used, since it turns to any other provider that has a key when a call fails."""
    from agent.auxiliary_client import _build_call_kwargs, resolve_provider_client
    from providers import get_provider_profile

    provider, url, profile = (
        runtime["provider"],
        runtime["base_url"],
        get_provider_profile(runtime["provider"]),
    )
    name = request["cheap_model"] or (profile and profile.default_aux_model) or request["route"]["model"]
    client, model = resolve_provider_client(
        provider,
        name,
        explicit_base_url=url or None,
        explicit_api_key=runtime["api_key"] or None,
        api_mode=runtime["api_mode"] or None,
        main_runtime=runtime,
    )
    if client is None or (url and _server(str(client.base_url)) != _server(url)):
        raise RuntimeError(f"Hermes has no client for the session's server at {provider}: set llm_url")
    messages = [
        {"role": "system", "content": request["system"]},
        {"role": "user", "content": request["prompt"]},
    ]
    limits = {"temperature": 0, "max_tokens": request["max_tokens"], "timeout": request["timeout"]}
    reply = client.chat.completions.create(
        **_build_call_kwargs(provider, model, messages, base_url=url, **limits)
    )
    return {
        "text": reply.choices[0].message.content or "",
        "truncated": reply.choices[0].finish_reason == "length",
        "input_tokens": getattr(reply.usage, "prompt_tokens", 0) or 0,
        "output_tokens": getattr(reply.usage, "completion_tokens", 0) or 0,
    }


def _server(url: str) -> list[str]:
    return url.split("/")[2:3]
