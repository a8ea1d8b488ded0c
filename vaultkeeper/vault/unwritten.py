"""A vault that only pretends to be written. A dry run is the usual pass over one."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from vaultkeeper.note.plan import Change
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.reading import MissingError
from vaultkeeper.vault.state import State


class UnwrittenVault(Vault):
    is_written = False

    def __init__(self, vault: Vault) -> None:
        super().__init__(vault.root, _UnwrittenState(vault), vault.config, vault.config_error)
        self.changes: list[Change] = []
        self._texts: dict[str, str | None] = {}

    def pretend(self, changes: Iterable[Change]) -> None:
        for change in changes:
            self.locate(change.path)
            self.changes.append(change)
            self._texts[change.path] = None if change.removes_file else change.after

    def read(self, path: str) -> str:
        if (text := self._texts[path] if path in self._texts else super().read(path)) is None:
            raise MissingError(path)
        return text

    def exists(self, path: str) -> bool:
        return self._texts[path] is not None if path in self._texts else super().exists(path)

    def listing(self, folder: Path) -> list[str]:
        """Without hidden files, which a pass would rename or delete."""
        pretended = {Path(path).name: text for path, text in self._texts.items() if self.locate(path).parent == folder}
        names = {*(name for name in super().listing(folder) if not name.startswith(".")), *pretended}
        return [name for name in names if pretended.get(name, "") is not None]


class _UnwrittenState(State):
    def __init__(self, vault: Vault) -> None:
        super().__init__(vault.root)
        self.folder, self.troubles = vault.state.folder, vault.state.troubles
        self._written: dict[str, dict[str, Any]] = {}

    def read(self, name: str) -> dict[str, Any]:
        return self._written[name] if name in self._written else super().read(name)

    def write(self, name: str, data: Mapping[str, Any], *, durable: bool = False) -> None:
        self._written[name] = dict(data)

    def remove(self, name: str) -> None:
        self._written[name] = {}

    def prune(self, pattern: str, age: float) -> None:
        return
