"""Hand-offs: one entry for each session, which says where its work stands."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from vault.entries.change import Author
from vault.entries.entry import Entry
from vault.learn.capture.turns import Turn
from vault.learn.services import Services
from vault.store.store import Store
from vault.store.write.draft import Draft
from vault.store.write.eraser import Eraser
from vault.store.write.purge import Purged
from vault.text.dates import SECONDS_A_DAY, day_of
from vault.text.digest import words_digest

MAX_HAND_OFF_CHARS = 1_500
_SENTENCE = re.compile(r".+?(?:[.!?;](?=\s)|[。！？；]|$)")


class HandOff(NamedTuple):
    """A model's account of a session. `closes` are the ids of earlier hand-offs whose work it has finished."""

    text: str
    done: bool = False
    cues: tuple[str, ...] = ()
    closes: tuple[str, ...] = ()

    def sentences(self) -> list[str]:
        """Its text in parts that can be checked, and dropped, alone."""
        return _SENTENCE.findall(" ".join(self.text.split())[:MAX_HAND_OFF_CHARS])


def leaves_hand_off(services: Services, turn: Turn) -> bool:
    """Whether a turn's session leaves one: the owner's own, in a project, while past sessions are kept."""
    settings = services.settings
    is_owners = not (turn.person or turn.chat or turn.scheduled)
    is_kept = settings.session_days and settings.scope != "session"
    is_named = turn.session and turn.workspace
    is_project = services.store.project_finder.is_project
    return bool(is_owners and is_kept and is_named and is_project(turn.workspace))


def write_hand_off(draft: Draft, hand_off: HandOff, own: Entry | None, turns: Sequence[Turn]) -> None:
    """Store the hand-off for the session of these turns, in place of its `own` so far."""
    last = turns[-1]
    branch = next((turn.branch for turn in reversed(turns) if turn.branch), own.branch if own else "")
    where = ", on ".join(filter(None, (last.agent or "session", branch)))
    text = f"({day_of(last.time, last.timezone)}) {where}: {hand_off.text}"
    fields: dict[str, Any] = {
        "agent": last.agent,
        "branch": branch,
        "done": hand_off.done,
        "learned_in": last.session,
        "updated": last.time,
        "cues": hand_off.cues,
        "described": words_digest(text),
        "personal": False,
    }
    if own:
        draft.update(own.id, text=text, **fields)
    else:
        draft.insert(draft.new_entry(text, draft.work_file(last.workspace), **fields))
    for closed in filter(None, map(draft.get, hand_off.closes)):
        if closed.updated < last.time:
            draft.update(closed.id, done=True)


def drop_expired(store: Store, author: Author, days: int) -> None:
    """Forget the hand-offs that were written more than `days` ago. One that a person has changed stays."""
    cutoff = store.now() - days * SECONDS_A_DAY
    ours = (entry for entry in store.entries() if entry.kind == "hand-off" and entry.owner == "auto")
    if expired := [entry.id for entry in ours if max(entry.updated, entry.created) < cutoff]:
        with store.change(author, "hand-offs whose time is up", upkeep=True) as draft:
            for entry_id in filter(draft.get, expired):
                draft.remove(entry_id)


def erase_hand_offs(store: Store, turns: Iterable[Turn], purged: Purged | None) -> frozenset[str]:
    """Erase for good each hand-off that was written from these turns, or may tell what was purged; their ids.

    The words of a project's entry are another entry in another project, whose hand-offs therefore stay.
    """
    since = dict.fromkeys(purged.sessions if purged else (), 0.0)
    for turn in turns:
        since[turn.session] = min(turn.time, since.get(turn.session, turn.time))

    @cache
    def telling_in(project_file: str) -> Eraser | None:
        """The purged texts to look for in a project's hand-offs; `None` if the purge is not of that project."""
        part = purged and purged.within(project_file)
        return Eraser(text.casefold() for text in part.telling().texts) if part and part.ids else None

    def tells(entry: Entry) -> bool:
        if entry.kind != "hand-off":
            return False
        telling = telling_in(entry.location.project_file)
        if purged and not telling and entry.learned_in not in purged.sessions:
            return False
        is_written_since = since.get(entry.learned_in, float("inf")) <= entry.updated
        # A person's own hand-off keeps its words, as any other entry does.
        return is_written_since or bool(
            telling and entry.owner == "auto" and telling.finds(entry.text.casefold())
        )

    store.refresh()
    store.withdraw(lambda review: any(tells(edit.entry) for edit in review.edits))
    ever = (*store.entries(), *(deletion.entry for deletion in store.deletions()))
    ids = [entry.id for entry in ever if tells(entry)]
    return store.purge(Author("purge"), ids).ids if ids else frozenset()
