"""The changes that damage makes: what other writers took is copied to the archive, and put back on request."""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from string import digits

from vaultkeeper.change.operation import Operation, line_edits
from vaultkeeper.change.written_files import AgentFiles
from vaultkeeper.config.settings import Agent, Layer
from vaultkeeper.config.trust import UntrustedError
from vaultkeeper.features.damage.reading import TAKEN_BY_OTHERS, Guard, joined, lines_beyond
from vaultkeeper.features.damage.tracking import (
    ANSWER_WITHIN,
    ENTRY_MARK,
    FileKind,
    Gone,
    TrackedFile,
    end_answered_losses,
    has_lines,
    keep_file,
    track,
    track_layers,
    tracking_of,
    tracking_snapshot,
    without_losses,
)
from vaultkeeper.language.credentials import masked, masked_lines
from vaultkeeper.markdown.escape import file_name, own_frontmatter
from vaultkeeper.markdown.frontmatter import Markers, body_start, marker_edits, marker_key, own_properties, read_markers
from vaultkeeper.markdown.text import body, ended, line_end, padding, says_nothing, spliced, text_lines
from vaultkeeper.note.model import OLD_WORDING, InFile
from vaultkeeper.note.plan import Change, Plan, Transfer, adding, removing
from vaultkeeper.note.verify import LAST_GOOD_INTRO, wording
from vaultkeeper.report import HistoryEdit
from vaultkeeper.sources.guarded_files import note_name
from vaultkeeper.sources.layers import Reading
from vaultkeeper.vault.history import Event
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.wording import HOUR, WEEK, counted, day, listed

_GRACE = HOUR  # an empty file may be on its way through a sync, or about to be put back whole


def plan_put_back(locked: Locked, agent: Agent, path: str, texts: Collection[str]) -> Operation:
    """Of the losses with these `texts`. A passage that had taken the place of one goes to the archive."""
    files = _Return(locked, agent)
    for file in tracking_of(files.history).files.values():
        if file.path == path and file.losses:
            return files.of_tracked(file, texts)
    return files.of_guarded(path, texts)


def plan_last_good(locked: Locked, agent: Agent, readings: Mapping[Layer, Reading]) -> Operation:
    """Brings the tracked files up to date. The last good note goes once the notes have all of its text."""
    vault = locked.vault
    history = locked.history.of(agent)
    notes = vault.read_if_present(agent.notes) or ""
    end_answered_losses(agent, locked.history)
    if "notes" in tracking_of(history).files:
        snapshot = tracking_snapshot(locked, agent, {**readings, agent.notes_layer: Reading(notes, agent.notes)})
        track(snapshot, agent.notes_layer, agent.notes, notes, history, locked.now)
        track_layers(snapshot, history, locked.now)
    for name, file in tracking_of(history).files.items():
        keep_file(history, name, without_losses(file, until=locked.now - ANSWER_WITHIN))
    path = vault.archive(agent).last_good_note
    before = vault.read(path) if vault.exists(path) else ""
    kept = body(before).replace(LAST_GOOD_INTRO, "", 1)
    if before and own_properties(before, "last good") and has_lines(notes, kept):
        return Operation("last_good", Plan((removing(path, before),), (Transfer(kept, path, agent.notes, True),)))
    return Operation("last_good")


def layers_with_gone_text(locked: Locked, agent: Agent) -> list[str]:
    return [name for name, file in tracking_of(locked.history.of(agent)).files.items() if _due(file, locked.now)]


def plan_copies(locked: Locked, agent: Agent, layer: str) -> Operation:
    """Dropped entries, old wordings and lost text go to the archive, masked, unless they are there."""
    tracking = tracking_of(locked.history.of(agent))
    file = tracking.files[layer]
    due = _due(file, locked.now)
    rest = [each for each in file.gone if each.is_lost or each.role not in ("entry", "copy")]
    edit = HistoryEdit(
        agent.name, "tracking", tracking._replace(files={**tracking.files, layer: file._replace(gone=rest)})
    )
    copier = _Copier(locked, agent, file.path)
    # Another machine may have rotated them, or a pass that was cut short.
    held = set(map(wording, [*AgentFiles(locked, agent).archived_lines(0), *text_lines(copier.before)]))
    events = []
    for lead, roles in (("", ["entry"]), (OLD_WORDING, ["copy", "ruling", "text"])):
        pieces = {}
        for each in due:
            is_held = any(held.issuperset(map(wording, text_lines(text))) for text in (each.text, each.shown))
            if each.role in roles and not is_held:
                pieces[each.shown] = each.section or "the top"
        if pieces:
            copier.add(lead + listed(list(dict.fromkeys(pieces.values())), 3) + TAKEN_BY_OTHERS, list(pieces))
            held.update(map(wording, text_lines("\n".join(pieces))))
        if pieces and not lead:
            message = f"{counted(len(pieces), 'entry')} that another writer dropped went to the archive."
            events.append(Event(locked.now + WEEK, message, copier.path))
    return Operation("last_good", copier.plan(), events=events, history_edits=[edit])


