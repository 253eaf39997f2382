"""Reading a version of the vault from the folder or from a commit."""

from vault.entries.location import locate
from vault.errors import UnreadableFile
from vault.store.disk.folder import MAX_FILE_BYTES, path_of
from vault.store.format.sidecar import SIDECAR, read_sidecar
from vault.store.store import Store
from vault.store.write.draft import Draft, WholeFile
from vault.sync.git.repository import FILE_MODES, Item, Repository
from vault.sync.merge.version import Version, mended, read_version, without_use
from vault.sync.paths import is_sidecar, name_at

_MOST_BYTES = 4 * MAX_FILE_BYTES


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

    def __init__(self, repository: Repository, label: str, *, with_people: bool) -> None:
        self.with_people = with_people
        self._repository, self._label = repository, label

    def name_at(self, path: str) -> str:
        """The name of the file at a path, or "" if it does not travel."""
        return name_at(path, with_people=self.with_people)

    def files(self, commit: str) -> dict[str, bytes]:
        """The memory files and sidecars, by name. A link or a submodule is none."""
        items = {name: item for name, item in self._items(commit).items() if item.mode in FILE_MODES}
        largest = max(items, key=lambda name: items[name].size, default="")
        if largest and (
            items[largest].size > MAX_FILE_BYTES or sum(i.size for i in items.values()) > _MOST_BYTES
        ):
            limits = f"{MAX_FILE_BYTES // 2**20} MiB for a file and {_MOST_BYTES // 2**20} MiB in all"
            raise self._refusal(f"{path_of(largest)} passes the limit of {limits}.")
        return self._repository.read(items)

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
                {n: data for n, data in files.items() if n not in sidecars}, sidecars, like, now
            )
        except UnreadableFile as error:
            raise self._refusal(str(error)) from None
        version.marks = [mark for mark in version.marks if self.with_people or not locate(mark.file).person]
        return version

    def _items(self, commit: str) -> dict[str, Item]:
        return {
            name: item for path, item in self._repository.tree(commit).items() if (name := self.name_at(path))
        }

    def _refusal(self, cause: str) -> UnreadableFile:
        return UnreadableFile(f"On {self._label}, {cause} Nothing was synced: mend it in a plain git clone.")
