"""Cheap looks at all that a pass depends on, and the file events that say where to look first."""

import glob
import math
import os
from collections.abc import Callable, Collection, Hashable, Mapping
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer

from vaultkeeper.config.settings import CONFIG_NAMES, Agent, Layer
from vaultkeeper.config.trust import path_grant
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.text import digest
from vaultkeeper.report import Activity
from vaultkeeper.sources.layer_state import is_stale
from vaultkeeper.sources.layers import Reading, matching_files
from vaultkeeper.vault.displaced import find_displaced
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History
from vaultkeeper.vault.reading import conflict_copies, read_bytes, real_path
from vaultkeeper.wording import cause

LONGEST_WAIT = 50.0  # for what never rests

Version = tuple[int, int, int, int] | None
_MOST_FOLLOWED = 30  # of a glob's matches, and of its folders: those that changed last
_DEAFENING = [events.DirDeletedEvent, events.DirMovedEvent, events.EventsLostEvent]
# Without opening and closing, which our own reads would cause.
_WANTED = [
    *_DEAFENING,
    events.DirCreatedEvent,
    events.FileAttribEvent,
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
]


class Probe(NamedTuple):
    """A cheap look at something that a pass depends on."""

    key: Hashable  # two probes with one key read the same thing; a layer's key is the layer
    read: Callable[[float], object]  # given the time
    waits_for_quiet: bool = False  # whoever changed it may not have finished
    holds_passes: bool = False  # every pass reads it, and none can do with half of it
    note: Path | None = None  # a pass rewrites it, so it is waited for without end unless it only grows


class Debouncer:
    """Waits until something that has changed is no longer being written."""

    def __init__(self, probe: Probe, now: float) -> None:
        self.probe = probe
        self.value: object = None
        self.pending_since: float | None = None  # its first change that no pass has taken in
        if probe.note:
            self.pending_since = now  # a note starts out as changed
        else:
            self.value = probe.read(now)
        self._looked = self._changed = -math.inf
        self._fullest = b""  # the note's longest text since its last change that was no append
        self._bound_from = -math.inf  # when that change, or a probe's first, was seen
        self._is_bounded = not probe.note

    @property
    def is_pending(self) -> bool:
        return self.pending_since is not None

    def look(self, now: float) -> None:
        if (value := self.probe.read(now)) != self.value:
            self.value = value
            self._changed = now
            if self.pending_since is None:
                self.pending_since = now
            if self.probe.note:
                self._look_into(self.probe.note, now)
            else:
                self._bound_from = self.pending_since
        # The clock may have been set back.
        self._changed = min(self._changed, now)
        self._bound_from = min(self._bound_from, now)
        self._looked = now

    def wait(self, now: float, quiet: float) -> float:
        """Seconds until it has been still for that long; 0 for now."""
        still_at = self._changed + quiet
        if self._is_bounded:
            still_at = min(still_at, self._bound_from + LONGEST_WAIT)
        return max(still_at - now, 0)

    def take_in(self, written: os.stat_result | None = None) -> None:
        """A pass has dealt with the change. What the pass has `written` itself is no new one."""
        self.pending_since = None
        self._changed = -math.inf
        self._fullest = b""
        self.value = version(written) or self.value

    def _look_into(self, note: Path, now: float) -> None:
        # The file's own time is more exact than our look, unless another machine's clock has set it.
        if (status := status_of(note)) and self._looked <= (stated := max(status.st_mtime, status.st_ctime)) <= now:
            self._changed = stated
        try:
            content = read_bytes(note, note.name)
        except NoteError:
            content = b""  # a pass names the cause
        self._is_bounded = bool(self._fullest) and content.startswith(self._fullest)
        if self._is_bounded:
            self._fullest = content
        elif not self._fullest or not self._fullest.startswith(content):  # half of a save may yet be an append
            self._fullest = content
            self._bound_from = now


def version(status: os.stat_result | None) -> Version:
    return status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_mode)


def status_of(path: Path) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None  # a pass names the cause


class Listener:
    """File events, as hints that it is worth looking now. They can be missed, so nothing depends on them."""

    def __init__(self, wake: Callable[[], None], warn: Callable[[str], None]) -> None:
        self._wake = wake
        self._warn = warn
        self._observer = Observer()
        self._watched: dict[Path, object] | None = None
        self._heard: set[Path] = set()  # the observer's thread adds to it
        self._trouble: str | None = None

    def distrust(self) -> None:
        """A watch on a folder that was replaced stays alive and hears nothing."""
        self._watched = None

    def listen(self, folders: Collection[Path]) -> bool:
        """Whether events are to be had."""
        watched = dict(map(_nearest_existing, folders))
        if watched != self._watched:
            self._watched = watched
            trouble = self._start(watched)
            self._heard.update(folders)  # nothing was heard meanwhile
            if trouble and trouble != self._trouble:
                self._warn(f"File events are not available ({trouble}), so the files are polled.")
            self._trouble = trouble
        return self._trouble is None

    def take_heard(self) -> list[Path]:
        """The folders in which something has happened since the last call."""
        return [self._heard.pop() for _ in range(len(self._heard))]

    def _hear(self, folder: Path, event: events.FileSystemEvent) -> None:
        if type(event) in _DEAFENING:
            self.distrust()
        self._heard.add(folder)
        self._wake()

    def close(self) -> None:
        if self._observer.is_alive():
            self._observer.stop()
            self._observer.join()

    def _start(self, folders: Collection[Path]) -> str | None:
        self.close()
        self._observer = Observer()
        try:
            self._observer.start()
            for folder in folders:
                handler = events.FileSystemEventHandler()
                handler.on_any_event = partial(self._hear, folder)  # type: ignore[method-assign]
                self._observer.schedule(handler, str(folder), event_filter=_WANTED)
        except FileNotFoundError:
            self.distrust()  # it went just now; the next call finds its parent
        except OSError as error:
            return cause(error)
        return None


