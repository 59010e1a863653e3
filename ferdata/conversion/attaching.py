"""A copy of a file with a user's own columns, or with their own images."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

from ferdata import delimited
from ferdata.archives import IMAGE_SUFFIXES
from ferdata.conversion import drafts
from ferdata.conversion.choices import FILE_SUFFIXES, ConvertOptions
from ferdata.conversion.creating import checked_origin, is_path, require_distinct
from ferdata.conversion.own_images import ImageFiles, Images, arrays_feed
from ferdata.conversion.writing import Draft, write
from ferdata.errors import FerdataError
from ferdata.output import OutputFile
from ferdata.own_data import OwnColumns, TableLike, UserTable, canonical, roles
from ferdata.paths import PathLike, as_path
from ferdata.store import Array, Column, Rows, Store, open_store, verify
from ferdata.table import Table
from ferdata.wording import counted, some


def attach(
    file: PathLike,
    table: TableLike | None,
    out: PathLike,
    *,
    images: Images | None = None,
    origin: str | None = None,
    prefix: str = "",
    force: bool = False,
) -> Path:
    """Copy a file with more columns, or with other images. The original's protocols still apply.

    What you add is marked as added, and never replaces a stored column.

    Args:
        file: A ferdata file, or an open dataset.
        table: A CSV, DataFrame or dict with `id`, whose columns are read as `create` reads them.
            Samples that it lacks get missing values. None adds no columns.
        out: A name that ends in `.h5`.
        images: New pixels: a folder or an archive with an image for each id; or arrays, one for
            each row of the table or, without one, of the file.
        origin: Who made what you add, as in `create`; "model" for a detector's.
        prefix: Goes before each new name, as `my_` does in `my_landmarks`.
        force: Replace an existing file.

    Returns:
        The path of the new file.
    """
    if table is None and images is None:
        raise FerdataError("There is nothing to attach. Give a table, or --images.")
    origin = checked_origin(origin)
    inputs = [as_path(each) for each in (file, table, images) if is_path(each)]
    output = OutputFile(out, FILE_SUFFIXES, inputs, force)
    verify(file)  # or a damaged file would pass on its damage under a fresh checksum
    store = open_store(as_path(file))
    draft = drafts.from_store(store, ConvertOptions())

    own, table_rows = None, np.arange(store.size)
    if table is not None:
        own = UserTable.read(table, _is_header, "an `id` column")
        table_rows = _table_rows(own, store)
    if images is not None:
        draft = _with_images(draft, images, own, table_rows, origin)
    if own is not None:
        draft = _with_columns(draft, own, table_rows, origin, prefix)
    write(draft, output, ConvertOptions())
    return output.path


def _is_header(names: list[str]) -> bool:
    return any(roles.is_usual_name("id", name) for name in names)


def _id_column(table: UserTable) -> str:
    return roles.column_for("id", table, {}) or table.require("id")


def _table_rows(table: UserTable, store: Store) -> Rows:
    """For each sample its row in the table, or -1."""
    ids, samples = table.ids(_id_column(table)), Table((store,))
    require_distinct(table, ids)
    found = samples.find(ids)
    excluded = store.excluded()
    if unknown := [ids[row] for row in np.flatnonzero(found < 0) if ids[row] not in excluded]:
        raise FerdataError(
            f"{table.name} has {counted(len(unknown), 'id')} that {store.path.name} lacks: "
            f"{some(unknown)}. Ids look like {samples.text('id')[0]}."
        )
    table_rows = np.full(store.size, -1)
    table_rows[found[found >= 0]] = np.flatnonzero(found >= 0)
    return table_rows


def _with_images(
    draft: Draft, images: Images, table: UserTable | None, table_rows: Rows, origin: str
) -> Draft:
    notes: list[str] = []
    if is_path(images):
        feed, notes = ImageFiles(as_path(images)).feed(_image_paths(draft, table, table_rows))
        shape = None
    elif (table_rows < 0).any():
        raise FerdataError("With arrays as images, the table needs a row for every sample.")
    else:
        feed, shape = arrays_feed(images, table_rows)
    columns: dict[str, Column] = {}
    for column in draft.columns.values():
        if column.is_in_stored_pixels:  # it belongs to the images that are replaced
            column = replace(column, path=f"geometry/original_{column.name}")
        if column.name != "image_hash":
            columns.setdefault(column.name, column)
    is_own = draft.metadata.completeness == "own"
    metadata = structs.replace(
        draft.metadata,
        completeness="own" if is_own else "repackaged",
        pixel_steps=[f"replaced by attached images (origin: {origin})"],
        notes=[*draft.metadata.notes, *notes],
    )
    attributes: dict[str, object] = {"added": 1, "origin": origin}
    return replace(
        draft,
        metadata=metadata,
        columns=columns,
        feed=feed,
        array_shape=shape,
        image_attributes=attributes,
    )


def _image_paths(draft: Draft, table: UserTable | None, table_rows: Rows) -> list[str]:
    """From the table's column of paths, or else the ids, whatever the type of the new images."""
    column = roles.column_for("image", table, {}) if table else None
    if table and column and column != _id_column(table):
        paths = [*table.ids(column), ""]
        return [paths[row] for row in table_rows.tolist()]
    ids: list[str] = draft.columns["id"].array().tolist()
    return [id_.rpartition(".")[0] if id_.lower().endswith(IMAGE_SUFFIXES) else id_ for id_ in ids]


