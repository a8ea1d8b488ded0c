"""The watcher as a launchd agent.

The watcher as a systemd user unit.

Chooses how this system keeps a vault's watcher running, and finds the services that it has.
"""

import os
import plistlib
import re
import sys
import time
from pathlib import Path
from xml.parsers.expat import ExpatError

from vaultkeeper.daemon.service import RESTART_SECONDS, STOP_SECONDS, Service
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.sources.secrets import config_home
from vaultkeeper.vault.state import State
from vaultkeeper.wording import cause

_NO_SUCH_PROCESS = 3
_IN_PROGRESS = 36
# No login on the desktop, no such service, and the first again as newer systems put it.
_NOT_LOADED = (112, 113, 125)
_POLL_SECONDS = 0.2


class LaunchdAgent(Service):
    _manager = ("launchctl",)
    _suffix = ".plist"
    _advice = "An agent runs only while its user is logged in on the Mac's desktop. Log in there and try again."

    def __init__(self, vault: Path) -> None:
        super().__init__(vault)
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{self.name}"

    @property
    def _log(self) -> Path:
        """Takes what the watcher prints. systemd has its journal for that."""
        return State(self.vault).folder / "launchd.log"

    @staticmethod
    def _folder() -> Path:
        return Path.home() / "Library" / "LaunchAgents"

    @staticmethod
    def _vault_in(file: bytes) -> str | None:
        try:
            return str(plistlib.loads(file)["ProgramArguments"][-1])
        except (ValueError, LookupError, TypeError, ExpatError):
            return None

    @property
    def text(self) -> str:
        settings = {
            "Label": self.name,
            "ProgramArguments": self._command,
            "EnvironmentVariables": self._environment,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": RESTART_SECONDS,
            "ExitTimeOut": STOP_SECONDS,
            "StandardOutPath": str(self._log),
            "StandardErrorPath": str(self._log),
        }
        try:
            return plistlib.dumps(settings, sort_keys=False).decode()
        except ValueError as error:
            raise VaultkeeperError(
                "The vault's path, or a folder in PATH, holds a character that launchd can't store. Rename it."
            ) from error

    def _start(self) -> str:
        try:
            self._log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise VaultkeeperError(
                f"The log folder {self._log.parent} could not be made: {cause(error)}. Check it and try again."
            ) from error
        self._unload()
        self._ask("enable", self._target)
        self._ask("bootstrap", self._domain, str(self.path))
        return (
            "It runs while you are logged in. For a vault in Documents or iCloud Drive, macOS must let Python into "
            "that folder: see docs/background.md."
        )

    def _remove(self) -> None:
        self._unload()
        self.path.unlink()

    def _why_not_running(self) -> str | None:
        description = self._description()
        if description is None:
            return "launchd has not loaded it"
        if re.search(r"^\s*state = running$", description, re.MULTILINE):
            return None
        status = re.search(r"^\s*last exit code = (\d+)", description, re.MULTILINE)
        return f"it ended with status {status[1]}. See {self._log}" if status else f"it has stopped. See {self._log}"

    def _description(self) -> str | None:
        outcome = self._ask("print", self._target, expected=(0, *_NOT_LOADED))
        return None if outcome.status else outcome.stdout

    def _unload(self) -> None:
        if self._description() is None:
            return
        self._ask("bootout", self._target, expected=(0, _NO_SUCH_PROCESS, _IN_PROGRESS))
        # bootout returns before the watcher has ended, and until then bootstrap fails with an I/O error.
        deadline = time.monotonic() + STOP_SECONDS + 5
        while self._description() is not None:
            if time.monotonic() > deadline:
                raise VaultkeeperError(f"The watcher did not stop. See {self._log}, and try again.")
            time.sleep(_POLL_SECONDS)


_NEEDS_ESCAPE = re.compile("[\x00-\x1f\x7f\udc80-\udcff]")
_ESCAPED = re.compile(rb"\\x([0-9a-f]{2})|[\\%](.)")
_NOT_IN_A_PROGRAM = re.compile("[\"'\\\\$\x00-\x1f\x7f]")


