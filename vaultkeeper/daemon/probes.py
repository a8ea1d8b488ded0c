"""Waits until something that has changed is no longer being written.

Cheap looks at all that a pass depends on, besides the notes. A pass is due when one of them has changed.

The latest answers of the layers that are commands or servers. They are renewed between the passes.
"""

import glob
import math
import os
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from vaultkeeper.config.settings import CONFIG_NAMES, Agent, Layer
from vaultkeeper.config.trust import path_grant, remote_grant
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.text import digest, says_nothing
from vaultkeeper.report import Activity
from vaultkeeper.sources.layer_state import is_stale
from vaultkeeper.sources.layers import Reading, matching_files, read_layers
from vaultkeeper.vault.displaced import find_displaced
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History
from vaultkeeper.vault.reading import conflict_copies, read_bytes
from vaultkeeper.wording import MINUTE

LONGEST_WAIT = 50.0  # for what never rests

Version = tuple[int, int, int, int] | None


class Probe(NamedTuple):
    """A cheap look at something that a pass depends on."""

    key: Hashable  # two probes with one key read the same thing; a layer's key is the layer
    read: Callable[[float], object]  # given the time
    waits_for_quiet: bool = False  # whoever changed it may not have finished
    holds_passes: bool = False  # every pass reads it, and none can do with half of it
    note: Path | None = None  # a pass rewrites it, so it is waited for without end unless it only grows


class Debouncer:
    def __init__(self, probe: Probe, now: float) -> None:
        """A note starts out as changed."""
        self.probe, self.value = probe, None if probe.note else probe.read(now)
        self.pending_since: float | None = now if probe.note else None  # its first change that no pass has taken in
        self._looked = self._changed = -math.inf
        self._fullest = b""  # the note's longest text since its last change that was no append
        self._bound_from = -math.inf  # when that change, or a probe's first, was seen
        self._is_bounded = not probe.note

    @property
    def is_pending(self) -> bool:
        return self.pending_since is not None

    def look(self, now: float) -> None:
        if (value := self.probe.read(now)) != self.value:
            self.value, self._changed = value, now
            self.pending_since = now if self.pending_since is None else self.pending_since
            if self.probe.note:
                self._look_into(self.probe.note, now)
            else:
                self._bound_from = self.pending_since
        # The clock may have been set back.
        self._looked, self._changed, self._bound_from = now, min(self._changed, now), min(self._bound_from, now)

    def wait(self, now: float, quiet: float) -> float:
        """Seconds until it has been still for that long; 0 for now."""
        bound = self._bound_from + LONGEST_WAIT if self._is_bounded else math.inf
        return max(min(self._changed + quiet, bound) - now, 0)

    def take_in(self, written: os.stat_result | None = None) -> None:
        """A pass has dealt with the change. What the pass has `written` itself is no new one."""
        self.pending_since, self._changed, self._fullest = None, -math.inf, b""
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
            self._fullest, self._bound_from = content, now


def version(status: os.stat_result | None) -> Version:
    return status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_mode)


def status_of(path: Path) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None  # a pass names the cause


_MOST_FOLLOWED = 30  # of a glob's matches, and of its folders: those that changed last


def note_probe(path: Path) -> Probe:
    return _file(path)._replace(waits_for_quiet=True, note=path)


class Followed(NamedTuple):
    """What is followed for one agent, or for the vault as a whole."""

    probes: list[Probe]
    folders: set[Path]  # where events are worth hearing


def of_vault(vault: Vault) -> Followed:
    probes = [_file(vault.root / name)._replace(holds_passes=True) for name in CONFIG_NAMES]
    probes += [_file(vault.root / vault.config.status_note)._replace(waits_for_quiet=True, holds_passes=True)]
    probes += [_file(vault.state.folder / name) for name in ("trust.json", "alerts.json")]
    probes += [_moment(each.until) for each in History.load(vault.state).dismissals.values() if each.until]
    return Followed(probes, {vault.root, *_folders(vault, [vault.config.status_note, *CONFIG_NAMES])})


def of_agent(vault: Vault, agent: Agent, readings: Mapping[Layer, Reading], activity: Activity) -> Followed:
    """`readings` and `activity` are those of the last pass."""
    notes, paths = _real(vault.root / agent.notes), [agent.notes]
    probes = [Probe(("beside", notes), _Beside(vault.root, notes).read, waits_for_quiet=True)]
    probes += _activity_probes(vault, agent, activity)
    for layer, setting in ((layer, layer.path) for layer in agent.other_layers if layer.path):
        probes.append(Probe(layer, _Matches(vault, setting).read, waits_for_quiet=True))
        paths.append(path_grant(vault.root, setting, "read").target)
        if reading := readings.get(layer):
            probes.append(Probe(("stale", layer, reading.changed), partial(is_stale, layer, reading.changed)))
            paths += [reading.path] if reading.path else []
    return Followed(probes, _folders(vault, paths))


def history_version(vault: Vault) -> Version:
    return _version(vault.state.folder / "history.json")


def _folders(vault: Vault, paths: list[str]) -> set[Path]:
    real_paths = (_real(vault.root / path) for path in paths)
    return {path if os.path.isdir(path) else path.parent for path in real_paths}


def _activity_probes(vault: Vault, agent: Agent, activity: Activity) -> Iterator[Probe]:
    if agent.heartbeat:
        heartbeat = vault.root / agent.heartbeat
        yield Probe(("down", heartbeat, agent.down_after), partial(_is_older, heartbeat, agent.down_after))
    if activity.state == "used" and activity.last_used:
        yield _moment(activity.last_used + agent.idle_after)
    else:
        yield _file(vault.state.folder / f"used/{digest(agent.name)}.json")
        if source := agent.usage and (agent.usage.jsonl or agent.usage.claude_code):
            yield _file(vault.root / source)._replace(waits_for_quiet=True)


