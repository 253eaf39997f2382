"""The markers that git leaves in a file that it could not merge."""

import re
from collections.abc import Callable, Sequence

from vault.text.saved import unix_lines

_CONFLICT = (
    r"^<{7}(?: [^\r\n]*)?\r?\n(?P<ours>(?:(?!^<{7}|^\|{7}|^={7}\r?$).)*+)"
    r"(?:^\|{7}(?:(?!^<{7}|^={7}\r?$).)*+)?"  # the common ancestor, in the diff3 style
    r"^={7}\r?\n(?P<theirs>(?:(?!^<{7}|^>{7}).)*+)^>{7}(?: [^\r\n]*)?(?:\r?\n|\Z)"
)
_LEFT_OVER = (
    r"^(?:<{7}|>{7}) \S+(?: \([^\r\n]*\))?(?:\r?\n|\Z)"  # by somebody who resolved a conflict by hand
)
_MARKERS = f"(?ms){_CONFLICT}|{_LEFT_OVER}"  # seldom needed, so not compiled at start-up


def has_markers(text: str) -> bool:
    """Whether a text holds a conflict, or a marker of one."""
    return ("<<<<<<<" in text or ">>>>>>>" in text) and re.search(_MARKERS, text) is not None


def resolved(text: str, quoting: Sequence[str] = ()) -> tuple[str, str]:
    """The whole text as each of the two sides has it. Markers within the `quoting` texts are left."""

    def side(name: str) -> str:
        def choose(found: re.Match[str]) -> str:
            markers = unix_lines(found[0]).rstrip()
            return found[0] if any(markers in quote for quote in quoting) else found[name] or ""

        return re.sub(_MARKERS, choose, text)

    return side("ours"), side("theirs")


def is_quoted(entry: str, is_known: Callable[[str], bool]) -> bool:
    """Whether an entry's markers are its own words: it was stored so, or they are an example in a code fence."""
    if not (found := has_markers(entry) and re.search(_MARKERS, entry)):
        return False
    is_fenced = entry.count("```", 0, found.start()) % 2 == 1
    return is_known(entry) or (is_fenced and not any(map(is_known, resolved(entry))))
