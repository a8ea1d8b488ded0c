"""All that a runtime loads on a turn is counted. benchmarks/runtimes.py holds this to the real programs."""

import json
import time

import pytest
from scratch import SMALL, problems

from vaultkeeper.config.loaders import instruction_file
from vaultkeeper.config.runtimes import _slug, claude_memory, own_place
from vaultkeeper.features.audit.audit import audit
from vaultkeeper.markdown.imports import imports, mentions
from vaultkeeper.vault.folder import Vault

RULE = "- Never sail in fog.\n"
LONG = "".join(f"## Zither {n}\n{RULE}" for n in range(150))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def audited(vault):
    opened = Vault.open(vault.root)
    return audit(opened, opened.config.agents, time.time())


def loaded(vault):
    """By the last part of each name. The audit and the report agree."""
    [(agent, parts)] = audited(vault).costs.items()
    assert vault.check().agents[0].turn_chars == agent.chars
    return {part.name.rpartition("/")[2]: part.chars for part in parts}


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("shop/.claude/CLAUDE.md", ("claude-code", "shop")),
        (".claude/rules/a/b.md", ("claude-code", "")),
        ("a/b/AGENTS.md", ("codex", "a/b")),
        (".cursor/rules/a.md", None),
        ("MEMORY.md", None),
    ],
)
def test_an_instruction_file_is_known_by_its_path(path, found):
    assert instruction_file(path) == found


def test_imports_are_read_as_claude_code_reads_them():
    loads = "@README @src/a.py @a\\ b/c.md @d.md#part **@e.md** @f.md. (see @g.md), @./규칙.md\n- a\n\n    @h.md\n"
    ignores = "(@no.md) @메모.md a@no.md `@no.md`\n\n    @no.md\n\n- a\n  ```\n  @no.md\n  ```\n"
    found = ["README", "src/a.py", "a b/c.md", "d.md", "e.md", "f.md", "g.md", "./규칙.md", "h.md"]
    assert imports(f"{loads}\n{ignores}\n@mara @types/node") == found
    assert mentions("@Makefile") == ["Makefile"]


def test_all_that_claude_code_loads_is_counted_and_a_large_turn_is_named(vault):
    write(own_place("~/.claude/CLAUDE.md"), "x" * 11)
    write(own_place("~/.claude/skills/a/SKILL.md"), f"---\ndescription: {'x' * 3000}\n---\n{LONG}")
    write(vault.root.parent / "CLAUDE.local.md", "x" * 12)
    write(vault.root.parent / "outside.md", "@CLAUDE.md @far.md")
    write(vault.root.parent / "far.md", RULE)
    vault.write("CLAUDE.md", "<!-- a remark -->\n@big.md @../outside.md @logo.png\n")
    vault.write("big.md", LONG * 10)
    vault.write(".claude/rules/always.md", f"---\nglobs: a\n---\n{RULE}")
    vault.write(".claude/rules/kiln.md", f"---\npaths:\n  - 'kiln/**'\n---\n{RULE}")
    for name in ("AGENTS.md", "MEMORY.md", "logo.png"):
        vault.write(name, RULE)
    vault.configure(notes="CLAUDE.md", loader="claude-code")
    assert loaded(vault) == {
        "big.md": len(LONG) * 10,
        "the descriptions of skills": 1546,
        "notes": 33,
        "always.md": len(RULE),
        "outside.md": 18,
        "CLAUDE.local.md": 12,
        "CLAUDE.md": 11,
    }
    [notice] = vault.check().notices
    assert "characters on every turn, most of all big.md" in notice.message
    shown = vault.command("check").stdout
    assert f"{len(RULE)} characters of .claude/rules/always.md\n" in shown
    assert f"{sum(loaded(vault).values()):,} characters a turn" in shown
    [agent] = json.loads(vault.command("check", "--json").stdout)["agents"]
    assert agent["turn"][0] == {"name": "big.md", "chars": len(LONG) * 10}


@pytest.mark.parametrize(
    ("loader", "name", "others"),
    [
        ("claude-code", "AGENTS.md", set()),
        ("gemini", "GEMINI.md", {"more.md"}),
        ("copilot", ".github/copilot-instructions.md", {"AGENTS.md", "GEMINI.md", "more.md"}),
        ("cursor", ".cursorrules.md", {"AGENTS.md", "always.mdc"}),
    ],
)
def test_each_loader_has_its_own_files_and_cuts_none(vault, loader, name, others):
    for each in ("AGENTS.md", "more.md", name):
        vault.write(each, LONG)
    vault.write("GEMINI.md", f"{LONG}@more.md\n")
    vault.write(".cursor/rules/always.mdc", f"---\nalwaysApply: true\n---\n{RULE}")
    vault.write(".cursor/rules/asked.mdc", f"---\nalwaysApply: false\n---\n{RULE}")
    vault.configure(notes=name, loader=loader)
    assert (loaded(vault).keys(), problems(vault.check())) == ({"notes", *others}, [])


