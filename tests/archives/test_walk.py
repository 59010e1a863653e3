import bz2
import gzip
import lzma
import shutil
import struct
import tarfile
import zipfile
from compression import zstd

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packing import flipped, noise, tarred, write_tree, zipped

from ferdata import FerdataError, limits
from ferdata.archives import blobs, open_in_order, read_in_order, walk

FILES = {f"set/{number}.jpg": noise(3000, seed=number).tobytes() for number in range(10)}
MEMBER = 512 + 3072  # in a tar
PACKERS = {
    "zip": zipped,
    "stored": lambda files: zipped(files, zipfile.ZIP_STORED),
    "tar": tarred,
    "pax": lambda files: tarred(files, tarfile.PAX_FORMAT),
    "tar.gz": lambda files: gzip.compress(tarred(files)),
    "tar.xz": lambda files: lzma.compress(tarred(files), preset=0),
    "tar.bz2": lambda files: bz2.compress(tarred(files), 1),
    "tar.zst": lambda files: zstd.compress(tarred(files)),
}


def contents(*paths):
    listing = walk(paths)
    if listing.problems:
        raise FerdataError(listing.problems[0].message)
    return {
        member.name: data for member, data in read_in_order(listing.members, limits.IMAGE_BYTES)
    }


@given(
    st.lists(st.sampled_from(sorted(PACKERS)), min_size=1, max_size=4),
    st.dictionaries(
        st.from_regex(r"([a-zé ]{1,60}/){0,3}[a-z]{1,9}\.jpg", fullmatch=True),
        st.binary(max_size=2000),
        min_size=1,
    ),
)
def test_any_nesting_gives_the_same_files_whatever_the_archives_are_called(
    tmp_path_factory, nesting, files
):
    packed = files
    for kind in nesting:
        packed = {"download": PACKERS[kind](packed)}
    assert contents(write_tree(tmp_path_factory.mktemp("nested"), packed)) == files


def test_junk_is_ignored(tmp_path):
    junk = dict.fromkeys(
        ["__MACOSX/set/._1.jpg", "set/._2.jpg", "set/.DS_Store", "set/Thumbs.db"], b"x"
    )
    assert contents(write_tree(tmp_path, {"a.zip": zipped(FILES | junk), **junk})) == FILES


def test_a_gzipped_file_in_several_streams_is_read_whole(tmp_path):
    write_tree(tmp_path, {"list.txt.gz": gzip.compress(b"one\n") + gzip.compress(b"two\n")})
    assert contents(tmp_path) == {"list.txt": b"one\ntwo\n"}


