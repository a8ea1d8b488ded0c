"""Returning lost text to a file. It goes by way of the last good note, so that `undo` has a place to take it to."""

from collections.abc import Collection, Sequence
from functools import partial

from vaultkeeper.credentials import masked
from vaultkeeper.keeper.changes.operation import Operation
from vaultkeeper.keeper.changes.stale_saves import StaleSaves
from vaultkeeper.keeper.guarded import Guard, forget_losses, lines_beyond, note_name
from vaultkeeper.keeper.locked import Locked
from vaultkeeper.keeper.operations.archiving import to_archive
from vaultkeeper.keeper.tracking import tracking_of
from vaultkeeper.markdown.escape import own_frontmatter
from vaultkeeper.markdown.frontmatter import Markers, body_start, marker_edits, marker_key, read_markers
from vaultkeeper.markdown.text import body, ended, padding, text_lines
from vaultkeeper.memory.archive import source_link
from vaultkeeper.memory.damage.putting_back import put_back_edits
from vaultkeeper.memory.loss import Gone
from vaultkeeper.memory.own_syntax import LAST_GOOD_INTRO
from vaultkeeper.memory.plan import Change, Edit, Plan, Transfer, adding, appending, removing
from vaultkeeper.vault.config.settings import Agent
from vaultkeeper.vault.trust import UntrustedError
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


def plan_guarded_put_back(locked: Locked, agent: Agent, path: str) -> Operation:
    """What the file has now stays, and the lost lines follow it."""
    vault, guard = locked.vault, Guard(locked, agent)
    if not (lost := guard.losses().get(path)):
        return Operation("put_back")
    present, target = guard.read(path), path
    try:
        vault.locate(path)
    except UntrustedError:  # a topic file outside the vault may only be read
        target, lost = vault.archive(agent).topic_note(note_name(path)), masked(lost)
    before = vault.read_if_present(target)
    if before and before.strip():
        rest = ended(lines_beyond(body(lost), body(present)))
        gap = "" if lost.startswith(before) and before.endswith("\n") else padding(before)
        operation = _from_last_good(locked, agent, appending(target, before, gap + rest), rest, f"Put back {target}")
    else:
        operation = _writing_whole(locked, agent, target, before, lost)

    def afterwards() -> None:
        operation.afterwards()
        forget_losses(locked.history.of(agent), [path])

    return operation._replace(afterwards=afterwards)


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
