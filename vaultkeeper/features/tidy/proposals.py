"""The steps of a tidy as proposals."""

import posixpath
from collections.abc import Collection, Mapping
from typing import NamedTuple

from vaultkeeper.config.settings import Agent
from vaultkeeper.features.tidy.grading import Grade
from vaultkeeper.features.tidy.steps import NoteToTidy, Step, all_steps, choose, headings, needless_steps
from vaultkeeper.markdown.escape import pointer_line
from vaultkeeper.markdown.frontmatter import Markers
from vaultkeeper.note.archive import Archive
from vaultkeeper.note.budget import Budget, Load
from vaultkeeper.note.model import Move, Outline, ToArchive, ToTopic
from vaultkeeper.note.moves import BLANK_LINES, charter_outline
from vaultkeeper.note.outline import read_outline
from vaultkeeper.note.passages import Passage, addresses, read_passages
from vaultkeeper.note.take_out import fixed_passages, section_at
from vaultkeeper.report import Proposal, proposal_id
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
        proposal = Proposal(kind, agent.name, path, label, _text(step), step.saves, suggested, done=done)
        if step.grade == Grade.LOG:
            proposals.append(proposal._replace(rolling=[step.text]))
        else:
            proposals.append(proposal._replace(moves=[_move(agent, path, step, address)]))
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
