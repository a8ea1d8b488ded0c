"""Finds Claude Code conversations that were sent the same charter more than once."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.errors import SourceError
from vaultkeeper.features.activity.scan import lines_forward, parse_row, starts_afresh, texts_sent, transcripts_in
from vaultkeeper.markdown.text import body
from vaultkeeper.vault.reading import open_shared
from vaultkeeper.wording import cause

_SAMPLES = 12
_SHORTEST_CHARTER = 20  # A shorter text turns up by chance.


class Resend(NamedTuple):
    transcript: Path
    line: int
    """Where the first repeat is."""
    copies: int
    """The first copy and its repeats, so that `copies - 1` were wasted."""


def find_resends(folder: Path, charter: str) -> list[Resend]:
    """Most copies first. Raises SourceError if a transcript is there but can't be read."""
    # A launcher may drop the frontmatter, and indent or wrap the rest.
    text = body(charter)
    if len(_squeezed(text)) < _SHORTEST_CHARTER:
        return []
    samples = _samples(text)
    resends = []
    for path in transcripts_in(folder, _raise_unless_gone):
        try:
            with open_shared(path, buffering=65_536) as file:
                first_repeat, repeats = _count_repeats(lines_forward(file), samples)
        except OSError as error:
            _raise_unless_gone(error)
        else:
            if repeats:
                resends.append(Resend(Path(path), first_repeat, repeats + 1))
    return sorted(resends, key=lambda resend: (-resend.copies, resend.transcript))


def _samples(charter: str) -> list[str]:
    """Lines from all over it, so that the version in a transcript is still known after a few edits."""
    lines = [line for line in map(_squeezed, charter.split("\n")) if len(line) >= _SHORTEST_CHARTER]
    whole = _squeezed(charter)
    spread = lines[:: max(len(lines) // _SAMPLES, 1)]
    return [line for line in spread if whole.count(line) == 1] or [whole]


def _copies_in(text: str, samples: Sequence[str]) -> int:
    """How often at least three quarters of the samples stand in it."""
    squeezed = _squeezed(text)
    return sorted(map(squeezed.count, samples))[len(samples) // 4]


def _count_repeats(lines: Iterable[bytes], samples: Sequence[str]) -> tuple[int, int]:
    # No JSON writer escapes such a word, and a copy holds one of these samples, so other lines need not be parsed.
    words = (re.findall(r"[A-Za-z0-9]+", sample) for sample in samples[: len(samples) // 4 + 1])
    signs = {b"ompact", *(max(each, key=len, default="").encode() for each in words)}
    first_repeat = repeats = 0
    already_sent = False
    counted_rows: set[str] = set()  # Resuming a conversation can write its rows again.
    for number, line in enumerate(lines, 1):
        if not any(sign in line for sign in signs):
            continue
        row = parse_row(line)
        if not row or row.get("isSidechain"):
            continue
        if starts_afresh(row):
            already_sent = False
            continue
        copies = sum(_copies_in(text, samples) for text in texts_sent(row))
        identity = str(row.get("uuid") or number)
        if copies and identity not in counted_rows:
            counted_rows.add(identity)
            repeats += copies if already_sent else copies - 1
            already_sent = True
            if repeats and not first_repeat:
                first_repeat = number
    return first_repeat, repeats


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _raise_unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise SourceError(f"the transcripts could not be read ({cause(error)})") from error
