"""Plain git, as a user would run it, and views of a vault and of its remote."""

import shutil
import subprocess

from tests.support.programs import memvault, on_path

_IDENTITY = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main")


def git(folder, *arguments, check=True, stdin=""):
    """Run git in a folder, and give back what it printed."""
    command = [on_path("git"), *_IDENTITY, "-C", str(folder), *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=60)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def commit_all(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "by hand")


def paths_in(remote):
    return git(remote, "ls-tree", "-r", "--name-only", "HEAD").split("\n")


def all_history(remote):
    """Every object that a repository holds, as one text."""
    command = [on_path("git"), "-C", str(remote), "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace")


def texts(vault, file=""):
    return [entry.text for entry in vault.entries(file=file)]


def files_of(vault):
    """The bytes of each file that travels."""
    found = (path for pattern in ("*.md", "*.json") for path in vault.folder.rglob(pattern))
    named = {path.relative_to(vault.folder).as_posix(): path for path in found}
    return {name: data for name, path in named.items() if name[0] != "." and (data := path.read_bytes())}


def write(vault, text, file="MEMORY.md"):
    """Save a file as an editor would."""
    (vault.folder / file).parent.mkdir(parents=True, exist_ok=True)
    (vault.folder / file).write_bytes(text.encode())


def read(vault, file="MEMORY.md"):
    return (vault.folder / file).read_bytes().decode()


def edit(vault, old, new, file="MEMORY.md"):
    assert old in read(vault, file)
    write(vault, read(vault, file).replace(old, new), file)


def sync_both(first, second):
    """Sync until each has the other's changes; the second is the one that merges."""
    first.sync.run()
    report = second.sync.run()
    first.sync.run()
    assert files_of(first) == files_of(second), (files_of(first), files_of(second))
    return report


def sync_command(vault):
    """Run `memvault sync`, which may fail."""
    return memvault("sync", "--dir", vault.folder, check=False)


def back_up(vault, backup):
    """Copy a vault's folder, less `.git`, as many backup tools do."""
    return shutil.copytree(vault.folder, backup, ignore=shutil.ignore_patterns(".git", "*-shm"))


def restore(backup, folder, private="restored"):
    """Put a backup's files in place of a folder's. `.memvault` is "restored" too, "kept" or "deleted"."""
    spared = [".git", *[".memvault"] * (private == "kept")]
    for path in (path for path in folder.iterdir() if path.name not in spared):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    left_out = shutil.ignore_patterns(*[".memvault"] * (private != "restored"))
    shutil.copytree(backup, folder, ignore=left_out, dirs_exist_ok=True)
