"""Measures the real `vaultkeeper watch`: at rest, from a save or a tick to its effect, in a fleet, and over time.

Run, on Linux: python benchmarks/watcher.py [MEASURE ...], such as in_a_fleet
It prints its table of docs/figures.md, and exits 1 if a figure misses its goal.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

BUDGET = 8000
PER_DAY = 10
CROWD = 50_000
REST_SECONDS = 60
QUIET, SAVES = 1, 15
FLEET, TICKS = 200, 5
CHANGES, WARM_UP, PER_PASS = 5000, 500, 10


class Figure(NamedTuple):
    work: str
    cost: str
    goal: str
    is_met: bool


class Footprint(NamedTuple):
    megabytes: float
    threads: int
    descriptors: int


class Bench:
    def __init__(self, root: Path, quiet: float, agents: int = 1) -> None:
        self.root, self.notes, self._written = root, root / "Pilot/notes.md", 0
        self._proc = Path()
        self.notes.parent.mkdir(parents=True)
        self.notes.write_text(f"## Profile\n\n- Mara runs a ferry.\n\n## Session log\n\n{self.entries(5)}")
        (root / "Digests").mkdir()
        for week in range(1, 53):
            (root / f"Digests/week {week}.md").write_text("- The Tern was painted.\n")
        agent = {"notes": "Pilot/notes.md", "layers": {"digest": {"path": "Digests/*.md", "every": "7d"}}}
        crew = {
            f"hand{n}": {"notes": f"Crew/{n}/notes.md", "charter": f"Crew/{n}/charter.md"} for n in range(1, agents)
        }
        for hand in crew.values():
            (root / hand["notes"]).parent.mkdir(parents=True)
            (root / hand["notes"]).write_text(self.notes.read_text() + self.entries(80))
            (root / hand["charter"]).write_text("## Rules\n\n- Coil every rope.\n")
        config = {"quiet": f"{quiet}s", "alerts": {"desktop": False}, "agents": {**crew, "pilot": agent}}
        (root / "vaultkeeper.yaml").write_text(json.dumps(config))

    def entries(self, count: int) -> str:
        first, self._written = self._written, self._written + count
        # Over many months: the memory that a pass needs follows the size of one month's archive note.
        days = {n: date(2024, 1, 1) + timedelta(days=n // PER_DAY) for n in range(first, self._written)}
        return "".join(f"- {day}: sailing S{n:05} left on time with a full deck of cars.\n" for n, day in days.items())

    def save(self, entries: int, way: int) -> None:
        """By an append, in place, or by a rename."""
        if way % 3 == 0:
            with open(self.notes, "a") as file:
                file.write(self.entries(entries))
        else:
            target = self.notes if way % 3 == 1 else self.notes.with_name(".draft")
            target.write_text(self.notes.read_text() + self.entries(entries))
            target.replace(self.notes)

    @contextmanager
    def watched(self) -> Iterator[None]:
        environment = os.environ | {"VAULTKEEPER_STATE_DIR": str(self.root.with_name("state"))}
        argv = [sys.executable, "-m", "vaultkeeper", "watch", str(self.root)]
        with subprocess.Popen(argv, env=environment, stdout=subprocess.DEVNULL) as process:
            try:
                self._proc = Path(f"/proc/{process.pid}")
                wait_for(lambda: "durable_sections" in self.notes.read_text())
                yield
            finally:
                process.terminate()
        assert process.returncode == 0

    def cpu_seconds(self) -> float:
        return sum(int(task.read_text().split()[0]) for task in self._proc.glob("task/*/schedstat")) / 1e9

    def rest(self) -> float:
        """Waits until the watcher has nothing to do, and gives its processor time."""
        before = -1.0
        while (now := self.cpu_seconds()) - before > 0.001:
            before = now
            time.sleep(0.5)
        return now

    def footprint(self) -> Footprint:
        pages = int((self._proc / "statm").read_text().split()[1])
        threads, descriptors = (len(os.listdir(self._proc / name)) for name in ("task", "fd"))
        return Footprint(pages * os.sysconf("SC_PAGESIZE") / 1e6, threads, descriptors)


def wait_for(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the watcher did not get to it"
        time.sleep(0.005)


def at_rest(root: Path) -> Figure:
    bench = Bench(root, QUIET)
    for number in range(CROWD):
        path = root / f"Notes/{number % 500}/{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("A note.\n")
    bench.save(200, way=0)  # so that a rotation's code is loaded too
    with bench.watched():
        time.sleep(3)
        before = bench.cpu_seconds()
        time.sleep(REST_SECONDS)
        percent = (bench.cpu_seconds() - before) / REST_SECONDS * 100
        megabytes = bench.footprint().megabytes
    cost = f"{percent:.3f}% of a core, {megabytes:.0f} MB"
    return Figure(f"idle among {CROWD:,} notes", cost, "0.1% and 45 MB", percent <= 0.1 and megabytes <= 45)


def worst_delay(work: str, delays: list[float], most: float) -> Figure:
    return Figure(f"{work}, worst of {len(delays)}", f"`quiet` + {max(delays):.2f} s", f"{most} s", max(delays) <= most)


def save_to_rotation(root: Path) -> Figure:
    bench, delays = Bench(root, QUIET), []
    with bench.watched():
        for way in range(SAVES):
            time.sleep(0.5)
            bench.save(200, way)
            saved = time.monotonic()
            wait_for(lambda: bench.notes.stat().st_size <= BUDGET)
            delays.append(time.monotonic() - saved - QUIET)
    return worst_delay("from a save to the rotated note", delays, most=1)


def tick_to_effect(root: Path) -> Figure:
    bench, status, delays = Bench(root, QUIET), root / "Memory status.md", []
    with bench.watched():
        for number in range(TICKS):
            ruling = f"never sail with {number} cars"
            with open(bench.notes, "a") as file:
                file.write(bench.entries(1).replace("sailing", f"Decision: {ruling}. Sailing") + bench.entries(200))
            box = re.compile(rf"\[ \](?=.*{ruling})")
            wait_for(lambda box=box: bool(status.exists() and box.search(status.read_text())))
            bench.rest()
            status.write_text(box.sub("[x]", status.read_text(), 1))
            ticked = time.monotonic()
            wait_for(lambda ruling=ruling: ruling in bench.notes.read_text().rpartition("## Session log")[0])
            delays.append(time.monotonic() - ticked - QUIET)
    return worst_delay("from a tick to its change", delays, most=2)


def in_a_fleet(root: Path) -> Figure:
    """All the processor time from one agent's save, which needs a rotation, until the watcher rests again."""

    def cost(agents: int) -> float:
        bench, costs = Bench(root / str(agents), QUIET, agents), []
        with bench.watched():
            for _ in range(8):
                time.sleep(QUIET)
                before = bench.rest()
                bench.save(120, way=0)
                wait_for(lambda: bench.notes.stat().st_size <= BUDGET)
                costs.append(bench.rest() - before)
        return statistics.median(costs[1:])

    one, many = cost(1), cost(FLEET)
    work = f"processor time for a save, among {FLEET} agents against one"
    return Figure(work, f"{many:.2f} s against {one:.2f} s", "3 times", many <= 3 * one)


