"""A dataset's manifest: its releases, published counts, errata, labels and terms."""

from functools import cache
from typing import Literal

from msgspec import field

from ferdata.errors import FerdataError
from ferdata.manifests.files import ROOT, Model, load, names

LabelType = Literal[
    "category", "compound", "distribution", "AU presence", "AU intensity", "dimensional"
]
Origin = Literal["FACS coder", "FACS rule", "annotator", "crowd", "model"]


class Licence(Model):
    text: str
    usage: Literal["non-commercial research", "unstated"]
    redistribution: Literal["forbidden", "unstated"]


class ColumnFacts(Model, omit_defaults=True):
    """The attributes that a column is stored with."""

    description: str
    origin: Origin | None = None
    label_type: LabelType | None = None
    classes: tuple[str, ...] = ()  # names of the codes, or of the columns of a distribution
    action_units: tuple[int, ...] = ()
    scheme: str | None = None
    supplement: bool = (
        False  # whether it comes apart from the release, and so is no part of the fingerprint
    )


class Counts(Model):
    samples: int
    distinct: dict[str, int] = {}  # column: how many different values
    having: dict[str, int] = {}  # column: how many rows have a value
    by: dict[str, dict[str, int]] = {}  # column: value: how many rows


class Part(Model):
    """Files of one role in a download."""

    holds: str
    role: Literal["images", "labels", "both", "annotations", "optional"]
    files: tuple[str, ...] = ()  # the names that they usually arrive under


class Release(Model):
    title: str
    official: bool
    parts: dict[str, Part]
    counts: Counts | None = (
        None  # None for a copy of the first release, whose counts it should have
    )
    array_size: int | None = None  # images of this size are stored as an array by default
    known: dict[
        str, int | str | list[int]
    ] = {}  # further facts of the real data, which `ferdata check` compares
    citation: str | None = None  # besides the dataset's


class Exclusion(Model):
    """A sample that is missing or faulty in every copy."""

    id: str
    reason: str
    certain: bool = True  # otherwise it is left out only if it really fails
    counted: bool = True  # whether the published counts include it


class Errata(Model):
    exclusions: tuple[Exclusion, ...] = ()
    renamed: dict[str, str] = {}  # file's stem: the id that it belongs to
    ignored: dict[str, str] = {}  # file's stem: why
    action_units: dict[str, dict[str, int]] = {}  # sequence: AU as written: AU as meant
    bad_frames: dict[str, tuple[tuple[int, int], ...]] = {}  # subject: inclusive ranges


class Supplement(Model):
    """Openly licensed files that `ferdata fetch` gets."""

    url: str
    licence: str
    citation: str
    columns: tuple[str, ...]
    files: dict[str, str]  # path: SHA-256


class Manifest(Model):
    name: str
    title: str
    access: str
    protocol: str  # the one to suggest first
    licence: Licence
    citations: tuple[str, ...]
    colour: Literal["grey", "rgb"]  # the default of arrays and batches
    columns: dict[str, ColumnFacts]
    releases: dict[str, Release]  # best first
    filmed: bool = False  # whether its images come as a video for each sequence
    hint: str = ""  # said when the dataset is asked for and not found
    checksums: dict[str, str] = {}  # file: algorithm:digest
    errata: Errata = field(default_factory=Errata)
    supplements: dict[str, Supplement] = {}

    def release_title(self, release: str) -> str:
        return self.releases[release].title if release in self.releases else release

    def counts(self, release: str) -> Counts:
        counts = self.releases[release].counts or next(iter(self.releases.values())).counts
        assert counts
        return counts


def dataset_names() -> list[str]:
    return names("datasets")


@cache
def dataset(name: str) -> Manifest:
    if name not in dataset_names():
        raise FerdataError(
            f"There is no dataset named {name!r}. Choose from {', '.join(dataset_names())}."
        )
    return load(ROOT / "datasets" / f"{name}.toml", Manifest)
