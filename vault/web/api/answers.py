"""The shapes in which several routes give entries, edits and writes."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from vault.core import Vault
from vault.entries.change import Change, Edit, Review
from vault.entries.entry import Entry
from vault.json_data import to_data
from vault.learn.skills.skills import readable
from vault.web.diff import word_diff

Json = dict[str, Any]

_PREVIEW_CHARS = 200
_MOST_EDITS = 200


def previews(vault: Vault, ids: Iterable[str]) -> list[Json]:
    """The id and opening words of each of these entries that is still there."""
    return [{"id": e.id, "text": e.text[:_PREVIEW_CHARS]} for e in map(vault.lookup, ids) if e]


def own_change(vault: Vault, after: int, entry_id: str = "") -> int | None:
    """The change that a write made, for its Undo button; none if it changed nothing."""
    since = vault.log(-1, after=after, entry_id=entry_id, edits_each=0)
    return next((change.id for change in since if change.source == vault.author.source), None)


def with_diffs(vault: Vault, group: Change | Review) -> Json:
    """A change or a review with its first edits."""
    edits = [edit_data(vault, edit) for edit in group.edits[:_MOST_EDITS]]
    return {"size": len(group.edits), **to_data(replace(group, edits=())), "edits": edits}


def edit_data(vault: Vault, edit: Edit) -> Json:
    """An edit with its diff, and whether its entry is there to link to."""
    diff = word_diff(readable(edit.before), readable(edit.after))
    return {**to_data(edit), "diff": diff, "exists": vault.lookup(edit.entry.id) is not None}


def place_of(entry: Entry) -> Json:
    """What an entry's file says about it."""
    location = entry.location
    return {"home": location.home, "archived": location.archived, "writable": location.is_writable}
