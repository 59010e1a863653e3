"""Which rows and labels to score where no split is named."""

from dataclasses import replace

import numpy as np

from ferdata import splits
from ferdata.dataset import Dataset, Folds
from ferdata.evaluation.predictions import Sheet
from ferdata.manifests import protocols as spec
from ferdata.splits.split import UNUSED


def stored_split(view: Dataset, sheet: Sheet) -> Folds:
    """The test partition, the validation partition or all labelled rows: whichever the predictions come closest to."""
    table, target = view.selection.table(), None
    if "valence" in sheet.columns and "prediction" not in sheet.columns:
        target = spec.Dimensions()
    protocol = view.selection.protocol or spec.Protocol(
        "stored labels", spec.TestOnly(), target=target
    )
    if view.selection.target and not target:
        rows = np.arange(len(view))
        base = splits.Split.of(
            table, rows, view.selection.target, name="a view", count=1, roles=lambda _: rows
        )
    else:
        base = splits.run_protocol(protocol, table, allow_partial=True)
    ids, given, partition = (
        np.strings.lower(base.text("id").astype(str)),
        set(sheet.keys("id")),
        base.text("partition"),
    )
    choices = {f"{name} partition": partition == name for name in ("test", "val")} | {
        "all rows": ids == ids
    }
    name = min(
        (key for key in choices if choices[key].any()),
        key=lambda key: len(given ^ set(ids[choices[key]])),
    )
    roles = np.select([choices[name], partition == "train"], [splits.TEST, splits.TRAIN], UNUSED)
    split = replace(
        base, name=f"{base.name}, {name}", comparable=False, protocol=None, roles=lambda _: roles
    )
    return Folds(split, [view.selection], Dataset)
