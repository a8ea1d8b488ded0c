"""Beside other programs on Windows, where an open file can't be replaced."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest
from faults import LOG, assert_each_once, over_budget
from scratch import SMALL, STATUS, entries, entry, notes, problems, run, wait_for

from vaultkeeper.vault.reading import open_shared

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows' rules for open files")

APPENDER = """
import itertools, os, sys, time
for number in itertools.count():
    if os.path.exists(sys.argv[2]):
        break
    line = f"- 2026-12-01: appended line A{number:05}.\\n"
    try:
        with open(sys.argv[1], "a", newline="") as file:
            file.write(line)
        sys.stdout.write(line)
    except PermissionError:
        pass  # in the instant of a replacement; only a line that was written must be kept
    time.sleep(0.2)
"""


@contextmanager
def appender(vault, folder):
    """Gives a list that holds, afterwards, the lines that it wrote."""
    written = []
    argv = [sys.executable, "-c", APPENDER, vault / "notes.md", folder / "stop"]
    with open(folder / "written", "w") as record, subprocess.Popen(argv, stdout=record):
        try:
            wait_for(lambda: "A00001" in vault.read())
            yield written
        finally:
            (folder / "stop").touch()
    written += (folder / "written").read_text().splitlines(keepends=True)


def test_passes_beside_an_appender_succeed_and_keep_every_line(vault, tmp_path):
    vault.configure(budget=3000)
    vault.write("notes.md", notes(LOG))
    with appender(vault, tmp_path) as written:
        for first in range(44, 260, 36):
            vault.append("".join(entries(36, first)))
            assert problems(vault.keep(), "notes") == []
            assert entry(first - 1) in vault.archived()
    vault.keep()
    assert_each_once(vault, [*entries(260), *written])


@pytest.mark.parametrize("holding", [lambda path: open(path, "ab"), open_shared], ids=["writer", "sharing reader"])  # noqa: SIM115
def test_a_note_that_is_held_open_is_named_and_nothing_is_left(vault, holding):
    with holding(over_budget(vault) / "notes.md"):
        assert "another program has it open" in problems(vault.keep(), "notes")[0]
    assert sorted(path.name for path in vault.root.rglob("*")) == ["Memory status.md", "notes.md", "vaultkeeper.yaml"]
    assert problems(vault.keep()) == []
    assert_each_once(vault, LOG)


def test_an_editor_can_move_a_note_aside_and_save_while_we_read_it(vault):
    note = vault.write("기억.md", "old\n")
    with open_shared(note) as ours:
        note.rename(vault / "기억.md~")
        note.write_bytes(b"new\n")
        (vault / "기억.md~").unlink()
        assert ours.read() == b"old\n"
    assert vault.files() == {"기억.md": b"new\n"}


def test_a_note_keeps_its_letter_case_in_a_folder_that_is_not_ascii(vault):
    vault.configure(notes="기억/memory.md")
    vault.write("기억/MEMORY.md", notes())
    assert problems(vault.keep()) == []
    assert (os.listdir(vault / "기억"), len(vault.read("기억/MEMORY.md")) <= 8000) == (["MEMORY.md"], True)


def test_piped_output_is_utf8(vault):
    over_budget(vault, ["- 2026-02-01: 부두에서 여권을 찾았다.\n", *entries(44)]).keep()
    assert "부두에서 여권을 찾았다" in vault.command("recall", "여권을").stdout
    assert "부두" in vault.command("run", "--agent", "부두", code=2).stderr


def test_cmd_runs_a_printed_command(tmp_path):
    shown = run([sys.executable, "-m", "vaultkeeper", "demo", str(tmp_path / "Tom's R&D (old)")]).stdout
    command = re.search(r"(?m)^  (cd .*)", shown)[1]
    script = tmp_path / "pasted.cmd"
    script.write_text(f'@{command}\n@"{sys.executable}" -m vaultkeeper recall "oven fan"\n')
    assert "oven" in run(["cmd", "/c", str(script)], cwd=tmp_path).stdout.lower()


def test_the_watcher_rotates_a_note_that_grows(vault):
    def is_rotated():
        with suppress(FileNotFoundError):  # for the instant in which it is replaced
            return vault.archive_notes() and (vault / "notes.md").stat().st_size < 2000

    vault.write("notes.md", SMALL)
    vault.configure({"quiet": "0.2s"}, budget=1500)
    with subprocess.Popen(vault.argv("watch"), stdout=subprocess.DEVNULL) as watcher:
        try:
            wait_for((vault / STATUS).exists, 120)
            vault.append("".join(LOG[3:]))
            wait_for(is_rotated, 120)
        finally:
            watcher.kill()
    assert_each_once(vault, LOG)
