"""Finding "remember that …" and "记住…" in what a user wrote, which needs no model."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from vault.learn.extract.proposals import Operation
from vault.recall.smalltalk import is_small_talk
from vault.text.tokens import terms

_IMPORTANCE = 7
_MAX_CHARS = 1_000
_MAX_WISHES = 50
# Code, and lines quoted from somewhere else, are not the user's own request.
_NOT_THEIRS = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|^[ \t]*>[^\n]*", re.S | re.M)
_REQUEST = re.compile(
    r"""(?:^|(?<=[.!?;])[ ]|(?<=[。！？；]))[ \t]{0,8}
    (?P<quote>
      (?: (?:(?:ok(?:ay)?|oh|and|also|btw|by[ ]the[ ]way|hey|please|just|now),?[ ]){0,3}
          (?: (?P<polite>(?:can|could|will|would)[ ]you[ ](?:please[ ])?) | I[ ](?:want|need)[ ]you[ ]to[ ] )?
          (?:remember|keep[ ]in[ ]mind|don['’]?t[ ]forget)
          (?: (?:[ ]this|[ ]that|[ ]for[ ](?:later|next[ ]time|the[ ]future))?[ ]?[:：]\s{0,8}
            | ,[ ] | [ ]that[ ](?!(?:time|day|one|thing)\b) | [ ](?=(?:I|I['’]m|my|we|our)[ ]) )
        | (?:(?:另外|还有|对了|好的)[，,]?)?(?:请你?|麻烦你?|你要|你给我|帮我|给我){0,2}
          (?:记住|記住|记一下|记下来?|别忘了)(?![了吗没嗎])(?:一下|这个|这一点)?[:：，,\s]{0,8}
      )
      (?P<fact>[^\n]{1,1001})
    )""",
    re.I | re.M | re.X,
)
# The request ends where the user goes on to something else.
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St|vs))(?<!\b(?:Mrs|e\.g|i\.e|etc))[.!?](?=\s|$)|[。！？]"
)
_LIST = re.compile(r"(?:[ \t]*(?:[-*•]|\d+[.)、])[ ]?[^\n]+(?:\n|\Z)){2,}")
_PERSONAL = re.compile(r"\b(?:I|[Mm]y|me)\b|我(?!们)")


class Wish(NamedTuple):
    """What a user asked to have remembered, and their whole sentence."""

    fact: str
    quote: str

    def operation(self) -> Operation:
        """The fact as an add, in the user's own words."""
        target = "profile" if _PERSONAL.search(self.fact) else "notes"
        return Operation(
            action="add", text=self.fact, quote=self.quote, target=target, importance=_IMPORTANCE
        )


def wishes_in(message: str) -> list[Wish]:
    """Each explicit request in a user's message. A question, such as "remember that bug?", is not one."""
    message = _NOT_THEIRS.sub("", message)
    wishes: list[Wish] = []
    position = 0
    while len(wishes) < _MAX_WISHES and (found := _REQUEST.search(message, position)):
        start = found.start("fact")
        if listed := _LIST.match(message, start):
            end = position = listed.end()
            is_question = False
        else:
            stop = _SENTENCE_END.search(message, start, found.end())
            end, position = stop.span() if stop else (found.end(), found.end())
            ends_asking = (stop and stop[0] in "?？") or message[end - 1] in "吗嗎"
            is_question = bool(ends_asking) and not found["polite"]
        fact = message[start:end].strip()
        if not is_question and len(fact) <= _MAX_CHARS and terms(fact):
            wishes.append(Wish(fact, message[found.start("quote") : end].strip()))
    return wishes


def says_more(message: str, wishes: Iterable[Wish]) -> bool:
    """Whether a message holds anything but these requests and small talk."""
    for wish in wishes:
        message = message.replace(wish.quote, " ")
    return not is_small_talk(terms(message))
