"""Turning text into the terms that keyword search compares."""

import functools
import re
import threading
import unicodedata
from collections.abc import Iterable
from importlib.util import find_spec
from itertools import filterfalse, pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec
import Stemmer  # type: ignore[import-not-found]
import stopwords  # type: ignore[import-untyped]

# Scripts written without spaces, or with particles joined to the word: Thai, Lao, Burmese, Khmer,
# kana, Han and Hangul.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
    "\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af"
)
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff"
# `\w` leaves out the vowel signs of Indic scripts.
_LETTERS = rf"(?:[^\W_{_UNSPACED}]+|[\u0900-\u0963\u0970-\u0dff])++"
_JOINER = "[-_./:@'\u200c]"
# Left for `re` to compile when a text first needs it, as that takes milliseconds.
_WORD = rf"{_LETTERS}(?:(?:{_JOINER}|__){_LETTERS})*(?:\+\+|#(?!\w))?|[{_UNSPACED}]+|[{_EMOJI}]"
_ASCII_WORD = re.compile(rf"[A-Za-z0-9]+(?:(?:{_JOINER}|__)[A-Za-z0-9]+)*(?:\+\+|#(?!\w))?")
_PIECE_BREAK = re.compile("[./:@]")
_PART_BREAK = re.compile(
    r"[-_'\u200c]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{3})(?=\d+$)"
)
_CONTRACTION = re.compile(r"(?:'(?:s|m|d|re|ve|ll))$", re.IGNORECASE)
_UNSPACED_START = f"[{_UNSPACED}]"
# Accents, Hebrew and Arabic vowel points, and characters that only steer the display.
_MARKS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0640\u00ad\u200b\u200d-\u200f\u2060\ufe0f\ufeff]"
)
# Letters that people type in two ways and Unicode does not decompose.
_VARIANTS = tuple(zip("’‐øØłŁđĐıيك", "'-oOlLdDiیک", strict=True))
_LONGEST_TERM = 64

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()

# These are left out of every text. Other languages' short words are English words too, as "war" and "car" are.
FILLER_WORDS = frozenset(
    word.replace("n't", "nt") for code in ("en", "zh", "ja") for word in stopwords.get_stopwords(code) if word
)
# One such word could be English; it takes this many to show another language.
_WORDS_TO_SHOW_A_LANGUAGE = 2
_CAPITALISED = re.compile(r"(?<=[\w,] )[A-Z]\w*|\b\w+[A-Z]\w*")


class Word(NamedTuple):
    """What one word, identifier or unspaced run is found by."""

    terms: tuple[str, ...]
    filler: tuple[str, ...]  # terms such as "the", which say nothing about the subject
    spellings: tuple[str, ...]  # each of `terms` as it was spelt, in lower case


class Language(NamedTuple):
    """The words of a text's language that say little, folded and in lower case."""

    filler: frozenset[str]  # such as "der" and "und", which say nothing
    common: frozenset[str]  # such as "find" and "thanks", which are seldom what a message is about


def terms(text: str) -> list[str]:
    """The normalised terms of a text, in order, without filler such as "the".

    They are word stems, the parts and the whole of each identifier, and each character and pair of
    characters in scripts such as Chinese. Case, accents and letter width make no difference.
    """
    return [term for word in words(text) for term in analyse(word).terms]


def telling_terms(text: str) -> list[str]:
    """A text's terms, less those of its language's common words. Small talk has none."""
    language, names = language_of(text), capitalised(text)
    return [
        term
        for word in map(analyse, words(text))
        for term, spelling in zip(word.terms, word.spellings, strict=True)
        if spelling in names or not (spelling in language.common or spelling in language.filler)
    ]


def language_of(text: str) -> Language:
    """The language whose filler a text has most of, or else English."""
    said = {word.casefold() for word in words(text)}
    counts = {code: len(said & filler) for code, filler in _fillers().items()}
    code = max(counts, key=counts.__getitem__)
    is_shown = counts[code] > counts["en"] and (
        counts[code] >= _WORDS_TO_SHOW_A_LANGUAGE or not text.isascii()
    )
    return _language(code if is_shown else "en")


def capitalised(text: str) -> set[str]:
    """In lower case, the words whose capitals show them to be names, as in "do I use Go?" and "CI is red"."""
    return {word.casefold() for word in _CAPITALISED.findall(text)} if not text.isupper() else set()


def words(text: str) -> list[str]:
    """A text's words, identifiers and unspaced runs, with accents and width folded but case kept."""
    return _ASCII_WORD.findall(text) if text.isascii() else re.findall(_WORD, fold(text))


def fold(text: str) -> str:
    """The ordinary spelling: no accents, full-width letters, odd spaces or invisible characters."""
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", text))
    folded = unicodedata.normalize("NFC", bare)
    for variant, usual in _VARIANTS:  # many times as fast as `translate`
        folded = folded.replace(variant, usual)
    return folded


def analyse(word: str) -> Word:
    """The terms of one of `words`."""
    if not is_unspaced(word):
        return _analyse_spaced(word)
    grams = (*word, *map("".join, pairwise(word)))
    telling = tuple(filterfalse(FILLER_WORDS.issuperset, grams))
    return Word(telling, tuple(filter(FILLER_WORDS.issuperset, grams)), telling)


def is_unspaced(term: str) -> bool:
    """Whether a word or term is in a script that does not mark where words end."""
    return not term.isascii() and re.match(_UNSPACED_START, term) is not None


def stem(spelling: str) -> str:
    """The term of a lower-case word."""
    with _stemmer_lock:
        return str(_stemmer.stemWord(spelling))


def forget_words() -> None:
    """Drop the words that are remembered for speed."""
    _analyse_spaced.cache_clear()


@functools.cache
def _fillers() -> dict[str, frozenset[str]]:
    return {code: _folded(stopwords.get_stopwords(code)) for code in sorted(stopwords.LANGUAGE_MAPPING)}


@functools.cache
def _language(code: str) -> Language:
    # The package's file is read directly, since importing it would add a tenth to a one-shot search.
    package = find_spec("stopwordsiso")
    assert package
    file = Path(str(package.origin)).with_name("stopwords-iso.json")
    lists = msgspec.json.decode(file.read_bytes(), type=dict[str, msgspec.Raw])
    # English and Chinese words turn up in the messages of any language.
    names = {code.partition("-")[0], "en", "zh", "ja"} & lists.keys()
    common = (word for name in names for word in msgspec.json.decode(lists[name], type=list[str]))
    return Language(_fillers()[code], _folded(common))


def _folded(listed: Iterable[str]) -> frozenset[str]:
    return frozenset(fold("\n".join(listed)).casefold().split("\n"))


@functools.lru_cache(maxsize=1 << 15)
def _analyse_spaced(word: str) -> Word:
    spellings = [part.casefold()[:_LONGEST_TERM] for part in _parts(word) if part]
    telling = tuple(spelling for spelling in spellings if spelling not in FILLER_WORDS)
    return Word(tuple(map(stem, telling)), tuple(filter(FILLER_WORDS.__contains__, spellings)), telling)


def _parts(word: str) -> list[str]:
    if "'" in word:
        word = _CONTRACTION.sub("", word).replace("n't", "nt")
    found: list[str] = []
    pieces = _PIECE_BREAK.split(word)
    for piece in pieces:
        parts = _PART_BREAK.split(piece)
        # Joined as well, so that getUserById, get_user_by_id and getuserbyid share a term.
        found += [*parts, "".join(parts)] if len(parts) > 1 else parts
    return [*found, word] if len(pieces) > 1 else found
