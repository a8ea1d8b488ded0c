"""The system calls that a safe replacement needs, behind one interface for Linux, macOS and the rest.

They rename and flush files, tell which files are open, and set who may read them.
"""

import errno
import os
import signal
import stat
import struct
import sys
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from vaultkeeper.errors import NoteError
from vaultkeeper.vault import reading

_UNSUPPORTED = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP}
_AT_FDCWD = -100
_EXCHANGE = 2  # Linux's RENAME_EXCHANGE and macOS's RENAME_SWAP
_NO_REPLACE = 4 if sys.platform == "darwin" else 1  # RENAME_EXCL, RENAME_NOREPLACE
_COPYFILE_ACL_AND_XATTR = 1 | 4
_ATTR_CMN_CRTIME = 0x200
_ACCESS_LIST = "system.posix_acl_access"
_ACCESS_DENIED, _SHARING_VIOLATION, _LOCK_VIOLATION = 5, 32, 33  # replacing an open file gives the first
_PAUSES = (0.005, 0.01, 0.02, 0.03, 0.05, 0.07, 0.11, 0.17, 0.23, 0.31, 0.5, 0.5)  # uneven, to miss a writer's beat
_LSOF = "/usr/sbin/lsof"
_LSOF_PATIENCE = 20

if sys.platform != "win32":
    import fcntl


def is_portable() -> bool:
    """Whether to do without the calls that only some systems have. The variable tries that route on any system."""
    return sys.platform not in ("linux", "darwin") or os.environ.get("VAULTKEEPER_PORTABLE") == "1"


def exchange(one: Path, other: Path) -> bool:
    """Swaps two files in one step. False where the system or the disk can't."""
    return _rename(one, other, _EXCHANGE)


def hard_link(existing: Path, new: Path) -> bool:
    """False where the disk has no hard links."""
    try:
        os.link(existing, new)
    except OSError as error:
        if error.errno in {*_UNSUPPORTED, errno.EPERM}:
            return False
        raise
    return True


def rename_to_new(source: Path, target: Path) -> bool:
    """Raises FileExistsError rather than replace a file. False where the disk can't refuse, so that we only looked."""
    if _rename(source, target, _NO_REPLACE):
        return True
    if sys.platform != "win32" and hard_link(source, target):
        source.unlink()
        return True
    if os.path.lexists(target):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target))
    source.rename(target)
    return sys.platform == "win32"  # its rename never replaces


def flush(descriptor: int) -> None:
    if sys.platform == "darwin":
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)  # a plain fsync stops at the drive's cache
            return
        except OSError as error:
            if error.errno not in {*_UNSUPPORTED, errno.ENOTTY}:
                raise
    os.fsync(descriptor)


