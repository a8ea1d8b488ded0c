"""What a watcher under launchd and one under systemd have in common."""

import os
import re
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.inbox.status_note import is_watched_here
from vaultkeeper.markdown.text import digest
from vaultkeeper.sources.answer import SourceError
from vaultkeeper.sources.command import Outcome, run_to_end
from vaultkeeper.sources.secrets import secrets_file
from vaultkeeper.vault.reading import config_files
from vaultkeeper.vault.state import State
from vaultkeeper.wording import cause

RESTART_SECONDS = 30
STOP_SECONDS = 30
_STAYS_UP = 2  # seconds that a watcher must run before it is called started
_SLOWEST_START = 8


class ServiceStatus(NamedTuple):
    installed: bool
    running: bool
    sentence: str


class Service(ABC):
    """One per vault. A failure is a VaultkeeperError."""

    _manager: tuple[str, ...]
    _advice: str
    _suffix: str

    def __init__(self, vault: Path) -> None:
        """`vault` is its real path at the time of the installation."""
        self.vault = vault
        readable = "-".join(re.findall(r"[a-z0-9]+", self.vault.name.lower()))[:30].strip("-") or "vault"
        self.name = f"vaultkeeper-{readable}-{digest(os.fsencode(self.vault), 8)}"
        self._command = [sys.executable, "-m", "vaultkeeper", "watch", str(self.vault)]
        self._environment = _carried_variables()

    @classmethod
    def installed_vaults(cls) -> list[Path]:
        vaults = []
        for path in sorted(cls._folder().glob(f"vaultkeeper-*{cls._suffix}")):
            try:
                vaults += [Path(named)] if (named := cls._vault_in(path.read_bytes())) else []
            except OSError as error:
                raise _file_error(path, "read", error) from error
        return vaults

    @property
    def path(self) -> Path:
        return self._folder() / f"{self.name}{self._suffix}"

    @property
    def is_installed(self) -> bool:
        return os.path.exists(self.path)

    @property
    def has_lost_its_vault(self) -> bool:
        is_in_place = Path(os.path.realpath(self.vault)) == self.vault
        return not (is_in_place and (config_files(self.vault) or os.path.exists(self.vault / "notes.md")))

    @staticmethod
    @abstractmethod
    def _folder() -> Path: ...

    @staticmethod
    @abstractmethod
    def _vault_in(file: bytes) -> str | None:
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
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_text(text, encoding="utf-8")
            self.path.chmod(0o644)  # launchd refuses a file that others can write.
        except OSError as error:
            raise _file_error(self.path, "written", error) from error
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
        if not self.is_installed:
            return f"No service is installed for {self.vault}, so there is nothing to remove."
        try:
            self._remove()
        except OSError as error:
            raise _file_error(self.path, "removed", error) from error
        return f"Stopped the watcher for {self.vault} and removed {self.path}."

    def status(self) -> ServiceStatus:
        if not self.is_installed:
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
            reason = outcome._replace(stderr=outcome.stderr.strip().partition("\n")[0]).failure.rstrip(".")
        raise VaultkeeperError(f"`{' '.join(argv)}` failed: {reason}. {self._advice}")


def _carried_variables() -> dict[str, str]:
    """Enough to find the same state, secrets file and programs as the shell. Any other variable may be a secret."""
    names = ("VAULTKEEPER_STATE_DIR", "XDG_STATE_HOME", "XDG_CONFIG_HOME")
    variables = {name: str(Path(value).expanduser().absolute()) for name in names if (value := os.environ.get(name))}
    if path := os.environ.get("PATH"):
        variables["PATH"] = path
    return variables


def _file_error(path: Path, action: str, error: OSError) -> VaultkeeperError:
    return VaultkeeperError(f"{path} could not be {action}: {cause(error)}. Check its folder and try again.")
