"""run, check, tidy, accept, undo and dismiss, and how the terminal shows a report and a plan."""

import os
import re
import time
from collections.abc import Iterable
from typing import Any, TextIO

import click

from vaultkeeper.cli import (
    agent_option,
    changing,
    conclude,
    json_option,
    one_agent_option,
    open_vault,
    paint,
    progress,
    say,
    say_json,
    vault_argument,
    warn,
    warn_of,
)
from vaultkeeper.config.settings import Agent
from vaultkeeper.errors import SourceError, VaultkeeperError
from vaultkeeper.inbox.agents import bar
from vaultkeeper.keeper.as_json import report_json
from vaultkeeper.language.credentials import masked
from vaultkeeper.markdown.text import digest, split_lines
from vaultkeeper.note.budget import UNIT_NAMES
from vaultkeeper.note.plan import Change
from vaultkeeper.report import GROUPS, AgentReport, NotesSummary, Notice, Proposal, Report, by_weight
from vaultkeeper.snapshot import AgentSnapshot
from vaultkeeper.vault.folder import UnwrittenVault, Vault
from vaultkeeper.wording import WEEK, capitalised, command_line, counted, excerpt, listed

_dry_run_option = click.option("--dry-run", is_flag=True, help="Show the plan as a diff, and write nothing.")

_MOST_NOTICES = 3
_MOST_PROPOSALS = 6
_LARGE_TURN = 40_000  # Claude Code warns of one file of this size
_LONGEST_LABEL = 400
_LARGEST_DIFF = 500_000
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command(epilog="Example: vaultkeeper run --dry-run ~/Vault")
@_dry_run_option
@click.option("--strict", is_flag=True, help="Exit 1 if there are problems.")
@json_option
@agent_option
@vault_argument
def run(vault: str | None, agent: str | None, dry_run: bool, strict: bool, as_json: bool) -> int:
    """Tag, rotate, check the layers and write the status note."""
    from vaultkeeper.keeper.log import pass_lines, without_text, write_log
    from vaultkeeper.keeper.run import run_pass

    opened = UnwrittenVault(Vault.open(vault)) if dry_run else Vault.open(vault)
    with progress():
        report = run_pass(opened, time.time(), only=agent).report
    if as_json:
        _show_json(report)
    elif isinstance(opened, UnwrittenVault):
        _show_diff(opened.changes)
        show_agents(report, "would be rotated")
        _show_findings(opened, report, "Nothing was written.")
    else:
        show_agents(report)
        _show_findings(opened, report, f"See {opened.config.status_note}.")
    if not dry_run:
        logged = without_text(report)
        warn_of([write_log(opened.state, pass_lines(logged, logged.open_problems))])
    return report.exit_code(strict=strict)


@click.command()
@json_option
@agent_option
@vault_argument
def check(vault: str | None, agent: str | None, as_json: bool) -> int:
    """Report on the vault as it is, and write nothing in it.

    With no config, it reports on what `init` would find. Exits 1 if there are problems.
    """
    from vaultkeeper.features.agents.projects import FoundVault, by_project, open_or_discover, projects_of
    from vaultkeeper.keeper.run import check_vault

    with progress():
        opened, troubles = open_or_discover(vault)
        report, _, snapshots = check_vault(opened, time.time(), only=agent)
    warn_of(troubles)
    projects = projects_of(opened, report)
    is_found = isinstance(opened, FoundVault)
    if as_json:
        if is_found and len(projects) > 1:
            report = by_project(report, projects)
        report.notices += [Notice(opened.root.name, each) for each in troubles]
        _show_json(report)
    elif len(projects) > 1:
        _show_projects(report, projects)
        if is_found:
            show_problems(report.about({None}))
            say("`vaultkeeper check FOLDER` says more of one project.")
        else:
            _show_findings(opened, report, "")
    else:
        pointer = ""
        if is_found:
            report.proposals = []  # none can be accepted without a config
            pointer = "Nothing was written. `vaultkeeper init` sets up rotation and tidying."
        if projects or len(report.agents) == 1 or opened.exists(".git"):
            _show_loaded(snapshots.values())
        show_agents(report)
        _show_findings(opened, report, pointer)
    return report.exit_code(strict=True)


def _show_projects(report: Report, projects: dict[str, list[AgentReport]]) -> None:
    """A row for each, with its worst agent."""
    width = max(map(len, projects))
    for folder, (agent, *_) in projects.items():
        state = "OK, but large" if agent.turn_chars > _LARGE_TURN else "OK"
        if problems := report.about({agent.name}).open_problems:
            path = problems[0].link or agent.notes.path
            state = problems[0].title
            if agent.not_sent:
                state = f"{path} is cut"
            elif path not in state:
                state = f"{path}: {state}"
        state = re.sub(rf"(?<!\S){re.escape(folder)}/", "", state)
        say(f"{folder:{width}}  {agent.turn_chars:9,} characters a turn  {state}")


