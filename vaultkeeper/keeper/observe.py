"""The facts of an agent that a report shows, whether or not anything is wrong.

Folds each further kept file into its agent, so that a report names only the agents of the config. Pure.

The one way to find a problem. Pure.
"""

import posixpath
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from vaultkeeper.config.settings import Agent, Config
from vaultkeeper.features.activity.checks import activity_of
from vaultkeeper.features.damage.tracking import LOSSES, tracking_of
from vaultkeeper.features.prompt.not_sent import not_sent
from vaultkeeper.inbox.dismissals import carry_over
from vaultkeeper.keeper.features import CHECKS, load_check
from vaultkeeper.note.budget import Budget
from vaultkeeper.note.model import Kind
from vaultkeeper.report import (
    Activity,
    AgentReport,
    Finding,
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
from vaultkeeper.wording import unexpected

if TYPE_CHECKING:
    from vaultkeeper.vault.notes import Notes


def agent_report(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> AgentReport:
    agent = snapshot.agent
    return AgentReport(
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


def notes_summary(snapshot: AgentSnapshot) -> NotesSummary:
    agent, notes = snapshot.agent, snapshot.notes or snapshot.unsettled_notes
    text, budget = notes.text if notes else snapshot.readings[agent.notes_layer].text or "", agent.notes_budget
    sections = _sections(notes, budget) if notes else []
    return NotesSummary(agent.notes, budget, budget.measure(text), budget.lines(text), sections, snapshot.rotated)


def _sections(notes: "Notes", budget: Budget) -> list[SectionSummary]:
    sizes: Counter[tuple[str, Kind]] = Counter()
    entries: Counter[tuple[str, Kind]] = Counter()
    for section in notes.outline.sections:
        if (text := notes.text[section.start : section.end]).strip():
            sizes[section.name, section.kind] += budget.measure(text)
            entries[section.name, section.kind] += len(section.entries)
    return [SectionSummary(*key, size, entries[key]) for key, size in sizes.items()]


def fold(report: Report, config: Config) -> Report:
    """Problems and proposals keep their ids."""
    files = {agent.name: agent for agent in config.agents if agent.owner}
    if not files:
        return report
    folded = {each.name: each for each in report.agents if each.name not in files}
    for each in report.agents:
        if (file := files.get(each.name)) and file.owner in folded:
            folded[file.owner] = _agent(folded[file.owner], each, file)
    return replace(
        report,
        problems=[_problem(e, files[e.agent]) if e.agent in files else e for e in report.problems],
        notices=[_notice(e, files[e.agent]) if e.agent in files else e for e in report.notices],
        proposals=[_proposal(e, files[e.agent]) if e.agent in files else e for e in report.proposals],
        agents=[*folded.values()],
    )


def _agent(owner: AgentReport, part: AgentReport, file: Agent) -> AgentReport:
    where = f" in {posixpath.basename(file.notes)}"
    not_sent = [NotSent(file.label, each.what + where, (each.place or each.what) + where) for each in part.not_sent]
    return owner._replace(
        more_notes=[*owner.more_notes, part.notes],
        not_sent=[*owner.not_sent, *not_sent],
        done=sorted([*owner.done, *(e for e in part.done if e not in owner.done)], key=lambda done: -done.at),
    )


def _problem(problem: Problem, file: Agent) -> Problem:
    title = problem.title if file.notes in problem.title else f"in {file.notes}, {problem.title}"
    return problem._replace(agent=file.owner, title=title, stored_id=problem.id)


def _notice(notice: Notice, file: Agent) -> Notice:
    message = notice.message if file.notes in notice.message else f"{file.notes}: {notice.message}"
    return notice._replace(agent=file.owner or "", message=message)


def _proposal(proposal: Proposal, file: Agent) -> Proposal:
    return proposal._replace(agent=file.owner, other_agents=(file.name, *proposal.other_agents), stored_id=proposal.id)


_PROPOSALS = "proposals"  # the basis of what the modules in `proposals` find


def observe(snapshot: Snapshot, history: History, now: float) -> tuple[Report, History]:
    history = history.copy()
    findings: list[Finding] = [p._replace(basis=basis) for basis, found in snapshot.problems.items() for p in found]
    observed = [_observed(each, history.of(each.agent), now) for each in snapshot.agents]
    findings += [finding for found, _ in observed for finding in found]
    findings += _findings_with_proposals(snapshot, history, now)
    report = Report(now, notices=[*dict.fromkeys(each for each in findings if isinstance(each, Notice))])
    report.agents = [agent for _, agent in observed]
    for each in snapshot.agents:
        past = history.of(each.agent)
        past.events = [event for event in past.events if event.until > now]
        report.notices += [each.notice(event.message, event.link) for event in reversed(past.events)]
    problems, is_unread = {each.id: each for each in findings if isinstance(each, Problem)}, _unread(snapshot)
    for last in (last for last in history.problems if is_unread(last.agent, last.basis)):
        problems.setdefault(last.id, last._replace(is_unconfirmed=True))
    report.problems = carry_over(history, problems.values(), snapshot.ticked, now)
    proposals = {each.id: each for each in findings if isinstance(each, Proposal)}
    unseen = {id_: each for id_, each in history.offers.items() if is_unread(each.agent, _PROPOSALS)}
    proposals |= {id_: each for id_, each in unseen.items() if id_ not in proposals}
    declined = {id_ for past in (history, *history.agents.values()) for id_ in past.declined_proposals}
    report.proposals = [each for id_, each in proposals.items() if id_ not in declined]
    history.offers = {each.id: each.stored() for each in report.proposals}
    _name_sharers(report, snapshot.config, history)
    return fold(report, snapshot.config), history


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


def _unread(snapshot: Snapshot) -> Callable[[str | None, str], bool]:
    """Tells whether the snapshot lacks the part in which something of an agent, or of the vault, would be found."""
    read: dict[str | None, set[str]] = {agent.name: set() for agent in snapshot.config.agents}
    read[None] = set(snapshot.problems)
    bases = {basis for basis, _ in CHECKS}
    for each in snapshot.agents:
        parts = {basis for basis in bases if getattr(each, basis) is not None}
        read[each.agent.name] = parts | ({_PROPOSALS} & snapshot.problems.keys() if "failures" in parts else set())
    others = snapshot.problems.keys() - {_PROPOSALS}
    return lambda agent, basis: agent in read and basis not in read[agent] and basis not in others


def _findings_with_proposals(snapshot: Snapshot, history: History, now: float) -> Iterator[Finding]:
    for check in snapshot.checks:
        try:
            for finding in check(snapshot, history, now):
                yield finding._replace(basis=_PROPOSALS) if isinstance(finding, Problem) else finding
        except Exception as error:  # noqa: BLE001 (as below)
            yield _failed_check(None, check.__module__, error, _PROPOSALS)


def _observed(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> tuple[Sequence[Finding], AgentReport]:
    """An agent that was not read keeps its findings. A problem is looked for again, as it may name an age."""
    kept = snapshot.kept
    if kept and kept.report and kept.history == history:
        return kept.findings, kept.report
    before = history.copy()
    findings = list(_findings(snapshot, history, now))
    notes = tracking_of(history).files.get("notes")
    if notes and notes.losses:  # that they were emptied is said once, as a loss
        emptied = problem_id("layer", snapshot.agent.name, "notes")
        findings = [each for each in findings if not isinstance(each, Problem) or each.id != emptied]
    report = agent_report(snapshot, history, now)
    try:
        report = report._replace(not_sent=not_sent(snapshot, history, now))
    except Exception as error:  # noqa: BLE001 (as below)
        findings.append(_failed_check(snapshot.agent.name, "not_sent", error, "readings"))
    has_problem = any(isinstance(each, Problem) for each in findings)
    # The histories are compared as they are stored, where a tuple is a list.
    if kept and not has_problem and not snapshot.rotated and by_name(history) == by_name(before):
        kept.history = before
        kept.findings = findings
        kept.report = report
    return findings, report


def _findings(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    for basis, name in CHECKS:
        try:
            for finding in () if getattr(snapshot, basis) is None else load_check(name)(snapshot, history, now):
                yield finding._replace(basis=basis) if isinstance(finding, Problem) else finding
        except Exception as error:  # noqa: BLE001 (one check's fault must not stop the others, and it is reported)
            yield _failed_check(snapshot.agent.name, name, error, basis)


def _failed_check(agent: str | None, name: str, error: Exception, basis: str) -> Problem:
    advice = f"vaultkeeper failed in {name} with {unexpected(error)}. Nothing is lost. Please report this."
    return Problem("notes", "error", agent, name, "a check could not be made", advice, basis=basis)
