"""A small request that shows whether a model can serve memvault."""

from collections.abc import Callable
from typing import Literal

from vault.errors import ModelError
from vault.llm.model import Reply, Request
from vault.llm.replies import first_json_object

_PROBE = Request(
    purpose="doctor", system="Reply with JSON only.", prompt='Reply {"ok": true}', max_tokens=20, timeout=20
)


def try_model(ask: Callable[[Request], Reply], name: str) -> tuple[Literal["ok", "warn", "fail"], str]:
    """Whether a model answers as it should, and a sentence on what it did."""
    try:
        reply = ask(_PROBE)
    except ModelError as error:
        return "fail", f"{error}. `memvault config` shows and sets llm_url, llm_model and llm_key."
    if first_json_object(reply.text) is None:
        return "warn", "the model does not answer with the JSON asked for: try a stronger model."
    return "ok", f"{name or 'the model'} answers"
