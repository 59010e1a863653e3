"""Seeds, subsets, other targets and the tables of a paper."""

from xml.etree import ElementTree

import numpy as np
import pytest

import ferdata
from ferdata import FerdataError


@pytest.fixture
def fold(converted):
    return converted("rafdb").split("rafdb-li2017", allow_partial=True)[0]


def guesses(view, wrong=0):
    """Right but for the first few."""
    target = view.labels()
    codes = (target.codes + (np.arange(len(view)) < wrong)) % len(target.classes)
    return {"id": list(view.array("id")), "prediction": [target.classes[code] for code in codes]}


def scored(split, predictions, **options):
    return ferdata.score(split, predictions, resamples=0, near_duplicates=False, **options)


def test_runs_become_a_mean_and_a_standard_deviation(fold, tmp_path):
    runs = [scored(fold, guesses(fold.test, wrong), name="é_1") for wrong in (1, 2, 3)]
    worse, count = scored(fold, guesses(fold.test, 9), name="worse"), len(fold.test)
    ferdata.results_table([*runs, worse], metrics="accuracy", out=tmp_path / "a.tex")
    text = (tmp_path / "a.tex").read_text("utf-8")
    assert rf"é\_1 (3 runs) & \textbf{{{1 - 2 / count:.4f} $\pm$ {1 / count:.4f}}}" in text
    assert (text.count(r"\textbf"), text.count(r"\midrule")) == (1, 1)
    with pytest.raises(FerdataError, match="given twice"):
        ferdata.results_table([worse, worse])


def test_a_table_by_class_ends_in_the_average(fold):
    score = scored(fold, guesses(fold.test, 3))
    header, row = ferdata.results_table(score, "csv", layout="labels").splitlines()
    assert header.split(",") == ["method", *fold.classes, "average"]
    *recalls, average = map(float, row.split(",")[1:])
    assert average == pytest.approx(np.mean(recalls), abs=1e-4) and average < 1


def test_one_class_list_serves_a_matrix_with_its_diagonal(converted):
    files, classes = [converted("rafdb"), converted("ckplus")], ["surprise", "happiness", "anger"]
    scores = []
    for trained in files:
        for tested in files:
            split = trained.split("cross-dataset", tested, classes=classes, allow_partial=True)
            assert list(split.classes) == classes
            right = guesses(split.data[split.roles.tested()[0]])
            scores.append(scored(split, right, name="oracle"))
    assert ferdata.results_table(scores, "csv", layout="matrix").splitlines() == [
        "method,tested on rafdb,tested on ckplus",
        '"oracle, trained on rafdb",1.0000,1.0000',
        '"oracle, trained on ckplus",1.0000,1.0000',
    ]
    with pytest.raises(FerdataError, match="no class contempt"):
        files[0].split("cross-dataset", files[1], classes=["contempt", "fear"], allow_partial=True)


def test_the_confusion_figure_has_row_percentages(fold, tmp_path):
    score = scored(fold, guesses(fold.test, 5))
    score.save_figure(tmp_path / "a.svg")
    texts = [each.text for each in ElementTree.parse(tmp_path / "a.svg").iter() if each.text]
    cells = np.reshape([float(text) for text in texts if text[0].isdigit()], (7, 7))
    recalls = [100 * each["recall"] for each in score.per_label.values()]
    assert cells.diagonal() == pytest.approx(recalls, abs=0.051)
    assert cells.sum(1) == pytest.approx(100, abs=0.3)


def test_one_table_is_scored_on_either_role(converted):
    (fold,) = converted("fer2013").split("fer2013-contest", allow_partial=True)
    val, test = guesses(fold.val, 2), guesses(fold.test)
    both = {column: val[column] + test[column] for column in val}
    on_val = scored(fold, both, role="val")
    assert on_val.metrics["accuracy"] == pytest.approx(1 - 2 / len(fold.val))
    assert (scored(fold, both).metrics["accuracy"], on_val.published) == (1, ())
    with pytest.raises(FerdataError, match="no prediction"):
        scored(fold, test, role="val")


@pytest.mark.parametrize("line", ["{}", "{}_aligned 3 1", "3/{}_aligned.jpg", "{}.JPG,x"])
def test_a_subset_is_listed_by_id_or_as_rans_lists_are(fold, tmp_path, line):
    ids = fold.test.array("id")[[0, 1, 5, 7, 7]]
    (path := tmp_path / "pose.txt").write_text("".join(f"{line.format(i)}\r\n\r\n" for i in ids))
    score = scored(fold, guesses(fold.test, 2), subset=path)
    assert (score.samples, score.metrics["accuracy"], score.published) == (4, 0.5, ())
    assert "pose" in score.title
    with pytest.raises(FerdataError, match="does not have: test_9999"):
        scored(fold, guesses(fold.test), subset=[*ids, "test_9999"])


@pytest.mark.parametrize("line", ["2_{}.png 8 1", "2/{}.jpg"])
def test_a_subset_of_ferplus_goes_by_its_image_names(converted, line):
    (fold,) = converted("fer2013").split("ferplus-majority", allow_partial=True)
    names = [name.removesuffix(".png") for name in fold.test.array("alias")[:4]]
    score = scored(fold, guesses(fold.test, 1), subset=map(line.format, names))
    assert (score.samples, score.metrics["accuracy"]) == (4, 0.75)


def test_a_subset_of_affectnet_goes_by_its_hashes(converted):
    (fold,) = converted("affectnet", "2017").split("affectnet-8", allow_partial=True)
    one, two, three = (i.rpartition("/")[2].partition(".")[0] for i in fold.test.array("id")[:3])
    lines = [f"val/1/{one}/", f"1/{two}.jpg", f"1/{three}/8.jpg"]
    assert scored(fold, guesses(fold.test, 3), subset=lines).metrics["accuracy"] == 0


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_noise_is_seeded_and_reaches_only_training_rows(fold, share):
    noisy = fold.with_label_noise(share, seed=1)
    codes = noisy.train.labels().codes
    assert np.mean(codes != fold.train.labels().codes) == pytest.approx(
        share, abs=0.4 * share * (1 - share)
    )
    assert np.array_equal(codes, fold.with_label_noise(share, seed=1).train.labels().codes)
    assert np.array_equal(next(iter(noisy.train.batches(999)))["target"], codes)
    score = scored(noisy, guesses(fold.test))
    assert (score.metrics["accuracy"], f"noise-{share:g}" in score.title) == (1, True)


def test_runs_with_other_noise_seeds_share_a_cell(fold):
    folds = [fold.with_label_noise(0.2, seed=seed) for seed in (0, 1)]
    assert "(2 runs)" in ferdata.results_table([scored(each, guesses(fold.test)) for each in folds])


def test_training_targets_are_replaced_by_id(fold):
    given, before = guesses(fold.train, 3), fold.train.labels().codes
    changed = fold.with_targets({"id": given["id"][::-1], "target": given["prediction"][::-1]})
    assert np.flatnonzero(changed.train.labels().codes != before).tolist() == [0, 1, 2]
    soft = fold.with_targets({"id": given["id"][:1]} | {name: [2] for name in fold.classes})
    assert soft.train.labels().values[0] == pytest.approx(1 / 7)
    assert scored(soft, guesses(fold.test)).metrics["accuracy"] == 1
    with pytest.raises(FerdataError, match="no training rows"):
        fold.with_targets({"id": list(fold.test.array("id")[:1]), "target": ["fear"]})
