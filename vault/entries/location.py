"""Where an entry is: in which file, whose, of which project, and whether we may write there."""

from functools import lru_cache
from typing import Literal

import msgspec

USER = "USER"
MEMORY = "MEMORY"
ARCHIVE = "ARCHIVE"
SKILLS = "skills"
OVERFLOW = ".overflow"
PROJECTS = "projects/"
PEOPLE = "people/"
WORK = "work/"  # before the name of a project, for its hand-offs
# Before the name of a project's or a person's file. Their archives are apart, so that the Markdown says whose.
ARCHIVES = "archive/"
LINKED = "linked:"  # before the path of a file outside the vault
# The `source` of such a file's entries. One that was named, or that agents take rules from, is always at hand.
LINKED_FILE, FOLDER_OF_NOTES = "linked", "linked folder"

FileKind = Literal["profile", "notes", "project", "work", "person", "linked", "skills"]
_PREFIXES: dict[str, FileKind] = {PROJECTS: "project", WORK: "work", PEOPLE: "person", LINKED: "linked"}
_FIXED: dict[str, FileKind] = {USER: "profile", SKILLS: "skills"}


class Location(msgspec.Struct, frozen=True):
    """What the name of a file, such as `USER.overflow` or `archive/projects/shop`, says about its entries."""

    kind: FileKind
    home: str  # the live file that they belong to, also from an archive or an overflow file
    name: str = ""  # of the project or the person, or the linked file's path
    archived: bool = False

    @property
    def project(self) -> str:
        """The name of the project whose notes the entries are; empty for other entries, hand-offs included."""
        return self.name if self.kind == "project" else ""

    @property
    def project_file(self) -> str:
        """The file of the project that the notes or hand-offs belong to; empty if they belong to none."""
        return PROJECTS + self.name if self.kind in ("project", "work") else ""

    @property
    def person(self) -> str:
        """The id of the gateway user whose entries they are; empty for the vault's owner."""
        return self.name if self.kind == "person" else ""

    @property
    def is_about_a_person(self) -> bool:
        """Whether the file is somebody's profile: the owner's, or a gateway user's."""
        return self.kind in ("profile", "person")

    @property
    def is_writable(self) -> bool:
        """Whether memvault may change the file."""
        return self.kind != "linked"

    @property
    def archive(self) -> str:
        """The file that the entries go to when they are archived."""
        return ARCHIVES + self.home if self.kind in ("project", "work", "person") else ARCHIVE


@lru_cache(maxsize=2**16)
def locate(file: str, archived_from: str = "") -> Location:
    """The location that a file's name stands for. `ARCHIVE` is shared, so it needs to be told the origin."""
    archived = file == ARCHIVE or file.startswith(ARCHIVES)
    home = (archived_from or MEMORY) if file == ARCHIVE else file.removeprefix(ARCHIVES)
    for prefix, kind in _PREFIXES.items():
        if home.startswith(prefix):
            return Location(kind, home, home.removeprefix(prefix), archived)
    home = home.removesuffix(OVERFLOW)
    return Location(_FIXED.get(home, "notes"), home, "", archived)
