"""Typed models over the TOML files in `manifests/`: what is known of each dataset and protocol."""

from ferdata.manifests.datasets import (
    ColumnFacts,
    Counts,
    Manifest,
    Release,
    dataset,
    dataset_names,
)
from ferdata.manifests.protocols import Protocol, protocol, protocol_names

__all__ = [
    "ColumnFacts",
    "Counts",
    "Manifest",
    "Protocol",
    "Release",
    "dataset",
    "dataset_names",
    "protocol",
    "protocol_names",
]
