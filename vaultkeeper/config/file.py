"""The limits that the owner has set in OpenClaw's own config. Nothing else is taken from that file.

Finds and reads a vault's config. The last good one is kept in the local state, where it also serves as a cache.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vaultkeeper.config.schema import Place, build_config
from vaultkeeper.config.settings import Agent, Config, RuntimeLimits
from vaultkeeper.errors import NoteError, VaultkeeperError
from vaultkeeper.markdown.text import digest
from vaultkeeper.vault.places import is_present
from vaultkeeper.vault.reading import MissingError, decode_leniently, read_bytes
from vaultkeeper.vault.state import State
from vaultkeeper.wording import counted, printable

_NAME = "openclaw.json"
_LARGEST = 1_000_000


def openclaw_limits(workspace: Path) -> RuntimeLimits:
    home = os.environ.get("OPENCLAW_STATE_DIR") or "~/.openclaw"
    places = (str(workspace.parent / _NAME), os.environ.get("OPENCLAW_CONFIG_PATH") or f"{home}/{_NAME}")
    path = next(filter(os.path.exists, map(os.path.expanduser, places)), None)
    if path is None:
        return RuntimeLimits()
    import pyjson5

    try:
        agents = _table(_table(pyjson5.decode(decode_leniently(read_bytes(Path(path), path, _LARGEST)))).get("agents"))
    except NoteError as error:
        return RuntimeLimits(trouble=str(error))
    except (pyjson5.Json5Exception, UnicodeError):  # its message may quote a secret
        return RuntimeLimits(trouble=f"{path} is not valid JSON5. Correct it.")
    listed = agents.get("list")
    entries = [*_table(agents.get("entries")).values(), *(listed if isinstance(listed, list) else ())]
    own = (e for e in map(_table, entries) if _is_workspace(e.get("workspace"), workspace, is_only=len(entries) == 1))
    settings = {**_table(agents.get("defaults")), **next(own, {})}
    return RuntimeLimits(
        _positive(settings.get("bootstrapMaxChars")), _positive(settings.get("bootstrapTotalMaxChars"))
    )


def _is_workspace(setting: object, workspace: Path, *, is_only: bool) -> bool:
    if not isinstance(setting, str) or not setting.isprintable():
        return is_only
    return os.path.realpath(os.path.expanduser(setting)) == os.path.realpath(workspace)


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _positive(value: object) -> int | None:
    return int(value) if isinstance(value, int | float) and 1 <= value < 1e12 else None


CONFIG_NAMES = ("vaultkeeper.yaml", "vaultkeeper.yml")
_WITHOUT_A_FILE = Config((Agent("assistant", "notes.md"),))


class ConfigError(VaultkeeperError):
    def __init__(self, mistakes: Sequence[str]) -> None:
        self.mistakes = [printable(mistake) for mistake in mistakes]
        heading = [f"The config has {counted(len(mistakes), 'mistake')}:"] if len(mistakes) > 1 else []
        super().__init__("\n  ".join([*heading, *self.mistakes]))


def find_root(given: str | os.PathLike[str] | None = None) -> Path:
    if named := given or os.environ.get("VAULTKEEPER_VAULT"):
        root = Path(os.path.realpath(os.path.expanduser(named)))
        if not os.path.isdir(root):
            raise VaultkeeperError(f"{printable(str(named))} is not a folder. Give the path of the vault.")
        return root
    here = Path.cwd().resolve()
    signs = (*CONFIG_NAMES, ".obsidian")
    return next((folder for folder in (here, *here.parents) if any(os.path.exists(folder / s) for s in signs)), here)


def config_files(root: Path) -> list[str]:
    return [name for name in CONFIG_NAMES if is_present(root, name)]


def load_config(root: Path, state: State) -> Config:
    names = config_files(root)
    if not names and ("data" in state.read("config") or not os.path.lexists(root / "notes.md")):
        _finish_replacing(root, state)
        names = config_files(root)
    if len(names) > 1:
        raise ConfigError([f"Both {' and '.join(names)} exist. Keep one."])
    if not names:
        return _default(root, state)
    try:
        data = read_bytes(root / names[0], names[0], _LARGEST)
    except MissingError:
        raise ConfigError([f"{names[0]} is a link that leads nowhere. Mend it."]) from None
    except NoteError as error:
        raise ConfigError([str(error)]) from error
    last_good = state.read("config")
    if last_good.get("digest") == digest(data) and isinstance(config := build_config(last_good["data"], root), Config):
        return config
    plain, config = _parse(decode_leniently(data), names[0], root)
    state.try_write("config", {"digest": digest(data), "data": plain})
    return config


def last_good_config(root: Path, state: State) -> Config | None:
    config = build_config(state.read("config").get("data"), root, is_last_good=True)
    if isinstance(config, Config):
        return config
    return _WITHOUT_A_FILE if state.read("config").get("default") else None


def _finish_replacing(root: Path, state: State) -> None:
    """A pass may have renamed the config, or the only note, aside. Without them, no pass would begin."""
    from vaultkeeper.vault.displaced import find_displaced, finish_replacing

    files = [each for each in find_displaced(root, root, os.listdir) if not each.is_foreign()]
    if any(each.is_halfway() for each in files):
        with state.lock():
            finish_replacing(each for each in files if each.note.name in (*CONFIG_NAMES, "notes.md"))


def _default(root: Path, state: State) -> Config:
    last_good = state.read("config")
    if not (os.path.lexists(root / "notes.md") or last_good.get("default")):
        raise ConfigError([f"{root} has no {CONFIG_NAMES[0]} and no notes.md. Run `vaultkeeper init` in your vault."])
    if "data" in last_good:
        # Unattended, the defaults could rotate a note whose config, lost to a sync, allowed it far more.
        if state.read("watcher").get("running"):
            raise ConfigError([f"{CONFIG_NAMES[0]} is gone. Put it back, or stop the watcher to use the defaults."])
        state.troubles.append(f"{CONFIG_NAMES[0]} is gone, so the defaults apply from now on.")
    state.try_write("config", {"default": True})
    return _WITHOUT_A_FILE


def _parse(text: str, name: str, root: Path) -> tuple[object, Config]:
    from vaultkeeper.config.editing import SyntaxMistakeError, parse

    try:
        data, lines = parse(text)
    except SyntaxMistakeError as error:
        raise ConfigError([f"{name}, line {error.line}: {error}"]) from None
    if data is None:
        raise ConfigError([f"{name} is empty. Put its text back, or delete it and run `vaultkeeper init`."])
    config = build_config(data, root)
    if isinstance(config, Config):
        return data, config
    placed = sorted((_line_of(mistake.place, lines), mistake.text) for mistake in config)
    raise ConfigError([f"{name}, line {line}: {text}" for line, text in placed])


def _line_of(place: Place, lines: dict[Place, int]) -> int:
    return lines.get(place) or (_line_of(place[:-1], lines) if place else 1)
