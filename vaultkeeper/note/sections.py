"""Walks a note's headings and decides where each section starts, and of what kind it is."""

from collections import Counter
from dataclasses import dataclass, field

from vaultkeeper.language.headings import (
    DURABLE_ROLES,
    SURE_LOG_ROLES,
    SURE_RULE_ROLES,
    Role,
    heading_role,
)
from vaultkeeper.language.stamps import read_stamp
from vaultkeeper.markdown.blocks import Document
from vaultkeeper.markdown.frontmatter import Markers, marker_key
from vaultkeeper.note import classify
from vaultkeeper.note.classify import Guess
from vaultkeeper.note.entries import TOP_OF_NOTE, Draft, Node, body_drafts, heading_drafts, read_tree
from vaultkeeper.note.model import DATED_HEADINGS, Kind

_DATED = marker_key(DATED_HEADINGS)
_DISPUTED = Guess("durable", "another heading of this name is durable")
_UNDER_LISTED = Guess("durable", "it stands under a section listed in durable_sections")
_ONE_OF_THE_DATED = Guess("rolling", "one of the dated or numbered headings")
_UNDECIDED = Guess("durable", "it is empty, and may become a log")


@dataclass(slots=True)
class Boundary:
    """The start of a section, which runs to the next boundary."""

    at: Node
    heading: Node  # differs from `at` where a section resumes after a subsection
    marker: str
    guess: Guess
    marked: bool = False
    drafts: list[Draft] = field(default_factory=list)
    strays: int = 0


def find_boundaries(document: Document, markers: Markers) -> list[Boundary]:
    walk = _Walk(document, markers)
    walk.run()
    # Entries repeat headings such as "Decisions", so a marker reaches into them only if it matches nothing else.
    unmatched = walk.marked.keys() - {marker_key(boundary.marker) for boundary in walk.boundaries} - {_DATED}
    walk.sought = unmatched & {node.key for node in (walk.root, *walk.root.descendants())}
    if walk.sought:
        walk.run()
    # One marker covers all headings of its name, so the guesses for them must agree.
    while disputed := (walk.guessed["durable"] & walk.guessed["rolling"]) - walk.disputed:
        walk.disputed |= disputed
        walk.run()
    return walk.boundaries


