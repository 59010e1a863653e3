"""Timing, and inputs that cost what real ones do."""

import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from ferdata.wording import aligned

FERDATA = ("-m", "ferdata")
# A child's peak memory starts from its parent's, so a small process stands between them.
_MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="ferdata-benchmark-") as folder:
        os.environ["FERDATA_CACHE"] = folder  # no search is remembered from another run
        yield Path(folder)


def run(*words: object) -> tuple[float, float]:
    """Seconds and peak megabytes of a whole Python process."""
    os.sync()
    command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, words)]
    seconds, megabytes = subprocess.check_output(
        command, env=os.environ | {"TQDM_DISABLE": "1"}
    ).split()
    return float(seconds), float(megabytes)


def race(commands: dict[str, Sequence[object]], rounds: int = 3) -> None:
    """Run the commands in turn, and print each one's median beside the first's."""
    results = [[run(*command) for command in commands.values()] for _ in range(rounds)]
    medians = np.median(results, axis=0)
    table(
        ["", "seconds", "peak MB", "time / first"],
        [
            [name, f"{s:.2f}", round(mb), f"{s / medians[0, 0]:.2f}"]
            for name, (s, mb) in zip(commands, medians, strict=True)
        ],
    )


def seconds(function: Callable[[], object], rounds: int = 3) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def rate(batches, least=1.0):
    """Images a second over whole epochs."""
    start, images = time.perf_counter(), 0
    while time.perf_counter() - start < least:
        images += sum(map(len, batches))
    return images / (time.perf_counter() - start)


def rates(contenders):
    """After one epoch each to warm up, the contenders take turns."""
    for batches in contenders.values():
        rate(batches, 0.01)
    rounds = [[rate(batches) for batches in contenders.values()] for _ in range(3)]
    return dict(zip(contenders, map(round, np.median(rounds, axis=0).tolist()), strict=True))


def table(header: list[str], rows: list[list[object]]) -> None:
    print(*aligned([header, *rows]), "", sep="\n", flush=True)


def texture(width: int, height: int, seed: int) -> Image.Image:
    """Detail at every scale.

    So that it compresses and decodes like a photograph and not like a drawing.
    """
    rng, total = np.random.default_rng(seed), np.full((height, width, 3), 128.0)
    for cell, strength, channels in ((64, 40, 3), (16, 22, 1), (4, 11, 1), (1, 3, 1)):
        for channel in range(channels):
            layer = rng.standard_normal((height // cell + 1, width // cell + 1), np.float32)
            smooth = np.asarray(
                Image.fromarray(layer).resize((width, height), Image.Resampling.BICUBIC)
            )
            total[..., slice(None) if channels == 1 else slice(channel, channel + 1)] += (
                strength * smooth[..., None]
            )
    return Image.fromarray(total.clip(0, 255).astype(np.uint8))


def encoded(image: Image.Image, format: str = "JPEG", **settings: object) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, format, **settings)
    return buffer.getvalue()


def npy(value: object) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, value)
    return buffer.getvalue()


def affectnet_tar(
    path: Path, count: int, images: Sequence[bytes], landmarks: np.ndarray | None = None
) -> Path:
    """The 8-label layout: all the images, then the annotations in no order."""
    rng = np.random.default_rng(0)
    values = {
        "exp": [npy(str(code)) for code in range(8)],
        "val": [npy(f"{value:.6g}") for value in rng.uniform(-0.7, 0.7, 100)],
        "aro": [npy(f"{value:.6g}") for value in rng.uniform(-0.7, 0.7, 100)],
        "lnd": [npy(rng.uniform(0, 224, 136) if landmarks is None else landmarks.ravel())],
    }
    kinds = list(values)

    def members() -> Iterable[tuple[str, bytes]]:
        yield from ((f"images/{n}.jpg", images[n % len(images)]) for n in rng.permutation(count))
        for index in rng.permutation(4 * count):
            n, kind = index // 4, kinds[index % 4]
            yield f"annotations/{n}_{kind}.npy", values[kind][n % len(values[kind])]

    with tarfile.open(path, "w", format=tarfile.GNU_FORMAT) as archive:
        for name, data in members():
            member = tarfile.TarInfo(f"{path.stem}/{name}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
            archive.members.clear()
    return path
