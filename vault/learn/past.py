"""Learning from imported sessions: what it would take and who would read them, the run, and taking it back."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from vault.entries.change import Author, Change, Review
from vault.errors import Conflict, NotFound
from vault.learn.capture.database import LearningDatabase
from vault.learn.capture.turns import KEPT, Turn
from vault.learn.extract.batch import batches, size_of
from vault.learn.extract.deleted import TAKEN_BACK
from vault.learn.extract.prompt import instructions
from vault.learn.prompts import CALL_CHARS, Asker
from vault.learn.reports import LearnReport
from vault.learn.rounds import Rounds
from vault.learn.schedule import FAILURES_IN_A_ROW, alone
from vault.learn.services import Services
from vault.llm.meter import estimate_tokens
from vault.llm.model import Model, model_for
from vault.llm.routes import read_route, server_of
from vault.recall.match import Progress
from vault.store.history.undo import undo
from vault.system.database import IN_LIST, to_json
from vault.text.dates import SECONDS_A_DAY

_COLUMNS = ", ".join(KEPT)
_OTHER_TOKENS_A_CALL = 1_200  # the memories and earlier turns that are shown, and the reply
_FINISHED = "past-finished"


@dataclass
class Portion:
    """The turns that one model would read."""

    reader: str  # which model on whose account; empty if none may
    needs_choice: bool  # they were said to another provider, so the user must choose this one for them
    turns: list[Turn] = field(default_factory=list)

    @property
    def sessions(self) -> int:
        """How many sessions they are from."""
        return len({turn.session for turn in self.turns})

    @property
    def agents(self) -> list[str]:
        """The agents that they were said to."""
        return sorted({turn.agent for turn in self.turns if turn.agent})

    def tokens(self) -> int:
        """About how many tokens reading them takes, in and out."""
        calls = sum(1 + size_of(batch[0]) // CALL_CHARS for batch in batches(self.turns))
        fixed = estimate_tokens(instructions(with_hand_off=True)) + _OTHER_TOKENS_A_CALL
        texts = (text for turn in self.turns for text in (turn.user[: size_of(turn)], turn.assistant))
        return calls * fixed + estimate_tokens(*texts)


class PastLearning:
    """`Learning.past`. Each round is written as it ends, so a run that is stopped goes on where it was."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._store = services.store
        self._database = LearningDatabase(services.store.folder)

    def unread(self, days: float) -> list[Turn]:
        """The imported turns of the last days that no model has read, in the order in which one would.

        That is the project that was used last first, and within each its sessions from the oldest.
        """
        now, gate = self._store.now(), self._services.gate
        query = f"SELECT project, {_COLUMNS} FROM turns WHERE unlearned AND time > ? AND kept > ? ORDER BY time, id"
        kept_since = now - self._services.settings.session_days * SECONDS_A_DAY
        projects: defaultdict[str, defaultdict[str, list[Turn]]] = defaultdict(lambda: defaultdict(list))
        latest: dict[str, float] = {}
        for project, *row in self._database.rows(query, now - days * SECONDS_A_DAY, kept_since):
            turn = Turn.from_row(row)
            projects[project][turn.session].append(turn)
            latest[project] = turn.time
        sessions = (
            turns for name in sorted(latest, key=lambda n: -latest[n]) for turns in projects[name].values()
        )
        return [turn for turns in sessions if not gate.is_excluded(turns[0].workspace) for turn in turns]

    def portions(self, turns: Iterable[Turn]) -> list[Portion]:
        """Some turns, by the model that would read them."""
        by_route: dict[str, Portion] = {}
        found: dict[tuple[str, bool], Portion] = {}
        for turn in turns:
            if turn.route not in by_route:
                reader = self._reader(turn.route)
                by_route[turn.route] = found.setdefault(reader, Portion(*reader))
            by_route[turn.route].turns.append(turn)
        return list(found.values())

    def learn(self, turns: Sequence[Turn], report: LearnReport, progress: Progress | None = None) -> None:
        """Learn from `unread` turns, into a report that also holds what was done if this is interrupted."""
        if not (model := self._services.model):
            report.needs_model = True
            return
        with alone(self._services, "past", patient=False):
            if self._database.mark(_FINISHED) and not report.dry_run:
                self._database.run("DELETE FROM past_run")
                self._database.set_mark(_FINISHED, 0)
            try:
                self._read(turns, model, report, progress)
            finally:
                self._drop_hearsay(report)
            if not (report.failed or report.dry_run):
                self._database.set_mark(_FINISHED, 1)

    def undo(self, author: Author) -> list[Change]:
        """Take back the latest run, with any that it resumed. Its turns count as unread again."""
        with alone(self._services, "past", patient=False):
            if not (rows := self._database.rows("SELECT change, turn FROM past_run ORDER BY change DESC")):
                raise NotFound("Nothing was learned from past sessions, or that is undone already.")
            undone = []
            for number in (number for number, _ in rows if number):
                # It may have been undone alone, or overtaken.
                with suppress(Conflict, NotFound), self._store.change(author) as draft:
                    undone.append(undo(draft, number, ""))
            now, digests = self._store.now(), {digest for _, digest in rows if digest}
            self._store.withdraw(lambda review: any(edit.entry.turn in digests for edit in review.edits))

            def forget_run(database: sqlite3.Connection) -> None:
                database.execute(
                    f"UPDATE turns SET unlearned = 1 WHERE digest {IN_LIST}", (to_json(digests),)
                )
                database.execute(f"DELETE FROM wishes WHERE turn {IN_LIST}", (to_json(digests),))
                database.execute("DELETE FROM past_run")
                names = {TAKEN_BACK + edit.entry.id for change in undone for edit in change.edits}
                database.executemany("REPLACE INTO marks VALUES (?, ?)", ((name, now) for name in names))

            self._database.write(forget_run)
        return undone

    def _reader(self, route: str) -> tuple[str, bool]:
        settings, model = self._services.settings, model_for(self._services.model, route, on_request=True)
        if not (own := getattr(model, "route", None)):
            name = f"{settings.llm_model or 'The model'} at {server_of(settings.llm_url) or 'your program'}"
            return f"{name}, which you set" if model else "", False
        said_on = read_route(route)
        return str(model), (own.host, own.provider) != (said_on.host, said_on.provider)

    def _read(
        self, turns: Sequence[Turn], model: Model, report: LearnReport, progress: Progress | None
    ) -> None:
        asker, sessions = Asker(self._services.meter, model, on_request=True), self._services.sessions
        failures: defaultdict[str, int] = defaultdict(int)
        stuck: set[str] = set()  # a session's later turns wait for the one that failed, to be read in order
        done = 0
        for planned in batches(turns):
            if progress:
                progress(done, len(turns))
            done += len(planned)
            erasures, first = sessions.erasures(), planned[0]
            if failures[first.route] >= FAILURES_IN_A_ROW or first.session in stuck:
                report.failed += len(planned)
            elif batch := self._still_unread(planned):
                known, failed = len(report.changes), report.failed
                try:
                    unlearned = Rounds(self._services, asker, report).learn(
                        batch, erasures - report.erasures, None
                    )
                finally:
                    self._note(report.changes[known:], [], dry_run=report.dry_run)
                report.failed = failed + len(unlearned)
                failures[first.route] = failures[first.route] + 1 if unlearned else 0
                stuck.update(turn.session for turn in unlearned)
                self._note([], [] if unlearned else batch, dry_run=report.dry_run)

    def _still_unread(self, planned: list[Turn]) -> list[Turn]:
        """A run is long, and turns may be erased or have a word purged meanwhile."""
        rows = self._database.rows(
            f"SELECT {_COLUMNS} FROM turns WHERE session = ? AND time BETWEEN ? AND ? AND unlearned "
            "ORDER BY time, id",
            *(planned[0].session, planned[0].time, planned[-1].time),
        )
        ids = {turn.id for turn in planned}
        return [turn for turn in map(Turn.from_row, rows) if turn.id in ids]

    def _note(self, changes: Sequence[int], turns: Sequence[Turn], *, dry_run: bool) -> None:
        def note(database: sqlite3.Connection) -> None:
            rows = [*((number, "") for number in changes), *((0, turn.digest()) for turn in turns)]
            database.executemany("INSERT INTO past_run VALUES (?, ?)", rows)
            self._services.sessions.note_learned(database, turns)

        if (changes or turns) and not dry_run:
            self._database.write(note)

    def _drop_hearsay(self, report: LearnReport) -> None:
        """Months of what only an assistant or a paste once said would bury the review, and may be stale."""

        def is_hearsay(review: Review) -> bool:
            return all(
                edit.before is None and edit.entry.said_by != "user" and edit.entry.kind != "hand-off"
                for edit in review.edits
            )

        turns = {
            edit.entry.turn for review in report.suggestions if is_hearsay(review) for edit in review.edits
        }
        report.suggestions = [review for review in report.suggestions if not is_hearsay(review)]
        if turns and not report.dry_run:
            self._store.withdraw(lambda review: is_hearsay(review) and review.edits[0].entry.turn in turns)
