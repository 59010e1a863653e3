"""`protocols`, `split` and `folds`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ferdata
from ferdata.cli.choosing import AllowPartial, Classes, chosen_split, class_list, output_file
from ferdata.cli.printing import Force, Json, Seed, show
from ferdata.wording import aligned, layout

_SUFFIXES = (".csv", ".json")
Out = Annotated[Path, Option("--out", "-o", help="OUT.csv or OUT.json.")]
Val = Annotated[float | None, Option(help="Carve this share of the training rows for validation.")]


def protocols(
    name: Annotated[str | None, Argument(help="Show this one in full.")] = None, json: Json = False
) -> None:
    """List the protocols, or describe one."""
    from ferdata import manifests
    from ferdata.manifests.in_words import protocol_fields

    if name:
        protocol = manifests.protocol(name)
        show(
            protocol,
            "\n".join([f"{protocol.name}: {protocol.title}", *layout(protocol_fields(protocol))]),
            json,
        )
    else:
        every = [manifests.protocol(each) for each in manifests.protocol_names()]
        show(
            every, "\n".join(aligned([[protocol.name, protocol.title] for protocol in every])), json
        )


def split(
    files: Annotated[
        list[Path],
        Argument(
            help="A ferdata file; across datasets, the one to train on and the one to test on."
        ),
    ],
    protocol: Annotated[str, Option(help="A name from `ferdata protocols`, or a TOML file.")],
    out: Out,
    classes: Classes = None,
    val: Val = None,
    seed: Seed = 0,
    allow_partial: AllowPartial = False,
    by_duplicates: Annotated[
        bool, Option("--by-duplicates", help="With --val: keep near copies on one side too.")
    ] = False,
    force: Force = False,
    json: Json = False,
) -> None:
    """Write a paper's split."""
    if by_duplicates and val is None:
        raise ferdata.FerdataError("--by-duplicates is for a validation set. Give --val too.")
    if len(files) > 2:
        raise ferdata.FerdataError("A protocol takes one file, or two across datasets.")
    output_file(out, _SUFFIXES, [*files, protocol], force)
    data, *other = map(ferdata.open, files)
    made = data.split(
        protocol,
        *other,
        classes=class_list(classes),
        val=None if by_duplicates else val,
        seed=seed,
        allow_partial=allow_partial,
    )
    if by_duplicates and val is not None:
        made = ferdata.audit(made).with_validation(val, seed=seed)
    _finish(made, out, force, json)


def folds(
    file: Annotated[Path, Argument(help="A ferdata file, or any CSV with a subject column.")],
    out: Out,
    k: Annotated[int | None, Option("-k", help="The number of folds.")] = None,
    loso: Annotated[bool, Option("--loso", help="Leave one subject out.")] = False,
    repeats: Annotated[int, Option(help="Make this many different sets of k folds.")] = 1,
    seed: Seed = 0,
    val: Val = None,
    protocol: Annotated[str | None, Option(help="Take this protocol's rows and targets.")] = None,
    allow_partial: AllowPartial = False,
    by_duplicates: Annotated[
        bool,
        Option("--by-duplicates", help="For a dataset without subjects: keep duplicates together."),
    ] = False,
    subject: Annotated[str | None, Option(help="A CSV's subject column.")] = None,
    target: Annotated[
        list[str] | None, Option(help="A CSV's column to balance; may be repeated.")
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Write balanced folds that share no subject."""
    if loso == (k is not None):
        raise ferdata.FerdataError("Give either -k K or --loso.")
    if (subject or target) and (protocol or by_duplicates):
        raise ferdata.FerdataError(
            "--subject and --target are for a CSV, and --protocol and --by-duplicates for a "
            "ferdata file."
        )
    output_file(out, _SUFFIXES, [file, protocol], force)
    if by_duplicates:
        if k is None:
            raise ferdata.FerdataError("--by-duplicates needs -k K.")
        data = ferdata.open(file)
        audit = ferdata.audit(data, chosen_split([data], protocol, None, allow_partial))
        made = audit.folds(k, repeats=repeats, seed=seed, val=val)
    elif protocol:
        made = ferdata.open(file).folds(
            k,
            loso=loso,
            repeats=repeats,
            seed=seed,
            val=val,
            protocol=protocol,
            allow_partial=allow_partial,
        )
    else:
        made = ferdata.folds(
            file,
            k,
            loso=loso,
            repeats=repeats,
            seed=seed,
            val=val,
            subject=subject,
            target=target or (),
        )
    _finish(made, out, force, json)


def _finish(made: ferdata.Folds[ferdata.Dataset], out: Path, force: bool, json: bool) -> None:
    from ferdata.splits.balance import describe

    made.save(out, force=force)
    summary = made.summary()
    show({"file": out} | summary, f"{describe(summary)}\nWrote {out}.", json)
