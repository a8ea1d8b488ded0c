import re

import pytest
from scratch import SMALL, Scratch

from vaultkeeper.vault.folder import Vault


def found(vault, files):
    for name, text in files.items():
        vault.write(name, text)
    before = vault.files()
    vault.command("init")
    assert vault.files() == {**before, "vaultkeeper.yaml": vault.read("vaultkeeper.yaml").encode()}
    return {agent.name: agent for agent in Vault.open(vault.root).config.owners}


def test_it_finds_notes_charters_and_empty_digest_folders(vault):
    (vault / "Crew/Ada [new]/Weekly digests").mkdir(parents=True)
    (vault / "Digests/Bo").mkdir(parents=True)
    files = {"Crew/Ada [new]/notes.md": SMALL, "Crew/Ada [new]/Charter.md": "Be kind.\n", "Crew/Bo/Notes.md": SMALL}
    ada, bo = found(vault, files).values()
    assert (ada.notes, ada.charter, bo.charter) == ("Crew/Ada [new]/notes.md", "Crew/Ada [new]/Charter.md", None)
    vault.write("Crew/Ada [new]/Weekly digests/1.md", "- News.\n")
    assert [agent.layers[-1].state for agent in vault.keep().agents] == ["ok", "never"]
    assert bo.layers[0].path == "Digests/Bo/*.md"


def test_a_persons_own_notes_are_only_suggested(vault):
    files = {"Ada/notes.md": SMALL, "Courses/Latin/notes.md": "# Verbs\n\n- amo\n", "Meeting notes.md": SMALL}
    assert list(found(vault, files)) == ["ada"]
    assert "#   notes: Courses/Latin/notes.md" in vault.read("vaultkeeper.yaml")


@pytest.mark.parametrize(
    ("files", "loader", "charter"),
    [
        (["memory/MEMORY.md"], "claude-code", None),
        ([".claude/agent-memory/ada/MEMORY.md", ".claude/agents/ada.md"], "claude-code", ".claude/agents/ada.md"),
        (["MEMORY.md", "SOUL.md", "AGENTS.md", "USER.md"], "openclaw", "SOUL.md"),
        (["memories/MEMORY.md", "memories/USER.md", "SOUL.md"], "hermes", "SOUL.md"),
        (["AGENTS.md"], "codex", None),
        (["CLAUDE.md", "README.md", "web/CLAUDE.md"], "claude-code", None),
        (["memory/MEMORY.md", "memory/user_notes.md", "CLAUDE.md"], "claude-code", "CLAUDE.md"),
        (["MEMORY.md", "SOUL.md", "memory/trip-notes.md"], "openclaw", "SOUL.md"),
        (["memory-bank/activeContext.md", "memory-bank/progress.md", "AGENTS.md", "CLAUDE.md"], "cline", "CLAUDE.md"),
        (["memory-bank/progress.md", "memory-bank/notes.md"], "cline", None),
        (["memories/MEMORY.md", "memories/memory_summary.md"], None, None),
        (["claude-progress.md", "docs/progress.md"], None, None),
    ],
)
def test_it_recognises_a_loaders_layout(vault, files, loader, charter):
    [agent] = found(vault, dict.fromkeys(files, "- Mara likes tea.\n")).values()
    assert (agent.notes, agent.loader, agent.charter) == (files[0], loader, charter)


def test_it_never_overwrites_a_config(vault):
    vault.write("notes.md", SMALL)
    vault.write("vaultkeeper.yml", "broken: [")
    assert "exists already" in vault.command("init", code=2).stderr
    assert set(vault.files()) == {"notes.md", "vaultkeeper.yml"}


def test_with_nothing_to_find_it_says_what_to_write(vault):
    assert "agents:" in vault.command("init", code=2).stderr
    assert vault.files() == {}


def test_it_looks_one_folder_up_for_a_charter_and_one_down_for_digests(vault):
    (vault / "Ada/digests/weekly").mkdir(parents=True)
    [ada] = found(vault, {"Ada/memory/notes.md": SMALL, "Ada/charter.md": "Be kind.\n"}).values()
    assert (ada.charter, [layer.path for layer in ada.layers]) == ("Ada/charter.md", ["Ada/digests/weekly/*.md"])


