"""What is remembered of each file in an agent's prompt: its last text, and what other writers took from it. Pure."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from vaultkeeper.config.settings import Agent, Layer
from vaultkeeper.language.credentials import masked
from vaultkeeper.markdown.escape import unquoted_matches
from vaultkeeper.markdown.frontmatter import MARKER_KEYS, FrontmatterError, body_start
from vaultkeeper.markdown.text import FilePath, body, digest, text_lines
from vaultkeeper.note.budget import Budget
from vaultkeeper.note.model import Outline
from vaultkeeper.report import Problem
from vaultkeeper.snapshot import AgentSnapshot
from vaultkeeper.sources.layers import Reading
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.wording import DAY, counted, quoted, quoted_passage

ANSWER_WITHIN = 14 * DAY
ENTRY_MARK = "§"  # on a line of its own, it parts the entries of Hermes
LARGEST_TRACKED = 1_000_000  # characters; of larger notes only the durable sections are tracked
LOSSES = "changes "  # starts the subject of the problem
NO_OUTLINE = Outline((), (), ())

_MOST_QUOTED = 10
_PROPERTIES = re.compile(r"---[ \t]*\r?\n((?:[\w-]+:.*\n(?:(?:[ \t]|- ).*\n)*+){1,100}+)---[ \t]*\r?$", re.MULTILINE)
_PROPERTY_NAME = re.compile(r"^[\w-]+(?=:)", re.MULTILINE)

Role = Literal["heading", "ruling", "text", "entry", "copy"]


class Gone(NamedTuple):
    """Whole lines that the file lacks. An entry or a copy only waits for its turn to go to the archive."""

    text: str
    role: Role
    section: str
    at: float
    heading: str = ""  # the one above it, as written
    under: Sequence[str] = ()  # all its headings and lead-ins, outermost first
    above: Sequence[str] = ("", "")  # the keys of the passage that it followed, and of the nearest that stayed
    before: Sequence[str] = ()  # the place keys of what followed it
    gaps: Sequence[str] = ("",)  # the first is what stood before it: a blank line, an entry mark or nothing
    is_attached: bool = False  # its place is right behind its neighbour, as within an item or a table
    became: str = ""  # the passage that says something else in its place
    lost_at: float | None = None  # since when it is part of a problem
    masked_text: str = ""  # if it holds a credential, as the text around it showed

    @property
    def is_lost(self) -> bool:
        return self.lost_at is not None

    @property
    def shown(self) -> str:
        """For a quote, and for a copy in another note. Only the file that had the text gets it back as it was."""
        return self.masked_text or masked(self.text)

    def is_among(self, lines: set[str]) -> bool:
        return lines.issuperset(text_lines(self.text))

    def as_copy(self) -> "Gone":
        return self._replace(role="copy", lost_at=None)


class TrackedFile(NamedTuple):
    path: FilePath = ""
    text: str = ""
    gone: Sequence[Gone] = ()
    whole: str = ""  # its text before a loss, for the properties, and for a file that was emptied
    superseded: str = ""  # a digest of the text that we last shortened, which a reading from before that still has
    changed_at: float = 0  # when this text was first seen

    @property
    def losses(self) -> list[Gone]:
        return [each for each in self.gone if each.is_lost]


class Tracking(NamedTuple):
    files: Mapping[str, TrackedFile] = {}  # by layer; a topic file is here, by path, while copies of its text wait
    shared: Sequence[FilePath] = ()  # paths that another agent tracks, so that one loss is one problem


class FileKind(NamedTuple):
    """How a file is written, which decides what may vanish from it."""

    has_entries: bool = False  # its logs go to the archive
    is_compacted: bool = False  # its loader weeds it
    is_regenerated: bool = False  # a job writes it afresh
    skips_comments: bool = False  # its loader does not send them


def tracking_of(history: AgentHistory) -> Tracking:
    return history.memo("tracking", Tracking)


def keep_file(history: AgentHistory, layer: str, file: TrackedFile) -> None:
    tracking = tracking_of(history)
    history.keep_memo("tracking", tracking._replace(files={**tracking.files, layer: file}))


def tracking_snapshot(locked: Locked, agent: Agent, readings: Mapping[Layer, Reading]) -> AgentSnapshot:
    """As much of one as `track` needs."""

    def moved_lines(path: str, seen_at: float, lost_at: float) -> set[str]:
        from vaultkeeper.features.damage import reading

        return reading.moved_lines(locked.vault, agent, path, seen_at, lost_at)

    return AgentSnapshot(agent, readings, all_agents=locked.vault.config.owners, moved_lines=moved_lines)


def track(
    snapshot: AgentSnapshot, layer: Layer, path: str, text: str, history: AgentHistory, now: float
) -> TrackedFile:
    """Compares the text with its last version, remembers it, and tells of what went and is no loss."""
    kind = file_kind(snapshot.agent, layer)
    file = tracking_of(history).files.get(layer.name, TrackedFile(path))
    if file.path != path and layer.name != "notes" and set(text_lines(file.text)).isdisjoint(text_lines(text)):
        file = TrackedFile()  # the config names another file, and not the same one in a new place
    file = file._replace(path=path)
    removed: Sequence[Gone] = ()

    def outline_of(version: str) -> Outline:
        from vaultkeeper.note.outline import read_outline
        from vaultkeeper.vault.notes import read_notes

        if kind.is_regenerated:
            return NO_OUTLINE  # each version may have headings of its own
        if kind.has_entries:
            with suppress(FrontmatterError):  # the pass reports the properties; the text below is still compared
                return read_notes(version, snapshot.agent, history).outline
        return read_outline(version)

    is_known = (text == file.text and not file.losses) or (file.superseded and file.superseded == digest(text))
    if not is_known:
        changed_at = file.changed_at if text == file.text else now
        has_only_grown = has_lines(text, file.text)
        if file.gone or not has_only_grown or not _sends_all(text, file.text, kind):  # or the parser is spared
            from vaultkeeper.features.damage.comparing import compare

            moved: Collection[str] = ()
            if file.losses or not has_only_grown:
                moved = snapshot.moved_lines(path, file.changed_at, min((e.at for e in file.losses), default=now))
            file, removed = compare(file, text, outline_of, now, kind, _other_texts(snapshot, layer), moved)
        file = file._replace(text=text, changed_at=changed_at)
    of = of_layer(layer.name)
    if len(removed) > _MOST_QUOTED:
        history.remember(f"{counted(len(removed) - _MOST_QUOTED, 'more line')} went from durable sections{of}.", now)
    for each in removed[-_MOST_QUOTED:]:
        where = quoted(each.section) + of
        before = quoted_passage(each.shown, 300)
        if each.became:
            history.remember(f"Changed in {where}. Before: {before} Now: {quoted_passage(each.became, 300)}", now)
        else:
            history.remember(f"Removed from {where}: {before}", now)
    keep_file(history, layer.name, file)
    return file


def track_layers(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> dict[str, TrackedFile]:
    """Each layer that is one file and no other agent's to track."""
    tracking = tracking_of(history)
    layers = [each for each in snapshot.agent.other_layers if each.path and each.path not in tracking.shared]
    names = {"notes", *(each.name for each in layers)}
    files = {}
    for name, file in tracking.files.items():
        if name in names:
            files[name] = file
        elif file.gone:
            files[name] = without_losses(file)
    history.keep_memo("tracking", tracking._replace(files=files))
    tracked = {}
    for layer in layers:
        reading = snapshot.readings[layer]
        path = reading.path or files.get(layer.name, TrackedFile()).path
        text = reading.text or ""
        is_one_file = path == layer.path or (layer.name == "charter" and reading.path)
        if is_one_file and not reading.trouble and len(text) <= LARGEST_TRACKED:
            tracked[layer.name] = track(snapshot, layer, path, text, history, now)
    return tracked


