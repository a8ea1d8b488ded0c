"""Plans the move of lessons from charters and notes to the notes of retired lessons.

Bringing one retired lesson back, with the heading, the lead-in or the list that it needs.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.change.apply import apply
from vaultkeeper.change.operation import Operation
from vaultkeeper.config.settings import Agent
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.features.purge.offers import Target
from vaultkeeper.features.purge.reading import lesson_paths
from vaultkeeper.language.tags import find_tags, same_model
from vaultkeeper.markdown.frontmatter import Markers, marker_edits, marker_key, read_markers
from vaultkeeper.note.archive import Archive
from vaultkeeper.note.passages import Part, addresses, first_model, lesson_id, lesson_key, read_parts
from vaultkeeper.note.plan import Change, Edit, Plan, Transfer
from vaultkeeper.note.put_in import place
from vaultkeeper.note.retired import Retired, followers_of, read_retired, record_line, retire, without
from vaultkeeper.note.take_out import Cut, cut
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import AgentHistory, Event
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.wording import WEEK, counted, day, quoted, quoted_passage


class Retiring(NamedTuple):
    operation: Operation
    retired: int  # lessons
    saved: int  # characters
    spared: list[str]  # each with its reason


class _File(NamedTuple):
    agent: Agent  # whose note of retired lessons receives its text
    path: str
    text: str
    parts: Sequence[Part]
    units: Sequence[Sequence[Part]]
    cut: Cut
    archive: Archive


def plan_retiring(locked: Locked, targets: Sequence[Target], model: str | None = None, kind: str = "purge") -> Retiring:
    """`model` is the new one, by default each agent's own. A target that is no longer there is skipped."""
    by_file: dict[Path, list[Target]] = {}
    for target in targets:
        by_file.setdefault(locked.vault.locate(target.path), []).append(target)
    read = [_cut_file(locked, each) for each in by_file.values()]
    spared = [spared_message(f.units[n][0].wording, why) for f in read for n, why in f.cut.spared.items()]
    files = [file for file in read if file.cut.gone]
    by_archive: dict[str, list[_File]] = {}
    for file in files:
        by_archive.setdefault(file.archive.folder, []).append(file)
    receivers = [_receiver(locked, each, model) for each in by_archive.values()]
    givers = [Change(file.path, file.text, (*_marker_edits(locked, file), *file.cut.edits)) for file in files]
    transfers = [transfer for file in files for transfer in _transfers(file)]
    lessons = [part.wording for file in files for part in file.cut.gone if part.is_lesson]
    retired = len(lessons)
    what = quoted_passage(lessons[0]) if len(set(lessons)) == 1 else counted(retired, "lesson")
    operation = Operation(
        kind,
        Plan((*receivers, *givers), tuple(transfers)),
        f"Retired {what} from {files[0].path if len(files) == 1 else counted(len(files), 'file')}",
        "lesson" if retired == len(transfers) else "passage",
        events=[Event(locked.now + WEEK, message) for message in spared],
        afterwards=partial(_follow_numbers, locked, files),
    )
    return Retiring(operation, retired, sum(len(each.before or "") - len(each.after) for each in givers), spared)


def spared_message(text: str, why: str) -> str:
    return f"Spared {quoted(text, 100)}: {why}."


def _cut_file(locked: Locked, targets: Sequence[Target]) -> _File:
    name, path = targets[0].agent, targets[0].path
    text = locked.vault.read(path)
    parts = read_parts(text)
    at = {address: part for part, address in addresses(parts).items()}
    present = (each for each in targets if at.keys() >= {*each.addresses, *each.needs})
    units = [[at[address] for address in each.addresses] for each in present]
    agent = next(each for each in locked.vault.config.agents if each.name == name)
    archive = Privacy(locked.vault).archive_for(agent, path)
    return _File(agent, path, text, parts, units, cut(text, parts, units), archive)


def _marker_edits(locked: Locked, file: _File) -> list[Edit]:
    """A marker would otherwise name a section that is not there."""
    gone = set(file.cut.gone)
    keys = {marker_key(part.title) for part in gone if part.title}
    keys -= {marker_key(part.title) for part in file.parts if part.title and part not in gone}
    if not keys or all(agent.notes != file.path for agent in locked.vault.config.agents):
        return []
    durable, rolling = read_markers(file.text)
    kept = durable and tuple(name for name in durable if marker_key(name) not in keys)
    return [Edit(*edit) for edit in marker_edits(file.text, Markers(kept, rolling))]


