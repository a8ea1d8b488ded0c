"""The boxes of the status note, and what ticking each one means.

What is remembered of the status note's boxes. Anyone can write in the note, so only these count.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from vaultkeeper.markdown.text import digest
from vaultkeeper.report import Problem, Proposal
from vaultkeeper.vault.history import History

# The targets of each are ids of proposals, of problems, of changes, or of the gaps under "Not checked".
Action = Literal["accept", "decline", "dismiss", "undo", "hide"]
Answer = tuple[Action, str]

NOT_CHECKED_ID = digest("not checked", 6)


class Box(NamedTuple):
    action: Action
    targets: Sequence[str]

    @property
    def id(self) -> str:
        """A box that does what `accept ID` or `dismiss ID` does has that id."""
        if self.action in ("accept", "dismiss") and len(self.targets) == 1:
            return self.targets[0]
        return NOT_CHECKED_ID if self.action == "hide" else digest(" ".join([self.action, *sorted(self.targets)]), 6)

    @property
    def answers(self) -> set[Answer]:
        return {(self.action, target) for target in self.targets}


class Boxes:
    """Draws boxes, and remembers them. One whose answer still waits for a pass is drawn ticked."""

    def __init__(self, waiting: Collection[Answer] = ()) -> None:
        self.drawn: dict[str, Box] = {}
        self._waiting = waiting

    def line(self, box: Box, markdown: str) -> str:
        self.drawn[box.id] = box
        return f"- [{'x' if all(each in self._waiting for each in box.answers) else ' '}] {markdown} `{box.id}`"

    def is_waiting(self, target: str) -> bool:
        return any((action, target) in self._waiting for action in ("accept", "decline", "undo"))


def accepting(proposals: Iterable[Proposal]) -> Box:
    return Box("accept", [proposal.id for proposal in proposals])


class Offered(NamedTuple):
    """A memo of the vault's history."""

    boxes: Mapping[str, Box] = {}
    failures: Mapping[str, Problem] = {}  # by the id of the proposal or the change
    hidden_gaps: Sequence[str] = ()
    automatic: Mapping[str, str] = {}  # the change that `tidy: auto` made of each proposal


def offered(history: History) -> Offered:
    return history.memo("inbox", Offered)


def keep_offered(history: History, **fields: Any) -> None:
    history.keep_memo("inbox", offered(history)._replace(**fields))
