"""How memory is doing: what it has learned lately, what waits, where the work stands, and what is failing."""

import heapq
from typing import TYPE_CHECKING

import msgspec

from vault.entries.entry import Entry
from vault.failures import Failure
from vault.llm.meter import Budget
from vault.projects.overview import doubts
from vault.recall.inject.authority import LEARNED, TOOL
from vault.recall.inject.standing import count_kinds
from vault.situation import Situation
from vault.sync.state import Status as SyncStatus
from vault.text.dates import SECONDS_A_DAY

if TYPE_CHECKING:
    from vault.core import Vault

DAYS = 7
_LISTED = 5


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
    live = [e for e in vault.store.entries() if not e.location.archived and e.kind != "hand-off"]
    since = situation.time - DAYS * SECONDS_A_DAY
    learned = [e for e in live if e.source in (LEARNED, TOOL) and max(e.created, e.updated) > since]
    latest = heapq.nlargest(_LISTED, learned, key=lambda entry: entry.updated)
    vault.links.refresh()
    problems = {
        "settings": vault.settings.problems,
        "files": [*vault.problems(), *vault.skills.problems()],
        "links": vault.links.problems(),
    }
    advice = [
        vault.links.unlinked(situation),
        *doubts(vault.project_finder, vault.projects(), situation.workspace),
    ]
    return StatusReport(
        entries=len(live),
        learned=count_kinds(learned),
        latest=[Learned(entry, _agent_of(vault, entry)) for entry in latest],
        reviews=len(vault.reviews()),
        queued_turns=vault.learning.queued(),
        open_work=[entry for entry in vault.openers.hand_offs(situation) if not entry.done],
        is_kept_apart=vault.apart.holds(situation),
        budget=vault.meter.today(),
        sync=vault.sync.status(),
        failing=[
            *vault.failures.all(),
            *(Failure(subject, problem) for subject, found in problems.items() for problem in found),
        ],
        advice=list(filter(None, advice)),
    )


def _agent_of(vault: "Vault", entry: Entry) -> str:
    turns = vault.sessions.turns(entry.learned_in) if entry.learned_in else []
    return turns[-1].agent if turns else ""
