"""Other vaults made from a labelled one: with fewer or poorer cues, smaller, larger, or full of near-duplicates."""

import datetime
import random
import re
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from bench.recall.questions import unrelated_texts
from bench.sets import Note, Query, Sample
from vault.text.dates import SECONDS_A_DAY
from vault.text.tokens import is_unspaced, telling_terms, terms, words

TODAY = datetime.date(2027, 6, 16)
# The kinds of query in `bench/vaults` that no vault has an answer to.
_OFF_TOPIC = ("chat", "smalltalk", "thanks", "general")
_COPIES = ("Earlier note: {}", "{} (confirmed again)", "As agreed, {}")
_FRAMES = ("what about {}?", "and my {}?", "anything on {}", "remind me about the {}")
_REGISTERED = ("INV-{}", "host{}", "sku{}b", "PX{}", "case_{}", "r{}q")
_CHINESE_FRAMES = ("那{}呢", "我的{}怎么样了", "{}的事呢", "我的{}在哪")
_DAY_FORMS = ("({0}) {1}", "{1} on {0}", "{1} on {0.day} {0:%B}", "{0.month}月{0.day}日 {1}")
_DAY_NAMES = {-2: "the day before yesterday|前天", -1: "yesterday|昨天", 0: "today|今天", 1: "tomorrow|明天"}
_DAY_QUESTIONS: tuple[str, ...] = (
    "{}",
    "{}?",
    "what's on {}",
    "anything planned {}?",
    "what happened {}?",
    "{}有什么事",
)
_DAY_QUESTIONS += ("what do I have {}", "is something going on {}?", "what was {} again")
_DAY_QUESTIONS += ("what's coming up {}", "anything happening {}", "what am I doing {}", "any events {}?")


def without_cues(sample: Sample) -> Sample:
    """As it is with no LLM."""
    return replace(sample, entries=[replace(note, cues=()) for note in sample.entries])


def with_cues_of(sample: Sample, kinds: Sequence[str], chance: random.Random) -> Sample:
    """Each entry with one of the `kinds` of cues: good, none, or poor (three of its own and a wrong one)."""
    every = [cue for note in sample.entries for cue in note.cues]

    def cues(note: Note) -> tuple[str, ...]:
        poor = (*chance.sample(note.cues, min(3, len(note.cues))), chance.choice(every))
        return {"good": note.cues, "poor": poor, "none": ()}[chance.choice(kinds)]

    return replace(sample, entries=[replace(note, cues=cues(note)) for note in sample.entries])


def shrunk(sample: Sample, size: int, chance: random.Random) -> Sample:
    """A few of its entries, and the queries that need them, with as many others."""
    kept = {note.id for note in chance.sample(sample.entries, min(size, len(sample.entries)))}
    queries = [
        replace(query, gold=[i for i in query.gold if i in kept], ok=[i for i in query.ok if i in kept])
        for query in sample.queries
    ]
    needing = [query for query in queries if query.gold]
    others = [query for query in queries if not query.gold]
    others = chance.sample(others, min(len(others), 2 * len(needing) + 2))
    return Sample([note for note in sample.entries if note.id in kept], needing + others, sample.id)


def grown(sample: Sample, others: Sequence[Sample], size: int, chance: random.Random) -> Sample:
    """Its entries among the notes of other vaults and then unrelated prose, `size` in all."""
    added = [
        replace(note, id=f"{other.id}/{note.id}")
        for other in others
        for note in other.entries
        if other.id != sample.id and note.file == "MEMORY"
    ]
    added += [
        Note(f"prose/{number}", text) for number, text in enumerate(chance.sample(unrelated_texts(), size))
    ]
    entries = sample.entries + added[: max(size - len(sample.entries), 0)]
    return replace(sample, entries=chance.sample(entries, len(entries)))


