"""Four kinds of writer race real passes, some of which are killed. Exits 1 if a line is lost.

Each writer has a vault of its own, since two savers would erase each other's lines with no help from us.
"""

import argparse
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from datetime import date, timedelta
from pathlib import Path
from typing import BinaryIO, NamedTuple

KINDS = ("appends", "holds the file open", "saves in place", "saves by rename")
DURABLE = "## Decisions\n\n- The ferry sails only when Mara has signed its log.\n"
LINE = re.compile(r"^- \d{4}-\d\d-\d\d: write \d{6} of the soak\.\n", re.MULTILINE)
PAUSE = 0.005  # the mean, both between two writes and between a saver's read and its write
WRITES_PER_DESCRIPTOR = 2500
REAL_PASS = [sys.executable, "-m", "vaultkeeper", "run"]
PLAIN_PASS = [sys.executable, str(Path(__file__).with_name("plain_rename.py"))]


class Result(NamedTuple):
    writes: int
    passes: int
    kills: int
    lost: int
    duplicated: int
    recovery_notes: int


def line(number: int) -> str:
    return f"- {date(2025, 1, 1) + timedelta(days=number // 100)}: write {number:06} of the soak.\n"


class Trial:
    def __init__(self, kind: str, folder: Path, seed: int, command: list[str]) -> None:
        self.command = command
        self.kind, self.vault, self.state = kind, folder / "vault", folder / "state"
        self.note = self.vault / "notes.md"
        self.chance = random.Random(seed)
        self.writes = self.passes = self.kills = 0
        self.stop = threading.Event()
        self.vault.mkdir(parents=True)
        self.note.write_text(f"# Notes\n\n{DURABLE}\n## Session log\n\n")

    def run(self, writes: int, kills: int) -> Result:
        with ThreadPoolExecutor(1) as pool:
            writer = pool.submit(self._write)
            try:
                self._race(writes, kills, writer.done)
            finally:
                self.stop.set()
            self._start().wait()  # a saver may be waiting for the note
            writer.result()
        for _ in range(2):
            if (code := self._start().wait()) != 0:
                raise SystemExit(f"{self.kind}: an undisturbed pass exited with {code}")
        return self._result()

    def _race(self, writes: int, kills: int, has_failed: Callable[[], bool]) -> None:
        duration = 1.0
        while (self.writes < writes or self.kills < kills) and not has_failed():
            started, process = time.monotonic(), self._start()
            if self.kills < kills * min(1, 0.1 + self.writes / writes):
                self._kill(process, duration)
            else:
                process.wait()
                duration = time.monotonic() - started
            if process.returncode not in (0, 3, -signal.SIGKILL):
                raise SystemExit(f"{self.kind}: a pass exited with {process.returncode}")

    def _start(self) -> subprocess.Popen[bytes]:
        self.passes += 1
        return subprocess.Popen(
            [*self.command, str(self.vault)],
            env={**os.environ, "VAULTKEEPER_STATE_DIR": str(self.state)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def _kill(self, process: subprocess.Popen[bytes], duration: float) -> None:
        """Every other kill is aimed at a commit, which starts with a journal record."""
        if self.kills % 2:
            time.sleep(self.chance.uniform(0, duration))
        else:
            records = self._records()
            while process.poll() is None and self._records() <= records:
                time.sleep(0.003)
            time.sleep(self.chance.uniform(0, 0.04))
        process.kill()
        if process.wait() == -signal.SIGKILL:
            self.kills += 1
            # Only the local state can tell that a saver has erased what was put back.
            if self.kills % 5 == 0 and not self.kind.startswith("saves") and self.state.exists():
                shutil.rmtree(self.state)

    def _records(self) -> str:
        return max((path.name for path in self.state.glob("*/undo/*.json")), default="")

    def _write(self) -> None:
        while not self.stop.is_set():
            with self.note.open("ab", buffering=0) if self.kind == "holds the file open" else nullcontext() as held:
                for _ in range(WRITES_PER_DESCRIPTOR):
                    if self.stop.wait(self.chance.uniform(0, 2 * PAUSE)):
                        return
                    self._write_one(line(self.writes).encode(), held)
                    self.writes += 1

    def _read(self) -> bytes:
        """On the portable route the note has no name for an instant, or after a kill until the next pass."""
        deadline = time.monotonic() + 60
        while True:
            try:
                return self.note.read_bytes()
            except FileNotFoundError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(PAUSE)

    def _write_one(self, data: bytes, held: BinaryIO | None) -> None:
        copy = self._read() if self.kind.startswith("saves") else b""
        time.sleep(self.chance.uniform(0, 2 * PAUSE))
        if held:
            held.write(data)
        elif self.kind == "appends":
            with self.note.open("ab") as file:
                file.write(data)
        elif self.kind == "saves in place":
            self.note.write_bytes(copy + data)
        else:
            draft = self.note.with_name(".editor-draft")
            draft.write_bytes(copy + data)
            draft.replace(self.note)

    def _result(self) -> Result:
        visible = [self.note, *self.vault.glob("Memory archive/*/[!.]*.md")]
        found = Counter(each for path in visible for each in LINE.findall(path.read_text()))
        lost = sum(line(number) not in found for number in range(self.writes))
        lost += DURABLE not in self.note.read_text()
        recovered = sum("recovered" in path.name for path in visible)
        return Result(self.writes, self.passes, self.kills, lost, found.total() - len(found), recovered)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--writes", type=int, default=100_000, help="at least this many, over all writers")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument(
        "--plain", action="store_true", help="race a plain rename in vaultkeeper's place, with no kills"
    )
    options = parser.parse_args()
    command = REAL_PASS
    if options.plain:
        command = PLAIN_PASS
        options.kills = 0
    writes, kills = (-(-total // len(KINDS)) for total in (options.writes, options.kills))
    folder, started = Path(tempfile.mkdtemp(prefix="vaultkeeper-soak-")), time.monotonic()
    trials = [Trial(kind, folder / str(seed), seed, command) for seed, kind in enumerate(KINDS)]
    with ThreadPoolExecutor(len(trials)) as pool:
        results = list(pool.map(lambda trial: trial.run(writes, kills), trials))
    total = Result(*map(sum, zip(*results, strict=True)))
    print(f"{'writer':20}" + "".join(f"{name.replace('_', ' '):>16}" for name in Result._fields))
    for name, result in zip((*KINDS, "total"), (*results, total), strict=True):
        print(f"{name:20}" + "".join(f"{figure:16,}" for figure in result))
    print(f"{time.monotonic() - started:.0f} s")
    if total.lost or total.duplicated:
        print(f"The vaults are kept in {folder}.")
    else:
        shutil.rmtree(folder)
    return int(total.lost > 0)


if __name__ == "__main__":
    sys.exit(main())
