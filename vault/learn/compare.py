"""Comparing what two texts say, by their words alone. These checks hold a model to its sources."""

import datetime
import re
from collections.abc import Iterable
from functools import cached_property

from rapidfuzz import fuzz

from vault.text.dates import split_date
from vault.text.tokens import fold, is_unspaced, terms, words

_FRAMING = frozenset(terms("user users assistant 用户"))
_LEAST_QUOTE_SIMILARITY = 90
_STEM_CHARS = 5
_THE_USER = re.compile(r"^(?:(?:the )?user |用户)")
_ISO_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?|\d{4}\s?年(?:\s?\d\d?\s?月(?:\s?\d\d?\s?[日号])?)?")
_SENTENCE_BREAK = re.compile(r"[.!?:;]\s+|[\n。！？：；]")
_IDENTIFIER = re.compile(r"\d|[_./:@+#]|.[A-Z]")
_EXACT = re.compile(r"\d{3}|[_/@]|[a-z]{2}\.[a-z]{2}")
_YEAR_OR_EITHER = re.compile(r"(?:19|20)\d\d|[a-zA-Z]+/[a-zA-Z]+")
_NEGATION = re.compile(
    r"\b(?:not|no|never|none|without|cannot|avoids?|dislikes?)\b|n['’]t\b|[不没别勿无]|禁止", re.I
)
_ELISION = re.compile(
    r"\b(?:others?|rest|remainder|everything else)\b[\w ]{0,20}\b(?:as before|as above|unchanged|the same|omitted)"
    r"|[(\[](?:\.\.\.|…|unchanged|(?:same )?as (?:before|above))[)\]]|同上|其[余他它].{0,6}(?:不变|同前|照旧|略)",
    re.I,
)
_DAYS_AWAY = {
    "yesterday": -1,
    "today": 0,
    "tomorrow": 1,
    "the day after tomorrow": 2,
    "the day before yesterday": -2,
    "大前天": -3,
    "前天": -2,
    "昨天": -1,
    "今天": 0,
    "明天": 1,
    "后天": 2,
    "大后天": 3,
}
_NAMED_DAY = re.compile(
    r"(?<![\w./'\"`-])(?:the day (?:after tomorrow|before yesterday)|yesterday|today|tomorrow)(?![\w'’/(-]|\.\w)"
    r"|(?<![以之然最目提])大?[前后]天(?![气天性])|[昨今明]天"
)
_RELATIVE = re.compile(
    r"\b(?:(?:next|last|this|coming) (?:week(?:end)?|month|year|quarter|\w{3,6}day)|yesterday|today|tomorrow"
    r"|tonight|(?:day|week|month|year)s? ago|in \w+ (?:day|week|month|year)s)\b(?![./(-]\w)"
    r"|[上下本这]个?(?:周|星期|月)|[去今明]年",
    re.I,
)


def subject_terms(text: str) -> set[str]:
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
        """Whether it shares any of a text's subject. Only English is stemmed, so word endings are cut off."""
        own = subject_terms(text).union(*map(terms, specifics(text)))
        return any(term[:_STEM_CHARS] in self._stems for term in own)

    def lacks(self, wanted: Iterable[str]) -> list[str]:
        """Those of the words that it doesn't have; 5,000 counts as 5000."""
        absent = (word for word in wanted if not self.terms.issuperset(terms(word)))
        return [word for word in absent if word.casefold() not in self._joined_numbers]

    @cached_property
    def _stems(self) -> set[str]:
        return {term[:_STEM_CHARS] for term in self.terms}

    @cached_property
    def _joined_numbers(self) -> set[str]:
        return {re.sub(r"\D", "", number) for number in re.findall(r"\d+(?:[, _-]\d+)*", fold(self.text))}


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
    found = specifics(_ISO_DATE.sub(" ", text), names=False)
    return [word for word in found if _EXACT.search(word) and not _YEAR_OR_EITHER.fullmatch(word)]


def restates(text: str, other: str) -> bool:
    """Whether `text` is mostly `other` in other words, with no name or number of its own."""
    own, theirs = subject_terms(text), subject_terms(other)
    return len(own & theirs) * 2 > min(len(own), len(theirs)) and not Passage(other).lacks(specifics(text))


def is_negative(text: str) -> bool:
    """Whether a text denies something. Search terms leave such words out."""
    return _NEGATION.search(text) is not None


def is_abridged(text: str, original: str) -> bool:
    """Whether a rewrite says "(others as before)" where it should have repeated them."""
    return len(_ELISION.findall(text)) > len(_ELISION.findall(original))


def normal_form(text: str) -> str:
    """The same for texts that differ only in case, spacing, a final full stop or an opening "The user"."""
    return _THE_USER.sub("", " ".join(text.casefold().split())).rstrip(".。")


def find_quote(quote: str, text: str) -> str:
    """The words of `text` that a model quoted, allowing for small slips of case and punctuation; else empty."""
    quote = quote.strip().strip('"“”«»「」…').strip()
    if not quote or quote in text:
        return quote
    # This one letter lower-cases to two, which would shift the positions.
    lowered, wanted = (part.replace("İ", "i").lower() for part in (text, quote))
    found = fuzz.partial_ratio_alignment(wanted, lowered, score_cutoff=_LEAST_QUOTE_SIMILARITY)
    if not found or len(wanted) > len(lowered) * 1.1 + 2:
        return ""
    return text[found.dest_start : found.dest_end].strip()


def with_absolute_dates(text: str, day: datetime.date) -> str:
    """`text` with "tomorrow" spelt as a date. If it still counts from now, it opens with the day it was said."""
    text = _NAMED_DAY.sub(lambda found: (day + datetime.timedelta(_DAYS_AWAY[found[0]])).isoformat(), text)
    return f"({day}) {text}" if _RELATIVE.search(text) and not _ISO_DATE.search(text) else text
