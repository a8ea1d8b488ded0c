"""Decides where each section of a note starts, and whether it is a log.

A marker decides; without one, the heading's name and what is under it give a guess. In doubt a section is durable.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, get_args

from vaultkeeper.language.headings import (
    DURABLE_ROLES,
    LOG_ROLES,
    SURE_LOG_ROLES,
    SURE_RULE_ROLES,
    Role,
    dates_a_revision,
    heading_role,
    is_calendar,
    is_open_work,
)
from vaultkeeper.language.stamps import Stamp, around_date, is_template, read_stamp
from vaultkeeper.language.words import count_words
from vaultkeeper.markdown.blocks import Document
from vaultkeeper.markdown.frontmatter import Markers, marker_key
from vaultkeeper.note.entries import TOP_OF_NOTE, Draft, Heading, heading_drafts, read_headings
from vaultkeeper.note.entry_blocks import has_archive_link
from vaultkeeper.note.model import DATED_HEADINGS, Kind


class Guess(NamedTuple):
    kind: Kind
    reason: str
    marked: bool = False  # a marker says so


_RUN = 3  # this many stamped entries are a pattern
_MANY = 5
_LONG_LIST = 8
_FEW_WORDS = 3
_ITEMS_READ = 30
_DATED = marker_key(DATED_HEADINGS)
_LISTED = {kind: Guess(kind, f"listed in {kind}_sections", marked=True) for kind in get_args(Kind)}
_DISPUTED = Guess("durable", "another heading of this name is durable")
_UNDER_LISTED = Guess("durable", "it stands under a section listed in durable_sections")
_ONE_OF_THE_DATED = Guess("rolling", "one of the dated or numbered headings")
_UNPROVEN = Guess("durable", "it is named like a log, but its items have no dates and report nothing")
_UNDECIDED = Guess("durable", "it is empty, and may become a log")


@dataclass(slots=True)
class Boundary:
    """The start of a section, which runs to the next boundary."""

    at: Heading
    heading: Heading  # differs from `at` where a section resumes after a subsection
    marker: str
    guess: Guess
    drafts: list[Draft] = field(default_factory=list)
    strays: int = 0


class _Above(NamedTuple):
    """What stands above a heading."""

    heading: Heading | None = None
    has_rules: bool = False  # a heading that names rules
    is_listed: bool = False  # a section that is listed in durable_sections
    section: Boundary | None = None  # the durable one of which it is part, unless there is a reason to split it out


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


def same_label(nodes: Sequence[Heading]) -> list[Heading]:
    """The largest group of headings with the same few words before their date, as in "Standup 2026-03-04"."""
    groups: dict[str, list[Heading]] = {}
    for node in nodes:
        label = node.label
        is_label = 0 < count_words(label) <= _FEW_WORDS and heading_role(label) not in (*DURABLE_ROLES, "reference")
        if is_label and not node.is_standing:
            groups.setdefault(label.casefold(), []).append(node)
    return max(groups.values(), key=len, default=[])


class _Walk:
    def __init__(self, document: Document, markers: Markers) -> None:
        self.root = read_headings(document)
        self.marked: dict[str, Kind] = {marker_key(name): "rolling" for name in markers.rolling or ()}
        self.marked.update({marker_key(name): "durable" for name in markers.durable or ()})
        self.marked.pop("", None)
        self.relatives = Counter(node.family for node in self.root.descendants() if node.family)
        self.sought: set[str] = set()
        self.disputed: set[str] = set()
        self.families_with_entries: set[str] = set()

    def run(self) -> None:
        self.boundaries: list[Boundary] = []
        self.guessed: dict[Kind, set[str]] = {"durable": set(), "rolling": set()}
        root = self.root
        title = self._title()
        if root.start < (root.children[0].start if root.children else root.end):
            self._top(root)
        tops = root.children
        under_rules = under_listed = False
        if title:
            self._top(title)
            tops = title.children + root.children[1:]
            under_rules = title.role in SURE_RULE_ROLES
            under_listed = title.key in self.sought and self.marked[title.key] == "durable"
        dated = self._dated_headings(tops, self._role_above(title, is_listed=under_listed))
        for node in tops:
            if node in dated:
                self.boundaries.append(dated[node])
            else:
                self._section(node, _Above(None, under_rules, under_listed and node.level > 1))

    def _title(self) -> Heading | None:
        tops = self.root.children
        if not tops or tops[0].level != 1:
            return None
        first = tops[0]
        if _is_entry_heading(first, "none", in_run=_DATED in self.marked):
            has_entries = any(_is_entry_heading(child, "none") for child in first.children)
            is_last_entry = _DATED in self.marked and (not has_entries or has_archive_link(self.root.own))
            is_title = len(tops) == 1 and not is_last_entry
        else:
            above_entries = any(_is_entry_heading(node, "none") for node in tops[1:])
            is_title = len(tops) == 1 or bool(first.children) or above_entries
        return first if is_title else None

    def _decide(self, node: Heading, guess: Guess) -> Guess:
        if kind := self.marked.get(node.key):
            return _LISTED[kind]
        if not node.key:
            return Guess("durable", "it has no name")
        if node.key in self.disputed and guess.kind == "rolling":
            guess = _DISPUTED
        self.guessed[guess.kind].add(node.key)
        return guess

    def _top(self, node: Heading) -> None:
        """The title's block, or the text before it. Neither has a marker unless it needs one."""
        guess = _guess_top(node, alone=not node.children and node.end == self.root.end)
        has_list = any(draft.style != "prose" for draft in node.drafts)
        if guess.kind == "rolling" or node.key in self.sought or (has_list and self.marked.get(node.key) != "durable"):
            guess = self._decide(node, guess)
        boundary = Boundary(node, node, node.title or TOP_OF_NOTE, guess)
        self.boundaries.append(boundary)
        if guess.kind == "rolling":
            boundary.drafts = node.drafts
            return
        boundary.strays = _count_strays(node, ())
        if not guess.marked and guess is not _DISPUTED:
            boundary.marker = ""

    def _role_above(self, title: Heading | None, *, is_listed: bool) -> Role:
        """What the note's title says of the dated headings under it."""
        role = title.role if title else "none"
        if is_listed or role in SURE_RULE_ROLES:
            return "none" if _DATED in self.marked else "rules"
        if role in DURABLE_ROLES:
            return "none"  # "Handover notes" or "About Luna" may well hold a log
        return role

    def _dated_headings(self, tops: list[Heading], role: Role) -> dict[Heading, Boundary]:
        kind = self.marked.get(_DATED)
        listed = {node for node in self._unmarked(tops) if self._kind_of_family(node) == "rolling"}
        candidates = [node for node in tops if node.stamp.found and not self._is_no_entry(node)]
        alike = [node for node in candidates if _is_entry_heading(node, role)]
        if kind or len(alike) >= _RUN:
            alike = [node for node in candidates if _is_entry_heading(node, role, in_run=True)]
        nodes = self._unmarked(alike)
        if listed:
            nodes = sorted({*nodes, *listed}, key=lambda node: node.start)
        elif role not in DURABLE_ROLES:
            run = same_label(self._unmarked(candidates))
            # Rotation shortens a run, and what is left of it must not turn into sections.
            if len(run) >= _RUN or (kind and len(run) > bool(nodes)):
                alike = nodes = sorted({*nodes, *run}, key=lambda node: node.start)
        if not (kind or listed) and len(alike) < 2 and not any(_is_log_alone(node, role) for node in nodes):
            return {}
        self._note_as_entries(nodes)
        boundaries = {}
        for node, draft in heading_drafts(nodes).items():
            guess = _LISTED.get(kind, _ONE_OF_THE_DATED)
            if node in listed and kind != "durable":
                guess = _LISTED["rolling"]
            boundaries[node] = Boundary(node, node, DATED_HEADINGS, guess)
            if guess.kind == "rolling":
                boundaries[node].drafts.append(draft)
        return boundaries

    def _kind_of_family(self, node: Heading) -> Kind | None:
        return self.marked.get(marker_key(node.family))

    def _is_no_entry(self, node: Heading) -> bool:
        if self._kind_of_family(node) == "durable":
            return True
        return self.relatives[node.family] < _RUN and (_holds_a_log(node) or node.is_dated_reference)

    def _unmarked(self, nodes: list[Heading]) -> list[Heading]:
        settled = self.marked.keys() | self.disputed
        return [node for node in nodes if node.key not in settled and not self._is_sought(node)]

    def _note_as_entries(self, nodes: list[Heading]) -> None:
        self.guessed["rolling"].update(node.key for node in nodes if not node.stamp.leads)
        self.families_with_entries.update(node.family for node in nodes)

    def _is_sought(self, node: Heading) -> bool:
        """It, or a heading under it."""
        return bool(self.sought) and (node.key in self.sought or any(map(self._is_sought, node.children)))

    def _section(self, node: Heading, above: _Above) -> None:
        guess = _guess_section(node, above)
        is_marked = node.key in self.marked
        if guess.kind == "rolling" and not is_marked:
            if not _may_be_entries(node):
                guess = _UNPROVEN
            elif above.is_listed:
                guess = _UNDER_LISTED
        held_back = guess is _UNDER_LISTED
        parent = above.section if node.key not in self.sought else None
        # The marker of a log called "History" is not meant for a "History" among the rules.
        borrows_marker = parent and above.has_rules and is_marked
        marker = node.title
        if not is_marked and self._kind_of_family(node) == "durable":
            marker = node.family
            guess = _LISTED["durable"]
        elif guess.kind == "rolling" or not borrows_marker:
            guess = self._decide(node, guess)
            if guess.kind == "durable" and not guess.marked and self._has_durable_family(node):
                marker = node.family
        boundary = Boundary(node, node, "" if guess is _UNPROVEN else marker, guess)
        if guess.kind == "durable" and not guess.marked and _awaits_entries(node):
            boundary = Boundary(node, node, "", _UNDECIDED)
        if guess.kind == "rolling":
            self._log(boundary)
            return
        if parent:
            self._resume(parent, node)
            boundary = parent
        else:
            self.boundaries.append(boundary)
        self.boundaries[-1].strays += _count_strays(node, node.children, held_back=held_back)
        has_rules = above.has_rules or node.role in SURE_RULE_ROLES
        inside = _Above(node, has_rules, above.is_listed or guess.marked, boundary if node.level > 1 else None)
        for child in node.children:
            is_entry = node.role in SURE_LOG_ROLES or (child.stamp.leads and child.role not in SURE_LOG_ROLES)
            if is_entry and not self._is_sought(child):
                self._resume(boundary, child)
            else:
                self._section(child, inside)

    def _has_durable_family(self, node: Heading) -> bool:
        """A marker for "YYYY-MM-DD" alone, or for a family that has entries, would stop a log."""
        is_named = node.family.strip("YMD-[]()*_ ") != ""
        return is_named and self.relatives[node.family] > 1 and node.family not in self.families_with_entries

    def _log(self, boundary: Boundary) -> None:
        node = boundary.heading
        entries = [child for child in _entry_headings(node) if self._may_leave(child)]
        self._note_as_entries(entries)
        boundary.drafts = [draft for draft in node.drafts if draft.stamp.found or not entries]
        self.boundaries.append(boundary)
        drafts = heading_drafts(entries)
        for child in node.children:
            if child in drafts:
                self._resume(boundary, child)
                self.boundaries[-1].drafts.append(drafts[child])
            else:
                self._section(child, _Above(node))

    def _may_leave(self, node: Heading) -> bool:
        if self.marked.get(node.key) == "durable" or node.key in self.disputed or self._is_sought(node):
            return False
        return self.relatives[node.family] >= _RUN or not node.is_dated_reference

    def _resume(self, boundary: Boundary, at: Heading) -> None:
        if self.boundaries[-1].heading is not boundary.heading:
            self.boundaries.append(Boundary(at, boundary.heading, boundary.marker, boundary.guess))


