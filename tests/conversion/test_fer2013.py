import gzip
import hashlib
import http.server
import threading
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from packing import convert, image_file, noise, write_tree

import ferdata
from ferdata import FerdataError, manifests
from ferdata.adapters import fer2013_csv
from ferdata.adapters.pixel_text import fault, parse_pixels

PIXELS = noise(6, 2304)
CODES = [0, 3, 6, 5, 1, 2]
USAGES = ["Training"] * 4 + ["PublicTest", "PrivateTest"]
ROWS = [(str(c), " ".join(map(str, p)), u) for c, p, u in zip(CODES, PIXELS, USAGES, strict=True)]
CSV = "".join(f"{','.join(row)}\n" for row in [("emotion", "pixels", "Usage"), *ROWS])


word = st.one_of(
    st.integers(0, 255).map(str),
    st.integers(0, 2600).map(str),
    st.text("0123456789 -.,\t:/", max_size=5),
)


@given(
    st.lists(
        st.lists(word, min_size=2, max_size=4).map(" ".join).map(str.encode), min_size=1, max_size=3
    )
)
def test_the_block_parser_agrees_with_a_plain_one(rows):
    for some in (rows, *([row] for row in rows)):
        parsed = parse_pixels(some, 3)
        if any(fault(row, 3) for row in some):
            assert parsed is None
        else:
            assert parsed.tolist() == [[int(word) for word in row.split()] for row in some]


def test_the_block_parser_on_every_number():
    for text in (f"{number:0{width}}" for number in range(1300) for width in range(1, 5)):
        parsed = parse_pixels([f"255 {text} 99".encode()], 3)
        assert (parsed if parsed is None else parsed[0, 1]) == (
            int(text) if len(text) < 4 and int(text) < 256 else None
        )


