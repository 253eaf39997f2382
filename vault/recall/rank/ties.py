"""The first pass over all entries for one query, which is cheap and chooses the candidates for the scorer."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from vault.recall.arrays import Floats, Ints, Mask, highest
from vault.recall.embed.embedder import ENDING_CHARS
from vault.recall.index.corpus import Corpus
from vault.recall.index.dates import ADDED_THEN, split_days
from vault.recall.index.keywords import Keywords
from vault.recall.index.meaning import Meaning, Space
from vault.recall.match import Mode
from vault.recall.query import Query

_CANDIDATES, _MORE_FOR_THE_REPLY = 48, 16


class Reading(NamedTuple):
    """How the entries match one text: the message, or the reply before it."""

    keywords: Keywords
    meaning: Meaning | None
    lead: Floats  # for each entry: from 0 for an ordinary one to about 1 for the best


class Ties:
    """What ties each entry to a query: words, meaning, dates, and the entries around it."""

    def __init__(
        self, corpus: Corpus, space: Space | None, query: Query, mode: Mode, allowed: Mask | None
    ) -> None:
        self.corpus = corpus
        self.space = space
        self.query = query
        self.allowed: Mask = np.ones(corpus.size, bool) if allowed is None else allowed
        self.size = max(int(np.count_nonzero(self.allowed)), 1)
        names_a_date, subject = split_days(query.text, query.today)
        before = query.before[-ENDING_CHARS:]
        self.message = self._read(subject, mode, is_reply=False)
        self.before = self._read(before, mode, is_reply=True) if before.strip() else None
        self.dates = None
        if names_a_date:
            bare = not self.message.keywords.telling
            self.dates = corpus.calendar.nearness(query.text, query.today, query.timezone, bare=bare)
        self.linked = self._linked()
        self.reply = np.zeros(corpus.size)
        if corpus.coherence:
            self.reply[corpus.replies] = corpus.coherence * self.message.lead[corpus.replies - 1]

    def candidates(self) -> Ints:
        """The entries worth scoring: the best for the message, and some more for the reply before it."""
        best = highest(self._promise, _CANDIDATES)
        if self.before is None:
            return best
        with_reply = self._promise + 2 * self.before.lead
        with_reply[best] = -np.inf
        return np.concatenate((best, highest(with_reply, _MORE_FOR_THE_REPLY)))

    def others(self, candidates: Ints, count: int) -> Ints:
        """The best of the remaining entries, and then those that share only filler with the query."""
        promise = self._promise.copy()
        promise[candidates] = -np.inf
        places = highest(promise, count)
        if len(places) == count or self.message.meaning:
            return places
        filler = self.message.keywords.filler_scores()
        filler[self.is_tied | ~self.allowed | (filler == 0)] = -np.inf
        return np.concatenate((places, highest(filler, count - len(places))))

    def among_allowed(self, values: np.ndarray) -> np.ndarray:
        """Of one value for each entry, those of the entries that may be found."""
        return values if self.size == len(values) else values[self.allowed]

    @cached_property
    def is_tied(self) -> Mask:
        """Whether anything connects an entry with the query. By meaning, every entry is connected."""
        if self.message.meaning or (self.before and self.before.meaning):
            return self.allowed
        strength = self.message.keywords.scores + self.linked + self.reply
        if self.before:
            strength += self.before.keywords.scores
        if self.dates:
            strength += self.dates.named + (self.dates.near >= ADDED_THEN)
        return (strength > 0) & self.allowed

    @cached_property
    def episode(self) -> Floats:
        """The lead of the best match in each entry's episode, as far as the order of entries means anything."""
        corpus = self.corpus
        if not corpus.coherence:
            return np.zeros(corpus.size)
        return (
            corpus.coherence * np.maximum.reduceat(self.message.lead, corpus.episode_starts)[corpus.episodes]
        )

    @cached_property
    def _promise(self) -> Floats:
        promise = self.message.lead + (self.linked + self.reply + self.episode) / 3
        promise += self.corpus.standing / 100
        if self.dates:
            promise += np.maximum(self.dates.named, self.dates.near / 2)
        promise[~self.is_tied] = -np.inf
        return promise

    def _read(self, text: str, mode: Mode, *, is_reply: bool) -> Reading:
        space = self.space
        is_word = space.model.is_word if space else None
        keywords = Keywords(self.corpus, text, is_word, guess=not is_reply)
        meaning = space.read(text, keywords, only_end=is_reply) if space else None
        if meaning and mode == "semantic":
            keywords = Keywords(self.corpus, text, guess=False, match=False)
            meaning = meaning._replace(grasp=1.0)
        lead = self._scaled(keywords.scores)
        if meaning:
            to_texts = self._scaled(meaning.to_texts)
            to_cues = to_texts if meaning.to_cues is meaning.to_texts else self._scaled(meaning.to_cues)
            lead += meaning.grasp * (to_texts + to_cues)
            lead /= lead.max() or 1
        return Reading(keywords, meaning, lead)

    def _scaled(self, scores: Floats) -> Floats:
        """Scores from 0 for the mean to 1 for the best, among the allowed entries."""
        above: Floats = np.maximum(scores - self.among_allowed(scores).sum() / (self.size + 1), 0)
        above *= self.allowed
        above /= above.max() or 1
        return above

    def _linked(self) -> Floats:
        """1 for the entries that the best match links to."""
        corpus, lead = self.corpus, self.message.lead
        linked = np.zeros(corpus.size)
        best = int(lead.argmax())
        if lead[best] and (links := corpus.entries[best].links):
            linked[[corpus.place_of[link] for link in links if link in corpus.place_of]] = 1
        return linked
