"""What the commands cost, in yardsticks: the time of a process that only imports the six main dependencies.

Run: python benchmarks/speed.py [--model NAME]
It prints its table of docs/figures.md.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

YARDSTICK = [sys.executable, "-c", "import click, frontmatter, loguru, mistune, ruamel.yaml, watchdog.observers"]
PAIRS = 21
CROWD = 50_000
MESSAGE = "Did sailing 004711 leave on time with the cattle?"
LONG_MESSAGE = " ".join(f"{MESSAGE} And was {number:06} full of cars?" for number in range(0, 12_000, 600))
START = json.dumps({"hook_event_name": "SessionStart", "session_id": "a", "source": "startup"})
PROMPT = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "a", "prompt": MESSAGE})


def log(entries: int, first_day: date = date(2026, 1, 1), days: int = 360) -> str:
    dates = (first_day + timedelta(days=number * days // entries) for number in range(entries))
    lines = (
        f"- {day}: sailing {number:06} left on time with a full deck of cars and cattle.\n"
        for number, day in enumerate(dates)
    )
    return "## Decisions\n\n- No sailing in fog.\n\n## Session log\n\n" + "".join(lines)


def vault_with(folder: Path, notes: str) -> Path:
    folder.mkdir()
    (folder / "vaultkeeper.yaml").write_text("agents: {pilot: {notes: notes.md}}\n")
    (folder / "notes.md").write_text(notes)
    return folder


def command(name: str, vault: Path, *options: str) -> list[str]:
    return [sys.executable, "-m", "vaultkeeper", name, *options, str(vault)]


def timed(argv: list[str], event: str = "") -> float:
    start = time.perf_counter()
    subprocess.run(argv, input=event.encode(), check=True, capture_output=True)
    return time.perf_counter() - start


def relative(argv: list[str], other: list[str], event: str = "") -> float:
    """Taken in pairs, so that a busy machine slows both sides."""
    return statistics.median(timed(argv, event) / timed(other) for _ in range(PAIRS))


def row(work: str, cost: str) -> None:
    print(f"| {work} | {cost} |", flush=True)


def yardsticks(argv: list[str], event: str = "") -> str:
    return f"{relative(argv, YARDSTICK, event):.2f} yardsticks"


def with_model(vault: Path, model: str) -> str:
    with (vault / "vaultkeeper.yaml").open("a") as config:
        config.write(f"search_model: {json.dumps(model)}\n")
    timed(command("trust", vault, "--yes"))
    timed(command("recall", vault, "builds the index"))
    return yardsticks(command("context", vault, "--query", MESSAGE))


def main(scratch: Path, model: str | None) -> None:
    os.environ["VAULTKEEPER_STATE_DIR"] = str(scratch / "state")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    small, crowded = (vault_with(scratch / name, log(200)) for name in ("small", "crowded"))
    aged = vault_with(scratch / "aged", log(12_000, date(2016, 1, 1), 3650))
    for number in range(CROWD):
        (crowded / f"{number % 250}").mkdir(exist_ok=True)
        (crowded / f"{number % 250}/{number}.md").write_text("Some words.\n")
    for vault in (small, crowded, aged):
        timed(command("run", vault))
    yardstick = statistics.median(timed(YARDSTICK) for _ in range(PAIRS))
    print("| work | cost |\n|---|---|")
    row("the yardstick", f"{yardstick:.2f} s")
    row("`context`", yardsticks(command("context", small)))
    row("the hook at a session's start", yardsticks(command("hook", small), START))
    timed(command("recall", aged, "builds the index"))
    row("`context --query` on 12,000 archived entries", yardsticks(command("context", aged, "--query", MESSAGE)))
    row("the same for a long message", yardsticks(command("context", aged, "--query", LONG_MESSAGE)))
    row("the hook for a message", yardsticks(command("hook", aged), PROMPT))
    idle = command("run", small)
    row("`run` with nothing to do", yardsticks(idle))
    row(f"the same among {CROWD:,} notes", f"{relative(command('run', crowded), idle):.1f} times that")
    row("the same with ten years of archives", f"{relative(command('run', aged), idle):.1f} times that")
    one, ten = (timed(command("run", vault_with(scratch / f"{size} MB", log(size * 12_700)))) for size in (1, 10))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    row("rotating a 1 MB backlog", f"{one / yardstick:.1f} yardsticks")
    row("rotating a 10 MB backlog", f"{ten / one:.1f} times that, in {peak:.0f} MB")
    if model:  # last, as its memory would count in the peak
        row("`context --query` with `search_model`", with_model(aged, model))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", help="a value for search_model")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), options.model)
