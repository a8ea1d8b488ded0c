"""Reads a note's properties and markers, and changes the markers without touching any other byte.

YAML is imported on first use, since `context` and the hook seldom need it.
"""

import json
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.patterns import regex

Splice = tuple[int, int, str]  # start, end, replacement

MARKER_KEYS = ("durable_sections", "rolling_sections")

_OPENER = regex(r"\ufeff?---[ \t]*\r?\n")
_CLOSER = regex(r"^(?:---|\.\.\.)[ \t]*\r?(?:\n|\Z)", re.MULTILINE)
_FIRST_CONTENT = regex(r"^[ \t]*+[^#\s].*", re.MULTILINE)
_PROPERTY = regex(r"[ \t]*+(?:\{|(?![-*+>|\[!`<])[^:]{1,100}:(?:\s|$))")
_MARKER_KEY = regex(rf"^[ \t]*+[\"']?(?:{'|'.join(MARKER_KEYS)})[\"']?[ \t]*:", re.MULTILINE)
# Frontmatter that holds only markers, in our own spelling, is read without YAML.
_AS_WE_WRITE = regex("".join(rf'(?:{key}: \[((?:"[^"\\]+"(?:, |(?=\])))*)\]\r?\n)?' for key in MARKER_KEYS))
_BLANK_LINE = regex(r"\n[ \t\r]*\n")
# What YAML refuses, or takes for a line end where the rest of the program does not.
# Wide character classes are slow to compile, and `context` seldom needs them.
_UNPRINTABLE = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]|\r(?!\n)"
_QUOTED_OR_BRACKETED = regex(
    r"""(?<![^\s\[,])(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\n]|'')*+')"""
    r"|(?P<bracketed>\[\[(?![\[\"'])(?:[^\[\]\n]|\[[^\[\]\n]*+\])*+\]\]|\{\{[^{}\n]*+\}\}|<%[^<>\n]*%>)"
)
_MASK = {ord(sign): 0x10FF00 + ord(sign) for sign in "[]{}<>%#:,|\"'\\\t"}  # private-use code points
_BEFORE_PROPERTY = regex(r"^(?=[\w\"'])", re.MULTILINE)
_PLAIN_PROPERTY = regex(r'(\w+): (\w[\w-]*|"[^"\\\n]*")\r?\n')
_HEADING_LINK = regex(r"\[\[[^\[\]#|]*#([^|]*)(?:\|.*)?\]\]", re.DOTALL)
_EMPHASIS = r"[*_`~=\ufe0e\ufe0f]"
# Obsidian turns these into spaces when it links to a heading.
_SPACING = r"[\s\[\]#|^:\\\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffd-\uffff]+"
_INVALID_BYTE = r"[\ud800-\udfff]"


class FrontmatterError(NoteError):
    """The frontmatter can't be read or safely changed."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"The frontmatter is broken at line {line}: {cause}. Correct it in the note.")


class YamlBlock(NamedTuple):
    start: int  # after the opening line
    end: int  # at the closing line
    body: int  # after the closing line


class Markers(NamedTuple):
    """None stands for a key that is absent."""

    durable: tuple[str, ...] | None = None
    rolling: tuple[str, ...] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return (*(self.durable or ()), *(self.rolling or ()))

    @property
    def listed_keys(self) -> set[str]:
        return set(map(marker_key, self.names))

    def without(self, keys: Collection[str]) -> "Markers":
        return Markers(*(names and tuple(name for name in names if marker_key(name) not in keys) for names in self))

    def plus(self, other: "Markers") -> "Markers":
        """With those of the other's names that neither list has. Both keys are present."""
        pairs = zip(self, other.without(self.listed_keys), strict=True)
        return Markers(*((*(own or ()), *(added or ())) for own, added in pairs))


def find_block(text: str) -> YamlBlock | None:
    """None also for two `---` rules with ordinary Markdown between them."""
    opener = _OPENER.match(text)
    closer = opener and _CLOSER.search(text, opener.end())
    if not opener or not closer:
        return None
    start = opener.end()
    end = closer.start()
    first = _FIRST_CONTENT.search(text, start, end)
    if first and not _PROPERTY.match(first[0]) and not _MARKER_KEY.search(text, start, end):
        return None
    return YamlBlock(start, end, closer.end())


def body_start(text: str) -> int:
    """The offset after the BOM and the frontmatter."""
    block = find_block(text)
    return block.body if block else int(text.startswith("\ufeff"))


@lru_cache(maxsize=1 << 15)
def marker_key(name: str) -> str:
    """What two names must share to match."""
    name = unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", name).casefold()).strip()
    if link := _HEADING_LINK.fullmatch(name):
        name = link[1]
    return re.sub(_SPACING, " ", re.sub(_EMPHASIS, "", name)).strip() or re.sub(_INVALID_BYTE, "\ufffd", name)