class _Walk:
    def __init__(self, document: Document, markers: Markers) -> None:
        self.document = document
        self.root = read_tree(document)
        self.marked: dict[str, Kind] = {marker_key(name): "rolling" for name in markers.rolling or ()}
        self.marked.update({marker_key(name): "durable" for name in markers.durable or ()})
        self.marked.pop("", None)
        self.relatives = Counter(node.family for node in self.root.descendants() if node.family)
        self.sought: set[str] = set()
        self.disputed: set[str] = set()
        self.guessed: dict[Kind, set[str]] = {}
        self.families_with_entries: set[str] = set()
        self.boundaries: list[Boundary] = []
        self._own: dict[Node, list[Draft]] = {}

    def run(self) -> None:
        self.boundaries = []
        self.guessed = {"durable": set(), "rolling": set()}
        root = self.root
        title = self._title()
        if root.own_end or root.start < (root.children[0].start if root.children else len(self.document.text)):
            self._top(root)
        tops = root.children
        under_rules = under_listed = False
        if title:
            self._top(title)
            tops = title.children + root.children[1:]
            under_rules = heading_role(title.title) in SURE_RULE_ROLES
            under_listed = title.key in self.sought and self.marked[title.key] == "durable"
        dated = self._dated_headings(tops, self._role_above(title, is_listed=under_listed))
        for node in tops:
            if node in dated:
                self.boundaries.append(dated[node])
            else:
                self._section(node, None, under_rules=under_rules, under_listed=under_listed and node.level > 1)

    def own(self, node: Node) -> list[Draft]:
        if node not in self._own:
            self._own[node] = body_drafts(self.document.blocks[node.first : node.own_end])
        return self._own[node]

    def _title(self) -> Node | None:
        tops = self.root.children
        if not tops or tops[0].level != 1:
            return None
        first = tops[0]
        if classify.is_entry_heading(first, "none", in_run=_DATED in self.marked):
            has_entries = any(classify.is_entry_heading(child, "none") for child in first.children)
            is_last_entry = _DATED in self.marked and (not has_entries or self._has_link(0, self.root.own_end))
            is_title = len(tops) == 1 and not is_last_entry
        else:
            above_entries = any(classify.is_entry_heading(node, "none") for node in tops[1:])
            is_title = len(tops) == 1 or bool(first.children) or above_entries
        return first if is_title else None

    def _has_link(self, first: int, end: int) -> bool:
        return any(block.kind == "archive_link" for block in self.document.blocks[first:end])

    def _decide(self, node: Node, guess: Guess) -> tuple[Guess, bool]:
        if kind := self.marked.get(node.key):
            return Guess(kind, f"listed in {kind}_sections"), True
        if not node.key:
            return Guess("durable", "it has no name"), False
        if node.key in self.disputed and guess.kind == "rolling":
            guess = _DISPUTED
        self.guessed[guess.kind].add(node.key)
        return guess, False

    def _top(self, node: Node) -> None:
        """The title's block, or the text before it. Neither has a marker unless it needs one."""
        own = self.own(node)
        guess = classify.guess_top(node, own, alone=node.own_end == len(self.document.blocks))
        has_list = any(draft.style != "prose" for draft in own)
        marked = False
        if guess.kind == "rolling" or node.key in self.sought or (has_list and self.marked.get(node.key) != "durable"):
            guess, marked = self._decide(node, guess)
        boundary = Boundary(node, node, node.title or TOP_OF_NOTE, guess, marked)
        self.boundaries.append(boundary)
        if guess.kind == "rolling":
            boundary.drafts = own
            return
        boundary.strays = classify.count_strays(node, own, ())
        if not marked and guess is not _DISPUTED:
            boundary.marker = ""

    def _role_above(self, title: Node | None, *, is_listed: bool) -> Role:
        """What the note's title says of the dated headings under it."""
        role = heading_role(title.title) if title else "none"
        if is_listed or role in SURE_RULE_ROLES:
            return "none" if _DATED in self.marked else "rules"
        if role in DURABLE_ROLES:
            return "none"  # "Handover notes" or "About Luna" may well hold a log
        return role

    def _dated_headings(self, tops: list[Node], role: Role) -> dict[Node, Boundary]:
        kind = self.marked.get(_DATED)
        listed = {node for node in self._unmarked(tops) if self._kind_of_family(node) == "rolling"}
        candidates = [node for node in tops if node.stamp.found and not self._is_no_entry(node)]
        alike = [node for node in candidates if classify.is_entry_heading(node, role)]
        if kind or len(alike) >= classify.RUN:
            alike = [node for node in candidates if classify.is_entry_heading(node, role, in_run=True)]
        nodes = self._unmarked(alike)
        if listed:
            nodes = sorted({*nodes, *listed}, key=lambda node: node.start)
        elif not nodes and role not in DURABLE_ROLES:
            alike = nodes = classify.same_label(self._unmarked(candidates))
            if not kind and len(nodes) < classify.RUN:
                return {}
        if not (kind or listed) and len(alike) < 2 and not any(classify.is_log_alone(node, role) for node in nodes):
            return {}
        self._note_as_entries(nodes)
        boundaries = {}
        for node, draft in zip(nodes, heading_drafts(self.document, nodes), strict=True):
            own = "rolling" if node in listed and kind != "durable" else kind
            guess = Guess(own, f"listed in {own}_sections") if own else _ONE_OF_THE_DATED
            boundaries[node] = Boundary(node, node, DATED_HEADINGS, guess, bool(own))
            if guess.kind == "rolling":
                boundaries[node].drafts.append(draft)
        return boundaries

    def _kind_of_family(self, node: Node) -> Kind | None:
        return self.marked.get(marker_key(node.family))

    def _is_no_entry(self, node: Node) -> bool:
        if self._kind_of_family(node) == "durable":
            return True
        is_one_of_many = self.relatives[node.family] >= classify.RUN
        return not is_one_of_many and (self._holds_a_log(node) or classify.is_dated_reference(node))

    def _unmarked(self, nodes: list[Node]) -> list[Node]:
        unmarked = (node for node in nodes if node.key not in self.marked and node.key not in self.disputed)
        return [node for node in unmarked if not self._holds_sought(node)]

    def _note_as_entries(self, nodes: list[Node]) -> None:
        self.guessed["rolling"].update(node.key for node in nodes if not node.stamp.leads)
        self.families_with_entries.update(node.family for node in nodes)

    def _holds_a_log(self, node: Node) -> bool:
        """As "Session log (since 2026-01-01)" does, which is no entry for all its date."""
        if node.stamp.leads or heading_role(node.title) not in SURE_LOG_ROLES:
            return False
        return not read_stamp(node.title, heading=True).found or classify.holds_dated_run(node, self.own(node))

    def _holds_sought(self, node: Node) -> bool:
        return bool(self.sought) and any(each.key in self.sought for each in node.descendants())

    def _section(
        self, node: Node, above: Node | None, *, under_rules: bool, under_listed: bool, parent: Boundary | None = None
    ) -> None:
        """With a `parent`, the heading is part of that durable section unless there is a reason to split it out."""
        own = self.own(node)
        guess = classify.guess_section(node, own, parent=above, under_rules=under_rules)
        marked = False
        if guess.kind == "rolling" and node.key not in self.marked and classify.holds_rules(self.document.text, own):
            guess = Guess("durable", "it is named like a log, but its undated items are mostly rules")
        held_back = under_listed and guess.kind == "rolling" and node.key not in self.marked
        if held_back:
            guess = _UNDER_LISTED
        # The marker of a log called "History" is not meant for a "History" among the rules.
        borrows_marker = parent and under_rules and self.marked.get(node.key) and node.key not in self.sought
        marker = node.title
        if node.key not in self.marked and self._kind_of_family(node) == "durable":
            marker = node.family
            guess = Guess("durable", "listed in durable_sections")
            marked = True
        elif guess.kind == "rolling" or not borrows_marker:
            guess, marked = self._decide(node, guess)
            if guess.kind == "durable" and not marked and self._has_durable_family(node):
                marker = node.family
        boundary = Boundary(node, node, marker, guess, marked)
        if guess.kind == "durable" and not marked and self._awaits_entries(node):
            boundary = Boundary(node, node, "", _UNDECIDED)
        if guess.kind == "rolling":
            self._log(boundary)
            return
        if parent and node.key not in self.sought:
            self._resume(parent, node)
            boundary = parent
        else:
            self.boundaries.append(boundary)
        self.boundaries[-1].strays += classify.count_strays(node, own, node.children, held_back=held_back)
        under_rules = under_rules or heading_role(node.title) in SURE_RULE_ROLES
        self._durable_children(node, boundary, under_rules=under_rules, under_listed=under_listed or marked)

    def _has_durable_family(self, node: Node) -> bool:
        """A marker for "YYYY-MM-DD" alone, or for a family that has entries, would stop a log."""
        is_named = node.family.strip("YMD-[]()*_ ") != ""
        return is_named and self.relatives[node.family] > 1 and node.family not in self.families_with_entries

    def _awaits_entries(self, node: Node) -> bool:
        """A marker is for good, and an empty "Progress" has yet to show what it holds."""
        blocks = (self.document.blocks[index] for index in range(node.first, node.end))
        is_empty = all(block.kind in ("comment", "rule") for block in blocks)
        return is_empty and heading_role(node.title) in ("log hint", "likely log")

    def _durable_children(self, node: Node, boundary: Boundary, *, under_rules: bool, under_listed: bool) -> None:
        was_a_log = heading_role(node.title) in SURE_LOG_ROLES
        for child in node.children:
            is_entry = was_a_log or (child.stamp.leads and heading_role(child.title) not in SURE_LOG_ROLES)
            if is_entry and child.key not in self.sought and not self._holds_sought(child):
                self._resume(boundary, child)
            else:
                parent = None if node.level == 1 else boundary
                self._section(child, node, under_rules=under_rules, under_listed=under_listed, parent=parent)

    def _log(self, boundary: Boundary) -> None:
        node, own = boundary.heading, self.own(boundary.heading)
        entries = classify.entry_headings(node, own, rotated=self._has_link(node.first, node.end))
        entries = [
            child
            for child in entries
            if self.marked.get(child.key) != "durable"
            and child.key not in self.sought
            and child.key not in self.disputed
            and (self.relatives[child.family] >= classify.RUN or not classify.is_dated_reference(child))
            and not self._holds_sought(child)
        ]
        self._note_as_entries(entries)
        boundary.drafts = [draft for draft in own if draft.stamp.found or not entries]
        self.boundaries.append(boundary)
        drafts = dict(zip(entries, heading_drafts(self.document, entries), strict=True))
        for child in node.children:
            if child in drafts:
                self._resume(boundary, child)
                self.boundaries[-1].drafts.append(drafts[child])
            else:
                self._section(child, node, under_rules=False, under_listed=False)

    def _resume(self, boundary: Boundary, at: Node) -> None:
        if self.boundaries[-1].heading is not boundary.heading:
            self.boundaries.append(Boundary(at, boundary.heading, boundary.marker, boundary.guess, boundary.marked))
