"""The leakage experiment: the same models under three ways of making folds."""

from dataclasses import dataclass
from html import escape
from itertools import product

import numpy as np

from ferdata import manifests
from ferdata.baselines.features import features
from ferdata.baselines.models import fit_predict, prepared
from ferdata.dataset import Dataset, DatasetLike, as_dataset
from ferdata.errors import FerdataError, require_whole
from ferdata.evaluation.metrics import Predicted
from ferdata.evaluation.resampling import ScoredRows
from ferdata.progress import progress
from ferdata.randomness import RandomGenerator
from ferdata.splits.subject_folds import balanced_roles
from ferdata.store import Array
from ferdata.table import Target
from ferdata.wording import aligned

SCHEMES = ("frame-level", "sequence-held-out", "subject-independent")
_COLOURS = ("#c8553d", "#e0a030", "#2a6f97")
_CLASSIFIERS = ("linear", "nearest neighbour")
_MOST_ROWS = 1500
_PIECES = 10  # that stand for sequences where a subject has one long video


@dataclass(frozen=True, repr=False)
class Leakage:
    """`results[features, classifier][scheme]` lists the metric for each seed."""

    metric: str
    samples: int
    subjects: int
    results: dict[tuple[str, str], dict[str, list[float]]]

    def __repr__(self) -> str:
        rows = [["features", "classifier", *SCHEMES]]
        for key, schemes in self.results.items():
            cells = [f"{np.mean(s):.3f} ({min(s):.3f} to {max(s):.3f})" for s in schemes.values()]
            rows.append([*key, *cells])
        heading = (
            f"{self.metric} on {self.samples:,} frames of {self.subjects} subjects: the mean over "
            "seeds, and the range"
        )
        return "\n".join([heading, *aligned(rows)])

    def chart(self) -> str:
        """An SVG with a bar for each mean and a line over the range."""
        left, width, parts = 250, 400, []
        for index, (scheme, colour) in enumerate(zip(SCHEMES, _COLOURS, strict=True)):
            x = left + 135 * index
            parts.append(f'<text x="{x}" y="20" fill="{colour}" font-weight="bold">{scheme}</text>')
        for row, (key, schemes) in enumerate(self.results.items()):
            top, title = 36 + 58 * row, ", ".join(key)
            parts.append(f'<text x="{left - 10}" y="{top + 27}" text-anchor="end">{title}</text>')
            for index, (seeds, colour) in enumerate(zip(schemes.values(), _COLOURS, strict=True)):
                y, mean = top + 15 * index, np.mean(seeds)
                low, high = left + width * min(seeds), left + width * max(seeds)
                parts += [
                    f'<rect x="{left}" y="{y}" width="{width * mean:.1f}" height="13" ',
                    f'fill="{colour}"/><path d="M{low:.1f} {y + 6.5}H{high:.1f}" stroke="#222"/>',
                    f'<text x="{high + 6:.1f}" y="{y + 11}">{mean:.2f}</text>',
                ]
        height = 40 + 58 * len(self.results)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{height}" '
            'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="#fff"/>'
            f'<text x="10" y="20">{escape(self.metric)}</text>{"".join(parts)}</svg>\n'
        )


def leakage(data: DatasetLike, *, k: int = 5, seeds: int = 5) -> Leakage:
    """Measure what folds that share subjects do to a score, on up to 1,500 labelled frames.

    Args:
        data: A dataset with subjects and sequences, or its path.
        k: The number of folds.
        seeds: How many different sets of folds.
    """
    require_whole("The number of seeds", seeds, 1)
    view = _frames(as_dataset(data))
    target, subject, sequence = view.labels(), view.require_subjects(), view.codes("sequence")
    frame = view.array("frame")
    if sequence.max() == subject.max():
        sequence = sequence * _PIECES + (frame - 1).clip(0) * _PIECES // max(frame.max(), 1)
    tables = {}
    if view.has("landmarks"):
        tables["raw shape"] = features(view, "shape", from_neutral=False)
        tables["shape less neutral"] = features(view, "shape")
    if view.has_images or not tables:
        tables["HOG"] = features(view, "hog")
    groups = dict(zip(SCHEMES, (np.arange(len(view)), sequence, subject), strict=True))
    results: dict[tuple[str, str], dict[str, list[float]]] = {
        key: {scheme: [] for scheme in SCHEMES} for key in product(tables, _CLASSIFIERS)
    }
    with progress("Cross-validating", seeds * len(SCHEMES) * len(results), " runs") as bar:
        for seed, scheme in product(range(seeds), SCHEMES):
            (tested,) = balanced_roles(groups[scheme], target, k, 1, seed).tested_in
            for name, classifier in results:
                value = _cross_validated(tables[name], target, tested, classifier)
                results[name, classifier][scheme].append(value)
                bar.update()
    metric = "Accuracy" if target.kind == "class" else "Mean F1"
    return Leakage(metric, len(view), int(subject.max()) + 1, results)


def _frames(data: Dataset) -> Dataset:
    manifest = manifests.find(data.name)
    rows = data.labelled()
    rows.require_subjects()
    if manifest and manifest.leakage_protocol:
        rows = data.split(manifest.leakage_protocol, allow_partial=True).data
    if rows.labels().kind not in ("class", "AU presence") or not rows.has("sequence"):
        raise FerdataError("The experiment needs sequences, and classes or AU presence as labels.")
    return rows.take(np.sort(RandomGenerator(0).permutation(len(rows))[:_MOST_ROWS]))


def _cross_validated(table: Array, target: Target, tested: Array, classifier: str) -> float:
    scores, truth = np.zeros((len(table), len(target.classes))), target.strata()[1]
    for fold in np.unique(tested):
        train, test = tested != fold, tested == fold
        if classifier == "linear":
            scores[test] = fit_predict(
                table[train], target.select(train), table[test], standardise=True
            )
        else:
            known, unknown = prepared(table[train], table[test], standardise=True)
            scores[test] = truth[train][((known**2).sum(1) - 2 * unknown @ known.T).argmin(1)]
    is_class = target.kind == "class"
    predicted = (
        Predicted(scores.argmax(1), None)
        if is_class
        else Predicted(None, (scores > 0).astype(float))
    )
    return float(
        ScoredRows(target, predicted, tested, tested).measured(False)[
            "accuracy" if is_class else "f1"
        ][0]
    )
