"""The real process, keeping notes. To show that something did not happen, a test waits for a later pass."""

import os
import re
import signal
import subprocess
import sys

import pytest
from loopback import Reply, serving
from scratch import SMALL, STATUS, entries, notes, wait_for

from vaultkeeper.vault.state import State

QUICK, PATIENT = {"quiet": "0.2s"}, {"quiet": "1h"}


@pytest.fixture(autouse=True)
def _small_vault(vault):
    vault.write("notes.md", SMALL)
    vault.configure(QUICK)


def overflow(vault, name="notes.md", first=3):
    vault.append("".join(entries(200, first)), name)


def wait_for_rotation(vault, name="notes.md"):
    wait_for(lambda: len(vault.read(name)) <= 8000)


@pytest.mark.parametrize("options", [(), ("--poll",)])
def test_it_rotates_after_an_append_a_rename_and_a_save_in_place(vault, watch, options):
    watcher = watch(*options).ready()
    overflow(vault)
    watcher.says("Rotated")
    vault.write(".draft", vault.read() + "".join(entries(100, 203)), age=0).replace(vault / "notes.md")
    watcher.says("Rotated", 2)
    vault.write("notes.md", vault.read() + "".join(entries(100, 303)), age=0)
    watcher.says("Rotated", 3)
    watcher.stop()
    assert len(vault.read()) <= 8000
    assert sorted(re.findall(r"S\d{4}", vault.read() + vault.archived())) == [f"S{n:04}" for n in range(403)]
    assert watcher.log.count("Rotated") == 3
    assert "error" not in watcher.said


def test_a_fresh_note_is_left_alone_at_start_and_a_config_edit_applies_at_once(vault, watch):
    vault.write("notes.md", notes(), age=0)
    vault.configure(PATIENT)
    watch().ready()
    assert vault.read() == notes()
    vault.configure(QUICK)
    wait_for_rotation(vault)


def test_half_saved_notes_and_layers_are_no_problem_when_something_else_causes_a_pass(vault, watch):
    layers = {"digest": {"path": "Digests/*.md"}}
    vault.write("Digests/week.md", "- The Tern was painted.\n")
    vault.configure(PATIENT, layers=layers)
    vault.keep()
    watcher = watch().ready()
    vault.write("notes.md", vault.read().partition("## Decisions")[0])
    vault.write("Digests/week.md", "")
    vault.configure(PATIENT, layers=layers, budget=7777)
    watcher.shows("7,777")
    assert "OK as of" in watcher.status
    watcher.stop()
    assert "OK as of" in watcher.status
    assert vault.archive_notes() == []


def test_a_broken_config_is_shown_and_the_last_good_one_goes_on(vault, watch):
    watcher = watch().ready()
    vault.configure(QUICK, budgte=1)
    watcher.shows("budgte")
    overflow(vault)
    wait_for_rotation(vault)
    vault.configure(QUICK)
    watcher.says("Cleared: The config is broken")


def test_one_agents_error_stops_no_other_and_a_late_or_replaced_folder_is_found(vault, watch):
    vault.configure({**QUICK, "agents": {"cook": {"notes": "Crew/Cook/notes.md"}, "pilot": {"notes": "notes.md"}}})
    watcher = watch()
    watcher.shows("Cook: the notes are missing")
    overflow(vault)
    wait_for_rotation(vault)
    vault.write("Crew/Cook/notes.md", notes())
    watcher.says("from Crew/Cook/notes.md")
    (vault / "Crew").rename(vault / "Old crew")
    vault.write("Crew/Cook/notes.md", notes(entries(200, 200)))
    watcher.says("from Crew/Cook/notes.md", 2)


def test_a_vault_that_goes_away_is_reported_left_empty_and_kept_when_it_is_back(vault, watch):
    watcher, away = watch().ready(), vault.root.with_name("away")
    wait_for(lambda: "durable_sections" in vault.read())
    vault.root.rename(away)
    watcher.says("gone or empty")
    assert not vault.root.exists()
    away.rename(vault.root)
    overflow(vault)
    wait_for_rotation(vault)
    watcher.says("Cleared: The vault can't be kept")


def test_text_from_a_writer_that_keeps_the_note_open_comes_back(vault, watch):
    vault.write("notes.md", notes())
    with open(vault / "notes.md", "a") as held:
        watch().says("Rotated")
        held.write("- 2026-12-01: written to the old copy.\n")
    wait_for(lambda: "written to the old copy" in vault.read())


def test_it_says_what_a_tick_has_done(vault, watch):
    vault.write("notes.md", notes(["- 2026-02-01: Decision: never sail in fog.\n", *entries()]))
    watcher = watch()
    watcher.shows("never sail in fog")
    vault.write("Memory status.md", re.sub(r"\[ \](?=.*never sail in fog)", "[x]", watcher.status, count=1))
    watcher.says("Kept the ruling [see the status note]")
    assert "never sail in fog" in vault.read().partition("## Session log")[0]


def test_an_undo_holds_until_the_next_run(vault, watch):
    vault.write("notes.md", notes())
    watcher = watch()
    watcher.says("Rotated")
    vault.command("undo")
    watcher.says("over budget")
    assert "leaves these notes alone" in watcher.status
    assert all(entry in vault.read() for entry in entries())
    vault.command("run")
    overflow(vault, first=200)
    wait_for_rotation(vault)


