"""All that a score holds, as it is saved. Numbers are fractions, and None is undefined."""

from dataclasses import dataclass, field

from ferdata.manifests.protocols import PublishedResult

Numbers = dict[str, float | None]
Interval = tuple[float, float] | None

NOTHING = "nothing"  # begins `WithoutLeaks.sought` where no leak could have been found


@dataclass(frozen=True)
class Group:
    name: str
    samples: int
    subjects: int | None
    metrics: Numbers
    interval: Interval  # of the leading metric
    small: bool


@dataclass(frozen=True)
class Groups:
    column: str
    origin: str
    groups: list[Group]
    worst: str | None


@dataclass(frozen=True)
class Comparison:
    """These predictions less the others, on the same bootstrap samples."""

    other: str
    metrics: Numbers
    difference: Numbers
    intervals: dict[str, Interval]
    p_value: float | None  # two-sided, of the leading metric


@dataclass(frozen=True)
class WithoutLeaks:
    sought: str
    removed: int
    metrics: Numbers


@dataclass(frozen=True, repr=False)
class Figures:
    name: str  # of the predictions
    protocol: str
    trials: str  # a digest of the split's rows, folds and targets
    source: str
    comparable: bool
    datasets: list[str]  # the tested one last
    samples: int
    folds: int
    metric: str  # the one that leads
    averaging: str
    metrics: Numbers
    intervals: dict[str, Interval]  # 95%
    resampled: str
    resamples: int
    per_label: dict[str, Numbers]
    confusion: dict[str, dict[str, int]] | None  # true class: predicted class: rows
    skew_normalised: Numbers | None
    without_leaks: WithoutLeaks
    published: tuple[PublishedResult, ...]
    citations: list[str]
    bibtex: str = ""
    comparison: Comparison | None = None
    by: list[Groups] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        """The split's name, with the datasets where that does not say them."""
        named = all(dataset in self.protocol for dataset in self.datasets)
        return self.protocol if named else f"{self.protocol}, {' to '.join(self.datasets)}"

    def usual_metrics(self) -> list[str]:
        """The leading one, the two accuracies together, and any that a published result has."""
        both = ["accuracy", "mean_class_accuracy"] if self.confusion else []
        wanted = [self.metric, *both, *(result.metric for result in self.published)]
        return [name for name in dict.fromkeys(wanted) if name in self.metrics]
