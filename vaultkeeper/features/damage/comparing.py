"""Compares a tracked file with its next version, and decides which of the text that went is a loss."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from vaultkeeper.features.damage.loss import Comparison, Gone, Role, TrackedFile, sent_text
from vaultkeeper.features.damage.matching import LogEntry, Match, dropped_entries, find_matches, read_entries
from vaultkeeper.features.damage.passages import ENTRY_MARK, Passage, key_of, read_passages, sent_passages
from vaultkeeper.language.credentials import masked
from vaultkeeper.language.headings import (
    RULE_ROLES,
    heading_role,
    names_the_present,
)
from vaultkeeper.language.rules import Strength, rule_strength
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.text import text_lines
from vaultkeeper.note.model import Outline
from vaultkeeper.note.rulings import rulings_in
from vaultkeeper.note.verify import wording
from vaultkeeper.wording import DAY

_EROSION_WINDOW = 30 * DAY
_COLLAPSED = 0.1  # of a file that is rewritten or compacted by design
_MARK_LINES = (f"{ENTRY_MARK}\n", f"{ENTRY_MARK}\r\n")
_TASK = re.compile(r"\s*[-*+] \[.\] ")
_DREAMED = "Promoted From Short-Term Memory"  # OpenClaw adds such sections each night, and deletes the oldest


class FileKind(NamedTuple):
    """How a file is written, which decides what may vanish from it."""

    has_entries: bool = False  # its logs go to the archive
    is_compacted: bool = False  # its loader weeds it
    is_regenerated: bool = False  # a job writes it afresh
    skips_comments: bool = False  # its loader does not send them


def compare(
    past: TrackedFile,
    text: str,
    outline_of: Callable[[str], Outline],
    now: float,
    file_kind: FileKind,
    elsewhere: Iterable[str] = (),
    moved: Collection[str] = (),
) -> Comparison:
    """`elsewhere` has the agent's other layers: text that moved there is not lost, and nor are the `moved` lines."""
    old, new = (_Version(each, outline_of(each), file_kind) for each in (past.text, text))
    # Any two files may share a heading, such as "Rules".
    present = new.keys | {each.key for other in elsewhere for each in read_passages(other) if not each.is_heading}
    sent = sent_text(text, file_kind.skips_comments)
    if moved:
        sent += "".join(f"\n{line}" for line in moved)
        present.update(_with_moved_lines([*old.passages, *past.gone], sent, moved))
    is_back = [each for each in past.gone if _is_present(each, present)]
    waiting = {_as_passage(each, n): each for n, each in enumerate(past.gone) if not _is_present(each, present)}
    # The line that reversed a ruling is nothing to miss.
    known = present | {key_of(each.became) for each in past.losses}
    old.follow_rulings_in_entries(known)
    missing = [each for each in old.followed if each.key not in known and not each.is_heading]
    places = old.places(new.keys) | new.places(old.keys)
    vacated = {places[each] for each in missing if each.start in old.in_entries}
    returned = {key_of(each.text) for each in is_back}
    added = [each for each in new.passages if each.key not in old.keys and each.key not in returned]
    # A new entry that merely speaks of the same thing is no successor.
    added = [each for each in added if each.start not in new.in_entries or places[each] in vacated]
    matches = find_matches(
        [*missing, *(passage for passage, each in waiting.items() if each.role in ("ruling", "text"))],
        [each for each in added if not each.is_heading],
        [each for each in new.followed if each.key in old.keys and not each.is_heading],
        places,
        lambda text: rule_strength(text) >= Strength.OBLIGING,
    )
    earlier = [each for passage, each in waiting.items() if not _is_reworded(matches.get(passage, Match()))]
    fresh = [*_gone_passages(old, new, matches, now)]
    fresh += [Gone(each.text, "entry", each.log, now) for each in dropped_entries(old.entries, new.entries, sent)]
    fresh = [_with_masked_text(each, past.text) for each in fresh if each.text.strip()]

    successors = {match.successor for match in matches.values()}
    gone = _made_up_for([*earlier, *fresh], _sizes(each for each in added if each not in successors), now)
    is_collapsed = len(text) - body_start(text) < _COLLAPSED * (len(past.text) - body_start(past.text))
    is_lenient = file_kind.is_regenerated or file_kind.is_compacted or any(each.lost_at is not None for each in is_back)
    left = _sizes(new.followed) + _sizes(_moved(old, new, matches))
    gone = _with_losses(gone, left, now, sections_may_go=is_lenient and not is_collapsed, all_is_lost=is_collapsed)
    if file_kind.is_compacted:
        gone = [each._replace(role="entry") if each.role == "text" and each.lost_at is None else each for each in gone]
    gone = _with_needed_headings(gone)

    # Whatever else went is copied to the archive, so that no guess at its meaning can lose it.
    kept = {line for each in gone if each.lost_at is not None or each.role == "entry" for line in text_lines(each.text)}
    others = [
        each for each in _old_wordings(old, new, present, matches, now) if not kept.issuperset(text_lines(each.text))
    ]
    removed = [each for each in others if each.role == "ruling" or (each.role == "text" and not each.became)]
    others += [
        each for each in waiting.values() if each.lost_at is not None and not kept.issuperset(text_lines(each.text))
    ]
    gone += [each._replace(role="copy", lost_at=None) for each in others if each.role != "heading"]
    file = TrackedFile(past.path, text, gone)
    if file.losses:
        is_newly_lost = not past.losses or (past.text.strip() and not text.strip())
        file = file._replace(whole=past.text if is_newly_lost else past.whole)
    return Comparison(file, removed)


