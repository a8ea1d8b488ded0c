"""The steps of a tidy as proposals."""

from collections.abc import Collection
from typing import NamedTuple

from vaultkeeper.config.settings import Agent
from vaultkeeper.features.tidy.grading import Grade, carries_rule
from vaultkeeper.features.tidy.steps import NoteToTidy, Step, all_steps, choose, headings, needless_steps
from vaultkeeper.markdown.frontmatter import Markers
from vaultkeeper.note.archive import Archive
from vaultkeeper.note.budget import Budget, Load
from vaultkeeper.note.model import Move, Outline, ToArchive
from vaultkeeper.note.moves import BLANK_LINES, charter_outline
from vaultkeeper.note.outline import read_outline
from vaultkeeper.note.passages import addresses, read_passages
from vaultkeeper.note.take_out import fixed_passages, section_at
from vaultkeeper.report import Proposal, proposal_id
from vaultkeeper.wording import counted, listed, quoted, quoted_passage

_NOUNS = {
    Grade.REPEATED: "repeat",
    Grade.SUPERSEDED: "superseded ruling",
    Grade.FINISHED: "closed item",
    Grade.RULE: "rule",
}
_SHAPES = {"table": "table", "code": "code block"}
_REMARKS = {
    Grade.FINISHED: "",
    Grade.REFERENCE: "",
    Grade.UNKNOWN: ", such as {}, which may hold rules",
    Grade.ENTRIES: ", although they may hold rulings, open work or the latest news",
    Grade.NEEDED: ", such as {}, which the agent may need on every turn",
    Grade.RULE: ", such as {}, which would no longer be in the prompt",
}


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
    sections = {passage: section_at(outline, passage.start) for passage in passages}
    fixed = fixed_passages(path, text, passages, linked)
    note = NoteToTidy(text, passages, sections, fixed, outline, budget, markers, agent.keep_entries, archive)

    def is_declined(step: Step) -> bool:
        return proposal_id(_kind(step), agent.name, path, _text(step)) in declined

    if durable is None:
        chosen = [(step, len(step.freed), False) for step in needless_steps(note)]
    else:
        chosen = choose(note, all_steps(note, is_declined), durable)
    address = addresses(passages)
    proposals = []
    for step, saves, suggested in chosen:
        titles = [*dict.fromkeys(sections[passage].title or "the top of the note" for passage in step.passages)]
        label, done = _labels(step, listed([quoted(title, 40) for title in titles or [step.text]], 3))
        proposal = Proposal(_kind(step), agent.name, path, label, _text(step), saves, suggested, done=done)
        if step.grade == Grade.LOG:
            proposals.append(proposal._replace(rolling=[step.text]))
            continue
        keys = [address[passage] for passage in step.passages] or [BLANK_LINES]
        destination = step.topic or ToArchive(listed(titles, 3) or path)
        move = Move(agent.name, path, keys, destination, sorted(address[heading] for heading in step.staying))
        proposals.append(proposal._replace(moves=[move]))
    return proposals


def _kind(step: Step) -> str:
    if step.topic:
        return "move_topic"
    return "mark_rolling" if step.grade == Grade.LOG else "archive"


def _text(step: Step) -> str:
    """With its headings, since two sections may hold the same words."""
    if step.passages and (heading := " > ".join(headings(step.passages[0]))):
        return f"{heading}\n\n{step.text}"
    return step.text


def _labels(step: Step, place: str) -> tuple[str, str]:
    """What it offers, and what it did."""
    if step.grade == Grade.BLANK:
        what = counted(step.text.count("\n"), "blank line")
        return f"Remove {what}", f"Removed {what}"
    if step.grade == Grade.LOG:
        return (
            f"Treat {place} as a log, so that its oldest entries go to the archive",
            f"Made {place} a log, which the next pass rotates",
        )
    shapes = {_SHAPES.get(passage.block.kind, "passage") for passage in step.passages}
    noun = _NOUNS.get(step.grade, shapes.pop() if len(shapes) == 1 else "passage")
    what = f"{counted(len(step.passages), noun)} from {place}"
    if step.grade == Grade.ENTRIES:
        what = f"entries that rotation would keep in {place}"
    shown = next(filter(carries_rule, step.passages), step.passages[0])  # the one most worth a look
    remark = _REMARKS.get(step.grade, ", such as {}").format(quoted_passage(shown.text.rstrip(), 80))
    if step.topic:
        return f"Move {what} to a topic note{remark}", f"Moved {what} to a topic note"
    return f"Archive {what}{remark}", f"Archived {what}"
