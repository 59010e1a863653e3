"""Several datasets end to end."""

from collections.abc import Iterable

from ferdata.dataset.arguments import DatasetLike, as_datasets
from ferdata.dataset.dataset import Dataset
from ferdata.errors import FerdataError
from ferdata.table import Target
from ferdata.vocabulary import EXPRESSIONS


def concatenate(views: Iterable[DatasetLike]) -> Dataset:
    """Join datasets or views into one, which can be sliced, split, exported and scored.

    Its `classes` are those of all the parts: in their own order if they agree, and otherwise in
    that of the shared expression codes. The column `dataset` says whose a sample is. Other columns
    stay if they mean the same in every file.

    Args:
        views: Open datasets, views such as `fold.train`, or paths. Every row needs a label.
    """
    parts = as_datasets(views)
    targets = [_target(part) for part in parts]
    classes = _classes(targets, [part.name for part in parts])
    return Dataset.joined(parts, Target.joined([each.with_classes(classes) for each in targets]))


def _target(view: Dataset) -> Target:
    target = view.labels()
    if not target.known().all():
        raise FerdataError(
            f"Not every sample of this view of {view.name} has a label, so it cannot be "
            "concatenated. Take its rows from a split, such as `ds.split(...)[0].train`."
        )
    if view.target is None:  # by the whole file, so that its training and test views agree
        return target.with_classes(view.whole_files().labels().occurring())
    return target


def _classes(targets: list[Target], names: list[str]) -> list[str]:
    first = targets[0]
    if any(target.kind != first.kind for target in targets):
        kinds = ", ".join(f"{n} has {t.kind}" for n, t in zip(names, targets, strict=True))
        raise FerdataError(f"Targets of different kinds cannot be concatenated: {kinds}.")
    if all(target.classes == first.classes for target in targets):
        return list(first.classes)
    if first.kind == "class":
        every = dict.fromkeys(name for target in targets for name in target.classes)
        return [name for name in dict.fromkeys([*EXPRESSIONS, *every]) if name in every]
    shared = [name for name in first.classes if all(name in each.classes for each in targets)]
    if not shared or first.codes is not None:
        raise FerdataError(f"The targets of {' and '.join(names)} have no columns in common.")
    return shared