def is_answered(problem: Problem, history: History, ticked: Collection[str] = ()) -> bool:
    """Dismissed for good, which says "that was me"."""
    dismissal = history.dismissals.get(problem.id)
    return problem.id in ticked or (dismissal is not None and dismissal.until is None)


def end_answered_losses(agent: Agent, history: History, ticked: Collection[str] = ()) -> None:
    """Call it while the losses are still those that the owner saw."""
    past = history.of(agent)
    files = tracking_of(past).files
    for problem in past.problems:
        is_shown = problem.code == "durable_lost" and problem.subject == subject_of(files)
        if is_shown and is_answered(problem, history, ticked):
            for name, file in files.items():
                keep_file(past, name, without_losses(file))


def without_losses(file: TrackedFile, until: float = float("inf")) -> TrackedFile:
    """The text of those found by then still goes to the archive, unless it is there."""
    gone = []
    for each in file.gone:
        if each.lost_at is None or each.lost_at > until:
            gone.append(each)
        elif each.role != "heading":
            gone.append(each.as_copy())
    file = file._replace(gone=gone)
    return file if file.losses else file._replace(whole="")


def subject_of(files: Mapping[str, TrackedFile]) -> str:
    """It changes with each further loss, so that no earlier answer covers one."""
    losses = [(each.lost_at, each.text) for file in files.values() for each in file.losses]
    return LOSSES + digest(max(losses)[1], 8) if losses else ""


