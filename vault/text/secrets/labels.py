"""Finding the labels that may announce a secret, and the values that stand near each."""

from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from vault.text.secrets import words
from vault.text.secrets.values import CHARACTER, HIDDEN, Value, compiled, is_describing, value_at

SecretKind = Literal["password", "short", "pin", "phrase", "codes", "token", "key", "login"]

# How a value is joined to its label, from most to least firmly.
Joint = Literal[
    "set",  # DB_PASSWORD=x, "password": "x", --password x
    "colon",  # Password: x
    "is",  # the password for the NAS is x
    "beside",  # password x; x is the password
    "near",  # later in the sentence
]

_KINDS: dict[SecretKind, str] = {
    "phrase": words.PHRASE,
    "codes": words.CODES,
    "password": words.PASSWORD,
    "token": words.TOKEN,
    "pin": words.PIN,
    "short": words.SHORT_PASSWORD,
    "key": words.KEY,
    "login": words.LOGIN,
}
_ANY_LABEL = "|".join(_KINDS.values())
_REACH = 120  # characters
_WORDS_IN_REACH = 14
_SPACE = r"[ \t\xa0\u3000]"
_SIGN = r"(?:=>|:=|->|[=:：＝→])"
_NAME_GOES_ON = r"[sS](?=[:=])|(?:[_-][A-Za-z0-9]{1,20}|(?<=[a-z])[A-Z][a-z]{1,20}|\d){0,4}"
_SET = rf"""(?x)
    \\?["'`*\]]{{0,3}} (?:{_SPACE}?:{_SPACE}?(?:str|string|String){_SPACE}(?==))?
        {_SPACE}{{0,20}} (?P<sign>{_SIGN})(?!=) (?:\*\*|__)? (?:-(?=\w))? {_SPACE}{{0,20}}
        (?:(?:[br]|(?:String::from|new\ String|Secret(?:Str|String)?(?:::new)?)\()(?=["']))?
  | ["'] (?:,{_SPACE}?|\s{{1,3}}value=)(?=["']) | ["']?\r?\n\s{{1,20}}value:{_SPACE}
  | ["']?>(?=[^<\n]{{1,200}}</)
"""
_NEXT_LINE = r"\n\s{0,12}(?:[-*] |```\w{0,10}\r?\n)?"
_STEP = (
    rf"(?P<word>{CHARACTER}|[“「«„‘])|(?P<stop>[\n。；！？{HIDDEN}]|\Z)|(?P<is>{words.IS_UNSPACED}|[：＝→—–])"
)
_SAID_AFTER = r"""(?x)(?<!\S)\S{4,100}+[ ]
    (?: (?:is|as|ist|als|est|comme|es|como)[ ](?:[\w'-]{1,20}[ ]){1,3} | \((?:[\w'-]{1,20}[ ]){0,2} )\Z"""


class Label(NamedTuple):
    """A word such as "password", with the rest of the name that it is part of."""

    kind: SecretKind
    word: str  # in lower case
    start: int
    end: int
    before: str  # what leads up to it on its line
    has_suffix: bool  # as `PASSWORD_PROD` has, but also `token_map`
    is_name: bool  # it is written as a variable, a key or an option, not as a word of a sentence

    @property
    def is_english(self) -> bool:
        """Whether the words around it are likely to be English, the one language whose grammar is used here."""
        if self.kind in ("password", "short"):
            return self.word.startswith(("pass", "pw")) and not self.word.startswith(("passwort", "passord"))
        return self.word.isascii()


class Candidate(NamedTuple):
    """A value that may be what a label announces."""

    value: Value
    joint: Joint


def find_labels(text: str, lowered: str) -> Iterator[Label]:
    """The labels that stand for a secret itself, and not for its name, its length or the like."""
    position = 0
    while found := compiled(_ANY_LABEL).search(lowered, position):
        label = _label(text, lowered, *found.span())
        position = found.end() if label else found.start() + 1
        if label:
            yield label


def _label(text: str, lowered: str, start: int, word_end: int) -> Label | None:
    word = lowered[start:word_end]
    is_spaced = word[0] < "\u2000"
    rest = compiled(_NAME_GOES_ON).match(text, word_end) if is_spaced else None
    end = rest.end() if rest else word_end
    if is_spaced and compiled(words.LETTER).match(lowered, end):
        return None
    kind = _kind_of(word)
    before = text[max(start - 40, 0) : start].rpartition("\n")[2]
    runs_on = is_spaced and bool(compiled(words.LETTER).match(before[-1:].lower()))
    if (runs_on and not _may_end_a_word(kind, text[start:end], before)) or _is_about(
        text[word_end:end], kind, before
    ):
        return None
    is_name = runs_on or end > word_end or before[-1:] in ("_", ".") or "_" in word or "-" in word
    return Label(kind, word, start, end, before, end > word_end, is_name)


@cache
def _kind_of(word: str) -> SecretKind:
    return next(kind for kind, pattern in _KINDS.items() if compiled(pattern).fullmatch(word))


