"""All that `observe` needs to know of a vault. A part that is None was not read, so its last problems stand."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar, cast

from vaultkeeper.config.settings import Agent, Config, Layer
from vaultkeeper.note.budget import Budget
from vaultkeeper.note.model import NotePast
from vaultkeeper.report import AgentReport, Code, Finding, Notice, Problem, Severity, Signs
from vaultkeeper.sources.layers import Reading

if TYPE_CHECKING:
    from vaultkeeper.config.loaders import LoadedFile
    from vaultkeeper.vault.history import AgentHistory
    from vaultkeeper.vault.notes import Notes

T = TypeVar("T")
Basis = Literal["readings", "signs", "notes", "present_or_missing_notes", "leftovers", "failures"]


class Leftovers(NamedTuple):
    """Paths of what lies beside an agent's files and needs attention."""

    held_open: Sequence[str]  # notes whose displaced file a program still writes to
    hard_linked: Sequence[str]
    with_late_text: Sequence[str]
    recovery_notes: Sequence[str]
    conflict_copies: Sequence[str]
    archived: Sequence[str] | None  # all the names in its archive folder; None if that is not trusted


class DueRotation(NamedTuple):
    """What a pass would rotate now."""

    notes_after: str
    moves: Collection[object]  # the entries that would leave
    linked: Collection[object]  # those that would, but for a link to them
    held: Sequence[str]  # the wording of the rulings that would


@dataclass
class Kept:
    """What a watcher keeps of an agent, so that its later passes need neither read nor check it."""

    folders: Collection[Path]  # those that we write for it
    files: Collection[Path]  # those that are guarded against loss
    surroundings: object = None  # it is read again once they differ
    history: "AgentHistory | None" = None  # with which the checks gave `findings`
    findings: dict[object, Sequence[Finding]] = field(default_factory=dict)  # by check
    report: AgentReport | None = None


class AgentSnapshot(NamedTuple):
    agent: Agent
    readings: Mapping[Layer, Reading]  # of every layer
    caps: Sequence[Budget] = ()  # on the whole context
    signs: Signs | None = None
    notes: "Notes | None" = None
    unsettled_notes: "Notes | None" = None  # someone is writing them, so they are measured but not judged
    missing_notes: "Notes | None" = None  # empty ones, standing in for a file that is gone
    due: DueRotation | None = None
    leftovers: Leftovers | None = None
    failures: Sequence[Problem] | None = None  # of changing and of reading the notes
    rotated: int = 0
    loaded: "Sequence[LoadedFile]" = ()  # what its own runtime reads, in order
    pasts: Mapping[str, NotePast] = {}  # of its kept files, by path
    kept: Kept | None = None
    all_agents: Sequence[Agent] = ()  # which may share its files
    # Of a path, since it was seen and since its loss. It is slow, so it is asked only once text has gone.
    moved_lines: Callable[[str, float, float], Collection[str]] = lambda *_: ()

    @property
    def bases(self) -> set[Basis]:
        """The parts that were read."""
        parts: dict[Basis, object] = {
            "readings": self.readings,
            "signs": self.signs,
            "notes": self.notes,
            "present_or_missing_notes": self.present_or_missing_notes,
            "leftovers": self.leftovers,
            "failures": self.failures,
        }
        return {basis for basis, part in parts.items() if part is not None}

    @property
    def charter(self) -> Reading:
        return self.readings[self.agent.other_layers[0]] if self.agent.charter else Reading("")

    @property
    def present_or_missing_notes(self) -> "Notes | None":
        return self.notes or self.missing_notes

    @property
    def after_rotation(self) -> str:
        """The notes as a pass would leave them."""
        assert self.notes
        return self.due.notes_after if self.due else self.notes.text

    def problem(
        self,
        code: Code,
        subject: str,
        title: str,
        advice: str,
        *,
        severity: Severity = "error",
        weight: float = 0,
        link: str | None = None,
    ) -> Problem:
        return Problem(code, severity, self.agent.name, subject, title, advice, weight, link)

    def notice(self, message: str, link: str | None = None) -> Notice:
        return Notice(self.agent.name, message, link)


class Snapshot(NamedTuple):
    config: Config
    agents: Sequence[AgentSnapshot]
    problems: Mapping[str, Sequence[Problem]]  # those that reading the vault met, by their basis
    ticked: frozenset[str] = frozenset()
    parts: Mapping[object, object] = {}  # what the features have read, by the function that read it

    def part(self, read: Callable[..., T]) -> T:
        return cast(T, self.parts[read])
