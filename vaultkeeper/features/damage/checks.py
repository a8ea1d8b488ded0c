"""Damage by other writers: text that went or was reversed, and files that were written twice over."""

from collections.abc import Iterator, Mapping, Sequence

from vaultkeeper.config.settings import Layer
from vaultkeeper.features.damage.loss import ANSWER_WITHIN, Gone, TrackedFile, second_copy, second_properties
from vaultkeeper.features.damage.tracking import (
    LARGEST_TRACKED,
    keep_file,
    keep_tracking,
    subject_of,
    track,
    track_layers,
    tracking_of,
)
from vaultkeeper.language.credentials import masked
from vaultkeeper.language.failures import holds_no_memory
from vaultkeeper.markdown.text import says_nothing
from vaultkeeper.report import Finding, Problem
from vaultkeeper.snapshot import AgentSnapshot
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.wording import counted, day, listed, quoted, quoted_passage

_MOST_SHOWN = 5
_LONGEST_QUOTE = 200


def check_durable(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    """Tracks the notes. `check_losses` reports what went."""
    agent, layer, notes = snapshot.agent, snapshot.agent.notes_layer, snapshot.present_or_missing_notes
    assert notes
    file = track(snapshot, layer, agent.notes, notes.text, history, now)
    sections = (each for each in notes.outline.sections if each.kind == "durable")
    history.durable_text = "".join(notes.text[each.start : each.end] for each in sections)
    if len(file.text) > LARGEST_TRACKED:
        keep_file(history, layer.name, file._replace(text=history.durable_text))
    tracking = tracking_of(history)
    excused = [name for name in notes.tagging.orphans if file.losses or name in tracking.excused_markers]
    keep_tracking(history, tracking._replace(excused_markers=excused))
    yield from _doubling(snapshot, layer, agent.notes, notes.text)


def check_losses(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    """Tracks the other files. All the losses of an agent are one problem, so that one tick answers for them."""
    for layer, path, text in track_layers(snapshot, history, now):
        yield from _doubling(snapshot, layer, path, text)
    files = tracking_of(history).files
    if damaged := {name: file for name, file in files.items() if file.losses and not is_layer_problem(name, file)}:
        is_unread = [*damaged] == ["notes"] and snapshot.present_or_missing_notes is None
        yield _problem(snapshot, subject_of(files), damaged)._replace(is_unconfirmed=is_unread)


def is_layer_problem(layer: str, file: TrackedFile) -> bool:
    """Whether the loss is reported already, as an empty or missing layer."""
    return layer != "notes" and holds_no_memory(file.text)


def _problem(snapshot: AgentSnapshot, subject: str, files: Mapping[str, TrackedFile]) -> Problem:
    losses = [each for file in files.values() for each in file.losses if each.role != "heading"]
    rulings = sorted((each for each in losses if each.role == "ruling"), key=lambda each: not each.became)
    texts = "\n".join(file.text for file in files.values())
    shown = [
        f"Before: {_quote(each.shown)} Now: {_quote(masked(each.became, texts)) if each.became else 'nothing.'}"
        for each in rulings[:_MOST_SHOWN]
    ]
    if len(losses) > len(shown):
        shown.append(f"{sum(len(each.text) for each in losses):,} characters are gone in all.")
    due = day(min(each.lost_at or 0 for each in losses) + ANSWER_WITHIN)
    advice = (
        f"{' '.join(shown)} Accept the proposal to put it back. If that was you, dismiss this, and the old text is "
        f"forgotten. Otherwise it goes to the archive on {due}."
    )
    title = "; ".join(_what_happened(name, file) for name, file in files.items())
    problem = snapshot.problem("durable_lost", subject, title, advice, link=next(iter(files.values())).path)
    return problem._replace(sections=sorted({each.section for each in losses}))


def _what_happened(layer: str, file: TrackedFile) -> str:
    losses = [each for each in file.losses if each.role != "heading"]
    names = listed([*dict.fromkeys(quoted(each.section) for each in losses if each.section)])
    if says_nothing(file.text):
        return f"the notes were emptied, and with them {names}"
    of = "" if layer == "notes" else f" of the {layer}"
    headings = {each.section for each in file.losses if each.role == "heading"}
    if not names:
        return f"the {layer} lost {counted(len(losses), 'line')}"
    if all(each.section in headings for each in losses):
        return f"{names}{of} vanished"
    if any(each.role == "text" for each in losses):
        return f"{names}{of} fell below half"
    return f"{counted(len(losses), 'ruling')} in {names}{of} {'was' if len(losses) == 1 else 'were'} {_fate(losses)}"


def _fate(rulings: Sequence[Gone]) -> str:
    return " or ".join(sorted({"changed" if each.became else "removed" for each in rulings}))


def _quote(passage: str) -> str:
    return quoted_passage(passage, _LONGEST_QUOTE)


def _doubling(snapshot: AgentSnapshot, layer: Layer, path: str, text: str) -> Iterator[Problem]:
    if line := second_copy(text):
        title = f"{path} is doubled: it starts again at line {line}"
        advice = "A program probably appended the file to itself, so its text is sent twice. Delete one of the copies."
    elif line := second_properties(text):
        title = f"{path} has a second frontmatter block at line {line}"
        advice = "Only the block at the top counts; the other is sent as text. Merge the two."
    else:
        return
    yield snapshot.problem("structure", f"doubled {layer.name}", title, advice, severity="warning", link=path)