def test_notes_are_cut_as_memory_only_while_nothing_imports_them(vault):
    vault.write("MEMORY.md", LONG)
    vault.write("CLAUDE.md", "@MEMORY.md\n")
    vault.configure(notes="MEMORY.md", loader="claude-code")
    report = vault.keep()
    assert (problems(report), report.agents[0].not_sent, report.proposals) == ([], [], [])
    vault.write("CLAUDE.md", RULE)
    assert vault.check().agents[0].not_sent


def test_an_import_beyond_four_hops_is_named(vault):
    for n, name in enumerate(("CLAUDE", 1, 2, 3, 4), 1):
        vault.write(f"{name}.md", f"{RULE}@{n}.md\n")
    vault.write("5.md", RULE)
    vault.configure(notes="CLAUDE.md", loader="claude-code")
    [problem] = problems(vault.check())
    assert "4.md imports @5.md, which is more than 4 imports deep" in problem
    assert "5.md" not in loaded(vault)


def test_a_cut_in_memory_outside_the_vault_is_told_without_its_words(vault):
    vault.write("CLAUDE.md", RULE)
    write(claude_memory(vault.root), LONG)
    write(own_place("~/.claude/CLAUDE.md"), "@zither.md\n")
    vault.configure(notes="CLAUDE.md", loader="claude-code")
    assert "in at most 200 lines" in problems(vault.keep(), "over_budget")[0]
    vault.command("audit", "--write")
    assert not any("zither" in path.read_text("utf-8").casefold() for path in vault.root.rglob("*.md"))


def test_memory_is_that_of_the_main_repository_unless_a_setting_moves_it(tmp_path):
    (tmp_path / "main/.git/worktrees/a").mkdir(parents=True)
    tree = write(tmp_path / "tree/.git", f"gitdir: {tmp_path.as_posix()}/main/.git/worktrees/a\n").parent
    assert claude_memory(tree / "web") == claude_memory(tmp_path / "main") != claude_memory(tmp_path)
    write(tree / ".claude/settings.json", json.dumps({"autoMemoryDirectory": str(tmp_path)}))
    assert claude_memory(tree) == tmp_path / "MEMORY.md"
    write(tree / ".claude/settings.local.json", '{"autoMemoryEnabled": false}')
    assert claude_memory(tree) is None


def test_a_long_path_gets_the_name_that_claude_code_gave_it():
    assert _slug(f"/tmp/tmprk71idou/a🔥{'x' * 120}/{'y' * 100}/shop").endswith(f"x-{'y' * 59}-dcofjg")


def test_memory_that_the_project_does_not_read_is_a_problem(vault):
    vault.write("CLAUDE.md", RULE)
    for project, count in ((vault.root, 0), (vault.root.with_name("Old name"), 1)):
        notes = write(claude_memory(project), SMALL)
        vault.configure(notes=notes.as_posix(), charter="CLAUDE.md", loader="claude-code")
        vault.command("trust", "--yes")
        assert len([each for each in problems(vault.check()) if "does not read" in each]) == count


def test_codexs_own_limit_counts_and_spares_the_users_file(vault):
    vault.write("AGENTS.md", LONG * 7)
    write(own_place("~/.codex/AGENTS.md"), LONG * 10)
    vault.configure(notes="AGENTS.md", loader="codex")
    assert loaded(vault) == {"notes": 32_768, "AGENTS.md": len(LONG) * 10}
    write(own_place("~/.codex/config.toml"), "# project_doc_max_bytes = 1\nproject_doc_max_bytes = 65_536\n")
    assert problems(vault.check()) == []


def test_hermes_cuts_its_soul_and_its_config_sets_the_limits(vault):
    vault.write("SOUL.md", LONG * 5)
    for name in ("MEMORY", "USER"):
        vault.write(f"memories/{name}.md", RULE * 120)
    vault.configure(notes="memories/MEMORY.md", more_notes={"user": "memories/USER.md"}, loader="hermes")
    report = vault.check()
    assert ({each.layer for each in report.agents[0].not_sent}, len(problems(report))) == ({"SOUL.md"}, 3)
    limits = "context_file_max_chars: 40000\nmemory:\n  memory_char_limit: 4000\n  user_char_limit: 3000\n"
    vault.write("config.yaml", limits)
    assert problems(vault.check()) == []


@pytest.mark.parametrize(
    ("line", "is_dead"),
    [
        ("The trials are in `trials.md`.", True),
        ("See [the trials](docs/trials.md#glaze).", True),
        ("See `docs/kiln.md`, and read `kiln.md`.", False),
        ("See `docs/TASKID-name.md` for each task.", False),
        ("Read `MEMORY.md`.", False),
        ("See `elsewhere/trials.md`.", False),
        ("Read `trials.md` if it exists.", False),
        ("Write the results, and see that they are in `trials.md`.", False),
        ("```\nSee `trials.md`.\n```", False),
    ],
)
def test_the_audit_names_a_note_that_is_surely_missing(vault, line, is_dead):
    vault.write("docs/kiln.md", RULE)
    vault.write("notes.md", f"## Glazes\n\n{line}\n")
    vault.configure()
    assert [each.line for each in audited(vault).findings if each.code == "dead_reference"] == [3] * is_dead
