"""Sound archives, as other programs than Python write them."""

import gzip
import io
import lzma
import shutil
import stat
import struct
import subprocess
import tarfile
import zipfile
import zlib

import pytest
from packing import noise, tarred, write_tree, zipped
from test_walk import FILES, contents, slices

import ferdata
from ferdata import FerdataError
from ferdata.archives import walk

needs_tar = pytest.mark.skipif(
    not shutil.which("tar") or b"GNU" not in subprocess.check_output(["tar", "--version"]),
    reason="needs GNU tar",
)


def gnu_tar(tmp_path, *switches):
    (tmp_path / "out").mkdir()
    subprocess.run(["tar", "cf", "../out/a", *switches], cwd=tmp_path / "in", check=True)
    return tmp_path / "out"


@pytest.mark.parametrize(
    "name",
    ["x.tar.gz.{n:02}", "x.tar.gz.part{n}", "x.tgz.{letters}", "x{letters}", "x.tar.gz{letters}"],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress])
def test_slices_made_by_split(tmp_path, name, pack):
    for n, data in enumerate(slices(pack(tarred(FILES)), 30)):
        (tmp_path / name.format(n=n, letters=chr(97 + n // 26) + chr(97 + n % 26))).write_bytes(
            data
        )
    assert contents(tmp_path) == FILES


def test_a_slice_that_is_lost_is_named(tmp_path):
    parts = slices(gzip.compress(tarred(FILES)), 3)
    write_tree(tmp_path, {"x.tar.gz.aa": parts[0], "x.tar.gz.ac": parts[2]})
    assert [problem.is_download for problem in walk([tmp_path]).problems] == [True, True]


def test_archives_that_differ_in_their_endings_are_no_slices(tmp_path):
    other = {"b.jpg": b"b"}
    write_tree(tmp_path, {"x.tar": tarred(FILES), "x.tar.xz": lzma.compress(tarred(other))})
    assert contents(tmp_path) == FILES | other


def test_one_compressed_file(tmp_path):
    write_tree(tmp_path, {"list.txt.xz": lzma.compress(b"one\n") + lzma.compress(b"two\n")})
    assert contents(tmp_path) == {"list.txt": b"one\ntwo\n"}


def test_tars_end_to_end(tmp_path):
    write_tree(tmp_path, {"a.tar": tarred(FILES) + tarred({"b.jpg": b"b"})})
    assert contents(tmp_path) == FILES | {"b.jpg": b"b"}


@needs_tar
def test_the_oldest_tar(tmp_path):
    write_tree(tmp_path / "in", FILES)
    assert contents(gnu_tar(tmp_path, "--format=v7", "set")) == FILES


@needs_tar
@pytest.mark.parametrize("form", ["gnu", "0.0", "0.1", "1.0"])
def test_sparse_members(tmp_path, form):
    with (write_tree(tmp_path / "in", FILES) / "holes.npy").open("wb") as file:
        for run in range(9):
            file.seek(70_000 * run + 20_000)
            file.write(noise(5000, seed=run).tobytes())
        file.truncate(800_000)
    switches = ["--format=gnu"] if form == "gnu" else ["--format=pax", f"--sparse-version={form}"]
    folder = gnu_tar(tmp_path, "--sparse", *switches, "holes.npy", "set")
    assert contents(folder) == FILES | {"holes.npy": (tmp_path / "in/holes.npy").read_bytes()}


def tar_with_links(links):
    buffer = io.BytesIO(tarred(FILES))
    with tarfile.open(fileobj=buffer, mode="a") as archive:
        for name, (kind, target) in links.items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = kind, target
            archive.addfile(link)
    return buffer.getvalue()


def test_links_in_a_tar_are_further_names(tmp_path):
    links = {
        "b/hard.jpg": (tarfile.LNKTYPE, "set/1.jpg"),
        "b/" + "long" * 40 + ".jpg": (tarfile.SYMTYPE, "./" * 80 + "hard.jpg"),
        "folder": (tarfile.SYMTYPE, "set"),
        "set/circle": (tarfile.SYMTYPE, ".."),
    }
    linked = dict.fromkeys(list(links)[:2], FILES["set/1.jpg"])
    linked |= {name.replace("set", "folder"): data for name, data in FILES.items()}
    assert contents(write_tree(tmp_path, {"a.tar": tar_with_links(links)})) == FILES | linked


def test_a_link_out_of_an_archive_is_not_followed_and_stops_its_dataset(tmp_path):
    write_tree(tmp_path, {"private.jpg": b"mine"})
    links = {"train/fear/Training_1.jpg": (tarfile.SYMTYPE, str(tmp_path / "private.jpg"))}
    write_tree(tmp_path / "in", {"a.tar": tar_with_links(links)})
    with pytest.raises(FerdataError, match=r"Training_1\.jpg is a link"):
        ferdata.convert(tmp_path / "in", tmp_path / "out.h5")


def test_a_link_in_a_zip_is_not_read_as_text(tmp_path):
    link = zipfile.ZipInfo("other/a.jpg")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    write_tree(tmp_path, {"a.zip": zipped(FILES | {link: "../set/2.jpg"})})
    assert contents(tmp_path) == FILES | {"other/a.jpg": FILES["set/2.jpg"]}


def test_names_in_other_encodings_stay_apart(tmp_path):
    packed = zipped({"AA.jpg": b"1", "BB.jpg": b"2"})
    packed = packed.replace(b"AA.jpg", b"\x82\x85.jpg").replace(b"BB.jpg", b"\x85\x82.jpg")
    assert contents(write_tree(tmp_path, {"a.zip": packed})) == {"éà.jpg": b"1", "àé.jpg": b"2"}


def test_a_name_in_the_unicode_field(tmp_path):
    old, entry = "表情.jpg".encode("gbk"), zipfile.ZipInfo("####.jpg")
    field = struct.pack("<BI", 1, zlib.crc32(old)) + "表情.jpg".encode()
    entry.extra = struct.pack("<HH", 0x7075, len(field)) + field
    write_tree(tmp_path, {"a.zip": zipped({entry: b"1"}).replace(b"####.jpg", old)})
    assert contents(tmp_path) == {"表情.jpg": b"1"}


@pytest.mark.parametrize("zip64_from", [100, 1 << 31])
def test_a_zip_after_other_data(tmp_path, monkeypatch, zip64_from):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", zip64_from)
    assert contents(write_tree(tmp_path, {"a.zip": b"#!/bin/sh\n" * 99 + zipped(FILES)})) == FILES


def test_offsets_that_wrap_round(tmp_path, monkeypatch):
    monkeypatch.setattr("ferdata.archives.zip._WRAP", 8192)  # in place of 4 GiB
    data = bytearray(zipped(FILES, zipfile.ZIP_STORED))
    at = data.index(b"PK\x01\x02")
    for field in [*(at + 55 * n + 42 for n in range(len(FILES))), len(data) - 6]:
        struct.pack_into("<I", data, field, struct.unpack_from("<I", data, field)[0] % 8192)
    assert contents(write_tree(tmp_path, {"a.zip": bytes(data)})) == FILES


def test_a_disk_number_in_the_zip64_field(tmp_path):
    entry = zipfile.ZipInfo("a.jpg")
    entry.extra = b"##" + struct.pack("<HI", 4, 0)
    data = bytearray(zipped({entry: b"1"}).replace(b"##\x04", b"\x01\x00\x04"))
    struct.pack_into("<H", data, data.index(b"PK\x01\x02") + 34, 0xFFFF)
    assert contents(write_tree(tmp_path, {"a.zip": bytes(data)})) == {"a.jpg": b"1"}


@pytest.mark.parametrize(
    "files", [{"more.tar.lz4": b"\x04\x22\x4d\x18"}, {"more": zipped(FILES)[:9000]}]
)
def test_no_archive_is_passed_over_without_a_remark(copied, cli, files):
    folder = write_tree(copied("jaffe"), files)
    assert "Skipped: " in cli("convert", folder, "-o", "out.h5").stderr
