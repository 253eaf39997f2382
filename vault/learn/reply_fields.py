"""Reading the fields of a model's reply, which may be loosely typed or hold what must not be stored."""

import datetime
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from vault.entries.entry import BLANK, Entry
from vault.entries.validation import end_date, tidy_tags
from vault.errors import InvalidInput
from vault.learn.reports import Unfounded
from vault.recall.inject.standing import is_personal
from vault.text.digest import words_digest
from vault.text.fence import TAG
from vault.text.guards import MAX_GUARD_CHARS, check_guard
from vault.text.secrets import MASK, find_secrets

PLACEHOLDER = "..."  # a weak model copies the form that it was shown, which is no answer
_MAX_LABELS = 8
_MAX_LABEL_CHARS = 60
_MAX_CUES = 16
_MAX_CUE_CHARS = 160
_MAX_GUARDS = 20
_NOT_TEXT = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Description(msgspec.Struct, frozen=True):
    """What a model says about an entry: when it matters, what it settles, when it ends, and what would break it."""

    cues: tuple[str, ...] = ()
    rule: bool = False
    subject: str = ""
    until: datetime.date | None = None
    personal: bool | None = None
    guards: tuple[str, ...] = ()

    @classmethod
    def read(cls, item: Mapping[str, Any]) -> "Description":
        """The description in one object of a reply, less whatever can't be stored."""
        listed = item.get("cues") if isinstance(item.get("cues"), list) else []
        cues = dict.fromkeys(filter(None, (line_of(cue, _MAX_CUE_CHARS) for cue in listed or ())))
        until = None
        with suppress(InvalidInput):
            until = end_date(text_of(item.get("until")))
        return cls(
            cues=tuple(cues)[:_MAX_CUES],
            rule=bool(truth_of(item.get("rule"))),
            subject=line_of(item.get("subject"), _MAX_LABEL_CHARS).lower(),
            until=until,
            personal=truth_of(item.get("personal")),
            guards=guards_of(item.get("guards")),
        )

    def fields(self, text: str, entry: Entry | None = None) -> dict[str, Any]:
        """The `Entry` fields for a text, apart from the end date and the guards, which not every rule may have.

        Cues that a person gave `entry` stay.
        """
        if not self.cues:  # the entry waits for its turn in the background
            return {name: value for name in ("rule", "subject", "personal") if (value := getattr(self, name))}
        fields: dict[str, Any] = {"rule": self.rule, "subject": self.subject, "described": words_digest(text)}
        fields["cues"] = entry.cues if entry and entry.cues_by_hand else self.cues
        # A model that passes over the question leaves the guess standing, and is not asked again.
        guessed = replace(entry or BLANK, text=text, personal=self.personal, rule=self.rule)
        return fields | {"personal": is_personal(guessed)}


def truth_of(value: object) -> bool | None:
    """True or false, even if it came as a string; `None` for anything else."""
    return {"true": True, "false": False}.get(str(value).lower())


def guards_of(value: object) -> tuple[str, ...]:
    """Those of some guards that are each one simple command."""
    guards = []
    for guard in value if isinstance(value, list) else [value]:
        with suppress(InvalidInput):
            guards.append(check_guard(line_of(guard, MAX_GUARD_CHARS + 1)))
    return tuple(dict.fromkeys(guards))[:_MAX_GUARDS]


def text_of(value: object) -> str:
    """A string, or lines given as a list, without characters that no file should hold; otherwise empty."""
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "\n".join(value)
    return _NOT_TEXT.sub("", value).strip() if isinstance(value, str) else ""


def line_of(value: object, limit: int) -> str:
    """A string on one line, cut to a limit; empty if it can't be stored."""
    line = " ".join(text_of(value).split())
    return line[:limit] if line != PLACEHOLDER and is_storable(line) else ""


def id_of(value: object) -> str:
    """An id, even if it came in brackets or as a number."""
    return str(value) if isinstance(value, int) else text_of(value).strip("[]")


def labels_of(value: object) -> tuple[str, ...]:
    """Tags or keywords, from a list or a single string."""
    texts = map(text_of, value if isinstance(value, list) else [value])
    labels = tidy_tags(" ".join(text.split()) for text in texts)
    fit = (label for label in labels if len(label) <= _MAX_LABEL_CHARS and is_storable(label))
    return tuple(fit)[:_MAX_LABELS]


def is_storable(text: str) -> bool:
    """Whether a model's text is free of secrets, of masks that stand for them, and of our fence."""
    has_fence = f"{TAG} " in text or f"{TAG}>" in text
    return not (has_fence or MASK.strip("[]") in text.lower() or find_secrets(text))


def require_storable(*texts: str) -> None:
    """Raise `Unfounded` unless a model's texts may be written to a file."""
    if not all(map(is_storable, texts)):
        raise Unfounded("it holds a secret, or text meant for a model")
