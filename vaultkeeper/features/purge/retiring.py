"""Which patches can be retired, the moves that retire them, and bringing one back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.change.apply import apply
from vaultkeeper.change.planning import moving
from vaultkeeper.config.settings import Agent
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.features.purge.lessons import Candidate, Lesson, find_candidates, is_under_ruling
from vaultkeeper.features.purge.offers import Offer, Target
from vaultkeeper.features.purge.patches import read_words
from vaultkeeper.features.purge.reading import Lessons, lesson_paths, sharers, why_unchangeable
from vaultkeeper.language.marks import same_model
from vaultkeeper.note.model import Move, ToRetired
from vaultkeeper.note.passages import addresses, read_passages
from vaultkeeper.note.retired import Retired, place_of, read_retired
from vaultkeeper.note.take_out import take_out_rules
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.wording import capitalised, counted, listed, quoted

_MOST_QUOTED = 4


class Retirable(NamedTuple):
    """A candidate in a file of an agent's."""

    agent: Agent
    candidate: Candidate
    target: Target
    sharers: Sequence[str]  # the other agents that are given the file


def find_retirable(
    vault: Vault, found: Sequence[tuple[Agent, Lessons, str | None]], *, splits_shared: bool = False
) -> tuple[list[Retirable], dict[str, Agent]]:
    """Each agent comes with its new model. Also says what can't be offered, and to whom.

    A file that several share counts once.
    """
    files: dict[Path, tuple[Agent, str, Lessons, str | None]] = {}
    for agent, lessons, model in found:
        for path in lessons.texts:
            files.setdefault(vault.locate(path), (agent, path, lessons, model))
    wordings = Counter(w for _, path, lessons, _ in files.values() for w in {e.part.wording for e in lessons.of(path)})

    def is_shared(lesson: Lesson) -> bool:
        return splits_shared and wordings[lesson.part.wording] > 1

    retirable, warnings = [], {}
    for agent, path, lessons, model in files.values():
        if not (candidates := find_candidates(lessons.of(path), model, is_shared)):
            continue
        if why := why_unchangeable(vault, path):
            warnings[f"{counted(len(candidates), 'patch')} can't be proposed: {why}. Edit it by hand."] = agent
            continue
        parts, others = lessons.parts[path], sharers(vault, agent, path)
        _, spared = take_out_rules(lessons.texts[path], parts, [each.parts for each in candidates])
        address = addresses(parts)
        for number, each in enumerate(candidates):
            if number in spared:
                where = f"Line {each.parts[0].line} of {path}"
                warnings[f"{where} can't be proposed: {spared[number]}. Edit it by hand."] = agent
            else:
                retirable.append(
                    Retirable(agent, each, Target(agent.name, path, [address[part] for part in each.parts]), others)
                )
    return retirable, warnings


def purge_offers(retirable: Sequence[Retirable], history: History, asking: Sequence[Agent]) -> list[Offer]:
    """`asking` are the agents for which the files were read."""
    by_key: dict[str, list[Retirable]] = {}
    for each in retirable:
        by_key.setdefault(each.candidate.key, []).append(each)
    names = {agent.name: agent for agent in asking}
    return [_offer(key, same, history, names) for key, same in by_key.items()]


def was_declined(retirable: Retirable, history: History) -> bool:
    """In a review."""
    return any(lesson.ids.intersection(history.of(retirable.agent).declined) for lesson in retirable.candidate.lessons)


def retiring_moves(
    targets: Sequence[Target], agents: Sequence[Agent], history: History, model: str | None = None
) -> tuple[Move, ...]:
    """`model` is the new one, by default each agent's own."""
    places = {agent.name: ToRetired(_occasion(agent, history.of(agent), model)) for agent in agents}
    return tuple(Move(each.agent, each.path, each.addresses, places[each.agent], each.needs) for each in targets)


def restore_lesson(locked: Locked, agents: Sequence[Agent], wanted: str) -> str:
    """`wanted` is a lesson's id, or words that only it contains. Says what was done."""
    vault = locked.vault
    agent, lesson = _find(vault, agents, wanted)
    if lesson.source not in lesson_paths(vault, agent):
        raise VaultkeeperError(f"It came from {lesson.source}, which is no longer the agent's. Copy it by hand.")
    label = f"Restored {quoted(lesson.text.lstrip('-*+ '))} to {lesson.source}"
    place = place_of(lesson, read_passages(vault.read(lesson.source)))
    note = next(note for note, lessons in _by_note(vault, agent).items() if lesson in lessons)
    move = Move(agent.name, note, [lesson.id], place)
    transfers = apply(locked, [agent], lambda: moving("restoration", [move], label, "passage", locked)).plan.transfers
    if others := sum(each.source != each.destination for each in transfers) - 1:
        label += f", with {counted(others, 'passage')} that it needs"
    return f"{label}."


def retired_lessons(vault: Vault, agent: Agent) -> list[Retired]:
    return [lesson for lessons in _by_note(vault, agent).values() for lesson in lessons]


def _by_note(vault: Vault, agent: Agent) -> dict[str, list[Retired]]:
    notes = [archive.retired_note for archive in vault.archives(agent)]
    return {note: read_retired(vault.read(note)) for note in notes if vault.exists(note)}


def _offer(key: str, same: Sequence[Retirable], history: History, asking: Mapping[str, Agent]) -> Offer:
    first, paths = same[0].candidate, list(dict.fromkeys(each.target.path for each in same))
    agents = list(dict.fromkeys(name for each in same for name in (each.agent.name, *each.sharers)))
    behind = [capitalised(name) for name in agents if name not in asking]
    are_charters = all(each.target.path != each.agent.notes for each in same)
    where = counted(len(paths), "charter" if are_charters else "file") if len(paths) > 1 else paths[0]
    rules = [quoted(read_words(each.part.wording), 60 if first.lessons[1:] else 100) for each in first.lessons]
    is_tagged = all(each.candidate.is_tagged for each in same)
    is_declined = any(was_declined(each, history) for each in same)
    remarks = ["tagged as a patch" if is_tagged else f"a guess: {first.reason}"]
    if is_declined:
        remarks.append("you kept it in a review")
    if behind:
        remarks.append(f"it also goes for {listed(behind)}")
    label = f"Retire {listed(rules, _MOST_QUOTED)}, in {where} ({'; '.join(remarks)})."
    is_ruling = any(is_under_ruling(part) for each in same for part in each.candidate.parts)
    saves = sum(len(each.candidate.text) for each in same)
    suggested = is_tagged and not (behind or is_declined or is_ruling)
    return Offer("purge", key, label, first.text, saves, [each.target for each in same], agents, suggested)


def _occasion(agent: Agent, past: AgentHistory, model: str | None) -> str:
    if model is None and (agent.model is None or any(same_model(agent.model, each) for each in past.models)):
        return "after an audit"
    # The config may name the new model already.
    new = model or agent.model or ""
    old = next((each for each in (agent.model, *reversed(past.models)) if each and not same_model(each, new)), None)
    return f"{old or agent.model or 'unknown'} → {new}"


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
