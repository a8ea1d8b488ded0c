"""Loads the model of `search_model`, and reports one that is missing or broken. It is light to import."""

import os
from importlib.util import find_spec
from typing import TYPE_CHECKING

from vaultkeeper.config.trust import model_grant
from vaultkeeper.errors import missing_extra
from vaultkeeper.report import Problem
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import cause, excerpt

if TYPE_CHECKING:
    from vaultkeeper.features.recall.vectors import Model
    from vaultkeeper.snapshot import Snapshot
    from vaultkeeper.vault.locked import Locked

_ADVICE = "Check `search_model`, then run `vaultkeeper recall WORD`, which fetches the model and tries it."


class SearchModel:
    """The state keeps its folder, so that a turn needs no hub, and its last error, so that a pass need not load it."""

    def __init__(self, vault: Vault, name: str) -> None:
        self._state = vault.state
        grant = model_grant(vault.root, name)
        self._target = grant.target
        self._known = vault.state.read("search_model").get(self._target, {})
        self._folder: str = self._known.get("folder", self._target)
        self._is_here = os.path.isabs(self._folder) and os.path.isdir(self._folder)
        self.is_trusted = vault.trusts(grant)
        self.may_load = self.is_trusted and find_spec("onnxruntime") is not None

    @property
    def is_untried(self) -> bool:
        return self.may_load and "error" not in self._known and not os.path.isabs(self._target)

    @property
    def fault(self) -> str:
        """The cause and the next step, if it can't be used."""
        if not self.is_trusted:
            return "It is not trusted. Review it with `vaultkeeper trust`."
        if not self.may_load:
            return str(missing_extra("semantic"))
        if error := self._known.get("error"):
            return f"{self._target} can't be used: {error}. {_ADVICE}"
        return "" if self._is_here else f"{self._target} is not on this machine. {_ADVICE}"

    def load(self, *, may_download: bool) -> "Model | None":
        must_download = may_download and not os.path.isabs(self._target) and bool(self.fault)
        if not self.may_load or not (self._is_here or must_download):
            return None
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or the runtime reports its use to its maker
        model = None
        try:
            from vaultkeeper.features.recall.vectors import Model, download

            known = {"folder": download(self._target) if must_download else self._folder}
            model = Model(known["folder"])
        except Exception as error:  # noqa: BLE001 (the libraries raise many kinds, and it is reported)
            known = {**self._known, "error": excerpt(cause(error), 200).rstrip(".")}
        if known != self._known:
            self._state.try_write("search_model", {self._target: known})
        self._known = known
        return model


def read(locked: "Locked", _: object) -> list[Problem]:
    """One that is not trusted is reported with all else that is not."""
    name = locked.vault.config.search_model
    if name and (model := SearchModel(locked.vault, name)).is_trusted and model.fault:
        return [Problem("config", "error", None, "search_model", "the search goes without its model", model.fault)]
    return []


def check(snapshot: "Snapshot", *_: object) -> list[Problem]:
    return snapshot.part(read)
