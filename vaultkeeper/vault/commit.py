"""The only code that writes notes. Nobody else takes our lock, so each step assumes a writer at the worst moment."""

import os
import time
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.text import encode
from vaultkeeper.note.plan import Change, Plan
from vaultkeeper.vault import system
from vaultkeeper.vault.displaced import (
    Displaced,
    draft_path,
    hide,
    put_in_place,
    sweep_drafts,
)
from vaultkeeper.vault.folder import UnwrittenVault, Vault, read_own_note
from vaultkeeper.vault.reading import (
    LARGEST_ARCHIVE,
    ChangedError,
    MissingError,
    decode_leniently,
    read_bytes,
    read_shared,
    real_path,
)
from vaultkeeper.vault.system import (
    adopt,
    check_writable,
    copy_access,
    is_in_use,
    patiently,
    require_closed,
    restrict,
    widest_mode,
)
from vaultkeeper.wording import cause

_NAME_CACHE = 1.1  # for a second, a FUSE disk gives the old file to whoever spells its name in another letter case
_OTHER_GROUP = (
    "{} had a group that you can't set. It has your usual group now, with no more rights than everyone has. "
    "If another user needs it, join that group and give the file back to it."
)
_NO_HARD_LINKS = (
    "{} is on a disk without hard links, such as exFAT. Text that a program saves in the very instant in which the "
    "note is replaced can be lost there. Move the vault to another disk if you can."
)


def commit(vault: Vault, plan: Plan) -> None:
    """Under the lock. Raises ChangedError if the plan is out of date; what was written by then holds only copies."""
    if isinstance(vault, UnwrittenVault):
        vault.pretend(plan.changes)
        return
    private = {*plan.private_as, *(each.source for each in plan.transfers if each.source)}
    private = {path for path in private if not vault.is_archived(path)}
    for change in plan.changes:
        if change.path in vault.following.guessed:
            raise NoteError(
                f"{change.path} may be only a copy of a file that is missing, so it is left alone. If it is the "
                "moved file, accept the proposal to correct the config."
            )
    targets = [(change, vault.locate(change.path)) for change in plan.changes]
    for change, target in targets:
        with _failing_clearly(change.path):
            check_writable(target, change.path)
            _current(change, target)
            if change.before is not None:
                patiently(partial(require_closed, target))
    vault.forget_listings()
    for change, target in targets:
        with _failing_clearly(change.path):
            sources = [] if change.path in private else _existing(vault, sorted(private))
            if change.before is None:
                _create(vault, target, encode(change.after), sources)
            elif change.removes_file:
                patiently(partial(_remove, vault, change, target))
            else:
                patiently(partial(_replace, vault, change, target, sources))
            system.flush_folder(target.parent)


def write_own_note(vault: Vault, path: str, kind: str, text: str) -> str | None:
    """Under the lock. For the status note, the review and the audit, which are generated anew each time.

    Gives the text that it replaced, which may hold a tick that was saved just now.
    """
    target = vault.locate(path)
    if isinstance(vault, UnwrittenVault):
        return None
    with _failing_clearly(path):
        check_writable(target, path)
        sweep_drafts(target.parent, vault.listing(target.parent))
        sources = _existing(vault, [each for a in vault.config.agents for each in (a.notes, a.charter) if each])
        if not os.path.lexists(target):
            _create(vault, target, encode(text), sources)
            return None
        with _draft(vault, target, encode(text), sources, replaces=True) as draft:
            read_own_note(vault, path, kind)  # refuses a note that is not ours
            spelt = _as_on_disk(target)
            if system.exchange(draft, spelt):
                return _once_saved(draft)
            return _replace_own_note_portably(draft, spelt)


def _replace_own_note_portably(draft: Path, target: Path) -> str:
    replaced: list[Path] = []

    def aside() -> Path:
        replaced.append(draft_path(target))
        return replaced[-1]

    patiently(partial(require_closed, target))
    patiently(partial(target.rename, aside()))
    put_in_place(draft, target, aside)
    texts = []
    for file in filter(Path.exists, replaced):
        texts.append(_once_saved(file))
        patiently(file.unlink)
    return "\n".join(texts)


def _once_saved(file: Path) -> str:
    """A save in place may be half done."""
    for _ in range(50):
        with system.without_writers(file) as free:
            if free is not False:
                break
        time.sleep(0.01)
    return decode_leniently(file.read_bytes())


