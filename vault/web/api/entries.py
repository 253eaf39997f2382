"""Listing, searching and changing entries, one at a time or a whole selection."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import asdict, replace
from rapidfuzz import fuzz, process

from vault.core import Vault
from vault.entries.entry import Entry
from vault.entries.location import WORK, locate
from vault.entries.validation import tidy_guards
from vault.errors import InvalidInput
from vault.recall.inject.selection import Hit
from vault.recall.inject.standing import kind_of
from vault.text import guards
from vault.web import arguments
from vault.web.api.agent import pin_outlook
from vault.web.api.answers import Json, entry_data, own_change
from vault.web.search import Sought

# A search looks this far, and then that far if it is still finding matches. Only paging takes it further.
_FIRST_HITS, _COUNTED_HITS = 200, 1_000
_MOST_LOOSE_HITS = 3
_LEAST_LIKENESS = 50  # out of 100, for a linked entry to count as an edit of another
_RANKS: dict[arguments.Order, Callable[[Entry], tuple[float, ...]]] = {
    "importance": lambda entry: (not entry.pinned, -entry.importance),
    "hits": lambda entry: (-entry.hits, -entry.last_used),
}


class _Found(NamedTuple):
    """What a search found, each part with its best first."""

    full: list[Entry]  # they hold all of it
    partial: list[Entry]
    loose: list[Entry]  # the few nearest of the rest
    is_cut: bool = False  # there are more partial matches


def listing(vault: Vault, asked: arguments.Listing) -> Json:
    """One page of the entries that pass the filters, or of the best matches among them."""
    end = asked.offset + asked.limit
    remarks: Json = {"note": ""}
    if asked.q.strip():
        found, in_archive = _search(vault, asked, max(_COUNTED_HITS, end + 1))
        remarks = {
            "note": vault.retriever.limitation(),
            "by_words": not vault.settings.embeddings or vault.retriever.goes_by_words(asked.q),
            "at_least": found.is_cut,
            "in_archive": in_archive,
        }
    else:
        found = _Found(_filtered(vault, asked), [], [])
        if asked.order in _RANKS:
            found.full.sort(key=_RANKS[asked.order])
    listed = [*found.full, *found.partial, *found.loose]
    matches = len(listed) - len(found.loose)
    page = [
        entry_data(vault, entry) | {"partial": place >= len(found.full), "loose": place >= matches}
        for place, entry in enumerate(listed[asked.offset : end], asked.offset)
    ]
    if asked.keep:
        passing = {entry.id for entry in listed}
        kept = filter(None, map(vault.lookup, asked.keep.split("\n")))
        remarks["kept"] = [entry_data(vault, entry) | {"outside": entry.id not in passing} for entry in kept]
    return {"total": len(listed), "matches": matches, "entries": page, **remarks}


def matching_ids(vault: Vault, asked: arguments.Filters) -> list[str]:
    """Every entry that passes the filters, holds all of the search and may be changed."""
    entries = _full_matches(vault, asked) if asked.q.strip() else _filtered(vault, asked)
    return [entry.id for entry in entries if entry.location.is_writable]


def about(vault: Vault, asked: arguments.Chosen) -> list[Json]:
    """What to know before changing these entries, of each that is still there."""
    matching = set(matching_ids(vault, asked))
    return [
        {
            "id": entry.id,
            "pinned": entry.pinned,
            "is_own": entry.owner == "human",
            "archived": entry.location.archived,
            "matches": entry.id in matching,
        }
        for entry in filter(None, map(vault.lookup, asked.ids))
    ]


def nearest_linked(vault: Vault, asked: arguments.LinkedNote) -> Json | None:
    """What an edit to a linked file has made of one of its entries, whose id goes with its text."""
    entries = _filtered(vault, arguments.Filters(link=asked.link))
    texts = [entry.text for entry in entries]
    nearest = process.extractOne(asked.text, texts, scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS)
    return entry_data(vault, entries[nearest[2]]) if nearest else None


def one(vault: Vault, asked: arguments.Named) -> Json:
    """One entry."""
    return entry_data(vault, vault.get(asked.id))


def add(vault: Vault, asked: arguments.Addition) -> Json:
    """Store a memory."""
    fields = asdict(asked)
    _require_project_for_hand_off(fields, asked.file)
    return _written(vault, lambda: vault.add(**fields))


def update(vault: Vault, asked: arguments.Update) -> Json:
    """Change what is given. After a pin, `outlook` says whether sessions will start with the entry."""
    fields = asdict(asked)
    _require_project_for_hand_off(fields, asked.file or vault.get(asked.id).file)
    answer = _written(vault, lambda: vault.update(fields.pop("id"), **fields))
    return answer | ({"outlook": pin_outlook(vault, vault.get(asked.id))} if fields["pinned"] else {})


def keep(vault: Vault, asked: arguments.Unchanged) -> Json:
    """Make an entry the user's own."""
    return _written(vault, lambda: vault.keep(asked.id, expect=asked.expect))


