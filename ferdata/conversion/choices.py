"""The choices of a conversion. `convert` explains each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ferdata import manifests
from ferdata.errors import FerdataError, require_choice, require_flags
from ferdata.images import Framing
from ferdata.manifests import Manifest

FILE_SUFFIXES = (".h5", ".hdf5", ".hdf")


@dataclass(frozen=True, kw_only=True)
class ConvertOptions:
    dataset: str | None = None
    release: str | None = None
    size: int | None = None
    crop: str | None = None
    colour: str | None = None
    storage: str | None = None
    choices: Mapping[str, str] = field(default_factory=dict)  # for options that manifests declare
    labels_only: bool = False
    force: bool = False

    def __post_init__(self) -> None:
        require_flags(labels_only=self.labels_only, force=self.force)
        framing = self.framing("rgb")
        if self.storage is not None:
            require_choice("storage", self.storage, ["array", "encoded"])
        if self.labels_only and (framing.size or self.colour or self.storage):
            raise FerdataError(
                "--labels-only stores no images, so it takes no size, crop, colour or storage."
            )
        if self.release and not self.dataset:
            raise FerdataError("A release belongs to one dataset. Name that too, with --dataset.")
        if self.dataset:
            releases = manifests.dataset(self.dataset).releases
            if self.release:
                require_choice("release", self.release, releases)

    def framing(self, default_colour: str) -> Framing:
        return Framing.of(self.size, self.crop, self.colour or default_colour)

    def values_for(self, manifest: Manifest) -> dict[str, str]:
        """One for each option of a dataset."""
        options = manifest.options.items()
        return {name: self.choices.get(name, option.values[0]) for name, option in options}

    def require_applicable(self, datasets: Iterable[Manifest]) -> None:
        """A choice that none of the datasets has would be dropped in silence."""
        datasets = list(datasets)
        for name in self.choices:
            if not any(name in manifest.options for manifest in datasets):
                titles = " or ".join(manifest.title for manifest in datasets)
                raise FerdataError(f"--{name.replace('_', '-')} is no option of {titles}.")


def dataset_choices(**given: str | bool | None) -> dict[str, str]:
    """Those that are not their option's default, checked against the manifests."""
    choices = {}
    for name, value in given.items():
        if value is None or value is False:
            continue
        for dataset in manifests.dataset_names():
            if option := manifests.dataset(dataset).options.get(name):
                text = "yes" if value is True else value
                require_choice(name, text, option.values)
                if text != option.values[0]:
                    choices[name] = text
    return choices
