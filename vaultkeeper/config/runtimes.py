"""What the runtimes' own settings say of their limits and their memory. Nothing else is taken from those files."""

import json
import os
import re
from pathlib import Path
from typing import Any

from vaultkeeper.config.loaders import Loader
from vaultkeeper.config.settings import RuntimeLimits
from vaultkeeper.wording import cause

# The variables that move a runtime's files.
_VARIABLES = {
    "~/.openclaw/openclaw.json": "OPENCLAW_CONFIG_PATH",
    "~/.openclaw": "OPENCLAW_STATE_DIR",
    "~/.claude": "CLAUDE_CONFIG_DIR",
    "~/.codex": "CODEX_HOME",
    "~/.hermes": "HERMES_HOME",
}
_LONGEST_SLUG = 200


def own_place(path: str) -> Path:
    """Where a path of the loader table, such as `~/.claude/rules`, is on this machine."""
    for default, variable in _VARIABLES.items():
        if moved := os.environ.get(variable):
            path = path.replace(default, moved)
    return Path(os.path.expanduser(path))


def claude_memory(project: Path) -> Path | None:
    """Where Claude Code keeps its MEMORY.md for a project, whether or not that exists. None if it keeps none."""
    home = own_place("~/.claude")
    settings: dict[str, Any] = {}
    for path in (home / "settings.json", project / ".claude/settings.json", project / ".claude/settings.local.json"):
        try:
            settings |= _table(json.loads(path.read_bytes()))
        except (OSError, ValueError):
            continue  # as Claude Code does
    if settings.get("autoMemoryEnabled") is False:
        return None
    folder = os.path.expanduser(str(settings.get("autoMemoryDirectory")))
    if os.path.isabs(folder):
        return Path(folder, "MEMORY.md")
    return home / "projects" / _slug(str(_main_root(project.resolve()))) / "memory/MEMORY.md"


def left_memories(folder: Path) -> list[Path]:
    """If it has no memory: those for a folder that is gone, and that lay near this one or had its name."""
    own = claude_memory(folder)
    if not own or os.path.exists(own):
        return []
    found = []
    for memory in sorted(own_place("~/.claude/projects").glob("*/memory/MEMORY.md")):
        slug = memory.parts[-3]
        is_related = slug.startswith(_slug(f"{folder.parent}/")) or slug.endswith(_slug(f"/{folder.name}"))
        if is_related and len(slug) <= _LONGEST_SLUG and not _holds(Path(folder.anchor), f"{slug}-".casefold()):
            found.append(memory)
    return found


def _holds(folder: Path, slug: str) -> bool:
    """A slug can't be turned back into a path, so each folder that it could start with is tried."""
    try:
        inner = {each: _slug(f"{each}/").casefold() for each in folder.iterdir()}
    except OSError as error:
        return not isinstance(error, NotADirectoryError | FileNotFoundError)
    return any(start == slug or _holds(each, slug) for each, start in inner.items() if slug.startswith(start))


def _main_root(folder: Path) -> Path:
    """The top of the main repository, also from a worktree. Outside a repository, the folder itself."""
    for each in (folder, *folder.parents):
        git = each / ".git"
        if os.path.isfile(git) and (found := re.match(rb"gitdir: (.*)/\.git/worktrees/", git.read_bytes())):
            return (each / os.fsdecode(found[1])).resolve()
        if os.path.lexists(git):
            return each
    return folder


def _slug(path: str) -> str:
    """Claude Code's name for a project's folder. It counts in UTF-16 units, as JavaScript does."""
    units = memoryview(path.encode("utf-16", "surrogatepass")).cast("H")[1:]
    slug = re.sub(r"[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(slug) <= _LONGEST_SLUG:
        return slug
    number = 0
    for unit in units:
        number = (number * 31 + unit) % 2**32
    number = min(number, 2**32 - number)
    digits = ""
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{slug[:_LONGEST_SLUG]}-{digits}"


def own_limits(loader: Loader, folder: Path) -> RuntimeLimits:
    """Those that the owner has set in the runtime's config: the one above the notes' folder, or else the user's."""
    if not loader.config:
        return RuntimeLimits()
    default = own_place(loader.config)
    is_project = bool(loader.instructions)  # a config of that name above a project is another program's
    beside = folder.parent / Path(loader.config).name
    path = beside if os.path.isfile(beside) and not is_project else default
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return RuntimeLimits()
    except OSError as error:
        return RuntimeLimits(trouble=f"{path} can't be read ({cause(error)}). Check its permissions.")
    if not loader.limit_keys:
        return _openclaw_limits(path, text, folder)
    sizes = {}
    for name, key in loader.limit_keys.items():
        # Every turn reads this, and a parser of TOML or YAML would add a tenth to its time.
        if found := re.search(rf"(?m)^[ \t]*{key}[ \t]*[:=][ \t]*([1-9](?:_?\d){{0,11}})", text):
            sizes[name] = int(found[1])
    return RuntimeLimits(sizes.get(""), sizes.get(""), named=sizes)


def _openclaw_limits(path: Path, text: str, workspace: Path) -> RuntimeLimits:
    import pyjson5

    try:
        agents = _table(_table(pyjson5.decode(text)).get("agents"))
    except pyjson5.Json5Exception:  # its message may quote a secret
        return RuntimeLimits(trouble=f"{path} is not valid JSON5. Correct it.")
    listed = agents.get("list")
    entries = [*_table(agents.get("entries")).values(), *(listed if isinstance(listed, list) else ())]
    settings = _table(agents.get("defaults"))
    for entry in map(_table, entries):
        folder = entry.get("workspace")
        is_own = len(entries) == 1
        if isinstance(folder, str) and folder.isprintable():
            is_own = os.path.realpath(os.path.expanduser(folder)) == os.path.realpath(workspace)
        if is_own:
            settings |= entry
            break
    return RuntimeLimits(
        _positive(settings.get("bootstrapMaxChars")), _positive(settings.get("bootstrapTotalMaxChars"))
    )


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _positive(value: object) -> int | None:
    return int(value) if isinstance(value, int | float) and 1 <= value < 1e12 else None
