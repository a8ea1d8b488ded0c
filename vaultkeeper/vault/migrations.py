"""All that knows what older releases stored. It is loaded only when such a file is met.

`migrated` gives a file of the local state today's shape as it is read, and the first pass stores them all so.
"""

import os
import re
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.text import body, decode, digest, text_lines
from vaultkeeper.note.plan import Change, Edit, Transfer, appending, apply_edits
from vaultkeeper.report import problem_id, proposal_id
from vaultkeeper.vault.displaced import Displaced, find_in_hidden, hide
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History
from vaultkeeper.vault.journal import Record, newest_first
from vaultkeeper.vault.reading import LARGEST_ARCHIVE, read_bytes
from vaultkeeper.vault.state import by_name
from vaultkeeper.wording import counted

if TYPE_CHECKING:
    from vaultkeeper.note.passages import Passage

Data = dict[str, Any]

# Version 1 stored a record as a list, in this order.
_PROBLEM = "code severity agent subject title advice weight link since dismissed"
_SECTION = "title text fullest highs lost"
# The two empty groups stand for the folder's key and origin, which its names lacked.
_OLD_BOX = re.compile(r"([ \t>]*+[-*+] \[.\] .*?) · .*\^([0-9a-f]{4}-[0-9a-f]{8}(?:-\d+)?)\b")
_DISPLACED = re.compile(
    r"\.(.+)\.(\d+)-(\d+)-([0-9a-f]{16})-(\d+)(?:-(\d+)-(\d+)-([0-9a-f]{16}))?()()\.displaced1", re.DOTALL
)


def migrated(root: Path, name: str, version: int, data: Data) -> Data:
    group = name.partition("/")[0]
    if version == 1 and group == "undo":
        return _record_of_version_1(root, name, data)
    if version == 1:
        _of_version_1(group, data)
    if group == "history":
        _history_of_version_2(data)
    return data


def upgrade_state(vault: Vault, history: History) -> None:
    """Under the lock. Its holder stores the history."""
    state = vault.state
    try:
        for file in list(state.folder.rglob("*.json")):
            name = file.relative_to(state.folder).as_posix().removesuffix(".json")
            if name != "history" and (data := state.read(name)):
                status = file.stat()
                state.write(name, data, durable=True)
                if vault.is_written:
                    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))  # it expires by its age
    except (NoteError, OSError) as error:
        state.troubles.append(f"The local state could not be brought up to date. {error}")
    _guard_lost_archive_notes(vault, history)
    state.has_met_old_files = False


def hide_old_displaced(vault: Vault, folder: Path) -> None:
    """Version 1 left displaced files beside their notes. They move to the hidden folder, and stay open for writers."""
    for name in vault.listing(folder):
        for old in find_in_hidden(folder, [name], _DISPLACED):
            content = read_bytes(folder / name, name, LARGEST_ARCHIVE)
            hide(vault.root, folder / name, partial(_displaced_of_version_1, old, content))
    vault.forget_listings()


def _displaced_of_version_1(old: Displaced, content: bytes, hidden: Path) -> Displaced:
    settled = Displaced.of(old.note, content, hidden)
    if old.is_accounted_for(content):  # git may have committed it, and checked it out
        return settled
    return old._replace(hidden=hidden, folder_key=settled.folder_key, origin=settled.origin)


def migrated_review(text: str) -> str:
    """Version 2 had a box for each rule or run of rules in each file, with a block id. It keeps its own ticks."""
    if "\nwritten: " not in text[: body_start(text)]:
        return text
    lines = []
    mark = ""
    for line in text.split("\n"):
        if line.startswith("#"):
            mark = " *(suggested)*" if "# Tagged as patches" in line else ""
        if box := _OLD_BOX.match(line):
            line = f"{box[1]}{mark} `{digest(box[2], 6)}`"
        lines.append(line)
    return "\n".join(lines)


