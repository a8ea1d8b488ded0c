"""All that is asked of git. Paths are real ones. A healthy turn never comes here."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.text import decode, text_lines
from vaultkeeper.wording import cause

_PATIENCE = 30
_MOST_STEPS = 30  # of the reflog
_IS_REBASING = rb"\S+ (?:rebase|pull)[^:\n]* \((?!finish|abort)"  # by the newest step
# Inside a git hook, these would point every question at the hook's repository.
_OF_ONE_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class GitError(NoteError):
    def __init__(self, folder: Path, reason: str) -> None:
        super().__init__(f"git could not be asked about {folder} ({reason}). Check that `git status` works there.")


def repository_of(path: Path) -> Path | None:
    """The top of the checkout that holds a file or folder. It starts no git."""
    folder = str(path)  # a pass in a fleet asks for hundreds, and pathlib is slow
    while not (
        os.access(f"{folder}/.git", os.F_OK)
        and (os.path.isfile(f"{folder}/.git/HEAD") or os.path.isfile(f"{folder}/.git"))
    ):
        if os.path.dirname(folder) == folder:
            return None
        folder = os.path.dirname(folder)
    return Path(folder)


def project_of(path: Path) -> Path | None:
    """The repository that holds it, unless it lies in an Obsidian vault. The home folder is no project."""
    top = repository_of(path)
    if not top or top == Path.home() or any(os.path.isdir(each / ".obsidian") for each in (path, *path.parents)):
        return None
    return top


def ask_git(folder: Path, *arguments: str, given: bytes = b"") -> bytes:
    """What it prints. Exit code 1 is how git says "none", so that is no error."""
    import subprocess

    # A repository's config may name a command as its file monitor, and nobody has trusted that.
    argv = ["git", "-c", "core.fsmonitor=false", "--no-optional-locks", *arguments]
    env = {name: value for name, value in os.environ.items() if name not in _OF_ONE_REPOSITORY}
    try:
        done = subprocess.run(
            argv, cwd=folder, env=env, input=given, capture_output=True, timeout=_PATIENCE, check=False
        )
    except OSError as error:
        raise GitError(folder, cause(error)) from error
    except subprocess.TimeoutExpired as error:
        raise GitError(folder, "it gave no answer") from error
    if done.returncode not in (0, 1):
        raise GitError(folder, done.stderr.decode(errors="replace").strip().partition("\n")[0])
    return done.stdout


def ignored(top: Path, paths: Iterable[Path], *options: str) -> set[Path]:
    """Those that `git add -A` would skip. A tracked file is never among them, and a file need not exist."""
    return _ask_of_paths(top, paths, "check-ignore", "-z", "--stdin", *options)


def ignored_in(top: Path) -> set[Path]:
    """The files and folders that are there. A folder stands for all in it."""
    return _ask_of_paths(top, (), "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


def ignored_after_init(folder: Path, paths: Iterable[Path]) -> set[Path]:
    """For a folder that is no repository yet. Nothing is written in it."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as scratch:
        ask_git(Path(scratch), "init", "--bare", "--template=")
        return _ask_of_paths(folder, paths, f"--git-dir={scratch}", "--work-tree=.", "check-ignore", "-z", "--stdin")


def exclude_file(top: Path) -> Path:
    """The ignore rules that are not committed. All worktrees share them."""
    return top / os.fsdecode(ask_git(top, "rev-parse", "--git-path", "info/exclude")).rstrip("\r\n")


def tracked(top: Path) -> set[Path]:
    return _ask_of_paths(top, (), "ls-files", "-z")


def left_by_checkout(path: Path, since: float) -> set[str]:
    """The committed lines that a change of branch has taken from a file since then, or that a rebase still owes it."""
    if not (top := repository_of(path)):
        return set()

    def lines_at(commit: str) -> set[str]:
        name = os.fsencode(f"{commit}:{path.relative_to(top).as_posix()}\n")
        return set(text_lines(decode(ask_git(top, "cat-file", "--batch", given=name)))[1:])  # below git's header

    reflog = ask_git(top, "reflog", f"-{_MOST_STEPS}", "--date=unix", "--format=%gd %gs")
    steps = re.findall(rb"(?m)^HEAD@\{(\d+)\} (checkout:)?", reflog)
    left: set[str] = set()
    for step, (time, is_checkout) in reversed(list(enumerate(steps))):
        if is_checkout and int(time) >= since:
            left |= lines_at(f"HEAD@{{{step + 1}}}")
        if left:
            left -= lines_at(f"HEAD@{{{step}}}")
    if re.match(_IS_REBASING, reflog):
        left |= lines_at("ORIG_HEAD") - lines_at("HEAD")
    return left


def _ask_of_paths(top: Path, paths: Iterable[Path], *arguments: str) -> set[Path]:
    given = "".join(f"./{path.relative_to(top).as_posix()}\0" for path in paths)
    output = os.fsdecode(ask_git(top, *arguments, given=os.fsencode(given)))
    return {top / name for name in output.split("\0") if name}
