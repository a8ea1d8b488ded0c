"""A vault: its folder, its config and what this machine remembers of it. Every path is resolved here."""

import os
import posixpath
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from vaultkeeper.config.schema import Place, build_config
from vaultkeeper.config.settings import CONFIG_NAMES, Agent, Config, is_inside
from vaultkeeper.config.trust import Grant, UntrustedError, path_grant, wanted_grants
from vaultkeeper.errors import NoteError, VaultkeeperError
from vaultkeeper.markdown.escape import file_name
from vaultkeeper.markdown.frontmatter import own_properties
from vaultkeeper.markdown.text import digest
from vaultkeeper.note.archive import BESIDE, PROJECT_ARCHIVE, Archive
from vaultkeeper.vault.git import project_of, repository_of
from vaultkeeper.vault.places import Following, name_beside, with_state
from vaultkeeper.vault.reading import (
    LARGEST_ARCHIVE,
    LARGEST_NOTE,
    MissingError,
    config_files,
    decode_leniently,
    read_bytes,
    read_note,
    real_path,
)
from vaultkeeper.vault.state import State
from vaultkeeper.wording import cause, counted, printable

if TYPE_CHECKING:
    from vaultkeeper.note.plan import Change

_LARGEST_CONFIG = 1_000_000
_WITHOUT_A_FILE = Config((Agent("assistant", "notes.md"),))


class ForeignNoteError(NoteError):
    def __init__(self, path: str) -> None:
        super().__init__(f"{path} was not written by vaultkeeper, so it is left alone. Rename or move it.")


class ConfigError(VaultkeeperError):
    def __init__(self, mistakes: Sequence[str]) -> None:
        self.mistakes = [printable(mistake) for mistake in mistakes]
        heading = [f"The config has {counted(len(mistakes), 'mistake')}:"] if len(mistakes) > 1 else []
        super().__init__("\n  ".join([*heading, *self.mistakes]))


