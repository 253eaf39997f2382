"""Hermes's own writes reach the files as anyone's would. Its provider hook tells us that they were a model's."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from vault.entries.change import HERMES, Author, Edit
from vault.entries.location import MEMORY, USER
from vault.errors import NotFound

if TYPE_CHECKING:
    from vault.tools import Caller


class Write(msgspec.Struct, frozen=True):
    """An add has no `old_text`, which is only a part of the entry, and a remove has no `content`."""

    target: str
    content: str = ""
    old_text: str = ""

    @property
    def file(self) -> str:
        """The file that it went to."""
        return USER if self.target == "user" else MEMORY


def credit_writes(caller: "Caller", writes: Sequence[Write], before: Sequence[str]) -> list[str]:
    """Take in a turn's writes; `before` are Hermes's entries as the turn began.

    Gives blocks that stand for what the model now knows from its own calls.
    """
    from vault.hosts.runtime.briefing import Briefing

    store = caller.vault.store
    if not store.folder.root.exists():
        return []
    author = Author(HERMES, "auto", caller.situation.session)
    written = []
    with store.change(author, "written by Hermes", on_request=True) as draft:
        for write in writes:
            # Hermes reports an add that changed nothing too, and the entry that it met may be a person's.
            is_new = write.content.strip() not in before
            if (
                is_new
                and (entry := draft.find(write.content.strip(), write.file))
                and entry.file == write.file
            ):
                written.append(draft.update(entry.id, owner="auto", source=HERMES))
    # Hermes re-reads before it writes, so what it takes back is meant, and no editor's old copy.
    for review in store.reviews():
        if review.kind == "restore" and all(any(_undoes(e, write) for write in writes) for e in review.edits):
            with suppress(NotFound):
                store.reject(review.id)
    removed = [
        edit.before.id
        for change in store.log(limit=len(writes) + 2)
        for edit in change.edits
        if edit.before and not edit.after and any(_undoes(edit.inverse(), write) for write in writes)
    ]
    return [Briefing(caller.vault, print).already_known(caller, written, removed)]


def _undoes(edit: Edit, write: Write) -> bool:
    """Whether the edit would take the write back."""
    lost, gained = edit.after.text if edit.after else "", edit.before.text if edit.before else ""
    took_it = write.old_text.strip() in lost if write.old_text else False
    return edit.entry.file == write.file and (
        (not lost or took_it) and (not gained or gained == write.content.strip())
    )
