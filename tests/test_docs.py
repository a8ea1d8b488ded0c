"""The manual names exactly the commands, options, keys and codes that exist."""

import re
import time
from pathlib import Path
from typing import get_args

import click
import pytest
from scratch import SMALL

from vaultkeeper.cli import app
from vaultkeeper.config import schema
from vaultkeeper.config.loaders import LOADERS
from vaultkeeper.keeper import run
from vaultkeeper.keeper.features import Check, checks
from vaultkeeper.report import Code
from vaultkeeper.vault.folder import Vault

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "sample_vault/Start here.md"]
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text("utf-8")


def first_column(page, heading):
    section = re.split(r"^#+ ", (ROOT / page).read_text("utf-8").partition(f"# {heading}\n")[2], flags=re.MULTILINE)[0]
    return [
        name for cell in re.findall(r"^\| (`.*?) \|", section, re.MULTILINE) for name in re.findall("`(.*?)`", cell)
    ]


def real_commands(group=app, prefix=""):
    found = {}
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            found |= real_commands(command, f"{name} ")
        else:
            found[prefix + name] = {flag for option in command.params for flag in option.opts if flag.startswith("--")}
    return found


def test_the_commands_and_their_options_are_the_real_ones():
    usages = first_column("docs/commands.md", "Commands")
    documented = {re.match(r"[a-z ]+", usage)[0].strip(): set(re.findall(r"--[a-z-]+", usage)) for usage in usages}
    assert documented == real_commands()


@pytest.mark.parametrize(
    ("page", "heading", "real"),
    [
        ("configuration", "Top level", schema.TOP_KEYS),
        ("configuration", "Alerts", schema.ALERT_KEYS),
        ("configuration", "An agent", schema.AGENT_KEYS),
        ("configuration", "Loaders", LOADERS),
        ("configuration", "Usage", schema.USAGE_KEYS),
        ("configuration", "A layer", schema.LAYER_KEYS),
        ("configuration", "Honcho", schema.HONCHO_KEYS),
        ("commands", "Problems", get_args(Code)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_lists_the_real_names(page, heading, real):
    assert sorted(first_column(f"docs/{page}.md", heading)) == sorted(real)


def test_the_example_config_is_valid(vault):
    vault.write(
        "vaultkeeper.yaml",
        re.search(r"```yaml\n(.*?)```", (ROOT / "docs/configuration.md").read_text("utf-8"), re.S)[1],
    )
    assert [agent.name for agent in Vault.open(vault.root).config.agents] == ["luna", "coder"]


def test_the_example_proposal_can_be_accepted_and_undone(vault, monkeypatch):
    example = {}
    exec(re.search(r"```python\n(.*?)```", ARCHITECTURE, re.S)[1], example)
    monkeypatch.setattr(run, "checks", lambda depth: [*checks(depth), Check(example["check"])])
    vault.write("notes.md", text := SMALL.replace("- She lives", "- Replace this example.\n- She lives"))
    [proposal] = vault.check().proposals
    run.accept_proposals(Vault.open(vault.root), time.time(), proposal.id)
    assert (vault.read(), "- Replace this example.\n" in vault.archived()) == (SMALL, True)
    vault.undo()
    assert vault.read() == text


def test_the_architecture_names_real_modules():
    paths = re.findall(r"`([a-z_/]+(?:\.py|/))`", ARCHITECTURE)
    assert len(paths) > 20
    assert [path for path in paths if not (ROOT / "vaultkeeper" / path).exists() and not (ROOT / path).exists()] == []


def test_every_command_that_a_page_or_a_message_suggests_exists():
    commands, sources = real_commands(), [*PAGES, *ROOT.glob("vaultkeeper/**/*.py")]
    pattern = re.compile(
        r"(?:`|\$\(|(?<=\n))vaultkeeper ((?:service |alerts )?[a-z]+)((?: --[a-z-]+| [A-Z~]\S*)*)(?= *[`#\n)\"])"
    )
    calls = [(path.name, *call) for path in sources for call in pattern.findall(path.read_text("utf-8"))]
    assert len(calls) > 30
    for page, name, rest in calls:
        assert name in {*commands, *app.commands}, page
        assert set(re.findall(r"--[a-z-]+", rest)) <= commands.get(name, set()), page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_between_pages_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
