"""The one way from a snapshot to a report. Pure."""

import posixpath
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence

from vaultkeeper.config.settings import Agent, Config
from vaultkeeper.features.activity.checks import activity_of
from vaultkeeper.features.damage.tracking import LOSSES, tracking_of
from vaultkeeper.features.prompt.checks import not_sent, turn_parts
from vaultkeeper.inbox.dismissals import carry_over
from vaultkeeper.keeper.features import Check, failed_check
from vaultkeeper.note.model import Kind
from vaultkeeper.report import (
    Activity,
    AgentReport,
    Finding,
    HistoryEdit,
    NotesSummary,
    Notice,
    NotSent,
    Problem,
    Proposal,
    Report,
    SectionSummary,
    problem_id,
)
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.sources.layer_state import layer_summary
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.vault.state import by_name

PROPOSALS = "proposals"  # the basis of what is found in the vault as a whole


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

    _carry_over(report, snapshot, history, problems, proposals)
    _name_sharers(report, snapshot.config, history)
    for agent in snapshot.config.agents:
        if agent.owner:
            _fold(report, agent)
    return report, history


def _carry_over(
    report: Report, snapshot: Snapshot, history: History, problems: dict[str, Problem], proposals: dict[str, Proposal]
) -> None:
    """What could not be looked for stands as the last pass left it, and the owner's answers hold."""
    is_unread = _unread(snapshot)
    for problem in history.problems:
        if is_unread(problem.agent, problem.basis):
            problems.setdefault(problem.id, problem._replace(is_unconfirmed=True))
    report.problems = carry_over(history, problems.values(), snapshot.ticked, report.at)
    # While notes can't be read, nobody knows whether a proposal's text is gone, so its tick waits.
    unreadable = {each.agent.name for each in snapshot.agents if each.notes is None}
    for id_, proposal in history.offers.items():
        if is_unread(proposal.agent, PROPOSALS) or (id_ in snapshot.ticked and proposal.agent in unreadable):
            proposals.setdefault(id_, proposal)
    declined = {id_ for past in (history, *history.agents.values()) for id_ in past.declined_proposals}
    report.proposals = [each for id_, each in proposals.items() if id_ not in declined]
    history.offers = {each.id: each.stored() for each in report.proposals}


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
            yield failed_check(None, find, error, PROPOSALS)


def _agent_report(
    snapshot: AgentSnapshot, history: AgentHistory, now: float, problems: dict[str, Problem]
) -> AgentReport:
    """A failure joins the `problems`."""
    agent = snapshot.agent
    if snapshot.kept and snapshot.kept.report:
        return snapshot.kept.report
    report = AgentReport(
        agent.name,
        _notes_summary(snapshot),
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


def _unread(snapshot: Snapshot) -> Callable[[str | None, str], bool]:
    """Tells whether the snapshot lacks the part in which something of an agent, or of the vault, would be found."""
    of_vault = snapshot.problems.keys() - {PROPOSALS}
    read: dict[str | None, set[str]] = {agent.name: set(of_vault) for agent in snapshot.config.agents}
    read[None] = set(snapshot.problems)
    for each in snapshot.agents:
        read[each.agent.name] = {*each.bases, *(of_vault if each.failures is None else snapshot.problems)}
    return lambda agent, basis: agent in read and basis not in read[agent]


def _name_sharers(report: Report, config: Config, history: History) -> None:
    """One agent tracks a shared file, so that one tick answers a loss. It concerns the others too."""

    def sharers(finding: Problem | Proposal, paths: Collection[str]) -> list[str]:
        others = [agent for agent in config.owners if agent.name != finding.agent]
        return [agent.name for agent in others if any(layer.path in paths for layer in agent.context_layers)]

    for number, problem in enumerate(report.problems):
        if problem.agent and problem.code == "durable_lost" and problem.subject.startswith(LOSSES):
            files = tracking_of(history.agents[problem.agent]).files.values()
            paths = [file.path for file in files if file.losses]
            report.problems[number] = problem._replace(other_agents=sharers(problem, paths))
    for number, proposal in enumerate(report.proposals):
        if proposal.kind == "put_back":
            report.proposals[number] = proposal._replace(other_agents=sharers(proposal, [proposal.path]))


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


def _notes_summary(snapshot: AgentSnapshot) -> NotesSummary:
    agent = snapshot.agent
    budget = agent.notes_budget
    text = snapshot.readings[agent.notes_layer].text or ""
    sizes: Counter[tuple[str, Kind]] = Counter()
    entries: Counter[tuple[str, Kind]] = Counter()
    if notes := snapshot.notes or snapshot.unsettled_notes:
        text = notes.text
        for section in notes.outline.sections:
            if (own := text[section.start : section.end]).strip():
                sizes[section.name, section.kind] += budget.measure(own)
                entries[section.name, section.kind] += len(section.entries)
    sections = [SectionSummary(*key, size, entries[key]) for key, size in sizes.items()]
    return NotesSummary(agent.notes, budget, budget.measure(text), budget.lines(text), sections, snapshot.rotated)
