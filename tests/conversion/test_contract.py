"""What every adapter owes, on every layout of its synthetic download."""

import shutil

import numpy as np
import pandas as pd
import pytest
from packing import zipped
from PIL import Image

import ferdata
from ferdata import manifests, synthetic
from ferdata.adapters import adapter_of
from ferdata.wording import natural

every_layout = pytest.mark.parametrize(
    ("dataset", "layout"),
    [(dataset, layout) for dataset, layouts in synthetic.LAYOUTS.items() for layout in layouts],
)
every_dataset = pytest.mark.parametrize("dataset", manifests.dataset_names())


def test_each_dataset_has_an_adapter_a_manifest_and_a_download():
    assert manifests.dataset_names() == sorted(synthetic.LAYOUTS)


@every_dataset
def test_the_manifest_describes_each_part_that_the_adapter_finds(dataset):
    releases = manifests.dataset(dataset).releases.values()
    assert {part for release in releases for part in release.parts} - {"export"} == set(
        adapter_of(manifests.dataset(dataset)).patterns
    )


@every_dataset
def test_the_published_counts_add_up(dataset):
    for release in manifests.dataset(dataset).releases:
        counts = manifests.dataset(dataset).counts(release)
        for column, numbers in counts.by.items():
            # CK+ labels the peaks of only some of its sequences.
            labelled = 327 if counts.samples == 10708 else counts.samples
            assert sum(numbers.values()) == labelled, column


@every_layout
def test_labels_geometry_and_pixels_are_the_right_ones(download, converted, dataset, layout):
    truths, data = download(dataset, layout)[1], converted(dataset, layout)
    assert list(data.table.id) == sorted(truths, key=natural)
    for sample, (_, row) in zip(data, data.table.iterrows(), strict=True):
        truth = truths[sample["id"]]
        for name in ("subject", "partition", "expression", "compound"):
            assert (None if pd.isna(row.get(name)) else row[name]) == getattr(truth, name)
        for name in ("valence", "arousal"):
            wanted = np.nan if getattr(truth, name) is None else getattr(truth, name)
            assert sample.get(name, np.nan) == pytest.approx(wanted, abs=1e-5, nan_ok=True)
        if truth.action_units is None:
            assert (np.asarray(sample.get("au_presence", -1)) == -1).all()
        else:
            levels = sample.get("au_intensity", [-1] * len(data.action_units))
            units = zip(data.action_units, sample["au_presence"], levels, strict=True)
            assert {unit: level for unit, on, level in units if on == 1} == truth.action_units
        if truth.landmarks is None:
            assert np.isnan(sample.get("landmarks", np.nan)).all()
        else:
            assert sample["landmarks"] == pytest.approx(truth.landmarks, abs=0.51)
        if truth.shape is None:
            assert "image" not in sample
        else:
            assert sample["image"].shape[:2] == truth.shape
            thumbnail = (
                Image.fromarray(sample["image"].squeeze())
                .convert("L")
                .resize((8, 8), Image.Resampling.BOX)
            )
            assert np.abs(np.asarray(thumbnail, int) - truth.thumbnail).max() <= 5


@every_layout
def test_the_file_says_what_it_is(converted, dataset, layout):
    data = converted(dataset, layout)
    about = data.metadata
    assert about.dataset == dataset
    assert about.completeness == (
        "partial" if manifests.dataset(dataset).releases[about.release].official else "repackaged"
    )
    assert about.licence.startswith(manifests.dataset(dataset).licence.text)
    assert about.citation
    assert ferdata.verify(data.path) == about.checksum
    assert ("subject" in data.columns) == (dataset in ("bp4d", "ckplus", "disfa", "jaffe", "kdef"))
    for column in data.files[0].columns.values():
        assert not column.path.startswith("labels/") or {"label_type", "origin"} <= set(
            column.attrs
        )


@every_layout
def test_identify_names_it(download, converted, dataset, layout):
    (found,) = ferdata.identify(download(dataset, layout)[0]).downloads
    assert (found.dataset, found.release, found.problems) == (
        dataset,
        converted(dataset, layout).metadata.release,
        [],
    )


@every_dataset
def test_the_same_input_gives_the_same_bytes_wherever_it_lies(copied, converted, tmp_path, dataset):
    (path,) = ferdata.convert(copied(dataset), tmp_path / "again.h5")
    assert path.read_bytes() == converted(dataset).path.read_bytes()


@every_dataset
def test_packing_and_resizing_keep_the_fingerprint_and_the_hashes(
    download, converted, tmp_path, dataset
):
    folder = download(dataset)[0]
    files = {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }
    (tmp_path / "holiday.docx").write_bytes(zipped(dict(sorted(files.items(), reverse=True))))
    (path,) = ferdata.convert(tmp_path / "holiday.docx", tmp_path / "out.h5", size=20)
    assert ferdata.open(path).metadata.fingerprint == converted(dataset).metadata.fingerprint
    assert ferdata.open(path).table.equals(converted(dataset).table)


@every_dataset
def test_a_second_copy_beside_the_first_changes_nothing(copied, converted, tmp_path, dataset):
    folder = copied(dataset)
    shutil.copytree(folder, tmp_path / "again")
    (path,) = ferdata.convert([folder, tmp_path / "again"], tmp_path / "out.h5")
    assert ferdata.open(path).table.equals(converted(dataset).table)


@every_dataset
def test_labels_alone_give_the_same_fingerprint(converted, dataset):
    labels = converted(dataset, labels_only=True)
    assert labels.storage == "none"
    assert labels.metadata.fingerprint == converted(dataset).metadata.fingerprint


@every_dataset
def test_any_cut_archive_is_an_error_that_leaves_no_file(copied, tmp_path, dataset):
    folder = copied(dataset)
    for path in [path for path in folder.iterdir() if path.is_file()]:
        whole = path.read_bytes()
        path.unlink()
        (folder / "renamed").write_bytes(whole[: len(whole) * 3 // 5])
        with pytest.raises(ferdata.FerdataError, match="cut short"):
            ferdata.convert(folder, tmp_path / "out/out.h5")
        assert not list(tmp_path.glob("out/*"))
        path.write_bytes(whole)
