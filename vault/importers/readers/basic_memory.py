"""basic-memory's notes: Markdown with a `permalink`, whose bullets are observations and relations."""

import re
from pathlib import Path

from vault.errors import UnreadableFile
from vault.hosts.install.common import folder_from
from vault.importers.batch import Item
from vault.importers.files import read_json
from vault.importers.values import as_text, with_subject

_OBSERVATION = re.compile(r"\[(?![ xX-]\])(?P<category>[^\[\]()\n]{1,60})\][ \t]+(?P<text>.+)", re.S)
_RELATION = re.compile(
    r'(?:(?P<verb>[\w-]+|"[^"\n]+")[ \t]+)?\[\[(?P<target>[^\[\]\n]+)\]\](?P<rest>[ \t]*\(.*\))?'
)
_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")


def note_folders() -> list[Path]:
    """The folders of basic-memory's projects on this machine."""
    shared = folder_from("XDG_CONFIG_HOME", Path()) / "basic-memory"
    settings = folder_from("BASIC_MEMORY_CONFIG_DIR", Path.home() / ".basic-memory")
    folders = [folder_from("BASIC_MEMORY_HOME", Path.home() / "basic-memory")]
    for file in (settings / "config.json", *([shared / "config.json"] if shared.is_absolute() else [])):
        try:
            projects = read_json(file)["projects"].values()
        except (UnreadableFile, LookupError, TypeError, AttributeError):
            continue
        named = (Path(as_text(one.get("path") if isinstance(one, dict) else one)) for one in projects)
        folders += filter(Path.is_absolute, named)
    return folders


def spell_out(item: Item, title: str) -> None:
    """Put the note's title into an item's text, which says nothing without it, and its category among the tags."""
    item.own_words = text = item.text
    tags = [tag for tag in item.fields.get("tags", ()) if tag != "note"]
    if relation := _RELATION.fullmatch(text):
        verb = (relation["verb"] or "links to").strip('"').replace("_", " ")
        text = f"{title} {verb} {relation['target']}{relation['rest'] or ''}"
    elif observation := _OBSERVATION.fullmatch(text):
        tags += [observation["category"].strip(), *_TAG.findall(text)]
        text = with_subject(title, observation["text"])
    else:
        text = with_subject(title, text)
    item.text, item.fields["tags"] = text, tuple(dict.fromkeys(tags))
