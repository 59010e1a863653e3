"""Facial-expression datasets as one HDF5 format, with each paper's split by name and fast batches."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ferdata.errors import FerdataError

if TYPE_CHECKING:
    from ferdata.auditing import audit
    from ferdata.baselines import baseline, leakage
    from ferdata.conversion import convert, fetch, identify
    from ferdata.dataset import Dataset, Fold, Folds, concatenate, open
    from ferdata.evaluation import results_table, score
    from ferdata.exporting import export
    from ferdata.reporting import check, report
    from ferdata.splits import SubjectKFold
    from ferdata.store import verify

__version__ = "0.1.0"
__all__ = [
    "Dataset",
    "FerdataError",
    "Fold",
    "Folds",
    "SubjectKFold",
    "audit",
    "baseline",
    "check",
    "concatenate",
    "convert",
    "export",
    "fetch",
    "identify",
    "leakage",
    "open",
    "report",
    "results_table",
    "score",
    "verify",
]

# Imported on use, so that `import ferdata` and `ferdata --help` load no heavy library.
_HOMES = {
    "auditing": ("audit",),
    "baselines": ("baseline", "leakage"),
    "conversion": ("convert", "fetch", "identify"),
    "dataset": ("Dataset", "Fold", "Folds", "concatenate", "open"),
    "evaluation": ("results_table", "score"),
    "exporting": ("export",),
    "reporting": ("check", "report"),
    "splits": ("SubjectKFold",),
    "store": ("verify",),
}


def __getattr__(name: str) -> Any:
    if name == "synthetic":
        return import_module("ferdata.synthetic")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"ferdata.{home}"), name)
    raise AttributeError(f"module 'ferdata' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
