"""Reads an agent's layers: files at once, commands and servers side by side."""

import glob
import os
import posixpath
import re
import time
from collections.abc import Iterable
from datetime import date, datetime
from typing import NamedTuple

from vaultkeeper.config.settings import Agent, Layer
from vaultkeeper.config.trust import UntrustedError, remote_grant
from vaultkeeper.errors import NoteError, SourceError
from vaultkeeper.markdown.frontmatter import body_start, read_properties
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.reading import MissingError, decode_leniently, is_conflict_copy, nul_fault, read_settled
from vaultkeeper.wording import DAY, capitalised, cause

_STUB = re.compile(r"(?<![^/])\.([^/]+)\.icloud\Z")
# Such a note would pass for a digest, and hide that none is being written.
_ABOUT_THE_FOLDER = re.compile(r"(?<![^/])_?(?:readme|index|template)\.md\Z", re.IGNORECASE)
_MOST_AT_ONCE = 64
_EARLIEST, _LATEST = date(1971, 1, 1), date(3000, 1, 1)  # what every system can turn into a time
_ONE_SYNC = 60  # seconds; files that arrive together are written in any order
_MOST_OPENED = 12  # for a `date` property, of the matches that changed last


class Reading(NamedTuple):
    """With neither text nor trouble, there is no such file."""

    text: str | None = None
    path: str | None = None
    changed: float | None = None
    trouble: str | None = None  # the cause and the next step
    passed_over: str | None = None  # a match that was written later, but has an earlier date in its name


def read_layers(vault: Vault, layers: Iterable[Layer]) -> dict[Layer, Reading]:
    wanted = list(dict.fromkeys(layers))
    readings = {layer: _read_files(vault, layer) for layer in wanted if layer.path}
    if remote := [layer for layer in wanted if not layer.path]:
        from concurrent.futures import ThreadPoolExecutor

        trusted = [layer for layer in remote if vault.trusts(remote_grant(layer))]
        readings |= dict.fromkeys(remote, Reading(trouble="It is not trusted. Review it with `vaultkeeper trust`."))
        with ThreadPoolExecutor(_MOST_AT_ONCE) as pool:
            readings |= zip(trusted, pool.map(lambda layer: _ask(vault, layer), trusted), strict=True)
    return readings


def matching_files(vault: Vault, setting: str) -> list[str]:
    """A file of that very name beats a glob, since names may hold brackets. A folder stands for its notes."""
    whole = vault.root / setting
    if os.path.isdir(whole):
        setting = f"{glob.escape(setting)}/*.md"
    elif os.path.lexists(whole) or not glob.has_magic(setting):
        return [setting]
    elif os.path.isdir(whole.parent) and (folder := posixpath.dirname(setting)):
        setting = posixpath.join(glob.escape(folder), whole.name)
    folder, name = posixpath.split(setting)
    matches = glob.glob(setting, root_dir=vault.root, recursive=True)
    if "**" not in setting:  # iCloud leaves a hidden stub in place of a file that it has evicted
        matches += glob.glob(posixpath.join(folder, f".{name}.icloud"), root_dir=vault.root)
    found = []
    for match in matches:
        path = _STUB.sub(r"\1", match.replace(os.sep, "/"))
        if glob.has_magic(name) and _ABOUT_THE_FOLDER.search(path):
            continue
        if path not in vault.config.own_notes and not is_conflict_copy(path) and not os.path.isdir(vault.root / path):
            found.append(path)
    return found


def searched_files(vault: Vault, agent: Agent) -> tuple[dict[str, str], list[str]]:
    """Each file that is only searched, with the setting that leads to it; and what could not be listed."""
    found: dict[str, str] = {}
    troubles = []
    sent = {*vault.config.own_notes, *(layer.path for layer in agent.context_layers)}
    for setting in agent.search:
        try:
            _refuse_unlistable(vault, setting)
            is_folder = os.path.isdir(vault.root / setting)
            matches = matching_files(vault, f"{glob.escape(setting)}/**/*.md" if is_folder else setting)
        except (UntrustedError, OSError) as error:
            troubles.append(_trouble(setting, error))
        else:
            paths = [path for path in map(posixpath.normpath, matches) if vault.exists(path)]
            found |= {path: setting for path in sorted(paths) if path not in sent and not vault.is_archived(path)}
            if not paths and not is_folder and setting != agent.implied_search:
                troubles.append(f"Nothing matches {setting}. Correct `search` in the config.")
            elif paths and all(map(vault.is_archived, paths)):
                troubles.append(f"{setting} lies in the archive, so `search` adds nothing. Copy it out, and list that.")
    return found, troubles


