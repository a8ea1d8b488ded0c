"""One change to a vault, as data, and what it does to the config."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from vaultkeeper.config.schema import build_config
from vaultkeeper.config.settings import CONFIG_NAMES, Config
from vaultkeeper.markdown.text import split_lines
from vaultkeeper.note.plan import Change, Edit, Plan
from vaultkeeper.report import HistoryEdit, Setting
from vaultkeeper.vault.folder import Vault, load_config
from vaultkeeper.vault.history import Event
from vaultkeeper.vault.reading import config_files

_WITHOUT_A_FILE = "agents:\n  assistant:\n    notes: notes.md\n"


class Operation(NamedTuple):
    kind: str
    plan: Plan = Plan()
    label: str = ""  # what it did, such as "Rotated 3 entries". With one it is journalled, listed and can be undone
    noun: str = "passage"  # what its transfers are called
    is_automatic: bool = False  # nobody asked for it, so after an undo the watcher must not do it again
    events: Sequence[Event] = ()
    staging: Plan = Plan()  # written first and never undone: it makes the state that undoing `plan` returns to
    history_edits: Sequence[HistoryEdit] = ()  # made once the plan is written
    steps: Sequence[str] = ()  # what each of its proposals did


def config_changes(vault: Vault, settings: Sequence[Setting]) -> tuple[Change, ...]:
    """They keep the config's comments and its layout."""
    from vaultkeeper.config.editing import with_settings

    if vault.config_error:
        raise vault.config_error
    name = next(iter(config_files(vault.root)), CONFIG_NAMES[0])
    before = vault.read_if_present(name)
    after = with_settings(before or _WITHOUT_A_FILE, {tuple(place): value for place, value in settings})
    if after == (before or _WITHOUT_A_FILE):
        return ()
    return (Change(name, before, line_edits(before or "", after)),)


def check_config_changes(vault: Vault, plan: Plan) -> None:
    for change in (change for change in plan.changes if change.path in CONFIG_NAMES):
        from vaultkeeper.config.editing import check_config_change

        after = _WITHOUT_A_FILE if change.removes_file else change.after
        check_config_change(change.before or _WITHOUT_A_FILE, after, vault.root)


def reload_config(vault: Vault, plan: Plan) -> None:
    """Once the plan is written, so that the rest of the pass follows the new settings."""
    for change in (change for change in plan.changes if change.path in CONFIG_NAMES):
        from vaultkeeper.config.editing import parse

        if change.removes_file:
            vault.state.try_write("config", {"default": True})  # or it would be reported as lost
        if vault.is_written:
            vault.config = load_config(vault.root, vault.state)
        elif isinstance(config := build_config(parse(change.after or _WITHOUT_A_FILE)[0], vault.root), Config):
            vault.config = config


def line_edits(before: str, after: str) -> tuple[Edit, ...]:
    """Line by line, so that undo leaves later edits of other lines alone."""
    from difflib import SequenceMatcher

    old, new = split_lines(before), split_lines(after)
    starts = [0, *accumulate(map(len, old))]
    runs = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return tuple(Edit(starts[a], starts[b], "".join(new[c:d])) for tag, a, b, c, d in runs if tag != "equal")
