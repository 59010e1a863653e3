"""Manifests in words, for the command line and the docs."""

from ferdata.manifests import protocols as spec

_PROVENANCE = {
    "published": "published",
    "authors' code": "taken from the authors' code",
    "reconstructed": "reconstructed",
}
_FRAMES = {
    "peak": "the peak frame of each labelled sequence",
    "last-three": "the last three frames of each labelled sequence",
}


def protocol_fields(protocol: spec.Protocol) -> list[tuple[str, str]]:
    source = protocol.source
    if source and protocol.attribution != "confirmed":
        source += " (attribution unconfirmed)"
    metric = "accuracy for classes, f1 for action units; pooled"
    if protocol.metric:
        metric = f"{protocol.metric.name}, {protocol.metric.averaging}"
    fields = [
        ("source", source),
        ("rows", _rows(protocol)),
        ("target", _target(protocol)),
        ("folds", f"{_folds(protocol.folds)}; {_PROVENANCE[protocol.folds.provenance]}"),
        ("metric", metric),
    ]
    for expected in protocol.expected:
        fields.append(("counts", _counts(expected)))
    for result in protocol.results:
        text = f"{result.method}: {result.metric} {result.value:g} ({result.source})"
        fields.append(("result", text))
    fields.append(("about", protocol.about))
    return [(name, text) for name, text in fields if text]


def _rows(protocol: spec.Protocol) -> str:
    if isinstance(protocol.folds, spec.Across):
        bases = [*protocol.folds.base.classes.values(), *protocol.folds.base.action_units.values()]
        return f"each file's rows under its base protocol: {', '.join(bases)}"
    rows = protocol.rows
    frames = _FRAMES.get(rows.frames, "every row that has the target")
    words = [f"{protocol.dataset or 'any dataset'}: {frames}"]
    if rows.first_frame_as_neutral:
        words.append("and its first frame as neutral")
    if rows.expressions:
        words.append(f"of the classes {', '.join(rows.expressions)}")
    words += [f"without those flagged {flag}" for flag in rows.without]
    return ", ".join(words)


def _target(protocol: spec.Protocol) -> str:
    match target := protocol.target:
        case spec.Classes():
            return ", ".join(target.classes)
        case spec.Votes():
            return f"the {target.rule} rule on {target.column or 'the votes'}"
        case spec.Presence():
            threshold = f", at intensity {target.threshold} or more" if target.threshold else ""
            return f"presence of AU {', '.join(map(str, target.action_units))}{threshold}"
        case spec.Intensity():
            return f"intensity (0 to 5) of AU {', '.join(map(str, target.action_units))}"
        case spec.Dimensions():
            return "valence and arousal"
    if isinstance(protocol.folds, spec.Across):
        return (
            ", ".join(protocol.folds.classes) or "the classes or action units that both files have"
        )
    return "the stored labels"


def _folds(folds: spec.FoldRule) -> str:
    match folds:
        case spec.Partitions():
            roles = {"train": folds.train, "validate": folds.val, "test": folds.test}
            return ", ".join(
                f"{role} on {' + '.join(names)}" for role, names in roles.items() if names
            )
        case spec.SubjectPosition():
            return (
                f"{folds.k}: the labelled subject at position i, from 0, is tested in fold "
                f"i mod {folds.k}"
            )
        case spec.SubjectGroups():
            return "; ".join(
                f"fold {fold} tests {' '.join(group)}" for fold, group in enumerate(folds.test)
            )
        case spec.Across():
            return f"train on {folds.train or 'the first file'}, test on the other"
        case spec.LeaveOneSubjectOut():
            return "leave one subject out"
    return "every row is tested; training is on another dataset"


def _counts(expected: spec.Expected) -> str:
    numbers = {"samples": expected.samples, "subjects": expected.subjects}
    numbers |= {str(role): number for role, number in expected.rows.items()}
    text = ", ".join(f"{number:,} {what}" for what, number in numbers.items() if number is not None)
    return text + (f" (release {' or '.join(expected.releases)})" if expected.releases else "")
