"""A plan: edits to ranges of files, and which text they take from where to where."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.text import FilePath, body, line_starts, split_lines


class UnsoundPlanError(NoteError):
    def __init__(self, flaw: str) -> None:
        super().__init__(
            f"The safety check refused the change, because {flaw}. Nothing was written. See how the note is read "
            "with `vaultkeeper outline FILE`, and please report this."
        )


class Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    parts = []
    position = 0
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        if edit.start < position:
            raise UnsoundPlanError("two edits overlap")
        parts += [text[position : edit.start], edit.text]
        position = edit.end
    return "".join(parts) + text[position:]


@dataclass(frozen=True)
class Change:
    path: FilePath
    before: str | None  # None: the file is new
    edits: tuple[Edit, ...]
    removes_file: bool = False

    @cached_property
    def after(self) -> str:
        return apply_edits(self.before or "", self.edits)


def appending(path: str, before: str | None, text: str) -> Change:
    end = len(before or "")
    return Change(path, before, (Edit(end, end, text),))


def removing(path: str, before: str) -> Change:
    return Change(path, before, (Edit(0, len(before)),), removes_file=True)


class Transfer(NamedTuple):
    """Whole lines that go from one file to another, or to another place in the same file."""

    text: str  # as the source has it; on arrival only its link targets and list marks may differ
    source: FilePath | None  # None: it leaves no file, such as late text, a copy or a new heading
    destination: FilePath
    is_held: bool = False  # the destination has it already, and does not get it again


@dataclass(frozen=True)
class Plan:
    changes: tuple[Change, ...] = ()  # in the order of writing: a file that receives text before one that gives it up
    transfers: tuple[Transfer, ...] = ()
    private_as: tuple[str, ...] = ()  # notes that no receiver may be more readable than, besides the sources


def adding(path: str, before: str | None, text: str, private_as: tuple[str, ...] = ()) -> Plan:
    """Appends text that leaves no file."""
    return Plan((appending(path, before, text),), (Transfer(text, None, path),), private_as)


class Hunk(NamedTuple):
    """An edit of whole lines."""

    added: range  # line numbers from 0, in the text that the change left
    removed: str


def hunks_of(change: Change) -> list[Hunk]:
    """Edits of the markers are left out."""
    before = change.before or ""
    starts = line_starts(split_lines(change.after))
    head = 0 if change.before is None else body_start(change.after)
    hunks = []
    shift = 0
    for old_start, old_end, growth in _in_whole_lines(before, change.edits):
        removed = before[old_start:old_end]
        start = old_start + shift
        shift += growth
        end = old_end + shift
        if start >= head:
            hunks.append(Hunk(range(bisect_left(starts, start), bisect_left(starts, end)), removed))
        elif end > head:
            hunks.append(Hunk(range(bisect_left(starts, head), bisect_left(starts, end)), body(removed)))
    return hunks


def _in_whole_lines(text: str, edits: Iterable[Edit]) -> list[tuple[int, int, int]]:
    """The start and end of each run of edited lines, and by how much it grows."""
    runs: list[tuple[int, int, int]] = []
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        start = text.rfind("\n", 0, edit.start) + 1
        end = edit.end
        growth = len(edit.text) - (end - edit.start)
        if text[end - 1 : end] not in "\n" or (text[start : edit.start] + edit.text)[-1:] not in "\n":
            end = text.find("\n", end) + 1 or len(text)
        if runs and start < runs[-1][1]:
            start, earlier_end, earlier_growth = runs.pop()
            end = max(end, earlier_end)
            growth += earlier_growth
        runs.append((start, end, growth))
    return runs
