"""Masking the secrets in a text, putting them back, and refusing them."""

import re
from bisect import bisect_right
from itertools import accumulate
from typing import Any, NamedTuple

from vault.errors import InvalidInput, SecretRefused
from vault.text.secrets.commands import in_commands
from vault.text.secrets.labelled import by_label
from vault.text.secrets.shapes import by_shape
from vault.text.secrets.tables import in_tables
from vault.text.secrets.values import HIDDEN

MASK = "[secret hidden]"

_MAX_ROUNDS = 4


class Secret(NamedTuple):
    """Where a secret is in a text, and what it looks like."""

    start: int
    end: int
    kind: str


def find_secrets(text: str) -> list[Secret]:
    """The secrets in `text`, in order and not overlapping."""
    found = _merged(_look_once(text))
    # A mask can bring a label and a value within reach of each other, and masking twice must change nothing.
    for _ in range(_MAX_ROUNDS):
        if not (found and (more := _look_once(_with_masks(text, found)))):
            break
        found = _merged([*found, *_before_masking(more, found)])
    return found


def mask(text: str) -> str:
    """`text` with every secret replaced by `MASK`."""
    return text and _with_masks(text, find_secrets(text))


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
            raise SecretRefused(
                f"That looks like {secret.kind}, and memories are plain text that models read. "
                "Store where the secret is kept instead. If it is no secret, a person can say so with --not-secret."
            )


def _labels(text: str) -> list[list[str]]:
    return [re.findall(r"\w+", piece.rpartition("\n")[2])[-3:] for piece in text.split(MASK)[:-1]]


def _look_once(text: str) -> list[Secret]:
    text = text.replace(HIDDEN, " ").replace(MASK, HIDDEN * len(MASK))
    lowered = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    # Of two that cover the same text, the first gives the name.
    finders = (by_shape(text), in_commands(text, lowered), by_label(text, lowered), in_tables(text, lowered))
    found = (Secret(*secret) for finder in finders for secret in finder)
    return [secret for secret in found if HIDDEN not in text[secret.start : secret.end]]


def _merged(secrets: list[Secret]) -> list[Secret]:
    merged: list[Secret] = []
    for secret in sorted(secrets, key=lambda secret: (secret.start, -secret.end)):
        if merged and secret.start <= merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, secret.end))
        else:
            merged.append(secret)
    return merged


def _with_masks(text: str, secrets: list[Secret]) -> str:
    starts, ends = (
        [0, *(secret.end for secret in secrets)],
        [*(secret.start for secret in secrets), len(text)],
    )
    return MASK.join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _before_masking(found: list[Secret], hidden: list[Secret]) -> list[Secret]:
    """Secrets that were found between masks, at their places in the text as it was."""
    shifts = [0, *accumulate(secret.end - secret.start - len(MASK) for secret in hidden)]
    mask_ends = [secret.end - shift for secret, shift in zip(hidden, shifts[1:], strict=True)]
    moves = ((secret, shifts[bisect_right(mask_ends, secret.start)]) for secret in found)
    return [Secret(secret.start + shift, secret.end + shift, secret.kind) for secret, shift in moves]
