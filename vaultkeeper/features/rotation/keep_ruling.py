"""Where a ruling from the log goes among the decisions, and which older one it seems to replace.

Moving a ruling from the log to the section of decisions, and the one that it replaces to the archive.

Offers to make durable each ruling that rotation has left behind in a log, and says when they crowd the notes.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from vaultkeeper.change.archiving import to_archive
from vaultkeeper.change.operation import Operation
from vaultkeeper.config.settings import Agent
from vaultkeeper.language.credentials import masked
from vaultkeeper.language.headings import is_rule_heading, is_ruling_heading, name_of, names_decisions
from vaultkeeper.language.rules import prohibits, subject_words
from vaultkeeper.markdown.blocks import Block, read_blocks
from vaultkeeper.markdown.frontmatter import marker_key
from vaultkeeper.markdown.text import ended, line_end, padding, split_lines
from vaultkeeper.note.budget import UNIT_NAMES
from vaultkeeper.note.model import Outline, Section
from vaultkeeper.note.plan import Change, Edit, Plan, Transfer
from vaultkeeper.note.take_out import Cutter, past_blank_lines
from vaultkeeper.note.verify import NEW_SECTION, OTHER_NEW_SECTION
from vaultkeeper.report import Finding, Problem, Proposal
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.vault.history import KEEP_RULING, AgentHistory, History, log_memo, ruling_id
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.notes import Notes, read_notes
from vaultkeeper.wording import counted, quoted

if TYPE_CHECKING:
    from vaultkeeper.note.rulings import Held


_BULLET = re.compile(r"(?:[-*+]|\d{1,9}[.)])\s")
_HEADING = re.compile(r"#{1,6}(?=\s)")
_FOOTERS = ("rule", "definition", "archive_link", "html")
_SAME_SUBJECT = 0.6  # of the older ruling's subject words; half as many of the newer one's, which tells a story too
_LONGEST_REPLACED = 400


class Arrival(NamedTuple):
    edit: Edit
    new_heading: str = ""


class OlderRulings:
    """The short list items in the note's sections of rulings and rules."""

    def __init__(self, text: str, outline: Outline) -> None:
        durable = [section for section in outline.sections if section.kind == "durable"]
        sections = [each for each in durable if is_rule_heading(text[each.start : each.body] or each.title)]
        items = read_blocks(text).blocks if sections else []
        self._text = text
        self._subjects = [
            (item, subject_words(text[item.start : item.end]))
            for item in items
            if item.kind == "item" and item.end - item.start <= _LONGEST_REPLACED
            if any(section.start <= item.start < section.end for section in sections)
        ]

    def replaced_by(self, ruling: str) -> Block | None:
        """The one older ruling on the same subject. If several are, none is singled out."""
        words = subject_words(ruling)
        alike = [
            item
            for item, older in self._subjects
            if len(words & older) >= max(2, _SAME_SUBJECT * len(older), _SAME_SUBJECT / 2 * len(words))
            # Two bans add up, unless the new one covers the old.
            if older <= words or not (prohibits(ruling) and prohibits(self._text[item.start : item.end]))
        ]
        return alike[0] if len(alike) == 1 else None


def decisions_section(outline: Outline) -> Section | None:
    """Of several, the one with the plainest name."""
    headed = [each for each in outline.sections if each.kind == "durable" and each.marker and each.body > each.start]
    fitting = [each for each in headed if is_ruling_heading(each.title) and name_of(each.title) == "durable"]
    return min((each for each in fitting if names_decisions(each.title)), key=lambda e: len(e.title), default=None)


