import os

import pytest
from scratch import SMALL

from vaultkeeper.vault.folder import ConfigError, Vault, find_root
from vaultkeeper.wording import DAY, HOUR

HEAD = "agents:\n  pilot:\n    notes: notes.md\n"


def agent_from(vault, line):
    vault.write("vaultkeeper.yaml", f"{HEAD}    {line}\n")
    return Vault.open(vault.root).config.agents[0]


def refusal(vault, text):
    vault.write("vaultkeeper.yaml", text)
    with pytest.raises(ConfigError) as caught:
        Vault.open(vault.root)
    return str(caught.value)


@pytest.mark.parametrize(
    ("line", "setting", "value"),
    [
        ("budget: 8,000", "budget", 8000),
        ("budget: 12_000", "budget", 12_000),
        ("budget: 12 000", "budget", 12_000),
        ("budget: 1.5k", "budget", 1500),
        ('budget: "900"', "budget", 900),
        ("budget:", "budget", 8000),
        ("idle_after: 7 days", "idle_after", 7 * DAY),
        ("idle_after: 1d 12h", "idle_after", 36 * HOUR),
        ("idle_after: 2W", "idle_after", 14 * DAY),
        ("rotate: no", "rotate", False),
        ("unit: UTF-16", "unit", "utf16"),
        ("effort: High", "effort", "high"),
        ("order: newest first", "order", "newest-first"),
        ("model: 4.10", "model", "4.10"),
        ("charter: Pilot\\charter.md", "charter", "Pilot/charter.md"),
        ("charter: ./Pilot//charter.md", "charter", "Pilot/charter.md"),
        ("charter: ~/charter.md", "charter", os.path.expanduser("~/charter.md")),
        ("judge: [sleep, 30]", "judge", ("sleep", "30")),
    ],
)
def test_a_setting_is_read_as_people_type_it(vault, line, setting, value):
    assert getattr(agent_from(vault, line), setting) == value


def test_a_comma_in_a_number_survives_a_one_line_table(vault):
    [layer] = agent_from(vault, "layers: {digest: {path: d.md, budget: 4,000, every: weekly}}").layers
    assert (layer.budget, layer.every) == (4000, 7 * DAY)


def test_an_absolute_path_into_the_vault_is_an_ordinary_one(vault):
    assert agent_from(vault, f"charter: {vault.root}/charter.md").charter == "charter.md"


@pytest.mark.parametrize(
    "content",
    [
        ("\ufeff" + HEAD).encode(),
        HEAD.replace("\n", "\r\n").encode(),
        HEAD.encode("utf-16"),
        f"---\n{HEAD}# café".encode("latin-1"),
        HEAD.replace("  ", "\xa0\xa0").encode(),
    ],
    ids=["bom", "crlf", "utf-16", "latin-1-comment", "no-break-spaces"],
)
@pytest.mark.parametrize("name", ["vaultkeeper.yaml", "vaultkeeper.yml"])
def test_the_file_is_read_as_editors_save_it(vault, name, content):
    (vault / name).write_bytes(content)
    assert Vault.open(vault.root).config.agents[0].notes == "notes.md"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("# later\n", "is empty"),
        ("- a\n", "must be a table"),
        ("quiet: 5s\n", "agents is missing"),
        ("agents:\n  pilot:\n", "needs `notes`"),
        ("agents:\n\tpilot: {}\n", "tabs"),
        ("agents: {}\n".encode("utf-16-le").decode(), "UTF-16"),
        (f"version: 2\n{HEAD}", "Upgrade"),
        (f"budget: 9000\n{HEAD}", "Indent it under an agent"),
        (f"{HEAD}    budget: 8.000\n", 'whole number such as 8000, not "8.000"'),
        (f"{HEAD}    budget: 0\n", "at least 1"),
        (f"{HEAD}    budget: 1\n    budget: 2\n", "line 5: agents.pilot.budget is set twice"),
        (f"{HEAD}    idle_after: 14\n", "a number and a unit"),
        (f'{HEAD}    charter: "Pilot\\notes.md"\n', "escapes"),
        (f'{HEAD}    charter: "Pilot\\charter.md"\n', "backslash"),
        (f"{HEAD}    charter: “charter.md”\n", "curly quotes"),
        (f"{HEAD}    layers:\n      d:\n        path: *.md\n", "Put quotes"),
        (f"{HEAD}    layers: {{d: {{command: date +%F}}}}\n", "list of arguments"),
        (f"{HEAD}    layers: {{d: {{path: a, url: 'http://localhost'}}}}\n", "exactly one of"),
        (f"{HEAD}    layers: {{notes: {{path: a}}}}\n", "built-in"),
        (f"{HEAD}    layers: {{h: {{honcho: {{url: 'http://localhost'}}}}}}\n", "needs url, workspace and peer"),
        (f"{HEAD}  mate:\n    notes: Notes.md\n", "also the notes of pilot"),
        (f"status_note: notes.md\n{HEAD}", "vaultkeeper's own note"),
        (f"archive: 'Old #1'\n{HEAD}", "break links"),
        ("agents:\n  pilot:\n    notes: .bashrc\n", "Markdown file"),
        (f"archive: .old\n{HEAD}", "hidden folder"),
        ("a: &a [*a]\n", "refers to itself"),
    ],
)
def test_a_mistake_is_named_by_its_cause(vault, text, cause):
    assert cause in refusal(vault, text)