@pytest.mark.parametrize("path", ["customers/acme/NOTES.md", "Acme/notes.md", "notes.md", "Psychology/Memory.md"])
def test_a_log_alone_does_not_make_an_agent_beside_a_real_one(vault, path):
    files = {"Ada/notes.md": SMALL, "Ada/charter.md": "Be kind.\n", path: "## Call log\n\n- 2026-03-01: a call.\n"}
    assert list(found(vault, files)) == ["ada"]
    assert f"#   notes: {path}" in vault.read("vaultkeeper.yaml")


def test_a_memory_bank_is_one_agent_that_keeps_what_grows_and_sends_the_rest(vault):
    names = ("activeContext", "progress", "decisionLog", "projectbrief")
    [agent] = found(vault, {f"memory-bank/{name}.md": f"- The {name} is short.\n" for name in names}).values()
    assert [each.label for each in agent.more_notes] == ["decisionLog", "progress"]
    assert all(f"The {name} is" in vault.command("context").stdout for name in names)


def test_an_openclaw_workspace_is_healthy_before_its_memory_is_written_but_not_once_that_is_lost(vault):
    found(vault, dict.fromkeys(("SOUL.md", "AGENTS.md", "memory/2026-03-01.md"), "- Mara ordered a winch.\n"))
    assert vault.json("run")["problems"] == []
    assert vault.command("context").stderr == ""
    assert vault.json("recall", "winch")["results"]
    vault.write("MEMORY.md", SMALL)
    assert not vault.keep().problems
    (vault / "MEMORY.md").unlink()
    assert "notes" in [problem.code for problem in vault.keep().problems]


def test_inside_claude_codes_memory_folder_the_topic_files_are_the_agents(tmp_path):
    vault = Scratch(tmp_path / "projects/shop/memory")
    [agent] = found(vault, {"MEMORY.md": "- [Winch](winch_notes.md)\n", "winch_notes.md": "Oil it.\n"}).values()
    assert (agent.loader, agent.search) == ("claude-code", ("**/*.md",))


def test_a_project_gets_the_memory_that_claude_code_keeps_for_it(vault, tmp_path):
    home = Scratch(tmp_path / "a home")
    home.write(f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(vault.root))}/memory/MEMORY.md", SMALL)
    vault.write("CLAUDE.md", "Be kind.\n")
    said = vault.command("init", env={"CLAUDE_CONFIG_DIR": str(home / ".claude")}).stdout
    assert "memory/MEMORY.md, with loader claude-code and charter CLAUDE.md" in said
    assert "vaultkeeper trust" in said


@pytest.mark.needs("symlinks")
def test_two_names_for_one_file_are_one_agent(vault):
    (vault / "CLAUDE.md").symlink_to(vault.write("AGENTS.md", "- Be kind.\n").name)
    assert len(found(vault, {})) == 1


def test_an_agents_lessons_are_found_and_a_persons_are_not(vault):
    files = {"Ada/notes.md": SMALL, "Ada/Lessons/1.md": "- Check the tide.\n", "Piano/Lessons/1.md": "- Scales.\n"}
    [ada] = found(vault, files).values()
    assert ([layer.path for layer in ada.layers], ada.search) == (["Ada/Lessons/*.md"], ("Ada/Lessons",))


def test_the_drafts_examples_are_valid_once_uncommented(vault):
    found(vault, {"notes.md": SMALL})
    vault.write("vaultkeeper.yaml", re.sub(r"(?m)^    # ", "    ", vault.read("vaultkeeper.yaml")))
    [agent] = Vault.open(vault.root).config.agents
    assert (len(agent.layers), agent.usage.jsonl, agent.heartbeat) == (1, "logs/messages.jsonl", "logs/heartbeat")


