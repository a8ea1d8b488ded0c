"""An agent's lessons: the rules in its charter and in the durable sections of its notes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from vaultkeeper.credentials import masked
from vaultkeeper.errors import NoteError
from vaultkeeper.keeper.history import AgentHistory, History
from vaultkeeper.keeper.notes import read_notes
from vaultkeeper.keeper.purging.files import lesson_paths
from vaultkeeper.memory.lessons.candidates import Candidate
from vaultkeeper.memory.lessons.listing import Lesson, classify, within
from vaultkeeper.memory.lessons.parts import Part, first_model, read_parts
from vaultkeeper.vault.config.settings import Agent
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import printable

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
    parts: dict[str, list[Part]]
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
        found.texts[path], found.parts[path] = text, read_parts(text)
        parts = within(found.parts[path], ranges)
        found.lessons.extend(classify(path, parts))
        if skipped := sum(len(part.text) for part in parts if part.kind == "block"):
            found.gaps.append(Coverage(path, sum(b - a for a, b in ranges or [(0, len(text))]), skipped))
    if judged and agent.judge:
        from vaultkeeper.keeper.purging.judge import second_opinion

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