class _Copier:
    """Adds text of a file to this month's archive note. A layer's has a note of its own, which is as private as it."""

    def __init__(self, locked: Locked, agent: Agent, source: str) -> None:
        from vaultkeeper.note.links import Retargeter
        from vaultkeeper.note.put_in import Appender

        vault = locked.vault
        month = day(locked.now)[:7]
        archive = Privacy(vault).archive_for(agent, source)
        self.path = archive.note(month)
        text = ""
        if source in (agent.notes, agent.charter):
            text = vault.read_if_present(source) or ""
        else:
            archive = archive._replace(source=source)
            self.path = archive.note(f"from {file_name(source.removesuffix('.md'))} {month}")
        before = vault.read_if_present(self.path)
        self.before = before or ""
        self._source = source
        self._note = Appender(self.path, before, archive.head(month), line_end(text))
        self._retargeter = Retargeter(source, text, {}, {self.path: self.before}, vault.exists, ())

    def add(self, title: str, pieces: Sequence[str], leaving: str | None = None) -> None:
        from vaultkeeper.note.moves import add_batch

        add_batch(self._note, title, pieces, self._retargeter)
        self._note.transfers += [Transfer(piece, leaving, self.path) for piece in pieces]

    def plan(self) -> Plan:
        if not self._note.transfers:
            return Plan()
        return Plan((self._note.change(),), tuple(self._note.transfers), (self._source,))


def _due(file: TrackedFile, now: float) -> list[Gone]:
    if says_nothing(file.text) and any(now - (each.lost_at or 0) < _GRACE for each in file.losses):
        return []
    return [each for each in file.gone if each.is_lost or each.role in ("entry", "copy")]


def _runs(losses: Sequence[Gone]) -> list[list[Gone]]:
    """Those that stood together under one heading."""
    from vaultkeeper.features.damage.comparing import keys_of

    runs: list[list[Gone]] = []
    last: Gone | None = None
    for each in losses:
        follows = last and not last.became and last.at == each.at and each.above[0] in keys_of(last.text)
        is_under_it = last and each.role != "heading" and each.heading in (last.heading, last.text)
        if follows and is_under_it and not each.became:
            runs[-1].append(each)
        else:
            runs.append([each])
        last = each
    return runs


def _with_run(text: str, run: Sequence[Gone], replaced: list[str]) -> str:
    """Adds to `replaced` the passage whose place it takes."""
    from vaultkeeper.features.damage.comparing import Version, keys_of
    from vaultkeeper.note.passages import key_of, read_passages
    from vaultkeeper.note.put_in import put_in

    present = Version(text, FileKind(skips_comments=True)).by_key
    run = [each for each in run if keys_of(each.text)[0] not in present]
    if not run:
        return text
    first = run[0]
    eol = line_end(text)
    gap, *gaps = (ended(each.gaps[0], "\n") for each in run)
    lines = ended(first.text) + "".join(own + ended(each.text) for own, each in zip(gaps, run[1:], strict=True))
    lines = lines.replace("\r\n", "\n").replace("\n", eol)
    if successor := present.get(key_of(first.became)):
        replaced.append(successor.text)
        return spliced(text, [(successor.start, successor.start + len(successor.text), lines)])
    # The lines within an item, and the entries of Hermes, have no place in the tree but behind their neighbour.
    has_marks = ENTRY_MARK in (first.gaps[0], *text_lines(text))
    neighbour = next((present[key] for key in first.above if key in present), None)
    if neighbour and (first.is_attached or has_marks):
        end = neighbour.start + len(neighbour.text)
        return ended(text[:end], eol) + gap.replace("\n", eol) + lines + text[end:]
    if has_marks:
        return spliced(text, [(body_start(text), body_start(text), lines + ENTRY_MARK + eol)])
    passages = read_passages(text)
    under = list(first.under or filter(None, [first.heading]))
    if passages and passages[0].is_note_title and not [*under, lines][0].startswith("# "):
        under.insert(0, passages[0].text)  # a section belongs under the title that the note has now
    under = [each.replace("\r\n", "\n").replace("\n", eol) for each in under]
    edit, _, missing = put_in(text, passages, [lines], InFile("", under, [*run[-1].before, *first.before]))
    # An item returns with the number that it had, as the other items keep theirs.
    lead, _, tail = edit.text.rpartition(lines.lstrip(digits + " \t"))
    lead = lead.rstrip(digits + " \t")
    if gap and not missing and not lead.startswith(eol):
        lead = padding(text[: edit.start], eol) + lead
    return spliced(text, [edit._replace(text=lead + lines + tail)])


