"""A report, and a plan, in the terminal.

run, check, accept, undo and dismiss.
"""

import os
import time
from collections.abc import Iterable
from difflib import unified_diff

import click

from vaultkeeper.cli import agent_option, json_option, open_vault, paint, progress, say, say_json, vault_argument, warn
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.inbox.agents import bar
from vaultkeeper.keeper.as_json import report_json
from vaultkeeper.language.credentials import masked
from vaultkeeper.markdown.text import split_lines
from vaultkeeper.note.budget import UNIT_NAMES
from vaultkeeper.note.plan import Change
from vaultkeeper.report import AgentReport, NotesSummary, Proposal, Report, by_weight
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import capitalised, command_line, counted, excerpt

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


@click.command(epilog="Example: vaultkeeper run --dry-run ~/Vault")
@click.option("--dry-run", is_flag=True, help="Show the plan as a diff, and write nothing.")
@click.option("--strict", is_flag=True, help="Exit 1 if there are problems.")
@json_option
@agent_option
@vault_argument
def run(vault: str | None, agent: str | None, dry_run: bool, strict: bool, as_json: bool) -> int:
    """Tag, rotate, check the layers and write the status note."""
    from vaultkeeper.keeper.log import pass_lines, without_text, write_log
    from vaultkeeper.keeper.run import run_pass
    from vaultkeeper.vault.folder import UnwrittenVault

    opened = UnwrittenVault(Vault.open(vault)) if dry_run else Vault.open(vault)
    with progress("Working through the notes"):
        report = run_pass(opened, time.time(), only=agent).report
    if isinstance(opened, UnwrittenVault):
        show_diff(() if as_json else opened.changes)
        show_report(report, "Nothing was written.", "would be rotated", as_json=as_json, place=_as_argument(opened))
    else:
        show_report(report, f"See {opened.config.status_note}.", as_json=as_json, place=_as_argument(opened))
        logged = without_text(report)
        if trouble := write_log(opened.state, pass_lines(logged, logged.open_problems)):
            warn(trouble)
    return report.exit_code(strict=strict)


@click.command()
@json_option
@agent_option
@vault_argument
def check(vault: str | None, agent: str | None, as_json: bool) -> int:
    """Report on the vault as it is, and write nothing in it.

    Exits 1 if there are problems.
    """
    from vaultkeeper.keeper.run import check_vault

    with progress("Working through the notes"):
        report = check_vault(opened := Vault.open(vault), time.time(), only=agent).report
    show_report(report, as_json=as_json, place=_as_argument(opened))
    return report.exit_code(strict=True)


@click.command(epilog="Example: vaultkeeper accept suggested ~/Vault")
@click.option("--dry-run", is_flag=True, help="Show the plan as a diff, and write nothing.")
@agent_option
@click.argument("what")
@vault_argument
def accept(what: str, vault: str | None, agent: str | None, dry_run: bool) -> None:
    """Carry out proposals.

    WHAT is their ids, with commas between them, or the word "suggested". `undo` takes them all back at once.
    """
    from vaultkeeper.keeper.run import accept_proposals
    from vaultkeeper.vault.folder import UnwrittenVault

    opened = UnwrittenVault(open_vault(vault)) if dry_run else open_vault(vault)
    with progress("Working through the notes"):
        operations = accept_proposals(opened, time.time(), what, agent)
    done = "\n".join(f"{each.label}." for each in operations if each.label)
    if isinstance(opened, UnwrittenVault):
        show_diff(opened.changes)
        say("Nothing was written.")
    elif operations:
        say(f"{done}\n`vaultkeeper undo` takes this back." if done else "There was nothing left to do.")
        refresh_status(Vault.open(opened.root), done)
    else:
        say("Nothing is suggested.")


@click.command()
@agent_option
@vault_argument
def undo(vault: str | None, agent: str | None) -> None:
    """Take back the last change.

    What was written since then stays. Repeat it to go further back.
    """
    from vaultkeeper.change.undo import undo
    from vaultkeeper.keeper.features import locking

    opened = open_vault(vault)
    with progress("Undoing"), locking(opened, time.time()) as locked:
        done = undo(locked, agent and opened.config.one(agent).name)
    say(done)
    refresh_status(opened, done)


@click.command(epilog="Example: vaultkeeper dismiss 3fa9c1 --for 30d")
@click.option("--for", "period", metavar="TIME", help="End the dismissal after this long, such as 30d.")
@click.option("--revoke", is_flag=True, help="End a dismissal now, or offer a declined proposal again.")
@click.argument("problem_id", metavar="ID")
@vault_argument
def dismiss(problem_id: str, vault: str | None, period: str | None, revoke: bool) -> None:
    """Quiet one problem until it gets worse, or decline a proposal.

    It stays listed, but no longer fails `check` or causes alerts.
    """
    from vaultkeeper.config import schema
    from vaultkeeper.inbox.dismissals import dismiss

    try:
        until = None if period is None else time.time() + schema.period(period)
    except schema.BadValueError as error:
        raise VaultkeeperError(f"--for {error}.") from None
    opened = open_vault(vault, fall_back=True)
    done = dismiss(opened, problem_id, until, revoke=revoke)
    say(done)
    refresh_status(opened, done)


def _as_argument(vault: Vault) -> str:
    """Empty in the vault's own folder."""
    is_here = os.path.realpath(os.environ.get("VAULTKEEPER_VAULT") or os.curdir) == str(vault.root)
    return "" if is_here else command_line(vault.root)


def refresh_status(vault: Vault, done: str) -> None:
    """After a command that has changed what the status note shows."""
    from vaultkeeper.keeper.log import without_quotes, write_log
    from vaultkeeper.keeper.run import check_vault

    if trouble := write_log(vault.state, [("INFO", without_quotes(done))]):
        warn(trouble)
    if vault.exists(vault.config.status_note):
        check_vault(vault, time.time(), publishes=True)
