"""`.memvault/learning.db`: past turns, the queue and consolidation's verdicts. docs/learning.md has the tables."""

from vault.store.disk.folder import Folder
from vault.system.database import Database

_VERSION_1 = """
CREATE TABLE IF NOT EXISTS turns (id INTEGER PRIMARY KEY AUTOINCREMENT, digest TEXT, kept REAL,
    session TEXT, time REAL, workspace TEXT, user TEXT, assistant TEXT);
CREATE INDEX IF NOT EXISTS turns_digest ON turns (digest);
CREATE INDEX IF NOT EXISTS turns_kept ON turns (kept, digest);
CREATE INDEX IF NOT EXISTS turns_session ON turns (session, time, kept);
CREATE TABLE IF NOT EXISTS queue (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE,
    attempts INTEGER, tried REAL, skimmed INTEGER,
    session TEXT, time REAL, workspace TEXT, user TEXT, assistant TEXT, orders TEXT);
CREATE TABLE IF NOT EXISTS judged (pair TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value REAL)
"""


class LearningDatabase(Database):
    """The file, with the few numbers that learning keeps between runs."""

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder.private / "learning.db", [_VERSION_1])

    def mark(self, name: str) -> float | None:
        """A number that outlives the process, such as when consolidation last ran."""
        row = self.read(lambda db: db.execute("SELECT value FROM marks WHERE name = ?", (name,)).fetchone())
        return row[0] if row else None

    def set_mark(self, name: str, value: float) -> None:
        """Record such a number."""
        self.write(lambda db: db.execute("REPLACE INTO marks VALUES (?, ?)", (name, value)).close())
