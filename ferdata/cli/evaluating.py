"""`score`, `table`, `baseline` and `leakage`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ferdata
from ferdata.cli.choosing import (
    AllowPartial,
    File,
    Files,
    ProtocolName,
    SplitFile,
    marked_split,
    output_file,
)
from ferdata.cli.printing import Force, Json, Seed, as_json, command, show
from ferdata.wording import counted

Format = Annotated[str, Option(help="text, markdown, latex or csv.")]


def score(
    files: Files,
    predictions: Annotated[
        Path, Argument(help="A CSV with id, and prediction or a column for each label.")
    ],
    protocol: ProtocolName = None,
    split: SplitFile = None,
    allow_partial: AllowPartial = False,
    name: Annotated[
        str | None, Option(help="What to call them in a table; by default, as their file.")
    ] = None,
    against: Annotated[
        Path | None, Option(help="Other predictions, for a paired comparison.")
    ] = None,
    by: Annotated[
        list[str] | None, Option(help="Also score each group of this column; may be repeated.")
    ] = None,
    groups: Annotated[
        Path | None, Option(help="Your CSV with id or subject, and the --by columns.")
    ] = None,
    near_duplicates: Annotated[
        bool | None, Option(help="Whether near duplicates count as leaks.")
    ] = None,
    resamples: Annotated[int, Option(help="Bootstrap samples; 0 for no intervals.")] = 1000,
    seed: Seed = 0,
    format: Format = "text",
    out: Annotated[
        Path | None, Option("--out", "-o", help="Also save SCORE.json, for `ferdata table`.")
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Score predictions as the protocol's paper did."""
    inputs = [*files, predictions, split, protocol, against, groups]
    output = output_file(out, [".json"], inputs, force) if out else None
    if tables := [file.name for file in files if file.suffix.lower() == ".csv"]:
        raise ferdata.FerdataError(
            f"{tables[0]} and {predictions.name} are scored one at a time. Then see `ferdata "
            "table`."
        )
    data = [ferdata.open(file) for file in files]
    folds = marked_split(data, protocol, split, allow_partial)
    result = ferdata.score(
        data if folds is None else folds,
        predictions,
        name=name,
        against=against,
        by=by or (),
        groups=groups,
        near_duplicates=near_duplicates,
        resamples=resamples,
        seed=seed,
    )
    text = result.format(format)
    if output:
        output.write(as_json(result).encode())
    show(result, text, json)


def table(
    scores: Annotated[list[Path], Argument(help="Files from `ferdata score -o`.")],
    format: Format = "text",
    metric: Annotated[list[str] | None, Option(help="Only this metric; may be repeated.")] = None,
    by: Annotated[str | None, Option(help="A column for each group of this attribute.")] = None,
    intervals: Annotated[bool, Option(help="Show the 95% intervals.")] = True,
    percent: Annotated[bool, Option("--percent", help="Multiply by 100.")] = False,
) -> None:
    """Put saved scores side by side: a row for each method, and a column for each split."""
    print(
        ferdata.results_table(
            scores, format, metrics=metric or (), by=by, intervals=intervals, percent=percent
        )
    )


def baseline(
    files: Files,
    features: Annotated[
        str, Option(help="hog, lbp, gabor, shape, appearance, or fusion of the last two.")
    ],
    out: Annotated[Path, Option("--out", "-o", help="PREDICTIONS.csv")],
    protocol: ProtocolName = None,
    split: SplitFile = None,
    allow_partial: AllowPartial = False,
    seed: Seed = 0,
    force: Force = False,
    json: Json = False,
) -> None:
    """Write a classical baseline's predictions; by default, under the dataset's first protocol."""
    from ferdata.baselines.predicting import default_protocol

    output_file(out, [".csv"], [*files, split, protocol], force)
    data = [ferdata.open(file) for file in files]
    if not (protocol or split):
        protocol = default_protocol(data)
    folds = marked_split(data, protocol, split, allow_partial)
    assert folds is not None
    count = len(ferdata.baseline(folds, features, out, seed=seed, force=force)["id"])
    words: list[object] = ["score", *files, out]
    if protocol:
        words += ["--protocol", protocol]
    if split:
        words += ["--split", split]
    text = f"Wrote {counted(count, 'prediction')} to {out}.\nNext:\n  {command(*words)}"
    show({"file": out, "predictions": count, "split": folds.name}, text, json)


def leakage(
    file: File,
    out: Annotated[
        Path | None, Option("--out", "-o", help="Also draw the table, as CHART.svg.")
    ] = None,
    k: Annotated[int, Option("-k", help="The number of folds.")] = 5,
    seeds: Annotated[int, Option(help="How many different sets of folds.")] = 5,
    force: Force = False,
    json: Json = False,
) -> None:
    """Measure what folds that share subjects do to a score."""
    chart = output_file(out, [".svg"], [file], force) if out else None
    result = ferdata.leakage(file, k=k, seeds=seeds)
    if chart:
        chart.write(result.chart().encode())
    rows = [
        {"features": name, "classifier": kind} | schemes
        for (name, kind), schemes in result.results.items()
    ]
    show({"metric": result.metric, "results": rows}, repr(result), json)