class SystemdUnit(Service):
    _manager = ("systemctl", "--user")
    _suffix = ".service"
    _advice = (
        "Try again from a full login, not through su or sudo. "
        "Where there is no systemd, start `vaultkeeper watch` some other way: see docs/background.md."
    )

    @staticmethod
    def _folder() -> Path:
        return config_home() / "systemd" / "user"

    @staticmethod
    def _vault_in(file: bytes) -> str | None:
        found = re.search(rb'^Description=vaultkeeper for "(.*)"$', file, re.MULTILINE)
        return os.fsdecode(_ESCAPED.sub(_unescaped, found[1])) if found else None

    @property
    def text(self) -> str:
        command = self._command
        if _NOT_IN_A_PROGRAM.search(command[0]):
            # systemd takes these characters in an argument, but not in the program's own path.
            command = ["/bin/sh", "-c", 'exec "$0" "$@"', *command]
        lines = [
            "[Unit]",
            f"Description=vaultkeeper for {_quoted(str(self.vault))}",
            "# Never give up: the vault may be on a disk that is mounted late.",
            "StartLimitIntervalSec=0",
            "",
            "[Service]",
            "Type=exec",
            "ExecStart=" + " ".join(_quoted(word.replace("$", "$$")) for word in command),
            "# `python -m` would import from the home folder.",
            "WorkingDirectory=/",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in self._environment.items()),
            "Restart=on-failure",
            f"RestartSec={RESTART_SECONDS}",
            f"TimeoutStopSec={STOP_SECONDS}",
            "KillMode=mixed",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return "\n".join(lines) + "\n"

    def _start(self) -> str:
        self._ask("daemon-reload")
        self._ask("enable", self.path.name)
        # It also fails when the watcher ends at once, and the unit's state says more about that.
        self._ask("restart", self.path.name, expected=(0, 1))
        return "To keep it running while you are logged out, run `loginctl enable-linger`."

    def _remove(self) -> None:
        self._ask("disable", "--now", self.path.name)
        self.path.unlink()
        self._ask("daemon-reload")

    def _why_not_running(self) -> str | None:
        answer = self._ask("show", "--property=ActiveState,SubState,ExecMainStatus", self.path.name).stdout
        found = dict(re.findall(r"^(\w+)=(.*)$", answer, re.MULTILINE))
        if found.get("SubState") == "running":
            return None
        state = f"{found.get('ActiveState', 'unknown')} ({found.get('SubState', 'unknown')})"
        status = found.get("ExecMainStatus", "0")
        ending = "" if status == "0" else f" after it ended with status {status}"
        return f"it is {state}{ending}. See `journalctl --user -u {self.path.name}`"


def _quoted(word: str) -> str:
    word = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return '"' + _NEEDS_ESCAPE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", word) + '"'


def _unescaped(found: re.Match[bytes]) -> bytes:
    return found[2] or bytes([int(found[1], 16)])


def service_for(vault: Path, *, platform: str = sys.platform) -> Service:
    return _kind(platform)(vault.resolve())


def services_without_vault(*, platform: str = sys.platform) -> list[Service]:
    """Their vault has moved or was deleted, or its disk is not mounted."""
    kind = _kind(platform)
    return [each for each in map(kind, kind.installed_vaults()) if each.is_installed and each.has_lost_its_vault]


def service_left_at(path: str, *, platform: str = sys.platform) -> Service | None:
    """The service of a vault that was there. A link may stand in its place now, so the last name is not resolved."""
    given = Path(os.path.abspath(os.path.expanduser(path)))
    spellings = (given, given.parent.resolve() / given.name)
    return next((each for each in services_without_vault(platform=platform) if each.vault in spellings), None)


def _kind(platform: str) -> type[Service]:
    if platform == "darwin":
        return LaunchdAgent
    if platform == "linux":
        return SystemdUnit
    starter = "Task Scheduler" if platform == "win32" else "this system's service manager"
    raise VaultkeeperError(
        "A service can be installed only on macOS and Linux. "
        f"Have {starter} start `vaultkeeper watch` instead: see docs/background.md."
    )
