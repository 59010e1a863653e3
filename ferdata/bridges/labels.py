"""The label that a bridge hands to a framework unasked."""

from ferdata.dataset import Dataset
from ferdata.errors import FerdataError


def require_labelled(data: Dataset, label: str) -> None:
    """A loss would take the -1 of a row without a label for a class, or for the last one."""
    if label == "target" and label in data.columns:
        known = data.labels().known()
    elif data.facts(label).group == "labels":
        known = data.column(label).present()
    else:
        return
    if not known.all():
        raise FerdataError(
            f"{(~known).sum():,} of these {len(data):,} samples have no `{label}`. Take the rows "
            "from a split, such as `ds.split(...)[0].train`, or choose those that have one."
        )
