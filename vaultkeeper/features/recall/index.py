"""The searched passages in SQLite FTS5. It is only a cache that mends itself: all that it holds comes from Markdown."""

import datetime
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.features.recall.listing import ArchiveListing
from vaultkeeper.language.credentials import masked
from vaultkeeper.language.search_words import day_words, index_words
from vaultkeeper.markdown.text import digest
from vaultkeeper.note.budget import SUPERSEDING
from vaultkeeper.vault.places import source_of
from vaultkeeper.wording import cause

# Raise it with any change to the tables, or to how text becomes passages and words.
_FORMAT = 9

# The ascii tokenizer splits only at the spaces between our words. Paths are bytes, as a file name need not be UTF-8.
_SCHEMA = f"""
BEGIN;
CREATE TABLE files (id INTEGER PRIMARY KEY, path BLOB UNIQUE, size, mtime_ns, owners, agent, readers, passages, model);
CREATE TABLE passages (id INTEGER PRIMARY KEY, file INTEGER, text, under, is_withdrawn, key INTEGER, gist);
CREATE INDEX passages_by_file ON passages (file, key);
CREATE VIRTUAL TABLE search USING fts5(own, above, tokenize='porter ascii', detail=column, columnsize=0);
CREATE TRIGGER forget_passages AFTER DELETE ON files BEGIN
    DELETE FROM search WHERE rowid IN (SELECT id FROM passages WHERE file = old.id);
    DELETE FROM passages WHERE file = old.id;
END;
CREATE TABLE vectors (path BLOB PRIMARY KEY, model, keys BLOB, numbers BLOB);
PRAGMA user_version = {_FORMAT};
COMMIT;
"""
# A passage's id is its day, its section and its place in that. So the newest matches are found without a look at the
# others, and neighbours without a look at all.
IDS_PER_DAY = 1 << 40
IDS_PER_SECTION = 1 << 12
SUPERSEDES = "¤supersedes¤"  # an index word
_WAIT_SECONDS = 120
_QUICK_BYTES = 50_000  # indexed in about the time that the parser takes to load
# SQLite notices damage to its pages, but not to the values in them.
_DAMAGE = (sqlite3.DatabaseError, ValueError, TypeError, OverflowError)


class Hit(NamedTuple):
    id: int
    path: str
    text: str
    under: list[str]
    agent: str | None
    is_withdrawn: bool
    key: int  # the same for repeats

    @property
    def date(self) -> str | None:
        day = self.id // IDS_PER_DAY
        return datetime.date.fromordinal(day).isoformat() if day else None


