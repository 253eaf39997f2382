"""A second reading, for the model, of terse facts about the user.

To the model "Is vegetarian" is hardly nearer to "find me a restaurant" than any other note, and a
second fact in the same sentence blurs it further. So each trait is also embedded alone, as something
said by a person who wants a suggestion.
"""

import re

from vault.entries.entry import Entry
from vault.recall.smalltalk import is_incidental
from vault.text.dates import split_date
from vault.text.tokens import analyse, words

_READING = "I am {0}. Best places and things for {0}"
_LONGEST_IN_PROFILE, _LONGEST_ELSEWHERE = 120, 50
_MOST_WORDS = 3
_USER = r"(?:(?:the )?user|i)\s"
_ABOUT_USER = re.compile(rf"{_USER}|i['’]m\s|(?:is|has|does not|doesn['’]t|cannot|can['’]t)\s", re.I)
_OPENING = re.compile(_USER, re.I)
_CLAUSE_BREAK = re.compile(r"[,;.:]\s|\n|\s(?:and|but)\s")
_OWN_SUBJECT = re.compile(r"\S\s+(?:is|are)\s")


def is_terse_and_personal(entry: Entry, body: str) -> bool:
    """Whether an entry, whose text after any date is `body`, is a short statement about the user."""
    if entry.in_profile:
        return len(body) <= _LONGEST_IN_PROFILE
    return len(body) <= _LONGEST_ELSEWHERE and _ABOUT_USER.match(body) is not None and "?" not in body


def trait_readings(entry: Entry) -> list[str]:
    """The texts to embed beside an entry's own: one for each short clause about the user."""
    body = split_date(entry.text)[1]
    if not is_terse_and_personal(entry, body):
        return []
    readings = []
    for clause in _CLAUSE_BREAK.split(body):
        said = clause[opening.end() :] if (opening := _OPENING.match(clause)) else clause
        telling = [word for word in words(said) if not all(map(is_incidental, analyse(word).terms))]
        # Names and figures say nothing of taste, and an English frame does not suit another script.
        plain = all(word.isascii() and word.isalpha() for word in telling) and not any(
            word.istitle() for word in words(said)[2:]
        )
        if 0 < len(telling) <= _MOST_WORDS and plain and not _OWN_SUBJECT.search(said):
            readings.append(_READING.format(" ".join(telling)))
    return readings
