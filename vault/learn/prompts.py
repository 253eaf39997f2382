"""What the requests for learning, cues and consolidation have in common."""

import datetime
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from vault.entries.entry import Entry
from vault.learn.capture.database import LearningDatabase
from vault.llm.meter import Meter
from vault.llm.model import Model, Reply, Request, as_prompt
from vault.recall.inject.wording import safe_text
from vault.text.dates import day_of
from vault.text.digest import words_digest

T = TypeVar("T")

CALL_CHARS = 16_000
SHOWN_CHARS = 2_000
REPLY_TOKENS = 4_000
CALL_SECONDS = 120

PERSONAL_EXPLAINED = """\
- personal: true if it is about private life: health, family, money, home, beliefs, leisure, plans to change \
jobs. False for the user's name, language and role, how they like to work, and anything about the work itself."""

GUARDS_EXPLAINED = """\
- guards: only for a rule that running some shell command would break: up to 16 such commands, before which the \
assistant is shown the rule, once, and may go on. A guard matches any command that runs its program and has all \
of its other words, in any order, so give the fewest whole words, with no sudo or other wrapper, placeholder or \
pipe. Cover every way in which an assistant might break the rule: each spelling ("git push --force", "git push \
-f"), sibling subcommand, other tool, and variable ("SKIP_CHECKS=1 git"). Name a script or file without its \
folder, or a type of file as "*.lock", once for each program that could touch it. Leave out a guard that would \
also match commands which the rule allows and an assistant runs in an ordinary day."""

CUES_EXPLAINED = """\
- cues: 6 to 8 short, varied things that could come up when the assistant ought to be reminded of it: what the \
user might type, in everyday words that the memory doesn't use; a command about to be run; an error message. \
Write them in English, and 3 more in each other language that the user writes. No secrets.
- rule: true if it is a standing rule for how the assistant must work.
- subject: only if it settles a thing that has one value at a time, so that a new value would replace it: that \
thing, in plain lower-case English, such as "employer", "city", "sister's city" or "staging port".
- until: only if it says when it stops being true: its last day, as YYYY-MM-DD."""


@dataclass(frozen=True)
class Asker:
    """A model to ask through the meter. Work that the user asks for is `on_request`, and has no budget."""

    meter: Meter
    model: Model
    on_request: bool = False

    def ask(self, purpose: str, system: str, data: Mapping[str, object], read: Callable[[Reply], T]) -> T:
        """What `read` makes of the reply. Raises `ModelError` if there is none that it can use."""
        request = Request(
            purpose=purpose,
            system=system,
            prompt=as_prompt(data),
            max_tokens=REPLY_TOKENS,
            timeout=CALL_SECONDS,
            on_request=self.on_request,
        )
        return self.meter.ask(self.model, request, read)


class Withheld:
    """The texts that a host's own scan has blocked, which go to no model."""

    def __init__(self, database: LearningDatabase) -> None:
        self._database = database
        self._digests = {row[0] for row in database.rows("SELECT text FROM withheld")}

    def __contains__(self, entry: Entry) -> bool:
        return bool(self._digests) and words_digest(entry.text) in self._digests

    def replace(self, texts: Iterable[str]) -> None:
        """Withhold these texts from now on, and no others."""
        if (digests := set(map(words_digest, texts))) != self._digests:
            self._digests = digests
            self._database.write(self._save)

    def _save(self, database: sqlite3.Connection) -> None:
        database.execute("DELETE FROM withheld")
        database.executemany("INSERT INTO withheld VALUES (?)", zip(self._digests))


def audience(entry: Entry) -> tuple[str, str]:
    """Whose an entry is, and from which group chat. One request never holds two of these."""
    return entry.location.person, entry.chat


def in_calls(items: Iterable[tuple[T, object, int]], count: int, chars: int) -> list[list[T]]:
    """Items, each given with its audience and size, packed in order into calls of a limited count and size."""
    calls: list[list[T]] = []
    filling: dict[object, tuple[list[T], int]] = {}
    for item, whose, size in items:
        call, room = filling.get(whose, ([], -1))
        if size > room or len(call) == count:
            call, room = [], chars
            calls.append(call)
        call.append(item)
        filling[whose] = call, room - size
    return calls


def shown_text(entry: Entry) -> str:
    """An entry for a prompt, cut short if it is long. Such an entry is never rewritten by a model."""
    text = safe_text(entry)
    return text if len(text) <= SHOWN_CHARS else f"{text[:SHOWN_CHARS]}…"


def said_on(entry: Entry, timezone: str = "") -> datetime.date:
    """When an entry was last stated: the date that it opens with, or else when it was written."""
    return entry.date or day_of(entry.updated or entry.created, timezone)
