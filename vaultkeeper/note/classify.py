"""Guesses from a heading's name and from what is under it whether it is a log. In doubt it is durable."""

from collections.abc import Sequence
from typing import NamedTuple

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
    is_topic,
    names_reference,
)
from vaultkeeper.language.stamps import Stamp, around_date, is_template
from vaultkeeper.language.words import count_words
from vaultkeeper.note.entries import Draft, Node
from vaultkeeper.note.model import Kind

RUN = 3  # this many stamped entries are a pattern
_MANY = 5
_LONG_LIST = 8
_FEW_WORDS = 3
_ITEMS_READ = 30


class Guess(NamedTuple):
    kind: Kind
    reason: str


def guess_section(node: Node, own: Sequence[Draft], *, parent: Node | None, under_rules: bool) -> Guess:
    """`own` are the entries before its first subheading. `under_rules` means that a heading above names rules."""
    role = heading_role(node.title)
    if role in DURABLE_ROLES:
        return Guess("durable", "its name says that it lasts")
    stamped = _is_stamped([child.stamp for child in node.children]) or _is_stamped([draft.stamp for draft in own])
    is_empty = not own and not node.children
    looks_the_part = stamped or is_empty or sum(draft.style != "prose" for draft in own) >= _LONG_LIST
    is_subsection = parent is not None and parent.level > 1
    # Under "Features", an "Activity log" may be a feature.
    in_topic = parent and is_subsection and heading_role(parent.title) in (*DURABLE_ROLES, "reference")
    if role == "log" and (looks_the_part or not in_topic):
        return Guess("rolling", "named like a log")
    if under_rules:
        return Guess("durable", "it stands under rules or rulings")
    if role == "likely log" and (
        stamped or (looks_the_part and not parent and not node.children and _is_bare(node, own))
    ):
        return Guess("rolling", "named like a log")
    # A few dated lines in a subsection are more often a detail of its topic.
    too_early = is_subsection and len(own) + len(node.children) < _MANY
    if role == "log hint" and stamped and not too_early and (not node.stamp.date or holds_dated_run(node, own)):
        return Guess("rolling", "its name hints at a log, and its entries are dated or numbered")
    if role != "reference":
        dated = [child for child in node.children if is_entry_heading(child, "none")] or same_label(node.children)
        if len(dated) >= max(RUN, len(node.children) / 2):
            return Guess("rolling", "a run of dated or numbered headings")
        if _mostly([draft.stamp.session for draft in own], RUN):
            return Guess("rolling", "a run of numbered sessions")
    return Guess("durable", "nothing shows that it is a log")


def holds_rules(text: str, own: Sequence[Draft]) -> bool:
    """As the rules for keeping a changelog do, under the heading "Changelog"."""
    first = own[:_ITEMS_READ]
    if len(first) < RUN or any(draft.stamp.found for draft in first):
        return False
    from vaultkeeper.language.rules import Strength, rule_strength

    return _mostly(
        [rule_strength(text[each.start : each.end]) >= Strength.OBLIGING for each in first], len(first) // 2 + 1
    )


def guess_top(node: Node, own: Sequence[Draft], *, alone: bool) -> Guess:
    """For the text under a note's title, or before its first heading. `alone` means that no heading follows."""
    role = heading_role(node.title)
    leading = [draft.stamp.leads for draft in own]
    if alone and role in SURE_LOG_ROLES:
        return guess_section(node, own, parent=None, under_rules=False)
    if role in LOG_ROLES and _mostly(leading, 1 if alone else RUN):
        return Guess("rolling", "named like a log, with dated or numbered entries")
    if role in ("none", "likely rules") and alone and _mostly(leading, RUN):
        return Guess("rolling", "the whole note is a run of dated or numbered entries")
    return Guess("durable", "the note's title" if node.level else "text before the first heading")


def is_entry_heading(node: Node, parent: Role, *, in_run: bool = False) -> bool:
    """Whether a heading is an entry by its own looks, under a parent with such a name."""
    stamp, title, in_log = node.stamp, node.title, parent in SURE_LOG_ROLES
    if not stamp.found or parent in DURABLE_ROLES:
        return False
    if stamp.leads or ((in_run or in_log) and _follows_log_word(node)):
        if stamp.session or in_log:
            return (stamp.session and in_log) or not _only_names_what_lasts(node)
        if not stamp.date or heading_role(title) not in DURABLE_ROLES:
            return bool(stamp.date)
        # Among its like, "2026-03-04 Fixed the open redirect" is no list of open work.
        return in_run and heading_role(title) not in SURE_RULE_ROLES and not _only_names_what_lasts(node)
    if _is_standing(node):
        return False
    return in_log or (_has_day(stamp) and (parent == "log hint" or heading_role(title) in LOG_ROLES))


