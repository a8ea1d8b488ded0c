"""audit, lessons and purge."""

import time
from collections.abc import Sequence

import click

from vaultkeeper.cli import (
    agent_option,
    changing,
    conclude,
    json_option,
    open_vault,
    paint,
    progress,
    say,
    say_json,
    vault_argument,
    warn_of,
)
from vaultkeeper.config.settings import AUDIT_NOTE, REVIEW_NOTE
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import counted, day, excerpt, printable


@click.command()
@click.option("--write", is_flag=True, help=f"Also write it to {AUDIT_NOTE}.")
@json_option
@agent_option
@vault_argument
def audit(vault: str | None, agent: str | None, write: bool, as_json: bool) -> None:
    """Measure what each agent is sent, and find what could go."""
    from vaultkeeper.features.agents.projects import open_or_discover
    from vaultkeeper.features.audit.audit import audit, audit_json, audit_lines, audit_note
    from vaultkeeper.inbox.choices import draw_audit

    opened, troubles = (Vault.open(vault), []) if write else open_or_discover(vault)
    warn_of(troubles)
    with progress("Auditing"):
        found = audit(opened, opened.config.select(agent), time.time())
    if as_json:
        say_json(audit_json(found))
    else:
        say("\n".join(audit_lines(found)))
    warn_of(found.warnings)
    if write:
        with opened.state.lock():
            draw_audit(opened, found.proposals, audit_note(found, day(time.time())))
        click.echo(f"Wrote {AUDIT_NOTE}.", err=as_json)


@click.command()
@json_option
@agent_option
@vault_argument
def lessons(vault: str | None, agent: str | None, as_json: bool) -> int:
    """List each rule as a model patch or a fact.

    The tags #fact, #patch and #patch/MODEL win over a guess.
    """
    from vaultkeeper.features.purge.lessons import read_lessons
    from vaultkeeper.language.credentials import masked
    from vaultkeeper.vault.history import History

    opened = open_vault(vault)
    with progress("Reading the lessons"):
        found = read_lessons(opened, opened.config.select(agent), History.load(opened.state), judge="ask")
    warn_of(found.troubles)
    rows = []
    for file in found.files:
        for lesson in file.lessons:
            passage = lesson.passage
            row = {
                "agent": file.agent.name,
                "id": lesson.id,
                "path": lesson.path,
                "line": passage.line,
                "text": printable(masked(passage.text).replace("\r", "").rstrip()),
                "kind": lesson.kind,
                "source": lesson.source,
                "reason": lesson.reason,
                "model": file.model_of(lesson),
            }
            rows.append(row)
            if not as_json:
                kind = paint(f"{lesson.kind:5}", "yellow" if lesson.kind == "patch" else None)
                place = paint(f"{lesson.path}:{passage.line}", "cyan")
                why = paint(f"({lesson.source}: {lesson.reason})", dim=True)
                click.echo(f"{kind}  {place}  {excerpt(passage.wording, 80)}  {why}")
    if as_json:
        say_json({"version": 1, "lessons": rows, "not_examined": [gap._asdict() for gap in found.gaps.values()]})
    else:
        for gap in found.gaps.values():
            say(gap.message)
        say(f"{counted(len(rows), 'lesson')}, {counted(sum(row['kind'] == 'patch' for row in rows), 'patch')}.")
    return _exit_code(found.unread)


@click.command(epilog="Example: vaultkeeper purge --to claude-opus-6, tick the review, then vaultkeeper purge --apply")
@click.option("--to", "model", metavar="MODEL", default="", help=f"Write {REVIEW_NOTE} for this new model.")
@click.option("--apply", is_flag=True, help="Retire the lessons that are ticked in the review.")
@click.option(
    "--restore", metavar="LESSON", default="", help="Bring one retired lesson back, by its id or by words in it."
)
@agent_option
@vault_argument
def purge(vault: str | None, agent: str | None, model: str, apply: bool, restore: str) -> int:
    """Propose, then retire, the patches for an old model."""
    from vaultkeeper.features.purge.proposals import restore_lesson
    from vaultkeeper.inbox.review import apply_review

    model = " ".join(model.split())
    restore = restore.strip()
    if sum(map(bool, (model, apply, restore))) != 1:
        raise VaultkeeperError("Give one of --to MODEL, --apply and --restore LESSON.")
    opened = open_vault(vault)
    if model:
        return _propose(opened, agent, model)
    if restore:
        with changing(opened, "Restoring the lesson") as locked:
            summary = restore_lesson(locked, opened.config.select(agent), restore)
        conclude(opened, summary)
        return 0
    with changing(opened, "Retiring the lessons") as locked:
        done = apply_review(locked, agent)
    warn_of(done.warnings)
    conclude(opened, done.summary, " `vaultkeeper undo` takes this back." if done.retired else "")
    return _exit_code(done.unread)


def _propose(vault: Vault, agent: str | None, model: str) -> int:
    from vaultkeeper.inbox.review import write_review

    with progress("Reading the lessons"):
        ticks, found, warnings = write_review(vault, vault.config.select(agent), model)
    warn_of(warnings)
    for gap in found.gaps.values():
        say(gap.message)
    if ticks:
        say(f"Wrote {REVIEW_NOTE} with {counted(len(ticks), 'candidate')}, {sum(ticks)} ticked.")
        say("Tick what should go, then tick Apply or run `vaultkeeper purge --apply`.")
    else:
        why = "No rule can be proposed" if warnings or found.unread else "No rule looks like a patch"
        say(f"{why}, so there is nothing to purge. Wrote {REVIEW_NOTE} with 0 candidates.")
        say("Run `vaultkeeper purge --apply` to record the model as reviewed.")
    return _exit_code(found.unread)


def _exit_code(unread: Sequence[str]) -> int:
    warn_of(unread, "error")
    return 3 if unread else 0
