"""Kills, full disks and rivals: nothing partial gets a final name, and the old file survives."""

import errno
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from packing import write_tree

import ferdata
from ferdata import FerdataError
from ferdata.output import OutputFile, OutputFolder

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@posix
@pytest.mark.parametrize("short_by", [1, 5000, 200_000])
def test_a_full_disk_leaves_the_old_file_and_nothing_else(download, converted, tmp_path, short_by):
    room = converted("rafdb").path.stat().st_size - short_by
    program = (
        f"import resource, ferdata.cli; resource.setrlimit(resource.RLIMIT_FSIZE, ({room},) * 2); "
        "ferdata.cli.main()"
    )
    write_tree(tmp_path, {"out.h5": "old"})
    words = ["convert", download("rafdb")[0], "-o", "out.h5", "--force"]
    done = subprocess.run(
        [sys.executable, "-c", program, *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (1, "Error: Cannot write out.h5: File too large.\n")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.h5": "old"}


@pytest.mark.parametrize(
    ("dataset", "options"),
    [
        ("rafdb", {}),
        ("affectnet", {}),
        ("disfa", {}),
        ("rafdb", {"size": 64, "storage": "encoded"}),
    ],
)
def test_free_space_is_checked_first(download, converted, tmp_path, monkeypatch, dataset, options):
    size = converted(dataset, **options).path.stat().st_size - (
        200 << 10
    )  # less the gaps that HDF5 leaves
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=size // 2))
    with pytest.raises(FerdataError, match="no space"):
        ferdata.convert(download(dataset)[0], tmp_path / "out.h5", **options)


@posix
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGINT", "SIGHUP"])
def test_an_interrupted_conversion_leaves_the_old_file(download, tmp_path, name):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    write_tree(tmp_path, {"out.h5": "old"})
    words = [
        "convert",
        download("ckplus")[0],
        "-o",
        "out.h5",
        "--size",
        "1000",
        "--crop",
        "aligned",
        "--force",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "ferdata", *words], cwd=tmp_path, preexec_fn=as_in_a_terminal
    ) as child:
        while not any(path.stat().st_size > 100_000 for path in tmp_path.glob("*/new")):
            assert child.poll() is None
            time.sleep(0.01)
        child.send_signal(getattr(signal, name))
    assert child.returncode
    assert (tmp_path / "out.h5").read_text() == "old"
    assert len(names(tmp_path)) == 1 + (name == "SIGKILL")
    ferdata.convert(download("rafdb")[0], tmp_path / "next.h5")
    assert names(tmp_path) == ["next.h5", "out.h5"]


def test_of_two_writers_to_one_name_the_later_loses_and_spoils_nothing(tmp_path):
    with (
        pytest.raises(FerdataError, match="exists"),
        OutputFile(tmp_path / "a", []).open() as slow,
    ):
        slow.write(b"slow")
        with OutputFile(tmp_path / "a", []).open() as quick:
            quick.write(b"quick")
        assert len(names(tmp_path)) == 2  # a living writer's folder is not swept away
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "quick"}


def test_forced_conversions_to_one_name_leave_one_whole_file(download, tmp_path):
    folder, out = download("rafdb")[0], tmp_path / "a.h5"
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda size: ferdata.convert(folder, out, size=size, force=True), [8, 9, 10]))
    assert ferdata.verify(out)
    assert names(tmp_path) == ["a.h5"]


def test_ctrl_c_while_folders_are_swapped_keeps_the_old_one(tmp_path, monkeypatch):
    def rename(path, target, real=Path.rename):
        if path.name == "new":
            raise KeyboardInterrupt
        return real(path, target)

    with OutputFolder(tmp_path / "out").open() as folder:
        (folder / "mark").write_text("old")
    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(KeyboardInterrupt), OutputFolder(tmp_path / "out", force=True).open():
        pass
    assert (names(tmp_path), (tmp_path / "out/mark").read_text()) == (["out"], "old")


def test_a_read_only_folder(download, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, "Permission denied")

    folder = download("rafdb")[0]
    monkeypatch.setattr(Path, "mkdir", refuse)  # permissions do not bind root
    with pytest.raises(FerdataError, match=r"denied.*Choose a folder"):
        ferdata.convert(folder, tmp_path / "a.h5")


def test_no_command_writes_over_its_input(converted, cli, tmp_path):
    data = converted("ckplus")
    data.folds(3).save(split := tmp_path / "split.csv")
    before = split.read_bytes()
    for words in (["export", "--format", "csv", "-o"], ["report", "-o"], ["audit", "--duplicates"]):
        assert (
            "never written"
            in cli(*words, split, data.path, "--split", split, "--force", fails=True).stderr
        )
    assert split.read_bytes() == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_under_the_printed_result():
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(
            [sys.executable, "-m", "ferdata", "protocols", "--json"],
            stdout=full,
            stderr=subprocess.PIPE,
        )
    assert done.returncode
    assert done.stderr.startswith(b"Error: [Errno 28] No space")
