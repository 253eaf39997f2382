"""Turning text into the terms that keyword search compares."""

import functools
import re
import threading
import unicodedata
from itertools import filterfalse, pairwise
from typing import NamedTuple

import Stemmer  # type: ignore[import-not-found]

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
_WORD = re.compile(rf"{_LETTERS}(?:(?:{_JOINER}|__){_LETTERS})*(?:\+\+|#(?!\w))?|[{_UNSPACED}]+|[{_EMOJI}]")
_ASCII_WORD = re.compile(rf"[A-Za-z0-9]+(?:(?:{_JOINER}|__)[A-Za-z0-9]+)*(?:\+\+|#(?!\w))?")
_PIECE_BREAK = re.compile("[./:@]")
_PART_BREAK = re.compile(
    r"[-_'\u200c]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{3})(?=\d+$)"
)
_CONTRACTION = re.compile(r"(?:'(?:s|m|d|re|ve|ll))$", re.IGNORECASE)
_UNSPACED_START = re.compile(f"[{_UNSPACED}]")
# Accents, Hebrew and Arabic vowel points, and characters that only steer the display.
_MARKS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0640\u00ad\u200b\u200d-\u200f\u2060\ufe0f\ufeff]"
)
# Letters that people type in two ways and Unicode does not decompose.
_VARIANTS = str.maketrans("’‐øØłŁđĐıيك", "'-oOlLdDiیک")
_LONGEST_TERM = 64

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()

_FILLER_TEXT = """
a about after again all also am an and any anything are arent as at be because been before being both but by
can cant could couldnt did didnt do does doesnt doing dont each for from had has have having he her here hers
him his how i if in into is isnt it its just let me might mine more most much must my myself no nor not now of
off on once only or other our ours out over please shall she should so some something such than that the their
them then there these they this those to too up us very was wasnt we were what when where which while who whom
whose why will with wont would you your yours
ah ahead alright bye cool fine good great hello hey hi hm hmm nice nope oh ok okay sure thank thanks yeah yep yes
的 了 是 在 我 你 他 她 它 们 这 那 个 吗 呢 吧 啊 呀 嗯 哦 和 有 不 也 都 就 好 很 请 什 么 哪 怎 谢 对
の は が を に で と も か す ま て い た し
"""
FILLER_WORDS = frozenset(_FILLER_TEXT.split())


class Word(NamedTuple):
    """What one word, identifier or unspaced run is found by."""

    terms: tuple[str, ...]
    filler: tuple[str, ...]  # terms such as "the", which say nothing about the subject
    spellings: tuple[str, ...]  # each of `terms` as it was spelt, in lower case


def terms(text: str) -> list[str]:
    """The normalised terms of a text, in order, without filler such as "the".

    They are word stems, the parts and the whole of each identifier, and each character and pair of
    characters in scripts such as Chinese. Case, accents and letter width make no difference.
    """
    return [term for word in words(text) for term in analyse(word).terms]


def words(text: str) -> list[str]:
    """A text's words, identifiers and unspaced runs, with accents and width folded but case kept."""
    return _ASCII_WORD.findall(text) if text.isascii() else _WORD.findall(fold(text))


def fold(text: str) -> str:
    """The ordinary spelling: no accents, full-width letters, odd spaces or invisible characters."""
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_VARIANTS)


def analyse(word: str) -> Word:
    """The terms of one of `words`."""
    if not is_unspaced(word):
        return _analyse_spaced(word)
    grams = (*word, *map("".join, pairwise(word)))
    telling = tuple(filterfalse(FILLER_WORDS.issuperset, grams))
    return Word(telling, tuple(filter(FILLER_WORDS.issuperset, grams)), telling)


def is_unspaced(term: str) -> bool:
    """Whether a word or term is in a script that does not mark where words end."""
    return not term.isascii() and _UNSPACED_START.match(term) is not None


def stem(spelling: str) -> str:
    """The term of a lower-case word."""
    with _stemmer_lock:
        return str(_stemmer.stemWord(spelling))


def forget_words() -> None:
    """Drop the words that are remembered for speed."""
    _analyse_spaced.cache_clear()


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