def _read_files(vault: Vault, layer: Layer) -> Reading:
    setting = layer.path or ""
    try:
        paths = matching_files(vault, setting)
        if not paths:
            _refuse_unlistable(vault, setting)
        is_dated = layer.every is not None or len(paths) > 1
        candidates = _likely_newest(vault, paths) if len(paths) > 1 else paths
        readings = [_read_file(vault, path, layer, is_dated=is_dated) for path in candidates]
    except (UntrustedError, OSError) as error:
        return Reading(trouble=_trouble(setting, error))
    newest = max(readings, key=lambda reading: (reading.changed or 0, reading.path or ""), default=Reading())
    if len(paths) > 1 and newest.path:
        # An old file that was corrected within the last day looks like a new one, so it is named and not sent.
        changed, path = max((_changed(vault, path), path) for path in paths)
        if changed > max(_changed(vault, newest.path) + _ONE_SYNC, time.time() - DAY):
            return newest._replace(passed_over=path)
    return newest


def _trouble(setting: str, error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{setting} can't be read ({cause(error)}). Check its permissions."
    return str(error)


def _refuse_unlistable(vault: Vault, setting: str) -> None:
    """A glob is silent about a folder that it may not open."""
    folder = vault.root / setting
    while glob.has_magic(folder.name) and not os.path.isdir(folder):
        folder = folder.parent
    vault.locate_source(str(folder), setting)
    if os.path.isdir(folder):
        os.listdir(folder)


def _likely_newest(vault: Vault, paths: list[str]) -> list[str]:
    from vaultkeeper.markdown.dates import full_date

    named = {path: day for path in paths if (day := full_date(os.path.basename(path)))}
    changed = {path: _changed(vault, path) for path in paths}
    newest = sorted(named, key=lambda path: (_as_of(named[path], changed[path]), changed[path], path))[-1:]
    return newest + sorted(changed.keys() - named.keys(), key=lambda path: (changed[path], path))[-_MOST_OPENED:]


def _read_file(vault: Vault, path: str, layer: Layer, *, is_dated: bool) -> Reading:
    real = vault.locate_source(path, layer.path)
    changed = _changed(vault, path)
    try:
        text = decode_leniently(read_settled(real, path))
    except MissingError:
        return Reading()
    except NoteError as error:
        return Reading(None, path, changed, str(error))
    if is_dated:
        from vaultkeeper.markdown.dates import full_date

        day = full_date(os.path.basename(path))
        # `context` waits for the YAML parser only if there may be a date to read.
        if not day and "date" in text[: body_start(text)]:
            day = full_date(str(read_properties(text).get("date", "")))
        if day:
            changed = _as_of(day, changed)
    # A pass reports a NUL in the notes when it refuses them, and the agent is better off with them than without.
    if layer.name != "notes" and (fault := nul_fault(text, path)):
        return Reading(None, path, changed, fault)
    return Reading(text, path, changed)


def _as_of(day: date, changed: float) -> float:
    """The end of that day. The last change is more exact for a file written on that day, or dated ahead."""
    end = datetime.combine(min(max(day, _EARLIEST), _LATEST), datetime.min.time()).timestamp() + DAY - 1
    return changed if end > time.time() or end - DAY < changed < end else end


def _changed(vault: Vault, path: str) -> float:
    try:
        return (vault.root / path).stat().st_mtime
    except OSError:
        return 0  # reading it names the cause


def _ask(vault: Vault, layer: Layer) -> Reading:
    try:
        if layer.command:
            from vaultkeeper.sources.command import run_command

            return Reading(run_command(layer.command, cwd=vault.root, timeout=layer.timeout))
        from vaultkeeper.sources.servers import fetch_url, read_honcho

        if layer.honcho:
            return Reading(read_honcho(**layer.honcho._asdict(), timeout=layer.timeout))
        return Reading(fetch_url(layer.url or "", timeout=layer.timeout))
    except SourceError as error:
        advice = f"Check the {'command' if layer.command else 'server'}, and the layer's settings in the config."
        return Reading(trouble=f"{capitalised(str(error))}. {advice}")
