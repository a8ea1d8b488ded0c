"""The steps of a tidy as proposals."""

import posixpath
from collections.abc import Collection, Mapping
from functools import partial
from typing import NamedTuple

from vaultkeeper.caching import cache_latest
from vaultkeeper.change.archiving import moving
from vaultkeeper.change.operation import Operation
from vaultkeeper.config.settings import Agent
from vaultkeeper.features.tidy.grading import Grade
from vaultkeeper.features.tidy.steps import NoteToTidy, Step, all_steps, choose, headings, needless_steps, with_rolling
from vaultkeeper.markdown.archive_link import pointer_line
from vaultkeeper.markdown.frontmatter import Markers, marker_edits
from vaultkeeper.note.archive import Archive
from vaultkeeper.note.budget import Budget, Load
from vaultkeeper.note.model import Outline
from vaultkeeper.note.moves import BLANK_LINES, Move, ToArchive, ToTopic, charter_outline
from vaultkeeper.note.outline import read_outline
from vaultkeeper.note.passages import Passage, addresses, read_passages
from vaultkeeper.note.plan import Change, Edit, Plan
from vaultkeeper.note.take_out import fixed_passages, section_at
from vaultkeeper.report import Proposal, proposal_id
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.notes import read_notes
from vaultkeeper.wording import counted, listed, quoted, quoted_passage

_NOUNS = {
    Grade.REPEATED: "repeat",
    Grade.SUPERSEDED: "superseded ruling",
    Grade.CLOSED: "closed item",
    Grade.FINISHED: "finished item",
    Grade.OLD_STATUS: "old status item",
    Grade.RULE: "rule",
}
_SHAPES = {"table": "table", "code": "code block", "item": "item", "paragraph": "paragraph"}


class FileToTidy(NamedTuple):
    """An agent's notes, or its charter."""

    path: str
    text: str
    budget: Budget
    outline: Outline | None  # None for a charter
    markers: Markers | None  # None if nothing in it rotates
    durable: Load | None  # None if it has room
    linked: Collection[str]  # the anchors to which other notes link


@cache_latest(lambda agent, file, *_: (agent.name, file.path))  # a large note takes seconds
def tidy_proposals(agent: Agent, file: FileToTidy, archive: Archive, declined: Collection[str]) -> list[Proposal]:
    path, text, budget, outline, markers, durable, linked = file
    outline = outline or charter_outline(read_outline(text))
    passages = read_passages(text)
    folder = posixpath.dirname(path)
    up = "../" * (folder.count("/") + bool(folder))
    note = NoteToTidy(
        text,
        passages,
        {passage: section_at(outline, passage.start) for passage in passages},
        fixed_passages(path, text, passages, linked),
        outline,
        budget,
        markers,
        agent.keep_entries,
        lambda topic, words: pointer_line(words, up + archive.topic_note(topic)),
        archive.topic_of,
    )

    def is_declined(step: Step) -> bool:
        return proposal_id(_kind(step), agent.name, path, _text(step)) in declined

    if durable is None:
        chosen = [(step, False) for step in needless_steps(note)]
    else:
        chosen = [*choose(note, all_steps(note, is_declined), durable)]
    address = addresses(passages)
    proposals = []
    for step, suggested in chosen:
        kind = _kind(step)
        label, done = _labels(step)
        plan = partial(moving, kind, (_move(agent, path, step, address),), done, "passage")
        if step.grade == Grade.LOG:
            plan = partial(_mark_rolling, agent, step.text, done)
        proposals.append(Proposal(kind, agent.name, path, label, _text(step), step.saves, suggested, plan=plan))
    return proposals


def _kind(step: Step) -> str:
    if step.topic:
        return "move_topic"
    return "mark_rolling" if step.grade == Grade.LOG else "archive"


def _move(agent: Agent, path: str, step: Step, address: Mapping[Passage, str]) -> Move:
    keys = [address[passage] for passage in step.passages] or [BLANK_LINES]
    if step.topic:
        return Move(agent.name, path, keys, ToTopic(step.topic, step.names))
    title = listed([*filter(None, step.titles)], 3) or path
    return Move(agent.name, path, keys, ToArchive(title), sorted(address[heading] for heading in step.staying))


def _text(step: Step) -> str:
    """With its headings, since two sections may hold the same words."""
    if step.passages and (heading := " > ".join(headings(step.passages[0]))):
        return f"{heading}\n\n{step.text}"
    return step.text


def _labels(step: Step) -> tuple[str, str]:
    """What it offers, and what it did."""
    place = listed([quoted(title, 40) if title else "the top of the note" for title in step.titles], 3)
    if step.grade == Grade.BLANK:
        what = counted(step.number, "blank line")
        return f"Remove {what}", f"Removed {what}"
    if step.grade == Grade.LOG:
        return (
            f"Treat {place} as a log, so that its oldest entries go to the archive",
            f"Made {place} a log, which the next pass rotates",
        )
    remark = ""
    if step.grade in (Grade.KEPT_ENTRIES, Grade.LASTING_ENTRIES):
        what = f"entries that rotation would keep in {place}"
        if step.grade == Grade.LASTING_ENTRIES:
            remark = ", although they hold rulings, open work or the latest news"
        return f"Archive {what}{remark}", f"Archived {what}"
    shapes = {_SHAPES.get(passage.block.kind, "passage") for passage in step.passages}
    noun = _NOUNS.get(step.grade, shapes.pop() if len(shapes) == 1 else "passage")
    what = f"{counted(step.number, noun)} from {place}"
    first = quoted_passage(step.passages[0].text.rstrip(), 80)
    if not step.topic:
        if step.grade <= Grade.SUPERSEDED:
            remark = f", starting with {first}" if step.number > 1 else f": {first}"
        return f"Archive {what}{remark}", f"Archived {what}"
    if step.grade >= Grade.CURRENT:
        others = " and the others" if step.number > 1 else ""
        remark = f", so that {first}{others} would no longer be in the prompt"
    elif step.grade >= Grade.NEAR_RULES:
        remark = f", starting with {first}, which may be a rule"
    return f"Move {what} to a topic note{remark}", f"Moved {what} to a topic note"


def _mark_rolling(agent: Agent, name: str, label: str, locked: Locked) -> Operation:
    """Only the markers change. The next pass rotates the new log as it does any other."""
    history, path = locked.history.of(agent), agent.notes
    notes = read_notes(locked.vault.read(path), agent, history)
    markers = with_rolling(notes.tagging.markers, name)
    # Guesses that are not yet on disk go first, or an undo would leave no word that the section is durable.
    tagged = _marking(path, notes.text, notes.tagging.markers)
    if not (change := _marking(path, tagged.after, markers)).edits:
        return Operation("mark_rolling")

    def afterwards() -> None:
        # Or that pass would warn that someone has turned a durable section into a log.
        history.durable_markers = history.durable_markers and list(markers.durable or ())

    staging = Plan((tagged,) if tagged.edits else ())
    return Operation("mark_rolling", Plan((change,)), label, afterwards=afterwards, staging=staging)


def _marking(path: str, text: str, markers: Markers) -> Change:
    return Change(path, text, tuple(Edit(*edit) for edit in marker_edits(text, markers)))
