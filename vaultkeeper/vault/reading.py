"""Reading files that others are writing or syncing. A file that can't be read is an error, never an empty text."""

import codecs
import errno
import os
import posixpath
import re
import stat
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from vaultkeeper.config.settings import (
    CONFIG_NAMES,
    NOTE_SUFFIXES,
)
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.frontmatter import own_properties
from vaultkeeper.markdown.text import decode
from vaultkeeper.wording import cause

_HEAD = 200_000  # bytes
_WORD = "(?i:[ck]onfli[ckt]|конфликт|충돌|冲突|衝突|競合)"
_SYNC_MARK = "|".join(
    (
        rf" \((?=.*{_WORD}).*\)",  # Obsidian Sync, Dropbox, Nextcloud, Seafile
        r"\.sync-conflict-.*",  # Syncthing
        r"[-_ .]conflict(?:ed)?[-_ ]?\d.*",  # ownCloud
        r"(?:_.+_(?:Case|Download|Upload)?|\.)Conflict\d*",  # Synology Drive, Resilio
        r"-(?:DESKTOP|LAPTOP)-[A-Z0-9]+(?:-\d+)?",  # OneDrive adds the computer's name
    )
)
_NUMBERED = r" (?:[2-9]|1\d)| ?\([1-9]\d?\)"  # iCloud, Google Drive
MAC_DATALESS, _WINDOWS_IN_THE_CLOUD = 0x40000000, 0x400000
LARGEST_NOTE = 20_000_000
LARGEST_ARCHIVE = 200_000_000
_UTF16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_SAVE_PAUSE = 0.05  # a save in place is over well within this
_EMPTY_PATIENCE = 1.0
_TRIES = 4
_MERGE_MARKER = re.compile(r"^(?:(?P<fence>`{3,}|~{3,})[^`\n]*|(?P<marker><{7}|>{7})(?: .*)?\r?)$", re.MULTILINE)


class MissingError(NoteError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} does not exist. Put it back, or correct its path in the config.")


