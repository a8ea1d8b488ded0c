import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaultkeeper.features.activity.scan import lines_backward, lines_forward, parse_row


@settings(deadline=None)
@given(st.lists(st.sampled_from([0, 1, 7, 65_534, 65_535, 65_536, 65_537, 140_000]), max_size=6))
def test_reading_backward_gives_every_line_wherever_the_blocks_fall(lengths):
    lines = [bytes([65 + n]) * length for n, length in enumerate(lengths)]
    data = b"read\n" + b"\n".join(lines)
    found = lines_backward(io.BytesIO(data), 5, len(data))
    assert [line for line in found if line] == [line for line in reversed(lines) if line]


@pytest.mark.parametrize("filler", ["A", 'é"\\\n x', "\\"])
@pytest.mark.parametrize("shift", range(7))
def test_a_huge_line_is_abridged_and_keeps_its_other_fields(filler, shift):
    row = {"before": "b" * shift, "image": filler * (2_000_000 // len(filler)) + "x", "after": "a" * shift}
    data = f'{json.dumps(row)}\n{{"next": 1}}\n'.encode()
    backward = [line for line in lines_backward(io.BytesIO(data), 0, len(data)) if line]
    for huge, following in (backward[::-1], lines_forward(io.BytesIO(data))):
        assert len(huge) < 1_100_000
        assert parse_row(huge) | {"image": ""} == row | {"image": ""}
        assert parse_row(following) == {"next": 1}


@pytest.mark.parametrize("line", [b"", b"[1]", b'{"a": ', b"\xff\x00", pytest.param(b'{"a":' * 100_000, id="deep")])
def test_what_is_no_object_is_no_row(line):
    assert parse_row(line) is None
