"""Past sessions: their turns, what memory they were given, and erasing them."""

from typing import Any

from vault.core import Vault
from vault.errors import NotFound
from vault.json_data import to_data
from vault.learn.capture.turns import Turn
from vault.web import arguments
from vault.web.api.answers import Json, previews


def latest(vault: Vault, asked: arguments.Page) -> Any:
    """The latest sessions."""
    return to_data(asked.of(vault.sessions.recent(asked.offset + asked.limit)))


def turns(vault: Vault, asked: arguments.Turns) -> list[Json]:
    """One session's turns, oldest first."""
    return list(map(_turn, asked.of(vault.sessions.turns(asked.session))))


def given(vault: Vault, asked: arguments.OneSession) -> Any:
    """The memory that a session was given, step by step."""
    return to_data(vault.receipts.of(asked.session))


def search(vault: Vault, asked: arguments.TurnSearch) -> list[Json]:
    """Turns that match."""
    hits = asked.of(vault.sessions.search(asked.q, asked.offset + asked.limit))
    return [to_data(hit) | {"turn": _turn(hit.turn)} for hit in hits]


def erase(vault: Vault, asked: arguments.Erasure) -> Json:
    """Erase a session, or one turn of it, for good. `learned` are the entries from there, which stay."""
    # `forget` also takes part of a name, so for what is gone already it might erase a namesake.
    named = [turn for turn in vault.sessions.turns(asked.session) if asked.turn in ("", turn.id)]
    if not named:
        raise NotFound("That is not among the past sessions any more.")
    learned = previews(vault, (entry.id for entry in vault.learned_from(named)))
    return {"erased": vault.sessions.forget(asked.turn or asked.session), "learned": learned}


def _turn(turn: Turn) -> Json:
    return {**to_data(turn), "id": turn.id}
