"""Listing, searching and changing entries, one at a time or a whole selection."""

from collections.abc import Callable
from itertools import islice

from msgspec.structs import asdict

from vault.core import Vault
from vault.entries.entry import Entry
from vault.json_data import to_data
from vault.recall.inject.selection import Hit
from vault.text.secrets import find_secrets
from vault.web import arguments
from vault.web.api.agent import pin_outlook
from vault.web.api.answers import Json, own_change, place_of, previews
from vault.web.markdown import render

# A search looks this far, and then that far if it is still finding matches. Only paging takes it further.
_FIRST_HITS, _COUNTED_HITS = 200, 1_000
_MOST_LOOSE_HITS = 3
_RANKS: dict[arguments.Order, Callable[[Entry], tuple[float, ...]]] = {
    "importance": lambda entry: (not entry.pinned, -entry.importance),
    "hits": lambda entry: (-entry.hits, -entry.last_used),
}


def listing(vault: Vault, asked: arguments.Listing) -> Json:
    """One page of the entries that pass the filters, or of the best matches among them."""
    end = asked.offset + asked.limit
    loose: list[Entry] = []
    about: Json = {"note": ""}
    if asked.q.strip():
        entries, loose, is_cut = _matches(vault, asked, max(_COUNTED_HITS, end + 1))
        by_words = not vault.settings.embeddings or vault.retriever.goes_by_words(asked.q)
        about = {"note": vault.retriever.limitation(), "by_words": by_words, "at_least": is_cut}
    else:
        entries = _filtered(vault, asked)
        if asked.order in _RANKS:
            entries.sort(key=_RANKS[asked.order])
    listed = [*entries, *loose]
    page = [_entry(vault, entry) | {"loose": entry in loose} for entry in listed[asked.offset : end]]
    if asked.keep:
        passing = {entry.id for entry in listed}
        kept = filter(None, map(vault.lookup, asked.keep.split("\n")))
        about["kept"] = [_entry(vault, entry) | {"outside": entry.id not in passing} for entry in kept]
    return {"total": len(listed), "matches": len(entries), "entries": page, **about}


def matching_ids(vault: Vault, asked: arguments.Filters) -> list[str]:
    """Every entry that passes the filters, matches the search and may be changed."""
    if asked.q.strip():
        entries = _matches(vault, asked, len(vault.entries(archived=True)) + len(vault.links.entries()))[0]
    else:
        entries = _filtered(vault, asked)
    return [entry.id for entry in entries if entry.location.is_writable]


def one(vault: Vault, asked: arguments.Named) -> Json:
    """One entry."""
    return _entry(vault, vault.get(asked.id))


def add(vault: Vault, asked: arguments.Addition) -> Json:
    """Store a memory."""
    return _written(vault, lambda: vault.add(**asdict(asked)))


def update(vault: Vault, asked: arguments.Update) -> Json:
    """Change what is given. After a pin, `outlook` says whether sessions will start with the entry."""
    fields = asdict(asked)
    answer = _written(vault, lambda: vault.update(fields.pop("id"), **fields))
    return answer | ({"outlook": pin_outlook(vault, vault.get(asked.id))} if asked.pinned else {})


def forget(vault: Vault, asked: arguments.Removal) -> Json:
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
    if asked.linked:
        vault.links.refresh()
        return list(vault.links.entries())
    return vault.entries(newest=asked.order != "file", **_scope(asked))


def _matches(vault: Vault, asked: arguments.Filters, most: int) -> tuple[list[Entry], list[Entry], bool]:
    """The close matches, the few nearest of the rest, and whether `most` cut the close ones short."""
    if named := vault.lookup(asked.q.strip()):  # messages, here and in a terminal, name an entry by its id
        return [named], [], False
    hits: list[Hit] = []
    for limit in (_FIRST_HITS, most):
        hits = vault.search(asked.q, limit, everywhere=True, **_scope(asked))
        if not (is_cut := len(hits) == limit > 0 and not hits[-1].match.is_loose):
            break
    hits = [hit for hit in hits if not (asked.linked and hit.entry.location.is_writable)]
    loose = islice((hit.entry for hit in hits if hit.match.is_loose), _MOST_LOOSE_HITS)
    return [hit.entry for hit in hits if not hit.match.is_loose], list(loose), is_cut


def _scope(asked: arguments.Filters) -> Json:
    return {"file": asked.file, "tag": asked.tag, "owner": asked.owner, "archived": asked.archived}


def _entry(vault: Vault, entry: Entry) -> Json:
    return {
        **to_data(entry),
        **place_of(entry),
        "html": render(entry.text),
        "linked": previews(vault, entry.links),
        "ended": entry.until is not None and entry.has_ended(vault.situation().today),
        "masked": not entry.not_secret and bool(find_secrets(entry.text)),
    }


def _written(vault: Vault, write: Callable[[], Entry]) -> Json:
    known = vault.newest_change()
    entry = write()
    return {"entry": _entry(vault, entry), "change": own_change(vault, known, entry.id)}
