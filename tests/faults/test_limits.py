"""Each limit at its real value, under a cap on memory and time."""

import gzip
import io
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib

import pytest
from packing import image_file, noise, write_tree, zipped

from ferdata import limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")
CAPPED = """
import resource, ferdata.cli
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
ferdata.cli.main()
"""
ZEROS = gzip.compress(bytes(1 << 24), 9)


def tar_header(name, size, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo(name)
    member.size, member.type = size, kind
    return gzip.compress(member.tobuf(tarfile.GNU_FORMAT))


def nested(files, depth, copies=1):
    for _ in range(depth):
        files = dict.fromkeys((f"{chr(97 + copy)}.zip" for copy in range(copies)), zipped(files))
    return {"download.zip": zipped(files)}


def overlapping_zip():
    """A directory that lists one large member many times."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("happy/image0000001.jpg", bytes(1 << 24))
        archive.filelist *= 5000
    return {"a.zip": buffer.getvalue()}


def huge_png():
    header, data = (
        b"IHDR" + struct.pack(">II5B", 9000, 9000, 8, 0, 0, 0, 0),
        image_file(noise(2, 2)),
    )
    return {
        "happy/image0000001.png": data[:12]
        + header
        + struct.pack(">I", zlib.crc32(header))
        + data[33:]
    }


DOWNLOADS = {
    "depth": lambda: nested({"a.txt": ""}, limits.ARCHIVE_DEPTH),
    "archives in archives": lambda: nested({"a.txt": ""}, 6, copies=16),
    "overlapping members": overlapping_zip,
    "a large member": lambda: {"a.tgz": tar_header("a.jpg", 1 << 40) + ZEROS},
    "an endless stream": lambda: {
        "a.gz.gz": gzip.compress(tar_header("a", 1 << 40, tarfile.FIFOTYPE) + ZEROS * 1000)
    },
    "a name": lambda: {"a.zip": zipped({"happy/" + "a" * limits.NAME_LENGTH + ".jpg": ""})},
    "an image file": lambda: {
        "a.zip": zipped({"happy/image0000001.jpg": bytes(limits.IMAGE_BYTES + 1)})
    },
    "pixels": huge_png,
    "a list": lambda: {"a.zip": zipped({"SN001_au1.txt": b"1,0\n" * (limits.LIST_BYTES // 4 + 1)})},
    "an annotation": lambda: {
        "S700_003_00000001_facs.txt": "1 0\n" * (limits.ANNOTATION_BYTES // 4 + 1)
    },
    "a line": lambda: {
        "a.csv.gz": gzip.compress(b"emotion,pixels\n0," + b"0 " * 3000) + ZEROS * 100
    },
}
TABLES = {
    "a cell": lambda: "subject,label\n" + "a" * 100_000 + ",x\n" + "b,y\n" * 100_000,
    "classes": lambda: (
        "subject,label\n" + "".join(f"{n % 9},c{n}\n" for n in range(limits.CLASSES + 1))
    ),
}


def assert_refused(folder, *words):
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *words], cwd=folder, capture_output=True, text=True
    )
    assert (done.returncode, "past the limit" in done.stderr, "Traceback" in done.stderr) == (
        1,
        True,
        False,
    ), done.stderr


@pytest.fixture(autouse=True)
def few_threads(monkeypatch):
    monkeypatch.setenv(
        "OPENBLAS_NUM_THREADS", "1"
    )  # each reserves memory that counts against the cap


@pytest.mark.parametrize("case", DOWNLOADS)
def test_a_download_past_a_limit(tmp_path, case):
    assert_refused(write_tree(tmp_path, DOWNLOADS[case]()), "convert", ".", "-o", "out.h5")


@pytest.mark.parametrize("case", TABLES)
def test_a_table_past_a_limit(tmp_path, case):
    assert_refused(
        write_tree(tmp_path, {"a.csv": TABLES[case]()}),
        "folds",
        "a.csv",
        "-k",
        "2",
        "-o",
        "out.csv",
    )


def test_a_table_without_end(tmp_path):
    assert_refused(tmp_path, "folds", "/dev/zero", "-k", "2", "-o", "out.csv")


def test_leaving_out_each_of_10_000_subjects(tmp_path):
    rows = "".join(f"{n},S{n // 3},{'ab'[n % 2]}\n" for n in range(30_000))
    write_tree(tmp_path, {"a.csv": "id,subject,label\n" + rows})
    words = ["folds", "a.csv", "--loso", "-o", "out.csv"]
    subprocess.run([sys.executable, "-c", CAPPED, *words], cwd=tmp_path, check=True)
    header, *_, last = (tmp_path / "out.csv").read_text().splitlines()
    assert (header.split(",")[-1], last.split(",")[-1]) == ("fold", "9999")
    assert_refused(tmp_path, *words, "--force", "--val", "0.1")
