"""Compares a tracked file with its next version, and decides which of the text that went is a loss. Pure."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date

from vaultkeeper.features.damage.matching import Outcome, Wording, find_outcomes
from vaultkeeper.features.damage.tracking import (
    ENTRY_MARK,
    NO_OUTLINE,
    FileKind,
    Gone,
    Role,
    TrackedFile,
    sent_text,
    stray_properties,
)
from vaultkeeper.language.credentials import masked
from vaultkeeper.language.headings import RULE_ROLES, heading_role, names_the_present
from vaultkeeper.language.rules import Strength, rule_strength
from vaultkeeper.markdown.escape import LINK_LINE, POINTER_LINE
from vaultkeeper.markdown.text import body, text_lines
from vaultkeeper.note.budget import uncounted_spans
from vaultkeeper.note.model import Outline
from vaultkeeper.note.passages import Passage, key_of, read_passages, with_nested
from vaultkeeper.note.put_in import place_key
from vaultkeeper.note.rulings import rulings_in
from vaultkeeper.note.verify import wording
from vaultkeeper.wording import DAY

_EROSION_WINDOW = 30 * DAY
_COLLAPSED = 0.1  # of a file that is rewritten or compacted by design
_MOST_STRAY = 20
_MOST_EDITS = 50  # new entries of one date that an old one is compared with
_TASK = re.compile(r"\s*[-*+] \[.\] ")
_GAP = re.compile(rf"^({ENTRY_MARK}|)\r?\n\Z", re.MULTILINE)
_DREAMED = "Promoted From Short-Term Memory"  # OpenClaw adds such sections each night, and deletes the oldest


class Version:
    """One text of a file, as the passages that its agent is sent."""

    def __init__(self, text: str, kind: FileKind, outline: Outline = NO_OUTLINE) -> None:
        self.text = text
        self.kind = kind
        self.passages: dict[Wording, Passage] = {}
        self.sent: list[Wording] = []
        self.comments: list[Wording] = []
        self.entries: dict[Wording, date | None] = {}
        self._logs = {each.name for each in outline.sections if each.kind == "rolling"}
        self._read_passages(outline)
        self.by_key = {each.key: each for each in self.sent}
        self._in_entries: set[int] = set()  # the starts of their lines
        if kind.has_entries:
            for log in outline.logs:
                for entry in log.entries:
                    own = text[entry.start : entry.end]
                    self.entries[Wording(entry.start, own, key_of(own), log.title)] = entry.date
                    self._in_entries.update(_line_starts(own, entry.start))
        self.followed = [each for each in self.sent if not self.is_in_entry(each)]

    def is_in_entry(self, passage: Wording) -> bool:
        return passage.start in self._in_entries

    def follow_rulings_in_entries(self, known: Collection[str]) -> None:
        ruled = set()
        for entry in self.entries:
            if entry.key not in known:
                for ruling in rulings_in(entry.text):
                    ruled.update(_line_starts(ruling.text, entry.start + ruling.start))
        self.followed = [each for each in self.sent if each.start in ruled or not self.is_in_entry(each)]

    def places(self, other: "Version") -> dict[Wording, str]:
        """For each passage, the nearest above it that the other version has too."""
        places = {}
        last = ""
        for passage in self.sent:
            places[passage] = last
            if passage.key in other.by_key:
                last = passage.key
        return places

    def role(self, passage: Wording) -> Role:
        if _is_heading(passage):
            return "heading"
        if self.kind.has_entries and _DREAMED in passage.section and not self.is_in_entry(passage):
            return "entry"
        titles = self.passages[passage].headings
        nearest = "".join(titles[-1:])
        is_under_rules = heading_role(nearest) in RULE_ROLES
        is_passing = names_the_present(nearest) or passage.section in self._logs
        if self.is_in_entry(passage):
            is_ruling = True
        elif self.kind.is_regenerated:
            is_ruling = is_under_rules and bool(rulings_in(passage.text))
        elif _TASK.match(passage.text) or (is_passing and not is_under_rules):
            is_ruling = bool(rulings_in(passage.text))
        else:
            is_ruling = bool(rule_strength(passage.text, titles, at_least=Strength.OBLIGING))
        return "ruling" if is_ruling else "text"

    def gone(self, passage: Wording, role: Role, now: float) -> Gone:
        gone = Gone(passage.text, role, passage.section, now)
        if (shown := masked(passage.text, within=self.text)) != passage.text:
            return gone._replace(masked_text=shown)
        return gone

    def _read_passages(self, outline: Outline) -> None:
        starts = [section.start for section in outline.sections]
        names = ["", *(section.name for section in outline.sections)]
        stray = stray_properties(self.text)[:_MOST_STRAY]
        comments = [range(*span) for span in uncounted_spans(self.text) if self.kind.skips_comments]
        for passage in with_nested(read_passages(self.text)):
            text = passage.own_text
            key = key_of(text)
            if not key or LINK_LINE.match(text) or POINTER_LINE.match(text) or _is_within(passage.start, stray):
                continue
            if passage.level:
                key = f"# {key}"
            own = Wording(passage.start, text, key, names[bisect_right(starts, passage.start)])
            self.passages[own] = passage
            if _is_within(passage.start, comments):
                self.comments.append(own)
            else:
                self.sent.append(own)


def compare(
    past: TrackedFile,
    text: str,
    outline_of: Callable[[str], Outline],
    now: float,
    kind: FileKind,
    elsewhere: Iterable[str] = (),
    moved: Collection[str] = (),
) -> tuple[TrackedFile, list[Gone]]:
    """Gives the file as it is now, and what went just now and is worth no more than a notice.

    `elsewhere` has the agent's other layers: text that moved there is not lost, and nor are the `moved` lines.
    """
    old = Version(past.text, kind, outline_of(past.text))
    new = Version(text, kind, outline_of(text))
    sent = "\n".join([sent_text(text, kind), *moved])
    present = {*new.by_key, *_moved_keys([*old.sent, *past.gone], sent, moved)}
    for other in elsewhere:
        present.update(each.key for each in Version(other, FileKind()).sent if not _is_heading(each))
    back = []
    waiting = {}
    for number, each in enumerate(past.gone):
        if present.issuperset(keys_of(each.text)) or key_of(each.text) in present:
            back.append(each)
        else:
            waiting[Wording(-1 - number, each.text, key_of(each.text), each.section)] = each

    # The line that reversed a ruling is nothing to miss.
    known = present | {key_of(each.became) for each in past.losses}
    old.follow_rulings_in_entries(known)
    missing = [each for each in old.followed if each.key not in known and not _is_heading(each)]
    places = old.places(new) | new.places(old)
    # A new entry that merely speaks of the same thing is no successor, so it counts only in a vacated place.
    vacated = {places[each] for each in missing if old.is_in_entry(each)}
    earlier = {*old.by_key, *(key_of(each.text) for each in back)}
    added = [each for each in new.sent if each.key not in earlier and not _is_heading(each)]
    added = [each for each in added if not new.is_in_entry(each) or places[each] in vacated]
    kept = [each for each in new.followed if each.key in old.by_key and not _is_heading(each)]
    sought = [*missing, *(own for own, each in waiting.items() if each.role in ("ruling", "text"))]
    outcomes = find_outcomes(sought, added, kept, places, lambda text: rule_strength(text) >= Strength.OBLIGING)
    successors = {each: outcomes.get(each, Outcome(new.by_key.get(each.key))).successor for each in old.followed}

    is_collapsed = len(body(text)) < _COLLAPSED * len(body(past.text))
    gone = [each for own, each in waiting.items() if not outcomes.get(own, Outcome()).is_reworded]
    gone += [e for e in _gone_passages(old, new, outcomes, successors, now) if e.role != "heading" or is_collapsed]
    gone += [old.gone(each, "entry", now) for each in _dropped_entries(old, new, sent)]
    taken = {outcome.successor for outcome in outcomes.values()}
    gone = _made_up_for(gone, _sizes(each for each in added if each not in taken), now)
    left = _sizes(new.followed) + _sizes(each for each, to in successors.items() if to and to.section != each.section)
    is_lenient = kind.is_regenerated or kind.is_compacted or any(each.is_lost for each in back)
    gone = _with_losses(gone, left, now, kind, sections_may_go=is_lenient and not is_collapsed)

    # Whatever else went is copied to the archive too, so that no guess at its meaning can lose it.
    due = {line for each in gone if each.is_lost or each.role == "entry" for line in text_lines(each.text)}
    others = [each for each in _old_wordings(old, new, present, outcomes, now) if not each.is_among(due)]
    removed = [each for each in others if each.role == "ruling" or (each.role == "text" and not each.became)]
    others += [each for each in waiting.values() if each.is_lost and not each.is_among(due)]
    file = TrackedFile(past.path, text, [*gone, *(each.as_copy() for each in others)])
    if file.losses:
        is_newly_lost = not past.losses or (past.text.strip() and not text.strip())
        file = file._replace(whole=past.text if is_newly_lost else past.whole)
    return file, removed


def keys_of(lines: str) -> list[str]:
    return list(Version("\n" + lines, FileKind()).by_key) or [key_of(lines)]


def _moved_keys(passages: Iterable[Wording | Gone], sent: str, moved: Collection[str]) -> Iterator[str]:
    """Of the passages that lack no line but moved ones."""
    if not moved:
        return
    present = {*map(wording, text_lines(sent)), *moved}
    for passage in passages:
        lines = set(map(wording, text_lines(passage.text)))
        if lines <= present and not lines.isdisjoint(moved):
            yield key_of(passage.text)


def _gone_passages(
    old: Version,
    new: Version,
    outcomes: Mapping[Wording, Outcome],
    successors: Mapping[Wording, Wording | None],
    now: float,
) -> Iterator[Gone]:
    """Each with what `put_back` needs to find its place."""
    renamed = {}
    for each, successor in successors.items():
        parent = old.passages[each].parent
        if successor and parent and parent.level and f"# {parent.key}" not in new.by_key:
            renamed[parent] = new.passages[successor]
    shares = Counter(outcome.successor for outcome in outcomes.values())
    followers = _followers(old, successors)
    commented = " ".join(each.key for each in new.comments)
    previous = surviving = ""
    for each, successor in successors.items():
        if each in outcomes:
            has_gone = not outcomes[each].is_reworded and (not successor or old.role(each) == "ruling")
        else:
            has_gone = _is_heading(each) and not successor
        # A loader may weed its own log; the entry is archived.
        if not has_gone or (old.kind.is_compacted and not successor and old.is_in_entry(each)):
            if successor:
                previous = surviving = successor.key
            continue
        passage = old.passages[each]
        ancestors = renamed.get(passage.parent or passage, passage).ancestors()
        staying = [e for e in (*passage.nested, *passage.children) if key_of(e.own_text) in new.by_key]
        before = [place_key(e) for e in staying[:1]]
        for holder in (passage, *reversed(ancestors)):
            before += followers.get(holder, ())
        gap = _GAP.search(old.text, max(each.start - 3, 0), each.start)
        yield old.gone(each, old.role(each), now)._replace(
            heading=next((e.text for e in reversed(ancestors) if e.level), ""),
            under=[e.own_text for e in ancestors],
            above=(previous, surviving),
            before=before,
            gaps=(gap[1] or "\n" if gap else "",),
            is_attached=passage.is_nested or each.key in commented or bool(staying),
            # A successor that took in other passages too must stay when this one is put back.
            became=successor.text if successor and shares[successor] == 1 else "",
        )
        previous = each.key


def _followers(version: Version, successors: Mapping[Wording, Wording | None]) -> dict[Passage, tuple[str, str]]:
    """For each passage, the place keys of its next sibling, and of the next that is still there."""
    followers = {}
    later: dict[Passage | None, tuple[str, str]] = {}
    for own, passage in reversed(version.passages.items()):
        followers[passage] = later.get(passage.parent, ("", ""))
        key = place_key(passage)
        later[passage.parent] = (key, key if successors.get(own, own) else followers[passage][1])
    return followers


def _dropped_entries(old: Version, new: Version, sent: str) -> Iterator[Wording]:
    """Not those that were edited, which keeps their date, or only given another date."""
    lines = set(map(key_of, text_lines(sent)))
    keys = {each.key for each in new.entries}
    missing = [each for each in old.entries if each.key not in keys and _share_among(each, lines) < 1]
    keys = {each.key for each in old.entries}
    added: dict[date | None, list[Wording]] = defaultdict(list)
    for entry, day in new.entries.items():
        if entry.key not in keys:
            added[day].append(entry)
            if len(missing) == 1 and day and _undated(entry) == _undated(missing[0]):
                return
    for entry in missing:
        candidates = added[old.entries[entry]][:_MOST_EDITS]
        outcome = find_outcomes([entry], candidates, (), {}, bool)[entry]
        successor = outcome.successor
        if successor and (outcome.is_reworded or 2 * _share_among(entry, keys_of(successor.text)) >= 1):
            added[old.entries[entry]].remove(successor)
        else:
            yield entry


def _share_among(entry: Wording, keys: Collection[str]) -> float:
    own = list(map(key_of, text_lines(entry.text)))
    return (1 + sum(len(key) for key in own if key in keys)) / (1 + sum(map(len, own)))


def _undated(entry: Wording) -> list[str]:
    return [word for word in entry.key.split() if not word.isdigit()]


def _made_up_for(gone: Iterable[Gone], added: Counter[str], now: float) -> list[Gone]:
    """New text makes up for old in its section, the oldest first, but never for a ruling."""
    rest = []
    for each in gone:
        if each.role == "text" and 2 * added[each.section] >= len(each.text):
            added[each.section] -= len(each.text)
        elif each.role != "text" or each.is_lost or now - each.at <= _EROSION_WINDOW:
            rest.append(each)
    return rest


def _with_losses(
    gone: Sequence[Gone], left: Counter[str], now: float, kind: FileKind, *, sections_may_go: bool
) -> list[Gone]:
    """Every ruling is a loss, and all that went from a section that has less than half left."""
    missing = _sizes(each for each in gone if each.role in ("ruling", "text") and not each.became)
    judged = []
    for each in gone:
        is_halved = missing[each.section] > left[each.section] and (each.is_lost or not sections_may_go)
        if each.role in ("ruling", "heading") or (each.role == "text" and is_halved):
            judged.append(each._replace(lost_at=each.lost_at or now))
        elif each.role == "text" and kind.is_compacted:
            judged.append(each._replace(role="entry", lost_at=None))
        else:
            judged.append(each._replace(lost_at=None))
    if any(each.is_lost and each.role != "heading" for each in judged):
        return judged
    return [each for each in judged if each.role != "heading"]  # a heading is nothing to miss alone


def _old_wordings(
    old: Version, new: Version, present: Collection[str], outcomes: Mapping[Wording, Outcome], now: float
) -> Iterator[Gone]:
    """Each passage whose words the file does not have any more."""
    comments = {each.key for each in new.comments}
    for passage in (*old.followed, *(each for each in old.comments if each.key not in comments)):
        if _is_heading(passage) or passage.key in present:
            continue
        gone = old.gone(passage, old.role(passage), now)
        is_needless = old.kind.is_regenerated
        if successor := outcomes.get(passage, Outcome()).successor:
            gone = gone._replace(became=masked(successor.text, within=new.text))
            is_needless |= f" {passage.key} " in f" {successor.key} "  # it only grew
        if gone.role == "ruling" or not is_needless:
            yield gone


def _sizes(passages: Iterable[Wording | Gone]) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for each in passages:
        if isinstance(each, Gone) or not _is_heading(each):
            sizes[each.section] += len(each.text)
    return sizes


def _is_heading(passage: Wording) -> bool:
    return passage.key.startswith("# ")


def _is_within(position: int, spans: Iterable[range]) -> bool:
    return any(position in span for span in spans)


def _line_starts(text: str, start: int) -> list[int]:
    return [start + line.start() for line in re.finditer(r"(?m)^.", text)]
