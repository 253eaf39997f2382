"""Which hand-offs a session starts with."""

from collections.abc import Sequence

from vault.entries.entry import Entry


def latest(hand_offs: Sequence[Entry], branch: str, session: str, *, compacted: bool) -> list[Entry]:
    """Of hand-offs in order of age, the newest first, those for an opener.

    They are this branch's latest, the latest of the others, and the next that is unfinished. The session's own
    come before them once it is `compacted`; until then it still has its turns.
    """
    own = [entry for entry in hand_offs if session and entry.learned_in == session]
    others = [entry for entry in hand_offs if entry not in own] if own else hand_offs
    on_branch = next(([entry] for entry in others if branch and entry.branch == branch), [])
    two = [*on_branch, *(entry for entry in others[:2] if entry not in on_branch)][:2]
    still_open = next(([entry] for entry in others if not entry.done and entry not in two), [])
    return [*(own if compacted else ()), *two, *still_open]
