"""Typed models over the TOML files in `manifests/`: what is known of each dataset and protocol."""

from ferdata.manifests.datasets import Counts, Manifest, Release, dataset, dataset_names, find
from ferdata.manifests.landmarks import scheme_attributes
from ferdata.manifests.protocols import (
    Protocol,
    is_from_a_paper,
    protocol,
    protocol_names,
)

__all__ = [
    "Counts",
    "Manifest",
    "Protocol",
    "Release",
    "dataset",
    "dataset_names",
    "find",
    "is_from_a_paper",
    "protocol",
    "protocol_names",
    "scheme_attributes",
]