def arrival(text: str, outline: Outline, ruling: str) -> Arrival:
    """At the end of the section of decisions, or in a new one above the log."""
    eol, blocks = line_end(text), read_blocks(text).blocks
    levels = {block.start: block.level for block in blocks if block.level}
    if section := decisions_section(outline):
        lines = _placeable(ruling, levels[section.start], eol)
        inner = [start for start in levels if section.start < start < section.end and not _HEADING.match(lines)]
        end = min([section.end, *inner])
        last = next(each for each in reversed(blocks) if each.start < end and each.kind not in _FOOTERS)
        joins_list = last.kind == "item" and _BULLET.match(lines)
        above = eol * (text[last.end - 1] != "\n") if joins_list else padding(text[: last.end], eol)
        below = eol if text[last.end :].partition("\n")[0].strip() else ""
        return Arrival(Edit(last.end, last.end, above + lines + below))
    at, level = _place_for_section(text, outline, levels)
    heading = f"{'#' * level} {_unused_name(outline)}{eol}"
    above = padding(text[:at], eol) if at > outline.sections[0].start else ""
    return Arrival(
        Edit(at, at, above + heading + eol + _placeable(ruling, level, eol) + eol * (at < len(text))), heading
    )


def _place_for_section(text: str, outline: Outline, levels: dict[int, int]) -> tuple[int, int]:
    """A log with no heading of its own would become part of a section above it, so there the new one goes last."""
    first = next(section for section in outline.sections if section.kind == "rolling")
    is_title = not any(start < first.start for start in levels) and levels.get(first.start) == 1
    if first.start not in levels or (is_title and first.body > first.start):
        return len(text), 2
    top = min(level for start, level in levels.items() if start <= first.start and (level > 1 or start == first.start))
    at = max(start for start, level in levels.items() if start <= first.start and level == top)
    return at, top


def _unused_name(outline: Outline) -> str:
    """The owner may have listed "Decisions" as a log."""
    taken = {marker_key(section.title) for section in outline.sections}
    return OTHER_NEW_SECTION if marker_key(NEW_SECTION) in taken else NEW_SECTION


def _placeable(ruling: str, level: int, eol: str) -> str:
    """Its lines with their words unchanged, in a form that stays inside a section of this level."""
    lines: Sequence[str] = split_lines(ended(ruling, eol))
    indent = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
    lines = [line.removeprefix(indent) for line in lines]
    heading = _HEADING.match(lines[0])
    if lines[0].startswith("|") and len(lines) == 1:
        return "- " + lines[0]
    if heading and len(heading[0]) <= level:
        return "".join(f"- {line}" if _HEADING.match(line) else line for line in lines)
    return "".join(lines)


def plan_keeping(locked: Locked, agent: Agent, wording: str, replaced: str, quote: str) -> Operation:
    """`replaced` is the older ruling that the owner was shown, if any. No other is archived."""
    path = agent.notes
    notes = read_notes(locked.vault.read(path), agent, locked.history.of(agent))
    text = notes.text
    if not (found := _find(notes, wording)):
        return Operation(KEEP_RULING)
    moving, cuts = found
    edit, heading = arrival(text, notes.outline, moving)
    edits, transfers = [edit, *cuts], [Transfer(moving, path, path)]
    transfers += [Transfer(heading, None, path)] if heading else []
    changes = []
    older = OlderRulings(text, notes.outline).replaced_by(wording)
    if older and text[older.start : older.end].strip() == replaced.strip():
        archive, archived = to_archive(locked, agent, "Replaced rulings", [text[older.start : older.end]], path)
        changes.append(archive)
        transfers += archived
        edits.append(Edit(older.start, older.end))
    plan = Plan((*changes, Change(path, text, tuple(edits))), tuple(transfers))
    label = f"Kept the ruling {quote}" + (" and archived the one before" if changes else "")
    return Operation(KEEP_RULING, plan, label, "ruling")


def _find(notes: Notes, wording: str) -> tuple[str, list[Edit]] | None:
    """The lines to move, and the edits that take them out of the log."""
    text = notes.text
    for entry in notes.entries:
        held = notes.holds.of(entry)
        for ruling in (each for each in (held.rulings if held else ()) if each.wording == wording):
            if not ruling.start:  # without its first line, the rest would join the entry above
                return text[entry.start : entry.end], Cutter(text, notes.outline.logs).cut([entry])[0]
            start, end = entry.start + ruling.start, entry.start + ruling.end
            return ruling.text, [Edit(start, past_blank_lines(text, start, end))]
    return None


