"""The links of moved text: what they hold in place, how they are kept whole, and index lines and pointers."""

import posixpath
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote

from vaultkeeper.markdown.escape import POINTER_LINE, link_target, unquoted_matches
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.links import (
    Link,
    anchors,
    definitions,
    find_links,
    label_key,
    names_note,
    repeated_labels,
    replace_links,
)
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.markdown.text import digest, split_lines
from vaultkeeper.note.model import Entry, Outline
from vaultkeeper.wording import printable

# A list item that starts with a link, and has no line of its own below it.
_INDEX_LINE = regex(r"^[-*+] \**\[[^\n]*\.md[^\n]*+(?:\n(?![ \t]+\S|\w)|\Z)", re.MULTILINE)
_WORDS = regex(r"\[([^\[\]]*)\]\(|\|([^\[\]]*)\]\]")
_ASIDE = regex(r"\]\([^)]*\)|[(（][^()（）]*[)）]|^[\W\d_]*\d[.)]?\s|\s[-–—]\s.*")
_NOT_WORDS = regex(r"[^\w\s./+&'-]+|(?<!\w)[_.]+|[_.]+(?!\w)")
_LONGEST_NAME = 28
_LONGEST_WORDS = 70
_LONGEST_WHEN = 120
_SIGNS = regex(r"[\\`*\[\]<>|#~$%^{}@=:;]|(?<!\w)_+|_+(?!\w)")


class Pointer(NamedTuple):
    start: int
    end: int
    path: str  # as its link has it
    names: tuple[str, ...]
    when: str

    @property
    def file_name(self) -> str:
        return posixpath.basename(self.path)


class LinkTargets:
    """The headings, block ids and definitions in a note's entries, and the note's own links to them."""

    def __init__(self, path: str, text: str, entries: Iterable[Entry]) -> None:
        self.anchors: dict[Entry, set[str]] = {}
        self._holders: dict[str, Entry] = {}
        self._links: dict[Entry | None, set[str]] = {}
        entries = sorted(entries)
        taken: set[str] = set()
        position = body_start(text)
        for entry in entries:
            own = text[entry.start : entry.end]
            if found := anchors(own):
                # Of two equal headings, a link leads to the first, which may be in no entry.
                taken |= anchors(text[position : entry.start])
                found -= taken
                taken |= found
                position = entry.end
            if found:
                self.anchors[entry] = found
            for key in (*found, *definitions(own)):
                self._holders.setdefault(key, entry)
        if not self._holders:
            return
        for link in find_links(text):
            if link.anchor in self._holders and (not link.path or names_note(link.path, path)):
                above = entries[bisect_right(entries, link.start, key=lambda entry: entry.start) - 1]
                source = above if above.start <= link.start < above.end else None
                self._links.setdefault(source, set()).add(link.anchor)

    def needed(
        self, leaving: Collection[Entry], linked_from_outside: Iterable[str], split: Collection[Entry]
    ) -> set[Entry]:
        """The leaving entries to which a link leads from another note, from text that stays, or from one of these.

        A part of each entry in `split` stays.
        """
        going = set(leaving)
        pending = [*linked_from_outside]
        for source, keys in self._links.items():
            if source not in going or source in split:
                pending += keys
        needed: set[Entry] = set()
        while pending:
            holder = self._holders.get(pending.pop())
            if holder and holder in going and holder not in needed:
                needed.add(holder)
                pending += self._links.get(holder, ())
        return needed