def _guess_section(node: Heading, above: _Above) -> Guess:
    parent = above.heading
    role = node.role
    own = node.drafts
    if role in DURABLE_ROLES:
        return Guess("durable", "its name says that it lasts")
    stamped = _is_stamped([child.stamp for child in node.children]) or _is_stamped([draft.stamp for draft in own])
    is_empty = not own and not node.children
    looks_the_part = stamped or is_empty or sum(draft.style != "prose" for draft in own) >= _LONG_LIST
    is_subsection = parent and parent.level > 1
    # Under "Features", an "Activity log" may be a feature.
    in_topic = parent and is_subsection and parent.role in (*DURABLE_ROLES, "reference")
    if role == "log" and (looks_the_part or not in_topic):
        return Guess("rolling", "named like a log")
    if above.has_rules:
        return Guess("durable", "it stands under rules or rulings")
    if role == "likely log" and (stamped or (looks_the_part and not parent and not node.children and node.is_bare)):
        return Guess("rolling", "named like a log")
    # A few dated lines in a subsection are more often a detail of its topic.
    too_early = is_subsection and len(own) + len(node.children) < _MANY
    if role == "log hint" and stamped and not too_early and (not node.stamp.date or _holds_dated_run(node)):
        return Guess("rolling", "its name hints at a log, and its entries are dated or numbered")
    if role != "reference":
        dated = [child for child in node.children if _is_entry_heading(child, "none")] or same_label(node.children)
        if len(dated) >= max(_RUN, len(node.children) / 2):
            return Guess("rolling", "a run of dated or numbered headings")
        if _mostly([draft.stamp.session for draft in own], _RUN):
            return Guess("rolling", "a run of numbered sessions")
    return Guess("durable", "nothing shows that it is a log")


