"""How much say an entry has over a model. The opener, recall, the tools, guards and subagents all ask here."""

from typing import Literal

from vault.entries.change import ADOPTION, EDITOR, HERMES, HERMES_OR_EDITOR
from vault.entries.entry import Entry
from vault.entries.location import FOLDER_OF_NOTES, MEMORY, USER
from vault.recall.inject.standing import is_rule

Authority = Literal["instruction", "default", "note", "history"]

IMPORTED, LEARNED, TOOL, CONSOLIDATED = "import", "learn", "tool", "consolidate"
_WRITTEN_BY_OTHERS = (LEARNED, TOOL, CONSOLIDATED, IMPORTED, HERMES)
_QUOTED_SHARE = 1 / 3


def authority(entry: Entry, *, is_shared_with_hermes: bool) -> Authority:
    """How an entry is given. Only a rule that the vault's owner stands behind is an instruction."""
    place = entry.location.kind
    if place == "work":
        return "history"
    if not is_rule(entry):
        return "default" if entry.habit else "note"
    if place == "linked":
        return "note" if entry.source == FOLDER_OF_NOTES else "default"
    if _was_chosen_by_hand(entry) or _was_stated(entry):
        return "default" if place == "person" else "instruction"
    if may_be_by_hermes(entry, is_shared_with_hermes=is_shared_with_hermes):
        return "default"
    return "instruction" if is_own(entry, is_shared_with_hermes=is_shared_with_hermes) else "note"


def is_own(entry: Entry, *, is_shared_with_hermes: bool) -> bool:
    """Whether the vault's owner surely wrote an entry's words. A pin makes it theirs to keep, but no more."""
    if entry.owner != "human" or entry.location.kind in ("linked", "person", "work"):
        return False
    return entry.source not in _WRITTEN_BY_OTHERS and not may_be_by_hermes(
        entry, is_shared_with_hermes=is_shared_with_hermes
    )


def may_be_by_hermes(entry: Entry, *, is_shared_with_hermes: bool) -> bool:
    """Whether Hermes wrote an entry, or may have: its writes to its two files look like hand edits."""
    is_in_its_files = is_shared_with_hermes and entry.file in (USER, MEMORY)
    return entry.source in (HERMES, HERMES_OR_EDITOR) or (
        is_in_its_files and entry.source in (EDITOR, ADOPTION)
    )


def _was_chosen_by_hand(entry: Entry) -> bool:
    """A model can pin its own entries too, but only a person's pin changes the owner."""
    return entry.kind_by_hand or (entry.pinned and entry.owner == "human")


def _was_stated(entry: Entry) -> bool:
    """Whether an entry rests on the user's words. Learning checks that; a tool only that the quote is theirs."""
    if not (entry.requested or entry.said_by == "user"):
        return False
    if entry.source != TOOL:
        return True
    from vault.text.tokens import terms

    stored = set(terms(entry.text))
    return len(stored.intersection(terms(entry.quote))) >= max(_QUOTED_SHARE * len(stored), 1)
