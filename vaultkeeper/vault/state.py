"""What this machine remembers of one vault: private, versioned JSON files. Losing them loses no text.

Named tuples and dataclasses are stored by field name, so that a field can be added.
"""

import json
import math
import os
import re
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, cast, get_args

from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.text import digest
from vaultkeeper.wording import DAY, HOUR, cause

FORMAT = 3  # `migrations` brings each older one to this
_LOCK_PATIENCE = 300
_DAYS_NOTED = 32  # more than anything is kept for
_PLAIN = (str, int, float, type(None))

T = TypeVar("T")


class BusyError(NoteError):
    """Another process holds the lock."""


def state_home() -> Path:
    if chosen := os.environ.get("VAULTKEEPER_STATE_DIR"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_state_path

    return user_state_path("vaultkeeper", appauthor=False)


class State:
    def __init__(self, root: Path) -> None:
        readable = re.sub(r"[^A-Za-z0-9]+", "-", root.name).strip("-")[:40] or "vault"
        self.root = root
        self.folder = state_home() / f"{readable}-{digest(str(root), 12)}"
        self.troubles: list[str] = []  # the caller must show these
        self.sure_time = math.inf  # nothing expires by a later time than this
        self.has_met_old_files = False
        self._seen: dict[str, str] = {}

    def read(self, name: str) -> dict[str, Any]:
        """Empty for a file that is absent, and for a damaged one, which is set aside."""
        path = f"{self.folder}{os.sep}{name}.json"  # a pass in a fleet asks for hundreds, and pathlib is slow
        try:
            with open(path, encoding="ascii") as file:
                self._seen[name] = text = file.read()
            stored = json.loads(text)
            version, data = stored["version"], dict(stored["data"])
        except (FileNotFoundError, NotADirectoryError):
            self._seen.pop(name, None)
            return {}
        except OSError as error:
            self._trouble(f"The local state in {path} can't be read ({cause(error)}). Check its permissions.")
            return {}
        except (ValueError, LookupError, TypeError):
            self._set_aside(Path(path))
            return {}
        if version not in range(1, FORMAT + 1):
            raise NoteError(f"A newer vaultkeeper wrote the local state in {self.folder}. Upgrade this one.")
        if version < FORMAT:
            from vaultkeeper.vault.migrations import migrated

            self.has_met_old_files = True
            return migrated(self.root, name, version, data)
        return data

    def write(self, name: str, data: Mapping[str, Any], *, durable: bool = False) -> None:
        text = json.dumps({"version": FORMAT, "data": data})
        if self._seen.get(name) != text:
            self._replace(self.folder / f"{name}.json", text, durable=durable)
            self._seen[name] = text

    def _replace(self, path: Path, text: str, *, durable: bool) -> None:
        draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}.draft")
        try:
            self.make_folder(path.parent)
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="ascii") as file:
                try:
                    file.write(text)
                    file.flush()
                    if durable:
                        os.fsync(file.fileno())
                except OSError:
                    draft.unlink()
                    raise
            draft.replace(path)
        except OSError as error:
            raise self._unwritable(error) from error

    def try_write(self, name: str, data: Mapping[str, Any]) -> None:
        """For work that is worth finishing even if nothing can be remembered."""
        try:
            self.write(name, data)
        except NoteError as error:
            self._trouble(str(error))

    def names(self, group: str) -> list[str]:
        return sorted(f"{group}/{path.stem}" for path in (self.folder / group).glob("*.json"))

    def remove(self, name: str) -> None:
        self._seen.pop(name, None)
        (self.folder / f"{name}.json").unlink(missing_ok=True)

    def note_time(self, now: float) -> None:
        """Under the lock. A clock that has jumped may be wrong, so a jump ages nothing until a later day agrees."""
        days = list(self.read("clock").get("days", ()))
        if not days or abs(now - days[-1]) > DAY:
            days = [*days, now][-_DAYS_NOTED:]
            self.try_write("clock", {"days": days})
        # What was stored while the clock was behind looks old for good, so that doubt lasts as long as it is noted.
        doubts = [later for earlier, later in pairwise(days) if later < earlier]
        if len(days) > 1 and days[-1] - days[-2] > 2 * DAY:
            doubts.append(days[-2])
        self.sure_time = min(doubts, default=math.inf)

    def prune(self, pattern: str, age: float) -> None:
        for path in self.folder.glob(pattern):
            try:
                if min(time.time(), self.sure_time) - path.stat().st_mtime > age:
                    path.unlink()
            except FileNotFoundError:
                continue  # another process pruned it

    def make_folder(self, folder: Path | None = None) -> None:
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        (folder or self.folder).mkdir(mode=0o700, exist_ok=True)

    @contextmanager
    def lock(self, name: str = "pass", patience: float = _LOCK_PATIENCE) -> Iterator[None]:
        """Raises BusyError when another process holds it for longer than that."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder / f"{name}.lock", mode=0o600)
        try:
            self.make_folder()
            try:
                lock.acquire(timeout=min(patience, 2), poll_interval=0.02)
            except Timeout:
                if patience <= 2:
                    raise
                print("Waiting for another vaultkeeper to finish with this vault…", file=sys.stderr)
                lock.acquire(timeout=patience)
        except Timeout:
            raise BusyError("Another vaultkeeper is still busy with this vault. Stop it, or try later.") from None
        except OSError as error:
            raise self._unwritable(error) from error
        try:
            self.prune("**/*.draft", HOUR)
            yield
        finally:
            lock.release()

    def _set_aside(self, path: Path) -> None:
        self._seen.clear()
        try:
            path.replace(path.with_suffix(".damaged"))
            outcome = "It was set aside and starts afresh; no text is lost"
        except OSError as error:
            outcome = f"It can't be set aside ({cause(error)}), so delete it"
        self._trouble(f"The local state in {path} is damaged. {outcome}.")

    def _trouble(self, text: str) -> None:
        if text not in self.troubles:
            self.troubles.append(text)

    def _unwritable(self, error: OSError) -> NoteError:
        return NoteError(
            f"The local state in {self.folder} can't be written ({cause(error)}). Free some space, check its "
            "permissions, or point VAULTKEEPER_STATE_DIR elsewhere."
        )


def by_name(value: Any) -> Any:
    if isinstance(value, _PLAIN):
        return value
    if fields := fields_of(value.__class__):
        value = {name: getattr(value, name) for name in fields}
    elif isinstance(value, list | tuple) or not isinstance(value, Mapping):  # the second test is slow
        return [by_name(each) for each in value]
    # A pass stores the whole history, and most values are plain, so they are spared the call.
    return {key: each if isinstance(each, _PLAIN) else by_name(each) for key, each in value.items()}


def restored(kind: type[T], stored: Any) -> T:
    """A field that is not known is dropped."""
    if not isinstance(stored, dict | list):
        return cast(T, stored)
    kind = member_of(kind, stored)
    if isinstance(stored, dict) and (fields := fields_of(kind)):
        stored = kind(**{name: restored(fields[name], each) for name, each in stored.items() if name in fields})
    elif isinstance(stored, dict) and (inner := _item_kind(kind)):
        stored = {key: restored(inner, each) for key, each in stored.items()}
    elif isinstance(stored, list) and (inner := _item_kind(kind)):
        stored = [restored(inner, each) for each in stored]
    return cast(T, stored)


def member_of(kind: Any, stored: Any) -> Any:
    """Of a union of records, the one that has the stored fields."""
    if isinstance(kind, UnionType) and isinstance(stored, dict) and stored:
        return next((each for each in get_args(kind) if fields_of(each).keys() == stored.keys()), kind)
    return kind


@cache
def fields_of(kind: Any) -> dict[str, Any]:
    """Empty unless it is a named tuple or a dataclass."""
    if isinstance(kind, type) and (hasattr(kind, "_fields") or hasattr(kind, "__dataclass_fields__")):
        return dict(kind.__annotations__)
    return {}


@cache
def _item_kind(kind: Any) -> Any:
    """Of a list or a mapping. None if its items are plain."""
    inner = [each for each in get_args(kind) if each is not ...]
    if inner and (fields_of(inner[-1]) or get_args(inner[-1])):
        return inner[-1]
    return None
