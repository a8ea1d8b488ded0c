"""A vault in a temporary folder, and invented notes to put in it."""

import json
import os
import shutil
import subprocess
import sys
import time
from datetime import date, timedelta

from vaultkeeper.change.undo import undo
from vaultkeeper.keeper.features import locking
from vaultkeeper.keeper.run import check_vault, run_pass
from vaultkeeper.vault.folder import UnwrittenVault, Vault
from vaultkeeper.vault.state import State

STATUS = "Memory status.md"
PROFILE = "## Profile\n\n- Mara runs a small ferry company.\n- She lives on the island, and works from the pier.\n"
DECISIONS = "## Decisions\n\n" + "".join(
    f"- Decision {n}: the {boat} sails only when Mara has signed its log.\n"
    for n, boat in enumerate(["Tern", "Gannet", "Puffin", "Skua", "Fulmar", "Petrel", "Eider", "Shag"], 1)
)


def entry(number):
    """One a day, from 2026-03-01."""
    return (
        f"- {date(2026, 3, 1) + timedelta(days=number)}: sailing S{number:04} left on time with a full deck of cars.\n"
    )


def entries(count=200, first=0):
    return [entry(number) for number in range(first, first + count)]


def notes(log=None, *, front="", below=""):
    """About twice the default budget, unless `log` is given."""
    log = entries() if log is None else log
    return f"{front}# Notes\n\n{PROFILE}\n{DECISIONS}\n## Session log\n\n{''.join(log)}{below}"


SMALL = notes(entries(3))


class Scratch:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True)

    def __truediv__(self, name):
        return self.root / name

    def write(self, name, text, *, age=5):
        """`age` is in seconds. A file that was written this instant makes a pass wait for its writer."""
        path = self / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode("utf-8", "surrogateescape"))
        if age:
            os.utime(path, (time.time() - age,) * 2)
        return path

    def append(self, text, name="notes.md"):
        with open(self / name, "ab") as file:
            file.write(text.encode())

    def read(self, name="notes.md"):
        return (self / name).read_bytes().decode("utf-8", "surrogateescape")

    def configure(self, top=None, **settings):
        """One agent, "pilot", unless `top` has its own `agents`. JSON is YAML too."""
        config = {"alerts": {"desktop": False}, "agents": {"pilot": {"notes": "notes.md", **settings}}, **(top or {})}
        self.write("vaultkeeper.yaml", json.dumps(config, indent=2, ensure_ascii=False))

    def files(self):
        """Every file's bytes, hidden ones too."""
        return {p.relative_to(self.root).as_posix(): p.read_bytes() for p in self.root.rglob("*") if p.is_file()}

    def archive_notes(self):
        return sorted(path.relative_to(self.root).as_posix() for path in self.root.glob("Memory archive/**/[!.]*.md"))

    def archived(self):
        return "".join(map(self.read, self.archive_notes()))

    def keep(self, *, later=0, **options):
        """One pass in this process, `later` seconds from now. Gives its Report."""
        return run_pass(Vault.open(self.root), time.time() + later, **options).report

    def check(self, *, later=0, **options):
        return check_vault(Vault.open(self.root), time.time() + later, **options).report

    def dry_run(self):
        return run_pass(UnwrittenVault(Vault.open(self.root)), time.time()).report

    def locked(self):
        return locking(Vault.open(self.root), time.time())

    def undo(self, agent=None):
        with self.locked() as locked:
            return undo(locked, agent)

    def argv(self, *arguments):
        return [sys.executable, "-m", "vaultkeeper", *map(str, arguments), str(self.root)]

    def command(self, *arguments, code=0, stdin="", env=None):
        """The real command, with the vault as its last argument. `code` is the exit code to expect, or None."""
        return run(self.argv(*arguments), code=code, stdin=stdin, env=env)

    def json(self, name, *arguments, code=0):
        return json.loads(self.command(name, "--json", *arguments, code=code).stdout)


def run(argv, *, code=0, stdin="", env=None, cwd=None):
    environment = {**os.environ, **(env or {})}
    done = subprocess.run(
        argv,
        input=stdin,
        env=environment,
        cwd=cwd,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=120,
    )
    assert "Traceback" not in done.stderr
    assert code in (None, done.returncode), done.stderr
    return done


def problems(report, code=None):
    """The messages of the open problems."""
    return [problem.message for problem in report.open_problems if code in (None, problem.code)]


def wait_for(condition, seconds=30):
    """The limit only ends a test that would hang."""
    for _ in range(seconds * 20):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("it never happened")


def unpack(stored, vault):
    """A folder of `tests/stored` becomes this vault and its local state."""
    for name, target in (("vault", vault.root), ("state", State(vault.root).folder)):
        shutil.copytree(stored / name, target, dirs_exist_ok=True, copy_function=shutil.copyfile)
