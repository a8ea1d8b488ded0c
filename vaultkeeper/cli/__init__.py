"""The `vaultkeeper` command, and what its commands share. Results go to stdout, and warnings to stderr.

Each command imports what it needs when it runs, since start-up is most of its cost.
"""

import io
import json
import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn, cast

import click

from vaultkeeper import __version__
from vaultkeeper.errors import NoteError, VaultkeeperError
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import cause, printable

if TYPE_CHECKING:
    from vaultkeeper.vault.locked import Locked

# Each task's module and commands.
_TASKS = {
    "Get started": ("starting", "demo init outline trust"),
    "Keep the vault": ("keeping", "run check tidy accept undo dismiss"),
    "Run in the background": ("background", "watch service alerts"),
    "Connect an agent": ("memory", "context hook mcp recall used effort"),
    "Trim the prompt": ("reviewing", "audit lessons purge"),
}
_MODULES = {name: module for module, names in _TASKS.values() for name in names.split()}
_EPILOG = """\b
Examples:
  vaultkeeper demo            see it work on a sample vault
  vaultkeeper init ~/Vault    write a config for your own
  vaultkeeper run --dry-run   show what a pass would change

VAULT is the last argument. It defaults to $VAULTKEEPER_VAULT, or the vault that you are in.

Exit codes: 0 done; 1 problems (check, run --strict); 2 wrong call or config; 3 a note could not be read or written.

\b
Shell completion (bash, or zsh_source for zsh):
  eval "$(_VAULTKEEPER_COMPLETE=bash_source vaultkeeper)"
"""
vault_argument = click.argument("vault", required=False, type=click.Path(readable=False))
agent_option = click.option("--agent", metavar="NAME", help="Only this agent.")
one_agent_option = click.option("--agent", metavar="NAME", help="The agent, if the vault has several.")
json_option = click.option("--json", "as_json", is_flag=True, help="Answer in JSON.")
_COLOURS = {"error": "red", "warning": "yellow"}


class _Commands(Mapping[str, click.Command]):
    """Loads a command's module when it is asked for."""

    def __getitem__(self, name: str) -> click.Command:
        return cast(click.Command, getattr(import_module(f"{__name__}.{_MODULES[name]}"), name))

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULES)

    def __len__(self) -> int:
        return len(_MODULES)


class _ByTask(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for task, (_, names) in _TASKS.items():
            with formatter.section(task):
                formatter.write_dl(
                    [(f"{name:8}", self.commands[name].get_short_help_str(70)) for name in names.split()]
                )


@click.group(
    cls=_ByTask,
    commands=_Commands(),
    epilog=_EPILOG,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="vaultkeeper %(version)s")
def app() -> None:
    """Keeps an AI agent's Markdown memory under budget, and says what is wrong."""


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would give a pipe or a file its legacy code page. Its console is UTF-8 already.
            stream.reconfigure(encoding="utf-8" if sys.platform == "win32" else None, errors="replace")
    try:
        sys.exit(app.main(prog_name="vaultkeeper", standalone_mode=False))
    except click.Abort:
        sys.exit(130)
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except VaultkeeperError as error:
        warn(str(error), "error")
        sys.exit(3 if isinstance(error, NoteError) else 2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        warn(f"{place}{cause(error)}. Check the path, its permissions and the free space.", "error")
        sys.exit(3)


def paint(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    text = printable(text)
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour, bold=bold or None, dim=dim or None)


def say(text: str) -> None:
    click.echo(printable(text))


def warn(text: str, severity: str = "warning") -> None:
    click.echo(f"{paint(severity + ':', _COLOURS.get(severity), bold=True)} {printable(text)}", err=True)


def warn_of(warnings: Iterable[object], severity: str = "warning") -> None:
    for warning in filter(None, warnings):
        warn(str(warning), severity)


def say_json(answer: Mapping[str, object]) -> None:
    click.echo(json.dumps(answer, indent=2))


@contextmanager
def progress(doing: str = "Working through the notes") -> Iterator[None]:
    """Speaks up once the work has taken a second. On a terminal it counts the seconds, and then clears its line."""
    done = threading.Event()

    def show() -> None:
        seconds = 0
        while not done.wait(1):
            if not sys.stderr.isatty():
                click.echo(f"{doing}…", err=True)
                return
            seconds += 1
            click.echo(f"\r{doing}… {seconds} s", err=True, nl=False)
        if seconds:
            click.echo(f"\r{' ' * (len(doing) + 10)}\r", err=True, nl=False)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def conclude(vault: Vault, done: str, hint: str = "") -> None:
    """Says and logs what a command has done, which has changed what the status note shows."""
    from vaultkeeper.keeper.log import without_quotes, write_log
    from vaultkeeper.keeper.run import check_vault

    say(done + hint)
    warn_of([write_log(vault.state, [("INFO", without_quotes(done))])])
    if vault.exists(vault.config.status_note):
        with progress("Updating the status note"):
            check_vault(vault, time.time(), publishes=True)


@contextmanager
def changing(vault: Vault, doing: str) -> "Iterator[Locked]":
    from vaultkeeper.keeper.features import locking

    with progress(doing), locking(vault, time.time()) as locked:
        yield locked


def open_vault(given: str | None, *, fall_back: bool = False) -> Vault:
    """For a command that renders no report: it may be the only one to meet a damaged state file, so it says so."""
    vault = Vault.open(given, fall_back=fall_back)
    click.get_current_context().call_on_close(lambda: warn_of(vault.state.troubles))
    return vault
