"""Finds the last use in JSON Lines files that others are still writing: a usage log, or Claude Code's transcripts.

It reads from the end, in bounded memory, and only what was added since the last scan.
"""

import json
import os
import re
import stat
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from vaultkeeper.vault.reading import open_shared, walk
from vaultkeeper.vault.state import restored
from vaultkeeper.wording import DAY, cause

Row = dict[str, Any]

_BLOCK = 65_536
_KEPT_END = 512 * 1024
_LONGEST_LINE = 2 * _KEPT_END
_ROW_START = re.compile(r'\{\s*"')
_PLAIN_BYTE = re.compile(rb"[A-Za-z0-9]")
_CHECKED_BYTES = 256
_EARLIEST = 100_000_000  # 1973: a smaller number is a count or a duration.
_CLOCK_SKEW = DAY
_MOST_STRAY_ROWS = 2  # without a time, at the end of a sound log
_USES_COMPARED = 1000  # A log is in order of time, but for writers that race.
_NEVER_ESCAPED = re.compile(r"[A-Za-z0-9_-]+")
# A channel relays a chat such as Discord. Its rows are marked isMeta all the same.
_PERSONAL_ORIGINS = ("human", "channel")
_UNATTENDED_ENTRYPOINTS = ("sdk", "mcp", "claude-code-github-action")
_MACHINE_TEXT = re.compile(
    r"<(local-command-|bash-std|task-notification|teammate-message|cross-session-message|scheduled-task|tick>"
    r"|user-prompt-submit-hook|session-start-hook|ide_)"
    r"|\[Request interrupted|This session is being continued from|Caveat: The messages below|Stop hook feedback:"
)
_REMINDER_START, _REMINDER_END = "<system-reminder>", "</system-reminder>"


