"""Which rows and labels to score where no split is named."""

import numpy as np

from ferdata.dataset import Dataset
from ferdata.errors import FerdataError
from ferdata.own_data import UserTable
from ferdata.splits import TEST, TRAIN, UNUSED, Folds, ListedRoles
from ferdata.table import Target


def stored_split(view: Dataset, predictions: UserTable) -> Folds[Dataset]:
    """The test partition, the validation partition or all labelled rows.

    It is whichever the predictions' ids come closest to.
    """
    view.require_distinct()
    name = "stored labels" if view.target is None else "a view"
    if predictions.find("valence") and not predictions.find("prediction"):
        dimensions = Target.of_columns([view.column("valence"), view.column("arousal")])
        name, view = "stored labels", view.with_target(dimensions)
    rows = view.labelled()
    if rows.labels().kind == "none" or not len(rows):
        raise FerdataError(f"These rows of {view.name} have no labels to score against.")
    ids, partition = np.strings.lower(rows.text("id")), rows.text("partition")
    given = {id_.lower() for id_ in predictions.ids(predictions.require("id"))}
    choices = {f"{each} partition": partition == each for each in ("test", "val")}
    choices["all rows"] = np.ones(len(rows), bool)
    mismatches = {
        choice: len(given ^ set(ids[tested].tolist()))
        for choice, tested in choices.items()
        if tested.any()
    }
    closest = min(mismatches, key=lambda choice: mismatches[choice])
    roles = np.select([choices[closest], partition == "train"], [TEST, TRAIN], UNUSED)
    return Folds(f"{name}, {closest}", rows.with_target(rows.labels()), ListedRoles(roles))
