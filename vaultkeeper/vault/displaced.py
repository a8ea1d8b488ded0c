"""The files that commits replaced. They are kept in a hidden folder, because someone may still be writing to them.

A file's name says how much of it is accounted for, so that it can be read rightly with no local state.
"""

import errno
import os
import re
import stat
import sys
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.text import digest
from vaultkeeper.vault import system
from vaultkeeper.vault.reading import (
    is_evicted,
    link_status,
)
from vaultkeeper.vault.system import (
    adopt,
    is_writable,
    patiently,
    seen_closed,
)
from vaultkeeper.wording import DAY

HIDDEN_FOLDER = ".vaultkeeper.nosync"  # Obsidian Sync skips it for the dot, and iCloud for the ending
_DROPBOX_MARK = "com.dropbox.ignored"
_FILE_PROVIDER_MARK = "com.apple.fileprovider.ignore#P"
_WINDOWS_HIDDEN = 2
_REFUSALS = {errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOSYS, errno.EPERM, errno.ENOENT}
DRAFT_SUFFIX = ".vaultkeeper-draft"
_NAME = re.compile(
    r"\.(.+)\.(\d+)-(\d+)-([0-9a-f]{16})-(\d+)(?:-(\d+)-(\d+)-([0-9a-f]{16}))?"
    r"\.([0-9a-f]{8})-([0-9a-f]{12})\.displaced2",
    re.DOTALL,
)
_LONGEST_LABEL = 100  # bytes; a whole name may have 255
_SHORTEST_STAY = 0.5  # a writer may have looked the name up and not yet opened the file
_SLOWEST_SAVE = 5
_STAY_IF_UNKNOWN = 30 * DAY
# A writer that we can't see, such as one of root's, shows itself within a day or a few changes of its note.
_STAY_IF_SEEN_CLOSED = DAY
_MOST_SEEN_CLOSED = 4


def hidden_folders(root: Path, folder: Path) -> list[Path]:
    """For the notes of a real folder: the vault's own, then one beside them for when they can't be moved there."""
    bases = dict.fromkeys((root, folder) if folder.is_relative_to(root) else (folder,))
    return [base / HIDDEN_FOLDER for base in bases]


def is_usable(hidden: Path) -> bool:
    """A link with that name is not ours, and could lead anywhere."""
    return os.path.isdir(hidden) and not os.path.islink(hidden) and os.access(hidden, os.R_OK | os.X_OK)


def prepare(hidden: Path) -> bool:
    """Makes it if need be. False if it can't take files."""
    if not os.path.lexists(hidden) and is_writable(hidden.parent):
        hidden.mkdir(mode=0o700)  # a note may owe its privacy to its own folder
        adopt(hidden, hidden.parent)
    if not (is_usable(hidden) and is_writable(hidden)):
        return False
    ignore = hidden / ".gitignore"
    if not os.path.lexists(ignore) or ignore.lstat().st_size == 0:
        _mark_for_sync(hidden)
        ignore.write_bytes(b"*\n")
        ignore.chmod(0o600)
        adopt(ignore, hidden)
    return True


def origin_of(hidden: Path) -> str:
    """Two signs that a copy of the folder lacks: its inode, and its machine and path.

    A rename keeps the first. The second serves on disks that number their files anew when they are mounted.
    """
    host = os.environ.get("COMPUTERNAME", "") if sys.platform == "win32" else os.uname().nodename
    return digest(str(hidden.stat().st_ino), 6) + digest(f"{host}\n{hidden}", 6)


def _mark_for_sync(hidden: Path) -> None:
    try:
        if sys.platform == "linux":
            os.setxattr(hidden, f"user.{_DROPBOX_MARK}", b"1")
        elif sys.platform == "darwin":
            import subprocess

            for mark in (_DROPBOX_MARK, _FILE_PROVIDER_MARK):
                subprocess.run(["/usr/bin/xattr", "-w", mark, "1", hidden], capture_output=True, check=False)
        elif sys.platform == "win32":
            import ctypes

            ctypes.windll.kernel32.SetFileAttributesW(str(hidden), _WINDOWS_HIDDEN)
            Path(f"{hidden}:{_DROPBOX_MARK}").write_bytes(b"1")
    except OSError as error:
        if error.errno not in _REFUSALS:  # a disk without such marks holds no Dropbox
            raise


class Intent(NamedTuple):
    """Late text is about to be put back. After a crash, this tells whether it arrived."""

    size: int  # of the displaced file, with the late text
    note_size: int  # of the note, with the late text
    digest: str  # of both


