"""The digests that vaultkeeper writes, and the other boxes for a layer that gives nothing."""

import subprocess
import time
from datetime import date, timedelta

import pytest
from scratch import SMALL, STATUS, notes, problems

from vaultkeeper.features.digest.writing import digest_path
from vaultkeeper.keeper.run import Watching, accept_proposals, run_pass
from vaultkeeper.report import Watcher
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import DAY, WEEK

TODAY = date.today()
MONDAY = TODAY - timedelta(TODAY.weekday() + 7)
DIGEST = f"Digests/{MONDAY + timedelta(6)}.md"
WEEKLY = {"path": "Digests/*.md", "every": "7d"}
SEAL = "A seal slept on the slipway, so the crossing waited."


def log(*events, day=MONDAY, routine=200):
    lines = [*events, *(f"Sailing {number} left on time with a full deck of cars." for number in range(routine))]
    return notes([f"- {day}: {line}\n" for line in lines])


def offers(report):
    return {each.kind: each for each in report.proposals}


def accept(vault, kind):
    accept_proposals(Vault.open(vault.root), time.time(), offers(vault.keep())[kind].id)


def digests(vault):
    return sorted(path.relative_to(vault.root).as_posix() for path in vault.root.glob("Digests/*.md"))


def test_a_digest_quotes_rulings_then_follow_ups_then_what_stands_out_from_notes_and_archive(vault):
    secret = "Zq7" * 11
    vault.write("notes.md", log(SEAL, "TODO: order rope.", "Lesson: fog hides the buoy.", f"Till api_key = {secret}"))
    vault.configure(layers={"digest": WEEKLY})
    accept(vault, "write_digest")
    text = vault.read(DIGEST)
    assert SEAL in vault.archived()
    assert f"## Lessons and rulings\n\n- {MONDAY}: Lesson: fog hides the buoy.\n\n## Open follow-ups\n\n" in text
    assert f"- {MONDAY}: TODO: order rope.\n\n## What stood out\n\n- {MONDAY}: {SEAL}\n" in text
    assert text.count("Sailing") == 1
    assert secret not in text
    assert not problems(vault.keep())
    assert "\n- [ ] Undo: Set vaultkeeper to write" in vault.read(STATUS), "what a tick did is not folded"
    vault.undo()
    assert not digests(vault)
    assert "write_digest" in offers(vault.keep())


def test_a_small_budget_is_kept_and_a_lead_in_stays_with_its_items(vault):
    items = "".join(f"- Tow the {boat} at night.\n" for boat in ("Tern", "Gannet", "Puffin", "Skua", "Fulmar", "Eider"))
    vault.write("notes.md", notes([f"### {MONDAY}\n\nWhat we gave up:\n\n{items}\n### {TODAY}\n\nPainted the pier.\n"]))
    vault.configure(layers={"digest": {**WEEKLY, "write": True, "budget": 240}})
    assert not problems(vault.keep())
    assert f"- {MONDAY}: What we gave up: Tow the " in vault.read(DIGEST)
    assert "Painted" not in vault.read(DIGEST)


def test_an_undone_digest_is_not_written_again(vault):
    vault.write("notes.md", log(SEAL, routine=3))
    vault.configure(layers={"digest": {**WEEKLY, "write": True}})
    vault.keep()
    vault.undo()
    [problem] = problems(vault.keep())
    assert "undone" in problem
    assert not digests(vault)


def test_a_watcher_writes_as_time_passes_and_says_why_a_period_has_none(vault):
    vault.write("notes.md", notes([f"- {day}: {SEAL}\n" for day in (MONDAY, TODAY, TODAY + timedelta(7))]))
    vault.configure(layers={"digest": {**WEEKLY, "write": True}})
    snapshots = {}
    for weeks, count in ((0, 1), (0, 1), (2, 3), (5, 3)):
        watching = Watching(Watcher("id", "host", None), lambda _: False, unchanged=snapshots)
        report, _, snapshots = run_pass(Vault.open(vault.root), time.time() + weeks * WEEK, watching=watching)
        assert len(digests(vault)) == count
    assert "The log has no entries from" in problems(report, "layer")[0]


@pytest.mark.parametrize(("every", "last"), [("daily", TODAY), ("monthly", TODAY.replace(day=1))])
def test_days_and_calendar_months_are_periods_too(vault, every, last):
    last -= timedelta(1)
    vault.write("notes.md", log(SEAL, day=last, routine=3))
    vault.configure(layers={"digest": {"path": "Digests", "every": every, "write": True}})
    assert not problems(vault.keep())
    assert digests(vault) == [f"Digests/{last}.md"]


