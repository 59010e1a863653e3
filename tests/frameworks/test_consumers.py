"""Each export, read back by the tool that it is for."""

import dask.dataframe as dd
import datasets
import mlcroissant
import numpy as np
import pyarrow.parquet as pq
import pytest
import webdataset
from torchvision.datasets import ImageFolder

import ferdata
from ferdata.exporting import blocks, folders


@pytest.fixture
def fold(converted, monkeypatch):
    """Images of several types and sizes, with slashes and dots in their ids, in several shards."""
    monkeypatch.setattr(folders, "_SHARD_BYTES", 60_000)
    monkeypatch.setattr(blocks, "_BLOCK_ROWS", 10)
    return converted("affectnet", "2017").split("affectnet-8", allow_partial=True)[0]


def check(view, classes, records):
    """`records` holds the id, class name and Pillow image of each sample."""
    samples = {sample["id"]: sample for sample in view}
    for id_, name, image in records:
        sample = samples.pop(id_)
        assert name == classes[sample["target"]]
        assert (np.asarray(image.convert("RGB")) == sample["image"]).all()
    assert not samples


def test_torchvision(fold, tmp_path):
    from pathlib import Path
    from urllib.parse import unquote

    ferdata.export(fold, tmp_path / "out", "imagefolder")
    tree = ImageFolder(tmp_path / "out/test")
    records = [
        (unquote(Path(path).stem), tree.classes[code], tree[n][0])
        for n, (path, code) in enumerate(tree.samples)
    ]
    check(fold.test, fold.classes, records)


def test_webdataset(fold, tmp_path):
    ferdata.export(fold, tmp_path / "out", "webdataset")
    shards = sorted(map(str, tmp_path.glob("out/train-*.tar")))
    assert len(shards) > 1
    samples = (
        webdataset.WebDataset(shards, shardshuffle=False)
        .decode("pil")
        .to_tuple("json", "cls", "jpg;png")
    )
    check(
        fold.train,
        fold.classes,
        [(columns["id"], fold.classes[code], image) for columns, code, image in samples],
    )


def test_hugging_face(fold, tmp_path):
    ferdata.export(fold, tmp_path / "out", "parquet")
    train = datasets.load_dataset(str(tmp_path / "out"), cache_dir=tmp_path / "cache")["train"]
    check(
        fold.train,
        fold.classes,
        [(row["id"], train.features["target"].names[row["target"]], row["image"]) for row in train],
    )
    assert np.array_equal(train[0]["landmarks"], fold.train[0]["landmarks"])


def test_hugging_face_reads_one_file_with_missing_labels(converted, tmp_path):
    data = converted("ckplus")
    ferdata.export(data, tmp_path / "a.parquet", "parquet", size=8)
    loaded = datasets.Dataset.from_parquet(
        str(tmp_path / "a.parquet"), cache_dir=tmp_path / "cache"
    )
    assert list(loaded["expression"]) == data.array("expression").tolist()
    assert (
        pq.read_schema(tmp_path / "a.parquet").metadata[b"licence"].decode()
        == data.metadata.licence
    )


def test_dask(fold, tmp_path):
    ferdata.export(fold.train, tmp_path / "out", "parquet")
    frame = dd.read_parquet(tmp_path / "out")
    assert frame.npartitions > 1
    assert frame.compute()[["id", "target"]].to_numpy().tolist() == [
        [s["id"], s["target"]] for s in fold.train
    ]


def test_mlcroissant(fold, tmp_path):
    ferdata.export(fold.test, tmp_path / "out", "croissant")
    loaded = mlcroissant.Dataset(tmp_path / "out/croissant.json")
    assert loaded.metadata.license == [fold.test.metadata.licence]
    records = [
        (r["samples/id"].decode(), r["samples/target"].decode(), r["samples/image"])
        for r in loaded.records("samples")
    ]
    check(fold.test, fold.classes, records)
