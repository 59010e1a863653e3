"""Protocols, folds and split files. They need no pixels."""

from ferdata.splits.across import run_across
from ferdata.splits.balance import Balance
from ferdata.splits.folds import Fold, Folds
from ferdata.splits.own_table import read_own_table
from ferdata.splits.protocol_targets import protocol_target
from ferdata.splits.reading import load_split
from ferdata.splits.roles import ROLES, TEST, TRAIN, UNUSED, VAL, ListedRoles
from ferdata.splits.running import protocols, run_protocol, usual_protocol
from ferdata.splits.splitter import SubjectKFold
from ferdata.splits.subject_folds import make_folds
from ferdata.splits.validation import with_validation

__all__ = [
    "ROLES",
    "TEST",
    "TRAIN",
    "UNUSED",
    "VAL",
    "Balance",
    "Fold",
    "Folds",
    "ListedRoles",
    "SubjectKFold",
    "load_split",
    "make_folds",
    "protocol_target",
    "protocols",
    "read_own_table",
    "run_across",
    "run_protocol",
    "usual_protocol",
    "with_validation",
]
