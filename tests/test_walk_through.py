"""Follows docs/walk-through.md: its commands give the output that it shows."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from datetime import date, timedelta
from pathlib import Path

from scratch import STATUS, wait_for

ROOT = Path(__file__).parents[1]
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/walk-through.md").read_text(encoding="utf-8"), re.DOTALL)


def matches(shown, printed, vault):
    printed = printed.replace(str(vault.root.resolve()), "~/Bakery").replace("Bakery\\", "Bakery/")
    printed = re.sub(r"(?m)^[A-Za-z ]+…\n", "", printed)  # what a slow command says meanwhile
    lines = ("(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in shown.splitlines())
    return re.fullmatch(re.sub(r"\d\d:\d\d:\d\d", "[0-9:]{8}", "".join(lines)), printed)


def type_command(vault, block, log, running):
    call, _, shown = block.removeprefix("$ ").partition("\n")
    with open(log, "wb") as output:
        argv = [sys.executable, "-u", "-X", "utf8", "-m", *shlex.split(call)]
        process = subprocess.Popen(argv, cwd=vault.root, stdout=output, stderr=output)
    running.callback(process.wait)
    running.callback(process.kill)
    if call == "vaultkeeper watch":
        wait_for(lambda: matches(shown, log.read_text(encoding="utf-8"), vault))
    else:
        assert process.wait(120) == 0
        assert matches(shown, printed := log.read_text(encoding="utf-8"), vault), printed


def set_budget(vault, block):
    config, lines = vault.read("vaultkeeper.yaml").replace("\r", ""), block.rstrip()
    drafted = re.sub(r"\d+$", "8000", lines)
    assert drafted in config
    # A test should neither show notifications nor wait ten seconds.
    config = config.replace(drafted, lines).replace("desktop: true", "desktop: false")
    vault.write("vaultkeeper.yaml", config + "quiet: 1s\n")


def add_entry(vault, block):
    entry = block.replace("YYYY-MM-DD", str(date.today() - timedelta(7)))
    with open(vault / "Luna/notes.md", "a", encoding="utf-8", newline="") as notes:
        notes.write(entry)


def tick(vault, block):
    unticked = block.replace("[x]", "[ ]")
    assert unticked in vault.read(STATUS)
    vault.write(STATUS, vault.read(STATUS).replace(unticked, block), age=0)
    wait_for(lambda: 'state: "ok"' in vault.read(STATUS))
    [digest] = (vault / "Luna/Digests").glob("*.md")
    assert "Tomas finished the rye by hand." in digest.read_text(encoding="utf-8")


def test_the_walk_through_goes_as_it_says(vault, tmp_path):
    shutil.copytree(ROOT / "sample_vault", vault.root, dirs_exist_ok=True)
    (vault / "vaultkeeper.yaml").unlink()
    assert [language for language, _ in BLOCKS].count("sh") == 1  # the install, for which the lines above stand
    with ExitStack() as running:
        for number, (language, block) in enumerate(BLOCKS[1:]):
            if language == "console":
                type_command(vault, block, tmp_path / f"{number}.log", running)
            else:
                {"yaml": set_budget, "text": add_entry, "markdown": tick}[language](vault, block)