def _with_moved_lines(passages: Iterable[Passage | Gone], present: str, moved: Collection[str]) -> Iterator[str]:
    """The keys of those that lack no other line."""
    present_lines = {*map(wording, text_lines(present)), *moved}
    for passage in passages:
        lines = set(map(wording, text_lines(passage.text)))
        if lines <= present_lines and not lines.isdisjoint(moved):
            yield key_of(passage.text)


def _old_wordings(
    old: "_Version", new: "_Version", present: Collection[str], matches: dict[Passage, Match], now: float
) -> Iterator[Gone]:
    """Each passage whose words the file does not have any more."""
    comments = {each.key for each in new.comments}
    for passage in (*old.followed, *(each for each in old.comments if each.key not in comments)):
        if passage.is_heading or passage.key in present:
            continue
        role, successor = old.role(passage), matches.get(passage, Match()).successor
        only_grew = successor is not None and f" {passage.key} " in f" {successor.key} "
        if role == "ruling" or not (only_grew or old.file_kind.is_regenerated):
            became = masked(successor.text, within=new.text) if successor else ""
            yield _with_masked_text(Gone(passage.text, role, passage.section, now, became=became), old.text)


def _with_masked_text(gone: Gone, whole: str) -> Gone:
    shown = masked(gone.text, within=whole)
    return gone if shown == gone.text else gone._replace(masked_text=shown)


class _Version:
    def __init__(self, text: str, outline: Outline, file_kind: FileKind) -> None:
        self.text, self.file_kind = text, file_kind
        passages = read_passages(text, outline)
        self.passages = sent_passages(text, passages) if file_kind.skips_comments else passages
        self.comments = sorted({*passages} - {*self.passages})
        self.keys = {each.key for each in self.passages}
        self.logs = {section.name for section in outline.sections if section.kind == "rolling"}
        self.entries: list[LogEntry] = read_entries(text, outline) if file_kind.has_entries else []
        self.in_entries = {each.start + offset for each in self.entries for offset in _line_starts(each.text)}
        self.followed = [each for each in self.passages if each.start not in self.in_entries]

    def follow_rulings_in_entries(self, known: Collection[str]) -> None:
        starts = sorted(each.start for each in self.passages if each.key not in known)
        changed = (e for e in self.entries if bisect_left(starts, e.start) < bisect_left(starts, e.start + len(e.text)))
        ruled = {e.start + r.start + n for e in changed for r in rulings_in(e.text) for n in _line_starts(r.text)}
        self.followed = [each for each in self.passages if each.start in ruled or each.start not in self.in_entries]

    def places(self, others: Collection[str]) -> dict[Passage, str]:
        """For each passage, the nearest above it that the other version has too."""
        places, last = {}, ""
        for passage in self.passages:
            places[passage] = last
            last = passage.key if passage.key in others else last
        return places

    def role(self, passage: Passage) -> Role:
        if passage.is_heading:
            return "heading"
        if passage.start in self.in_entries:
            return "ruling"
        if self.file_kind.has_entries and _DREAMED in passage.section:
            return "entry"
        nearest = passage.titles[-1] if passage.titles else ""
        if self.file_kind.is_regenerated:
            return "ruling" if heading_role(nearest) in RULE_ROLES and rulings_in(passage.text) else "text"
        is_passing = names_the_present(nearest) or passage.section in self.logs
        if _TASK.match(passage.text) or (is_passing and heading_role(nearest) not in RULE_ROLES):
            return "ruling" if rulings_in(passage.text) else "text"
        return "ruling" if rule_strength(passage.text, passage.titles, at_least=Strength.OBLIGING) else "text"


