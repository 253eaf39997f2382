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
    r"""(?:^|(?<=[.!?;,\]])[ ]|(?<=thing:)[ ]|(?<=[。！？；，]))(?:@\w+[ ]|[ \u200b\ufeff]){0,8}(?:\*\*?|/)?
    (?P<quote>
      (?: (?:(?:ok(?:ay)?|oh|and|also|btw|by[ ]the[ ]way|hey|hi|thanks|please|pls|just|now|always|bitte)
            ,?[ ]{1,3}){0,3}
          (?: (?P<polite>(?:can|could|will|would)[ ]you[ ](?:please[ ])?)
            | I(?:[ ]want|[ ]need|(?:['’]d|[ ]would)[ ]like)[ ]you[ ]to[ ] )?
          (?: (?: remember | memori[sz]e | (?:save|add|commit)(?:[ ]this)?[ ]to[ ](?:your[ ])?memory(?=:|[ ]that)
                | note(?=[ ]for[ ]) | (?P<reminder>keep[ ]in[ ]mind|(?:don['’]?t|do[ ]not|never)[ ]forget) )
              (?: (?:[ ]this|[ ]that)?(?:[ ]for[ ](?:later|next[ ]time|the[ ]future|future[ ]reference))?
                    \*{0,2}[ ]?(?:[:：]\*{0,2}|[ ][-–—])\s{0,8}
                | ,[ ] | [ ]{1,3}(?P<that>that)\s(?!(?:time|day|one|thing|for)\b) | [ ](?=(?:I|I['’]m|we)[ ])
                | [ ]to[ ](?=(?:always|never)[ ])
                | (?P<bare>[ ])(?!(?:to|me|that|th[eo]se|wh\w+|how|about|if|for)\b) )
            | (?: merke?[ ]dir(?:[ ]bitte)? | recuerda | retiens | (?:souviens|rappelle)-toi | lembr[ae](?:-se)?
                | ricorda(?:ti)? | onthoud | zapamiętaj | запомни(?:те)? )
              (?:[ ]?:\s{0,8} | (?P<foreign>,?[ ](?:dass|dat|(?:de[ ])?que|che|że|что)[ ]|[ ]qu['’]|,[ ]))
            | (?:覚えて(?:おいて)?(?:ください)?|기억해[ ]?(?:줘|둬)?)[:：、,]\s{0,8} )
        | (?:请你?|麻烦你?|你要|你给我|帮我|给我){0,2}
          (?:记住|記住|记一下|记下来?|(?:别忘了|(?<=请)记得)(?=我))(?![了吗没嗎])
          (?:一下|这一点|这个(?=[:：，,\s]))?[:：，,\s]{0,8}
      )
      (?P<fact>[^\n]{1,1001})
    )""",
    re.I | re.M | re.X,
)
# "I'm vegan, remember that": one sentence, and then the request.
_REQUEST_AT_THE_END = re.compile(
    r"""(?P<fact>(?:(?![.!?][ ])[^\n。！？?]){1,1000}?)
    (?: (?:[,.;!]|[ ][-–—])[ ](?:so[ ])?(?:please[ ])?(?:remember|don['’]?t[ ]forget)[ ](?:that|this|it)
            (?:[ ]for[ ](?:later|next[ ]time|the[ ]future))?(?:,?[ ]please)?
      | [,.!][ ](?:merke?[ ]dir[ ]das|recuérdalo|запомни(?:[ ]это)?)
      | [，,。！](?:请你?|你要|帮我)?[记記](?:住|一下)(?:这一点|这个|哦)?
      | (?:ということを|ことを|のを|と|って|。)覚えて(?:おいて)?(?:ください|ね)?
    )[.!。！]?""",
    re.I | re.X,
)
# The request ends where the user goes on to something else.
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St|vs))(?<!\b(?:Mrs|e\.g|i\.e|etc))"
    r"(?!(?:(?<=\b[ap]\.m)|(?<=\b(?:Rd|Jr))|(?<=\b(?:Ave|Inc|Ltd)))\. [a-z])[.!?](?=\s|$)|[。！？]"
)
_LIST = re.compile(r"(?:[ ]*(?:[-*•]|\d+[.)、])[ ]?[^\n]+(?:\n|\Z)){2,}")
# A statement opens with one of these, or with a name. Before any other word, "that" may point at a thing.
_OPENS_A_STATEMENT = re.compile(
    r"""(?:I|we|you|he|she|it|they|my|our|your|his|her|their|the|an?|this|these|all|every\w*|no|if|when\w*
        |after|before|since|until|because|as|in|on|at|for|from|by|with|last|next|yesterday|today|tomorrow|\w+ly
        |[A-Z][a-z]+|\w+[^s\W]s)\b""",
    re.X,
)
# "bug we had", "error from yesterday": a noun, then a clause about it.
_THING_AND_CLAUSE = re.compile(
    r"""(?:[A-Za-z][\w-]*[ ]){1,4}?(?<!\bis[ ])(?<!s[ ])
    (?: (?:that[ ]|where[ ]|which[ ])?(?:we|I|you)[ ](?:just[ ])?
        (?:\w+[^e\W]ed|had|did|saw|hit|got|were|was|made|found|wrote|ran|met|sent|gave|told|built|spoke)\b
      | (?:that|which|where)[ ]
      | from[ ](?:yesterday|earlier|before|last[ ]\w+|this[ ]morning|\w+day)[ ]*(?:,|$) )""",
    re.X,
)
# Signs of a verb before the first comma: a sure one, and an ending that a noun may have too.
_SURE_VERB = re.compile(
    r"[^,]*?(?:\b(?:I|we|am|is|are|was|were|ha[sd]|have|do|did|can|cannot|must|should|will)\b|n['’]t\b|=)",
    re.I,
)
_LIKELY_VERB = re.compile(
    rf"{_SURE_VERB.pattern}|[^,]*?(?:\s\w+ed\b|\w[^s\W]s\s\w|\b(?:always|never)\b)", re.I
)
_STANDS_FOR_SOMETHING = re.compile(r"(?:this|that|it)(?: is| was|['’]s)\b", re.I)
_GOES_ON_TO_ASK = re.compile(
    r", (?:so |and |now )?(?:(?:can|could|would|will) you|go ahead|why|what|how)\b|，.*(?:帮我|(?:一下|它)$)",
    re.I,
)
_MORE_ABOUT_THEMSELVES = re.compile(r"(?:\s*(?:I am|I['’]m|I also|My|S?[Hh]e|His|Her) [^.!?\n]+[.!]?)+\s*")
_COURTESY = re.compile(
    r"\b(?:hey|hi|hello|ok) \w+,(?= )|@\w+|\b(?:thanks?|thank you|thx|cheers|please|ok(?:ay)?|hi|hello|hey|oh|btw"
    r"|great|good|cool|nice|perfect|right|fyi|by the way|one more thing"
    r"|for (?:future reference|the future|next time))\b|谢谢|好的|你好|另外|还有|对了",
    re.I,
)
_PERSONAL = re.compile(
    r"\b(?:I|i(?= )|[Mm]y|me|[Ii]ch|[Mm]ein\w*|[Ss]oy|[Mm]is?|[Jj]e|[Яя]|[Мм]о[йяи]|[Ii]k|[Ee]u|j(?=['’]))\b"
    r"|我(?!们)|私|나는"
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
    found = _REQUEST_AT_THE_END.fullmatch(said)
    if found and terms(found["fact"]) and not _find(found["fact"]):
        return [RememberRequest(found["fact"], said, not _STANDS_FOR_SOMETHING.match(said))]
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
        is_a_noun = found["bare"] and not (_LIKELY_VERB.match(fact) or listed)  # "Remember my name"
        if not (is_question or is_a_noun) and len(fact) <= _MAX_CHARS and terms(fact):
            quote = said[found.start("quote") : end].strip()
            requests.append(RememberRequest(fact, quote, _is_a_statement(fact, found)))
    return requests


def _is_a_statement(fact: str, found: re.Match[str]) -> bool:
    """Whether what follows "remember" can stand alone, and neither points at something nor leads to a task."""
    is_announced = re.search("[:：]", found.string[found.start("quote") : found.start("fact")])
    if _STANDS_FOR_SOMETHING.match(fact) or (_GOES_ON_TO_ASK.search(fact) and not is_announced):
        return False
    if found["foreign"]:
        return "," not in fact  # what a second clause does can't be told here
    if found["that"] and _OPENS_A_STATEMENT.match(fact):
        return True
    if found["bare"] and not fact.lower().startswith(("my ", "our ")):
        return bool(_SURE_VERB.match(fact)) and not (found["reminder"] or _THING_AND_CLAUSE.match(fact))
    if found["that"] or found["bare"]:
        return bool(_LIKELY_VERB.match(fact)) and not _THING_AND_CLAUSE.match(fact)
    return not found["reminder"] or bool(_LIKELY_VERB.match(fact))


def _besides(said: str, requests: Sequence[RememberRequest]) -> str:
    for request in requests:
        said = said.replace(request.quote, " ", 1)
    return said.lstrip(" .!")
