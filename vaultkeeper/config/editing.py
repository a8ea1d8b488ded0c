"""The config's YAML: reading it into plain data, and changing settings while every other character stays."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from vaultkeeper.config.schema import Place, build_config
from vaultkeeper.config.settings import Config, paths_of
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.text import line_end
from vaultkeeper.note.plan import Edit, UnsoundPlanError, apply_edits
from vaultkeeper.wording import quoted

_MOST_VALUES = 100_000  # aliases can multiply a small file
_PLAIN = re.compile(r"(?!null$)\w[\w ./-]*(?<! )", re.IGNORECASE)
_HINTS = {
    r"\x00": "A NUL byte most likely means UTF-16: save the file as UTF-8.",
    r"^ *\t": "YAML allows no tabs: indent with spaces.",
    r'".*\\.*"': "In double quotes a backslash is an escape: use / or 'single quotes'.",
    r"[:\[,]\s+\*": 'Put quotes around a value that starts with *, as in "*.md".',
    r"[“”‘’]": "Curly quotes are not YAML's: use straight ones.",
    r"": "Check the indentation there and above, and put quotes around a value with : # { or [ in it.",
}


class SyntaxMistakeError(Exception):
    def __init__(self, line: int, text: str) -> None:
        super().__init__(text)
        self.line = line


def parse(text: str) -> tuple[object, dict[Place, int]]:
    """Tables, lists, None, and every other value as text."""
    lines: dict[Place, int] = {}
    text = readable(text)
    try:
        root = YAML(typ="safe", pure=True).compose(text)
        return (None if root is None else _Flattener(lines).plain(root, ())), lines
    except RecursionError:
        raise SyntaxMistakeError(1, "The config is nested too deeply, or an alias refers to itself.") from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
        written = "".join(text.split("\n")[line : line + 1])
        hint = next(hint for pattern, hint in _HINTS.items() if re.search(pattern, written))
        # YAML's full message quotes the line, which may hold a secret.
        problem = getattr(error, "problem", None) or getattr(error, "reason", "it can't be read")
        raise SyntaxMistakeError(line + 1, f"This is not valid YAML ({problem}). {hint}") from None


def readable(text: str) -> str:
    """Of the same length. A stray byte matters only in a value, which then says so."""
    text = re.sub("[\ud800-\udfff]", "\ufffd", text)
    # Text copied from a web page has no-break spaces.
    return re.sub("^[ \xa0]+|(?<=[:-])\xa0", lambda found: " " * len(found[0]), text, flags=re.MULTILINE)


def scalar(value: object, *, is_json: bool = False) -> str:
    if isinstance(value, str) and not is_json and _PLAIN.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=False)


class _Flattener:
    def __init__(self, lines: dict[Place, int]) -> None:
        self._lines, self._values = lines, 0

    def plain(self, node: Any, place: Place) -> object:
        self._values += 1
        if self._values > _MOST_VALUES:
            raise SyntaxMistakeError(node.start_mark.line + 1, f"The config has over {_MOST_VALUES:,} values.")
        if node.id == "sequence":
            return [self.plain(item, place) for item in node.value]
        if node.id == "mapping":
            return self._table(node, place)
        return None if str(node.tag).endswith(":null") else node.value

    def _table(self, node: Any, place: Place) -> dict[str, object]:
        merged: dict[str, object] = {}
        table: dict[str, object] = {}
        for key, value in node.value:
            name, line = str(key.value) if key.id == "scalar" else "?", key.start_mark.line + 1
            found = self.plain(value, place if name == "<<" else (*place, name))
            previous = next(reversed(table), "")
            if name == "<<":
                for other in reversed(found if isinstance(found, list) else [found]):
                    merged |= other if isinstance(other, dict) else {name: other}
            elif (
                node.flow_style
                and found is None
                and re.fullmatch(r"\d{3}", name)
                and str(table.get(previous)).isdigit()
            ):
                table[previous] = f"{table[previous]}{name}"  # to YAML, the comma of `{budget: 4,000}` starts a key
            elif name in table:
                raise SyntaxMistakeError(line, f"{'.'.join((*place, name))} is set twice. Remove one.")
            else:
                table[name] = found
                self._lines[*place, name] = line
        return merged | table


def with_settings(text: str, settings: Mapping[Place, object]) -> str:
    """A value is text, a number, a switch, a list of text, or a table, which is merged into the one there."""
    for place, value in _leaves(settings):
        before = _data(text)
        if (wanted := _with(before, place, value if isinstance(value, str | list) else json.dumps(value))) == before:
            continue
        root = YAML(typ="safe", pure=True).compose(readable(text))
        text = apply_edits(text, _setting(text, root, place, value))
        if _data(text) != wanted:
            raise NoteError(
                f"{'.'.join(place)} can't be set in the config without changing other settings, perhaps because of "
                f"a YAML alias. Set it to {scalar(value)} yourself."
            )
    return text


def check_config_change(before: str, after: str, root: Path) -> None:
    """Anyone who can write in the vault can tick a box, so no operation may change what needs the owner's trust."""
    old, new = (build_config(_data(text), root) for text in (before, after))
    if not isinstance(old, Config):
        raise NoteError("The config has a mistake, so it is left as it is. `vaultkeeper check` names the line.")
    if not isinstance(new, Config):
        raise NoteError(f"The config is left as it is, since the change would break it: {new[0].text}")
    if lost := _comments(before) - _comments(after):
        raise UnsoundPlanError(f"the comment {quoted(next(iter(lost)))} would be lost from the config")
    if old.alerts != new.alerts or _commands_and_urls(old) != _commands_and_urls(new):
        raise UnsoundPlanError("a command, a URL or an alert would change in the config")
    if outside := _paths_outside(new) - _paths_outside(old):
        raise UnsoundPlanError(f"the config would lead out of the vault, to {quoted(min(outside))}")


