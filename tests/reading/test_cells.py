import csv
import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ferdata.cells import from_cell, number_cells, write_csv

text = st.text("ab1.'=+-@\t\r\n\", é", max_size=5)


@given(
    st.lists(st.tuples(text, st.floats(width=32, allow_infinity=False)), min_size=1, max_size=5),
    text,
)
def test_cells_read_back_and_none_is_a_formula(rows, name):
    texts, numbers = [row[0] for row in rows], np.array([[row[1] for row in rows]], np.float32)
    write_csv(file := io.BytesIO(), [{name: texts, "number": number_cells(numbers)[0]}] * 2)
    header, *body = csv.reader(io.StringIO(file.getvalue().decode(), newline=""))
    assert [from_cell(row[0]) for row in (header, *body)] == [name, *texts, *texts]
    assert not any(row[0].startswith(("=", "@", "\t", "\r", "+a", "-a")) for row in (header, *body))
    np.testing.assert_array_equal(
        np.array([row[1] or "nan" for row in body], np.float32), np.tile(numbers[0], 2)
    )


def test_numbers_keep_their_short_spelling():
    values = np.random.default_rng(0).uniform(-300, 300, (1, 2000)).astype(np.float32)
    values[0, :1000] = values[0, :1000].round(2) / np.float32(10.0) ** (np.arange(1000) % 4)
    assert number_cells(values) == values.astype(str).astype(float).tolist()
