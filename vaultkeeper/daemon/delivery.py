"""Sends each channel what it has not heard yet, and tries again where that fails.

A channel is the desktop, an Apprise URL or a ping. Sending to one raises SourceError when it fails.
"""

import importlib.util
import json
import math
import re
import sys
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.config.trust import Grant
from vaultkeeper.daemon import apprise_process
from vaultkeeper.daemon.alerts import Findings, Message, Told, alert, cut_to_bytes, summary, switched_off
from vaultkeeper.errors import NoteError, SourceError, missing_extra
from vaultkeeper.keeper.log import Line
from vaultkeeper.keeper.reading import DESKTOP, Failure, channel_key, read_failures, store_failures
from vaultkeeper.report import Problem
from vaultkeeper.sources.command import in_background, run_to_end
from vaultkeeper.sources.secrets import expand, scrub, shown
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.state import State, by_name, restored
from vaultkeeper.wording import DAY, MINUTE, cause, excerpt, printable, shortened

_LONGEST_TITLE = 120
_LONGEST_DESKTOP_BODY = 1000
_LONGEST_URL_BODY = 2400  # bytes. ntfy refuses 4,096, or twice that once they are escaped as JSON.
# Apprise turns `!channel>` into a Slack mention even without the `<`.
_MENTION_SIGN = re.compile(r"@(?=\S)|!(?=\w)")
# notify-send reads backslash escapes in the body, and the desktop then reads markup in it.
_NOTIFY_SEND_ESCAPES = str.maketrans({"\\": "\\\\", "&": "&amp;", "<": "&lt;", ">": "&gt;"})
_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
# Windows shows a toast only for a registered application, so it goes out under PowerShell's own id.
_POWERSHELL = "; ".join(
    [
        "$ErrorActionPreference = 'Stop'",
        "$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, "
        "ContentType = WindowsRuntime]",
        "$xml = $manager::GetTemplateContent([Windows.UI.Notifications.ToastTemplateType]::ToastText02)",
        "$lines = @($xml.GetElementsByTagName('text'))",
        "[void]$lines[0].AppendChild($xml.CreateTextNode([string]$env:VAULTKEEPER_ALERT_TITLE))",
        "[void]$lines[1].AppendChild($xml.CreateTextNode([string]$env:VAULTKEEPER_ALERT_BODY))",
        r"$id = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'",
        "$manager::CreateToastNotifier($id).Show([Windows.UI.Notifications.ToastNotification]::new($xml))",
    ]
)
FIRST_RETRY = 15
LONGEST_RETRY = 5 * MINUTE
BETWEEN_PINGS = MINUTE  # at least
_LAST_WORDS = 5  # seconds that an exit waits for an alert that is on its way


def send_desktop(title: str, body: str, *, platform: str = sys.platform, timeout: float = 15) -> None:
    title = excerpt(title, _LONGEST_TITLE) or "vaultkeeper"
    body = printable(shortened(body, _LONGEST_DESKTOP_BODY))
    environment = {}
    if platform == "darwin":
        argv = ["osascript", "-e", _APPLESCRIPT, "--", title, body]
    elif platform == "win32":
        argv = ["powershell.exe", "-NoProfile", "-NonInteractive", "-Command", _POWERSHELL]
        environment = {"VAULTKEEPER_ALERT_TITLE": title, "VAULTKEEPER_ALERT_BODY": body}
    else:
        argv = ["notify-send", "--app-name=vaultkeeper", "--", title, body.translate(_NOTIFY_SEND_ESCAPES)]
    outcome = run_to_end(argv, timeout=timeout, extra_env=environment)
    if outcome.status:
        raise SourceError(f"{argv[0]} {outcome.failure()}")


def desktop_hint(platform: str = sys.platform) -> str | None:
    """osascript succeeds even when macOS shows nothing."""
    if platform != "darwin":
        return None
    return (
        "If nothing appeared, allow Script Editor under System Settings, Notifications. If it is not listed there, "
        'open Script Editor and run `display notification "test"` once.'
    )


