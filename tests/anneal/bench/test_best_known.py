import pytest

import anneal
from anneal.bench.racing.best_known import read_best_known


def read(tmp_path, rows, problems):
    (tmp_path / "known.csv").write_text("file,value\n" + rows, "utf-8")
    return read_best_known(tmp_path / "known.csv", problems)


def test_names_match_as_people_write_them(tmp_path):
    rows = "tsp\\A.tsp,1\nb,2\nb.col,3\nmu\u0308nchen,4.5\nx/c.txt,5\ny/c.txt,6\nd,\n"
    problems = ["a.tsp", "b.col", "m\u00fcnchen.csv", "y/c.txt", "d", "e"]
    assert read(tmp_path, rows, problems) == dict(zip(problems, [1, 3, 4.5, 6], strict=False))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("x/a,1\ny/a,2\n", "line 3.*line 2"), ("a,nan\n", "line 2.*nan"), ("b,1\n", "none of these")],
)
def test_doubtful_tables_are_refused(tmp_path, rows, cause):
    with pytest.raises(anneal.InputError, match=cause):
        read(tmp_path, rows, ["a"])
