"""`watch`: the pass, repeated whenever it is due."""

import gc
import os
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from vaultkeeper.config.settings import Layer
from vaultkeeper.daemon.alerts import findings_of
from vaultkeeper.daemon.delivery import Alerter, channels_of
from vaultkeeper.daemon.probes import Listener, status_of
from vaultkeeper.daemon.schedule import RemoteAnswers, Schedule, ask_layers
from vaultkeeper.daemon.wakeups import Wakeups
from vaultkeeper.errors import NoteError, VaultkeeperError
from vaultkeeper.inbox.status_note import WATCHER_LOCK, StatusNote, machine_id
from vaultkeeper.keeper.log import Line, pass_lines, without_text, write_log
from vaultkeeper.keeper.run import PassResult, Watching, check_vault, report_failure, run_pass
from vaultkeeper.report import Problem, Report, Watcher
from vaultkeeper.sources.command import in_background
from vaultkeeper.vault.folder import ConfigError, Vault, load_config
from vaultkeeper.vault.history import History
from vaultkeeper.vault.reading import real_path
from vaultkeeper.vault.state import BusyError, State
from vaultkeeper.wording import MINUTE, cause, excerpt, unexpected

_PATIENCE = 1  # `check` takes the lock for an instant, to see whether a watcher has it
_LOOK_INTERVAL = 5.0
_POLL_INTERVAL = 0.5
_TAKE_OVER_TIME = 2 * MINUTE  # for sync to tell the other watcher


class Commentary:
    """What the watcher says, in its log and on the terminal: changes only."""

    def __init__(self, state: State, show: Callable[[Line], None]) -> None:
        self._state = state
        self._show = show
        self._problems: dict[str, Problem] = {}
        self._log_trouble: str | None = None

    def say(self, *lines: Line) -> None:
        if lines and (trouble := write_log(self._state, list(lines))) != self._log_trouble:
            self._log_trouble = trouble
            lines += (("WARNING", trouble or "The log is being written again."),)
        for line in lines:
            try:
                self._show(line)
            except OSError as error:
                write_log(self._state, [("WARNING", f"The output is closed ({cause(error)}), but this log goes on.")])

    def on_pass(self, report: Report) -> None:
        before = self._problems
        self._problems = {problem.id: problem for problem in report.problems}
        were_open = {(key, each.severity) for key, each in before.items() if not each.dismissed}
        lines = pass_lines(report, [each for each in report.open_problems if (each.id, each.severity) not in were_open])
        for problem in report.problems:
            if problem.dismissed and (problem.id, problem.severity) in were_open:
                lines.append(("INFO", f"Dismissed: {problem.headline}."))
        for key, problem in before.items():
            if key not in self._problems:
                lines.append(("INFO", f"Cleared: {problem.headline}."))
        self.say(*lines)


class SecondWatcherError(VaultkeeperError):
    """Another watcher holds the lock."""


