"""Carrying out one step of a tidy. Its text is found again in the note as it is now.

The steps of a tidy as proposals.
"""

import os
import posixpath
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

from vaultkeeper.caching import cache_latest
from vaultkeeper.change.archiving import to_archive
from vaultkeeper.change.operation import Operation
from vaultkeeper.config.settings import Agent
from vaultkeeper.features.tidy.grading import Grade
from vaultkeeper.features.tidy.layout import Layout
from vaultkeeper.features.tidy.steps import (
    NoteToTidy,
    Step,
    all_steps,
    blank_runs,
    choose,
    needless_steps,
    staying_headings,
    with_rolling,
)
from vaultkeeper.markdown.archive_link import pointer_line
from vaultkeeper.markdown.escape import own_frontmatter
from vaultkeeper.markdown.frontmatter import MARKER_KEYS, Markers, marker_edits, marker_key, read_markers
from vaultkeeper.markdown.text import ended, line_end, padding
from vaultkeeper.note.archive import Archive, source_link
from vaultkeeper.note.budget import Budget, Load
from vaultkeeper.note.links import Retargeter, pointer_words, read_pointers
from vaultkeeper.note.model import Outline
from vaultkeeper.note.outline import read_outline
from vaultkeeper.note.plan import Change, Edit, Plan, Transfer, appending
from vaultkeeper.report import Proposal, proposal_id
from vaultkeeper.vault.backlinks import linked_anchors
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.notes import Notes, read_notes
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.wording import counted, listed, quoted, quoted_passage


def kind_of(step: Step) -> str:
    return "move_topic" if step.topic else "mark_rolling" if step.grade == Grade.LOG else "archive"


def charter_outline(text: str) -> Outline:
    """Nothing in a charter rotates, whatever it looks like."""
    sections = (each._replace(kind="durable", entries=()) for each in read_outline(text).sections)
    return Outline(tuple(sections), (), ())


def plan_step(agent: Agent, path: str, step: Step, label: str, locked: Locked) -> Operation:
    vault, kind = locked.vault, kind_of(step)
    text = vault.read(path)
    notes = read_notes(text, agent, locked.history.of(agent)) if path == agent.notes else None
    if notes and step.grade == Grade.LOG:
        return _mark_rolling(locked.history.of(agent), path, notes, step.text, label)
    outline = notes.outline if notes else charter_outline(text)
    layout = Layout(path, text, outline.sections, linked_anchors(vault, path)[0])
    if step.grade == Grade.BLANK:
        edits = tuple(blank_runs(layout))
        return Operation(kind, Plan((Change(path, text, edits),)), label) if edits else Operation(kind)
    if not (passages := layout.find(step.keys)):
        return Operation(kind)
    plan = _to_topic(vault, agent, path, layout, passages, step) if step.topic else None
    return Operation(kind, plan or _to_archive(locked, agent, path, layout, passages, step), label)


def _to_archive(locked: Locked, agent: Agent, path: str, layout: Layout, passages: Sequence[int], step: Step) -> Plan:
    leaving = layout.with_emptied(passages, staying_headings(layout, passages, step.grade))
    stretches = [*layout.stretches(leaving)]
    if len(step.titles) == 1 and stretches[0].is_copy and layout.blocks[stretches[0].blocks[0]].title in step.titles:
        del stretches[0]  # the batch has that title
    pieces = [layout.joined(each.blocks) for each in stretches]
    archive, transfers = to_archive(locked, agent, listed([*filter(None, step.titles)], 3) or path, pieces, path)
    copies = (
        Transfer(piece, None, archive.path) for piece, each in zip(pieces, stretches, strict=True) if each.is_copy
    )
    definitions = (each for each in transfers if not each.source)
    note = Change(path, layout.text, (*_without_markers(layout, leaving), *layout.cut(leaving)))
    return Plan((archive, note), (*_moves(layout, leaving, path, archive.path), *copies, *definitions))


def _to_topic(vault: Vault, agent: Agent, path: str, layout: Layout, passages: Sequence[int], step: Step) -> Plan:
    topic, eol = Privacy(vault).archive_for(agent, path).topic_note(step.topic), line_end(layout.text)
    pointer = next((e for e in read_pointers(layout.text) if e.file_name == posixpath.basename(topic)), None)
    relative = PurePath(os.path.relpath(vault.root / topic, (vault.root / path).parent)).as_posix()
    line = pointer_line(pointer_words((*(pointer.names if pointer else ()), *step.names)), relative) + eol
    leaving = layout.with_emptied(passages, () if pointer else _host(layout, passages[0]))
    cuts = layout.cut(leaving)
    edits = (
        [*cuts, Edit(pointer.start, pointer.end, line)] if pointer else _with_pointer(layout, cuts, passages[0], line)
    )

    before = vault.read_if_present(topic)
    retargeter = Retargeter(path, layout.text, {}, {topic: before or ""}, vault.exists, ())
    head = own_frontmatter("topic", {"agent": agent.name, "source": source_link(path)}).replace("\n", eol)
    transfers, pieces = _moves(layout, leaving, path, topic), []
    for stretch in layout.stretches(leaving):
        pieces.append(layout.joined(stretch.blocks))
        transfers += [Transfer(pieces[-1], None, topic)] if stretch.is_copy else []
    definitions = retargeter.missing_definitions("".join(pieces), topic)
    transfers += [Transfer(each, None, topic) for each in definitions]
    moved = eol.join(ended(each, eol) for each in (*(retargeter.rewrite(e, topic) for e in pieces), *definitions))
    added = (padding(before, eol) if before else head + eol) + moved
    note = Change(path, layout.text, (*_without_markers(layout, leaving), *edits))
    return Plan((appending(topic, before, added), note), tuple(transfers))


