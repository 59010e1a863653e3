"""Saved splits, a user's own splits and protocols, and the commands."""

import csv
import json

import numpy as np
import pytest

import ferdata
from ferdata import FerdataError, manifests, synthetic
from ferdata.errors import PartialCopyError
from ferdata.manifests.in_words import protocol_fields

MINE = """
name = "=Mine"
dataset = "ckplus"
rows = { frames = "last-three" }
target = { type = "classes", classes = ["surprise", "happiness"] }
folds = { type = "subject position", k = 2 }
metric = { name = "mean_class_accuracy", averaging = "mean of folds" }
"""
LOSO = 'folds = { type = "leave one subject out" }\n'


@pytest.fixture
def write(tmp_path):
    def to(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return to


def assert_same(loaded, made):
    assert (loaded.classes, loaded.metric, loaded.comparable) == (
        made.classes,
        made.metric,
        made.comparable,
    )
    for one, other in zip(loaded, made, strict=True):
        for role in ("train", "val", "test"):
            for column in ("id", "target"):
                np.testing.assert_array_equal(
                    getattr(one, role).array(column), getattr(other, role).array(column)
                )


@pytest.mark.parametrize("suffix", ["csv", "json"])
@pytest.mark.parametrize(
    "name", [name for name in manifests.protocol_names() if manifests.protocol(name).dataset]
)
def test_every_protocol_loads_again(converted, tmp_path, name, suffix):
    dataset = manifests.protocol(name).dataset
    data = converted(dataset, "labels" if dataset == "disfa" else None)
    made = data.split(name, allow_partial=True)
    made.save(tmp_path / f"split.{suffix}")
    assert_same(data.load_split(tmp_path / f"split.{suffix}"), made)


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_other_splits_load_again(converted, tmp_path, write, suffix):
    data, rafdb, path = converted("ckplus"), converted("rafdb"), tmp_path / f"split.{suffix}"
    for made in (
        data.folds(3, repeats=2, val=0.3),
        data.folds(loso=True, protocol="ckplus-lucey2010-au", allow_partial=True),
        data[data.table.expression.isin(["fear", "surprise"])].folds(2),
        data.split(write("mine.toml", MINE)),
    ):
        made.save(path, force=True)
        assert_same(data.load_split(path), made)
    made = rafdb.split("cross-dataset", data, allow_partial=True, val=0.2)
    made.save(path, force=True)
    assert_same(data.load_split(path, rafdb), made)
    with pytest.raises(FerdataError, match="Give both"):
        data.load_split(path)


def test_a_json_split_binds_to_its_fingerprint(converted, tmp_path):
    converted("rafdb").split("rafdb-li2017", allow_partial=True).save(tmp_path / "split.json")
    synthetic.download("rafdb", tmp_path / "other", size=20, seed=1)
    (other,) = ferdata.convert(tmp_path / "other", tmp_path / "other.h5")
    with pytest.raises(FerdataError, match="fingerprint"):
        ferdata.open(other).load_split(tmp_path / "split.json")
    with pytest.raises(FerdataError, match="belongs to the protocol rafdb-li2017"):
        converted("rafdb").load_split(tmp_path / "split.json", protocol="rafdb-wang2020")


@pytest.mark.parametrize(
    ("header", "cells", "roles"),
    [
        ("ID;Split", ["Training", "dev", "TEST"], [[0, 1, 2]]),
        ("id;partition;split", ["train;train", "train;val", "train;test"], [[0, 1, 2]]),
        ("id;fold_10;fold_2", ["train;test", "test;", "val;train"], [[2, -1, 0], [0, 2, 1]]),
        ("id;fold", ["10", "2", ""], [[0, 2], [2, 0]]),
        ("id;fold", ["0", "0.0", "-1"], [[2, 2, 0]]),
    ],
)
def test_an_own_split(converted, write, header, cells, roles):
    data = converted("rafdb")
    path = write(
        "own.csv",
        "\n".join([header, *(f"{data[row]['id']};{cell}" for row, cell in enumerate(cells))]),
    )
    for protocol, metric in ((None, "accuracy"), ("rafdb-li2017", "mean_class_accuracy")):
        folds = data.load_split(path, protocol=protocol)
        assert [folds.roles[fold].tolist() for fold in range(len(folds))] == roles
        assert (folds.comparable, folds.metric.name) == (False, metric)
        test = folds[0].test
        assert [
            folds.classes[code] for code in test.array("target")
        ] == test.table.expression.tolist()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("own.csv", "id,split\nnobody,test", "not in the file: nobody"),
        ("own.csv", "id,split\ntest_0001,test\ntest_0001,train", "more than once: test_0001"),
        ("own.csv", "id,split\ntest_0001,test\ntest_0002,trian", "line 3: 'trian' is no role"),
        ("own.csv", "id,fold\ntest_0001,test\ntest_0002,trian", "line 3: 'trian' is no role"),
        ("own.csv", "id,fold,split\ntest_0001,0,test", "in one way"),
        ("own.csv", "id,label\ntest_0001,3", "in one way"),
        ("own.csv", "id,protocol,split\ntest_0001,lost,test", "'lost', which is unknown"),
        ("own.json", '{"split_version": 99}', "newer ferdata"),
        ("own.json", '{"columns": {"id": ["a"], "fold_0": []}}', "columns of one length"),
        ("own.json", '{"columns":', "not a valid split"),
    ],
)
def test_a_faulty_split(converted, write, name, text, message):
    with pytest.raises(FerdataError, match=message):
        converted("rafdb").load_split(write(name, text))


