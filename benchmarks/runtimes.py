"""Does the report predict what the real Claude Code and Codex leave out of their prompts, and how much they send?

    python benchmarks/runtimes.py [FOLDER]

It installs both from npm into a temporary folder, or uses those that `npm install --prefix FOLDER` has put in FOLDER.
Each runs in an empty home folder, with telemetry and updates off. Its API and its proxy are one loopback stand-in,
which keeps the request and refuses it. Every section of the memory files holds one marked line.
What a project adds to a turn is the length of the request, less that of a request from an empty project.
Last, each installs this repository's plugin.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PACKAGES = ("@anthropic-ai/claude-code", "@openai/codex")
MARK = re.compile(r"mark-([A-Z]\d{3})-end")
FRONTMATTER = "---\n" + "".join(f"property{n}: {'a long value ' * 8}\n" for n in range(30)) + "---\n\n"
KOREAN, EMOJI = "가마를 열기 전에 온도를 확인한다 ", "🔥🏺 "
CODEX_CONFIG = """\
model = "stand-in"
model_provider = "loopback"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {{ plugins = false, apps = false }}
model_providers.loopback = {{ name = "loopback", base_url = "{url}/v1", wire_api = "responses" }}
"""


def sections(letter: str, count: int, filler: str = "Check the shelf. ", after: str = "") -> str:
    return "".join(f"## Rule {letter}{n:03}\n- {filler}mark-{letter}{n:03}-end\n{after}" for n in range(count))


CLAUDE_CASES = {
    "200 lines": sections("A", 100),
    "202 lines": sections("A", 101),
    "450 lines": sections("A", 150, after="\n"),
    "long lines": sections("A", 80, "Check the shelf. " * 25),
    "Korean, 45 KB": sections("A", 90, KOREAN * 10),
    "Korean, too long": sections("A", 90, KOREAN * 20),
    "emoji": sections("A", 90, EMOJI * 70),
    "frontmatter": FRONTMATTER + sections("A", 110),
    "frontmatter, long lines": FRONTMATTER + sections("A", 80, "Check the shelf. " * 25),
    "comments": sections("A", 120, after="<!-- a comment\nof two lines -->\n"),
    "comments between blank lines": sections("A", 120, after="\n<!-- a comment -->\n\n"),
    "comments in code": sections("A", 60, after="```\n<!-- a comment -->\n```\n"),
    "CRLF": sections("A", 80, "Check the shelf. " * 25).replace("\n", "\r\n"),
}
CODEX_CASES = {
    "fits": {"": sections("A", 300)},
    "one file": {"": sections("A", 400, "Check the shelf. " * 5)},
    "Korean": {"": sections("A", 300, KOREAN * 3)},
    "frontmatter": {"": FRONTMATTER + sections("A", 400, "Check the shelf. " * 5)},
    "two nested files": {"": sections("A", 240, "Check the shelf. " * 5), "api": sections("B", 300)},
    "three nested files": {name: sections(name[-1:].upper() or "A", 300) for name in ("", "b", "b/c")},
    "the root alone is too long": {"": sections("A", 800), "api": sections("B", 20)},
}


def text(letter: str, count: int = 150) -> str:
    return sections(letter, count, "Check the shelf. " * 4)


def described(name: str, length: int) -> str:
    return f"---\nname: {name}\ndescription: {('Use it for the kiln. ' * 200)[:length].strip()}\n---\n{text('Z')}"


# Paths are from the home folder. The project is `code/shop`, and the first file is the notes.
SHOP = "code/shop/"
TURN_CASES = {
    ("claude-code", "user, parent, local, rules"): {
        f"{SHOP}CLAUDE.md": FRONTMATTER + sections("A", 300, after="<!-- a comment -->\n"),
        ".claude/CLAUDE.md": text("B"),
        ".claude/rules/own.md": text("C"),
        "code/CLAUDE.md": text("D"),
        f"{SHOP}.claude/CLAUDE.md": text("E"),
        f"{SHOP}CLAUDE.local.md": text("F"),
        f"{SHOP}.claude/rules/deep/always.md": text("G", 600),
        f"{SHOP}.claude/rules/kiln.md": "---\npaths: ['kiln/**']\n---\n" + text("H"),
        **dict.fromkeys((f"{SHOP}AGENTS.md", f"{SHOP}MEMORY.md", f"{SHOP}web/CLAUDE.md"), text("I")),
    },
    ("claude-code", "imports"): {
        f"{SHOP}CLAUDE.md": "See @1.md, **@README** and @a\\ b.md#top.\n\nNot (@no.md) or `@no.md`.\n\n    @no.md\n",
        **{f"{SHOP}{n}.md": f"{text('A')}\n@{n + 1}.md\n" for n in range(1, 7)},
        **{SHOP + name: text("B") for name in ("README", "a b.md", "no.md")},
    },
    ("claude-code", "AGENTS.md alone"): {f"{SHOP}AGENTS.md": text("A", 500) + "@b.md\n", f"{SHOP}b.md": text("B")},
    ("claude-code", "memory that is cut, elsewhere"): {
        f"{SHOP}CLAUDE.md": text("A", 300),
        ".claude/settings.json": '{"autoMemoryDirectory": "~/memory"}',
        "memory/MEMORY.md": text("B", 300),
    },
    ("claude-code", "skills and subagents"): {
        f"{SHOP}CLAUDE.md": text("A"),
        **{f"{SHOP}.claude/skills/kiln-{n}/SKILL.md": described(f"kiln-{n}", 200 * n) for n in range(1, 11)},
        **{f".claude/agents/potter-{n}.md": described(f"potter-{n}", 500 * n) for n in range(1, 6)},
    },
    ("claude-code", "150 skills"): {
        f"{SHOP}CLAUDE.md": text("A"),
        **{f"{SHOP}.claude/skills/kiln-{n}/SKILL.md": described(f"kiln-{n}", 310) for n in range(150)},
    },
    ("codex", "the user's file"): {f"{SHOP}AGENTS.md": text("A", 500), ".codex/AGENTS.md": text("B", 450)},
    ("codex", "its own limit"): {
        f"{SHOP}AGENTS.md": text("A", 800),
        ".codex/config.toml": "project_doc_max_bytes = 65536\n",
    },
}


@contextmanager
def stand_in() -> Iterator[tuple[str, list[str]]]:
    bodies: list[str] = []

    class Handler(BaseHTTPRequestHandler):
        def refuse(self) -> None:
            bodies.append(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace"))
            answer = b'{"type": "error", "error": {"type": "invalid_request_error", "message": "a stand-in"}}'
            self.send_response(400)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        do_GET = do_POST = do_HEAD = do_CONNECT = refuse  # noqa: N815

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()


def environment(home: Path, url: str) -> dict[str, str]:
    """Nothing is inherited, so neither program has a real key."""
    switches = ("DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER")
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "NO_PROXY": "127.0.0.1",
        "ANTHROPIC_API_KEY": "none",
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), url),
        **dict.fromkeys((*switches, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"), "1"),
    }


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def claude_code(home: Path, _url: str, text: str) -> tuple[list[str], Path, Path]:
    """The command, the folder to run it in, and the notes."""
    (project := home / "shop").mkdir()
    notes = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project)) / "memory/MEMORY.md"
    return ["claude", "-p", "Hello"], project, write(notes, text)


def codex(home: Path, url: str, files: dict[str, str]) -> tuple[list[str], Path, Path]:
    write(home / ".codex/config.toml", CODEX_CONFIG.format(url=url))
    notes = [write(home / "shop" / folder / "AGENTS.md", text) for folder, text in files.items()][-1]
    subprocess.run(["git", "init", "-q", home / "shop"], check=True)
    return ["codex", "exec", "Hello"], notes.parent, notes


def predicted(home: Path, notes: Path, loader: str) -> set[str]:
    config = {"agents": {"shop": {"notes": notes.relative_to(home).as_posix(), "loader": loader}}}
    write(home / "vaultkeeper.yaml", json.dumps(config))
    argv = [sys.executable, "-m", "vaultkeeper", "check", "--json", home]
    env = {**os.environ, "VAULTKEEPER_STATE_DIR": str(home / ".state")}
    [agent] = json.loads(subprocess.run(argv, env=env, capture_output=True, check=False).stdout)["agents"]
    return {name for each in agent["not_sent"] for name in re.findall(r"Rule (\w+)", each["what"])}


def compare(
    programs: Path, loader: str, prepare: Callable[..., tuple[list[str], Path, Path]], case: object
) -> list[int]:
    """The marked lines, those that did not arrive, those that were predicted not to, and the disagreements."""
    with tempfile.TemporaryDirectory() as folder, stand_in() as (url, bodies):
        home = Path(folder).resolve()
        (program, *arguments), cwd, notes = prepare(home, url, case)
        expected, argv = predicted(home, notes, loader), [programs / program, *arguments]
        done = subprocess.run(argv, cwd=cwd, env=environment(home, url), input=b"", capture_output=True, timeout=120)
        if not (arrived := set(MARK.findall("".join(bodies)))):
            sys.exit(f"{program} sent no memory at all:\n{(done.stdout + done.stderr).decode()}")
    marks = set(MARK.findall(str(case)))
    return [len(marks), len(marks - arrived), len(expected), len(expected ^ (marks - arrived))]


def length(value: object) -> int:
    """Of all the texts in a request."""
    if isinstance(value, dict):
        return length([*value.values()])
    if isinstance(value, list):
        return sum(map(length, value))
    return len(value) if isinstance(value, str) else 0


def turn(programs: Path, loader: str, files: dict[str, str]) -> tuple[int, int]:
    """The length of the request, and the predicted total."""
    with tempfile.TemporaryDirectory() as folder, stand_in() as (url, bodies):
        home = Path(folder).resolve()
        project = home / SHOP
        subprocess.run(["git", "init", "-q", project], check=True)
        for path, content in files.items():
            write(home / path, content)
        write(home / ".codex/config.toml", files.get(".codex/config.toml", "") + CODEX_CONFIG.format(url=url))
        env = environment(home, url)
        argv = [programs / "codex", "exec"] if loader == "codex" else [programs / "claude", "-p"]
        subprocess.run([*argv, "Hello"], cwd=project, env=env, input=b"", capture_output=True, timeout=120)
        sent = length(json.loads(next(body for body in bodies if "Hello" in body)))
        if not files:
            return sent, 0
        config = {"agents": {"shop": {"notes": next(iter(files)).removeprefix(SHOP), "loader": loader}}}
        write(project / "vaultkeeper.yaml", json.dumps(config))
        argv = [sys.executable, "-m", "vaultkeeper", "check", "--json", project]
        [agent] = json.loads(subprocess.run(argv, env=env, capture_output=True, check=False).stdout)["agents"]
        return sent, agent["turn_chars"]


def compare_turns(programs: Path) -> bool:
    """Whether every predicted total is within 5% of what arrives."""
    print(f"\n{'':45}{'arrived':>10}{'predicted':>10}{'off by':>10}")
    empty = {loader: turn(programs, loader, {})[0] for loader in ("claude-code", "codex")}
    errors = []
    for (loader, name), files in TURN_CASES.items():
        sent, expected = turn(programs, loader, files)
        arrived = sent - empty[loader]
        errors.append(expected / arrived - 1)
        print(f"{loader + ': ' + name:45}{arrived:10}{expected:10}{errors[-1]:10.1%}", flush=True)
    return max(map(abs, errors)) <= 0.05


def trust_hooks(codex: Path, project: Path, env: dict[str, str]) -> None:
    """What a person does under `/hooks`. Codex skips a hook until then."""
    requests = {"initialize": {"clientInfo": {"name": "benchmark", "version": "1"}}, "hooks/list": {}}
    pipe = subprocess.PIPE
    argv = [codex, "app-server"]
    with subprocess.Popen(argv, 0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd=project, env=env) as server:
        for method, params in requests.items():
            server.stdin.write(json.dumps({"id": method, "method": method, "params": params}).encode() + b"\n")
            answer = next(each for each in map(json.loads, server.stdout) if each.get("id") == method)
    with Path(env["HOME"], ".codex/config.toml").open("a") as config:
        for hook in answer["result"]["data"][0]["hooks"]:
            config.write(f"\n[hooks.state.{json.dumps(hook['key'])}]\n")
            # A plugin's hook has a second hash, of the plugin's files.
            for key, value in zip(
                ("trusted_hash", "trusted_content_hash"), hook["currentHash"].split("/"), strict=False
            ):
                config.write(f'{key} = "{value}"\n')


def with_plugin(programs: Path, program: str, *, is_cut: bool) -> list[int]:
    """How often a cut was told, an archived entry arrived and a loaded rule arrived. A settings hook runs too."""
    with tempfile.TemporaryDirectory() as folder, stand_in() as (url, bodies):
        home = Path(folder).resolve()
        project = home / "shop"
        subprocess.run(["git", "init", "-q", project], check=True)
        env = environment(home, url)
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"

        def run(*argv: object) -> bytes:
            done = subprocess.run([*map(str, argv)], cwd=project, env=env, input=b"", capture_output=True, timeout=120)
            return done.stdout

        if program == "claude":
            notes = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project)) / "memory/MEMORY.md"
            settings = project / ".claude/settings.json"
        else:
            notes = project / "AGENTS.md"
            settings = home / ".codex/hooks.json"
            write(home / ".codex/config.toml", CODEX_CONFIG.format(url=url).replace("plugins = false, ", ""))
        log = "".join(f"- 2026-02-{1 + n // 40:02}: Stacked shelf {n} with plain mugs and bowls.\n" for n in range(800))
        write(notes, f"{sections('A', 1)}\n## Session log\n\n- 2026-01-01: Tuned the zither with a brass key.\n{log}")
        for arguments in (["init"], ["trust", "--yes"], ["run"]):
            run("vaultkeeper", *arguments)
        if is_cut:
            write(notes, notes.read_text() + sections("B", 800))
        run(programs / program, "plugin", "marketplace", "add", Path(__file__).resolve().parents[1])
        run(programs / program, "plugin", "install" if program == "claude" else "add", "vaultkeeper@vaultkeeper")
        hooks = json.loads(run("vaultkeeper", "hook", "--settings"))["hooks"]
        if is_cut:  # which of the two tells of a cut is a race, and only the plugin tells the model
            del hooks["SessionStart"]
        write(settings, json.dumps({"hooks": hooks}))
        if program == "codex":
            trust_hooks(programs / program, project, env)
        run(programs / program, "-p" if program == "claude" else "exec", "How was the zither tuned?")
        request = next(body for body in bodies if "How was the zither" in body)
    return [request.count(words) for words in ("was loaded without", "brass key", "mark-A000-end")]


def compare_plugin(programs: Path) -> bool:
    """Whether all that is due arrives, and only once."""
    print(f"\n{'':45}{'cut told':>10}{'recalled':>10}{'a rule':>10}")
    is_right = True
    for program in ("claude", "codex"):
        for is_cut in (False, True):
            counts = with_plugin(programs, program, is_cut=is_cut)
            is_right &= counts == [is_cut, 1, 1]
            name = f"{program} with the plugin: {'cut' if is_cut else 'fits'}"
            print(f"{name:45}" + "".join(f"{number:10}" for number in counts), flush=True)
    return is_right


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(sys.argv[1] if sys.argv[1:] else scratch).resolve()
        if not sys.argv[1:]:
            subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--prefix", prefix, *PACKAGES], check=True)
        for package in PACKAGES:
            print(package, json.loads((prefix / "node_modules" / package / "package.json").read_text())["version"])
        print(f"{'':45}{'marked':>10}{'left out':>10}{'predicted':>10}{'wrong':>10}")
        rows = []
        for loader, prepare, cases in (("claude-code", claude_code, CLAUDE_CASES), ("codex", codex, CODEX_CASES)):
            for name, case in cases.items():
                rows.append(compare(prefix / "node_modules/.bin", loader, prepare, case))
                print(f"{loader + ': ' + name:45}" + "".join(f"{number:10}" for number in rows[-1]), flush=True)
        print(f"{'all':45}" + "".join(f"{sum(column):10}" for column in zip(*rows, strict=True)))
        are_totals_right = compare_turns(prefix / "node_modules/.bin")
        is_plugin_right = compare_plugin(prefix / "node_modules/.bin")
    return int(any(row[-1] for row in rows) or not are_totals_right or not is_plugin_right)


if __name__ == "__main__":
    sys.exit(main())
