"""Refit the recall scorer, and measure it on vaults that a fit has left out. See docs/benchmarks.md.

It reads `bench/vaults` and nothing else.

python -m bench.recall.fit [--write | --ablation]
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

import msgspec
import numpy as np

from bench.recall.cases import cases, remembering_embedder
from bench.recall.examples import GOLD, OK, Examples, examples
from bench.recall.measures import HEADINGS, Outcome, cells, measures
from bench.recall.training import Recipe, fit
from bench.sets import load_typical
from bench.tables import print_table
from vault.recall.arrays import Floats, as_bytes, offsets
from vault.recall.embed.embedder import EmbeddingModel
from vault.recall.rank.features import BEFORE, FEATURES
from vault.recall.rank.ranking import RELEVANT, STRICT
from vault.recall.rank.scorer import SCORER_FILE, Numbers, Scorer
from vault.recall.rank.typical import LOT, typical_file
from vault.settings import Settings

FOLDS = 4
_SETTINGS = Settings()
# The features that an ablation drops together, each for the message and for the reply before it.
_GROUPS = {
    "words": "words common_words scraps words_held words_against_the_best",
    "names and long words": "names long_word lacks_a_name",
    "text and blend": "text blend",
    "ending, phrases and single words": "ending phrase word each_word cue_ending cue_phrase",
    "typical notes": " ".join(name for name in FEATURES if name.startswith("typical")),
    "the cues' words": "cue_words cue_common_words cue_scraps cue_covered",
    "the cues' vectors": "all_cues nearest_cue cue_ending cue_phrase best_cue mean_cues",
    "the previous reply": " ".join(["has_before same_topic", *(f for f in FEATURES if f.startswith(BEFORE))]),
    "the best, mean and spread": "best_words best_text best_cue mean_text mean_cues spread",
    "the kind of message": "length brevity known pieces asks characters command error",
    "the direction of need": "need",
    "the words of need": "need_words",
    "the kind of entry": "generic cues_agree in_profile entry_length thinness",
    "other candidates": "like_the_best like_a_better_one bridge new_words",
    "neighbours in the file": "reply episode nearby coherence",
    "subject": "subject",
    "dates": "date_named date_near names_a_date lacks_the_day",
}


def left_out_fits(known: Examples, recipe: Recipe, without: Collection[str] = ()) -> dict[int, Numbers]:
    """For each fold, a fit on all the others."""
    folds = np.array([case.fold for case in known.cases])
    model = _SETTINGS.embedding_model
    return {
        fold: fit(known, (folds != fold).nonzero()[0], model, recipe, without) for fold in set(folds.tolist())
    }


def log_odds(known: Examples, fits: dict[int, Numbers]) -> list[Floats]:
    """For each query, its candidates' scores under the fit that left its vault out."""
    scorers = {fold: Scorer(numbers) for fold, numbers in fits.items()}
    scores = []
    each = np.split(known.rows, offsets(known.sizes)[1:-1])
    for case, query, rows, vector in zip(known.cases, known.queries, each, known.vectors, strict=True):
        scorer, grasp = scorers[case.fold], float(np.linalg.norm(vector))
        fitness = scorer.fitness(rows)[-1]
        shift = (
            scorer.shift(fitness, query.q, scorer.numbers.model, vector / (grasp or 1), grasp)
            if len(rows)
            else 0
        )
        scores.append(scorer.numbers.sharpness * fitness + shift)
    return scores


def outcomes(known: Examples, scores: list[Floats]) -> list[Outcome]:
    """What search and recall would give with these scores. Only the kind of each id matters to the measures."""
    results = []
    for query, labels, own in zip(
        known.queries, np.split(known.labels, offsets(known.sizes)[1:-1]), scores, strict=True
    ):
        names = {GOLD: iter(dict.fromkeys(query.gold)), OK: iter(query.ok)}
        order = (-own).argsort(kind="stable")[:15]
        ranked = [next(names[label], "") if label in names else "" for label in labels[order].tolist()]
        bar = RELEVANT if query.moment == "message" else STRICT
        count = min(int((1 / (1 + np.exp(-own)) >= bar).sum()), _SETTINGS.recall_entries)
        results.append(Outcome(query, ranked, ranked[:count]))
    return results