def _current(change: Change, target: Path) -> bytes:
    """The file as it is now, which must be the planned text or, where the edits allow it, that and more."""
    if change.before is None:
        if os.path.lexists(target):
            raise ChangedError(change.path)
        return b""
    try:
        current, planned = read_bytes(target, change.path, LARGEST_ARCHIVE), encode(change.before)
    except MissingError:
        raise ChangedError(change.path) from None
    # What follows a cut at the very end may be the rest of the entry that leaves.
    cuts_the_end = any(edit.start < edit.end == len(change.before) for edit in change.edits)
    splits_a_line = not change.before.endswith("\n") and any(edit.end == len(change.before) for edit in change.edits)
    if current != planned and (cuts_the_end or splits_a_line or not current.startswith(planned)):
        raise ChangedError(change.path)
    return current


def _replace(vault: Vault, change: Change, target: Path, sources: Sequence[Path]) -> None:
    current, spelt = _current(change, target), _as_on_disk(target)
    appended = current[len(encode(change.before or "")) :]
    try:
        with _draft(vault, target, encode(change.after) + appended, sources, replaces=True) as draft:
            if not read_shared(target).startswith(current):
                raise ChangedError(change.path)
            # The name comes first, so that the old file is never without one that says how to read it.
            displaced = hide(
                vault.root, draft, partial(Displaced.of, target, current, draft_inode=draft.stat().st_ino or 1)
            )
            if not system.exchange(displaced.path, spelt) and not _replace_portably(displaced, spelt):
                vault.cautions[target] = _NO_HARD_LINKS
                if spelt != target:
                    time.sleep(_NAME_CACHE)
    except FileNotFoundError:
        raise ChangedError(change.path) from None  # some editors move a note away while they save it


def _replace_portably(draft: Displaced, target: Path) -> bool:
    """Two renames, neither of which replaces a file: one that did would erase a save by rename, unseen."""
    try:
        require_closed(target)
        target.rename(draft.aside)
    except OSError:
        patiently(draft.path.unlink)
        raise
    return draft.take_place(target)


def _remove(vault: Vault, change: Change, target: Path) -> None:
    hide(vault.root, target, partial(Displaced.of, target, _current(change, target)))


def _as_on_disk(target: Path) -> Path:
    """Where a disk ignores letter case, replacing a file would give it the spelling of the config."""
    if not os.path.lexists(target.with_name(target.name.swapcase())):
        return target
    return target.with_name(spelling_among(target.name, os.listdir(target.parent)))


def spelling_among(name: str, names: Collection[str]) -> str:
    def folded(text: str) -> str:
        return unicodedata.normalize("NFC", text).casefold()

    return name if name in names else next((each for each in names if folded(each) == folded(name)), name)


def _create(vault: Vault, target: Path, data: bytes, sources: Sequence[Path]) -> None:
    for folder in reversed(target.parents):
        if not folder.exists():
            if vault.root.is_relative_to(folder):
                raise NoteError(f"The vault {vault.root} is gone. Mount it again.")
            folder.mkdir()
            adopt(folder, folder.parent)
            system.flush_folder(folder.parent)
    with _draft(vault, target, data, sources, replaces=False) as draft:
        try:
            system.rename_to_new(draft, target)
        except FileExistsError:
            raise ChangedError(target.name) from None


@contextmanager
def _draft(vault: Vault, target: Path, data: bytes, sources: Sequence[Path], *, replaces: bool) -> Iterator[Path]:
    """The new file, flushed to disk under a hidden name, for the block to put in place."""
    draft = draft_path(target)
    try:
        with _new_file(draft, 0o600 if replaces else 0o666 & widest_mode(target, sources)) as file:
            if replaces:
                if not copy_access(target, draft):
                    vault.cautions[target] = _OTHER_GROUP
            else:
                adopt(draft, sources[0] if sources else target.parent)
            restrict(draft, sources)
            file.write(data)
            file.flush()
            system.flush(file.fileno())
        made = draft.stat()
        yield draft
        vault.written[target] = made
    finally:
        draft.unlink(missing_ok=True)


def _new_file(path: Path, mode: int) -> BinaryIO:
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


def _existing(vault: Vault, paths: Sequence[str]) -> list[Path]:
    return [real_path(vault.root / path) for path in paths if vault.exists(path)]


@contextmanager
def _failing_clearly(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_in_use(error):
            raise NoteError(
                f"{name} can't be replaced, because another program has it open. Nothing is lost. Close it there, or "
                "have that program reopen it for each write; the next pass finishes the work."
            ) from error
        raise NoteError(
            f"{name} can't be written ({cause(error)}). Nothing is lost. Check the free space, and the owner and "
            "permissions of the file; the next pass finishes the work."
        ) from error
