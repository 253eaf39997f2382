"""Parsing one file in the light of what it held before, also if git or a formatter has damaged it."""

from msgspec.structs import replace

from vault.entries.location import SKILLS, locate
from vault.store.db.state import State
from vault.store.disk.folder import Snapshot
from vault.store.format import conflicts, markdown
from vault.store.format.document import Document
from vault.store.format.formatters import with_front_matter, with_separators
from vault.store.format.layouts import Past
from vault.store.format.sidecar import Sidecar
from vault.store.format.skills_json import parse_skills
from vault.text.digest import text_digest
from vault.text.saved import decode


def parse_file(
    name: str, snapshot: Snapshot, state: State, sidecar: Sidecar | None, earlier: Document | None = None
) -> Document:
    """A file's entries. The document of a damaged file is the mended one, which a write then puts in place."""
    text, codec = decode(snapshot.data or b"")
    if name == SKILLS:
        return parse_skills(text, codec)
    recorded, strict = state.file(name), bool(locate(name).project)
    layout = recorded.layout or (sidecar.layouts.get(name, "") if sidecar else "")
    if snapshot.digest == recorded.digest and not recorded.damage:
        sections = len(recorded.ids) - len(recorded.frames)
        return markdown.parse(text, codec, layout=layout, sections=sections, strict=strict)

    def is_known(text: str) -> bool:
        return state.has_text(text) or bool(
            sidecar and sidecar.digests and text_digest(text) in sidecar.digests
        )

    blocks = {state.entries[entry_id].text for entry_id in recorded.ids[: len(recorded.frames)]}
    past = Past(is_known, blocks, earlier.outline if earlier else None)

    def parse(text: str) -> Document:
        mended = with_front_matter(text) if strict else text
        if markdown.has_sign_within_a_line(mended):
            previous = [entry.text for entry in state.entries_in(name)]
            mended = with_separators(markdown.split(mended, codec, strict=strict), previous, is_known)
        document = markdown.parse(mended, codec, layout=layout, past=past, strict=strict)
        return replace(document, damage="formatter") if mended != text else document

    if conflicts.has_markers(text):
        quoting = [
            entry for entry in markdown.split(text, codec).texts if conflicts.is_quoted(entry, is_known)
        ]
        ours, theirs = conflicts.resolved(text, quoting)
        if ours != text:
            return replace(markdown.united(parse(ours), parse(theirs)), damage="conflict")
    return parse(text)