class ChangedError(NoteError):
    """Someone else wrote the file meanwhile. Reading and planning again may succeed."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} kept changing while it was being read, so it was left alone. Try again shortly.")


class CutShortError(NoteError):
    def __init__(self, path: str, aside: Path) -> None:
        super().__init__(
            f"{path} was being replaced, so it is not in its place. Its text is safe in {aside}, and is still "
            "sent as context. `vaultkeeper run` puts it back."
        )


def open_shared(path: str | Path, buffering: int = -1) -> BinaryIO:
    """Its program can still save it. On Windows, a plain `open` forbids moving or deleting it."""
    return open(path, "rb", buffering, opener=_opener)


def read_shared(path: Path) -> bytes:
    with open_shared(path, buffering=0) as file:
        return file.read()


if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes.wintypes import DWORD, HANDLE, LPCWSTR, LPVOID

    _GENERIC_READ, _SHARE_READ_WRITE_DELETE, _OPEN_EXISTING = 0x80000000, 7, 3
    _create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create_file.argtypes, _create_file.restype = (LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE), HANDLE

    def windows_descriptor(path: str | Path, sharing: int = _SHARE_READ_WRITE_DELETE) -> int:
        if "\0" in (name := os.fspath(path)):
            raise ValueError("embedded null character")
        handle = _create_file(name, _GENERIC_READ, sharing, None, _OPEN_EXISTING, 0, None)
        if handle == HANDLE(-1).value:
            code = ctypes.get_last_error()
            raise OSError(None, ctypes.FormatError(code), name, code)
        return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)

    def _opener(path: str, _flags: int) -> int:
        return windows_descriptor(path)

else:
    _opener = None


def is_evicted(status: os.stat_result) -> bool:
    """Reading it would wait for a download."""
    flags, attributes = getattr(status, "st_flags", 0), getattr(status, "st_file_attributes", 0)
    return bool(flags & MAC_DATALESS or attributes & _WINDOWS_IN_THE_CLOUD)


def is_conflict_copy(name: str) -> bool:
    return bool(re.search(rf"(?:{_SYNC_MARK})\.\w+\Z", unicodedata.normalize("NFC", name)))


def conflict_copies(name: str, siblings: Iterable[str]) -> list[str]:
    stem, dot, suffix = unicodedata.normalize("NFC", name).rpartition(".")
    composed = ((sibling, unicodedata.normalize("NFC", sibling)) for sibling in siblings)
    alike = [(sibling, plain) for sibling, plain in composed if plain.startswith(stem) and plain != stem + dot + suffix]
    copy = rf"{re.escape(stem)}(?:{_SYNC_MARK}|{_NUMBERED}){re.escape(dot + suffix)}"
    return sorted(sibling for sibling, plain in alike if re.fullmatch(copy, plain))


def walk(
    folder: Path | str,
    is_wanted: Callable[[os.DirEntry[str]], bool],
    on_error: Callable[[OSError], None],
    prefix: str = "",
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """All at any depth, by relative path and in the order of the names. A folder that is not wanted is not entered."""
    try:
        with os.scandir(folder) as listing:
            entries = [(entry, entry.is_dir(follow_symlinks=False)) for entry in listing if is_wanted(entry)]
    except OSError as error:
        on_error(error)
        return
    for entry, is_folder in sorted(entries, key=lambda each: each[0].name):
        yield prefix + entry.name, entry
        if is_folder:
            yield from walk(entry.path, is_wanted, on_error, f"{prefix}{entry.name}/")


def read_bytes(path: Path, name: str, largest: int = LARGEST_NOTE) -> bytes:
    """One read. `name` is what messages call the file."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise NoteError(f"{name} is not a regular file. Correct its path in the config.")
        if getattr(status, "st_flags", 0) & MAC_DATALESS:  # macOS would block while it downloads the file
            raise _evicted(name)
        if status.st_size > largest:
            raise NoteError(
                f"{name} is too large: {status.st_size / 1e6:,.1f} MB, and the limit is {largest // 10**6} MB. "
                "Move part of it to another note."
            )
        return read_shared(path)
    except (FileNotFoundError, NotADirectoryError):
        if os.path.exists(path.with_name(f".{path.name}.icloud")):
            raise _evicted(name) from None
        raise MissingError(name) from None
    except OSError as error:
        if error.errno == errno.EDEADLK:
            raise _evicted(name) from error
        raise NoteError(f"{name} can't be read ({cause(error)}). Check its permissions and its disk.") from error


def read_settled(path: Path, name: str, largest: int = LARGEST_NOTE) -> bytes:
    """Two equal reads. Of a file that only grows, the whole lines; or steady appending would block all work."""
    data = _read_unless_just_emptied(path, name, largest)
    for tries_left in reversed(range(_TRIES)):
        if _age(path) < _SAVE_PAUSE:
            time.sleep(_SAVE_PAUSE)
        earlier, data = data, _read_unless_just_emptied(path, name, largest)
        if data == earlier:
            return data
        if tries_left < 2 and b"\n" in earlier and data.startswith(earlier):
            return data[: data.rindex(b"\n") + 1]
    raise ChangedError(name)


def _read_unless_just_emptied(path: Path, name: str, largest: int) -> bytes:
    """A save in place empties the file first."""
    for _ in range(round(_EMPTY_PATIENCE / _SAVE_PAUSE)):
        if (data := read_bytes(path, name, largest)) or abs(_age(path)) > _EMPTY_PATIENCE:
            break
        time.sleep(_SAVE_PAUSE)
    return data


