"""The pass: change, read, observe, report."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from vaultkeeper.change.apply import apply
from vaultkeeper.change.operation import Operation
from vaultkeeper.change.written_files import AgentFiles
from vaultkeeper.config.settings import Agent, Layer
from vaultkeeper.errors import NoteError
from vaultkeeper.features.activity.checks import activity_of
from vaultkeeper.features.activity.signs import gather_signs
from vaultkeeper.features.damage.put_back import layers_with_gone_text, plan_copies, plan_last_good
from vaultkeeper.features.damage.reading import Guard
from vaultkeeper.features.damage.tracking import tracking_of
from vaultkeeper.features.digest.writing import write_digests
from vaultkeeper.features.rotation.rotating import plan_rotating
from vaultkeeper.inbox.choices import apply_pages, draw_pages
from vaultkeeper.inbox.status_note import StatusNote, inbox_memo, is_watched_here, unwritten
from vaultkeeper.inbox.ticks import Ticks, accept, chosen, failed_answers
from vaultkeeper.keeper.features import PROPOSALS, checks, failed_check, locking
from vaultkeeper.keeper.observe import observe
from vaultkeeper.keeper.reading import (
    alert_problems,
    caps_and_loaded,
    config_problems,
    failing_as_problem,
    layers_snapshot,
    state_problems,
    trust_problems,
    with_notes,
)
from vaultkeeper.markdown.escape import plain_links
from vaultkeeper.report import Problem, Proposal, Report, Watcher
from vaultkeeper.snapshot import AgentSnapshot, Kept, Snapshot
from vaultkeeper.sources.guarded_files import guarded_files
from vaultkeeper.sources.layer_state import is_stale
from vaultkeeper.sources.layers import Reading, read_layers
from vaultkeeper.sources.loading import are_notes_awaited, with_room
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.git import project_of
from vaultkeeper.vault.journal import forget_old
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.vault.reading import link_status, real_path, version_of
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
    this = _Pass(vault, only, watching, changes=True)
    with locking(vault, now, watching.unchanged if watching else ()) as locked:
        return this.make(locked, publishes=True)


def check_vault(
    vault: Vault, now: float, *, only: str | None = None, watching: Watching | None = None, publishes: bool = False
) -> PassResult:
    """A pass that changes no note. It writes the status note only if it `publishes`."""
    this = _Pass(vault, only, watching, changes=False)
    with locking(vault, now) as locked:
        return this.make(locked, publishes=publishes)


def accept_proposals(vault: Vault, now: float, what: str, only: str | None = None) -> list[Operation]:
    """`what` is as for `chosen`."""
    this = _Pass(vault, only, None, changes=False)
    with locking(vault, now) as locked:
        report = this.make(locked, publishes=False).report
        locked.is_stored = False
        return accept(locked, chosen(report, what))


def report_failure(vault: Vault, failure: Problem, now: float) -> Report:
    """For a watcher whose pass has failed: all that was known stands, and the failure can be dismissed too."""
    with locking(vault, now) as locked:
        report, locked.history = observe(Snapshot(vault.config, (), {"watcher": [failure]}), (), locked.history, now)
    return report


class _Pass:
    """Reads layers and signs of use before the lock is taken, so that a slow server holds up no other pass."""

    def __init__(self, vault: Vault, only: str | None, watching: Watching | None, *, changes: bool) -> None:
        self._only = None if only is None else vault.config.one(only).name
        self._watching = watching
        self._changes = changes
        self._rotated: dict[str, int] = {}
        self._readings: dict[Layer, Reading] = {}
        if watching:
            for last in watching.unchanged.values():
                if last.kept:
                    self._readings.update((layer, last.readings[layer]) for layer in last.agent.other_layers)
            self._readings.update(watching.readings)
        self._read_layers(vault, files_again=False)
        self._signs = {agent.name: gather_signs(vault, agent) for agent in vault.config.agents}

    def make(self, locked: Locked, *, publishes: bool) -> PassResult:
        vault = locked.vault
        agents = self._keep_all(locked, self._unchanged(locked))
        status = StatusNote(vault)
        ticks = Ticks(locked, status.ticked, self._only)
        snapshot = self._snapshot(locked, agents, status)
        if self._changes:
            busy = {each.agent.name for each in agents if each.failures is None}
            automatic = [agent.name for agent in vault.config.agents if self._watching and agent.tidy == "auto"]

            def proposals() -> list[Proposal]:
                return observe(snapshot, checks("vault"), locked.history, locked.now)[0].proposals

            failures: list[Problem] = []
            is_answered = ticks.carry_out(proposals, busy, automatic)
            is_applied = not self._only and apply_pages(locked, proposals, busy, failures)
            if is_answered or is_applied:
                self._read_layers(vault, files_again=True)  # a proposal may have changed a charter, or the config
                snapshot = self._snapshot(locked, self._keep_all(locked, {}), status)
            snapshot = snapshot._replace(problems={**snapshot.problems, "applying": failures})
        report = self._conclude(locked, snapshot._replace(ticked=ticks.ids), status, ticks, publishes=publishes)
        if self._only:
            report = report.about({None, self._only})
        return PassResult(report, self._readings, {each.agent.name: each for each in snapshot.agents})

    def _read_layers(self, vault: Vault, *, files_again: bool) -> None:
        layers = [layer for agent in vault.config.agents for layer in agent.other_layers]
        due = [layer for layer in layers if layer not in self._readings or (files_again and layer.path)]
        self._readings |= read_layers(vault, due)

    def _unchanged(self, locked: Locked) -> dict[str, AgentSnapshot]:
        """An agent is read again with any of its kept files."""
        if not self._watching:
            return {}
        unchanged = {}
        for name, last in self._watching.unchanged.items():
            snapshot = last._replace(rotated=0, signs=self._signs[name])
            if _is_unchanged(locked, snapshot):
                unchanged[name] = snapshot
        return {name: e for name, e in unchanged.items() if all(file.name in unchanged for file in e.agent.more_notes)}

    def _keep_all(self, locked: Locked, snapshots: dict[str, AgentSnapshot]) -> list[AgentSnapshot]:
        """Changes and reads the agents that are not among the `snapshots`."""
        agents = locked.vault.config.agents
        # An agent's context holds its further kept files, so they are changed before it is read.
        for agent in sorted(agents, key=lambda each: not each.owner):
            if agent.name not in snapshots:
                snapshots[agent.name] = self._keep(locked, with_room(locked.vault, agent))
        return [snapshots[agent.name] for agent in agents]

    def _keep(self, locked: Locked, agent: Agent) -> AgentSnapshot:
        vault = locked.vault
        history = locked.history.of(agent)
        if agent.name in locked.unread:
            locked.unread.remove(agent.name)
            Guard(locked, agent).look()
        failures: list[Problem] = []
        is_busy = self._watching and self._watching.is_busy(agent.name)
        is_chosen = self._only in (None, agent.owner or agent.name)
        rotated = self._rotated.get(agent.name, 0)
        own = {layer: self._readings[layer] for layer in agent.other_layers}
        own |= read_layers(vault, [each for each in agent.context_layers if each not in own and each.name != "notes"])
        if self._changes and is_chosen and not is_busy and not are_notes_awaited(vault, agent, history):
            # The second time in a pass, it is an undo that the owner has just ticked.
            if agent.name not in self._rotated and not self._watching:
                history.undone = False
            rotated += _change(locked, agent, own, failures)
            with failing_as_problem(agent, failures, "digest", "a digest was not written"):
                if write_digests(locked, agent):
                    written = read_layers(vault, [layer for layer in agent.layers if layer.write])
                    self._readings |= written
                    own |= written
        self._rotated[agent.name] = rotated
        own |= read_layers(vault, [agent.notes_layer])
        bare = layers_snapshot(locked, agent, own, self._signs.get(agent.name) or gather_signs(vault, agent))
        snapshot = with_notes(locked, bare, failures)
        if is_busy:
            return bare._replace(unsettled_notes=snapshot.notes, rotated=rotated)
        failures = list(snapshot.failures or ())
        with failing_as_problem(agent, failures, "leftovers", "the folder of the notes was not checked"):
            snapshot = snapshot._replace(leftovers=AgentFiles(locked, agent).leftovers())
            if self._watching and not failures:
                snapshot = snapshot._replace(kept=_kept(locked, snapshot))
        return snapshot._replace(failures=failures, rotated=rotated)

    def _snapshot(self, locked: Locked, agents: Sequence[AgentSnapshot], status: StatusNote) -> Snapshot:
        vault = locked.vault
        failures: list[Problem] = []
        problems: dict[str, Sequence[Problem]] = {
            "config": config_problems(vault),
            "trust": trust_problems(vault),
            "alerts": alert_problems(vault),
            "status note": status.problems,
            "silent watcher": [] if self._watching else status.dead_watcher(locked.now),
            "answers": failed_answers(locked.history, locked.now),
            PROPOSALS: failures,
        }
        if self._watching:
            problems["watcher"] = self._watching.problems
        elif not is_watched_here(vault.state):
            problems["watcher"] = []
        parts: dict[object, object] = {}
        for read in filter(None, (check.read for check in checks("vault"))):
            try:
                parts[read] = read(locked, agents)
            except Exception as error:  # noqa: BLE001 (the rest of the pass must go on, and it is reported)
                failures.append(failed_check(None, read, error))
        return Snapshot(vault.config, agents, problems, parts=parts)

    def _conclude(
        self, locked: Locked, snapshot: Snapshot, status: StatusNote, ticks: Ticks, *, publishes: bool
    ) -> Report:
        """A trouble with storing the history or writing the note belongs in the report, which is then made again."""
        vault = locked.vault
        past = locked.history
        privacy = Privacy(vault, writes=bool(vault.written), only_asks=not publishes)
        read = [(each.agent.name, reading.path) for each in snapshot.agents for reading in each.readings.values()]
        problems = {**snapshot.problems, "git": privacy.sweep(read)}
        exists = cache(vault.exists)  # the note is rendered with its old stamp, and then with a new one

        def store() -> bool:
            """Whether the report still holds."""
            locked.store_history()
            return len(vault.state.troubles) == len(problems["state"])

        def render(stamp: float, watcher: Watcher | None, ticked: frozenset[str]) -> str:
            from vaultkeeper.inbox.page import StatusPage

            shown = privacy.for_status_note(report)
            page = StatusPage(shown, stamp, exists, ticks.waiting(ticked), inbox_memo(locked.history).hidden_gaps)
            text = page.text(watcher)
            ticks.remember(page.drawn, shown)
            locked.is_stored = False
            return plain_links(text, status.path) if project_of(vault.root) else text

        while True:
            locked.is_stored = False
            problems["state"] = state_problems(vault)
            report, locked.history = observe(snapshot._replace(problems=problems), checks("vault"), past, locked.now)
            if publishes and "pages" not in problems:
                problems["pages"] = draw_pages(locked, report.proposals)
                if problems["pages"] or any(each.basis == "pages" for each in report.problems):
                    continue
            try:
                if publishes:
                    forget_old(vault.state)
                    status.update(locked.now, self._watching.watcher if self._watching else None, render, store)
            except NoteError as error:
                problems["status note"] = [unwritten(error)]
                publishes = False
            else:
                if store():
                    return report


def _kept(locked: Locked, snapshot: AgentSnapshot) -> Kept | None:
    """None if it must be read each time. A failure, an open file or a link's hold on an entry ends without a trace."""
    leftovers = snapshot.leftovers
    if any(reading.trouble and layer.path for layer, reading in snapshot.readings.items()):
        return None
    if not leftovers or leftovers.held_open or leftovers.hard_linked or leftovers.with_late_text:
        return None
    if snapshot.due and (snapshot.due.linked or snapshot.due.moves):
        return None
    files = [real_path(locked.vault.root / path) for path in guarded_files(locked.history.of(snapshot.agent))]
    kept = Kept(AgentFiles(locked, snapshot.agent).written_folders(), files)
    kept.surroundings = _surroundings(locked, snapshot, kept)
    return kept


def _is_unchanged(locked: Locked, snapshot: AgentSnapshot) -> bool:
    """The watcher follows an agent's notes and layers. This covers what makes no pass due, but counts in one."""
    agent = snapshot.agent
    kept = snapshot.kept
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
    guard = Guard(locked, agent)
    with failing_as_problem(agent, failures):
        for path in guard.saved_over():
            apply(locked, [agent], partial(guard.plan_rescue, path))
        for _ in range(_ROUNDS if agent.rotate and not locked.history.of(agent).undone else 0):
            plan = apply(locked, [agent], partial(plan_rotating, locked, agent)).plan
            rotated += sum(transfer.source is not None for transfer in plan.transfers)
            if not plan.changes:
                break
    with failing_as_problem(agent, failures):
        apply(locked, [agent], partial(plan_last_good, locked, agent, readings))
        for layer in layers_with_gone_text(locked, agent):
            apply(locked, [agent], partial(plan_copies, locked, agent, layer))
    return rotated
