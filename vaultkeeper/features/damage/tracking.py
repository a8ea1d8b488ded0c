"""What we remember of each file of an agent, so that other writers' changes can be told from our own."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from vaultkeeper.config.settings import Agent, Layer
from vaultkeeper.features.damage.loss import (
    Comparison,
    TrackedFile,
    has_lines,
    sends_lines,
    sent_text,
)
from vaultkeeper.features.damage.moved_text import moved_lines
from vaultkeeper.markdown.frontmatter import FrontmatterError, marker_key
from vaultkeeper.markdown.text import FilePath, body, digest, split_lines, text_lines
from vaultkeeper.note.model import Outline
from vaultkeeper.report import Problem
from vaultkeeper.snapshot import AgentSnapshot
from vaultkeeper.sources.layers import Reading
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.wording import counted, quoted, quoted_passage

if TYPE_CHECKING:
    from vaultkeeper.note.plan import Change, Plan

LARGEST_TRACKED = 1_000_000  # characters; of larger notes only the durable sections are tracked
LOSSES = "changes "  # starts the subject of the problem

_MOST_QUOTED = 10


class Tracking(NamedTuple):
    files: Mapping[str, TrackedFile] = {}  # by layer
    shared: Sequence[FilePath] = ()  # paths that another agent tracks, so that one loss is one problem
    excused_markers: Sequence[str] = ()  # their headings went with a loss


def tracking_of(history: AgentHistory) -> Tracking:
    return history.memo("tracking", Tracking)


def keep_tracking(history: AgentHistory, tracking: Tracking) -> None:
    history.keep_memo("tracking", tracking)


def keep_file(history: AgentHistory, layer: str, file: TrackedFile) -> None:
    tracking = tracking_of(history)
    keep_tracking(history, tracking._replace(files={**tracking.files, layer: file}))


def tracking_snapshot(locked: Locked, agent: Agent, readings: Mapping[Layer, Reading]) -> AgentSnapshot:
    """As much of one as `track` needs."""
    vault = locked.vault
    return AgentSnapshot(
        agent, readings, all_agents=vault.config.owners, moved_lines=partial(moved_lines, vault, agent)
    )


def _compared(
    snapshot: AgentSnapshot, layer: Layer, path: str, text: str, history: AgentHistory, now: float
) -> Comparison:
    """With the text as it was last seen. It changes nothing."""
    agent = snapshot.agent
    past = tracking_of(history).files.get(layer.name, TrackedFile(path))
    if past.path != path and layer.name != "notes" and not set(text_lines(past.text)) & set(text_lines(text)):
        past = TrackedFile(path)  # the config names another file, and not the same one in a new place
    if past.superseded and past.superseded == digest(text):
        return Comparison(past)
    past = past._replace(path=path)
    changed_at = past.changed_at if text == past.text else now
    if past.only_grew(text, _skips_comments(agent, layer)):
        return Comparison(past._replace(text=text, changed_at=changed_at))
    from vaultkeeper.features.damage.comparing import FileKind, compare

    is_notes = layer.name == "notes"
    is_compacted = is_notes and agent.runtime is not None and agent.runtime.compacts
    file_kind = FileKind(is_notes, is_compacted, layer.every is not None, _skips_comments(agent, layer))
    moved = snapshot.moved_lines(past) if past.losses or not has_lines(text, past.text) else ()
    outline_of = partial(_outline, agent=agent, layer=layer, history=history)
    file, removed = compare(past, text, outline_of, now, file_kind, _other_texts(snapshot, layer), moved)
    return Comparison(file._replace(changed_at=changed_at), removed)


def _skips_comments(agent: Agent, layer: Layer) -> bool:
    """Our own context sends comments, so this holds only for the files that the loader reads itself."""
    loader = agent.runtime
    if not loader or not loader.skips_comments:
        return False
    return layer.name == "notes" or (layer.path or "").rpartition("/")[2].casefold() in loader.named_rules


def track(
    snapshot: AgentSnapshot, layer: Layer, path: str, text: str, history: AgentHistory, now: float
) -> TrackedFile:
    file, removed = _compared(snapshot, layer, path, text, history, now)
    of = "" if layer.name == "notes" else f" of the {layer.name}"
    if len(removed) > _MOST_QUOTED:
        history.remember(f"{counted(len(removed) - _MOST_QUOTED, 'more line')} went from durable sections{of}.", now)
    for each in removed[-_MOST_QUOTED:]:
        where, before = quoted(each.section) + of, quoted_passage(each.shown, 300)
        if each.became:
            history.remember(f"Changed in {where}. Before: {before} Now: {quoted_passage(each.became, 300)}", now)
        else:
            history.remember(f"Removed from {where}: {before}", now)
    keep_file(history, layer.name, file)
    return file


def track_layers(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> list[tuple[Layer, str, str]]:
    """Each layer that is one file and no other agent's to track, with its path and text."""
    tracking = tracking_of(history)
    layers = [each for each in snapshot.agent.other_layers if each.path and each.path not in tracking.shared]
    if unused := tracking.files.keys() - {"notes", *(each.name for each in layers)}:
        keep_tracking(history, tracking._replace(files={n: f for n, f in tracking.files.items() if n not in unused}))
    tracked = []
    for layer in layers:
        reading, known = snapshot.readings[layer], tracking.files.get(layer.name)
        path, text = reading.path or (known.path if known else ""), reading.text or ""
        is_one_file = path == layer.path or (layer.name == "charter" and reading.path)
        if is_one_file and not reading.trouble and len(text) <= LARGEST_TRACKED:
            track(snapshot, layer, path, text, history, now)
            tracked.append((layer, path, text))
    return tracked


