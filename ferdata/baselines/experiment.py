"""The leakage experiment: the same features and classifiers under three ways of making folds."""

from dataclasses import dataclass
from html import escape
from itertools import product

import numpy as np

from ferdata.baselines.features import features
from ferdata.baselines.models import fit_predict, prepared
from ferdata.dataset import Dataset
from ferdata.errors import FerdataError
from ferdata.evaluation.metrics import Predicted
from ferdata.evaluation.trials import Trials
from ferdata.randomness import RandomGenerator
from ferdata.splits import Target
from ferdata.splits.folds import subject_folds
from ferdata.store import Array
from ferdata.wording import aligned
from ferdata.work import progress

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
        rows = [
            [
                *key,
                *(
                    f"{np.mean(seeds):.3f} ({min(seeds):.3f} to {max(seeds):.3f})"
                    for seeds in schemes.values()
                ),
            ]
            for key, schemes in self.results.items()
        ]
        heading = f"{self.metric} on {self.samples:,} frames of {self.subjects} subjects: the mean over seeds, and the range"
        return "\n".join([heading, *aligned([["features", "classifier", *SCHEMES], *rows])])

    def chart(self) -> str:
        """An SVG with a bar for each mean and a line over the range."""
        left, width, parts = 250, 400, []
        for index, (scheme, colour) in enumerate(zip(SCHEMES, _COLOURS, strict=True)):
            parts.append(
                f'<text x="{left + 135 * index}" y="20" fill="{colour}" font-weight="bold">{scheme}</text>'
            )
        for row, (key, schemes) in enumerate(self.results.items()):
            top = 36 + 58 * row
            parts.append(
                f'<text x="{left - 10}" y="{top + 27}" text-anchor="end">{", ".join(key)}</text>'
            )
            for index, (seeds, colour) in enumerate(zip(schemes.values(), _COLOURS, strict=True)):
                y, (low, mean, high) = (
                    top + 15 * index,
                    (width * f(seeds) for f in (np.min, np.mean, np.max)),
                )
                parts.append(
                    f'<rect x="{left}" y="{y}" width="{mean:.1f}" height="13" fill="{colour}"/>'
                )
                parts.append(
                    f'<path d="M{left + low:.1f} {y + 6.5}H{left + high:.1f}" stroke="#222"/>'
                )
                parts.append(
                    f'<text x="{left + high + 6:.1f}" y="{y + 11}">{np.mean(seeds):.2f}</text>'
                )
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{40 + 58 * len(self.results)}" '
            f'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="#fff"/>'
            f'<text x="10" y="20">{escape(self.metric)}</text>{"".join(parts)}</svg>\n'
        )


def leakage(data: Dataset, *, k: int = 5, seeds: int = 5) -> Leakage:
    """Run it on a file with subjects: on CK+'s last three frames, or on a sample of DISFA's with its 8 usual units."""
    data.selection.table().subjects  # noqa: B018  # explains why, if there are none
    if seeds < 1:
        raise FerdataError(f"It needs at least one seed, not {seeds}.")
    protocol = "ckplus-10fold" if "sequence_expression" in data.columns else "disfa-luo2022"
    split = data.split(protocol, allow_partial=True).split
    chosen = np.sort(RandomGenerator(0).permutation(len(split.rows))[:_MOST_ROWS])
    view, target = data[split.rows[chosen]], split.target.select(chosen)
    subject, sequence = (
        np.unique(view.array(name), return_inverse=True)[1] for name in ("subject", "sequence")
    )
    if sequence.max() == subject.max():
        sequence = (
            sequence * _PIECES + (view.array("frame") - 1) * _PIECES // view.array("frame").max()
        )
    tables = {}
    if "landmarks" in view.columns:
        tables = {
            "raw shape": features(view, "shape", from_neutral=False),
            "shape less neutral": features(view, "shape"),
        }
    if view.storage != "none" or not tables:
        tables["HOG"] = features(view, "hog")
    results = {
        key: {scheme: list[float]() for scheme in SCHEMES} for key in product(tables, _CLASSIFIERS)
    }
    with progress("Cross-validating", seeds * len(SCHEMES) * len(results), " runs") as bar:
        for seed, (scheme, groups) in product(
            range(seeds), zip(SCHEMES, (np.arange(len(view)), sequence, subject), strict=True)
        ):
            _, (tested,) = subject_folds(groups, target, k, 1, seed)
            for name, classifier in results:
                results[name, classifier][scheme].append(
                    _cross_validated(tables[name], target, tested, classifier)
                )
                bar.update()
    return Leakage(
        "Accuracy" if target.kind == "class" else "Mean F1",
        len(view),
        int(subject.max()) + 1,
        results,
    )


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
        Trials(target, predicted, tested, tested).measured(False)["accuracy" if is_class else "f1"][
            0
        ]
    )