class SearchIndex:
    def __init__(self, database: sqlite3.Connection, readers: Sequence[str] = ()) -> None:
        """Makes the tables in an empty database. Raises DatabaseError if it is read-only or has another format.

        With `readers`, it finds only the passages of those agents.
        """
        self.database = database
        self._readers = [*map(_agent_word, readers)]
        if database.execute("PRAGMA user_version").fetchone()[0] != _FORMAT:
            database.executescript(_SCHEMA)

    def outdated(self, listing: ArchiveListing) -> list[str]:
        """The files that are new, changed or gone."""
        rows = self.database.execute("SELECT path, size, mtime_ns, owners FROM files")
        known = {os.fsdecode(path): tuple(version) for path, *version in rows}
        changed = [path for path, version in listing.versions.items() if known.get(path) != version]
        return [*filter(listing.is_gone, known), *changed]

    def update(self, listing: ArchiveListing) -> None:
        """A file that can't be read keeps what was last known of it, and is tried again next time."""
        with self.database:
            for path in self.outdated(listing):
                text = listing.read(path) if path in listing.versions else ""
                if text is not None:
                    self.database.execute("DELETE FROM files WHERE path = ?", [os.fsencode(path)])
                    if path in listing.versions:
                        self._add(path, text, listing)

    def files(self) -> dict[int, int]:
        """Those of the readers, each with the number of its passages."""
        rows = self.database.execute("SELECT id, passages, readers FROM files")
        return {id_: size for id_, size, own in rows if not self._readers or any(each in own for each in self._readers)}

    def newest(self, expression: str, most: int, after: int = 0) -> list[int]:
        if self._readers:
            expression = f"({expression}) AND {any_of(self._readers)}"
        sql = "SELECT rowid FROM search WHERE search MATCH ? AND rowid > ? ORDER BY rowid DESC LIMIT ?"
        return [passage for (passage,) in self.database.execute(sql, (expression, after, most))]

    def hit(self, passage: int) -> Hit | None:
        sql = (
            "SELECT path, text, under, agent, is_withdrawn, key FROM passages p, files f WHERE f.id = file AND p.id = ?"
        )
        for path, text, under, *rest in self.database.execute(sql, (passage,)):
            return Hit(passage, os.fsdecode(path), text, [*filter(None, under.split("\x1f"))], *rest)
        return None

    def _add(self, path: str, text: str, listing: ArchiveListing) -> None:
        # The parser takes longer to import than a search takes to answer.
        from vaultkeeper.features.recall.passages import read_note

        agent, about, passages = read_note(Path(path).stem, masked(text))  # so that no credential returns to a prompt
        if owners := listing.versions[path].owners.splitlines():
            agent = owners[0]
        else:  # the name in it may be another agent's by now, so it goes with the notes that it came from
            agent = agent or listing.agent_folder(path)
            owners = [source_of(text)]
        readers = " ".join(map(_agent_word, owners))
        row = (os.fsencode(path), *listing.versions[path], agent, readers, len(passages))
        file = self.database.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL)", row).lastrowid
        section, id_, above = None, 0, ""
        # FTS5 writes a new segment whenever an id is lower than the last.
        for each in sorted(passages, key=lambda passage: passage.date or datetime.date.min):
            id_ += 1
            if section != (each.date, each.under):
                section = (each.date, each.under)
                id_ = self._new_section(each.date)
                above = " ".join([*index_words(" ".join([about, *each.under])), readers])
            words = index_words(each.text)
            if each.date:
                words += day_words(each.date).values()
            if SUPERSEDING.search(each.text) and not each.is_withdrawn:
                words.append(SUPERSEDES)
            gist = each.gist if each.date else f"{about[:60]}\n{each.gist}"  # Odile's terms are not Bertil's
            values = (id_, file, each.text, "\x1f".join(each.under), each.is_withdrawn, int(digest(gist, 15), 16), gist)
            self.database.execute("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?)", values)
            sql = "INSERT INTO search (rowid, own, above) VALUES (?, ?, ?)"
            self.database.execute(sql, (id_, " ".join(words), above))

    def _new_section(self, day: datetime.date | None) -> int:
        first = day.toordinal() * IDS_PER_DAY if day else 0
        sql = "SELECT max(id) FROM passages WHERE id >= ? AND id < ?"
        last: int = self.database.execute(sql, (first, first + IDS_PER_DAY)).fetchone()[0] or first
        return (last // IDS_PER_SECTION + 1) * IDS_PER_SECTION


def any_of(words: Sequence[str]) -> str:
    return "(" + " OR ".join(f'"{word}"' for word in words) + ")"


def _agent_word(agent: str) -> str:
    """An index word that no text gives and that has no ending to lose."""
    return f"¤{digest(agent)}¤"


Search = Callable[[sqlite3.Connection], list[Hit]]


class Results(NamedTuple):
    hits: list[Hit]  # best first
    troubles: list[str]  # whole sentences
    is_behind: bool = False  # the index needs more work than there was time for


def search_index(file: Path, listing: ArchiveListing, search: Search, *, may_wait: bool = True) -> Results:
    """A search that may not wait makes do with the index as it is, unless little is missing from it."""
    try:
        # The usual case, which writes nothing and so needs no lock of ours.
        uri = f"{file.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True, timeout=5 if may_wait else 0)) as database:
            database.execute("BEGIN")  # One view of the index for the whole search.
            outdated = SearchIndex(database).outdated(listing)
            hits = [] if outdated and may_wait else search(database)
    except _DAMAGE:
        outdated, hits = list(listing.versions), []  # the update below builds it anew
    missing_bytes = sum(listing.versions[path].size for path in outdated if path in listing.versions)
    is_behind = not may_wait and missing_bytes > _QUICK_BYTES
    troubles = []
    if outdated and not is_behind:
        try:
            hits = _search_in_file(file, listing, search, _WAIT_SECONDS if may_wait else 0)
        except (OSError, sqlite3.Error) as error:
            if isinstance(error, TimeoutError) and not may_wait:
                return Results(hits, [*listing.troubles.values()], is_behind=True)
            if may_wait:
                try:
                    hits = _update_and_search(":memory:", listing, search)
                except sqlite3.Error as failure:
                    raise VaultkeeperError(
                        f"The archive can't be searched: {cause(failure)}. Use a Python whose SQLite includes FTS5."
                    ) from failure
            troubles.append(
                f"The search index {file} could not be kept: {cause(error)}. "
                "Searches work without it, but slowly. Check its folder."
            )
    return Results(hits, [*listing.troubles.values(), *troubles], is_behind)


def _search_in_file(file: Path, listing: ArchiveListing, search: Search, patience: float) -> list[Hit]:
    from filelock import FileLock

    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # SQLite's own lock can't guard the replacement of a damaged file.
    with FileLock(f"{file}.lock", timeout=patience, mode=0o600):
        try:
            file.touch(0o600)
            return _update_and_search(file, listing, search)
        except _DAMAGE:
            Path(f"{file}-journal").unlink(missing_ok=True)
            file.unlink(missing_ok=True)
            file.touch(0o600)
            return _update_and_search(file, listing, search)


def _update_and_search(file: Path | str, listing: ArchiveListing, search: Search) -> list[Hit]:
    with closing(sqlite3.connect(file, timeout=_WAIT_SECONDS)) as database:
        SearchIndex(database).update(listing)
        return search(database)
