import json
import os
import re
import subprocess
import sys
import threading

import pytest
from fake_programs import FakeProgram
from loopback import Reply, serving

from vaultkeeper.daemon.delivery import desktop_hint, ping, send_desktop, send_url
from vaultkeeper.errors import SourceError, missing_extra

AWKWARD = '--help "quoted" $(date) `x` <b>보일러</b> & C:\\new'
posix = pytest.mark.skipif(os.name != "posix", reason="the stand-ins are scripts")


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on PATH, so that no real notification is shown."""
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


@posix
def test_notify_send_gets_text_that_is_neither_option_nor_markup(programs):
    fake = FakeProgram(programs, "notify-send")
    send_desktop("-u low", AWKWARD, platform="linux")
    body = '--help "quoted" $(date) `x` &lt;b&gt;보일러&lt;/b&gt; &amp; C:\\\\new'
    assert fake.calls == [["--app-name=vaultkeeper", "--", "-u low", body]]


@posix
def test_osascript_gets_the_same_script_whatever_the_text(programs):
    fake = FakeProgram(programs, "osascript")
    send_desktop("Luna", "fine", platform="darwin")
    send_desktop("-e", AWKWARD, platform="darwin")
    plain, awkward = fake.calls
    assert awkward == [*plain[:-3], "--", "-e", AWKWARD]


@posix
def test_powershell_gets_the_text_through_its_environment(programs):
    fake = FakeProgram(programs, "powershell.exe", "(here / 'env').write_text(json.dumps(dict(os.environ)))")
    send_desktop("Luna", AWKWARD, platform="win32")
    script, environment = fake.calls[0][-1], json.loads((programs / "env").read_text("utf-8"))
    assert [environment[name] for name in re.findall(r"\$env:(\w+)", script)] == ["Luna", AWKWARD]
    assert "quoted" not in script


@posix
def test_text_that_no_program_could_take_is_still_shown(programs):
    fake = FakeProgram(programs, "notify-send")
    send_desktop("", "a\0b\udcff" + "x" * 500_000, platform="linux")
    *_, title, body = fake.calls[0]
    assert (title, body[:5], body[-2:], len(body)) == ("vaultkeeper", "a\ufffdb\ufffdx", "x…", 1000)


@posix
def test_a_desktop_failure_names_its_cause(programs):
    with pytest.raises(SourceError, match=r"^the program notify-send was not found$"):
        send_desktop("a", "b", platform="linux")
    FakeProgram(programs, "notify-send", "sys.exit('No D-Bus')")
    with pytest.raises(SourceError, match=r"^notify-send exited with status 1: No D-Bus$"):
        send_desktop("a", "b", platform="linux")


def test_an_alert_arrives_with_its_secret_from_the_environment(monkeypatch):
    monkeypatch.setenv("HOOK", "s3cr3t-path")
    with serving() as server:
        send_url(f"json://{server.address}/${{HOOK}}", "Luna", AWKWARD + "\nnext\udcff")
    [request] = server.requests
    sent = json.loads(request.body)
    assert (request.path, sent["title"], sent["message"]) == ("/s3cr3t-path", "Luna", AWKWARD + "\nnext\ufffd")


def test_text_mentions_nobody_and_reads_the_same():
    text = "@everyone @here <@123> <@&456> <!channel> !here> <!subteam^S1> @room me@everyone"
    with serving() as server:
        send_url(f"json://{server.address}/", text, text)
    sent = json.loads(server.requests[0].body)
    for part in (sent["title"], sent["message"]):
        assert not re.search("[@!](?!\u200b)", part)
        assert part.replace("\u200b", "") == text


def test_a_service_that_reads_html_gets_the_text_escaped():
    with serving() as server:
        send_url(f"json://{server.address}/?format=html", "Luna", "<img>")
    assert json.loads(server.requests[0].body)["message"] == "&lt;img&gt;"


@pytest.mark.parametrize("letter", "x@기🙂")
def test_a_long_alert_is_cut_to_what_the_service_takes(letter):
    with serving() as server:
        send_url(f"json://{server.address}/", "Luna", letter * 50_000)
    [request] = server.requests
    assert 1000 < len(json.loads(request.body)["message"].encode()) < 4096
    assert len(request.body) < 8192


def test_a_refusal_gives_the_status_and_no_secret():
    with serving(Reply("no hook s3cr3t-path", status=404)) as server, pytest.raises(SourceError) as failure:
        send_url(f"json://andy:hunter22@{server.address}/s3cr3t-path", "a", "b")
    assert re.fullmatch(r"it was not delivered \(.*404\)", str(failure.value))
    assert not re.search("s3cr3t|hunter22", str(failure.value))


@pytest.mark.parametrize("url", ["nonsense://s3cr3t", "s3cr3t", ""])
def test_a_url_that_apprise_refuses_is_not_quoted(url):
    with pytest.raises(SourceError, match=r"^it is not a URL that Apprise can use$"):
        send_url(url, "a", "b")


def test_an_unset_variable_is_named(monkeypatch):
    monkeypatch.delenv("HOOK", raising=False)
    with pytest.raises(SourceError, match="HOOK is not set"):
        send_url("${HOOK}", "a", "b")


def test_a_server_that_never_answers_times_out():
    over = threading.Event()
    with serving(lambda _: over.wait() and Reply()) as server:
        try:
            with pytest.raises(SourceError, match="timed out"):
                send_url(f"json://{server.address}/", "a", "b", timeout=1)
        finally:
            over.set()


def test_a_module_in_the_working_folder_is_not_imported(tmp_path, monkeypatch):
    (tmp_path / "apprise.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    with serving() as server:
        send_url(f"json://{server.address}/", "a", "b")
    assert len(server.requests) == 1


def test_apprise_stays_out_of_the_sending_process():
    code = "import sys, vaultkeeper.daemon.delivery as c; c.send_url(sys.argv[1], 'a', 'b'); print(*sys.modules)"
    with serving() as server:
        modules = subprocess.check_output([sys.executable, "-c", code, f"json://{server.address}/"], text=True)
    assert len(server.requests) == 1
    assert not {"apprise", "requests"} & set(modules.split())


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(SourceError, match=r'^the .*vaultkeeper\[alerts\].*pip install "\.\[alerts\]"$'):
        send_url("${HOOK}", "a", "b")
    assert 'pip install ".[mcp]"' in str(missing_extra("mcp"))


def test_a_ping_is_one_get_and_a_refusal_is_a_failure(monkeypatch):
    monkeypatch.setenv("CHECK", "1234")
    with serving() as server:
        ping(server.url + "/${CHECK}")
    assert [(request.method, request.path) for request in server.requests] == [("GET", "/1234")]
    with serving(Reply(status=404)) as server, pytest.raises(SourceError, match=r"^the server answered 404$"):
        ping(server.url)


def test_a_ping_that_is_answered_not_found_has_failed():
    with serving(Reply("OK (not found)")) as server, pytest.raises(SourceError, match="does not know this check"):
        ping(server.url)


def test_only_macos_needs_a_hint_of_what_to_allow():
    assert "Script Editor" in desktop_hint("darwin")
    assert desktop_hint("linux") is None
