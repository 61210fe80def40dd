"""Whole columns are written as their cells would be, one by one."""

from hypothesis import given, settings
from hypothesis import strategies as st

from docsort.data.write.cells import cell_text, cell_texts, json_line, json_lines

TEXTS = st.text(st.sampled_from('a%s{}, "\\\n\r\x00\x85\u2028\ud800é'), max_size=5)
NUMBERS = st.integers() | st.floats() | st.booleans()
OTHERS = TEXTS | NUMBERS | st.dates() | st.binary(max_size=3) | st.lists(NUMBERS, max_size=3)
COLUMN = st.one_of(
    st.lists(st.none() | cells, min_size=3, max_size=3)
    for cells in (TEXTS, st.floats(), NUMBERS, OTHERS)
)


@settings(max_examples=200)
@given(st.dictionaries(TEXTS, COLUMN, min_size=1, max_size=3))
def test_columns_are_written_as_their_cells_are(columns):
    rows = [{name: cells[row] for name, cells in columns.items()} for row in range(3)]
    assert json_lines(columns) == "".join(f"{json_line(row)}\n" for row in rows)
    for cells in columns.values():
        assert cell_texts(cells) == list(map(cell_text, cells))
