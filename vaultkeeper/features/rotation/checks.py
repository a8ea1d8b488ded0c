"""What is wrong with the markers and the structure of an agent's notes, and the offer to rotate again."""

from collections.abc import Iterator

from vaultkeeper.config.loaders import instruction_file
from vaultkeeper.markdown.frontmatter import marker_edits, marker_key
from vaultkeeper.markdown.text import spliced
from vaultkeeper.report import Finding, HistoryEdit, Proposal, problem_id
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.vault.history import AgentHistory, History, log_memo
from vaultkeeper.vault.notes import remember_markers
from vaultkeeper.wording import DAY, counted, listed, quoted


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
    marked = notes.text
    if (memo.unwritten_durable or memo.unwritten_rolling) and not instruction_file(path):
        marked = spliced(notes.text, marker_edits(notes.text, notes.tagging.markers))
    if marked != notes.text and not snapshot.agent.notes_budget.fits(marked):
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


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Proposal]:
    """After an undone rotation the watcher waits for `vaultkeeper run`. An owner without a terminal ticks this."""
    for agent in (each.agent for each in snapshot.agents if each.agent.rotate and history.of(each.agent).undone):
        done = f"Let {agent.notes} rotate again"
        problem = problem_id("over_budget", agent.name, "notes")
        proposal = Proposal("resume_rotation", agent.name, agent.notes, f"{done}.", "", remedies=problem, done=done)
        yield proposal._replace(history_edits=[HistoryEdit(agent.name, "undone", False)])
