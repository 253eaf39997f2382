"""The shapes in which several routes give entries, edits and writes."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from vault.core import Vault
from vault.entries.change import Change, Edit, Review
from vault.entries.entry import Entry
from vault.json_data import to_data
from vault.learn.skills.skills import readable
from vault.recall.inject.standing import kind_of
from vault.text.secrets import find_secrets
from vault.web.diff import word_diff
from vault.web.markdown import render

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


def entry_data(vault: Vault, entry: Entry) -> Json:
    """An entry with all that its row shows."""
    authority = vault.authority(entry)
    has_ended = entry.until is not None and entry.has_ended(vault.situation().today)
    is_in_force = authority == "instruction" and not (has_ended or entry.location.archived)
    return {
        **to_data(entry),
        **place_of(vault, entry),
        "kind": kind_of(entry),
        "authority": authority,
        "holds": bool(entry.guards) and is_in_force and vault.settings.guards,
        "html": render(entry.text),
        "linked": previews(vault, entry.links),
        "ended": has_ended,
        "masked": not entry.not_secret and bool(find_secrets(entry.text)),
    }


def place_of(vault: Vault, entry: Entry) -> Json:
    """What an entry's file says about it. Its `project` is a project file or, if it is linked, a folder."""
    location = entry.location
    return {
        "home": location.home,
        "project": location.project_file if location.is_writable else vault.links.folder_for(entry.file),
        "archived": location.archived,
        "writable": location.is_writable,
    }