def read_note(path: Path, name: str, largest: int = LARGEST_NOTE, made: os.stat_result | None = None) -> str:
    """The text of a note that may be changed. While it is the file that we `made`, there is no writer to wait for."""
    data = read_bytes(path, name, largest) if made else b""
    if made is None or len(data) != made.st_size or not _is_unchanged(path, made):
        data = read_settled(path, name, largest)
    if data.startswith(_UTF16_BOMS):
        raise NoteError(f"{name} is saved as UTF-16. Save it as UTF-8.")
    if b"\n" not in data and b"\r" in data.rstrip():
        raise NoteError(f"{name} ends its lines with CR alone. Save it with LF or CRLF line ends.")
    text = decode(data)
    # Our own notes hold verbatim whatever was moved or recovered, and must keep opening.
    if (fault := nul_fault(text, name)) and not own_properties(text):
        raise NoteError(fault)
    if line := merge_conflict(text):
        raise NoteError(f"{name} has merge-conflict markers at line {line}. Resolve the conflict.")
    return text


def decode_leniently(data: bytes) -> str:
    """For text that is only read."""
    if data.startswith(_UTF16_BOMS):
        return data.decode("utf-16", "replace")
    return decode(data).removeprefix("\ufeff")


def nul_fault(text: str, name: str) -> str | None:
    """The cause and the next step, if the text holds a NUL."""
    if (position := text.find("\0")) < 0:
        return None
    line = text.count("\n", 0, position) + 1
    return (
        f"{name} has a NUL byte at line {line}. Most likely a program wrote UTF-16 there, as `>>` does in Windows "
        "PowerShell, or a crash left a gap. Remove the NUL bytes, and have that program write UTF-8."
    )


def merge_conflict(text: str) -> int | None:
    """The line of a conflict that is not merely quoted in a code fence."""
    if "<<<<<<<" not in text:
        return None
    fence = ""
    opened = None
    quoted = False
    for found in _MERGE_MARKER.finditer(text):
        if found["fence"]:
            if not fence:
                fence = found["fence"]
            elif found["fence"].startswith(fence):
                fence = ""
            quoted = False
        elif found["marker"][0] == "<":
            opened, quoted = found.start(), bool(fence)
        elif opened is not None and not quoted:
            return text.count("\n", 0, opened) + 1
        else:
            opened = None
    return None


def _is_unchanged(path: Path, made: os.stat_result) -> bool:
    try:
        status = path.stat()
    except OSError:
        return False  # the read that follows names the cause
    return (status.st_ino, status.st_mtime_ns, status.st_size) == (made.st_ino, made.st_mtime_ns, made.st_size)


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except OSError:
        return float("inf")  # the read that follows names the cause


def _evicted(name: str) -> NoteError:
    return NoteError(f"{name} is in the cloud and not on this disk. Download it, and keep the vault downloaded.")


def is_present(root: Path, path: str) -> bool:
    """iCloud leaves a hidden stub in place of a file that it has evicted."""
    folder, name = posixpath.split(path)
    return os.path.lexists(f"{root}/{path}") or os.path.lexists(f"{root}/{folder}/.{name}.icloud")


def real_path(path: Path | str) -> Path:
    """Unlike `resolve`, it does not fail on a loop of links."""
    return Path(os.path.realpath(path))


def link_status(path: Path) -> os.stat_result | None:
    """Of a link itself, not of what it leads to."""
    try:
        return path.lstat()
    except OSError:
        return None  # whoever reads it names the cause


def config_files(root: Path) -> list[str]:
    return [name for name in CONFIG_NAMES if is_present(root, name)]


def version_of(status: os.stat_result) -> list[int]:
    return [status.st_ino, status.st_mtime_ns, status.st_size]


def head_of(path: Path) -> bytes:
    status = link_status(path)
    is_on_disk = status and stat.S_ISREG(status.st_mode) and not is_evicted(status)
    if not is_on_disk or not path.name.lower().endswith(NOTE_SUFFIXES):
        return b""
    try:
        with open_shared(path) as file:
            return file.read(_HEAD)
    except OSError:
        return b""  # it is known by its inode alone
