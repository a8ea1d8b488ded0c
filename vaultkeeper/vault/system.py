"""The system calls that a safe replacement needs, behind one interface for Linux, macOS and the rest."""

import errno
import os
import signal
import stat
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

if sys.platform != "win32":
    import fcntl

_UNSUPPORTED = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP}
_AT_FDCWD = -100
_EXCHANGE = 2  # Linux's RENAME_EXCHANGE and macOS's RENAME_SWAP
_NO_REPLACE = 4 if sys.platform == "darwin" else 1  # RENAME_EXCL, RENAME_NOREPLACE
_COPYFILE_ACL_AND_XATTR = 1 | 4
_ATTR_CMN_CRTIME = 0x200
_ACCESS_LIST = "system.posix_acl_access"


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
    call = None if is_portable() else getattr(_libc(), "renamex_np" if sys.platform == "darwin" else "renameat2", None)
    if call is None:
        return False
    old, new = os.fsencode(source), os.fsencode(target)
    arguments = (old, new) if sys.platform == "darwin" else (_AT_FDCWD, old, _AT_FDCWD, new)
    return _succeeded(call(*arguments, flag), target)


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