def flush_folder(folder: Path) -> None:
    if sys.platform == "win32":
        return  # it can't open a folder
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        flush(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
    finally:
        os.close(descriptor)


def copy_attributes(source: Path, target: Path, *, with_owner: bool = True) -> None:
    """Owner, mode, extended attributes and, on macOS, creation time."""
    status, own = source.stat(), target.stat()
    if sys.platform != "win32" and with_owner and (own.st_uid, own.st_gid) != (status.st_uid, status.st_gid):
        os.chown(target, status.st_uid, status.st_gid)
    if sys.platform == "linux":
        _copy_extended_attributes(source, target)
    if sys.platform == "darwin":
        _copy_darwin_attributes(source, target, status.st_birthtime)
    target.chmod(stat.S_IMODE(status.st_mode))


def has_access_list(path: Path) -> bool:
    return _ACCESS_LIST in _extended_attributes(path)


@contextmanager
def without_writers(path: Path) -> Iterator[bool | None]:
    """True if no process has the file open for writing, and none can open it until the block ends. None if unknown."""
    if sys.platform != "linux" or is_portable():
        yield None
        return
    with path.open("rb") as file:
        free: bool | None
        try:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # the default, SIGIO, would kill us
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            free = True
        except OSError as error:
            free = False if error.errno == errno.EAGAIN else None
        yield free


def _extended_attributes(path: Path) -> list[str]:
    if sys.platform != "linux":
        return []
    try:
        return os.listxattr(path)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
        return []


def _copy_extended_attributes(source: Path, target: Path) -> None:
    if sys.platform != "linux":
        return
    if has_access_list(target):
        os.removexattr(target, _ACCESS_LIST)  # inherited from the folder; the source may not have it
    for name in _extended_attributes(source):
        # The kernel sets security labels itself, and refuses to be told them.
        if not name.startswith("security."):
            os.setxattr(target, name, os.getxattr(source, name))


def _copy_darwin_attributes(source: Path, target: Path, created: float) -> None:
    import ctypes

    _succeeded(_libc().copyfile(os.fsencode(source), os.fsencode(target), None, _COPYFILE_ACL_AND_XATTR), target)
    # struct attrlist: the count of bitmaps, padding, then the common, volume, folder, file and fork bitmaps
    attribute_list = struct.pack("HH5I", 5, 0, _ATTR_CMN_CRTIME, 0, 0, 0, 0)
    timespec = struct.pack("ll", int(created), int(created % 1 * 1e9))
    _succeeded(_libc().setattrlist(os.fsencode(target), attribute_list, timespec, ctypes.c_size_t(16), 0), target)


def _rename(source: Path, target: Path, flag: int) -> bool:
    if is_portable():
        return False
    old, new = os.fsencode(source), os.fsencode(target)
    if sys.platform == "darwin":
        return _succeeded(_libc().renamex_np(old, new, flag), target)
    return hasattr(_libc(), "renameat2") and _succeeded(_libc().renameat2(_AT_FDCWD, old, _AT_FDCWD, new, flag), target)


def _succeeded(result: int, path: Path) -> bool:
    import ctypes

    number = ctypes.get_errno()
    if result != 0 and number not in _UNSUPPORTED:
        raise OSError(number, os.strerror(number), str(path))
    return result == 0


@cache
def _libc() -> Any:
    import ctypes

    return ctypes.CDLL(None, use_errno=True)


def is_in_use(error: OSError) -> bool:
    return getattr(error, "winerror", None) in (_ACCESS_DENIED, _SHARING_VIOLATION, _LOCK_VIOLATION)


def patiently(step: Callable[[], object]) -> None:
    """Windows neither replaces nor deletes a file that is open, and most programs close theirs at once."""
    for pause in (*_PAUSES, None):
        try:
            step()
            return
        except OSError as error:
            if pause is None or not is_in_use(error):
                raise
            time.sleep(pause)


def require_closed(path: Path) -> None:
    """On Windows, raises the error that replacing the file would meet."""
    if sys.platform == "win32":
        os.close(reading.windows_descriptor(path, sharing=0))


def seen_closed(paths: Collection[Path]) -> set[Path]:
    """Those that no process has open, of the processes that this user can see. Empty if they can't be asked."""
    if not paths or (sys.platform == "linux" and not is_portable()):
        return set()  # Linux refuses a lease where the writer may be out of sight, as on a network disk
    if sys.platform == "win32":
        return set(filter(_opens_alone, paths))
    held = _inodes_in_proc() if sys.platform == "linux" else inodes_from_lsof(_LSOF, paths)
    return set() if held is None else {path for path in paths if path.stat().st_ino not in held}


def inodes_from_lsof(program: str, paths: Collection[Path]) -> set[int] | None:
    import subprocess

    # It exits with 1 both when it fails and when a file is not open. A file that we hold tells the two apart.
    with open(__file__, "rb") as own:
        try:
            command = [program, "-w", "-n", "-P", "-F", "i", "--", __file__, *map(str, paths)]
            answer = subprocess.run(command, capture_output=True, timeout=_LSOF_PATIENCE, check=False).stdout
        except (OSError, subprocess.TimeoutExpired):
            return None
        held = {int(line[1:]) for line in answer.split() if line[:1] == b"i" and line[1:].isdigit()}
        return held if os.fstat(own.fileno()).st_ino in held else None


def _inodes_in_proc() -> set[int] | None:
    if not os.path.isdir("/proc/self/fd"):
        return None
    held = set()
    for process in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):  # it has ended, or is another user's
            for descriptor in os.listdir(f"/proc/{process}/fd"):
                with suppress(OSError):  # it was closed just now
                    held.add(os.stat(f"/proc/{process}/fd/{descriptor}").st_ino)
    return held


def _opens_alone(path: Path) -> bool:
    try:
        require_closed(path)
    except OSError:
        return False
    return True


def is_writable(path: Path) -> bool:
    """The mode bits are the owner's wish, so they bind root as well."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


def check_writable(target: Path, name: str) -> None:
    folder = next(parent for parent in target.parents if parent.exists())
    for path, what in ((target, name), (folder, f"The folder of {name}")):
        if path.exists() and not is_writable(path):
            raise NoteError(f"{what} is read-only. Make it writable, or set `rotate: false` to only report.")


def widest_mode(target: Path, sources: Sequence[Path]) -> int:
    """For a file that holds text of these notes: no more readable than any of them, or than its private folder."""
    mode = 0o777
    for source in sources:
        mode &= source.stat().st_mode | 0o700
        if has_access_list(source):
            mode &= ~0o070  # with a list, these bits are a mask and not the group's rights
    for folder in {folder for source in sources for folder in source.parents}.difference(target.parents):
        folder_mode = folder.stat().st_mode
        if not folder_mode & stat.S_IXGRP:
            mode &= ~0o070
        if not folder_mode & stat.S_IXOTH:
            mode &= ~0o007
    return mode


def restrict(path: Path, sources: Sequence[Path]) -> None:
    status, widest = path.stat(), widest_mode(path, sources)
    if not widest & stat.S_IROTH and any(source.stat().st_gid != status.st_gid for source in sources):
        widest &= ~0o070
    if status.st_mode & 0o066 & ~widest:
        path.chmod(stat.S_IMODE(status.st_mode) & (widest | ~0o066))


def copy_access(note: Path, draft: Path) -> bool:
    """While the draft is empty. False if someone loses a right, because the note's group can't be set."""
    try:
        copy_attributes(note, draft)
        return True
    except PermissionError:
        status, own = note.stat(), draft.stat()
        if status.st_uid != own.st_uid or status.st_gid == own.st_gid:
            raise
    copy_attributes(note, draft, with_owner=False)
    # Members of either group change places with the others, so both get only the rights that both had.
    mode = stat.S_IMODE(status.st_mode)
    common = 0 if has_access_list(note) else mode & mode >> 3 & 0o7
    draft.chmod(mode & 0o700 | common << 3 | common)
    return mode & 0o077 == common << 3 | common


def adopt(path: Path, model: Path) -> None:
    """What root makes in someone's vault must stay theirs."""
    if sys.platform != "win32" and os.geteuid() == 0:
        status = model.stat()
        if (status.st_uid, status.st_gid) != (0, os.getegid()):
            os.chown(path, status.st_uid, status.st_gid)
