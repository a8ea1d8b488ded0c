"""The one planner of moved text. A feature says what goes where, and `plan_moves` makes the edits and transfers."""

import posixpath
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from vaultkeeper.markdown.escape import escaped, own_frontmatter, pointer_line
from vaultkeeper.markdown.frontmatter import MARKER_KEYS, Markers, body_start, marker_edits, marker_key, read_markers
from vaultkeeper.markdown.text import ended, line_end
from vaultkeeper.note import retired
from vaultkeeper.note.archive import Archive, batch_head
from vaultkeeper.note.links import Retargeter, pointer_words, read_pointers
from vaultkeeper.note.model import InFile, Move, Outline, ToArchive, ToRetired, ToTopic
from vaultkeeper.note.passages import Passage, addresses, read_passages
from vaultkeeper.note.plan import Change, Edit, Plan, Transfer
from vaultkeeper.note.put_in import Appender, put_in, with_line
from vaultkeeper.note.take_out import (
    Renumbered,
    between,
    blank_runs,
    fixed_passages,
    holders,
    section_at,
    take_out,
    take_out_rules,
    with_emptied,
)

BLANK_LINES = "blank lines"  # a key: the runs of them, which arrive nowhere
_NO_ROTATION = 0  # so that no note takes the batch for one that it has not been through


class Texts(NamedTuple):
    """What planning asks of the vault."""

    read: Callable[[str], str]
    read_if_present: Callable[[str], str | None]
    exists: Callable[[str], bool]
    relative: Callable[[str, str], str]  # the path to a file, from another
    outline: Callable[[str, str], Outline]  # from a path and its text
    linked: Callable[[str], Collection[str]]  # the anchors of a file to which other notes link
    archive: Callable[[str, str], Archive]  # an agent's, for the text of a file
    first_seen: Callable[[str], Mapping[str, str]]  # the models of an agent's lessons
    day: str


class Planned(NamedTuple):
    plan: Plan
    retired: list[Passage]
    renumbered: list[tuple[Move, Renumbered]]
    spared: list[tuple[Passage, str]]  # each with its reason


def plan_moves(moves: Iterable[Move], texts: Texts) -> Planned:
    """Each file is read once, however many moves concern it."""
    planner = _Planner(texts)
    leaving: dict[str, list[Move]] = {}
    for move in moves:
        if isinstance(move.destination, InFile):
            planner.add_arrival(move, move.destination)
        elif move.source:
            leaving.setdefault(move.source, []).append(move)
    for path, own in leaving.items():
        planner.send_away(planner.file(path), own)
    return planner.finish()


def add_batch(note: Appender, title: str, pieces: Sequence[str], retargeter: Retargeter) -> None:
    """For text that is no rotated entry."""
    are_items = all(piece.lstrip()[:2] in ("- ", "* ", "+ ") for piece in pieces)
    gap = "" if are_items else note.eol
    body = gap.join(ended(retargeter.rewrite(piece, note.path), note.eol) for piece in pieces)
    note.add(batch_head(_NO_ROTATION, len(pieces), title, None, note.eol) + body)
    note.add_definitions("".join(pieces), retargeter)


def with_rolling(markers: Markers, *names: str) -> Markers:
    logs = Markers(rolling=names)
    return markers.without(logs.listed_keys).plus(logs)


def charter_outline(outline: Outline) -> Outline:
    """Nothing in a charter rotates, whatever it looks like."""
    return Outline(tuple(each._replace(kind="durable", entries=()) for each in outline.sections), (), ())


