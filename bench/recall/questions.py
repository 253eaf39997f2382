"""Invented vaults that are put direct questions: past talks, the facts in them, records and preferences.

An agent's traffic teaches the scorer when to keep quiet. These teach it what a diary or a dialogue is like,
and that an answer can rest on two entries.
"""

import random
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import msgspec

from bench.sets import VAULTS, Note, Query, Sample

_RECORD_VAULTS = {"zh": 18, "en": 3}
_THINGS_OF_A_KIND = (4, 7)


class Detail(msgspec.Struct):
    """Something that is known of every thing of a kind. `records.toml` explains the fields."""

    name: str
    values: str
    told: str
    asked: str
    picked: str


class Kind(msgspec.Struct):
    """Things that have the same details."""

    things: str
    which: str
    details: list[Detail]
    by_name: bool = False


class Phrases(msgspec.Struct):
    """What one language's records and questions are made of."""

    also: str
    described: str
    both: str
    all: str
    remarks: str
    asides: str
    kinds: list[Kind]


class Talk(NamedTuple):
    """Two people's sessions, as the lines of a file in `bench/vaults/talks`."""

    name: str
    lines: list[str]

    @property
    def speakers(self) -> list[str]:
        """The two names."""
        return list(dict.fromkeys(found[1] for line in self.lines if (found := re.match(r"(\w+): ", line))))

    def echoing(self) -> "Talk":
        """As people talk who take up each other's words: most turns repeat a long word of the one before."""
        chance, lines = random.Random(self.name), []
        heard: list[str] = []
        for line in self.lines:
            speaker, _, said = line.partition(": ")
            if speaker in self.speakers:
                echo = f"{chance.choice(heard).capitalize()}! " if heard and chance.random() < 0.6 else ""
                line, heard = f"{speaker}: {echo}{said}", re.findall(r"\b[a-z]{6,}", said)
            lines.append(line)
        return Talk(self.name, lines)

    def after(self, other: "Talk") -> "Talk":
        """A longer acquaintance: the other's sessions as if these two had had them, and then their own."""
        names = dict(zip(other.speakers, self.speakers, strict=True))
        pattern = re.compile("|".join(names))
        renamed = [pattern.sub(lambda found: names[found[0]], line) for line in other.lines]
        return Talk(self.name, [line for line in renamed if line[0] != "?"] + self.lines)


def question_samples() -> list[list[Sample]]:
    """The vaults, with those made from one talk together, so that a fit can leave them all out."""
    files = sorted((VAULTS / "talks").glob("*.txt"))
    talks = [Talk(file.stem, file.read_text("utf-8").splitlines()[1:]) for file in files]
    groups = []
    for number, talk in enumerate(talks):
        lengths = talk, talk.after(talks[number - 1]).after(talks[number - 2])
        groups.append(
            [_of_talk(t.echoing(), "turns") for t in lengths] + [_of_talk(t, "facts") for t in lengths]
        )
    for code, phrases in tomllib.loads((VAULTS / "records.toml").read_text("utf-8")).items():
        names = (f"records-{code}/{number}" for number in range(_RECORD_VAULTS[code]))
        groups += [[_records(msgspec.convert(phrases, Phrases), name)] for name in names]
    return groups + [[sample] for sample in _preferences()]


@cache
def unrelated_texts() -> list[str]:
    """Entries about strangers, to pad out another vault. Preferences are left out, as they bear on much."""
    samples = (sample for group in question_samples() for sample in group)
    texts = (note.text for sample in samples if "preferences" not in sample.id for note in sample.entries)
    return list(dict.fromkeys(texts))


