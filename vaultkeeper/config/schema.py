"""Turns the config's plain data into settings, and finds all its mistakes at once.

YAML's scalars arrive as text, so `4.10` and `no` are not reinterpreted.
"""

import glob
import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from vaultkeeper.config.settings import (
    EFFORT_LEVELS,
    NOTE_SUFFIXES,
    Agent,
    Alerts,
    Config,
    Honcho,
    Layer,
    Usage,
    loaders,
)
from vaultkeeper.markdown.escape import BREAKS_LINKS, file_name
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.note.budget import UNIT_NAMES
from vaultkeeper.wording import DAY, HOUR, MINUTE, WEEK, quoted

_WHOLE_NUMBER = regex(r"\d{1,12}|\d{1,3}(?:[,_'’\s]\d{3}){1,3}", re.ASCII)
_THOUSANDS = regex(r"(\d{1,6}(?:\.\d{1,2})?) ?[kK]", re.ASCII)
_DURATION_PART = regex(r"(\d{1,6}(?:\.\d{1,6})?) ?([a-z]+) ?")
_UNITS = {
    "ms": 0.001,
    "s sec secs second seconds": 1,
    "m min mins minute minutes": MINUTE,
    "h hr hrs hour hours": HOUR,
    "d day days": DAY,
    "w wk week weeks": WEEK,
    "mo month months": 30 * DAY,
}
_SECONDS = {name: seconds for names, seconds in _UNITS.items() for name in names.split()}
_PERIODS = {"hourly": "1h", "daily": "1d", "weekly": "1w", "monthly": "1mo"}
_CONTROL = regex(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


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
    is_on = text(value).lower() in ("true", "yes", "on")
    if not is_on and text(value).lower() not in ("false", "no", "off"):
        raise BadValueError(f"must be true or false, not {quoted(text(value))}")
    return is_on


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


Place = tuple[str, ...]
Keys = Mapping[str, Callable[[object], object] | None]  # None: a table of its own

TOP_KEYS: Keys = {
    "version": count,
    "status_note": note_path,
    "archive": path,
    "quiet": duration,
    "search_model": text,
    "judge": command,
    "alerts": None,
    "defaults": None,
    "agents": None,
}
ALERT_KEYS: Keys = {"desktop": switch, "urls": alert_urls, "ping": web_url}
AGENT_KEYS: Keys = {
    "notes": note_path,
    "budget": count,
    "unit": one_of(UNIT_NAMES),
    "max_lines": count,
    "keep_entries": count,
    "rotate": switch,
    "order": one_of(("oldest-first", "newest-first")),
    "loader": lambda value: one_of(loaders())(value),
    "context_budget": count,
    "charter": path,
    "charter_budget": count,
    "model": text,
    "effort": one_of(EFFORT_LEVELS),
    "heartbeat": path,
    "down_after": period,
    "idle_after": period,
    "tidy": one_of(("ask", "auto")),
    "paused": switch,
    "judge": command,
    "usage": None,
    "layers": None,
    "more_notes": None,
    "search": paths,
}
MORE_NOTES_KEYS: Keys = {
    key: AGENT_KEYS[key] for key in ("notes", "budget", "max_lines", "keep_entries", "rotate", "order")
}
_INHERITED = {*MORE_NOTES_KEYS, "unit", "loader", "paused", "tidy", "judge", "effort"}
USAGE_KEYS: Keys = {"jsonl": path, "claude_code": path, "time": text, "where": fields}
LAYER_KEYS: Keys = {
    "path": path,
    "command": command,
    "url": web_url,
    "honcho": None,
    "every": period,
    "budget": count,
    "timeout": period,
    "write": switch,
    "removed": switch,
}
HONCHO_KEYS: Keys = {"url": web_url, **dict.fromkeys(("workspace", "peer", "target", "key_env"), text)}


class Mistake(NamedTuple):
    place: Place
    text: str


def build_config(data: object, root: Path, *, is_last_good: bool = False) -> Config | list[Mistake]:
    """The last good config stays good when two of its names have since become one file."""
    reader = _Reader(root, is_last_good)
    config = reader.config(data)
    return list(dict.fromkeys(reader.mistakes)) or config


class _Reader:
    def __init__(self, root: Path, is_last_good: bool) -> None:
        self.root, self._is_last_good = root, is_last_good
        self.mistakes: list[Mistake] = []

    def config(self, data: object) -> Config:
        top = _given(self._table(data, (), TOP_KEYS))
        if top.pop("version", 1) != 1:
            self._wrong(("version",), "is newer than this vaultkeeper, which reads version 1. Upgrade vaultkeeper")
        alerts = Alerts(**_given(self._table(top.pop("alerts", None), ("alerts",), ALERT_KEYS)))
        defaults = {"judge": top.pop("judge", None), **self._level(top.pop("defaults", None), ("defaults",))}
        named = self._names(top.pop("agents", None), ("agents",))
        if not named and not self.mistakes:
            advice = "Remove the # before one that `init` listed, or add one, as in `agents: {luna: {notes: notes.md}}`"
            self._wrong(("agents",), f"is missing, so no note is kept. {advice}")
        agents = (self._agent(name, own, defaults) for name, own in named.items())
        config = Config(tuple(each for agent in agents if agent for each in agent.kept), alerts=alerts, **top)
        if BREAKS_LINKS.search(config.archive) or config.archive == ".":
            self._wrong(("archive",), "must be a folder whose name has none of # | ^ [ ] %%, which break links")
        if re.search(r"(?<![^/])\.[^./]", config.archive) and not config.archive.startswith(("/", "..")):
            self._wrong(("archive",), "is a hidden folder, which Obsidian neither shows nor syncs. Drop the dot")
        return config._replace(agents=tuple(self._apart(config)))

    def _agent(self, name: str, data: object, defaults: dict[str, Any]) -> Agent | None:
        place = ("agents", name)
        own = self._level(data, place)
        notes = own.get("notes") or defaults.get("notes")
        if not notes:
            if data is None or (isinstance(data, dict) and data.get("notes") is None):
                self._wrong(place, "needs `notes`, the path of its memory note")
            return None
        layers = _given({**defaults.get("layers", {}), **own.get("layers", {})})
        inherited = [{key: level[key] for key in level.keys() & _INHERITED} for level in (defaults, own)]
        more = []
        for label, file in {**defaults["more_notes"], **own["more_notes"]}.items():
            if label.casefold() in ("notes", "charter", *map(str.casefold, layers)):
                self._wrong((*place, "more_notes", label), "is the name of a layer. Pick another name")
            if file.get("notes"):
                more.append(Agent(f"{name}/{label}", **self._merged([*inherited, file], file["notes"]), owner=name))
        parts: dict[str, Any] = {"layers": tuple(layers.values()), "more_notes": tuple(more)}
        agent = Agent(name, **self._merged([defaults, own], notes) | parts)
        implied = self._implied_search(agent)
        search = dict.fromkeys([*map(self._relative, agent.search), *filter(None, [implied])])
        return agent._replace(search=tuple(search), implied_search=implied)

    def _implied_search(self, agent: Agent) -> str | None:
        folder, name = posixpath.split(agent.notes)
        pattern = agent.loader and loaders()[agent.loader].search.get(name.casefold())
        # At the top of a person's vault or of a project, the other notes are not the agent's.
        if not pattern or (pattern[0] == "*" and not folder and not self.root.name.casefold().startswith("memory")):
            return None
        return posixpath.join(glob.escape(folder), pattern)

    def _merged(self, levels: list[dict[str, Any]], notes: str) -> dict[str, Any]:
        """A level outranks the preset that it names, which outranks the levels before it."""
        settings: dict[str, Any] = {}
        for level in levels:
            if level.get("loader"):
                from vaultkeeper.config.runtimes import own_limits

                loader = loaders()[level["loader"]]
                limits = own_limits(loader, (self.root / notes).parent)
                settings |= {**loader.with_limits(limits).settings_for(notes), "runtime_limits": limits}
            settings |= level
        return _given({**settings, "notes": notes})

    def _level(self, data: object, place: Place) -> dict[str, Any]:
        """The settings of one agent, or of `defaults`."""
        found = self._table(data, place, AGENT_KEYS)
        if found.get("usage") is not None:
            found["usage"] = Usage(
                **self._source(found["usage"], (*place, "usage"), USAGE_KEYS, ("jsonl", "claude_code"))
            )
        for key, read in (("layers", self._layer), ("more_notes", self._file)):
            named = self._names(found.get(key), (*place, key))
            found[key] = {name: read(each, (*place, key, name)) for name, each in named.items()}
        return found

    def _file(self, data: object, place: Place) -> dict[str, Any]:
        data = {"notes": data} if isinstance(data, str) else data or {}
        if isinstance(data, dict) and data.get("notes") is None:
            self._wrong(place, "needs `notes`, the path of the file")
        return self._table(data, place, MORE_NOTES_KEYS)

    def _layer(self, data: object, place: Place) -> Layer | None:
        if place[-1].casefold() in ("notes", "charter"):
            self._wrong(place, "is the name of a built-in layer. Pick another name")
        data = {"path": data} if isinstance(data, str) else data or {}
        found = self._source(data, place, LAYER_KEYS, ("path", "command", "url", "honcho"))
        if "honcho" in found:
            written = found.pop("honcho")
            honcho = _given(self._table(written, (*place, "honcho"), HONCHO_KEYS))
            needed = {"url", "workspace", "peer"}
            if isinstance(written, dict) and not all(map(written.get, needed)):
                self._wrong((*place, "honcho"), "needs url, workspace and peer")
            if honcho.keys() >= needed:
                found["honcho"] = Honcho(**honcho)
        if found.pop("removed", False):
            return None
        layer = Layer(place[-1], **found, is_default=place[0] == "defaults")
        if layer.write and not layer.can_be_written:
            self._wrong((*place, "write"), "needs a `path` inside the vault, and an `every` of a day or more")
        return layer

    def _source(self, data: object, place: Place, keys: Keys, kinds: Collection[str]) -> dict[str, Any]:
        if isinstance(data, dict) and len(_given(data).keys() & kinds) != 1:
            self._wrong(place, f"needs exactly one of {', '.join(kinds)}")
        return _given(self._table(data, place, keys))

    def _names(self, data: object, place: Place) -> dict[str, object]:
        if data and not isinstance(data, dict):
            self._wrong(place, "must be a table of `name: value` lines, indented and without dashes")
        return data if isinstance(data, dict) else {}

    def _table(self, data: object, place: Place, keys: Keys) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in self._names(data, place).items():
            if key not in keys:
                self._wrong((*place, key), f"is not a setting here. {_advice(key, keys)}")
            elif value is None or (read := keys[key]) is None:
                found[key] = value
            else:
                try:
                    found[key] = self._relative(read(value)) if read in (path, note_path) else read(value)
                except BadValueError as error:
                    self._wrong((*place, key), str(error))
        return found

    def _relative(self, path: Any) -> str:
        whole = Path(os.path.normpath(self.root / path))
        return whole.relative_to(self.root).as_posix() if whole.is_relative_to(self.root) else str(path)

    def _apart(self, config: Config) -> Iterator[Agent]:
        """Each agent needs a note and an archive folder of its own."""
        owners = {name.casefold(): "vaultkeeper's own note" for name in config.own_notes}
        first_names = {_identity(self.root / config.status_note): config.status_note}
        folders = set()
        for agent in config.agents:
            place = (*place_of(agent), "notes")
            notes = agent.notes.casefold()
            folder = file_name(agent.name).casefold()
            if notes in owners:
                self._wrong(place, f"is also {owners[notes]}. Give each agent a note of its own")
            if notes.startswith(config.archive.casefold() + "/"):
                self._wrong(place, f"is inside the archive folder {quoted(config.archive)}. Move one")
            if not agent.name.strip() or not agent.name.isprintable() or folder in folders:
                self._wrong(place_of(agent), "is not a name of its own that a folder can have. Rename the agent")
            owners[notes] = f"the notes of {agent.name}"
            folders.add(folder)
            other = first_names.setdefault(_identity(self.root / agent.notes), agent.notes)
            if other.casefold() == notes:
                yield agent
            elif self._is_last_good:
                yield agent._replace(rotate=False)
            else:
                self._wrong(place, f"is the same file as {other}. Keep it under one name")

    def _wrong(self, place: Place, clause: str) -> None:
        self.mistakes.append(
            Mistake(place, f"{'.'.join(place) or 'The config'} {clause}{'' if clause.endswith('?') else '.'}")
        )


def place_of(agent: Agent) -> Place:
    """Where its settings stand in the config."""
    return ("agents", agent.owner, "more_notes", agent.label) if agent.owner else ("agents", agent.name)


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    """`null` stands for the default."""
    return {key: value for key, value in settings.items() if value is not None}


def _identity(path: Path) -> object:
    """The same for two names of one file: a link, or another spelling on a disk that ignores it."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)  # a pass says what is wrong with it
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def _advice(key: str, keys: Keys) -> str:
    from difflib import get_close_matches

    if keys is TOP_KEYS and key in AGENT_KEYS:
        return "Indent it under an agent, or under `defaults`"
    nearest = get_close_matches(key.lower(), keys, n=1)
    return f"Did you mean `{nearest[0]}`?" if nearest else f"The settings are {', '.join(keys)}"
