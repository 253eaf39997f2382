"""Reading the value that stands at a place in a text, and judging how much it looks like a secret."""

import re
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from vault.text.secrets.words import DESCRIBING

HIDDEN = "\ufffc"  # stands for each character of an earlier mask

# Chinese runs on with no space, so it ends a value. Accented and Cyrillic letters don't.
CHARACTER = r"[^\x00-\x20\x7f-\xa0\u2000-\ufffb]"
_VALUE = rf"""(?x)
    (\\?["'`]) (?P<quoted>[^\n]{{0,400}}?) \1 (?![A-Za-z0-9]) | [“「«„‘] (?P<typeset>[^\n”」»“’]{{1,400}}) [”」»“’]
  | (?P<bare>(?:(?![;&,][A-Za-z_ ]{{2,20}}=|\\[n"]|</|["'],){CHARACTER}){{1,2000}})
"""
_OPENERS = {")": "(", "]": "[", "}": "{", ">": "<"}

_STAND_IN = r"""(?x)
  # variables and templates
    \$(?:[A-Z_][A-Z_0-9]*|[a-z_][A-Za-z_]*|\d)(?![A-Za-z0-9]).* | \$[{(].* | [#%]?\{.*\} | \{\{.* | \?[a-z]+
  | %[\w():]+% | \{\w+\}.* | %\(?\w*\)?s | @\w+@ | [A-Z]+(?:[_.][A-Z]+)+
  | (?=\w*(?:PASS|PWD|SECRET|TOKEN|KEY)(?:WORD)?(?:_|$))[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+(?<!\d\d)
  # placeholders
  | <[^<>]*> | <[\w%]* | \[[^\[\]]*\]? | \([^\W\d]*\)? | [\W_xX0]* | .*(?:\.\.\.|…|\*{3}|x{5}|X{5}).*
  | (?i:(?:.*[\W_])?(?:your|insert|replace|generate|change[_-]?me|placeholder|redacted|dummy)(?:[\W_].*)?)
  # tags and options
  | [:!*&][a-z_]+ | --?[a-z][a-z-]*(?:=.*)?
  # paths, files, places in a stack trace, and addresses
  | (?:~|\.\.?)?/[a-z._-]{2}[a-z0-9._-]*(?:/.*)? | (?:~|\.\.?)/.* | [A-Z]:\\.* | \.[a-z][\w.-]* | id_[a-z]\w*
  | [\w./-]+\.(?:md|txt|json|ya?ml|toml|env|pem|key|p12|jks|kdbx|py|[jt]sx?|sh|conf|ini|xml|com|org|net|io|dev)
  | (?:.*/)?[\w.@-]+\.[a-z]{1,5}(?:\?\w+=\w+)?(?::\d+){1,2} | /@\w+/.*
  | [\w+]+://.* | arn:.* | [\w.+-]+@(?:[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}|\d+(?:\.\d+){3})
"""
_CODE = r"""(?x)
  # calls and indexes
    @?[A-Za-z_$][A-Za-z_]*(?:\d{1,3}[a-z_]*)?(?:(?:\??\.|::|->)[A-Za-z_]\w*)*
        (?:!?[(\[](?:[\w"'$*&:{\[/-].*|[)\]].*)?|<[A-Z].*)
  # attributes, and paths in a store of secrets
  | (?:[A-Z][a-z]+(?=\.[A-Z_]{3})|[a-z_][A-Za-z_]*\d?)(?:(?:\??\.|::|->)[A-Za-z_]+(?:\d[a-z_]+)?)+!?
  | [a-z]+(?:/[a-z][a-z0-9_-]*){2,}
  # variables that are named for what they hold
  | (?:[A-Za-z]+_|[a-z]+(?=[A-Z]))[A-Za-z_]*(?i:pass(?:word)?|pwd?|secret|token|key|hash)[A-Za-z_]{0,8}
  | (?i:pass(?:word)?|secret|token|key)_[a-z_]+
  # pieces of links, expressions and other settings
  | .*\]\(.* | `.* | [bfr]["'].* | \w*[\])][.\[(].* | [A-Za-z_-]{2,}=[^=].*
"""
# Dates, versions, sizes, tickets and the names of algorithms have digits, but are nobody's password.
_TERM = r"""(?xi)
    \d{4}-\d\d(?:-\d\d(?:T[\d:.+Z-]+)?)? | v?\d{1,4}(?:[./:,-]\d{1,4})+\+? | v\d+ | \d+\+
  | \d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:z|[ap]m|utc|[+-]\d\d:?\d\d)?[)\]*_]*
  | \d[\d.,]{0,6}[ -]?(?:[kmgt]i?b?|[mn]?s|[hdx%]|px|min|sec|st|nd|rd|th|(?:bit|byte|char\w*|digit|day|hour)s?)
  | (?:sha|md|base|utf|aes|rsa|argon|o?auth|pbkdf|ed|[hre]s|tls|ssl|saml|pkcs|ipv|wpa|iso|rfc|nist|fido|ec|[xski]
      |scram-sha|hmac-sha|chacha|blake|http|log|u?int)v?[-_.]?\d{1,5}[a-z]{0,2}(?:[-_./][a-z0-9]{1,9}){0,3}
  | [12](?:password|fa)\S* | \S+@[v^~]?\d+(?:\.[\dx]+)+\S* | [\w.-]+/[\w.-]+[#@]\w+
  | (?-i:[A-Z]{2,8}-\d{1,5}) | (?:issue|bug|ticket|incident|order|case|build|pr|mr|pull|room|channel)?[#!]\d+
  | (?:big)?(?:u?int|float)\d\d?\w*
"""
_NAME = r"(?:[^\W\d_]{1,20}\d{0,2}|\d{1,4}|\d[a-z]{1,3})(?:[-_./:' ](?:[^\W\d_]{1,20}\d{0,2}|\d{1,4}))+"
_PIECES = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+"
_UNSPEAKABLE = r"(?i)^[^aeiouy]*$|[^aeiouy]{5}|^.{1,2}$"
_LONG_WITH_DIGITS = (
    r"(?=\w{24})(?:[A-Za-z]*+[0-9]++){2,}[A-Za-z]*|(?=.*\d.*[A-Z])(?:[A-Z0-9]{4,6}-){3,}[A-Z0-9]{4,6}"
)
_HEX = r"(?i)(?:0x)?(?=.*\d)(?=.*[a-f])(?:[0-9a-f]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4})(?::[a-z]{1,4})?"