def _awaits_entries(node: Heading) -> bool:
    """A marker is for good, and an empty "Progress" has yet to show what it holds."""
    return node.role in ("log hint", "likely log") and all(block.kind in ("comment", "rule") for block in node.below)


def _may_be_entries(node: Heading) -> bool:
    """A name is not enough: "Changelog" may head the rules for keeping one."""
    first = node.drafts[:_ITEMS_READ] or [*heading_drafts(node.children[:_ITEMS_READ]).values()]
    if len(first) < 2 or has_archive_link(node.own):
        return True
    stamps = [each.stamp for each in node.drafts or first]
    if any(stamp.found or stamp.serial or stamp.month for stamp in stamps) or _holds_dated_run(node):
        return True
    from vaultkeeper.language.rules import reads_as_log

    return reads_as_log([node.block.note[draft.start : draft.end] for draft in first])


def _guess_top(node: Heading, *, alone: bool) -> Guess:
    """For the text under a note's title, or before its first heading. `alone` means that no heading follows."""
    role = node.role
    leading = [draft.stamp.leads for draft in node.drafts]
    if alone and role in SURE_LOG_ROLES:
        return _guess_section(node, _Above())
    if role in LOG_ROLES and _mostly(leading, 1 if alone else _RUN):
        return Guess("rolling", "named like a log, with dated or numbered entries")
    if role in ("none", "likely rules") and alone and _mostly(leading, _RUN):
        return Guess("rolling", "the whole note is a run of dated or numbered entries")
    return Guess("durable", "the note's title" if node.level else "text before the first heading")


