"""The archive's passages in SQLite FTS5. It is only a cache: all that it holds comes from the Markdown."""

import datetime
import os
import re
import sqlite3
from collections import defaultdict
from typing import NamedTuple

from vaultkeeper.credentials import masked
from vaultkeeper.markdown.text import digest
from vaultkeeper.memory.search_words import index_words
from vaultkeeper.vault.archive_listing import ArchiveListing
from vaultkeeper.vault.archive_owners import source_of

# Raise it with any change to the tables, or to how text becomes passages and words.
_FORMAT = 4

# The ascii tokenizer splits only at the spaces between our words. Paths are bytes, as a file name need not be UTF-8.
_SCHEMA = f"""
BEGIN;
CREATE TABLE files (id INTEGER PRIMARY KEY, path BLOB UNIQUE, size INTEGER, mtime_ns INTEGER, owners, agent);
CREATE TABLE passages (id INTEGER PRIMARY KEY, file INTEGER, text TEXT, lead_in TEXT);
CREATE INDEX passages_by_file ON passages (file);
CREATE VIRTUAL TABLE search USING fts5(words, tokenize='porter ascii', detail=none, columnsize=0);
PRAGMA user_version = {_FORMAT};
COMMIT;
"""
# A passage's id starts with its day, so that the newest matches are found without a look at the others.
_IDS_PER_DAY = 1 << 32
_DAY_IN_NAME = re.compile(r"(\d{4}-\d\d-\d\d)[^/]*\Z")


class Hit(NamedTuple):
    path: str
    date: str | None
    text: str
    agent: str | None


class SearchIndex:
    def __init__(self, database: sqlite3.Connection) -> None:
        """Makes the tables in an empty database. Raises DatabaseError if it is read-only or has another format."""
        self._database = database
        if database.execute("PRAGMA user_version").fetchone()[0] != _FORMAT:
            database.executescript(_SCHEMA)

    def outdated(self, listing: ArchiveListing) -> list[str]:
        """The files that are new, changed or gone."""
        rows = self._database.execute("SELECT path, size, mtime_ns, owners FROM files")
        known = {os.fsdecode(path): tuple(version) for path, *version in rows}
        changed = [path for path, version in listing.versions.items() if known.get(path) != version]
        return [*filter(listing.is_gone, known), *changed]

    def update(self, listing: ArchiveListing) -> None:
        """A file that can't be read keeps what was last known of it, and is tried again next time."""
        with self._database:
            for path in self.outdated(listing):
                if path not in listing.versions:
                    self._drop(path)
                elif (text := listing.read(path)) is not None:
                    self._drop(path)
                    self._add(path, text, listing)

    def size(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM passages").fetchone()[0])

    def newest(self, expression: str, most: int) -> list[int]:
        sql = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?"
        return [passage for (passage,) in self._database.execute(sql, (expression, most))]

    def hit(self, passage: int) -> tuple[Hit, str]:
        """With its lead-in."""
        sql = "SELECT path, text, agent, lead_in FROM passages JOIN files ON files.id = file WHERE passages.id = ?"
        row = self._database.execute(sql, (passage,)).fetchone()
        if row is None:
            raise sqlite3.DatabaseError("its tables disagree")
        day = passage // _IDS_PER_DAY
        date = datetime.date.fromordinal(day).isoformat() if day else None
        return Hit(os.fsdecode(row[0]), date, row[1], row[2]), row[3]

    def _drop(self, path: str) -> None:
        for (file,) in self._database.execute("SELECT id FROM files WHERE path = ?", (os.fsencode(path),)).fetchall():
            self._database.execute("DELETE FROM search WHERE rowid IN (SELECT id FROM passages WHERE file = ?)", [file])
            self._database.execute("DELETE FROM passages WHERE file = ?", [file])
            self._database.execute("DELETE FROM files WHERE id = ?", [file])

    def _add(self, path: str, text: str, listing: ArchiveListing) -> None:
        # The parser takes longer to import than a search takes to answer.
        from vaultkeeper.memory.passages import read_day, read_passages

        agent, passages = read_passages(masked(text))  # so that no credential returns to a prompt
        if owners := listing.versions[path].owners.splitlines():
            agent = owners[0]
        else:  # the name in it may be another agent's by now, so it goes with the notes that it came from
            agent = agent or listing.agent_folder(path)
            owners = [source_of(text)]
        row = (os.fsencode(path), *listing.versions[path], agent)
        file = self._database.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
        named_day = read_day(in_name[1]) if (in_name := _DAY_IN_NAME.search(path)) else None
        by_day = defaultdict(list)
        for each in passages:
            date = each.date or named_day
            by_day[date.toordinal() if date else 0].append(each)
        # FTS5 writes a new segment whenever an id is lower than the last.
        numbered = [pair for day in sorted(by_day) for pair in enumerate(by_day[day], self._free_id(day))]
        is_topic, owner_words = " topic " in path, [*map(agent_word, owners)]
        for id_, (passage, _, lead_in) in numbered:
            # Reference text is often asked for by its heading.
            words = index_words(f"{lead_in} {passage}" if is_topic else passage) + owner_words
            self._database.execute("INSERT INTO passages VALUES (?, ?, ?, ?)", (id_, file, passage, lead_in))
            self._database.execute("INSERT INTO search (rowid, words) VALUES (?, ?)", (id_, " ".join(words)))

    def _free_id(self, day: int) -> int:
        first, sql = day * _IDS_PER_DAY, "SELECT max(id) FROM passages WHERE id >= ? AND id < ?"
        return int(self._database.execute(sql, (first, first + _IDS_PER_DAY)).fetchone()[0] or first) + 1


def agent_word(agent: str) -> str:
    """An index word that no text gives and that has no ending to lose."""
    return f"¤{digest(agent).encode().hex()}¤"
