"""Single settings, as people type them. YAML's scalars arrive as text, so `4.10` and `no` are not reinterpreted."""

import os
import posixpath
import re
from collections.abc import Callable, Collection

from vaultkeeper.config.settings import NOTE_SUFFIXES
from vaultkeeper.wording import DAY, HOUR, MINUTE, WEEK, quoted

_WHOLE_NUMBER = re.compile(r"\d{1,12}|\d{1,3}(?:[,_'’\s]\d{3}){1,3}", re.ASCII)
_THOUSANDS = re.compile(r"(\d{1,6}(?:\.\d{1,2})?) ?[kK]", re.ASCII)
_DURATION_PART = re.compile(r"(\d{1,6}(?:\.\d{1,6})?) ?([a-z]+) ?")
_SECONDS = {
    **dict.fromkeys(("ms",), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), MINUTE),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), HOUR),
    **dict.fromkeys(("d", "day", "days"), DAY),
    **dict.fromkeys(("w", "wk", "week", "weeks"), WEEK),
    **dict.fromkeys(("mo", "month", "months"), 30 * DAY),
}
_PERIODS = {"hourly": "1h", "daily": "1d", "weekly": "1w", "monthly": "1mo"}
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class BadValueError(ValueError):
    """The message is a clause that follows the setting's name."""


def text(value: object) -> str:
    if not isinstance(value, str):
        raise BadValueError("must be a single value, not a list or a table; quote it if it starts with [ or {")
    if not value.strip():
        raise BadValueError("is empty")
    if _CONTROL.search(value.strip("\n")):
        raise BadValueError(
            "holds a control character. In double quotes \\n and \\t are escapes: use / or 'single quotes'"
        )
    if "\ufffd" in value:
        raise BadValueError("holds a character that is not UTF-8. Save the config as UTF-8")
    if value.startswith(("“", "‘", "„")):
        raise BadValueError("is in curly quotes, which YAML does not know. Use straight ones")
    return value.strip()


def count(value: object) -> int:
    written = text(value).replace("\xa0", " ").replace("\u202f", " ")
    if _WHOLE_NUMBER.fullmatch(written):
        number = int(re.sub(r"\D", "", written))
    elif thousands := _THOUSANDS.fullmatch(written):
        number = round(float(thousands[1]) * 1000)
    else:
        raise BadValueError(f"must be a whole number such as 8000, not {quoted(written)}")
    if number < 1:
        raise BadValueError("must be at least 1")
    return number


def duration(value: object) -> float:
    written = text(value).lower()
    written = _PERIODS.get(written, written)
    parts = _DURATION_PART.findall(written)
    if written != "0" and (_DURATION_PART.sub("", written) or any(unit not in _SECONDS for _, unit in parts)):
        raise BadValueError(f"must be a number and a unit, such as 30s, 12h, 7d or 2w, not {quoted(written)}")
    return sum(float(number) * _SECONDS[unit] for number, unit in parts)


def period(value: object) -> float:
    if not (seconds := duration(value)):
        raise BadValueError("must be longer than 0")
    return seconds


def switch(value: object) -> bool:
    if text(value).lower() not in _SWITCHES:
        raise BadValueError(f"must be true or false, not {quoted(text(value))}")
    return _SWITCHES[text(value).lower()]


def one_of(choices: Collection[str]) -> Callable[[object], str]:
    def choice(value: object) -> str:
        plain = re.sub(r"[-_ ]", "", text(value).lower())
        for each in choices:
            if each.replace("-", "") == plain:
                return each
        raise BadValueError(f"must be one of {', '.join(choices)}, not {quoted(text(value))}")

    return choice


def path(value: object) -> str:
    return posixpath.normpath(os.path.expanduser(text(value).replace("\\", "/")).replace("\\", "/"))


def paths(value: object) -> tuple[str, ...]:
    return tuple(map(path, value if isinstance(value, list) else [value]))


def note_path(value: object) -> str:
    if not path(value).lower().endswith(NOTE_SUFFIXES):
        raise BadValueError(f"must name a Markdown file with its ending, such as {quoted(path(value) + '.md')}")
    return path(value)


def command(value: object) -> tuple[str, ...]:
    if (
        not isinstance(value, list)
        or not value
        or not all(isinstance(word, str) and "\0" not in word for word in value)
    ):
        raise BadValueError("must be a list of arguments such as [icalBuddy, eventsToday], since no shell runs it")
    return tuple(value)


def web_url(value: object) -> str:
    # The value is not repeated: it may hold a secret.
    if not text(value).lower().startswith(("http://", "https://", "${")):
        raise BadValueError("must start with http:// or https://")
    return text(value)


def alert_urls(value: object) -> tuple[str, ...]:
    urls = tuple(map(text, value if isinstance(value, list) else [value]))
    if not all("://" in url or url.startswith("${") for url in urls):
        raise BadValueError("must be Apprise URLs such as ntfy://my-topic")
    return urls


def fields(value: object) -> dict[str, str]:
    if not isinstance(value, dict):
        raise BadValueError("must be a table such as {agent: luna}")
    return {name: "" if wanted is None else text(wanted) for name, wanted in value.items()}
