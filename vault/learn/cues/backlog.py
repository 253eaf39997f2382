"""Which entries still need cues, in what order, and how often each has been tried."""

import sqlite3
from collections import defaultdict
from collections.abc import Mapping
from functools import cache, partial
from typing import NamedTuple

from vault.entries.entry import Entry
from vault.entries.location import FOLDER_OF_NOTES
from vault.learn.capture.database import LearningDatabase
from vault.learn.cues.languages import Writing, writing_of
from vault.learn.places import lent_by, readable_by
from vault.learn.prompts import CALL_CHARS, SHOWN_CHARS, Withheld, audience, in_calls
from vault.learn.reply_fields import Description
from vault.learn.schedule import time_left
from vault.learn.services import Services
from vault.llm.model import Model
from vault.llm.routes import is_same_account
from vault.recall.inject.authority import authority
from vault.situation import Situation
from vault.store.store import Store
from vault.text.dates import SECONDS_A_DAY
from vault.text.digest import words_digest

ENTRIES_A_CALL = 16  # their cues, in two languages, must fit one reply
MAX_ATTEMPTS = 3
_TRIED, _FAILURES = "cues-tried", "cues-failures"
_FIRST_PAUSE_SECONDS = 300


class Call(NamedTuple):
    """The entries for one request, all of one person and chat, and how that person writes."""

    entries: list[Entry]
    writing: Writing


class CueBacklog:
    """An entry waits until it has cues for its present words, in each script that its person writes.

    One that has them waits once more if a question is new to it: see `_has_open_question`.
    """

    def __init__(self, services: Services) -> None:
        self._services = services
        self._store = services.store
        self._database = LearningDatabase(services.store.folder)

    def calls(self, model: Model | None, *, retry_all: bool) -> list[Call]:
        """The calls to make to a model, the most important first. `retry_all` ignores how often one has failed."""
        self._store.refresh()
        may_read = readable_by(self._services, model)
        may_quote = cache(partial(self._may_quote, lent_by(model)))
        writing = cache(lambda person, chat: writing_of(self._store, person, chat, may_quote))
        attempts = defaultdict(int, self._database.rows("SELECT text, attempts FROM cue_attempts"))
        withheld = Withheld(self._database)
        waiting = []
        for entry in (*self._store.entries(), *self._services.links.describable()):
            if (entry.location.archived and not entry.faded) or entry in withheld or not may_read(entry):
                continue
            theirs = writing(*audience(entry))
            if not (entry.is_described and (entry.cues_by_hand or theirs.is_covered_by(entry.cues))):
                tried = attempts[_key(entry, theirs)] if attempts else 0
            elif self._has_open_question(entry):
                tried = attempts[_question_key(entry)]
            else:
                continue
            if tried < MAX_ATTEMPTS or (retry_all and not entry.is_described):
                waiting.append((tried, entry))
        # What has failed goes last, so that an entry which the model chokes on holds up no others.
        waiting.sort(key=lambda item: (-item[0], _importance(item[1])), reverse=True)
        apart = self._services.apart.project_of
        sized = (
            (entry, (audience(entry), apart(entry)), min(len(entry.text), SHOWN_CHARS))
            for _, entry in waiting
        )
        return [
            Call(call, writing(*audience(call[0]))) for call in in_calls(sized, ENTRIES_A_CALL, CALL_CHARS)
        ]

    def note(self, call: Call, found: Mapping[str, Description]) -> None:
        """Count an attempt against each entry that got no cues. Cues that lack a language stay as they are."""
        rows = [
            (_key(entry, call.writing), MAX_ATTEMPTS if entry.id in found else 1)
            for entry in call.entries
            if entry.id not in found or not call.writing.is_covered_by(found[entry.id].cues)
        ]
        as_they_are_now = (self._store.get(entry.id) or entry for entry in call.entries)
        rows += [
            (_question_key(entry), MAX_ATTEMPTS if entry.id in found else 1)
            for entry in as_they_are_now
            if self._has_open_question(entry)
        ]

        def write(database: sqlite3.Connection) -> None:
            query = (
                "INSERT INTO cue_attempts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET attempts = attempts + ?2"
            )
            database.executemany(query, rows)
            query = "INSERT INTO marks VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = (value + 1) * ?2"
            database.execute(query, (_FAILURES, not found))
            database.execute("REPLACE INTO marks VALUES (?, ?)", (_TRIED, self._store.now()))

        self._database.write(write)

    def is_paused(self) -> bool:
        """Whether the pause after a failure is running. It grows with each in a row, up to a day."""
        if not (failures := self._database.mark(_FAILURES)):
            return False
        pause = min(_FIRST_PAUSE_SECONDS * 4 ** min(failures - 1, 10), SECONDS_A_DAY)
        return bool(time_left(pause, self._database.mark(_TRIED), self._store.now()))

    def _may_quote(self, lender: Situation | None, route: str, folder: str) -> bool:
        """A borrowed model reads only what was said on its own account, and nothing crosses `keep_apart`."""
        if lender and not is_same_account(route, lender.route):
            return False
        folders = filter(None, (folder, lender.workspace if lender else ""))
        return not any(map(self._services.apart.holds_folder, folders))

    def _has_open_question(self, entry: Entry) -> bool:
        """Whether it was described before `personal` and guards were asked for, or before it became a rule."""
        if entry.personal is None and not entry.location.project_file and entry.source != FOLDER_OF_NOTES:
            return True
        is_new_to_guards = entry.personal is None or entry.kind_by_hand or entry.pinned
        return is_new_to_guards and not entry.guards and may_get_guards(entry, self._store)


def may_get_guards(entry: Entry, store: Store) -> bool:
    """Whether a model may propose guards for an entry: it is the user's own rule, and they have set none."""
    if not entry.rule or entry.guards_by_hand:
        return False
    return authority(entry, is_shared_with_hermes=store.is_shared_with_hermes) == "instruction"


def _question_key(entry: Entry) -> str:
    return words_digest(f"asked {entry.rule} {entry.kind_by_hand or entry.pinned} {entry.text}")


def _importance(entry: Entry) -> tuple[float, ...]:
    is_live = entry.location.is_writable and not entry.location.archived
    return (
        not entry.cues,
        is_live,
        entry.pinned,
        entry.importance,
        entry.in_profile,
        entry.hits,
        entry.updated,
    )


def _key(entry: Entry, writing: Writing) -> str:
    return words_digest(f"{writing.languages}{entry.text}")