def _gone_passages(old: _Version, new: _Version, matches: dict[Passage, Match], now: float) -> Iterator[Gone]:
    by_key = {each.key: each for each in new.passages}
    successors = {each: matches[each].successor if each in matches else by_key.get(each.key) for each in old.followed}
    renamed = {
        each.heading: successor.heading for each, successor in successors.items() if successor and not each.is_heading
    }
    headings = {each.text: each for each in new.passages if each.is_heading and each.key not in old.keys}
    shares = Counter(match.successor for match in matches.values())
    previous = surviving = ""
    for passage in old.followed:
        successor, match = successors[passage], matches.get(passage)
        if passage.is_heading:
            successor = successor or headings.get(renamed.get(passage.text, ""))
        role = (
            old.role(passage) if (passage.is_heading and not successor) or (match and not _is_reworded(match)) else None
        )
        # A loader may weed its own log; the entry is archived.
        is_weeded = old.file_kind.is_compacted and successor is None and passage.start in old.in_entries
        if role and (successor is None or role == "ruling") and not is_weeded:
            # A successor that took in other passages too must stay when this one is put back.
            became = successor.text if successor and shares[successor] == 1 else ""
            gaps = _blank_lines(old.text, passage)
            yield Gone(passage.text, role, passage.section, now, passage.heading, (previous, surviving), gaps, became)
            previous = passage.key
        elif successor:
            previous = surviving = successor.key


def _made_up_for(gone: Iterable[Gone], added: Counter[str], now: float) -> list[Gone]:
    """New text makes up for old in its section, the oldest first, but never for a ruling."""
    rest = []
    for each in gone:
        if each.role == "text" and 2 * added[each.section] >= len(each.text):
            added[each.section] -= len(each.text)
            rest += [] if each.lost_at is None else [each._replace(role="entry", lost_at=None)]
        elif each.role != "text" or each.lost_at is not None or now - each.at <= _EROSION_WINDOW:
            rest.append(each)
    return rest


def _with_losses(
    gone: Sequence[Gone], left: Counter[str], now: float, *, sections_may_go: bool, all_is_lost: bool
) -> list[Gone]:
    """Every ruling is a loss, and all that went from a section that has less than half left."""
    missing: Counter[str] = Counter()
    for each in gone:
        missing[each.section] += len(each.text) if each.role in ("ruling", "text") and not each.became else 0

    def is_lost(each: Gone) -> bool:
        if each.role == "heading":
            return each.lost_at is not None or all_is_lost
        is_halved = missing[each.section] > left[each.section] and (each.lost_at is not None or not sections_may_go)
        return each.role == "ruling" or (each.role == "text" and is_halved)

    return [each._replace(lost_at=(each.lost_at or now) if is_lost(each) else None) for each in gone]


def _with_needed_headings(gone: Sequence[Gone]) -> list[Gone]:
    """A heading is lost with the text under it, and is nothing to miss alone."""
    texts = [each for each in gone if each.role in ("ruling", "text")]
    since = {each.section: each.lost_at for each in texts if each.lost_at is not None}
    sections = {each.section for each in texts}
    return [
        each._replace(lost_at=each.lost_at or since.get(each.section)) if each.role == "heading" else each
        for each in gone
        if each.role != "heading" or each.section in sections or (since and each.lost_at is not None)
    ]


def _moved(old: _Version, new: _Version, matches: dict[Passage, Match]) -> Iterator[Passage]:
    """The passages that live on in another section."""
    by_key = {each.key: each for each in new.passages}
    for passage in old.followed:
        successor = matches[passage].successor if passage in matches else by_key.get(passage.key)
        if successor and successor.section != passage.section:
            yield passage


def _is_present(gone: Gone, keys: Collection[str]) -> bool:
    if gone.role == "heading":
        return f"# {key_of(gone.text)}" in keys
    return key_of(gone.text) in keys or all(each.key in keys for each in read_passages("\n" + gone.text))


def _is_reworded(match: Match) -> bool:
    return match.successor is not None and not match.is_changed


def _as_passage(gone: Gone, number: int) -> Passage:
    return Passage(-1 - number, gone.text, key_of(gone.text), gone.section)


def _sizes(passages: Iterable[Passage]) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for each in passages:
        sizes[each.section] += 0 if each.is_heading else len(each.text)
    return sizes


def _line_starts(text: str) -> list[int]:
    return [0, *(found.end() for found in re.finditer("\n(?s:(?=.))", text))]


def _blank_lines(text: str, passage: Passage) -> tuple[str, str]:
    before = "\n" * text.endswith(("\n\n", "\n\r\n"), 0, passage.start)
    after = "\n" * text.startswith(("\n", "\r\n"), passage.end)
    if text.endswith(_MARK_LINES, 0, passage.start):
        before = ENTRY_MARK
    if text.startswith(_MARK_LINES, passage.end):
        after = ENTRY_MARK
    return before, after
