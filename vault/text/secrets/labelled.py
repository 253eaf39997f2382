"""Judging whether a value near a label is the secret that the label announces."""

from collections.abc import Callable
from itertools import zip_longest

from vault.text.secrets import words
from vault.text.secrets.labels import Candidate, Label, SecretKind, candidates, find_labels
from vault.text.secrets.shapes import Found, only_identifies
from vault.text.secrets.values import Look, Value, compiled, is_describing, is_state, look_of, value_at

_Span = tuple[int, int]

_CLAUSE_ENDS = r"[ \t]*(?:[\r\n,;#(|)}<\"'`，。（]|\\n|[.!](?!\S)|\Z)"
_MORE_WORDS = r"(?:[ ][^\s.,;:=()|\ufffc]{1,30}){1,7}(?=[ \t]*(?:[\r\n.,;(]|\Z))"
_REST_OF_PHRASE = r"(?m)(?: \w{1,30}){1,12}\r?$"
_MORE_DIGITS = r"(?:[ -]\d{2,6}\b){0,8}"
_UNIT = r" ?(?:char|digit|bit|byte|day|sec|min|hour|time|iter|round|位|个|次|天|秒|文字|桁|자)"
_SEED_WORDS = r"[a-z]{3,8}(?:,? [a-z]{3,8}\b){11,23}"
_CODE_LIST = r"(?:[ ,;\n]{1,3}(?=[a-zA-Z-]{0,12}\d)[A-Za-z0-9-]{4,24}\b){0,40}"
_NAMES_A_SECRET = r"\b(?:kubectl|oc|docker|gh) (?:[\w-]+ ){0,3}\Z"  # `kubectl describe secret NAME`
# An hour is no user's name, nor is the rest of the time their password.
_USER_AND = r"(?!(?:[\d-]{10}T)?\d\d?:\d\d)[\w.@\\-]{1,60}(?: ?/ ?|:|, )(?=\S)"


def by_label(text: str, lowered: str) -> Found:
    """The secrets that a label announces."""
    labels = list(find_labels(text, lowered))
    for label, following in zip_longest(labels, labels[1:]):
        judge, name = _JUDGES[label.kind]
        # Such labels are common words, and all that they announce has a digit.
        if label.kind == "login" and not compiled(r"\d").search(
            text, max(label.start - 40, 0), label.end + 160
        ):
            continue
        is_found = False
        for value, joint in candidates(text, label, following):
            if span := judge(text, label, Candidate(value, "near" if is_found else joint)):
                is_found = True
                yield *span, name


def _password(text: str, label: Label, found: Candidate) -> _Span | None:
    value, joint = found
    look = value.look()
    is_line = joint == "set" and label.word.endswith("phrase")  # `wpa_passphrase=` takes the rest of its line
    if (
        is_line
        and not value.is_quoted
        and look
        and (more := compiled(_REST_OF_PHRASE).match(text, value.end))
    ):
        return value.start, more.end()
    if joint == "colon" and not value.is_quoted and (phrase := _passphrase(text, label, value)):
        return phrase
    if look == Look.NUMBER:
        return _number(text, value) if joint in ("set", "colon", "is") or len(value.text) >= 6 else None
    if joint == "near":
        is_secret = look >= Look.STRONG and not only_identifies(text, value.start, label.end)
    elif look >= Look.MIXED:
        is_secret = joint != "beside" or (len(value.text) >= 6 and _has_digit(value))
    else:
        is_secret = bool(look) and _is_plain_password(text, label, found)
    return (value.start, value.end) if is_secret else None


