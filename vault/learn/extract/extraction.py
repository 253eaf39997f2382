"""One round of learning: a batch of turns, the model's answer, and one change."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import NamedTuple

from vault.entries.change import Author
from vault.entries.entry import Entry
from vault.errors import Conflict, NotFound
from vault.learn.capture.database import LearningDatabase
from vault.learn.capture.turns import Turn
from vault.learn.compare import Passage, content_terms
from vault.learn.consolidate.consolidation import settle
from vault.learn.extract.batch import EARLIER_TURNS, Batch
from vault.learn.extract.evidence import Evidence
from vault.learn.extract.facts import OFF_THE_RECORD, FactWriter
from vault.learn.extract.procedures import SkillWriter
from vault.learn.extract.prompt import calls_for, instructions, question
from vault.learn.extract.proposals import Proposals, read_proposals
from vault.learn.extract.related import Related, Shown
from vault.learn.extract.suggestions import hold_for_approval, withdraw_overtaken
from vault.learn.hand_offs import HandOff, leaves_hand_off, write_hand_off
from vault.learn.prompts import Asker
from vault.learn.reply_fields import require_storable
from vault.learn.reports import LearnReport, Unfounded
from vault.learn.services import Services
from vault.learn.skills.skills import Skills
from vault.learn.wishes import save_wishes
from vault.recall.inject.authority import LEARNED
from vault.store.write.draft import Draft


class _Answer(NamedTuple):
    """What a model proposed in one call, and what it had been shown of the vault."""

    proposals: Proposals
    shown: Shown


class Round:
    """Learns from turns of one conversation. `erasures` is `Sessions.erasures` from before they were read."""

    def __init__(self, services: Services, turns: Sequence[Turn], erasures: int, report: LearnReport) -> None:
        services.store.refresh()
        self._services = services
        self._store = services.store
        self._sessions = services.sessions
        self._erasures = (erasures, self._store.purges)
        self._report = report
        self._batch = Batch(turns, self._sessions.earlier(turns[0], EARLIER_TURNS))
        self._author = Author(LEARNED, "auto", self._batch.situation.session)
        self._related = Related(services, self._batch.situation)
        self._skills = Skills(self._store, self._author)
        # Skills reach every project.
        self._has_skills = not (self._batch.situation.person or services.apart.holds(self._batch.situation))

    def learn(self, asker: Asker) -> None:
        """Store what the model finds, and each plain request. Nothing is stored if any of its calls fails."""
        own = self._related.own_hand_off() if self._leaves_hand_off else None
        answers, hand_off = self._ask(asker, own)
        unsaved, is_session_unsaved = self._asked_not_to_save(answers)
        draft = self._write(answers, set(self._batch.all if is_session_unsaved else unsaved), suggest=False)
        if hand_off and hand_off.text and not unsaved:
            self._write_hand_off(hand_off, own)
        if self._report.dry_run:
            return
        if unsaved:
            self._erase(unsaved, is_whole_session=is_session_unsaved)
        seen = {entry_id for _, shown in answers for entry_id in shown.entries}
        settle(self._services, asker, list(self._rivals(draft, seen)), self._report)

    def store_requests(self, *, suggest: bool) -> None:
        """Store each plain request with no model; with `suggest`, leave the other requests for review."""
        self._write([], set(), suggest=suggest)

    @cached_property
    def _leaves_hand_off(self) -> bool:
        return leaves_hand_off(self._services, self._batch.turns[-1])

    def _ask(self, asker: Asker, own: Entry | None) -> tuple[list[_Answer], HandOff | None]:
        """The answer to each of the batch's calls, and the hand-off, which each call takes on from the last."""
        batch, system = self._batch, instructions(with_hand_off=self._leaves_hand_off)
        skills = self._skills.list() if self._has_skills else []
        reply_before = batch.earlier[-1].assistant if batch.earlier else ""
        so_far = own.text.partition(": ")[2] if own else ""  # less its date, agent and branch
        answers, hand_off = [], None
        for call in calls_for(batch):
            shown = self._related.to_show(call, reply_before, skills)
            proposals = asker.ask("learn", system, question(batch, call, shown, so_far), read_proposals)
            answers.append(_Answer(proposals, shown))
            if self._leaves_hand_off and proposals.hand_off:
                hand_off = self._checked(proposals.hand_off, shown, so_far)
                so_far = hand_off.text or so_far
        return answers, hand_off

    def _asked_not_to_save(self, answers: Sequence[_Answer]) -> tuple[list[Turn], bool]:
        """The turns that the model found to ask for that, and whether any asks it for the whole session."""
        requests = (request for proposals, _ in answers for request in proposals.off_the_record)
        by_turn = {turn: request for request in requests if (turn := self._batch.opening_with(request.quote))}
        return list(by_turn), any(request.is_for_session for request in by_turn.values())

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
        drafting = (
            store.rehearsal(self._author) if report.dry_run else store.change(self._author, upkeep=upkeep)
        )
        with drafting as draft:
            if (self._sessions.erasures(), store.purges) != self._erasures:
                raise Conflict(
                    "Something was erased while the model was answering, so its answer was not used."
                )
            yield draft
            draft.note = ""
            if self._services.settings.approve:
                hold_for_approval(store, draft, report)
        report.take(draft)
        if (draft.edits or draft.suggestions) and not report.dry_run:
            withdraw_overtaken(store, LEARNED)

    def _write(self, answers: Sequence[_Answer], unsaved: set[Turn], *, suggest: bool) -> Draft:
        """Write the answers and the batch's requests as one change, less what comes from `unsaved` turns."""
        batch, report = self._batch, self._report
        texts = [operation.text for proposals, _ in answers for operation in proposals.operations]
        texts += [request.fact for turn in batch.turns for request in turn.requests]
        # The index may take a while to load, which must not happen under the lock.
        self._store.refresh()
        known = {entry.id: entry for _, shown in answers for entry in shown.entries.values()}
        if answers:
            known |= {entry.id: entry for text in texts for entry in self._related.closest(text)}
        with self._change() as draft:
            known |= {entry.id: entry for entry in self._related.repeating(texts, batch)}
            distant = self._related.distant if answers else ()
            facts = FactWriter(self._services, draft, batch, known.values(), distant, report)
            skills = SkillWriter(self._skills, draft, facts.evidence, facts.deleted)
            for answer in answers:
                facts.take(answer.proposals, answer.shown, unsaved)
                self._take_skills(skills, answer, is_any_unsaved=bool(unsaved))
            for turn in batch.turns:
                if turn not in unsaved:
                    facts.take_requests(turn, was_judged=bool(answers), suggest=suggest)
        if (facts.habits.made or facts.habits.spent) and not report.dry_run:
            save_wishes(LearningDatabase(self._store.folder), facts.habits.made, facts.habits.spent)
        return draft

    def _take_skills(self, writer: SkillWriter, answer: _Answer, *, is_any_unsaved: bool) -> None:
        for skill in answer.proposals.skills:
            with self._report.dropping(skill.get("name", "")):
                if not self._has_skills:
                    raise Unfounded("only the vault's owner teaches skills, and not from a folder kept apart")
                if is_any_unsaved:  # a skill has no quote to tell its turn by
                    raise Unfounded(OFF_THE_RECORD)
                writer.put(skill, answer.shown.whole_skills)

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
