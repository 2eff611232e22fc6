import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from townsfolk.errors import InputError
from townsfolk.study.populationsim.expressions import Translator
from townsfolk.study.populationsim.tables import Table
from townsfolk.study.tables.files import ROW

CSV = "a,b,mode,flag\n1,0,car,True\n,2,bus,False\n3,NA,,True\n-7,2,car,False\n0,0,walk,False\n"


def translate(expression):
    table = Table("seed.csv", pl.read_csv(CSV.encode(), infer_schema=False).with_row_index(ROW))
    term = Translator("households", table.columns, table.term, "controls.csv, row 2").translate(expression)
    return table.frame.with_columns(result=term.number)["result"].to_numpy()


@pytest.mark.parametrize(
    ("expression", "in_pandas"),
    [
        ("households.a > 0", lambda h: h.a > 0),
        ("households.a != 1", lambda h: h.a != 1),
        ("~(households.a >= 1)", lambda h: ~(h.a >= 1)),
        ("(households.a > -np.inf) & (households.b < np.inf)", lambda h: (h.a > -np.inf) & (h.b < np.inf)),
        ("households.a.isna() | (households.b == 0)", lambda h: h.a.isna() | (h.b == 0)),
        ("~households.a.isin([1, -7])", lambda h: ~h.a.isin([1, -7])),
        ("households.a.isin([])", lambda h: h.a.isin([])),
        ("households['mode'] != 'car'", lambda h: h["mode"] != "car"),
        ("households['mode'].isin(('car', 'bus'))", lambda h: h["mode"].isin(("car", "bus"))),
        ("households.a.between(0, 1)", lambda h: h.a.between(0, 1)),
        ("households.a / households.b > 0", lambda h: h.a / h.b > 0),
        ("households.a // 2 + households.a % 2", lambda h: h.a // 2 + h.a % 2),
        ("households.a.fillna(9) * (households.b == 2)", lambda h: h.a.fillna(9) * (h.b == 2)),
        ("(households.a > 0) + (households.b == 0)", lambda h: (h.a > 0) + (h.b == 0)),
        ("households.flag & households.b.notna()", lambda h: h.flag & h.b.notna()),
        ("households.flag == True", lambda h: h.flag),
    ],
)
def test_means_what_it_means_in_pandas(expression, in_pandas):
    np.testing.assert_array_equal(
        translate(expression), in_pandas(pd.read_csv(io.StringIO(CSV))).astype(float)
    )


@pytest.mark.parametrize(
    ("expression", "named"),
    [
        ("len(households)", r"`len\(households\)` is not allowed"),
        ("households.a.apply(abs)", "apply.* is not allowed"),
        ("households.a.__class__", "__class__` is not allowed"),
        ("np.where(households.a > 0, 1, 0)", "np.where.* is not allowed"),
        ("households.a ** 2", "is not allowed"),
        ("households.aa == 1", "Did you mean 'a'"),
        ("persons.age > 1", "seed_table"),
        ("households.a == 1 & households.b == 2", "parentheses"),
        ("households.a == '1'", "mixes text with a number"),
        ("households.a >", "cannot be parsed"),
        ("-" * 5000 + "households.a", "cannot be parsed"),
    ],
    ids=lambda value: value[:30],
)
def test_anything_else_is_refused_by_name(expression, named):
    with pytest.raises(InputError, match=f"controls.csv, row 2: .*{named}"):
        translate(expression)