def notes_may_be_damaged(agent: Agent, history: AgentHistory, text: str) -> bool:
    """Needs no parser."""
    is_whole = _sends_all(text, history.durable_text, file_kind(agent, agent.notes_layer))
    return not is_whole or any(problem.code == "durable_lost" for problem in history.problems)


def file_kind(agent: Agent, layer: Layer) -> FileKind:
    is_notes = layer.name == "notes"
    kind = FileKind(has_entries=is_notes, is_regenerated=layer.every is not None)
    loader = agent.runtime
    # Our own context sends comments, so only the files that the loader reads itself can lack them.
    if loader and (is_notes or (layer.path or "").rpartition("/")[2].casefold() in loader.named_rules):
        return kind._replace(is_compacted=is_notes and loader.compacts, skips_comments=loader.skips_comments)
    return kind


def of_layer(name: str) -> str:
    return "" if name == "notes" else f" of the {name}"


def has_lines(text: str, part: str) -> bool:
    return set(text_lines(part)) <= set(text_lines(text))


def sent_text(text: str, kind: FileKind) -> str:
    """What reaches the prompt if there is room."""
    return Budget(0, skips_comments=True).counted(text) if kind.skips_comments else body(text)


def stray_properties(text: str) -> list[range]:
    """Blocks of properties that are not at the top."""
    start = body_start(text)
    if text.count("---", start) < 2:
        return []
    known = {*_PROPERTY_NAME.findall(text, 0, start), *MARKER_KEYS}
    blocks = []
    for found in unquoted_matches(_PROPERTIES, text):
        is_stacked = start > 1 and found.start() < start + 100 and not text[start : found.start()].strip()
        if found.start() >= start and (is_stacked or known.intersection(_PROPERTY_NAME.findall(found[1]))):
            blocks.append(range(*found.span()))
    return blocks


def _sends_all(text: str, part: str, kind: FileKind) -> bool:
    return has_lines(sent_text(text, kind), sent_text(part, kind))


def _other_texts(snapshot: AgentSnapshot, layer: Layer) -> Iterator[str]:
    """Text that leaves a shared file for one agent's own has left the others."""
    paths = [{each.path for each in agent.context_layers} for agent in snapshot.all_agents]
    of_sharers = [each for each in paths if layer.path in each]
    for other, reading in snapshot.readings.items():
        if other != layer and reading.text and reading.path and all(other.path in each for each in of_sharers):
            yield sent_text(reading.text, file_kind(snapshot.agent, other))