def variant_rows(known: Examples, results: list[Outcome]) -> Iterator[list[str]]:
    """The measures for each variant of the vaults with an agent's traffic."""
    by_variant = defaultdict(list)
    for case, outcome in zip(known.cases, results, strict=True):
        if case.is_traffic:
            by_variant[case.label].append(outcome)
    return ([label, f"{len(own):,}", *cells(own, 5)] for label, own in by_variant.items())


def ablation_rows(known: Examples, recipe: Recipe, scores: list[Floats]) -> Iterator[list[str]]:
    """What each group of features is worth: the change when the fits are made without it."""

    def summary(scores: list[Floats]) -> Floats:
        results = outcomes(known, scores)
        kinds = [
            np.array([case.is_traffic == kind for case in known.cases]).nonzero()[0] for kind in (True, False)
        ]
        traffic, questions = (measures([results[number] for number in kind]) for kind in kinds)
        odds = np.concatenate([scores[number] for number in kinds[0]])
        labels = known.labels[known.rows_of(kinds[0])]
        surprise = np.logaddexp(0, np.where(labels == GOLD, -odds, odds))[labels != OK].sum()
        return np.array([traffic["R@6"], questions["R@6"], surprise])

    whole = summary(scores)
    for group, listed in _GROUPS.items():
        without = {prefix + name for name in listed.split() for prefix in ("", BEFORE)}
        less = summary(log_odds(known, left_out_fits(known, recipe, without)))
        yield [
            group.capitalize(),
            *(f"{change:+.3f}" for change in (less - whole)[:2]),
            f"{less[2] / whole[2] - 1:+.1%}",
        ]


def write_numbers(path: Path, numbers: Numbers) -> None:
    """As JSON with a line for each feature, so that a refit's changes can be read."""
    fields = msgspec.to_builtins(numbers)
    inputs = ",\n".join(f'    "{name}": {row}' for name, row in fields.pop("inputs").items())
    others = ",\n".join(
        f'  "{name}": {json.dumps(value, ensure_ascii=False)}' for name, value in fields.items()
    )
    path.write_text(f'{{\n  "inputs": {{\n{inputs}\n  }},\n{others}\n}}\n', "utf-8")


def write_typical(model: EmbeddingModel) -> None:
    """The vectors of the typical notes and of their cues, at one byte a number."""
    notes = load_typical()
    texts = [own[0] for own in model.embed([note.text for note in notes])]
    cues = [np.concatenate(model.embed(note.cues)).sum(axis=0) for note in notes]
    # The first notes come again if the last lot has room.
    rows = np.array([texts, cues]).take(range(-(-len(notes) // LOT) * LOT), axis=1, mode="wrap")
    np.save(typical_file(model.name), as_bytes(rows).reshape(2, -1, LOT, model.width))


def main() -> None:
    """Fit, and print the tables."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--write", action="store_true", help=f"replace {SCORER_FILE.name} with a fit on everything"
    )
    parser.add_argument("--ablation", action="store_true", help="refit without each group of features")
    options = parser.parse_args()
    embedder = remembering_embedder()
    if options.write and embedder.model:
        write_typical(embedder.model)
    known, recipe = examples(cases(FOLDS), embedder), Recipe(networks=1) if options.ablation else Recipe()
    if options.write:
        write_numbers(SCORER_FILE, fit(known, np.arange(len(known.sizes)), _SETTINGS.embedding_model, recipe))
        return
    scores = log_odds(known, left_out_fits(known, recipe))
    print_table(["Variant", "Queries", *HEADINGS[:5]], variant_rows(known, outcomes(known, scores)))
    if options.ablation:
        print_table(
            ["Without", "Traffic R@6", "Questions R@6", "Traffic log loss"],
            ablation_rows(known, recipe, scores),
        )


if __name__ == "__main__":
    main()
