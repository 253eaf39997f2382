"""One run of consolidation: asking about similar entries, and making every edit as one change."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from vault.entries.change import Author
from vault.entries.entry import Entry
from vault.errors import BudgetSpent, ModelError, VaultError
from vault.learn.consolidate.pairs import calls_for, note_judged, open_pairs, similar_entries
from vault.learn.consolidate.tidying import Tidying
from vault.learn.consolidate.verdicts import Pair, PairVerdict, ask_verdicts
from vault.learn.hand_offs import drop_expired
from vault.learn.places import readable_by
from vault.learn.prompts import Asker
from vault.learn.reports import ConsolidationReport, Report
from vault.learn.schedule import record_failure
from vault.learn.services import Services
from vault.recall.match import Progress

_AUTHOR = Author("consolidate", "auto")


def consolidate(
    services: Services, asker: Asker | None, report: ConsolidationReport, progress: Progress | None
) -> None:
    """Run one consolidation, filling in the report. A model that fails costs only its own verdicts."""
    store = services.store
    store.refresh()
    entries = store.entries()
    report.entries = sum(not entry.location.archived for entry in entries)
    if not entries:
        return
    pairs = open_pairs(store, _readable(services, asker, similar_entries(services))) if asker else []
    verdicts = list(_ask(services, asker, pairs, report, progress)) if asker else []
    with store.rehearsal(_AUTHOR) if report.dry_run else store.change(_AUTHOR, "consolidation") as draft:
        tidying = Tidying(store, draft, report)
        tidying.fold_duplicates()
        settled = [verdict.pair for verdict in verdicts if tidying.carry_out(verdict)]
        tidying.move_faded()
        tidying.mend_links()
    report.take(draft)
    if not report.dry_run:
        note_judged(store, _AUTHOR, settled)
        drop_expired(store, _AUTHOR, services.settings.session_days)


def settle(services: Services, asker: Asker, rivals: Sequence[tuple[Entry, Entry]], report: Report) -> None:
    """Judge a few pairs now, as after a round of learning. If that fails, they are left to the next run."""
    store = services.store
    for call in calls_for(services, open_pairs(store, rivals))[:1] if rivals else ():
        with suppress(VaultError):
            verdicts = ask_verdicts(asker, call, services.settings.timezone)
            with store.change(_AUTHOR, "a new fact replaces or repeats an older one") as draft:
                tidying = Tidying(store, draft, ConsolidationReport())
                settled = [verdict.pair for verdict in verdicts if tidying.carry_out(verdict)]
            report.take(draft)
            note_judged(store, _AUTHOR, settled)


def _readable(
    services: Services, asker: Asker, pairs: Iterable[tuple[Entry, Entry]]
) -> list[tuple[Entry, Entry]]:
    is_readable = readable_by(services, asker.model)
    return [pair for pair in pairs if all(map(is_readable, pair))]


def _ask(
    services: Services,
    asker: Asker,
    pairs: Sequence[Pair],
    report: ConsolidationReport,
    progress: Progress | None,
) -> Iterator[PairVerdict]:
    report.unjudged = len(pairs)
    calls, failed = calls_for(services, pairs), False
    for done, call in enumerate(calls):
        if progress:
            progress(done, len(calls))
        try:
            verdicts = ask_verdicts(asker, call, services.settings.timezone)
        except ModelError as error:
            problem = f"Similar entries were not all judged: {error}."
            report.note_problem(problem)
            record_failure(services, "consolidate", asker.model, error, problem)
            # One more try, so that pairs which the model chokes on don't hold up the rest for good.
            if failed or isinstance(error, BudgetSpent):
                return
            failed = True
            continue
        report.judged += len(verdicts)
        report.unjudged -= len(verdicts)
        yield from verdicts
