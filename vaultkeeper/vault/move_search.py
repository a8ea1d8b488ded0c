"""Finds files and folders that have left their paths, by their fingerprints. In doubt it finds none."""

import os
import posixpath
import stat
import time
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from vaultkeeper.markdown.frontmatter import own_properties
from vaultkeeper.note.archive import MONTH_NOTE
from vaultkeeper.vault.places import Places, moved
from vaultkeeper.vault.reading import (
    config_files,
    conflict_copies,
    decode_leniently,
    head_of,
    is_conflict_copy,
    is_present,
    link_status,
    version_of,
    walk,
)
from vaultkeeper.vault.state import State, by_name, restored

_STORED_AS = "witnesses"
_SAMPLED_LINES = 48
_SHORTEST_LINE = 12  # shorter ones stand in any note
ALIKE = 0.5
_ALIKE_WITH_ITS_INODE = 0.2  # a new file may get the inode of one that was deleted
_MOST_READ = 2000  # after a checkout, every file is new
_CLOCK_SLACK_NS = 20_000_000  # file times lag the clock by a tick
_Rank = tuple[bool, float, int]  # the same inode, the likeness, the equal parts at the end of the path


class Fingerprint(NamedTuple):
    """What a file is known by once it has left its path. A folder is known by one of its files."""

    path: str
    version: Sequence[int]  # inode, time and size
    at_ns: int  # when it was first seen so
    sample: Sequence[int]  # checksums of some of its lines

    def likeness(self, lines: Collection[int]) -> float:
        return sum(line in lines for line in self.sample) / max(len(self.sample), 1)


class Fingerprints(NamedTuple):
    files: Mapping[str, Fingerprint] = {}  # by the path of the file or folder that they stand for
    folders: Mapping[str, int] = {}  # the inodes of the folders above them


def read_fingerprints(state: State) -> Fingerprints:
    return restored(Fingerprints, state.read(_STORED_AS))


def renew_fingerprints(root: Path, state: State, paths: Iterable[str], *, keeps_others: bool) -> list[str]:
    """Gives the paths that have one. What is missing keeps the one that it had."""
    known = read_fingerprints(state)
    files = {}
    folders = {}
    for path in paths:
        if fingerprint := _renewed(root, path, known.files.get(path)):
            files[path] = fingerprint
    for folder in sorted({folder for fingerprint in files.values() for folder in _folders_above(fingerprint.path)}):
        status = link_status(root / folder)
        folders[folder] = status.st_ino if status else known.folders.get(folder, 0)
    if keeps_others:
        files = {**known.files, **files}
        folders = {**known.folders, **folders}
    if (renewed := Fingerprints(files, folders)) != known:
        state.try_write(_STORED_AS, by_name(renewed))
    return list(files)


def _folders_above(path: str) -> list[str]:
    """The nearest first."""
    return [str(folder) for folder in PurePosixPath(path).parents[:-1]]


def checksums(head: bytes) -> set[int]:
    return {zlib.crc32(line) for line in map(bytes.strip, head.splitlines()) if len(line) >= _SHORTEST_LINE}


def _renewed(root: Path, path: str, last: Fingerprint | None) -> Fingerprint | None:
    file: str | None = path
    if (status := link_status(root / path)) and stat.S_ISDIR(status.st_mode):
        file = last.path if last and os.path.isfile(root / last.path) else _first_file(root, path)
        status = link_status(root / file) if file else None
    if file is None or status is None or not stat.S_ISREG(status.st_mode):
        return last
    if last and (last.path, last.version) == (file, version_of(status)):
        return last
    sample = sorted(checksums(head_of(root / file)))[:_SAMPLED_LINES]
    return Fingerprint(file, version_of(status), time.time_ns(), sample)


def _first_file(root: Path, folder: str) -> str | None:
    """Of those nearest to the top, a month of the archive if there is one, or else a note."""
    paths = _files(root / folder, f"{folder}/")
    return min(paths, key=lambda p: (p.count("/"), not MONTH_NOTE.search(p), not p.endswith(".md"), p), default=None)


def _files(folder: Path, prefix: str = "") -> dict[str, os.DirEntry[str]]:
    """What may be in a folder that can't be listed stays missing, and is reported so."""
    return {path: entry for path, entry in walk(folder, _is_searched, lambda _: None, prefix) if entry.is_file()}


def search_moves(
    root: Path, missing: Collection[str], places: Places, known: Fingerprints, status_note: str
) -> dict[str, str]:
    wanted = {known.files[path].path: known.files[path] for path in missing if path in known.files}
    taken = {*places.seen, *(fingerprint.path for fingerprint in known.files.values())}
    own = {path for path in wanted if path == status_note or path.startswith(places.archive + "/")}
    found = Matcher(root, own, places.archive).match(wanted, taken)
    moves: dict[str, str] = {}
    for old, new in found.items():
        moves |= _folder_moves(root, new, wanted[old], known.folders)
    return moves | {old: new for old, new in found.items() if old in missing and moved(old, moves) != new}