def _of_talk(talk: Talk, kept: str) -> Sample:
    """A talk's turns or its facts.

    A line is a session's date, a turn, a fact that the turn above gives (`=`), or a question that it answers (`?`).
    """
    notes: list[Note] = []
    gold: defaultdict[str, list[str]] = defaultdict(list)
    of_turn: list[str] = []
    date = ""
    for number, line in enumerate(talk.lines):
        if line[0].isdigit():
            date = line
        elif line[0] == "?":
            gold[line[2:]] += of_turn
        else:
            is_fact = line[0] == "="
            of_turn = of_turn if is_fact else []
            if is_fact == (kept == "facts"):
                notes.append(Note(str(number), line.removeprefix("= "), date))
                of_turn.append(str(number))
    queries = [Query(question, ids) for question, ids in gold.items() if ids]
    return Sample(notes, queries, f"{talk.name}/{kept}-{len(notes)}")


def _records(phrases: Phrases, name: str) -> Sample:
    """Details of some people, events and things, one an entry, with questions that need one entry or several."""
    chance = random.Random(name)
    parts = [_of_a_kind(phrases, kind, chance) for kind in phrases.kinds]
    notes = [note for part in parts for note in part.entries]
    queries = [query for part in parts for query in part.queries]
    pairs = [chance.sample(queries, 2) for _ in range(len(queries) // 2)]
    queries += [Query(_one_of(chance, phrases.also, one.q, two.q), one.gold + two.gold) for one, two in pairs]
    for query in chance.sample(queries, len(queries) // 5):
        query.q = " ".join([*chance.sample(phrases.asides.split("|"), chance.randint(2, 6)), query.q])
    # Most are a pile of facts, in which an entry's neighbours say nothing of it.
    return Sample(chance.sample(notes, len(notes)) if chance.random() < 0.8 else notes, queries, name)


def _of_a_kind(phrases: Phrases, kind: Kind, chance: random.Random) -> Sample:
    one_of, naming = partial(_one_of, chance), kind.details[0].name
    things = chance.sample(kind.things.split("|"), chance.randint(*_THINGS_OF_A_KIND))
    values = {
        (thing, detail.name): value
        for detail in kind.details
        for thing, value in zip(things, chance.sample(detail.values.split("|"), len(things)), strict=True)
    }

    def needed(asked: list[str], *details: Detail) -> list[str]:
        names = {detail.name for detail in details} | ({naming} if kind.by_name else set())
        return [thing + name for thing in asked for name in sorted(names)]

    def described(thing: str, by: Detail) -> str:
        return one_of(phrases.described, one_of(by.picked, thing, values[thing, by.name]), kind.which)

    sample = Sample([], [])
    for thing in things:
        known = chance.sample(kind.details, len(kind.details))
        for detail in known:
            called = values[thing, naming] if kind.by_name and detail.name != naming else thing
            told = one_of(detail.told, called, values[thing, detail.name])
            sample.entries.append(Note(thing + detail.name, f"{told} {one_of(phrases.remarks + '|')}"))
        wanted, given, third = known[:3]
        two = [thing, chance.choice([other for other in things if other != thing])]
        comparisons = (
            Query(one_of(phrases.both, *two, third.name), needed(two, third)),
            Query(
                one_of(phrases.both, *(described(one, given) for one in two), third.name),
                needed(two, given, third),
            ),
        )
        sample.queries += [
            Query(one_of(third.asked, thing), needed([thing], third)),
            Query(one_of(wanted.asked, described(thing, given)), needed([thing], given, wanted)),
            chance.choice(comparisons),
        ]
    if not kind.by_name:
        sample.queries += [
            Query(one_of(phrases.all, kind.which, detail.name), needed(things, detail))
            for detail in chance.sample(kind.details, 3)
        ]
    return sample


def _one_of(chance: random.Random, choices: str, *values: str) -> str:
    return chance.choice(choices.split("|")).format(*values)


def _preferences() -> Iterator[Sample]:
    for number, person in enumerate((VAULTS / "preferences.txt").read_text("utf-8").split("\n\n")):
        pairs = [line.split(" | ") for line in person.splitlines() if not line.startswith("#")]
        notes = [Note(text, text) for text, _ in pairs]
        yield Sample(notes, [Query(request, [text]) for text, request in pairs], f"preferences-{number}")
