"""Finding "remember that …" and "记住…" in what a user said, which must work with no model.

This goes by the form of the sentence, so it decides only the plain case, in which the message is the request.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from vault.situation import Situation
from vault.text.tokens import terms

_MAX_CHARS = 1_000
_MAX_REQUESTS = 50
_ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000\t]")
_REQUEST = re.compile(
    r"""(?:^|(?<=[.!?;])[ ]|(?<=[。！？；]))[ \u200b\ufeff]{0,8}
    (?P<quote>
      (?: (?:(?:ok(?:ay)?|oh|and|also|btw|by[ ]the[ ]way|hey|hi|thanks|please|pls|just|now|bitte),?[ ]{1,3}){0,3}
          (?: (?P<polite>(?:can|could|will|would)[ ]you[ ](?:please[ ])?) | I[ ](?:want|need)[ ]you[ ]to[ ] )?
          (?: (?:remember|keep[ ]in[ ]mind|(?:don['’]?t|do[ ]not|never)[ ]forget)
              (?: (?:[ ]this|[ ]that)?(?:[ ]for[ ](?:later|next[ ]time|the[ ]future))?[ ]?(?:[:：]|[ ][-–—])\s{0,8}
                | ,[ ] | [ ]{1,3}(?P<that>that)[ ](?!(?:time|day|one|thing)\b) | [ ](?=(?:I|I['’]m|my|we|our)[ ]) )
            | (?:merke?[ ]dir|recuerda|retiens|souviens-toi|lembre-se|ricorda|запомни)
              (?:[ ]?:\s{0,8}|,?[ ](?:dass|que|che|что)[ ]) )
        | (?:(?:另外|还有|对了|好的)[，,]?)?(?:请你?|麻烦你?|你要|你给我|帮我|给我){0,2}
          (?:记住|記住|记一下|记下来?|别忘了)(?![了吗没嗎])(?:一下|这一点|这个(?=[:：，,\s]))?[:：，,\s]{0,8}
      )
      (?P<fact>[^\n]{1,1001})
    )""",
    re.I | re.M | re.X,
)
# The request ends where the user goes on to something else.
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St|vs))(?<!\b(?:Mrs|e\.g|i\.e|etc))[.!?](?=\s|$)|[。！？]"
)
_LIST = re.compile(r"(?:[ ]*(?:[-*•]|\d+[.)、])[ ]?[^\n]+(?:\n|\Z)){2,}")
# In "remember that bug we had", "that" points at a thing: a bare noun, then a clause about it and no statement.
_POINTS_AT_A_THING = re.compile(
    r"""(?!(?:I|we|you|he|she|it|they|my|our|your|his|her|their|the|an?|this|these|all|every\w*|no|if|when\w*
        |after|before|since|until|because|as|in|on|at|for|from|by|with|last|next|yesterday|today|tomorrow|\w+ly)\b)
    (?:[a-z][\w-]*[ ]){1,3}?(?<!\bis[ ])(?<!s[ ])
    (?: (?:that[ ]|where[ ]|which[ ])?(?:we|I|you)[ ](?:just[ ])?
        (?:\w+[^e\W]ed|had|did|saw|hit|got|were|was|made|found|wrote|ran|met|sent|gave|told|built|spoke)\b
      | from[ ](?:yesterday|earlier|before|last[ ]\w+|this[ ]morning|\w+day)[ ]*(?:,|$) )""",
    re.X,
)
_MORE_ABOUT_THEMSELVES = re.compile(r"(?:\s*(?:I am|I['’]m|I also|My) [^.!?\n]+[.!]?)+\s*")
_COURTESY = re.compile(
    r"\b(?:thanks?|thank you|thx|cheers|please|ok(?:ay)?|hi|hello|hey)\b|谢谢|好的|你好", re.I
)
_PERSONAL = re.compile(
    r"\b(?:I|i(?= )|[Mm]y|me|[Ii]ch|[Mm]ein\w*|[Ss]oy|[Mm]is?|[Jj]e|[Яя]|[Мм]о[йяи])\b|我(?!们)"
)
_THIS_PROJECT = re.compile(
    r"\b(?:this|the current) (?:repo(?:sitory)?|monorepo|project|code ?base|workspace|app|package|service)\b"
    r"|\b(?:the|our) (?:repo(?:sitory)?|monorepo|code ?base)\b|(?:这个?|本|该|当前) ?(?:项目|仓库|代码库|repo)",
    re.I,
)


class RememberRequest(NamedTuple):
    """What a user asked to have remembered, and their whole sentence."""

    fact: str
    quote: str
    is_plain: bool = False  # it is what the message is for, and not beside a task or inside a paste

    @property
    def target(self) -> str:
        """Where the fact goes, in the words of a model's reply."""
        if _THIS_PROJECT.search(self.fact):
            return "workspace"
        return "profile" if _PERSONAL.search(self.fact) else "notes"


def requests_in(situation: Situation) -> list[RememberRequest]:
    """Each request in the user's own words. A question, such as "remember that bug?", is not one."""
    said = situation.said
    if (
        said.endswith((":", "："))
        and 0 < len(situation.attached) <= _MAX_CHARS
        and situation.attached[0] != "["
    ):
        # In "Remember this:" before a quotation or a block of code, the user points at it themselves.
        found = _REQUEST.fullmatch(f"{_ODD_SPACE.sub(' ', said)} x")
        if found and found["fact"] == "x":
            return [RememberRequest(situation.attached.strip('"“”'), said, is_plain=True)]
    requests = _find(said)
    rest = _besides(said, requests)
    if requests and said.startswith(requests[0].quote) and _MORE_ABOUT_THEMSELVES.fullmatch(rest):
        rest = ""
    if requests and terms(_COURTESY.sub(" ", rest)):
        return [request._replace(is_plain=False) for request in requests]
    return requests


def is_only_requests(situation: Situation, requests: Sequence[RememberRequest]) -> bool:
    """Whether a message leaves nothing for a model to judge."""
    rest = _COURTESY.sub(" ", _besides(situation.said, requests))
    return bool(requests) and all(request.is_plain for request in requests) and not terms(rest)


def _find(said: str) -> list[RememberRequest]:
    # Each odd space becomes one plain one, so positions hold for the words as they were typed.
    text = _ODD_SPACE.sub(" ", said)
    requests: list[RememberRequest] = []
    position = 0
    while len(requests) < _MAX_REQUESTS and (found := _REQUEST.search(text, position)):
        start = found.start("fact")
        if listed := _LIST.match(text, start):
            end = position = listed.end()
            is_question = False
        else:
            stop = _SENTENCE_END.search(text, start, found.end())
            end, position = stop.span() if stop else (found.end(), found.end())
            ends_asking = (stop and stop[0] in "?？") or text[end - 1] in "吗嗎"
            is_question = bool(ends_asking) and not found["polite"]
        fact = text[start:end].strip()
        if not is_question and len(fact) <= _MAX_CHARS and terms(fact):
            is_statement = not (
                found["that"] and (_POINTS_AT_A_THING.match(fact) or re.fullmatch(r"\w+", fact))
            )
            requests.append(RememberRequest(fact, said[found.start("quote") : end].strip(), is_statement))
    return requests


def _besides(said: str, requests: Sequence[RememberRequest]) -> str:
    for request in requests:
        said = said.replace(request.quote, " ", 1)
    return said.lstrip(" .!")
