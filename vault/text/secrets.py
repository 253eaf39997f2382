"""Spotting secrets, so that they are refused by `add` and masked on the way to any model.

A secret is known by its own shape, or by a label before it. The looser the label, the more the value
must look like a password, because "the password is in the safe" is just what people should store.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from vault.errors import InvalidInput

MASK = "[secret hidden]"

_KEY_SHAPES = r"""
    sk-(?:[a-z]{1,10}-){0,2}(?=[\w-]{0,40}?[A-Za-z0-9]{12})[\w-]{16,} | [sr]k_(?:live|test)_\w{12,} | whsec_\w{20,}
  | gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{16,} | xox[abeprs]-[\w-]{10,} | xapp-[\w-]{16,}
  | (?:AKIA|ASIA)[0-9A-Z]{16} | LTAI\w{12,} | AIza[\w-]{30,} | ya29\.[\w-]{20,} | AGE-SECRET-KEY-\w{20,}
  | (?:hf|npm|gsk|r8)_[A-Za-z0-9]{30,} | (?:pypi-Ag|xai-|pplx-|tvly-)[\w-]{28,} | dop_v1_\w{40,}
  | SG\.[\w-]{16,}\.[\w-]{16,} | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,} | (?:bot)?\d{8,10}:AA[\w-]{30,}
  | hooks\.slack\.com/services/[\w/]{20,} | discord(?:app)?\.com/api/webhooks/[\w/-]{20,}
"""
_KEY_BLOCK = r"-----BEGIN[A-Z0-9 ]{0,30} PRIVATE KEY(?: BLOCK)?-----(?:.*?-----END[A-Z0-9 ]{0,50}-----|.*)"
_PASSWORD = r"(?:pass(?:word|wd|phrase|code)|密码|密碼|口令)"
_SHORT_FOR_PASSWORD = r"(?<![a-z])(?:pwd?|pass)"
_TOKEN = r"(?:(?:api|access|secret|private|license|auth|account)[ _-]?key|_key|token|secret|密钥|秘钥|令牌)"
_SPACE = r"[ \t\xa0\u3000]"
_QUALIFIER = r"(?:_[a-z_]{1,30}| ?\([^()\n]{1,30}\)| (?:for|to|of) [\w .'-]{1,40}?)?"
_ASSIGNED = rf"""["'*`]{{0,2}}{_SPACE}{{0,8}}(?:=>|:=|[:=：])\*{{0,2}}{_SPACE}{{0,8}}"""
_SAID = (
    rf"(?:(?:'s|{_SPACE}is|{_SPACE}was)(?: now)?:?{_SPACE}|{_SPACE}?(?:是|为|改成了?|改为)[:：]?{_SPACE}?)"
)
_BESIDE = rf"(?:{_SPACE}{{1,3}}|[:：]?{_SPACE}{{0,3}}\r?\n[ \t]{{0,8}}(?:[-*] )?|(?<=[\u3400-\u9fff]))"
# Chinese runs on with no space, so it ends a value. Accented and Cyrillic letters don't.
_VALUE = r"""(?P<secret>"[^"\n]{1,200}"|'[^'\n]{1,200}'|`[^`\n]{1,200}`|[!-~\xa1-\u1fff]{1,500})"""
_COMMANDS = (
    r"(?:\b(?:mysql\w*|mariadb)\b[^\n]{0,100}? -p|\bsshpass -p ?|\bcurl\b[^\n]{0,200}? -u ?[^\s:]{1,50}:)"
)

# What people write where a secret could stand, to say where it is kept.
_REFERENCE = r"""["'`]?(?:
    (?-i:\$[A-Z][A-Z_0-9]*|[A-Z]+(?:_[A-Z0-9]+)+) | \$[{(].* | <[\w -]+> | \{+[\w .]+\}+ | \[[\w -]+\] | %\w+%
  | (?-i:(?:~|\.\.?)?/[a-z._-]+(?:/[\w./-]*)?|~/.*) | \w+://.* | [*.x=]+
  | os\.environ.* | process\.env.* | \.env\S* | id_\w+
  | 1password | lastpass | keepass\w* | (?:bit|vault)warden | dashlane | keychain
  | in|on|at|see|the|an?|use[sd]?|ask|not?|none|null|true|false|yes|str|string|same|stored|kept|saved|from|written
  | required|optional|never|always|must|should|set|rotated?|changed?|managed|click|reset|printed|under|behind|hashed
  | password|strong|secret|different|incorrect|invalid
)["'`]?[.,;:)]?"""
_MORE_WORDS = re.compile(r"(?:[ ][^\s.,;:=]{1,30}){1,7}(?=[ \t]*(?:$|[.,;]))", re.M)
_LABEL_WORDS = re.compile(r"\w+")


class Secret(NamedTuple):
    """Where a secret is in a text, and what it looks like."""

    start: int
    end: int
    kind: str


class _Rule(NamedTuple):
    kind: str
    hint: str  # a text without this can't match, which spares most texts the cost of compiling the rest
    pattern: str
    accepts: Callable[[str], bool] | None = None
    flags: int = re.I


def find_secrets(text: str) -> list[Secret]:
    """The secrets in `text`, in order and not overlapping."""
    found: list[Secret] = []
    for secret in sorted(
        [*_candidates(text), *_in_tables(text)], key=lambda secret: (secret.start, -secret.end)
    ):
        if found and secret.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(found[-1].end, secret.end))
        else:
            found.append(secret)
    return found