class Retargeter:
    """Rewrites text that leaves one note. `homes` says to which archive note each heading and block id goes."""

    def __init__(
        self,
        source: str,
        text: str,
        homes: Mapping[str, str],
        archives: Mapping[str, str],
        exists: Callable[[str], bool],
        other_folders: Collection[str],
    ) -> None:
        self._source = source
        self._homes = homes
        self._exists = exists
        self._other_folders = other_folders
        self._defined = definitions(text)
        self._repeated = repeated_labels(text) if self._defined else set()
        self._archived = {path: definitions(archives[path]) for path in archives if self._defined}

    def rewrite(self, text: str, destination: str) -> str:
        return replace_links(text, lambda link: self._target(link, text, destination))

    def missing_definitions(self, moved: str, destination: str) -> list[str]:
        """Copies of the definitions that the moved text uses and that the archive note would lack."""
        if not self._defined:
            return []
        own = definitions(moved)
        copies = {}
        pending = [moved]
        while pending:
            for link in find_links(pending.pop()):
                key = link.anchor
                if key in self._defined and key not in own and key not in copies:
                    copies[key] = self.rewrite(self._defined[key], destination)
                    pending.append(self._defined[key])
        archived = self._archived.get(destination, {}).values()
        return [copy for copy in copies.values() if copy not in archived]

    def _label(self, label: str, destination: str) -> str:
        """A label that the archive note uses for something else gets a suffix, unless it was ambiguous already."""
        key = label_key(label)
        ours = self._defined.get(key)
        theirs = self._archived.get(destination, {}).get(key)
        if ours is None or theirs is None or key in self._repeated:
            return label
        moved = replace_links(ours, lambda link: self._path(link, destination))
        return label if moved == theirs else f"{label}-{digest(ours, 4)}"

    def _target(self, link: Link, text: str, destination: str) -> str:
        if link.style != "label":
            return self._path(link, destination)
        label = self._label(link.target, destination)
        if label == link.target or label.startswith("^") or text[max(link.start - 2, 0) : link.start] == "][":
            return label
        if text.startswith("]:", link.end) and text[text.rfind("\n", 0, link.start) + 1 : link.start].strip() == "[":
            return label  # its definition
        is_link_text = text.startswith("][", link.end)
        return link.target if is_link_text else f"{link.target}][{label}"

    def _path(self, link: Link, destination: str) -> str:
        if link.style == "label":
            return link.target
        home = self._homes.get(link.anchor) if not link.path or names_note(link.path, self._source) else None
        if not link.path and home == destination:
            return link.target
        if home or not link.path:
            path = home or self._source
        else:
            path = posixpath.normpath(posixpath.join(posixpath.dirname(self._source), link.path))
            if not self._depends_on_place(link, path):
                return link.target
        fragment = "".join(link.target.partition("#")[1:])
        if link.style == "wiki":
            return link_target(path) + fragment
        return quote(posixpath.relpath(path, posixpath.dirname(destination)), errors="surrogateescape") + fragment

    def _depends_on_place(self, link: Link, beside: str) -> bool:
        """Obsidian finds a wikilink's note from anywhere, but of two with one name it takes the neighbour."""
        if link.path.startswith(("./", "../")):
            return True
        if link.style == "url":
            return self._exists(beside)
        namesakes = (posixpath.join(folder, link.path) for folder in self._other_folders)
        return any(map(self._is_there, namesakes)) and self._is_there(beside)

    def _is_there(self, wiki_path: str) -> bool:
        return self._exists(f"{wiki_path}.md") or ("." in posixpath.basename(wiki_path) and self._exists(wiki_path))


def linked_notes(text: str) -> list[str]:
    links = (link for link in find_links(text) if link.style == "url" and not link.target.startswith("~"))
    return list(dict.fromkeys(link.path for link in links if link.path.lower().endswith(".md")))


def is_indexed(name: str, index: str) -> bool:
    """Any mention lets the model find the file."""
    stem, text = (unicodedata.normalize("NFC", each).casefold() for each in (name[:-3], unquote(index)))
    return bool(re.search(rf"(?<![\w-]){re.escape(stem)}(?:\.md|\]\]|\|)", text))


def dead_index_lines(text: str, missing: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each with its missing file. A line that also leads somewhere else is left to its owner."""
    for line in _INDEX_LINE.findall(text):
        if len(targets := linked_notes(line)) == 1 and targets[0] in missing:
            yield targets[0], split_lines(line)[0]


def index_end(text: str, outline: Outline) -> int:
    """After the last index line in a durable section; 0 if there is none."""
    durable = (section for section in outline.sections if section.kind == "durable")
    return max((line.end() for e in durable for line in _INDEX_LINE.finditer(text, e.start, e.end)), default=0)


def read_pointers(text: str) -> list[Pointer]:
    if "Read when needed: " not in text:
        return []
    pointers = []
    for line in unquoted_matches(POINTER_LINE, text):
        link = next((each for each in find_links(line[0]) if each.path), None)
        if link and " topic " in link.path:
            found = _WORDS.search(line[0])
            words = "".join(found.groups("")) if found else ""
            what, _, when = words.partition(": ")
            names = tuple(filter(None, what.split(", ")))
            pointers.append(Pointer(*line.span(), link.path.removesuffix(".md") + ".md", names, when))
    return pointers


def short_name(title: str) -> str:
    """Its first words, with nothing that means something in a link or a file name."""
    title = printable(title[:300])
    words = _NOT_WORDS.sub(" ", _ASIDE.sub(" ", title)).split() or _NOT_WORDS.sub(" ", title).split()
    return _inert_line(" ".join(words), _LONGEST_NAME).rstrip(" ./&'-").removesuffix(" +")


def _inert_line(text: str, longest: int) -> str:
    """One line, of which no link, tag, comment or import can come."""
    line = printable(" ".join(_SIGNS.sub(" ", text).split()))
    if len(line) > longest:
        line = line[: longest + 1].rsplit(" ", 1)[0]
    return line


def pointer_words(names: Iterable[str], when: str = "") -> str:
    """As many names as are worth their room, and when to read the note."""
    words = ""
    for name in dict.fromkeys(filter(None, names)):
        if len(words) + len(name) <= _LONGEST_WORDS:
            words += f", {name}"
    words = words[2:] or "more"
    if when := _inert_line(when, _LONGEST_WHEN):
        return f"{words}: {when}"
    return words