class Matcher:
    """`own` are those of the wanted files that we wrote."""

    def __init__(self, root: Path, own: Collection[str], archive: str) -> None:
        self._root = root
        self._own = own
        self._archive = archive
        self._lines = cache(lambda path: checksums(head_of(root / path)))
        self._status = cache(lambda path: link_status(root / path))

    def match(self, wanted: Mapping[str, Fingerprint], taken: Collection[str]) -> dict[str, str]:
        """Each file that is not `taken` goes to the fingerprint that it fits best."""
        endings = tuple({posixpath.splitext(path)[1] for path in wanted})
        files = {
            path: entry for path, entry in _files(self._root).items() if path.endswith(endings) and path not in taken
        }
        by_inode = {entry.inode(): path for path, entry in files.items()}
        same = {old: [path] for old, each in wanted.items() if (path := by_inode.get(each.version[0]))}
        found = self._best(wanted, same)
        if rest := {old: each.at_ns for old, each in wanted.items() if old not in found}:
            # A sync or a checkout makes a new file. One that was there all along is only a copy.
            since = min(rest.values())
            names = set(map(posixpath.basename, rest))
            new = [path for path in files if path not in found.values() and _is_newer(self._status(path), since)]
            new = sorted(new, key=lambda path: posixpath.basename(path) not in names)[:_MOST_READ]
            found |= self._best(
                wanted, {old: [p for p in new if _is_newer(self._status(p), rest[old])] for old in rest}
            )
        return found

    def _best(self, wanted: Mapping[str, Fingerprint], candidates: Mapping[str, Collection[str]]) -> dict[str, str]:
        ranked = []
        for old, paths in candidates.items():
            for new in paths:
                if rank := self._rank(wanted[old], new):
                    ranked.append((rank, old, new))
        found: dict[str, str] = {}
        for rank, old, new in sorted(ranked, reverse=True):
            if old not in found and new not in found.values():
                rivals = [n for r, o, n in ranked if (r, o) == (rank, old) and n != new and n not in found.values()]
                found[old] = "" if rivals else new
        return {old: new for old, new in found.items() if new}

    def _rank(self, fingerprint: Fingerprint, path: str) -> _Rank | None:
        old, status = fingerprint.path, self._status(path)
        if status is None or posixpath.splitext(old)[1] != posixpath.splitext(path)[1]:
            return None
        has_inode = status.st_ino == fingerprint.version[0]
        likeness = 1.0 if version_of(status) == fingerprint.version else fingerprint.likeness(self._lines(path))
        if likeness >= (_ALIKE_WITH_ITS_INODE if has_inode else ALIKE) and self._is_of_its_kind(old, path):
            return has_inode, round(likeness, 1), _common_end(old, path)
        return None

    def _is_of_its_kind(self, old: str, path: str) -> bool:
        name = posixpath.basename(path)
        if is_conflict_copy(name) or conflict_copies(posixpath.basename(old), [name]):
            return False
        head = head_of(self._root / path)
        is_own = b"vaultkeeper:" in head and own_properties(decode_leniently(head)) is not None
        if old in self._own:
            return is_own
        return not is_own and not path.startswith(self._archive + "/")


def _is_newer(status: os.stat_result | None, at_ns: int) -> bool:
    return status is not None and status.st_ctime_ns > at_ns - _CLOCK_SLACK_NS


def _folder_moves(root: Path, new: str, old: Fingerprint, inodes: Mapping[str, int]) -> dict[str, str]:
    """The folders that moved with a file. One into which it was only dropped is not its folder."""
    outermost = {}  # it implies the others
    pairs = zip(_folders_above(old.path), _folders_above(new), strict=False)
    for old_folder, new_folder in list(pairs)[: _common_end(old.path, new)]:
        status = link_status(root / new_folder)
        is_same = status and status.st_ino == inodes.get(old_folder)
        are_new = (_is_newer(link_status(path), old.at_ns) for path in (root / new_folder).glob("[!.]*"))
        if is_present(root, old_folder) or not (is_same or all(are_new)):
            break
        outermost = {old_folder: new_folder}
    return outermost


def _common_end(one: str, other: str) -> int:
    """How many names at the end of the two paths are equal."""
    return len(os.path.commonprefix([one.split("/")[::-1], other.split("/")[::-1]]))  # noqa: RUF071 (lists)


def _is_searched(entry: os.DirEntry[str]) -> bool:
    """Not links, nothing hidden, such as the trash, and nothing in another vault."""
    if entry.name.startswith(".") or not entry.name.isprintable():
        return False
    return entry.is_file(follow_symlinks=False) or (
        entry.is_dir(follow_symlinks=False) and not config_files(Path(entry))
    )