def over_many_changes(root: Path) -> Figure:
    bench = Bench(root, quiet=0.05)

    def footprint_after(changes: int) -> Footprint:
        for number in range(changes):
            bench.save(1, way=number)
            if number % PER_PASS == PER_PASS - 1:
                (root / f"Digests/week {number % 52 + 1}.md").write_text(f"- Change {number}.\n")
                time.sleep(0.2)
        wait_for(lambda: bench.notes.stat().st_size <= BUDGET)
        time.sleep(2)
        return bench.footprint()

    with bench.watched():
        before, after = footprint_after(WARM_UP), footprint_after(CHANGES)
    megabytes = after.megabytes - before.megabytes
    threads = after.threads - before.threads
    descriptors = after.descriptors - before.descriptors
    growth = f"{megabytes:.1f} MB, {threads} threads, {descriptors} descriptors"
    is_met = megabytes <= 3 and threads <= 0 and descriptors <= 0
    return Figure(f"growth over {CHANGES:,} changes", growth, "3 MB and nothing else", is_met)


def main() -> int:
    if sys.platform != "linux":
        print("The watcher is measured through /proc, so only on Linux.")
        return 0
    print("| the watcher | cost |\n|---|---|")
    missed = []
    measures = (at_rest, save_to_rotation, tick_to_effect, in_a_fleet, over_many_changes)
    for measure in (each for each in measures if each.__name__ in sys.argv[1:] or not sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            figure = measure(Path(scratch, "vault"))
        print(f"| {figure.work} | {figure.cost} |", flush=True)
        if not figure.is_met:
            missed.append(figure)
    for figure in missed:
        print(f"Missed the goal of at most {figure.goal}: {figure.work}.", file=sys.stderr)
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
