import json
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
from packing import image_file, noise, write_tree
from PIL import Image, ImageDraw, ImageOps

import ferdata
from ferdata import FerdataError

EDITS = {
    "recompressed": lambda image: image,
    "resized": lambda image: image.resize((60, 60)),
    "recoloured": lambda image: ImageOps.colorize(
        image.convert("L").point(lambda v: 255 * (v / 255) ** 0.7), "#210", "#fdb"
    ),
    "mirrored": ImageOps.mirror,
    "cropped": lambda image: image.crop((5, 2, 97, 94)),
    "cut": lambda image: image.crop((18, 3, 96, 81)),
    "turned": lambda image: image.rotate(9, Image.Resampling.BICUBIC),
    "written": lambda image: with_text(image.copy()),
}


def with_text(image):
    ImageDraw.Draw(image).text((20, 68), "stockphoto", "white")
    return image


def kinds(audit):
    return {finding.kind: finding.count for finding in audit.findings}


@pytest.fixture(scope="module")
def planted(converted, tmp_path_factory):
    """Faces of different people. Test has edited and exact copies of some training faces."""
    folder = tmp_path_factory.mktemp("planted")
    faces = [Image.fromarray(face) for face in converted("affectnet").array("image", size=100)]
    files = {
        f"{'train' if n < 100 else 'test'}/happy/face{n}.png": image_file(face)
        for n, face in enumerate(faces)
    }
    files |= {
        f"test/happy/{name}.jpg": image_file(edit(faces[n]), "JPEG", quality=50)
        for n, (name, edit) in enumerate(EDITS.items())
    }
    files |= {"test/sad/exact.png": files["train/happy/face9.png"]}
    files |= {
        f"train/sad/blank{level}.png": image_file(np.full((50, 50), level, np.uint8))
        for level in (0, 128)
    }
    return ferdata.open(
        ferdata.create(write_tree(folder / "in", files), folder / "a.h5", name="lab")
    )


def test_planted_copies_are_found_and_different_faces_are_not(planted, tmp_path):
    audit = ferdata.audit(planted)
    audit.save_duplicates(tmp_path / "table.csv")
    table = pd.read_csv(tmp_path / "table.csv")
    leaked = table[table.leaks].sort_values("similarity")
    assert (set(leaked.side), leaked.label.iloc[-1]) == ({"test"}, "sadness")
    assert leaked.closest_id.str.startswith("train/").all()
    assert list(leaked.similarity < 1) == [True] * len(EDITS) + [False]
    names = table.id.str.extract(r"(\w+)\.")[0]
    wanted = [{f"face{n}", name} for n, name in enumerate(EDITS)] + [{"face9", "exact"}]
    assert sorted(map(sorted, names.groupby(table.near_group).agg(set))) == sorted(
        map(sorted, wanted)
    )
    assert set(names[table.exact_group.notna()]) == {"face9", "exact"}
    assert kinds(audit) == {
        "exact leak": 1,
        "near leak": len(EDITS),
        "exact duplicates": 1,
        "near duplicates": 2 * len(EDITS),
        "label conflicts": 2,
        "blank images": 2,
    }


def test_the_variant_without_leaks_drops_only_leaked_test_rows_and_says_so(planted, tmp_path):
    (tmp_path / "mine.toml").write_text(
        'folds = { type = "partitions", train = ["train"], test = ["test"] }'
    )
    folds = planted.split(tmp_path / "mine.toml")
    clean = ferdata.audit(planted, folds).without_leaks()
    assert list(clean[0].train.table.id) == list(folds[0].train.table.id)
    assert list(clean[0].test.table.id) == [f"test/happy/face{n}.png" for n in range(100, 120)]
    clean.save(tmp_path / "split.csv")
    loaded = planted.load_split(tmp_path / "split.csv")
    assert (loaded.name, loaded.comparable) == ("mine-without-leaks", False)
    assert not ferdata.audit(planted, loaded).leaks


def test_folds_that_keep_duplicates_together(planted, converted, cli, tmp_path):
    cli("folds", planted.path, "-k", 4, "--by-duplicates", "--val", 0.3, "-o", "folds.csv")
    folds = planted.load_split(tmp_path / "folds.csv")
    assert folds.name == "4-fold-duplicates-together"
    assert sum(len(fold.test) for fold in folds) == len(planted)
    assert not ferdata.audit(planted, folds).leaks
    with pytest.raises(FerdataError, match="no subject ids"):
        ferdata.audit(converted("ckplus", "ck48")).folds(3)


