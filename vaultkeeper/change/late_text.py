"""Finding a place in a note for text that was written to the file that we displaced."""

from collections.abc import Callable, Collection

from vaultkeeper.markdown.archive_link import LINK_LINE
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.text import decode, encode, ended, line_end, split_lines, text_lines
from vaultkeeper.note.plan import Change, Edit, Plan, Transfer

_LINES_TRIED = 4


def at_the_end(note: str, late: str, line_start: str = "") -> Edit:
    """`line_start` is the unfinished line that the late text continues. If the note ends in it, it is replaced."""
    eol = line_end(note)
    rest_of_line, _, following = late.partition("\n")
    if line_start and not rest_of_line.strip():
        late = following
    elif line_start:
        late = decode(encode(line_start + late))  # they may meet in the middle of a character
        for unfinished in (line_start, line_start + eol):
            if f"\n{note}".endswith(f"\n{unfinished}"):
                return Edit(len(note) - len(unfinished), len(note), ended(late, eol))
    return Edit(len(note), len(note), ended(note, eol)[len(note) :] + ended(late, eol))


def late_text_plan(path: str, note: str, edit: Edit) -> Plan:
    return Plan((Change(path, note, (edit,)),), (Transfer(edit.text, None, path),))


def is_saved_again(note: str, saved: bytes, base_size: int) -> bool:
    """Whether the note starts with this saved version. Lines that merely repeat could be there by chance."""
    if not encode(note).startswith(saved):
        return False
    late = set(text_lines(decode(saved[base_size:])))
    return not late or not late <= set(text_lines(decode(saved[:base_size])))


def place_save(
    note: str, saved: str, elsewhere: Collection[str], base_size: int, is_base: Callable[[bytes], bool]
) -> list[Edit] | None:
    """Edits that bring the news of a whole saved version into the note; None if they have no sure place.

    The version that the saver started from is known only by its size and by `is_base`.
    """
    known = {*text_lines(note), *elsewhere}
    lines = split_lines(saved[body_start(saved) :])
    new = [n for n, line in enumerate(lines) if line.strip() and line.rstrip("\r\n") not in known]
    new = [n for n in new if not LINK_LINE.match(lines[n])]
    properties_known = set(text_lines(saved[: body_start(saved)])) <= known
    if not new:
        return [] if properties_known and len(encode(saved)) <= base_size else None
    for first in range(new[0], max(new[0] - _LINES_TRIED, -1), -1):
        above = saved[: body_start(saved)] + "".join(lines[:first])
        start = len(encode(above))
        end = start + len(encode(saved)) - base_size
        if end > start and is_base(encode(above) + encode(saved)[end:]):
            return _between(note, above, decode(encode(saved)[start:end]), decode(encode(saved)[end:]))
    if properties_known and len(new) == len(text_lines("".join(lines[new[0] :]))):
        return [at_the_end(note, "".join(lines[new[0] :]))]
    return None


def _between(note: str, above: str, inserted: str, below: str) -> list[Edit] | None:
    """Next to the neighbouring line that the note still has, once."""
    if not inserted.endswith("\n"):
        return None
    following, preceding = _through_first_text(below), _through_first_text(above[::-1])[::-1]
    if following.strip() and note.count("\n" + following) == 1:
        position = note.index("\n" + following) + 1
    elif preceding.strip() and note.count(preceding) == 1:
        position = note.index(preceding) + len(preceding)
    else:
        return None
    return [Edit(position, position, inserted)]


def _through_first_text(text: str) -> str:
    end = text.find("\n", len(text) - len(text.lstrip()))
    return text if end < 0 else text[: end + 1]