def boxes_of_old_review(
    text: str, agent_key: str, path: str, lessons: Iterable["Passage"], in_runs: Sequence["Passage"]
) -> dict[str, tuple["Passage", ...]]:
    """What each box of a migrated review may stand for, by its id. `in_runs` are the patches and the blocks."""
    from vaultkeeper.note.passages import lesson_id

    units: list[tuple[Passage, ...]] = [(each,) for each in lessons]
    for length in {box.count("\n    - ") + 1 for box in text.split("\n- [")} - {1}:
        units += [tuple(in_runs[start : start + length]) for start in range(len(in_runs) - length + 1)]
    found: dict[str, tuple[Passage, ...]] = {}
    copies: Counter[str] = Counter()
    for unit in units:
        text_id = lesson_id(path, "".join(each.text for each in unit))
        found[f"{text_id}-{copies[text_id]}".removesuffix("-0")] = unit
        copies[text_id] += 1
    for passage in lessons:
        if passage.uncut != passage.text:  # version 1 took it for one lesson with its neighbours
            text_id = lesson_id(path, passage.uncut)
            earlier = found.get(text_id, ())
            if not earlier or earlier[-1].end == passage.start:
                found[text_id] = (*earlier, passage)
    return {digest(f"{agent_key}-{text_id}", 6): unit for text_id, unit in found.items()}


def _named(fields: str, values: Sequence[Any]) -> Data:
    return dict(zip(fields.split(), values, strict=False))


def _history_of_version_1(data: Data) -> None:
    problems = [_named(_PROBLEM, each) for each in data.pop("problems", ())]
    data["vault_problems"] = [each for each in problems if each["agent"] is None]
    data["dismissals"] = {id_: _named("severity weight until", e) for id_, e in data.get("dismissals", {}).items()}
    for name, past in data.get("agents", {}).items():
        past["problems"] = [each for each in problems if each["agent"] == name]
        past["durable"] = [_named(_SECTION, each) for each in past.get("durable", ())]
        past["events"] = [_named("until message link", each) for each in past.get("events", ())]
        past["done"] = [
            {"at": at, "label": f"Rotated {counted(entries, 'entry')}", "links": links, "kind": "rotation"}
            for at, entries, links in past.get("rotations", ())
        ]


def _of_version_1(group: str, data: Data) -> None:
    if group == "history":
        _history_of_version_1(data)
    elif group == "added":
        data["put_back"] = [_named("path text at origin", each) for each in data.get("put_back", ())]
        data["batches"] = [_named("path", each) for each in data.get("batches", ())]
    elif group == "alerts":
        data["failures"] = {key: _named("channel cause", each) for key, each in data.get("failures", {}).items()}
    elif group == "heard":
        for channel, heard in data.items():
            data[channel] = {"problems": {id_: _named("headline severity at", each) for id_, each in heard.items()}}


def _history_of_version_2(data: Data) -> None:
    """It may still hold what version 1 left unsaid."""
    problems = list(data.get("vault_problems", ()))
    for past in data.get("agents", {}).values():
        problems += past.get("problems", ())
        _agent_of_version_2(past)
    for problem in problems:
        if not problem.get("basis"):
            problem["basis"] = "notes" if problem["agent"] else "config"
    if audit := data.get("memos", {}).get("audit"):
        audit["proposals"] = [_audit_offer_of_version_2(each) for each in audit.pop("offers", ())]
    # Where no boxes were recorded, the status note offered to dismiss each problem.
    inbox = data.setdefault("memos", {}).setdefault("inbox", {})
    if not inbox.get("is_known"):
        ids = [problem_id(each["code"], each["agent"], each["subject"]) for each in problems]
        inbox["boxes"] = {id_: {"action": "dismiss", "targets": [id_]} for id_ in ids}


def _audit_offer_of_version_2(offer: Data) -> Data:
    """As a proposal."""
    moves = []
    for target in offer["targets"]:
        place: Data = {"occasion": "after an audit"}
        if offer["kind"] == "move_topic":
            place = {"topic": "procedure", "names": ["procedure"], "when": ""}
        move = [target["agent"], target["path"], target["addresses"], place, target["needs"]]
        moves.append(_named("agent source keys destination staying", move))
    first = offer["targets"][0]
    return offer | {
        "agent": first["agent"],
        "path": first["path"],
        "other_agents": [name for name in offer["agents"] if name != first["agent"]],
        "done": f"Moved text out of {first['path']}",
        "moves": moves,
        "stored_id": proposal_id(offer["kind"], None, "", offer["key"]),
    }


def _agent_of_version_2(past: Data) -> None:
    past.setdefault("excused_markers", past.get("memos", {}).get("tracking", {}).get("excused_markers", []))
    dismissed = [each for each in past.get("problems", ()) if each.get("dismissed")]
    for problem in dismissed:
        if problem["code"] == "purge_due" and problem.get("basis", "") in ("", "readings"):
            past.setdefault("models", []).append(problem["subject"])  # it was asked of each agent, and answered
    sections = past.pop("durable", ())
    if not sections:
        return
    past["durable_text"] = "".join(each["text"] for each in sections)
    if any(each["code"] == "durable_lost" for each in dismissed):
        sections = [each for each in sections if not each["lost"]]
    files = past.setdefault("memos", {}).setdefault("tracking", {}).setdefault("files", {})
    files.setdefault("notes", {"path": past["notes"], "text": "".join(map(_before_its_loss, sections))})


