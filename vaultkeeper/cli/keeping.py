"""run, check, accept, undo and dismiss."""

import os
import time

import click

from vaultkeeper.cli.opening import open_vault
from vaultkeeper.cli.options import agent_option, json_option, vault_argument
from vaultkeeper.cli.output import progress, say, warn
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.shell import command_line


@click.command(epilog="Example: vaultkeeper run --dry-run ~/Vault")
@click.option("--dry-run", is_flag=True, help="Show the plan as a diff, and write nothing.")
@click.option("--strict", is_flag=True, help="Exit 1 if there are problems.")
@json_option
@agent_option
@vault_argument
def run(vault: str | None, agent: str | None, dry_run: bool, strict: bool, as_json: bool) -> int:
    """Tag, rotate, check the layers and write the status note."""
    from vaultkeeper.cli.report_output import show_diff, show_report
    from vaultkeeper.keeper.log import pass_lines, write_log
    from vaultkeeper.keeper.run import run_pass
    from vaultkeeper.report.without_text import without_text
    from vaultkeeper.vault.unwritten import UnwrittenVault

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
    from vaultkeeper.cli.report_output import show_report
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
    from vaultkeeper.cli.report_output import show_diff
    from vaultkeeper.keeper.run import accept_proposals
    from vaultkeeper.vault.unwritten import UnwrittenVault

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
    from vaultkeeper.keeper.changes.undo import undo
    from vaultkeeper.keeper.locked import locking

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
    from vaultkeeper.keeper.dismissal import dismiss
    from vaultkeeper.vault.config import values

    try:
        until = None if period is None else time.time() + values.period(period)
    except values.BadValueError as error:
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
    from vaultkeeper.keeper.log import write_log
    from vaultkeeper.keeper.run import check_vault
    from vaultkeeper.report.without_text import without_quotes

    if trouble := write_log(vault.state, [("INFO", without_quotes(done))]):
        warn(trouble)
    if vault.exists(vault.config.status_note):
        check_vault(vault, time.time(), publishes=True)