def _with_columns(
    draft: Draft, table: UserTable, table_rows: Rows, origin: str, prefix: str
) -> Draft:
    skipped = [_id_column(table)]
    if draft.image_attributes and (paths := roles.column_for("image", table, {})):
        skipped.append(paths)
    skipped += [name for name in table.columns if _says_nothing_new(table, name, draft, table_rows)]
    new = {name: values for name, values in table.columns.items() if name not in skipped}
    if not new:
        if draft.image_attributes:
            return draft
        raise FerdataError(f"{table.name} has no column that the file does not have already.")
    own = OwnColumns(replace(table, columns=new), {}, (), origin, skip=())
    columns, taken = dict(draft.columns), []
    for column in own.columns.values():
        sources = own.taken[column.name]
        added = _added(column, sources[0], prefix, origin, columns)
        columns[added.name] = replace(added, values=_by_sample(column, table_rows))
        taken.append(f"{added.name} from {some(sources)}")
    notes = [f"Attached (origin: {origin}): {'; '.join(taken)}."]
    if lacking := int((table_rows < 0).sum()):
        notes.append(f"The attached table has no row for {counted(lacking, 'sample')}.")
    metadata = structs.replace(draft.metadata, notes=[*draft.metadata.notes, *notes])
    if not metadata.main_labels and not prefix:
        metadata = structs.replace(metadata, main_labels=own.main_labels)
    return replace(draft, columns=columns, metadata=metadata)


def _says_nothing_new(table: UserTable, name: str, draft: Draft, table_rows: Rows) -> bool:
    """A table that began as `ds.table` repeats the stored columns, and has empty ones."""
    values, listed = table.columns[name], table_rows >= 0
    if values.ndim > 1 or values.dtype == object:
        return False
    spellings, codes = table.names(name)
    stored = draft.columns.get(delimited.plain(name))
    if not any(spellings) or delimited.plain(name) == "image_hash":
        return True
    if stored is None or stored.values.ndim > 1:
        return False
    stored = stored.select(listed)
    if stored.is_text or stored.classes:
        given = np.array([canonical(each) for each in spellings])[codes[table_rows[listed]]]
        names, own = np.unique(stored.groups(), return_inverse=True)
        return bool((given == np.array([canonical(each) for each in names.tolist()])[own]).all())
    numbers = np.where(stored.present(), stored.values, np.nan)
    return np.allclose(table.numbers(name)[table_rows[listed]], numbers, equal_nan=True)


def _added(
    column: Column, source: str, prefix: str, origin: str, stored: dict[str, Column]
) -> Column:
    group, name = column.group, column.name
    if name == "expression" and name in stored:
        name = delimited.plain(source)
    if prefix:
        name = delimited.plain(prefix + name)
        group = "attributes" if group == "samples" else group
    if name in stored or name in ("target", "image") or name.startswith("original_"):
        raise FerdataError(
            f"The file has a column `{name}` already, and what is stored is never replaced. "
            "Rename yours, or give --prefix my_ (prefix=)."
        )
    attributes = {**column.attrs, "origin": origin, "added": 1}
    if group == "labels":
        attributes["supplement"] = 1
    return Column(f"{group}/{name}", column.values, attributes)


def _by_sample(column: Column, table_rows: Rows) -> Array:
    values = column.values[table_rows]
    values[table_rows < 0] = {"S": b"", "f": np.nan}.get(values.dtype.kind, -1)
    return values