def _show_loaded(snapshots: Iterable[AgentSnapshot]) -> None:
    """Each file once, though a subagent is sent it too."""
    lines = []
    for snapshot in snapshots:
        if loader := snapshot.agent.runtime:
            for file in snapshot.loaded:
                start, end = file.dropped
                cut = f" ({end - start:,} more are cut)" if start < end else ""
                lines.append(f"{loader.name:12} loads {file.chars:9,} characters of {file.path}{cut}")
    for line in dict.fromkeys(lines):
        say(line)


@click.command(epilog="Example: vaultkeeper tidy --ask | llm | vaultkeeper tidy --answer -")
@click.option("--ask", is_flag=True, help="Print the question for a model.")
@click.option("--answer", type=click.File(encoding="utf-8", errors="replace"), help="Read its answer; - is stdin.")
@one_agent_option
@vault_argument
def tidy(vault: str | None, agent: str | None, ask: bool, answer: TextIO | None) -> None:
    """Let a model choose what leaves the prompt.

    With neither option, the `judge` is asked. The answer becomes proposals, which `accept chosen` carries out.
    """
    from vaultkeeper.features.tidy import asking
    from vaultkeeper.keeper.run import check_vault

    if ask and answer:
        raise VaultkeeperError("Use --ask first, and --answer in a second call.")
    opened = open_vault(vault)
    owner = opened.config.one(agent)
    text = answer.read() if answer else ""  # in a pipe, the question is stored only by then
    name = f"questions/{digest(owner.name)}"
    opened.state.prune("questions/*", WEEK)
    stored = opened.state.read(name)
    questions = [asking.Question(*each) for each in stored.get("questions", ())]
    answers = stored.get("answers", [])
    if answer and not questions:
        raise VaultkeeperError("No question was asked in the last week. Run `vaultkeeper tidy --ask` first.")
    if not answer and not (ask and 0 < len(answers) < len(questions)):
        with progress():
            snapshots = check_vault(opened, time.time()).snapshots
        with changing(opened, "Reading the notes") as locked:
            questions = asking.new_questions(locked, [snapshots[each.name] for each in owner.kept])
        answers = []
    if ask:
        opened.state.write(name, {"questions": questions, "answers": answers, "part": len(answers)})
        click.echo(questions[len(answers)].text)
        return
    try:
        if answer:
            answers[stored["part"] :] = [text]
        else:
            with progress("Asking the judge"):
                answers = [asking.ask_judge(opened, owner, each) for each in questions]
        _keep_choice(opened, owner, moves=asking.moves_of(questions, answers), trouble="")
    except SourceError as error:
        _keep_choice(opened, owner, trouble=str(error))
        raise VaultkeeperError(f"The model gave no usable answer: {error}. Nothing was changed. Ask again.") from None
    if answer:
        opened.state.write(name, stored)
    if len(answers) < len(questions):
        say(f"That was question {len(answers)} of {len(questions)}. `vaultkeeper tidy --ask` prints the next.")


def _keep_choice(vault: Vault, agent: Agent, **news: Any) -> None:
    from vaultkeeper.features.tidy.asking import BEFORE_RULING, MEMO, Chosen
    from vaultkeeper.keeper.run import check_vault

    with changing(vault, "Keeping the answer") as locked:
        past = locked.history.of(agent)
        past.keep_memo(MEMO, past.memo(MEMO, Chosen)._replace(**news))
    publishes = vault.exists(vault.config.status_note)
    with progress():
        report = check_vault(vault, time.time(), only=agent.name, publishes=publishes).report
    if news["trouble"]:
        return
    if lines := [f"chosen: {each.label} [{each.id}]" for each in report.proposals if each.chosen]:
        say("\n".join(lines).replace(BEFORE_RULING + '"', '\n  "'))
        say("`vaultkeeper accept chosen` carries this out; with --dry-run it shows the diff.")
    else:
        say("Nothing is chosen: the answer covers no whole passage that may move and is still there.")


@click.command(epilog="Example: vaultkeeper accept suggested ~/Vault")
@_dry_run_option
@agent_option
@click.argument("what")
@vault_argument
def accept(what: str, vault: str | None, agent: str | None, dry_run: bool) -> None:
    """Carry out proposals.

    WHAT is their ids, with commas between them, "suggested", or "chosen". `undo` takes them all back at once.
    """
    from vaultkeeper.keeper.run import accept_proposals

    opened = UnwrittenVault(open_vault(vault)) if dry_run else open_vault(vault)
    with progress():
        operations = accept_proposals(opened, time.time(), what, agent)
    done = "\n".join(f"{step}." for each in operations for step in each.steps or [each.label] if step)
    if isinstance(opened, UnwrittenVault):
        _show_diff(opened.changes)
        say("Nothing was written.")
    elif done:
        conclude(Vault.open(opened.root), done, "\n`vaultkeeper undo` takes this back.")
    elif operations:
        conclude(Vault.open(opened.root), "There was nothing left to do.")
    else:
        say(f"Nothing is {what}.")


@click.command()
@agent_option
@vault_argument
def undo(vault: str | None, agent: str | None) -> None:
    """Take back the last change.

    What was written since then stays. Repeat it to go further back.
    """
    from vaultkeeper.change.undo import undo

    opened = open_vault(vault)
    with changing(opened, "Undoing") as locked:
        done = undo(locked, agent and opened.config.one(agent).name)
    conclude(opened, done)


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
    conclude(opened, dismiss(opened, problem_id, until, revoke=revoke))


