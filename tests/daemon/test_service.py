import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fake_programs import FakeProgram
from scratch import run

from vaultkeeper.daemon.service import service_for, service_left_at, services_without_vault
from vaultkeeper.errors import VaultkeeperError

pytestmark = pytest.mark.skipif(os.name != "posix", reason="there is no service on Windows")
both = pytest.mark.parametrize("platform", ["linux", "darwin"])

ANALYZE = shutil.which("systemd-analyze")
AWKWARD = "My 100%h $HOME ${X} \"vault\" 'b' <&> 기억 \\"
SYSTEMCTL = """
running = here / "running"
if "restart" in arguments:
    running.touch()
if "--now" in arguments:
    running.unlink()
if "show" in arguments:
    print("ActiveState=active\\nSubState=running" if running.exists() else "ActiveState=inactive\\nSubState=dead")
"""
# Like the real one, it still lists a service just after bootout, and refuses to load a listed one.
LAUNCHCTL = """
running, leaving = here / "running", here / "leaving"
if arguments[0] == "bootstrap":
    if running.exists() or leaving.exists():
        sys.exit(5)
    running.touch()
if arguments[0] == "bootout":
    running.rename(leaving)
if arguments[0] == "print":
    if leaving.exists():
        leaving.unlink()
    elif running.exists():
        print("service = {\\n\\tstate = running\\n}")
    else:
        sys.exit(113)
"""
MANAGERS = {"linux": ("systemctl", SYSTEMCTL), "darwin": ("launchctl", LAUNCHCTL)}


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """The only folder on PATH, so that the real service manager is out of reach."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "VAULTKEEPER_STATE_DIR"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def service(tmp_path):
    return lambda platform, vault="vault": service_for(tmp_path / vault, platform=platform)


@both
def test_it_is_installed_reinstalled_and_removed(service, programs, platform):
    FakeProgram(programs, *MANAGERS[platform])
    watcher = service(platform)
    assert watcher.status()[:2] == (False, False)
    for _ in range(2):
        assert str(watcher.path) in watcher.install(patience=0)
        assert watcher.status()[:2] == (True, True)
    assert watcher.path.read_text("utf-8") == watcher.text
    assert "removed" in watcher.uninstall()
    assert not watcher.path.exists()
    assert not (programs / "running").exists()
    assert "nothing to remove" in watcher.uninstall()


def test_systemd_rereads_enables_and_restarts_the_unit(service, programs, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    systemctl, unit = FakeProgram(programs, "systemctl", SYSTEMCTL), service("linux")
    said = unit.install(patience=0)
    assert unit.path.parent == tmp_path / "config/systemd/user"
    name = unit.path.name
    assert systemctl.calls[:3] == [["--user", "daemon-reload"], ["--user", "enable", name], ["--user", "restart", name]]
    assert "loginctl enable-linger" in said
    assert str(tmp_path / "config/vaultkeeper/secrets.env") in said


def test_launchd_loads_the_agent_and_has_a_folder_for_its_log(service, programs, tmp_path):
    launchctl, agent = FakeProgram(programs, "launchctl", LAUNCHCTL), service("darwin")
    agent.install(patience=0)
    assert agent.path.parent == tmp_path / "home/Library/LaunchAgents"
    assert launchctl.calls[-2] == ["bootstrap", f"gui/{os.getuid()}", str(agent.path)]
    assert Path(plistlib.loads(agent.path.read_bytes())["StandardErrorPath"]).parent.is_dir()


@pytest.mark.parametrize(
    ("platform", "answer", "where"),
    [
        ("linux", "ActiveState=activating\nSubState=auto-restart\nExecMainStatus=2", "journalctl"),
        ("darwin", "\tstate = not running\n\tlast exit code = 2", "launchd.log"),
    ],
)
def test_a_watcher_that_died_is_not_running(service, programs, platform, answer, where):
    name, behaviour = MANAGERS[platform]
    FakeProgram(programs, name, behaviour)
    service(platform).install(patience=0)
    FakeProgram(programs, name, f"print({answer!r})")
    installed, running, sentence = service(platform).status()
    assert (installed, running) == (True, False)
    assert "status 2" in sentence
    assert where in sentence


@pytest.mark.parametrize(
    ("platform", "answer"),
    [("linux", "SubState=auto-restart\nExecMainStatus=2"), ("darwin", "\tlast exit code = 2")],
)
def test_a_watcher_that_ends_at_once_is_not_called_started(service, programs, platform, answer):
    name, behaviour = MANAGERS[platform]
    ends = f"if (here / 'running').exists() and {{'show', 'print'}} & {{*arguments}}: print({answer!r}); sys.exit()"
    FakeProgram(programs, name, ends + behaviour)
    with pytest.raises(VaultkeeperError, match=r"did not stay up: .*status 2"):
        service(platform).install(patience=0)


def test_a_start_job_that_fails_is_not_blamed_on_the_login(service, programs):
    FakeProgram(programs, "systemctl", "if 'restart' in arguments: sys.exit('Job failed.')" + SYSTEMCTL)
    with pytest.raises(VaultkeeperError, match=r"did not stay up: .*journalctl"):
        service("linux").install(patience=0)


@both
def test_a_watcher_that_runs_already_is_named(vault, watch, programs, platform):
    FakeProgram(programs, *MANAGERS[platform])
    vault.write("notes.md", "- A note.\n")
    vault.configure()
    watch().ready()
    said = service_for(vault.root, platform=platform).install()
    assert "already running" in said
    assert "started" not in said


@both
@pytest.mark.parametrize("leaves_a_link", [False, True])
def test_the_service_of_a_moved_vault_is_listed_and_removed(service, programs, tmp_path, platform, leaves_a_link):
    FakeProgram(programs, *MANAGERS[platform])
    old, new = tmp_path / f"{AWKWARD}x41\n", tmp_path / "new"
    old.mkdir()
    (old / "vaultkeeper.yaml").touch()
    installed = service(platform, old.name)
    installed.install(patience=0)
    installed.path.with_stem("vaultkeeper-of-the-owner").write_text("<plist")
    assert services_without_vault(platform=platform) == []
    old.rename(new)
    if leaves_a_link:
        old.symlink_to(new)
    assert [each.vault for each in services_without_vault(platform=platform)] == [old]
    assert "removed" in service_left_at(str(old), platform=platform).uninstall()
    assert not installed.path.exists()


def test_status_gives_the_command_that_removes_a_leftover(vault, programs, tmp_path):
    FakeProgram(programs, *MANAGERS[sys.platform])
    service_for(tmp_path / "Old vault").install(patience=0)
    [command] = re.findall("`vaultkeeper (service uninstall .*)`", vault.command("service", "status").stdout)
    assert "removed" in run([sys.executable, "-m", "vaultkeeper", *shlex.split(command)]).stdout
    assert "left over" not in vault.command("service", "status").stdout


@both
def test_a_refusal_gives_the_cause_and_leaves_the_file_for_another_try(service, programs, platform):
    FakeProgram(programs, MANAGERS[platform][0], "sys.exit('No session\\nTry root')")
    watcher = service(platform)
    for action in (watcher.install, watcher.status, watcher.uninstall):
        with pytest.raises(VaultkeeperError, match=r"No session\. .*again"):
            action()
    assert watcher.path.exists()


@both
def test_a_missing_manager_or_a_blocked_folder_is_explained(service, tmp_path, platform):
    (tmp_path / "home").touch()
    with pytest.raises(VaultkeeperError, match="could not be written: not a directory"):
        service(platform).install(patience=0)
    (tmp_path / "home").unlink()
    with pytest.raises(VaultkeeperError, match=f"{MANAGERS[platform][0]} was not found"):
        service(platform).install(patience=0)


@both
def test_each_vault_has_one_service_however_it_is_named(service, tmp_path, platform):
    (tmp_path / "link").symlink_to(tmp_path / "a/기억")
    assert service(platform, "link").path == service(platform, "a/기억").path != service(platform, "b/기억").path


@both
def test_no_secret_is_written_down(service, monkeypatch, platform):
    monkeypatch.setenv("DISCORD_HOOK", "s3cr3t")
    assert "s3cr3t" not in service(platform).text


def test_the_plist_holds_the_command_and_the_state_folder(service, programs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VAULTKEEPER_STATE_DIR", "state")
    agent = service("darwin", AWKWARD)
    plist = plistlib.loads(agent.text.encode())
    assert plist["Label"] == agent.path.stem
    assert plist["ProgramArguments"] == [sys.executable, "-m", "vaultkeeper", "watch", str(tmp_path / AWKWARD)]
    assert plist["EnvironmentVariables"] == {"VAULTKEEPER_STATE_DIR": str(tmp_path / "state"), "PATH": str(programs)}
    assert (plist["RunAtLoad"], plist["KeepAlive"]) == (True, {"SuccessfulExit": False})


def test_a_path_that_no_plist_can_hold_is_refused(service):
    with pytest.raises(VaultkeeperError, match="Rename it"):
        service("darwin", "a\x01b").install(patience=0)


def test_the_unit_escapes_what_systemd_would_expand(service, tmp_path, monkeypatch):
    monkeypatch.setenv("VAULTKEEPER_STATE_DIR", '/a "b" $c 5%')
    lines = service("linux", '$a %h "b"\n\\').text.split("\n")
    [command] = [line for line in lines if line.startswith("ExecStart=")]
    assert command.endswith(rf'"-m" "vaultkeeper" "watch" "{tmp_path}/$$a %%h \"b\"\x0a\\"')
    assert r'Environment="VAULTKEEPER_STATE_DIR=/a \"b\" $c 5%%"' in lines
    assert "Restart=on-failure" in lines


@pytest.mark.skipif(not ANALYZE, reason="systemd-analyze is not installed")
@pytest.mark.parametrize("name", ["plain", "with space 5%", AWKWARD, "line\nbreak"])
def test_systemd_accepts_the_unit(service, tmp_path, monkeypatch, name):
    python = tmp_path / name / "python"
    python.parent.mkdir()
    python.symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setenv("VAULTKEEPER_STATE_DIR", str(tmp_path / name))
    unit = service("linux", name)
    file = tmp_path / unit.path.name
    file.write_text(unit.text)
    result = subprocess.run([ANALYZE, "verify", file], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert file.name not in result.stdout + result.stderr  # A bad line is only a warning.


def test_windows_is_sent_to_task_scheduler(service):
    with pytest.raises(VaultkeeperError, match=r"Task Scheduler.*docs/background\.md"):
        service("win32")
