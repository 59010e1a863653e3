"""Temporary folders that do not pile up, even after a kill -9.

Each holds a lock, which the system frees when its process ends. Making one removes its unlocked
neighbours.
"""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_NAME, _LOCK = ".ferdata-{}.partial", ".lock"


@contextmanager
def scratch(parent: Path, mode: int = 0o777) -> Iterator[Path]:
    """A hidden, new folder in `parent`, which is gone afterwards."""
    _remove_abandoned(parent)
    folder = parent / _NAME.format(secrets.token_hex(4))
    try:
        folder.mkdir(mode)
        with (folder / _LOCK).open("xb", buffering=0) as lock:
            with suppress(OSError):  # some cluster file systems have no locks
                _lock(lock)
                lock.write(str(os.getpid()).encode())
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned(parent: Path) -> None:
    for path in list(parent.glob(f"{_NAME.format('?' * 8)}/{_LOCK}")):
        with suppress(OSError):
            if path.stat().st_size:  # an empty one was never locked, so its owner may live
                with path.open("r+b") as lock:
                    _lock(lock)
                shutil.rmtree(path.parent)


def _lock(file: BinaryIO) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