def _receiver(locked: Locked, files: Sequence[_File], model: str | None) -> Change:
    agent, archive = files[0].agent, files[0].archive
    past, records = locked.history.of(agent), []
    for file in files:
        followers = followers_of(file.parts, set(file.cut.gone))
        for part in file.cut.gone:
            tagged_for = next((tag.model for tag in reversed(find_tags(part.text)) if tag.model), None)
            since = tagged_for or first_model(file.path, part, past.first_seen)
            records.append((part, record_line(file.path, part, since, followers)))
    title = f"{day(locked.now)}: {_models(agent, past, model)}"
    return retire(archive, locked.vault.read_if_present(archive.retired_note), title, records)


def _models(agent: Agent, past: AgentHistory, model: str | None) -> str:
    if model is None and (agent.model is None or any(same_model(agent.model, each) for each in past.models)):
        return "after an audit"
    # The config may name the new model already.
    new = model or agent.model or ""
    old = next((each for each in (agent.model, *reversed(past.models)) if each and not same_model(each, new)), None)
    return f"{old or agent.model or 'unknown'} → {new}"


def _transfers(file: _File) -> Iterator[Transfer]:
    destination = file.archive.retired_note
    yield from (Transfer(part.text, file.path, destination) for part in file.cut.gone)
    yield from (each.transfer(file.path) for each in file.cut.renumbered)


def _follow_numbers(locked: Locked, files: Sequence[_File]) -> None:
    """An item's number is part of its id and key."""
    for file in files:
        past = locked.history.of(file.agent)
        for part, text in file.cut.renumbered:
            if model := first_model(file.path, part, past.first_seen):
                past.first_seen = {**past.first_seen, lesson_key(file.path, text): model}
            if lesson_id(file.path, part.text) in past.declined:
                past.declined = [*past.declined, lesson_id(file.path, text)]


def restore_lesson(locked: Locked, agents: Sequence[Agent], wanted: str) -> str:
    """`wanted` is a lesson's id, or words that only it contains. Says what was done."""
    agent, lesson = _find(locked.vault, agents, wanted)
    transfers = apply(locked, [agent], lambda: _plan(locked.vault, agent, wanted)).plan.transfers
    others = sum(each.source != each.destination for each in transfers) - 1
    along = f", with {counted(others, 'passage')} that it needs" if others else ""
    return f"Restored {quoted(lesson.text.lstrip('-*+ '))} to {lesson.source}{along}."


def retired_lessons(vault: Vault, agent: Agent) -> list[Retired]:
    return [lesson for lessons in _by_note(vault, agent).values() for lesson in lessons]


def _by_note(vault: Vault, agent: Agent) -> dict[str, list[Retired]]:
    notes = [archive.retired_note for archive in vault.archives(agent)]
    return {note: read_retired(vault.read(note)) for note in notes if vault.exists(note)}


def _find(vault: Vault, agents: Sequence[Agent], wanted: str) -> tuple[Agent, Retired]:
    matches = [
        (agent, lesson)
        for agent in agents
        for lesson in retired_lessons(vault, agent)
        if lesson.id == wanted or wanted.casefold() in lesson.text.casefold()
    ]
    # Words that a heading shares with a lesson below it mean the lesson, which brings the heading along.
    above = {(lesson.source, text) for _, lesson in matches for text in lesson.above or ()}
    matches = [(agent, lesson) for agent, lesson in matches if (lesson.source, lesson.text) not in above] or matches
    if not matches:
        raise VaultkeeperError(f"No retired lesson matches {quoted(wanted)}. Try `vaultkeeper recall`.")
    if len({lesson.id for _, lesson in matches}) > 1:
        choices = "".join(f"\n  {lesson.id}  {lesson.source}  {quoted(lesson.text)}" for _, lesson in matches[:20])
        raise VaultkeeperError(f"Several retired lessons match. Give the id of one:{choices}")
    return matches[-1]


def _plan(vault: Vault, agent: Agent, wanted: str) -> Operation:
    _, lesson = _find(vault, [agent], wanted)
    note = next(note for note, lessons in _by_note(vault, agent).items() if lesson in lessons)
    if (path := lesson.source) not in lesson_paths(vault, agent):
        raise VaultkeeperError(f"It came from {path}, which is no longer the agent's. Copy it by hand.")
    text, retired = vault.read(path), vault.read(note)
    placed = place(text, lesson, read_retired(retired))
    edits = (placed.edit, *(each.edit for each in placed.renumbered))
    transfers = (
        *(Transfer(each.text, note, path) for each in placed.returning),
        *(Transfer(copy, None, path) for copy in placed.copies),
        *(each.transfer(path) for each in placed.renumbered),
    )
    changes = Change(path, text, edits), without(note, retired, placed.returning)
    return Operation("restoration", Plan(changes, transfers))  # with no label, `undo` goes on to the purge itself
