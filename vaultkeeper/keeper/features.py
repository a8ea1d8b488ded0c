"""What `observe` looks for. A check is pure: it yields findings, and updates the copy of the history that it gets.

One module for each kind of proposal, with the problems that it mends. A pass finds them by their place here.

A module has `check(snapshot, history, now)`, which is pure and yields proposals, problems and notices. If that needs
more than the snapshot holds, the module also has `read(locked, agents)`, and `snapshot.part(read)` gives the result.
Every pass loads them all, so each imports its heavy parts only once it has something to propose.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import cast

from vaultkeeper.report import Finding
from vaultkeeper.snapshot import AgentSnapshot
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.vault.locked import Locked, holding_lock

Check = Callable[[AgentSnapshot, AgentHistory, float], Iterable[Finding]]

# The part of the snapshot that each one needs, and its name. The hook reads few parts, so it loads few modules.
CHECKS = (
    ("failures", "keeper.snapshot_reading.check_failures"),
    ("notes", "features.prompt.checks.check_budget"),
    ("notes", "features.rotation.checks.check_markers"),
    ("notes", "features.rotation.checks.check_structure"),
    ("notes", "features.digest.checks.check_notes_layer"),
    ("present_or_missing_notes", "features.damage.checks.check_durable"),
    ("leftovers", "keeper.snapshot_reading.check_leftovers"),
    ("readings", "features.digest.checks.check_other_layers"),
    ("readings", "features.damage.checks.check_losses"),
    ("readings", "features.prompt.checks.check_caps"),
    ("readings", "features.prompt.checks.check_loaded_files"),
    ("readings", "features.purge.checks.check_model"),
    ("readings", "features.audit.checks.check_effort"),
    ("signs", "features.activity.checks.check_activity"),
)
PROPOSING = [
    "agents.add_agent",
    "audit.checks",
    "agents.follow_move",
    "rotation.keep_ruling",
    "purge.checks",
    "damage.proposals",
    "tidy.index",
    "rotation.checks",
    "tidy.checks",
    "activity.checks",
]


@contextmanager
def locking(vault: Vault, now: float) -> Iterator[Locked]:
    """For all that may change a note. The features see what others did first, and then each commit of ours."""
    from vaultkeeper.features.damage.guarded import Guard
    from vaultkeeper.features.damage.tracking import track_own_changes

    with holding_lock(vault, now, [track_own_changes]) as locked:
        for agent in vault.config.agents:
            Guard(locked, agent).look()
        yield locked


def load_check(name: str) -> Check:
    module, _, function = name.rpartition(".")
    return cast(Check, getattr(import_module(f"vaultkeeper.{module}"), function))


@cache
def proposal_modules() -> list[ModuleType]:
    return [import_module(f"vaultkeeper.features.{name}") for name in PROPOSING]
