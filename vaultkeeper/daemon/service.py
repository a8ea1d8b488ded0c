"""Has launchd or systemd keep a vault's watcher running, and finds the services that have lost their vault."""

import os
import plistlib
import re
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.parsers.expat import ExpatError

from vaultkeeper.errors import SourceError, VaultkeeperError
from vaultkeeper.inbox.status_note import is_watched_here
from vaultkeeper.markdown.text import digest
from vaultkeeper.sources.command import Outcome, run_to_end
from vaultkeeper.sources.secrets import config_home, secrets_file
from vaultkeeper.vault.reading import config_files, real_path
from vaultkeeper.vault.state import State
from vaultkeeper.wording import cause

RESTART_SECONDS = 30
STOP_SECONDS = 30
_STAYS_UP = 2  # seconds that a watcher must run before it is called started
_SLOWEST_START = 8
_NO_SUCH_PROCESS = 3  # this and the next are exit codes of launchctl
_IN_PROGRESS = 36
# No login on the desktop, no such service, and the first again as newer systems put it.
_NOT_LOADED = (112, 113, 125)
_POLL_SECONDS = 0.2
_NEEDS_ESCAPE = re.compile("[\x00-\x1f\x7f\udc80-\udcff]")
_ESCAPED = re.compile(rb"\\x([0-9a-f]{2})|[\\%](.)")
_NOT_IN_A_PROGRAM = re.compile("[\"'\\\\$\x00-\x1f\x7f]")


class ServiceStatus(NamedTuple):
    installed: bool
    running: bool
    sentence: str


