"""The status note in the vault: what it says of the watcher, what the owner ticked, and when it is rewritten."""

import os
from collections.abc import Callable
from datetime import datetime

from vaultkeeper.config.trust import UntrustedError
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.frontmatter import own_properties
from vaultkeeper.report import Problem, Watcher
from vaultkeeper.vault.folder import ForeignNoteError, Vault, read_own_note
from vaultkeeper.vault.state import BusyError, State
from vaultkeeper.wording import HOUR, MINUTE

WATCHER_LOCK = "watcher"
EXPIRY = HOUR + 10 * MINUTE  # the stamp is renewed hourly, and sync needs a moment
_CLOCK_SKEW = 30 * MINUTE
_ATTEMPTS = 5


class StatusNote:
    def __init__(self, vault: Vault) -> None:
        self._vault, self.path = vault, vault.config.status_note
        self.text, self.problem = "", None
        try:
            self.text = read_own_note(vault, self.path, "status")
        except NoteError as error:
            self.problem = unwritten(error)
        self._properties = own_properties(self.text, "status") or {}

    @property
    def ticked(self) -> frozenset[str]:
        from vaultkeeper.inbox.ticks import read_ticks

        return read_ticks(self.text)

    @property
    def watcher(self) -> Watcher | None:
        if not (machine := self._properties.get("watcher_id")):
            return None
        return Watcher(machine, self._properties.get("watcher", ""), _time(self._properties.get("watcher_until")))

    def watcher_elsewhere(self, now: float) -> Watcher | None:
        """A live watcher on another machine."""
        watcher = self.watcher
        is_live = watcher and _is_believable(watcher, now)
        return watcher if watcher and is_live and watcher.machine != machine_id(self._vault.state) else None

    def dead_watcher(self, now: float) -> list[Problem]:
        """One that was killed, that hangs, or whose word no longer arrives."""
        watcher = self.watcher
        if self.watcher_elsewhere(now):
            return []
        if _has_died_here(self._vault.state):
            where, cause = "this machine", "It ended without signing off, perhaps in a crash or a power cut"
        elif watcher and watcher.until and not _is_believable(watcher, now):
            where, cause = watcher.host, "It has died or hangs, or its sync has stopped"
        else:
            return []
        advice = (
            f"{cause}. Start it again with `vaultkeeper watch` or `vaultkeeper service install`, "
            "or dismiss this if you no longer want one."
        )
        return [Problem("watcher", "error", None, "", f"the watcher on {where} has gone silent", advice)]

    def update(
        self,
        now: float,
        author: Watcher | None,
        render: Callable[[float, Watcher | None, frozenset[str]], str],
        store: Callable[[], bool],
    ) -> None:
        """`render` gets the stamp, the watcher and the ticks, which may have been saved while the pass ran.
        `store` comes before each write, or a crash would leave boxes that don't count. If it says no, none is made.

        Only a watcher, as the `author`, moves its expiry on: any other pass would vouch for one that hangs.
        """
        from vaultkeeper.inbox.ticks import read_ticks

        if self.problem:
            return
        vault, watcher = self._vault, author or self._watcher_as_known(now)

        def rendered(stamp: float) -> str:
            return render(stamp, author._replace(until=stamp + EXPIRY) if author and author.until else watcher, ticks)

        known = read_own_note(vault, self.path, "status")
        ticks, stamp = read_ticks(known), _time(self._properties.get("checked"))
        if stamp and 0 <= now - stamp < HOUR and not vault.written and rendered(stamp) == known:
            return
        for _ in range(_ATTEMPTS):
            text = rendered(int(now))
            if not store():
                break
            from vaultkeeper.vault.commit import write_own_note

            displaced = write_own_note(vault, self.path, "status", text)
            if not (late := read_ticks(displaced or "") - ticks):
                break
            ticks |= late
        if ticks - self.ticked:
            vault.written.pop(vault.locate(self.path), None)  # to the watcher it is news, and not our own writing

    def _watcher_as_known(self, now: float) -> Watcher | None:
        watcher, state = self.watcher, self._vault.state
        if watcher and _has_died_here(state) and watcher.machine == machine_id(state):
            return watcher._replace(until=None)
        is_impossible = watcher and watcher.until and watcher.until > now and not _is_believable(watcher, now)
        return watcher._replace(until=int(now)) if watcher and is_impossible else watcher


def unwritten(error: NoteError) -> Problem:
    title = "the status note is not being written"
    if isinstance(error, ForeignNoteError):
        return Problem("conflict", "error", None, "status", title, f"{error} Or set `status_note` in the config.")
    return Problem(
        "untrusted" if isinstance(error, UntrustedError) else "notes", "error", None, "status", title, str(error)
    )


def machine_id(state: State) -> str:
    """Random, since host names change with the network."""
    if not (known := state.read("machine")):
        known = {"id": os.urandom(4).hex()}
        state.write("machine", known)
    return str(known["id"])


def is_watched_here(state: State) -> bool:
    return bool(state.read("watcher").get("running")) and not _has_died_here(state)


def _is_believable(watcher: Watcher, now: float) -> bool:
    """Agents can write in the note, and no watcher promises more than its expiry."""
    return watcher.until is not None and now < watcher.until <= now + EXPIRY + _CLOCK_SKEW


def _has_died_here(state: State) -> bool:
    if not state.read("watcher").get("running"):
        return False
    try:
        with state.lock(WATCHER_LOCK, patience=0):
            return bool(state.read("watcher").get("running"))  # it may have signed off just now
    except BusyError:
        return False


def _time(written: str | None) -> float | None:
    try:
        return datetime.fromisoformat(written).timestamp() if written else None
    except (ValueError, OverflowError, OSError):
        return None  # someone edited it, and the note is written anew