def _show_json(report: Report) -> None:
    say_json(report_json(report))
    show_problems(report)


def show_problems(report: Report) -> None:
    for problem in report.open_problems:
        warn(f"{problem.message} [{problem.id}]", problem.severity)


def show_agents(report: Report, moved: str = "rotated") -> None:
    width = max(len(agent.name) for agent in report.agents)
    for agent in report.agents:
        facts = [_size(agent.notes, moved), *(layer.fault for layer in agent.layers if layer.state != "ok")]
        if len(agent.turn) > len(agent.layers) + len(agent.more_notes):  # its runtime loads more than the config names
            facts.append(f"{agent.turn_chars:,} characters a turn")
        if agent.paused:
            facts.append("paused")
        elif agent.activity.state != "unknown":
            facts.append(agent.activity.state)
        say(f"{capitalised(agent.name):{width}}  {bar(agent.notes, 16)}  {', '.join(facts)}")
        for notes in agent.more_notes:
            say(f"{'':{width}}  {bar(notes, 16)}  {notes.path}: {_size(notes, moved)}")
    for agent in report.agents:
        if agent.not_sent:
            click.echo(paint(f"{agent.not_sent_headline}.", "yellow"))


def show_proposal(proposal: Proposal, *, names_agent: bool) -> None:
    label = proposal.label
    whose = capitalised(proposal.agent or "")
    if names_agent and whose not in label:
        label = f"{whose}: {label}"
    say(f"{proposal.group or 'proposal'}: {excerpt(label, _LONGEST_LABEL)} [{proposal.id}]")


def _show_findings(vault: Vault, report: Report, pointer: str) -> None:
    """Of the proposals, lost text comes first, then what one command settles."""
    show_problems(report)
    is_here = os.path.realpath(os.environ.get("VAULTKEEPER_VAULT") or os.curdir) == str(vault.root)
    place = "" if is_here else f" {command_line(vault.root)}"
    proposals = sorted(by_weight(report.proposals), key=lambda each: (each.kind != "put_back", not each.group))
    for each in proposals[:_MOST_PROPOSALS]:
        show_proposal(each, names_agent=bool(report.agents[1:]))
    if unseen := len(proposals[_MOST_PROPOSALS:]):
        pages = {each.page or "the status note" for each in proposals[_MOST_PROPOSALS:]}
        say(f"{counted(unseen, 'more proposal')}: see {listed(sorted(pages))}, or --json.")
    for group in GROUPS:
        if number := sum(each.group == group for each in proposals):
            say(f"To carry out the {number:,} {group}: vaultkeeper accept {group}{place}")
    if other := next((each for each in proposals[:_MOST_PROPOSALS] if not each.group), None):
        say(f"To carry out a proposal: vaultkeeper accept {other.id}{place} (`dismiss` declines it)")
    _show_verdict(report, pointer)


def _show_verdict(report: Report, pointer: str) -> None:
    for notice in report.notices[:_MOST_NOTICES]:
        click.echo(paint(f"notice: {capitalised(notice.agent)}: {notice.message}", dim=True))
    for problem in report.problems:
        if problem.dismissed:
            click.echo(paint(f"dismissed: {problem.headline}. [{problem.id}]", dim=True))
    if report.open_problems:
        verdict = paint(f"{counted(len(report.open_problems), 'problem')}.", "red", bold=True)
    elif any(agent.not_sent for agent in report.agents):
        verdict = paint("Not all is sent.", "yellow", bold=True)
    else:
        verdict = paint("OK.", "green", bold=True)
    if unseen := len(report.notices[_MOST_NOTICES:]):
        verdict += f" {counted(unseen, 'more notice')}."
    click.echo(f"{verdict} {pointer}".rstrip())


def _size(notes: NotesSummary, moved: str) -> str:
    size = f"{notes.size:,} of {notes.budget.size:,} {UNIT_NAMES[notes.budget.unit]}"
    if notes.rotated:
        size += f", {counted(notes.rotated, 'entry')} {moved}"
    return size


def _diff(change: Change) -> list[str]:
    from difflib import unified_diff

    before = change.before or ""
    names = "/dev/null" if change.before is None else change.path, change.path
    if len(before) < _LARGEST_DIFF:
        return list(unified_diff(split_lines(masked(before)), split_lines(masked(change.after)), *names, n=2))
    # Comparing lines can take minutes at this size, and the plan knows its edits.
    lines = [f"--- {names[0]}", f"+++ {names[1]}"]
    for edit in sorted(change.edits):
        lines += ["@@", *(f"-{line}" for line in split_lines(masked(before[edit.start : edit.end], before)))]
        lines += [f"+{line}" for line in split_lines(masked(edit.text))]
    return lines


def _show_diff(changes: Iterable[Change]) -> None:
    for change in changes:
        with progress("Comparing"):
            lines = _diff(change)
        for line in lines:
            click.echo(paint(line.rstrip("\r\n"), _DIFF_COLOURS.get(line[0])))