def repeated(sample: Sample, chance: random.Random) -> Sample:
    """With near-duplicates of half its entries. One of an entry that may come, may come too."""
    copies = [
        replace(note, id=f"{note.id}/{number}", text=form.format(note.text), cues=note.cues[number + 1 :])
        for note in chance.sample(sample.entries, len(sample.entries) // 2)
        for number, form in enumerate(_COPIES[: chance.randint(1, len(_COPIES))])
    ]
    queries = [
        replace(
            query, ok=query.ok + [c.id for c in copies if c.id.partition("/")[0] in query.gold + query.ok]
        )
        for query in sample.queries
    ]
    entries = sample.entries + copies
    return Sample(chance.sample(entries, len(entries)), queries, sample.id)


def looked_up(sample: Sample, count: int, chance: random.Random) -> Sample:
    """With the queries of someone who searches: a rare word or two of an entry, maybe misspelt, or all of it."""
    holders = defaultdict(set)
    for note in sample.entries:
        for term in terms(note.text):
            holders[term].add(note.id)
    queries = []
    for note in chance.choices(sample.entries, k=count):
        pieces = [piece for word in words(note.text) for piece in re.findall(r"[ -ɏЀ-ӿ]{3,}|..", word)]
        rare = [piece for piece in pieces if any(len(holders[term]) <= 2 for term in telling_terms(piece))]
        if not rare:
            continue
        picked = chance.sample(rare, min(len(rare), chance.choice((1, 1, 2))))
        sharing = set.intersection(*(holders[term] for piece in picked for term in terms(piece)))
        typed = " ".join(picked)
        pasted = (
            _in_a_log(typed, chance)
            if not (typed.replace(" ", "").isalpha() and typed[1:].islower())
            else typed
        )
        framed = chance.choice(_CHINESE_FRAMES if is_unspaced(typed) else _FRAMES).format(typed)
        asked = chance.choice((typed, pasted, _misspelt(typed, chance), framed, framed, note.text))
        queries.append(Query(asked, [note.id], sorted(sharing - {note.id})))
    return replace(sample, queries=[*queries, Query(_in_a_log("unknown", chance), [])])


def look_alikes(sample: Sample, chance: random.Random) -> Sample:
    """Entries in the words of one of its notes, told apart only by a name, and look-ups of those names."""
    text, stem = chance.choice(sample.entries).text, chance.choice(_REGISTERED)
    names = [
        stem.format(number) for number in chance.sample(range(100, 10_000), chance.choice((22, 62, 152)))
    ]
    entries = [Note(name, chance.choice((f"{name}: {text}", f"{text} ({name})"))) for name in names[2:]]
    frames = (*_FRAMES, "{}", "check {}", "is {} done?")
    queries = [Query(chance.choice(frames).format(name), [name] * (name in names[2:])) for name in names[:8]]
    return Sample(entries, queries, sample.id)


def with_days(sample: Sample, chance: random.Random) -> Sample:
    """With some entries put on the days around `TODAY`, and questions about those days."""
    noon = datetime.datetime.combine(TODAY, datetime.time(12)).timestamp()
    # A vault that was adopted lately, so that the day on which an entry was added says nothing of it.
    age = chance.choice((0, 1, 2, 90))
    added = noon - age * SECONDS_A_DAY
    entries, queries = [replace(note, added=added) for note in sample.entries], []
    offsets = [*_DAY_NAMES, *chance.sample(range(2, 60), 3)]
    if age in (0, 1, 2) and chance.random() < 0.5:
        offsets.remove(-age)
        names = [*_DAY_NAMES[-age].split("|"), TODAY - datetime.timedelta(age)]
        queries += [Query(chance.choice(_DAY_QUESTIONS).format(name), []) for name in names]
    for place, offset in zip(chance.sample(range(len(entries)), len(entries) // 2), offsets, strict=False):
        day, note = TODAY + datetime.timedelta(offset), entries[place]
        entries[place] = replace(note, text=chance.choice(_DAY_FORMS).format(day, note.text))
        name = chance.choice(
            _DAY_NAMES.get(offset, f"{day}|{day.day} {day:%B}|{day.month}月{day.day}日").split("|")
        )
        queries.append(Query(chance.choice(_DAY_QUESTIONS).format(name), [note.id]))
        # A date that a message only mentions in passing.
        idle = chance.choice([query for query in sample.queries if not query.gold])
        queries.append(replace(idle, q=f"{idle.q} {chance.choice((name, f'in {day.year}', 'next month'))}"))
    for free in chance.sample(range(61, 120), 2):
        day = TODAY + datetime.timedelta(free)
        queries.append(
            Query(chance.choice(_DAY_QUESTIONS).format(chance.choice((day, f"{day.day} {day:%B}"))), [])
        )
    return Sample(entries, queries, sample.id)


def buried(sample: Sample, count: int, chance: random.Random) -> Sample:
    """With some of its entries at the end of a page of unrelated prose, and the queries that need those."""
    needed = sorted({name for query in sample.queries for name in query.gold})
    long = set(chance.sample(needed, min(count, len(needed))))
    pages = [text for text in unrelated_texts() if text.isascii()]
    entries = [
        replace(note, text=" ".join([*chance.sample(pages, 12), *[note.text] * 3]))
        if note.id in long
        else note
        for note in sample.entries
    ]
    return Sample(entries, [query for query in sample.queries if long.intersection(query.gold)], sample.id)


def decoys(
    query: Query, wanted: Sequence[Note], notes: Sequence[tuple[Note, set[str]]], chance: random.Random
) -> Sample:
    """A small vault of the entries that a message needs, and of some that share a word with it by chance."""
    asked = set(terms(query.q))
    sharing = [note for note, own in notes if not own.isdisjoint(asked)]
    # A shared word is most of a short entry, which makes it the better decoy.
    picked = sorted(chance.sample(sharing, min(len(sharing), 5)), key=lambda note: len(note.text))
    picked = picked[: chance.choice((1, 2))]
    picked += [note for note, _ in chance.sample(notes, min(len(notes), chance.choice((1, 5, 15))))]
    others = (replace(note, id=str(number)) for number, note in enumerate(dict.fromkeys(picked)))
    return Sample([*wanted, *others], [query])


def with_a_word_of(sample: Sample, query: Query, chance: random.Random) -> Sample:
    """With one of a message's words put before the shortest entry, since few entries share one with small talk."""
    said = [word for word in words(query.q) if terms(word)]
    if not said:
        return sample
    shortest, *others = sorted(sample.entries, key=lambda note: len(note.text))
    return replace(
        sample, entries=[replace(shortest, text=f"{chance.choice(said)[:12]} {shortest.text}"), *others]
    )


def off_topic(samples: Sequence[Sample]) -> list[Query]:
    """The small talk and general questions of these vaults, without the replies before them."""
    return [
        replace(query, before="")
        for sample in samples
        for query in sample.queries
        if query.kind in _OFF_TOPIC and not query.gold + query.ok
    ]


def _in_a_log(name: str, chance: random.Random) -> str:
    job, state = (
        chance.choice(("job", "task", "req", "pid")),
        chance.choice(("queued", "ok", "skipped", "sent")),
    )
    count = chance.choice((9, 60, 300))
    log = [f"{n // 60:02}:{n % 60:02} {job} {n} {chance.getrandbits(24):x} {state}" for n in range(count)]
    return "\n".join([*log, f"failed: {name}", *log])


def _misspelt(text: str, chance: random.Random) -> str:
    if len(text) < 6 or not text.isalpha():
        return text
    at = chance.randrange(2, len(text) - 1)
    return chance.choice(
        (
            text[:at] + text[at + 1] + text[at] + text[at + 2 :],
            text[:at] + text[at + 1 :],
            text[: max(len(text) * 2 // 3, 5)],
        )
    )