def _is_plain_password(text: str, label: Label, found: Candidate) -> bool:
    """Whether a word, or a few joined words, is a password and not something said of one."""
    value, joint = found
    after = text[value.end : value.end + 12]
    if value.is_quoted and joint != "beside":
        is_sentence = " " in value.text and compiled(rf"(?i){words.PASSWORD}|\?$").search(value.text)
        return not is_sentence and not compiled(rf"(?i){words.PASSWORD}").fullmatch(value.text)
    if _has_digit(value):
        return (
            joint != "beside" or value.text.lower() != value.text or bool(compiled(_CLAUSE_ENDS).match(after))
        )
    if label.has_suffix and not text[label.start : label.end].isupper():
        return False
    if joint == "set":
        return not after.startswith((")", ","))  # an argument of a call
    if "_" in value.text and "=" in text[label.end : value.start]:
        return False  # a variable
    if joint == "is" and "_" in value.text and text[label.end : value.start].endswith(": "):
        return not is_state(value.text) and bool(compiled(_CLAUSE_ENDS).match(after))
    if joint == "beside" or is_state(value.text) or not value.text.isascii():
        return False
    if joint == "colon":
        goes_on = compiled(r" (?:for|on|at|and|user)\b").match(after) and not value.text.endswith("s")
        return bool(goes_on or compiled(_CLAUSE_ENDS).match(after)) and not after.startswith((")", ";"))
    # Only in English can a plain word after "is" be told from an adjective; in Chinese, Latin letters stand out.
    is_english = label.is_english and text[label.end : value.start].endswith(
        ("is ", "was ", "'s ", "now ", ": ", "= ")
    )
    can_tell = (
        (is_english and not is_describing(value.text)) or label.word > "\u2000" or text[value.start] == "`"
    )
    return can_tell and len(value.text) >= 6 and bool(compiled(_CLAUSE_ENDS).match(after))


def _passphrase(text: str, label: Label, first: Value) -> _Span | None:
    """Several words after a colon, unless they are a sentence about the password."""
    if not (first.text.isalpha() and (more := compiled(_MORE_WORDS).match(text, first.end))):
        return None
    phrase = [first.text, *more[0].split()]
    if first.text.lower() != "my" and is_describing(first.text):
        return None
    is_plain = len(phrase) >= 3 and all(word.isascii() and word.islower() for word in phrase)
    is_secret = (
        any(
            look_of(word) >= Look.STRONG or (look_of(word) == Look.MIXED and word[-1] == "!")
            for word in phrase
        )
        or (label.word.endswith("phrase") and len(phrase) >= 4 and not first.text.endswith("s"))
        or (label.word.startswith("password") and is_plain and not any(map(is_describing, phrase[1:])))
    )
    return (first.start, more.end()) if is_secret else None


def _short_password(text: str, label: Label, found: Candidate) -> _Span | None:
    """A word such as "pass" needs a likelier value, unless it is part of a name such as `DB_PASS`."""
    value, joint = found
    follows_user = compiled(r"(?i)\b(?:user(?:name)?|login) ?[:=]").search(
        text, max(label.start - 60, 0), label.start
    )
    if (label.is_name or value.is_quoted or follows_user) and joint in ("set", "colon"):
        return _password(text, label, found)
    is_likely = value.look() >= Look.MIXED or (value.look() >= Look.NAME and len(value.text) >= 6)
    if label.word == "pass" and joint == "is" and value.look() < Look.STRONG:
        return None
    return _password(text, label, found) if is_likely and _has_digit(value) else None


def _pin(text: str, label: Label, found: Candidate) -> _Span | None:
    value, joint = found
    # "Pin 1234" may be an order or a socket's leg; after "card" or "SIM" it is neither.
    is_noun = text[label.start : label.end] == "PIN" or compiled(r"(?i)(?:card|sim|bank|phone) $").search(
        label.before
    )
    is_verb = label.word == "pin" and not is_noun and joint in ("beside", "near")
    digits = r"\d{3,4}" if label.word.startswith("cv") else r"\d{4,8}#?"
    if is_verb or joint == "near" or not compiled(digits).fullmatch(value.text):
        return None
    return _number(text, value)


def _seed_phrase(text: str, _label: Label, found: Candidate) -> _Span | None:
    start = found.value.start + (text[found.value.start] in "\"'`")
    phrase = compiled(_SEED_WORDS).match(text, start)
    is_prose = phrase and compiled(r"\b(?:the|and|for|with|are|not|was|from)\b").search(phrase[0])
    return phrase.span() if phrase and not is_prose else None


def _codes(text: str, _label: Label, found: Candidate) -> _Span | None:
    value, joint = found
    more = compiled(_CODE_LIST).match(text, value.end)
    is_code = joint != "near" and _has_digit(value) and value.look()
    return (value.start, more.end()) if is_code and more and more.end() - value.start >= 8 else None


