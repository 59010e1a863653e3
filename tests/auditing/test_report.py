import html
import re
import shutil

import h5py
import pytest

import ferdata
from ferdata import FerdataError


def test_the_demos_page_is_self_contained_and_says_that_it_holds_faces(demo):
    page = (demo[0] / "report.html").read_text("utf-8")
    assert page.index("copy of licensed data") < page.index("<img")
    assert {address[:5] for address in re.findall(r'(?:src|href)="([^#"][^"]*)', page)} == {"data:"}
    for words in (
        "Valence and arousal",
        "Fold balance",
        "FACS coder",
        "Jeffrey Cohn",
        "near, ",
        "exact",
        "Gender",
    ):
        assert words in page
    assert len(page) < 5e6


def test_a_page_without_images_holds_no_face_point_or_sample(converted, cli, tmp_path):
    cli("report", converted("affectnet", "2017").path, "-o", "page.html", "--no-images")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert not re.search("<img|<figure|base64|licensed data", page)
    assert converted("affectnet", "2017")[0]["id"] not in page
    assert "the released image file is empty" in page


def test_the_gallery_is_a_sample_in_which_every_class_shows(converted, tmp_path, monkeypatch):
    monkeypatch.setattr("ferdata.reporting.page._GALLERY", 12)
    ferdata.report(converted("affectnet"), tmp_path / "page.html")
    classes = re.findall('data-class="([^"]*)', (tmp_path / "page.html").read_text("utf-8"))
    assert (len(classes), len(set(classes))) == (12, 8)


def test_text_from_a_file_stays_text(converted, tmp_path):
    path = shutil.copy(converted("ckplus", "ck48").path, tmp_path / "<b>.h5")
    with h5py.File(path, "r+") as file:
        file.attrs["licence"] = "<script>alert(1)</script>"
        file["samples/id"][0] = b'"><u>'
        file["samples/subject"][0] = b'"><u'
    ferdata.report(ferdata.open(path), tmp_path / "page.html")
    for page in ((tmp_path / "page.html").read_text("utf-8"), ferdata.open(path)._repr_html_()):
        assert "&lt;script&gt;alert" in page
        assert not re.search("<script>alert|<u", page)
    with pytest.raises(FerdataError, match="never written"):
        ferdata.report(ferdata.open(path), path, force=True)


def test_a_notebook_shows_a_few_faces(converted):
    assert converted("ckplus")._repr_html_().count("<img") == 8
    assert "labels only" in converted("disfa", "labels")._repr_html_()


def page_of(tmp_path, *given, **options):
    ferdata.report(given[0], tmp_path / "page.html", *given[1:], force=True, **options)
    return html.unescape((tmp_path / "page.html").read_text("utf-8"))


def test_a_page_to_share_names_no_sample_subject_or_path(converted, tmp_path):
    files = [converted("ckplus"), converted("ckplus", "ck48"), converted("kdef")]
    page = page_of(tmp_path, files, images=False).replace(files[0].metadata.licence, "")
    assert not re.search(r"S\d{3}|F\d\d|\.h5|pytest", page)
    one_out = page_of(tmp_path, files[0].folds(loso=True), images=False)
    assert 'class="heat"' not in one_out
    assert "in fold" not in one_out
    assert 'class="bars"' not in page_of(tmp_path, files[2][:14], images=False)


def test_the_totals_and_the_verdict_are_the_audits_with_pairs_of_each_file(converted, tmp_path):
    files = [converted("fer2013"), converted("fer2013", "folders")]
    page, audit = page_of(tmp_path, files), ferdata.audit(files)
    assert audit.verdict in page
    for name in "fer2013 #1", "fer2013 #2":
        (card,) = re.findall(rf"totals\"><h3>{name}<.*?</div>", page, re.DOTALL)
        messages = [each.message for each in audit.findings if each.dataset == name]
        assert messages
        assert all(message in card for message in messages)
        assert re.search(rf"<h3>(exact|near, [\d.]+)<small>{name}<", page)


def test_the_captions_are_the_splits(converted, tmp_path):
    (fold, *_) = converted("ckplus").split("ckplus-10fold-neutral", allow_partial=True)
    captions = re.findall(r"<b>([^<]*)</b> (\w*)<small>(S\w+)", page_of(tmp_path, fold))
    wanted = {
        (row.target, role, row.id)
        for role in ("train", "test")
        for row in getattr(fold, role).table.itertuples()
    }
    assert {each for each in captions if each[1]} == wanted
