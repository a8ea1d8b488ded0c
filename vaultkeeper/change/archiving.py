"""The archive's side of a plan that is not made of moves."""

from collections.abc import Sequence

from vaultkeeper.config.settings import Agent
from vaultkeeper.markdown.text import line_end
from vaultkeeper.note.links import Retargeter
from vaultkeeper.note.moves import add_batch
from vaultkeeper.note.plan import Change, Transfer
from vaultkeeper.note.put_in import Appender
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.wording import day


def to_archive(
    locked: Locked, agent: Agent, title: str, pieces: Sequence[str], note: str, *, leave_note: bool = True
) -> tuple[Change, list[Transfer]]:
    """The archive's side of a plan. `pieces` are whole lines of the `note`, or were so unless they `leave_note` now."""
    vault, month = locked.vault, day(locked.now)[:7]
    archive, text = Privacy(vault).archive_for(agent, note), vault.read_if_present(note) or ""
    path = archive.note(month)
    before = vault.read_if_present(path)
    appender = Appender(path, before, archive.head(month), line_end(text))
    add_batch(appender, title, pieces, Retargeter(note, text, {}, {path: before or ""}, vault.exists, ()))
    transfers = [Transfer(piece, note if leave_note else None, path) for piece in pieces]
    return appender.change(), transfers + appender.transfers
