"""Replaying one history in an empty vault and one repository, on its own clock."""

import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from bench.repeats.histories import Outcome, Past
from vault import Model, Reply, Request, Settings, Vault
from vault.entries.change import Author
from vault.learn.extract.batch import BATCH_TURNS
from vault.llm.meter import estimate_tokens
from vault.text.dates import SECONDS_A_DAY, day_of
from vault.text.digest import words_digest

_TURN_SECONDS = 25
_CROWD_DAYS = 120  # before the history starts, so that no hand-off expires during it


class Filler(msgspec.Struct):
    """An entry that is there only to be in the way."""

    text: str
    cues: tuple[str, ...]
    is_hand_off: bool = False


@dataclass
class _Counted:
    """A model whose tokens are counted alike for every endpoint, as 4 bytes each."""

    model: Model
    tokens: int = 0

    def complete(self, request: Request) -> Reply:
        reply = self.model.complete(request)
        self.tokens += estimate_tokens(request.system, request.prompt, reply.text)
        return reply


def replay(history: Past, model: Model, folder: Path, crowd: Sequence[Filler] = ()) -> Outcome:
    """Leaves the vault in `folder`, beside a log of what learning dropped or left for review."""
    shutil.rmtree(folder, ignore_errors=True)
    workspace, counted = folder / history.name, _Counted(model)
    subprocess.run(["git", "init", "-q", "-b", "main", workspace], check=True)
    now = history.sessions[0].start.timestamp()
    given: dict[str, list[str]] = {}
    log: list[str] = []
    settings = Settings(rerank=False, timezone="UTC", daily_tokens=10**9)
    with Vault(folder / "vault", settings=settings, workspace=workspace, clock=lambda: now) as vault:
        _add_crowd(vault, crowd)
        for sitting in history.sessions:
            now = max(now + _TURN_SECONDS, sitting.start.timestamp())
            given[sitting.id] = []
            # Learning is done here, at set points, and not in the background.
            session = vault.session(sitting.id, workspace=workspace, agent="cursor", learn=lambda: None)
            for number, turn in enumerate(sitting.turns, 1):
                vault.warm()
                given[sitting.id].append(session.brief(turn.user))
                now += _TURN_SECONDS
                session.capture(turn.user, turn.assistant)
                if number % BATCH_TURNS == 0 or number == len(sitting.turns):
                    log += (f"{sitting.id}: {line}" for line in _learn(vault, counted))
        stored = [f"{entry.kind}: {entry.text}" for entry in vault.entries()]
    (folder / "log.txt").write_text("\n".join(log), "utf-8")
    return Outcome(given, stored, counted.tokens)


def _learn(vault: Vault, model: Model) -> list[str]:
    """Do all that a host does in the background; a line for each thing that was not stored."""
    learning = vault.learning
    report = learning.drain(model=model, wait_for_cooldown=False)
    learning.cues.finish(model=model)
    if learning.consolidation_due():
        learning.consolidate(model=model)
    return [
        *report.problems,
        *(f"dropped, as {dropped.reason}: {dropped.text}" for dropped in report.dropped),
        *(f"for review: {review.edits[0].entry.text} ({review.reason})" for review in report.suggestions),
    ]


def _add_crowd(vault: Vault, crowd: Sequence[Filler]) -> None:
    with vault.change(Author("learn", "auto")) as draft:
        for number, filler in enumerate(crowd):
            time = draft.now - SECONDS_A_DAY * (1 + _CROWD_DAYS * number / len(crowd))
            text = f"({day_of(time, 'UTC')}) cursor, on main: " * filler.is_hand_off + filler.text
            draft.add(
                text,
                (draft.work_file if filler.is_hand_off else draft.project)(vault.workspace),
                cues=filler.cues,
                described=words_digest(text),
                personal=False,
                branch="main" * filler.is_hand_off,
                learned_in=f"crowd-{number}",
                created=time,
                updated=time,
            )
