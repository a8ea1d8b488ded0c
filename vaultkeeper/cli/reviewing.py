"""audit, lessons and purge."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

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
from vaultkeeper.wording import capitalised, counted, day, excerpt

if TYPE_CHECKING:
    from vaultkeeper.features.purge.lessons import Lesson


@click.command()
@click.option("--write", is_flag=True, help=f"Also write it to {AUDIT_NOTE}.")
@json_option
@agent_option
@vault_argument
def audit(vault: str | None, agent: str | None, write: bool, as_json: bool) -> None:
    """Measure what each agent is sent, and find what could go."""
    from vaultkeeper.features.audit.audit import audit, audit_json, audit_lines, write_audit

    opened = Vault.open(vault)
    with progress("Auditing"):
        found = audit(opened, opened.config.select(agent), time.time())
    if as_json:
        say_json(audit_json(found))
    else:
        say("\n".join(audit_lines(found)))
    warn_of(found.warnings)
    if write:
        write_audit(opened, found, day(time.time()))
        click.echo(f"Wrote {AUDIT_NOTE}.", err=as_json)


@click.command()
@json_option
@agent_option
@vault_argument
def lessons(vault: str | None, agent: str | None, as_json: bool) -> int:
    """List each rule as a model patch or a fact.

    The tags #fact, #patch and #patch/MODEL win over a guess.
    """
    from vaultkeeper.features.purge.reading import Coverage, lesson_json, read_lessons
    from vaultkeeper.vault.history import History

    opened = open_vault(vault)
    history = History.load(opened.state)
    rows = []
    unread = []
    gaps: dict[str, Coverage] = {}
    for each in opened.config.select(agent):
        with progress(f"Reading the lessons of {capitalised(each.name)}"):
            found = read_lessons(opened, each, history, judged=True)
        warn_of(found.troubles)
        unread += found.unread
        gaps |= {gap.path: gap for gap in found.gaps}
        rows += [lesson_json(each.name, lesson, history.of(each)) for lesson in found.lessons]
        if not as_json:
            _show_lessons(found.lessons)
    if as_json:
        say_json({"version": 1, "lessons": rows, "not_examined": [gap._asdict() for gap in gaps.values()]})
    else:
        for gap in gaps.values():
            say(gap.message)
        say(f"{counted(len(rows), 'lesson')}, {counted(sum(row['kind'] == 'patch' for row in rows), 'patch')}.")
    return _exit_code(unread)


def _show_lessons(lessons: Sequence["Lesson"]) -> None:
    for lesson in lessons:
        kind = paint(f"{lesson.kind:5}", "yellow" if lesson.kind == "patch" else None)
        place = paint(f"{lesson.path}:{lesson.line}", "cyan")
        why = paint(f"({lesson.source}: {lesson.reason})", dim=True)
        click.echo(f"{kind}  {place}  {excerpt(lesson.part.wording, 80)}  {why}")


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
    model = " ".join(model.split())
    restore = restore.strip()
    if sum(map(bool, (model, apply, restore))) != 1:
        raise VaultkeeperError("Give one of --to MODEL, --apply and --restore LESSON.")
    opened = open_vault(vault)
    if model:
        return _propose(opened, agent, model)
    if apply:
        return _apply(opened, agent)
    return _restore(opened, agent, restore)


def _propose(vault: Vault, agent: str | None, model: str) -> int:
    from vaultkeeper.features.purge.review import write_review

    with progress("Reading the lessons"):
        review = write_review(vault, vault.config.select(agent), model, time.time())
    warn_of(review.warnings)
    for message in review.not_examined:
        say(message)
    if review.questions:
        ticked = sum(question.ticked for question in review.questions)
        say(f"Wrote {REVIEW_NOTE} with {counted(len(review.questions), 'candidate')}, {ticked} ticked.")
        say("Tick what should go, then run `vaultkeeper purge --apply`.")
    else:
        why = "No rule can be proposed" if review.warnings or review.unread else "No rule looks like a patch"
        say(f"{why}, so there is nothing to purge. Wrote {REVIEW_NOTE} with 0 candidates.")
        say("Run `vaultkeeper purge --apply` to record the model as reviewed.")
    return _exit_code(review.unread)


def _apply(vault: Vault, agent: str | None) -> int:
    from vaultkeeper.features.purge.applying import apply_review

    with changing(vault, "Retiring the lessons") as locked:
        done = apply_review(locked, agent)
    warn_of(done.warnings)
    conclude(vault, done.summary, " `vaultkeeper undo` takes this back." if done.retired else "")
    return _exit_code(done.unread)


def _restore(vault: Vault, agent: str | None, lesson: str) -> int:
    from vaultkeeper.features.purge.retiring import restore_lesson

    with changing(vault, "Restoring the lesson") as locked:
        done = restore_lesson(locked, vault.config.select(agent), lesson)
    conclude(vault, done)
    return 0


def _exit_code(unread: Sequence[str]) -> int:
    warn_of(unread, "error")
    return 3 if unread else 0
