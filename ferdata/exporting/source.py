"""What every format is written from: blocks of columns and image files."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

import numpy as np

from ferdata.dataset import Dataset
from ferdata.dataset.loader import FRACTIONS, Loads
from ferdata.dataset.options import Loading
from ferdata.errors import FerdataError
from ferdata.images import decode, encode_png
from ferdata.store import Array, Rows
from ferdata.work import progress, threaded

_BLOCK_ROWS, _BLOCK_BYTES = 1024, 16 << 20
_SUFFIXES = {
    b"\xff\xd8": "jpg",
    b"\x89P": "png",
}  # what every consumer reads; other types become PNG


def safe_name(text: str) -> str:
    """Reversibly, a name that stays in its folder and has no dot, at which WebDataset would cut it."""
    return quote(text, safe=" ").replace(".", "%2E")


@dataclass
class Block:
    role: str
    columns: dict[str, Array]
    files: list[bytes]

    def names(self) -> list[str]:
        """A file name for each image."""
        stems = map(safe_name, self.columns["id"].tolist())
        return [
            f"{stem}.{_SUFFIXES[file[:2]]}" for stem, file in zip(stems, self.files, strict=True)
        ]


class Source:
    def __init__(
        self, views: dict[str, Dataset], size: int | None, crop: str | None, colour: str | None
    ) -> None:
        if not views:
            raise FerdataError("There are no samples to export.")
        self.views, self.first = views, next(iter(views.values()))
        self.about, self.count = self.first.metadata, sum(map(len, views.values()))
        self.has_images = self.first.storage != "none"
        self.options = Loading(size=size, crop=crop, colour=colour, columns=self.first.columns)
        self._changed = bool(size or colour or crop not in (None, "none"))
        self.terms = f"{self.about.licence}\n\nCite:\n{self.about.citation}\n"

    def only(self, views: dict[str, Dataset]) -> "Source":
        kept = {role: view for role, view in views.items() if len(view)}
        return Source(kept, self.options.size, self.options.crop, self.options.colour)

    def classes(self, name: str) -> tuple[str, ...]:
        """The names of a column's codes, or of its second axis."""
        if name == "target" and (target := self.first.selection.target):
            return target.classes
        if name not in self.first.columns:
            return ()
        attrs = self.first.attributes(name)
        return tuple(
            attrs.get("classes") or [f"AU{unit}" for unit in attrs.get("action_units", ())]
        )

    def blocks(self, label: str, *, files: bool) -> Iterator[Block]:
        """Each role's samples in order. With several roles, the column `split` names them."""
        with progress(label, self.count, " samples") as bar:
            for role, view in self.views.items():
                loader = view.loader(self.options)
                rows = (
                    int(np.clip(_BLOCK_BYTES // loader.shapes.prod(1).mean(), 1, _BLOCK_ROWS))
                    if files
                    else _BLOCK_ROWS
                )
                parts = np.split(np.arange(len(view)), range(rows, len(view), rows))
                with closing(
                    threaded(partial(self._block, role, loader, files and self.has_images), parts)
                ) as blocks:
                    for block in blocks:
                        yield block
                        view.selection.store.free_pages()
                        bar.update(len(block.columns["id"]))

    def require_distinct_images(self) -> None:
        if not self.has_images:
            raise FerdataError(
                f"{self.first.path} holds labels only. Export it as csv, npz or parquet."
            )
        if any(len(np.unique(view.selection.rows())) < len(view) for view in self.views.values()):
            raise FerdataError(
                "This view repeats samples, and a file can be written only once. Use npz or parquet."
            )

    def _block(self, role: str, loader: Loads, with_files: bool, positions: Rows) -> Block:
        selection = self.views[role].selection
        images = (
            [np.empty(shape, np.uint8) for shape in loader.shapes[positions]]
            if with_files and self._changed
            else None
        )
        columns = loader.load(positions, images, np.zeros((len(positions), FRACTIONS)))
        if selection.target and "target" in columns:
            columns["target"] = selection.values(
                "target", positions
            )  # the weights, where batches would draw a class
        if role:
            columns["split"] = np.full(len(positions), role)
        if images is None and with_files:
            return Block(
                role,
                columns,
                [_as_file(source) for source in selection.store.sources(selection.rows(positions))],
            )
        return Block(role, columns, [encode_png(image) for image in images or ()])


def _as_file(source: Array | memoryview) -> bytes:
    if isinstance(source, np.ndarray):
        return encode_png(source)
    return bytes(source) if bytes(source[:2]) in _SUFFIXES else encode_png(decode(source))
