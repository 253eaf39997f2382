"""Crediting Hermes with its own writes, which reach the files as a hand edit would."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from vault.entries.change import HERMES, Author, Edit
from vault.entries.location import MEMORY, USER

if TYPE_CHECKING:
    from vault.core import Vault


class Write(msgspec.Struct, frozen=True):
    """One call of Hermes's `memory` tool. An add has no `old_text`, and a remove has no `content`."""

    target: str
    content: str = ""
    old_text: str = ""  # any part of the entry

    @property
    def file(self) -> str:
        """The file that it went to."""
        return USER if self.target == "user" else MEMORY


def credit_writes(vault: "Vault", session: str, writes: Sequence[Write], since: float) -> list[Edit]:
    """Record the edits that a turn's writes made as Hermes's, and give them back. The turn began at `since`."""

    def is_theirs(edit: Edit) -> bool:
        here = [write for write in writes if write.file == edit.entry.file]
        # One write may show as a removal and an add, and two writes as one rewording.
        took = not edit.before or any(
            w.old_text.strip() and w.old_text.strip() in edit.before.text for w in here
        )
        return took and (not edit.after or any(w.content.strip() == edit.after.text for w in here))

    return vault.credit(Author(HERMES, "auto", session), is_theirs, since)