def test_all_mistakes_come_at_once_with_their_line_and_the_nearest_key(vault):
    message = refusal(vault, f"quite: 5s\n{HEAD}    unit: words\n    budgett: 9\n")
    assert message.splitlines() == [
        "The config has 3 mistakes:",
        "  vaultkeeper.yaml, line 1: quite is not a setting here. Did you mean `quiet`?",
        '  vaultkeeper.yaml, line 5: agents.pilot.unit must be one of chars, utf16, bytes, not "words".',
        "  vaultkeeper.yaml, line 6: agents.pilot.budgett is not a setting here. Did you mean `budget`?",
    ]


@pytest.mark.parametrize("alerts", ["urls: [hunter2]", "ping: hunter2", "urls: ['ntfy://hunter2"])
def test_a_mistake_never_repeats_a_secret(vault, alerts):
    assert "hunter2" not in refusal(vault, f"{HEAD}alerts:\n  {alerts}\n")


def test_an_agent_outranks_its_preset_which_outranks_the_defaults(vault):
    agents = {
        "plain": {"notes": "a.md", "layers": {"own": {"path": "o.md"}}},
        "claude": {"notes": "b.md", "loader": "claude-code", "max_lines": 150},
        "hermes": {"notes": "USER.md", "loader": "hermes"},
    }
    vault.configure({"defaults": {"budget": 5000, "layers": {"shared": {"path": "s.md"}}}, "agents": agents})
    plain, claude, hermes = Vault.open(vault.root).config.agents
    assert (plain.budget, [layer.name for layer in plain.layers]) == (5000, ["shared", "own"])
    assert claude.notes_budget == (25_000, "utf16", 150, True)
    assert (hermes.budget, hermes.rotate) == (1375, False)


def test_with_no_config_a_root_note_is_the_one_agent(vault):
    with pytest.raises(ConfigError, match="vaultkeeper init"):
        Vault.open(vault.root)
    vault.write("notes.md", SMALL)
    assert [(agent.notes, agent.budget) for agent in Vault.open(vault.root).config.agents] == [("notes.md", 8000)]


def test_the_last_good_config_stands_in_only_where_it_is_asked_for(vault):
    agent_from(vault, "budget: 500")
    refusal(vault, "agents: [")
    opened = Vault.open(vault.root, fall_back=True)
    assert opened.config.agents[0].budget == 500
    assert "line" in str(opened.config_error)


def test_the_vault_is_the_nearest_one_upward_unless_it_is_named(vault, tmp_path, monkeypatch):
    vault.configure()
    monkeypatch.chdir(vault.write("Deep/Inside/note.md", "").parent)
    assert find_root() == vault.root
    monkeypatch.setenv("VAULTKEEPER_VAULT", str(tmp_path))
    assert (find_root(), find_root(vault.root)) == (tmp_path, vault.root)


def test_a_config_that_is_gone_gives_way_to_the_defaults_but_not_in_silence(vault):
    vault.write("notes.md", SMALL)
    agent_from(vault, "budget: 500")
    (vault / "vaultkeeper.yaml").unlink()
    report = vault.keep()
    assert report.agents[0].notes.budget.size == 8000
    assert "vaultkeeper.yaml is gone" in report.problems[0].message
