"""File events, as hints that it is worth looking now. They can be missed, so nothing depends on them."""

import os
from collections.abc import Callable, Collection, Set
from functools import partial
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from vaultkeeper.wording import cause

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


class _Handler(events.FileSystemEventHandler):
    def __init__(self, hear: Callable[[events.FileSystemEvent], None]) -> None:
        self._hear = hear

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self._hear(event)


class Listener:
    def __init__(self, wake: Callable[[], None], warn: Callable[[str], None]) -> None:
        self._wake, self._warn = wake, warn
        self._observer: BaseObserver | None = None
        self._folders: dict[Path, tuple[int, int]] | None = None
        self._wanted: Set[Path] = set()
        self._standing_for: dict[Path, set[Path]] = {}  # the wanted folders, by the existing one that is watched
        self._stirred: set[Path] = set()  # watched folders; the observer's thread adds to it
        self._trouble: str | None = None

    def distrust(self) -> None:
        """A watch on a folder that was replaced stays alive and hears nothing."""
        self._folders = None

    def listen(self, folders: Set[Path], *, checks_all: bool) -> bool:
        """Whether events are to be had. Only if it `checks_all` does it find a folder that was replaced unheard."""
        if not checks_all and self._folders is not None and self._standing_for.keys() == folders == self._wanted:
            return self._trouble is None
        watched, self._wanted, self._standing_for = {}, folders, {}
        for folder in folders:
            nearest, identity = _nearest_existing(folder)
            watched[nearest] = identity
            self._standing_for.setdefault(nearest, set()).add(folder)
        if watched != self._folders:
            self.close()
            self._folders = watched
            earlier, self._trouble = self._trouble, self._start(watched)
            self._stirred.update(watched)  # nothing was heard meanwhile
            if self._trouble and self._trouble != earlier:
                self._warn(f"File events are not available ({self._trouble}), so the files are polled.")
        return self._trouble is None

    def take_heard(self) -> set[Path]:
        """The folders in which something has happened since the last call."""
        stirred = [self._stirred.pop() for _ in range(len(self._stirred))]
        return {folder for each in stirred for folder in self._standing_for.get(each, ())}

    def _hear(self, folder: Path, event: events.FileSystemEvent) -> None:
        if type(event) in _DEAFENING:
            self.distrust()
        self._stirred.add(folder)
        self._wake()

    def _start(self, folders: Collection[Path]) -> str | None:
        self._observer = observer = Observer()
        try:
            observer.start()
            for folder in folders:
                observer.schedule(_Handler(partial(self._hear, folder)), str(folder), event_filter=_WANTED)
        except FileNotFoundError:
            self.distrust()  # it went just now; the next call finds its parent
        except OSError as error:
            return cause(error)
        return None

    def close(self) -> None:
        if self._observer and self._observer.is_alive():
            self._observer.stop()
            self._observer.join()


def _nearest_existing(folder: Path) -> tuple[Path, tuple[int, int]]:
    try:
        status = os.stat(folder)
    except OSError:  # its parent will tell when it appears
        return _nearest_existing(folder.parent) if folder != folder.parent else (folder, (0, 0))
    return folder, (status.st_dev, status.st_ino)