def send_url(url: str, title: str, body: str, *, timeout: float = 30) -> None:
    """Through Apprise. `${NAME}` in the URL comes from the environment."""
    if importlib.util.find_spec("apprise") is None:
        raise SourceError(cause(missing_extra("alerts")))
    body = cut_to_bytes(_inert(body), _LONGEST_URL_BODY)
    request = {"url": expand(url), "title": _inert(excerpt(title, _LONGEST_TITLE)), "body": body}
    # Any user can read a process's arguments, so the URL goes in on stdin.
    outcome = run_to_end([sys.executable, "-P", apprise_process.__file__], timeout=timeout, stdin=json.dumps(request))
    if outcome.status == apprise_process.URL_REFUSED:
        raise SourceError("it is not a URL that Apprise can use")
    if outcome.status:
        reason = scrub(outcome.stderr.strip().rpartition("\n")[2], url).rstrip(".")
        raise SourceError(f"it was not delivered ({reason})" if reason else "it was not delivered")


def ping(url: str, *, timeout: float = 10) -> None:
    """Tells a dead man's switch that the watcher is alive."""
    from vaultkeeper.sources.servers import fetch_url

    # healthchecks.io answers an unknown check with status 200.
    if "not found" in fetch_url(url, timeout=timeout)[:100].lower():
        raise SourceError('the server answered "not found", so it does not know this check')


def _inert(text: str) -> str:
    """A zero-width space after the sign reads the same, and mentions nobody."""
    return _MENTION_SIGN.sub("\\g<0>\u200b", printable(text))


class Channel(NamedTuple):
    key: str
    name: str  # safe to show
    send: Callable[[str, str], None]
    is_trusted: bool = True
    is_ping: bool = False
    address: str = ""  # from which `channel_at` makes it again
    hint: str = ""  # for a test that seems to have worked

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
        return Channel(DESKTOP, "the desktop", send_desktop, address=address, hint=desktop_hint() or "")
    return Channel(channel_key(address), shown(address), partial(send_url, address), address=address)


def channels_of(vault: Vault) -> list[Channel]:
    alerts = vault.config.alerts
    channels = []
    if alerts.desktop:
        channels.append(channel_at(DESKTOP))
    for url in dict.fromkeys(alerts.urls):
        channels.append(channel_at(url)._replace(is_trusted=vault.trusts(Grant("contact", url))))
    if target := alerts.ping:
        name = f"the ping at {shown(target)}"
        is_trusted = vault.trusts(Grant("contact", target))
        channels.append(Channel(channel_key(target), name, lambda *_: ping(target), is_trusted, is_ping=True))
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
    failed_at: float = 0
    pause: float = 0

    def wait(self, now: float) -> float:
        return max(self.pause - abs(now - self.failed_at), 0)