class Displaced(NamedTuple):
    note: Path
    hidden: Path  # the folder in which it lies
    folder_key: str  # of the note's folder
    origin: str  # of the hidden folder in which it was displaced
    at_ms: int
    size: int  # its first `size` bytes, which have this digest, are accounted for
    digest: str
    draft_inode: int = 0  # before the exchange, our own draft lies under this name
    intent: Intent | None = None

    @classmethod
    def of(cls, note: Path, content: bytes, hidden: Path, draft_inode: int = 0) -> Self:
        key = _folder_key(hidden, note.parent)
        now_ms = time.time_ns() // 10**6
        return cls(note, hidden, key, origin_of(hidden), now_ms, len(content), digest(content), draft_inode)

    @property
    def path(self) -> Path:
        fields = "-".join(map(str, (self.at_ms, self.size, self.digest, self.draft_inode, *(self.intent or ()))))
        return self.hidden / f".{_label(self.note.name)}.{fields}.{self.folder_key}-{self.origin}.displaced2"

    @property
    def age(self) -> float:
        return time.time() - self.at_ms / 1000

    @property
    def aside(self) -> Path:
        """Where the portable route puts the note, while the draft waits under this file's name."""
        return self._replace(draft_inode=0).path

    def is_halfway(self) -> bool:
        """The note was renamed aside, and this draft has yet to take its place."""
        return self.draft_inode != 0 and self.aside.exists() and self.path.exists() and not self._is_the_note()

    def take_place(self, note: Path) -> bool:
        """Of a note that another writer has made meanwhile, nothing is accounted for."""
        empty = self._replace(size=0, digest=digest(b""), draft_inode=0)
        return put_in_place(self.path, note, lambda: empty._replace(at_ms=time.time_ns() // 10**6).path)

    def was_never_displaced(self) -> bool:
        """The commit stopped just short: this is our draft, or a second name of the note itself."""
        is_draft = self.draft_inode != 0 and self.path.stat().st_ino == self.draft_inode
        return is_draft or self._is_the_note()

    def _is_the_note(self) -> bool:
        return self.note.exists() and self.path.samefile(self.note)

    def is_foreign(self) -> bool:
        """It came by a copy or a sync, so nobody has written to it here."""
        here = origin_of(self.hidden)
        return here[:6] != self.origin[:6] and here[6:] != self.origin[6:]

    def is_of(self, note: Path) -> bool:
        """Also where the note is gone, so that only the digest of its long name is known."""
        return self.note in (note, note.with_name(_label(note.name)))

    def has_no_news(self, content: bytes) -> bool:
        return len(content) == self.size and self.starts(content)

    def is_accounted_for(self, content: bytes) -> bool:
        """Also with other line ends, which git may give a file that it has committed."""
        plain = content.replace(b"\r\n", b"\n")
        return any(map(self.has_no_news, (content, plain, plain.replace(b"\n", b"\r\n"))))

    def was_written_late(self) -> bool:
        """Long after the commit. A copy has a new time too, so it counts only where it can't be a copy."""
        is_in_place = self.origin[:6] == origin_of(self.hidden)[:6]
        return is_in_place and self._has_late_time()

    def starts(self, content: bytes) -> bool:
        return len(content) >= self.size and digest(content[: self.size]) == self.digest

    def account_for(self, content: bytes) -> Self:
        return self._renamed(self._replace(size=len(content), digest=digest(content), draft_inode=0, intent=None))

    def intend(self, content: bytes, new_note: bytes) -> Self:
        return self._renamed(self._replace(intent=Intent(len(content), len(new_note), digest(content + new_note))))

    def settle(self, content: bytes, note: bytes) -> Self:
        """Accounts for the late text that a crashed pass had put back."""
        if self.intent and digest(content[: self.intent.size] + note[: self.intent.note_size]) == self.intent.digest:
            return self.account_for(content[: self.intent.size])
        return self

    def is_held(self) -> bool | None:
        """Whether anyone can still write to it; None where the system can't tell."""
        if self.path.stat().st_nlink > 1:
            return None
        with system.without_writers(self.path) as free:
            return None if free is None else not free

    def follow(self, note: Path, hidden: Path) -> None:
        """Its note has moved."""
        self._renamed(self._replace(note=note, hidden=hidden, folder_key=_folder_key(hidden, note.parent)))

    def _has_late_time(self) -> bool:
        return self.path.stat().st_mtime > self.at_ms / 1000 + _SLOWEST_SAVE

    def _renamed(self, new: Self) -> Self:
        self.path.rename(new.path)
        return new


def put_in_place(draft: Path, note: Path, aside: Callable[[], Path]) -> bool:
    """After the note was renamed aside. So is any that a writer makes meanwhile. Answers as `rename_to_new`."""
    while True:
        try:
            return system.rename_to_new(draft, note)
        except FileExistsError:
            with suppress(FileNotFoundError):  # the writer has moved it itself
                if not (name := aside()).exists():
                    patiently(partial(note.rename, name))


def finish_replacing(files: Iterable[Displaced]) -> bool:
    """Under the lock, after a commit that was cut short on the portable route. False if there was none."""
    halfway = [each for each in files if each.is_halfway()]
    for each in halfway:
        each.take_place(each.note)
    return bool(halfway)


def let_go(files: Sequence[Displaced], now: float, has_steady_writer: Callable[[Displaced], bool]) -> None:
    """Deletes those of which all is accounted for, and to which nothing more can arrive. Oldest first."""
    newer = Counter(each.note for each in files)
    files = [each for each in files if abs(each.age) >= _SHORTEST_STAY]
    due = []
    for each in files:
        newer[each.note] -= 1
        has_stayed = now - each.at_ms / 1000 > _STAY_IF_SEEN_CLOSED or newer[each.note] >= _MOST_SEEN_CLOSED
        if (has_stayed or not has_steady_writer(each)) and not each._has_late_time() and not each.is_foreign():
            due.append(each.path)
    closed = seen_closed(due)
    for each in files:
        path = each.path
        with system.without_writers(path) as free:
            status = path.stat()
            is_old = now - max(each.at_ms / 1000, status.st_mtime) > _STAY_IF_UNKNOWN
            # Sync would also delete a foreign one where it came from, and a writer there may still hold it.
            is_free = (path in closed if free is None else free) and status.st_nlink == 1 and not each.is_foreign()
            if (is_free or (free is not False and is_old)) and each.is_accounted_for(path.read_bytes()):
                path.unlink()


def find_displaced(root: Path, folder: Path, listing: Callable[[Path], Collection[str]]) -> list[Displaced]:
    """Those of the notes in a real folder, oldest first."""
    found = []
    for hidden in filter(is_usable, hidden_folders(root, folder)):
        key = f".{_folder_key(hidden, folder)}-"
        for displaced in find_in_hidden(hidden, [name for name in listing(hidden) if key in name]):
            name = displaced.note.name
            if name.startswith("#"):
                name = next((each for each in listing(folder) if _label(each) == name), name)
            found.append(displaced._replace(note=folder / name))
    return sorted(found, key=lambda each: each.at_ms)


def find_in_hidden(hidden: Path, names: Iterable[str], pattern: re.Pattern[str] = _NAME) -> list[Displaced]:
    """Oldest first. Their notes are not known, so `note` has only the right name."""
    found = []
    for name in names:
        match = pattern.fullmatch(name)
        if match and is_plain_file(hidden / name):
            numbers = int(match[2]), int(match[3]), match[4], int(match[5])
            intent = Intent(int(match[6]), int(match[7]), match[8]) if match[8] else None
            found.append(Displaced(hidden / match[1], hidden, match[9], match[10], *numbers, intent))
    return sorted(found, key=lambda each: each.at_ms)


def find_halfway(root: Path, note: Path) -> Displaced | None:
    """The draft that has yet to take the place of a missing note, whose text lies `aside` meanwhile."""
    if not os.access(note.parent, os.R_OK) or os.path.isfile(note.parent):
        return None
    for each in find_displaced(root, note.parent, os.listdir):
        if each.is_of(note) and each.is_halfway() and not each.is_foreign():
            return each
    return None


def is_plain_file(path: Path) -> bool:
    """A link with such a name is not ours. A file that the cloud has evicted has no writer, and blocks a reader."""
    status = link_status(path)
    return status is not None and stat.S_ISREG(status.st_mode) and not is_evicted(status)


def _folder_key(hidden: Path, folder: Path) -> str:
    return digest(folder.relative_to(hidden.parent).as_posix(), 8)


def _label(name: str) -> str:
    return name if len(os.fsencode(name)) <= _LONGEST_LABEL else f"#{digest(name)}"


def draft_path(note: Path) -> Path:
    return note.with_name(f".{os.urandom(6).hex()}{DRAFT_SUFFIX}")


def sweep_drafts(folder: Path, names: Iterable[str]) -> None:
    """Only under the lock. A draft holds nothing that is not also in the file that it was to replace."""
    for name in names:
        if name.endswith(DRAFT_SUFFIX) and name.startswith("."):
            (folder / name).unlink(missing_ok=True)


def hide(root: Path, file: Path, displaced: Callable[[Path], Displaced]) -> Displaced:
    """Moves the file into the first hidden folder that is on its disk."""
    for hidden in filter(prepare, hidden_folders(root, file.parent)):
        try:
            named = displaced(hidden)
            file.rename(named.path)
            return named
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
    raise NoteError(f"{file.with_name(HIDDEN_FOLDER)} is not a folder that you may write to. Rename it.")