def test_one_file_is_renewed_without_a_loss_until_someone_edits_it(vault):
    days = [TODAY + timedelta(number) for number in (-1, 0, 1)]
    vault.write("notes.md", notes([f"- {day}: {SEAL}\n" for day in days]))
    vault.configure(layers={"digest": {"path": "digest.md", "every": "1d", "write": True}})
    vault.keep()
    first = vault.read("digest.md")
    assert not problems(vault.keep(later=DAY), "durable_lost")
    assert f"- {TODAY}: " in vault.read("digest.md")
    vault.undo()
    assert vault.read("digest.md") == first
    vault.append("- Mara saw it too.\n", "digest.md")
    assert "not written by vaultkeeper" in problems(vault.keep(later=2 * DAY), "layer")[0]
    assert vault.read("digest.md") == f"{first}- Mara saw it too.\n"


def test_a_layer_under_defaults_has_one_box_and_one_digest_of_all_logs(vault):
    vault.write("a.md", log(SEAL, routine=3))
    vault.write("b.md", log("The galley ran out of soup.", routine=3))
    vault.configure({"defaults": {"layers": {"digest": WEEKLY}}, "agents": {n: {"notes": f"{n}.md"} for n in "ab"}})
    assert [each.kind for each in vault.keep().proposals] == ["write_digest", "remove_layer"]
    accept(vault, "write_digest")
    assert not problems(vault.keep())
    assert SEAL in vault.read(DIGEST)
    assert "soup" in vault.read(DIGEST)


@pytest.mark.needs("git")
@pytest.mark.parametrize("at_first", ["notes.md\n", ""])
def test_the_digest_of_ignored_notes_stays_out_of_commits(vault, at_first):
    subprocess.run(["git", "init", "-q"], cwd=vault.root, check=True)
    vault.write(".gitignore", at_first)
    vault.write("notes.md", log(SEAL, routine=3))
    vault.configure(layers={"digest": {**WEEKLY, "write": True}})
    vault.keep()
    if not at_first:
        vault.write(".gitignore", "notes.md\n")
        vault.keep()
    assert digests(vault)
    assert subprocess.run(["git", "check-ignore", "-q", DIGEST], cwd=vault.root, check=False).returncode == 0


def test_no_digest_is_written_outside_the_vault(vault):
    vault.write("notes.md", SMALL)
    vault.configure(layers={"digest": {**WEEKLY, "path": "../Digests/*.md", "write": True}})
    assert "inside the vault" in vault.command("run", code=2).stderr


@pytest.mark.parametrize(
    ("setting", "path"),
    [
        ("D/**/*.md", "D/2026-03-08.md"),
        ("D/*", "D/2026-03-08.md"),
        ("D/**", "D/2026-03-08.md"),
        ("D/week-*.txt", "D/week-2026-03-08.txt"),
        ("D/20*.md", "D/2026-03-08.md"),
        ("D/[0-9]*.md", "D/2026-03-08.md"),
        ("D/????-W??.md", "D/2026-W10.md"),
        ("D/*/summary.md", "D/2026-03-08/summary.md"),
        ("D/*-digest-*.md", "D/2026-03-08-digest-2026-03-08.md"),
        ("[old] D/*.md", "[old] D/2026-03-08.md"),
        ("D/*.json", ""),
    ],
)
def test_a_digest_gets_a_name_that_its_glob_matches(setting, path):
    assert digest_path(setting, date(2026, 3, 8)) == path


@pytest.mark.parametrize(
    ("setting", "path"),
    [
        ("Pilot/Digests/*.md", "Pilot/Weekly digests/a.md"),
        ("Digests/*.md", "Digests/a.txt"),
        ("Digests/**/*.md", "digest/2026/a.markdown"),
        ("Digests", "digest/a.md"),
        ("digest.md", "digest.txt"),
    ],
)
def test_files_in_a_like_place_are_followed(vault, setting, path):
    vault.write("notes.md", SMALL)
    vault.write(path, f"- {SEAL}\n")
    vault.configure(layers={"digest": setting})
    accept(vault, "follow_move")
    assert vault.keep().agents[0].layers[-1].path == path


def test_the_notes_and_unlike_folders_are_not_taken_for_a_layers_files(vault):
    vault.write("notes.md", SMALL)
    vault.write("Recipes/soup.md", "- Leek.\n")
    vault.configure(layers={"digest": WEEKLY, "extra": "*.txt"})
    assert "follow_move" not in offers(vault.keep())


def test_a_removed_layer_is_neither_sent_nor_checked(vault):
    vault.write("notes.md", SMALL)
    vault.write("vaultkeeper.yaml", "agents:\n  pilot:\n    notes: notes.md\n    layers:\n      digest: d.md # mine\n")
    accept(vault, "remove_layer")
    assert not problems(vault.keep())
    assert "Undo: Removed the digest" in vault.read(STATUS)
    assert "# mine" in vault.read("vaultkeeper.yaml")
