"""Which headings and block ids of a note the rest of the vault links to. Remembered by file time."""

import json
import os
import posixpath
from pathlib import Path
from typing import Any

from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.links import find_links, names_note
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.reading import MissingError, decode_leniently, read_bytes, walk
from vaultkeeper.wording import cause


def _obsidian_root(root: Path) -> Path:
    """The folder from which links count. Ours may lie below it."""
    return next((folder for folder in (root, *root.parents) if os.path.isdir(folder / ".obsidian")), root)


def linked_anchors(vault: Vault, note: str) -> tuple[set[str], list[str]]:
    """The anchors, and what could not be searched."""
    known = vault.state.read("links").get("notes", {})
    root = _obsidian_root(vault.root)
    note = posixpath.normpath(posixpath.join(vault.root.relative_to(root).as_posix(), note))
    scanned: dict[str, list[Any]] = {}
    troubles: list[str] = []
    unlisted: list[OSError] = []
    partly_read: dict[str, list[Any]] = {}  # not remembered, so that each search reports them
    for path, entry in walk(root, _is_note_or_folder, unlisted.append):
        if entry.is_dir(follow_symlinks=False):
            continue
        try:
            status = entry.stat()
            version = [status.st_mtime_ns, status.st_size]
            if known.get(path, [])[:2] == version:
                scanned[path] = known[path]
                continue
            text = decode_leniently(read_bytes(Path(entry.path), path))
            found = [*version, *_links(text.replace("\0", ""), path)]
            if "\0" in text:
                troubles.append(f"{path} (it has NUL bytes, most likely from text that was written as UTF-16)")
                partly_read[path] = found
            else:
                scanned[path] = found
        except (MissingError, FileNotFoundError):
            continue  # deleted since it was listed, so it links to nothing
        except (NoteError, OSError) as error:
            troubles.append(f"{path} ({cause(error)})")
    troubles += [f"{Path(error.filename).relative_to(root).as_posix()}/ ({cause(error)})" for error in unlisted]
    vault.state.try_write("links", {"notes": scanned})
    links = (link for path, found in (scanned | partly_read).items() if path != note for link in found[2:])
    return {anchor for target, anchor in links if names_note(target, note)}, troubles


def _is_note_or_folder(entry: os.DirEntry[str]) -> bool:
    is_note = entry.name.endswith((".md", ".canvas")) and entry.is_file(follow_symlinks=False)
    return not entry.name.startswith(".") and (is_note or entry.is_dir(follow_symlinks=False))


def _links(text: str, name: str) -> list[list[str]]:
    if "#" not in text:
        return []
    links = find_links(_canvas_text(text) if name.endswith(".canvas") else text)
    return [[link.path, link.anchor] for link in links if link.path and link.anchor]


def _canvas_text(canvas: str) -> str:
    """Its cards as Markdown. A card can show one heading or block of a note."""
    try:
        cards = json.loads(canvas)["nodes"]
        return "\n\n".join(card.get("text") or f"![[{card.get('file')}{card.get('subpath', '')}]]" for card in cards)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NoteError("It is not a valid canvas.") from None