FORMS = {
    "CRLF": CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r"),
    "no last newline": CSV[:-1],
    "BOM": "\ufeff" + CSV,
    "semicolons": CSV.replace(",", ";"),
    "tabs": CSV.replace(",", "\t"),
    "capitals": CSV.upper(),
    "title and empty rows": "FER 2013,,\n\n" + CSV.replace("\n", "\n,,\n\n"),
    "quotes": "".join(
        ",".join(f'"{cell}"' for cell in line.split(",")) + "\n" for line in CSV.splitlines()
    ),
    "an index from pandas": "".join(
        f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(CSV.splitlines())
    ),
    "icml": "emotion, Usage, pixels\n" + "".join(f"{c},{u},{p}\n" for c, p, u in ROWS),
    "gzip": gzip.compress(CSV.encode()),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("block", [1000, len(CSV.splitlines()[1]) + 23, 1 << 21])
def test_every_form_of_the_csv(tmp_path, monkeypatch, form, block):
    monkeypatch.setattr(fer2013_csv, "_BLOCK_BYTES", block)
    data = convert(tmp_path, {"data": FORMS[form]})
    assert np.array_equal(data.array("image").reshape(6, -1), PIXELS)
    assert list(data.table.expression) == [
        "anger",
        "happiness",
        "neutral",
        "surprise",
        "disgust",
        "fear",
    ]
    assert list(data.table.partition) == ["train"] * 4 + ["val", "test"]
    assert list(data.table.native_code) == CODES


def test_train_csv_is_the_training_partition(tmp_path):
    data = convert(
        tmp_path, {"train.csv": "emotion,pixels\n" + "".join(f'{c},"{p}"\n' for c, p, _ in ROWS)}
    )
    assert set(data.table.partition) == {"train"}


BAD = {
    "cut in the pixels": (CSV[:-500], "line 7, is cut short"),
    "cut in the usage": (CSV[:-4], "line 7, is cut short"),
    "a level over 255": (
        CSV.replace(ROWS[2][1], "256 " + ROWS[2][1].partition(" ")[2]),
        r"line 4.*'256'",
    ),
    "an unknown code": (CSV.replace("\n3,", "\n9,"), "line 3"),
    "eight codes": (CSV.replace("\n3,", "\n7,"), "eight class numbers"),
    "no labels": ("pixels\n" + "".join(f"{p}\n" for _, p, _ in ROWS), "unlabelled test.csv"),
    "a web page": ("<html><body>Sign in", "web page"),
    "an LFS pointer": ("version https://git-lfs.github.com/spec/v1\n", "LFS"),
    "UTF-16": (CSV.encode("utf-16"), "UTF-16"),
    "an endless line": (CSV + "1 " * 600_000, "limit"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_names_its_cause_and_leaves_no_file(tmp_path, case):
    with pytest.raises(FerdataError, match=BAD[case][1]):
        convert(tmp_path, {"fer2013.csv": BAD[case][0]})
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_the_checksum_is_compared_with_the_published_one(tmp_path, monkeypatch):
    assert "differs from the published" in convert(tmp_path, {"a.csv": CSV}).metadata.notes[0]
    digest = "sha256:" + hashlib.sha256(CSV.encode()).hexdigest()
    monkeypatch.setitem(manifests.dataset("fer2013").checksums, "fer2013.csv", digest)
    assert "is the published one" in convert(tmp_path, {"a.csv": CSV}, force=True).metadata.notes[0]


def test_a_copy_with_the_published_counts_is_complete(tmp_path, monkeypatch):
    counts = manifests.Counts(samples=6, by={"partition": {"train": 4, "val": 1, "test": 1}})
    monkeypatch.setattr(manifests.dataset("fer2013").releases["csv"], "counts", counts)
    assert convert(tmp_path, {"a.csv": CSV}).metadata.completeness == "complete"
    assert (
        convert(
            tmp_path, {"a.csv": CSV.replace("Public", "Private")}, force=True
        ).metadata.completeness
        == "partial"
    )


def test_renamed_class_folders_keep_their_own_partitions(tmp_path):
    names = ["train/disgusted/im0.png", "test/surprised/im0.png"]
    data = convert(tmp_path, dict.fromkeys(names, image_file(noise(48, 48))), dataset="fer2013")
    assert data.table[["partition", "expression"]].to_numpy().tolist() == [
        ["test", "surprise"],
        ["train", "disgust"],
    ]
    assert (data.metadata.release, data.metadata.completeness) == ("other-folders", "repackaged")


HEADER = (
    "Usage,Image name,neutral,happiness,surprise,sadness,anger,disgust,fear,contempt,unknown,NF\n"
)
NAMES = ["a.png", "", "b.png", "a.png", "c.png", "c.png"]
VOTES = [[n, 10 - n] + [0] * 8 for n in (1, 2, 3, 1, 5, 9)]


def votes_csv(usages=USAGES, votes=VOTES, names=NAMES):
    return HEADER + "".join(
        f"{u},{n},{','.join(map(str, v))}\n" for u, n, v in zip(usages, names, votes, strict=True)
    )


def test_votes_join_by_row_and_the_trainers_by_name(tmp_path):
    trainer = "".join(
        f'{name}.png,"(0, 0, 48, 48)",{n},{10 - n},0,0,0,0,0,0,0,0\n'
        for name, n in [("b", 4), ("a", 1), ("c", 5)]
    )
    data = convert(
        tmp_path,
        {
            "fer2013.csv": CSV.replace("Private", "Public"),
            "fer2013new.csv": votes_csv([*USAGES[:5], "PublicTest"]),
            "x/label.csv": trainer,
        },
    )
    assert data.array("votes").tolist() == VOTES
    # Of two rows with one name, the later takes equal votes, and the earlier its own.
    assert data.array("trainer_votes")[:, 0].tolist() == [-1, -1, 4, 1, 5, -1]
    assert "MIT" in data.metadata.licence
    assert "Barsoum" in data.metadata.citation
    with pytest.raises(FerdataError, match=r"label\.csv for the partition test is missing"):
        convert(tmp_path, {"fer2013.csv": CSV, "fer2013new.csv": votes_csv()}, force=True)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            {"fer2013.csv": CSV, "v.csv": votes_csv(USAGES[1:], VOTES[1:], NAMES[1:])},
            "5 rows, and the pixels have 6",
        ),
        ({"fer2013.csv": CSV, "v.csv": votes_csv(USAGES[::-1])}, "different partitions"),
        (
            {"train/fear/Training_1.jpg": image_file(noise(48, 48), "JPEG"), "v.csv": votes_csv()},
            "lost the row order",
        ),
        ({"fer2013new.csv": votes_csv()}, "only be added"),
    ],
)
def test_votes_that_cannot_be_joined(tmp_path, files, cause):
    with pytest.raises(FerdataError, match=cause):
        convert(tmp_path, files)