class NoConfigError(ConfigError):
    """The folder has neither a config nor a notes.md."""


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
        self._project_of = cache(project_of)  # a pass asks many times for each agent

    @classmethod
    def open(cls, given: str | os.PathLike[str] | None = None, *, fall_back: bool = False) -> Self:
        """With `fall_back`, the last good config stands in for a broken one."""
        root, state = with_state(find_root(given))
        try:
            return cls(root, state, load_config(root, state))
        except ConfigError as error:
            stored = state.read("config")
            last_good = build_config(stored.get("data"), root, is_last_good=True)
            if stored.get("default"):
                last_good = _WITHOUT_A_FILE
            if fall_back and isinstance(last_good, Config):
                return cls(root, state, last_good, error)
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
        is_in_project = is_inside(archive.root) and bool(self._project_of(self.root / agent.notes))
        return archive._replace(moves=tuple(self.following.moves.items()), is_in_project=is_in_project)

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
        """The archive of a file outside the vault, or in a project. It is the same from any checkout and config."""
        if path not in self._beside:
            real = real_path(self.root / path)
            self._beside[path] = None
            # A note that is linked into the vault is archived there, unless the vault may be one checkout of several.
            is_linked_in = is_inside(path) and not repository_of(self.root)
            if is_inside(self.config.archive) and not real.is_relative_to(self.root) and not is_linked_in:
                self._beside[path] = Archive((real.parent / BESIDE).as_posix(), name_beside(real), path)
            elif is_inside(path) and (top := self._project_of(real)):
                self._beside[path] = self._in_project(path, top)
        return self._beside[path]

    def _in_project(self, path: str, top: Path) -> Archive | None:
        """Unless the owner has chosen a place, or the text has begun to go to another."""
        from vaultkeeper.config.loaders import instruction_file

        if found := instruction_file(path):
            home = found[1]
        elif self.root in top.parents:
            home = top.relative_to(self.root).as_posix()
        else:
            return None
        name = file_name(posixpath.splitext(path.removeprefix(home).strip("/"))[0])
        archive = Archive(posixpath.join(home, PROJECT_ARCHIVE), name, path, is_in_project=True)
        owners = [agent for agent in self.config.agents if path in (agent.notes, agent.charter)]
        has_begun = any(self.exists(self.following.archive(agent).folder) for agent in owners)
        is_default = self.config.archive in (_WITHOUT_A_FILE.archive, PROJECT_ARCHIVE)
        return archive if self.exists(archive.folder) or (is_default and not has_begun) else None

    def locate(self, path: str) -> Path:
        """The real path of a note that may be written."""
        if f"/{BESIDE}/" in path:
            return self._locate_beside(path)
        granted = posixpath.dirname(path) if self.is_archived(path) else path
        return self._allowed(path, [granted], ["write"])

    def locate_source(self, path: str, setting: str | None = None) -> Path:
        """The real path of a file that is only read. `setting` is the glob or folder that led to it."""
        real = self._allowed(path, [path, setting or path], ["read", "write"])
        return self.readable(real) if setting in (None, path) else real

    def readable(self, real: Path) -> Path:
        """Where its text is. On the portable route a note lies aside for an instant, or until a killed pass resumes."""
        if os.path.lexists(real):
            return real
        from vaultkeeper.vault.displaced import find_halfway

        draft = find_halfway(self.root, real)
        return draft.aside if draft else real

    def read(self, path: str) -> str:
        real = self.readable(self.locate(path))
        largest = LARGEST_ARCHIVE if self.is_archived(path) else LARGEST_NOTE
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
        return (
            path.startswith(self.config.archive + "/") or f"/{BESIDE}/" in path or f"/{PROJECT_ARCHIVE}/" in f"/{path}"
        )

    def _locate_beside(self, path: str) -> Path:
        """The trust for a file covers its archive, but no link that leads out of it."""
        real = real_path(self.root / path)
        for agent in self.config.agents:
            for archive in self.archives(agent):
                if real.is_relative_to(archive.folder):
                    self.locate(archive.source)
                    return real
        raise UntrustedError(path)

    def _allowed(self, path: str, settings: list[str], actions: list[Literal["read", "write"]]) -> Path:
        real = real_path(self.root / path)
        if real.is_relative_to(self.root):
            return real
        grants = [path_grant(self.root, setting, action) for setting in settings for action in actions]
        if any(real.is_relative_to(grant.target) and self.trusts(grant) for grant in grants):
            return real
        raise UntrustedError(path)


def read_own_note(vault: Vault, path: str, kind: str) -> str:
    """The text of a note that we generate; empty if there is none. Obsidian makes an empty note for a clicked link."""
    try:
        text = decode_leniently(read_bytes(vault.locate(path), path))
    except MissingError:
        return ""
    if text.strip() and own_properties(text, kind) is None:
        raise ForeignNoteError(path)
    return text


class UnwrittenVault(Vault):
    """It only pretends to be written. A dry run is the usual pass over one."""

    is_written = False

    def __init__(self, vault: Vault) -> None:
        super().__init__(vault.root, _UnwrittenState(vault.state), vault.following.as_written, vault.config_error)
        self.changes: list[Change] = []
        self._texts: dict[str, str | None] = {}

    def pretend(self, changes: Iterable["Change"]) -> None:
        for change in changes:
            self.locate(change.path)
            self.changes.append(change)
            self._texts[change.path] = None if change.removes_file else change.after

    def read(self, path: str) -> str:
        if path not in self._texts:
            return super().read(path)
        if (text := self._texts[path]) is None:
            raise MissingError(path)
        return text

    def exists(self, path: str) -> bool:
        if path in self._texts:
            return self._texts[path] is not None
        return super().exists(path)

    def listing(self, folder: Path) -> list[str]:
        """Without hidden files, which a pass would rename or delete."""
        pretended = {Path(path).name: text for path, text in self._texts.items() if self.locate(path).parent == folder}
        names = {*(name for name in super().listing(folder) if not name.startswith(".")), *pretended}
        return [name for name in names if pretended.get(name, "") is not None]


