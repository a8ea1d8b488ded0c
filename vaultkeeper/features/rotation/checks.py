"""What is wrong with the markers and the structure of an agent's notes, and the offers that follow a rotation."""

from collections.abc import Iterator, Sequence

from vaultkeeper.config.loaders import instruction_file
from vaultkeeper.language.headings import RULE_ROLES, heading_role, names_decisions
from vaultkeeper.language.meaning import prohibits
from vaultkeeper.language.rules import subject_words
from vaultkeeper.markdown.frontmatter import marker_edits, marker_key
from vaultkeeper.markdown.text import line_end, spliced
from vaultkeeper.note.budget import UNIT_NAMES, Budget, Load, load_of
from vaultkeeper.note.model import REPLACED_RULINGS, InFile, Move, Outline, ToArchive
from vaultkeeper.note.passages import Passage, addresses, read_passages
from vaultkeeper.note.put_in import place_key
from vaultkeeper.note.rulings import Held, as_decision
from vaultkeeper.note.take_out import between, section_at
from vaultkeeper.note.verify import NEW_SECTION, OTHER_NEW_SECTION
from vaultkeeper.report import Finding, HistoryEdit, Problem, Proposal, problem_id
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.vault.history import KEEP_RULING, AgentHistory, History, log_memo, ruling_id
from vaultkeeper.vault.notes import Notes, remember_markers
from vaultkeeper.wording import DAY, counted, listed, quoted, quoted_passage

_LONGEST_QUOTE = 240
_SAME_SUBJECT = 0.6  # of the older ruling's subject words; half as many of the newer one's, which tells a story too
_LONGEST_REPLACED = 400


