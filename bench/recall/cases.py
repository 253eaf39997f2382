"""The vaults that the scorer is fitted on and measured with, each in its variants, and parted into folds."""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from bench.recall import variants
from bench.recall.questions import question_samples
from bench.sets import (
    Query,
    Sample,
    load_general,
    load_invented,
    load_short_words,
    load_small_talk,
    load_traps,
)
from vault.recall.arrays import Floats
from vault.recall.cache import CacheFolder
from vault.recall.embed.embedder import Embedder, EmbeddingModel
from vault.recall.search_index import Index
from vault.settings import Settings
from vault.text.tokens import terms

_SMALL_SIZES = (2, 5, 10, 20)
_LARGE_SIZE = 2_000
_SHORT_MESSAGE = 60
# The variant that stands for an embedding model for which no typical notes come with memvault.
NO_TYPICAL = "no cues, no typical notes"


class Case(NamedTuple):
    """One variant of a labelled vault."""

    variant: str
    sample: Sample
    fold: int
    is_traffic: bool
    has_model: bool = True

    @property
    def label(self) -> str:
        """The variant's name in tables."""
        return self.variant if self.has_model else f"{self.variant}, no model"


def cases(folds: int) -> Iterator[Case]:
    """Every variant of every invented vault. A variant borrows only from vaults of its own fold."""
    invented = load_invented()
    for fold in range(folds):
        mates = invented[fold::folds]
        for sample in mates:
            for variant, varied, has_model in _of_traffic(sample, mates, random.Random(sample.id)):
                yield Case(variant, varied, fold, True, has_model)
        for sample in (sample for group in question_samples()[fold::folds] for sample in group):
            for variant, varied, has_model in _of_questions(sample, mates, random.Random(sample.id)):
                yield Case(variant, varied, fold, False, has_model)
        yield from _with_decoys(mates, fold, folds)
        yield from _of_general(mates, fold, folds)
        yield from _of_traps(mates, fold, folds)
        yield from _of_short_words(mates, fold, folds)


def remembering_embedder(name: str = Settings().embedding_model) -> Embedder:
    """The embedding model, made to embed each text once, however many variants hold it."""
    embedder = Embedder(name)
    Index(CacheFolder(None), embedder).warm()
    if embedder.model is None:
        raise SystemExit(embedder.problem)
    _remember(embedder.model)
    return embedder


def _remember(model: EmbeddingModel) -> None:
    embed, embed_tokens = model.embed, model.embed_tokens
    texts: dict[str, Floats] = {}
    passages: dict[tuple[int, ...], Floats] = {}

    def embed_once(asked: Sequence[str]) -> list[Floats]:
        if new := [text for text in asked if text not in texts]:
            texts.update(zip(new, embed(new), strict=True))
        return [texts[text] for text in asked]

    def embed_tokens_once(tokens: list[int]) -> Floats:
        if (key := tuple(tokens)) not in passages:
            passages[key] = embed_tokens(tokens)
        return passages[key]

    vars(model).update(embed=embed_once, embed_tokens=embed_tokens_once)


def _of_traffic(
    sample: Sample, mates: list[Sample], chance: random.Random
) -> Iterator[tuple[str, Sample, bool]]:
    bare = variants.without_cues(sample)
    mixed = variants.with_cues_of(sample, ("good", "poor", "none"), chance)

    def any_cues() -> Sample:
        return chance.choice((sample, sample, bare, mixed))

    yield from (("good cues", sample, True), ("no cues", bare, True), ("mixed cues", mixed, True))
    yield "poor cues", _some(variants.with_cues_of(sample, ("poor",), chance), 30, chance), True
    yield NO_TYPICAL, _some(bare, 20, chance), True
    yield "good cues", _some(sample, 25, chance), False
    yield "no cues", _some(bare, 25, chance), False
    if len(sample.entries) > max(_SMALL_SIZES):
        for size in _SMALL_SIZES:
            yield "2 to 20 entries", variants.shrunk(any_cues(), size, chance), True
        yield "near-duplicates", _some(variants.repeated(any_cues(), chance), 15, chance), True
        yield "long entries", variants.buried(bare, 5, chance), True
        large = variants.grown(any_cues(), mates, _LARGE_SIZE, chance)
        yield f"{_LARGE_SIZE:,} entries", _some(large, 20, chance), True
    for has_model in (True, False):
        few = variants.shrunk(bare, chance.choice((1, 3, 10, 20)), chance)
        yield "look-ups", variants.looked_up(any_cues(), 10, chance), has_model
        yield "look-ups", variants.looked_up(few, 6, chance), has_model
        yield "look-alikes", variants.look_alikes(bare, chance), has_model
        yield "days", variants.with_days(variants.shrunk(any_cues(), 30, chance), chance), has_model


