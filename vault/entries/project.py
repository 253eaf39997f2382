"""What tells one project from another."""

import msgspec


class Project(msgspec.Struct, frozen=True, omit_defaults=True):
    """A project as its file's front matter names it. Any of these may be missing."""

    workspace: str = ""  # its folder, perhaps written with `~` or from the vault
    repository: str = ""  # its git remote, without scheme or credentials
    first_commit: str = ""  # of a repository that had no remote
    formerly: str = ""  # its earlier remotes, between commas; a clone on another machine may still have one

    @property
    def remotes(self) -> list[str]:
        """Its remote, and then the earlier ones."""
        return list(filter(None, [self.repository, *map(str.strip, self.formerly.split(","))]))

    @property
    def is_repository(self) -> bool:
        """Whether more than a folder is known of it."""
        return bool(self.repository or self.first_commit)
