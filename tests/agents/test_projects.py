"""A developer's repositories: no set-up, and no needless diff."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from scratch import SMALL, STATUS, Scratch, entries, notes, run

pytestmark = pytest.mark.needs("git")
PLUGIN = Path(__file__).parents[2] / "plugin"
LONG_INDEX = "".join(f"## Rule {n}\n- Always check shelf {n}.\n" for n in range(150))
LARGE = "## Rules\n" + "- The tide table hangs by the door of the pier.\n" * 900
LOG = notes(entries(700))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = Scratch(tmp_path / "a home")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home.root))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    return home


def git(project, *arguments):
    argv = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments]
    return subprocess.run(argv, cwd=project.root, capture_output=True, text=True, check=True).stdout


def committed(folder, files):
    project = Scratch(folder)
    for name, text in files.items():
        project.write(name, text)
    git(project, "init")
    git(project, "add", "-A")
    git(project, "commit", "--allow-empty", "-m", "first")
    return project


def staged(project):
    git(project, "add", "-A")
    return git(project, "diff", "--cached")


def memory(home, project, text, name="MEMORY.md"):
    return home.write(f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(project.root))}/memory/{name}", text)


def test_check_lists_what_is_loaded_and_cut_from_any_folder_of_the_project(home):
    shop = committed(home / "shop", {"CLAUDE.md": "See @docs/tides.md\n", "docs/tides.md": SMALL})
    memory(home, shop, LONG_INDEX)
    before = home.files()
    said = run(shop.argv("check")[:-1], code=1, cwd=shop / "docs").stdout
    assert "docs/tides.md" in said
    assert re.search(r"MEMORY.md \([\d,]+ more are cut", said)
    assert shop.json("audit")["agents"]
    assert home.files() == before


def test_the_home_folder_has_a_row_for_each_project_and_init_adopts_the_same(home):
    others = ("tests/fixtures/app", "vendor/lib", "node_modules/pad", "build/out", "examples/basic")
    ferry = {".gitignore": "build/\n", "GEMINI.md": "- Be kind.\n", **{f"{each}/AGENTS.md": LARGE for each in others}}
    committed(home / "code/ferry", ferry)
    committed(home / "code/kiln", {"CLAUDE.md": "- Be kind.\n", "web/CLAUDE.md": LARGE, ".cursorrules": "Be kind.\n"})
    memory(home, committed(home / "code/shop", {".github/copilot-instructions.md": "- Be kind.\n"}), LONG_INDEX)
    rows = home.command("check", code=1).stdout.splitlines()[:-1]
    assert [row.split()[0] for row in rows] == ["code/shop", "code/kiln", "code/ferry"]
    report = home.json("check", code=1)
    assert [agent["name"] for agent in report["agents"]] == ["shop", "kiln", "ferry"]
    assert {problem["agent"] for problem in report["problems"]} == {"shop", "kiln"}
    kiln = report["agents"][1]
    assert (kiln["notes"]["path"], len(kiln["more_notes"])) == ("code/kiln/web/CLAUDE.md", 2)
    home.command("init")
    found = {agent["name"] for agent in home.json("check", code=1)["agents"]}
    assert found == {"ferry", "kiln", "kiln-cursor", "kiln-web", "shop", "shop-copilot"}
    said = home.command("check", code=1).stdout
    assert re.findall(r"(?m)^code/(kiln|ferry) ", said) == ["kiln", "ferry"]
    assert "kiln-cursor" not in said.lower()


@pytest.mark.parametrize("new", ["code/shop", "code/pottery", "work/shop-old"])
def test_memory_that_a_rename_left_behind_is_named_without_a_config(home, new):
    shop = committed(home / "code/shop-old", {"CLAUDE.md": "- Be kind.\n"})
    memory(home, shop, SMALL)
    assert committed(home / "code/ferry", {"CLAUDE.md": "- Be kind.\n"}).command("check").stderr == ""
    (home / "work").mkdir()
    shop.root = shop.root.rename(home / new)
    assert "shop-old" in shop.command("check").stderr
    assert "folder that is gone" in shop.json("check")["notices"][-1]["message"]
    memory(home, shop, SMALL)
    assert "gone" not in shop.command("check").stderr


def test_memory_that_was_left_behind_is_a_problem_without_a_charter(home):
    shop = committed(home / "shop", {})
    memory(home, shop, SMALL)
    shop.command("init")
    shop.root = shop.root.rename(home / "pottery")
    shop.command("trust", "--yes")
    assert [each["code"] for each in shop.json("check", code=1)["problems"]] == ["moved"]


def test_context_and_the_hook_take_imported_notes_as_whole(home):
    shop = committed(home / "shop", {"CLAUDE.md": "@MEMORY.md\n", "MEMORY.md": LONG_INDEX})
    shop.configure({"agents": {"shop": {"notes": "MEMORY.md", "charter": "CLAUDE.md", "loader": "claude-code"}}})
    done = shop.command("context")
    assert (done.stdout.count("Always check"), done.stderr) == (150, "")
    assert "systemMessage" not in hook(shop)


def test_the_review_and_the_audit_have_plain_links_and_the_terminal_names_them(home):
    patches = "".join(f"- Never open reply {n} with an apology. #patch\n" for n in range(9))
    shop = committed(home / "shop", {"CLAUDE.md": f"## Rules\n\n{patches}"})
    shop.command("init")
    shop.command("purge", "--to", "opus-9")
    shop.command("audit", "--write")
    for page in ("Purge review.md", "Memory audit.md"):
        assert "(<CLAUDE.md>)" in shop.read(page)
        assert "[[" not in shop.read(page)
    assert "see Memory audit.md" in shop.command("check", code=None).stdout


def test_a_row_says_when_files_that_each_fit_make_a_large_turn(home):
    committed(home / "ferry", {"CLAUDE.md": "- Be kind.\n"})
    committed(home / "shop", dict.fromkeys(("CLAUDE.md", ".claude/rules/a.md"), LARGE[:30_000]))
    assert re.search(r"shop .* OK, but large\nferry .* OK\n", home.command("check").stdout)


def test_a_file_that_the_agent_opens_itself_is_not_called_cut(home):
    shop = committed(home / "shop", {"CLAUDE.md": "Read MEMORY_NOTES.md.\n", "AGENT_MEMORY.md": LARGE})
    assert [agent["not_sent"] for agent in shop.json("check", code=1)["agents"]] == [[], []]


def test_a_project_is_found_whatever_its_name_and_its_pages_about_memory_are_not(home):
    pages = ("docs/memory/MEMORY.md", ".claude/commands/memory.md", "src/agents/memory.md")
    shop = committed(home / "examples/shop", {".cursor/rules/a.mdc": "Be kind.\n", **dict.fromkeys(pages, "A page.\n")})
    report = json.loads(run([*shop.argv("check", "--json")[:-1], str(home / "examples")]).stdout)
    assert [agent["name"] for agent in report["agents"]] == ["shop"]


def test_openclaws_workspaces_are_named_by_their_ids(home):
    for folder in ("workspace", "workspace-ada"):
        home.write(f".openclaw/{folder}/SOUL.md", "Be kind.\n")
        home.write(f".openclaw/{folder}/MEMORY.md", SMALL)
    assert {agent["name"] for agent in home.json("check")["agents"]} == {"assistant", "ada"}


@pytest.mark.needs("symlinks")
def test_without_a_config_a_link_out_of_the_project_is_not_read(home):
    shop = committed(home / "shop", {})
    (shop / "AGENTS.md").symlink_to(home.write("diary.md", LARGE.replace("Rules", "Quillfeather")))
    done = shop.command("check", code=3)
    assert "Quillfeather" not in done.stdout + done.stderr


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md", "memory-bank/activeContext.md", "AGENT_MEMORY.md"])
def test_a_healthy_project_shows_only_its_config(home, name):
    shop = committed(home / "shop", {name: SMALL})
    shop.command("init")
    assert shop.json("run")["notices"] == []
    assert git(shop, "status", "--porcelain") == "?? vaultkeeper.yaml\n"
    assert "[[" not in shop.read(STATUS)


@pytest.mark.parametrize("config_in", ["code/shop", "code"])
def test_moved_text_is_committed_with_its_file_under_plain_links(home, config_in):
    shop = committed(home / "code/shop", {"CLAUDE.md": LOG})
    for command in ("init", "run"):
        run([*shop.argv(command)[:-1], str(home / config_in)])
    assert "rolling_sections" in shop.read("CLAUDE.md")
    [target] = re.findall(r"Older entries: \[.*\]\(<(docs/agent-notes/.*)>\)", shop.read("CLAUDE.md"))
    assert (shop / target).is_file()
    assert f"+{entries(1)[0]}" in staged(shop)
    assert "[[" not in staged(shop)
    assert "OK." in run([*shop.argv("check")[:-1], str(home / config_in)]).stdout


@pytest.mark.parametrize("config_in", ["code/shop", "code"])
def test_text_of_ignored_instructions_is_not_committed(home, config_in):
    shop = committed(home / "code/shop", {".gitignore": "CLAUDE.local.md\n", "CLAUDE.local.md": LOG})
    for command in ("init", "run"):
        run([*shop.argv(command)[:-1], str(home / config_in)])
    assert entries(1)[0] not in shop.read("CLAUDE.local.md")
    assert "agent-notes/" not in staged(shop)


def test_an_archive_that_has_begun_elsewhere_goes_on_there(home):
    shop = committed(home / "shop", {"CLAUDE.md": LOG, "Memory archive/shop/shop 2020-01.md": "- Old.\n"})
    shop.configure({"agents": {"shop": {"notes": "CLAUDE.md", "loader": "claude-code"}}})
    shop.command("run")
    assert "(<Memory archive/shop/" in shop.read("CLAUDE.md")
    assert not (shop / "docs").exists()


def hook(project, *arguments, runtime="claude-code", **event):
    event = {"hook_event_name": "UserPromptSubmit" if "prompt" in event else "SessionStart", **event}
    event |= {"session_id": "s", "cwd": str(project.root)}
    env = {"CLAUDE_PROJECT_DIR": str(project.root)}
    if runtime == "codex":
        event["transcript_path"] = "rollout-1.jsonl"
    return run([*project.argv("hook")[:-1], *arguments], stdin=json.dumps(event), env=env, cwd=project.root).stdout


def test_the_plugin_tells_once_of_a_cut_that_this_runtime_makes(home):
    shop = committed(home / "shop", {"notes.md": LOG})
    assert hook(shop, "--plugin") == hook(shop, "--plugin", prompt="the ferry") == ""
    shop.write("AGENTS.md", LARGE)
    assert hook(shop, "--plugin") == ""
    assert "AGENTS.md is too long" in json.loads(hook(shop, "--plugin", runtime="codex"))["systemMessage"]
    assert hook(shop, "--plugin", runtime="codex") == ""


def test_older_memory_comes_without_a_config(home):
    shop = committed(home / "shop", {})
    memory(home, shop, "- [Winch](winch.md)\n")
    memory(home, shop, "The winch was oiled with linseed.\n", "winch.md")
    assert "linseed" in hook(shop, "--plugin", prompt="was the winch oiled with linseed?")


def test_one_config_for_all_projects_gives_each_only_its_own_memory(home):
    shop = committed(home / "shop", {})
    ferry = committed(home / "ferry", {"CLAUDE.md": "- Be kind.\n"})
    memory(home, shop, "- [Winch](winch.md)\n")
    memory(home, shop, "The winch was oiled with linseed.\n", "winch.md")
    home.command("init")
    said = [hook(each, "--plugin", prompt="was the winch oiled with linseed?") for each in (ferry, shop)]
    assert ["linseed" in each for each in said] == [False, True]


@pytest.mark.parametrize("order", [(["--plugin"], []), ([], ["--plugin"])])
def test_two_hooks_send_nothing_twice_and_nothing_that_the_runtime_loads(home, order):
    shop = committed(home / "shop", {"CLAUDE.md": "- Never sell seconds.\n"})
    memory(home, shop, LONG_INDEX)
    memory(home, shop, "The winch was oiled with linseed.\n", "winch.md")
    shop.command("init")
    shop.command("trust", "--yes")
    said = [hook(shop, *arguments) for arguments in order]
    assert sum("Rule 100" in each for each in said) == 1
    assert not re.search("seconds|Always check", "".join(said))
    assert ["linseed" in hook(shop, *each, prompt="was the winch oiled with linseed?") for each in order] == [1, 0]


def test_under_codex_the_cap_counts_bytes(vault):
    vault.write("notes.md", "## Rules\n" + "".join(f"- 가마를 열기 전에 온도를 확인한다 {n}\n" for n in range(300)))
    vault.configure()
    given = json.loads(hook(vault, runtime="codex"))["hookSpecificOutput"]["additionalContext"]
    assert 9000 < len(given.encode()) <= 10_000


@pytest.mark.needs("symlinks")
def test_the_plugin_says_once_how_to_get_the_command(tmp_path):
    (tmp_path / "mkdir").symlink_to(shutil.which("mkdir"))
    hooks = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]
    env = {"PATH": str(tmp_path), "CLAUDE_PLUGIN_DATA": str(tmp_path / "data")}
    events = ("SessionStart", "UserPromptSubmit", "SessionStart")
    said = [run(["/bin/sh", "-c", hooks[name][0]["hooks"][0]["command"]], env=env).stdout for name in events]
    assert "pipx install" in json.loads(said[0])["systemMessage"]
    assert said[1:] == ["", ""]
