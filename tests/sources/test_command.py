import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from vaultkeeper.errors import SourceError
from vaultkeeper.sources.command import run_command


@pytest.fixture
def python(tmp_path):
    def run(program, *args, timeout=60, stdin=""):
        return run_command(
            [sys.executable, "-X", "utf8", "-c", program, *args], cwd=tmp_path, timeout=timeout, stdin=stdin
        )

    return run


def test_arguments_input_and_folder_reach_the_program_untouched(python, tmp_path):
    (tmp_path / "here").write_text("!")
    program = "import sys; print(sys.argv[1], sys.stdin.read(), open('here').read(), end='')"
    assert python(program, "$HOME; *", stdin="보일러" * 100_000) == f"$HOME; * {'보일러' * 100_000} !"


def test_unread_input_much_stderr_and_bad_bytes_are_no_failure(python):
    program = "import sys; sys.stderr.write('x' * 3_000_000); sys.stdout.buffer.write(b'a\\xff')"
    assert python(program, stdin="x" * 1_000_000) == "a\ufffd"


def test_a_failure_gives_the_status_and_the_last_line_without_secrets(python):
    with pytest.raises(SourceError) as caught:
        python("import sys; sys.exit('first\\nno luck at https://example.org/token')")
    assert str(caught.value) == 'it exited with status 1: "no luck at https://example.org"'


@pytest.mark.parametrize(
    ("argv", "cause"), [(["no-such-program"], "was not found"), ([], "empty"), (["a\0"], "character")]
)
def test_a_command_that_cannot_start_says_why(tmp_path, argv, cause):
    with pytest.raises(SourceError, match=cause):
        run_command(argv, cwd=tmp_path, timeout=60)


def test_endless_output_is_cut_off(python):
    assert len(python("print('x' * 1_000_000, end='')")) == 1_000_000
    with pytest.raises(SourceError, match="more than 1 MB"):
        python("while True: print('x' * 1000)")


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.parametrize("parent_hangs", [True, False])
def test_a_grandchild_that_holds_the_pipe_is_killed(python, parent_hangs):
    program = (
        "import os, socket, sys, time\n"
        "line = socket.create_connection(('127.0.0.1', int(sys.argv[1])))\n"
        f"if os.fork() == 0 or {parent_hangs}: time.sleep(600)\n"
        "print('done')"
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        port = str(listener.getsockname()[1])
        if parent_hangs:
            with pytest.raises(SourceError, match="it timed out after 2 s"):
                python(program, port, timeout=2)
        else:
            assert python(program, port) == "done\n"
        with listener.accept()[0] as line:
            line.settimeout(60)
            assert line.recv(1) == b"", "the line closes once both processes are dead"


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_grandchild_that_left_the_group_does_not_hold_up_the_answer(python, tmp_path):
    program = (
        "import os, time\n"
        "if os.fork(): print('done')\n"
        "else:\n"
        "    os.setsid()\n"
        "    while not os.path.exists('stop'): time.sleep(0.05)"
    )
    try:
        assert python(program) == "done\n"
    finally:
        (tmp_path / "stop").touch()


def test_commands_run_side_by_side(python):
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda n: python("print(input(), end='')", stdin=str(n)), range(16))
    assert list(answers) == [str(n) for n in range(16)]


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has .cmd programs")
@pytest.mark.parametrize(
    ("name", "said"), [("tides", "installed"), ("tides.cmd", "installed"), ("./tides", "in vault")]
)
def test_a_cmd_program_is_found_and_a_bare_name_never_in_the_vault(tmp_path, monkeypatch, name, said):
    for place in ("installed", "in vault"):
        (tmp_path / place).mkdir()
        (tmp_path / place / "tides.cmd").write_text(f"@echo {place} %1\n")
    monkeypatch.setenv("PATH", str(tmp_path / "installed"), prepend=";")
    monkeypatch.chdir(tmp_path / "in vault")
    assert run_command([name, "today"], cwd=tmp_path / "in vault", timeout=60).strip() == f"{said} today"