def _host(layout: Layout, passage: int) -> Sequence[int]:
    """The heading under which a new pointer goes, if it has one that is ours to write under."""
    section = layout.section(passage)
    return [each for each in layout.between(section.start, section.body) if each not in layout.managed]


def _with_pointer(layout: Layout, cuts: list[Edit], passage: int, line: str) -> list[Edit]:
    """At the end of the heading's own text, or else in the place of the first passage."""
    text, eol = layout.text, line_end(layout.text)
    at = layout.blocks[passage].start
    if host := _host(layout, passage):
        at = layout.blocks[host[0] + 1].start
    # It replaces the cut that starts there, so that undo finds the place by it.
    cut = next((each for each in cuts if each.start <= at < each.end), Edit(at, at))
    above, below = text[max(cut.start - 3, 0) : cut.start], text[cut.end : cut.end + 2]
    gap_below = eol if below and not below.startswith(("\n", "\r\n")) else ""
    return [*(each for each in cuts if each != cut), cut._replace(text=padding(above, eol) + line + gap_below)]


def _moves(layout: Layout, leaving: Sequence[int], source: str, destination: str) -> list[Transfer]:
    return [Transfer(layout.source(i), source, destination) for i in leaving if layout.blocks[i].kind != "rule"]


def _without_markers(layout: Layout, leaving: Sequence[int]) -> list[Edit]:
    """Those of the headings that leave."""
    going = set(leaving)
    gone, left = set[str](), set[str]()
    for index, block in enumerate(layout.blocks):
        if block.level:
            (gone if index in going else left).update((block.title, layout.section(index).marker))
    names = set(map(marker_key, gone)) - set(map(marker_key, left))
    if not names or not any(key in layout.text[: layout.document.start] for key in MARKER_KEYS):
        return []
    kept = (
        each and tuple(name for name in each if marker_key(name) not in names) for each in read_markers(layout.text)
    )
    return [Edit(*edit) for edit in marker_edits(layout.text, Markers(*kept))]


def _mark_rolling(history: AgentHistory, path: str, notes: Notes, name: str, label: str) -> Operation:
    """Only the markers change. The next pass rotates the new log as it does any other."""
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


_NOUNS = {
    Grade.REPEATED: "repeat",
    Grade.SUPERSEDED: "superseded ruling",
    Grade.CLOSED: "closed item",
    Grade.FINISHED: "finished item",
    Grade.OLD_STATUS: "old status item",
    Grade.RULE: "rule",
}
_SHAPES = {"table": "table", "code": "code block", "item": "item", "paragraph": "paragraph"}


class Untidy(NamedTuple):
    """An agent's notes, or its charter."""

    path: str
    text: str
    budget: Budget
    outline: Outline | None  # None for a charter
    markers: Markers | None  # None if nothing in it rotates
    durable: Load | None  # None if it has room
    linked: Collection[str]  # the anchors to which other notes link


@cache_latest(lambda agent, untidy, *_: (agent.name, untidy.path))  # a large note takes seconds
def offers(agent: Agent, untidy: Untidy, archive: Archive, declined: Collection[str]) -> list[Proposal]:
    path, text, budget, outline, markers, durable, linked = untidy
    folder, outline = posixpath.dirname(path), outline or charter_outline(text)
    up = "../" * (folder.count("/") + bool(folder))
    note = NoteToTidy(
        Layout(path, text, outline.sections, linked),
        outline,
        budget,
        markers,
        agent.keep_entries,
        lambda topic, words: pointer_line(words, up + archive.topic_note(topic)),
        archive.topic_of,
    )

    def is_declined(step: Step) -> bool:
        return proposal_id(kind_of(step), agent.name, path, _text(step)) in declined

    if durable is None:
        chosen = [(step, False) for step in needless_steps(note)]
    else:
        chosen = [*choose(note, all_steps(note, is_declined), durable)]
    proposals = []
    for step, suggested in chosen:
        label, done = _labels(step, _NOUNS.get(step.grade) or _SHAPES.get(step.shape, "passage"))
        plan = partial(plan_step, agent, path, step, done)
        proposals.append(
            Proposal(kind_of(step), agent.name, path, label, _text(step), step.saves, suggested, plan=plan)
        )
    return proposals


def _text(step: Step) -> str:
    """With its headings, since two sections may hold the same words."""
    heading = step.keys[0][0].replace("\n", " > ") if step.keys else ""
    return f"{heading}\n\n{step.text}" if heading else step.text


def _labels(step: Step, noun: str) -> tuple[str, str]:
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
    what = f"{counted(step.number, noun)} from {place}"
    if step.grade in (Grade.KEPT_ENTRIES, Grade.LASTING_ENTRIES):
        what = f"entries that rotation would keep in {place}"
        warning = ", although they hold rulings, open work or the latest news" * (step.grade == Grade.LASTING_ENTRIES)
        return f"Archive {what}{warning}", f"Archived {what}"
    first = quoted_passage(step.keys[0][1], 80)
    if not step.topic:
        example = f", starting with {first}" if step.number > 1 else f": {first}"
        return f"Archive {what}{example * (step.grade <= Grade.SUPERSEDED)}", f"Archived {what}"
    warning = f", so that {first}{' and the others' * (step.number > 1)} would no longer be in the prompt"
    if step.grade < Grade.CURRENT:
        warning = f", starting with {first}, which may be a rule" * (step.grade >= Grade.NEAR_RULES)
    return f"Move {what} to a topic note{warning}", f"Moved {what} to a topic note"
