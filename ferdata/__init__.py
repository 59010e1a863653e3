"""Facial-expression datasets as one HDF5 format, with each paper's split and fast batches."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ferdata.errors import (
    ArchiveError,
    ArgumentError,
    FerdataError,
    ImageError,
    PartialCopyError,
    RowError,
    SizeError,
    UnusableError,
)

if TYPE_CHECKING:
    from ferdata import augment, synthetic
    from ferdata.auditing import Audit, Finding, audit
    from ferdata.baselines import Leakage, baseline, leakage
    from ferdata.conversion import Identification, attach, convert, create, fetch, identify
    from ferdata.dataset import Dataset, concatenate, folds, open
    from ferdata.evaluation import Score, results_table, score
    from ferdata.exporting import export
    from ferdata.loading import Batches
    from ferdata.manifests import Protocol
    from ferdata.reporting import Check, check, report
    from ferdata.splits import Balance, Fold, Folds, SubjectKFold, protocols
    from ferdata.store import Metadata, verify

__version__ = "0.2.0.dev0"
__all__ = [
    "ArchiveError",
    "ArgumentError",
    "Audit",
    "Balance",
    "Batches",
    "Check",
    "Dataset",
    "FerdataError",
    "Finding",
    "Fold",
    "Folds",
    "Identification",
    "ImageError",
    "Leakage",
    "Metadata",
    "PartialCopyError",
    "Protocol",
    "RowError",
    "Score",
    "SizeError",
    "SubjectKFold",
    "UnusableError",
    "attach",
    "audit",
    "augment",
    "baseline",
    "check",
    "concatenate",
    "convert",
    "create",
    "export",
    "fetch",
    "folds",
    "identify",
    "leakage",
    "open",
    "protocols",
    "report",
    "results_table",
    "score",
    "synthetic",
    "verify",
]

# Imported on use, so that `import ferdata` and `ferdata --help` load no heavy library.
_MODULES = ("augment", "synthetic")
_HOMES = {
    "auditing": ("Audit", "Finding", "audit"),
    "baselines": ("Leakage", "baseline", "leakage"),
    "conversion": ("Identification", "attach", "convert", "create", "fetch", "identify"),
    "dataset": ("Dataset", "concatenate", "folds", "open"),
    "evaluation": ("Score", "results_table", "score"),
    "exporting": ("export",),
    "loading": ("Batches",),
    "manifests": ("Protocol",),
    "reporting": ("Check", "check", "report"),
    "splits": ("Balance", "Fold", "Folds", "SubjectKFold", "protocols"),
    "store": ("Metadata", "verify"),
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"ferdata.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"ferdata.{home}"), name)
    raise AttributeError(f"module 'ferdata' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