def test_zip64(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    data = zipped(FILES)
    assert b"PK\x06\x06" in data
    assert contents(write_tree(tmp_path, {"a.zip": data})) == FILES


TAR = tarred(FILES)
STORED_GZIP = gzip.compress(TAR, compresslevel=0)
DAMAGED = {
    "tar cut between members": (TAR[: 5 * MEMBER], "cut short"),
    "tar cut in a header": (TAR[: 5 * MEMBER + 100], "cut short"),
    "tar cut in data": (TAR[: 5 * MEMBER + 900], "cut short"),
    "tar cut in its end mark": (TAR[: 10 * MEMBER + 600], "cut short"),
    "tar with a damaged header": (flipped(TAR, 5 * MEMBER + 3), "damaged"),
    "tar with a zeroed tail": (TAR[: 5 * MEMBER].ljust(len(TAR), b"\0"), "zeros"),
    "tar with a zeroed header": (
        TAR[: 5 * MEMBER] + bytes(512) + TAR[5 * MEMBER + 512 :],
        "damaged",
    ),
    "tar.gz with a flipped bit": (flipped(STORED_GZIP, 9000), "damaged"),
    "tar.gz cut in its trailer": (STORED_GZIP[:-3], "cut short"),
    "tar.gz cut in data": (STORED_GZIP[:20000], "cut short"),
    "tar.gz of a cut tar": (gzip.compress(TAR[: 5 * MEMBER + 100]), "cut short"),
    **{
        f"{kind} cut": (PACKERS[kind](FILES)[:-5], "cut short")
        for kind in ("tar.xz", "tar.bz2", "tar.zst")
    },
    "tar.xz with a flipped bit": (flipped(PACKERS["tar.xz"](FILES), 9000), "damaged"),
    "zip cut": (zipped(FILES)[:20000], "cut short"),
    "zip with a flipped bit": (flipped(PACKERS["stored"](FILES), 9000), "CRC"),
    "zip with a zeroed tail": (zipped(FILES)[:20000].ljust(31000, b"\0"), "cut short"),
    "zip cut just after an inner zip": (
        PACKERS["stored"]({"a.zip": zipped(FILES), "b": b"x"})[:-150],
        "cut short",
    ),
    "tar in a zip with a flipped bit": (flipped(PACKERS["stored"]({"a.tar": TAR}), 9000), "CRC"),
    "web page": (b"<!DOCTYPE html><html>", "web page"),
    "LFS pointer": (b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
    "nothing": (b"", "empty"),
}


@pytest.mark.parametrize("case", DAMAGED)
def test_damage_is_never_silent(tmp_path, case):
    data, cause = DAMAGED[case]
    with pytest.raises(FerdataError, match=cause):
        contents(write_tree(tmp_path, {"download.bin": data}))


def test_a_stream_that_is_left_unread_is_still_checked(tmp_path):
    write_tree(
        tmp_path,
        {"a.zip": flipped(PACKERS["stored"]({"a.avi": noise(900_000).tobytes()}), 800_000)},
    )
    with pytest.raises(FerdataError, match="CRC"):
        for _, stream in open_in_order(walk([tmp_path]).members):
            stream.read(10)


def slices(data, count):
    size = -(-len(data) // count)
    return [data[start : start + size] for start in range(0, len(data), size)]


@pytest.mark.parametrize("name", ["x_part{n}.zip", "x.zip.{n:03}", "x.zip.a{letter}"])
def test_a_zip_in_slices(tmp_path, name):
    parts = enumerate(slices(zipped(FILES), 11), 1)
    write_tree(tmp_path, {name.format(n=n, letter=chr(96 + n)): data for n, data in parts})
    assert contents(tmp_path) == FILES


@pytest.mark.parametrize("lost", range(4))
def test_a_missing_slice(tmp_path, lost):
    write_tree(
        tmp_path,
        {f"x_part{n}.zip": data for n, data in enumerate(slices(zipped(FILES), 4)) if n != lost},
    )
    with pytest.raises(FerdataError, match="volume"):
        contents(tmp_path)


def test_a_tar_gz_in_slices(tmp_path):
    write_tree(
        tmp_path, {f"x.tar.gz.{n:03}": data for n, data in enumerate(slices(STORED_GZIP, 3), 1)}
    )
    assert contents(tmp_path) == FILES


def spanned(files):
    """Two disks as `zip -s` writes them: offsets count from the start of their own disk."""
    data = bytearray(b"PK\x07\x08" + zipped(files, zipfile.ZIP_STORED))
    boundary, at = len(data) // 2, data.index(b"PK\x01\x02")
    directory = at
    for name in files:
        offset = struct.unpack_from("<I", data, at + 42)[0] + 4
        struct.pack_into("<H", data, at + 34, offset >= boundary)
        struct.pack_into("<I", data, at + 42, offset - boundary * (offset >= boundary))
        at += 46 + len(name)
    struct.pack_into("<HH", data, at + 4, 1, 1)
    struct.pack_into("<I", data, at + 16, directory - boundary)
    return bytes(data[:boundary]), bytes(data[boundary:])


@pytest.mark.parametrize("names", [("x.z01", "x.zip"), ("x_part1.zip", "x_part2.zip")])
def test_a_spanned_zip_under_any_names(tmp_path, names):
    assert contents(write_tree(tmp_path, dict(zip(names, spanned(FILES), strict=True)))) == FILES


@pytest.mark.skipif(not shutil.which("zip"), reason="needs Info-ZIP")
def test_a_zip_spanned_by_info_zip(tmp_path):
    import subprocess

    files = {f"{n}.jpg": noise(50_000, seed=n).tobytes() for n in range(5)}
    (tmp_path / "out").mkdir()
    subprocess.run(
        ["zip", "-qs", "64k", "../out/x.zip", *files],
        cwd=write_tree(tmp_path / "in", files),
        check=True,
    )
    assert len(list((tmp_path / "out").iterdir())) == 4
    assert contents(tmp_path / "out") == files


def test_a_deflated_zip_in_a_zip_is_inflated_a_bounded_number_of_times(tmp_path, monkeypatch):
    files = {f"{n}.jpg": noise(20_000, seed=n).tobytes() for n in range(400)}
    write_tree(tmp_path, {"outer.zip": zipped({"inner.zip": zipped(files, zipfile.ZIP_STORED)})})
    taken, read_file = [], blobs.read_file
    monkeypatch.setattr(
        blobs,
        "read_file",
        lambda path, at, count: taken.append(count) or read_file(path, at, count),
    )
    assert contents(tmp_path) == files
    assert sum(taken) < 5 * 400 * 20_000


@given(st.lists(st.tuples(st.integers(0, 3_100_000), st.integers(0, 400_000)), max_size=6))
def test_an_inflated_stream_reads_the_same_in_any_order(inflatable, reads):
    data, path = inflatable
    stream = blobs.Inflated(blobs.File(str(path)), gzip=True)
    assert [stream.read(at, count) for at, count in reads] == [
        data[at : at + count] for at, count in reads
    ]
    assert stream.size == len(data)


@pytest.fixture(scope="module")
def inflatable(tmp_path_factory):
    data = (noise(3_000_000) // 64).tobytes()
    return data, write_tree(tmp_path_factory.mktemp("gzip"), {"a": gzip.compress(data, 1)}) / "a"


def test_nesting_past_the_limit(tmp_path):
    files = FILES
    for _ in range(limits.ARCHIVE_DEPTH + 1):
        files = {"a.zip": zipped(files)}
    with pytest.raises(FerdataError, match="nested past the limit"):
        contents(write_tree(tmp_path, files))


@pytest.mark.parametrize(("limit", "value"), [("IMAGE_BYTES", 2999), ("MEMBERS", 500)])
def test_other_limits(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    write_tree(
        tmp_path, {"a.tar.gz": PACKERS["tar.gz"](FILES | {f"{n}.txt": b"" for n in range(1000)})}
    )
    with pytest.raises(FerdataError, match="limit"):
        contents(tmp_path)


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    write_tree(tmp_path / "elsewhere", {"a.zip": zipped(FILES)})
    (tmp_path / "here").mkdir()
    (tmp_path / "here/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "here")
    assert len(walk([tmp_path / "here"]).members) == len(FILES)


def test_a_link_to_itself_hides_none_of_its_neighbours(tmp_path):
    (write_tree(tmp_path, FILES) / "set/0 loop").symlink_to("0 loop")
    listing = walk([tmp_path])
    assert (len(listing.members), len(listing.problems)) == (len(FILES), 1)
