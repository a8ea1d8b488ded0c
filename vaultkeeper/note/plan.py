"""A plan: edits to ranges of files, and which text they take from where to where."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.text import FilePath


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
    parts, position = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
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
