"""The one way from a snapshot to a report. Pure."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from vaultkeeper.config.settings import Agent, Config
from vaultkeeper.features.activity.checks import activity_of
from vaultkeeper.features.damage.tracking import LOSSES, tracking_of
from vaultkeeper.features.prompt.checks import not_sent, notes_summary, turn_parts
from vaultkeeper.inbox.dismissals import carry_over
from vaultkeeper.keeper.features import PROPOSALS, Check, failed_check
from vaultkeeper.report import (
    Activity,
    AgentReport,
    Finding,
    HistoryEdit,
    Notice,
    NotSent,
    Problem,
    Proposal,
    Report,
    problem_id,
)
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.sources.layer_state import layer_summary
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.vault.state import by_name

Standing = TypeVar("Standing", Problem, Proposal)


def observe(snapshot: Snapshot, checks: Sequence[Check], history: History, now: float) -> tuple[Report, History]:
    history = history.copy()
    for each in snapshot.agents:
        _drop_outdated(each, history.of(each.agent))
    problems: dict[str, Problem] = {}
    for basis, found in snapshot.problems.items():
        problems.update((each.id, each._replace(basis=basis)) for each in found)
    proposals = {}
    notices = []
    for finding in _findings(snapshot, checks, history, now):
        if isinstance(finding, HistoryEdit):
            history.edit([finding])
        elif isinstance(finding, Problem):
            problems[finding.id] = finding._replace(basis=finding.basis or PROPOSALS)
        elif isinstance(finding, Proposal):
            proposals[finding.id] = finding
        else:
            notices.append(finding)

    report = Report(now, notices=list(dict.fromkeys(notices)))
    for each in snapshot.agents:
        past = history.of(each.agent)
        report.agents.append(_agent_report(each, past, now, problems))
        past.events = [event for event in past.events if event.until > now]
        report.notices += [each.notice(event.message, event.link) for event in reversed(past.events)]
        notes = tracking_of(past).files.get("notes")
        if notes and notes.losses:  # that they were emptied is said once, as a loss
            problems.pop(problem_id("layer", each.agent.name, "notes"), None)

    _add_unread(snapshot, history, problems, proposals)

    # To pause an agent and delete its files is how an owner retires it, so that raises nothing.
    retired = {each.agent.name for each in snapshot.agents if each.agent.paused and each.missing_notes}
    standing = _of_concern(problems.values(), snapshot.config, history, retired)
    report.problems = carry_over(history, standing, snapshot.ticked, now)
    report.proposals = _of_concern(proposals.values(), snapshot.config, history, retired)
    history.offers = {each.id: each.stored() for each in report.proposals}
    for agent in snapshot.config.agents:
        if agent.owner:
            _fold(report, agent)
    report.notices = [each for each in report.notices if each.agent not in retired]
    return report, history


def _drop_outdated(snapshot: AgentSnapshot, history: AgentHistory) -> None:
    """An agent that was not read keeps its findings, as long as its history is the same."""
    kept = snapshot.kept
    if kept is None:
        return
    stored = history.copy()
    stored.memos = by_name(history.memos)  # a memo that has been read is not equal to its stored form
    if kept.history != stored:
        kept.history = None if snapshot.rotated else stored
        kept.findings.clear()
        kept.report = None


def _findings(snapshot: Snapshot, checks: Sequence[Check], history: History, now: float) -> Iterator[Finding]:
    for find, read in checks:
        if read and read not in snapshot.parts:
            continue  # its failure is among the snapshot's problems
        try:
            yield from find(snapshot, history, now)
        except Exception as error:  # noqa: BLE001 (one check's fault must not stop the others, and it is reported)
            yield failed_check(None, find, error)


def _agent_report(
    snapshot: AgentSnapshot, history: AgentHistory, now: float, problems: dict[str, Problem]
) -> AgentReport:
    """A failure joins the `problems`."""
    agent = snapshot.agent
    if snapshot.kept and snapshot.kept.report:
        return snapshot.kept.report
    report = AgentReport(
        agent.name,
        notes_summary(snapshot),
        [layer_summary(agent, layer, snapshot.readings[layer], history, now) for layer in agent.prompt_layers],
        activity_of(agent, snapshot.signs, now) if snapshot.signs else Activity(),
        agent.model,
        agent.effort,
        agent.paused,
        agent.rotate,
        history.done,
        list(history.sizes.values()),
    )
    try:
        turn = dict(turn_parts(snapshot, history, now).most_common())
        report = report._replace(not_sent=not_sent(snapshot, history, now), turn=turn)
    except Exception as error:  # noqa: BLE001 (as above)
        failure = failed_check(agent.name, not_sent, error, "readings")
        problems[failure.id] = failure
        return report
    if snapshot.kept:
        snapshot.kept.report = report
    return report


def _add_unread(
    snapshot: Snapshot, history: History, problems: dict[str, Problem], proposals: dict[str, Proposal]
) -> None:
    """What could not be looked for stands as the last pass left it, unless declined."""
    of_vault = snapshot.problems.keys() - {PROPOSALS}
    read: dict[str | None, set[str]] = {agent.name: of_vault for agent in snapshot.config.agents}
    read[None] = set(snapshot.problems)
    for each in snapshot.agents:
        read[each.agent.name] = {*each.bases, *(of_vault if each.failures is None else snapshot.problems)}
    for problem in history.problems:
        if problem.agent in read and problem.basis not in read[problem.agent]:
            problems.setdefault(problem.id, problem._replace(is_unconfirmed=True))
    # While notes can't be read, nobody knows whether a proposal's text is gone, so its tick waits.
    unreadable = {each.agent.name for each in snapshot.agents if each.notes is None}
    for id_, proposal in history.offers.items():
        is_unread = proposal.agent in read and PROPOSALS not in read[proposal.agent]
        if is_unread or (id_ in snapshot.ticked and proposal.agent in unreadable):
            proposals.setdefault(id_, proposal)
    for id_ in history.all_declined:
        proposals.pop(id_, None)


def _of_concern(findings: Iterable[Standing], config: Config, history: History, retired: set[str]) -> list[Standing]:
    """One agent tracks a shared file, so that one tick answers a loss. It concerns the others too."""
    standing = []
    for each in findings:
        paths = []
        if isinstance(each, Proposal):
            if each.kind == "put_back":
                paths = [each.path]
        elif each.agent and each.code == "durable_lost" and each.subject.startswith(LOSSES):
            paths = [file.path for file in tracking_of(history.agents[each.agent]).files.values() if file.losses]
        others = each.other_agents
        if paths:
            sharers = [agent for agent in config.owners if any(layer.path in paths for layer in agent.context_layers)]
            others = [agent.name for agent in sharers if agent.name != each.agent]
        if each.agent not in retired or not retired.issuperset(others):
            standing.append(each._replace(other_agents=others))
    return standing


def _fold(report: Report, file: Agent) -> None:
    """A further kept file joins its agent, so that a report names only the agents of the config. The ids stay."""
    assert file.owner

    def placed(text: str, lead: str) -> str:
        return text if file.notes in text else lead + text

    for number, problem in enumerate(report.problems):
        if problem.agent == file.name:
            title = placed(problem.title, f"in {file.notes}, ")
            report.problems[number] = problem._replace(agent=file.owner, title=title, stored_id=problem.id)
    for number, notice in enumerate(report.notices):
        if notice.agent == file.name:
            report.notices[number] = Notice(file.owner, placed(notice.message, f"{file.notes}: "), notice.link)
    for number, proposal in enumerate(report.proposals):
        if proposal.agent == file.name:
            others = (file.name, *proposal.other_agents)
            report.proposals[number] = proposal._replace(agent=file.owner, other_agents=others, stored_id=proposal.id)
    agents = {each.name: each for each in report.agents}
    part = agents.pop(file.name, None)
    if part and (owner := agents.get(file.owner)):
        where = f" in {posixpath.basename(file.notes)}"
        cuts = [NotSent(file.label, each.what + where, (each.place or each.what) + where) for each in part.not_sent]
        done = [*owner.done, *(each for each in part.done if each not in owner.done)]
        agents[file.owner] = owner._replace(
            more_notes=[*owner.more_notes, part.notes],
            not_sent=[*owner.not_sent, *cuts],
            done=sorted(done, key=lambda each: -each.at),
        )
    report.agents = list(agents.values())
