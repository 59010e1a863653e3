"""What every format is written from: blocks of columns and image files."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import quote

import msgspec
import numpy as np

from ferdata.dataset import Dataset
from ferdata.errors import FerdataError
from ferdata.images import Source, decode, encode_png, probe
from ferdata.loading import BatchColumns, LoadOptions, Renderer
from ferdata.loading.frames import framing_of
from ferdata.output import OutputFile, OutputFolder
from ferdata.parallel import threaded
from ferdata.progress import progress
from ferdata.store import Array, Exported, ExportedColumn, Rows

_BLOCK_ROWS, _BLOCK_BYTES = 1024, 16 << 20
_SUFFIXES = {b"\xff\xd8": "jpg", b"\x89P": "png"}  # what every consumer reads; others become PNG


def safe_name(text: str) -> str:
    """Reversibly, a name that stays in its folder, and has no dot for WebDataset to cut it at."""
    return quote(text, safe=" ").replace(".", "%2E")


@dataclass
class Block:
    role: str
    columns: dict[str, Array]
    files: list[bytes]

    def names(self) -> list[str]:
        """A file name for each image."""
        stems = self.columns["id"]
        if "dataset" in self.columns:
            stems = self.columns["dataset"] + " " + stems
        pairs = zip(stems.tolist(), self.files, strict=True)
        return [f"{safe_name(stem)}.{_SUFFIXES[file[:2]]}" for stem, file in pairs]


class Export:
    """Some views of the same files, by role, and where they are to go."""

    def __init__(
        self,
        views: dict[str, Dataset],
        options: LoadOptions,
        path: Path,
        inputs: list[Path],
        force: bool,
    ) -> None:
        self.views = {role: view for role, view in views.items() if len(view)}
        if not self.views:
            raise FerdataError("There are no samples to export.")
        self.first = next(iter(self.views.values()))
        self.about = self.first.metadata
        self.options = replace(options, columns=self.first.columns)
        self.path, self._inputs, self._force = path, inputs, force
        self._changes_all = bool(
            options.size or options.colour or (options.crop or "none") != "none"
        )

    @property
    def count(self) -> int:
        return sum(map(len, self.views.values()))

    @property
    def terms(self) -> str:
        return f"{self.about.licence}\n\nCite:\n{self.about.citation}\n"

    def description(self) -> bytes:
        """JSON by which `convert` can take an export of one file back."""
        if len(self.first.files) > 1:
            return b""
        store, columns = self.first.files[0], {}
        for name, column in store.columns.items():
            dtype = "text" if column.is_text else column.values.dtype.name
            if name != "image_hash":
                columns[name] = ExportedColumn(column.path, dtype, dict(column.attrs))
        framing = framing_of(self.first, self.options.size, self.options.crop, self.options.colour)
        metadata = msgspec.structs.replace(
            self.about,
            colour="grey" if framing.channels == 1 else "rgb",
            pixel_steps=self.about.pixel_steps + framing.steps(),
        )
        shape = None if store.images is None else list(store.images.shape[1:3])
        shape = [framing.size] * 2 if framing.size else shape
        return msgspec.json.encode(Exported(metadata, columns, shape))

    def file(self, suffix: str) -> OutputFile:
        return OutputFile(self.path, [suffix], self._inputs, self._force)

    def folder(self) -> OutputFolder:
        return OutputFolder(self.path, self._inputs, self._force)

    def classes(self, name: str) -> tuple[str, ...]:
        """The names of a column's codes, or of its second axis."""
        if name == "target":
            return self.first.classes
        return self.first.facts(name).classes if self.first.has(name) else ()

    def blocks(self, label: str, *, files: bool) -> Iterator[Block]:
        """Each role's samples in order. With several roles, the column `split` names them."""
        with progress(label, self.count, " samples") as bar:
            for role, view in self.views.items():
                renderer = Renderer.if_wanted(view, self.options)
                columns = BatchColumns(view, self.options, renderer)
                step = _BLOCK_ROWS
                if files and renderer:
                    image_bytes = renderer.frames.sizes.prod(1).mean() * renderer.channels
                    step = int(np.clip(_BLOCK_BYTES // image_bytes, 1, _BLOCK_ROWS))
                parts = np.split(np.arange(len(view)), range(step, len(view), step))
                make = partial(self._block, role, columns, renderer if files else None)
                with closing(threaded(make, parts)) as blocks:
                    for block in blocks:
                        yield block
                        view.free_pages()
                        bar.update(len(block.columns["id"]))

    def require_distinct_images(self) -> None:
        if not self.first.has_images:
            raise FerdataError(
                f"{self.first.name} holds labels only. Export it as csv, npz or parquet."
            )
        if any(len(view.repeated_ids()) for view in self.views.values()):
            raise FerdataError(
                "This view repeats samples, and a file can be written only once. Use npz or "
                "parquet."
            )

    def _block(
        self, role: str, columns: BatchColumns, renderer: Renderer | None, positions: Rows
    ) -> Block:
        values = columns.load(positions, keys=None)
        if role:
            values["split"] = np.full(len(positions), role)
        if renderer is None:
            return Block(role, values, [])
        sources = self.views[role].sources(positions)
        # Where batches are grey, colour gives something away, so no export keeps it either.
        redrawn = [
            index
            for index, source in enumerate(sources)
            if self._changes_all or (renderer.channels == 1 and probe(source)[2] == 3)
        ]
        images = renderer.frames.separately(positions[redrawn]) if redrawn else []
        for index, image in zip(redrawn, images, strict=True):
            sources[index] = image
        return Block(role, values, [_as_file(source) for source in sources])


def _as_file(source: Source) -> bytes:
    if isinstance(source, np.ndarray):
        return encode_png(source)
    return bytes(source) if bytes(source[:2]) in _SUFFIXES else encode_png(decode(source))
