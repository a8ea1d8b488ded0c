"""What a pass found. Every output is a rendering of one Report. Times are epoch seconds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from vaultkeeper.markdown.text import AgentName, FilePath, digest
from vaultkeeper.note.budget import Budget
from vaultkeeper.note.model import Kind, Move
from vaultkeeper.wording import capitalised, printable

Code = Literal[
    "layer", "over_budget", "notes", "config", "marker", "durable_lost", "conflict", "idle", "down", "untrusted",
    "purge_due", "structure", "usage", "alert", "watcher", "state", "moved", "answer",
]  # fmt: skip
Severity = Literal["error", "warning"]
LayerState = Literal["ok", "never", "missing", "empty", "stale", "unreadable"]
ActivityState = Literal["used", "idle", "down", "unknown"]

GROUPS = ("chosen", "suggested")  # of proposals that can be accepted at once
_MOST_NAMED = 8
_QUESTIONS = ("put_back", "keep_ruling", "add_agent", "ask_judge")


class Problem(NamedTuple):
    code: Code
    severity: Severity
    agent: AgentName | None
    subject: str  # tells it from the agent's other problems with this code; the same on every pass
    title: str  # a clause
    advice: str  # the cause and the next step
    weight: float = 0  # a dismissed problem returns when this has clearly grown
    link: FilePath | None = None  # a note to open
    since: float = 0
    dismissed: bool = False
    basis: str = ""  # the part of the snapshot that shows it; while that part can't be read, the problem stands
    is_unconfirmed: bool = False  # it only stands
    stored_id: str = ""  # the id that it had where it was found, such as in a further kept file
    other_agents: Sequence[AgentName] = ()  # who share the file
    sections: Sequence[str] = ()  # those that it names and the notes may lack; an alert quotes nothing but sections

    @property
    def id(self) -> str:
        return self.stored_id or problem_id(self.code, self.agent, self.subject)

    @property
    def headline(self) -> str:
        return printable(f"{capitalised(self.agent)}: {self.title}" if self.agent else capitalised(self.title))

    @property
    def message(self) -> str:
        return f"{self.headline}. {printable(self.advice)}"


def problem_id(code: Code, agent: str | None, subject: str) -> str:
    return digest(f"{code}\n{agent}\n{subject}", 6)


class Setting(NamedTuple):
    place: Sequence[str]  # such as ("agents", "luna", "paused")
    value: Any


class HistoryEdit(NamedTuple):
    """A new value for a field of an agent's history, or else for the memo of that name."""

    agent: AgentName
    name: str
    value: Any


class Proposal(NamedTuple):
    """An operation that waits for the owner's consent. It is plain data, which `change.planning` carries out."""

    kind: str
    agent: AgentName | None
    path: FilePath
    label: str  # one plain sentence
    text: str  # the text concerned; once that changes, so does the id
    saves: int = 0  # characters
    suggested: bool = False
    remedies: str = ""  # the id of the problem that it mends
    other_agents: Sequence[AgentName] = ()  # whose files it changes too
    done: str = ""  # what it did, such as "Paused Luna"; empty if it only stands from an earlier pass
    noun: str = "passage"  # what the text that it moves is called
    moves: Sequence[Move] = ()
    settings: Sequence[Setting] = ()
    rolling: Sequence[str] = ()  # the sections of the agent's notes to mark as logs
    history_edits: Sequence[HistoryEdit] = ()
    chosen: bool = False  # by a model
    stored_id: str = ""  # stands in for the text, which is not stored
    page: str = ""  # the note that has its box, if that is not the status note
    heading: str = ""  # under which it stands there
    remark: str = ""  # why it is offered there

    @property
    def id(self) -> str:
        return self.stored_id or proposal_id(self.kind, self.agent, self.path, self.text)

    @property
    def group(self) -> str:
        if self.chosen:
            return "chosen"
        return "suggested" if self.suggested else ""

    def stored(self) -> "Proposal":
        """Enough to show it again, but not to carry it out."""
        shown = self.saves, self.suggested, self.remedies, self.other_agents
        return Proposal(
            self.kind,
            self.agent,
            self.path,
            self.label,
            "",
            *shown,
            chosen=self.chosen,
            stored_id=self.id,
            page=self.page,
        )