class _File:
    """A note that gives or receives text, with the edits so far."""

    def __init__(self, path: str, texts: Texts) -> None:
        self.path = path
        self.text = texts.read(path)
        self.passages = read_passages(self.text)
        self.edits: list[Edit] = []
        self._texts = texts

    @cached_property
    def outline(self) -> Outline:
        return self._texts.outline(self.path, self.text)

    @cached_property
    def fixed(self) -> set[Passage]:
        return fixed_passages(self.path, self.text, self.passages, self._texts.linked(self.path))

    @cached_property
    def _by_address(self) -> dict[str, Passage]:
        return {address: passage for passage, address in addresses(self.passages).items()}

    def find(self, keys: Iterable[str]) -> list[Passage]:
        return [self._by_address[key] for key in keys if key in self._by_address]

    def drop_markers(self, gone: Collection[Passage]) -> None:
        """A marker would otherwise name a section that is not there."""
        if not any(key in self.text[: body_start(self.text)] for key in MARKER_KEYS):
            return
        going: set[str] = set()
        left: set[str] = set()
        for passage in self.passages:
            if passage.level:
                names = going if passage in gone else left
                names.update(map(marker_key, (passage.title, section_at(self.outline, passage.start).marker)))
        if going - left:
            markers = read_markers(self.text).without(going - left)
            self.edits += [Edit(*edit) for edit in marker_edits(self.text, markers)]

    def change(self) -> Change:
        """Where an edit starts inside a cut, the cut goes around it, and leaves the blank lines after it."""
        edits: list[Edit] = []
        for edit in sorted(self.edits, key=lambda edit: edit[:2]):
            if not edits or edit.start >= edits[-1].end:
                edits.append(edit)
                continue
            outer = edits.pop()
            edits += [outer._replace(end=edit.start), edit]
            if self.text[edit.end : outer.end].strip():
                edits.append(Edit(edit.end, outer.end))
        return Change(self.path, self.text, tuple(edits))


