"""Checks on what a caller or a model asks us to store. Hand edits and imports are taken as they are."""

import datetime
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import dropwhile
from typing import Any, get_args

from msgspec.structs import replace

from vault.entries.details import ARGUMENTS, Details, EntryKind
from vault.entries.entry import BLANK, Entry
from vault.entries.fields import PRIVATE
from vault.errors import InvalidInput
from vault.settings import Settings
from vault.text.secrets import refuse_secrets

MAX_CUES = 24  # and as many guards, and paths
MAX_CUE_CHARS = 300
_OPENS_INDENTED = re.compile(r"(?:[ \t\r]*+\n)*+(?:\t| {2})[^\n]*+\n\s*+\S")  # and goes on below
_BETWEEN_TAGS = re.compile(r"[,，、;；]|\s#(?=\D)")


def validated(settings: Settings, existing: Entry | None = None, **given: Any) -> dict[str, Any]:
    """The entry fields that were given, tidied. Refuses a new secret and a text that is too long."""
    fields = {name: value for name, value in given.items() if value is not None}
    tidiers: dict[str, Callable[[Any], object]] = {
        "tags": tidy_tags,
        "cues": tidy_cues,
        "guards": tidy_guards,
        "paths": tidy_paths,
        "until": end_date,
    }
    fields |= {name: tidy(fields[name]) for name, tidy in tidiers.items() if name in fields}
    old = existing.text if existing else ""
    text = fields.get("text", "")
    if not isinstance(text, str):
        raise InvalidInput("A memory's text must be a string.")
    if len(text) > max(settings.max_entry_chars, len(old)):
        limit = settings.max_entry_chars
        raise InvalidInput(
            f"The memory has {len(text):,} characters and the limit is {limit:,}: split it up."
        )
    if _OPENS_INDENTED.match(text):
        fields["text"] = _fenced(text)
    importance = fields.get("importance", 1)
    if not (type(importance) is int and 1 <= importance <= 10):
        raise InvalidInput(f"Importance is a whole number from 1 to 10, not {importance!r}.")
    if not fields.get("not_secret"):
        for _, words in replace(BLANK, **{n: fields[n] for n in PRIVATE if n in fields}).private_texts():
            refuse_secrets(str(words), already_in=old)
    return fields


def _fenced(code: str) -> str:
    """Code in a fence. An entry has no space at its edges, so bare, its first line would lose its indent."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    lines = dropwhile(lambda line: not line.strip(), code.rstrip().split("\n"))
    return "\n".join([fence, *lines, fence])


def chosen(settings: Settings, existing: Entry | None, text: str | None, details: Details) -> dict[str, Any]:
    """The entry fields for what a person gave, marked as set by hand. A hand-off's `kind` is its file's matter."""
    if unknown := details.keys() - ARGUMENTS.keys():
        raise InvalidInput(f"An entry has no {', '.join(sorted(unknown))}.")
    fields = validated(settings, existing, text=text, **details)
    kind, rule = fields.pop("kind", None), fields.pop("rule", None)
    if kind not in (None, *get_args(EntryKind)):
        raise InvalidInput(f"An entry is a rule, a habit, a note or a hand-off, not {str(kind)[:40]!r}.")
    is_rule = {rule, kind and kind == "rule", bool(fields.get("guards")) or None} - {None}
    if len(is_rule) > 1:
        raise InvalidInput("An entry can't be a rule and not be one, and only a rule has guards.")
    if is_rule:
        fields |= {"rule": is_rule.pop(), "kind_by_hand": True}
        fields |= {"habit": kind == "habit"} if kind or fields["rule"] else {}
    if "guards" in fields:
        fields["guards_by_hand"] = True  # also of none, or the model would bring back the ones taken off
    if fields.get("rule") is False:
        fields |= {"guards": (), "guards_by_hand": False}
    if "cues" in fields:  # none hands them back to the model
        fields |= {"cues_by_hand": bool(fields["cues"]), "described": ""}
    if fields.get("rule") and not (existing and existing.rule):
        fields["described"] = ""  # so that a model proposes its guards
    if fields.get("pinned") or fields.get("rule") or fields.get("habit"):
        fields["owner"] = "human"  # or a model could reword or forget what a person chose to keep in view
    return fields


def tidy_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """Tags as people type them, `#ops` or `ops, deploy`, one by one and each once."""
    parts = (part for tag in _listed(tags) for part in _BETWEEN_TAGS.split(str(tag)))
    return tuple(dict.fromkeys(filter(None, (part.strip().lstrip("#") for part in parts))))


def tidy_cues(cues: Iterable[str]) -> tuple[str, ...]:
    """Cues on one line each, and each once."""
    return _phrases(cues, "cues")


def tidy_guards(guards: Iterable[str]) -> tuple[str, ...]:
    """Guards that are one simple command each, and each once."""
    from vault.text.guards import check_guard

    return tuple(dict.fromkeys(map(check_guard, _phrases(guards, "guards"))))


def tidy_paths(paths: Iterable[str]) -> tuple[str, ...]:
    """Globs with forward slashes and no leading `./`, each once."""
    return tuple(
        dict.fromkeys(path.replace("\\", "/").removeprefix("./") for path in _phrases(paths, "paths"))
    )


def _phrases(given: Iterable[str], what: str) -> tuple[str, ...]:
    tidy = tuple(dict.fromkeys(filter(None, (" ".join(str(phrase).split()) for phrase in _listed(given)))))
    if len(tidy) > MAX_CUES or any(len(phrase) > MAX_CUE_CHARS for phrase in tidy):
        raise InvalidInput(
            f"An entry takes up to {MAX_CUES} {what} of up to {MAX_CUE_CHARS} characters each."
        )
    return tidy


def _listed(given: object) -> Iterable[object]:
    return given if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def end_date(given: object) -> datetime.date | None:
    """A date, also one written as YYYY-MM-DD; an empty text stands for none."""
    if isinstance(given, datetime.date):
        return datetime.date(given.year, given.month, given.day)
    if given == "":
        return None
    with suppress(ValueError):
        # A form's date field makes 0027 of "27".
        if (date := datetime.date.fromisoformat(str(given).strip().replace("/", "-"))).year >= 1000:
            return date
    raise InvalidInput(f"A date is written YYYY-MM-DD, such as 2027-03-12, not {str(given)[:40]!r}.")


def require_writable(entry: Entry) -> None:
    """Refuse to change an entry of a linked file."""
    if not entry.location.is_writable:
        raise InvalidInput(
            f"That is in {entry.location.name}, which is linked and never written: edit it there."
        )