def _other_texts(snapshot: AgentSnapshot, layer: Layer) -> Iterator[str]:
    """Text that leaves a shared file for one agent's own has left the others."""
    paths = [{each.path for each in agent.context_layers} for agent in snapshot.all_agents]
    of_sharers = [each for each in paths if layer.path in each]
    for other, reading in snapshot.readings.items():
        if other != layer and reading.text and reading.path and all(other.path in each for each in of_sharers):
            yield sent_text(reading.text, _skips_comments(snapshot.agent, other))


def compare_notes(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Comparison:
    agent, notes = snapshot.agent, snapshot.present_or_missing_notes
    assert notes
    return _compared(snapshot, agent.notes_layer, agent.notes, notes.text, history, now)


def track_own_changes(locked: Locked, plan: "Plan") -> None:
    """After a commit. Whatever others did up to then is noted first; the rest is ours, and never a loss."""
    from vaultkeeper.features.damage.guarded import Guard

    for agent in locked.vault.config.agents:
        history, archive, layers = locked.history.of(agent), locked.vault.archive(agent), agent.prompt_layers
        for change in plan.changes:
            Guard(locked, agent).note_own(change)
            if change.path.startswith(archive.note("recovered ").removesuffix(".md")):
                _forget_set_aside(history, change.after)
            for layer in layers:
                file = tracking_of(history).files.get(layer.name) if layer.path else None
                if file and change.path in (layer.path, file.path):
                    _track_own_change(locked, agent, layer, change)


def _track_own_change(locked: Locked, agent: Agent, layer: Layer, change: "Change") -> None:
    history, before = locked.history.of(agent), change.before or ""
    if layer.name != "notes":
        before = before.removeprefix("\ufeff")
    snapshot = tracking_snapshot(locked, agent, {})
    file = track(snapshot, layer, change.path, before, history, locked.now)
    is_shortened = layer.name != "notes" and len(change.after) < len(before) and not file.losses
    keep_file(history, layer.name, file._replace(text=change.after, superseded=digest(before) * is_shortened))
    if file.gone:
        track(snapshot, layer, change.path, change.after, history, locked.now)
    if layer.name == "notes":
        _excuse_markers(history, change)


def _excuse_markers(history: AgentHistory, change: "Change") -> None:
    """Undoing a put back takes a heading away again, and leaves the owner's marker as the loss had left it."""
    cut = (line for edit in change.edits for line in text_lines((change.before or "")[edit.start : edit.end]))
    titles = {marker_key(line.strip("# ")) for line in cut if line.startswith("#")}
    markers = (*(history.durable_markers or ()), *(history.rolling_markers or ()))
    if names := [name for name in markers if marker_key(name) in titles]:
        tracking = tracking_of(history)
        keep_tracking(history, tracking._replace(excused_markers=sorted({*tracking.excused_markers, *names})))


def _forget_set_aside(history: AgentHistory, recovery_note: str) -> None:
    """Text that a stale save erased is reported with its recovery note, and needs no second problem."""
    saved = set(text_lines(body(recovery_note)))
    for layer, file in tracking_of(history).files.items():
        text = "".join(line for line in split_lines(file.text) if line.rstrip("\r\n") not in saved)
        gone = [each for each in file.gone if not saved.issuperset(text_lines(each.text))]
        keep_file(history, layer, file._replace(text=text, gone=gone))


def is_answered(problem: Problem, history: History, ticked: Collection[str] = ()) -> bool:
    """Dismissed for good, which says "that was me"."""
    dismissal = history.dismissals.get(problem.id)
    return problem.id in ticked or (dismissal is not None and dismissal.until is None)


def forget_answered(agent: Agent, history: History, ticked: Collection[str] = ()) -> None:
    """Call it while the losses are still those that the owner saw."""
    past = history.of(agent)
    shown = (each for each in past.problems if each.code == "durable_lost" and each.subject.startswith(LOSSES))
    for problem in (each for each in shown if is_answered(each, history, ticked)):
        tracking = tracking_of(past)
        if problem.subject == subject_of(tracking.files):
            files = {
                name: file._replace(gone=[each for each in file.gone if each.lost_at is None], whole="")
                for name, file in tracking.files.items()
            }
            keep_tracking(past, tracking._replace(files=files))


def subject_of(files: Mapping[str, TrackedFile]) -> str:
    """It changes with each further loss, so that no earlier answer covers one."""
    losses = [(each.lost_at, each.text) for file in files.values() for each in file.losses]
    return LOSSES + digest(max(losses)[1], 8) if losses else ""


def notes_may_be_damaged(agent: Agent, history: AgentHistory, text: str) -> bool:
    """Needs no parser."""
    is_whole = sends_lines(text, history.durable_text, _skips_comments(agent, agent.notes_layer))
    return not is_whole or any(problem.code == "durable_lost" for problem in history.problems)


def unexplained_orphans(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Sequence[str]:
    """The markers that match no heading, apart from those whose headings went with a loss."""
    assert snapshot.notes
    orphans = [name for name in snapshot.notes.tagging.orphans if name not in tracking_of(history).excused_markers]
    return [] if orphans and compare_notes(snapshot, history, now).file.losses else orphans


def _outline(text: str, agent: Agent, layer: Layer, history: AgentHistory) -> Outline:
    from vaultkeeper.note.outline import read_outline
    from vaultkeeper.vault.notes import read_notes

    if layer.every is not None:
        return Outline((), (), ())  # each version may have headings of its own
    try:
        return read_notes(text, agent, history).outline if layer.name == "notes" else read_outline(text)
    except FrontmatterError:
        return read_outline(text)  # the pass reports the properties; the text below them is still compared
