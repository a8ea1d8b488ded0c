"""Long alerts against a real ntfy server on 127.0.0.1, with its default limits.

Run with ntfy on the PATH and the `alerts` extra installed: python tests/platforms/ntfy_server.py
"""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1]))
from scratch import wait_for

from vaultkeeper.daemon.alerts import Findings, Told, alert
from vaultkeeper.daemon.delivery import send_url
from vaultkeeper.errors import SourceError
from vaultkeeper.report import Problem
from vaultkeeper.sources.servers import fetch_url


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def ntfy():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    argv = ["ntfy", "serve", "--config", os.devnull, "--listen-http", f"127.0.0.1:{port}", "--log-level", "error"]
    with subprocess.Popen(argv) as server:
        try:
            wait_for(lambda: is_listening(port))
            yield f"127.0.0.1:{port}"
        finally:
            server.terminate()


def delivered(address, topic, title, body):
    send_url(f"ntfy://{address}/{topic}?mode=private", title, body)
    return json.loads(fetch_url(f"http://{address}/{topic}/json?poll=1", timeout=10))["message"]


if __name__ == "__main__":
    with ntfy() as address:
        with pytest.raises(SourceError, match="answered 4"):
            fetch_url(f"http://{address}/uncut", timeout=10, body=b"x" * 5000)
        print("ok: the server refuses 5,000 bytes")
        for number, letter in enumerate("x기🙂"):
            many = [Problem("layer", "error", "luna", str(n), f"{n} {letter * 40}", letter * 900) for n in range(200)]
            message, _ = alert(Findings(letter * 200, many), Told(), 0)
            assert delivered(address, f"many{number}", *message) == message.body
        print("ok: an alert of 200 problems arrives as it was written")
        assert delivered(address, "signs", "Signs", "@" * 1900).startswith("@")
        print("ok: so does one that grows as its mentions are disarmed")
