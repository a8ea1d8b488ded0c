"""The real process, and what reaches a person."""

import json
import os
import re
import signal
import sys
import threading

import pytest
from fake_programs import FakeProgram
from loopback import Reply, serving
from scratch import DECISIONS, SMALL, STATUS, notes, problems, wait_for

from vaultkeeper.sources.secrets import secrets_file
from vaultkeeper.vault.state import State

NOTIFIER = "osascript" if sys.platform == "darwin" else "notify-send"
DIGEST = {"digest": {"path": "digest.md"}}


@pytest.fixture(autouse=True)
def _small_vault(vault):
    vault.write("notes.md", SMALL)


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on PATH, so that no real notification is shown."""
    if os.name != "posix":
        pytest.skip("the stand-ins are scripts")
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path / "bin"


def configure(vault, alerts, quiet="0.2s", **settings):
    vault.configure({"quiet": quiet, "alerts": {"desktop": False, **alerts}}, **settings)
    if alerts.keys() - {"desktop"}:
        vault.command("trust", "--yes")


def test_one_message_when_problems_begin_none_on_a_restart_and_one_when_they_clear(vault, watch, programs):
    desktop = FakeProgram(programs, NOTIFIER)
    configure(vault, {"desktop": True}, charter="charter.md", layers=DIGEST)
    vault.command("run")
    assert desktop.calls == []
    watcher = watch()
    watcher.says("Sent an alert")
    watcher.stop()
    watcher = watch().ready()
    vault.write("digest.md", "- The Tern was painted.\n")
    watcher.says("Sent an alert")
    watcher.stop()
    begun, cleared = (call[-2:] for call in desktop.calls)
    assert begun[0] == "Our vault: 2 problems"
    assert re.fullmatch("Pilot: the charter has never .*\nPilot: the digest has never .*", begun[1])
    assert cleared == ["Our vault: 1 problem", "Cleared: Pilot: the digest has never produced anything."]


def test_what_a_check_saw_in_the_middle_of_a_save_is_no_alert(vault, watch, programs):
    desktop = FakeProgram(programs, NOTIFIER)
    configure(vault, {"desktop": True}, quiet="1h", layers=DIGEST)
    vault.keep()
    vault.write("notes.md", vault.read().partition("## Decisions")[0])
    assert problems(vault.check(), "durable_lost")
    watch().says("Sent an alert")
    assert [call[-2] for call in desktop.calls] == ["Our vault: 1 problem"]


def test_a_tick_that_dismisses_a_loss_and_a_channel_that_is_switched_off_are_announced(vault, watch, programs):
    desktop = FakeProgram(programs, NOTIFIER)
    configure(vault, {"desktop": True})
    vault.keep()
    vault.write("notes.md", vault.read().replace(DECISIONS, ""))
    [loss] = (each for each in vault.check().problems if each.code == "durable_lost")
    watcher = watch()
    watcher.says("Sent an alert")
    vault.write(STATUS, re.sub(rf"\[ \](?=.*`{loss.id}`)", "[x]", watcher.status))
    watcher.says("Sent an alert", 2)
    configure(vault, {})
    watcher.says("was switched off")
    watcher.stop()
    lost, dismissed, off = (call[-1] for call in desktop.calls)
    assert lost.startswith(loss.headline)
    assert dismissed.startswith(f"Dismissed: {loss.headline}")
    assert desktop.calls[1][-2].endswith("a loss was dismissed")
    assert "taken out of the config" in off


def test_a_status_note_that_names_another_watcher_stops_no_alert(vault, watch, programs):
    desktop = FakeProgram(programs, NOTIFIER)
    configure(vault, {"desktop": True})
    vault.keep()
    watcher = watch().ready()
    vault.write(STATUS, re.sub(r"watcher_id: .*", 'watcher_id: "00000000"', watcher.status))
    watcher.says("Sent an alert")
    vault.write("notes.md", vault.read().replace(DECISIONS, ""))
    watcher.says("Sent an alert", 2)
    only_reads, lost = (call[-1] for call in desktop.calls)
    assert "only reads" in only_reads
    assert "Decisions" in lost


def test_a_channel_that_hangs_holds_up_no_pass(vault, watch):
    pytest.importorskip("apprise")
    released = threading.Event()

    def hang(_request):
        released.wait(60)
        return Reply()

    with serving(hang) as server:
        configure(vault, {"urls": [f"json://{server.address}/?rto=60"]}, layers=DIGEST)
        watcher = watch().ready()
        wait_for(lambda: server.requests)
        vault.write("notes.md", notes())
        watcher.says("Rotated")
        assert "did not reach" not in watcher.said
        released.set()
        watcher.says("Sent an alert")


def test_a_failed_alert_is_shown_without_its_secret_and_arrives_once_the_channel_is_mended(vault, watch):
    pytest.importorskip("apprise")
    is_mended, delivered = threading.Event(), []

    def answer(request):
        if not is_mended.is_set():
            return Reply("no such hook: s3cr3t-token", 404)
        delivered.append((request.path, json.loads(request.body)["message"]))
        return Reply()

    secrets_file().parent.mkdir(parents=True)
    secrets_file().write_text("HOOK=s3cr3t-token\n")
    with serving(answer) as server:
        configure(vault, {"urls": [f"json://{server.address}/${{HOOK}}"]}, layers=DIGEST)
        watcher = watch("--poll")
        watcher.shows("Alerts do not reach json")
        assert "s3cr3t" not in watcher.status + watcher.said + watcher.log
        is_mended.set()
        assert "Sent to json://" in vault.command("alerts", "test").stdout
        watcher.says("Sent an alert")
        watcher.says("Cleared: Alerts do not reach")
    assert {path for path, _ in delivered} == {"/s3cr3t-token"}
    assert sum("the digest has never" in message for _, message in delivered) == 1


def test_a_state_that_cannot_be_written_is_alerted_once(vault, watch, tmp_path):
    pytest.importorskip("apprise")
    with serving() as hook:
        configure(vault, {"urls": [f"json://{hook.address}/"]})
        watcher = watch("--poll").ready()
        wait_for(lambda: "durable_sections" in vault.read())
        folder = State(vault.root).folder
        with State(vault.root).lock():
            watcher.process.send_signal(signal.SIGSTOP)
            os.waitpid(watcher.process.pid, os.WUNTRACED)
        folder.rename(tmp_path / "moved")
        folder.touch()
        watcher.process.send_signal(signal.SIGCONT)
        watcher.says("A restart may repeat alerts")
        watcher.says("Sent an alert")
        folder.unlink()
        (tmp_path / "moved").rename(folder)
        watcher.says("Sent an alert", 2)
        failed, cleared = (json.loads(request.body)["message"] for request in hook.requests)
    assert failed.startswith("The vault can't be kept. The local state")
    assert cleared == "Cleared: The vault can't be kept."
    assert watcher.said.count("A restart may repeat alerts") == 1


def test_the_test_tries_every_channel_and_exits_2_if_one_fails(vault, programs):
    FakeProgram(programs, NOTIFIER, "sys.exit('no display')")
    with serving() as server:
        configure(vault, {"desktop": True, "ping": server.url})
        done = vault.command("alerts", "test", code=2)
        assert len(server.requests) == 1
    assert "no display" in done.stderr
    assert "Sent to the ping" in done.stdout


def test_the_test_contacts_nothing_untrusted_and_needs_a_channel(vault):
    with serving() as server:
        vault.configure({"alerts": {"desktop": False, "ping": server.url}})
        assert "not trusted" in vault.command("alerts", "test", code=2).stderr
        assert server.requests == []
    vault.configure()
    assert "No channel is set" in vault.command("alerts", "test", code=2).stderr


def test_installing_a_service_warns_when_only_the_desktop_would_hear(vault, programs):
    vault.configure()
    done = vault.command("service", "install", "--print")
    assert str(vault.root) in done.stdout
    assert "No remote alert or ping" in done.stderr


def test_an_alert_and_the_log_name_the_section_and_quote_none_of_it(vault, watch, programs):
    desktop = FakeProgram(programs, NOTIFIER)
    configure(vault, {"desktop": True})
    vault.write("notes.md", SMALL + '\n## Rules\n\n- Never say "Rules" or "Quillfeather" to a 6" gull.\n')
    vault.command("run")
    vault.write("notes.md", SMALL)
    assert "Quillfeather" in vault.command("run").stderr
    watcher = watch()
    watcher.says("Sent an alert")
    watcher.stop()
    for told in (desktop.calls[0][-1], (State(vault.root).folder / "vaultkeeper.log").read_text()):
        assert '"Rules" vanished' in told
        assert "Accept the proposal" in told
        assert not re.search("Never|Quillfeather|gull", told)


def test_what_a_failing_command_says_stays_out_of_alerts_and_the_log(vault, watch):
    program = "import sys; sys.exit('bad line \"Decisions\": Mara owes the bank')"
    with serving() as server:
        layers = {"tides": {"command": [sys.executable, "-c", program]}}
        configure(vault, {"urls": [f"json://{server.address}/"]}, layers=layers)
        watcher = watch()
        watcher.says("Sent an alert")
        watcher.stop()
    [alert] = [request.body for request in server.requests]
    assert "exited with status 1" in alert
    assert "Mara owes" not in alert + watcher.log
    assert "Mara owes the bank" in vault.read(STATUS)
    assert "Mara owes the bank" in vault.json("check", code=1)["problems"][0]["message"]