class Delivery:
    """It works from memory, so that a local state that is full or deleted causes no repeats."""

    def __init__(self, root: Path) -> None:
        self._root = root
        state = State(root)
        self._told = {key: restored(Told, stored) for key, stored in state.read("heard").items()}
        self.failures = read_failures(state)
        self._stored_failures = set(self.failures)
        self._retries: dict[str, _Retry] = {}
        self._last_ping = -math.inf

    def wait(self, now: float) -> float | None:
        """Seconds until a failed channel is tried again."""
        return min((retry.wait(now) for retry in self._retries.values()), default=None)

    def send(self, channels: Sequence[Channel], findings: Findings, now: float, *, pings: bool = True) -> list[Line]:
        """`channels` are all that the config has: one that is no longer among them is told so."""
        served = {each.key: each for each in channels if each.is_trusted}
        self.failures = {key: each for key, each in self.failures.items() if key in served}
        configured = {each.key for each in channels}
        for key, told in self._told.items():
            if key not in configured and told.address:
                served[key] = channel_at(told.address)
            elif key not in served:
                self._told[key] = told._replace(address="")  # it has lost its trust
        served = {key: each for key, each in served.items() if pings or not each.is_ping}
        mended = self._stored_failures - read_failures(State(self._root)).keys()  # by `alerts test`
        self._retries = {key: each for key, each in self._retries.items() if key in served and key not in mended}
        lines = []
        # A channel that hangs should not keep the sound ones waiting.
        for key in sorted(served, key=lambda key: key in self._retries):
            if self._retries.get(key, _Retry()).wait(now):
                continue
            if key not in configured:
                lines += self._take_leave(served[key], findings.place, now)
            elif served[key].is_ping:
                lines += self._ping(served[key], now)
            else:
                lines += self._tell(served[key], findings, now)
        return lines

    def store(self) -> None:
        state = State(self._root)
        state.read("heard")  # so that what has not changed is not written again
        state.write("heard", by_name(self._told))
        if read_failures(state) != self.failures:
            store_failures(state, self.failures)
        self._stored_failures = set(self.failures)

    def _ping(self, channel: Channel, now: float) -> list[Line]:
        if channel.key not in self.failures and abs(now - self._last_ping) < BETWEEN_PINGS:
            return []
        self._last_ping = now
        return self._record(channel, channel.attempt(Message("", "")), now)

    def _tell(self, channel: Channel, findings: Findings, now: float) -> list[Line]:
        key = channel.key
        sent = []
        trouble = None
        findings = findings._replace(problems=[p for p in findings.problems if (p.code, p.subject) != ("alert", key)])
        self._told[key] = self._told.get(key, Told())._replace(address=channel.address)
        for compose, what in ((alert, "an alert"), (summary, "the weekly summary")):
            message, told = compose(findings, self._told[key], now)
            if message and (trouble := channel.attempt(message)):
                break
            self._told[key] = told
            if message:
                sent.append(("INFO", f"Sent {what} to {channel.name}."))
        if key in self.failures and not (sent or trouble):
            trouble = channel.attempt(Message(findings.place, "Alerts reach this channel again."))
        return self._record(channel, trouble, now) + sent

    def _take_leave(self, channel: Channel, place: str, now: float) -> list[Line]:
        """It may have been removed for being dead, so it is given up on after some minutes."""
        trouble = channel.attempt(switched_off(place))
        if trouble and self._retry_later(channel, now) < LONGEST_RETRY:
            return []
        del self._told[channel.key]
        self._retries.pop(channel.key, None)
        if trouble:
            return [("WARNING", f"Could not tell {channel.name} that it was switched off: {trouble}.")]
        return [("INFO", f"Told {channel.name} that it was switched off.")]

    def _record(self, channel: Channel, trouble: str | None, now: float) -> list[Line]:
        last_failure = self.failures.pop(channel.key, None)
        if trouble:
            self.failures[channel.key] = Failure(channel.name, trouble)
            self._retry_later(channel, now)
            if self.failures[channel.key] != last_failure:
                return [("WARNING", f"An alert did not reach {channel.name}: {trouble}.")]
        else:
            self._retries.pop(channel.key, None)
            if last_failure:
                return [("INFO", f"Reached {channel.name} again.")]
        return []

    def _retry_later(self, channel: Channel, now: float) -> float:
        """Gives the pause."""
        last = self._retries.get(channel.key, _Retry())
        pause = min(2 * last.pause or FIRST_RETRY, LONGEST_RETRY)
        self._retries[channel.key] = _Retry(now, pause)
        return pause


class Alerter:
    """The thread that sends alerts, so that no channel holds up a pass."""

    def __init__(self, root: Path, say: Callable[[list[Line]], None]) -> None:
        self._delivery = Delivery(root)
        self._say = say
        self._latest: tuple[Sequence[Channel], Findings, bool] | None = None
        self._dismissed: dict[str, tuple[float, Problem]] = {}
        self._has_work = threading.Event()
        self._is_closing = False
        self._thread = in_background(self._work)

    def tell(self, channels: Sequence[Channel], findings: Findings, *, pings: bool) -> None:
        """Replaces what has not been sent yet. A dismissed loss is in one report only, so it is kept for a while."""
        now = time.time()
        problems = {each.id: each for each in findings.problems}
        for key, (at, loss) in list(self._dismissed.items()):
            if key in problems or now - at >= DAY:
                del self._dismissed[key]
            else:
                problems[key] = loss._replace(is_unconfirmed=False)
        for problem in findings.problems:
            if problem.dismissed and problem.code == "durable_lost":
                self._dismissed[problem.id] = now, problem
        self._latest = channels, findings._replace(problems=list(problems.values())), pings
        self._has_work.set()

    def close(self) -> None:
        self._is_closing = True
        self._has_work.set()
        self._thread.join(_LAST_WORDS)

    def _work(self) -> None:
        is_last_round = False
        trouble = None
        while not is_last_round:
            self._has_work.wait(self._delivery.wait(time.time()))
            self._has_work.clear()
            is_last_round = self._is_closing
            if not self._latest:
                continue
            channels, findings, pings = self._latest
            lines = self._delivery.send(channels, findings, time.time(), pings=pings)
            try:
                self._delivery.store()
                trouble = None
            except NoteError as error:
                if trouble != str(error):
                    lines.append(("WARNING", f"A restart may repeat alerts. {error}"))
                trouble = str(error)
            if lines:
                self._say(lines)
