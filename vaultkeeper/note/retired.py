"""The format of the note that holds an agent's retired lessons."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from vaultkeeper.language.marks import find_tags
from vaultkeeper.markdown.escape import unquoted_matches
from vaultkeeper.markdown.text import body, without_blank_end
from vaultkeeper.note.model import InFile
from vaultkeeper.note.passages import Passage, first_model, lesson_id
from vaultkeeper.note.plan import Change, Edit, removing
from vaultkeeper.note.put_in import place_key

_OUR_LINE = re.compile(
    r"^(?:# Retired (?P<day>\d{4}-\d\d-\d\d): .*\n?"
    r"|%% vaultkeeper lesson (?P<id>[0-9a-f]{8}) (?P<facts>\{.*\}) %%[ \t]*(?:\r?\n){0,2})",
    re.MULTILINE,
)
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*+"'
_FACT = re.compile(rf'"(\w+)": ({_STRING}|\[(?:{_STRING}(?:, {_STRING})*+)?\])')
_MOST_QUOTED_LINES = 20


class Retired(NamedTuple):
    """A lesson, or a heading or an example that went with one."""

    id: str
    source: str
    heading: str
    text: str
    start: int
    end: int
    above: Sequence[str] | None = None  # its headings and lead-ins, outermost first. None in format 1
    before: Sequence[str] = ()  # the `place_key` of what followed it, and of what followed each of those above
    day: str | None = None


def record_lines(
    path: str, passages: Sequence[Passage], gone: Collection[Passage], first_seen: Mapping[str, str]
) -> dict[Passage, str]:
    """For each passage that goes, the line that says where it stood."""
    followers = _followers(passages, gone)
    lines = {}
    for passage in gone:
        above = passage.ancestors()
        tagged_for = next((tag.model for tag in reversed(find_tags(passage.text)) if tag.model), None)
        origin = {
            "from": path,
            "line": passage.line,
            "under": "".join(passage.headings[-1:]),
            "since": tagged_for or first_model(path, passage, first_seen),
            "above": [each.text for each in above],
            "before": [place_key(each) for own in (passage, *above) for each in followers.get(own, ())],
        }
        # An escaped percent sign can't end the comment.
        facts = json.dumps(origin).replace("%", "\\u0025")
        lines[passage] = f"%% vaultkeeper lesson {lesson_id(path, passage.text)} {facts} %%"
    return lines


def place_of(lesson: Retired, passages: Sequence[Passage]) -> InFile:
    """`passages` are those of its source. A record of format 1 has only the words of its heading."""
    above = lesson.above or []
    if lesson.above is None and lesson.heading:
        heading = next((each for each in passages if each.title == lesson.heading), None)
        above = [each.text for each in (*heading.ancestors(), heading)] if heading else [f"## {lesson.heading}\n"]
    return InFile(lesson.source, above, lesson.before)


def with_dependants(lesson: Retired, records: Sequence[Retired]) -> list[Retired]:
    """A lead-in returns with its list, and a heading with its section."""
    prefix = [*(lesson.above or ()), lesson.text]
    family = [lesson]
    for each in records:
        if (
            each.source == lesson.source
            and each.start > lesson.start
            and [*(each.above or ())][: len(prefix)] == prefix
        ):
            family.append(each)
    return family


def read_retired(text: str) -> list[Retired]:
    return [each for each in _sections(text) if each.id and each.text.strip()]


def without(path: str, text: str, leaving: Collection[Retired]) -> Change:
    """Also drops the heading of a purge of which nothing is left, and a note of which nothing is."""
    edits = [Edit(lesson.start, lesson.end) for lesson in leaving]
    ends = {lesson.start: lesson.end for lesson in leaving}
    headings = {each.start: each for each in _sections(text) if not each.id}
    for heading in headings.values():
        position = heading.end
        while position in ends:
            position = ends[position]
        is_emptied = position > heading.end and (position == len(text) or position in headings)
        if is_emptied and not heading.text.strip():
            edits.append(Edit(heading.start, heading.end))
    change = Change(path, text, tuple(edits))
    return change if body(change.after).strip() else removing(path, text)


def _followers(passages: Sequence[Passage], gone: Collection[Passage]) -> dict[Passage, list[Passage]]:
    """For each passage that goes, its next sibling and the next one that stays."""
    following: dict[Passage | None, list[Passage]] = {}
    found = {}
    for passage in reversed(passages):
        if passage.kind == "divider":
            continue
        later = following.get(passage.parent, [])
        following[passage.parent] = [passage]
        if passage in gone:
            found[passage] = later
            following[passage.parent] += [each for each in later[-1:] if each not in gone]
    return found


def _sections(text: str) -> Iterator[Retired]:
    """One for each line of ours, with the text below it. That of a purge's heading has no id."""
    lines = list(_OUR_LINE.finditer(text))
    starts = [*(line.start() for line in lines), len(text)]
    unquoted = {*(line.start() for line in unquoted_matches(_OUR_LINE, text)), len(text)}
    position = 0
    day = None
    for number, line in enumerate(lines, 1):
        if line.start() < position:
            continue
        facts = _facts(line["facts"] or "")
        source = str(facts.get("from", ""))
        stops = starts[number : number + _MOST_QUOTED_LINES]
        # The id is a digest of the lesson, so it tells where one ends that quotes our lines, unless it was edited.
        intact = next((at for at in stops if lesson_id(source, text[line.end() : at]) == line["id"]), None)
        if intact or line.start() in unquoted:
            position = intact or next(at for at in islice(starts, number, None) if at in unquoted)
            day = line["day"] or day
            own = without_blank_end(text[line.end() : position])
            heading = str(facts.get("under", ""))
            place = facts.get("above"), facts.get("before", ())
            yield Retired(line["id"] or "", source, heading, own, line.start(), position, *place, day)


def _facts(written: str) -> dict[str, Sequence[str]]:
    """One by one, so that a slip of the owner's in one does not cost the others."""
    return {name: json.loads(value) for name, value in _FACT.findall(written)}
