"""Runs a program without a shell, within a time and a size, and reads the JSON in a model's answer."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from vaultkeeper.errors import MAX_ANSWER_BYTES, SourceError, TimedOutError, TooLargeError
from vaultkeeper.sources.secrets import scrub
from vaultkeeper.wording import cause, quoted

_CHUNK = 65_536
_GRACE_SECONDS = 0.5
_WINDOWS_PROGRAMS = (".com", ".exe", ".bat", ".cmd")
_JSON_OPENINGS: dict[type, str] = {list: r"\[\s*\{", dict: r'\{\s*"'}


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str

    def failure(self, line: int = -1, *, quotes: bool = False) -> str:
        """How a program that failed ended, with one line of its stderr: "exited with status 1: no luck"."""
        ending = f"exited with status {self.status}"
        if self.status < 0:
            ending = f"was killed by signal {-self.status}"
        said = scrub(self.stderr.strip().split("\n")[line])
        if not said:
            return ending
        if quotes:
            said = quoted(said.replace('"', "'"), 200)
        return f"{ending}: {said}"


def run_command(argv: Sequence[str], *, cwd: Path, timeout: float, stdin: str = "") -> str:
    """What a program of the owner's printed. Raises SourceError unless it succeeded."""
    outcome = run_to_end(argv, cwd=cwd, timeout=timeout, stdin=stdin)
    if outcome.status:
        # Its error may hold a note's text, and alerts and the log leave out what is quoted.
        raise SourceError("it " + outcome.failure(quotes=True))
    return outcome.stdout


def start_own_command(*arguments: str) -> None:
    """A command of vaultkeeper's that nobody waits for, and that outlives this one."""
    argv = [sys.executable, "-P", "-m", "vaultkeeper", *arguments]
    nowhere = subprocess.DEVNULL
    in_background(subprocess.Popen(argv, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True).wait)


def json_in(answer: str, shape: type) -> Any:
    """The first `list` of objects or the first `dict`. Models like to wrap it in a fence or a sentence."""
    opening = re.search(_JSON_OPENINGS[shape], answer)
    try:
        found, _ = json.JSONDecoder().raw_decode(answer, opening.start() if opening else 0)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, shape):
        raise SourceError("its answer is not the JSON that was asked for")
    return found


def run_to_end(
    argv: Sequence[str],
    *,
    timeout: float,
    cwd: Path | None = None,
    stdin: str = "",
    extra_env: Mapping[str, str] | None = None,
) -> Outcome:
    """Like `run_command`, but the caller judges the exit status."""
    process = _start(argv, cwd, extra_env or {})
    stdout, stderr = bytearray(), bytearray()
    # Threads, because Windows can't wait on several pipes at once.
    pumps = [
        in_background(_feed, process.stdin, stdin.encode(errors="replace")),
        in_background(_read_capped, process.stdout, stdout, process),
        in_background(_read_tail, process.stderr, stderr),
    ]
    try:
        process.wait(timeout)
    except subprocess.TimeoutExpired:
        raise TimedOutError(timeout) from None
    finally:
        # The pipes stay open for as long as a child that it left behind lives.
        if process.returncode is None or not _all_end(pumps):
            _kill_group(process)
            _all_end(pumps)
    if len(stdout) > MAX_ANSWER_BYTES:
        raise TooLargeError()
    return Outcome(process.returncode, stdout.decode("utf-8-sig", "replace"), stderr.decode(errors="replace"))


def _start(argv: Sequence[str], cwd: Path | None, extra_env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    if not argv:
        raise SourceError("the command is empty")
    try:
        return subprocess.Popen(
            [_program(argv[0], cwd), *argv[1:]],
            cwd=cwd,
            env={**os.environ, **extra_env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        if cwd is not None and not os.path.isdir(cwd):
            raise SourceError(f"its working folder {cwd} is missing") from None
        if isinstance(error, FileNotFoundError):
            raise SourceError(f"the program {scrub(argv[0])} was not found") from None
        raise SourceError(f"the program {scrub(argv[0])} could not start ({cause(error)})") from None
    except ValueError:
        raise SourceError("the command holds a character that no program can be given") from None


def _program(name: str, cwd: Path | None) -> str:
    """Left to itself, Windows finds only an .exe, and npm installs its programs as .cmd files."""
    if sys.platform == "win32":
        # `which` looks in the current folder first. That may be the vault, where a bare name was not trusted.
        folders = [cwd or Path.cwd()] if os.path.dirname(name) else filter(os.path.isabs, os.get_exec_path())
        endings = [""] if os.path.splitext(name)[1].lower() in _WINDOWS_PROGRAMS else _WINDOWS_PROGRAMS
        paths = (os.path.join(folder, name + ending) for folder in folders for ending in endings)
        return next(filter(os.path.isfile, paths), name)
    return name


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
        process.kill()
    else:
        # Either means that the group has ended: macOS refuses to signal one that holds only zombies.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(subprocess.TimeoutExpired):  # One that is stuck on a dead mount must not hold us too.
        process.wait(_GRACE_SECONDS)


def in_background(work: Callable[..., object], *args: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=args, daemon=True)
    thread.start()
    return thread


def _all_end(threads: Sequence[threading.Thread]) -> bool:
    deadline = time.monotonic() + _GRACE_SECONDS
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    return not any(thread.is_alive() for thread in threads)


def _feed(pipe: IO[bytes], data: bytes) -> None:
    # A program need not read its input. Its exit status tells how it went.
    with suppress(OSError), pipe:
        unsent = memoryview(data)
        while unsent:
            unsent = unsent[pipe.write(unsent) :]


def _read_capped(pipe: IO[bytes], into: bytearray, process: subprocess.Popen[bytes]) -> None:
    with pipe:
        while chunk := pipe.read(_CHUNK):
            into += chunk
            if len(into) > MAX_ANSWER_BYTES:
                _kill_group(process)
                return


def _read_tail(pipe: IO[bytes], into: bytearray) -> None:
    with pipe:
        while chunk := pipe.read(_CHUNK):
            into += chunk
            del into[:-_CHUNK]
