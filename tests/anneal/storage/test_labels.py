import warnings

import pytest

import anneal


@pytest.mark.parametrize(
    "text",
    [
        "source,target\n1,2.0\n2,3.0\n3,1.0\n",
        "source;target\n1;2,0\n2;3,00\n3;1,0\n",
        "source,target\n1.000000e+00,2\n2.0,3\n3E+00,1\n",
    ],
)
def test_a_whole_number_is_one_vertex_however_it_is_written(read, text):
    result = anneal.solve(read(text, "coloring").problem, seed=0)
    assert (result.best_energy, sorted(result.solution)) == (3, ["1", "2", "3"])


def test_an_accent_is_the_same_however_it_is_composed(read):
    assert read("u,v\né,b\ne\u0301,c\n", "maxcut").problem.size == 3


@pytest.mark.parametrize(
    "twins",
    [
        ("b", "B"),
        ("007", "7"),
        ("A01", "A1"),
        ("1.1", "1.10"),
        ("2", "2.000"),
        ("2000", "2.000"),
        ("1003", "1\xa0003"),
        ("Zürich", "Zurich"),
        ("St. Gallen", "St  Gallen"),
        ("Bern", "Bern\u200b"),
    ],
)
def test_labels_that_look_alike_stay_apart_with_a_warning(read, twins):
    with pytest.warns(anneal.AnnealWarning, match="taken as two vertices"):
        assert read("u;v\n{};p\n{};q\n".format(*twins), "maxcut").problem.size == 4


def test_labels_that_plainly_differ_get_no_warning(read):
    text = "u;v\n1-11;11-1\nA;A-\n-1;1\nC;C++\n1.05;1.5\n2E1;20\n10;100\n"
    with warnings.catch_warnings(action="error"):
        assert read(text, "maxcut").problem.size == 14


def test_a_matrix_matches_rows_to_columns_across_spellings(read):
    with pytest.warns(anneal.AnnealWarning, match="row 'Bern' and the column 'BERN' .* place;"):
        problem = read(",3.0,1.0,BERN\n1,5,0,7\n3,0,5,9\nBern,9,7,0\n").problem
    assert problem.labels == ["1", "3", "Bern"]
    assert problem.leg_lengths([0, 1, 2]).tolist() == [5, 9, 7]


def test_spellings_in_given_colours(read, tmp_path):
    def colours(rows):
        (given := tmp_path / "given.csv").write_text("vertex,colour\n" + rows)
        return anneal.solve(read("u,v\n1,2\n2,3\n", "coloring", given=given).problem, seed=0)

    result = colours("1.0,5\n3,5.0\n")
    assert (result.best_energy, result.solution["1"], result.solution["3"]) == (2, 5, 5)
    with pytest.warns(anneal.AnnealWarning, match="'red' and 'Red' are taken as two colours"):
        colours("1,red\n3,Red\n")
    with pytest.raises(anneal.InputError, match="'1' and '1.0' are one vertex"):
        colours("1,red\n1.0,blue\n")


def test_ids_of_graphml_that_look_alike_get_a_warning(read):
    text = '<graphml><graph><node id="1"/><node id="1.0"/></graph></graphml>'
    with pytest.warns(anneal.AnnealWarning, match="'1' and '1.0' are taken as two vertices"):
        assert read(text, "maxcut", "twins.graphml").problem.size == 2


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("# 1,# 2\n# 2,a\na,b\n", ["# 1", "# 2", "a", "b"]),
        ("# 1,# 2\n# 2,# 3\n", ["# 1", "# 2", "# 3"]),
        ("a,#\n#,b\n% c,a\n", ["a", "#", "b", "% c"]),
        ("# my graph\na,b\nb,c\n", ["a", "b", "c"]),
        ('# my graph\na b\n"#" a\n', ["a", "b", "#"]),
        ("# my graph\n# from,to\na,b\nb,c\n", ["a", "b", "c"]),
        ("1,2\n# 7,8\n2,3\n", ["1", "2", "3"]),
        ("1 2\n# more\n2 3\n", ["1", "2", "3"]),
    ],
)
def test_a_line_is_a_comment_only_if_it_can_be_no_record(read, text, labels):
    assert read(text, "maxcut", columns="source=1,target=2").problem.labels == labels


def test_a_line_that_could_be_a_comment_or_a_record_is_refused(read):
    text = "name x y\na 0 0\n# 3 4\nc 1 1\n"
    with pytest.raises(anneal.InputError, match="line 3: .*put quotes round a label"):
        read(text, name="places.txt")
    assert read(text.replace("#", '"#"'), name="places.txt").problem.labels == ["a", "#", "c"]