def lines_backward(file: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    """The lines between two offsets, last first. Some may be blank."""
    while end > start:
        block_start = max(start, end - _BLOCK)
        first, *whole_lines = _read_range(file, block_start, end).split(b"\n")
        if whole_lines:
            yield from reversed(whole_lines)
            end = block_start + len(first)
        else:
            first_byte = _line_start(file, start, block_start)
            yield _read_line(file, first_byte, end)
            end = first_byte - 1


def lines_forward(file: BinaryIO) -> Iterator[bytes]:
    while line := file.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE and not line.endswith(b"\n"):
            start = file.tell() - len(line)
            while line and not line.endswith(b"\n"):
                line = file.readline(_BLOCK)
            line = _read_line(file, start, file.tell())
        yield line


def parse_row(line: bytes) -> Row | None:
    """The object on a line, or None. After a crash, a whole row may follow a torn one on the same line."""
    text = line.decode(errors="replace")
    for start in islice(_ROW_START.finditer(text), 8):
        try:
            row: Row = json.loads(text[start.start() :])
        except (ValueError, RecursionError):
            continue
        return row
    return None


def field(row: Row, name: str) -> object:
    """The value at a dotted name such as `author.id`, or None."""
    if name in row:
        return row[name]
    first, dot, rest = name.partition(".")
    inner = row.get(first)
    return field(inner, rest) if dot and isinstance(inner, dict) else None


def _read_range(file: BinaryIO, start: int, end: int) -> bytes:
    file.seek(start)
    return file.read(end - start)


def _line_start(file: BinaryIO, floor: int, position: int) -> int:
    """Of the line that `position` is in."""
    while position > floor:
        block_start = max(floor, position - _BLOCK)
        line_break = _read_range(file, block_start, position).rfind(b"\n")
        if line_break >= 0:
            return block_start + line_break + 1
        position = block_start
    return floor


def _read_line(file: BinaryIO, start: int, end: int) -> bytes:
    """A huge line loses its middle. That is nearly always inside one string, such as an image, so the rest parses."""
    if end - start <= _LONGEST_LINE:
        return _read_range(file, start, end)
    head, tail = _read_range(file, start, start + _KEPT_END), _read_range(file, end - _KEPT_END, end)
    # Neither cut may split an escape, of which \uXXXX is the longest.
    last_escape = head.find(b"\\", -6)
    if last_escape >= 0:
        head = head[:last_escape].rstrip(b"\\")
    plain = _PLAIN_BYTE.search(tail)
    return head + tail[plain.start() if plain else 0 :]


class Source(NamedTuple):
    """A file or a folder, and its format."""

    path: Path
    noun: str
    query: object  # as JSON; what was found under another may be another agent's use
    files: Callable[[Path, Callable[[OSError], None]], Iterable[str]]  # given the path, and where to report errors
    time_field: str
    may_be_use: Callable[[bytes], bool]  # spares parsing most lines
    is_use: Callable[[Row], bool]
    uses_compared: int = 1  # the latest use in a file is among this many of its last


class Scan(NamedTuple):
    last_used: float | None  # by this scan or an earlier one
    cursor: dict[str, Any]  # JSON for the next scan; equal to the one passed in when nothing changed
    trouble: str | None  # a clause for the owner, when the source can't be relied on


class _Bookmark(NamedTuple):
    """How far a file has been read, and what it held."""

    size: int = 0
    modified_ns: int = 0
    offset: int = 0  # after the last whole line, so that one still being written is read again
    checksum: int = 0
    has_rows: bool = False
    has_times: bool = False
    ends_unreadable: bool = False


def scan(source: Source, cursor: Mapping[str, Any]) -> Scan:
    # An older cursor has no "files", and for transcripts names its query "folder". Its last use still holds.
    known = cursor if cursor.get("query", cursor.get("folder")) == source.query else {}
    last_used, earlier = known.get("last_used") or 0, known.get("files", {})
    bookmarks, errors = dict[str, _Bookmark](), list[OSError]()
    for path, status in _newest_first(source.files(source.path, errors.append), errors):
        if status.st_mtime_ns / 1e9 < last_used:
            break
        bookmark = restored(_Bookmark, earlier.get(path, {}))
        try:
            if (bookmark.size, bookmark.modified_ns) != (status.st_size, status.st_mtime_ns):
                with open_shared(path) as file:
                    bookmark, used = _read_on(file, bookmark, source)
                last_used = max(last_used, used)
            bookmarks[path] = bookmark
        except OSError as error:
            errors.append(error)
    files = {path: mark._asdict() for path, mark in bookmarks.items() if mark.modified_ns / 1e9 >= last_used}
    cursor = {"query": source.query, "last_used": last_used or None, "files": files}
    return Scan(last_used or None, cursor, _unreadable(source, errors) or _without_times(source, bookmarks, last_used))


def _newest_first(paths: Iterable[str], errors: list[OSError]) -> list[tuple[str, os.stat_result]]:
    files = []
    for path in paths:
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode):
                raise OSError(None, "it is not a file", path)  # to open a pipe would block
            files.append((path, status))
        except OSError as error:
            errors.append(error)
    return sorted(files, key=lambda file: -file[1].st_mtime_ns)


def _read_on(file: BinaryIO, bookmark: _Bookmark, source: Source) -> tuple[_Bookmark, float]:
    """The new bookmark, and the latest use after the old one, or 0."""
    if _checksum(file, bookmark.offset) != bookmark.checksum:
        bookmark = _Bookmark()  # It was truncated or replaced, even if it has grown again.
    status = os.fstat(file.fileno())
    has_times = bookmark.has_times
    uses: list[float] = []
    for line in _rows_backward(file, bookmark.offset, status.st_size):
        if has_times and not source.may_be_use(line):
            continue
        row = parse_row(line) or {}
        if when := _time_of(row, source):
            has_times = True
            if source.is_use(row):
                uses.append(when)
        if len(uses) == source.uses_compared:
            break
    offset = _line_start(file, bookmark.offset, status.st_size)
    last_line = next(_rows_backward(file, offset, status.st_size), b"")
    is_being_written = last_line.startswith(b"{") and not last_line.endswith(b"}")
    last_rows = islice(_rows_backward(file, 0, offset if is_being_written else status.st_size), _MOST_STRAY_ROWS + 1)
    times = [_time_of(parse_row(line) or {}, source) for line in last_rows]
    # A stray row or two are no change of format, unless they are all that has come for a day.
    ends_unreadable = bool(times) and not times[0] and status.st_mtime - max(times) > DAY
    checksum = _checksum(file, offset)
    bookmark = _Bookmark(status.st_size, status.st_mtime_ns, offset, checksum, bool(times), has_times, ends_unreadable)
    return bookmark, max(uses, default=0)


