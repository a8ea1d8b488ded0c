"""A checkout or a sync copies older files back. Neither the next pass nor an undo doubles a line."""

import runpy
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from faults import memory_lines, over_budget, settle, settled_pass
from scratch import STATUS, entries, notes

from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.markdown.text import body, text_lines
from vaultkeeper.note.verify import is_separator, own_lines

CASES = [path for path in sorted(Path(__file__).parent.glob("cases/*.py")) if path.stem != "undo"]


def texts(vault):
    paths = (path.relative_to(vault.root).as_posix() for path in vault.root.rglob("*.md"))
    return {name: vault.read(name) for name in paths if name not in (STATUS, "Purge review.md")}


def lines(vault):
    found = Counter()
    for name, text in texts(vault).items():
        own = own_lines(text, name)
        found.update(line for line in text_lines(body(text)) if line not in own and not is_separator(line))
    return found


def undo_all(vault):
    def undo_until_refused():
        while True:
            settle(vault)
            vault.undo()

    with pytest.raises(VaultkeeperError, match="nothing to undo"):
        undo_until_refused()


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_undo_doubles_nothing_that_an_old_copy_has_brought_back(vault, path, is_edited):
    case = SimpleNamespace(**runpy.run_path(str(path)))
    case.prepare(vault)
    settle(vault)
    old, before, wanted = texts(vault), lines(vault), memory_lines(vault)
    case.act(vault)
    most = before | lines(vault)
    for name, text in old.items():
        if not name.startswith("Memory archive/"):
            head = text.removesuffix(body(text))
            vault.write(name, f"{head}The pier is blue ({name}).\n\n{body(text)}" if is_edited else text)
    undo_all(vault)
    assert {line: count for line, count in lines(vault).items() if count > most.get(line, 1)} == {}
    assert wanted - memory_lines(vault) == set()


def test_a_recovery_note_goes_when_its_text_is_back_unless_the_owner_wrote_in_it(vault):
    over_budget(vault, entries(44)).keep()
    for name in vault.archive_notes():
        vault.write(name, vault.read(name).partition("%% vaultkeeper")[0])
    settled_pass(vault)
    first, _ = (name for name in vault.archive_notes() if "recovered" in name)
    vault.append("Ask Mara about these.\n", first)
    undo_all(vault)
    assert [name for name in vault.archive_notes() if "recovered" in name] == [first]


def test_undo_returns_only_the_entries_that_an_older_copy_lacks(vault):
    over_budget(vault, entries(44)).keep()
    vault.write("notes.md", notes(entries(10)))
    undo_all(vault)
    assert [lines(vault)[each.rstrip()] for each in entries(36)] == [1] * 36
    assert "".join(entries(36)) in vault.read()


@pytest.mark.parametrize("restored", ["notes.md", "Memory archive/", ""])
@pytest.mark.parametrize("then", [settled_pass, undo_all])
def test_files_of_an_earlier_rotation_double_no_entry(vault, restored, then):
    over_budget(vault, entries(44)).keep()
    vault.append("".join(entries(10, 44)))
    old = texts(vault)
    settled_pass(vault)
    for name, text in old.items():
        if name.startswith(restored):
            vault.write(name, text)
    then(vault)
    assert [lines(vault)[each.rstrip()] for each in entries(54)] == [1] * 54
