"""`score`, `table`, `baseline` and `leakage`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ferdata
from ferdata.cli.choosing import (
    AllowPartial,
    Classes,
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
    classes: Classes = None,
    allow_partial: AllowPartial = False,
    role: Annotated[str, Option(help="Whose rows to score: test or val.")] = "test",
    subset: Annotated[Path | None, Option(help="Score only the samples on this list.")] = None,
    figure: Annotated[Path | None, Option(help="Draw the confusion matrix as FIGURE.svg.")] = None,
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
        Path | None,
        Option(
            "--out",
            "-o",
            help="Also save it: .json for `ferdata table`; or .txt, .md, .tex or .csv.",
        ),
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Score predictions as the protocol's paper did."""
    from ferdata.evaluation.styles import SUFFIXES

    inputs = [*files, predictions, split, protocol, against, groups, subset]
    output = output_file(out, [".json", *SUFFIXES], inputs, force) if out else None
    if figure:
        output_file(figure, [".svg"], inputs, force)
    if tables := [file.name for file in files if file.suffix.lower() == ".csv"]:
        raise ferdata.FerdataError(
            f"{tables[0]} and {predictions.name} are scored one at a time. Then see `ferdata "
            "table`."
        )
    data = [ferdata.open(file) for file in files]
    folds = marked_split(data, protocol, split, allow_partial, classes)
    result = ferdata.score(
        data if folds is None else folds,
        predictions,
        name=name,
        role=role,
        subset=subset,
        against=against,
        by=by or (),
        groups=groups,
        near_duplicates=near_duplicates,
        resamples=resamples,
        seed=seed,
    )
    text = result.format(format)
    if figure:
        result.save_figure(figure, force=force)
    if output:
        style = SUFFIXES.get(output.path.suffix.lower())
        output.write((f"{result.format(style)}\n" if style else as_json(result)).encode())
    show(result, text, json)


def table(
    scores: Annotated[list[Path], Argument(help="Files from `ferdata score -o`.")],
    layout: Annotated[str, Option(help="methods, labels or matrix.")] = "methods",
    format: Annotated[str | None, Option(help="text, markdown, latex or csv.")] = None,
    metric: Annotated[list[str] | None, Option(help="Only this metric; may be repeated.")] = None,
    by: Annotated[str | None, Option(help="A column for each group of this attribute.")] = None,
    intervals: Annotated[bool, Option(help="Show the 95% intervals.")] = True,
    percent: Annotated[bool, Option("--percent", help="Multiply by 100.")] = False,
    out: Annotated[
        Path | None, Option("--out", "-o", help="Also write it, as .txt, .md, .tex or .csv.")
    ] = None,
    force: Force = False,
) -> None:
    """Put saved scores side by side. Those of one name on one split become a mean."""
    text = ferdata.results_table(
        scores,
        format,
        layout=layout,
        metrics=metric or (),
        by=by,
        intervals=intervals,
        percent=percent,
        out=out,
        force=force,
    )
    print(text)


def baseline(
    files: Files,
    out: Annotated[Path, Option("--out", "-o", help="PREDICTIONS.csv")],
    features: Annotated[
        str | None,
        Option(help="hog, lbp, gabor, or one with -patches; shape, appearance, or their fusion."),
    ] = None,
    model: Annotated[
        str | None,
        Option(help="resnet18 or another of timm's, alexnet, dlp-cnn, scn, drml or jaa-net."),
    ] = None,
    protocol: ProtocolName = None,
    split: SplitFile = None,
    classes: Classes = None,
    allow_partial: AllowPartial = False,
    epochs: Annotated[int | None, Option(help="By default, the model's own.")] = None,
    size: Annotated[int | None, Option(help="The side of the network's input.")] = None,
    device: Annotated[str | None, Option(help="By default a GPU, if there is one.")] = None,
    weights: Annotated[
        str | None, Option(help="A name of timm's, a .safetensors file, or none.")
    ] = None,
    imbalance: Annotated[str | None, Option(help="none, downsample, upsample or weighted.")] = None,
    save_weights: Annotated[
        Path | None, Option(help="Write a single fold's network to this .safetensors file.")
    ] = None,
    with_val: Annotated[
        bool, Option("--with-val", help="Predict the validation rows too.")
    ] = False,
    seed: Seed = 0,
    force: Force = False,
    json: Json = False,
) -> None:
    """Write a classical model's or a network's predictions; by default for the first protocol."""
    from ferdata.baselines.predicting import default_protocol

    if not (features or model):
        raise ferdata.FerdataError("Give --features, such as hog; or --model, such as resnet18.")
    output_file(out, [".csv"], [*files, split, protocol], force)
    data = [ferdata.open(file) for file in files]
    if not (protocol or split):
        protocol = default_protocol(data)
    folds = marked_split(data, protocol, split, allow_partial, classes)
    assert folds is not None
    predictions = ferdata.baseline(
        folds,
        features,
        out,
        model=model,
        epochs=epochs,
        size=size,
        device=device,
        weights=weights,
        imbalance=imbalance,
        save_weights=save_weights,
        with_val=with_val,
        seed=seed,
        force=force,
    )
    count, words = len(predictions["id"]), list[object](["score", *files, out])
    for option, value in {"--protocol": protocol, "--split": split, "--classes": classes}.items():
        words += [option, value] if value else []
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
