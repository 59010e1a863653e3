"""Parquet as on the Hugging Face Hub: image files in a column, and class names in the schema."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from ferdata import limits
from ferdata.archives import Archive, Blob, InMemory, Member, wrong_content
from ferdata.containers.container import ABOUT, Container, Packed, shard_of
from ferdata.errors import ArchiveError, FerdataError
from ferdata.extras import require
from ferdata.wording import natural

SUFFIX = ".parquet"
_ROWS_AT_ONCE = 256
_ONE_OF = re.compile(r"-(\d+)-of-(\d+)")


def find(members: list[Member]) -> Iterator[Packed]:
    groups = defaultdict(list)
    for member in members:
        if member.name.lower().endswith(SUFFIX):
            groups[shard_of(member.path)[0]].append(member)
    for path, files in groups.items():
        files.sort(key=lambda file: natural(file.path))
        yield Packed(path, files, partial(_read, path, files))


def _read(path: str, files: list[Member]) -> Container | None:
    _require_all_shards(files)
    container = Container(path)
    for file in files:
        with _opened(file) as parquet:
            if not (image := _image_column(parquet.schema_arrow)):
                return None
            _add(container, file, parquet, image)
    return container if container.images else None


def _add(container: Container, file: Member, parquet: Any, image: str) -> None:
    schema, count = parquet.schema_arrow, parquet.metadata.num_rows
    if len(container.images) + count > limits.MEMBERS:
        raise FerdataError(f"{file.path} takes the rows past the limit of {limits.MEMBERS:,}.")
    top = image.removesuffix(".bytes")
    has_names = top != image and schema.field(top).type.get_field_index("path") >= 0
    others = [
        name
        for name in schema.names
        if name != top and "binary" not in str(schema.field(name).type)
    ]
    classes = _class_names(schema)
    if container.images and (others != list(container.columns) or classes != container.classes):
        raise FerdataError(
            f"{file.path} has other columns or classes than the files beside it. They belong to "
            "different copies: give only one."
        )
    table = parquet.read(others + [f"{top}.path"] * has_names, use_threads=False)
    for name in others:
        container.columns.setdefault(name, []).extend(table[name].to_pylist())
    names = table.flatten()[f"{top}.path"].to_pylist() if has_names else [""] * count
    container.names += [name or "" for name in names]
    container.images += _Rows(file, image, count).members()
    container.partitions += [shard_of(file.path)[1]] * count
    container.classes, container.about = classes, (schema.metadata or {}).get(ABOUT.encode(), b"")


class _Rows(Archive):
    """A member for each row, whose offset is its number. Their sizes are only the mean."""

    def __init__(self, file: Member, column: str, count: int) -> None:
        self._file, self._column, self._count, self.path = file, column, count, file.path

    def members(self) -> Iterator[Member]:
        size = self._file.size // max(self._count, 1)
        return (Member(self, f"row {row}", size, row) for row in range(self._count))

    def blob(self, member: Member) -> Blob:
        return InMemory(next(self.read([member])), member.path)

    def read(self, members: Sequence[Member]) -> Iterator[bytes]:
        images, row, image = self._images(), -1, b""
        for member in members:
            while row < member.offset:
                row, image = row + 1, next(images)
            yield image

    def _images(self) -> Iterator[bytes]:
        with _opened(self._file) as parquet:
            for batch in parquet.iter_batches(
                _ROWS_AT_ONCE, columns=[self._column], use_threads=False
            ):
                column = batch[0].flatten()[0] if self._column.endswith(".bytes") else batch[0]
                yield from (image or b"" for image in column.to_pylist())


@contextmanager
def _opened(file: Member) -> Iterator[Any]:
    try:
        pyarrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    except FerdataError as error:
        raise FerdataError(f"{file.path} is a Parquet file. {error}") from error
    if not file.archive.sniffs_cheaply:
        raise FerdataError(f"{file.path} cannot be read inside this archive. Unpack it first.")
    try:
        with file.archive.blob(file).open(seekable=True) as stream:
            options = {"buffer_size": 1 << 20, "pre_buffer": False}
            yield parquet.ParquetFile(stream, page_checksum_verification=True, **options)
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        what = wrong_content(file.head()) or "cut short or damaged. Download it again"
        raise ArchiveError(f"{file.path} is {what}.") from error


def _image_column(schema: Any) -> str | None:
    """The first that holds bytes, as its path in the schema."""
    for column in schema:
        kind = str(column.type)
        if kind in ("binary", "large_binary"):
            return str(column.name)
        if kind.startswith("struct") and re.search(r"\bbytes: (large_)?binary", kind):
            return f"{column.name}.bytes"
    return None


def _class_names(schema: Any) -> dict[str, Sequence[str]]:
    try:
        features = json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"]
        return {
            name: [str(each) for each in feature["names"]]
            for name, feature in features.items()
            if isinstance(feature, dict) and "names" in feature
        }
    except KeyError, ValueError, TypeError, AttributeError, RecursionError:
        return {}


def _require_all_shards(files: list[Member]) -> None:
    numbers = defaultdict(set)
    for file in files:
        if match := _ONE_OF.search(file.basename):
            start = file.path.removesuffix(file.basename) + file.basename[: match.start()]
            numbers[start, int(match[2])].add(int(match[1]))
    for (start, count), present in numbers.items():
        if len(present) < count:
            raise FerdataError(
                f"{start} comes in {count} Parquet files, and {count - len(present)} of them "
                "are missing. Download those too."
            )