def _before_its_loss(section: Data) -> str:
    lines = [section["text"].rstrip()]
    if section["lost"] and (earlier := text_lines(section["fullest"])):
        later = [line for line in text_lines(section["text"]) if line not in earlier]
        lines = [section["fullest"].rstrip(), *later]
    return "\n".join(lines) + "\n\n"


def _guard_lost_archive_notes(vault: Vault, history: History) -> None:
    """Version 2 kept no copies. It named the archive notes, and only its journal has their text."""
    for agent in vault.config.agents:
        memos = history.of(agent).memos
        if "guarded" in memos:
            continue
        tracking = memos.get("tracking", {})
        files = {}
        # It watched these for stale saves. Each gets the text that we left in it, for the guard to compare.
        for path in {each["path"] for each in vault.state.read(f"added/{digest(agent.name)}").get("batches", ())}:
            files[path] = _guarded(vault, path, text=_lost_text(vault, agent.name, path))
        for name in tracking.get("archive_notes", ()):
            path = vault.following.archive(agent).note(name)
            if not vault.exists(path) or name in tracking.get("replaced_archive_notes", ()):
                files[path] = _guarded(vault, path, lost=_lost_text(vault, agent.name, path)) | {"has_loss": True}
        memos["guarded"] = {"files": files}


def _guarded(vault: Vault, path: str, **texts: str) -> Data:
    copy = f"copies/{digest(path)}"
    vault.state.try_write(copy, texts)
    return {"copy": copy, "is_ours": True, "first_name": Path(path).stem, "version": [0, time.time_ns(), 0]}


def _lost_text(vault: Vault, agent: str, path: str) -> str:
    present = set(text_lines(_text_of(vault.root, path)))
    for _, record in newest_first(vault, agent):
        for change in record.changes:
            if change.path == path and not present.issuperset(text_lines(change.after)):
                return change.after
    return ""


def _text_of(root: Path, path: str) -> str:
    if not os.path.lexists(root / path):
        return ""
    return decode(read_bytes(root / path, path, LARGEST_ARCHIVE))


def _record_of_version_1(root: Path, name: str, data: Data) -> Data:
    """It held a note's reverse edits, and of the archive only what that received."""
    from vaultkeeper.markdown.escape import last_rotation
    from vaultkeeper.note.archive import read_batches
    from vaultkeeper.note.retired import read_retired, without

    notes = [_inverted(path, text, [Edit(*edit) for edit in edits]) for path, text, edits in data["notes"]]
    is_rotation = data["kind"] == "rotation"
    archives = []
    transfers = []
    for path, received in data["received"].items():
        text = _text_of(root, path)
        if is_rotation:
            numbers = range(data["since"] + 1, last_rotation(notes[0].after) + 1)
            cuts = [Edit(batch.start, batch.end) for batch in read_batches(text) if batch.rotation in numbers]
            transfers += [Transfer(entry, notes[0].path, path) for entry in received]
            transfers += [Transfer(copy, None, path) for copy in data["copies"]]
        else:
            wanted = Counter(received)
            lessons = []
            for lesson in reversed(read_retired(text)):
                wanted[lesson.id] -= 1
                if wanted[lesson.id] >= 0:
                    lessons.append(lesson)
            cuts = list(without(path, text, lessons).edits) if lessons else []
            transfers += [Transfer(lesson.text, lesson.source, path) for lesson in lessons]
        if cuts and not body(apply_edits(text, cuts)).strip():
            archives.append(appending(path, None, text))
        else:
            archives.append(_inverted(path, text, cuts))
    noun = "entry" if is_rotation else "lesson"
    record = Record(data["kind"], data["agents"], [*archives, *notes], transfers, digest(name, 6), noun, is_rotation)
    return dict(by_name(record))


def _inverted(path: str, after: str, back: Sequence[Edit]) -> Change:
    shift, edits = 0, []
    for edit in sorted(back, key=lambda edit: (edit.start, edit.end)):
        edits.append(Edit(edit.start + shift, edit.start + shift + len(edit.text), after[edit.start : edit.end]))
        shift += len(edit.text) - (edit.end - edit.start)
    return Change(path, apply_edits(after, back), tuple(edits))
