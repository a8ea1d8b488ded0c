"""A report, and a plan, in the terminal."""

from collections.abc import Iterable
from difflib import unified_diff

import click

from vaultkeeper.cli.output import paint, say, say_json, warn
from vaultkeeper.credentials import masked
from vaultkeeper.markdown.text import split_lines
from vaultkeeper.memory.budget import UNIT_NAMES
from vaultkeeper.memory.plan import Change
from vaultkeeper.report.as_json import report_json
from vaultkeeper.report.gauges import bar
from vaultkeeper.report.model import AgentReport, NotesSummary, Proposal, Report, by_weight
from vaultkeeper.wording import capitalised, counted, excerpt

_MOST_NOTICES = 3
_MOST_PROPOSALS = 6
_LONGEST_LABEL = 400
_LARGEST_DIFF = 500_000
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def show_report(report: Report, pointer: str = "", moved: str = "rotated", *, as_json: bool, place: str) -> None:
    """`place` is the vault as a command's last argument, where it needs one."""
    if as_json:
        say_json(report_json(report))
        show_problems(report)
    else:
        show_agents(report, moved)
        show_problems(report)
        _show_proposals(report, place)
        _show_verdict(report, pointer)


def show_problems(report: Report) -> None:
    for problem in report.open_problems:
        warn(f"{problem.message} [{problem.id}]", problem.severity)


def show_agents(report: Report, moved: str = "rotated") -> None:
    width = max(len(agent.name) for agent in report.agents)
    for agent in report.agents:
        say(f"{capitalised(agent.name):{width}}  {bar(agent.notes, 16)}  {_facts(agent, moved)}")
        for notes in agent.more_notes:
            say(f"{'':{width}}  {bar(notes, 16)}  {notes.path}: {', '.join(_sizes(notes, moved))}")
    for agent in (agent for agent in report.agents if agent.not_sent):
        click.echo(paint(f"{agent.not_sent_headline}.", "yellow"))


def show_proposal(proposal: Proposal, *, names_agent: bool) -> None:
    whose = capitalised(proposal.agent or "") if names_agent else ""
    label = f"{whose}: {proposal.label}" if whose not in proposal.label else proposal.label
    say(f"{'suggested' if proposal.suggested else 'proposal'}: {excerpt(label, _LONGEST_LABEL)} [{proposal.id}]")


def _show_proposals(report: Report, place: str) -> None:
    """Lost text comes first, then what one command settles."""
    proposals = sorted(by_weight(report.proposals), key=lambda each: (each.kind != "put_back", not each.suggested))
    for each in proposals[:_MOST_PROPOSALS]:
        show_proposal(each, names_agent=bool(report.agents[1:]))
    if unseen := len(proposals[_MOST_PROPOSALS:]):
        say(f"{counted(unseen, 'more proposal')}: see the status note, or --json.")
    if suggested := sum(each.suggested for each in proposals):
        say(f"To carry out the {suggested:,} suggested: {f'vaultkeeper accept suggested {place}'.strip()}")
    if other := next((each for each in proposals[:_MOST_PROPOSALS] if not each.suggested), None):
        say(f"To carry out a proposal: {f'vaultkeeper accept {other.id} {place}'.strip()} (`dismiss` declines it)")


def _show_verdict(report: Report, pointer: str) -> None:
    for notice in report.notices[:_MOST_NOTICES]:
        click.echo(paint(f"notice: {capitalised(notice.agent)}: {notice.message}", dim=True))
    for problem in report.problems:
        if problem.dismissed:
            click.echo(paint(f"dismissed: {problem.headline}. [{problem.id}]", dim=True))
    count, unseen = len(report.open_problems), len(report.notices[_MOST_NOTICES:])
    calm = ("Not all is sent.", "yellow") if any(agent.not_sent for agent in report.agents) else ("OK.", "green")
    verdict = paint(*((f"{counted(count, 'problem')}.", "red") if count else calm), bold=True)
    click.echo(" ".join(filter(None, [verdict, f"{counted(unseen, 'more notice')}." if unseen else "", pointer])))


def show_diff(changes: Iterable[Change]) -> None:
    for change in changes:
        for line in _diff(change):
            click.echo(paint(line.rstrip("\r\n"), _DIFF_COLOURS.get(line[0])))


def _sizes(notes: NotesSummary, moved: str) -> list[str]:
    size = f"{notes.size:,} of {notes.budget.size:,} {UNIT_NAMES[notes.budget.unit]}"
    return [size, f"{counted(notes.rotated, 'entry')} {moved}"] if notes.rotated else [size]


def _facts(agent: AgentReport, moved: str) -> str:
    facts = _sizes(agent.notes, moved)
    facts += [layer.fault for layer in agent.layers if layer.state != "ok"]
    facts += ["paused"] if agent.paused else [agent.activity.state] if agent.activity.state != "unknown" else []
    return ", ".join(facts)


def _diff(change: Change) -> Iterable[str]:
    before = change.before or ""
    names = ("/dev/null" if change.before is None else change.path, change.path)
    if len(before) < _LARGEST_DIFF:
        return unified_diff(split_lines(masked(before)), split_lines(masked(change.after)), *names, n=2)
    # Comparing lines can take minutes at this size, and the plan knows its edits.
    lines = [f"--- {names[0]}", f"+++ {names[1]}"]
    for edit in sorted(change.edits):
        lines += ["@@", *(f"-{line}" for line in split_lines(masked(before[edit.start : edit.end], before)))]
        lines += [f"+{line}" for line in split_lines(masked(edit.text))]
    return lines