def _is_entry_heading(node: Heading, parent: Role, *, in_run: bool = False) -> bool:
    """Whether a heading is an entry by its own looks, under a parent with such a name."""
    stamp = node.stamp
    in_log = parent in SURE_LOG_ROLES
    if not stamp.found or parent in DURABLE_ROLES:
        return False
    if stamp.leads or ((in_run or in_log) and _follows_log_word(node)):
        if stamp.session or in_log:
            return (stamp.session and in_log) or not _only_names_what_lasts(node)
        if not stamp.date or node.role not in DURABLE_ROLES:
            return bool(stamp.date)
        # Among its like, "2026-03-04 Fixed the open redirect" is no list of open work.
        return in_run and node.role not in SURE_RULE_ROLES and not _only_names_what_lasts(node)
    if node.is_standing:
        return False
    return in_log or (node.has_day and (parent == "log hint" or node.role in LOG_ROLES))


def _entry_headings(log: Heading) -> list[Heading]:
    """The subheadings of a log that are its entries. The others are sections in their own right."""
    children = [child for child in log.children if child.stamp.date or not is_template(child.title)]
    stamped = [child for child in children if _is_entry_heading(child, "log")]
    # A rotation changes the share of stamped entries, which must not turn the remaining ones into sections.
    is_mostly_stamped = 2 * len(stamped) >= len(children) and not has_archive_link(log.below)
    if is_mostly_stamped or any(draft.style != "prose" for draft in log.drafts):
        return stamped
    return [child for child in children if _is_entry_heading(child, "log") or not child.is_standing]


