"""Sending text that is no rotated entry to the archive note of this month."""

from collections.abc import Sequence

from vaultkeeper.config.settings import Agent
from vaultkeeper.markdown.text import ended, line_end, padding
from vaultkeeper.note.archive import batch_head
from vaultkeeper.note.links import Retargeter
from vaultkeeper.note.plan import Change, Transfer, appending
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.wording import day

_NO_ROTATION = 0  # so that no note takes the batch for one that it has not been through


def to_archive(
    locked: Locked, agent: Agent, title: str, pieces: Sequence[str], note: str, *, leave_note: bool = True
) -> tuple[Change, list[Transfer]]:
    """The archive's side of a plan. `pieces` are whole lines of the `note`, or were so unless they `leave_note` now."""
    vault, month = locked.vault, day(locked.now)[:7]
    archive, source_text = Privacy(vault).archive_for(agent, note), vault.read_if_present(note) or ""
    path, eol = archive.note(month), line_end(source_text)
    before = vault.read_if_present(path)
    retargeter = Retargeter(note, source_text, {}, {path: before or ""}, vault.exists, ())
    text = before or archive.head(month).replace("\n", eol)
    text += padding(text, eol) + batch_head(_NO_ROTATION, len(pieces), title, None, eol)
    are_items = all(piece.lstrip()[:2] in ("- ", "* ", "+ ") for piece in pieces)
    text += ("" if are_items else eol).join(ended(retargeter.rewrite(piece, path), eol) for piece in pieces)
    transfers = [Transfer(piece, note if leave_note else None, path) for piece in pieces]
    for definition in retargeter.missing_definitions("".join(pieces), path):
        text += padding(text, eol) + definition + eol
        transfers.append(Transfer(definition, None, path))
    return appending(path, before, text[len(before or "") :]), transfers
