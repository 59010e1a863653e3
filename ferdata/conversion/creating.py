"""A file from a user's own table and images."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
from msgspec import structs

from ferdata import delimited, limits, manifests
from ferdata.archives import ARCHIVE_NAME
from ferdata.conversion import path_columns
from ferdata.conversion.choices import FILE_SUFFIXES, ConvertOptions
from ferdata.conversion.container_columns import container_columns
from ferdata.conversion.own_images import ImageFiles, Images, arrays_feed
from ferdata.conversion.writing import Draft, write
from ferdata.errors import ArgumentError, FerdataError, require_choice
from ferdata.manifests.datasets import Origin
from ferdata.output import OutputFile
from ferdata.own_data import OwnColumns, TableLike, UserTable, roles
from ferdata.own_data.reading import read_mapping
from ferdata.paths import PathLike, as_path
from ferdata.store import UNSTATED, Column, Metadata, text_array
from ferdata.wording import natural, some

_HEADER_ROLES = ("id", "subject", "target")


def create(
    table: TableLike | None,
    out: PathLike,
    *,
    name: str,
    images: Images | None = None,
    pattern: str | None = None,
    licence: str | None = None,
    origin: str | None = None,
    citation: str | None = None,
    id: str | None = None,
    image: str | None = None,
    subject: str | None = None,
    sequence: str | None = None,
    frame: str | None = None,
    partition: str | None = None,
    target: str | Sequence[str] = (),
    upright: bool | None = None,
    size: int | None = None,
    crop: str | None = None,
    colour: str | None = None,
    storage: str | None = None,
    force: bool = False,
) -> Path:
    """Make a ferdata file of your own data. Its `metadata.notes` say which column became what.

    Args:
        table: A CSV, DataFrame or dict; or a folder or archive of images, whose class folders or
            `pattern` give the columns; or Parquet, WebDataset or YOLO files.
        out: A name that ends in `.h5`.
        name: Of the dataset.
        images: A folder or an archive; or an array or a list of arrays, one for each row.
        pattern: A regular expression for the images' paths. Each named group is a column.
        licence: The terms, which travel with every output; "unstated" by default.
        origin: Who made the labels: "annotator", "crowd", "FACS coder", "FACS rule", "model",
            or "posed" for the pose that was asked for; "unstated" by default.
        citation: What to cite, one reference a line.
        id: The column of ids, where its name is not a usual one. So for the next five.
        image: The column of paths.
        subject: The column of people.
        sequence: The column of videos.
        frame: The column of frame numbers.
        partition: The column of train, val and test.
        target: The column or columns of the main label.
        upright: Whether to turn photos as their camera marked them. By default they are, unless
            the table has landmarks or boxes: then say whether those belong to the turned photos.
        size: As in `convert`, like `crop`, `colour` and `storage`.
        force: Replace an existing file.

    Returns:
        The path of the file.
    """
    _require_own_name(name)
    options = ConvertOptions(size=size, crop=crop, colour=colour, storage=storage)
    named = {"id": id, "image": image, "subject": subject, "sequence": sequence}
    named |= {"frame": frame, "partition": partition}
    if is_path(table) and _is_images(as_path(table)):
        if images is not None:
            raise FerdataError(f"{table} is no table. Give the images once, or with a CSV.")
        table, images = None, as_path(table)
    inputs = [as_path(each) for each in (table, images) if is_path(each)]
    output = OutputFile(out, FILE_SUFFIXES, inputs, force)

    unpack = table is None and not pattern
    files = ImageFiles(as_path(images), unpack=unpack) if is_path(images) else None
    if files and files.container:
        columns = container_columns(files.container, list(files.members))
        rows, excluded, notes = UserTable(read_mapping(columns)), dict[str, str](), list[str]()
    elif table is None:
        rows, excluded, notes = _table_of_paths(files, pattern)
    elif pattern:
        raise FerdataError("A pattern gives the columns where there is no table. Give only one.")
    else:
        rows, excluded, notes = _read_table(table, named, target), {}, []
    draft = _draft(rows, named, target, checked_origin(origin), files, images)
    has_geometry = any(column.is_in_stored_pixels for column in draft.columns.values())
    metadata = structs.replace(
        draft.metadata,
        dataset=name,
        title=name,
        licence=licence or UNSTATED,
        citation=citation or "",
        notes=draft.metadata.notes + notes,
    )
    upright = True if upright is None and not has_geometry else upright
    write(replace(draft, metadata=metadata, excluded=excluded, upright=upright), output, options)
    return output.path


def is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def checked_origin(origin: str | None) -> str:
    known = {each.lower(): str(each) for each in get_args(Origin)}
    require_choice("origin", str(origin or UNSTATED).lower(), known)
    return known[str(origin or UNSTATED).lower()]


def require_distinct(table: UserTable, ids: list[str]) -> None:
    """Letter case does not tell ids apart: they become file names, and are typed by hand."""
    if "" in ids:
        raise table.error(ids.index(""), "the id is missing.")
    folded = [id_.casefold() for id_ in ids]
    if len(set(folded)) < len(ids):
        repeated = [id_ for id_, count in Counter(folded).items() if count > 1]
        row = folded.index(repeated[0], folded.index(repeated[0]) + 1)
        more = f" So do {some(repeated[1:])}." if repeated[1:] else ""
        raise table.error(row, f"the id {ids[row]} is repeated: it stands more than once.{more}")


def _require_own_name(name: str) -> None:
    if not isinstance(name, str) or not name.strip() or not name.isprintable():
        raise ArgumentError(f"The name is a word or two, such as lab, not {name!r}.")
    if len(name) > limits.NAME_LENGTH:
        raise FerdataError(f"The name is past the limit of {limits.NAME_LENGTH:,} characters.")
    if name.strip().lower() in manifests.dataset_names():
        raise FerdataError(
            f"{name} is a released dataset, which your file would pass for. Choose another name, "
            "or use `ferdata convert`."
        )


def _is_images(path: Path) -> bool:
    return (
        path.is_dir() or path.suffix.lower() == ".parquet" or bool(ARCHIVE_NAME.search(path.name))
    )


def _read_table(
    table: TableLike, named: Mapping[str, str | None], target: str | Sequence[str]
) -> UserTable:
    given = [*filter(None, named.values()), *([target] if isinstance(target, str) else target)]
    wanted = set(map(delimited.plain, given))

    def is_header(names: list[str]) -> bool:
        usual = any(roles.is_usual_name(role, each) for role in _HEADER_ROLES for each in names)
        return usual or not wanted.isdisjoint(names) or not is_path(table)

    return UserTable.read(table, is_header, "a column such as `id`, `file`, `subject` or `label`")


def _table_of_paths(
    files: ImageFiles | None, pattern: str | None
) -> tuple[UserTable, dict[str, str], list[str]]:
    """The table, the images that are left out, and notes."""
    if files is None:
        raise FerdataError("Give a table, or a folder of images.")
    excluded: dict[str, str] = {}
    notes: list[str] = []
    if pattern:
        columns, excluded = path_columns.from_pattern(list(files.members), pattern)
    else:
        columns, notes = path_columns.from_folders(list(files.members))
    for path in excluded:
        del files.members[path]
    return UserTable(read_mapping(columns)), excluded, notes


def _draft(
    table: UserTable,
    named: Mapping[str, str | None],
    target: str | Sequence[str],
    origin: str,
    files: ImageFiles | None,
    arrays: Any,
) -> Draft:
    id_column, image_column = (roles.column_for(role, table, named) for role in ("id", "image"))
    if image_column and table.columns[image_column].dtype.kind not in "Ti":
        arrays = table.columns[image_column] if arrays is None else arrays
        id_column = None if id_column == image_column else id_column
    ids = table.ids(id_column) if id_column else [str(row) for row in range(len(table))]
    require_distinct(table, ids)
    order = np.array(sorted(range(len(ids)), key=lambda row: natural(ids[row])))

    used = [column for column in (id_column, image_column) if column]
    own = OwnColumns(table, named, target, origin, skip=used)
    columns = {"id": Column("samples/id", text_array(ids))} | own.columns
    columns = {name: column.select(order) for name, column in columns.items()}
    taken = [f"id from {id_column or 'the row numbers'}", *own.summary()]

    feed, shape, notes = None, None, list[str]()
    if files is None and arrays is None and image_column and table.path:
        files = _images_beside(table.path, table.ids(image_column))
    if files:
        if not (path_column := image_column or id_column):
            raise FerdataError(f"{table.name} has no column of paths. Name it with --image.")
        paths = table.ids(path_column)
        feed, notes = files.feed([paths[row] for row in order.tolist()])
        taken.insert(1, f"image from {path_column}")
    elif arrays is not None:
        feed, shape = arrays_feed(arrays, order)
    metadata = Metadata.of_own_data("", own.main_labels)
    metadata.notes.extend([f"Columns: {'; '.join(taken)}.", *notes])
    return Draft(metadata, columns, {}, feed, shape, colour_from_images=True)


def _images_beside(table: Path, paths: list[str]) -> ImageFiles | None:
    """Paths that lead from the table's own folder need no --images."""
    leads_to_a_file = any(os.path.isfile(table.parent / path) for path in paths[:100])  # noqa: PTH113
    return ImageFiles(table.parent) if leads_to_a_file else None
