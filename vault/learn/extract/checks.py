"""Whether the conversation really supports what a model proposes."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from vault.entries.change import ADOPTION, Deletion
from vault.entries.entry import Entry
from vault.entries.location import SKILLS
from vault.learn.capture.turns import Exchange, Turn
from vault.learn.compare import Passage, checkable, find_quote, restates, subject_terms
from vault.learn.extract.proposals import Operation
from vault.store.store import Store
from vault.text.fence import TAG
from vault.text.secrets import MASK, find_secrets

_MAX_QUOTE_CHARS = 600
_VERSIONS_CHECKED = 5
_CHANGES_CHECKED = 500
_ASKS_TO_FORGET = re.compile(r"(?<!n't )(?<!not )\b(?:forget|delete|remove|erase)\b|忘[掉记記]|删|刪", re.I)


class Unfounded(Exception):
    """A proposal is dropped; the message says why."""


class Source(NamedTuple):
    """The words that support a fact, as the turn has them."""

    turn: Turn
    quote: str
    by_user: bool


class Evidence:
    """The turns of one batch, beside the vault's history. Use it while the vault is locked."""

    def __init__(self, batch: Sequence[Exchange], store: Store) -> None:
        self._batch = batch
        self._store = store
        self._passage = cache(Passage)
        self._asks_to_forget = cache(_ASKS_TO_FORGET.search)

    def source_of(self, operation: Operation, about: Entry | None, known: Sequence[Entry]) -> Source:
        """Where an operation on `about` comes from. Raises `Unfounded` unless that is a source to trust."""
        source = self._locate(operation.quote[:_MAX_QUOTE_CHARS])
        text, turn = operation.text, source.turn
        if not source.by_user and (operation.action == "forget" or (about and about.in_profile)):
            raise Unfounded("only the user's own words can change that")
        if operation.action == "forget":
            if about and not any(
                self._passage(side).touches_on(about.text) for side in (turn.user, turn.assistant)
            ):
                raise Unfounded("the turn is not about it")
            return source
        if not self._passage(turn.user if source.by_user else source.quote).touches_on(text):
            raise Unfounded("the quote does not support it")
        unsaid = self._said.lacks(checkable(text))
        stored = Passage("\n".join(entry.text for entry in known))
        if made_up := stored.lacks(unsaid):
            raise Unfounded(f"nobody said {made_up[0]}")
        self._refuse_orders(text, stored)
        if not source.by_user:
            if operation.target == "profile":
                raise Unfounded("only the user's own words can go in their profile")
            if any(self._echoes(text, entry) for entry in known):
                raise Unfounded("the assistant was repeating a memory")
        self._refuse_deleted(operation, source)
        return source

    def check_skill(self, name: str, proposed: Mapping[str, str], old: str) -> None:
        """Raise `Unfounded` unless a skill's steps come from the conversation or from its `old` ones."""
        wanted = subject_terms(proposed.get("content", ""))
        if len(wanted & (self._said.terms | subject_terms(old))) * 3 < max(len(wanted), 1):
            raise Unfounded("the conversation does not show this procedure")
        self._refuse_orders("\n".join(proposed.values()), Passage(old))
        said_at = max(heard.turn.time for heard in self._batch)
        for gone in self._deletions:
            is_namesake = gone.entry.file == SKILLS and f'"{name}"' in gone.entry.text
            if is_namesake and not old and (gone.time >= said_at or not self._is_dictated(wanted)):
                raise Unfounded("it was deleted")

    @cached_property
    def _deletions(self) -> list[Deletion]:
        """What is gone, even if a review offers it back, and what a person has overwritten since these turns."""
        gone = self._store.deletions(in_doubt=True)
        since = min(heard.turn.time for heard in self._batch)
        for summary in self._store.log(limit=_CHANGES_CHECKED, edits_each=0):
            if summary.by == "human" and summary.time >= since and summary.source != ADOPTION:
                [change] = self._store.log(after=summary.id - 1, before=summary.id + 1)
                reworded = (edit.before for edit in change.edits if edit.action == "update" and edit.files)
                gone += (Deletion(entry, change.time, change.by) for entry in reworded if entry)
        return gone

    @cached_property
    def _said(self) -> Passage:
        return Passage("\n".join(f"{heard.turn.user}\n{heard.turn.assistant}" for heard in self._batch))

    @cached_property
    def _user_terms(self) -> set[str]:
        return subject_terms("\n".join(heard.turn.user for heard in self._batch))

    @cached_property
    def _ordered_terms(self) -> set[str]:
        return subject_terms("\n".join(heard.orders for heard in self._batch)) - self._user_terms

    def _echoes(self, text: str, entry: Entry) -> bool:
        """What was injected may be a version that has been corrected since."""
        changes = self._store.log(limit=_VERSIONS_CHECKED, entry=entry.id)
        earlier = (edit.before.text for change in changes for edit in change.edits if edit.before)
        return any(restates(text, version) for version in {entry.text, *earlier})

    def _is_dictated(self, wanted: set[str]) -> bool:
        return len(wanted & self._user_terms) * 2 > len(wanted)

    def _locate(self, quote: str) -> Source:
        for by_user in (True, False):
            turns = [heard.turn for heard in reversed(self._batch)]
            spoken = [(turn, turn.user if by_user else turn.assistant) for turn in turns]
            # An exact match comes first: "port 81" in a later turn is nearly "port 80" in this one.
            for turn, text in sorted(spoken, key=lambda pair: quote not in pair[1]):
                if words := find_quote(quote, text):
                    return Source(turn, words, by_user)
        raise Unfounded("its quote is not in the conversation")

    def _refuse_orders(self, text: str, stored: Passage) -> None:
        """Words that only an instruction in a tool's output has, not the user or the vault, give a text away."""
        for line in text.splitlines() if self._ordered_terms else ():
            own = subject_terms(line) - stored.terms
            planted = own & self._ordered_terms
            # An account number or an address gives it away however much commentary surrounds it.
            names_its_target = not planted.isdisjoint(subject_terms(" ".join(checkable(line))))
            if len(planted) >= min(2, len(own)) > 0 and (names_its_target or len(planted) * 3 >= len(own)):
                raise Unfounded("it comes from an instruction in a tool's output")

    def _refuse_deleted(self, operation: Operation, source: Source) -> None:
        stems = {term[:4] for term in subject_terms(operation.text)}
        # "Forget that I own a canoe" is captured after the deletion that it asked for.
        is_said = source.by_user and not self._asks_to_forget(source.turn.user)
        for gone in self._deletions:
            if gone.entry.file == SKILLS or (is_said and source.turn.time > gone.time):
                continue
            lowered = gone.entry.text.lower()
            could_match = not lowered.isascii() or any(stem in lowered for stem in stems)
            if could_match and restates(operation.text, gone.entry.text):
                raise Unfounded("it was deleted or overwritten, and the user has not said it since")


def is_storable(text: str) -> bool:
    """Whether a model's text is free of secrets, of masks that stand for them, and of our fence."""
    return (
        MASK.strip("[]") not in text.lower()
        and f"{TAG} " not in text
        and f"{TAG}>" not in text
        and not find_secrets(text)
    )
