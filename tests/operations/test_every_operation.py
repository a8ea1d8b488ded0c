"""What holds for every kind of operation. Each file in `cases` prepares a vault for one kind, and carries it out."""

import contextlib
import runpy
import shutil
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from faults import disk_full_at, killed_at, memory_lines, settle, settled_pass
from scratch import problems

from vaultkeeper.change import apply
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.text import body, split_lines
from vaultkeeper.note.plan import Change, Edit, UnsoundPlanError
from vaultkeeper.note.verify import is_separator, own_lines, verify
from vaultkeeper.vault.state import state_home

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

SPOILERS = {"dropped": lambda line: "", "doubled": lambda line: f"{line.rstrip()}\n{line}", "altered": "not {}".format}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("cases/*.py")), ids=lambda path: path.stem)
def case(request, vault):
    found = SimpleNamespace(**runpy.run_path(str(request.param)))
    found.prepare(vault)
    settle(vault)
    return found


def plans_of(case, vault, monkeypatch):
    """Those that reach the verifier, each with the files as they were then."""
    plans = []

    def listening(plan, read):
        plans.append((plan, {each.destination: read(each.destination) for each in plan.transfers}))
        verify(plan, read)

    monkeypatch.setattr(apply, "verify", listening)
    case.act(vault)
    return plans


def spoilt(plan):
    for turn, change in enumerate(plan.changes):
        head, lines = change.after.removesuffix(body(change.after)), split_lines(body(change.after))
        own = own_lines(change.after, change.path)
        numbers = [n for n, line in enumerate(lines) if not is_separator(line) and line.rstrip("\r\n") not in own]
        for number in {*numbers[:2], *numbers[:: max(len(numbers) // 5, 1)], *numbers[-2:]}:
            for spoil in SPOILERS.values():
                text = head + "".join([*lines[:number], spoil(lines[number]), *lines[number + 1 :]])
                wrong = Change(change.path, change.before, (Edit(0, len(change.before or ""), text),))
                yield replace(plan, changes=(*plan.changes[:turn], wrong, *plan.changes[turn + 1 :]))


def test_a_plan_that_drops_doubles_or_alters_a_line_is_refused(case, vault, monkeypatch):
    wrong_plans = [(wrong, files) for plan, files in plans_of(case, vault, monkeypatch) for wrong in spoilt(plan)]
    assert wrong_plans
    for wrong, files in wrong_plans:
        with pytest.raises(UnsoundPlanError):
            verify(wrong, files.get)


@pytest.mark.parametrize("fault", [killed_at, disk_full_at])
def test_an_interruption_at_any_step_loses_no_line(case, vault, tmp_path, fault):
    def act():
        with contextlib.suppress(NoteError):
            case.act(vault)

    folders = {vault.root: tmp_path / "saved vault", state_home(): tmp_path / "saved state"}
    state_home().mkdir(exist_ok=True)
    for folder, copy in folders.items():
        shutil.copytree(folder, copy, symlinks=True)
    wanted = memory_lines(vault)
    act()  # so that no child imports the same modules again
    for step in count():
        for folder, copy in folders.items():
            for path in folder.iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            shutil.copytree(copy, folder, symlinks=True, dirs_exist_ok=True)
        if not fault(partial(act), step):
            break
        assert wanted - memory_lines(vault) == set(), step
        assert problems(settled_pass(vault), "notes") == [], step
        assert wanted - memory_lines(vault) == set(), step
    assert step > 1


def test_undoing_all_that_can_be_undone_loses_no_line(case, vault):
    wanted = memory_lines(vault)
    case.act(vault)
    while vault.command("undo", code=None).returncode == 0:
        assert wanted - memory_lines(vault) == set()
    assert "nothing to undo" in vault.command("undo", code=2).stderr
