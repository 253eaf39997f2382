"""The one gate for privacy. What is off the record, private or under `no_capture` does not get past it."""

import math
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Literal

from msgspec.structs import replace

from vault.errors import UnreadableFile, WriteFailed
from vault.learn.capture.database import LearningDatabase
from vault.learn.capture.tool_work import digest_of_work, orders_in
from vault.learn.capture.turns import Turn
from vault.learn.services import Services
from vault.projects import paths
from vault.projects.listed import is_listed
from vault.situation import Situation, ToolRun
from vault.text.dates import SECONDS_A_DAY
from vault.text.digest import digest_of
from vault.text.guards import HELD
from vault.text.message import split_message, split_private, without_injections
from vault.text.off_the_record import Secrecy
from vault.text.saved import storable, unix_lines
from vault.text.secrets import mask
from vault.text.tokens import terms

MAX_SIDE_CHARS = 200_000
_MAX_FILES = 50
_HELD_WITHIN = 300  # a host puts a few words of its own first
_GUARDED_SECONDS = 180 * SECONDS_A_DAY
_NAMES = ("session", "key", "timezone", "workspace", "branch", "agent", "route", "person", "chat")
_AFTER_SENTENCE = re.compile(r"(?<=[.!?] )|(?<=[\n。！？])")

_Speaker = tuple[str, str]  # a session, and a person in it
_Guard = Literal["", "private", "off"]  # what the turn under way is