def note_probe(path: Path) -> Probe:
    return _file(path)._replace(note=path, waits_for_quiet=True)


class Followed(NamedTuple):
    """What is followed for one agent, or for the vault as a whole."""

    probes: list[Probe]
    folders: set[Path]  # where events are worth hearing


def of_vault(vault: Vault) -> Followed:
    probes = [_file(vault.root / name)._replace(holds_passes=True) for name in CONFIG_NAMES]
    for note in vault.config.own_notes:
        probes.append(_file(vault.root / note)._replace(waits_for_quiet=True, holds_passes=True))
    probes += [_file(vault.state.folder / name) for name in ("trust.json", "alerts.json")]
    probes += [_moment(each.until) for each in History.load(vault.state).dismissals.values() if each.until]
    return Followed(probes, {vault.root, *_folders(vault, [vault.config.status_note, *CONFIG_NAMES])})


def of_agent(vault: Vault, agent: Agent, readings: Mapping[Layer, Reading], activity: Activity) -> Followed:
    """`readings` and `activity` are those of the last pass."""
    notes = real_path(vault.root / agent.notes)
    paths = [agent.notes]
    probes = [Probe(("beside", notes), _Beside(vault.root, notes).read, waits_for_quiet=True)]
    for layer in agent.other_layers:
        if not layer.path:
            continue
        probes.append(Probe(layer, _Matches(vault, layer.path).read, waits_for_quiet=True))
        paths.append(path_grant(vault.root, layer.path, "read").target)
        reading = readings.get(layer)
        if reading and reading.path:
            probes.append(Probe(("stale", layer, reading.changed), partial(is_stale, layer, reading.changed)))
            paths.append(reading.path)
    if agent.heartbeat:
        heartbeat = vault.root / agent.heartbeat
        probes.append(
            Probe(("down", heartbeat, agent.down_after), lambda now: now - _changed(heartbeat) > agent.down_after)
        )
    if activity.state == "used" and activity.last_used:
        probes.append(_moment(activity.last_used + agent.idle_after))
    else:
        probes.append(_file(vault.state.folder / f"used/{digest(agent.name)}.json"))
        if source := agent.usage and (agent.usage.jsonl or agent.usage.claude_code):
            probes.append(_file(vault.root / source)._replace(waits_for_quiet=True))
    return Followed(probes, _folders(vault, paths))


def history_version(vault: Vault) -> Version:
    return _version(vault.state.folder / "history.json")


def _folders(vault: Vault, paths: list[str]) -> set[Path]:
    real_paths = (real_path(vault.root / path) for path in paths)
    return {path if os.path.isdir(path) else path.parent for path in real_paths}


def _file(path: Path) -> Probe:
    return Probe(path, lambda _now: _version(path))


def _moment(at: float) -> Probe:
    return Probe(at, lambda now: now > at)


class _Matches:
    """The files of a layer. A glob is matched anew only when one of its folders has changed."""

    def __init__(self, vault: Vault, setting: str) -> None:
        self._vault = vault
        self._setting = setting
        self._folders: dict[Path, Version] = {}
        self._count = 0
        self._followed: list[Path] = []

    def read(self, _now: float) -> object:
        if not self._folders or any(_version(folder) != known for folder, known in self._folders.items()):
            self._match()
        return self._count, {path: _version(path) for path in self._followed}

    def _match(self) -> None:
        root = self._vault.root
        start = Path(path_grant(root, self._setting, "read").target)
        patterns = [f"{parent}/" for parent in PurePosixPath(self._setting).parents if glob.has_magic(str(parent))]
        below = [root / name for each in patterns for name in glob.glob(each, root_dir=root, recursive=True)]
        self._folders = {folder: _version(folder) for folder in (start, *_latest(below))}
        matches = [root / path for path in matching_files(self._vault, self._setting)]
        # A date in the name outranks the last change, so the last names are followed as well.
        self._count = len(matches)
        self._followed = [*_latest(matches), *sorted(matches)[-2:]]


class _Beside:
    """Conflict copies of a note, and late text in its displaced files."""

    def __init__(self, root: Path, note: Path) -> None:
        self._root = root
        self._note = note
        self._folder_version: Version = None
        self._copies: list[str] = []
        self._sizes: dict[Path, int] = {}  # of the displaced files, as far as they are accounted for
        self._late: list[Version] = []

    def read(self, _now: float) -> object:
        # A file is displaced by a change in the note's folder, and renamed once its late text is back.
        folder = self._note.parent
        current = _version(folder)
        if current != self._folder_version or not all(map(status_of, self._sizes)):
            self._folder_version = current
            self._copies = conflict_copies(self._note.name, _names(folder))
            displaced = find_displaced(self._root, folder, _names)
            self._sizes = {each.path: each.size for each in displaced if each.note == self._note}
        late = []
        for path, size in self._sizes.items():
            if (status := status_of(path)) and status.st_size != size:
                late.append(version(status))
        # That a pass has put the text back is no change.
        self._late = late or self._late
        return self._copies, self._late


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []  # a pass names the cause


def _latest(paths: list[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: (_changed(path), path))[-_MOST_FOLLOWED:]


def _version(path: Path) -> Version:
    return version(status_of(path))


def _changed(path: Path) -> float:
    status = status_of(path)
    return status.st_mtime if status else 0


def _nearest_existing(folder: Path) -> tuple[Path, object]:
    """With its identity. The parent of a missing folder will tell when that appears."""
    status = status_of(folder)
    if status is None and folder != folder.parent:
        return _nearest_existing(folder.parent)
    return folder, status and (status.st_dev, status.st_ino)
