"""Comparing what two texts say, by their words alone. These checks hold a model to its sources."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from rapidfuzz import fuzz

from vault.entries.entry import Entry
from vault.text.dates import split_date
from vault.text.digest import plain_form
from vault.text.tokens import fold, is_unspaced, telling_terms, terms, words

_FRAMING = frozenset(terms("user users assistant 用户"))
_LEAST_QUOTE_SIMILARITY = 90
_MAX_ELIDED_CHARS = 300
_ELLIPSIS = re.compile(r" ?\[?(?:\.{3}|…+)\]? ?")
# İ lower-cases to two letters, which would shift the positions.
_SAME_LETTERS = str.maketrans("İ‘’“”\xa0", "i''\"\" ")
_STEM_CHARS = 5
_THE_USER = re.compile(r"^(?:(?:the )?user |用户)")
_ISO_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?|\d{4}\s?年(?:\s?\d\d?\s?月(?:\s?\d\d?\s?[日号])?)?")
_SENTENCE_BREAK = re.compile(r"[.!?:;]\s+|[\n。！？：；]")
_IDENTIFIER = re.compile(r"\d|[_./:@+#]|.[A-Z]")
_EXACT = re.compile(r"\d{3}|[_/@]|[a-z]{2}\.[a-z]{2}")
# A year, "CI/CD" and "Node.js".
_COMMON_KNOWLEDGE = re.compile(r"(?:19|20)\d\d|[a-zA-Z]+/[a-zA-Z]+|[A-Z][a-z]+\.js")
_NUMBER = re.compile(r"\d+(?:[.:]\d+)*")
# "500ms", "4.0-4.5MB/s", "v2.1/2.2" and "200/404".
_QUANTITY = re.compile(r"v?\d[\d.:]*[A-Za-z]{0,4}(?:[-/](?:v?\d[\d.:]*[A-Za-z]{0,4}|[a-z]{1,6}))*")
_SPARE_WORDS = 3  # that a way of working may lose to a tighter wording
_COUNT = re.compile(r"(?<![\w.,:/-])\d\d?(?![\w:/-]|[.,]\d)", re.A)
_NEGATION = re.compile(
    r"\b(?:not|no|never|none|without|cannot|avoids?|dislikes?)\b|n['’]t\b|[不没别勿无]|禁止", re.I
)
_ELISION = re.compile(
    r"\b(?:others?|rest|remainder|everything else)\b[\w ]{0,20}\b(?:as before|as above|unchanged|the same|omitted)"
    r"|[(\[](?:\.\.\.|…|unchanged|(?:same )?as (?:before|above))[)\]]|同上|其[余他它].{0,6}(?:不变|同前|照旧|略)",
    re.I,
)
_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!\d)")
_SCALED = re.compile(r"(\d{1,9}(?:\.\d{1,6})?) ?(k\b|m\b|thousand|million|万|千)", re.I)
_SCALES = {"k": 10**3, "thousand": 10**3, "千": 10**3, "万": 10**4, "m": 10**6, "million": 10**6}


def content_terms(text: str) -> set[str]:
    """The terms that say what a text is about."""
    return {term for term in terms(split_date(text)[1]) if term not in _FRAMING}


class Passage:
    """A text that others are checked against. It may be long, so it is read once."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def terms(self) -> set[str]:
        """Its search terms."""
        return set(terms(self.text))

    def touches_on(self, text: str) -> bool:
        """Whether it shares any of a text's content."""
        own = content_terms(text).union(*map(terms, specifics(text)))
        return any(map(self.has_a_form_of, own))

    def has_a_form_of(self, term: str) -> bool:
        """Whether it has a term. Only English is stemmed, so word endings are cut off."""
        return term[:_STEM_CHARS] in self._stems

    def lacks(self, wanted: Iterable[str]) -> list[str]:
        """Those of the words that it doesn't have, whole or in pieces."""
        return [
            word for word in wanted if not (self.terms.issuperset(terms(word)) or self._has_pieces_of(word))
        ]

    def _has_pieces_of(self, word: str) -> bool:
        """Models write "4.0-4.5MB/s" for two speeds, the end of a path for all of it, and "a.py/b.py" for both."""
        if _QUANTITY.fullmatch(word):
            return self._numbers.issuperset(_NUMBER.findall(word))
        pieces = (
            rf"(?<![a-z0-9]){re.escape(piece)}(?![a-z0-9])" for piece in re.split("[/:]", word.casefold())
        )
        return all(re.search(piece, self._folded) for piece in pieces)

    @cached_property
    def _folded(self) -> str:
        return fold(self.text).casefold()

    @cached_property
    def _stems(self) -> set[str]:
        return {term[:_STEM_CHARS] for term in self.terms}

    @cached_property
    def _numbers(self) -> set[str]:
        """Its numbers as they stand, and 5,000 and 5k as 5000 too."""
        text = self._folded
        scaled = (
            round(float(number) * _SCALES.get(unit.lower(), 1)) for number, unit in _SCALED.findall(text)
        )
        joined = (re.sub(r"\D", "", number) for number in re.findall(r"\d+(?:[, _.-]\d+)*", text))
        return {*_NUMBER.findall(text), *map(str, scaled), *joined}


def specifics(text: str, *, names: bool = True) -> list[str]:
    """The numbers, paths, identifiers and names in a text, less its leading date."""
    found = []
    for sentence in _SENTENCE_BREAK.split(split_date(text)[1]):
        for place, word in enumerate(words(sentence)):
            is_name = names and place > 0 and word[0].isupper()
            is_specific = not is_unspaced(word) and (is_name or _IDENTIFIER.search(word))
            if is_specific and set(terms(word)) - _FRAMING:
                found.append(word)
    return found


