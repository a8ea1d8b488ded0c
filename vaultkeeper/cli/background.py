"""watch, service and alerts."""

import os
import sys
import time
from typing import TYPE_CHECKING

import click

from vaultkeeper.cli import open_vault, say, vault_argument, warn
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.vault.folder import Vault, find_root
from vaultkeeper.wording import command_line

if TYPE_CHECKING:
    from vaultkeeper.daemon.service import Service


@click.command()
@click.option("--poll", is_flag=True, help="Poll the files, for a disk that sends no events.")
@click.option("--take-over", is_flag=True, help="Keep the vault even if a watcher on another machine does.")
@vault_argument
def watch(vault: str | None, poll: bool, take_over: bool) -> None:
    """Keep the vault until stopped, and send alerts."""
    from vaultkeeper.daemon.wakeups import Wakeups

    wakeups = Wakeups()
    wakeups.stop_on_signals()  # before the slow imports
    from vaultkeeper.daemon.watcher import VaultWatcher

    VaultWatcher(Vault.open(vault, fall_back=True), wakeups, _show, poll=poll, take_over=take_over).run()


@click.group()
def service() -> None:
    """Have launchd or systemd run the watcher."""


@service.command()
@click.option("--print", "only_print", is_flag=True, help="Show the file, and install nothing.")
@vault_argument
def install(vault: str | None, only_print: bool) -> None:
    """Start the watcher now, at each login and after a failure."""
    opened = open_vault(vault)
    if only_print:
        click.echo(_service(vault).text, nl=False)
    else:
        opened.state.make_folder()
        say(_service(vault).install())
        _list_services_without_vault()
    if not (opened.config.alerts.urls or opened.config.alerts.ping):
        warn("No remote alert or ping is set, and nobody watches a server's desktop. Set alerts.urls or alerts.ping.")
    if opened.untrusted():
        warn("Some settings are not trusted, so the watcher will not use them. Run `vaultkeeper trust`.")


@service.command()
@vault_argument
def uninstall(vault: str | None) -> None:
    """Stop the watcher and remove its service.

    For a vault that has moved, give its old path.
    """
    say((_service_left_at(vault) or _service(vault)).uninstall())
    _list_services_without_vault()


@service.command()
@vault_argument
def status(vault: str | None) -> None:
    """Say whether the service is installed and running."""
    if not _service_left_at(vault):
        say(_service(vault).status().sentence)
    _list_services_without_vault()


@click.group()
def alerts() -> None:
    """Try the alert channels."""


@alerts.command()
@vault_argument
def test(vault: str | None) -> int:
    """Send a test alert on every channel.

    Exits 2 if one fails.
    """
    from vaultkeeper.daemon.delivery import try_channels

    if not (results := try_channels(open_vault(vault))):
        raise VaultkeeperError("No channel is set. Set alerts.desktop, alerts.urls or alerts.ping in the config.")
    for channel, trouble in results:
        if trouble:
            warn(f"The test did not reach {channel.name}: {trouble}.", "error")
        else:
            say(f"Sent to {channel.name}. {channel.hint}".rstrip())
    return 2 if any(trouble for _, trouble in results) else 0


def _service(vault: str | None) -> "Service":
    from vaultkeeper.daemon.service import service_for

    return service_for(find_root(vault))


def _service_left_at(vault: str | None) -> "Service | None":
    from vaultkeeper.daemon.service import service_left_at

    path = vault or os.environ.get("VAULTKEEPER_VAULT")
    return service_left_at(path) if path else None


def _list_services_without_vault() -> None:
    from vaultkeeper.daemon.service import services_without_vault

    for each in services_without_vault():
        say(
            f"A service is left over for {each.vault}, where there is no vault now. Unless its disk is only "
            f"unplugged, remove it with `vaultkeeper service uninstall {command_line(each.vault)}`."
        )


def _show(line: tuple[str, str]) -> None:
    level, text = line
    try:
        if level == "INFO":
            say(f"{time.strftime('%H:%M:%S')} {text}")
        else:
            warn(text, level.lower())
    except OSError:
        # Or every later line would fail too, and so would the exit, which flushes the stream.
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), (sys.stdout if level == "INFO" else sys.stderr).fileno())
        raise
