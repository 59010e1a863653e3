"""A protocol's manifest: rows, target, folds, metric, sources and expected counts."""

from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated, Literal

from msgspec import Meta, field

from ferdata.errors import FerdataError
from ferdata.manifests.files import ROOT, Model, load, names
from ferdata.paths import PathLike, as_path

Names = Annotated[tuple[str, ...], Meta(min_length=1)]
Units = Annotated[tuple[int, ...], Meta(min_length=1)]
Role = Literal["train", "val", "test"]
Partition = Literal["train", "val", "test", "auto"]


def _require_distinct(items: Iterable[object], what: str) -> None:
    """msgspec reports a ValueError as it does a wrong type, with the field's place in the file."""
    if repeated := [item for item, count in Counter(items).items() if count > 1]:
        raise ValueError(f"the {what} {repeated[0]} is listed twice")


class RowRule(Model):
    frames: Literal["all", "peak", "last-three"] = "all"  # of each labelled sequence
    first_frame_as_neutral: bool = False
    whole_sequences: bool = False  # whether a row stands for all the frames of its sequence
    expressions: tuple[str, ...] = ()  # only rows of these classes, whatever the target
    without: tuple[str, ...] = ()  # flag columns: rows where one is set are left out

    def __post_init__(self) -> None:
        if self.first_frame_as_neutral and self.frames == "all":
            raise ValueError('first_frame_as_neutral needs frames = "peak" or "last-three"')


class Classes(Model, tag="classes"):
    classes: Names
    column: str = "expression"

    def __post_init__(self) -> None:
        _require_distinct(self.classes, "class")


class Votes(Model, tag="votes"):
    """Made from vote counts, by a rule that the dataset's adapter declares."""

    rule: str
    column: str = ""  # by default, the one that the adapter names


class _Units(Model):
    action_units: Units

    def __post_init__(self) -> None:
        _require_distinct(self.action_units, "action unit")


class Presence(_Units, tag="AU presence"):
    threshold: Annotated[int, Meta(ge=1, le=5)] | None = None  # the least intensity that counts


class Intensity(_Units, tag="AU intensity"):
    pass


class Dimensions(Model, tag="valence and arousal"):
    pass


class _Folds(Model, kw_only=True):
    provenance: Literal["published", "authors' code", "reconstructed"] = "reconstructed"


class Partitions(_Folds, tag="partitions"):
    """One fold, from the release's own partitions."""

    test: Annotated[tuple[Partition, ...], Meta(min_length=1)]
    train: tuple[Partition, ...] = ()
    val: tuple[Partition, ...] = ()

    def __post_init__(self) -> None:
        _require_distinct([*self.train, *self.val, *self.test], "partition")


class LeaveOneSubjectOut(_Folds, tag="leave one subject out"):
    pass


class SubjectPosition(_Folds, tag="subject position"):
    """The subject at position i among the labelled subjects, sorted, is tested in fold i mod k."""

    k: Annotated[int, Meta(ge=2, le=10_000)]
    among: int | None = None  # labelled subjects; with any other number, the positions shift


class SubjectGroups(_Folds, tag="subject groups"):
    """Fold i tests group i, and trains on everyone else."""

    test: Annotated[tuple[Names, ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        _require_distinct((subject for group in self.test for subject in group), "subject")


class TestOnly(_Folds, tag="test only"):
    pass


class Base(Model):
    """The protocol that chooses each dataset's rows and labels; by default, its stored ones."""

    classes: dict[str, str] = {}
    action_units: dict[str, str] = {}


class Across(_Folds, tag="across datasets"):
    """Train on one file and test on another, over the classes or action units that they share."""

    base: Base = field(default_factory=Base)
    train: str | None = None  # a dataset; otherwise the first file
    classes: tuple[str, ...] = ()  # at most these


class Metric(Model):
    name: Literal["accuracy", "mean_class_accuracy", "f1", "roc_auc", "icc", "rmse", "ccc"] = (
        "accuracy"
    )
    averaging: Literal["pooled", "mean of folds"] = "pooled"


class Expected(Model):
    releases: tuple[str, ...] = ()  # empty for any
    samples: int | None = None
    subjects: int | None = None
    tested: tuple[int, ...] = ()  # rows, for each fold
    rows: dict[Role, int] = {}
    classes: dict[
        Role | Literal["all"], tuple[int, ...]
    ] = {}  # in the order of the target's classes
    may_lack: tuple[str, ...] = ()  # samples that even a complete copy may have had to exclude


class PublishedResult(Model):
    method: str
    metric: str
    value: float  # a fraction
    source: str


TargetRule = Classes | Votes | Presence | Intensity | Dimensions
FoldRule = Partitions | LeaveOneSubjectOut | SubjectPosition | SubjectGroups | TestOnly | Across


class Protocol(Model):
    name: str
    folds: FoldRule
    dataset: str | None = None  # None across datasets
    target: TargetRule | None = None  # None for the stored labels, and across datasets
    title: str = ""
    source: str = ""
    attribution: Literal["confirmed", "unconfirmed"] = "unconfirmed"
    from_a_paper: bool = True  # believed only of the protocols that come with ferdata
    about: str = ""
    options: dict[str, str] = {}  # of the conversion, as the paper had them
    rows: RowRule = field(default_factory=RowRule)
    metric: Metric | None = None
    expected: tuple[Expected, ...] = ()  # the first that fits the release applies
    results: tuple[PublishedResult, ...] = ()

    def __post_init__(self) -> None:
        classes = self.target.classes if isinstance(self.target, Classes) else ()
        if self.rows.first_frame_as_neutral and "neutral" not in classes:
            raise ValueError(
                "with first_frame_as_neutral, the target's classes must include neutral"
            )
        counted = [len(row) for each in self.expected for row in each.classes.values()]
        if classes and set(counted) - {len(classes)}:
            raise ValueError(
                f"expected.classes needs a count for each of the {len(classes)} classes"
            )
        chooses_rows = self.target or self.expected or self.rows != RowRule()
        if isinstance(self.folds, Across) and chooses_rows:
            raise ValueError(
                "across datasets, the rows, target and expected counts come from the base protocols"
            )


def protocol_names() -> list[str]:
    return names("protocols")


def is_from_a_paper(name: str) -> bool:
    return name in protocol_names() and protocol(name).from_a_paper


def protocol(name: PathLike) -> Protocol:
    """A protocol by its name, or from the user's own TOML file."""
    path, known = as_path(name), str(name).strip().lower()
    if known in protocol_names():
        return load(ROOT / "protocols" / f"{known}.toml", Protocol)
    if path.suffix.lower() != ".toml" and not path.is_file():
        close = get_close_matches(known, protocol_names(), 3)
        hint = f"Close: {', '.join(close)}. " if close else ""
        raise FerdataError(
            f"There is no protocol named {str(name)!r}. {hint}"
            "`ferdata protocols` lists them; a .toml file of your own will do too."
        )
    own = load(path, Protocol)
    if own.name.strip().lower() in protocol_names() and own != protocol(own.name):
        raise FerdataError(
            f"{path} differs from the published protocol {own.name}, and its results would pass "
            "for that one's. Give the file another name."
        )
    return own