def proposal_id(kind: str, agent: str | None, path: str, text: str) -> str:
    return digest(f"{kind}\n{agent}\n{path}\n{text}", 6)


def by_weight(proposals: Sequence[Proposal]) -> list[Proposal]:
    """Questions that only the owner can answer come first, and then what frees the most room."""
    return sorted(
        proposals, key=lambda each: (each.kind not in _QUESTIONS, not each.chosen, not each.suggested, -each.saves)
    )


class NotSent(NamedTuple):
    """Durable text that does not reach the prompt now."""

    layer: str
    what: str
    place: str = ""  # the section, where `what` says more than that


class Notice(NamedTuple):
    agent: str
    message: str
    link: str | None = None


Finding = Problem | Notice | Proposal | HistoryEdit


class SectionSummary(NamedTuple):
    title: str
    kind: Kind
    size: int
    entries: int


class NotesSummary(NamedTuple):
    path: str
    budget: Budget
    size: int = 0
    lines: int = 0
    sections: Sequence[SectionSummary] = ()
    rotated: int = 0

    @property
    def rolling(self) -> int:
        return sum(section.size for section in self.sections if section.kind == "rolling")

    @property
    def durable(self) -> int:
        return self.size - self.rolling


class LayerSummary(NamedTuple):
    name: str
    state: LayerState
    size: int = 0
    changed: float | None = None
    path: str | None = None

    @property
    def fault(self) -> str:
        """For a state other than ok."""
        return f"no {self.name} yet" if self.state == "never" else f"{self.name} {self.state}"


class Signs(NamedTuple):
    """That an agent is alive, and that a person has spoken to it."""

    last_used: float | None = None
    last_beat: float | None = None  # 0 for a heartbeat file that is not there
    troubles: tuple[str, ...] = ()
    unused_since: float | None = None  # when a sound source that has never shown a use was first read


class Activity(NamedTuple):
    state: ActivityState = "unknown"
    last_used: float | None = None


class Done(NamedTuple):
    """An operation that was carried out."""

    at: float
    label: str  # in the past tense, without a full stop
    links: Sequence[FilePath] = ()  # the notes that received its text
    kind: str = ""
    change: str = ""  # what `undo` takes back as one; empty where there is no journal for it


class AgentReport(NamedTuple):
    name: str
    notes: NotesSummary
    layers: Sequence[LayerSummary] = ()
    activity: Activity = Activity()
    model: str | None = None
    effort: str | None = None
    paused: bool = False
    rotates: bool = True
    done: Sequence[Done] = ()  # newest first
    trend: Sequence[int] = ()  # the size of its notes on the last days, oldest first
    not_sent: Sequence[NotSent] = ()
    more_notes: Sequence[NotesSummary] = ()  # its further kept files
    turn: Mapping[str, int] = {}  # the characters that each file or layer adds to every turn, largest first

    @property
    def turn_chars(self) -> int:
        return sum(self.turn.values())

    @property
    def not_sent_headline(self) -> str:
        names = [*dict.fromkeys(each.what for each in self.not_sent)]
        more = f" and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else ""
        return printable(f"{capitalised(self.name)} is not being sent: {', '.join(names[:_MOST_NAMED])}{more}")


class Watcher(NamedTuple):
    """The watcher that keeps the vault, as the status note names it."""

    machine: str
    host: str
    until: float | None  # when its next word is overdue; None once it has stopped


@dataclass
class Report:
    at: float
    problems: list[Problem] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    agents: list[AgentReport] = field(default_factory=list)
    proposals: list[Proposal] = field(default_factory=list)

    @property
    def open_problems(self) -> list[Problem]:
        """Errors first."""
        return sorted((p for p in self.problems if not p.dismissed), key=lambda problem: problem.severity != "error")

    def about(self, names: Collection[str | None]) -> "Report":
        """None stands for the vault itself."""
        return Report(
            self.at,
            [each for each in self.problems if any(name in names for name in (each.agent, *each.other_agents))],
            [notice for notice in self.notices if notice.agent in names],
            [agent for agent in self.agents if agent.name in names],
            [each for each in self.proposals if any(name in names for name in (each.agent, *each.other_agents))],
        )

    def exit_code(self, *, strict: bool) -> int:
        if any(problem.code == "notes" for problem in self.open_problems):
            return 3
        return int(strict and bool(self.open_problems))
