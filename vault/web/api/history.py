"""The history of changes, with undo and redo."""

from vault.core import Vault
from vault.web import arguments
from vault.web.api.answers import Json, edit_data, with_diffs

_EDITS_EACH = 20


def changes(vault: Vault, asked: arguments.Log) -> list[Json]:
    """Changes, newest first."""
    found = vault.log(
        asked.limit,
        entry_id=asked.entry,
        before=asked.before,
        text=asked.q,
        until=asked.until,
        edits_each=_EDITS_EACH,
    )
    return [with_diffs(vault, change) for change in found]


def edits(vault: Vault, asked: arguments.Edits) -> list[Json]:
    """A stretch of one change's edits."""
    return [edit_data(vault, edit) for edit in vault.edits(asked.id, asked.offset, asked.limit)]


def undo(vault: Vault, asked: arguments.Undo) -> Json:
    """Take a change back."""
    return with_diffs(vault, vault.undo(asked.id, entry_id=asked.entry))


def redo(vault: Vault, asked: arguments.Undo) -> Json:
    """Make a change that was undone again."""
    return with_diffs(vault, vault.redo(asked.id, entry_id=asked.entry))