def checkable(text: str) -> list[str]:
    """The paths, identifiers and long numbers in a text. Unlike dates, counts and names, these aren't respelt."""
    joined = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), _ISO_DATE.sub(" ", text))
    found = specifics(joined, names=False)
    return [word for word in found if _EXACT.search(word) and not _COMMON_KNOWLEDGE.fullmatch(word)]


def counts_in(text: str) -> set[str]:
    """The small whole numbers in a text, apart from those of dates, times and versions."""
    return set(_COUNT.findall(_ISO_DATE.sub(" ", text)))


def restates(text: str, other: str) -> bool:
    """Whether `text` is mostly `other` in other words, with no name or number of its own."""
    own, theirs = content_terms(text), content_terms(other)
    return len(own & theirs) * 2 > min(len(own), len(theirs)) and not Passage(other).lacks(specifics(text))


def says_as_much(text: str, fact: str, share: float) -> bool:
    """Whether a text has this share of a fact's terms and all its names and numbers, and denies what it denies."""
    wanted = content_terms(fact)
    has_terms = bool(wanted) and len(wanted & content_terms(text)) >= share * len(wanted)
    return has_terms and is_negative(text) == is_negative(fact) and not Passage(text).lacks(specifics(fact))


def likeness(one: str, other: str) -> float:
    """The share of their terms that two texts have in common, from 0 to 1."""
    ones, others = content_terms(one), content_terms(other)
    return 2 * len(ones & others) / max(len(ones) + len(others), 1)


def opening_terms(text: str) -> set[str]:
    """The terms of a text's first telling word; none in a script that doesn't mark where words end."""
    telling = filter(None, map(content_terms, words(split_date(text)[1])))
    first: set[str] = next(telling, set())
    return set() if any(map(is_unspaced, first)) else first


def gives_another_number(one: str, other: str) -> bool:
    """Whether two texts open with the same thing, and give it different numbers of one form, such as two times."""
    ones, others = (set(_NUMBER.findall(split_date(text)[1])) for text in (one, other))

    def forms(numbers: set[str]) -> set[str]:
        return {re.sub(r"\d+", lambda digits: "0" if len(digits[0]) < 3 else "000", n) for n in numbers}

    return bool(opening_terms(one) & opening_terms(other) and forms(ones - others) & forms(others - ones))


def subject_key(subject: str) -> frozenset[str]:
    """The same for two wordings of one subject, such as "staging port" and "port of staging"."""
    return frozenset(content_terms(subject))


def is_same_subject(one: str, other: str) -> bool:
    """Whether two entries' subjects name one thing."""
    return bool(one and other) and subject_key(one) == subject_key(other)


def is_negative(text: str) -> bool:
    """Whether a text denies something. Search terms leave such words out."""
    return _NEGATION.search(text) is not None


def lost_in_rewriting(entry: Entry, text: str, said: str) -> list[str]:
    """What a new text drops from an entry with nothing in its place, though the user has not `said` it."""
    old, kept = Passage(entry.text), Passage(f"{text}\n{said}")
    for details in (checkable, specifics):
        lost = kept.lacks(dict.fromkeys(details(entry.text)))
        if _count_things(lost, entry.text) > _count_things(old.lacks(dict.fromkeys(details(text))), text):
            return lost
    if entry.kind == "note":
        return []
    # A tool's name or a condition can be in lower case, and in a way of working each word may be one.
    lost = sorted(term for term in content_terms(entry.text) if not kept.has_a_form_of(term))
    gained = [term for term in content_terms(text) if not old.has_a_form_of(term)]
    # What the user asks to change may cost an uncommon word, such as a library's name, only for another.
    rare = set(telling_terms(entry.text)).intersection(lost)
    if said and len(rare) > len(set(telling_terms(text)).intersection(gained)):
        return sorted(rare)
    return lost if len(lost) > len(gained) + _SPARE_WORDS else []


def is_abridged(text: str, original: str) -> bool:
    """Whether a rewrite says "(others as before)" where it should have repeated them."""
    return len(_ELISION.findall(text)) > len(_ELISION.findall(original))


def normal_form(text: str) -> str:
    """The same for texts that differ only in case, spacing, a final full stop or an opening "The user"."""
    return _THE_USER.sub("", plain_form(text))


def find_quote(quote: str, text: str) -> str:
    """The words of `text` that a model quoted, allowing for small slips and for "…" in the middle; else empty."""
    quote = quote.strip().strip('"“”«»「」…').strip()
    if not quote or quote in text:
        return quote
    first, *others = filter(None, _ELLIPSIS.split(quote)) if _ELLIPSIS.sub("", quote) else [quote]
    if not (span := _span_of(first, text, 0)):
        return ""
    start, end = span
    for part in others:
        if not (span := _span_of(part, text[: end + _MAX_ELIDED_CHARS + len(part)], end)):
            return ""
        end = span[1]
    return text[start:end].strip()


def _count_things(found: Sequence[str], text: str) -> int:
    """How many things some of a text's words name. Those that stand together, as in "New York", name one."""
    return len(found) - sum(f"{one} {other}" in text for one, other in pairwise(found))


def _span_of(words: str, text: str, since: int) -> tuple[int, int] | None:
    lowered, wanted = (part.translate(_SAME_LETTERS).lower() for part in (text[since:], words))
    found = fuzz.partial_ratio_alignment(wanted, lowered, score_cutoff=_LEAST_QUOTE_SIMILARITY)
    if not found or len(wanted) > len(lowered) * 1.1 + 2:
        return None
    return since + found.dest_start, since + found.dest_end
