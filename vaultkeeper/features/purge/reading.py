"""The files that hold an agent's lessons.

An agent's lessons: the rules in its charter and in the durable sections of its notes.
"""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from vaultkeeper.config.settings import NOTE_SUFFIXES, Agent
from vaultkeeper.errors import NoteError
from vaultkeeper.features.purge.lessons import Candidate, Lesson, classify, within
from vaultkeeper.language.credentials import masked
from vaultkeeper.note.passages import Passage, first_model, read_passages
from vaultkeeper.sources.layers import read_layers
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.vault.notes import read_notes
from vaultkeeper.wording import printable


def lesson_paths(vault: Vault, agent: Agent) -> list[str]:
    return list(dict.fromkeys(filter(None, (_charter_path(vault, agent), agent.notes))))


def why_unchangeable(vault: Vault, path: str) -> str | None:
    if not path.lower().endswith(NOTE_SUFFIXES):
        return f"{path} is no Markdown note, and cutting lines from it could break it"
    if any(agent.notes == path and not agent.rotate for agent in vault.config.agents):
        return f"`rotate: false` forbids changes to {path}"
    return None


def sharers(vault: Vault, agent: Agent, path: str) -> list[str]:
    """The other agents that have this file as their charter."""
    real, others = vault.locate(path), (other for other in vault.config.agents if other.name != agent.name)
    return [
        each.name for each in others if (own := _charter_path(vault, each)) and (vault.root / own).resolve() == real
    ]


def _charter_path(vault: Vault, agent: Agent) -> str | None:
    """The file that the agent is sent, since the setting may be a glob."""
    if agent.charter is None or os.path.isfile(vault.root / agent.charter):
        return agent.charter
    [reading] = read_layers(vault, agent.other_layers[:1]).values()
    return reading.path or agent.charter


T = TypeVar("T", Lesson, Candidate)


class Coverage(NamedTuple):
    """In characters, of a charter or of the durable sections of notes."""

    path: str
    chars: int
    not_examined: int

    @property
    def message(self) -> str:
        share = f"{self.not_examined:,} of {self.chars:,} characters ({self.not_examined / self.chars:.0%})"
        return f"{self.path}: {share} are code, tables, HTML or comments, and were not examined."


class Lessons(NamedTuple):
    texts: dict[str, str]  # by path
    parts: dict[str, Sequence[Passage]]
    lessons: list[Lesson]
    gaps: list[Coverage]  # of the files that were not examined whole
    unread: list[str]  # why a file is left out
    troubles: list[str]

    def of(self, path: str) -> list[Lesson]:
        return [lesson for lesson in self.lessons if lesson.path == path]


def read_lessons(vault: Vault, agent: Agent, history: History, *, judged: bool = False) -> Lessons:
    found = Lessons({}, {}, [], [], [], [])
    for path in lesson_paths(vault, agent):
        try:
            text, ranges = vault.read(path), None
            if path == agent.notes:
                outline = read_notes(text, agent, history.of(agent)).outline
                ranges = [(section.start, section.end) for section in outline.sections if section.kind == "durable"]
        except NoteError as error:
            found.unread.append(str(error) if path in str(error) else f"{path}: {error}")
            continue
        found.texts[path], found.parts[path] = text, read_passages(text)
        parts = within(found.parts[path], ranges)
        found.lessons.extend(classify(path, parts))
        if skipped := sum(len(part.text) for part in parts if part.kind == "block"):
            found.gaps.append(Coverage(path, sum(b - a for a, b in ranges or [(0, len(text))]), skipped))
    if judged and agent.judge:
        from vaultkeeper.features.purge.judge import second_opinion

        lessons, troubles = second_opinion(vault, agent.judge, found.lessons)
        return found._replace(lessons=lessons, troubles=troubles)
    return found


def numbered(found: Iterable[T]) -> Iterator[tuple[T, int]]:
    """Each with the number of equal ones before it."""
    seen: Counter[str] = Counter()
    for each in found:
        yield each, seen[each.id]
        seen[each.id] += 1


def model_of(lesson: Lesson, history: AgentHistory) -> str | None:
    """That it was written for, or under which it first appeared."""
    return lesson.model or first_model(lesson.path, lesson.part, history.first_seen)


def lesson_json(agent: str, lesson: Lesson, history: AgentHistory) -> dict[str, object]:
    return {
        "agent": agent,
        "id": lesson.id,
        "path": lesson.path,
        "line": lesson.line,
        "text": printable(masked(lesson.text).replace("\r", "").rstrip()),
        "kind": lesson.kind,
        "source": lesson.source,
        "reason": lesson.reason,
        "model": model_of(lesson, history),
    }
