"""`Vault.learning.cues`: writing the cues that entries lack, in batches."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from vault.entries.change import Author
from vault.entries.entry import Entry
from vault.errors import BudgetSpent, Conflict, InvalidInput, ModelError, VaultError
from vault.learn.cues.backlog import Call, CueBacklog, may_get_guards
from vault.learn.cues.prompt import SYSTEM, ask_descriptions
from vault.learn.prompts import SHOWN_CHARS, Asker, said_on
from vault.learn.reply_fields import Description
from vault.learn.reports import CueReport
from vault.learn.schedule import FAILURES_IN_A_ROW, alone, record_failure
from vault.learn.services import Services
from vault.llm.meter import estimate_tokens
from vault.llm.model import Model
from vault.recall.inject.authority import LEARNED
from vault.recall.match import Progress
from vault.text.dates import relative_dates, split_date, written_dates

_AUTHOR = Author("cues", "auto")
_LOOK_AGAIN_SECONDS = 300
_TOKENS_AN_ENTRY, _TOKENS_A_LANGUAGE = 130, 30


class Estimate(NamedTuple):
    """About what it takes to give cues to every entry that lacks them."""

    entries: int
    calls: int
    tokens: int


class Cues:
    """Gives every entry its `Description`. Each batch is upkeep, which `undo` passes over."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._store = services.store
        self._backlog = CueBacklog(services)
        self._idle_at: object = None  # the state of the vault in which there was last nothing to do

    def estimate(self) -> Estimate:
        """What `finish` would take."""
        calls = self._backlog.calls(self._services.model, retry_all=True)
        tokens = sum(
            estimate_tokens(SYSTEM, *(entry.text[:SHOWN_CHARS] for entry in entries))
            + len(entries) * (_TOKENS_AN_ENTRY + _TOKENS_A_LANGUAGE * len(writing.languages))
            for entries, writing in calls
        )
        return Estimate(sum(len(call.entries) for call in calls), len(calls), tokens)

    def finish(self, *, model: Model | None = None, progress: Progress | None = None) -> CueReport:
        """Write all that are missing now, whatever the budget, also for entries whose attempts are used up."""
        return self._write(model, progress, on_request=True)

    def write_next(self) -> CueReport:
        """Write one batch, within the budget, unless the pause after a failure is still running."""
        state = (
            self._store.refresh(),
            self._services.links.refresh(),
            self._store.now() // _LOOK_AGAIN_SECONDS,
        )
        if not self._services.model or state == self._idle_at or self._backlog.is_paused():
            return CueReport()
        report = self._write(None, None, on_request=False)
        self._idle_at = None if report.written else state
        return report

    def _write(self, model: Model | None, progress: Progress | None, *, on_request: bool) -> CueReport:
        report = CueReport()
        if (model := model or self._services.model) and self._store.is_writable:
            try:
                with alone(self._services, "cues", patient=on_request):
                    self._ask_all(Asker(self._services.meter, model, on_request), report, progress)
            except VaultError as error:
                # In the background, a budget that is spent or another process that is at it is no fault.
                if on_request or not isinstance(error, BudgetSpent | Conflict):
                    self._report_failure(error, model, report)
            if not report.problems and (report.written or self._is_failure_over(model)):
                self._services.failures.clear("cues")
        return report

    def _report_failure(self, error: VaultError, model: Model, report: CueReport) -> None:
        problem = f"Cues were not all written: {str(error).rstrip('.')}."
        report.problems = [problem]
        record_failure(self._services, "cues", model, error, problem)

    def _is_failure_over(self, model: Model) -> bool:
        """Whether the entries that got no cues are gone, or have them from elsewhere."""
        return bool(self._services.failures.get("cues")) and not self._backlog.calls(model, retry_all=True)

    def _ask_all(self, asker: Asker, report: CueReport, progress: Progress | None) -> None:
        calls = self._backlog.calls(asker.model, retry_all=asker.on_request)
        total = report.waiting = sum(len(call.entries) for call in calls)
        done = failures = 0
        for call in calls if asker.on_request else calls[:1]:
            if progress:
                progress(done, total)
            done += len(call.entries)
            try:
                written = self._ask(asker, call)
            except ModelError as error:
                failures += 1
                if failures == FAILURES_IN_A_ROW or not asker.on_request:
                    raise
                self._report_failure(error, asker.model, report)
            else:
                failures = 0
                report.written += written
                report.waiting -= written

    def _ask(self, asker: Asker, call: Call) -> int:
        """Make one call; how many entries it gave cues."""
        # A long run takes minutes, in which an entry may have been reworded, purged or synced with its cues.
        self._store.refresh()
        call = call._replace(entries=list(filter(self._is_unchanged, call.entries)))
        if not call.entries:
            return 0
        try:
            found = ask_descriptions(asker, call.entries, call.writing, self._services.settings.timezone)
            self._keep([entry for entry in call.entries if entry.id in found], found)
        except VaultError as error:
            if not isinstance(error, BudgetSpent):
                self._backlog.note(call, {})
            raise
        self._backlog.note(call, found)
        return len(found)

    def _is_unchanged(self, entry: Entry) -> bool:
        current = self._store.get(entry.id) or self._services.links.get(entry.id)
        return current is not None and (current.text, current.cues) == (entry.text, entry.cues)

    def _keep(self, entries: Sequence[Entry], found: Mapping[str, Description]) -> None:
        if linked := {e.id: found[e.id].fields(e.text) for e in entries if not e.location.is_writable}:
            self._services.links.describe(linked)
        # `on_request` lets an end date through to a person's entry, whose own words name that day.
        with self._store.change(_AUTHOR, "cues", on_request=True, upkeep=True) as draft:
            for asked in entries:
                if (entry := draft.get(asked.id)) and entry.text == asked.text:
                    fields = self._fields(entry, found[entry.id])
                    try:
                        draft.update(entry.id, **fields)
                    except InvalidInput:  # its other details leave no room for cues
                        draft.update(entry.id, described=fields["described"], personal=fields["personal"])

    def _fields(self, entry: Entry, said: Description) -> dict[str, Any]:
        fields = said.fields(entry.text, entry)
        # A habit stays one. Learning saw the conversation, so a second look neither gives nor takes authority.
        was_found_a_rule = entry.rule and (entry.is_described or entry.source == LEARNED)
        was_found_a_note = entry.source == LEARNED and entry.said_by == "user" and not entry.requested
        if entry.kind_by_hand or entry.kind in ("habit", "hand-off") or was_found_a_rule or was_found_a_note:
            fields["rule"] = entry.rule
        if may_get_guards(replace(entry, rule=fields["rule"]), self._store):
            fields["guards"] = said.guards or (entry.guards if entry.is_described else ())
        elif not (fields["rule"] or entry.guards_by_hand):
            fields["guards"] = ()
        is_open_ended = not (entry.until or entry.is_described or entry.kind == "hand-off")
        if is_open_ended and said.until and (entry.owner == "auto" or self._names(entry, said.until)):
            fields["until"] = said.until
        return fields

    def _names(self, entry: Entry, day: datetime.date) -> bool:
        """Whether an entry's own words hold this day, or a stretch of time that ends with it."""
        words = split_date(entry.text)[1]
        written = (date for date in written_dates(words) if date.year in (0, day.year))
        relative = relative_dates(words, said_on(entry, self._services.settings.timezone))
        is_written = any((date.month, date.day) == (day.month, day.day) for date in written)
        return is_written or any(date.period.last == day for date in relative)
