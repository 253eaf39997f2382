"""What keeps failing on this machine while nobody watches, such as learning or sync, and how to fix it."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec

from vault.system.database import IN_LIST, Database, to_json
from vault.text.secrets import mask

_MIGRATIONS = [
    """CREATE TABLE failures (
        subject TEXT PRIMARY KEY, cause TEXT NOT NULL, fix TEXT NOT NULL, since REAL NOT NULL, told INTEGER NOT NULL
    )"""
]
# A cause often holds a count or a request's id, so only another fix makes a failure news again.
_SET = """INSERT INTO failures VALUES (?, ?, ?, ?, 0)
    ON CONFLICT (subject) DO UPDATE
    SET cause = excluded.cause, fix = excluded.fix, told = told AND fix = excluded.fix"""
_LINE_CHARS = 400
ASK_THE_DOCTOR = "Run `memvault doctor`."  # the fix where none is known


class Failure(msgspec.Struct, frozen=True):
    """One thing that is failing. `subject` names it, such as "sync"; `cause` and `fix` are sentences."""

    subject: str
    cause: str
    fix: str = ""
    since: float = 0
    told: bool = False  # the user has had a notice of it

    def __str__(self) -> str:
        return f"{self.cause} {self.fix}".strip()


class Failures:
    """The record of failures, one for each subject, which every process shares. Keeping it never raises."""

    def __init__(self, private_folder: Path, clock: Callable[[], float] = time.time) -> None:
        self._database = Database(private_folder / "failures.db", _MIGRATIONS)
        self._clock = clock

    def set(self, subject: str, cause: str, fix: str = "") -> None:
        """Record that something fails, until `clear`. Secrets in the words are masked."""
        row = (subject, _shortened(cause), _shortened(fix), self._clock())
        self._database.note(lambda database: database.execute(_SET, row))

    def clear(self, subject: str) -> None:
        """Record that something works. Where it was not failing, nothing is written."""
        if self.get(subject):
            self._database.note(lambda db: db.execute("DELETE FROM failures WHERE subject = ?", (subject,)))

    def get(self, subject: str) -> Failure | None:
        """The failure of one thing, if it is failing."""
        recorded = self.all() if self._database.path.exists() else []
        return next((failure for failure in recorded if failure.subject == subject), None)

    def all(self) -> list[Failure]:
        """What is failing now, the oldest first."""
        query = "SELECT subject, cause, fix, since, told FROM failures ORDER BY since, subject"
        rows = self._database.rows(query)
        return [Failure(subject, cause, fix, since, bool(told)) for subject, cause, fix, since, told in rows]

    def untold(self) -> list[Failure]:
        """The failures that the user has had no notice of."""
        return [failure for failure in self.all() if not failure.told]

    def mark_told(self, failures: Iterable[Failure]) -> None:
        """Record that the user has had a notice of these."""
        if subjects := [failure.subject for failure in failures]:
            statement = f"UPDATE failures SET told = 1 WHERE subject {IN_LIST}"
            self._database.note(lambda database: database.execute(statement, (to_json(subjects),)))


def masked_line(text: str) -> str:
    """Another program's error, masked and made fit for a terminal."""
    printable = "".join(character if character.isprintable() else " " for character in mask(text))
    return " ".join(printable.split())


def _shortened(text: str) -> str:
    line = masked_line(text)  # masking comes first, as a cut secret would pass
    return line if len(line) <= _LINE_CHARS else f"{line[:_LINE_CHARS]}…"
