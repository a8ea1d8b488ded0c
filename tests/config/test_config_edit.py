import json
import time

import pytest
from scratch import SMALL

from vaultkeeper.change.apply import apply
from vaultkeeper.change.planning import plan_proposals
from vaultkeeper.config.editing import check_config_change, with_settings
from vaultkeeper.errors import NoteError
from vaultkeeper.keeper.features import locking
from vaultkeeper.note.verify import own_lines
from vaultkeeper.report import Proposal, Setting
from vaultkeeper.vault.folder import UnwrittenVault, Vault

CONFIG = "vaultkeeper.yaml"
DATA = {"agents": {"pilot": {"notes": "notes.md", "idle_after": "2d"}}, "alerts": {"desktop": False}}
BLOCK = """# Mine.
agents:
    pilot:   # the first
        notes: notes.md
        idle_after: 2d  # soon
        # model: NAME

# Alerts come last.
alerts: {desktop: false}
"""
STYLES = {
    "block": BLOCK,
    "crlf": BLOCK.replace("\n", "\r\n"),
    "bom": "\ufeff" + BLOCK,
    "document": "---\n" + BLOCK,
    "no-break spaces": BLOCK.replace("    ", "\xa0\xa0"),
    "empty values": "agents:\n  pilot:\n    idle_after:\n    notes: notes.md\n    model:\n\nquiet: 1s\n",
    "block scalar": "agents:\n  pilot:\n    notes: notes.md\n    model: >\n      big\n\n# end\n",
    "alias": "defaults: {down_after: &t 2d}\nagents:\n  pilot:\n    notes: notes.md\n    idle_after: *t\n",
    "flow": "agents: {pilot: {notes: notes.md, idle_after: 2d}}  # all\n",
    "long flow": "agents: {\n  pilot: {\n    notes: notes.md, # here\n  } # him\n}\n",
    "json": json.dumps(DATA, indent=2) + "\n",
    "json line": json.dumps(DATA) + "\n",
}
SETTINGS = {
    ("agents", "pilot", "paused"): True,
    ("agents", "pilot", "idle_after"): "60d",
    ("agents", "cook: #2"): {"notes": "Galley/[a], b.md", "layers": {"digest": {"path": "D/*.md", "every": "7d"}}},
    ("archive",): "Old",
}


def edit(vault, settings, opened=None):
    with locking(opened or Vault.open(vault.root), time.time()) as locked:
        proposal = Proposal("pause", None, "", "", "", done="Paused", settings=[*map(Setting._make, settings.items())])
        apply(locked, locked.vault.config.agents, lambda: plan_proposals(locked, [proposal]))
        return locked.vault.config


@pytest.mark.parametrize("style", STYLES)
def test_settings_are_made_in_any_style_and_undo_restores_every_byte(vault, style):
    vault.write("notes.md", SMALL)
    vault.write(CONFIG, STYLES[style])
    config = edit(vault, SETTINGS)
    pilot, cook = config.agents
    assert (pilot.paused, pilot.idle_after, config.archive) == (True, 60 * 86400, "Old")
    assert (cook.name, cook.notes, cook.layers[0].path) == ("cook: #2", "Galley/[a], b.md", "D/*.md")
    assert config == Vault.open(vault.root).config
    if style.startswith("json"):
        assert json.loads(vault.read(CONFIG))["agents"]["pilot"]["paused"] is True
    vault.undo()
    assert vault.read(CONFIG) == STYLES[style]


def test_a_new_agent_is_indented_like_the_others_and_leaves_their_comments_with_them():
    added = with_settings(BLOCK, {("agents", "cook"): {"notes": "Cook.md"}})
    assert added == BLOCK.replace("NAME\n", "NAME\n    cook:\n        notes: Cook.md\n")


@pytest.mark.parametrize("written", ["[Old, Daily]", "\n    - Old  # mine\n    - Daily"])
def test_a_list_is_changed_item_by_item(written):
    config = f"agents:\n  a:\n    search: {written}\n    notes: a.md\n"
    assert with_settings(config, {("agents", "a", "search"): ["New", "Daily"]}) == config.replace("Old", "New")


def test_a_vault_without_a_config_gets_one_and_undo_removes_it(vault):
    vault.write("notes.md", SMALL)
    assert edit(vault, {("agents", "assistant", "paused"): True}).agents[0].paused
    vault.undo()
    assert not (vault / CONFIG).exists()


def test_a_dry_run_follows_the_new_settings_and_writes_nothing(vault):
    vault.write(CONFIG, BLOCK)
    assert len(edit(vault, SETTINGS, UnwrittenVault(Vault.open(vault.root))).agents) == 2
    assert vault.read(CONFIG) == BLOCK


def test_a_setting_that_an_alias_would_spread_is_refused():
    shared = "agents:\n  a: &a\n    notes: a.md\n  b:\n    <<: *a\n    notes: b.md\n"
    with pytest.raises(NoteError, match="Set it to true yourself"):
        with_settings(shared, {("agents", "a", "paused"): True})
    assert with_settings(shared, {("agents", "b", "paused"): True}) == shared + "    paused: true\n"


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("  # soon", "", "comment"),
        ("desktop: false", "desktop: true", "alert"),
        ("# Mine.", "# Mine.\njudge: [echo]", "command"),
        ("idle_after: 2d", "layers: {web: {url: 'http://localhost/'}}", "URL"),
        ("notes.md", "../notes.md", "out of the vault"),
        ("2d", "soon", "break it"),
        ("pilot:", "pilot: {", "break it"),
    ],
)
def test_the_check_refuses(tmp_path, old, new, reason):
    with pytest.raises(NoteError, match=reason):
        check_config_change(BLOCK, BLOCK.replace(old, new), tmp_path)


@pytest.mark.parametrize("note", [f"---\n{BLOCK}---\n- A rule.\n", f"```\n{BLOCK}```\n", f"{BLOCK}\n- A rule.\n"])
def test_a_note_that_quotes_a_config_is_not_one(note):
    assert not own_lines(note)
