"""One round of learning: a batch of turns, the model's answer, and one change."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from vault.entries.change import Author
from vault.entries.entry import Entry
from vault.errors import Conflict, NotFound
from vault.learn.capture.database import LearningDatabase
from vault.learn.capture.turns import Turn
from vault.learn.compare import Passage, content_terms
from vault.learn.consolidate.consolidation import settle
from vault.learn.extract.batch import EARLIER_TURNS, Batch
from vault.learn.extract.evidence import Evidence
from vault.learn.extract.facts import OFF_THE_RECORD, SOURCE, FactWriter, require_storable
from vault.learn.extract.procedures import SkillWriter
from vault.learn.extract.prompt import calls_for, instructions, question
from vault.learn.extract.proposals import Proposals, read_proposals
from vault.learn.extract.related import Related, Shown
from vault.learn.extract.suggestions import hold_for_approval, withdraw_overtaken
from vault.learn.hand_offs import HandOff, leaves_hand_off, write_hand_off
from vault.learn.prompts import Asker
from vault.learn.reports import LearnReport, Unfounded
from vault.learn.services import Services
from vault.learn.skills.skills import Skills
from vault.learn.wishes import save_wishes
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
        # Skills reach every project.
        self._has_skills = not (self._batch.situation.person or services.apart.holds(self._batch.situation))

    def learn(self, asker: Asker) -> None:
        """Store what the model finds, and each plain request. Nothing is stored if any of its calls fails."""
        batch, answers = self._batch, []
        skills = self._skills.list() if self._has_skills else []
        with_hand_off = leaves_hand_off(self._services, batch.turns[-1])
        own = self._related.own_hand_off() if with_hand_off else None
        hand_off, so_far = None, own.text.partition(": ")[2] if own else ""
        for call in calls_for(batch):
            shown = self._related.to_show(call, batch.earlier[-1].assistant if batch.earlier else "", skills)
            system, data = instructions(with_hand_off=with_hand_off), question(batch, call, shown, so_far)
            proposals = asker.ask("learn", system, data, read_proposals)
            answers.append((proposals, shown))
            if with_hand_off and proposals.hand_off:
                hand_off = self._checked(proposals.hand_off, shown, so_far)
                so_far = hand_off.text or so_far
        asked = [request for proposals, _ in answers for request in proposals.off_the_record]
        unsaved = {turn: request for request in asked if (turn := batch.opening_with(request.quote))}
        is_session_unsaved = any(request.is_for_session for request in unsaved.values())
        draft = self._write(answers, set(batch.all if is_session_unsaved else unsaved), suggest=False)
        if hand_off and hand_off.text and not unsaved:
            self._write_hand_off(hand_off, own)
        if unsaved and not self._report.dry_run:
            self._erase(unsaved, is_whole_session=is_session_unsaved)
        if not self._report.dry_run:
            seen = {entry_id for _, shown in answers for entry_id in shown.entries}
            settle(self._services, asker, list(self._rivals(draft, seen)), self._report)

    def store_requests(self, *, suggest: bool) -> None:
        """Store each plain request with no model; with `suggest`, leave the other requests for review."""
        self._write([], set(), suggest=suggest)

    def _erase(self, turns: Iterable[Turn], *, is_whole_session: bool) -> None:
        here, before = self._batch.situation, self._sessions.erasures()
        if is_whole_session and here.session:
            self._report.off_the_record += self._sessions.keep_out(here.session, here.person)
        for turn in turns:
            with suppress(NotFound):  # it went with its session, or is of a transcript that was not kept
                self._report.off_the_record += self._sessions.forget(turn.id)
        self._report.erasures += self._sessions.erasures() - before

    @contextmanager
    def _change(self, *, upkeep: bool = False) -> Iterator[Draft]:
        """A draft for what was learned, which in a dry run is not written, and with `approve` only suggested."""
        store, report = self._store, self._report
        with (
            store.rehearsal(self._author)
            if report.dry_run
            else store.change(self._author, upkeep=upkeep) as draft
        ):
            if (self._sessions.erasures(), store.purges) != self._erased:
                raise Conflict(
                    "Something was erased while the model was answering, so its answer was not used."
                )
            yield draft
            draft.note = ""
            if self._services.settings.approve:
                hold_for_approval(store, draft, report)
        report.take(draft)
        if (draft.edits or draft.suggestions) and not report.dry_run:
            withdraw_overtaken(store, SOURCE)

    def _write(
        self, answers: Sequence[tuple[Proposals, Shown]], unsaved: set[Turn], *, suggest: bool
    ) -> Draft:
        batch, report = self._batch, self._report
        texts = [operation.text for proposals, _ in answers for operation in proposals.operations]
        texts += [request.fact for turn in batch.turns for request in turn.requests]
        # The index may take a while to load, which must not happen under the lock.
        self._store.refresh()
        known = {entry.id: entry for _, shown in answers for entry in shown.entries.values()}
        known |= {entry.id: entry for text in texts if answers for entry in self._related.closest(text)}
        with self._change() as draft:
            known |= {entry.id: entry for entry in self._related.repeating(texts, batch)}
            distant = self._related.distant if answers else ()
            facts = FactWriter(self._services, draft, batch, known.values(), distant, report)
            skills = SkillWriter(self._skills, draft, facts.evidence, facts.deleted)
            for proposals, shown in answers:
                facts.take(proposals, shown, unsaved)
                for skill in proposals.skills:
                    with report.dropping(skill.get("name", "")):
                        if not self._has_skills:
                            raise Unfounded(
                                "only the vault's owner teaches skills, and not from a folder kept apart"
                            )
                        if unsaved:  # a skill has no quote to tell its turn by
                            raise Unfounded(OFF_THE_RECORD)
                        skills.put(skill, shown.whole_skills)
            for turn in (turn for turn in batch.turns if turn not in unsaved):
                facts.take_requests(turn, was_judged=bool(answers), suggest=suggest)
        if (facts.habits.made or facts.habits.spent) and not report.dry_run:
            save_wishes(LearningDatabase(self._store.folder), facts.habits.made, facts.habits.spent)
        return draft

    def _checked(self, hand_off: HandOff, shown: Shown, so_far: str) -> HandOff:
        """A hand-off less each sentence that invents something, or that must not be stored."""
        evidence, kept = Evidence(self._batch, self._store), []
        entries = (*shown.entries.values(), *shown.hand_offs.values())
        stored = Passage("\n".join([so_far, *(entry.text for entry in entries)]))
        for sentence in hand_off.sentences():
            with self._report.dropping(sentence, "in the hand-off, "):
                require_storable(sentence)
                evidence.refuse_orders(sentence, stored)
                if unsaid := evidence.unsaid(sentence, stored):
                    raise Unfounded(f"nobody said {unsaid[0]}")
                kept.append(sentence)
        closes = tuple(entry_id for entry_id in hand_off.closes if entry_id in shown.hand_offs)
        return hand_off._replace(text="".join(kept).strip(), closes=closes)

    def _write_hand_off(self, hand_off: HandOff, own: Entry | None) -> None:
        """In a change of its own, which a bare undo passes over."""
        with self._change(upkeep=True) as draft, self._report.dropping(hand_off.text, "in the hand-off, "):
            current = self._related.own_hand_off()
            if (current and current.text) != (own and own.text):
                raise Unfounded("the entry changed while the model was answering")
            if own and own.updated > self._batch.turns[-1].time:
                raise Unfounded("the session has gone on since")
            write_hand_off(draft, hand_off, own and draft.get(own.id), self._batch.turns)

    def _rivals(self, draft: Draft, seen: set[str]) -> Iterator[tuple[Entry, Entry]]:
        """Each new fact with an older one that it may replace, though the model did not say so or never saw it."""
        added = (edit.after for edit in draft.edits.values() if edit.after and not edit.before)
        for new in (entry for entry in added if entry.kind != "habit"):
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
