"""`.memvault/learning.db`: past turns, the queue, and what learning notes between runs. See docs/learning.md."""

from typing import Any

from vault.store.disk.folder import Folder
from vault.system.database import Database

IN_LIST = "IN (SELECT value FROM json_each(?))"  # takes a JSON array, which unlike `?, ?` has no limit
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
_VERSION_2 = """
ALTER TABLE turns ADD COLUMN person TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD COLUMN chat TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD COLUMN project TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD COLUMN had_orders INTEGER NOT NULL DEFAULT 0;
UPDATE turns SET project = json_object('workspace', workspace);
DROP INDEX turns_session;
CREATE INDEX turns_session ON turns (session, time, kept, person, chat, project);
ALTER TABLE queue RENAME COLUMN skimmed TO requests_done;
ALTER TABLE queue ADD COLUMN person TEXT NOT NULL DEFAULT '';
ALTER TABLE queue ADD COLUMN chat TEXT NOT NULL DEFAULT '';
ALTER TABLE queue ADD COLUMN context TEXT NOT NULL DEFAULT '';
ALTER TABLE queue ADD COLUMN work TEXT NOT NULL DEFAULT '';
ALTER TABLE queue ADD COLUMN timezone TEXT NOT NULL DEFAULT '';
ALTER TABLE queue ADD COLUMN digest TEXT;
ALTER TABLE queue ADD COLUMN kept REAL;
UPDATE queue SET kept = time, digest = substr(key, 1, instr(key, '-') - 1);
CREATE TABLE origins (turn TEXT, entry TEXT, PRIMARY KEY (turn, entry)) WITHOUT ROWID;
CREATE TABLE erased (turn TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE cue_attempts (text TEXT PRIMARY KEY, attempts INTEGER) WITHOUT ROWID;
CREATE TABLE withheld (text TEXT PRIMARY KEY) WITHOUT ROWID
"""


class LearningDatabase(Database):
    """The file, with shorthands for single statements."""

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder.private / "learning.db", [_VERSION_1, _VERSION_2])

    def rows(self, query: str, *values: object) -> list[Any]:
        """The result of one query."""
        return self.read(lambda database: database.execute(query, values).fetchall())

    def run(self, statement: str, *values: object) -> None:
        """Run one statement, durably."""
        self.write(lambda database: database.execute(statement, values).close())

    def mark(self, name: str) -> float | None:
        """A number that outlives the process, such as when consolidation last ran."""
        rows = self.rows("SELECT value FROM marks WHERE name = ?", name)
        return rows[0][0] if rows else None

    def set_mark(self, name: str, value: float) -> None:
        """Record such a number."""
        self.run("REPLACE INTO marks VALUES (?, ?)", name, value)