def test_a_second_watcher_is_refused_even_after_the_state_was_deleted(vault, watch, tmp_path):
    watcher = watch("--poll").ready()
    assert "already running" in vault.command("watch", code=2).stderr
    (tmp_path / "state").rename(tmp_path / "deleted")
    watcher.says("starts afresh")
    assert "already running" in vault.command("watch", code=2).stderr
    overflow(vault)
    wait_for_rotation(vault)
    assert "only reads" not in watcher.said


def test_it_only_reads_while_another_machine_keeps_the_vault(vault, watch, tmp_path):
    first = watch(state=tmp_path / "first machine").ready()
    first.process.send_signal(signal.SIGSTOP)
    vault.write("notes.md", notes())
    before, reader = vault.files(), watch()
    reader.says("only reads")
    reader.says("over budget")
    reader.stop()
    assert vault.files() == before

    usurper = watch("--take-over")
    usurper.says("Rotated")
    first.process.send_signal(signal.SIGCONT)
    first.says("only reads")
    usurper.stop()
    first.says("this one keeps the vault now")
    first.shows("If it is past")


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP"])
def test_a_signal_ends_it_cleanly(vault, watch, name):
    watcher = watch(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)).ready()
    watcher.stop(getattr(signal, name))
    assert "The watcher has stopped" in watcher.status
    assert "If it is past" not in watcher.status
    assert vault.check().problems == []


def test_under_nohup_it_outlives_its_terminal(vault, watch):
    unread, output = os.pipe()
    os.close(unread)
    watcher = watch(stdout=output, stderr=output, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    os.close(output)
    watcher.shows("If it is past")
    watcher.process.send_signal(signal.SIGHUP)
    vault.configure(QUICK, budgte=1)
    overflow(vault)
    wait_for(lambda: "Rotated" in watcher.log and "budgte" in watcher.log)
    watcher.stop()
    assert "The output is closed" in watcher.log


def test_a_signal_during_start_up_ends_it_cleanly(vault, watch):
    script = """
import os, signal, sys
sys.addaudithook(lambda event, arguments: event == "import" and arguments[0] == "watchdog"
                 and os.kill(os.getpid(), signal.SIGTERM))
from vaultkeeper.cli import main
main()
"""
    assert subprocess.run([sys.executable, "-c", script, "watch", vault.root], timeout=60).returncode == 0
    assert not (vault / STATUS).exists()
    assert vault.check().problems == []


def test_check_notices_a_killed_watcher_until_one_runs_again(vault, watch):
    watcher = watch().ready()
    assert vault.json("check")["problems"] == []
    watcher.process.kill()
    watcher.process.wait()
    assert [problem["code"] for problem in vault.json("check", code=1)["problems"]] == ["watcher"]
    vault.keep()
    assert "The watcher has stopped" in watcher.status
    assert "has gone silent" in watcher.status
    watch().shows("OK as of")


def test_a_pass_by_hand_does_not_vouch_for_a_watcher_that_hangs(vault, watch):
    vault.configure(PATIENT)
    watcher = watch().ready()
    with State(vault.root).lock():
        watcher.process.send_signal(signal.SIGSTOP)
    expiry = re.findall("watcher_until.*", watcher.status)
    assert vault.keep(later=3700).problems == []
    assert re.findall("watcher_until.*", watcher.status) == expiry
    assert [problem.code for problem in vault.check(later=7200).problems] == ["watcher"]


def test_a_remote_layer_is_asked_once_and_not_at_the_exit(vault, watch):
    with serving(Reply("- The tide is high.")) as server:
        vault.configure(QUICK, layers={"tides": {"url": server.url}})
        vault.command("trust", "--yes")
        watcher = watch().ready()
        overflow(vault)
        watcher.says("Rotated")
        watcher.stop()
        assert len(server.requests) == 1
    assert "OK as of" in watcher.status


def test_someone_who_starts_typing_while_a_pass_waits_for_a_server_is_left_alone(vault, watch):
    typed = notes(below="Mara is typ")

    def answer_after_a_save(_request):
        vault.write("notes.md", typed, age=0)
        return Reply("- The tide is high.")

    (vault / "notes.md").unlink()
    with serving(answer_after_a_save) as server:
        vault.configure(PATIENT, layers={"tides": {"url": server.url, "timeout": "60s"}})
        vault.command("trust", "--yes")
        watch().ready()
    assert vault.read() == typed


def test_a_tick_in_the_status_note_dismisses_a_problem(vault, watch):
    vault.configure(QUICK, charter="charter.md")
    watcher = watch()
    watcher.shows("[ ] Dismiss")
    wait_for(lambda: "durable_sections" in vault.read())
    with State(vault.root).lock():
        vault.write(STATUS, re.sub(r"\[ \] (Dismiss.*)", r"[x] \1 ✅ 2026-03-01", watcher.status), age=0)
    watcher.says("Dismissed: Pilot: the charter")
    assert 'state: "ok"' in watcher.status
    assert "Not all is sent as of" in watcher.status


def test_time_alone_makes_a_layer_stale_and_an_agent_down(vault, watch):
    vault.write("digest.md", "- The Tern was painted.\n", age=0)
    vault.write("heartbeat", "", age=0)
    layers = {"digest": {"path": "digest.md", "every": "1s"}}
    vault.configure(PATIENT, layers=layers, heartbeat="heartbeat", down_after="1.5s")
    watcher = watch("--poll")
    watcher.shows("the digest is stale")
    watcher.shows("the agent is down")