def _of_questions(
    sample: Sample, mates: list[Sample], chance: random.Random
) -> Iterator[tuple[str, Sample, bool]]:
    idle, count = replace(sample, queries=variants.off_topic(mates)), len(sample.queries)
    yield "questions", sample, True
    yield "questions", _some(sample, count // 3, chance), False
    yield "off topic", _some(idle, max(count // 4, 6), chance), True
    yield "off topic", _some(idle, max(count // 12, 2), chance), False


def _with_decoys(samples: list[Sample], fold: int, folds: int) -> Iterator[Case]:
    """Small vaults of one message each, in which a shared word misleads."""
    chance = random.Random(fold)
    notes = {sample.id: [(note, set(terms(note.text))) for note in sample.entries] for sample in samples}

    def case(variant: str, query: Query, own: Sample | None, *, has_model: bool) -> Case:
        wanted = [note for note in own.entries if note.id in query.gold] if own else []
        others = [pair for name, pairs in notes.items() if not own or name != own.id for pair in pairs]
        sample = replace(variants.decoys(query, wanted, others, chance), id=f"decoys-{fold}")
        if variant == "small talk" and chance.random() < 0.4:
            sample = variants.with_a_word_of(sample, query, chance)
        varied = chance.choice((sample, variants.without_cues(sample)))
        return Case(variant, varied, fold, True, has_model)

    for query, has_model in itertools.product(load_small_talk()[fold::folds], (True, True, False) * 2):
        yield case("small talk", query, None, has_model=has_model)
    for query, has_model in itertools.product(load_general()[fold::folds], (True, True, False)):
        yield case("general questions", query, None, has_model=has_model)
    for sample in samples:
        for query in sample.queries:
            if query.gold and query.moment == "message" and len(query.q) < _SHORT_MESSAGE:
                yield case("shared words", query, sample, has_model=True)


def _of_general(samples: list[Sample], fold: int, folds: int) -> Iterator[Case]:
    """Messages that need nothing, put to whole vaults: some at the start, some after a reply on another subject."""
    chance, general = random.Random(fold), load_general()[fold::folds]
    for sample in samples:
        replies = [query.before for query in sample.queries]
        for varied in (sample, variants.without_cues(sample)):
            asked = [replace(query, before=chance.choice(replies)) for query in chance.sample(general, 20)]
            yield Case("general questions", replace(varied, queries=asked), fold, True)


def _of_traps(samples: list[Sample], fold: int, folds: int) -> Iterator[Case]:
    """Each trap alone and among other entries."""
    chance, notes = random.Random(fold), [note for sample in samples for note in sample.entries]
    for trap, count in itertools.product(load_traps()[fold::folds], (0, 2, 6, 12, 30)):
        others = [replace(note, id=str(number)) for number, note in enumerate(chance.sample(notes, count))]
        sample = replace(trap, entries=trap.entries + others, id=f"traps-{fold}")
        for varied in (sample, variants.without_cues(sample)):
            yield Case("words in another sense", varied, fold, True)


def _of_short_words(samples: list[Sample], fold: int, folds: int) -> Iterator[Case]:
    """Look-ups of one character, in small vaults with no cues."""
    chance, short = random.Random(fold), load_short_words()[fold::folds]
    queries = [Query(frame.format(note.id), [note.id]) for note in short for frame in ("{}", "{}", "{}呢")]
    for sample, has_model in itertools.product(samples, (True, False)):
        others = variants.shrunk(variants.without_cues(sample), 15, chance).entries
        yield Case("look-ups", Sample([*others, *short], chance.sample(queries, 6)), fold, True, has_model)


def _some(sample: Sample, count: int, chance: random.Random) -> Sample:
    return replace(sample, queries=chance.sample(sample.queries, min(count, len(sample.queries))))
