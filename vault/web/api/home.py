"""The opening view: what was learned lately, where work stands, and what waits or is failing."""

from vault.core import Vault, status
from vault.entries.entry import Entry
from vault.json_data import to_data
from vault.learn.capture.turns import Turn
from vault.recall.inject.wording import STAND_IN
from vault.web import arguments
from vault.web.api.answers import Json, entry_data

_HAND_OFFS_EACH = 3
_TURN_CHARS = 240


def home(vault: Vault, asked: arguments.Page) -> Json:
    """All of it at once, so that no part moves another by coming late. The page is of what was learned."""
    with vault.snapshot():
        learned = [entry for entry in status.learned_lately(vault) if entry.owner == "auto"]
        return {
            "days": status.DAYS,
            "learned": [entry_data(vault, entry) for entry in asked.of(learned)],
            "learned_count": len(learned),
            "work": [_project(vault, *item) for item in status.work_by_project(vault).items()],
            "reviews": len(vault.reviews()),
            "queued_turns": vault.learning.queued(),
            "is_hermes_full": status.is_hermes_full(vault),
            "failing": to_data(status.failing(vault)),
        }


def _project(vault: Vault, file: str, hand_offs: list[Entry]) -> Json:
    """A project's latest hand-off, and the next that a model has found unfinished."""
    latest, *earlier = hand_offs
    shown = [latest, *(entry for entry in earlier if not entry.done and entry.source != STAND_IN)]
    return {
        "project": file,
        "count": sum(entry.source != STAND_IN for entry in hand_offs),
        "hand_offs": [
            _last_turn(vault, entry) if entry.source == STAND_IN else entry_data(vault, entry)
            for entry in shown[:_HAND_OFFS_EACH]
        ],
    }


def _last_turn(vault: Vault, stand_in: Entry) -> Json:
    """A stand-in's own text is English, so the page words it from the turn."""
    turns = vault.sessions.turns(stand_in.learned_in)
    turn = next((turn for turn in turns if turn.time == stand_in.updated), Turn())
    request, answer = turn.said or turn.attached, turn.assistant
    return {
        "id": stand_in.id,
        "session": turn.session,
        "time": turn.time,
        "agent": turn.agent,
        "branch": turn.branch,
        "request": request if len(request) <= _TURN_CHARS else f"{request[:_TURN_CHARS]}…",
        "answer": answer if len(answer) <= _TURN_CHARS else f"…{answer[-_TURN_CHARS:]}",
    }
