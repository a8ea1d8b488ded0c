"""The archive's passages in SQLite FTS5. It is only a cache: all that it holds comes from the Markdown.

Picks the best passages for a query: those with the most and the rarest of its words.

FTS5's own bm25 does not serve. It scores every match, which doubles the time of a search among 100,000 entries. It
does not put the newest of equals first, nor tell how much of a message a passage covers.

Searches the archive and the searched folders, through an index that mends itself.
"""

import datetime
import heapq
import math
import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.features.recall.listing import ArchiveListing
from vaultkeeper.language.credentials import masked
from vaultkeeper.language.search_words import Term, index_words, plain_words
from vaultkeeper.markdown.text import digest
from vaultkeeper.vault.places import source_of
from vaultkeeper.wording import cause

# Raise it with any change to the tables, or to how text becomes passages and words.
_FORMAT = 5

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
        from vaultkeeper.features.recall.passages import read_day, searched_passages

        agent, passages = searched_passages(masked(text))  # so that no credential returns to a prompt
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
        for id_, (passage, _, lead_in, _) in numbered:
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


_MOST_TERMS = 100
_MOST_MATCHES = 2000  # of one term; beyond them only the newest count
_SHORTLIST = 100
_COMPARED_CHARS = 2000
_LENGTH_STEP = 500  # Entries of about one length are ordered by date.
_SMALLEST_ARCHIVE = 30  # In fewer passages, no word would seem rare.


class Match(NamedTuple):
    hit: Hit
    lead_in: str
    score: float
    share: float  # of the score that all terms would give


def best_matches(
    index: SearchIndex, query: str, terms: Sequence[Term], agents: Sequence[str], limit: int
) -> list[Match]:
    owner = f" AND {_any_of([*map(agent_word, agents)])}" if agents else ""
    matches = {each: index.newest(each + owner, _MOST_MATCHES) for each in map(_any_of, terms[:_MOST_TERMS])}
    size = max(index.size(), _SMALLEST_ARCHIVE)
    weights = {term: math.log(1 + size / max(len(found), 1)) for term, found in matches.items()}
    scores: dict[int, float] = defaultdict(float)
    for term, found in matches.items():
        for passage in found:
            scores[passage] += weights[term]
    if known := [term for term, found in matches.items() if found]:
        with_all = index.newest(f"({' AND '.join(known)}){owner}", max(limit, _SHORTLIST))
        scores |= dict.fromkeys(with_all, sum(weights[term] for term in known))
    shortlist = heapq.nlargest(max(limit, _SHORTLIST), scores, key=lambda passage: (scores[passage], passage))
    words, whole = plain_words(query)[:_MOST_TERMS], sum(weights.values())
    best = [Match(*index.hit(passage), scores[passage], scores[passage] / whole) for passage in shortlist]
    return sorted(best, key=lambda each: (each.score, _closeness(each.hit.text, words)), reverse=True)[:limit]


def _any_of(words: Sequence[str]) -> str:
    return "(" + " OR ".join(f'"{word}"' for word in words) + ")"


def _closeness(text: str, words: Sequence[str]) -> tuple[bool, int, int]:
    """Among equals: the query as a phrase, then more of its words as written, then a shorter text."""
    written = f" {' '.join(plain_words(text[:_COMPARED_CHARS]))} "
    return f" {' '.join(words)}" in written, sum(f" {word}" in written for word in words), -(len(text) // _LENGTH_STEP)


_WAIT_SECONDS = 120
_QUICK_BYTES = 50_000  # indexed in about the time that the parser takes to load
# SQLite notices damage to its pages, but not to the values in them.
_DAMAGE = (sqlite3.DatabaseError, ValueError, TypeError, OverflowError)

Search = Callable[[SearchIndex], list[Match]]


class Results(NamedTuple):
    matches: list[Match]  # best first
    troubles: list[str]  # whole sentences
    is_behind: bool = False  # the index needs more work than there was time for


def search_index(file: Path, listing: ArchiveListing, search: Search, *, may_wait: bool = True) -> Results:
    """A search that may not wait makes do with the index as it is, unless little is missing from it."""
    try:
        # The usual case, which writes nothing and so needs no lock of ours.
        uri, patience = f"{file.absolute().as_uri()}?mode=ro", 5 if may_wait else 0
        with closing(sqlite3.connect(uri, uri=True, timeout=patience)) as database:
            database.execute("BEGIN")  # One view of the index for the whole search.
            index = SearchIndex(database)
            outdated = index.outdated(listing)
            matches = [] if outdated and may_wait else search(index)
    except _DAMAGE:
        outdated, matches = list(listing.versions), []  # the update below builds it anew
    missing_bytes = sum(listing.versions[path].size for path in outdated if path in listing.versions)
    is_behind, troubles = not may_wait and missing_bytes > _QUICK_BYTES, []
    if outdated and not is_behind:
        try:
            matches = _search_in_file(file, listing, search, _WAIT_SECONDS if may_wait else 0)
        except (OSError, sqlite3.Error) as error:
            if isinstance(error, TimeoutError) and not may_wait:
                return Results(matches, [*listing.troubles.values()], is_behind=True)
            matches = _search_in_memory(listing, search) if may_wait else matches
            troubles.append(
                f"The search index {file} could not be kept: {cause(error)}. "
                "Searches work without it, but slowly. Check its folder."
            )
    return Results(matches, [*listing.troubles.values(), *troubles], is_behind)


def _search_in_file(file: Path, listing: ArchiveListing, search: Search, patience: float) -> list[Match]:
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


def _search_in_memory(listing: ArchiveListing, search: Search) -> list[Match]:
    try:
        return _update_and_search(":memory:", listing, search)
    except sqlite3.Error as error:
        raise VaultkeeperError(
            f"The archive can't be searched: {cause(error)}. Use a Python whose SQLite includes FTS5."
        ) from error


def _update_and_search(file: Path | str, listing: ArchiveListing, search: Search) -> list[Match]:
    with closing(sqlite3.connect(file, timeout=_WAIT_SECONDS)) as database:
        index = SearchIndex(database)
        index.update(listing)
        return search(index)
