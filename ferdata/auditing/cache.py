"""The results of searches, kept in the user's cache folder. They hold no pixels."""

import os
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import xxhash

from ferdata.caching import cache_folder
from ferdata.errors import FerdataError
from ferdata.output import OutputFile
from ferdata.store import Array, Rows, Store

_MOST_ENTRIES = 500


def remembered(
    searched: Sequence[tuple[Store, Rows]], threshold: float, search: Callable[[], dict[str, Array]]
) -> dict[str, Array]:
    """What `search` gives for these rows of these files. Without a usable cache, it just runs."""
    try:
        path = cache_folder("searches") / f"{_key(searched, threshold)}.npz"
    except OSError:  # a file has been moved since it was opened
        return search()
    with (
        suppress(OSError, ValueError, EOFError, zipfile.BadZipFile),
        path.open("rb") as file,
        np.load(file) as kept,
    ):
        return dict(kept)
    result = search()
    with suppress(OSError, FerdataError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with OutputFile(path, [".npz"], force=True).open() as new:
            np.savez(new, allow_pickle=False, **result)
        for old in sorted(path.parent.glob("*.npz"), key=os.path.getmtime)[:-_MOST_ENTRIES]:
            old.unlink()
    return result


def _key(searched: Sequence[tuple[Store, Rows]], threshold: float) -> str:
    """An edit with h5py leaves a file's stored checksum as it was, but not its times."""
    digest = xxhash.xxh3_128(_method() + repr(float(threshold)).encode())
    for file, rows in searched:
        status = file.path.stat()
        facts = file.metadata.checksum, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        digest.update(repr((*facts, len(rows))).encode() + rows.astype(np.int64).tobytes())
    return digest.hexdigest()


@cache
def _method() -> bytes:
    """Any change to the code of the search makes its old results void."""
    return b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
