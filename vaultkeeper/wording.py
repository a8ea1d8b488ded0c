"""Numbers, times, quotes and commands to paste, as messages show them."""

import re
import sys
from collections.abc import Sequence
from datetime import datetime

from vaultkeeper.language.credentials import masked
from vaultkeeper.markdown.patterns import regex

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY

# As most headings and labels are. They hold no credential, and the search for one is slow to start.
_PLAIN_WORDS = regex(r"(?:(?:[A-Za-z]{1,16}|\d{1,3})(?: |\Z))*")
_UNPRINTABLE = regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def counted(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    if noun.endswith(("ry", "py")):
        return f"{number:,} {noun[:-1]}ies"
    if noun.endswith("ch"):
        return f"{number:,} {noun}es"
    return f"{number:,} {noun}s"


def span(seconds: float) -> str:
    """No finer than hours, so that text with an age in it rarely changes."""
    if seconds < HOUR:
        return "under an hour"
    if seconds < 2 * DAY:
        return counted(int(seconds // HOUR), "hour")
    if seconds < 3 * WEEK:
        return counted(int(seconds // DAY), "day")
    return counted(int(seconds // WEEK), "week")


def period(seconds: float) -> str:
    """A length of time from the config."""
    if seconds >= HOUR:
        return span(seconds)
    if seconds >= MINUTE:
        return counted(int(seconds // MINUTE), "minute")
    return counted(round(seconds), "second")


def day(time: float) -> str:
    return datetime.fromtimestamp(time).date().isoformat()


def printable(text: str) -> str:
    """Without invalid bytes, and without control characters that a terminal would obey."""
    return text if text.isprintable() else _UNPRINTABLE.sub("\ufffd", text)


def excerpt(text: str, limit: int = 160) -> str:
    start = text[: limit * 8]
    is_plain = len(start) < 40 and _PLAIN_WORDS.fullmatch(start)
    line = printable(" ".join((start if is_plain else masked(start)).split()))
    return shortened(line, limit)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def quoted(text: str, limit: int = 60) -> str:
    """The one way for a note's text into a message: alerts and the log leave out what is quoted."""
    return f'"{excerpt(text, limit)}"'


def quoted_passage(text: str, limit: int = 60) -> str:
    """Without its bullet, and without the marks around a bold opening or label."""
    plain = re.sub(r"\A(?:[-*+]\s|[>\s])*(?:\*\*(.{1,200}?)\*\*)?", r"\1", text)
    return quoted(re.sub(r"\*\*(\w[\w ]{0,40}:?)\*\*", r"\1", plain), limit)


def listed(names: Sequence[str], most: int = 5) -> str:
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    if len(names) < 2:
        return "".join(names)
    return ", ".join(names[:-1]) + " and " + names[-1]


def same_model(a: str, b: str) -> bool:
    """Case and separators don't count, because an Obsidian tag can hold no dot, colon or space."""
    spellings = {re.sub(r"[._\s:/-]+", "-", name.strip().casefold()) for name in (a, b)}
    return len(spellings) == 1


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def unexpected(error: Exception) -> str:
    """What it says is quoted, as that may be a note's text."""
    return f"{type(error).__name__} {quoted(str(error), 300)}"


def cause(error: Exception) -> str:
    """An error as a clause: "no space left on device"."""
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return text[:1].lower() + text[1:].rstrip(".")


def command_line(*words: object, platform: str = sys.platform) -> str:
    """Quoted for the shells of this system."""
    if platform == "win32":
        return " ".join(_for_windows(str(word)) for word in words)
    import shlex

    return shlex.join(map(str, words))


def _for_windows(word: str) -> str:
    """Double quotes mean the same to cmd, PowerShell and Git Bash. Where no spelling suits all, PowerShell's wins."""
    if re.fullmatch(r"[\w./:+-]+", word):
        return word
    if re.search(r'[$`"“”„]|%.+%', word):
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", word) + '"'  # a lone backslash would escape the closing quote