def candidates(text: str, label: Label, following: Label | None) -> Iterator[Candidate]:
    """The values near a label, the likeliest first. Those past a `following` label of its kind are that one's."""
    position = label.end
    if sign := compiled(_SET).match(text, position):
        position = sign.end()
        is_in_list = sign[0][1:2] == "," and not compiled(r"""\(["'][\w#.-]*\Z""").search(label.before)
        if not is_in_list and (value := value_at(text, position)):
            is_tight = sign["sign"] in (None, "=") and not sign[0].startswith(" ")
            is_set = is_tight or (
                value.is_quoted and (label.is_name or sign["sign"] != ":" or sign[0][0] in "\"'\\")
            )
            yield Candidate(value, "set" if is_set else "colon")
            if is_set:
                return
    elif compiled(r" (?:-e|--env) \w*\Z").search(label.before):
        return  # `docker run -e DB_PASSWORD image` passes a variable on
    elif text[position : position + 1] == " " and (value := value_at(text, position + 1)):
        is_statement = label.is_name or text[label.start : label.end].isupper()
        is_statement |= label.before.lower().endswith(("with ", "encrypted "))
        if (is_statement and value.is_quoted) or (_is_option(label) and not is_describing(value.text)):
            yield Candidate(value, "set")
    limit = min(position + _REACH, following.end if following and following.kind == label.kind else len(text))
    yield from _in_sentence(text, label, position, limit)
    said = compiled(_SAID_AFTER).search(text, max(label.start - _REACH, 0), label.start)
    if said and (value := value_at(text, said.start())):
        yield Candidate(value, "beside")


def _in_sentence(text: str, label: Label, position: int, limit: int) -> Iterator[Candidate]:
    """The words from `position` to the end of the sentence, each with how it is joined to the label."""
    joint: Joint = "beside" if position == label.end else "near"
    is_subject = True  # as in "the password of the NAS is", and not in "the password policy is"
    if ending := compiled(r"['’]s\b|[*`\"']{1,2}(?=\s)").match(text, position):
        position, joint = ending.end(), "is" if ending[0].endswith("s") else joint
    for count in range(_WORDS_IN_REACH):
        step = compiled(_STEP).search(text, position, limit)
        if not step or step["stop"] is not None:
            if step and (count == 0 or joint == "is"):
                yield from _on_next_line(text, step.start())
            return
        if step["is"] or not (value := value_at(text, step.start())):
            position, joint = step.end(), "is" if is_subject else "near"
            continue
        word = value.text.lower()
        is_link = bool(compiled(rf"{words.IS}|{_SIGN}|-|===?|[|>]-?").fullmatch(word))
        if count == 0 and not is_link:
            if compiled(words.ABOUT).fullmatch(word):
                return
            is_subject = not (label.is_english and word.isalpha()) or bool(compiled(words.OF).fullmatch(word))
        is_attached = step.start() == label.end and label.word < "\u2000"  # as in `password@host`
        if not (is_link or is_attached):
            # A few characters of Chinese between them, as in 密码使用bcrypt, make it a sentence about the label.
            yield Candidate(value, "near" if joint == "beside" and step.start() - position > 3 else joint)
        after = text[value.end : value.end + 2]
        if after in (". ", "; "):
            return
        position = value.end + (after[:1] in (",", ":", ")", "."))
        joint = "is" if is_subject and (is_link or after.rstrip() in (":", "):")) else "near"


def _on_next_line(text: str, position: int) -> Iterator[Candidate]:
    """A value that has the next line to itself, and is not another setting."""
    below = compiled(_NEXT_LINE).match(text, position)
    value = value_at(text, below.end()) if below else None
    if (
        value
        and text[value.end : value.end + 1] in "\r\n"
        and not compiled(r"[\w.-]+[=:][^=]").match(value.text)
    ):
        yield Candidate(value, "beside")


def _may_end_a_word(kind: SecretKind, written: str, before: str) -> bool:
    """`dbPass`, `PGPASSWORD` and `storepass` hold a label; "bypass", "monkey" and "spin" don't."""
    is_camel_case = written[0].isupper() and before[-1].islower()
    is_known = kind == "short" and before.lower().endswith(("store", "key", "db", "admin", "root", "user"))
    return is_camel_case or is_known or (kind in ("password", "token") and len(written) > 3)


def _is_about(rest_of_name: str, kind: SecretKind, before: str) -> bool:
    parts = compiled("[A-Z]?[a-z]+|[A-Z]+").findall(rest_of_name)
    if any(compiled(words.ABOUT).fullmatch(part.lower()) for part in parts):
        return True
    if compiled(r":\d{12}:\Z").search(before):  # Amazon's name for a resource
        return True
    found = compiled(r"([A-Z]?[a-z][a-z0-9]*|[A-Z][A-Z0-9]*)[ _-]?\Z").search(before[-16:])
    first = found[1].lower() if found else ""
    # Such a service has keys that are no credentials, but it has a password too.
    if kind == "password" or (first in ("redis", "s3", "kms", "gpg", "site", "host") and kind != "key"):
        return first == "hashed"
    return bool(compiled(words.HARMLESS).fullmatch(first))


def _is_option(label: Label) -> bool:
    return bool(compiled(r"(?:^|[\s`])--?[a-z-]*\Z").search(label.before))
