"""A dataset's manifest: its releases, published counts, errata, labels and terms."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, Literal

from msgspec import field

from ferdata.errors import FerdataError
from ferdata.manifests.files import ROOT, Model, load, names

LabelType = Literal[
    "category", "compound", "distribution", "AU presence", "AU intensity", "dimensional"
]
Origin = Literal["FACS coder", "FACS rule", "annotator", "crowd", "model", "posed", "unstated"]


EXPORT = "export"  # the release, and its part, of any dataset that comes back from an export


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
    supplement: bool = False  # comes apart from the release, so is no part of the fingerprint


class Counts(Model):
    samples: int
    distinct: dict[str, int] = {}  # column: how many different values
    having: dict[str, int] = {}  # column: how many rows have a value
    by: dict[str, dict[str, int]] = {}  # column: value: how many rows
    without_partition: str = ""  # whose rows the published counts leave out


class Part(Model):
    """Files of one role in a download."""

    holds: str
    role: Literal["images", "labels", "both", "annotations", "optional"]
    files: tuple[str, ...] = ()  # the names that they usually arrive under


class Release(Model):
    title: str
    official: bool
    parts: dict[str, Part]
    counts: Counts | None = None  # None for a copy, which should have the first release's
    array_size: int | None = None  # images of this size are stored as an array by default
    image_sizes: tuple[str, ...] = ()  # as released, such as "640x490"
    crops: bool = False  # whether others make these crops anew, under the same names
    own_partitions: bool = False  # whether a repackager, and not the authors, divided the rows
    known: dict[str, int | str | list[int]] = {}  # further facts, which `ferdata check` compares
    citation: str | None = None  # besides the dataset's
    bibtex: str = ""


class KnownPixels(Model):
    """Of an untouched public copy, over its images that have a class."""

    copy: str
    images: int
    size: str
    releases: tuple[str, ...]  # those that should have these very files
    digest: str  # SHA-256 of the sorted `image_hash` values, joined by newlines
    mean_level: float | None = None
    mean_deviation: float | None = None  # of each image's levels


class Option(Model):
    """A choice among a download's contents."""

    help: str
    values: tuple[str, ...]  # the default first


class FileNames(Model):
    """For a dataset whose file names say everything, in place of an adapter."""

    pattern: str  # of a whole name; each named group is a column, and `id` must be one
    values: dict[str, dict[str, str]] = {}  # group: as it is spelt: what it means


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
    bad_frames: dict[str, tuple[tuple[int, int], ...]] = {}  # sequence: inclusive ranges


class Supplement(Model):
    """Openly licensed files that `ferdata fetch` gets."""

    url: str
    licence: str
    citation: str
    bibtex: str
    protocol: str  # the one to suggest first for a file that has them
    columns: tuple[str, ...]
    files: dict[str, str]  # path: SHA-256


class Manifest(Model):
    name: str
    title: str
    access: str
    licence: Licence
    citations: tuple[str, ...]
    colour: Literal["grey", "rgb"]  # the default of arrays and batches
    main_labels: tuple[str, ...]  # what to learn where no protocol says; the first that a copy has
    columns: dict[str, ColumnFacts]
    releases: dict[str, Release]  # best first
    adapter: str = ""  # `module:NAME` in ferdata.adapters; a dataset with `file_names` needs none
    votes: str = ""  # the module in ferdata.adapters that makes targets from its votes
    file_names: FileNames | None = None
    options: dict[str, Option] = {}
    protocol: str = ""  # the one to suggest first
    leakage_protocol: str = ""  # whose rows and targets the leakage experiment takes
    bibtex: str = ""
    filmed: bool = False  # whether its images come as a video for each sequence
    hint: str = ""  # said when the dataset is asked for and not found
    everyday_files: tuple[str, ...] = ()  # names of its files that other downloads have too
    checksums: dict[str, str] = {}  # file: algorithm:digest
    pixels: tuple[KnownPixels, ...] = ()
    errata: Errata = field(default_factory=Errata)
    supplements: dict[str, Supplement] = {}

    def __post_init__(self) -> None:
        parts = {EXPORT: Part(holds="images and columns", role="both")}
        self.releases[EXPORT] = Release("an export of ferdata's own", False, parts)

    def has_usual_images(self, options: Mapping[str, str]) -> bool:
        """Whether these choices give the images that the sizes and digests here are of."""
        return "images" not in self.options or options.get("images") in (
            None,
            self.options["images"].values[0],
        )

    def counts(self, release: str) -> Counts:
        for candidate in (self.releases[release], *self.releases.values()):
            if candidate.counts:
                return candidate.counts
        raise FerdataError(f"The manifest of {self.title} gives no counts.")

    def supplements_among(self, paths: Collection[str]) -> list[Supplement]:
        """Those that gave any of these columns."""
        return [each for each in self.supplements.values() if set(each.columns) & set(paths)]

    def description(self, release: str, paths: Collection[str]) -> dict[str, Any]:
        """The root attributes by which a file with these columns describes itself."""
        facts = self.releases.get(release)
        references = [self.bibtex, facts.bibtex if facts else ""]
        references += [supplement.bibtex for supplement in self.supplements_among(paths)]
        present = [name for name in self.main_labels if f"labels/{name}" in paths]
        return {
            "title": self.title,
            "release_title": facts.title if facts else release,
            "bibtex": "\n".join(filter(None, references)),
            "main_labels": present[:1],
        }


def dataset_names() -> list[str]:
    return names("datasets")


@cache
def dataset(name: str) -> Manifest:
    if name not in dataset_names():
        raise FerdataError(
            f"There is no dataset named {name!r}. Choose from {', '.join(dataset_names())}."
        )
    return load(ROOT / "datasets" / f"{name}.toml", Manifest)


def find(name: str) -> Manifest | None:
    """None for someone's own data, and for a dataset that a later ferdata wrote."""
    return dataset(name) if name in dataset_names() else None
