"""The JSON routes. Each is a call to the library, with the result made ready for the page."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import asdict, replace

from vault.core import Vault
from vault.plain import plain
from vault.store.change import Change, Edit, Review
from vault.store.entry import Entry
from vault.web import arguments
from vault.web.diff import word_diff
from vault.web.markdown import render

Json = dict[str, Any]
Handler = Callable[[Vault, Any], object]

_LINK_PREVIEW_CHARS = 120
_EDITS_SHOWN = 20
_RANKS: dict[arguments.Order, Callable[[Entry], tuple[float, ...]]] = {
    "importance": lambda entry: (not entry.pinned, -entry.importance),
    "hits": lambda entry: (-entry.hits, -entry.last_used),
}


def stats(vault: Vault, asked: arguments.Nothing) -> Json:
    """The vault in numbers, and what the page needs around every view."""
    return {
        **plain(vault.stats()),
        "name": vault.folder.name,
        "problems": vault.problems(),
        "workspaces": vault.store.workspaces(),
        "has_model": vault.model is not None,
        "default_importance": vault.settings.importance,
    }


def list_entries(vault: Vault, asked: arguments.Listing) -> Json:
    """One page of the entries that pass the filters, or of the best matches among them."""
    filters: Json = {"file": asked.file, "tag": asked.tag, "owner": asked.owner, "archived": asked.archived}
    page = slice(asked.offset, asked.offset + asked.limit)
    if asked.q.strip():
        hits = vault.search(asked.q, arguments.MAX_PAGE, everywhere=True, **filters)
        found = [_entry(vault, hit.entry) | plain(hit.match) for hit in hits[page]]
        return {"total": len(hits), "entries": found, "note": vault.finder.limitation()}
    entries = vault.entries(newest=asked.order != "file", **filters)
    if asked.order in _RANKS:
        entries.sort(key=_RANKS[asked.order])
    return {"total": len(entries), "entries": [_entry(vault, entry) for entry in entries[page]], "note": ""}


def get_entry(vault: Vault, asked: arguments.Named) -> Json:
    """One entry."""
    return _entry(vault, vault.get(asked.id))


def add_entry(vault: Vault, asked: arguments.Addition) -> Json:
    """Store a memory."""
    return _written(vault, lambda: vault.add(**asdict(asked)))


def update_entry(vault: Vault, asked: arguments.Update) -> Json:
    """Change what is given."""
    fields = asdict(asked)
    return _written(vault, lambda: vault.update(fields.pop("id"), **fields))


def forget_entry(vault: Vault, asked: arguments.Removal) -> Json:
    """Remove an entry."""
    return _written(vault, lambda: vault.forget(asked.id, expect=asked.expect))


def opener(vault: Vault, asked: arguments.Opening) -> Json:
    """What a session would start with. It counts as no use."""
    opening = vault.opening(workspace=asked.workspace, preview=True)
    return {
        "text": opening.text,
        "used": len(opening.text),
        "budget": opening.budget,
        "included": len(opening.entries),
        "left_out": plain(opening.left_out[: asked.limit]),
        "left_out_count": len(opening.left_out),
    }


def why(vault: Vault, asked: arguments.Question) -> Any:
    """What a message would recall, and why. It counts no hits."""
    return plain(vault.why(asked.message, workspace=asked.workspace))


def history(vault: Vault, asked: arguments.Log) -> list[Json]:
    """Changes, newest first."""
    changes = vault.log(asked.limit, entry_id=asked.entry, before=asked.before, edits_each=_EDITS_SHOWN)
    return [_with_diffs(change) for change in changes]


def undo(vault: Vault, asked: arguments.Undo) -> Json:
    """Take a change back."""
    undone = vault.undo(asked.id, entry_id=asked.entry)
    return _with_diffs(replace(undone, edits=undone.edits[:_EDITS_SHOWN]))


def reviews(vault: Vault, asked: arguments.Log) -> list[Json]:
    """What waits for a person, oldest first."""
    return [_with_diffs(review) for review in vault.reviews()[: asked.limit]]


def accept(vault: Vault, asked: arguments.Numbered) -> Json:
    """Carry out a review."""
    return _with_diffs(vault.accept(asked.id))


def reject(vault: Vault, asked: arguments.Numbered) -> Json:
    """Turn a review down."""
    return _with_diffs(vault.reject(asked.id))


def consolidate(vault: Vault, asked: arguments.Nothing) -> Json:
    """Tidy the vault now."""
    report = vault.learning.consolidate()
    return {**plain(report), "summary": report.summary()}


def skills(vault: Vault, asked: arguments.Nothing) -> list[Json]:
    """Every learned skill."""
    return [plain(skill) | {"html": render(skill.content)} for skill in vault.skills.list()]


def remove_skill(vault: Vault, asked: arguments.Named) -> Any:
    """Remove a skill."""
    return plain(vault.skills.remove(asked.id))


def sessions(vault: Vault, asked: arguments.SessionSearch) -> Any:
    """The latest sessions."""
    return plain(vault.sessions.recent(asked.limit))


def turns(vault: Vault, asked: arguments.SessionSearch) -> Any:
    """Turns that match."""
    return plain(vault.sessions.search(asked.q, asked.limit))


def _entry(vault: Vault, entry: Entry) -> Json:
    linked = filter(None, map(vault.store.get, entry.links))
    return entry.as_dict() | {
        "html": render(entry.text),
        "linked": [{"id": other.id, "text": other.text[:_LINK_PREVIEW_CHARS]} for other in linked],
    }


def _written(vault: Vault, write: Callable[[], Entry]) -> Json:
    """The entry, and the change that undoes the write: none if it changed nothing."""
    known = max((change.id for change in vault.log(1, edits_each=0)), default=0)
    entry = write()
    since = vault.store.log(after=known, entry=entry.id, edits_each=0)
    own = next((change.id for change in since if change.source == vault.author.source), None)
    return {"entry": _entry(vault, entry), "change": own}


def _with_diffs(group: Change | Review) -> Json:
    return {**plain(replace(group, edits=())), "edits": [_edit(edit) for edit in group.edits]}


def _edit(edit: Edit) -> Json:
    old, new = (entry.text if entry else "" for entry in (edit.before, edit.after))
    return {**plain(edit), "diff": word_diff(old, new)}


ROUTES: list[tuple[str, str, Handler]] = [
    ("GET", "/api/stats", stats),
    ("GET", "/api/entries", list_entries),
    ("POST", "/api/entries", add_entry),
    ("GET", "/api/entries/{id}", get_entry),
    ("PATCH", "/api/entries/{id}", update_entry),
    ("DELETE", "/api/entries/{id}", forget_entry),
    ("GET", "/api/opener", opener),
    ("POST", "/api/why", why),
    ("GET", "/api/history", history),
    ("POST", "/api/history/{id}/undo", undo),
    ("GET", "/api/reviews", reviews),
    ("POST", "/api/reviews/{id}/accept", accept),
    ("POST", "/api/reviews/{id}/reject", reject),
    ("POST", "/api/consolidate", consolidate),
    ("GET", "/api/skills", skills),
    ("DELETE", "/api/skills/{id}", remove_skill),
    ("GET", "/api/sessions", sessions),
    ("GET", "/api/turns", turns),
]
