"""Lending Hermes's model to the engine, so that no second key is needed."""

# mypy: disable-error-code="import-not-found"

import contextvars
import time
from typing import Any


class LentModel:
    """Answers with the provider's cheap model where there is one, and else with Hermes's own."""

    def __init__(self) -> None:
        self._context = contextvars.copy_context()
        self._refused: set[str] = set()

    def follow_turn(self) -> None:
        """Use the profile and the keys of this turn, which Hermes keeps in context variables."""
        self._context = contextvars.copy_context()

    def __call__(self, request: dict[str, Any]) -> dict[str, Any]:
        """Answer one of the engine's requests."""
        return self._context.copy().run(self._answer, request)

    def _answer(self, request: dict[str, Any]) -> dict[str, Any]:
        cheap = request["cheap_model"] or _cheap_model()
        if not cheap or cheap in self._refused:
            return _complete(request, None)
        deadline = time.monotonic() + request["timeout"]
        try:
            return _complete(request, cheap)
        except Exception:  # Hermes's settings or the user's plan may not allow that model
            if (left := deadline - time.monotonic()) <= 0:
                raise
            reply = _complete(request | {"timeout": left}, None)
            self._refused.add(cheap)
            return reply


def _cheap_model() -> str:
    from hermes_cli.config import load_config
    from providers import get_provider_profile

    model = load_config().get("model")
    profile = get_provider_profile(str(model.get("provider"))) if isinstance(model, dict) else None
    return str(profile.default_aux_model or "") if profile else ""


def _complete(request: dict[str, Any], model: str | None) -> dict[str, Any]:
    from agent.plugin_llm import PluginLlm

    reply = PluginLlm(plugin_id="memvault").complete(
        [{"role": "system", "content": request["system"]}, {"role": "user", "content": request["prompt"]}],
        model=model,
        temperature=0,
        max_tokens=request["max_tokens"],
        timeout=request["timeout"],
        purpose=request["purpose"],
    )
    usage = reply.usage
    return {
        "text": reply.text,
        "truncated": usage.output_tokens >= request["max_tokens"],
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
    }
