import itertools

import duckdb
import numpy as np
import pandas as pd
import pytest
from making import counts, spec_of

from hushtable.curator.own_rows import fetch_rows
from hushtable.rowsql.texts import MACROS, SPACES

ODD = ['"', "\\", "'", "é", "\U0001f600", "\uff21", "null", "[1]", "a\tb", "%", "\\u0041"]


def test_padding_goes_as_python_strips_it():
    letters = [*SPACES, "", "a", "!", "~", "é", "\x7f", "\x00", "\u200b", "\u180e", "\ufeff"]
    texts = ["".join(each) for each in itertools.product(letters, ["", "a b", " "], letters)]
    with duckdb.connect() as database:
        database.execute(MACROS)
        found = database.execute("SELECT without_padding(x) FROM unnest(?) AS t(x)", [texts]).fetchall()
    assert [each for (each,) in found] == [each.strip() for each in texts]


@pytest.mark.parametrize("more", [0, 300, 9000])
def test_short_and_long_lists_find_the_same_levels(more):
    labels = [*ODD, "Town", *(f"Town {n}" for n in range(more))]
    spec = spec_of("x = { values = ['a'] }")
    column = type(spec.columns["x"]).model_validate({"values": labels})
    spec = spec.model_copy(update={"columns": {"x": column}})
    rows = pd.DataFrame({"x": [*ODD, "Town", " TOWN\t", "town x", "", None]})
    assert counts(spec, rows) == dict.fromkeys(ODD, 1) | {"Town": 2, "(other)": 3}


def test_rows_keep_their_order_through_a_long_list():
    labels = [f"t{n}" for n in range(300)]
    codes = np.random.default_rng(0).integers(0, 301, 300_000)
    rows = pd.DataFrame({"x": np.array([*labels, "other"])[codes]})
    found = fetch_rows(spec_of(f"x = {{ values = {labels} }}"), rows, ()).values["x"]
    assert np.array_equal(np.minimum(found, 300), codes)


def test_many_columns_with_long_lists_are_read_together():
    names, labels = [f"c{n}" for n in range(12)], [f"t{n}" for n in range(30)]
    spec = spec_of("\n".join(f"{name} = {{ values = {labels} }}" for name in names))
    found = fetch_rows(spec, pd.DataFrame({name: ["t7", "T9"] for name in names}), ()).values
    assert [codes.tolist() for codes in found.values()] == [[7, 9]] * len(names)
