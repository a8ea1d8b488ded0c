"""A vault on a real exFAT disk, which has no hard links, no exchange, no owners and no letter case.

Run as root, with exfatprogs and exfat-fuse: unshare --mount python tests/platforms/exfat.py
"""

import os
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from faults import LOG, assert_each_once, killed_at, over_budget, settled_pass, small_vaults, visible
from scratch import Scratch, entries, notes, problems, run


@contextmanager
def exfat_disk(folder):
    image, disk = folder / "image", folder / "disk"
    disk.mkdir()
    with open(image, "wb") as file:
        file.truncate(64 * 2**20)
    run(["mkfs.exfat", image])
    with ExitStack() as afterwards:
        device = run(["losetup", "--find", "--show", image]).stdout.strip()
        afterwards.callback(run, ["losetup", "--detach", device])
        run(["mount.exfat-fuse", device, disk])
        afterwards.callback(run, ["umount", "--lazy", disk])
        yield disk


def it_rotates_says_what_can_be_lost_and_undoes(disk):
    vault = over_budget(Scratch(disk / "rotated"))
    assert "disk without hard links" in vault.command("run", "--strict").stdout
    assert LOG[0] in vault.archived()
    assert_each_once(vault, LOG)
    assert "S0000" in vault.command("recall", "S0000").stdout
    vault.command("undo")
    assert all(line in vault.read() for line in LOG)


def a_note_keeps_its_letter_case(disk):
    vault = Scratch(disk / "case")
    vault.configure(notes="memory.md")
    vault.write("MEMORY.md", notes())
    assert not (found := problems(vault.keep())), found
    assert "MEMORY.md" in os.listdir(vault.root)
    assert len(vault.read("MEMORY.md")) <= 8000


def ten_rotations_keep_every_line_once(disk):
    vault = over_budget(Scratch(disk / "grown"))
    for first in range(44, 244, 20):
        vault.append("".join(entries(20, first)))
        assert not (found := problems(settled_pass(vault))), found
    assert_each_once(vault, entries(244))


def a_kill_at_any_step_loses_nothing(disk):
    for step, vault in small_vaults(disk):
        if not killed_at(vault.keep, step):
            assert step > 10
            return
        assert not (vault / "notes.md").exists() or all(line in visible(vault) for line in LOG)
        assert not (found := problems(settled_pass(vault))), found
        assert_each_once(vault, LOG)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, exfat_disk(Path(scratch)) as mounted:
        os.environ["VAULTKEEPER_STATE_DIR"] = f"{scratch}/state"
        for check in (
            it_rotates_says_what_can_be_lost_and_undoes,
            a_note_keeps_its_letter_case,
            ten_rotations_keep_every_line_once,
            a_kill_at_any_step_loses_nothing,
        ):
            check(mounted)
            print("ok:", check.__name__.replace("_", " "), flush=True)
