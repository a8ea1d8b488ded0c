"""The status note in the vault: its boxes, what the owner ticked, what it says of the watcher, and its writing."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from vaultkeeper.config.trust import UntrustedError
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.escape import ticked_lines
from vaultkeeper.markdown.frontmatter import own_properties
from vaultkeeper.markdown.text import digest
from vaultkeeper.report import Code, Problem, Watcher
from vaultkeeper.vault.folder import ForeignNoteError, Vault, read_own_note
from vaultkeeper.vault.history import History
from vaultkeeper.vault.state import BusyError, State
from vaultkeeper.wording import HOUR, MINUTE

WATCHER_LOCK = "watcher"
EXPIRY = HOUR + 10 * MINUTE  # the stamp is renewed hourly, and sync needs a moment
_CLOCK_SKEW = 30 * MINUTE
_ATTEMPTS = 5
_BOX_ID = re.compile(r"`([0-9a-f]{6})`[^`]*+$")  # the Tasks plugin adds a date after what it ticks
_BOX = re.compile(r"^[ \t>]*+[-*+] \[.\] (.*) `([0-9a-f]{6})`[^`\n]*+$", re.MULTILINE)
NOT_CHECKED_ID = digest("not checked", 6)

# The targets of each are ids of proposals, of problems, of changes, or of the gaps under "Not checked".
Action = Literal["accept", "decline", "dismiss", "undo", "hide"]
Answer = tuple[Action, str]


class Box(NamedTuple):
    action: Action
    targets: Sequence[str]

    @property
    def id(self) -> str:
        """A box that does what `accept ID` or `dismiss ID` does has that id."""
        if self.action in ("accept", "dismiss") and len(self.targets) == 1:
            return self.targets[0]
        if self.action == "hide":
            return NOT_CHECKED_ID
        return digest(" ".join([self.action, *sorted(self.targets)]), 6)

    @property
    def answers(self) -> set[Answer]:
        return {(self.action, target) for target in self.targets}


class InboxMemo(NamedTuple):
    """Anyone can write in the note, so only the boxes that were drawn count."""

    boxes: Mapping[str, Box] = {}
    failures: Mapping[str, Problem] = {}  # by the id of the proposal or the change
    hidden_gaps: Sequence[str] = ()
    automatic: Mapping[str, str] = {}  # the change that `tidy: auto` made of each proposal


def inbox_memo(history: History) -> InboxMemo:
    return history.memo("inbox", InboxMemo)


def keep_inbox_memo(history: History, **fields: Any) -> None:
    history.keep_memo("inbox", inbox_memo(history)._replace(**fields))


def box_line(label: str, box_id: str, is_ticked: bool) -> str:
    return f"- [{'x' if is_ticked else ' '}] {label} `{box_id}`"


def read_boxes(text: str) -> dict[str, str]:
    """The label of each, by its id."""
    return {box_id: label for label, box_id in _BOX.findall(text)}


def read_ticks(text: str) -> frozenset[str]:
    return frozenset(found[1] for found in map(_BOX_ID.search, ticked_lines(text)) if found)


class StatusNote:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self.path = vault.config.status_note
        self.text = ""
        self.problems: list[Problem] = []
        try:
            self.text = read_own_note(vault, self.path, "status")
        except NoteError as error:
            self.problems.append(unwritten(error))
        self._properties = own_properties(self.text, "status") or {}

    @property
    def ticked(self) -> frozenset[str]:
        return read_ticks(self.text)

    @property
    def watcher(self) -> Watcher | None:
        if not (machine := self._properties.get("watcher_id")):
            return None
        return Watcher(machine, self._properties.get("watcher", ""), _time(self._properties.get("watcher_until")))

    def watcher_elsewhere(self, now: float) -> Watcher | None:
        """A live watcher on another machine."""
        watcher = self.watcher
        if watcher and _is_believable(watcher, now) and watcher.machine != machine_id(self._vault.state):
            return watcher
        return None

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
        if self.problems:
            return
        vault = self._vault
        watcher = author or self._watcher_as_known(now)

        def rendered(stamp: float) -> str:
            if author and author.until:
                return render(stamp, author._replace(until=stamp + EXPIRY), ticks)
            return render(stamp, watcher, ticks)

        known = read_own_note(vault, self.path, "status")
        ticks = read_ticks(known)
        stamp = _time(self._properties.get("checked"))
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
        if watcher and watcher.until and watcher.until > now and not _is_believable(watcher, now):
            return watcher._replace(until=int(now))
        return watcher


def unwritten(error: NoteError) -> Problem:
    title = "the status note is not being written"
    if isinstance(error, ForeignNoteError):
        return Problem("conflict", "error", None, "status", title, f"{error} Or set `status_note` in the config.")
    code: Code = "untrusted" if isinstance(error, UntrustedError) else "notes"
    return Problem(code, "error", None, "status", title, str(error))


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
