import itertools
import shutil
import socket
import ssl
import subprocess
import threading
import time
from base64 import b64encode

import pytest
from loopback import Reply, serving

from vaultkeeper.errors import SourceError
from vaultkeeper.sources.servers import fetch_url


def failure(url, timeout=60, **options):
    with pytest.raises(SourceError) as caught:
        fetch_url(url, timeout=timeout, **options)
    assert "hunter2" not in str(caught.value)
    return str(caught.value)


def test_variables_and_a_password_in_the_url_reach_the_server(monkeypatch):
    monkeypatch.setenv("PASSWORD", "p%40ss")
    with serving(Reply("Likes 차.")) as server:
        assert fetch_url(f"http://andy:${{PASSWORD}}@{server.address}/é x?a=%20#b", timeout=60) == "Likes 차."
    assert server.requests[0].path == "/%C3%A9%20x?a=%20"
    assert server.requests[0].headers["Authorization"] == "Basic " + b64encode(b"andy:p@ss").decode()


@pytest.mark.parametrize(("charset", "body"), [("latin-1", b"\xe9"), ("unheard-of", "é".encode())])
def test_the_declared_charset_is_used_if_it_is_known(charset, body):
    with serving(Reply(body, headers={"Content-Type": f"text/plain; charset={charset}"})) as server:
        assert fetch_url(server.url, timeout=60) == "é"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply("hunter2", 503), "the server answered 503"),
        (Reply(itertools.repeat(b"x" * 10_000)), "it gave more than 1 MB"),
        (Reply("half", headers={"Content-Length": "8"}), "the server hung up before its answer was complete"),
        (Reply(status=302, headers={"Location": "/again"}), "the server kept redirecting"),
        (Reply(itertools.repeat(b"x" * 10_000), 302, {"Location": "/again"}), "the server kept redirecting"),
        (Reply(status=401, headers={"WWW-Authenticate": 'Bearer realm="a"'}), "the server answered 401"),
    ],
)
def test_a_bad_answer_is_named(reply, cause):
    with serving(reply) as server:
        assert failure(f"{server.url}/hunter2") == cause


def test_a_dripping_server_times_out_and_is_hung_up_on():
    hung_up = threading.Event()

    def drip():
        try:
            while True:
                yield b"x"
                time.sleep(0.02)
        finally:
            hung_up.set()

    with serving(lambda _: Reply(drip())) as server:
        assert failure(server.url, timeout=1) == "it timed out after 1 s"
        assert hung_up.wait(60)


def test_a_redirect_is_followed_only_within_the_origin():
    with serving() as other:
        moves = {"/old": "/new", "/away": f"{other.url}/hunter2"}

        def reply(request):
            return (
                Reply(status=302, headers={"Location": moves[request.path]}) if request.path in moves else Reply("here")
            )

        with serving(reply) as server:
            assert fetch_url(f"{server.url}/old", timeout=60) == "here"
            assert "not trusted" in failure(f"{server.url}/away")
    assert not other.requests


@pytest.mark.parametrize(("status", "sent"), [(303, ("GET", "")), (307, ("POST", "{}")), (308, ("POST", "{}"))])
@pytest.mark.parametrize(("user", "headers"), [("andy:pw@", {}), ("", {"Authorization": "Bearer key"})])
def test_a_redirect_keeps_the_credentials_and_when_asked_the_body(status, sent, user, headers):
    with serving(lambda request: Reply("", status, {"Location": "/b"}) if request.path == "/a" else Reply()) as server:
        fetch_url(f"http://{user}{server.address}/a", timeout=60, body=b"{}", headers=headers)
    first, second = server.requests
    assert (second.method, second.body) == sent
    assert second.headers["Authorization"] == first.headers["Authorization"] is not None


def test_a_wrong_password_is_named_by_the_servers_answer():
    with serving(Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="a"'})) as server:
        assert failure(f"http://andy:hunter2@{server.address}/") == "the server answered 401"


def test_a_host_may_be_written_outside_ascii():
    with serving(Reply("here")) as server:
        assert fetch_url(server.url.replace("127", "１２７", 1), timeout=60) == "here"


def test_a_bad_url_or_header_is_refused_without_being_quoted(tmp_path):
    assert "http://" in failure((tmp_path / "hunter2").as_uri())
    assert "malformed" in failure("http://127.0.0.1:hunter2/")
    with serving() as server:
        assert "malformed" in failure(server.url, headers={"Authorization": "hunter2\nx"})


@pytest.mark.skipif(not hasattr(socket, "MSG_NOSIGNAL"), reason="not every system refuses at once")
def test_a_refused_connection_is_named():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        assert "could not be reached" in failure(f"http://127.0.0.1:{not_listening.getsockname()[1]}/hunter2")


def test_the_environments_proxy_is_used_unless_the_host_is_exempt(monkeypatch):
    with serving(Reply("direct")) as server, serving(Reply("proxied")) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert fetch_url(f"{server.url}/a", timeout=60) == "proxied"
        assert proxy.requests[0].path == f"{server.url}/a"
        monkeypatch.setenv("http_proxy", f"socks5://{proxy.address}")
        assert "not an HTTP proxy" in failure(server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert fetch_url(server.url, timeout=60) == "direct"


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_https_needs_a_certificate_that_is_trusted(tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test"
    subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with serving(Reply("private"), tls=tls) as server:
        assert "certificate was refused" in failure(server.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        assert fetch_url(server.url, timeout=60) == "private"
