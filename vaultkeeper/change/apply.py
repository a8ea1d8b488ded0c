"""The one way to change a vault: recover late text, plan, verify, journal, commit, and again if someone else wrote."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import partial

from vaultkeeper.change.operation import Operation, check_config_changes, reload_config
from vaultkeeper.change.recovery import Recovery
from vaultkeeper.change.stale_saves import StaleSaves
from vaultkeeper.config.settings import Agent
from vaultkeeper.note.plan import Plan
from vaultkeeper.note.verify import verify
from vaultkeeper.report import Done
from vaultkeeper.vault.commit import commit
from vaultkeeper.vault.journal import Record, new_change, recorded
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.vault.reading import ChangedError

_ATTEMPTS = 8
_MOST_DONE = 20


def apply(locked: Locked, agents: Sequence[Agent], plan: Callable[[], Operation], change: str = "") -> Operation:
    """`agents` are those whose files it changes. Operations that share a `change` are undone as one."""
    recoveries = [Recovery(locked, agent, partial(_carry_out, locked, [agent])) for agent in agents]

    def carry_out(operation: Operation) -> None:
        for recovery in recoveries:
            recovery.account_for_saved(operation.plan.changes)
        _carry_out(locked, agents, operation, change)

    attempts_left = _ATTEMPTS
    while True:
        try:
            for recovery in recoveries:
                recovery.bring_back()
            operation = plan()
            if operation.staging.changes:
                verify(operation.plan, locked.vault.read_if_present)  # a refusal must leave nothing behind
                carry_out(Operation(operation.kind, operation.staging))
            carry_out(operation)
            break
        except ChangedError:
            if not (attempts_left := attempts_left - 1):
                raise
    if operation.plan.changes:
        for recovery in recoveries:
            with suppress(ChangedError):  # the late text stays in its displaced file, which the report names
                recovery.bring_back()
    return operation


def _carry_out(locked: Locked, agents: Sequence[Agent], operation: Operation, change: str = "") -> None:
    vault = locked.vault
    plan = operation.plan
    change = change or new_change()
    if plan.changes:
        verify(plan, vault.read_if_present)
        check_config_changes(vault, plan)
        Privacy(vault).guard(plan, agents)
        names = [agent.name for agent in agents]
        record = Record(
            operation.kind, names, plan.changes, plan.transfers, change, operation.noun, operation.is_automatic
        )
        guards = [StaleSaves(locked, agent) for agent in agents]
        _remember_paths(locked, agents, plan)
        for guard in guards:
            guard.watch_returns(plan)
        with recorded(vault, record) if operation.label else nullcontext():
            commit(vault, plan)
        for guard in guards:
            guard.watch_departures(plan)
        reload_config(vault, plan)
        for listener in locked.after_commit:
            listener(locked, agents, plan)
    for agent in agents:
        past = locked.history.of(agent)
        for event in operation.events:
            past.add_event(event._replace(change=change))
        if plan.changes and operation.label:
            receivers = sorted({transfer.destination for transfer in plan.transfers})
            past.done = [Done(locked.now, operation.label, receivers, operation.kind, change), *past.done][:_MOST_DONE]
    locked.history.edit(operation.history_edits)


def _remember_paths(locked: Locked, agents: Sequence[Agent], plan: Plan) -> None:
    """Before the commit, so that late text finds its way back whatever becomes of this process or of the config."""
    paths = {each.path for each in plan.changes if each.before is not None and not locked.vault.is_archived(each.path)}
    for agent in locked.vault.config.agents:
        paths -= {agent.notes, *locked.history.of(agent).written}
    if paths and agents:
        for path in sorted(paths):
            past = locked.history.of(next((agent for agent in agents if agent.charter == path), agents[0]))
            past.written = [*past.written, path]
        locked.history.store(locked.vault.state)
