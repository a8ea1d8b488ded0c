"""Returning lost text to a file. It goes by way of the last good note, so that `undo` has a place to take it to."""

from collections.abc import Collection, Sequence
from functools import partial

from vaultkeeper.keeper.changes.operation import Operation
from vaultkeeper.keeper.changes.stale_saves import StaleSaves
from vaultkeeper.keeper.locked import Locked
from vaultkeeper.keeper.operations.archiving import to_archive
from vaultkeeper.keeper.tracking import keep_tracking, tracked_name, tracking_of
from vaultkeeper.markdown.escape import own_frontmatter
from vaultkeeper.markdown.frontmatter import Markers, body_start, marker_edits, marker_key, read_markers
from vaultkeeper.markdown.text import body, ended, padding, text_lines
from vaultkeeper.memory.archive import source_link
from vaultkeeper.memory.damage.putting_back import put_back_edits
from vaultkeeper.memory.loss import Gone, has_lines
from vaultkeeper.memory.own_syntax import LAST_GOOD_INTRO
from vaultkeeper.memory.plan import Change, Edit, Plan, Transfer, adding, appending, removing
from vaultkeeper.vault import journal
from vaultkeeper.vault.config.settings import Agent
from vaultkeeper.wording import counted


def plan_put_back(locked: Locked, agent: Agent, layer: str, texts: Collection[str]) -> Operation:
    """A passage that had taken the place of one of these `texts` goes to the archive."""
    file = tracking_of(locked.history.of(agent)).files[layer]
    losses, before = [each for each in file.losses if each.text in texts], locked.vault.read_if_present(file.path)
    if losses and not (before or "").strip() and body(file.whole).strip():
        return _writing_whole(locked, agent, file.path, before, file.whole)
    edits, returned, replaced = put_back_edits(before or "", losses)
    if not returned:
        return Operation("put_back")
    edits += _returning_markers(before or "", file.whole, losses) if layer == "notes" else []
    change = Change(file.path, before, tuple(edits))
    label = f"Put back {counted(len(returned), 'passage')} in {file.path}"
    operation = _from_last_good(locked, agent, change, "".join(map(ended, returned)), label)
    if not replaced:
        return operation
    archive, transfers = to_archive(locked, agent, f"{losses[0].section}, taken back", replaced, file.path)
    plan = operation.plan
    return operation._replace(plan=Plan((archive, *plan.changes), (*transfers, *plan.transfers)))


def journalled_text(locked: Locked, agent: Agent, name: str) -> str:
    """The deleted archive note as the journal last knew it, or nothing."""
    archive = locked.vault.archive(agent)
    present = locked.vault.read_if_present(archive.note(name)) or ""
    for _, record in journal.newest_first(locked.vault, agent.name):
        for change in record.changes:
            is_ours = tracked_name(archive, change.path) == name
            if is_ours and len(record.agents) > 1:
                is_ours = change.path == archive.note(name)
            if is_ours and not has_lines(present, change.after):
                return change.after
    return ""


def plan_archive_put_back(locked: Locked, agent: Agent, name: str) -> Operation:
    history, path = locked.history.of(agent), locked.vault.archive(agent).note(name)
    if not (text := journalled_text(locked, agent, name)):
        return Operation("put_back")
    before = locked.vault.read_if_present(path)
    operation = _writing_whole(locked, agent, path, before, text)
    was_deleted_again = before is None and name in tracking_of(history).replaced_archive_notes

    def is_whole_again() -> None:
        if was_deleted_again and journalled_text(locked, agent, name):
            return
        tracking = tracking_of(history)
        others = [each for each in tracking.replaced_archive_notes if each != name]
        keep_tracking(history, tracking._replace(replaced_archive_notes=others))

    return operation._replace(afterwards=is_whole_again)


def _writing_whole(locked: Locked, agent: Agent, path: str, before: str | None, text: str) -> Operation:
    is_blank = not (before or "").strip()
    head = text[: body_start(text)] if is_blank else padding(before or "")
    change = appending(path, before, head + body(text))
    if is_blank and before:
        change = Change(path, before, (Edit(0, len(before), text),))
    operation = _from_last_good(locked, agent, change, ended(body(text)), f"Put back {path}")
    plan = operation.plan
    return operation._replace(plan=Plan(plan.changes, (*plan.transfers, Transfer(head, None, path))))


def _from_last_good(locked: Locked, agent: Agent, change: Change, text: str, label: str) -> Operation:
    vault, path = locked.vault, locked.vault.archive(agent).last_good_note
    head = own_frontmatter("last good", {"agent": agent.name, "source": source_link(agent.notes)}) + LAST_GOOD_INTRO

    before, staging = vault.read_if_present(path), Plan()
    if not (staged := before or "").endswith("\n" + text):  # an undo or an earlier attempt may have left it there
        addition = ("" if before else head) + padding(before or head) + text
        staging, staged = adding(path, before, addition, (agent.notes, change.path)), staged + addition
    rest = staged.removesuffix(text)
    is_alone = text_lines(rest) == text_lines(head)
    taking = removing(path, staged) if is_alone else Change(path, staged, (Edit(len(rest), len(staged)),))
    plan = Plan((change, taking), (Transfer(text, path, change.path),))
    # If the text goes again, that is one loss, and not a stale save as well.
    unwatched = Plan((), (Transfer(text, change.path, change.path),))
    afterwards = partial(StaleSaves(locked, agent).watch_departures, unwatched, "")
    return Operation("put_back", plan, label, afterwards=afterwards, staging=staging)


def _returning_markers(text: str, whole: str, losses: Sequence[Gone]) -> list[Edit]:
    """A section that the owner had marked durable must not be guessed to be a log."""
    now, sections = read_markers(text), {marker_key(each.section) for each in losses if each.role == "heading"}
    sections -= {marker_key(name) for names in now for name in names or ()}
    names = [name for name in read_markers(whole).durable or () if marker_key(name) in sections]
    markers = Markers((*(now.durable or ()), *names), now.rolling)
    return [Edit(*edit) for edit in marker_edits(text, markers)] if names and body_start(text) > 1 else []
