"""The pass: change, read, observe, report."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.change.apply import apply
from vaultkeeper.change.operation import Operation
from vaultkeeper.change.stale_saves import StaleSaves
from vaultkeeper.change.written_files import find_leftovers, written_folders
from vaultkeeper.config.settings import Agent, Layer
from vaultkeeper.errors import NoteError
from vaultkeeper.features.activity.checks import activity_of
from vaultkeeper.features.activity.signs import gather_signs
from vaultkeeper.features.damage.put_back import layers_with_old_wordings, plan_last_good, plan_old_wordings
from vaultkeeper.features.damage.tracking import tracking_of
from vaultkeeper.features.prompt.layers import is_stale
from vaultkeeper.features.rotation.rotating import plan_rotating
from vaultkeeper.inbox.ticks import accept, chosen
from vaultkeeper.keeper.features import locking
from vaultkeeper.keeper.observe import observe
from vaultkeeper.keeper.reporting import finish_pass
from vaultkeeper.keeper.snapshot_reading import caps_and_loaded, failing_as_problem, layers_snapshot, with_notes
from vaultkeeper.report import Problem, Report, Watcher
from vaultkeeper.snapshot import AgentSnapshot, Kept, Snapshot
from vaultkeeper.sources.layers import Reading, read_layers
from vaultkeeper.sources.loading import are_notes_awaited, with_room
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.reading import link_status, version_of
from vaultkeeper.wording import day

_ROUNDS = 4  # a steady writer always leaves more; the next pass takes that


class Watching(NamedTuple):
    """What the watcher brings to a pass."""

    watcher: Watcher
    is_busy: Callable[[str], bool]  # whether an agent's notes are being written; asked just before they are changed
    readings: Mapping[Layer, Reading] = {}  # for the layers that are not to be read now
    problems: Sequence[Problem] = ()  # that only a watcher can see
    unchanged: Mapping[str, AgentSnapshot] = {}  # from the last pass, for the agents that are not to be read now


class PassResult(NamedTuple):
    report: Report
    readings: Mapping[Layer, Reading]
    snapshots: Mapping[str, AgentSnapshot]


def run_pass(vault: Vault, now: float, *, only: str | None = None, watching: Watching | None = None) -> PassResult:
    """With `only`, just that agent's notes are changed and reported, but the status note still shows them all."""
    return _pass(vault, now, only, watching, changes=True, publishes=True)


def check_vault(
    vault: Vault, now: float, *, only: str | None = None, watching: Watching | None = None, publishes: bool = False
) -> PassResult:
    """A pass that changes no note. It writes the status note only if it `publishes`."""
    return _pass(vault, now, only, watching, changes=False, publishes=publishes)


def _pass(
    vault: Vault, now: float, only: str | None, watching: Watching | None, *, changes: bool, publishes: bool
) -> PassResult:
    only = _as_configured(vault, only)
    keep = _Keeping(vault, watching, only, changes=changes)
    watcher, problems = (watching.watcher, watching.problems) if watching else (None, None)
    with locking(vault, now) as locked:
        report = finish_pass(locked, keep, watcher, problems, changes=changes, publishes=publishes, only=only)
    return PassResult(report.about({None, only}) if only else report, keep.readings, keep.snapshots)


def accept_proposals(vault: Vault, now: float, what: str, only: str | None = None) -> list[Operation]:
    """`what` is as for `chosen`."""
    only, keep = _as_configured(vault, only), _Keeping(vault, None, None, changes=False)
    with locking(vault, now) as locked:
        report = finish_pass(locked, keep, None, None, changes=False, publishes=False)
        return accept(locked, chosen(report.about({None, only}) if only else report, what))


def _as_configured(vault: Vault, name: str | None) -> str | None:
    return None if name is None else vault.config.one(name).name


