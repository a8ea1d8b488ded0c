"""How signals and other threads reach the watcher's loop. Light to import, so that signals are caught early."""

import signal
import sys
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue

_BURST = 0.05  # lets a burst of events make one look


class Wakeups:
    def __init__(self) -> None:
        self.is_stopping = False
        self._queue: SimpleQueue[Callable[[], None] | None] = SimpleQueue()  # the one queue that is safe in a handler

    def stop_on_signals(self) -> None:
        signal.signal(signal.SIGTERM, self._stop)
        signal.signal(signal.SIGINT, self._stop)
        if sys.platform == "win32":
            signal.signal(signal.SIGBREAK, self._stop)
        elif signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(signal.SIGHUP, self._stop)

    def wake(self) -> None:
        if self._queue.empty():
            self._queue.put(None)

    def call_soon(self, work: Callable[[], None]) -> None:
        """Has the loop's own thread do it."""
        self._queue.put(work)

    def sleep(self, seconds: float) -> None:
        """Or until it is woken."""
        try:
            first = self._queue.get(timeout=seconds)
        except Empty:
            return
        time.sleep(min(_BURST, seconds))
        for work in filter(None, [first, *(self._queue.get() for _ in range(self._queue.qsize()))]):
            work()

    def _stop(self, *_: object) -> None:
        self.is_stopping = True
        self._queue.put(None)
