"""What an interrupted run leaves in the user's cache folder, and goes on from."""

import pickle
import shutil
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import torch
import xxhash

from ferdata.caching import cache_folder
from ferdata.dataset import Dataset
from ferdata.errors import FerdataError
from ferdata.networks.method import Settings
from ferdata.output import OutputFile
from ferdata.splits import Folds


class Checkpoints:
    """Only the same run of the same data finds them. A read-only cache holds none."""

    def __init__(self, split: Folds[Dataset], settings: Settings, more: object) -> None:
        files = [file.metadata.checksum for file in split.data.files]
        digest = xxhash.xxh3_128(repr((version("ferdata"), settings, more, files)).encode())
        for values in (split.data.rows(), split.data.labels().values, *split.roles):
            digest.update(values.tobytes())
        self._folder = cache_folder("runs") / digest.hexdigest()

    def load(self, name: str) -> Any:
        with suppress(OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            return torch.load(self._folder / name, map_location="cpu", weights_only=True)
        return None

    def save(self, name: str, state: object) -> None:
        with suppress(FerdataError), OutputFile(self._folder / name, (), force=True).open() as file:
            torch.save(state, file)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
