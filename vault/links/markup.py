"""What Obsidian and GitHub add to Markdown: front matter, and markup that a reader of the page would not see."""

import re

_FRONT_MATTER = re.compile(r"\s*+---+[ \t]*\n(?P<yaml>(?:[\w-]+:.*\n)(?:.*\n)*?)---+[ \t]*(?:\n|\Z)")
_SETTING = re.compile(r"^[ \t]*([\w-]+):[ \t]+(.+)", re.M)
_LIST = re.compile(r"^([\w-]+):[ \t]*\n((?:[ \t]*- .+\n)+)", re.M)
_ITEM = re.compile(r"^[ \t]*- +(.+)", re.M)

# Code comes first in each pattern and is kept as it is: `[[ -f x ]]` in a script is no link.
_CODE = r"(?P<code>^[ \t>]*+(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n(?s:.*?)(?:^[ \t>]*+(?P=fence)|\Z)|`[^`\n]++`)"
_COMMENT = re.compile(rf"{_CODE}|<!--(?s:.*?)(?:-->|\Z)|(?<!\S)%%(?s:.*?)%%", re.M)
_INLINE = re.compile(
    rf"{_CODE}|(?P<embed>!?)\[\[(?! )(?P<target>[^\[\]\n]{{1,300}})\]\]"
    r"|!\[(?P<picture>[^\[\]\n]{0,300})\]\([^()\n]*+\)|[ \t]\^[\w-]++$|(?<=>)[ \t]?\[![\w-]++\][+-]?",
    re.M,
)
_MARK = r"<!--[^<>\n]*?\bstatus:[ \t]*+superseded\b[^<>\n]*+>"
# The mark stands above its line or in it. What is indented under that line, or carries it on, goes with it.
_SUPERSEDED = re.compile(
    rf"{_CODE}|^(?:[ \t]*+{_MARK}[ \t]*+\n(?:[ \t]*+\n)*+|(?=[ \t]*+[^\s<][^\n]*?{_MARK}))"
    r"(?P<indent>[ \t]*+)(?!#|<!--)(?P<line>[^\n]++)\n?"
    r"(?:(?:[ \t]*+\n)*+(?P=indent)[ \t]++\S[^\n]*+\n?|(?![-*+#<`§]|\d++[.)])\S[^\n]*+\n?)*+",
    re.M,
)
_TASK = re.compile(r"\[([ xX/-])\](?:[ \t]+|$)")
_TASK_STATES = {" ": "To do", "x": "Done", "/": "In progress", "-": "Cancelled"}
_ATTACHMENT = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|avif|bmp|mp[34]|wav|m4a|ogg|mov|webm|canvas|base)$", re.I
)
_ONLY_EMBEDS = re.compile(r"(?:\s*+(?:!\[\[[^\[\]\n]*+\]\]|\[?!\[[^\[\]\n]*+\](?:\([^()\n]*+\)\]?)++))++")
_QUERY = re.compile(r"(?:```|~~~)(?:dataview(?:js)?|tasks|query|base)\s")


def without_superseded(text: str) -> tuple[str, list[str]]:
    """A page less the lines that a comment marks as superseded, as OpenClaw's do; and the first line of each."""
    if "superseded" not in text:
        return text, []
    dropped = [found["line"].strip() for found in _SUPERSEDED.finditer(text) if found["line"]]
    return _SUPERSEDED.sub(lambda found: found["code"] or "", text), dropped


def without_comments(text: str) -> str:
    """A page less its comments, which its author hid and which a reviewer does not see."""
    return _COMMENT.sub(lambda found: found["code"] or "", text) if "<!--" in text or "%%" in text else text


def as_read(block: str) -> str:
    """A block in plain words; empty if it only shows a picture, another note or the result of a query."""
    if _ONLY_EMBEDS.fullmatch(block) or _QUERY.match(block):
        return ""
    if task := _TASK.match(block):
        block = (rest := block[task.end() :]) and f"{_TASK_STATES[task[1].lower()]}: {rest}"
    return _INLINE.sub(_shown, block).strip() if "[" in block or "^" in block else block


def _shown(found: re.Match[str]) -> str:
    if not found["target"]:
        return found["code"] or found["picture"] or ""
    target, _, alias = found["target"].replace("\\|", "|").partition("|")
    note, *parts = target.split("#")
    name = " > ".join(
        part for part in (note.rpartition("/")[2].removesuffix(".md"), *parts) if part[:1] not in "^"
    )
    if found["embed"]:
        return "" if _ATTACHMENT.search(note) else f"(see {name})"
    # The note's name is kept beside an alias, as "she" or "this one" would find nothing.
    return (
        f"{alias} ({name})" if alias and name and name.casefold() not in alias.casefold() else alias or name
    )


def split_front_matter(text: str) -> tuple[dict[str, object], str]:
    """The front matter, with what is under `metadata:` brought to the top, and the rest of the text.

    It is read as leniently as editors read it.
    """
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
