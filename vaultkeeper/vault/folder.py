"""A vault: its folder, its config and what this machine remembers of it. Every path is resolved here.

Reading the notes that vaultkeeper generates, without loading the code that writes them.
"""

import os
import posixpath
import time
from functools import cached_property
from pathlib import Path
from typing import Self

from vaultkeeper.config.file import ConfigError, find_root, last_good_config, load_config
from vaultkeeper.config.settings import Agent, Config
from vaultkeeper.config.trust import Grant, UntrustedError, path_grant, wanted_grants
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.frontmatter import own_properties
from vaultkeeper.note.archive import BESIDE, Archive
from vaultkeeper.vault.archive_owners import name_beside
from vaultkeeper.vault.following import Following
from vaultkeeper.vault.git import repository_of
from vaultkeeper.vault.places import is_inside, with_state
from vaultkeeper.vault.reading import (
    LARGEST_ARCHIVE,
    LARGEST_NOTE,
    MissingError,
    decode_leniently,
    read_bytes,
    read_note,
)
from vaultkeeper.vault.state import State
from vaultkeeper.wording import cause


class Vault:
    """Good for one command, or one pass of the watcher."""

    is_written = True

    def __init__(self, root: Path, state: State, config: Config, config_error: ConfigError | None = None) -> None:
        self.root, self.state = root, state
        self.following = Following(root, state, config)
        self.config_error = config_error  # set when `config` is only the last good one
        self.written: dict[Path, os.stat_result] = {}  # the files that we put in place, as we made them
        self.cautions: dict[Path, str] = {}  # what the owner should know of a file that we replaced; {} is its path
        self._listings: dict[Path, list[str]] = {}
        self._digests: dict[Path, int] = {}
        self._beside: dict[str, Archive | None] = {}

    @classmethod
    def open(cls, given: str | os.PathLike[str] | None = None, *, fall_back: bool = False) -> Self:
        """With `fall_back`, the last good config stands in for a broken one."""
        root, state = with_state(find_root(given))
        try:
            return cls(root, state, load_config(root, state))
        except ConfigError as error:
            if fall_back and (config := last_good_config(root, state)):
                return cls(root, state, config, error)
            raise

    @property
    def config(self) -> Config:
        """With the paths at which its files are now."""
        return self.following.config

    @config.setter
    def config(self, config: Config) -> None:
        self.following = Following(self.root, self.state, config)

    @cached_property
    def _trusted(self) -> set[str]:
        return set(self.state.read("trust").get("grants", ()))

    def trusts(self, grant: Grant) -> bool:
        return grant.key in self._trusted

    def wanted_grants(self) -> dict[Grant, tuple[str | None, str]]:
        return wanted_grants(self.root, self.config, self.following.archive)

    def untrusted(self) -> dict[Grant, tuple[str | None, str]]:
        return {grant: asker for grant, asker in self.wanted_grants().items() if not self.trusts(grant)}

    def archive(self, agent: Agent) -> Archive:
        """That of its notes."""
        archive = self.beside(agent.notes) or self.following.archive(agent)
        return archive._replace(moves=tuple(self.following.moves.items()))

    def charter_archive(self, agent: Agent) -> Archive | None:
        """Where its charter's text goes if it must stay apart from that of the notes."""
        if not agent.charter or not is_inside(self.config.archive):
            return None
        if archive := self.beside(agent.charter):
            return archive
        archive = self.following.archive(agent)
        if self.beside(agent.notes):
            return archive._replace(source=agent.charter)
        return Archive(archive.root, f"{archive.agent[:50]} charter", agent.charter)

    def archives(self, agent: Agent) -> list[Archive]:
        """All that may hold its text, that of its notes first."""
        found: dict[str, Archive] = {}
        for archive in filter(None, (self.archive(agent), self.charter_archive(agent), self.following.archive(agent))):
            found.setdefault(archive.folder, archive)
        return list(found.values())

    def beside(self, path: str) -> Archive | None:
        """The archive of a file outside the vault. It is the same from any checkout, whatever the agent is called."""
        if path not in self._beside:
            real = Path(os.path.realpath(self.root / path))
            self._beside[path] = None
            # A note that is linked into the vault is archived there, unless the vault may be one checkout of several.
            is_linked_in = is_inside(path) and not repository_of(self.root)
            if is_inside(self.config.archive) and not real.is_relative_to(self.root) and not is_linked_in:
                self._beside[path] = Archive((real.parent / BESIDE).as_posix(), name_beside(real), path)
        return self._beside[path]

    def locate(self, path: str) -> Path:
        """The real path of a note that may be written."""
        if f"/{BESIDE}/" in path:
            return self._locate_beside(path)
        granted = posixpath.dirname(path) if self.is_archived(path) else path
        return self._allowed(path, (path_grant(self.root, granted, "write"),))

    def locate_source(self, path: str, setting: str | None = None) -> Path:
        """The real path of a file that is only read. `setting` is the glob or folder that led to it."""
        settings = (path, setting or path)
        return self._allowed(path, tuple(path_grant(self.root, s, how) for s in settings for how in ("read", "write")))

    def read(self, path: str) -> str:
        real, largest = self.locate(path), LARGEST_ARCHIVE if self.is_archived(path) else LARGEST_NOTE
        return read_note(real, path, largest, self.written.get(real))

    def read_if_present(self, path: str) -> str | None:
        try:
            return self.read(path)
        except MissingError:
            return None

    def exists(self, path: str) -> bool:
        return os.path.exists(os.path.join(self.root, path))

    def changed_at(self, path: str) -> float:
        real = self.locate(path)
        return real.stat().st_mtime if real.exists() else time.time()

    def listing(self, folder: Path) -> list[str]:
        """The names in a real folder; remembered, since it may hold the whole vault."""
        if folder not in self._listings:
            try:
                self._listings[folder] = os.listdir(folder)
            except (FileNotFoundError, NotADirectoryError):
                return []
            except OSError as error:
                raise NoteError(f"The folder {folder.name} can't be read ({cause(error)}). Check it.") from error
        return self._listings[folder]

    def listing_digest(self, folder: Path) -> int:
        """Good within this process. Hidden files, such as our drafts, do not count."""
        if folder not in self._digests:
            self._digests[folder] = hash(frozenset(name for name in self.listing(folder) if name[0] != "."))
        return self._digests[folder]

    def archive_listing(self, agent: Agent) -> list[str]:
        return self.listing(self.locate(self.archive(agent).note("")).parent)

    def forget_listings(self) -> None:
        self._listings.clear()
        self._digests.clear()

    def is_archived(self, path: str) -> bool:
        return path.startswith(self.config.archive + "/") or f"/{BESIDE}/" in path

    def _locate_beside(self, path: str) -> Path:
        """The trust for a file covers its archive, but no link that leads out of it."""
        real = Path(os.path.realpath(self.root / path))
        for agent in self.config.agents:
            for archive in self.archives(agent):
                if real.is_relative_to(archive.folder):
                    self.locate(archive.source)
                    return real
        raise UntrustedError(path)

    def _allowed(self, path: str, grants: tuple[Grant, ...]) -> Path:
        real = Path(os.path.realpath(self.root / path))
        if real.is_relative_to(self.root) or any(real.is_relative_to(g.target) and self.trusts(g) for g in grants):
            return real
        raise UntrustedError(path)


class ForeignNoteError(NoteError):
    def __init__(self, path: str) -> None:
        super().__init__(f"{path} was not written by vaultkeeper, so it is left alone. Rename or move it.")


def read_own_note(vault: Vault, path: str, kind: str) -> str:
    """The text of a note that we generate; empty if there is none. Obsidian makes an empty note for a clicked link."""
    try:
        text = decode_leniently(read_bytes(vault.locate(path), path))
    except MissingError:
        return ""
    if text.strip() and own_properties(text, kind) is None:
        raise ForeignNoteError(path)
    return text