class Look(IntEnum):
    """What a value looks like, from least to most like a secret."""

    HARMLESS = 0  # a variable, a placeholder, code, a path, a date, or a word such as "required"
    WORD = 1  # sunshine
    NAME = 2  # prod-db-credentials-v2
    NUMBER = 3  # 482913
    MIXED = 4  # hunter2
    STRONG = 5  # Tr0ub4dor&3
    RANDOM = 6  # what a machine made


class Value(NamedTuple):
    """A value and where it stands. Its quotes are inside `start` and `end`, and not in `text`."""

    start: int
    end: int
    text: str
    is_quoted: bool

    def look(self) -> Look:
        """How much it looks like a secret."""
        return look_of(self.text, is_quoted=self.is_quoted)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """A pattern, compiled when first needed: most texts need few of them, and start-up time counts."""
    return re.compile(pattern)


def value_at(text: str, start: int) -> Value | None:
    """The quoted text or the word that starts here, without the sentence's punctuation."""
    if not (found := compiled(_VALUE).match(text, start)):
        return None
    if (bare := found["bare"]) is None:
        inner = found["quoted"] or found["typeset"] or ""
        # Backticks mark code as often as they quote.
        return Value(start, found.end(), inner, text[start] != "`")
    for _ in range(6):
        last = bare[-1:]
        is_unopened = last in _OPENERS and bare.count(last) > bare.count(_OPENERS[last])
        if len(bare) < 2 or bare.endswith("...") or not (last in ".,;:\"'`" or is_unopened):
            break
        bare = bare[:-1]
    return Value(start, start + len(bare), bare.strip("*") if bare[:2] == "**" else bare, False)


def look_of(value: str, *, is_quoted: bool = False) -> Look:
    """How much a value looks like a secret. What is quoted is not code."""
    if len(value) < 4 or HIDDEN in value or value.lower() in DESCRIBING:
        return Look.HARMLESS
    if value.isalpha() and len(value) < 16 and value[1:].islower():
        return Look.WORD
    value = value[:200]
    # Brackets around a path or a count, as in "tests pass (40/40)", don't make it a secret.
    forms = {value, value[1:].removesuffix(")")} if value[0] == "(" else {value}
    if any(compiled(harmless).fullmatch(form) for harmless in (_STAND_IN, _TERM) for form in forms):
        return Look.HARMLESS
    if not is_quoted and compiled(_CODE).fullmatch(value) and (len(value) < 24 or not is_choppy(value)):
        return Look.HARMLESS
    if is_random(value):
        return Look.RANDOM
    if value.rstrip("!?").isalpha():
        return Look.WORD
    if value.replace(" ", "").replace("-", "").isdigit():
        return Look.NUMBER
    if compiled(_NAME).fullmatch(value) or " " in value:
        return Look.NAME
    has_symbol = any(symbol in value for symbol in "!@#$%^&*")
    is_strong = has_symbol and len(value) >= 8 and any(map(str.isdigit, value)) and value.lower() != value
    return Look.STRONG if is_strong else Look.MIXED


def is_random(value: str) -> bool:
    """Whether a value is long, and made of something other than words."""
    if len(value) < 16 or not value.isascii() or " " in value:
        return False
    if compiled(_HEX).fullmatch(value) or compiled(_LONG_WITH_DIGITS).fullmatch(value):
        return True
    if "(" in value or "[" in value:
        return False
    if not compiled(r"(?=[0-9]*[A-Za-z])[A-Za-z0-9]{10}").search(value):
        return is_choppy(value) and bool(compiled("[a-z][A-Z].*[a-z][A-Z]").search(value))
    pieces = compiled(_PIECES).findall(value)
    in_words = sum(len(piece) for piece in pieces if not compiled(_UNSPEAKABLE).search(piece))
    rare_letters = len(compiled("(?i)[jqvxz]").findall(value))
    return is_choppy(value) or in_words < 0.5 * len("".join(pieces)) or rare_letters > len(value) / 7


def is_choppy(value: str) -> bool:
    """Whether a value often turns between upper case, lower case and digits.

    Random characters do so at about every second one, and names in code at every fifth.
    """
    pieces = compiled(_PIECES).findall(value)
    return len(pieces) > 0.37 * len("".join(pieces))


def is_state(word: str) -> bool:
    """Whether a word names the state of a secret, as "expired", "none" and "case-sensitive" do."""
    last = compiled(r"[-/]").split(word.lower().rstrip("!?"))[-1]
    return last in DESCRIBING or last.endswith(("ed", "ive", "able", "ible", "less", "ional", "ific"))


def is_describing(word: str) -> bool:
    """Whether a word may be said of a secret. This takes in some nouns, so it is for use in a sentence."""
    return is_state(word) or word.lower().endswith(
        ("ing", "ly", "al", "ic", "ary", "ory", "ous", "ent", "ete")
    )