def mask(text: str) -> str:
    """`text` with every secret replaced by `MASK`."""
    pieces = []
    done = 0
    for secret in find_secrets(text):
        pieces += [text[done : secret.start], MASK]
        done = secret.end
    return "".join(pieces) + text[done:]


def masked(data: Any) -> Any:
    """JSON-like data with every string in it masked."""
    if isinstance(data, dict):
        return {key: masked(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [masked(item) for item in data]
    return mask(data) if isinstance(data, str) else data


def unmask(edited: str, original: str) -> str:
    """An edit that was made on the masked text, with the original's secrets back in their places.

    Refused if a secret could end up in another's place, or where it would no longer be recognised.
    """
    secrets = [original[s.start : s.end] for s in find_secrets(original)] if MASK in edited else []
    if not secrets:
        return edited
    pieces = edited.split(MASK)
    if len(pieces) == len(secrets) + 1 and (len(secrets) == 1 or _labels(edited) == _labels(mask(original))):
        restored = "".join(piece + secret for piece, secret in zip(pieces, [*secrets, ""], strict=True))
        if mask(restored) == mask(edited):
            return restored
    raise InvalidInput(
        f"That would lose, move or expose the text behind {MASK!r}: make this edit in the file."
    )


def refuse_secrets(text: str, *, already_in: str = "") -> None:
    """Raise `InvalidInput` if `text` holds a secret that `already_in` does not."""
    for secret in find_secrets(text):
        if text[secret.start : secret.end] not in already_in:
            raise InvalidInput(
                f"That looks like {secret.kind}, and memories are plain text that models read. "
                "Store where the secret is kept instead, or type it into the file yourself."
            )


def _labels(text: str) -> list[list[str]]:
    return [_LABEL_WORDS.findall(piece.rpartition("\n")[2])[-3:] for piece in text.split(MASK)[:-1]]


def _is_anything(_value: str) -> bool:
    return True


def _is_no_word(value: str) -> bool:
    return len(value) >= 4 and not _compiled(r"[^\W\d_][a-z]*(?:['-][a-z]+)*|[A-Z]+", 0).fullmatch(value)


def _is_password_like(value: str) -> bool:
    return len(value) >= 6 and any(map(str.isdigit, value)) and not _is_name(value)


def _is_token_like(value: str) -> bool:
    is_mixed = len(value) >= 8 and any(map(str.isdigit, value)) and not value.isdigit()
    return (is_mixed or (len(value) >= 20 and " " not in value)) and not _is_name(value)


def _is_name(value: str) -> bool:
    """Such as `prod-db-credentials-v2`, `base64-encoded`, a date or a version."""
    part = r"(?:[a-z]{1,14}\d{0,3}|\d{1,4})"
    return (
        _compiled(rf"{part}(?:[-_./]{part})+|(?:sha|base|utf|aes|rsa|argon|oauth|pbkdf)\d+\w?", 0).fullmatch(
            value
        )
        is not None
    )


_RULES = (
    _Rule("a private key", "private key", rf"(?P<secret>{_KEY_BLOCK})", flags=re.S),
    _Rule("an API key", r"[\w./:-]{16}", rf"(?<![\w-])(?P<secret>{_KEY_SHAPES})", flags=re.X | re.A),
    _Rule(
        "a password in a URL",
        "://",
        r"://[^\s/:@]{0,100}:(?!\d+/)(?P<secret>\S{1,200}?)@(?=[\w.\[\]:-]+(?![^\s/]*@))",
        _is_anything,
    ),
    _Rule("a password", _PASSWORD, _PASSWORD + _ASSIGNED + _VALUE, _is_anything),
    _Rule("a password", _PASSWORD, rf"{_PASSWORD}{_QUALIFIER}(?:{_SAID}|{_ASSIGNED}){_VALUE}", _is_no_word),
    _Rule("a password", _PASSWORD, rf"{_PASSWORD}{_BESIDE}{_VALUE}", _is_password_like),
    _Rule(
        "a password",
        _PASSWORD,
        r"\bmy (?:\w+ )?password is (?P<secret>[a-z]{6,30})(?<!ed)(?<!ing)(?=\.?$)",
        _is_anything,
        re.I | re.M,
    ),
    _Rule("a token", "key|token", rf"{_TOKEN} (?=\w{{20}}){_VALUE}", _is_password_like),
    _Rule("a password", "<pass", r"<password>(?P<secret>[^<\n]{1,200})<", _is_anything),
    _Rule("a password", "pw|pass", rf"{_SHORT_FOR_PASSWORD}{_ASSIGNED}{_VALUE}", _is_no_word),
    _Rule("a password", "login", rf"\blogin:? [\w.@-]{{1,40}} ?/ ?{_VALUE}", _is_password_like),
    _Rule("a password", " -[pu]", _COMMANDS + _VALUE, _is_no_word),
    _Rule(
        "a PIN", "pin", rf"\b(?-i:PIN)(?: code)?{_QUALIFIER}(?:{_ASSIGNED}|{_SAID}| )(?P<secret>\d{{4,8}})\b"
    ),
    _Rule(
        "a token",
        "key|token|secret|钥|令牌",
        rf"{_TOKEN}{_QUALIFIER}(?:{_ASSIGNED}|{_SAID}){_VALUE}",
        _is_token_like,
    ),
    _Rule(
        "a token",
        "bearer|authorization",
        rf"(?:\bBearer|Authorization: (?:Basic|Token)) {_VALUE}",
        _is_token_like,
    ),
)


@cache
def _compiled(pattern: str, flags: int) -> re.Pattern[str]:
    return re.compile(pattern, flags)


def _candidates(text: str) -> Iterator[Secret]:
    lowered = text.lower()
    for rule in _RULES:
        if not _compiled(rule.hint, 0).search(lowered):
            continue
        for found in _compiled(rule.pattern, rule.flags).finditer(text):
            start, end = found.span("secret")
            value = found["secret"]
            if rule.accepts:
                if not _is_literal(text, start, value) or not rule.accepts(value.rstrip(".,;:!?)")):
                    continue
                phrase = _MORE_WORDS.match(text, end) if value.isalpha() else None
                end = phrase.end() if phrase else end - (len(value) > 1 and value[-1] in ".,;")
            yield Secret(start, end, rule.kind)


def _is_literal(text: str, start: int, value: str) -> bool:
    return not text.startswith(MASK, start) and not _compiled(_REFERENCE, re.I | re.X).fullmatch(value)


def _in_tables(text: str) -> Iterator[Secret]:
    """The cells of a Markdown table's column that is headed "Password"."""
    columns: set[int] = set()
    for line in re.finditer(r"^.*$", text, re.M) if "|" in text else ():
        cells = list(re.finditer(r"(?<=\|)[^|]*", line.group()))
        heads = {
            n
            for n, cell in enumerate(cells)
            if re.fullmatch(rf"\W*(?:{_PASSWORD}|{_TOKEN})s?\W*", cell.group(), re.I)
        }
        for cell in (cells[n] for n in columns if n < len(cells) and not heads):
            value = cell.group().strip()
            start = line.start() + cell.start() + cell.group().index(value)
            if value.strip(":- ") and _is_literal(text, start, value.split()[0]):
                yield Secret(start, start + len(value), "a password")
        columns = heads or (columns if cells else set())
