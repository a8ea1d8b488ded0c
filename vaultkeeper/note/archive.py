"""The archive format: one note per agent and month, to which each rotation appends a numbered batch."""

import re
from typing import NamedTuple

from vaultkeeper.markdown.archive_link import unquoted_matches
from vaultkeeper.markdown.escape import can_link, escaped, file_name, link_target, own_frontmatter

BATCH_LINE = re.compile(r"^%% ?vaultkeeper rotation (\d{1,12}), entries: (\d{1,9}) ?%%[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_LOG_HEADING = re.compile(r"\s*^# From (.*?)\r?$", re.MULTILINE)
BESIDE = ".memory-archive"  # hidden, so that it is not taken for part of the memory that it lies beside
MONTH_NOTE = re.compile(r" (\d{4}-\d\d)\.md\Z")


class Archive(NamedTuple):
    """Where one agent's old text goes."""

    root: str
    agent: str
    source: str
    folder_name: str = ""  # where the owner has renamed it
    moves: tuple[tuple[str, str], ...] = ()  # a note that was renamed within the folder goes on being used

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
        return own_frontmatter("archive", {"agent": self.agent, "month": month, "source": source_link(self.source)})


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
        body, log = (heading.end(), heading[1]) if heading else (line.end(), None)
        batches.append(Batch(int(line[1]), int(line[2]), line.start(), body, end, log))
    return batches


def batch_head(rotation: int, entries: int, log: str, previous_log: str | None, eol: str) -> str:
    heading = "" if log_heading(log) == previous_log else heading_line(log_heading(log)) + eol * 2
    return f"%% vaultkeeper rotation {rotation}, entries: {entries} %%{eol}{eol}{heading}"


def heading_line(heading: str) -> str:
    return f"# From {heading}"


def log_heading(log: str) -> str:
    return escaped(log) or "the log"


class BatchText:
    """Finds entries in a batch by their whole lines, each place once."""

    def __init__(self, archive_text: str, batch: Batch) -> None:
        self._text, self._end = archive_text, batch.end
        self._starts: dict[str, list[int]] = {}
        self._taken: set[int] = set()
        position = batch.body
        for line in archive_text[batch.body : batch.end].split("\n"):
            self._starts.setdefault(line.rstrip("\r"), []).append(position)
            position += len(line) + 1
        for starts in self._starts.values():
            starts.reverse()

    def take(self, entry: str) -> tuple[int, int] | None:
        entry = entry.rstrip("\r\n")
        starts = self._starts.get(entry.partition("\n")[0].rstrip("\r"), [])
        for index in range(len(starts) - 1, -1, -1):
            start, end = starts[index], starts[index] + len(entry)
            if self._text.startswith(entry, start, self._end) and self._text[end : end + 1] in ("", "\r", "\n"):
                lines = {start, *(start + match.end() for match in re.finditer("\n", entry))}
                if not lines & self._taken:
                    self._taken |= lines
                    del starts[index]
                    return start, end
        return None