class _UnwrittenState(State):
    def __init__(self, state: State) -> None:
        super().__init__(state.root)
        self.troubles = state.troubles
        self._written: dict[str, dict[str, Any]] = {}

    def read(self, name: str) -> dict[str, Any]:
        return self._written[name] if name in self._written else super().read(name)

    def write(self, name: str, data: Mapping[str, Any], *, durable: bool = False) -> None:
        self._written[name] = dict(data)

    def remove(self, name: str) -> None:
        self._written[name] = {}

    def prune(self, pattern: str, age: float) -> None:
        return


def find_root(given: str | os.PathLike[str] | None = None) -> Path:
    if named := given or os.environ.get("VAULTKEEPER_VAULT"):
        root = real_path(os.path.expanduser(named))
        if not os.path.isdir(root):
            raise VaultkeeperError(f"{printable(str(named))} is not a folder. Give the path of the vault.")
        return root
    here = Path.cwd().resolve()
    signs = (*CONFIG_NAMES, ".obsidian")
    return next((folder for folder in (here, *here.parents) if any(os.path.exists(folder / s) for s in signs)), here)


def load_config(root: Path, state: State) -> Config:
    """The last good one is kept in the local state, where it also serves as a cache."""
    names = config_files(root)
    if not names and ("data" in state.read("config") or not os.path.lexists(root / "notes.md")):
        _finish_replacing(root, state)
        names = config_files(root)
    if len(names) > 1:
        raise ConfigError([f"Both {' and '.join(names)} exist. Keep one."])
    if not names:
        return _default(root, state)
    try:
        data = read_bytes(root / names[0], names[0], _LARGEST_CONFIG)
    except MissingError:
        raise ConfigError([f"{names[0]} is a link that leads nowhere. Mend it."]) from None
    except NoteError as error:
        raise ConfigError([str(error)]) from error
    last_good = state.read("config")
    if last_good.get("digest") == digest(data) and isinstance(config := build_config(last_good["data"], root), Config):
        return config
    plain, config = _parse(decode_leniently(data), names[0], root)
    state.try_write("config", {"digest": digest(data), "data": plain})
    return config


def _finish_replacing(root: Path, state: State) -> None:
    """A pass may have renamed the config, or the only note, aside. Without them, no pass would begin."""
    from vaultkeeper.vault.displaced import find_displaced, finish_replacing

    files = [each for each in find_displaced(root, root, os.listdir) if not each.is_foreign()]
    if any(each.is_halfway() for each in files):
        with state.lock():
            finish_replacing(each for each in files if each.note.name in (*CONFIG_NAMES, "notes.md"))


def _default(root: Path, state: State) -> Config:
    last_good = state.read("config")
    if not (os.path.lexists(root / "notes.md") or last_good.get("default")):
        raise NoConfigError([f"{root} has no {CONFIG_NAMES[0]} and no notes.md. Run `vaultkeeper init` there."])
    if "data" in last_good:
        # Unattended, the defaults could rotate a note whose config, lost to a sync, allowed it far more.
        if state.read("watcher").get("running"):
            raise ConfigError([f"{CONFIG_NAMES[0]} is gone. Put it back, or stop the watcher to use the defaults."])
        state.troubles.append(f"{CONFIG_NAMES[0]} is gone, so the defaults apply from now on.")
    state.try_write("config", {"default": True})
    return _WITHOUT_A_FILE


def _parse(text: str, name: str, root: Path) -> tuple[object, Config]:
    from vaultkeeper.config.editing import SyntaxMistakeError, parse

    try:
        data, lines = parse(text)
    except SyntaxMistakeError as error:
        raise ConfigError([f"{name}, line {error.line}: {error}"]) from None
    if data is None:
        raise ConfigError([f"{name} is empty. Put its text back, or delete it and run `vaultkeeper init`."])
    config = build_config(data, root)
    if isinstance(config, Config):
        return data, config
    placed = sorted((_line_of(mistake.place, lines), mistake.text) for mistake in config)
    raise ConfigError([f"{name}, line {line}: {text}" for line, text in placed])


def _line_of(place: Place, lines: dict[Place, int]) -> int:
    return lines.get(place) or (_line_of(place[:-1], lines) if place else 1)
