"""`.memvault/learning.db`: past turns, the queue, and what learning notes between runs. See docs/learning.md."""

import sqlite3

from vault.learn.capture.turns import Turn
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
_VERSION_3 = """
ALTER TABLE queue RENAME COLUMN key TO name;
ALTER TABLE queue ADD COLUMN had_orders INTEGER NOT NULL DEFAULT 0;
UPDATE queue SET had_orders = orders != '';
UPDATE OR REPLACE queue SET name = turn_id(session, '', time, user, assistant);
ALTER TABLE turns ADD COLUMN timezone TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD COLUMN unlearned INTEGER NOT NULL DEFAULT 0;
CREATE TABLE off_record (session TEXT, person TEXT, until REAL, PRIMARY KEY (session, person)) WITHOUT ROWID;
CREATE TABLE guarded (session TEXT, person TEXT, turn TEXT, guard TEXT, time REAL,
    PRIMARY KEY (session, person)) WITHOUT ROWID;
CREATE INDEX turns_project ON turns (project, time);
CREATE INDEX turns_route ON turns (route);
CREATE INDEX turns_key ON turns (key);
CREATE TABLE past_run (change INTEGER, turn TEXT);
CREATE TABLE wishes (id TEXT PRIMARY KEY, turn TEXT, habit TEXT) WITHOUT ROWID;
DROP INDEX turns_session;
CREATE INDEX turns_session ON turns (session, time, kept, person, chat, project, route, scheduled)
"""
TURN_ID = "turn_id(session, key, time, user, assistant)"  # in SQL, after `define_turn_id`


def define_turn_id(database: sqlite3.Connection) -> None:
    """Let queries work out a row's `Turn.id`."""

    def turn_id(session: str, key: str, time: float, user: str, answer: str) -> str:
        return Turn(session=session, key=key, time=time, user=user, assistant=answer).id

    database.create_function("turn_id", 5, turn_id)


def _version_3(database: sqlite3.Connection) -> None:
    define_turn_id(database)
    rename, *others = _VERSION_3.split(";")
    database.execute(rename)
    for table in ("turns", "queue"):
        for column in ("key", "branch", "agent", "route", "files"):
            database.execute(f"ALTER TABLE {table} ADD COLUMN {column} TEXT NOT NULL DEFAULT ''")
        for column in ("interrupted", "scheduled"):
            database.execute(f"ALTER TABLE {table} ADD COLUMN {column} INTEGER NOT NULL DEFAULT 0")
    for statement in others:
        database.execute(statement)


class LearningDatabase(Database):
    """The file, with shorthands for single statements."""

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder.private / "learning.db", [_VERSION_1, _VERSION_2, _version_3])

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