class _Planner:
    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._files: dict[str, _File] = {}
        self._own_notes: dict[str, Appender] = {}
        self._occasions: dict[str, str] = {}  # the last heading that each note of retired lessons was given
        self._arrivals: dict[InFile, list[str]] = {}
        self._restored: dict[str, list[retired.Retired]] = {}
        self._transfers: list[Transfer] = []
        self._planned = Planned(Plan(), [], [], [])

    def file(self, path: str) -> _File:
        if path not in self._files:
            self._files[path] = _File(path, self._texts)
        return self._files[path]

    def add_arrival(self, move: Move, place: InFile) -> None:
        if move.keys:
            self._restore(move, place)
            return
        file = self.file(place.path)
        durable = [file.text[each.start : each.end] for each in file.outline.sections if each.kind == "durable"]
        if move.lines.strip() not in "".join(durable):
            self._transfers.append(Transfer(move.lines, None, place.path))
            key = InFile(place.path, tuple(place.above), tuple(place.before))
            self._arrivals.setdefault(key, []).append(move.lines)

    def send_away(self, file: _File, moves: Sequence[Move]) -> None:
        """To the archive, to topic notes and to the retired lessons."""
        retiring = self._choose_rules(file, [move for move in moves if isinstance(move.destination, ToRetired)])
        others = [move for move in moves if not isinstance(move.destination, ToRetired)]
        owners = {}
        for move in others:
            owners.update({each: move for each in file.find(move.keys) if each not in file.fixed})
        staying = {passage for move in others for passage in file.find(move.staying)}
        below = None  # the next passage that stays
        for passage in reversed(file.passages):
            # A heading leaves only once it is empty. So does a lead-in, unless the rest has a lead-in of its own.
            is_needed = below and below.start < passage.family_end and below.kind not in ("lead-in", "title")
            if is_needed or (passage.level and passage.children):
                owners.pop(passage, None)
            if passage not in owners and passage not in retiring and passage.kind != "divider":
                below = passage
                if not passage.children:
                    staying.update(passage.ancestors())
        owners.update(retiring)
        pointers = self._pointers(file, owners)
        leaving = set(owners)
        if others:
            staying.update(host for host, _, _ in pointers)
            leaving = with_emptied(owners, lambda holder: holder in staying or holder in file.fixed)
        removal = take_out(file.text, file.passages, leaving, retiring)
        file.edits += removal.edits
        for _, position, line in pointers:
            file.edits = with_line(file.text, file.edits, position, line)
        if any(BLANK_LINES in move.keys for move in moves):
            file.edits += blank_runs(file.text, file.passages)
        file.drop_markers(leaving)
        self._add_renumbered(file, removal.renumbered)
        self._planned.renumbered.extend((moves[0], each) for each in removal.renumbered)
        self._deliver(file, removal.gone, owners)

    def finish(self) -> Planned:
        for place, new in self._arrivals.items():
            self._transfers += [Transfer(each, None, place.path) for each in self._insert(new, place)]
        changes = [note.change() for note in self._own_notes.values()]
        changes += [file.change() for file in self._files.values() if file.edits]
        changes += [retired.without(path, self._texts.read(path), own) for path, own in self._restored.items()]
        copies = [copy for note in self._own_notes.values() for copy in note.transfers]
        return self._planned._replace(plan=Plan(tuple(changes), (*self._transfers, *copies)))

    def _choose_rules(self, file: _File, moves: Sequence[Move]) -> dict[Passage, Move]:
        """The passages to retire. Those of one move go together or not at all."""
        present = [e for e in moves if len(file.find([*e.keys, *e.staying])) == len(e.keys) + len(e.staying)]
        units = [file.find(move.keys) for move in present]
        removal, spared = take_out_rules(file.text, file.passages, units)
        self._planned.spared.extend((units[number][0], why) for number, why in spared.items())
        self._planned.retired.extend(removal.gone)
        # Agents may share the file, and a heading must not part from its rules.
        return dict.fromkeys(removal.gone, present[0]) if present else {}

    def _pointers(self, file: _File, owners: Mapping[Passage, Move]) -> list[tuple[Passage, int, str]]:
        """Renames the pointers that the file has. Gives each new one with the passage that it needs, and its place."""
        names: dict[str, dict[str, None]] = {}
        whens: dict[str, str] = {}
        firsts: dict[str, Passage] = {}
        for passage, move in owners.items():
            if isinstance(move.destination, ToTopic):
                topic = self._texts.archive(move.agent, file.path).topic_note(move.destination.topic)
                names.setdefault(topic, {}).update(dict.fromkeys(move.destination.names))
                whens[topic] = move.destination.when or whens.get(topic, "")
                firsts.setdefault(topic, passage)
        present = {pointer.file_name: pointer for pointer in reversed(read_pointers(file.text))}
        new = []
        for topic, first in firsts.items():
            link = self._texts.relative(topic, file.path)
            if pointer := present.get(posixpath.basename(topic)):
                line = pointer_line(pointer_words([*pointer.names, *names[topic]], whens[topic] or pointer.when), link)
                file.edits.append(Edit(pointer.start, pointer.end, line + line_end(file.text)))
                continue
            line = pointer_line(pointer_words(names[topic], whens[topic]), link)
            section = section_at(file.outline, first.start)
            heading = between(file.passages, section.start, section.body)
            if heading and heading[0].children and not heading[0].is_managed:
                # If a subsection leaves, the section's own text stays above the pointer.
                children = heading[0].children
                subsections = [each for each in children if each.level and each.start <= first.start]
                new.append((heading[0], (subsections or children)[0].start, line))
            else:
                new.append((first, first.start, line))
        return new

    def _deliver(self, file: _File, gone: Sequence[Passage], owners: dict[Passage, Move]) -> None:
        for passage in reversed(gone):  # an emptied heading goes with the first passage that was under it
            if passage not in owners:
                owners[passage] = next(owners[child] for child in passage.children if child in owners)
        shares: dict[int, list[Passage]] = {}
        for passage in gone:
            shares.setdefault(id(owners[passage]), []).append(passage)
        for share in shares.values():
            move = owners[share[0]]
            note = self._append(file, move, share)
            self._transfers += [Transfer(passage.text, file.path, note.path) for passage in share]

    def _append(self, file: _File, move: Move, passages: Sequence[Passage]) -> Appender:
        archive = self._texts.archive(move.agent, file.path)
        eol = line_end(file.text)
        match move.destination:
            case ToRetired(occasion):
                note = self._own_note(archive.retired_note, own_frontmatter("retired", {"agent": move.agent}), "\n")
                if self._occasions.get(note.path) != occasion:
                    self._occasions[note.path] = occasion
                    note.add(f"# Retired {escaped(f'{self._texts.day}: {occasion}')}")
                lines = retired.record_lines(
                    file.path, file.passages, set(passages), self._texts.first_seen(move.agent)
                )
                for passage in passages:
                    note.add(f"{lines[passage]}\n\n{passage.text}")
            case ToTopic(topic):
                head = own_frontmatter("topic", {"agent": move.agent, "source": archive.link(file.path)})
                note = self._own_note(archive.topic_note(topic), head, eol)
                pieces = _pieces(file.text, passages, note, "")
                retargeter = self._retargeter(file, note)
                for piece in pieces:
                    note.add(retargeter.rewrite(piece, note.path))
                note.add_definitions("".join(pieces), retargeter)
            case ToArchive(title):
                month = self._texts.day[:7]
                note = self._own_note(archive.note(month), archive.head(month), eol)
                add_batch(note, title, _pieces(file.text, passages, note, title), self._retargeter(file, note))
        return note

    def _own_note(self, path: str, head: str, eol: str) -> Appender:
        if path not in self._own_notes:
            self._own_notes[path] = Appender(path, self._texts.read_if_present(path), head, eol)
        return self._own_notes[path]

    def _retargeter(self, file: _File, note: Appender) -> Retargeter:
        return Retargeter(file.path, file.text, {}, {note.path: note.change().after}, self._texts.exists, ())

    def _restore(self, move: Move, place: InFile) -> None:
        """A retired heading or lead-in that the lesson needs returns with it. Any other is copied."""
        note = move.source or ""
        records = [each for each in retired.read_retired(self._texts.read(note)) if each.source == place.path]
        family = retired.with_dependants([each for each in records if each.id in move.keys][-1], records)
        missing = self._insert([each.text for each in family], place)
        known = {(*(each.above or ()), each.text): each for each in records}
        returning = []
        for depth, text in enumerate(missing, len(place.above) - len(missing) + 1):
            if record := known.get(tuple(place.above[:depth])):
                returning.append(record)
            else:
                self._transfers.append(Transfer(text, None, place.path))
        returning += family
        self._restored.setdefault(note, []).extend(returning)
        self._transfers += [Transfer(each.text, note, place.path) for each in returning]

    def _insert(self, new: Sequence[str], place: InFile) -> Sequence[str]:
        """Gives the headings and lead-ins that came with the new text."""
        file = self.file(place.path)
        insertion = put_in(file.text, file.passages, new, place)
        file.edits += [insertion.edit, *(each.edit for each in insertion.renumbered)]
        self._add_renumbered(file, insertion.renumbered)
        return insertion.missing

    def _add_renumbered(self, file: _File, items: Sequence[Renumbered]) -> None:
        self._transfers += [Transfer(item.old_line, file.path, file.path) for item in items]


def _pieces(text: str, passages: Sequence[Passage], note: Appender, title: str) -> list[str]:
    """Runs of neighbours, under copies of the headings and lead-ins that give them their meaning."""
    shown = set(passages)
    spans: list[tuple[int, int]] = []
    for passage in passages:
        for holder in holders(passage):
            is_title = not spans and holder.level and holder.title == title
            if holder not in shown and not is_title:
                spans.append((holder.start, holder.end))
                note.transfers.append(Transfer(holder.text, None, note.path))
            shown.add(holder)
        if spans and not text[spans[-1][1] : passage.start].strip():
            spans[-1] = (spans[-1][0], passage.end)
        else:
            spans.append((passage.start, passage.end))
    return [text[start:end] for start, end in spans]
