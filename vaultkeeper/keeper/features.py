"""The one list of what the features do in a pass.

A check is pure. It yields problems, notices and proposals, and a `HistoryEdit` for what it wants remembered. If it
needs more than the snapshot holds, it has a `read`, whose result is `snapshot.part(read)`.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.report import Finding, Problem
from vaultkeeper.snapshot import AgentSnapshot, Basis, Snapshot
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.vault.locked import Locked, holding_lock
from vaultkeeper.wording import unexpected

PROPOSALS = "proposals"  # the basis of what is found in the vault as a whole
# How much was read. The hook reads little, and so loads few modules.
Depth = Literal["layers", "notes", "vault"]


class Check(NamedTuple):
    find: Callable[[Snapshot, History, float], Iterable[Finding]]
    read: Callable[[Locked, Sequence[AgentSnapshot]], object] | None = None


def checks(depth: Depth) -> list[Check]:
    """In the order in which they run. Each sees what those before it have remembered."""
    from vaultkeeper.features.activity import checks as activity
    from vaultkeeper.features.audit import checks as audit
    from vaultkeeper.features.damage import checks as damage
    from vaultkeeper.features.digest import checks as digest
    from vaultkeeper.features.prompt import checks as prompt
    from vaultkeeper.features.purge import checks as purge
    from vaultkeeper.keeper import reading

    found = [
        _each_agent("failures", reading.check_failures),
        _each_agent("notes", prompt.check_budget),
        _each_agent("present_or_missing_notes", damage.check_durable),
    ]
    if depth != "layers":
        from vaultkeeper.features.rotation import checks as rotation

        found += [_each_agent("notes", rotation.check_markers), _each_agent("notes", rotation.check_structure)]
    found += [
        _each_agent("notes", digest.check_notes_layer),
        _each_agent("leftovers", reading.check_leftovers),
        _each_agent("readings", digest.check_other_layers),
        _each_agent("readings", damage.check_losses),
        _each_agent("readings", prompt.check_caps),
        _each_agent("readings", prompt.check_loaded_files),
        _each_agent("readings", purge.check_model),
        _each_agent("readings", audit.check_effort),
        _each_agent("signs", activity.check_activity),
    ]
    if depth == "vault":
        from vaultkeeper.features.agents import add_agent, follow_move
        from vaultkeeper.features.digest import remedies
        from vaultkeeper.features.recall import search_model
        from vaultkeeper.features.tidy import asking, index
        from vaultkeeper.features.tidy import checks as tidy

        found += [
            Check(add_agent.check, add_agent.read),
            Check(audit.check, audit.read),
            Check(follow_move.check, follow_move.read),
            Check(rotation.check_rulings),
            Check(purge.check, purge.read),
            Check(damage.check, damage.read),
            Check(index.check, index.read),
            Check(search_model.check, search_model.read),
            Check(rotation.check_undone),
            Check(tidy.check, tidy.read),
            Check(asking.check, asking.read),
            Check(activity.check),
            Check(remedies.check, remedies.read),
        ]
    return found


@contextmanager
def locking(vault: Vault, now: float, unread: Collection[str] = ()) -> Iterator[Locked]:
    """For all that may change a note. The features see what others did first, and then each commit of ours."""
    from vaultkeeper.features.damage.reading import Guard, track_own_changes

    with holding_lock(vault, now, [track_own_changes]) as locked:
        locked.unread.update(unread)
        for agent in vault.config.agents:
            if agent.name not in unread:  # a watcher's pass has a cheaper look at these
                Guard(locked, agent).look()
        yield locked


def failed_check(agent: str | None, check: Callable[..., object], error: Exception, basis: str = PROPOSALS) -> Problem:
    name = f"{check.__module__}.{check.__name__}"
    advice = f"vaultkeeper failed in {name} with {unexpected(error)}. Nothing is lost. Please report this."
    if isinstance(error, VaultkeeperError):
        advice = str(error)
    return Problem("notes", "error", agent, name, "a check could not be made", advice, basis=basis)


def _each_agent(basis: Basis, check: Callable[[AgentSnapshot, AgentHistory, float], Iterable[Finding]]) -> Check:
    """For each agent whose snapshot has that part."""

    def find(snapshot: Snapshot, history: History, now: float) -> Iterator[Finding]:
        for each in snapshot.agents:
            if basis not in each.bases:
                continue
            if each.kept and check in each.kept.findings:
                yield from each.kept.findings[check]
                continue
            findings: list[Finding] = []
            try:
                for finding in check(each, history.of(each.agent), now):
                    findings.append(finding._replace(basis=basis) if isinstance(finding, Problem) else finding)
            except Exception as error:  # noqa: BLE001 (one agent's fault must not stop the others, and it is reported)
                findings.append(failed_check(each.agent.name, check, error, basis))
            # A problem is looked for again, as it may name an age.
            if each.kept and not any(isinstance(finding, Problem) for finding in findings):
                each.kept.findings[check] = findings
            yield from findings

    return Check(find)