def test_an_own_protocol(converted, write):
    data = converted("ckplus")
    folds = data.split(write("mine.toml", MINE))
    peaks = [(data.table.expression == name).sum() for name in ("surprise", "happiness")]
    assert (folds.name, len(folds), folds.classes) == ("=Mine", 2, ("surprise", "happiness"))
    assert folds.balance().counts.sum(0).tolist() == [3 * count for count in peaks]
    assert dict(protocol_fields(folds.protocol))["metric"] == "mean_class_accuracy, mean of folds"
    with pytest.raises(PartialCopyError, match="5,000 published"):
        data.split(write("mine.toml", MINE + "expected = [{ samples = 5000 }]"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("folds = ", "not a valid manifest"),
        ('title = "no folds"', "missing required field `folds`"),
        (LOSO + "colour = 1", "unknown field `colour`"),
        (LOSO + 'name = "ckplus-10fold"', "another name"),
        (LOSO + 'name = "CKPlus-10fold"', "another name"),
        (LOSO + 'dataset = "disfa"', "holds ckplus"),
        (LOSO + 'target = { type = "classes", classes = ["joy"] }', "no class joy"),
        (
            LOSO + 'target = { type = "classes", classes = ["fear", "fear"] }',
            "fear is listed twice",
        ),
        (LOSO + 'target = { type = "AU presence", action_units = [3] }', "does not code AU 3"),
        (LOSO + 'target = { type = "AU intensity", action_units = [1, 1] }', "1 is listed twice"),
        (LOSO + "rows.first_frame_as_neutral = true", "needs frames"),
        (
            LOSO + 'rows = { frames = "peak", first_frame_as_neutral = true }',
            "must include neutral",
        ),
        (MINE + "expected = [{ classes.all = [1] }]", "each of the 2 classes"),
        ('folds = { type = "partitions", test = ["tset"] }', "tset"),
        (
            'folds = { type = "partitions", train = ["test"], test = ["test"] }',
            "test is listed twice",
        ),
        ('folds = { type = "subject groups", test = [["S1"], ["S1"]] }', "S1 is listed twice"),
        ('folds = { type = "subject groups", test = [["S1"]] }', "not here: S1"),
        ('folds = { type = "subject position", k = 500 }', "nothing to test"),
    ],
)
def test_a_faulty_protocol(converted, write, text, message):
    with pytest.raises(FerdataError, match=message):
        converted("ckplus").split(write("mine.toml", text))