def _with_markers(text: str, whole: str, damaged: str, losses: Sequence[Gone]) -> str:
    """A section that the owner had marked durable must not be guessed to be a log."""
    if body_start(text) < 2 or body_start(whole) < 2:
        return text
    markers = read_markers(text)
    sections = {marker_key(each.section) for each in losses if each.heading.strip() not in damaged}
    sections -= {marker_key(name) for names in markers for name in names or ()}
    if names := [name for name in read_markers(whole).durable or () if marker_key(name) in sections]:
        return spliced(text, marker_edits(text, Markers((*(markers.durable or ()), *names), markers.rolling)))
    return text


class _Return(Guard):
    def of_tracked(self, file: TrackedFile, texts: Collection[str]) -> Operation:
        before = self.vault.read_if_present(file.path)
        text = before or ""
        if not text.strip() and body(file.whole).strip():
            return self._returning(file.path, before, file.whole)
        losses = [each for each in file.losses if each.text in texts]
        replaced: list[str] = []
        # What went last comes first, as it may be the neighbour of what went before it.
        for run in sorted(_runs(losses), key=lambda run: -run[0].at):
            text = _with_run(text, run, replaced)
        return self._returning(file.path, before, _with_markers(text, file.whole, before or "", losses), replaced)

    def of_guarded(self, path: str, texts: Collection[str]) -> Operation:
        """What the file has now stays, and the lost lines follow it."""
        if not (lost := reduce(joined, [text for text in self.losses().get(path, ()) if text in texts], "")):
            return Operation("put_back")
        present = self.read(path)
        try:
            self.vault.locate(path)
        except UntrustedError:  # a topic file outside the vault may only be read
            path = self.vault.archive(self.agent).topic_note(note_name(path))
            lost = masked(lost)
        before = self.vault.read_if_present(path)
        if before and before.strip():
            gap = "" if lost.startswith(before) and before.endswith("\n") else padding(before)
            lost = before + gap + ended(lines_beyond(body(lost), body(present)))
        return self._returning(path, before, lost)

    def _returning(self, path: str, before: str | None, after: str, replaced: Sequence[str] = ()) -> Operation:
        """The lines come by way of the last good note, so that `undo` has a place to take them to.

        A line with a credential does not, as no other note may have it. So `undo` leaves that one where it is.
        """
        staying = reduce(lines_beyond, replaced, body(before or ""))
        lines = text_lines(lines_beyond(body(after), staying))
        if not lines:
            return Operation("put_back")
        credentials = masked_lines(after)
        note = self.vault.archive(self.agent).last_good_note
        transfers = [Transfer(f"{line}\n", None if line in credentials else note, path) for line in lines]
        if not (before or "").strip():
            transfers.append(Transfer(after[: body_start(after)], None, path))
        changes = [Change(path, before, line_edits(before or "", after))]
        staging = archiving = Plan()
        if text := "".join(each.text for each in transfers if each.source):
            staging, taking = self._staged(note, text, path)
            changes.append(taking)
        if replaced:
            copier = _Copier(self.locked, self.agent, path)
            copier.add(f"{OLD_WORDING}{note_name(path)}, taken back", replaced, leaving=path)
            archiving = copier.plan()
        plan = Plan((*archiving.changes, *changes), (*archiving.transfers, *transfers))
        return Operation("put_back", plan, f"Put back {counted(len(lines), 'line')} in {path}", "line", staging=staging)

    def _staged(self, note: str, text: str, source: str) -> tuple[Plan, Change]:
        """The plan that ends the last good note with the text, and the change that takes it out again."""
        agent = self.agent
        link = self.vault.archive(agent).link(agent.notes)
        head = own_frontmatter("last good", {"agent": agent.name, "source": link}) + LAST_GOOD_INTRO
        before = self.vault.read_if_present(note)
        staged = before or ""
        staging = Plan()
        if not staged.endswith("\n" + text):  # an undo or an earlier attempt may have left it there
            addition = padding(staged) + text if staged else f"{head}\n{text}"
            staging = adding(note, before, addition, (agent.notes, source))
            staged += addition
        rest = staged.removesuffix(text)
        if text_lines(rest) == text_lines(head):
            return staging, removing(note, staged)
        return staging, Change(note, staged, line_edits(staged, rest))
