"""Making files: from downloads, from users' own data, and from other files."""

from ferdata.conversion.attaching import attach
from ferdata.conversion.choices import ConvertOptions, dataset_choices
from ferdata.conversion.creating import create
from ferdata.conversion.identification import Identification, identify
from ferdata.conversion.run import Outcome, conversions, convert
from ferdata.conversion.supplements import fetch

__all__ = [
    "ConvertOptions",
    "Identification",
    "Outcome",
    "attach",
    "conversions",
    "convert",
    "create",
    "dataset_choices",
    "fetch",
    "identify",
]