def check_markers(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    assert snapshot.notes
    notes = snapshot.notes
    path = snapshot.agent.notes
    past = history.copy()
    remember_markers(past, notes, notes, now)
    rolling = {marker_key(section.marker) for section in notes.outline.sections if section.kind == "rolling"}
    past.flipped = {
        name: at
        for name, at in past.flipped.items()
        if marker_key(name) in rolling and (now - at < 30 * DAY or not past.was_dismissed("marker", name))
    }
    yield from past.edits_since(history, snapshot.agent.name)
    for name in past.flipped:
        title = f"{quoted(name)} was durable and is now marked rolling"
        advice = (
            "Its old entries now go to the archive. If you did not do that, move the name back to `durable_sections` "
            f"in {path} and run `vaultkeeper undo`. If you did, dismiss this."
        )
        yield snapshot.problem("marker", name, title, advice, severity="warning", link=path)
    memo = log_memo(history)
    is_waiting = (memo.unwritten_durable or memo.unwritten_rolling) and not instruction_file(path)
    if is_waiting and _lack_room(notes, snapshot.agent.notes_budget):
        yield snapshot.notice(
            f"Markers would put {path} over its limit, so they are kept in the local state until there is room. "
            "`vaultkeeper outline` shows them.",
            path,
        )
    orphans = [name for name in notes.tagging.orphans if name not in history.excused_markers]
    on_purpose = "If the section was renamed or deleted on purpose, remove the name"
    for names, subject, what, step in (
        (notes.tagging.in_both, "(both lists)", "listed as both durable and rolling", "Durable wins. Remove one"),
        (orphans, "(orphans)", "a marker that matches no heading", on_purpose),
    ):
        if names:
            title = f"{listed([*map(quoted, names)])} {'is' if len(names) == 1 else 'are each'} {what}"
            advice = f"{step} in the properties of {path}."
            problem = snapshot.problem("marker", subject, title, advice, severity="warning", link=path)
            yield problem._replace(weight=len(names), sections=list(names))


def _lack_room(notes: Notes, budget: Budget) -> bool:
    """Whether the markers that are not yet written would break the budget."""
    markers = notes.tagging.markers
    if markers == notes.on_disk:
        return False
    if not budget.fits(notes.text):
        return True
    return not budget.fits(spliced(notes.text, marker_edits(notes.text, markers)))


def check_structure(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    assert snapshot.notes
    outline = snapshot.notes.outline
    path = snapshot.agent.notes
    if flaws := outline.flaws:
        title = f"the {flaws[0].what} at line {flaws[0].line} of {path} is never closed"
        advice = "Obsidian shows the rest of the note as part of it, and its entry is not rotated. Close it."
        yield snapshot.problem("structure", "unclosed", title, advice, severity="warning", weight=len(flaws), link=path)
    for section in (section for section in outline.sections if section.stray_entries):
        entries = f"{counted(section.stray_entries, 'log-like entry')} under the durable section {quoted(section.name)}"
        yield snapshot.notice(f"{entries} will never rotate. Move them to a log if they belong there.", path)


def check_undone(snapshot: Snapshot, history: History, now: float) -> Iterator[Proposal]:
    """After an undone rotation the watcher waits for `vaultkeeper run`. An owner without a terminal ticks this."""
    for agent in (each.agent for each in snapshot.agents if each.agent.rotate and history.of(each.agent).undone):
        done = f"Let {agent.notes} rotate again"
        problem = problem_id("over_budget", agent.name, "notes")
        proposal = Proposal("resume_rotation", agent.name, agent.notes, f"{done}.", "", remedies=problem, done=done)
        yield proposal._replace(history_edits=[HistoryEdit(agent.name, "undone", False)])


def check_rulings(snapshot: Snapshot, history: History, now: float) -> Iterator[Finding]:
    """Offers to make durable each ruling that rotation has left in a log, and to archive the one that it replaces."""
    for each in snapshot.agents:
        if each.notes and not each.agent.paused:
            yield from _ruling_findings(each, history.of(each.agent))


class _OlderRulings:
    """The short list items in the note's sections of rulings and rules."""

    def __init__(self, text: str, outline: Outline, passages: Sequence[Passage]) -> None:
        durable = [section for section in outline.sections if section.kind == "durable"]
        sections = [each for each in durable if heading_role(text[each.start : each.body] or each.title) in RULE_ROLES]
        self._subjects = []
        for section in sections:
            for item in between(passages, section.start, section.end):
                if item.kind == "item" and len(item.text) <= _LONGEST_REPLACED and not (item.children or item.is_fixed):
                    self._subjects.append((item, subject_words(item.text)))

    def replaced_by(self, ruling: str) -> Passage | None:
        """The one older ruling on the same subject. If several are, none is singled out."""
        words = subject_words(ruling)
        alike = [
            item
            for item, older in self._subjects
            if len(words & older) >= max(2, _SAME_SUBJECT * len(older), _SAME_SUBJECT / 2 * len(words))
            # Two bans add up, unless the new one covers the old.
            if older <= words or not (prohibits(ruling) and prohibits(item.text))
        ]
        return alike[0] if len(alike) == 1 else None


def _place_for_decisions(path: str, outline: Outline, passages: Sequence[Passage]) -> InFile:
    """The end of the section of decisions with the plainest name, or a new section above the log."""
    headings = {passage.start: passage for passage in passages if passage.level}
    durable = [each for each in outline.sections if each.kind == "durable" and each.marker and each.start in headings]
    fitting = [each for each in durable if heading_role(each.title) == "decisions" and names_decisions(each.title)]
    if fitting:
        heading = headings[min(fitting, key=lambda section: len(section.title)).start]
        return InFile(path, [each.text for each in (*heading.ancestors(), heading)])
    name = NEW_SECTION
    if any(marker_key(section.title) == marker_key(name) for section in outline.sections):
        name = OTHER_NEW_SECTION  # the owner has listed "Decisions" as a log
    first = next(section for section in outline.sections if section.kind == "rolling")
    log = headings.get(first.start)
    # A log with no heading of its own would become part of a section above it, so there the new one goes last.
    if log is None or (log.level == 1 and log.start == min(headings) and first.body > first.start):
        return InFile(path, [f"## {name}"])
    top = next((each for each in log.ancestors() if each.level > 1), log)
    above = [each.text for each in top.ancestors()]
    return InFile(path, [*above, f"{'#' * top.level} {name}"], [place_key(top)])


def _ruling_findings(snapshot: AgentSnapshot, history: AgentHistory) -> Iterator[Finding]:
    assert snapshot.notes
    agent = snapshot.agent
    notes = snapshot.notes
    due = set(log_memo(history).held)
    if snapshot.due:
        due.update(ruling_id(agent, wording) for wording in snapshot.due.held)
    if not due:
        return
    held = {}
    for entry in notes.entries:
        if (each := notes.holds.of(entry)) and any(ruling_id(agent, ruling.wording) in due for ruling in each.rulings):
            held[entry] = each
    if not held:
        return
    remedies = ""
    if crowding := _crowding(snapshot, list(held.values())):
        remedies = crowding.id
        yield crowding
    passages = read_passages(notes.text)
    address = addresses(passages)
    older_rulings = _OlderRulings(notes.text, notes.outline, passages)
    place = _place_for_decisions(agent.notes, notes.outline, passages)
    entries = {ruling.wording: entry for entry, each in held.items() for ruling in each.rulings}
    for wording, entry in entries.items():
        decision = as_decision(wording, entry.date).replace("\n", line_end(notes.text))
        moves = [Move(agent.name, None, (), place, lines=decision)]
        own = between(passages, entry.start, entry.end)
        # With another ruling in it, or as a part of a table or a paragraph, the entry leaves by rotation.
        is_whole = "".join(each.text for each in own).split() == notes.text[entry.start : entry.end].split()
        if is_whole and len(held[entry].rulings) == 1 and not any(each.is_fixed for each in own):
            staying = [address[each] for each in own[0].ancestors()]
            archive = ToArchive(section_at(notes.outline, entry.start).title or "Log")
            moves.append(Move(agent.name, agent.notes, [address[each] for each in own], archive, staying))
        shown = quoted_passage(as_decision(wording), _LONGEST_QUOTE)
        label = f"Keep {shown} as a decision"
        done = f"Kept the ruling {shown}"
        if older := older_rulings.replaced_by(wording):
            staying = [address[each] for each in older.ancestors()]
            moves.append(Move(agent.name, agent.notes, [address[older]], ToArchive(REPLACED_RULINGS), staying))
            label += f", in place of {quoted_passage(older.text, _LONGEST_QUOTE)}"
            done += " and archived the one before"
        proposal = Proposal(KEEP_RULING, agent.name, agent.notes, label, wording, remedies=remedies)
        yield proposal._replace(done=done, noun="ruling", moves=moves)


def _crowding(snapshot: AgentSnapshot, held: Sequence[Held]) -> Problem | None:
    """When they alone put the notes over budget, or take more than half of the room for the log."""
    assert snapshot.notes
    text = snapshot.notes.text
    budget = snapshot.agent.notes_budget
    log = load_of("".join(text[entry.start : entry.end] for entry in snapshot.notes.entries), budget)
    room = Load(budget.size, budget.max_lines or 0).minus(load_of(text, budget)).plus(log)
    rulings = load_of("".join(each.staying for each in held), budget)
    if not (0 < room.size < 2 * rulings.size or (budget.max_lines and 0 < room.lines < 2 * rulings.lines)):
        return None
    count = sum(len(each.rulings) for each in held)
    title = f"the log is crowded by {counted(count, 'unanswered ruling')}"
    advice = (
        f"Rulings stay in {snapshot.agent.notes} until you answer, and take {rulings.size:,} "
        f"{UNIT_NAMES[budget.unit]} that recent entries need. Keep each one that still holds, and dismiss the others."
    )
    link = snapshot.agent.notes
    return snapshot.problem("over_budget", "rulings", title, advice, severity="warning", weight=count, link=link)
