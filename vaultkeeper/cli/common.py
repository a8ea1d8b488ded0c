"""The arguments and options that several commands share.

Results go to stdout and warnings to stderr, in colour only on a terminal.

Opens the vault for a command that renders no report, and so would not show a fault of the local state.
"""

import json
import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import click

from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import printable

vault_argument = click.argument("vault", required=False, type=click.Path(readable=False))
agent_option = click.option("--agent", metavar="NAME", help="Only this agent.")
one_agent_option = click.option("--agent", metavar="NAME", help="The agent, if the vault has several.")
json_option = click.option("--json", "as_json", is_flag=True, help="Answer in JSON.")


_COLOURS = {"error": "red", "warning": "yellow"}
_PATIENCE = 1.0


def paint(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    text = printable(text)
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour, bold=bold or None, dim=dim or None)


def say(text: str = "") -> None:
    click.echo(printable(text))


def warn(text: str, severity: str = "warning") -> None:
    click.echo(f"{paint(severity + ':', _COLOURS.get(severity), bold=True)} {printable(text)}", err=True)


def warn_of(warnings: Iterable[str]) -> None:
    for warning in warnings:
        warn(warning)


def say_json(answer: Mapping[str, object]) -> None:
    click.echo(json.dumps(answer, indent=2))


def say_exactly(text: str) -> None:
    """For another program: as UTF-8, whatever the locale."""
    click.echo(text.encode(), nl=False)


@contextmanager
def progress(doing: str) -> Iterator[None]:
    """Speaks up once the work has taken a second. On a terminal it counts the seconds, and then clears its line."""
    done, started, is_terminal = threading.Event(), time.monotonic(), sys.stderr.isatty()

    def show() -> None:
        while not done.wait(_PATIENCE):
            if not is_terminal:
                click.echo(f"{doing}…", err=True)
                return
            click.echo(f"\r{doing}… {time.monotonic() - started:.0f} s", err=True, nl=False)
        if is_terminal and time.monotonic() - started > _PATIENCE:
            click.echo(f"\r{' ' * (len(doing) + 10)}\r", err=True, nl=False)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def open_vault(given: str | None, *, fall_back: bool = False) -> Vault:
    """A damaged file is set aside by whichever command meets it first, so that command must be the one to say so."""
    vault = Vault.open(given, fall_back=fall_back)
    click.get_current_context().call_on_close(lambda: warn_of(vault.state.troubles))
    return vault