def _leaves(settings: Mapping[Place, object]) -> Iterator[tuple[Place, object]]:
    for place, value in settings.items():
        if isinstance(value, Mapping):
            yield from _leaves({(*place, key): inner for key, inner in value.items()})
        else:
            yield place, value


def _data(text: str) -> object:
    try:
        return parse(text)[0]
    except SyntaxMistakeError:
        return None  # no config and no wanted data equals this, so each caller refuses


def _with(data: object, place: Place, value: object) -> object:
    if not place:
        return value
    table = data if isinstance(data, dict) else {}
    return {**table, place[0]: _with(table.get(place[0]), place[1:], value)}


def _setting(text: str, table: Any, place: Place, value: object) -> list[Edit]:
    key, node = next(((key, node) for key, node in table.value if key.value == place[0]), (None, None))
    if node is not None and node.id == "mapping" and place[1:]:
        return _setting(text, node, place[1:], value)
    is_json = bool(table.flow_style) and all(key.style == '"' for key, _ in table.value)
    written = _inline(place[1:], value, is_json=is_json)
    if key is None or node is None:
        if table.flow_style:
            return [_in_flow(text, table, _inline(place, value, is_json=is_json)[1:-1])]
        return [_in_block(text, table, place, value)]
    if not _is_written_after(key, node):
        colon = text.find(":", key.end_mark.index) + 1
        alias = re.compile(r"(?:[ \t]+\*[^\s,\]}]+)?").match(text, colon)
        return [Edit(colon, alias.end() if alias else colon, f" {written}")]
    if node.id == "sequence" and isinstance(value, list) and len(value) == len(node.value):
        pairs = zip(node.value, value, strict=True)
        return [_replacing(text, old, scalar(new, is_json=is_json)) for old, new in pairs if old.value != new]
    return [_replacing(text, node, written)]


def _replacing(text: str, node: Any, written: str) -> Edit:
    start = node.start_mark.index
    return Edit(start, start + len(text[start : _end(node)].rstrip()), written)


def _in_flow(text: str, table: Any, pair: str) -> Edit:
    if not table.value:
        return Edit(table.end_mark.index - 1, table.end_mark.index - 1, pair)
    key, node = table.value[-1]
    start = key.start_mark.index
    lead = text[text.rfind("\n", 0, start) + 1 : start]
    gap = " " if lead.strip() else line_end(text) + lead
    if not _is_written_after(key, node):
        return Edit(start, start, f"{pair},{gap}")
    # A comment after the last value stays on that value's line.
    rest = re.compile(r"([ \t]*,?)([ \t]+#[^\r\n]*)|").match(text, _end(node))
    if rest and rest[0] and not lead.strip():
        return Edit(rest.start(), rest.end(), f"{rest[1] if ',' in rest[1] else ',' + rest[1]}{rest[2]}{gap}{pair}")
    return Edit(_end(node), _end(node), f",{gap}{pair}")


def _in_block(text: str, table: Any, place: Place, value: object) -> Edit:
    column, eol = table.value[0][0].start_mark.column, line_end(text)
    inner = (node for _, node in table.value if node.id == "mapping" and not node.flow_style)
    step = next((deeper for node in inner if (deeper := node.value[0][0].start_mark.column - column) > 0), 2)
    lines = [f"{' ' * (column + step * depth)}{scalar(key)}:" for depth, key in enumerate(place)]
    added = f"{eol.join(lines)} {scalar(value)}"
    # Comments that are indented further belong to the last setting.
    below = re.compile(rf"[^\n]*(?:\n {{{column + 1},}}#[^\n]*)*\n?").match(text, len(text[: _end(table)].rstrip()))
    end = below.end() if below else len(text)
    return Edit(end, end, added + eol if text[:end].endswith("\n") else eol + added)


def _is_written_after(key: Any, node: Any) -> bool:
    """An alias has the place of its anchor, and an empty value has none of its own."""
    return bool(key.end_mark.index <= node.start_mark.index < node.end_mark.index)


def _end(node: Any) -> int:
    """The parser lets a block run on over the comments below it."""
    if node.id == "scalar" or node.flow_style:
        return int(node.end_mark.index)
    if node.id == "sequence":
        return max(map(_end, node.value))
    key, value = node.value[-1]
    return _end(value if _is_written_after(key, value) else key)


def _inline(place: Place, value: object, *, is_json: bool) -> str:
    if not place:
        return scalar(value, is_json=is_json)
    return f"{{{scalar(place[0], is_json=is_json)}: {_inline(place[1:], value, is_json=is_json)}}}"


def _comments(text: str) -> Counter[str]:
    scalars = (token for token in YAML(typ="safe", pure=True).scan(readable(text)) if token.id == "<scalar>")
    bare = apply_edits(text, (Edit(token.start_mark.index, token.end_mark.index) for token in scalars))
    return Counter(comment.rstrip() for comment in re.findall("#.*", bare))


def _commands_and_urls(config: Config) -> Set[object]:
    layers = (layer for agent in config.agents for layer in agent.layers)
    sources = {source for layer in layers for source in (layer.command, layer.url, layer.honcho)}
    return {*sources, config.search_model, *(agent.judge for agent in config.agents)} - {None}


def _paths_outside(config: Config) -> set[str]:
    paths = (config.archive, *paths_of(config), *(agent.implied_search for agent in config.agents))
    return {path for path in paths if path and (Path(path).is_absolute() or ".." in Path(path).parts)}
