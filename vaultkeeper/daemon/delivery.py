"""Sends each channel what it has not heard yet, and tries again where that fails. The clock is passed in.

The thread that sends alerts, so that no channel holds up a pass.
"""

import math
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from vaultkeeper.config.trust import Grant
from vaultkeeper.daemon.alerts import Findings, Message, Told, alert, summary, switched_off
from vaultkeeper.daemon.channels import ping, send_desktop, send_url
from vaultkeeper.errors import NoteError
from vaultkeeper.keeper.log import Line
from vaultkeeper.keeper.reporting import DESKTOP, Failure, channel_key, read_failures, store_failures
from vaultkeeper.report import Problem
from vaultkeeper.sources.answer import SourceError
from vaultkeeper.sources.secrets import shown
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.state import State, by_name, restored
from vaultkeeper.wording import DAY, MINUTE

FIRST_RETRY = 15
LONGEST_RETRY = 5 * MINUTE
BETWEEN_PINGS = MINUTE  # at least


class Channel(NamedTuple):
    key: str
    name: str  # safe to show
    send: Callable[[str, str], None]
    is_trusted: bool = True
    is_ping: bool = False
    address: str = ""  # from which `channel_at` makes it again

    def attempt(self, message: Message) -> str | None:
        """What went wrong, if anything."""
        if not self.is_trusted:
            return "it is not trusted; review it with `vaultkeeper trust`"
        try:
            self.send(*message)
        except SourceError as error:
            return str(error)
        except Exception as error:  # noqa: BLE001 (the other channels must still be served; the text may hold a secret)
            return f"vaultkeeper failed with {type(error).__name__}"
        return None


def channel_at(address: str) -> Channel:
    """`address` is an Apprise URL, or DESKTOP."""
    if address == DESKTOP:
        return Channel(DESKTOP, "the desktop", send_desktop, address=address)
    return Channel(channel_key(address), shown(address), partial(send_url, address), address=address)


def channels_of(vault: Vault) -> list[Channel]:
    alerts = vault.config.alerts
    channels = [channel_at(DESKTOP)] if alerts.desktop else []
    channels += [channel_at(url)._replace(is_trusted=_trusts(vault, url)) for url in dict.fromkeys(alerts.urls)]
    if target := alerts.ping:
        name = f"the ping at {shown(target)}"
        channels.append(Channel(channel_key(target), name, lambda *_: ping(target), _trusts(vault, target), True))
    return channels


def try_channels(vault: Vault) -> list[tuple[Channel, str | None]]:
    """Each with what went wrong. A channel that works is no longer a problem."""
    message = Message(f"{vault.root.name}: test", "This is a test alert from vaultkeeper.")
    results = [(channel, channel.attempt(message)) for channel in channels_of(vault)]
    failures, working = read_failures(vault.state), {channel.key for channel, trouble in results if not trouble}
    if failures.keys() & working:
        store_failures(vault.state, {key: each for key, each in failures.items() if key not in working})
    return results


class _Retry(NamedTuple):
    failed_at: float
    pause: float

    def wait(self, now: float) -> float:
        return max(self.pause - abs(now - self.failed_at), 0)