def is_dated_reference(node: Node) -> bool:
    """As "2026-03-04 Wiring reference" is, whatever stands around it."""
    return (
        bool(node.family) and not node.stamp.session and names_reference(" ".join(around_date(node.title)).lstrip(" :"))
    )


def same_label(nodes: Sequence[Node]) -> list[Node]:
    """The largest group of headings with the same few words before their date, as in "Standup 2026-03-04"."""
    groups: dict[str, list[Node]] = {}
    for node in nodes:
        label = around_date(node.title)[0] if _has_day(node.stamp) else ""
        if 0 < count_words(label) <= _FEW_WORDS and heading_role(label) not in (*DURABLE_ROLES, "reference"):
            groups.setdefault(label.casefold(), []).append(node)
    return max(([node for node in group if not _is_standing(node)] for group in groups.values()), key=len, default=[])


def entry_headings(log: Node, own: Sequence[Draft], *, rotated: bool) -> list[Node]:
    """The subheadings of a log that are its entries. The others are sections in their own right."""
    children = [child for child in log.children if child.stamp.date or not is_template(child.title)]
    stamped = [child for child in children if is_entry_heading(child, "log")]
    # A rotation changes the share of stamped entries, which must not turn the remaining ones into sections.
    if any(draft.style != "prose" for draft in own) or (not rotated and 2 * len(stamped) >= len(children)):
        return stamped
    return sorted({*stamped, *(child for child in children if not _is_standing(child))}, key=lambda node: node.start)


def is_log_alone(node: Node, parent: Role) -> bool:
    """Whether one dated heading is enough to start a log: it is little but a date, or something names a log."""
    if node.level == 1 and node.children and not node.stamp.leads:
        return False
    if parent in SURE_LOG_ROLES or (parent == "log hint" and node.stamp.leads):
        return True
    return node.stamp.session or sum(map(str.isalpha, node.title)) < 4 or heading_role(node.title) in LOG_ROLES


def holds_dated_run(node: Node, own: Sequence[Draft]) -> bool:
    return _mostly([child.stamp.leads for child in node.children]) or _mostly([draft.stamp.leads for draft in own])


def count_strays(node: Node, own: Sequence[Draft], children: Sequence[Node], *, held_back: bool = False) -> int:
    """Entries that look as if they were meant for a log. A list of rulings that is dated throughout has none."""
    if heading_role(node.title) == "log" and not held_back:
        return 0
    stamps = [draft.stamp for draft in own] + [child.stamp for child in children]
    strays = [stamp for stamp in stamps if stamp.leads and (stamp.date or stamp.session)]
    if len(strays) < _MANY:
        return 0
    dated_by_nature = heading_role(node.title) in SURE_RULE_ROLES or is_calendar(node.title)
    if dated_by_nature and stamps[0].found and (own or node.first == node.own_end):
        strays = [stamp for stamp in strays if stamp.session]
    return len(strays) if len(strays) >= _MANY else 0


def _follows_log_word(node: Node) -> bool:
    """As the date in "Update 2026-03-04: new importer" does."""
    label = around_date(node.title)[0] if _has_day(node.stamp) else ""
    is_plain = count_words(label) == 1 and "(" not in label and not dates_a_revision(label)
    return is_plain and heading_role(label) in LOG_ROLES


def _only_names_what_lasts(node: Node) -> bool:
    """As "2026-03-04 Decisions" and "Session 4: next steps" do."""
    if not (heading_role(node.title) in SURE_RULE_ROLES or is_open_work(node.title)):
        return False
    return count_words(" ".join(around_date(node.title))) - node.stamp.session <= _FEW_WORDS


def _is_standing(node: Node) -> bool:
    title = node.title
    return heading_role(title) in DURABLE_ROLES or is_topic(title) or (node.stamp.found and dates_a_revision(title))


def _is_bare(node: Node, own: Sequence[Draft]) -> bool:
    """It holds a list or nothing, and no description."""
    return bool(own) or node.first == node.own_end


def _has_day(stamp: Stamp) -> bool:
    return stamp.date is not None and stamp.date.day > 0


def _is_stamped(stamps: Sequence[Stamp]) -> bool:
    """One date that does not lead its line may be a mention."""
    return _mostly([stamp.found for stamp in stamps], 1 if any(stamp.leads for stamp in stamps) else 2)


def _mostly(flags: Sequence[bool], at_least: int = 1) -> bool:
    return sum(flags) >= at_least and 2 * sum(flags) >= len(flags)
