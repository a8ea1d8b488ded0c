"""Links, and the headings, block ids and definitions that they lead to."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from vaultkeeper.markdown.patterns import regex
from vaultkeeper.markdown.text import CODE_SPAN, spliced

_FENCE = r"^[ \t>]*(?:[-*+] )?(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+)(?s:.*?)(?:^[ \t>]*(?P=fence)[`~]*[ \t\r]*$|\Z)"
_LINK = regex(
    rf"{_FENCE}|{CODE_SPAN}"
    r"|\[\[(?P<wiki>[^\[\]|\n]{1,500}?)(?:\\?\|[^\[\]\n]{0,500})?\]\]"
    r"|\]\([ \t]*(?:<(?P<angled>[^<>\n]{1,1000})>|(?P<url>(?:[^\s()]|\([^\s()]{0,200}\)){1,1000}+))"
    r"|^ {0,3}\[(?!\^)(?P<name>[^\[\]\n]{1,200})\]:[ \t]*<?(?P<defined>[^\s<>]+)"
    r"|\[(?P<label>[^\[\]\n]{1,200})(?=\](?!\())",
    re.MULTILINE,
)
_HEADING = regex(r"^ {0,3}#{1,6}[ \t]+(.+)|^(\w.*)\n {0,3}(?:=+|-{2,})[ \t\r]*$", re.MULTILINE)
_BLOCK_ID = regex(r"(?<!\S)(\^[A-Za-z0-9-]+)[ \t\r|]*$", re.MULTILINE)
_DEFINITION = regex(
    r"^[ \t]{0,4}\[(\^[^\[\]\s]{1,200})\]:.*(?:\n(?:[ \t\r]*\n)?(?: {2}|\t)(?![ \t]*\[\^).*\S.*)*"
    r"|^ {0,3}\[([^\[\]\n]{1,200})\]:[ \t]*(?:<[^<>\n]+>|\S+)(?:[ \t]+[\"'(].*)?[ \t\r]*$",
    re.MULTILINE,
)
_SCHEME = regex(r"[A-Za-z][A-Za-z0-9+.-]*:|/")


class Link(NamedTuple):
    """The part of a link that says where it leads."""

    start: int
    end: int
    style: Literal["wiki", "url", "label"]
    target: str

    @property
    def path(self) -> str:
        """Empty for a link within the note."""
        if self.style == "label":
            return ""
        return self._decoded(self.target.partition("#")[0])

    @property
    def anchor(self) -> str:
        """Comparable with the result of `anchors`; empty for a link to a whole note."""
        if self.style == "label":
            return label_key(self.target)
        if "#" not in self.target:
            return ""
        return _anchor_key(self._decoded(self.target.rpartition("#")[2]))

    def _decoded(self, part: str) -> str:
        return unquote(part) if self.style == "url" else part.strip()


def find_links(text: str) -> Iterator[Link]:
    """Links to notes and files, and whatever may name a definition. Not web links, and nothing in code."""
    if "[" not in text:
        return
    for match in _LINK.finditer(text):
        group = match.lastgroup
        if group == "defined":
            yield Link(*match.span("name"), "label", match["name"])
        if group == "wiki":
            yield Link(*match.span(group), "wiki", match[group])
        elif group == "label":
            is_collapsed = text.startswith("][]", match.end())  # `[label][]`: a new label goes in the empty pair
            yield Link(match.start(group), match.end() + 2 * is_collapsed, "label", match[group])
        elif group in ("angled", "url", "defined") and not _SCHEME.match(match[group]):
            yield Link(*match.span(group), "url", match[group])


def replace_links(text: str, retarget: Callable[[Link], str]) -> str:
    return spliced(
        text, [(link.start, link.end, new) for link in find_links(text) if (new := retarget(link)) != link.target]
    )


def anchors(text: str) -> set[str]:
    """The headings and block ids in text."""
    if "```" in text or "~~~" in text:
        text = re.sub(_FENCE, "", text, flags=re.MULTILINE)
    names = []
    if "#" in text or "\n-" in text or "\n=" in text:
        names += [atx or setext for atx, setext in _HEADING.findall(text)]
    if "^" in text:
        names += _BLOCK_ID.findall(text)
    return set(map(_anchor_key, names)) - {""}


def definitions(text: str) -> dict[str, str]:
    """Footnote and reference definitions by label key. The first of a label counts."""
    found: dict[str, str] = {}
    if "]:" not in text:
        return found
    for match in _DEFINITION.finditer(text):
        found.setdefault(label_key(match[1] or match[2]), match[0].strip())
    return found


def repeated_labels(text: str) -> set[str]:
    """The keys of labels that are defined more than once."""
    keys = Counter(label_key(match[1] or match[2]) for match in _DEFINITION.finditer(text))
    return {key for key, count in keys.items() if count > 1}


def label_key(label: str) -> str:
    return "[" + " ".join(label.casefold().split())


def names_note(link_path: str, note_path: str) -> bool:
    """Whether a link's path can mean this note. Obsidian accepts any ending of the full path."""
    wanted = re.sub(r"^(?:\.{0,2}/)+", "", _folded(link_path).removesuffix(".md"))
    return f"/{_folded(note_path).removesuffix('.md')}".endswith(f"/{wanted}")


def _anchor_key(name: str) -> str:
    # Obsidian drops punctuation from heading links, and other tools turn spaces into hyphens.
    return _folded(name) if name.startswith("^") else re.sub(r"[\W_]+", "", _folded(name))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
