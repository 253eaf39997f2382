"""Parsing one file in the light of what it held before, also if git or a formatter has damaged it."""

from msgspec.structs import replace

from vault.entries.location import SKILLS, locate
from vault.store.db.state import State
from vault.store.disk.folder import Snapshot
from vault.store.format import conflicts, markdown
from vault.store.format.dividing import divided, divided_into
from vault.store.format.document import Document
from vault.store.format.formatters import with_front_matter, with_separators
from vault.store.format.layouts import Past
from vault.store.format.sidecar import Sidecar
from vault.store.format.skills_json import parse_skills
from vault.text.digest import text_digest
from vault.text.saved import decode


def parse_file(
    name: str,
    snapshot: Snapshot,
    state: State,
    sidecar: Sidecar | None,
    earlier: Document | None = None,
    *,
    is_hermess: bool | None = None,
) -> Document:
    """A file's entries. The document of a damaged file is the mended one, which a write then puts in place."""
    text, codec = decode(snapshot.data or b"")
    if name == SKILLS:
        return parse_skills(text, codec)
    recorded, strict = state.file(name), bool(locate(name).project)
    layout = recorded.layout or (sidecar.layouts.get(name, "") if sidecar else "")
    is_hermess = bool(earlier and earlier.is_hermess) if is_hermess is None else is_hermess
    previous = [entry.text for entry in state.entries_in(name)]
    blocks, below = previous[: len(recorded.frames)], previous[len(recorded.frames) :]
    if snapshot.digest == recorded.digest and not recorded.damage:
        parts = len(below) if recorded.parts_below is None else recorded.parts_below
        document = markdown.parse(text, codec, layout=layout, sections=parts, strict=strict)
        return divided_into(replace(document, is_hermess=is_hermess), below)

    def is_described(text: str) -> bool:
        return bool(sidecar and sidecar.digests and text_digest(text) in sidecar.digests)

    def is_known(text: str) -> bool:
        return state.has_text(text) or is_described(text)

    past = Past(
        is_known,
        set(blocks),
        earlier.outline if earlier else None,
        below,
        set(recorded.loose),
        is_described if sidecar and sidecar.records else None,
    )

    def parse(text: str) -> Document:
        mended = with_front_matter(text) if strict else text
        if markdown.has_sign_within_a_line(mended):
            mended = with_separators(markdown.split(mended, codec, strict=strict), previous, is_known)
        document = markdown.parse(mended, codec, layout=layout, past=past, strict=strict)
        document = divided(replace(document, is_hermess=is_hermess), past)
        return replace(document, damage="formatter") if mended != text else document

    if conflicts.has_markers(text):
        quoting = [
            entry for entry in markdown.split(text, codec).texts if conflicts.is_quoted(entry, is_known)
        ]
        ours, theirs = conflicts.resolved(text, quoting)
        if ours != text:
            return replace(markdown.united(parse(ours), parse(theirs)), damage="conflict")
    return parse(text)
