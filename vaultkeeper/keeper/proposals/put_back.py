"""Offers to return what other writers took: from a tracked file, or with a deleted archive note."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from vaultkeeper.credentials import masked
from vaultkeeper.errors import NoteError
from vaultkeeper.keeper.changes.operation import Operation
from vaultkeeper.keeper.checks import Finding
from vaultkeeper.keeper.checks.durable import is_layer_problem
from vaultkeeper.keeper.history import History
from vaultkeeper.keeper.locked import Locked
from vaultkeeper.keeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.keeper.tracking import (
    forget_answered,
    is_answered,
    keep_tracking,
    subject_of,
    tracked_name,
    tracking_of,
)
from vaultkeeper.memory.loss import Gone, TrackedFile
from vaultkeeper.report.model import Problem, Proposal, problem_id, proposal_id
from vaultkeeper.vault.config.settings import Agent
from vaultkeeper.vault.conflicts import is_conflict_copy
from vaultkeeper.wording import counted, listed, quoted

_MOST_FOR_A_FILE = 5  # more than these are offered as one


class ArchiveNotes(NamedTuple):
    present: Sequence[str]
    deleted: Mapping[str, tuple[str, str]]  # the path, and the text if the journal has it


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> dict[str, ArchiveNotes]:
    found = {}
    for each in agents:
        agent, names = each.agent, each.leftovers.archived if each.leftovers else None
        tracking, archive = tracking_of(locked.history.of(agent)), locked.vault.archive(agent)
        try:
            names = locked.vault.archive_listing(agent) if names is None else names
        except NoteError:
            continue  # the check for leftovers reports a folder that can't be read
        present, deleted = {tracked_name(archive, name) for name in names if not is_conflict_copy(name)} - {""}, {}
        # The disk may list a name in another spelling.
        present |= {name for name in {*tracking.archive_notes} - present if locked.vault.exists(archive.note(name))}
        for name in sorted({*tracking.archive_notes} - present | {*tracking.replaced_archive_notes}):
            from vaultkeeper.keeper.operations.putting_back import journalled_text

            deleted[name] = archive.note(name), journalled_text(locked, agent, name)
        found[agent.name] = ArchiveNotes(sorted(present), deleted)
    return found


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Finding]:
    paths = {agent.notes for agent in snapshot.config.agents}
    for agent in snapshot.config.agents:
        past, own = history.of(agent), {layer.path for layer in agent.other_layers if layer.path}
        forget_answered(agent, history, snapshot.ticked)
        tracking = tracking_of(past)._replace(shared=sorted(own & paths))
        keep_tracking(past, tracking)
        paths |= own
        for layer, file in ((layer, file) for layer, file in tracking.files.items() if file.losses):
            problem = problem_id("layer", agent.name, layer) if is_layer_problem(layer, file) else ""
            problem = problem or problem_id("durable_lost", agent.name, subject_of(tracking.files))
            yield from (_proposal(agent, layer, file, group, problem) for group in _groups(file))
        if (notes := snapshot.part(read).get(agent.name)) and (
            notes.deleted or notes.present != tracking.archive_notes
        ):
            yield from _deleted_archive_notes(agent, notes, history, snapshot.ticked)


def is_reported(file_name: str, snapshot: Snapshot, history: History) -> bool:
    """As deleted from the archive. Ask after `check`, which forgets the losses that were answered."""
    return any(
        path.endswith(f"/{file_name}") and name in tracking_of(history.agents[agent]).archive_notes
        for agent, notes in snapshot.part(read).items()
        for name, (path, _) in notes.deleted.items()
    )


def _groups(file: TrackedFile) -> list[list[Gone]]:
    """A ruling alone, or a section that collapsed, or all of a file that did."""
    collapsed = {each.section for each in file.losses if each.role != "ruling"}
    groups: dict[tuple[str, str], list[Gone]] = {}
    for each in file.losses:
        groups.setdefault((each.section, "" if each.section in collapsed else each.text), []).append(each)
    is_all = len(groups) > _MOST_FOR_A_FILE or len(collapsed) > 1
    return [file.losses] if is_all else [*groups.values()]


def _proposal(agent: Agent, layer: str, file: TrackedFile, losses: Sequence[Gone], problem: str) -> Proposal:
    first, texts = losses[0], [each.text for each in losses]
    if len(losses) > 1:
        sections = [*dict.fromkeys(quoted(each.section) for each in losses if each.section and each.role != "heading")]
        label = f"Put back {counted(len(losses), 'line')} of {listed(sections, 3) or file.path}."
    else:
        became = masked(first.became, within=file.text).lstrip("-*+ ")
        instead = f", and archive {quoted(became, 100)}" if became else ""
        label = f"Put back {quoted(first.shown.lstrip('-*+ '), 100)}{instead}."
    saves = sum(len(each.became) - len(each.text) for each in losses)
    plan = partial(_plan, agent=agent, layer=layer, texts={*texts})
    shown = "".join(each.shown for each in losses)
    proposal = Proposal("put_back", agent.name, file.path, label, shown, min(saves, 0), False, problem, plan=plan)
    # Two lines may differ only in what is masked.
    return proposal._replace(stored_id=proposal_id("put_back", agent.name, file.path, "".join(texts)))


def _deleted_archive_notes(
    agent: Agent, notes: ArchiveNotes, history: History, ticked: frozenset[str]
) -> Iterator[Finding]:
    past, deleted = history.of(agent), notes.deleted
    paths = [path for path, _ in deleted.values()]
    was, its, it, s = ("was", "Its", "it", "") if len(paths) == 1 else ("were", "Their", "them", "s")
    title = f"{listed(paths, 3)} {was} deleted from the archive"
    step = f"Accept the proposal{s} to put {it} back, or restore" if any(t for _, t in deleted.values()) else "Restore"
    advice = (
        f"{its} text can no longer be recalled. {step} {it} from the trash or a backup. "
        f"If you only renamed or moved {it}, reverse that instead. To leave things as they are, dismiss this."
    )
    problem = Problem("durable_lost", "error", agent.name, f"archive {' '.join(deleted)}", title, advice)
    deleted = {} if is_answered(problem, history, ticked) else deleted
    tracking = tracking_of(past)
    replaced = [name for name in tracking.replaced_archive_notes if name in deleted]
    known = sorted({*notes.present, *deleted})
    keep_tracking(past, tracking._replace(archive_notes=known, replaced_archive_notes=replaced))
    if deleted:
        yield problem
    for name, (path, text) in deleted.items():
        if text:
            label = f"Put back {path} as vaultkeeper last wrote it."
            plan = partial(_plan_for_archive, agent=agent, name=name)
            yield Proposal("put_back", agent.name, path, label, text, remedies=problem.id, plan=plan)


def _plan(locked: Locked, agent: Agent, layer: str, texts: set[str]) -> Operation:
    from vaultkeeper.keeper.operations.putting_back import plan_put_back

    return plan_put_back(locked, agent, layer, texts)


def _plan_for_archive(locked: Locked, agent: Agent, name: str) -> Operation:
    from vaultkeeper.keeper.operations.putting_back import plan_archive_put_back

    return plan_archive_put_back(locked, agent, name)