def read_properties(text: str) -> dict[str, object]:
    """Dates, numbers and `no` stay text. A property that is not valid YAML is left out."""
    source = _without_unprintable(_source(text))
    # One by one, so that a slip in one property does not disown an archive note or hide a digest's date.
    return dict(pair for written in _BEFORE_PROPERTY.split(source) if written for pair in _load(written))


def own_properties(text: str, kind: str | None = None) -> dict[str, str] | None:
    """The flat properties of our note, or None for anyone else's note and for one of another kind."""
    found = {name: value for name, value in read_properties(text).items() if isinstance(value, str)}
    if "vaultkeeper" in found and kind in (None, found["vaultkeeper"]):
        return found
    return None


def read_markers(text: str) -> Markers:
    block = find_block(text)
    if not block:
        _refuse_unclosed_markers(text)
        return Markers()
    source = text[block.start : block.end]
    if (ours := _AS_WE_WRITE.fullmatch(source)) and "".join(ours.groups("")).isprintable():
        return Markers(*(None if names is None else tuple(names.split('"')[1::2]) for names in ours.groups()))
    pairs = [*_properties(source)]
    return Markers(*(_listed([value for key, value in pairs if key.value == name], source) for name in MARKER_KEYS))


def marker_edits(text: str, markers: Markers) -> list[Splice]:
    """Sorted splices after which the note holds these markers."""
    if _has_markers(text, markers):
        return []
    newline = "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"
    wanted = dict(zip(MARKER_KEYS, markers, strict=True))
    if block := find_block(text):
        found = _block_edits(text[block.start : block.end], wanted, newline)
        edits = sorted((block.start + start, block.start + end, new) for start, end, new in found)
    else:
        lines = "".join(_line(key, names, newline) for key, names in wanted.items() if names is not None)
        edits = [(body_start(text), body_start(text), f"---{newline}{lines}---{newline}")]
    _check(text, edits, markers)
    return edits


def _source(text: str) -> str:
    block = find_block(text)
    return text[block.start : block.end] if block else ""


def _refuse_unclosed_markers(text: str) -> None:
    """To read on as if there were no frontmatter would replace the owner's markers with guesses."""
    if opener := _OPENER.match(text):
        blank = _BLANK_LINE.search(text, opener.end())
        if _MARKER_KEY.search(text, opener.end(), blank.start() if blank else len(text)):
            raise FrontmatterError(1, "no `---` line closes it")


def _without_unprintable(source: str) -> str:
    return re.sub(_UNPRINTABLE, "\ufffd", source)


def _mask_brackets(source: str) -> str:
    """The same length, with unquoted `[[links]]` and `{{templates}}`, which are not YAML, turned into plain words."""
    return _QUOTED_OR_BRACKETED.sub(lambda found: found[0].translate(_MASK if found["bracketed"] else {}), source)


@lru_cache(maxsize=4)  # a pass asks many times, and YAML is slow
def _compose(source: str) -> list[tuple[Any, Any]]:
    """The (key, value) nodes. No value is built, so duplicate keys, odd tags and impossible dates do no harm."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        root = YAML(typ="safe", pure=True).compose(_mask_brackets(_without_unprintable(source)))
    except (YAMLError, ValueError, OverflowError, RecursionError) as error:
        raise _explain(error, source) from error
    if root is None:
        return []
    if root.id != "mapping":
        raise FrontmatterError(root.start_mark.line + 2, "expected `name: value`")
    return list(root.value)


def _explain(error: Exception, source: str) -> FrontmatterError:
    mark = getattr(error, "problem_mark", None)
    if mark and mark.index >= len(source.rstrip()):
        mark = getattr(error, "context_mark", None) or mark  # where the unfinished thing began
    cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
    cause = re.sub(r"'(\w[^']+)'", r'"\1"', cause)  # a word of the note, which an alert leaves out once it is quoted
    return FrontmatterError(mark.line + 2 if mark else 1, cause.replace("'<stream end>'", "the closing `---`"))


def _properties(source: str) -> Iterator[tuple[Any, Any]]:
    """With those under `metadata`, where Claude Code moves every key that it does not know."""
    for key, value in _compose(source):
        if key.value != "metadata" or (value.id != "mapping" and value.value):
            yield key, value
        elif value.id == "mapping":
            yield from value.value


def _load(written: str) -> list[tuple[str, object]]:
    # `hook` reads the status note, and importing YAML would slow it.
    if plain := _PLAIN_PROPERTY.fullmatch(written):
        return [(plain[1], plain[2].strip('"'))]
    import yaml  # type: ignore[import-untyped, unused-ignore]
    from frontmatter.default_handlers import YAMLHandler

    try:
        # Only the handler's loader: `frontmatter.loads` misses a BOM and trips over a key named `content`.
        loaded = YAMLHandler().load(_mask_brackets(written), Loader=yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError):
        return []
    return [(name, _unmasked(value)) for name, value in loaded.items()] if isinstance(loaded, dict) else []


def _unmasked(value: object) -> object:
    if isinstance(value, list):
        return [item if isinstance(item, list) else _unmasked(item) for item in value]
    if isinstance(value, str):
        return value.translate({masked: plain for plain, masked in _MASK.items()})
    return value


def _keys(names: Sequence[str] | None) -> list[str] | None:
    return None if names is None else [*map(marker_key, names)]


def _has_markers(text: str, markers: Markers) -> bool:
    return [*map(_keys, read_markers(text))] == [*map(_keys, markers)]


def _end(node: Any) -> int:
    """A block collection's own end mark lies beyond the comments that follow it."""
    seen = set()  # an alias can make a collection hold itself
    while node.id != "scalar" and not node.flow_style and id(node) not in seen:
        seen.add(id(node))
        node = node.value[-1][1] if node.id == "mapping" else node.value[-1]
    return int(node.end_mark.index)


