"""The edits that return lost passages to where they stood.

Returning lost text to a file. It goes by way of the last good note, so that `undo` has a place to take it to.

What becomes of text that other writers took, where nobody needs to be asked.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

from vaultkeeper.change.archiving import to_archive
from vaultkeeper.change.operation import Operation
from vaultkeeper.change.stale_saves import StaleSaves
from vaultkeeper.config.settings import Agent, Layer
from vaultkeeper.config.trust import UntrustedError
from vaultkeeper.features.damage.guarded import Guard, forget_losses, lines_beyond
from vaultkeeper.features.damage.loss import ANSWER_WITHIN, TAKEN_BY_OTHERS, Gone, TrackedFile, has_lines
from vaultkeeper.features.damage.passages import ENTRY_MARK, key_of, read_passages, sent_passages
from vaultkeeper.features.damage.tracking import (
    forget_answered,
    keep_file,
    track,
    track_layers,
    tracking_of,
    tracking_snapshot,
)
from vaultkeeper.language.credentials import masked
from vaultkeeper.markdown.escape import own_frontmatter
from vaultkeeper.markdown.frontmatter import Markers, body_start, marker_edits, marker_key, own_properties, read_markers
from vaultkeeper.markdown.text import body, ended, line_end, padding, says_nothing, text_lines
from vaultkeeper.note.archive import source_link
from vaultkeeper.note.model import OLD_WORDING
from vaultkeeper.note.plan import Change, Edit, Plan, Transfer, adding, appending, removing
from vaultkeeper.note.verify import LAST_GOOD_INTRO, wording
from vaultkeeper.sources.guarded_files import note_name
from vaultkeeper.sources.layers import Reading
from vaultkeeper.vault.history import AgentHistory, Event
from vaultkeeper.vault.locked import Locked
from vaultkeeper.wording import WEEK, counted, listed


class PutBack(NamedTuple):
    edits: list[Edit]
    returned: list[str]
    replaced: list[str]  # the passages that had taken their place


class _Slot(NamedTuple):
    key: str
    heading: str  # the key of the one above it, or its own
    end: int  # in the text; a returning passage has that of the slot before it
    gone: Gone | None = None


def put_back_edits(text: str, losses: Sequence[Gone]) -> PutBack:
    passages, eol = read_passages(text), line_end(text or "".join(each.text for each in losses))
    by_key = {each.key: each for each in sent_passages(text, passages)}
    slots = [_Slot("", "", body_start(text))]
    slots += [
        _Slot(each.key, each.key if each.is_heading else _heading_key(each.heading), each.end) for each in passages
    ]
    result, last = PutBack([], [], []), 0
    has_title = bool(passages) and passages[0].text.startswith("# ")
    # What went last comes first, as it may be the neighbour of what went before it.
    for gone in sorted(losses, key=lambda each: -each.at):
        if _key(gone) in by_key:
            continue
        if replacement := by_key.pop(key_of(gone.became), None):
            result.edits.append(Edit(replacement.start, replacement.end, _written(gone.text, eol)))
            result.returned.append(gone.text)
            result.replaced.append(replacement.text)
            slots = [each._replace(key=_key(gone)) if each.key == replacement.key else each for each in slots]
        else:
            last = _insert(slots, gone, last, top=int(has_title and gone.text.startswith("##")))
    for end, run in groupby((each for each in slots if each.gone), lambda slot: slot.end):
        returning = [_with_mark(each.gone, is_first=end == slots[0].end) for each in run if each.gone]
        result.edits.append(_insertion(text, end, returning, eol))
        result.returned.extend(each.text for each in returning)
    return result


def _with_mark(gone: Gone, *, is_first: bool) -> Gone:
    """An entry of Hermes returns as one of its own."""
    if is_first and ENTRY_MARK in gone.gaps:
        return gone._replace(text=f"{ended(gone.text)}{ENTRY_MARK}\n", gaps=("", ""))
    if gone.gaps[0] == ENTRY_MARK:
        return gone._replace(text=f"{ENTRY_MARK}\n{gone.text}", gaps=("", ""))
    return gone


def _insert(slots: list[_Slot], gone: Gone, last: int, top: int = 0) -> int:
    """Gives its index. `last` is that of the passage inserted before, which it most likely follows.

    It goes below the slot `top`, as a section belongs under the note's title.
    """
    heading = _heading_key(gone.heading)
    index = last if gone.above and slots[last].key == gone.above[0] else _neighbour(slots, gone)
    if index is None and heading and gone.role != "heading":
        index = max((n for n, slot in enumerate(slots) if slot.heading == heading), default=None)
        if index is None:
            own = Gone(gone.heading, "heading", gone.section, gone.at, gaps=("\n", "\n"))
            index = _insert(slots, own, last)
    if index is None:
        index = len(slots) - 1 if gone.role == "heading" else 0
    if index < top:
        index, gone = top, gone._replace(gaps=("\n", gone.gaps[1]))
    # Any higher, a heading would take over the text below it.
    while gone.role == "heading" and index + 1 < len(slots) and not slots[index + 1].key.startswith("# "):
        index += 1
    under = _key(gone) if gone.role == "heading" else slots[index].heading
    slots.insert(index + 1, _Slot(_key(gone), under, slots[index].end, gone))
    return index + 1


def _neighbour(slots: Sequence[_Slot], gone: Gone) -> int | None:
    """Under the same heading, if that is still there."""
    heading = _heading_key(gone.heading)
    is_free = gone.role == "heading" or not any(slot.key == heading for slot in slots)
    for key in gone.above:
        found = [n for n, slot in enumerate(slots) if slot.key == key]
        if fitting := [n for n in found if slots[n].heading == heading] or (found if is_free else []):
            return fitting[0]
    return None


def _insertion(text: str, at: int, returning: Sequence[Gone], eol: str) -> Edit:
    # A passage that went later may have had a gap above it only because its neighbour had gone.
    gaps = [returning[0].gaps[0], *(b.gaps[0] and (a.gaps[1] or b.role == "heading") for a, b in pairwise(returning))]
    lines = "".join(eol * bool(gap) + _written(each.text, eol) for gap, each in zip(gaps, returning, strict=True))
    has_gap = text.startswith(eol, at)
    if returning[0].gaps[0] and has_gap and not returning[-1].gaps[1] and not text.startswith("#", at + len(eol)):
        return Edit(at + len(eol), at + len(eol), lines.removeprefix(eol))  # the top of a list
    lead = eol if text[at - 1 : at] not in ("", "\n", "\ufeff") else ""
    return Edit(at, at, lead + lines + eol * bool(returning[-1].gaps[1] == "\n" and not has_gap and text[at:]))


def _written(passage: str, eol: str) -> str:
    return ended(passage).replace("\r\n", "\n").replace("\n", eol)


def _key(gone: Gone) -> str:
    return _heading_key(gone.text) if gone.role == "heading" else key_of(gone.text)


def _heading_key(heading: str) -> str:
    return f"# {key_of(heading)}" if heading else ""


def plan_put_back(locked: Locked, agent: Agent, layer: str, texts: Collection[str]) -> Operation:
    """A passage that had taken the place of one of these `texts` goes to the archive."""
    file = tracking_of(locked.history.of(agent)).files[layer]
    losses, before = [each for each in file.losses if each.text in texts], locked.vault.read_if_present(file.path)
    if losses and not (before or "").strip() and body(file.whole).strip():
        return _writing_whole(locked, agent, file.path, before, file.whole)
    edits, returned, replaced = put_back_edits(before or "", losses)
    if not returned:
        return Operation("put_back")
    edits += _returning_markers(before or "", file.whole, losses) if layer == "notes" else []
    change = Change(file.path, before, tuple(edits))
    label = f"Put back {counted(len(returned), 'passage')} in {file.path}"
    operation = _from_last_good(locked, agent, change, "".join(map(ended, returned)), label)
    if not replaced:
        return operation
    archive, transfers = to_archive(locked, agent, f"{losses[0].section}, taken back", replaced, file.path)
    plan = operation.plan
    return operation._replace(plan=Plan((archive, *plan.changes), (*transfers, *plan.transfers)))


def plan_guarded_put_back(locked: Locked, agent: Agent, path: str) -> Operation:
    """What the file has now stays, and the lost lines follow it."""
    vault, guard = locked.vault, Guard(locked, agent)
    if not (lost := guard.losses().get(path)):
        return Operation("put_back")
    present, target = guard.read(path), path
    try:
        vault.locate(path)
    except UntrustedError:  # a topic file outside the vault may only be read
        target, lost = vault.archive(agent).topic_note(note_name(path)), masked(lost)
    before = vault.read_if_present(target)
    if before and before.strip():
        rest = ended(lines_beyond(body(lost), body(present)))
        gap = "" if lost.startswith(before) and before.endswith("\n") else padding(before)
        operation = _from_last_good(locked, agent, appending(target, before, gap + rest), rest, f"Put back {target}")
    else:
        operation = _writing_whole(locked, agent, target, before, lost)

    def afterwards() -> None:
        operation.afterwards()
        forget_losses(locked.history.of(agent), [path])

    return operation._replace(afterwards=afterwards)


def _writing_whole(locked: Locked, agent: Agent, path: str, before: str | None, text: str) -> Operation:
    is_blank = not (before or "").strip()
    head = text[: body_start(text)] if is_blank else padding(before or "")
    change = appending(path, before, head + body(text))
    if is_blank and before:
        change = Change(path, before, (Edit(0, len(before), text),))
    operation = _from_last_good(locked, agent, change, ended(body(text)), f"Put back {path}")
    plan = operation.plan
    return operation._replace(plan=Plan(plan.changes, (*plan.transfers, Transfer(head, None, path))))


def _from_last_good(locked: Locked, agent: Agent, change: Change, text: str, label: str) -> Operation:
    vault, path = locked.vault, locked.vault.archive(agent).last_good_note
    head = own_frontmatter("last good", {"agent": agent.name, "source": source_link(agent.notes)}) + LAST_GOOD_INTRO

    before, staging = vault.read_if_present(path), Plan()
    if not (staged := before or "").endswith("\n" + text):  # an undo or an earlier attempt may have left it there
        addition = ("" if before else head) + padding(before or head) + text
        staging, staged = adding(path, before, addition, (agent.notes, change.path)), staged + addition
    rest = staged.removesuffix(text)
    is_alone = text_lines(rest) == text_lines(head)
    taking = removing(path, staged) if is_alone else Change(path, staged, (Edit(len(rest), len(staged)),))
    plan = Plan((change, taking), (Transfer(text, path, change.path),))
    # If the text goes again, that is one loss, and not a stale save as well.
    unwatched = Plan((), (Transfer(text, change.path, change.path),))
    afterwards = partial(StaleSaves(locked, agent).watch_departures, unwatched, "")
    return Operation("put_back", plan, label, afterwards=afterwards, staging=staging)


def _returning_markers(text: str, whole: str, losses: Sequence[Gone]) -> list[Edit]:
    """A section that the owner had marked durable must not be guessed to be a log."""
    now, sections = read_markers(text), {marker_key(each.section) for each in losses if each.role == "heading"}
    sections -= {marker_key(name) for names in now for name in names or ()}
    names = [name for name in read_markers(whole).durable or () if marker_key(name) in sections]
    markers = Markers((*(now.durable or ()), *names), now.rolling)
    return [Edit(*edit) for edit in marker_edits(text, markers)] if names and body_start(text) > 1 else []


def plan_last_good(locked: Locked, agent: Agent, readings: Mapping[Layer, Reading]) -> Operation:
    """Dropped entries go to the archive, and so does a loss that has stood for 14 days."""
    history, notes = locked.history.of(agent), locked.vault.read_if_present(agent.notes) or ""
    forget_answered(agent, locked.history)
    if "notes" in tracking_of(history).files:
        snapshot = tracking_snapshot(locked, agent, {**readings, agent.notes_layer: Reading(notes, agent.notes)})
        track(snapshot, agent.notes_layer, agent.notes, notes, history, locked.now)
        track_layers(snapshot, history, locked.now)
    files = tracking_of(history).files
    if due := {name: gone for name, file in files.items() if (gone := _due(file, locked.now))}:
        return _archiving(locked, agent, due)
    return _clearing_last_good_note(locked, agent, notes)


def layers_with_old_wordings(history: AgentHistory) -> list[str]:
    files = tracking_of(history).files
    return [name for name, file in files.items() if any(each.role == "copy" for each in file.gone)]


def plan_old_wordings(locked: Locked, agent: Agent, layer: str) -> Operation:
    """One layer at a time, as a charter may have an archive of its own."""
    file = tracking_of(locked.history.of(agent)).files[layer]
    return _archiving(locked, agent, {layer: [each for each in file.gone if each.role == "copy"]}, OLD_WORDING)


def _due(file: TrackedFile, now: float) -> list[Gone]:
    expired = [each for each in file.losses if now - (each.lost_at or 0) >= ANSWER_WITHIN]
    # The entries of an emptied file wait with the rest of it, as a sync or `put_back` may bring all of it back.
    must_wait = len(expired) < len(file.losses) and says_nothing(file.text)
    return [each for each in file.gone if each in expired or (each.role == "entry" and not must_wait)]


def _archiving(locked: Locked, agent: Agent, due: Mapping[str, Sequence[Gone]], lead: str = "") -> Operation:
    from vaultkeeper.change.archiving import to_archive
    from vaultkeeper.change.written_files import archived_lines

    history = locked.history.of(agent)

    def forget() -> None:
        for name, gone in due.items():
            file, leaving = tracking_of(history).files[name], {(each.text, each.role) for each in gone}
            rest = [each for each in file.gone if (each.text, each.role) not in leaving]
            keep_file(history, name, file._replace(gone=rest, whole=file.whole if rest else ""))

    # Another machine may have rotated them, or a pass that was cut short.
    held = {*map(wording, archived_lines(locked.vault, agent, 0))}
    texts = [each for gone in due.values() for each in gone if each.role != "heading"]
    texts = [each for each in texts if not held.issuperset(map(wording, text_lines(each.text)))]
    texts = [each for each in texts if not held.issuperset(map(wording, text_lines(each.shown)))]
    if not texts:
        return Operation("last_good", afterwards=forget)
    title = lead + listed([*dict.fromkeys(each.section or "the top" for each in texts)], 3) + TAKEN_BY_OTHERS
    private_as = tuple({tracking_of(history).files[name].path for name in due})
    source = private_as[0] if private_as == (agent.charter,) else agent.notes
    change, transfers = to_archive(locked, agent, title, [e.shown for e in texts], source, leave_note=False)
    dropped = sum(each.role == "entry" for each in texts)
    expired = sum(each.lost_at is not None for each in texts)
    news = {
        f"{counted(dropped, 'entry')} that another writer dropped went to the archive.": dropped,
        f"{counted(expired, 'lost passage')} went to the archive after 14 days.": expired,
    }
    events = [Event(locked.now + WEEK, message, change.path) for message, number in news.items() if number]
    return Operation("last_good", Plan((change,), tuple(transfers), private_as), events=events, afterwards=forget)


def _clearing_last_good_note(locked: Locked, agent: Agent, notes: str) -> Operation:
    """That note goes once the notes have all of its text."""
    path = locked.vault.archive(agent).last_good_note
    before = locked.vault.read(path) if locked.vault.exists(path) else ""
    kept = body(before).replace(LAST_GOOD_INTRO, "", 1)
    if before and own_properties(before, "last good") and has_lines(notes, kept):
        return Operation("last_good", Plan((removing(path, before),), (Transfer(kept, path, agent.notes, True),)))
    return Operation("last_good")
