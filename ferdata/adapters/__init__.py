"""One module a dataset: members in, a table of samples and the whereabouts of each image out."""

from importlib import import_module

from ferdata.adapters import file_names
from ferdata.adapters.contract import Adapter, Parts, Pattern, Request
from ferdata.adapters.samples import Samples
from ferdata.manifests import Manifest

__all__ = ["Adapter", "Parts", "Pattern", "Request", "Samples", "adapter_of"]


def adapter_of(manifest: Manifest) -> Adapter:
    if manifest.file_names:
        return file_names.adapter(manifest.file_names, manifest.errata.renamed)
    module, _, name = manifest.adapter.partition(":")
    adapter: Adapter = getattr(import_module(f"ferdata.adapters.{module}"), name)
    return adapter
