"""One agent with further kept files, searched folders, an index and imports."""

import os

import pytest
from scratch import DECISIONS, SMALL, Scratch, entries, notes, problems

from vaultkeeper.sources.layers import searched_files
from vaultkeeper.vault.folder import ConfigError, Vault

LONG_RULES = "## Rules\n\n" + "".join(f"- Never moor at buoy {n}.\n" for n in range(200))


def two_files(vault, text, **own):
    vault.write("notes.md", SMALL)
    vault.write("progress.md", text)
    vault.configure(more_notes={"progress": {"notes": "progress.md", **own}})


def test_each_kept_file_is_rotated_within_its_own_budget_and_reported_under_its_agent(vault):
    two_files(vault, notes(), budget=3000)
    [agent] = vault.json("run", "--agent", "Pilot")["agents"]
    assert (agent["name"], agent["notes"]["rotated"], agent["more_notes"][0]["path"]) == ("pilot", 0, "progress.md")
    assert len(vault.read("progress.md")) <= 3000
    assert entries()[-1] in vault.command("context").stdout
    assert vault.json("recall", "--agent", "pilot", "S0050")["results"][0]["agent"] == "pilot"
    vault.command("undo", "--agent", "pilot")
    assert "".join(entries()) in vault.read("progress.md")


def test_an_agent_with_one_file_has_no_more_notes_in_its_json(vault):
    vault.write("notes.md", SMALL)
    assert "more_notes" not in vault.json("run")["agents"][0]


def test_a_further_files_problem_is_its_agents_and_can_be_dismissed(vault):
    two_files(vault, LONG_RULES, budget=1000)
    report = vault.json("run")
    [problem] = report["problems"]
    assert problem["agent"] == "pilot"
    assert problem["message"].startswith('Pilot: in progress.md, the end of "Rules" is not being sent')
    assert [each["layer"] for each in report["agents"][0]["not_sent"]] == ["progress"]
    vault.command("dismiss", problem["id"])
    assert vault.json("run")["state"] == "ok"


def test_a_further_file_that_is_missing_is_a_problem(vault):
    two_files(vault, SMALL)
    (vault / "progress.md").unlink()
    assert "progress.md" in problems(vault.keep(), "notes")[0]


@pytest.mark.parametrize(
    ("settings", "mistake"),
    [
        ({"more_notes": {"a": "notes.md"}}, "more_notes.a.notes is also the notes of pilot"),
        ({"more_notes": {"a": {"budget": 5}}}, "more_notes.a needs `notes`"),
        ({"more_notes": {"a": {"notes": "a.md", "model": "x"}}}, "a.model is not a setting here"),
        ({"more_notes": {"a": "a.md"}, "layers": {"A": "b.md"}}, "is the name of a layer"),
        ({"more_notes": ["a.md"]}, "must be a table"),
        ({"search": [["a"]]}, "search must be a single value"),
    ],
)
def test_a_mistake_is_explained(vault, settings, mistake):
    vault.configure(**settings)
    with pytest.raises(ConfigError, match=mistake):
        Vault.open(vault.root)


@pytest.mark.needs("symlinks")
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_two_names_for_one_file_are_refused_and_the_memory_still_flows(vault, link):
    vault.write("a.md", SMALL)
    vault.configure({"agents": {"ada": {"notes": "a.md"}, "bo": {"notes": "b.md"}}})
    Vault.open(vault.root)
    link(vault / "a.md", vault / "b.md")
    assert "agents.bo.notes is the same file as a.md" in vault.command("run", code=2).stderr
    assert DECISIONS in vault.command("context", "--agent", "bo").stdout


def searched(vault):
    opened = Vault.open(vault.root)
    found, troubles = searched_files(opened, opened.config.agents[0])
    return list(found), troubles


def test_a_searched_folder_is_listed_in_depth_and_never_changed(vault):
    vault.write("notes.md", notes())
    vault.write("daily/2026/03-01.md", notes())
    vault.configure(search=[".", "dialy"])
    vault.keep()
    assert searched(vault) == (["daily/2026/03-01.md"], ["Nothing matches dialy. Correct `search` in the config."])
    assert vault.read("daily/2026/03-01.md") == notes()


def test_a_searched_folder_outside_the_vault_needs_trust(vault, tmp_path):
    diary = Scratch(tmp_path / "diary").write("1.md", "- A day.\n")
    vault.write("notes.md", SMALL)
    vault.configure(search=str(diary.parent))
    assert (searched(vault)[0], len(problems(vault.keep(), "untrusted"))) == ([], 1)
    vault.command("trust", "--yes")
    assert searched(vault) == ([diary.as_posix()], [])


def index(vault, text, *topics):
    vault.write("memory/MEMORY.md", text)
    for name in topics:
        vault.write(f"memory/{name}.md", f"---\nname: The {name}\ndescription: what [[to]] mind\n---\nText.\n")
    vault.configure(notes="memory/MEMORY.md", loader="claude-code")


def accept_all(vault):
    vault.command("accept", ",".join(each.id for each in vault.keep().proposals))


def test_accepting_mends_the_index(vault):
    lines = ["- [Tides](tides.md) - when\n", "- [Fuel](fuel.md) - where\n"]
    index(vault, f"## Index\n\n{''.join(lines)}\n{DECISIONS}", "tides", "new crew")
    assert [each.partition(". ")[0] for each in problems(vault.keep())] == [
        "Pilot: the index has no line for new crew.md",
        "Pilot: the index leads to 1 missing file: fuel.md",
    ]
    accept_all(vault)
    assert f"{lines[0]}- [The new crew](new%20crew.md) - what to mind\n\n{DECISIONS}" in vault.read("memory/MEMORY.md")
    assert "[Fuel]" in vault.archived()
    assert problems(vault.keep()) == []


def test_a_first_index_line_stays_out_of_the_log(vault):
    index(vault, SMALL, "crew", "tides")
    accept_all(vault)
    assert f"{entries(3)[-1]}\n## Topic files\n\n- [The crew]" in vault.read("memory/MEMORY.md")
    assert vault.read("memory/MEMORY.md").count("## Topic files") == 1


@pytest.mark.parametrize("mention", ["See `crew.md`.", "- [[crew]]", "- [Crew](./crew.md#pay)", "[a](memory/crew.md)"])
def test_any_mention_lists_a_topic_file(vault, mention):
    index(vault, f"## Index\n\n{mention}\n\n`[an example](example.md)`\n", "crew")
    assert problems(vault.keep()) == []


def test_an_import_that_leads_nowhere_is_named_at_any_depth(vault):
    vault.write("notes.md", SMALL)
    vault.write("CLAUDE.md", "See @docs/a.md. Ask @mara or a@b.md, use @types/node, `@no.md` and @~/own.md.\n")
    vault.write("docs/a.md", "@../CLAUDE.md\n@gone.md\n```\n@code.md\n```\n")
    vault.configure(charter="CLAUDE.md")
    [problem] = problems(vault.keep())
    assert "docs/a.md imports @gone.md, which does not exist" in problem


def test_a_paused_agent_whose_files_are_gone_raises_nothing(vault):
    two_files(vault, SMALL)
    vault.keep()
    vault.configure(paused=True, charter="charter.md", more_notes={"progress": "progress.md"}, search="daily")
    for name in ("notes.md", "progress.md"):
        (vault / name).unlink()
    assert vault.keep().problems == []
