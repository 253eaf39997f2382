"""Reading a version of the vault from the folder or from a commit."""

from collections.abc import Iterator
from itertools import accumulate, groupby, takewhile

from vault.entries.location import locate
from vault.errors import UnreadableFile
from vault.store.disk.folder import MAX_FILE_BYTES, path_of
from vault.store.format.sidecar import SIDECAR, Sidecar, read_sidecar
from vault.store.store import Store
from vault.store.write.draft import Draft, WholeFile
from vault.sync.git.filters import GitFilters
from vault.sync.git.repository import FILE_MODES, TreeItem, VaultRepository
from vault.sync.merge.version import Version, mended, read_version, without_use
from vault.sync.paths import is_sidecar, name_at

_MOST_BYTES = 4 * MAX_FILE_BYTES
# How far back a restored vault is looked for in the remote's history.
_MOST_PAST_COMMITS, _MOST_PAST_BYTES = 2_000, 2**30
_BYTES_AT_ONCE = 2**24
_GIT_CRYPT = b"\0GITCRYPT\0"


def local_version(store: Store, draft: Draft) -> Version:
    """The whole vault as a draft finds it, other people's files included."""
    files = {}
    for name in draft.file_names():
        data, document, entries = draft.read_file(name)
        if data:
            files[name] = mended(WholeFile(data, document, list(map(without_use, entries))))
    return Version(files, store.marks(), dict(draft.other_keys))


class Commits:
    """The vault's own files in a repository's commits."""

    def __init__(
        self,
        repository: VaultRepository,
        filters: GitFilters,
        label: str,
        *,
        with_people: bool,
        timezone: str,
    ) -> None:
        self._timezone = timezone
        self.with_people, self.filters = with_people, filters
        self._repository, self._label = repository, label
        self.read: dict[str, Version] = {}  # by commit
        self._files: dict[str, dict[str, bytes]] = {}
        self._past: dict[str, list[tuple[str, TreeItem]]] = {}

    def name_at(self, path: str) -> str:
        """The name of the file at a path, or "" if it does not travel."""
        return name_at(path, with_people=self.with_people)

    def has(self, commit: str) -> bool:
        """Whether a commit is in the repository."""
        return self._repository.has(commit)

    def files(self, commit: str) -> dict[str, bytes]:
        """The memory files and sidecars, by name. A link or a submodule is none."""
        if commit not in self._files:
            self._files[commit] = self._read(commit)
        return dict(self._files[commit])

    def past_sidecars(self, commit: str) -> Iterator[Sidecar]:
        """Newest first, the records and marks that each of a commit's earlier sidecars had and no later one."""
        items = [item for path, item in self._versions(commit) if is_sidecar(self.name_at(path))]
        known: set[bytes] = set()
        sizes = accumulate(item.size for item in items)
        within_limit = takewhile(lambda pair: pair[0] < _MOST_PAST_BYTES, zip(sizes, items, strict=True))
        for _, group in groupby(within_limit, key=lambda pair: pair[0] // _BYTES_AT_ONCE):
            for data in self.filters.read({item.id: item for _, item in group}, keep=False).values():
                lines = {line for line in data.split(b"\n") if line not in known}
                known |= lines
                # A record is a line, and lines that are no whole file are read as those of a broken one.
                yield read_sidecar(b",\n".join([b"", *lines]))

    def once_had(self, commit: str, name: str, data: bytes) -> bool:
        """Whether a file has had exactly these bytes, up to a commit. Of an encrypted one that is not known."""
        wanted = (path_of(name), self._repository.id_of(data, like=commit))
        return any((path, item.id) == wanted for path, item in self._versions(commit))

    def _versions(self, commit: str) -> list[tuple[str, TreeItem]]:
        if commit not in self._past:
            self._past[commit] = self._repository.versions(commit, _MOST_PAST_COMMITS)
        return self._past[commit]

    def _read(self, commit: str) -> dict[str, bytes]:
        items = {name: item for name, item in self._items(commit).items() if item.mode in FILE_MODES}
        largest = max(items, key=lambda name: items[name].size, default="")
        in_all = sum(item.size for item in items.values())
        if largest and (items[largest].size > MAX_FILE_BYTES or in_all > _MOST_BYTES):
            limits = f"{MAX_FILE_BYTES // 2**20} MiB for a file and {_MOST_BYTES // 2**20} MiB in all"
            raise self._refusal(f"{path_of(largest)} passes the limit of {limits}.")
        attributes = self._repository.tree(commit).get(".gitattributes")
        if attributes and attributes.mode in FILE_MODES and attributes.size <= MAX_FILE_BYTES:
            self.filters.require_filters_of(self._repository.read({"": attributes})[""])
        files = self.filters.read(items)
        if any(data.startswith(_GIT_CRYPT) for data in files.values()):
            raise UnreadableFile(
                f"The memory on {self._label} is encrypted with git-crypt. "
                "Sync from inside a repository that is unlocked with the same key."
            )
        return files

    def odd_names(self, commit: str) -> list[str]:
        """The names that a link or a submodule has taken."""
        return [name for name, item in self._items(commit).items() if item.mode not in FILE_MODES]

    def version(self, files: dict[str, bytes], like: Version, now: float) -> Version:
        """The version that a commit's `files` hold. Raises `UnreadableFile` if this release can't read it."""
        sidecars = {name: read_sidecar(data) for name, data in files.items() if is_sidecar(name)}
        if any(sidecar.kind == "newer" for sidecar in sidecars.values()):
            raise UnreadableFile(
                f"{path_of(SIDECAR)} on {self._label} has a newer format: upgrade memvault on this machine."
            )
        try:
            version = read_version(
                {n: data for n, data in files.items() if n not in sidecars},
                sidecars,
                like,
                now,
                self._timezone,
            )
        except UnreadableFile as error:
            raise self._refusal(str(error)) from None
        version.marks = [mark for mark in version.marks if self.with_people or not locate(mark.file).person]
        return version

    def version_of(self, commit: str, like: Version, now: float) -> Version:
        """The `version` of a commit's own files. It is read once."""
        if commit not in self.read:
            self.read[commit] = self.version(self.files(commit), like, now)
        return self.read[commit]

    def _items(self, commit: str) -> dict[str, TreeItem]:
        return {
            name: item for path, item in self._repository.tree(commit).items() if (name := self.name_at(path))
        }

    def _refusal(self, cause: str) -> UnreadableFile:
        return UnreadableFile(f"On {self._label}, {cause} Nothing was synced: mend it in a plain git clone.")
