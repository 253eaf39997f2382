"""Finding "remember that …" and "记住…" in what a user said.

A word such as "remember" only nominates a sentence, for the model or the user to judge. A request is plain, and
holds with no model, when it has one of a few unmistakable forms and the message is for nothing else.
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
    r"""(?:^|^/(?!remember)[\w:-]+[ ]|(?<=[.!?;,\]])[ ]|(?<=[。！？；，】]))
    (?:@\w+[ ]|[ \u200b\ufeff]){0,8}(?:\*\*?|/)?
    (?P<quote>
      (?:(?:ok|and|also|please|always|bitte),?[ ]){0,3}
      (?P<polite>(?:can|could)[ ]you[ ](?:please[ ])? | I(?:[ ]want|['’]d[ ]like)[ ]you[ ]to[ ] | 请你?|帮我)?
      (?: (?P<sure>
            (?:remember|memori[sz]e)(?:[ ]this)?(?:\**:\**\s* | [ ]that\s | [ ]to[ ](?=(?:always|never)[ ]))
          | (?:remember|(?:don['’]?t|do[ ]not|never)[ ]forget)[ ]
            (?:that[ ](?=I\b|my\b) | (?=(?:my|\w+['’]s)[ ][\w ]+[ ](?:is|are)[ ]))
          | (?<=/)remember[ ]
          | (?: merke?[ ]dir | recuerda | retiens | souviens-toi | lembre-se | ricorda | onthoud | zapamiętaj )
            (?:[ ]?:\s* | ,?[ ](?:dass|dat|(?:de[ ])?que|che|że)[ ](?=[^,]*$))
          | запомни(?:те)?[:,](?:[ ]что)?\s+ | (?:覚えておいて|기억해[ ]?줘?)[:：、]\s*
          | [记記](?:住|一下)(?:[:：]\s* | [，,]\s*(?!我们) | (?![了吗没嗎，,])(?=我|[^，]*$)) )
        | (?: remember | keep[ ]in[ ]mind | (?:don['’]?t|do[ ]not)[ ]forget(?![ ]the\b) | recuerda )
          (?:[ ]that)?[:,]?[ ](?!(?:to|me|that|wh\w+|how|if)\b)
        | [记記]住(?![了吗没嗎])[，,]? )
      (?P<fact>[^\n]{1,1001})
    )""",
    re.I | re.M | re.X,
)
# "I'm vegan, remember that": one sentence, and then the request.
_REQUEST_AT_THE_END = re.compile(
    r"""(?P<fact>(?:(?![.!?][ ])[^\n。！？?]){1,1000}?)
    (?: [,.;!][ ](?:please[ ])?remember[ ](?:that|this)(?:[ ]for[ ](?:later|next[ ]time))?
      | [，,。！]请?[记記]住 | (?:ことを|と|。)覚えておいて(?:ください)? )[.!。！]?""",
    re.I | re.X,
)
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St|vs))(?<!\b(?:Mrs|e\.g|i\.e|etc))(?:[.!?](?=\s|$)|[。！？])"
    r"(?!(?<=[ap]\.m\.) [a-z])"
)
_LIST = re.compile(r"(?:[ ]*(?:[-*•]|\d+[.)、])[ ]?[^\n]+(?:\n|\Z)){2,}")
# After "remember that", these may point at a thing or lead to a task: "bug we had", "it is slow, so skip it".
_MAY_POINT = re.compile(
    r"""(?:this|that|it)(?:[ ]is|[ ]was|['’]s)\b | .*,[ ](?:so|now|can|could)\b
    | (?!(?:I|we|my|our|the|an?|all|last|next|if|when|in|on|for|\w+s)\b)
    (?: (?:[\w-]+[ ]){1,3}(?:we|I|you|that|which|from[ ](?:yesterday|earlier|last))\b | [^,]*,[ ](?:it|can)\b )""",
    re.I | re.X,
)
_COURTESY = re.compile(
    r"\b(?:hey|hi) \w+,|@\w+|\b(?:thanks?|thank you|please|ok(?:ay)?|hi|hello|hey|btw|for future reference)\b"
    r"|谢谢|好的|^/[\w:-]*|^(?-i:\[[A-Z ]+\])|^【\w{1,8}】",  # also a command, and a tag such as [URGENT]
    re.I,
)
# With no model, these two choose the file. A model that comes later may move the entry.
_PERSONAL = re.compile(
    r"\b(?:I|[Mm]y|me|[Ii]ch|[Mm]ein\w*|[Ss]oy|[Mm]i|[Jj]e|[Яя]|[Ii]k|[Ee]u)\b|我(?!们)|私|나는"
)
_THIS_PROJECT = re.compile(
    r"\b(?:this|the|our) (?:repo(?:sitory)?|code ?base)\b|\bthis project\b|(?:这个|本)(?:项目|仓库)", re.I
)


class RememberRequest(NamedTuple):
    """What a user asked to have remembered, and their whole sentence."""

    fact: str
    quote: str
    is_plain: bool = False  # its form is unmistakable, and it is what the message is for

    @property
    def target(self) -> str:
        """Where the fact goes, in the words of a model's reply."""
        if _THIS_PROJECT.search(self.fact):
            return "workspace"
        return "profile" if _PERSONAL.search(self.fact) else "notes"


def requests_in(situation: Situation) -> list[RememberRequest]:
    """Each request in the user's own words. A question, such as "remember that bug?", is not one."""
    said, attached = situation.said, situation.attached
    if said.endswith((":", "：")) and 0 < len(attached) <= _MAX_CHARS and attached[0] not in "[/":
        # In "Remember this:" before a quotation or a block of code, the user points at it themselves.
        found = _REQUEST.fullmatch(f"{_ODD_SPACE.sub(' ', said)} x")
        if found and found["sure"] and found["fact"] == "x":
            return [RememberRequest(attached.strip('"“”'), said, is_plain=True)]
    found = _REQUEST_AT_THE_END.fullmatch(said)
    if found and terms(found["fact"]) and not _find(found["fact"]):
        return [RememberRequest(found["fact"], said, is_plain=not _MAY_POINT.match(found["fact"]))]
    requests = _find(said)
    if requests and _says_more(said, requests):
        return [request._replace(is_plain=False) for request in requests]
    return requests


def _find(said: str) -> list[RememberRequest]:
    # Each odd space becomes one plain one, so positions hold for the words as they were typed.
    text = _ODD_SPACE.sub(" ", said)
    requests: list[RememberRequest] = []
    position = 0
    while len(requests) < _MAX_REQUESTS and (found := _REQUEST.search(text, position)):
        start, is_question = found.start("fact"), False
        if listed := _LIST.match(text, start):
            end = position = listed.end()
        else:
            stop = _SENTENCE_END.search(text, start, found.end())
            end, position = stop.span() if stop else (found.end(), found.end())
            is_question = not found["polite"] and text[:position].endswith(("?", "？", "吗", "嗎"))
        fact = text[start:end].strip()
        if not is_question and len(fact) <= _MAX_CHARS and terms(fact):
            sure = found["sure"] or ""
            is_plain = bool(sure) and not (sure.rstrip().endswith("that") and _MAY_POINT.match(fact))
            requests.append(RememberRequest(fact, said[found.start("quote") : end].strip(), is_plain))
    return requests


def _says_more(said: str, requests: Sequence[RememberRequest]) -> bool:
    for request in requests:
        said = said.replace(request.quote, " ", 1)
    return bool(terms(_COURTESY.sub(" ", said)))
