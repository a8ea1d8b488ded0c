"""The Markdown of our own notes, and the tags of a prompt. Text from the vault stays text in them."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from vaultkeeper.markdown.text import ended
from vaultkeeper.wording import printable

BREAKS_LINKS = re.compile(r"[#|^\[\]\n]|%%")
_BREAKS_NAMES = re.compile(r'[#|^:%\[\]*"<>?\\/\x00-\x1f]+')
_MARKUP = re.compile(r"[\\`*\[\]|#~$%^{]|(?<![^\W_])_|_(?![^\W_])|=(?==)|(?<==)=|(?<=:):|^[-+]")
_TICKED = re.compile(r"^[ \t>]*+[-*+] \[[xX]\] ([^\r\n]*)", re.MULTILINE)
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
