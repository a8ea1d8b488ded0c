"""Finds the patches that can be retired from the files of some agents, and makes one offer of each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.config.settings import Agent
from vaultkeeper.features.purge.lessons import Candidate, Lesson, find_candidates, is_under_ruling
from vaultkeeper.features.purge.offers import Offer, Target
from vaultkeeper.features.purge.patches import read_words
from vaultkeeper.features.purge.reading import Lessons, sharers, why_unchangeable
from vaultkeeper.note.passages import addresses
from vaultkeeper.note.take_out import cut
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History
from vaultkeeper.wording import capitalised, counted, listed, quoted

_MOST_QUOTED = 4


class Held(NamedTuple):
    """A candidate in a file of an agent's."""

    agent: Agent
    candidate: Candidate
    target: Target
    sharers: Sequence[str]  # the other agents that are given the file


def held_candidates(
    vault: Vault, found: Sequence[tuple[Agent, Lessons, str | None]], *, splits_shared: bool = False
) -> tuple[list[Held], dict[str, Agent]]:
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

    held, warnings = [], {}
    for agent, path, lessons, model in files.values():
        if not (candidates := find_candidates(lessons.of(path), model, is_shared)):
            continue
        if why := why_unchangeable(vault, path):
            warnings[f"{counted(len(candidates), 'patch')} can't be proposed: {why}. Edit it by hand."] = agent
            continue
        parts, others = lessons.parts[path], sharers(vault, agent, path)
        spared, address = cut(lessons.texts[path], parts, [each.parts for each in candidates]).spared, addresses(parts)
        for number, each in enumerate(candidates):
            if number in spared:
                where = f"Line {each.parts[0].line} of {path}"
                warnings[f"{where} can't be proposed: {spared[number]}. Edit it by hand."] = agent
            else:
                held.append(Held(agent, each, Target(agent.name, path, [address[part] for part in each.parts]), others))
    return held, warnings


def purge_offers(held: Sequence[Held], history: History, asking: Sequence[Agent]) -> list[Offer]:
    """`asking` are the agents for which the files were read."""
    by_key: dict[str, list[Held]] = {}
    for each in held:
        by_key.setdefault(each.candidate.key, []).append(each)
    names = {agent.name: agent for agent in asking}
    return [_offer(key, same, history, names) for key, same in by_key.items()]


def was_declined(held: Held, history: History) -> bool:
    """In a review."""
    return any(lesson.ids.intersection(history.of(held.agent).declined) for lesson in held.candidate.lessons)


def _offer(key: str, same: Sequence[Held], history: History, asking: Mapping[str, Agent]) -> Offer:
    first, paths = same[0].candidate, list(dict.fromkeys(each.target.path for each in same))
    agents = list(dict.fromkeys(name for each in same for name in (each.agent.name, *each.sharers)))
    behind = [capitalised(name) for name in agents if name not in asking]
    are_charters = all(each.target.path != each.agent.notes for each in same)
    where = counted(len(paths), "charter" if are_charters else "file") if len(paths) > 1 else paths[0]
    rules = [quoted(read_words(each.part.wording), 60 if first.lessons[1:] else 100) for each in first.lessons]
    is_tagged = all(each.candidate.is_tagged for each in same)
    is_declined = any(was_declined(each, history) for each in same)
    remarks = [
        "tagged as a patch" if is_tagged else f"a guess: {first.reason}",
        *(["you kept it in a review"] if is_declined else []),
        *([f"it also goes for {listed(behind)}"] if behind else []),
    ]
    label = f"Retire {listed(rules, _MOST_QUOTED)}, in {where} ({'; '.join(remarks)})."
    is_ruling = any(is_under_ruling(part) for each in same for part in each.candidate.parts)
    saves = sum(len(each.candidate.text) for each in same)
    suggested = is_tagged and not (behind or is_declined or is_ruling)
    return Offer("purge", key, label, first.text, saves, [each.target for each in same], agents, suggested)