class Delivery:
    """It works from memory, so that a local state that is full or deleted causes no repeats."""

    def __init__(self, root: Path) -> None:
        self._root, state = root, State(root)
        self._told = {key: _restored_told(stored) for key, stored in state.read("heard").items()}
        self.failures = read_failures(state)
        self._stored_failures = set(self.failures)
        self._retries: dict[str, _Retry] = {}
        self._last_ping = -math.inf

    def wait(self, now: float) -> float | None:
        """Seconds until a failed channel is tried again."""
        return min((retry.wait(now) for retry in self._retries.values()), default=None)

    def send(self, channels: Sequence[Channel], findings: Findings, now: float, *, pings: bool = True) -> list[Line]:
        """`channels` are all that the config has: one that is no longer among them is told so."""
        usable = {each.key: each for each in channels if each.is_trusted}
        for key in self._told.keys() & {each.key for each in channels if not each.is_trusted}:
            self._told[key] = self._told[key]._replace(address="")
        removed = {key: channel_at(e.address) for key, e in self._told.items() if e.address and key not in usable}
        served = {key: each for key, each in (usable | removed).items() if pings or not each.is_ping}
        mended = self._stored_failures - read_failures(State(self._root)).keys()  # by `alerts test`
        self.failures = {key: each for key, each in self.failures.items() if key in usable}
        self._retries = {key: each for key, each in self._retries.items() if key in served and key not in mended}
        due = [each for key, each in served.items() if key not in self._retries or not self._retries[key].wait(now)]
        lines: list[Line] = []
        # A channel that hangs should not keep the sound ones waiting.
        for channel in sorted(due, key=lambda channel: channel.key in self._retries):
            serve = self._take_leave if channel.key in removed else self._ping if channel.is_ping else self._tell
            lines += serve(channel, findings, now)
        return lines

    def store(self) -> None:
        state = State(self._root)
        state.read("heard")  # so that what has not changed is not written again
        state.write("heard", by_name(self._told))
        if read_failures(state) != self.failures:
            store_failures(state, self.failures)
        self._stored_failures = set(self.failures)

    def _ping(self, channel: Channel, _findings: Findings, now: float) -> list[Line]:
        if channel.key not in self.failures and abs(now - self._last_ping) < BETWEEN_PINGS:
            return []
        self._last_ping = now
        return self._record(channel, channel.attempt(Message("", "")), now)

    def _tell(self, channel: Channel, findings: Findings, now: float) -> list[Line]:
        key, sent, trouble = channel.key, list[Line](), None
        findings = findings._replace(problems=[p for p in findings.problems if (p.code, p.subject) != ("alert", key)])
        self._told[key] = self._told.get(key, Told())._replace(address=channel.address)
        for compose, what in ((alert, "an alert"), (summary, "the weekly summary")):
            message, told = compose(findings, self._told[key], now)
            if message and (trouble := channel.attempt(message)):
                break
            self._told[key] = told
            sent += [("INFO", f"Sent {what} to {channel.name}.")] if message else []
        if key in self.failures and not (sent or trouble):
            trouble = channel.attempt(Message(findings.place, "Alerts reach this channel again."))
        return self._record(channel, trouble, now) + sent

    def _take_leave(self, channel: Channel, findings: Findings, now: float) -> list[Line]:
        """It may have been removed for being dead, so it is given up on after some minutes."""
        trouble = channel.attempt(switched_off(findings.place))
        if trouble and self._retry_later(channel, now) < LONGEST_RETRY:
            return []
        del self._told[channel.key]
        self._retries.pop(channel.key, None)
        if trouble:
            return [("WARNING", f"Could not tell {channel.name} that it was switched off: {trouble}.")]
        return [("INFO", f"Told {channel.name} that it was switched off.")]

    def _record(self, channel: Channel, trouble: str | None, now: float) -> list[Line]:
        last_failure = self.failures.pop(channel.key, None)
        if not trouble:
            self._retries.pop(channel.key, None)
            return [("INFO", f"Reached {channel.name} again.")] if last_failure else []
        self.failures[channel.key] = failure = Failure(channel.name, trouble)
        self._retry_later(channel, now)
        return [] if failure == last_failure else [("WARNING", f"An alert did not reach {channel.name}: {trouble}.")]

    def _retry_later(self, channel: Channel, now: float) -> float:
        """Gives the pause."""
        last = self._retries.get(channel.key)
        pause = min(2 * last.pause, LONGEST_RETRY) if last else FIRST_RETRY
        self._retries[channel.key] = _Retry(now, pause)
        return pause


def _restored_told(stored: dict[str, Any]) -> Told:
    """Version 1 held only the problems."""
    return restored(Told, stored if "problems" in stored else {"problems": stored})


def _trusts(vault: Vault, url: str) -> bool:
    return vault.trusts(Grant("contact", url))


_LAST_WORDS = 5  # seconds that an exit waits for an alert that is on its way


class Alerter:
    def __init__(self, root: Path, say: Callable[[list[Line]], None]) -> None:
        self._delivery, self._say = Delivery(root), say
        self._latest: tuple[Sequence[Channel], Findings, bool] | None = None
        self._dismissed: dict[str, tuple[float, Problem]] = {}
        self._trouble: str | None = None
        self._has_work, self._is_closing = threading.Event(), False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def tell(self, channels: Sequence[Channel], findings: Findings, *, pings: bool) -> None:
        """Replaces what has not been sent yet. A dismissed loss is in one report only, so it is kept for a while."""
        now, present = time.time(), {each.id for each in findings.problems}
        self._dismissed = {k: e for k, e in self._dismissed.items() if k not in present and now - e[0] < DAY}
        problems = [*findings.problems, *(loss._replace(is_unconfirmed=False) for _, loss in self._dismissed.values())]
        self._dismissed |= {p.id: (now, p) for p in findings.problems if p.dismissed and p.code == "durable_lost"}
        self._latest = channels, findings._replace(problems=problems), pings
        self._has_work.set()

    def close(self) -> None:
        self._is_closing = True
        self._has_work.set()
        self._thread.join(_LAST_WORDS)

    def _work(self) -> None:
        is_last_round = False
        while not is_last_round:
            self._has_work.wait(self._delivery.wait(time.time()))
            self._has_work.clear()
            is_last_round = self._is_closing
            if self._latest:
                self._send(*self._latest)

    def _send(self, channels: Sequence[Channel], findings: Findings, pings: bool) -> None:
        lines = self._delivery.send(channels, findings, time.time(), pings=pings)
        last_trouble, self._trouble = self._trouble, None
        try:
            self._delivery.store()
        except NoteError as error:
            self._trouble = f"A restart may repeat alerts. {error}"
        if self._trouble and self._trouble != last_trouble:
            lines.append(("WARNING", self._trouble))
        if lines:
            self._say(lines)