@pytest.mark.needs("no root")
def test_a_folder_that_cannot_be_read_is_named(vault):
    for name in ("Ada", "Bo"):
        vault.write(f"{name}/notes.md", SMALL)
    (vault / "Bo").chmod(0)
    said = vault.command("init").stderr
    (vault / "Bo").chmod(0o700)
    assert f"Could not look in {vault / 'Bo'}: permission denied" in said


RULES = "## Rules\n" + "- The tide table hangs by the door of the pier.\n" * 900
CALLS = "## Call log\n\n- 2026-03-01: a call.\n"


@pytest.mark.parametrize("other", [".git/HEAD", ".obsidian/app.json"])
@pytest.mark.parametrize("text", ["shopping: milk\n", CALLS])
@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.md"])
def test_a_projects_instructions_do_not_vouch_for_notes_that_they_never_name(vault, name, text, other):
    [agent] = found(vault, {name: f"{RULES}- See release-notes.md.\n", "notes.md": text, other: ""}).values()
    assert agent.notes == name
    assert "#   notes: notes.md" in vault.read("vaultkeeper.yaml")
    assert "over_budget" in [problem.code for problem in vault.check().problems]


@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.md"])
@pytest.mark.parametrize(("notes", "line"), [("notes.md", "- Keep `notes.md` current.\n"), ("Agents/Bo/notes.md", "")])
def test_instructions_that_are_a_charter_keep_their_cap(vault, name, notes, line):
    charter = notes.replace("notes.md", name)
    [agent] = found(vault, {charter: RULES + line, notes: CALLS}).values()
    assert (agent.notes, agent.charter) == (notes, charter)
    assert [(problem.code, problem.subject) for problem in vault.check().problems] == [("over_budget", "charter")]


@pytest.mark.parametrize(("name", "adopted"), [("Travel agents", []), ("Estate agent/Jo", []), ("Claude", ["claude"])])
def test_a_word_in_one_folders_name_does_not_vouch_for_its_siblings(vault, name, adopted):
    customers = {f"Customers/{each}/notes.md": CALLS for each in ("Acme", "Bo", name)}
    agents = found(vault, {"Luna/charter.md": "Be kind.\n", "Luna/notes.md": CALLS, **customers})
    assert list(agents) == [*adopted, "luna"]


@pytest.mark.parametrize(
    ("path", "other"),
    [("research-agent/notes.md", "Acme/notes.md"), ("20 AI agents/Bo/notes.md", "CLAUDE.md")],
)
def test_a_folder_that_is_named_for_agents_still_counts(vault, path, other):
    adopted = {agent.notes for agent in found(vault, {path: CALLS, other: CALLS}).values()}
    assert adopted == {path, other} - {"Acme/notes.md"}


@pytest.mark.parametrize(("folder", "size"), [("", 44_000), ("api/", 22_000)])
def test_codexs_override_is_found_in_place_of_the_file_beside_it(vault, folder, size):
    files = {".git/HEAD": "", "AGENTS.md": RULES[:22_000], f"{folder}AGENTS.override.md": RULES[:size]}
    agents = found(vault, files)
    assert [agent.notes for agent in agents.values()] == ["AGENTS.md"] * bool(folder) + [f"{folder}AGENTS.override.md"]
    assert "notes: AGENTS.md" in vault.read("vaultkeeper.yaml")
    assert [each.what for each in vault.check().agents[-1].not_sent] == ['part of "Rules"']


@pytest.mark.parametrize("path", ["notes.md", "Home/Notes.md"])
def test_a_lone_note_with_no_sign_of_an_agent_is_left_alone_until_it_is_adopted(vault, path):
    diary = "# My diary\n\n## Journal\n\n" + "- 2026-03-01: Walked to the pier and back.\n" * 300
    vault.write(path, diary)
    assert re.search("(?s)remove the #.*nothing is kept", vault.command("init").stdout)
    assert "no note is kept" in vault.command("run", code=2).stderr
    assert vault.read(path) == diary
    vault.write("vaultkeeper.yaml", re.sub(r"(?m)^  # (\w+:|  notes)", r"  \1", vault.read("vaultkeeper.yaml")))
    assert [agent.notes for agent in Vault.open(vault.root).config.agents] == [path]