def test_a_leak_is_a_non_zero_exit_on_request(planted, cli):
    assert json.loads(cli("audit", planted.path, "--json").stdout)["leaks"]
    assert cli("audit", planted.path, "--fail-on-leak", fails=True).returncode == 3


@pytest.mark.parametrize("dataset", ["ckplus", "disfa"])
def test_video_frames_are_not_duplicates_and_subject_folds_do_not_leak(converted, dataset):
    data = converted(dataset)
    assert set(kinds(ferdata.audit(data, data.folds(3)))) <= {"missing classes"}


@pytest.mark.parametrize(
    ("column", "found"),
    [
        ("frame", {"subject leak", "sequence leak"}),
        ("sequence", {"subject leak", "sequences held out, not subjects"}),
    ],
)
def test_a_users_split_that_shares_people(converted, tmp_path, column, found):
    data = converted("ckplus", labels_only=True)
    data.table[["id"]].assign(fold=pd.factorize(data.table[column])[0] % 2).to_csv(
        tmp_path / "mine.csv", index=False
    )
    audit = ferdata.audit(data, data.load_split(tmp_path / "mine.csv"))
    assert {finding.kind for finding in audit.findings if finding.leak} == found


def test_a_class_missing_from_a_fold(converted, tmp_path):
    data = converted("rafdb", labels_only=True)
    roles = np.where(
        (data.table.expression == "fear") | (data.table.partition == "test"), "test", "train"
    )
    data.table[["id"]].assign(split=roles).to_csv(tmp_path / "mine.csv", index=False)
    (finding,) = ferdata.audit(data, data.load_split(tmp_path / "mine.csv")).findings
    assert finding.message == "Classes missing from train: fear in fold 0"


def test_duplicates_across_files(planted, converted):
    audit = ferdata.audit([converted("affectnet", size=64)[:30], planted])
    (across,) = [finding for finding in audit.findings if finding.kind == "across files"]
    assert across.count == 30 + len(EDITS) + 1


