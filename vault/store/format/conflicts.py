"""The markers that git leaves in a file that it could not merge."""

import re

_CONFLICT = re.compile(
    r"^<{7}(?: [^\r\n]*)?\r?\n(?P<ours>(?:(?!^<{7}|^\|{7}|^={7}\r?$).)*+)"
    r"(?:^\|{7}(?:(?!^<{7}|^={7}\r?$).)*+)?"  # the common ancestor, in the diff3 style
    r"^={7}\r?\n(?P<theirs>(?:(?!^<{7}|^>{7}).)*+)^>{7}(?: [^\r\n]*)?(?:\r?\n|\Z)",
    re.M | re.S,
)


def sides(text: str) -> tuple[str, str] | None:
    """The whole text as each of the two sides has it, if it holds a conflict."""
    if "<<<<<<<" not in text or not _CONFLICT.search(text):
        return None
    return _CONFLICT.sub(r"\g<ours>", text), _CONFLICT.sub(r"\g<theirs>", text)