class Gate:
    """Cleans each step of a session before anything is recalled, and each turn before it is stored.

    Hooks may each run in a new process, so what must outlast a step is in the database, without any words.
    """

    def __init__(self, services: Services) -> None:
        self._services = services
        self._settings = services.settings
        self._store = services.store
        self._database = LearningDatabase(services.store.folder)
        self._private_terms: dict[_Speaker, set[str]] = {}  # which any later reply of the session may repeat

    def screen(self, situation: Situation) -> Situation:
        """A step with its message parted and its private words gone, flagged if no call of ours may see it.

        `said` is the message as it was typed, and `attached` what the host knows was not.
        """
        speaker, message = _speaker(situation), split_message(situation.said)
        hidden = _hidden_terms(self._private_terms, speaker, situation.said)
        context = split_private(without_injections(situation.attached))[0]
        secrecy = "" if situation.is_subagent else message.secrecy  # no person wrote a subagent's task
        self._note_secrecy(speaker, secrecy)
        if secrecy == "session" and situation.session:
            self._services.sessions.keep_out(*speaker)
        guard, follows_a_guarded_turn = self._guard(situation, _guard_for(situation.said, secrecy))
        is_off = situation.off_the_record or guard == "off" or self.is_off_the_record(*speaker)
        runs = [f"{run.command}\n{run.output}" for run in situation.work]
        is_echoed = bool(runs) and (guard == "private" or any(_repeats(run, hidden) for run in runs))
        is_confidential = situation.confidential or is_off or is_echoed
        before = "" if follows_a_guarded_turn else _without_echoes(split_private(situation.before)[0], hidden)
        return replace(
            situation,
            said=message.said,
            attached="\n".join(filter(None, (message.attached, context))),
            before=before,
            off_the_record=is_off,
            confidential=is_confidential or self.is_excluded(situation.workspace),
        )

    def admit(self, turns: Iterable[Turn], *, live: bool = False, anywhere: bool = False) -> list[Turn]:
        """Those of these turns that may be kept, as they may be kept. They come in order within each session.

        What `live` turns ask for also holds for the later steps and turns of their sessions. `anywhere` is
        for a transcript that the user has handed over, whose folder is only where they happened to be.
        """
        rows = self._database.rows("SELECT session, person, until FROM off_record")
        off_until = {(session, person): until or math.inf for session, person, until in rows}
        private_terms = self._private_terms if live else {}
        excluded: dict[str, bool] = {}
        admitted: list[Turn] = []
        for turn in turns:
            speaker, secrecy = _speaker(turn), turn.message.secrecy
            hidden = _hidden_terms(private_terms, speaker, turn.user)
            if secrecy == "session":
                admitted = [earlier for earlier in admitted if _speaker(earlier) != speaker]
            if secrecy in ("session", "onward"):
                off_until[speaker] = math.inf
            elif secrecy == "over" and off_until.get(speaker) == math.inf:
                off_until[speaker] = turn.time
            if turn.workspace not in excluded:
                excluded[turn.workspace] = not anywhere and self.is_excluded(turn.workspace)
            is_off = secrecy == "turn" or turn.time < off_until.get(speaker, -math.inf)
            if live:
                self._note_secrecy(speaker, secrecy, turn.time)
                if secrecy == "session" and turn.session:
                    self._services.sessions.keep_out(*speaker)
                self._note_end(turn, is_guarded=is_off or bool(_guard_for(turn.user, secrecy)))
            if not (is_off or excluded[turn.workspace] or self._wrote_where_excluded(turn)):
                admitted.append(_cleaned(turn, hidden))
        return [turn for turn in admitted if turn.user or turn.assistant]

    def repeats_private(self, situation: Situation, text: str) -> bool:
        """Whether a text has a word that the situation's speaker has used only in `<private>` tags."""
        return _repeats(text, self._private_terms.get(_speaker(situation), ()))

    def is_excluded(self, workspace: str) -> bool:
        """Whether `no_capture` lists a folder, one above it, or the project that it is a checkout of."""
        return is_listed(workspace, self._settings.no_capture, str(self._store.folder.root))

    def is_off_the_record(self, session: str, person: str = "") -> bool:
        """Whether a person has put a session off the record, and not back on."""
        query = "SELECT 1 FROM off_record WHERE session = ? AND person = ? AND until IS NULL"
        return bool(session and self._database.rows(query, storable(session), storable(person)))

    def put_off_the_record(self, session: str, person: str = "") -> None:
        """Keep none of a person's further turns in a session. `Sessions.keep_out` erases the earlier ones too."""
        self._note_secrecy((storable(session), storable(person)), "onward")

    def _note_secrecy(self, speaker: _Speaker, secrecy: Secrecy, time: float = 0) -> None:
        with suppress(WriteFailed, UnreadableFile):  # then no turn can be kept either
            if speaker[0] and secrecy in ("session", "onward"):
                self._database.run("REPLACE INTO off_record VALUES (?, ?, NULL)", *speaker)
            elif secrecy == "over" and self.is_off_the_record(*speaker):
                statement = "UPDATE off_record SET until = ? WHERE session = ? AND person = ?"
                self._database.run(statement, time or self._store.now(), *speaker)

    def _guard(self, situation: Situation, guard: _Guard) -> tuple[_Guard, bool]:
        """What the turn under way is, and whether the latest reply may be to a private or unrecorded message."""
        speaker = _speaker(situation)
        if not speaker[0]:
            return guard, False
        rows = self._database.rows(
            "SELECT turn, guard FROM guarded WHERE session = ? AND person = ?", *speaker
        )
        turn = storable(situation.turn) or digest_of(storable(situation.said).encode())
        if rows and not guard and (rows[0][0] == turn or not situation.said or situation.is_subagent):
            return rows[0][1], True
        if (rows or guard) and rows != [(turn, guard)]:
            values = (*speaker, turn, guard, self._store.now())
            self._database.note(lambda db: db.execute("REPLACE INTO guarded VALUES (?, ?, ?, ?, ?)", values))
        return guard, bool(rows)

    def _note_end(self, turn: Turn, *, is_guarded: bool) -> None:
        """A session stays guarded until an ordinary turn has had its answer, as some turns get none."""
        speaker, now = _speaker(turn), self._store.now()
        if speaker[0] and is_guarded:
            statement = "INSERT OR IGNORE INTO guarded VALUES (?, ?, '', '', ?)"
            self._database.note(lambda database: database.execute(statement, (*speaker, now)))
        elif turn.assistant:
            over = "FROM guarded WHERE (session = ? AND person = ? AND guard = '') OR time < ?"
            values = (*speaker, now - _GUARDED_SECONDS)
            if self._database.rows(f"SELECT 1 {over}", *values):
                self._database.note(lambda database: database.execute(f"DELETE {over}", values))

    def _wrote_where_excluded(self, turn: Turn) -> bool:
        root = str(self._store.folder.root)
        folders = [
            paths.real(folder, root) for folder in self._settings.no_capture if turn.files or turn.runs
        ]
        files = (paths.real(file, turn.workspace) for file in _files_of(turn) if folders)
        return any(paths.is_within(file, folder) for file in files for folder in folders)


