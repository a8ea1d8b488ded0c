"""A vault while we hold its lock, with its history and the time: all that an operation plans from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from vaultkeeper.keeper.history import History
from vaultkeeper.vault.folder import Vault


@dataclass
class Locked:
    vault: Vault
    history: History
    now: float


@contextmanager
def locking(vault: Vault, now: float) -> Iterator[Locked]:
    """The history is stored even after a failure, as it says what was done by then."""
    from vaultkeeper.keeper.guarded import Guard
    from vaultkeeper.keeper.moving import carry_past, note_places  # the hook takes no lock

    with vault.state.lock():
        vault.state.note_time(now)
        carry_past(vault)
        locked = Locked(vault, History.load(vault.state), now)
        try:
            for agent in vault.config.agents:
                Guard(locked, agent).look()
            yield locked
        finally:
            locked.history.store(vault.state)
            note_places(vault)