def test_rows_shuffled_within_a_partition_are_noticed(tmp_path):
    codes = np.random.default_rng(0).integers(0, 7, 600)
    votes = (10 * np.eye(10, dtype=int)[np.array([4, 5, 6, 1, 3, 2, 0])[codes]]).tolist()
    files = {"v.csv": votes_csv(["Training"] * 600, votes, [""] * 600)}

    def table(codes):
        return {
            "fer2013.csv": "emotion,pixels,Usage\n"
            + "".join(f"{c},{ROWS[0][1]},Training\n" for c in codes)
        }

    with pytest.raises(FerdataError, match="from row 200 on"):
        convert(tmp_path, files | table([*codes[:200], *np.roll(codes[200:], 1)]))
    assert len(convert(tmp_path, files | table(codes))) == 600


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A server on loopback with stand-ins for the FER+ files, and a manifest to match."""
    supplement = manifests.dataset("fer2013").supplements["ferplus"]
    files = {name: f"invented {name}".encode() * 9000 for name in supplement.files}
    monkeypatch.setattr(
        supplement,
        "files",
        {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
    )
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(
        http.server.SimpleHTTPRequestHandler, directory=write_tree(tmp_path / "served", files)
    )
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        monkeypatch.setattr(supplement, "url", f"http://127.0.0.1:{httpd.server_port}")
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        yield files
        httpd.shutdown()


def test_fetch_gets_each_file_once_with_a_progress_bar(tmp_path, server, capsys):
    folder = ferdata.fetch("ferplus", tmp_path / "votes")
    assert {name: (folder / name).read_bytes() for name in server} == server
    assert "fer2013new.csv:" in capsys.readouterr().err
    (tmp_path / "served/LICENSE.md").unlink()
    assert ferdata.fetch("ferplus", folder) == folder


def test_fetch_saves_nothing_that_is_wrong_and_replaces_nothing_unasked(tmp_path, server):
    write_tree(tmp_path / "votes", {"fer2013new.csv": "mine"})
    with pytest.raises(FerdataError, match="may be your own"):
        ferdata.fetch("ferplus", tmp_path / "votes", force=True)
    write_tree(tmp_path / "served", {"fer2013new.csv": "<html>"})
    with pytest.raises(FerdataError, match="SHA-256"):
        ferdata.fetch("ferplus", tmp_path / "new")
    (tmp_path / "served/fer2013new.csv").unlink()
    with pytest.raises(FerdataError, match="404"):
        ferdata.fetch("ferplus", tmp_path / "new")
    assert [path.read_text() for path in (tmp_path / "votes").iterdir()] == ["mine"]
    assert not (tmp_path / "new").exists()


def test_the_pinned_checksums_are_those_of_the_real_votes(real_votes):
    for name, sha256 in manifests.dataset("fer2013").supplements["ferplus"].files.items():
        assert hashlib.sha256((real_votes / name).read_bytes()).hexdigest() == sha256
