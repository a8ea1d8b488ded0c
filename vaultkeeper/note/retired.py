"""The format of the note that holds an agent's retired lessons."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from vaultkeeper.markdown.archive_link import unquoted_matches
from vaultkeeper.markdown.escape import escaped, own_frontmatter
from vaultkeeper.markdown.text import body, digest, ended, padding
from vaultkeeper.note.archive import Archive
from vaultkeeper.note.passages import Part, lesson_id
from vaultkeeper.note.plan import Change, Edit, appending, removing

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
    above: Sequence[str] | None = None  # its headings and lead-ins, outermost first. Earlier releases kept none
    before: Sequence[str] = ()  # the `place_key` of what followed it, and of what followed each of those above
    day: str | None = None


def retire(archive: Archive, before: str | None, title: str, records: Sequence[tuple[Part, str]]) -> Change:
    """Each part comes with its `record_line`. The title gives the date and both models."""
    text = before or own_frontmatter("retired", {"agent": archive.agent})
    text += f"{padding(text)}# Retired {escaped(title)}\n"
    for part, line in records:
        text += f"{padding(text)}{line}\n\n{ended(part.text)}"
    return appending(archive.retired_note, before, text[len(before or "") :])


def record_line(path: str, part: Part, first_model: str | None, followers: Mapping[Part, Sequence[Part]]) -> str:
    above = part.ancestors()
    origin = {
        "from": path,
        "line": part.line,
        "under": "".join(part.headings[-1:]),
        "since": first_model,
        "above": [each.text for each in above],
        "before": [place_key(each.wording) for own in (part, *above) for each in followers.get(own, ())],
    }
    # An escaped percent sign can't end the comment.
    facts = json.dumps(origin).replace("%", "\\u0025")
    return f"%% vaultkeeper lesson {lesson_id(path, part.text)} {facts} %%"


def followers_of(parts: Sequence[Part], gone: Collection[Part]) -> dict[Part, list[Part]]:
    """For each part that goes, its next sibling and the next one that stays."""
    following: dict[Part | None, list[Part]] = {}
    found = {}
    for part in (part for part in reversed(parts) if part.kind != "divider"):
        later = following.get(part.parent, [])
        if part in gone:
            found[part] = later
        following[part.parent] = [part, *(each for each in later[-1:] if part in gone and each not in gone)]
    return found


def place_key(wording: str) -> str:
    return digest(wording, 6)


def read_retired(text: str) -> list[Retired]:
    return [each for each in _sections(text) if each.id and each.text.strip()]


def without(path: str, text: str, leaving: Collection[Retired]) -> Change:
    """Also drops the heading of a purge of which nothing is left, and a note of which nothing is."""
    edits = [Edit(lesson.start, lesson.end) for lesson in leaving]
    ends = {lesson.start: lesson.end for lesson in leaving}
    headings = {each.start: each for each in _sections(text) if not each.id}
    for heading in (each for each in headings.values() if not each.text.strip()):
        position = heading.end
        while position in ends:
            position = ends[position]
        if position > heading.end and (position == len(text) or position in headings):
            edits.append(Edit(heading.start, heading.end))
    change = Change(path, text, tuple(edits))
    return change if body(change.after).strip() else removing(path, text)


def _sections(text: str) -> Iterator[Retired]:
    """One for each line of ours, with the text below it. That of a purge's heading has no id."""
    lines = list(_OUR_LINE.finditer(text))
    starts = [*(line.start() for line in lines), len(text)]
    unquoted = {*(line.start() for line in unquoted_matches(_OUR_LINE, text)), len(text)}
    position, day = 0, None
    for number, line in enumerate(lines, 1):
        if line.start() < position:
            continue
        facts = _facts(line["facts"] or "")
        source, stops = str(facts.get("from", "")), starts[number : number + _MOST_QUOTED_LINES]
        # The id is a digest of the lesson, so it tells where one ends that quotes our lines, unless it was edited.
        intact = next((at for at in stops if lesson_id(source, text[line.end() : at]) == line["id"]), None)
        if intact or line.start() in unquoted:
            position = intact or next(at for at in islice(starts, number, None) if at in unquoted)
            own, day = _without_blank_end(text[line.end() : position]), line["day"] or day
            heading, above, before = str(facts.get("under", "")), facts.get("above"), facts.get("before", ())
            yield Retired(line["id"] or "", source, heading, own, line.start(), position, above, before, day)


def _facts(written: str) -> dict[str, Sequence[str]]:
    """One by one, so that a slip of the owner's in one does not cost the others."""
    return {name: json.loads(value) for name, value in _FACT.findall(written)}


def _without_blank_end(text: str) -> str:
    return text[: text.find("\n", len(text.rstrip())) + 1 or len(text)]
