import hashlib
import json
import re

import ferdata
from ferdata import manifests, synthetic


def test_the_report_names_no_sample_subject_or_path(converted, cli):
    files = [
        converted("affectnet", "2017"),
        converted("ckplus"),
        converted("fer2013"),
        converted("disfa", "labels"),
    ]
    text = cli("check", *(data.path for data in files), "--json").stdout
    assert [each["dataset"] for each in json.loads(text)] == [
        "affectnet",
        "ckplus",
        "fer2013",
        "disfa",
    ]
    assert not re.search(r"SN?\d{3}|row_|\.jpg|\.h5|[/\\]", text)


def test_every_known_fact_is_measured(converted):
    for dataset in manifests.dataset_names():
        layouts = {"affectnet": ["plus"], "fer2013": ["csv", "folders"], "disfa": ["labels"]}
        for layout in layouts.get(dataset, synthetic.LAYOUTS[dataset][:1]):
            result = ferdata.check(converted(dataset, layout))
            known = manifests.dataset(dataset).releases[result.release].known
            assert set(known) <= set(result.differences)
            assert all(
                len(result.measures[k]) == len(v)
                for k, v in known.items()
                if not isinstance(v, int)
            )


def test_a_known_hash_is_confirmed(converted, monkeypatch):
    data = converted("disfa", "labels")
    digest = hashlib.sha256(bytes(data.array("au_intensity").ravel().tolist())).hexdigest()
    monkeypatch.setitem(
        manifests.dataset("disfa").releases["official"].known, "sha256 of au_intensity", digest
    )
    assert ferdata.check(data).confirmed == ["sha256 of au_intensity"]
