"""The channels that an alert did not reach. The watcher records them, and every pass reports them.

The end of a pass: observing, acting on the owner's ticks, and writing the status note.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from vaultkeeper.config.trust import Grant
from vaultkeeper.errors import NoteError, VaultkeeperError
from vaultkeeper.inbox.status_note import StatusNote, inbox_memo, is_watched_here, unwritten
from vaultkeeper.inbox.ticks import Ticks, failed_answers
from vaultkeeper.keeper.features import checks, failed_check
from vaultkeeper.keeper.observe import observe
from vaultkeeper.keeper.snapshot_reading import config_problems, state_problems, trust_problems
from vaultkeeper.report import Problem, Report, Watcher
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History
from vaultkeeper.vault.journal import forget_old
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.vault.state import State, by_name, restored

DESKTOP = "desktop"


class Failure(NamedTuple):
    channel: str  # a name that is safe to show
    cause: str


def channel_key(url: str) -> str:
    return Grant("contact", url).key


def read_failures(state: State) -> dict[str, Failure]:
    return {key: restored(Failure, each) for key, each in state.read("alerts").get("failures", {}).items()}


def store_failures(state: State, failures: Mapping[str, Failure]) -> None:
    state.write("alerts", {"failures": by_name(failures)})


def alert_problems(vault: Vault) -> list[Problem]:
    alerts = vault.config.alerts
    keys = {channel_key(url) for url in (*alerts.urls, alerts.ping) if url} | ({DESKTOP} if alerts.desktop else set())
    advice = "The cause: {}. Try it with `vaultkeeper alerts test`, or turn it off under `alerts` in the config."
    return [
        Problem("alert", "warning", None, key, f"alerts do not reach {failure.channel}", advice.format(failure.cause))
        for key, failure in read_failures(vault.state).items()
        if key in keys
    ]


def _vault_snapshot(
    locked: Locked, agents: Sequence[AgentSnapshot], status: StatusNote, of_watcher: Sequence[Problem] | None
) -> Snapshot:
    """`of_watcher` is None unless a watcher makes the pass."""
    vault = locked.vault
    problems: dict[str, Sequence[Problem]] = {
        "config": config_problems(vault),
        "trust": trust_problems(vault),
        "alerts": alert_problems(vault),
        "status note": status.problems,
        "silent watcher": status.dead_watcher(locked.now) if of_watcher is None else [],
        "answers": failed_answers(locked.history, locked.now),
        "proposals": [],
    }
    if of_watcher is not None or not is_watched_here(vault.state):
        problems["watcher"] = of_watcher or []
    parts: dict[object, object] = {}
    for _, read in checks("vault"):
        try:
            if read:
                parts[read] = read(locked, agents)
        except Exception as error:  # noqa: BLE001 (the rest of the pass must go on, and it is reported)
            assert read
            failure = failed_check(None, read, error, "")
            if isinstance(error, VaultkeeperError):
                failure = failure._replace(advice=str(error))
            problems["proposals"] = [*problems["proposals"], failure]
    return Snapshot(vault.config, agents, problems, parts=parts)


def _conclude(
    locked: Locked, snapshot: Snapshot, publish: Callable[[Report, Callable[[], bool]], None] | None
) -> Report:
    """A trouble with storing the history or with writing the note belongs in the report, which is then made again."""
    state, past, known = locked.vault.state, locked.history, state_problems(locked.vault)
    report, locked.history = _observe(
        snapshot._replace(problems={**snapshot.problems, "state": known}), past, locked.now
    )

    def store() -> bool:
        """Whether the report still holds."""
        locked.history.store(state)
        return len(state.troubles) == len(known)

    try:
        if publish:
            forget_old(state)
            publish(report, store)
    except NoteError as error:
        snapshot, publish = snapshot._replace(problems={**snapshot.problems, "status note": [unwritten(error)]}), None
    else:
        if store():
            return report
    locked.history = past
    return _conclude(locked, snapshot, publish)


def finish_pass(
    locked: Locked,
    keep: Callable[[Locked], Sequence[AgentSnapshot]],
    watcher: Watcher | None,
    of_watcher: Sequence[Problem] | None,
    *,
    changes: bool,
    publishes: bool,
    only: str | None = None,
) -> Report:
    """`keep` changes the agents' files and reads them. It is called again once an answer has been carried out."""
    agents, status = keep(locked), StatusNote(locked.vault)
    ticks = Ticks(locked, status.ticked, only)
    snapshot = _vault_snapshot(locked, agents, status, of_watcher)
    if changes and _carry_out(locked, ticks, snapshot, is_watcher=watcher is not None):
        snapshot = _vault_snapshot(locked, keep(locked), status, of_watcher)
    privacy = Privacy(locked.vault, writes=bool(locked.vault.written), only_asks=not publishes)
    snapshot = snapshot._replace(ticked=ticks.ids, problems={**snapshot.problems, "git": privacy.sweep()})

    def publish(report: Report, store: Callable[[], bool]) -> None:
        _publish(locked, status, ticks, watcher, privacy.for_status_note(report), store)

    return _conclude(locked, snapshot, publish if publishes else None)


def _carry_out(locked: Locked, ticks: Ticks, snapshot: Snapshot, *, is_watcher: bool) -> bool:
    busy = {each.agent.name for each in snapshot.agents if each.failures is None}
    automatic = [agent.name for agent in snapshot.config.agents if is_watcher and agent.tidy == "auto"]
    return ticks.carry_out(lambda: _observe(snapshot, locked.history, locked.now)[0].proposals, busy, automatic)


def _observe(snapshot: Snapshot, history: History, now: float) -> tuple[Report, History]:
    report, history = observe(snapshot, checks("vault"), history, now)
    # To pause an agent and delete its files is how an owner retires it, so that raises nothing.
    if retired := {each.agent.name for each in snapshot.agents if each.agent.paused and each.missing_notes}:
        history.problems = [each for each in history.problems if each.agent not in retired]
        history.offers = {id_: each for id_, each in history.offers.items() if each.agent not in retired}
        standing = {each.id for each in history.problems}
        report.problems = [each for each in report.problems if each.id in standing]
        report.proposals = [each for each in report.proposals if each.id in history.offers]
        report.notices = [each for each in report.notices if each.agent not in retired]
        report.agents = [each._replace(not_sent=()) if each.name in retired else each for each in report.agents]
    return report, history


def _publish(
    locked: Locked, status: StatusNote, ticks: Ticks, author: Watcher | None, report: Report, store: Callable[[], bool]
) -> None:
    from vaultkeeper.inbox.page import StatusPage

    exists = cache(locked.vault.exists)  # the note is rendered with its old stamp, and then with a new one

    def render(stamp: float, watcher: Watcher | None, ticked: frozenset[str]) -> str:
        page = StatusPage(report, stamp, exists, ticks.waiting(ticked), inbox_memo(locked.history).hidden_gaps)
        text = page.text(watcher)
        ticks.remember(page.drawn, report)
        return text

    status.update(report.at, author, render, store)