def _speaker(where: Situation | Turn) -> _Speaker:
    return storable(where.session), storable(where.person)


def _guard_for(message: str, secrecy: Secrecy) -> _Guard:
    return "off" if secrecy not in ("", "over") else "private" if split_private(message)[1] else ""


def _hidden_terms(known: dict[_Speaker, set[str]], speaker: _Speaker, message: str) -> set[str]:
    """The terms that a speaker has used only in `<private>` tags, up to and with this message."""
    public, private = split_private(message)
    if not (private or speaker in known):
        return set()
    # A single Chinese character is in too many other words.
    hidden = {term for term in terms(private) if len(term) > 1}.union(known.get(speaker, ()))
    hidden.difference_update(terms(public))
    if speaker[0]:
        known[speaker] = hidden
    return hidden


def _repeats(text: str, hidden: Collection[str]) -> bool:
    return bool(hidden) and any(term in hidden for term in terms(text))


def _without_echoes(text: str, hidden: Collection[str]) -> str:
    """A text less each sentence that has a hidden term."""
    if not hidden:
        return text
    return "".join(part for part in _AFTER_SENTENCE.split(text) if not _repeats(part, hidden)).strip()


def _files_of(turn: Turn) -> list[str]:
    return list(
        dict.fromkeys([*turn.files, *(file for run in turn.runs if not run.failed for file in run.files)])
    )


def _cleaned(turn: Turn, hidden: Collection[str]) -> Turn:
    """A turn less injected memory, private text, its echoes and secrets, with its tools' work in brief."""

    def kept(text: str) -> str:
        return _masked(_without_echoes(text, hidden)) if text else ""

    def public(text: str) -> str:
        return split_private(without_injections(text))[0]

    # Masking comes first: a secret cut in two would no longer be recognised.
    runs = [
        ToolRun(kept(run.tool), kept(run.command), kept(run.output), run.failed)
        for run in turn.runs
        if not (run.failed and HELD in run.output[:_HELD_WITHIN])  # it never ran, so it teaches nothing
    ]
    orders = orders_in(runs) or kept(turn.orders)
    inside = turn.workspace.rstrip("/\\")
    files = (
        file[len(inside) + 1 :] if inside and paths.is_within(file, inside) else file
        for file in _files_of(turn)
    )
    nameable = [storable(file) for file in files if "\n" not in file and not _repeats(file, hidden)]
    return replace(
        turn,
        **{name: storable(getattr(turn, name)) for name in _NAMES},
        time=float(turn.time),
        user=_masked(public(turn.user)),
        assistant=kept(public(turn.assistant)),
        context=kept(public(turn.context)),
        files=tuple(nameable[-_MAX_FILES:]),
        runs=(),
        work=digest_of_work(runs) or kept(turn.work),
        orders=orders,
        had_orders=turn.had_orders or bool(orders),
    )


def _masked(text: str) -> str:
    """A text with its secrets masked, and its middle cut if it is very long."""
    text = mask(unix_lines(storable(text)))
    half = MAX_SIDE_CHARS // 2
    return text if len(text) <= MAX_SIDE_CHARS else f"{text[: half - 5]}\n[…]\n{text[-half:]}"