def test_a_misspelt_protocol():
    with pytest.raises(FerdataError, match="Close: ckplus-10fold"):
        manifests.protocol("ckplus-10-fold")


def test_the_split_command(converted, cli, tmp_path):
    words = ["split", converted("rafdb").path, "--protocol", "rafdb-li2017", "-o", "split.csv"]
    assert "12,271 published" in cli(*words, fails=True).stderr
    assert not (tmp_path / "split.csv").exists()
    assert "Not comparable" in cli(*words, "--allow-partial").stdout
    assert "--force" in cli(*words, "--allow-partial", fails=True).stderr
    facts = json.loads(cli(*words, "--allow-partial", "--val", "0.2", "--force", "--json").stdout)
    rows = list(csv.DictReader((tmp_path / "split.csv").read_text().splitlines()))
    assert list(rows[0]) == ["id", "subject", "target", "protocol", "comparable", "fold_0"]
    assert {(row["protocol"], row["comparable"]) for row in rows} == {("rafdb-li2017", "false")}
    assert facts["folds"][0]["val"] == sum(row["fold_0"] == "val" for row in rows) > 0


def test_the_folds_command(converted, cli, tmp_path):
    data = converted("ckplus")
    facts = json.loads(
        cli("folds", data.path, "-k", 3, "--seed", 4, "-o", "folds.json", "--json").stdout
    )
    saved = json.loads((tmp_path / "folds.json").read_text())
    assert (saved["seed"], saved["fingerprint"]) == (4, data.metadata.fingerprint)
    assert facts["imbalance"] == data.folds(3, seed=4).balance().imbalance
    assert "either -k K or --loso" in cli("folds", data.path, "-o", "x.csv", fails=True).stderr
    assert "absent.csv" in cli("folds", "absent.csv", "--loso", "-o", "x.csv", fails=True).stderr
    assert ".csv or .json" in cli("folds", data.path, "--loso", "-o", "x.txt", fails=True).stderr


def test_the_folds_command_on_a_table(cli, write, tmp_path):
    write("own.csv", "who,mood\na,x\nb,y\n")
    words = ["folds", "own.csv", "--loso", "--subject", "who", "--target", "mood", "--force", "-o"]
    assert "imbalance is 1.0000" in cli(*words, "out.csv").stdout
    assert (tmp_path / "out.csv").read_text().splitlines()[1:] == [
        "0,a,x,,false,test,train",
        "1,b,y,,false,train,test",
    ]
    assert "never written" in cli(*words, "own.csv", fails=True).stderr


def test_the_protocols_command(cli):
    assert [
        each["name"] for each in json.loads(cli("protocols", "--json").stdout)
    ] == manifests.protocol_names()
    assert "981 samples, 118 subjects" in cli("protocols", "ckplus-10fold").stdout


@pytest.mark.parametrize(
    "cells", ["0 1 1 -1 NA", "0.0 1.0 01 -1.00 nan", "0,0 1,0 1 \N{MINUS SIGN}1 n/a"]
)
def test_a_fold_column_in_any_spelling(converted, tmp_path, cells):
    data, path = converted("rafdb"), tmp_path / "own.csv"
    rows = [f"{id_};{cell}\n" for id_, cell in zip(data.array("id"), cells.split(), strict=False)]
    path.write_text("id;fold\n" + "".join(rows), "utf-8")
    assert [(len(fold.train), len(fold.test)) for fold in data.load_split(path)] == [(3, 1), (2, 2)]
    path.write_text("id;fold\n" + "".join(rows) + f"{data[9]['id']};#DIV/0!\n", "utf-8")
    with pytest.raises(FerdataError, match="'#div/0!' is no fold"):
        data.load_split(path)


def test_a_split_that_went_through_r(converted, tmp_path):
    made = converted("ckplus").folds(3)
    made.save(path := tmp_path / "split.csv")
    path.write_text(path.read_text().replace(",,", ",NA,").replace("false", "FALSE"))
    assert_same(converted("ckplus").load_split(path), made)