def test_a_slow_drift_does_not_chain_into_one_group(tmp_path):
    keys = [
        np.asarray(Image.fromarray(noise(20, 20, seed=seed)).resize((64, 64)), float)
        for seed in range(8)
    ]
    steps = [
        keys[n // 10] * (1 - n % 10 / 10) + keys[n // 10 + 1] * (n % 10 / 10) for n in range(70)
    ]
    files = {
        f"train/happy/{n}.png": image_file(step.astype(np.uint8)) for n, step in enumerate(steps)
    }
    data = ferdata.open(
        ferdata.create(write_tree(tmp_path / "in", files), tmp_path / "a.h5", name="lab")
    )
    groups = ferdata.audit(data).duplicates.near
    assert (groups >= 0).mean() > 0.8
    assert np.bincount(groups[groups >= 0]).max() <= 10


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_tiny_file(converted, count):
    assert not ferdata.audit(converted("affectnet")[:count]).findings


def of_pictures(folder, name, train, test):
    table = {"label": ["happy"] * (len(train) + len(test))}
    table["partition"] = ["train"] * len(train) + ["test"] * len(test)
    path = ferdata.create(table, folder / f"{name}.h5", name=name, images=[*train, *test])
    return ferdata.open(path)


def pictures(seeds, side=64):
    return [Image.fromarray(noise(14, 14, seed=seed)).resize((side, side)) for seed in seeds]


def grainy(picture, seed):
    return np.asarray(picture) // 8 * 7 + noise(*picture.size[::-1], seed=seed) // 32


@pytest.mark.parametrize("cropped_side", ["train", "test"])
def test_every_leak_is_found_however_many_copies_each_side_has(tmp_path, cropped_side):
    whole = [grainy(each, n) for each in pictures(range(6)) for n in range(14)]
    cut = [grainy(each.crop((9, 2, 61, 54)), n) for each in pictures(range(6)) for n in range(14)]
    train, test = (cut, whole) if cropped_side == "train" else (whole, cut)
    data = of_pictures(tmp_path, "lab", train, [*test, *pictures(range(6, 40))])
    assert kinds(ferdata.audit(data))["near leak"] == len(test)
    views = [data[data.table.partition == side] for side in ("train", "test")]
    assert kinds(ferdata.audit(views))["near leak"] == len(test)


def test_a_search_in_cells_finds_the_copies_that_cross_no_partition(tmp_path, monkeypatch):
    monkeypatch.setattr("ferdata.auditing.search._EFFORT", 100)
    copies = [each.crop((3, 6, 60, 63)) for each in pictures(range(50))]
    audit = ferdata.audit(of_pictures(tmp_path, "lab", [*pictures(range(600)), *copies], []))
    assert 90 <= kinds(audit)["near duplicates"] <= 100


def test_a_files_findings_do_not_depend_on_the_files_beside_it(planted, converted):
    beside = ferdata.audit([converted("affectnet", size=64), planted])
    own = [finding for finding in beside.findings if finding.dataset == "lab"]
    assert own == ferdata.audit(planted).findings


def test_copies_in_another_file_are_a_leak_at_any_size_and_in_either_order(tmp_path):
    one = of_pictures(tmp_path, "one", pictures(range(20)), [])
    cut = [each.crop((30, 10, 190, 170)) for each in pictures(range(15, 30), side=200)]
    other = of_pictures(tmp_path, "other", cut, [])
    for files in [one, other], [other, one]:
        audit = ferdata.audit(files)
        assert (kinds(audit), audit.leaks) == ({"across files": 5}, True)
        assert "share images" in audit.verdict


def test_nothing_checked_is_never_no_leak(converted, cli):
    for data in converted("rafdb", labels_only=True), converted("jaffe"):
        done = cli("audit", data.path, "--fail-on-leak", fails=True)
        assert (done.returncode, "Nothing was checked" in done.stdout) == (3, True)
    data = converted("jaffe")
    assert ferdata.audit(data, data.folds(3)).verdict == (
        "No leak was found. Checked: subjects, exact copies, near copies. Counts of near copies "
        "are a lower bound."
    )


def test_a_score_shows_no_leaks_column_where_none_was_sought(converted):
    folds = converted("rafdb", labels_only=True).split("rafdb-li2017", allow_partial=True)
    table = folds[0].test.table
    said = repr(ferdata.score(folds, table.assign(prediction=table.target), resamples=0))
    assert "Leaks were not sought" in said
    assert "without leaks" not in said


def test_a_validation_set_can_keep_near_copies_together(tmp_path, cli):
    copies = [grainy(each, n) for each in pictures(range(30)) for n in range(2)]
    data = of_pictures(tmp_path, "lab", copies, pictures([99]))
    (tmp_path / "own.toml").write_text(
        'folds = { type = "partitions", train = ["train"], test = ["test"] }'
    )
    for options, leaks in ([], True), (["--by-duplicates", "--force"], False):
        cli("split", data.path, "--protocol", "own.toml", "--val", 0.3, *options, "-o", "a.csv")
        assert ferdata.audit(data, tmp_path / "a.csv").leaks == leaks


def test_a_search_is_done_once_and_is_never_stale(tmp_path, monkeypatch):
    from ferdata.auditing.search import Search

    searches, complete = [], Search.complete
    monkeypatch.setattr(Search, "complete", lambda self: searches.append(complete(self)))
    monkeypatch.setenv("FERDATA_CACHE", str(cache := tmp_path / "cache"))
    data = of_pictures(tmp_path, "lab", pictures(range(9)), pictures([9]))
    assert not ferdata.audit(data).leaks
    ferdata.report(data, tmp_path / "page.html")
    (entry,) = cache.rglob("*.npz")
    assert (len(searches), entry.stat().st_size < 1000) == (1, True)

    entry.write_bytes(entry.read_bytes()[:-30])
    assert (ferdata.audit(data).leaks, len(searches)) == (False, 2)
    data.close()
    with h5py.File(tmp_path / "lab.h5", "r+") as file:
        file["images"][9] = file["images"][0]
    assert ferdata.audit(tmp_path / "lab.h5").leaks

    shutil.rmtree(cache)
    cache.write_text("no folder can be made here")
    assert ferdata.audit(tmp_path / "lab.h5").leaks