_LONGEST_QUOTE = 180
_SENTENCE_START = r"(?<=[.!?])[*_\"”]*\s+|(?<=[。！？])"
_CLAUSE_START = r"(?<=[,;—])\s+|(?<=[，；])"


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Finding]:
    for each in snapshot.agents:
        if each.notes and not each.agent.paused and (each.due or log_memo(history.of(each.agent)).held):
            yield from _findings(each, history.of(each.agent))


def _findings(snapshot: AgentSnapshot, history: AgentHistory) -> Iterator[Finding]:

    assert snapshot.notes
    agent, notes = snapshot.agent, snapshot.notes
    due = {*log_memo(history).held, *(ruling_id(agent, each) for each in (snapshot.due.held if snapshot.due else ()))}
    if not due:
        return
    held = [each for each in notes.held() if any(ruling_id(agent, ruling.wording) in due for ruling in each.rulings)]
    crowding = _crowding(snapshot, held)
    yield from [crowding] if crowding else []
    older_rulings = OlderRulings(notes.text, notes.outline)
    for wording in dict.fromkeys(ruling.wording for each in held for ruling in each.rulings):
        older = older_rulings.replaced_by(wording)
        replaced = notes.text[older.start : older.end] if older else ""
        label = f"Keep {_quote(wording)} as a decision" + (f", in place of {_quote(replaced)}" if older else "")
        plan = partial(_plan, agent, wording, replaced)
        remedies = crowding.id if crowding else ""
        yield Proposal(KEEP_RULING, agent.name, agent.notes, label, wording, remedies=remedies, plan=plan)


def _crowding(snapshot: AgentSnapshot, held: Sequence["Held"]) -> Problem | None:
    """When they alone put the notes over budget, or take more than half of the room for the log."""
    assert snapshot.notes
    text, budget = snapshot.notes.text, snapshot.agent.notes_budget
    log = "".join(text[entry.start : entry.end] for entry in snapshot.notes.entries)
    rulings = "".join(each.staying for each in held)
    limits = [(budget.measure, budget.size), *([(budget.lines, budget.max_lines)] if budget.max_lines else [])]
    if not any(0 < limit - measure(text) + measure(log) < 2 * measure(rulings) for measure, limit in limits):
        return None
    count = sum(len(each.rulings) for each in held)
    title = f"the log is crowded by {counted(count, 'unanswered ruling')}"
    advice = (
        f"Rulings stay in {snapshot.agent.notes} until you answer, and take {budget.measure(rulings):,} "
        f"{UNIT_NAMES[budget.unit]} that recent entries need. Keep each one that still holds, and dismiss the others."
    )
    link = snapshot.agent.notes
    return snapshot.problem("over_budget", "rulings", title, advice, severity="warning", weight=count, link=link)


def _quote(ruling: str) -> str:
    """A ruling often ends a long story, so a quote that must be cut leaves the story out first."""
    # Masked first, as a credential is known by the words before it.
    text = " ".join(masked(ruling).replace("**", "").lstrip("#-*+>| \t").split())
    for boundary in (_SENTENCE_START, _CLAUSE_START):
        text = _without_story(re.split(boundary, text)) if len(text) > _LONGEST_QUOTE else text
    return quoted(text, _LONGEST_QUOTE)


def _without_story(parts: list[str]) -> str:
    """What follows the last part that states a ruling stays, since it may say what the ruling is."""
    from vaultkeeper.language.rules import states_ruling

    rulings = [number for number, part in enumerate(parts) if states_ruling(part)] or [0]
    kept = (part if number in rulings or number > rulings[-1] else "…" for number, part in enumerate(parts))
    return re.sub("(?:… )+", "… ", " ".join(kept))


def _plan(agent: Agent, wording: str, replaced: str, locked: Locked) -> Operation:

    return plan_keeping(locked, agent, wording, replaced, _quote(wording))
