"""demo, init, outline and trust."""

import os
import re
import sys
import time
from pathlib import Path

import click

from vaultkeeper.cli import conclude, json_option, open_vault, progress, say, say_json, vault_argument, warn_of
from vaultkeeper.config.settings import CONFIG_NAMES
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.reading import config_files
from vaultkeeper.vault.state import State
from vaultkeeper.wording import WEEK, command_line, counted, day, listed

# The sample's dates are fixed, and a digest is about last week.
_LAST_WEEK = """- {0}: A power cut stopped the mixer at 04:10, and Tomas finished the rye by hand.
- {0}: Follow-up: ask Mr Okafor whether the fuse box is his to replace.
"""


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
def demo(folder: Path | None) -> int:
    """Rotate and tidy a scratch copy of the sample vault."""
    import shutil
    import tempfile

    target = folder or Path(tempfile.mkdtemp(prefix="vaultkeeper-demo-"))
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise VaultkeeperError(f"{target} is not an empty folder. Name a new one, or none.")
    package = Path(__file__).parents[1]
    sample = package / "sample_vault" if (package / "sample_vault").is_dir() else package.parent / "sample_vault"
    # File by file, since an installed copy may be read-only and this one must not be.
    for source in sorted(sample.rglob("*")):
        if source.is_file():
            copy = target / source.relative_to(sample)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
    with (target / "Luna/notes.md").open("a", encoding="utf-8", newline="") as notes:
        notes.write(_LAST_WEEK.format(day(time.time() - WEEK)))
    # What an earlier vault at this path left behind would read as lost memory.
    if (remembered := State(target.resolve()).folder).exists():
        shutil.rmtree(remembered)
    return _show_demo(target)


def _show_demo(root: Path) -> int:
    """It must fit 24 lines of 100 columns."""
    from vaultkeeper.cli.keeping import show_agents, show_problems, show_proposal
    from vaultkeeper.keeper.run import accept_proposals, run_pass

    say("Luna's notes are twice their budget. `vaultkeeper run` moves her oldest log entries to the archive:")
    with progress():
        report = run_pass(Vault.open(root), time.time()).report
    show_agents(report)
    show_problems(report)
    proposals = {each.kind: each for each in report.proposals}
    show_proposal(proposals["keep_ruling"], names_agent=True)
    remedy = proposals["write_digest"]
    digest = accept_proposals(Vault.open(root), time.time(), remedy.id)[-1].plan.changes[0]
    say(f"\nOne tick in Memory status.md mends the layer, and writes {digest.path}:\n[x] {remedy.label}")
    say("\n".join(re.findall("^- .*", digest.after, re.MULTILINE)))
    say("\nScout's durable text (█) crowds out his log (▒). `vaultkeeper accept suggested` tidies it:")
    operations = accept_proposals(Vault.open(root), time.time(), "suggested", None)
    done = "\n".join(f"{step}." for each in operations for step in each.steps)
    conclude(Vault.open(root), done)
    say(f"Open the vault in Obsidian and read Start here.md, or try:\n  cd {command_line(root)}")
    say('  vaultkeeper recall "oven fan"    # finds an entry that was moved')
    return report.exit_code(strict=False)


@click.command()
@vault_argument
def init(vault: str | None) -> None:
    """Find the memory files and write a commented vaultkeeper.yaml.

    It changes no note, and never overwrites a config.
    """
    from vaultkeeper.features.agents.add_agent import new_agents
    from vaultkeeper.features.agents.discovery import Discovery, draft_config
    from vaultkeeper.features.agents.projects import find_project

    root = find_project(vault)
    if existing := config_files(root):
        lines = [f"{root / existing[0]} exists already. Edit it, or move it away to start again."]
        try:
            for offer in new_agents(open_vault(str(root))):
                lines.append(f"{offer.label} To do so: `vaultkeeper accept {offer.id}`")
        except VaultkeeperError as error:
            lines.append(str(error))
        raise VaultkeeperError("\n".join(lines))
    with progress("Looking for memory files"):
        discovery = Discovery(root)
    warn_of(discovery.troubles)
    if not (found := discovery.found):
        raise VaultkeeperError(
            f"Found no agent's memory in {root}. Write {CONFIG_NAMES[0]} there with the path of your agent's "
            "memory note, as in `agents: {luna: {notes: Luna/journal.md}}`."
        )
    with open(root / CONFIG_NAMES[0], "x", encoding="utf-8") as file:
        file.write(draft_config(root, found))
    agents = [agent for agent in found if agent.is_adopted]
    say(f"Wrote {root / CONFIG_NAMES[0]} for {counted(len(agents), 'agent')}{':' if agents else '.'}")
    for agent in agents:
        extras = [f"{key} {agent.settings[key]}" for key in ("loader", "charter") if key in agent.settings]
        extras += [*agent.settings.get("more_notes", ()), *agent.settings.get("layers", ())]
        say(f"  {agent.name}: {agent.notes}" + (f", with {listed(extras)}" if extras else ""))
    if others := [str(agent.notes) for agent in found if not agent.is_adopted]:
        say(f"Left alone, and listed commented out: {listed(others, 8)}.")
        say("If one is an agent's memory, adopt it: remove the # before its name and its `notes` in the config.")
    if any(os.path.isabs(os.path.expanduser(agent.notes)) for agent in agents):
        say("A path outside this folder needs your consent: `vaultkeeper trust`.")
    if agents:
        say("Check it, then see what a pass would do with `vaultkeeper run --dry-run`.")
    else:
        say("No file is clearly an agent's, so nothing is kept. `check` and `run` refuse until you adopt one.")


@click.command()
@json_option
@click.argument("file", type=click.Path(dir_okay=False, exists=True, readable=False, path_type=Path))
def outline(file: Path, as_json: bool) -> None:
    """Show how one file is read, and why."""
    from vaultkeeper.keeper.outline import outline_file, outline_json, outline_lines

    with progress("Reading"):
        read, warnings = outline_file(file)
    if as_json:
        say_json(outline_json(read))
    else:
        say("\n".join(outline_lines(read)) or f"{file} is empty.")
    warn_of(warnings)


@click.command()
@click.option("--yes", is_flag=True, help="Skip the question.")
@vault_argument
def trust(vault: str | None, yes: bool) -> None:
    """Show and allow the config's commands, URLs and outside paths.

    An agent or a sync service can write the config, so these take effect only as you allowed them on this machine.
    """
    opened = open_vault(vault)
    wanted = opened.wanted_grants()
    for grant, (agent, setting) in wanted.items():
        target = re.sub(r"(?<=://)([^/@:]*):[^/@$]*@", r"\1:***@", grant.target)
        detail = grant.detail and (f" ({grant.detail})" if grant.action == "contact" else os.sep + grant.detail)
        asker = ", ".join(filter(None, (agent, setting)))
        say(f"{'trusted' if opened.trusts(grant) else 'NEW':7}  {grant.action} {target}{detail}  [{asker}]")
    has_news = not all(map(opened.trusts, wanted))
    if has_news and not yes:
        click.echo("Allow these on this machine? [y/N] ", nl=False, err=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise VaultkeeperError("Nothing new was trusted. Answer y, or pass --yes.")
    opened.state.write("trust", {"grants": sorted(grant.key for grant in wanted)}, durable=True)
    say("Trusted." if has_news else "Nothing new needs trust.")
