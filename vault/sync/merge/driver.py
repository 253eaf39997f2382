"""The merge driver, which git runs for each of a vault's files that both sides changed.

Git shows it one file at a time and has no review, so where a person would have to choose, every text stays.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from vault.entries.location import SKILLS
from vault.entries.merge import merged_mapping
from vault.errors import VaultError
from vault.store.disk.swap import content
from vault.store.format.document import Layout
from vault.store.format.sidecar import Sidecar, merge_marks, read_sidecar, render_sidecar
from vault.sync.git.command import Git
from vault.sync.merge.entries import Knowledge, Merged, Side, merge_entries
from vault.sync.merge.files import merge_file
from vault.sync.merge.lines import interleaved
from vault.sync.merge.projects import are_one_project
from vault.sync.merge.version import Version, read_version
from vault.sync.paths import locate_file


def merge_sidecars(sides: Sequence[bytes]) -> bytes:
    """One sidecar from its base, our and their versions."""
    base, ours, theirs = sidecars = [read_sidecar(data or None) for data in sides]
    if any(sidecar.kind in ("newer", "imemory") for sidecar in sidecars):
        raise VaultError("it has a format that this release does not know.")
    old, here, there = (Side({record.id: record for record in each.records}, each.marks) for each in sidecars)
    records = merge_entries(old, here, there, Knowledge(digest=str)).entries
    order = interleaved([record.id for record in theirs.records], (record.id for record in ours.records))
    return render_sidecar(
        Sidecar(
            "ours",
            [records[entry_id] for entry_id in dict.fromkeys([*order, *records]) if entry_id in records],
            merged_mapping(base.layouts, ours.layouts, theirs.layouts),
            merge_marks([*ours.marks, *theirs.marks], records),
            merged_mapping(base.other_keys, ours.other_keys, theirs.other_keys),
        )
    )


def merge_texts(name: str, sides: Sequence[bytes], sidecar: Sidecar) -> tuple[bytes, Merged]:
    """One memory file from its base, our and their versions. Entries are known by their texts alone."""
    layouts: dict[str, Layout] = {name: sidecar.layouts[name]} if name in sidecar.layouts else {}
    known = {"": Sidecar("ours", layouts=layouts)}
    base = read_version({name: sides[0]}, known, Version(), 0)
    ours, theirs = (read_version({name: data}, known, base, time) for time, data in enumerate(sides[1:], 1))
    files = base.file(name), ours.file(name), theirs.file(name)
    if not (sides[0] or are_one_project(files[1].document.project, files[2].document.project)):
        raise VaultError("each side has used this name for another project. Abort, and rename one.")
    merged = merge_entries(Side(base.entries), Side(ours.entries), Side(theirs.entries), Knowledge())
    return merge_file(name, files, merged.entries, merged.beside).data, merged


def main(base: str, ours: str, theirs: str, path: str) -> int:
    """Write the merged file over `ours`. What can't be merged by entry gets git's own conflict markers."""
    sides = [Path(file).read_bytes() for file in (base, ours, theirs)]
    try:
        if path.endswith(".index.json"):
            data = merge_sidecars(sides)
        else:
            name, sidecar = locate_file(Path(path))
            data, merged = merge_texts(name, sides, read_sidecar(content(sidecar)))
            if merged.clashes:
                what = "skill" if name == SKILLS else "entry"
                sys.stderr.write(
                    f"memvault: both sides changed one {what} of {path!r}; every wording is kept.\n"
                )
    except VaultError as error:
        sys.stderr.write(f"memvault: can't merge {path!r} by entry: {error}\n")
        Git(Path(".git"), Path()).attempt(
            "merge-file", "-L", "ours", "-L", "base", "-L", "theirs", ours, base, theirs
        )
        return 1
    Path(ours).write_bytes(data)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
