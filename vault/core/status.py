"""How memory is doing: what it has learned lately, what waits, where the work stands, and what is failing."""

from typing import TYPE_CHECKING

import msgspec

from vault.entries.entry import Entry
from vault.failures import Failure
from vault.llm.meter import Budget
from vault.projects.overview import doubts
from vault.recall.inject.authority import LEARNED, TOOL
from vault.recall.inject.hand_offs import newest_first
from vault.recall.inject.standing import count_kinds
from vault.situation import Situation
from vault.store.disk.hermes_limits import hermes_fill
from vault.sync.state import SyncStatus
from vault.text.dates import SECONDS_A_DAY

if TYPE_CHECKING:
    from vault.core import Vault

DAYS = 7
_LISTED = 5
_RECENT_SESSIONS = 30


class Learned(msgspec.Struct, frozen=True):
    """An entry that a model stored, and the agent of the session that it came from, if that is still known."""

    entry: Entry
    agent: str


class StatusReport(msgspec.Struct, frozen=True, kw_only=True):
    """What `memvault status` shows."""

    entries: int
    learned: dict[str, int]  # in the last `DAYS`, by kind
    latest: list[Learned]  # the newest few of those
    reviews: int
    queued_turns: int
    open_work: list[Entry]  # the unfinished hand-offs that a session in this folder would start with
    is_kept_apart: bool
    budget: Budget  # of today's background calls
    sync: SyncStatus | None
    failing: list[Failure]
    advice: list[str]  # about this folder


def report_on(vault: "Vault", situation: Situation) -> StatusReport:
    """Gather it, with no model and no network."""
    learned = learned_lately(vault)
    failures = failing(vault)
    advice = [
        vault.links.unlinked(situation),
        *doubts(vault.project_finder, vault.projects(), situation.workspace),
    ]
    return StatusReport(
        entries=len(vault.entries()),
        learned=count_kinds(learned),
        latest=[Learned(entry, _agent_of(vault, entry)) for entry in learned[:_LISTED]],
        reviews=len(vault.reviews()),
        queued_turns=vault.learning.queued(),
        open_work=[entry for entry in vault.openers.hand_offs(situation) if not entry.done],
        is_kept_apart=vault.apart.holds(situation),
        budget=vault.meter.today(),
        sync=vault.sync.status(),
        failing=failures,
        advice=list(filter(None, advice)),
    )


def learned_lately(vault: "Vault") -> list[Entry]:
    """What models have stored in the last `DAYS`, newest first, less the hand-offs."""
    since = vault.now() - DAYS * SECONDS_A_DAY
    learned = (
        e for e in vault.entries() if e.source in (LEARNED, TOOL) and max(e.created, e.updated) > since
    )
    return sorted(learned, key=lambda entry: -entry.updated)


def failing(vault: "Vault") -> list[Failure]:
    """What keeps failing on this machine, and what is wrong with the settings, the files and the links."""
    vault.links.refresh()
    problems = {
        "settings": vault.settings.problems,
        "files": [*vault.problems(), *vault.skills.problems()],
        "links": vault.links.problems(),
    }
    found = (Failure(subject, problem) for subject, listed in problems.items() for problem in listed)
    return [*vault.failures.all(), *found]


def is_hermes_full(vault: "Vault") -> bool:
    """Whether one of Hermes's files is over its limit, so that Hermes can't add to it."""
    return any(fill.used > fill.limit for fill in hermes_fill(vault.store.folder).values())


def work_by_project(vault: "Vault") -> dict[str, list[Entry]]:
    """Each project file with its hand-offs and stand-ins, newest first. The project last worked in leads."""
    written = [entry for entry in vault.entries(hand_offs=True) if entry.kind == "hand-off"]
    projects = {entry.id: entry.location.project_file for entry in written}
    folders = {past.session: past.workspace for past in vault.sessions.recent(_RECENT_SESSIONS)}
    stand_ins = []
    for folder in set(filter(None, folders.values())):
        for entry in vault.openers.stand_ins(written, vault.situation(workspace=folder)):
            if folders.get(entry.learned_in) == folder:
                stand_ins.append(entry)
                projects[entry.id] = vault.project_for(folder).file
    work: dict[str, list[Entry]] = {}
    for entry in newest_first([*written, *stand_ins]):
        work.setdefault(projects[entry.id], []).append(entry)
    return work


def _agent_of(vault: "Vault", entry: Entry) -> str:
    turns = vault.sessions.turns(entry.learned_in) if entry.learned_in else []
    return turns[-1].agent if turns else ""
