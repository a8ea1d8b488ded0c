"""Reads a journal record of version 1, which held a note's reverse edits, and of the archive only what it received."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from vaultkeeper.markdown.archive_link import last_rotation
from vaultkeeper.markdown.text import body, digest
from vaultkeeper.note.archive import read_batches
from vaultkeeper.note.plan import Change, Edit, Transfer, appending, apply_edits
from vaultkeeper.note.retired import read_retired, without
from vaultkeeper.vault.state import by_name


def migrated(data: dict[str, Any], name: str, read: Callable[[str], str | None]) -> dict[str, Any]:
    notes = [_inverted(path, text, [Edit(*edit) for edit in edits]) for path, text, edits in data["notes"]]
    is_rotation = data["kind"] == "rotation"
    archives, transfers = [], []
    for path, received in data["received"].items():
        text = read(path) or ""
        if is_rotation:
            numbers = range(data["since"] + 1, last_rotation(notes[0].after) + 1)
            cuts = [Edit(batch.start, batch.end) for batch in read_batches(text) if batch.rotation in numbers]
            transfers += [Transfer(entry, notes[0].path, path) for entry in received]
            transfers += [Transfer(copy, None, path) for copy in data["copies"]]
        else:
            wanted, lessons = Counter(received), []
            for lesson in reversed(read_retired(text)):
                wanted[lesson.id] -= 1
                lessons += [lesson] if wanted[lesson.id] >= 0 else []
            cuts = list(without(path, text, lessons).edits) if lessons else []
            transfers += [Transfer(lesson.text, lesson.source, path) for lesson in lessons]
        is_new = cuts and not body(apply_edits(text, cuts)).strip()
        archives.append(appending(path, None, text) if is_new else _inverted(path, text, cuts))
    return {
        **data,
        "changes": by_name([*archives, *notes]),
        "transfers": by_name(transfers),
        "change": digest(name, 6),
        "noun": "entry" if is_rotation else "lesson",
        "is_automatic": is_rotation,
    }


def _inverted(path: str, after: str, back: Sequence[Edit]) -> Change:
    shift, edits = 0, []
    for edit in sorted(back, key=lambda edit: (edit.start, edit.end)):
        edits.append(Edit(edit.start + shift, edit.start + shift + len(edit.text), after[edit.start : edit.end]))
        shift += len(edit.text) - (edit.end - edit.start)
    return Change(path, apply_edits(after, back), tuple(edits))
