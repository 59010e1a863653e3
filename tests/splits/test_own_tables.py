"""Subject tables as people and spreadsheets save them."""

import csv

import numpy as np
import pytest

import ferdata
from ferdata import FerdataError, splits

PLAIN = "id,subject,class label\na,S1,happy\nb,S1,sad\nc,S2,happy\n"


@pytest.fixture
def read(tmp_path):
    def table(text, *targets, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        store, target = splits.read_own_table(tmp_path / "table.csv", None, targets)
        return store.columns, target

    return table


@pytest.fixture
def saved(read, tmp_path):
    def rows(text):
        read(text)
        ferdata.folds(tmp_path / "table.csv", loso=True).save(tmp_path / "out.csv", force=True)
        return list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))

    return rows


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        "sep=;\n" + PLAIN.replace(",", ";"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", " , "),
        "My study, 2020\n\n" + PLAIN + ",,\n\n",
        PLAIN.replace("\n", ",,\n"),
        PLAIN.replace("id,subject,class label", '"ID","Subject ID","Class Label"'),
        PLAIN.replace("c,S2", "id,subject,class label\nc,S2"),
        PLAIN.replace("b,S1", "b,s1\N{NO-BREAK SPACE}"),
        PLAIN.replace("S2,happy", "S2,happy."),
    ],
)
def test_forms_of_one_table(read, text):
    table, target = read(text, "class label")
    assert table["id"].array().tolist() == ["a", "b", "c"]
    assert table["subject"].array().tolist() == ["S1", "S1", "S2"]
    assert (target.classes, target.values.tolist()) == (("happy", "sad"), [0, 1, 0])


def test_one_person_is_not_two_for_being_spelt_as_a_number(read):
    table, _ = read('subject\n7\n007\n7.0\n70\n"7,000"\n')
    assert len(set(table["subject"].values)) == 3
    assert len(set(table["subject"].values[:3])) == 1


@pytest.mark.parametrize(
    ("text", "kind", "values"),
    [
        (
            "subject;valence\na;0,5\nb;\N{MINUS SIGN}0,125\nc;n/a",
            "continuous",
            [[0.5], [-0.125], [np.nan]],
        ),
        ("subject,valence\na,\uff0d\uff10\uff0e\uff15\nb,1E-1", "continuous", [[-0.5], [0.1]]),
        ("subject,valence,arousal\na,-1,9\nb,1,5", "continuous", [[-1, 9], [1, 5]]),
        ("subject,AU01,au_12\na,0,1\nb,9,", "AU presence", [[0, 1], [-1, -1]]),
        ("subject,AU1,AU2\na,0,5\nb,3.0,1", "AU intensity", [[0, 5], [3, 1]]),
        ("subject,label\na,10\nb,2.0\nc,", "class", [1, 0, -1]),
        ("subject,label\na,1\nb,2\nc,other", "class", [0, 1, 2]),
        ("label,subject\naverage,a\ngood,b\naverage,c", "class", [0, 1, 0]),
        ("subject,notes\na,x", "none", [[]]),
    ],
)
def test_targets(read, text, kind, values):
    _, target = read(text)
    assert target.kind == kind
    np.testing.assert_array_equal(target.values, values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN + "d,,sad\n", "line 5: the subject is missing"),
        (PLAIN + "Total,203,\n", "line 5: this is a row of totals"),
        (PLAIN + "d,S3,sad,very\n", "line 5: 4 cells for 3 columns"),
        (PLAIN.replace("S1,sad", 'S1,"sad'), "line 3: a quote is opened and never closed"),
        (
            "subject,valence\na,0.5\nb,about 0.2",
            "line 3: 'about 0.2' stands where a number belongs",
        ),
        ("subject,target\na,0.5\nb,0.7\nc,#DIV/0!", "line 4: '#DIV/0!' stands where"),
        (
            "subject;target\na;999\nb;1,234",
            "line 3: the comma in '1,234' may mark decimals or thousands",
        ),
        ("subject,label,emotion\na,1,2", "Choose one with --target"),
        ("subject,participant\na,1", "Choose one with --subject"),
        ("subject,label,Label\na,1,2", "two columns named label"),
        ("who,label\na,1", "--subject"),
        ("subject,label\n", "no rows"),
        ("PK\x03\x04", "workbook"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(FerdataError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named_and_not_guessed(read, encoding):
    with pytest.raises(FerdataError, match="Save it as UTF-8"):
        read("subject\nJosé\n", encoding=encoding)


def test_a_continuous_column_named_target_is_saved(saved):
    assert [row["target"] for row in saved("subject,target\na,-0.5\nb,\nc,0.25")] == [
        "-0.5",
        "",
        "0.25",
    ]


def test_formulas_stay_text(saved):
    first, second = saved("id,subject,label\n=1+1,@a,+x\n-3,b,-y")
    assert [first["id"], first["subject"], first["target"], second["id"]] == [
        "'=1+1",
        "'@a",
        "'+x",
        "-3",
    ]
