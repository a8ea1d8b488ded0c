"""Desktop alerts against dunst, on a screen and a session bus of their own.

Run with dunst and notify-send installed: xvfb-run -a dbus-run-session python tests/platforms/notification_daemon.py
"""

import html
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from scratch import SMALL, Scratch, run, wait_for

from vaultkeeper.daemon.delivery import send_desktop

AWKWARD = '--help <b>R&D</b> C:\\new $(date) "기억" 🙂'


def dunst_is_up():
    """Asks the bus, since a call to dunst itself would start a second one."""
    call = ["/org/freedesktop/DBus", "org.freedesktop.DBus.ListNames"]
    names = run(["dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.DBus", *call]).stdout
    return "org.freedesktop.Notifications" in names


def last_shown():
    run(["dunstctl", "close-all"])
    newest = max(json.loads(run(["dunstctl", "history"]).stdout)["data"][0], key=lambda each: each["id"]["data"])
    return newest["summary"]["data"], newest["body"]["data"]


if __name__ == "__main__":
    os.environ.pop("WAYLAND_DISPLAY", None)
    with tempfile.TemporaryDirectory() as scratch, subprocess.Popen(["dunst", "-config", os.devnull]) as dunst:
        try:
            os.environ["VAULTKEEPER_STATE_DIR"] = f"{scratch}/state"
            wait_for(dunst_is_up)
            vault = Scratch(Path(scratch, "vault"))
            vault.write("notes.md", SMALL)
            vault.configure({"alerts": {"desktop": True}})
            vault.command("alerts", "test")
            assert "test" in " ".join(last_shown()).lower()
            print("ok: `alerts test` shows a notification")
            send_desktop(AWKWARD, AWKWARD)
            assert last_shown() == (AWKWARD, html.escape(AWKWARD, quote=False))
            print("ok: options, markup and backslashes arrive as text")
        finally:
            dunst.terminate()
