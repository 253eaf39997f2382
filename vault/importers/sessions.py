"""Bringing the turns that were read into a vault's past sessions, and choosing which projects' come."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from vault.core import Vault
from vault.importers.batch import ImportBatch
from vault.learn.capture import sessions
from vault.learn.capture.turns import Turn
from vault.projects import git, paths
from vault.text.digest import words_digest
from vault.text.saved import storable

_SENTENCE = re.compile(r"[^\s\-*•].*?(?:[.!?](?=\s)|[。！？]|$)", re.M)


class FoundProject(NamedTuple):
    """A repository or a plain folder that old sessions were in."""

    folder: str
    workspaces: set[str]
    sessions: set[str]

    @property
    def folders(self) -> set[str]:
        """Each name that it is known by, also once its repository is gone."""
        return {storable(folder) for folder in (self.folder, *self.workspaces)}


def projects_in(vault: Vault, batches: Iterable[ImportBatch]) -> list[FoundProject]:
    """The projects of some batches' turns, less those under `no_capture`, the one that was used last first."""
    by_workspace: defaultdict[str, set[str]] = defaultdict(set)
    for turn in sorted((turn for batch in batches for turn in batch.turns), key=lambda turn: -turn.time):
        by_workspace[turn.workspace].add(turn.session)
    found: dict[str, FoundProject] = {}
    for workspace, names in by_workspace.items():
        if not vault.gate.is_excluded(workspace):
            checkouts = git.checkouts(paths.real(workspace)) if workspace else []
            folder = checkouts[0].repository.folder if checkouts else workspace
            project = found.setdefault(folder, FoundProject(folder, set(), set()))
            project.workspaces.add(workspace)
            project.sessions.update(names)
    return list(found.values())


def leave_out(vault: Vault, batches: Iterable[ImportBatch], projects: Sequence[FoundProject]) -> None:
    """Keep these projects' turns out of the batches, and out of later imports."""
    vault.sessions.note_left_out(folder for project in projects for folder in project.folders)
    for batch in batches:
        _take_out(batch, projects)


def add_turns(vault: Vault, batch: ImportBatch, *, dry_run: bool, again: bool) -> int:
    """Add a batch's new turns, or the latest of them if more would push the vault's own out; how many.

    With `again`, also those of projects that an earlier import left out.
    """
    if batch.turns and (left_out := vault.sessions.left_out()):
        unwanted = [project for project in projects_in(vault, [batch]) if project.folders & left_out]
        for project in unwanted:
            if not again:
                remark = "Left out as you chose before, unless you give --again"
                batch.remarks.add(remark, paths.portable(project.folder) or "(no folder)")
            elif not dry_run:
                vault.sessions.note_left_out(project.folders, is_left_out=False)
        _take_out(batch, [] if again else unwanted)
    if batch.turns and not vault.settings.session_days:
        batch.remarks.add("Past sessions were left out, as none are kept", "session_days is 0")
    if batch.agent and vault.settings.session_days and not dry_run:
        vault.sessions.note_import()
    if not (batch.turns and vault.settings.session_days):
        return 0
    turns = batch.turns
    if batch.is_sketch:
        known = vault.sessions.known({turn.session for turn in turns})
        turns = [turn for turn in turns if turn.session not in known]
    admitted = (turn for turn in vault.gate.admit(turns) if turn.id not in batch.copies)
    new = vault.sessions.new(sorted(admitted, key=attrgetter("time")))
    if purged := {words for mark in vault.store.marks() if mark.purged for words in mark.words}:
        new = [turn for turn in new if not _holds(turn, purged)]
    if (excess := vault.sessions.count() + len(new) - sessions.MAX_TURNS) > 0:
        limit = f"A vault keeps {sessions.MAX_TURNS:,} turns"
        batch.remarks.add(f"{limit}, so the oldest were left out", f"{excess:,}")
        new = new[excess:]
    return len(new) if dry_run else vault.sessions.add_new(new)


def _take_out(batch: ImportBatch, projects: Iterable[FoundProject]) -> None:
    workspaces = {workspace for project in projects for workspace in project.workspaces}
    batch.turns = [turn for turn in batch.turns if turn.workspace not in workspaces]


def _holds(turn: Turn, purged: Collection[str]) -> bool:
    """Whether a turn says what was purged. Only digests of that are left, so whole sentences are compared."""
    texts = [turn.user, *(request.fact for request in turn.requests)]
    texts += _SENTENCE.findall(f"{turn.user}\n{turn.assistant}")
    return any(words_digest(text) in purged for text in texts if len(text) >= 12)