def _scalar(node: Any, source: str) -> str:
    """As written, so that `no`, `1.10` and `Note: this` are names like any other."""
    written = source[node.start_mark.index : _end(node)]
    if node.id == "scalar" and (node.style or written.startswith(("&", "!")) or not node.value):
        return str(node.value)
    return " ".join(written.split())


def _listed(values: list[Any], source: str) -> tuple[str, ...] | None:
    if not values:
        return None
    nodes = []
    for value in values:
        if value.id == "sequence":
            nodes += value.value
        elif not str(value.tag).endswith(":null"):
            nodes.append(value)
    return tuple(name for node in nodes if (name := _scalar(node, source)))


def _flow(names: Sequence[str]) -> str:
    """JSON is YAML, once all that YAML refuses is escaped. Other YAML readers refuse even an escaped surrogate."""
    written = re.sub(_INVALID_BYTE, "\ufffd", json.dumps(names, ensure_ascii=False))
    return re.sub(_UNPRINTABLE, lambda sign: f"\\u{ord(sign[0]):04x}", written)


def _line(key: str, names: Sequence[str], newline: str) -> str:
    return f"{key}: {_flow(names)}{newline}"


def _line_span(source: str, start: int, end: int) -> tuple[int, int]:
    return source.rfind("\n", 0, start) + 1, source.index("\n", end - 1) + 1


def _block_edits(source: str, wanted: dict[str, tuple[str, ...] | None], newline: str) -> Iterator[Splice]:
    pairs = _compose(source)
    indent = " " * pairs[0][0].start_mark.column if pairs else ""
    added = ""
    for name, names in wanted.items():
        own = [(key, value) for key, value in _properties(source) if key.value == name]
        present = _listed([value for _, value in own], source)
        if _keys(present) == _keys(names):
            continue
        margin = " " * own[0][0].start_mark.column if own else indent
        line = "" if names is None else margin + _line(name, names, newline)
        if not own:
            added += line
        elif names and len(own) == 1 and (edit := _extend(source, *own[0], names, newline)):
            yield edit
        else:
            for key, value in own:
                # An empty value is marked where the next key starts, and an alias where its anchor is.
                end = max(_end(key), _end(value) if value.value != "" else 0)
                yield *_line_span(source, key.start_mark.index, end), line
                line = ""
    if added:
        yield 0 if source.strip() == "{}" else len(source), len(source), added


def _extend(source: str, key: Any, value: Any, names: tuple[str, ...], newline: str) -> Splice | None:
    """Adds names in the list's own style; None unless that is the whole change."""
    if value.start_mark.index < key.end_mark.index:
        return None
    present = _listed([value], source) or ()
    if _keys(present) != _keys(names[: len(present)]):
        return None
    new = names[len(present) :]
    if value.id != "sequence" or not value.value:
        if value.value == "":
            if value.style:
                return None
            colon = source.index(":", key.end_mark.index) + 1
            return colon, colon, f" {_flow(names)}"
        if getattr(value, "style", None) in ("|", ">"):
            return None
        return value.start_mark.index, _end(value), _flow(names)
    end = _end(value.value[-1])
    if value.flow_style:
        return end, end, f", {_flow(new)[1:-1]}"
    first_line = source[source.rfind("\n", 0, value.value[0].start_mark.index) + 1 :]
    indent = first_line[: len(first_line) - len(first_line.lstrip(" "))]
    _, after = _line_span(source, end, end)
    return after, after, "".join(f"{indent}- {_flow([name])[1:-1]}{newline}" for name in new)


def _other_properties(text: str) -> list[str]:
    source = _source(text)
    others = ((key, value) for key, value in _properties(source) if key.value not in MARKER_KEYS)
    return [f"{_scalar(key, source)}: {_scalar(value, source)}" for key, value in others]


def _check(text: str, edits: list[Splice], markers: Markers) -> None:
    changed = text
    for start, end, replacement in reversed(edits):
        changed = changed[:start] + replacement + changed[end:]
    refusal = FrontmatterError(
        1, "the markers can't be added safely unless each property has its own `name: value` line"
    )
    try:
        sound = _has_markers(changed, markers) and _other_properties(changed) == _other_properties(text)
    except FrontmatterError as error:
        raise refusal from error
    if not sound or changed[body_start(changed) :] != text[body_start(text) :]:
        raise refusal
