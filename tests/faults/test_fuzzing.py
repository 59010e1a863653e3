"""Random damage to each kind of input.

Only ferdata's own errors may escape and, where the format has a checksum, no other data.
"""

import gzip
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packing import tarred, write_tree, zipped

import ferdata
from ferdata import FerdataError, manifests, synthetic
from ferdata.archives import read_in_order, walk

TOKENS = [
    b"",
    b"\0",
    b"\xff" * 4,
    b"\n",
    b"\r",
    b'"',
    b",",
    b";",
    b" ",
    b"-",
    b"9" * 30,
    b"1e999",
    b"nan",
    b"null",
]
TOKENS += [b"[]", b"{}", b"-1", b"0", b"\xc3\xa9", b"\xc2\xb2", b"/", b"PK\x06\x07", b"true", b"."]
LAYOUTS = [
    ("fer2013", "csv"),
    ("fer2013", "contest"),
    ("ckplus", "peak-only"),
    ("rafdb", "official"),
]
LAYOUTS += [
    ("rafdb", "kaggle"),
    ("disfa", "official"),
    *(("affectnet", name) for name in ("8-labels", "2017", "plus")),
]
FILES = {"a/" * 60 + "1.jpg": b"one" * 50, "2.txt": b"two"}
ARCHIVES = [
    zipped(FILES),
    tarred(FILES)[:4096],
    gzip.compress(tarred(FILES), mtime=0),
    zipped({"a": zipped(FILES)}, 0),
]


@st.composite
def damaged(draw, data):
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, min(len(data), 150)) | st.integers(0, len(data)))
        new = draw(st.sampled_from(TOKENS) | st.binary(max_size=2))
        data = (
            data[:at]
            + new
            + data[at + draw(st.sampled_from([0, 1, len(new), len(new), 8, len(data)])) :]
        )
    return data


@given(st.sampled_from(ARCHIVES).flatmap(damaged))
def test_archives(tmp_path_factory, data):
    with suppress(FerdataError):
        list(
            read_in_order(
                walk([write_tree(tmp_path_factory.mktemp("archive"), {"a.bin": data})]).members,
                1 << 20,
            )
        )


@given(st.sampled_from([ARCHIVES[0], *ARCHIVES[2:]]).flatmap(damaged))
def test_a_zip_or_gzip_gives_an_error_or_the_same_data(tmp_path_factory, data):
    path = write_tree(tmp_path_factory.mktemp("archive"), {"a.zip": data}) / "a.zip"
    with suppress(FerdataError):
        listing = walk([path])
        members = [member for member in listing.members if member.archive.path]
        read = {member.name: content for member, content in read_in_order(members, 1 << 20)}
        # An archive that is no longer one at all is a file of no dataset.
        assert listing.problems or not members or read == FILES


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    @cache
    def files(dataset, layout):
        synthetic.download(
            dataset, folder := tmp_path_factory.mktemp("download"), layout=layout, size=3
        )
        every = {
            m.name.removeprefix(folder.as_posix() + "/"): data
            for m, data in read_in_order(walk([folder]).members, 1 << 26)
        }
        return {name: data for name, data in every.items() if dataset != "disfa" or "SN001" in name}

    return files


@pytest.mark.parametrize(("dataset", "layout"), LAYOUTS)
@given(st.data())
def test_the_files_of_a_download(unpacked, tmp_path_factory, dataset, layout, data):
    if dataset == "disfa":
        pytest.importorskip("av")
    files, kinds, folder = (
        unpacked(dataset, layout),
        defaultdict(list),
        tmp_path_factory.mktemp("fuzzed"),
    )
    for name in sorted(files):
        kinds[PurePosixPath(name).suffix].append(name)
    name = data.draw(st.sampled_from(sorted(kinds.values())).flatmap(st.sampled_from))
    write_tree(folder, {"a.zip": zipped(files | {name: data.draw(damaged(files[name]))}, 0)})
    with suppress(FerdataError):
        (path,) = ferdata.convert(
            folder / "a.zip", folder / "a.h5", size=data.draw(st.sampled_from([None, 8]))
        )
        ferdata.open(path).table  # noqa: B018


@pytest.fixture(scope="module")
def own_files(converted, tmp_path_factory):
    """Each kind of file that users write, and what reads it."""
    data, folder = converted("ckplus", "ck48"), tmp_path_factory.mktemp("own")
    folds = data[:24].folds(2)
    folds.save(folder / "a.csv")
    folds.save(folder / "a.json")
    predictions = {"id": data[:24].array("id"), "prediction": [folds.classes[0]] * 24}
    rows = "".join(f"{id_},{id_[:4]},{n % 3},0.{n}\n" for n, id_ in enumerate(predictions["id"]))

    def own_table(path):
        ferdata.folds(path, 2).save(path.with_name("out.csv"), force=True)

    def score(path):
        return ferdata.score(folds, path, resamples=2).format("latex")

    def groups(path):
        return repr(ferdata.score(folds, predictions, by="site", groups=path, resamples=2))

    return {
        "split.csv": ((folder / "a.csv").read_text(), lambda path: repr(data.load_split(path))),
        "split.json": ((folder / "a.json").read_text(), lambda path: repr(data.load_split(path))),
        "fold.csv": ("id,subject,fold,x\n" + rows, lambda path: repr(data.load_split(path))),
        "table.csv": ("id,subject,valence,arousal\n" + rows, own_table),
        "groups.csv": ("id,subject,site,x\n" + rows, groups),
        "scores.csv": (
            f"id,{','.join(folds.classes)}\n"
            + "".join(
                f"{id_},0.9{',0.5' * (len(folds.classes) - 1)}\n" for id_ in predictions["id"]
            ),
            score,
        ),
        "own.toml": (
            "[rows]"
            + (manifests.files.ROOT / "protocols/ckplus-10fold.toml")
            .read_text()
            .partition("[rows]")[2],
            lambda path: repr(data.split(path, allow_partial=True)),
        ),
    }


@pytest.mark.parametrize(
    "name",
    ["split.csv", "split.json", "fold.csv", "table.csv", "groups.csv", "scores.csv", "own.toml"],
)
@given(st.data())
def test_a_users_own_files(own_files, tmp_path_factory, name, data):
    (text, read), folder = own_files[name], tmp_path_factory.mktemp("fuzzed")
    with suppress(FerdataError):
        read(write_tree(folder, {name: data.draw(damaged(text.encode()))}) / name)


def test_the_undamaged_files_are_read(own_files, tmp_path):
    """Or the damage would reach no parser."""
    for name, (text, read) in own_files.items():
        read(write_tree(tmp_path, {name: text}) / name)
    assert (tmp_path / "out.csv").exists()
