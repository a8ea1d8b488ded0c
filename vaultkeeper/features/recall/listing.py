"""Lists the Markdown files that are searched, and says which can't be seen."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.markdown.text import encode
from vaultkeeper.vault.reading import decode_leniently, read_shared
from vaultkeeper.wording import cause, printable


class FileVersion(NamedTuple):
    """A file is indexed again when this changes."""

    size: int
    mtime_ns: int
    owners: str = ""  # the agents that search it, one a line


class ArchiveListing:
    """Paths are relative to the vault."""

    def __init__(self, root: Path, folder: str, owners: Mapping[str, str] = {}) -> None:
        """`owners` are those of the archive folders, by their paths in lower case."""
        self.root = root
        self._owners = owners
        self.folder = Path(folder).as_posix()
        self.versions: dict[str, FileVersion] = {}
        self.troubles: dict[str, str] = {}
        self._homes = [os.path.realpath(root), os.path.realpath(root / folder)]
        self._visited: set[tuple[int, int]] = set()
        self.add_archive(self.folder)

    def add_archive(self, folder: str) -> None:
        # Until the first rotation there is no archive.
        if not os.path.isdir(self.root) or not _is_absent(self.root / folder):
            self._list(folder, "")

    def add_searched(self, path: str, agent: str) -> None:
        """A trusted file outside the archive. Agents may share one."""
        try:
            status = os.stat(self.root / path)
        except OSError as error:
            self._unreadable(path, error)
            return
        if stat.S_ISREG(status.st_mode):
            others = self.versions[path].owners if path in self.versions else ""
            self.versions[path] = FileVersion(status.st_size, status.st_mtime_ns, f"{others}{agent}\n")

    def read(self, path: str) -> str | None:
        try:
            # SQLite takes no stray bytes.
            return encode(decode_leniently(read_shared(self.root / path))).decode(errors="replace")
        except OSError as error:
            self._unreadable(path, error)
            return None

    def is_gone(self, path: str) -> bool:
        """What merely can't be seen just now is not gone."""
        return path not in self.versions and not any(f"{path}/".startswith(f"{each}/") for each in self.troubles)

    def agent_folder(self, path: str) -> str | None:
        first, *rest = Path(path).relative_to(self.folder).parts
        return printable(first) if rest else None

    def _list(self, folder: str, owners: str) -> None:
        owners = self._owners.get(folder.casefold(), owners)
        try:
            status = os.stat(self.root / folder)
            with os.scandir(self.root / folder) as listing:
                entries = sorted(listing, key=lambda entry: (entry.is_symlink(), entry.name))
        except OSError as error:
            self._unreadable(folder, error)
            return
        if (status.st_dev, status.st_ino) in self._visited:
            return
        self._visited.add((status.st_dev, status.st_ino))
        prefix = "" if folder == "." else f"{folder}/"
        for entry in entries:
            if not entry.name.startswith("."):
                self._add(prefix + entry.name, entry, owners)
            elif entry.name.endswith(".md.icloud"):
                path = prefix + entry.name[1:].removesuffix(".icloud")
                self._trouble(path, "iCloud has not downloaded it", "Open it to download it")

    def _add(self, path: str, entry: os.DirEntry[str], owners: str) -> None:
        try:
            status = entry.stat()
        except OSError as error:
            self._unreadable(path, error)
            return
        is_folder = stat.S_ISDIR(status.st_mode)
        if not is_folder and not path.lower().endswith(".md"):
            return
        if entry.is_symlink() and not any(map(Path(entry.path).resolve().is_relative_to, self._homes)):
            self._trouble(path, "it is a link that leads out of the vault", "Move what it points to into the vault")
        elif is_folder:
            self._list(path, owners)
        elif stat.S_ISREG(status.st_mode):
            self.versions[path] = FileVersion(status.st_size, status.st_mtime_ns, owners)
        else:
            self._trouble(path, "it is not an ordinary file", "Remove it")

    def _unreadable(self, path: str, error: OSError) -> None:
        self._trouble(path, cause(error), "Check that it is there and that you may read it")

    def _trouble(self, path: str, reason: str, remedy: str) -> None:
        self.troubles[path] = f"{printable(path)} could not be read, so results may be missing: {reason}. {remedy}."


def _is_absent(path: Path) -> bool:
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False
