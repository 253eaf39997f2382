"""Words that steer a conversation without naming its subject."""

import re
from collections.abc import Iterable

from vault.text.tokens import FILLER_WORDS, is_unspaced, terms

# Unlike filler, these are still searched for: "Go" may be the language and "show" a noun.
_LIGHT = frozenset(
    terms(
        """
        find get give show tell explain suggest recommend help make take want need know think see look say
        mean like try use work go come keep carry continue proceed retry redo resume start stop wait finish
        done next back still really actually maybe right wrong correct exactly perfect awesome excellent
        agreed understood got sound seem sense sorry welcome cheers appreciate lot bit well way thing stuff
        idea time write wrote one two lgtm thx ty np pls lol haha wow oops huh um nah yup never mind
        nevermind worries morning afternoon evening night goodbye later
        继续 可以 行 明白 知道 收到 没问题 再试
        一下 一次 重来 开始 停 等 错 早上 晚安 再见 辛苦 麻烦 帮 哈 多 样 来
        """
    )
)
_REQUEST = re.compile(r"\b([a-z]+) (?:me|us) (?:an?|some) ", re.IGNORECASE)
_REQUEST_REACH = 400
_IDLE_CHARACTERS = frozenset(filter(is_unspaced, _LIGHT | FILLER_WORDS))
# In a statement these are content. In a query they only say when, which the dates take care of.
_INCIDENTAL = _LIGHT | frozenset(
    terms("today tonight tomorrow yesterday happen 今天 今晚 明天 明晚 后天 昨天 前天")
)
_INCIDENTAL_CHARACTERS = frozenset(filter(is_unspaced, _INCIDENTAL | FILLER_WORDS))


def is_light(term: str) -> bool:
    """Whether a term is as likely to phrase a request as to be what it is about."""
    return term in _LIGHT or _IDLE_CHARACTERS.issuperset(term)


def is_incidental(term: str) -> bool:
    """Whether a query's term is light, or only says when."""
    return term in _INCIDENTAL or _INCIDENTAL_CHARACTERS.issuperset(term)


def request_verbs(message: str) -> set[str]:
    """The terms that a message uses only to ask for something, as "order me some lunch" does "order"."""
    return set(terms(" ".join(_REQUEST.findall(message[:_REQUEST_REACH])))) - _INCIDENTAL


def is_small_talk(query_terms: Iterable[str]) -> bool:
    """Whether a message, such as "thanks, go on", is about nothing that could be remembered."""
    return all(map(is_light, query_terms))