def _file(path: Path) -> Probe:
    return Probe(path, lambda _now: _version(path))


def _moment(at: float) -> Probe:
    return Probe(at, lambda now: now > at)


class _Matches:
    """The files of a layer. A glob is matched anew only when one of its folders has changed."""

    def __init__(self, vault: Vault, setting: str) -> None:
        self._vault, self._setting = vault, setting
        self._folders: dict[Path, Version] = {}
        self._count = 0
        self._followed: list[Path] = []

    def read(self, _now: float) -> object:
        if not self._folders or any(_version(folder) != known for folder, known in self._folders.items()):
            self._match()
        return self._count, {path: _version(path) for path in self._followed}

    def _match(self) -> None:
        root, setting = self._vault.root, PurePosixPath(self._setting)
        start = Path(path_grant(root, self._setting, "read").target)
        patterns = [f"{parent}/" for parent in setting.parents if glob.has_magic(str(parent))]
        below = [root / name for each in patterns for name in glob.glob(each, root_dir=root, recursive=True)]
        self._folders = {folder: _version(folder) for folder in (start, *_latest(below))}
        matches = [root / path for path in matching_files(self._vault, self._setting)]
        # A date in the name outranks the last change, so the last names are followed as well.
        self._count, self._followed = len(matches), [*_latest(matches), *sorted(matches)[-2:]]


class _Beside:
    """Conflict copies of a note, and late text in its displaced files."""

    def __init__(self, root: Path, note: Path) -> None:
        self._root, self._note = root, note
        self._folder_version: Version = None
        self._copies: list[str] = []
        self._sizes: dict[Path, int] = {}  # of the displaced files, as far as they are accounted for
        self._late: list[Version] = []

    def read(self, _now: float) -> object:
        # A file is displaced by a change in the note's folder, and renamed once its late text is back.
        current, statuses = _version(folder := self._note.parent), [status_of(path) for path in self._sizes]
        if current != self._folder_version or None in statuses:
            self._folder_version, self._copies = current, conflict_copies(self._note.name, _names(folder))
            displaced = find_displaced(self._root, folder, _names)
            self._sizes = {each.path: each.size for each in displaced if each.note == self._note}
            statuses = [status_of(path) for path in self._sizes]
        sized = zip(statuses, self._sizes.values(), strict=True)
        late = [version(status) for status, size in sized if status and status.st_size != size]
        # That a pass has put the text back is no change.
        self._late = late or self._late
        return self._copies, self._late


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []  # a pass names the cause


def _latest(paths: list[Path]) -> list[Path]:
    changed = {path: status.st_mtime if (status := status_of(path)) else 0 for path in paths}
    return sorted(changed, key=lambda path: (changed[path], path))[-_MOST_FOLLOWED:]


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _version(path: Path) -> Version:
    return version(status_of(path))


def _is_older(path: Path, age: float, now: float) -> bool:
    status = status_of(path)
    return status is None or now - status.st_mtime > age


RENEW_AFTER = 5 * MINUTE
RETRY_AFTER = 30


class _Answer(NamedTuple):
    reading: Reading
    at: float
    pause: float  # until it is asked again
    is_doubted: bool = False  # it has failed once since


class RemoteAnswers:
    def __init__(self) -> None:
        self._answers: dict[Layer, _Answer] = {}

    def known(self, vault: Vault) -> dict[Layer, Reading]:
        """Forgets the layers that have left the config or lost their trust."""
        wanted = _trusted_layers(vault)
        self._answers = {layer: answer for layer, answer in self._answers.items() if layer in wanted}
        return {layer: answer.reading for layer, answer in self._answers.items()}

    def adopt(self, vault: Vault, readings: Mapping[Layer, Reading], now: float) -> None:
        """A pass asks for a layer's first answer itself."""
        for layer in _trusted_layers(vault) - self._answers.keys():
            self._answers[layer] = _answer(readings[layer], now)

    def take_due(self, now: float) -> list[Layer]:
        """None of them is due again until its answer is recorded."""
        due = [layer for layer, answer in self._answers.items() if abs(now - answer.at) >= answer.pause]
        self._answers |= {layer: self._answers[layer]._replace(pause=math.inf) for layer in due}
        return due

    def record(self, readings: Mapping[Layer, Reading], now: float) -> bool:
        """Whether an answer has changed. One failure is not believed: a laptop wakes before its network does."""
        has_changed = False
        for layer in readings.keys() & self._answers.keys():
            last, reading = self._answers[layer], readings[layer]
            if _has_failed(reading) and not _has_failed(last.reading) and not last.is_doubted:
                self._answers[layer] = _Answer(last.reading, now, RETRY_AFTER, is_doubted=True)
            else:
                self._answers[layer] = _answer(reading, now)
                has_changed |= reading != last.reading
        return has_changed


def ask(vault: Vault, layers: Collection[Layer]) -> dict[Layer, Reading]:
    try:
        return read_layers(vault, layers)
    except Exception as error:  # noqa: BLE001 (in a thread, it would leave the old answers standing for ever)
        return dict.fromkeys(layers, Reading(trouble=f"Asking it failed with {type(error).__name__}. Report this."))


def _trusted_layers(vault: Vault) -> set[Layer]:
    layers = (layer for agent in vault.config.agents for layer in agent.layers)
    return {layer for layer in layers if not layer.path and vault.trusts(remote_grant(layer))}


def _answer(reading: Reading, now: float) -> _Answer:
    return _Answer(reading, now, RETRY_AFTER if _has_failed(reading) else RENEW_AFTER)


def _has_failed(reading: Reading) -> bool:
    return says_nothing(reading.text or "")
