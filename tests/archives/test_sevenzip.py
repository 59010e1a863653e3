import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from packing import flipped, noise, unzipped, write_tree, zipped

import ferdata
from ferdata import FerdataError
from ferdata.archives import read_in_order, walk

PROGRAM = shutil.which("7zz") or shutil.which("7z")
needs_program = pytest.mark.skipif(not PROGRAM and not os.environ.get("CI"), reason="needs 7-Zip")
FILES = {
    f"set/{number} é.jpg": (noise(3000, seed=number) // 8).tobytes() for number in range(120)
} | {"set/e.txt": b""}
SECRET = "s3cret pass"


def contents(folder, ask=None, only=None):
    listing = walk([folder], ask)
    if listing.problems:
        raise FerdataError(listing.problems[0].message)
    return {
        member.name: data
        for member, data in read_in_order(listing.members[only or slice(None)], 1 << 30)
    }


def pack(tmp_path, name, *switches, files=FILES):
    source = write_tree(tmp_path / "source", files)
    subprocess.run(
        [PROGRAM, "a", *switches, tmp_path / "out" / name, "."],
        cwd=source,
        check=True,
        capture_output=True,
    )
    return tmp_path / "out"


def rar(tmp_path, files=FILES, **settings):
    builder = pytest.importorskip("rars").RarBuilder(volume_size=100_000, **settings)
    for name, data in files.items():
        builder.add_bytes(data, name)
    (tmp_path / "out").mkdir(exist_ok=True)
    builder.write_volumes(str(tmp_path / "out/x.part01.rar"))
    return tmp_path / "out"


FORMS = {
    "7z": ["x.7z"],
    "7z in volumes": ["x.7z", "-v50k"],
    "7z with encrypted names": ["x.7z", f"-p{SECRET}", "-mhe"],
    "AES zip": ["x.zip", f"-p{SECRET}", "-mem=AES256"],
    "AES zip in slices": ["x.zip", f"-p{SECRET}", "-mem=AES256", "-v50k"],
    "ZipCrypto": ["x.zip", f"-p{SECRET}"],
    "Deflate64": ["x.zip", "-mm=Deflate64"],
}
LOCKED = [form for form, switches in FORMS.items() if f"-p{SECRET}" in switches]


@needs_program
@pytest.mark.parametrize("form", FORMS)
def test_every_form_streams_whole_and_in_part(tmp_path, form):
    folder = pack(tmp_path, *FORMS[form])
    assert contents(folder, lambda _: SECRET) == FILES
    some = contents(folder, lambda _: SECRET, slice(3, None, 7))
    assert len(some) == 17
    assert some.items() <= FILES.items()


@needs_program
@pytest.mark.parametrize("form", LOCKED)
@pytest.mark.parametrize(
    ("password", "cause"), [("", "password is missing"), ("nope", "password is wrong")]
)
def test_a_bad_password_is_named(tmp_path, form, password, cause):
    with pytest.raises(FerdataError, match=cause):
        contents(pack(tmp_path, *FORMS[form]), lambda _: password)


@needs_program
def test_a_password_from_the_environment_is_on_no_command_line(tmp_path, monkeypatch):
    folder, commands, popen = pack(tmp_path, *FORMS["AES zip"]), [], subprocess.Popen
    monkeypatch.setenv("FERDATA_PASSWORD", SECRET)
    monkeypatch.setattr(
        subprocess,
        "Popen",
        lambda words, **options: commands.append(words) or popen(words, **options),
    )
    assert contents(folder) == FILES
    assert commands
    assert "s3cret" not in str(commands)


@needs_program
@pytest.mark.parametrize("settings", [{}, {"solid": True}, {"password": SECRET}])
def test_rar_volumes(tmp_path, settings):
    folder = rar(tmp_path, **settings)
    assert len(list(folder.iterdir())) >= 3
    assert contents(folder, lambda _: SECRET) == FILES


@needs_program
@pytest.mark.parametrize("lost", [0, 1, -1])
def test_a_missing_rar_volume(tmp_path, lost):
    folder = rar(tmp_path)
    sorted(folder.iterdir())[lost].unlink()
    with pytest.raises(FerdataError, match="volume"):
        contents(folder)


@needs_program
@pytest.mark.parametrize("damage", [lambda data: flipped(data, 5000), lambda data: data[:-9000]])
def test_a_damaged_7z(tmp_path, damage):
    path = pack(tmp_path, "x.7z") / "x.7z"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(FerdataError, match="damaged"):
        contents(path)


@needs_program
def test_rar_volumes_spread_over_zips_and_a_zip_in_a_7z(tmp_path):
    volumes = sorted(rar(tmp_path).iterdir())
    drive = {
        f"drive-{n}.zip": zipped({f"d/{path.name}": path.read_bytes()})
        for n, path in enumerate(volumes)
    }
    assert contents(write_tree(tmp_path / "drive", drive)) == FILES
    assert contents(pack(tmp_path / "outer", "x.7z", files={"inner.zip": zipped(FILES)})) == FILES


@needs_program
@pytest.mark.parametrize(
    ("dataset", "layout"), [("affectnet", "2017"), ("disfa", "official"), ("fer2013", "csv")]
)
def test_a_download_in_a_7z_converts_to_the_same_samples(
    tmp_path, download, converted, dataset, layout
):
    files = {}
    for path in filter(lambda path: path.is_file(), download(dataset, layout)[0].rglob("*")):
        files |= (
            unzipped(path)
            if path.suffix == ".zip"
            else {f"{path.parent.name}/{path.name}": path.read_bytes()}
        )
    (path,) = ferdata.convert(pack(tmp_path, "x.7z", "-mx1", files=files), tmp_path / "out.h5")
    assert ferdata.open(path).table.equals(converted(dataset, layout).table)


def test_without_the_program_the_message_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(FerdataError, match=r"needs the 7-Zip program.*conda-forge.*unpack"):
        contents(write_tree(tmp_path, {"x.rar": b"Rar!\x1a\x07\x01\x00"}))


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_a_build_without_rar(tmp_path, monkeypatch):
    write_tree(
        tmp_path,
        {
            "bin/7zz": "#!/bin/sh\necho ' ...F  Rar5  rar r00  R a r !'\n",
            "x.rar": b"Rar!\x1a\x07\x01\x00",
        },
    )
    (tmp_path / "bin/7zz").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    with pytest.raises(FerdataError, match="without RAR"):
        contents(tmp_path / "x.rar")


@needs_program
@pytest.mark.parametrize("name", ["表情".encode("gbk"), "été".encode("cp850"), b"a\\bc"], ids=repr)
def test_names_that_7zip_would_not_know_again(tmp_path, name):
    stand_in = "#" * len(name)
    packed = zipped({f"{stand_in}.jpg": b"one", "b.jpg": b"two"}, zipfile.ZIP_BZIP2)
    write_tree(tmp_path, {"a.zip": packed.replace(stand_in.encode() + b".jpg", name + b".jpg")})
    assert list(contents(tmp_path, only=slice(1)).values()) == [b"one"]
