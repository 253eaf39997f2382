"""One round of learning: a batch of turns, the model's answer, and one change."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from vault.entries.change import Author
from vault.entries.entry import Entry
from vault.errors import Conflict, NotFound
from vault.learn.capture.turns import Turn
from vault.learn.compare import content_terms
from vault.learn.consolidate.consolidation import settle
from vault.learn.cues.languages import writing_of
from vault.learn.extract.batch import EARLIER_TURNS, Batch
from vault.learn.extract.facts import OFF_THE_RECORD, SOURCE, FactWriter
from vault.learn.extract.procedures import SkillWriter
from vault.learn.extract.prompt import SYSTEM, calls_for, question
from vault.learn.extract.proposals import Proposals, read_proposals
from vault.learn.extract.related import Related, Shown
from vault.learn.extract.suggestions import close_stale_suggestions
from vault.learn.prompts import Asker
from vault.learn.reports import LearnReport, Unfounded
from vault.learn.services import Services
from vault.learn.skills.skills import Skills
from vault.store.write.draft import Draft


class Round:
    """Learns from turns of one conversation. `erasures` is `Sessions.erasures` from before they were read."""

    def __init__(self, services: Services, turns: Sequence[Turn], erasures: int, report: LearnReport) -> None:
        services.store.refresh()
        self._services = services
        self._store = services.store
        self._sessions = sessions = services.sessions
        self._erased = (erasures, self._store.purges)
        self._report = report
        self._batch = Batch(turns, sessions.earlier(turns[0], EARLIER_TURNS))
        self._author = Author(SOURCE, "auto", self._batch.situation.session)
        self._related = Related(services, self._batch.situation)
        self._skills = Skills(self._store, self._author)

    def learn(self, asker: Asker) -> None:
        """Store what the model finds, and each plain request. Nothing is stored if any of its calls fails."""
        batch, answers = self._batch, []
        skills = [] if batch.situation.person else self._skills.list()
        languages = writing_of(self._store, batch.situation.person, batch.situation.chat).languages
        for call in calls_for(batch):
            shown = self._related.to_show(call, batch.earlier[-1].assistant if batch.earlier else "", skills)
            data = question(batch, call, shown, languages)
            answers.append((asker.ask("learn", SYSTEM, data, read_proposals), shown))
        quotes = (quote for proposals, _ in answers for quote in proposals.off_the_record)
        unsaved = {turn for turn in map(batch.opening_with, quotes) if turn}
        draft = self._write(answers, unsaved, suggest=False)
        if not self._report.dry_run:
            self._erase(unsaved)
            seen = {entry_id for _, shown in answers for entry_id in shown.entries}
            settle(self._services, asker, list(self._rivals(draft, seen)), self._report)

    def store_requests(self, *, suggest: bool) -> None:
        """Store each plain request with no model; with `suggest`, leave the other requests for review."""
        self._write([], set(), suggest=suggest)

    def _erase(self, turns: Iterable[Turn]) -> None:
        for turn in turns:
            with suppress(NotFound):  # a transcript's turns may not have been kept
                self._sessions.forget(turn.id)
                self._report.off_the_record += 1

    def _write(
        self, answers: Sequence[tuple[Proposals, Shown]], unsaved: set[Turn], *, suggest: bool
    ) -> Draft:
        store, batch, report = self._store, self._batch, self._report
        texts = [operation.text for proposals, _ in answers for operation in proposals.operations]
        texts += [request.fact for turn in batch.turns for request in turn.requests]
        # The index may take a while to load, which must not happen under the lock.
        store.refresh()
        known = {entry.id: entry for _, shown in answers for entry in shown.entries.values()}
        known |= {entry.id: entry for text in texts if answers for entry in self._related.closest(text)}
        with store.rehearsal(self._author) if report.dry_run else store.change(self._author) as draft:
            if (self._sessions.erasures(), store.purges) != self._erased:
                raise Conflict(
                    "Something was erased while the model was answering, so its answer was not used."
                )
            known |= {entry.id: entry for entry in self._related.repeating(texts, batch)}
            facts = FactWriter(self._services, draft, batch, known.values(), report)
            skills = SkillWriter(self._skills, draft, facts.evidence, facts.deleted)
            for proposals, shown in answers:
                facts.take(proposals, shown.entries, unsaved)
                for skill in proposals.skills:
                    with report.dropping(skill.get("name", "")):
                        if batch.situation.person:
                            raise Unfounded("only the vault's owner teaches skills")
                        if unsaved:  # a skill has no quote to tell its turn by
                            raise Unfounded(OFF_THE_RECORD)
                        skills.put(skill, shown.whole_skills)
            for turn in (turn for turn in batch.turns if turn not in unsaved):
                facts.take_requests(turn, was_judged=bool(answers), suggest=suggest)
            draft.note = ""
        report.take(draft)
        if (draft.edits or draft.suggestions) and not report.dry_run:
            close_stale_suggestions(store, SOURCE)
        return draft

    def _rivals(self, draft: Draft, seen: set[str]) -> Iterator[tuple[Entry, Entry]]:
        """Each new fact with an older one that it may replace, though the model did not say so or never saw it."""
        for new in (edit.after for edit in draft.edits.values() if edit.after and not edit.before):
            # Where both have been described, their subjects tell; else a shared word is the only hint.
            unseen = (
                old
                for old in self._related.closest(new.text)
                if old.id not in seen
                and not (old.is_described and new.is_described)
                and content_terms(old.text) & content_terms(new.text)
            )
            for old in (*self._related.same_subject(new.subject)[:3], *unseen):
                if old.id not in draft.edits:
                    yield old, new
