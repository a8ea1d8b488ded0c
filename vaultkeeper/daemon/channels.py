"""The ways in which an alert leaves the watcher. Each raises SourceError when it fails."""

import importlib.util
import json
import re
import sys

from vaultkeeper.daemon import apprise_process
from vaultkeeper.daemon.alerts import cut_to_bytes
from vaultkeeper.errors import missing_extra
from vaultkeeper.sources.answer import SourceError
from vaultkeeper.sources.command import run_to_end
from vaultkeeper.sources.secrets import expand, scrub
from vaultkeeper.wording import cause, excerpt, printable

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


def send_desktop(title: str, body: str, *, platform: str = sys.platform, timeout: float = 15) -> None:
    title = excerpt(title, _LONGEST_TITLE) or "vaultkeeper"
    body = printable(body if len(body) <= _LONGEST_DESKTOP_BODY else body[: _LONGEST_DESKTOP_BODY - 1] + "…")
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
        raise SourceError(argv[0] + outcome.failure.removeprefix("it"))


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
    from vaultkeeper.sources.http import fetch_url  # it loads ssl and email

    # healthchecks.io answers an unknown check with status 200.
    if "not found" in fetch_url(url, timeout=timeout)[:100].lower():
        raise SourceError('the server answered "not found", so it does not know this check')


def _inert(text: str) -> str:
    """A zero-width space after the sign reads the same, and mentions nobody."""
    return _MENTION_SIGN.sub("\\g<0>\u200b", printable(text))
