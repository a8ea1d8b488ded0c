"""A rotation as a short script would do it: read, archive, write a draft, rename. `soak.py --plain` races it."""

import sys
import time
from pathlib import Path

KEPT_ENTRIES = 150
HEADING = "## Session log\n\n"

time.sleep(0.4)  # so that it runs about as often as a real pass
vault = Path(sys.argv[1])
durable, _, log = (vault / "notes.md").read_text().partition(HEADING)
entries = log.splitlines(keepends=True)
if len(entries) > KEPT_ENTRIES:
    archive = vault / "Memory archive/agent/older.md"
    archive.parent.mkdir(parents=True, exist_ok=True)
    with archive.open("a") as file:
        file.writelines(entries[:-KEPT_ENTRIES])
    draft = vault / ".draft"
    draft.write_text(durable + HEADING + "".join(entries[-KEPT_ENTRIES:]))
    draft.replace(vault / "notes.md")
