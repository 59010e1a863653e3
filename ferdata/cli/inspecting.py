"""`identify`, `info`, `verify` and `check`."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import ferdata
from ferdata.cli.choosing import File, Files
from ferdata.cli.printing import Json, ask_password, command, show
from ferdata.wording import aligned, layout, some


def identify(
    paths: Annotated[list[Path], Argument(help="Downloads, or folders that hold them.")],
    json: Json = False,
) -> None:
    """Say which datasets and releases some downloads are, and what is missing."""
    result = ferdata.identify(paths, password=ask_password)
    lines = []
    for download in result.downloads:
        fields = [
            ("found", f"{holds}: {some(places)}" if places else holds)
            for holds, places in download.found.items()
        ]
        fields += [("missing", part) for part in download.missing]
        fields += [
            ("not seen", f"{part}; large archives were not read to the end")
            for part in download.unseen
        ]
        fields += [("problem", problem) for problem in download.problems]
        fields += (
            []
            if download.official or not download.release
            else [("note", "This is a repackaged copy.")]
        )
        lines += [
            f"{download.dataset}: {download.title}",
            *layout([*fields, ("access", download.access)]),
        ]
        if download.release:
            words = [
                "--dataset",
                download.dataset,
                "--release",
                download.release,
                "-o",
                f"{download.dataset}.h5",
            ]
            lines.append(f"  {'next':<12}{command('convert', *paths, *words)}")
    lines += [f"Unreadable: {problem}" for problem in result.problems]
    if not result.downloads:
        raise ferdata.FerdataError("\n".join([f"Found no dataset in {some(paths)}.", *lines[:3]]))
    show(result, "\n".join(lines), json)


def info(file: File, json: Json = False) -> None:
    """Show what a file holds, its counts beside the published ones, and its licence."""
    data = ferdata.open(file)
    citations = [("cite", citation) for citation in data.metadata.citation.splitlines()]
    show(file_facts(data), "\n".join([file_text(data), *layout(citations)]), json)


def verify(file: File, json: Json = False) -> None:
    """Recompute a file's checksum, to show that it is whole."""
    checksum = ferdata.verify(file)
    show(
        {"file": file, "intact": True, "checksum": checksum},
        f"{file} is intact ({checksum}).",
        json,
    )


def check(files: Files, json: Json = False) -> None:
    """Compare files with the published facts. The JSON holds only counts and hashes, and can be sent."""
    checks, lines = [ferdata.check(ferdata.open(file)) for file in files], []
    for each in checks:
        by_outcome = defaultdict(list)
        for name, outcome in each.protocols.items():
            by_outcome[outcome].append(name)
        fields = [
            ("differs", ", ".join(each.differences) or "nothing"),
            ("confirmed", ", ".join(each.confirmed)),
        ]
        fields += [
            ("protocols", f"{outcome}: {', '.join(names)}") for outcome, names in by_outcome.items()
        ]
        lines += [
            f"{each.dataset}, release {each.release}: {each.completeness}",
            *layout([f for f in fields if f[1]]),
        ]
    show(
        checks,
        "\n".join([*lines, "To send this to the maintainers, add: --json > check.json"]),
        json,
    )


def file_facts(data: "ferdata.Dataset") -> dict[str, Any]:
    from msgspec import structs

    columns = {name: data.attributes(name) for name in data.columns}
    facts = {"file": data.path, "samples": len(data), "storage": data.storage, "columns": columns}
    return facts | structs.asdict(data.metadata) | {"excluded": data.excluded}


def file_text(data: "ferdata.Dataset") -> str:
    about, by_reason = data.metadata, defaultdict(list)
    for id_, reason in data.excluded.items():
        by_reason[reason].append(id_)
    fields = [
        ("excluded", f"{len(ids):,}, as {reason}: {some(ids)}") for reason, ids in by_reason.items()
    ]
    fields += [("note", note) for note in about.notes]
    counts = [
        [
            c.what,
            c.found,
            c.published,
            "" if c.found == c.published else "as in every copy" if c.agrees else "differs",
        ]
        for c in about.counts
    ]
    table = aligned([["counts", "here", "published", ""], *counts])
    return "\n".join([repr(data), *layout([*fields, ("fingerprint", about.fingerprint)]), *table])
