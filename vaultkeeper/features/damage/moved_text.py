"""Text that left a file and is no loss: a change of branch took it, or vaultkeeper on another machine moved it."""

import re
from contextlib import suppress

from vaultkeeper.config.settings import Agent
from vaultkeeper.errors import NoteError
from vaultkeeper.features.damage.loss import TAKEN_BY_OTHERS, TrackedFile
from vaultkeeper.markdown.text import text_lines
from vaultkeeper.note.archive import MONTH_NOTE, Archive
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import HOUR

_SYNC_LAG = HOUR  # a synced note keeps the time at which the other machine wrote it
_OUR_COPIES = rf"(?ms)^# From [^\n]*{TAKEN_BY_OTHERS}\r?$.*?(?=^# From |\Z)"


def moved_lines(vault: Vault, agent: Agent, file: TrackedFile) -> set[str]:
    """Their wording. Where git or the archive can't be read, nothing is excused, so the loss is reported."""
    from vaultkeeper.note.verify import wording
    from vaultkeeper.vault.git import left_by_checkout

    lines: set[str] = set()
    with suppress(NoteError):
        lines |= left_by_checkout(vault.locate_source(file.path), int(file.changed_at))
    # A sync may bring the archive later than the file, so a loss that stands is asked about again.
    since = min([file.changed_at, *(each.at for each in file.losses)]) - _SYNC_LAG
    # What leaves a shared file goes to the archive of one of its agents.
    for each in vault.config.agents:
        if each.name == agent.name or any(layer.path == file.path for layer in each.prompt_layers):
            for archive in vault.archives(each):
                with suppress(NoteError):
                    lines |= _lately_archived(vault, archive, since)
    return set(map(wording, lines))


def _lately_archived(vault: Vault, archive: Archive, since: float) -> set[str]:
    lines: set[str] = set()
    for name in vault.listing(vault.locate(archive.note("")).parent):
        path = f"{archive.folder}/{name}"
        is_a_move = MONTH_NOTE.search(name) or archive.topic_of(name) or path == archive.retired_note
        if is_a_move and vault.changed_at(path) >= since:
            lines.update(text_lines(re.sub(_OUR_COPIES, "", vault.read_if_present(path) or "")))
    return lines
