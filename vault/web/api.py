"""The JSON routes. Each is a call to the library, with the result made ready for the page."""

import os
from collections.abc import Callable
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from vault.core import Vault
from vault.entries.change import Change, Edit, Review
from vault.entries.entry import Entry
from vault.errors import NotFound
from vault.json_data import to_data
from vault.learn.skills.skills import readable
from vault.recall.inject.selection import Hit
from vault.web import arguments
from vault.web.diff import word_diff
from vault.web.markdown import render

Json = dict[str, Any]
Handler = Callable[[Vault, Any], object]

_LINK_PREVIEW_CHARS = 120
_EDITS_IN_HISTORY = 20
_MOST_EDITS = 200
_MOST_HITS = 200
_MOST_LOOSE_HITS = 3
_RANKS: dict[arguments.Order, Callable[[Entry], tuple[float, ...]]] = {
    "importance": lambda entry: (not entry.pinned, -entry.importance),
    "hits": lambda entry: (-entry.hits, -entry.last_used),
}


def stats(vault: Vault, asked: arguments.Nothing) -> Json:
    """The vault in numbers, and what the page needs around every view."""
    return {
        **to_data(vault.stats()),
        "name": vault.folder.name,
        "problems": [*vault.problems(), *vault.skills.problems()],
        "projects": list(vault.projects()),
        "has_model": vault.model is not None,
        "default_importance": vault.settings.importance,
    }


def list_entries(vault: Vault, asked: arguments.Listing) -> Json:
    """One page of the entries that pass the filters, or of the best matches among them."""
    filters: Json = {"file": asked.file, "tag": asked.tag, "owner": asked.owner, "archived": asked.archived}
    page = slice(asked.offset, asked.offset + asked.limit)
    if asked.q.strip():
        best = vault.search(asked.q, _MOST_HITS, everywhere=True, **filters)
        hits = [*filterfalse(_is_loose, best), *islice(filter(_is_loose, best), _MOST_LOOSE_HITS)]
        found = [_entry(vault, hit.entry) | {"loose": _is_loose(hit)} for hit in hits[page]]
        return {"total": len(hits), "entries": found, "note": vault.retriever.limitation()}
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
    opening = vault.opening(vault.situation(workspace=_workspace(vault, asked.project)), preview=True)
    return {
        "text": opening.text,
        "used": len(opening.text),
        "budget": opening.budget,
        "included": len(opening.entries),
        "left_out": to_data(opening.left_out[: asked.limit]),
        "left_out_count": len(opening.left_out),
    }


def why(vault: Vault, asked: arguments.Question) -> Any:
    """What a message would recall, and why. It counts no hits."""
    return to_data(vault.why(asked.message, workspace=_workspace(vault, asked.project)))


def history(vault: Vault, asked: arguments.Log) -> list[Json]:
    """Changes, newest first."""
    changes = vault.log(asked.limit, entry_id=asked.entry, before=asked.before, edits_each=_EDITS_IN_HISTORY)
    return [_with_diffs(change) for change in changes]


def undo(vault: Vault, asked: arguments.Undo) -> Json:
    """Take a change back."""
    return _with_diffs(vault.undo(asked.id, entry_id=asked.entry))


def reviews(vault: Vault, asked: arguments.Page) -> list[Json]:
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
    return {"summary": report.summary(), "changes": report.changes, "problems": report.problems}


def skills(vault: Vault, asked: arguments.Nothing) -> list[Json]:
    """Every learned skill."""
    return [to_data(skill) | {"html": render(skill.content)} for skill in vault.skills.list()]


def remove_skill(vault: Vault, asked: arguments.Named) -> Json:
    """Remove a skill."""
    known = vault.store.newest_change()
    skill = vault.skills.remove(asked.id)
    return {"skill": to_data(skill), "change": _own_change(vault, skill.id, known)}


def sessions(vault: Vault, asked: arguments.Page) -> Any:
    """The latest sessions."""
    return to_data(vault.sessions.recent(asked.limit))


def turns(vault: Vault, asked: arguments.Turns) -> Any:
    """One session's turns, oldest first."""
    return to_data(vault.sessions.turns(asked.session)[: asked.limit])


def search_turns(vault: Vault, asked: arguments.TurnSearch) -> Any:
    """Turns that match."""
    return to_data(vault.sessions.search(asked.q, asked.limit))


def _is_loose(hit: Hit) -> bool:
    """Search by meaning has an answer to anything, so what shares no word must at least be plausible."""
    return hit.match.strength == "none" and "words" not in hit.match.signals


def _workspace(vault: Vault, project: str) -> Path:
    """A folder in which this project's notes are in reach or, for no project, one in which none are."""
    if not project:
        return Path(vault.folder.anchor)
    if (named := vault.projects().get(project)) is None:
        raise NotFound(f"There is no project file {project[:80]!r}.")
    return vault.folder / os.path.expanduser(named.workspace or project)  # noqa: PTH111 - unlike pathlib's, never raises


def _entry(vault: Vault, entry: Entry) -> Json:
    linked = filter(None, map(vault.store.get, entry.links))
    return {
        **to_data(entry),
        "html": render(entry.text),
        "linked": [{"id": other.id, "text": other.text[:_LINK_PREVIEW_CHARS]} for other in linked],
    }


def _written(vault: Vault, write: Callable[[], Entry]) -> Json:
    known = vault.store.newest_change()
    entry = write()
    return {"entry": _entry(vault, entry), "change": _own_change(vault, entry.id, known)}


def _own_change(vault: Vault, entry_id: str, after: int) -> int | None:
    """The change that a write made, for its Undo button; none if it changed nothing."""
    since = vault.store.log(after=after, entry=entry_id, edits_each=0)
    return next((change.id for change in since if change.source == vault.author.source), None)


def _with_diffs(group: Change | Review) -> Json:
    edits = [_edit(edit) for edit in group.edits[:_MOST_EDITS]]
    return {"size": len(group.edits), **to_data(replace(group, edits=())), "edits": edits}


def _edit(edit: Edit) -> Json:
    return {**to_data(edit), "diff": word_diff(readable(edit.before), readable(edit.after))}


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
    ("GET", "/api/sessions/turns", turns),
    ("GET", "/api/sessions/search", search_turns),
]
