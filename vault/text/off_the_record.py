"""The few forms of "off the record" that hold with no model, since asking one would send the message away.

Any other wording is for the learning model to judge.
"""

import re
from typing import Literal

# What the user wants kept out: this turn, all from here on, the whole session, or nothing any more.
Secrecy = Literal["", "turn", "onward", "session", "over"]

OPENING_CHARS = 200
_CLAUSE = (
    r"(?:^|(?<=[,.:;!?–—-] )|(?<=[\n，。：；！？】])|(?<=[一-鿿][,:!?]))(?:[@/]\S+ |[^\w\"“`]){0,8}"
    r"(?:(?:ok|but|and|please|bitte|por favor) )*"
)
_END = r"(?=\s*(?:[,.:;!)\n—–，。：！、]|- |-$|$|please\b))"
_DONT = r"(?:do not|don['’]?t|I (?:do not|don['’]?t) want you to)"
# In code a session is as often a user's, so what follows that word must not go on about it.
_TALK = r"(?:this|our) (?:whole |entire )?(?:conversation|chat|session(?!,))"
_OUT = rf"(?:off the record\b|off[ -](?:the-)?record{_END}|out of your memory\b)"
_FORMS: dict[Secrecy, tuple[str, ...]] = {
    "over": (
        rf"(?:(?:we are|we['’]re|let['’]?s go|go) )?(?:back on the record|on the record again){_END}",
        rf"you (?:can|may) (?:save|remember) (?:this |things |{_TALK} )?again{_END}",
        rf"(?:you (?:can|may) )?start (?:saving|remembering) again{_END}",
        rf"(?:可以)?(?:恢复|恢復)[记記][录錄]了?{_END}",
    ),
    "session": (
        rf"{_DONT} (?:save|store|record|remember) (?:(?:anything|any) (?:of|from|in) )?{_TALK}{_END}",
        rf"(?:keep {_TALK}|{_TALK} (?:is|stays)) {_OUT}",
        rf"请?(?:不要|别|別)(?:[记記][住录錄]?|保存)[这這本](?:个|個|次|段)(?:对话|對話|聊天){_END}",
        rf"[这這本](?:个|個|次|段)(?:对话|對話|聊天)请?(?:不要|别|別)(?:[记記][住录錄]?|保存){_END}",
        r"この会話[はを](?:記録|記憶|保存)しないで|이 대화[는를]? (?:기억|저장|기록)하지 ?(?:마|말아)",
        rf"speichere? (?:dieses Gespräch|diese Unterhaltung|diesen Chat) (?:bitte )?nicht{_END}",
        rf"n['’]enregistrez? pas cette conversation{_END}|не (?:запоминай|сохраняй) этот (?:разговор|чат){_END}",
        rf"(?:no guardes|não (?:salve|guarde)|non salvare) (?:esta|essa|questa) conversa(?:ción|zione)?{_END}",
    ),
    "onward": (
        rf"(?:let['’]?s go|from (?:now|here) on,?(?: we['’]re| we are| everything is)?) {_OUT}",
        rf"(?:stop (?:saving|recording)|{_DONT} save the rest of) {_TALK}{_END}",
    ),
    "turn": (
        rf"(?:this (?:one )?(?:is|stays) |keep this )?(?:strictly )?{_OUT}",
        rf"{_DONT} (?:remember|memori[sz]e) this(?: one| message)?{_END}",
        # "Don't save this, revert it" is about a file, so after a comma the user must go on about themselves.
        rf"{_DONT} save this(?: one| message)?(?=[.!]|$|, it(?:['’]s| is) (?:private|personal))",
        rf"{_DONT} (?:save|store|record) this(?: one| message)?(?= ?[:\n—–]| -|,? (?:but|I|my)\b)",
        rf"(?:this is )?(?:private|confidential)\W{{1,3}}(?:please )?{_DONT} (?:save|store)(?: it| this)?{_END}",
        rf"(?:[这這][个個条]?)?请?(?:不要|别|別)[记記](?:住|下来?)?(?:[这這][个個条段句]话?)?{_END}",
        r"请?(?:不要|别|別)(?:[记記][录錄]|保存)(?:[这這][个個条段句]话?)?[:：]",
        r"ここだけの話|オフレコ|(?:これ[はを])?(?:記録|記憶)しないで",
        r"(?:이건 |이거 )?(?:기억|기록)하지 ?(?:마|말아)",
        rf"не для протокола|не запоминай(?:те)?(?: это)?{_END}",
        rf"(?:das )?(?:bitte )?nicht (?:merken{_END}|speichern:)|merke? dir das (?:bitte )?nicht{_END}",
        rf"ne (?:retiens|mémorise) pas (?:ça|ceci|cela){_END}|fuera de registro|extraoficialmente",
        rf"(?:no (?:guardes|recuerdes)|não (?:guarde|memorize)) (?:esto|is[st]o){_END}",
        rf"non (?:ricordare|memorizzare) questo{_END}",
    ),
}
_ASKED = re.compile(
    _CLAUSE + "(?:" + "|".join(f"(?P<{name}>{'|'.join(forms)})" for name, forms in _FORMS.items()) + ")", re.I
)
_STRONGEST_FIRST: tuple[Secrecy, ...] = ("session", "onward", "turn", "over")


def secrecy_in(said: str) -> Secrecy:
    """What the user's own words ask, in a clause near the start of a paragraph or at the very end."""
    asked = set()
    paragraphs = said.replace("\xa0", " ").split("\n\n")
    for text in paragraphs:
        last = max(len(text) - OPENING_CHARS // 2, 0) if text is paragraphs[-1] else len(text)
        # The window runs on past the opening, so that its edge is not taken for the end of a clause.
        opening = (
            found for found in _ASKED.finditer(text, 0, 2 * OPENING_CHARS) if found.start() < OPENING_CHARS
        )
        closing = _ASKED.finditer(text, last) if len(text) > OPENING_CHARS else ()
        asked |= {found.lastgroup for found in (*opening, *closing)}
    return next((secrecy for secrecy in _STRONGEST_FIRST if secrecy in asked), "")