class VaultWatcher:
    def __init__(
        self, vault: Vault, wakeups: Wakeups, show: Callable[[Line], None], *, poll: bool, take_over: bool
    ) -> None:
        self._vault = vault
        self._wakeups = wakeups
        self._commentary = Commentary(vault.state, show)
        self._lock = ExitStack()
        self._lock_inode: int | None = None  # while we hold it
        self._machine = ""
        self._listener = None if poll else Listener(wakeups.wake, self._warn)
        self._alerter = Alerter(vault.root, lambda lines: wakeups.call_soon(partial(self._commentary.say, *lines)))
        self._schedule = Schedule(vault, time.time())
        self._remote = RemoteAnswers()
        self._insists_until = time.time() + _TAKE_OVER_TIME if take_over else 0
        self._keeper_elsewhere: Watcher | None = None
        self._last_good: tuple[Vault, PassResult] | None = None
        self._problems = History.load(vault.state).problems  # they stand while passes fail

    def run(self) -> None:
        self._claim()
        try:
            self._commentary.say(("INFO", f"Watching {self._vault.root}."))
            self._loop()
            self._sign_status_note()
            State(self._vault.root).write("watcher", {"running": False})
            self._commentary.say(("INFO", "Stopped."))
        except SecondWatcherError:
            # It got in after the state was deleted, and would take our status note for another machine's.
            self._sign_status_note()
            raise
        finally:
            if self._listener:
                self._listener.close()
            self._alerter.close()
            self._lock.close()

    def _claim(self) -> None:
        """Again after the state was deleted. The id stays, or our own status note would pass for another machine's."""
        state = State(self._vault.root)
        self._lock.close()
        try:
            self._lock.enter_context(state.lock(WATCHER_LOCK, _PATIENCE))
        except BusyError:
            raise SecondWatcherError("A watcher is already running on this vault. Stop that one first.") from None
        self._machine = self._machine or machine_id(state)
        state.write("machine", {"id": self._machine})
        state.write("watcher", {"running": True})
        self._lock_inode = self._inode_of_lock_file()

    def _inode_of_lock_file(self) -> int | None:
        status = status_of(self._vault.state.folder / f"{WATCHER_LOCK}.lock")
        return status and status.st_ino

    def _loop(self) -> None:
        while not self._wakeups.is_stopping:
            until_next_look = self._look()
            if due := self._remote.take_due(time.time()):
                in_background(self._ask, _unread(self._vault), due)
            if self._lock_inode not in (None, self._inode_of_lock_file()):  # a deleted lock keeps nobody out
                self._lock_inode = None
                self._schedule.hurry()
            if wait := self._schedule.wait(time.time()):
                self._wakeups.sleep(min(wait, until_next_look))
            else:
                self._pass()
                if not self._schedule.unchanged:
                    gc.collect()  # left to itself, the collector lets the garbage of hundreds of passes pile up

    def _look(self) -> float:
        """Where events were heard, and every few seconds everywhere. Gives the seconds until it must look again."""
        schedule = self._schedule
        # Listening comes before looking, or a change between the two would be missed.
        if not (self._listener and self._listener.listen(schedule.folders)):
            schedule.look(time.time())
            return _POLL_INTERVAL
        now = time.time()
        schedule.look_in(self._listener.take_heard(), now)
        is_due = not 0 <= now - schedule.last_look < _LOOK_INTERVAL
        if is_due and schedule.look(now):  # a note has changed unheard
            self._listener.distrust()
        return max(schedule.last_look + _LOOK_INTERVAL - now, 0)

    def _pass(self) -> None:
        vault = self._vault = _reopened(self._vault)
        now = time.time()
        try:
            outcome = self._keep(vault, now)
        except SecondWatcherError:
            raise
        except Exception as error:  # noqa: BLE001 (the watcher must outlive any pass, and the failure is reported)
            self._report_failure(vault, _failure(error), now)
        else:
            self._last_good = vault, outcome
            self._problems = outcome.report.problems
            self._tell(outcome.report, vault, is_kept=not self._keeper_elsewhere)
        vault.forget_listings()

    def _keep(self, vault: Vault, now: float) -> PassResult:
        outcome = None
        try:
            self._schedule.begin(vault, now)
            if self._lock_inode is None:
                self._claim()
                self._warn(f"The local state in {vault.state.folder} was deleted, and starts afresh. No text is lost.")
            _require_vault(vault.root)
            problems = [*self._schedule.restless_notes(now), *self._check_for_a_keeper_elsewhere(now)]
            known = self._remote.known(vault) | self._schedule.unsettled_layers()
            identity = Watcher(self._machine, socket.gethostname(), now)
            watching = Watching(identity, self._is_busy, known, problems, self._schedule.unchanged_snapshots())
            outcome = (check_vault if self._keeper_elsewhere else run_pass)(vault, now, watching=watching)
        finally:
            self._schedule.end(vault, outcome)
        self._remote.adopt(vault, outcome.readings, now)
        return outcome

    def _report_failure(self, vault: Vault, failure: Problem, now: float) -> None:
        try:
            report = report_failure(vault, failure, now)
        except NoteError:
            report = Report(now, [*self._problems, failure])  # the failure is that the local state can't be used
        known = {problem.id for problem in self._problems} - {failure.id}
        report.problems = [each._replace(is_unconfirmed=each.id in known) for each in report.problems]
        # The trust may be out of reach now.
        self._tell(report, self._last_good[0] if self._last_good else vault, is_kept=False)

    def _is_busy(self, agent: str) -> bool:
        return self._wakeups.is_stopping or self._schedule.is_busy(agent, time.time())

    def _check_for_a_keeper_elsewhere(self, now: float) -> list[Problem]:
        last = self._keeper_elsewhere
        other = None if now < self._insists_until else StatusNote(self._vault).watcher_elsewhere(now)
        if last and not other:
            self._schedule.unchanged.clear()  # they were only read
            self._warn(f"The watcher on {last.host} has stopped, so this one keeps the vault now.")
        self._keeper_elsewhere = other
        if other:
            title = f"a watcher on {excerpt(other.host, 60)} keeps this vault, so this one only reads"
            advice = "The status note says so. If that is wrong, start this one with `vaultkeeper watch --take-over`."
            return [Problem("watcher", "warning", None, "elsewhere", title, advice)]
        return []

    def _tell(self, report: Report, vault: Vault, *, is_kept: bool) -> None:
        """Agents can write the status note, so a keeper that it names stops no alert. A ping says that all is kept."""
        report = without_text(report)
        self._commentary.on_pass(report)
        self._alerter.tell(channels_of(vault), findings_of(vault.root.name, report), pings=is_kept)

    def _ask(self, vault: Vault, layers: list[Layer]) -> None:
        """In a thread of its own."""
        readings = ask_layers(vault, layers)

        def record() -> None:
            if self._remote.record(readings, time.time()):
                self._schedule.hurry()

        self._wakeups.call_soon(record)

    def _sign_status_note(self) -> None:
        """With the last pass's config and readings, so that it asks no server and finds nothing half saved."""
        if self._last_good is None:
            return
        vault = _unread(self._last_good[0])
        identity = Watcher(self._machine, socket.gethostname(), None)
        try:
            _require_vault(vault.root)
            named = StatusNote(vault).watcher
            is_ours = named.machine == identity.machine if named else not self._keeper_elsewhere
            if is_ours:
                run_pass(vault, time.time(), watching=Watching(identity, lambda _: True, self._last_good[1].readings))
        except NoteError as error:
            self._commentary.say(("ERROR", f"The status note does not say that the watcher has stopped. {error}"))

    def _warn(self, text: str) -> None:
        self._commentary.say(("WARNING", text))


def _reopened(last: Vault) -> Vault:
    state = State(last.root)
    try:
        return Vault(last.root, state, load_config(last.root, state))
    except Exception as error:  # noqa: BLE001 (whatever a config holds, the last good one stays, and the pass says so)
        broken = error if isinstance(error, ConfigError) else ConfigError([_failure(error).advice])
        return Vault(last.root, state, last.following.as_written, broken)


def _unread(vault: Vault) -> Vault:
    """The same config, with nothing remembered of the files or the trust."""
    return Vault(vault.root, State(vault.root), vault.following.as_written, vault.config_error)


def _require_vault(root: Path) -> None:
    """The mount point of a disk that is gone is an empty folder."""
    if real_path(root) != root:
        raise NoteError(f"{root} has become a link to another folder. Start the watcher again.")
    if not os.path.isdir(root) or not os.listdir(root):
        raise NoteError(f"{root} is gone or empty. Mount it again, or stop the watcher.")


def _failure(error: Exception) -> Problem:
    advice = str(error) if isinstance(error, VaultkeeperError) else f"It failed with {unexpected(error)}."
    return Problem("notes", "error", None, "pass", "the vault can't be kept", advice)
