"""The archive format: one note per agent and month, to which each rotation appends a numbered batch."""

import re
from typing import NamedTuple

from vaultkeeper.markdown.escape import can_link, escaped, file_name, link_target, own_frontmatter, unquoted_matches
from vaultkeeper.markdown.patterns import regex

BATCH_LINE = regex(r"^%% ?vaultkeeper rotation (\d{1,12}), entries: (\d{1,9}) ?%%[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_LOG_HEADING = regex(r"\s*^# From (.*?)\r?$", re.MULTILINE)
BESIDE = ".memory-archive"  # hidden, so that it is not taken for part of the memory that it lies beside
PROJECT_ARCHIVE = "docs/agent-notes"  # in a project, where a teammate would look
MONTH_NOTE = regex(r" (\d{4}-\d\d)\.md\Z")


class Archive(NamedTuple):
    """Where one agent's old text goes."""

    root: str
    agent: str
    source: str
    folder_name: str = ""  # where the owner has renamed it
    moves: tuple[tuple[str, str], ...] = ()  # a note that was renamed within the folder goes on being used
    is_in_project: bool = False  # it is read outside Obsidian, so its links are plain

    @property
    def folder(self) -> str:
        return f"{self.root}/{self.folder_name or file_name(self.agent)}"

    def note(self, name: str) -> str:
        # With the agent's name in it, a month's note can't capture links to the owner's own monthly notes.
        path = f"{self.folder}/{file_name(self.agent)} {name}.md"
        for old, new in self.moves:
            if old == path and new.rpartition("/")[0] == self.folder:
                return new
        return path

    def topic_note(self, topic: str) -> str:
        return self.note(f"topic {file_name(topic)}")

    def topic_of(self, name: str) -> str:
        """From the name of a topic note's file."""
        return name.removeprefix(file_name(self.agent)).partition(" topic ")[2].removesuffix(".md")

    @property
    def retired_note(self) -> str:
        return self.note("retired lessons")

    @property
    def last_good_note(self) -> str:
        return self.note("last good")

    def head(self, month: str) -> str:
        return own_frontmatter("archive", {"agent": self.agent, "month": month, "source": self.link(self.source)})

    def link(self, path: str) -> str:
        return path if self.is_in_project else source_link(path)


class Batch(NamedTuple):
    """The entries that one rotation brought from one log, with whatever the owner has written below them."""

    rotation: int
    entries: int
    start: int
    body: int
    end: int
    log: str | None  # set where the batch has a heading: it is the first from its log, or follows another log's


def source_link(path: str) -> str:
    return f"[[{link_target(path)}]]" if can_link(path) else path


def read_batches(text: str) -> list[Batch]:
    lines = unquoted_matches(BATCH_LINE, text)
    ends = [line.start() for line in lines[1:]] + [len(text)]
    batches = []
    for line, end in zip(lines, ends, strict=False):
        heading = _LOG_HEADING.match(text, line.end(), end)
        log = heading[1] if heading else None
        batches.append(Batch(int(line[1]), int(line[2]), line.start(), (heading or line).end(), end, log))
    return batches


def batch_head(rotation: int, entries: int, log: str, previous_log: str | None, eol: str) -> str:
    head = f"%% vaultkeeper rotation {rotation}, entries: {entries} %%{eol}{eol}"
    if log_heading(log) != previous_log:
        head += f"# From {log_heading(log)}{eol}{eol}"
    return head


def log_heading(log: str) -> str:
    return escaped(log) or "the log"
