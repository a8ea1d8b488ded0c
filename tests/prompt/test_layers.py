import sys
from datetime import date, timedelta

import pytest
from scratch import SMALL, problems

from vaultkeeper.wording import DAY

NEWS = "- The spring timetable is out.\n"


def days_ago(days):
    return date.today() - timedelta(days=days)


@pytest.fixture(autouse=True)
def _digest_layer(vault):
    vault.write("notes.md", SMALL)
    vault.configure(layers={"digest": {"path": "Digests/*.md", "every": "8d", "budget": 200}})


def digest(vault, **options):
    report = vault.keep(**options)
    layer = report.agents[0].layers[-1]
    assert bool(problems(report, "layer")) == (layer.state != "ok")
    return layer


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n\n",
        "\ufeff",
        "---\na: b\n---\n",
        "# Week\n\n## News\n-\n* [ ] \n1.\n",
        "%% to do\n%%\n<!-- x -->",
        "Week\n====\n",
    ],
)
def test_a_file_that_says_nothing_is_empty(vault, text):
    vault.write("Digests/a.md", text)
    assert digest(vault).state == "empty"


def test_never_becomes_ok_and_then_missing(vault):
    assert digest(vault).state == "never"
    path = vault.write("Digests/a.md", NEWS)
    assert digest(vault).state == "ok"
    path.unlink()
    assert [digest(vault).state for _ in range(2)] == ["missing", "missing"]


@pytest.mark.parametrize(("days", "state"), [(9.9, "ok"), (10.1, "stale")])
def test_stale_is_a_quarter_past_the_period(vault, days, state):
    vault.write("Digests/a.md", NEWS, age=days * DAY)
    assert digest(vault).state == state


def test_a_date_in_the_name_or_the_properties_outranks_the_file_time(vault):
    old = vault.write(f"Digests/{days_ago(30)}.md", NEWS)
    assert digest(vault).state == "stale"
    old.unlink()
    vault.write("Digests/a.md", f"---\ndate: {days_ago(30)}\n---\n{NEWS}")
    assert digest(vault).state == "stale"
    vault.write(f"Digests/{days_ago(2)}.md", NEWS, age=60 * DAY)
    assert digest(vault)[1::3] == ("ok", f"Digests/{days_ago(2)}.md")


def test_only_the_newest_match_counts_and_a_conflict_copy_is_none(vault):
    vault.write("Digests/b.md", NEWS, age=DAY)
    vault.write("Digests/a.md", "", age=60)
    vault.write("Digests/a.sync-conflict-20260101-101010-AAAAAAA.md", NEWS)
    assert digest(vault).state == "empty"


@pytest.mark.parametrize("path", ["Digests [2026]", "Digests [2026]/a.md", "Digests [2026]/*.md", "**/a.md"])
def test_a_layer_may_be_a_folder_or_have_brackets_in_its_name(vault, path):
    vault.write("Digests [2026]/a.md", NEWS)
    vault.configure(layers={"digest": {"path": path}})
    assert digest(vault).state == "ok"


def test_a_layer_saved_as_utf16_is_read(vault):
    vault.write("Digests/a.md", "").write_bytes(NEWS.encode("utf-16"))
    assert digest(vault)[1:3] == ("ok", len(NEWS))


def test_a_nul_in_a_layer_is_a_problem_that_names_its_likely_cause(vault):
    vault.write("Digests/a.md", "").write_bytes(NEWS.encode() + NEWS.encode("utf-16-le"))
    [problem] = problems(vault.keep(), "layer")
    assert "Digests/a.md has a NUL byte at line 2" in problem
    assert "UTF-16" in problem


@pytest.mark.parametrize("time_of_day", ["", "T10:30:00Z", " 10:30"])
def test_a_date_property_counts_beside_a_broken_one(vault, time_of_day):
    vault.write("Digests/a.md", f"---\ntitle: Week 3: news\ndate: {days_ago(40)}{time_of_day}\n---\n{NEWS}")
    assert digest(vault).state == "stale"


def test_a_file_evicted_to_the_cloud_is_unreadable_not_missing(vault):
    vault.write("Digests/.a.md.icloud", "stub")
    assert digest(vault).state == "unreadable"


@pytest.mark.needs("symlinks")
def test_a_link_out_of_the_vault_is_read_only_once_trusted(vault, tmp_path):
    (tmp_path / "private.md").write_text(NEWS)
    (vault / "Digests").mkdir()
    (vault / "Digests/a.md").symlink_to(tmp_path / "private.md")
    assert digest(vault).state == "unreadable"
    vault.command("trust", "--yes")
    assert digest(vault).state == "ok"


def test_a_layer_over_its_budget_is_a_problem(vault):
    vault.write("Digests/a.md", NEWS * 10)
    assert "digest is 110 characters over budget" in problems(vault.keep(), "over_budget")[0]


def test_a_command_that_is_silent_fails_or_hangs_is_told_apart(vault):
    programs = {"silent": "pass", "failing": "raise SystemExit(4)", "hanging": "import time; time.sleep(60)"}
    layers = {name: {"command": [sys.executable, "-c", code], "timeout": "30s"} for name, code in programs.items()}
    layers["hanging"]["timeout"] = "0.2s"
    vault.configure(layers=layers)
    assert len(problems(vault.keep(), "untrusted")) == 1
    vault.command("trust", "--yes")
    silent, failing, hanging = problems(vault.keep())
    assert "is empty" in silent
    assert "4" in failing
    assert "timed out" in hanging


def test_a_paused_agent_raises_nothing_for_its_layers(vault):
    vault.configure(paused=True, layers={"digest": {"path": "Digests/*.md"}})
    assert vault.keep().problems == []


def test_a_readme_does_not_pass_for_a_digest(vault):
    vault.write("Digests/README.md", "The weekly digests land here.\n")
    assert digest(vault).state == "never"


@pytest.mark.parametrize(("text", "state"), [(f"# Week 3\r\r{NEWS.strip()}\r", "ok"), ("# Week 3\r\r- \r", "empty")])
def test_a_heading_ends_at_a_bare_carriage_return(vault, text, state):
    vault.write("Digests/a.md", text)
    assert digest(vault).state == state
