import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import ferdata
from ferdata import synthetic

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.register_profile(
    "long", derandomize=False, deadline=None, database=None, max_examples=1000, phases=["generate"]
)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FERDATA_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def download(tmp_path_factory):
    """download(dataset, layout) -> (folder, truth), made once.

    Copy the folder before changing it.
    """
    made = {}

    def get(dataset, layout=None):
        layout = layout or synthetic.LAYOUTS[dataset][0]
        if (dataset, layout) == ("disfa", "official"):
            pytest.importorskip("av")
        if (dataset, layout) not in made:
            folder = tmp_path_factory.mktemp("download")
            made[dataset, layout] = folder, synthetic.download(dataset, folder, layout=layout)
        return made[dataset, layout]

    return get


@pytest.fixture(scope="session")
def converted(download, tmp_path_factory):
    """converted(dataset, layout, **options) -> an open file, made once."""
    made = {}

    def get(dataset, layout=None, **options):
        key = (dataset, layout or synthetic.LAYOUTS[dataset][0], *sorted(options.items()))
        if key not in made:
            out = tmp_path_factory.mktemp("data") / f"{dataset}.h5"
            (made[key],) = ferdata.convert(download(dataset, layout)[0], out, **options)
        return ferdata.open(made[key])

    return get


@pytest.fixture
def copied(download, tmp_path):
    """copied(dataset, layout) -> a download that the test may change."""
    return lambda dataset, layout=None: shutil.copytree(
        download(dataset, layout)[0], tmp_path / "download", dirs_exist_ok=True
    )


@pytest.fixture
def cli(tmp_path):
    """Run the command line in the test's folder, as a user would."""

    def run(*words, fails=False):
        command = [sys.executable, "-m", "ferdata", *map(str, words)]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, stdin=subprocess.DEVNULL
        )
        assert "Traceback" not in done.stderr
        assert bool(done.returncode) == fails, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's folder, and what it printed."""
    folder = tmp_path_factory.mktemp("demo")
    return folder, subprocess.check_output(
        [sys.executable, "-m", "ferdata", "demo", folder], text=True
    )


@pytest.fixture(scope="session")
def real_votes():
    """Microsoft's FER+ files, which the project does not hold."""
    if not (SHARED / "ferplus").is_dir():
        pytest.skip("needs the FER+ votes in ../shared/ferplus")
    return SHARED / "ferplus"