class _Keeping:
    """Reads layers and signs of use before the lock is taken, so that a slow server holds up no other pass."""

    def __init__(self, vault: Vault, watching: Watching | None, only: str | None, *, changes: bool) -> None:
        given, self._last = (watching.readings, watching.unchanged) if watching else ({}, {})
        known = {e: each.readings[e] for each in self._last.values() if each.kept for e in each.agent.other_layers}
        known |= given
        layers = (layer for agent in vault.config.agents for layer in agent.other_layers)
        self.readings = known | read_layers(vault, (layer for layer in layers if layer not in known))
        self.snapshots: dict[str, AgentSnapshot] = {}
        self._signs = {agent.name: gather_signs(vault, agent) for agent in vault.config.agents}
        self._watching, self._only, self._changes, self._rotated = watching, only, changes, dict[str, int]()

    def __call__(self, locked: Locked) -> list[AgentSnapshot]:
        vault = locked.vault
        if self.snapshots:  # an accepted proposal may have changed a charter, or the config
            layers = (layer for agent in vault.config.agents for layer in agent.other_layers)
            self.readings |= read_layers(vault, (each for each in layers if each.path or each not in self.readings))
        self.snapshots = {} if self.snapshots else self._unchanged(locked)
        # An agent's context holds its further kept files, so they are changed before it is read.
        in_order = sorted((e for e in vault.config.agents if e.name not in self.snapshots), key=lambda e: not e.owner)
        self.snapshots |= {agent.name: self._keep(locked, with_room(vault, agent)) for agent in in_order}
        return [self.snapshots[agent.name] for agent in vault.config.agents]

    def _unchanged(self, locked: Locked) -> dict[str, AgentSnapshot]:
        """An agent is read again with any of its kept files."""
        unchanged = {}
        for name, last in self._last.items():
            snapshot = last._replace(rotated=0, signs=self._signs[name])
            if _is_unchanged(locked, snapshot):
                unchanged[name] = snapshot
        return {name: e for name, e in unchanged.items() if all(file.name in unchanged for file in e.agent.more_notes)}

    def _keep(self, locked: Locked, agent: Agent) -> AgentSnapshot:
        vault, history, failures = locked.vault, locked.history.of(agent), list[Problem]()
        is_busy = self._watching and self._watching.is_busy(agent.name)
        is_chosen, rotated = self._only in (None, agent.owner or agent.name), self._rotated.get(agent.name, 0)
        own = {layer: self.readings[layer] for layer in agent.other_layers}
        own |= read_layers(
            vault, (layer for layer in agent.context_layers if layer not in own and layer.name != "notes")
        )
        if self._changes and is_chosen and not is_busy and not are_notes_awaited(vault, agent, history):
            if agent.name not in self._rotated:  # later, it is an undo that the owner has just ticked
                history.undone = history.undone and self._watching is not None
            rotated += _change(locked, agent, own, failures)
        self._rotated[agent.name] = rotated
        own |= read_layers(vault, [agent.notes_layer])
        bare = layers_snapshot(locked, agent, own, self._signs.get(agent.name) or gather_signs(vault, agent))
        snapshot = with_notes(locked, bare, failures)
        if is_busy:
            return bare._replace(unsettled_notes=snapshot.notes, rotated=rotated)
        failures = list(snapshot.failures or ())
        with failing_as_problem(agent, failures, "leftovers", "the folder of the notes was not checked"):
            snapshot = snapshot._replace(leftovers=find_leftovers(vault, agent, history))
            if self._watching and not failures:
                snapshot = snapshot._replace(kept=_kept(locked, snapshot))
        return snapshot._replace(failures=failures, rotated=rotated)


def _kept(locked: Locked, snapshot: AgentSnapshot) -> Kept | None:
    """None if it must be read each time. A failure, an open file or a link's hold on an entry ends without a trace."""
    vault, agent, leftovers = locked.vault, snapshot.agent, snapshot.leftovers
    if any(reading.trouble and layer.path for layer, reading in snapshot.readings.items()):
        return None
    if not leftovers or leftovers.held_open or leftovers.hard_linked or leftovers.with_late_text:
        return None
    if snapshot.due and (snapshot.due.linked or snapshot.due.moves):
        return None
    files = [Path(os.path.realpath(vault.root / path)) for path in StaleSaves(locked, agent).archive_notes()]
    kept = Kept(written_folders(vault, agent, locked.history.of(agent)), files)
    kept.surroundings = _surroundings(locked, snapshot, kept)
    return kept


def _is_unchanged(locked: Locked, snapshot: AgentSnapshot) -> bool:
    """The watcher follows an agent's notes and layers. This covers what makes no pass due, but counts in one."""
    agent, kept = snapshot.agent, snapshot.kept
    # A loss goes to the archive in time, and only an agent that is read is changed.
    if kept is None or any(file.losses for file in tracking_of(locked.history.of(agent)).files.values()):
        return False
    try:
        if kept.surroundings != _surroundings(locked, snapshot, kept):
            return False
    except NoteError:
        return False  # reading the agent names the cause
    return (snapshot.caps, snapshot.loaded) == caps_and_loaded(locked, agent, snapshot.readings)


def _surroundings(locked: Locked, snapshot: AgentSnapshot, kept: Kept) -> object:
    """The files around an agent, its signs of use, and all that the checks of a sound agent make of the time."""
    names = [locked.vault.listing_digest(folder) for folder in kept.folders]
    versions = [status and version_of(status) for status in map(link_status, kept.files)]
    stale = [is_stale(layer, reading.changed, locked.now) for layer, reading in snapshot.readings.items()]
    use = snapshot.signs and (snapshot.signs.troubles, activity_of(snapshot.agent, snapshot.signs, locked.now))
    return names, versions, stale, use, day(locked.now)


def _change(locked: Locked, agent: Agent, readings: Mapping[Layer, Reading], failures: list[Problem]) -> int:
    """Gives the number of entries rotated."""
    rotated = 0
    with failing_as_problem(agent, failures):
        for _ in range(_ROUNDS if agent.rotate and not locked.history.of(agent).undone else 0):
            plan = apply(locked, [agent], partial(plan_rotating, locked, agent)).plan
            rotated += sum(transfer.source is not None for transfer in plan.transfers)
            if not plan.changes:
                break
    with failing_as_problem(agent, failures):
        apply(locked, [agent], partial(plan_last_good, locked, agent, readings))
        for layer in layers_with_old_wordings(locked.history.of(agent)):
            apply(locked, [agent], partial(plan_old_wordings, locked, agent, layer))
    return rotated


def report_failure(vault: Vault, failure: Problem, now: float) -> Report:
    """For a watcher whose pass has failed: all that was known stands, and the failure can be dismissed too."""
    with locking(vault, now) as locked:
        report, locked.history = observe(Snapshot(vault.config, (), {"watcher": [failure]}), (), locked.history, now)
    return report