def _is_log_alone(node: Heading, parent: Role) -> bool:
    """Whether one dated heading is enough to start a log: it is little but a date, or something names a log."""
    if node.level == 1 and node.children and not node.stamp.leads:
        return False
    if parent in SURE_LOG_ROLES or (parent == "log hint" and node.stamp.leads):
        return True
    return node.stamp.session or sum(map(str.isalpha, node.title)) < 4 or node.role in LOG_ROLES


def _holds_a_log(node: Heading) -> bool:
    """As "Session log (since 2026-01-01)" does, which is no entry for all its date."""
    if node.stamp.leads or node.role not in SURE_LOG_ROLES:
        return False
    return not read_stamp(node.title, heading=True).found or _holds_dated_run(node)


def _holds_dated_run(node: Heading) -> bool:
    return _mostly([child.stamp.leads for child in node.children]) or _mostly(
        [draft.stamp.leads for draft in node.drafts]
    )


def _count_strays(node: Heading, children: Sequence[Heading], *, held_back: bool = False) -> int:
    """Entries that look as if they were meant for a log. A list of rulings that is dated throughout has none."""
    if node.role == "log" and not held_back:
        return 0
    stamps = [draft.stamp for draft in node.drafts] + [child.stamp for child in children]
    strays = [stamp for stamp in stamps if stamp.leads and (stamp.date or stamp.session)]
    dated_by_nature = node.role in SURE_RULE_ROLES or is_calendar(node.title)
    if dated_by_nature and node.is_bare and strays and stamps[0].found:
        strays = [stamp for stamp in strays if stamp.session]
    return len(strays) if len(strays) >= _MANY else 0


def _follows_log_word(node: Heading) -> bool:
    """As the date in "Update 2026-03-04: new importer" does."""
    label = node.label
    is_plain = count_words(label) == 1 and "(" not in label and not dates_a_revision(label)
    return is_plain and heading_role(label) in LOG_ROLES


def _only_names_what_lasts(node: Heading) -> bool:
    """As "2026-03-04 Decisions" and "Session 4: next steps" do."""
    if not (node.role in SURE_RULE_ROLES or is_open_work(node.title)):
        return False
    return count_words(" ".join(around_date(node.title))) - node.stamp.session <= _FEW_WORDS


def _is_stamped(stamps: Sequence[Stamp]) -> bool:
    """One date that does not lead its line may be a mention."""
    return _mostly([stamp.found for stamp in stamps], 1 if any(stamp.leads for stamp in stamps) else 2)


def _mostly(flags: Sequence[bool], at_least: int = 1) -> bool:
    return sum(flags) >= at_least and 2 * sum(flags) >= len(flags)
