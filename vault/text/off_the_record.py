"""Telling whether a message opens by asking not to be saved.

This goes by form, since asking a model would already send the message away.
"""

import re

OPENING_CHARS = 200
# The request may follow two short clauses, as in "Hey, quick one, off the record".
_LEAD = r"""(?P<lead>(?:[^\n,.:;!?，。：！]{1,32}(?:[,.:;!?–—-][ ]|[，。：！])){1,2}?)??
    (?:@\S+[ ]|[^\w"“`]){0,8}"""
_FILLER = (
    r"(?:(?:ok(?:ay)?|so|hey|hi|btw|but|and|please|pls|just|strictly|totally|bitte|por[ ]favor)[ ]){0,3}"
)
_NOT = r"""(?: do[ ]not | don['’]?t | no[ ]need[ ]to | (?:can|could|would)[ ]you[ ](?:please[ ])?not
    | I[ ](?:do[ ]not|don['’]?t)[ ]want[ ]you[ ]to
    | I(?:['’]d|[ ]would)[ ](?:rather|prefer)[ ]you[ ](?:didn['’]?t|not)
    | never | (?:let['’]?s|you[ ](?:need|should|must))[ ]not )"""
_THIS = r"""(?: (?:(?:any(?:thing)?|none)[ ](?:of|from)[ ])?
    (?: this | the[ ](?:following|next) | what[ ]follows | what[ ]I['’\w ]{0,20}?(?:say|tell[ ]you) )
    (?:[ ](?:next[ ])?(?:one|message|turn|conversation|chat|question|part|bit))? )"""
_REMEMBER = r"(?:remember|memori[sz]e|retain|(?:make|take|keep)[ ](?:a[ ])?(?:notes?|record)[ ]of)"
_SAVE = rf"(?:{_REMEMBER}|save|store|record|log|keep|note)(?:[ ](?:or|and)[ ]\w+)?"
_MEMORY = r"(?:(?:your[ ])?(?:long-term[ ])?memory|your[ ]notes)"
_END = r"(?=\s*(?:[,.:;!?)\]\n—–-](?!\w)|[，。：！、]|$|(?:please|but|anywhere|I)\b))"
# "It", or no object, is as often about a file. A colon shows that what follows is meant.
_ENGLISH = rf"""
    (?:(?:this(?:[ ]one)?(?:[ ]is|['’]s|[ ]stays)|keep[ ](?:this|it)|(?:let['’]?s|can[ ]we)[ ]go)[ ](?:\w+ly[ ])?)?
        (?: off[ -](?:the[ -])?record\b | not[ ]for[ ](?:the[ ]record|{_MEMORY})\b
          | not[ ]to[ ]be[ ](?:saved|stored|remembered|recorded){_END}
          | (?:private|confidential|personal|sensitive)\W{{1,3}}{_FILLER}{_NOT}[ ]{_SAVE}(?:[ ]it)?{_END}
          | between[ ](?:us|you[ ]and[ ]me){_END} )
  | {_NOT}[ ](?: {_SAVE}[ ]{_THIS}{_END} | {_REMEMBER}[ ](?:it|that){_END} | {_SAVE}(?:[ ]it|[ ]that)?(?=:\s)
        | (?(lead)(?!)|(?:save|store|record)[ ](?:it|that){_END}) | write[ ]{_THIS}[ ]down{_END}
        | \w+[ ](?:{_THIS}[ ](?:in|into|to)[ ]{_MEMORY}|(?:it|that)[ ](?:in|into|to)[ ]your[ ]memory)\b )
  | (?:keep|leave)[ ](?:{_THIS}|it)[ ]out[ ]of[ ]{_MEMORY}\b
  | forget[ ]{_THIS}[ ](?:right[ ])?(?:after|once|when)
"""
_OTHER_LANGUAGES = rf"""(?:
    (?:[这這](?:[个個条段句]话?|些|件事)?|以下内容)?请?(?:不要|别|別|不用|请勿)
        (?:把[这這]\w{{0,3}})?(?:[记記](?:住|录|錄|下来?)?|保存|存)(?:[到进]记忆里?)?
        (?:[这這](?:[个個条段句次]|些|件事)?(?:话|消息|对话)?|以下内容|下面的?(?:话|内容))?(?=[\s，,。：:！!]|$)
  | (?:ここだけの話|オフレコ) | (?:これ[はを]|この話[はを])?(?:記録|記憶|保存)しないで(?:ください)?{_END}
  | (?:이건[ ]|이거[ ])?(?:기억|저장|기록)하지[ ]?(?:마|말아)\w{{0,3}}{_END}
  | (?:это[ ])?не[ ](?:для[ ](?:протокола|записи)|(?:запоминай|сохраняй|записывай)(?:те)?(?:[ ]это)?{_END})
  | (?:das[ ])?(?:bitte[ ])?nicht[ ](?:speichern|merken){_END}
  | (?:speichere?|merke?[ ]dir)[ ](?:das|dies|folgendes)[ ](?:bitte[ ])?nicht\b
  | (?:ne[ ]|n['’])(?:enregistre|retiens|mémorise|sauvegarde|note)z?[ ]pas[ ](?:ça|ceci|cela){_END}
  | (?:no|não|non)[ ](?:guard|recuerd|memori[zc]|salv|lembr|ricord|registr)\w{{1,5}}
        [ ](?:esto|d?is[st]o|questo){_END}
  | fuera[ ]de[ ]registro | extraoficialmente
)"""
_REQUEST = re.compile(rf"{_LEAD} {_FILLER} (?:{_ENGLISH} | {_OTHER_LANGUAGES})", re.I | re.X)


def asks_not_to_be_saved(said: str) -> bool:
    """Whether the user's own words open with such a request."""
    return _REQUEST.match(re.sub(r"[^\S\n]+", " ", said[:OPENING_CHARS])) is not None
