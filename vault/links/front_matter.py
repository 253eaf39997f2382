"""The front matter of other people's notes, read as leniently as their editors read it."""

import re

_FRONT_MATTER = re.compile(r"\s*+---+[ \t]*\n(?P<yaml>(?:[\w-]+:.*\n)(?:.*\n)*?)---+[ \t]*(?:\n|\Z)")
_SETTING = re.compile(r"^[ \t]*([\w-]+):[ \t]+(.+)", re.M)
_LIST = re.compile(r"^([\w-]+):[ \t]*\n((?:[ \t]*- .+\n)+)", re.M)
_ITEM = re.compile(r"^[ \t]*- +(.+)", re.M)


def split_front_matter(text: str) -> tuple[dict[str, object], str]:
    """The front matter, with what is under `metadata:` brought to the top, and the rest of the text."""
    found = _FRONT_MATTER.match(text)
    if not found or "\n§\n" in found.group():
        return {}, text
    import yaml

    try:
        # Aliases can make a few lines stand for gigabytes, and no note needs them.
        tokens = yaml.scan(found["yaml"], yaml.BaseLoader) if "*" in found["yaml"] else ()
        if any(isinstance(token, yaml.AliasToken) for token in tokens):
            raise ValueError
        loaded = dict(yaml.load(found["yaml"], yaml.BaseLoader))
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        # Models write this by hand, and often leave a colon in a description unquoted.
        loaded = dict(_SETTING.findall(found["yaml"]))
        loaded |= {key: _ITEM.findall(items) for key, items in _LIST.findall(found["yaml"])}
    if isinstance(loaded.get("metadata"), dict):
        loaded = loaded.pop("metadata") | loaded
    return {str(key).lower(): value for key, value in loaded.items()}, text[found.end() :]
