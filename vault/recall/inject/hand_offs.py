"""Which hand-offs a session starts with, and what stands in for one that no model has written yet."""

from collections.abc import Container, Iterable, Sequence
from typing import TYPE_CHECKING

from vault.entries.entry import Entry
from vault.entries.location import WORK
from vault.recall.inject.wording import STAND_IN
from vault.text.dates import day_of

if TYPE_CHECKING:
    from vault.learn.capture.turns import Turn

_REQUEST_CHARS, _ANSWER_CHARS = 240, 360


def newest_first(hand_offs: Sequence[Entry]) -> list[Entry]:
    """By the date that each opens with, which neither a hand edit nor a lost sidecar moves; then by time."""
    return sorted(hand_offs, key=lambda entry: (entry.date or day_of(entry.updated), entry.updated))[::-1]


def latest(hand_offs: Sequence[Entry], branch: str, session: str, *, compacted: bool) -> list[Entry]:
    """Of hand-offs that are `newest_first`, those for an opener.

    They are this branch's latest, the latest of the others, and the next written one that is unfinished. The
    session's own come before them once it is `compacted`; until then it still has its turns.
    """
    own = [entry for entry in hand_offs if session and entry.learned_in == session]
    others = [entry for entry in hand_offs if not session or entry.learned_in != session]
    on_branch = next(([entry] for entry in others if branch and entry.branch == branch), [])
    two = [*on_branch, *(entry for entry in others[:2] if entry not in on_branch)][:2]
    written = (entry for entry in others if entry.source != STAND_IN)
    still_open = next(([entry] for entry in written if not entry.done and entry not in two), [])
    return [*(own if compacted else ()), *two, *still_open]


def stand_ins(
    last_turns: Iterable["Turn"], written: Sequence[Entry], deleted: Container[str], timezone: str
) -> list[Entry]:
    """An entry, never stored, for each session's last turn that no written hand-off covers.

    `deleted` are the sessions whose hand-off a person put away, and so does not want to see again.
    """
    turns = [turn for turn in last_turns if turn.session not in deleted]
    sessions = {turn.session for turn in turns}
    covered = {entry.learned_in: entry.updated for entry in written if entry.learned_in in sessions}
    return [_stand_in(turn, timezone) for turn in turns if turn.time > covered.get(turn.session, 0)]


def _stand_in(turn: "Turn", timezone: str) -> Entry:
    request, answer = " ".join((turn.said or turn.attached).split()), " ".join(turn.assistant.split())
    if len(request) > _REQUEST_CHARS:
        request = f"{request[:_REQUEST_CHARS]}…"
    if len(answer) > _ANSWER_CHARS:
        answer = f"…{answer[-_ANSWER_CHARS:]}"
    where = ", ".join(filter(None, [turn.agent, turn.branch and f"on {turn.branch}"]))
    text = f"({day_of(turn.time, timezone)}) {where and where + ': '}The last request was «{request}»"
    text += f" The answer ended «{answer}»" if answer else ""
    text += " The user interrupted it." if turn.interrupted else ""
    return Entry(
        id=f"{STAND_IN} {turn.session}",
        text=text,
        file=WORK,
        owner="auto",
        source=STAND_IN,
        learned_in=turn.session,
        updated=turn.time,
        branch=turn.branch,
    )
