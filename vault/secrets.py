"""Spotting secrets, so that they are refused by `add` and masked on the way to any model."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from vault.errors import InvalidInput

MASK = "[secret hidden]"

_KEY_SHAPES = r"""
    sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{16,} | sk-[a-z]{20,} | [sr]k_(?:live|test)_\w{12,} | whsec_\w{20,}
  | gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{16,} | xox[abeprs]-[\w-]{10,} | xapp-[\w-]{16,}
  | (?:AKIA|ASIA)[0-9A-Z]{16} | LTAI\w{12,} | AIza[\w-]{30,} | ya29\.[\w-]{20,}
  | (?:hf|npm|gsk|r8)_[A-Za-z0-9]{30,} | (?:pypi-Ag|xai-|pplx-|tvly-)[\w-]{28,} | dop_v1_\w{40,}
  | SG\.[\w-]{16,}\.[\w-]{16,} | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,} | \d{8,10}:AA[\w-]{30,}
"""
_PASSWORD = r"(?:pass(?:word|wd|phrase|code)|(?<![a-z])pwd|(?<=_)pass|密码|密碼|口令)"
_TOKEN = r"(?:(?:api|access|secret|private|license|auth)[ _-]?key|token|secret|密钥|秘钥|令牌)"
_ASSIGNED = r"""["'*`]{0,2}[ \t]{0,8}[:=：][*]{0,2}[ \t]{0,8}"""
_SAID = r"(?:(?:[ ]for[ ][\w .-]{1,40}?)?[ ](?:is|was)(?:[ ]now)?:?[ ]|[ ]?(?:是|为|改成了?|改为)[:：]?[ ]?)"
_VALUE = r"""(?P<secret>"[^"\n]{1,200}"|'[^'\n]{1,200}'|`[^`\n]{1,200}`|[!-~]{1,500})"""

# What people write where a secret could stand, to say where it is kept.
_REFERENCE = re.compile(
    r"""["'`]?(?:\$[{(]?[A-Za-z_]\w*(?:[ }].*)?\)?|[<{\[(%].*[>}\])%]|[~.]{0,2}/.*|\w+://.*|\*+|\.+|x+|=+"""
    r"|(?-i:[A-Z]+(?:_[A-Z]+)+)|os\.environ.*|process\.env.*|1password|\.env\S*"
    r"|in|on|at|see|the|an?|use[sd]?|ask|not?|none|null|true|false|yes|str|string|same|stored|kept|saved|from"
    r"""|required|optional|never|always|must|should|set|rotated?|changed?|managed|bitwarden|keychain)["'`]?[.,;:)]?""",
    re.I,
)
_MORE_WORDS = re.compile(r"(?:[ ][A-Za-z0-9]{1,30}){1,7}(?=[ \t]*(?:$|[.,;]))", re.M)


class Secret(NamedTuple):
    """Where a secret is in a text, and what it looks like."""

    start: int
    end: int
    kind: str


def find_secrets(text: str) -> list[Secret]:
    """The secrets in `text`, in order and not overlapping."""
    found: list[Secret] = []
    for secret in sorted(_candidates(text), key=lambda secret: (secret.start, -secret.end)):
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
    """An edit that was made on the masked text, with the original's secrets back in their places."""
    secrets = [original[s.start : s.end] for s in find_secrets(original)] if MASK in edited else []
    if not secrets:
        return edited
    pieces = edited.split(MASK)
    if len(pieces) != len(secrets) + 1:
        raise InvalidInput(f"That would write {MASK!r} over the real text: make this edit in the file.")
    return "".join(piece + secret for piece, secret in zip(pieces, [*secrets, ""], strict=True))


def refuse_secrets(text: str, *, already_in: str = "") -> None:
    """Raise `InvalidInput` if `text` holds a secret that `already_in` does not."""
    for secret in find_secrets(text):
        if text[secret.start : secret.end] not in already_in:
            raise InvalidInput(
                f"That looks like {secret.kind}, and memories are plain text that models read. "
                "Store where the secret is kept instead."
            )


@cache
def _patterns() -> list[tuple[str, str, re.Pattern[str]]]:
    """Each kind of secret, the test that its value must pass, and its pattern."""
    block = r"-----BEGIN[A-Z0-9 ]{0,30} PRIVATE KEY(?: BLOCK)?-----"
    table = [
        ("a private key", "any", rf"(?P<secret>{block}(?:.*?-----END[A-Z0-9 ]{{0,50}}-----|.*))", re.S),
        ("an API key", "any", rf"(?<![\w-])(?P<secret>{_KEY_SHAPES})", re.X),
        (
            "a password in a URL",
            "literal",
            r"://[^\s/:@]{0,100}:(?!\d+/)(?P<secret>[^\s/]{1,200})@(?=[\w\[])",
            0,
        ),
        ("a password", "literal", _PASSWORD + _ASSIGNED + _VALUE, re.I),
        ("a password", "unusual", _PASSWORD + _SAID + _VALUE, re.I),
        ("a token", "random", rf"(?:{_TOKEN}(?:{_ASSIGNED}|{_SAID})|\bBearer[ ]|:[ ]Basic[ ]){_VALUE}", re.I),
    ]
    return [(kind, test, re.compile(pattern, flags | re.A)) for kind, test, pattern, flags in table]


def _candidates(text: str) -> Iterator[Secret]:
    for kind, test, pattern in _patterns():
        for found in pattern.finditer(text):
            start, end = found.span("secret")
            value = found["secret"]
            if test != "any" and (text.startswith(MASK, start) or not _is_secret(value, test)):
                continue
            if kind == "a password" and value.isalpha() and (phrase := _MORE_WORDS.match(text, end)):
                end = phrase.end()
            elif test != "any" and len(value) > 1 and value[-1] in ".,;":
                end -= 1
            yield Secret(start, end, kind)


def _is_secret(value: str, test: str) -> bool:
    if _REFERENCE.fullmatch(value):
        return False
    bare = value.rstrip(".,;:!?)")
    has_digit = any(map(str.isdigit, bare))
    if test == "unusual":
        return len(bare) >= 4 and (has_digit or not re.fullmatch(r"[A-Za-z][a-z'-]*", bare))
    if test == "random":
        return (len(bare) >= 8 and has_digit and not bare.isdigit()) or (len(bare) >= 20 and " " not in bare)
    return True