class Service(ABC):
    """One per vault. A failure is a VaultkeeperError."""

    _manager: tuple[str, ...]
    _advice: str
    suffix: str

    def __init__(self, vault: Path) -> None:
        """`vault` is its real path at the time of the installation."""
        self.vault = vault
        readable = "-".join(re.findall(r"[a-z0-9]+", vault.name.lower()))[:30].strip("-") or "vault"
        self.name = f"vaultkeeper-{readable}-{digest(os.fsencode(vault), 8)}"
        self._command = [sys.executable, "-m", "vaultkeeper", "watch", str(vault)]
        self.path = self.folder() / f"{self.name}{self.suffix}"
        # Enough to find the same state, secrets file and programs as the shell. Any other variable may be a secret.
        self._environment = {}
        for name in ("VAULTKEEPER_STATE_DIR", "XDG_STATE_HOME", "XDG_CONFIG_HOME"):
            if value := os.environ.get(name):
                self._environment[name] = str(Path(value).expanduser().absolute())
        if path := os.environ.get("PATH"):
            self._environment["PATH"] = path

    @staticmethod
    @abstractmethod
    def folder() -> Path: ...

    @staticmethod
    @abstractmethod
    def vault_in(file: bytes) -> str | None:
        """None if we did not write that file."""

    @property
    @abstractmethod
    def text(self) -> str: ...

    @abstractmethod
    def _start(self) -> str:
        """Also restarts one that runs already. Returns what the owner should know about it."""

    @abstractmethod
    def _remove(self) -> None: ...

    @abstractmethod
    def _why_not_running(self) -> str | None:
        """The cause and where to look, or None when it runs."""

    def install(self, patience: float = _SLOWEST_START) -> str:
        text = self.text
        has_rival = self._is_watched() and not self.status().running
        with _explaining(self.path, "written"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_text(text, encoding="utf-8")
            self.path.chmod(0o644)  # launchd refuses a file that others can write.
        hints = self._start()
        if has_rival:
            return (
                f"Installed {self.path}, but a watcher is already running on {self.vault}. Stop that one, and the "
                f"service takes over within {RESTART_SECONDS} seconds."
            )
        if reason := self._why_not_staying_up(patience):
            raise VaultkeeperError(
                f"Installed {self.path}, but the watcher did not stay up: {reason}. It is tried again every "
                f"{RESTART_SECONDS} seconds, until `vaultkeeper service uninstall`."
            )
        return (
            f"Installed {self.path} and started the watcher for {self.vault}. {hints} It can't see your shell's "
            f"variables: put any secrets in {secrets_file()} as NAME=value lines, readable only by you."
        )

    def uninstall(self) -> str:
        if not os.path.exists(self.path):
            return f"No service is installed for {self.vault}, so there is nothing to remove."
        with _explaining(self.path, "removed"):
            self._remove()
        return f"Stopped the watcher for {self.vault} and removed {self.path}."

    def status(self) -> ServiceStatus:
        if not os.path.exists(self.path):
            sentence = f"No service is installed for {self.vault}. Add one with `vaultkeeper service install`."
            return ServiceStatus(False, False, sentence)
        if reason := self._why_not_running():
            step = "`vaultkeeper service install` starts it again."
            if self._is_watched():
                step = "Another watcher is already running on this vault. Stop that one, and the service takes over."
            sentence = f"The service for {self.vault} is installed but not running: {reason}. {step}"
            return ServiceStatus(True, False, sentence)
        return ServiceStatus(True, True, f"The service for {self.vault} is running, from {self.path}.")

    def _is_watched(self) -> bool:
        return is_watched_here(State(self.vault))

    def _why_not_staying_up(self, patience: float) -> str | None:
        """A manager calls a process running from its first instant. One that ends is not restarted in this time."""
        deadline = time.monotonic() + patience
        while True:
            had_begun = self._is_watched()
            time.sleep(min(_STAYS_UP, patience))
            if (reason := self._why_not_running()) or had_begun or time.monotonic() >= deadline:
                return reason

    def _ask(self, *arguments: str, expected: Collection[int] = (0,)) -> Outcome:
        argv = [*self._manager, *arguments]
        try:
            outcome = run_to_end(argv, timeout=2 * STOP_SECONDS)
        except SourceError as error:
            reason = str(error)
        else:
            if outcome.status in expected:
                return outcome
            # The first line is the cause. launchctl's last one advises root, which is wrong for an agent.
            reason = "it " + outcome.failure(line=0).rstrip(".")
        raise VaultkeeperError(f"`{' '.join(argv)}` failed: {reason}. {self._advice}")


class LaunchdAgent(Service):
    _manager = ("launchctl",)
    suffix = ".plist"
    _advice = "An agent runs only while its user is logged in on the Mac's desktop. Log in there and try again."

    def __init__(self, vault: Path) -> None:
        super().__init__(vault)
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{self.name}"
        self._log = State(vault).folder / "launchd.log"  # takes what the watcher prints; systemd has its journal

    @staticmethod
    def folder() -> Path:
        return Path.home() / "Library" / "LaunchAgents"

    @staticmethod
    def vault_in(file: bytes) -> str | None:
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
        with _explaining(self._log.parent, "made"):
            State(self.vault).make_folder()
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
        if status := re.search(r"^\s*last exit code = (\d+)", description, re.MULTILINE):
            return f"it ended with status {status[1]}. See {self._log}"
        return f"it has stopped. See {self._log}"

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


class SystemdUnit(Service):
    _manager = ("systemctl", "--user")
    suffix = ".service"
    _advice = (
        "Try again from a full login, not through su or sudo. "
        "Where there is no systemd, start `vaultkeeper watch` some other way: see docs/background.md."
    )

    @staticmethod
    def folder() -> Path:
        return config_home() / "systemd" / "user"

    @staticmethod
    def vault_in(file: bytes) -> str | None:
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
        if (status := found.get("ExecMainStatus", "0")) != "0":
            state += f" after it ended with status {status}"
        return f"it is {state}. See `journalctl --user -u {self.path.name}`"


def service_for(vault: Path, *, platform: str = sys.platform) -> Service:
    return _kind(platform)(vault.resolve())


def services_without_vault(*, platform: str = sys.platform) -> list[Service]:
    """Their vault has moved or was deleted, or its disk is not mounted."""
    kind = _kind(platform)
    services = []
    for path in sorted(kind.folder().glob(f"vaultkeeper-*{kind.suffix}")):
        with _explaining(path, "read"):
            named = kind.vault_in(path.read_bytes())
        if named:
            vault = Path(named)
            is_there = real_path(vault) == vault and (config_files(vault) or os.path.exists(vault / "notes.md"))
            if not is_there and kind(vault).path.exists():
                services.append(kind(vault))
    return services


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


@contextmanager
def _explaining(path: Path, action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "Check its folder and try again."
        raise VaultkeeperError(f"{path} could not be {action}: {cause(error)}. {advice}") from error


def _quoted(word: str) -> str:
    word = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return '"' + _NEEDS_ESCAPE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", word) + '"'


def _unescaped(found: re.Match[bytes]) -> bytes:
    return found[2] or bytes([int(found[1], 16)])