def _rows_backward(file: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    """Without blank ones. A carriage return alone ends a row too."""
    for line in lines_backward(file, start, end):
        yield from filter(None, map(bytes.strip, reversed(line.splitlines())))


def _checksum(file: BinaryIO, offset: int) -> int:
    head = _read_range(file, 0, min(offset, _CHECKED_BYTES))
    return zlib.crc32(head + _read_range(file, max(0, offset - _CHECKED_BYTES), offset))


def _time_of(row: Row, source: Source) -> float:
    """Reads an ISO 8601 time (local, if it names no zone) or an epoch time in s, ms, µs or ns; else 0.

    A time in the future is refused: it would make an idle agent look used until then.
    """
    value = field(row, source.time_field)
    if not isinstance(value, str | int | float):
        return 0
    try:
        if isinstance(value, str) and not value.replace(".", "", 1).isdigit():
            readings = [datetime.fromisoformat(value).timestamp()]
        else:
            readings = [float(value) / unit for unit in (1, 1e3, 1e6, 1e9)]
    except (ValueError, OverflowError, OSError):
        return 0
    return next((seconds for seconds in readings if _EARLIEST <= seconds <= time.time() + _CLOCK_SKEW), 0)


def _unreadable(source: Source, errors: list[OSError]) -> str | None:
    for error in errors:
        path = Path(error.filename or source.path)
        if not isinstance(error, FileNotFoundError):
            return f"{path.name} could not be read ({cause(error)})"
        if path == source.path:  # Any other may vanish, as old logs and transcripts are deleted.
            return f"the {source.noun} {path.name} does not exist"
    return None


def _without_times(source: Source, bookmarks: Mapping[str, _Bookmark], last_used: float) -> str | None:
    """A log is judged by its current file. A folder may hold files without times, so one use vouches for it."""
    lack = f"of {source.path.name} is a JSON object with a time in the field `{source.time_field}`"
    judged = list(bookmarks.values())
    if log := bookmarks.get(str(source.path)):
        if log.has_times and log.ends_unreadable:
            return f"no new row {lack}"
        judged = [log]
    elif last_used:
        return None
    if any(each.has_rows for each in judged) and not any(each.has_times for each in judged):
        return f"no row {lack}"
    return None


def usage_log(path: Path, time_field: str, where: Mapping[str, str]) -> Source:
    """A use is a row in which every field of `where` has the given value, or is a list that holds it."""
    longest_value = max(filter(_NEVER_ESCAPED.fullmatch, where.values()), key=len, default="").encode()
    return Source(
        path,
        "log",
        query=[str(path), time_field, dict(where)],
        files=_with_rotated,
        time_field=time_field,
        may_be_use=lambda line: longest_value in line,
        is_use=lambda row: all(_holds(field(row, name), value) for name, value in where.items()),
        uses_compared=_USES_COMPARED,
    )


def _with_rotated(log: Path, on_error: Callable[[OSError], None]) -> list[str]:
    """`log.jsonl.1`, `log.2026-01-31.jsonl` and the like may have taken a use with them."""
    name, stem, suffix = map(re.escape, (log.name, log.stem, log.suffix))
    rotated = re.compile(rf"{name}[._-]\d[\d_-]*|{stem}(\.\d+|[._-]\d{{4}}-?\d\d[\dT._-]*){suffix}")
    try:
        others = [str(log.parent / other) for other in os.listdir(log.parent) if rotated.fullmatch(other)]
    except OSError as error:
        on_error(error)
        others = []
    return [str(log), *filter(os.path.isfile, others)]


def _holds(found: object, wanted: str) -> bool:
    return wanted in map(_spelling, found if isinstance(found, list) else [found])


def _spelling(value: object) -> str:
    """As the config has it, so that the id 42 and the id "42" are alike."""
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def transcripts(folder: Path) -> Source:
    """Claude Code's. The format is not a public one, so any field may be absent."""
    return Source(folder, "folder", str(folder), transcripts_in, "timestamp", _may_be_prompt, _is_from_a_person)


def transcripts_in(folder: Path, on_error: Callable[[OSError], None]) -> list[str]:
    """At any depth, but not those of subagents."""
    found = walk(folder, lambda entry: entry.name != "subagents", on_error)
    named = (entry for name, entry in found if name.endswith(".jsonl"))
    return [entry.path for entry in named if entry.is_file(follow_symlinks=False) or os.path.isfile(entry)]


def _may_be_prompt(line: bytes) -> bool:
    """Inside a JSON string, these quotes would be escaped."""
    return b'"tool_result"' not in line and (b'"user"' in line or b'"queued_command"' in line)


def _is_from_a_person(row: Row) -> bool:
    if row.get("isSidechain") or row.get("isCompactSummary"):
        return False
    # What is typed while the agent works is recorded as an attachment.
    if field(row, "attachment.type") == "queued_command":
        prompt = row.get("attachment", {})
        content = prompt.get("prompt")
    elif row.get("type") == "user":
        prompt = row
        content = field(row, "message.content")
    else:
        return False
    blocks = _blocks(content)
    if any(block.get("type") == "tool_result" for block in blocks):
        return False
    if origin := field(prompt, "origin.kind"):
        return origin in _PERSONAL_ORIGINS
    if prompt.get("isMeta") or _is_unattended(row):
        return False
    return any(block.get("type") in ("image", "document") for block in blocks) or any(map(_is_typed, _texts(content)))


def starts_afresh(row: Row) -> bool:
    """Whether this is a compaction, after which the model no longer has what was sent before."""
    return bool(row.get("isCompactSummary")) or row.get("subtype") == "compact_boundary"


def texts_sent(row: Row) -> list[str]:
    """What a prompt or a hook put before the model. Tool results are left out."""
    if row.get("type") == "user":
        return _texts(field(row, "message.content"))
    match field(row, "attachment.type"):
        case "queued_command":
            return _texts(field(row, "attachment.prompt"))
        case "hook_additional_context":
            return _texts(field(row, "attachment.content"))
        # Only for these two events does a hook's plain output reach the model.
        case "hook_success" if field(row, "attachment.hookEvent") in ("SessionStart", "UserPromptSubmit"):
            return _texts(field(row, "attachment.content"))
    return []


def _is_unattended(row: Row) -> bool:
    entrypoint, source = row.get("entrypoint"), row.get("promptSource")
    # The desktop app and the editor extensions are built on the SDK, but name an entrypoint of their own.
    through_sdk = str(entrypoint).startswith(_UNATTENDED_ENTRYPOINTS) if entrypoint else source == "sdk"
    return through_sdk or source == "system"


def _is_typed(text: str) -> bool:
    text = text.lstrip()
    while text.startswith(_REMINDER_START):
        text = text.partition(_REMINDER_END)[2].lstrip()
    return bool(text) and not _MACHINE_TEXT.match(text)


def _blocks(content: object) -> list[Row]:
    items = content if isinstance(content, list) else [content]
    return [item if isinstance(item, dict) else {"type": "text", "text": item} for item in items]


def _texts(content: object) -> list[str]:
    return [text for block in _blocks(content) if isinstance(text := block.get("text"), str)]