def _token(text: str, label: Label, found: Candidate) -> _Span | None:
    value, joint = found
    look = value.look()
    if compiled(_NAMES_A_SECRET).search(label.before) and look < Look.RANDOM:
        return None
    if look == Look.RANDOM or joint == "near":
        return _key(text, label, found)
    if look >= Look.MIXED:
        least = 8 if joint != "beside" or label.word == "bearer" or look == Look.STRONG else 12
        is_secret = (
            len(value.text) >= least and _has_digit(value) and not compiled(r"[\w-]+=[^=]").match(value.text)
        )
    elif look == Look.NUMBER:
        is_secret = len(value.text) >= 12
    elif look == Look.NAME and joint != "beside" and _is_capitalised_with_digits(value):
        is_secret = len(value.text) >= 8
    else:
        # A Kubernetes secret has a name, and a parser's token is a word; `JWT_SECRET=` and `api_key:` are neither.
        is_credential = label.is_name and (
            joint == "set" or (joint == "colon" and ("key" in label.word or label.before.endswith("_")))
        )
        if joint == "colon" and not value.is_quoted and value.text[:1].isupper():
            return None  # a type
        is_long = len(value.text) >= (8 if is_credential else 20) and (is_credential or look == Look.WORD)
        is_secret = (
            bool(look) and is_long and " " not in value.text and _is_plain_password(text, label, found)
        )
    return (value.start, value.end) if is_secret else None


def _key(text: str, label: Label, found: Candidate) -> _Span | None:
    value, joint = found
    look, distance = value.look(), value.start - label.end
    if label.kind == "key" and label.word != "key" and joint == "near":
        return None
    if label.word in ("session", "sid") and not (label.is_name or joint == "set"):
        return None
    if label.word.startswith(("key", "signing")) and compiled("(?:0x)?[0-9A-F]{16}|[0-9A-F]{40}").fullmatch(
        value.text
    ):
        return None  # the id of a GPG key
    if joint == "near" and compiled(r" (?:in|by|at|since|from) `?[0-9a-f]{40}\b").search(
        text, label.end, value.end
    ):
        return None  # a commit
    in_query = label.before.endswith(("?", "&")) and look >= Look.MIXED and len(value.text) >= 12
    is_random = look == Look.RANDOM and (joint != "near" or distance < 60)
    if (in_query or is_random) and not only_identifies(text, value.start, min(label.end, value.start)):
        return value.start, value.end
    return None


def _login(text: str, label: Label, found: Candidate) -> _Span | None:
    """A user's name with a password after it, as in `admin / x` or `admin:x`."""
    start = found.value.start
    if pair := compiled(_USER_AND).match(text, start):
        second = value_at(text, pair.end())
        if second and _has_digit(second) and len(second.text) >= 6 and "/" not in second.text:
            is_mixed_name = second.look() == Look.NAME and _is_capitalised_with_digits(second)
            if is_mixed_name or second.look() in (Look.MIXED, Look.STRONG):
                return second.start, second.end
    if (
        label.word.startswith(("cred", "login"))
        and found.joint != "near"
        and found.value.look() == Look.RANDOM
    ):
        return _key(text, label, found)
    return (start, found.value.end) if not pair and found.value.look() == Look.STRONG else None


def _number(text: str, value: Value) -> _Span | None:
    more = compiled(_MORE_DIGITS).match(text, value.end)
    return (value.start, more.end()) if more and not compiled(_UNIT).match(text, more.end()) else None


def _is_capitalised_with_digits(value: Value) -> bool:
    """As `Blue-Heron-7` is, and the names that programs are given are not."""
    return _has_digit(value) and not (value.text.islower() or value.text.isupper() or " " in value.text)


def _has_digit(value: Value) -> bool:
    return any(map(str.isdigit, value.text))


_JUDGES: dict[SecretKind, tuple[Callable[[str, Label, Candidate], _Span | None], str]] = {
    "password": (_password, "a password"),
    "short": (_short_password, "a password"),
    "login": (_login, "a password"),
    "pin": (_pin, "a PIN"),
    "phrase": (_seed_phrase, "a recovery phrase"),
    "codes": (_codes, "a recovery code"),
    "token": (_token, "a token"),
    "key": (_key, "an API key"),
}
