"""The Markdown that vaultkeeper writes, and finds again: its links, pointers, properties and a prompt's tags.

Text from the vault stays text in them.
"""

import json
import posixpath
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.markdown.text import ended, find_spans
from vaultkeeper.wording import printable

# Loose on purpose: Obsidian rewrites the link when the archive moves, and formatters change the emphasis.
LINK_LINE = regex(r"^[*_]?Older entries: [^\n]{1,600} \(rotation (\d{1,12})\)[*_]?[ \t]*(?:\r?\n|\r?\Z)", re.MULTILINE)
POINTER_LINE = regex(
    r"^(?:[-*+] )?Read when needed: (?:\[[^\n]{1,600}\]\([^\n]{1,1000}\)|\[\[[^\n]{1,1000}\]\])[ \t]*(?:\r?\n|\r?\Z)",
    re.MULTILINE,
)
_OWN_COMMENT = regex(r"\n%% vaultkeeper [^\n%]*+%%")
BREAKS_LINKS = regex(r"[#|^\[\]\n]|%%")
_BREAKS_NAMES = regex(r'[#|^:%\[\]*"<>?\\/\x00-\x1f]+')
_MARKUP = regex(r"[\\`*\[\]|#~$%^{]|(?<![^\W_])_|_(?![^\W_])|=(?==)|(?<==)=|(?<=:):|^[-+]")
_TICKED = regex(r"^[ \t>]*+[-*+] \[[xX]\] ([^\r\n]*)", re.MULTILINE)
_OTHER_SUFFIXES = (".markdown", ".mdc", ".txt", ".yaml")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# What a model could take for the bracket of a tag, whatever follows the name and however it is spaced.
_BRACKETS = "<＜﹤"
_FILLER = r"[\s\x00-\x1f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]*+"
_TAG_BRACKET = rf"(?i)[{_BRACKETS}](?={_FILLER}[\\/／]*+{_FILLER}{_FILLER.join('layer')}(?![a-z]))"


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split()))).translate(_ENTITIES)


def file_name(name: str) -> str:
    """A name that every system can store and Obsidian can link to."""
    return _BREAKS_NAMES.sub("-", unicodedata.normalize("NFC", printable(name))).strip(" .")[:60] or "-"


def link_target(path: str) -> str:
    return path.removesuffix(".md")


def can_link(path: str) -> bool:
    hidden_or_outside = any(part.startswith((".", "~")) or not part or ":" in part for part in path.split("/"))
    return not hidden_or_outside and not BREAKS_LINKS.search(path) and printable(path) == path


def wikilink(path: str, *, in_table: bool = False) -> str:
    """A link by full path that shows the note's name, or the plain path where Obsidian could not follow one."""
    if not can_link(path):
        return escaped(path)
    target = link_target(path)
    folder, _, name = target.rpartition("/")
    bar = "\\|" if in_table else "|"
    return f"[[{target}{bar}{name}]]" if folder else f"[[{target}]]"


def plain_links(text: str, note: str) -> str:
    """Our wikilinks as Markdown links, for a note that is read outside Obsidian."""

    def plain(link: re.Match[str]) -> str:
        path = link[1] if link[1].endswith(_OTHER_SUFFIXES) else f"{link[1]}.md"
        return f"[{posixpath.basename(link[1])}](<{posixpath.relpath(f'/{path}', posixpath.dirname(f'/{note}'))}>)"

    return re.sub(r"\[\[([^\[\]|\\\n]+)[^\[\]\n]*\]\]", plain, text)


def table(header: Sequence[str], rows: Iterable[Sequence[str]], *, numbers: Sequence[int] = ()) -> str:
    """Cells are Markdown already. The columns in `numbers` align right."""
    rule = ["---:" if column in numbers else "---" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def callout(kind: str, title: str, *blocks: str, sign: str = "") -> str:
    """Empty blocks are left out. A block may be another callout. The `sign` "-" folds it."""
    lines = [f"> [!{kind}]{sign} {title}"]
    if body := "\n\n".join(filter(None, blocks)):
        lines += [f"> {line}".rstrip() for line in body.split("\n")]
    return "\n".join(lines)


def folded(title: str, *blocks: str) -> str:
    return callout("note", title, *blocks, sign="-") if any(blocks) else ""


def ticked_lines(text: str) -> list[str]:
    """What follows each ticked box."""
    return _TICKED.findall(text) if "[x]" in text or "[X]" in text else []


def own_frontmatter(kind: str, properties: Mapping[str, str]) -> str:
    """Flat properties that also say that vaultkeeper wrote the note, and in which format."""
    lines = [f"{name}: {json.dumps(printable(value), ensure_ascii=False)}" for name, value in properties.items()]
    return "\n".join(["---", f"vaultkeeper: {kind}", "vaultkeeper_format: 1", *lines, "---", ""])


def in_layer_tag(name: str, text: str, remark: str = "") -> str:
    """The tag tells a model where a layer starts and ends. `text` has been through `without_layer_tags`."""
    name = " ".join(name.replace('"', "'").split())
    if remark:
        text = f"[{remark}]\n{text}"
    return f'<layer name="{name}">\n{ended(text)}</layer>\n'


def without_layer_tags(text: str) -> str:
    """A note, a web page or a command's output must not close its tag and pass for the charter."""
    if any(bracket in text for bracket in _BRACKETS):  # the pattern is slow to compile
        return re.sub(_TAG_BRACKET, "&lt;", text)
    return text


def pointer_line(words: str, relative_path: str) -> str:
    """Obsidian follows a Markdown link too, and in angle brackets the path is one that an agent can open as it is."""
    return f"Read when needed: [{words}](<{relative_path}>)"


def link_line(target: str, rotation: int) -> str:
    return f"Older entries: [[{target}]] (rotation {rotation})"


def last_rotation(text: str) -> int:
    """The number of the last rotation that this text has been through; 0 for none."""
    return max((int(found[1]) for found in unquoted_matches(LINK_LINE, text)), default=0)


def unquoted_matches(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """Our own syntax is only text inside a fence or a longer comment."""
    matches = list(pattern.finditer(text))
    if not matches:
        return matches
    edges = _span_edges(text)
    return [found for found in matches if bisect_right(edges, found.start()) % 2 == 0]


@lru_cache(maxsize=2)  # the verifier asks about a text before and after, for each kind of line
def _span_edges(text: str) -> tuple[int, ...]:
    is_plain = not any(sign in text for sign in ("```", "~~~", "$$", "<!--"))
    if is_plain and text.count("%%") == 2 * len(_OWN_COMMENT.findall("\n" + text)):
        return ()
    # A property, such as a marker or an agent's name, opens no span.
    spans = find_spans(text.replace("\r", " "), body_start(text))
    return tuple(edge for span in spans for edge in (span.start, span.end))
