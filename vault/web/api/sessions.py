"""Past sessions: their turns, what they were given and taught, and erasing them."""

from collections import Counter

from vault.core import Vault
from vault.entries.entry import Entry
from vault.errors import NotFound
from vault.json_data import to_data
from vault.learn.capture.turns import Turn
from vault.web import arguments
from vault.web.api.answers import Json, entry_data, previews

_COUNTED_HOLDS = 1_000


def latest(vault: Vault, asked: arguments.Page) -> list[Json]:
    """The latest sessions, each with how many of its commands were held."""
    held = Counter(receipt.session for receipt in vault.receipts.holds(_COUNTED_HOLDS))
    sessions = asked.of(vault.recent_sessions(asked.offset + asked.limit))
    return [to_data(past) | {"held": held[past.session]} for past in sessions]


def turns(vault: Vault, asked: arguments.Turns) -> list[Json]:
    """One session's turns, oldest first."""
    return list(map(_turn, asked.of(vault.sessions.turns(asked.session))))


def given(vault: Vault, asked: arguments.OneSession) -> list[Json]:
    """The memory that a session was given, step by step, each with the id of its turn if that is kept."""
    return [
        to_data(receipt) | {"turn_id": turn.id if turn else ""}
        for turn, receipts in vault.receipts.by_turn(asked.session, vault.sessions.turns(asked.session))
        for receipt in receipts
    ]


def learned(vault: Vault, asked: arguments.OneSession) -> list[Json]:
    """The entries that came from a session, with its hand-off and the habits that it is an occasion of."""
    digests = {turn.digest() for turn in vault.sessions.turns(asked.session)}

    def is_from_it(entry: Entry) -> bool:
        sessions = {entry.learned_in, *(occasion.session for occasion in entry.occasions)} - {""}
        return asked.session in sessions or entry.turn in digests  # an edit leaves only the turn

    return [entry_data(vault, entry) for entry in filter(is_from_it, vault.entries(hand_offs=True))]


def search(vault: Vault, asked: arguments.TurnSearch) -> list[Json]:
    """Turns that match."""
    hits = asked.of(vault.sessions.search(asked.q, asked.offset + asked.limit))
    return [to_data(hit) | {"turn": _turn(hit.turn)} for hit in hits]


def erase(vault: Vault, asked: arguments.Erasure) -> Json:
    """Erase a session, or one turn of it, for good. `learned` are the entries from there, which stay."""
    # `forget` also takes part of a name, so for what is gone already it might erase a namesake.
    named = [turn for turn in vault.sessions.turns(asked.session) if asked.turn in ("", turn.id)]
    if not (named or asked.turn) and asked.session in vault.receipts.sessions():
        vault.receipts.forget(asked.session)
        return {"erased": 0, "learned": []}
    if not named:
        raise NotFound("That is not among the past sessions any more.")
    learned = previews(vault, (entry.id for entry in vault.learned_from(named)))
    return {"erased": vault.sessions.forget(asked.turn or asked.session), "learned": learned}


def _turn(turn: Turn) -> Json:
    return {**to_data(turn), "id": turn.id}