def try_guards(vault: Vault, asked: arguments.Trial) -> list[str]:
    """The guards that match a command. Nothing is run."""
    return [guard for guard in tidy_guards(asked.guards) if guards.matches(guard, asked.command)]


def forget(vault: Vault, asked: arguments.Unchanged) -> Json:
    """Remove an entry."""
    return _written(vault, lambda: vault.forget(asked.id, expect=asked.expect))


def update_many(vault: Vault, asked: arguments.SelectionUpdate) -> Json:
    """Move, archive, tag or weigh several entries, as one change."""
    known = vault.newest_change()
    updated = vault.update_many(**asdict(asked))
    return {"count": len(updated), "change": own_change(vault, known)}


def forget_many(vault: Vault, asked: arguments.SelectionRemoval) -> Json:
    """Remove several entries as one change, or erase them for good."""
    known = vault.newest_change()
    count = len(vault.forget_many(asked.ids, purge=asked.purge))
    if asked.purge:
        return {"count": count, "change": None, "note": vault.sync.purge_note()}
    return {"count": count, "change": own_change(vault, known), "note": ""}


def _filtered(vault: Vault, asked: arguments.Filters) -> list[Entry]:
    if asked.linked or asked.link:
        vault.links.refresh()
        entries = vault.links.entries_of(asked.link) if asked.link else vault.links.entries()
    else:
        hand_offs = asked.kind == "hand-off" or bool(asked.q.strip())
        entries = vault.entries(newest=asked.order != "file", hand_offs=hand_offs, **_scope(asked))
    return [entry for entry in entries if _is_of_kind(entry, asked)]


def _full_matches(vault: Vault, asked: arguments.Filters) -> list[Entry]:
    entries = _filtered(vault, asked)
    if named := vault.lookup(asked.q.strip()):  # messages, here and in a terminal, name an entry by its id
        return [named]
    return list(filter(Sought(asked.q).is_in, entries))


def _search(vault: Vault, asked: arguments.Filters, most: int) -> tuple[_Found, int]:
    """What the search finds, and how many more matches the archive would add."""
    wider = replace(asked, archived=True)
    full = _full_matches(vault, wider)
    if vault.lookup(asked.q.strip()):
        return _Found(full, [], []), 0
    hits, is_cut = _hits(vault, wider, most)
    sought, ranks = Sought(asked.q), {hit.entry.id: rank for rank, hit in enumerate(hits)}
    # A search also reaches the linked files, which a plain list leaves out.
    held = {entry.id: entry for entry in (*full, *filter(sought.is_in, (hit.entry for hit in hits)))}
    rest = [] if sought.is_exact else [hit for hit in hits if hit.entry.id not in held]
    parts = [
        sorted(held.values(), key=lambda entry: ranks.get(entry.id, len(ranks))),
        [hit.entry for hit in rest if not hit.match.is_loose],
        [hit.entry for hit in rest if hit.match.is_loose],
    ]
    shows_archive = asked.archived or locate(asked.file).archived
    full, partial, loose = ([e for e in part if shows_archive or not e.location.archived] for part in parts)
    in_archive = len(parts[0]) + len(parts[1]) - len(full) - len(partial)
    return _Found(full, partial, loose[:_MOST_LOOSE_HITS], is_cut and bool(partial)), in_archive


def _hits(vault: Vault, asked: arguments.Filters, most: int) -> tuple[list[Hit], bool]:
    """The ranking's best, and whether `most` cut its close matches short."""
    for limit in (_FIRST_HITS, most):
        hits = vault.search(asked.q, limit, everywhere=True, **_scope(asked))
        if not (is_cut := len(hits) == limit and not hits[-1].match.is_loose):
            break
    if asked.linked or asked.link:
        linked = {entry.id for entry in _filtered(vault, asked)}
        hits = [hit for hit in hits if hit.entry.id in linked]
    return [hit for hit in hits if _is_of_kind(hit.entry, asked)], is_cut


def _scope(asked: arguments.Filters) -> Json:
    location = locate(asked.file)
    file = WORK + location.project if asked.kind == "hand-off" and location.project else asked.file
    return {"file": file, "tag": asked.tag, "owner": asked.owner, "archived": asked.archived}


def _is_of_kind(entry: Entry, asked: arguments.Filters) -> bool:
    return not asked.kind or kind_of(entry) == asked.kind


def _written(vault: Vault, write: Callable[[], Entry]) -> Json:
    known = vault.newest_change()
    entry = write()
    return {"entry": entry_data(vault, entry), "change": own_change(vault, known, entry.id)}


def _require_project_for_hand_off(fields: Json, file: str) -> None:
    """The library would take the folder that the server was started in, which says nothing about a request."""
    if fields["kind"] == "hand-off" and not (fields["workspace"] or locate(file).project_file):
        raise InvalidInput("A hand-off belongs to a project: name its file or its workspace.")
