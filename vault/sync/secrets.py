"""Catching secrets before they are committed, since git's history would keep them for good."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import msgspec

from vault.entries.entry import Entry
from vault.entries.location import SKILLS
from vault.store.disk.folder import path_of
from vault.store.format.document import Document
from vault.sync.merge.version import Version
from vault.text.secrets import find_secrets


def secrets_among(ours: Version, theirs: Version, files: Mapping[str, bytes]) -> Iterator[str]:
    """A line for each secret that sending these files would add to the remote. None quotes the secret."""
    for name in filter(ours.files.__contains__, files):
        file = ours.files[name]
        for entry in file.entries:
            known = theirs.entries.get(entry.id)
            if entry != known and not entry.not_secret:
                had = "\n".join(text for _, text in _parts(known)) if known else ""
                found = ((part, kind) for part, text in _parts(entry) if (kind := _new_secret(text, had)))
                if first := next(found, None):
                    yield _way_out(entry, *first)
        around, had = _around(file.document), _around(theirs.file(name).document)
        if around != had and (kind := _new_secret(around, had)):
            yield f"{path_of(name)} holds what looks like {kind} outside its entries, as in a comment: take it out."


def _new_secret(text: str, had: str) -> str:
    return next(
        (secret.kind for secret in find_secrets(text) if text[secret.start : secret.end] not in had), ""
    )


def _parts(entry: Entry) -> Iterator[tuple[str, str]]:
    """Each text that travels with an entry, after the name of its field."""
    for name, text in entry.private_texts():
        is_skill = name == "text" and entry.file == SKILLS
        yield from ((name, part) for part in (_strings(text) if is_skill else [text]))


def _strings(skill: str) -> Iterable[str]:
    """A skill's texts. In its JSON, the escapes would hide a secret's shape."""
    with suppress(msgspec.MsgspecError, RecursionError):
        fields = msgspec.json.decode(skill, type=dict[str, object])
        return [
            value if isinstance(value, str) else msgspec.json.encode(value).decode()
            for value in fields.values()
        ]
    return [skill]


def _around(document: Document) -> str:
    """The front matter, headings and comments."""
    outline = document.outline
    gaps = [gap for gap, _, _ in document.frames()]
    end = outline.source[outline.blocks[-1].end if outline.blocks else 0 :] if outline else ""
    below = [chapter.line for chapter in document.chapters()]
    return "\n".join(filter(str.strip, [document.lead, *gaps, end, *below, document.tail]))


def _way_out(entry: Entry, part: str, kind: str) -> str:
    what = f"{'Skill' if entry.file == SKILLS else 'Entry'} {entry.id} in {path_of(entry.file)}"
    if entry.file == SKILLS:
        vouch = f"`memvault sync --not-secret {entry.id}`"
        return f"{what} holds what looks like {kind}. Take it out, or vouch: {vouch}."
    return (
        f"{what} holds what looks like {kind} in its {part}. Take it out, erase the entry with "
        f"`memvault forget --purge {entry.id}`, or vouch: `memvault update {entry.id} --not-secret`."
    )
