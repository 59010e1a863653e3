"""`identify`, `info`, `verify` and `check`."""

import itertools
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

import ferdata
from ferdata.cli.choosing import File, Files
from ferdata.cli.printing import Json, ask_password, command, show
from ferdata.wording import aligned, layout, some

if TYPE_CHECKING:
    from ferdata.conversion.identification import Download


def identify(
    paths: Annotated[list[Path], Argument(help="Downloads, or folders that hold them.")],
    json: Json = False,
) -> None:
    """Say which datasets and releases some downloads are, and what is missing."""
    result = ferdata.identify(paths, password=ask_password)
    lines, taken = [], set[Path]()
    for download in result.downloads:
        names = (
            Path(f"{download.dataset}{f'-{n}' if n > 1 else ''}.h5") for n in itertools.count(1)
        )
        taken.add(out := next(name for name in names if name not in taken and not name.exists()))
        lines += _download_text(download, paths, out)
    lines += [f"Unreadable: {problem}" for problem in result.problems]
    if not result.downloads:
        message = (
            f"Found no dataset in {some(paths)}. For your own, use `ferdata create`. A copy whose "
            "names say nothing needs `ferdata convert --dataset`."
        )
        raise ferdata.FerdataError("\n".join([message, *lines[:3]]))
    show(result, "\n".join(lines), json)


def _download_text(download: Download, paths: list[Path], out: Path) -> list[str]:
    fields = []
    for holds, places in download.found.items():
        fields.append(("found", f"{holds}: {some(places)}" if places else holds))
    fields += [("missing", part) for part in download.missing]
    for part in download.unseen:
        fields.append(("not seen", f"{part}; large archives were not read to the end"))
    fields += [("problem", problem) for problem in download.problems]
    if download.release and not download.official:
        fields.append(("note", "This is a repackaged copy."))
    fields.append(("access", download.access))
    lines = [f"{download.dataset}: {download.title}", *layout(fields)]
    if download.options is not None:
        words = ["--dataset", download.dataset, "--release", download.release, *download.options]
        step = command("convert", *paths, *words, "-o", out)
        lines.append(f"  {'next':<12}{step}")
    return lines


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
    """Compare files with the published facts. The JSON holds only counts and hashes."""
    checks, lines = [ferdata.check(file) for file in files], []
    for each in checks:
        by_outcome = defaultdict(list)
        for name, outcome in each.protocols.items():
            by_outcome[outcome].append(name)
        fields = [
            (
                "differs",
                ", ".join(each.differences)
                or ("nothing that was checked" if each.unchecked else "nothing"),
            ),
            ("confirmed", ", ".join(each.confirmed)),
            ("not checked", ", ".join(each.unchecked)),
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


def file_facts(data: ferdata.Dataset) -> dict[str, Any]:
    from msgspec import structs

    columns = {name: data.attributes(name) for name in data.columns}
    facts = {"file": data.path, "samples": len(data), "storage": data.storage, "columns": columns}
    return facts | structs.asdict(data.metadata) | {"excluded": data.excluded}


def file_text(data: ferdata.Dataset) -> str:
    about, by_reason = data.metadata, defaultdict(list)
    for id_, reason in data.excluded.items():
        by_reason[reason].append(id_)
    fields = [
        ("excluded", f"{len(ids):,}, as {reason}: {some(ids)}") for reason, ids in by_reason.items()
    ]
    fields += [("note", note) for note in about.notes]
    lines = [repr(data), *layout([*fields, ("fingerprint", about.fingerprint)])]
    table: list[list[object]] = [["counts", "here", "published", ""]]
    for count in about.counts:
        verdict = "as in every copy" if count.agrees else "differs"
        same = count.found == count.published
        table.append([count.what, count.found, count.published, "" if same else verdict])
    return "\n".join(lines + aligned(table) if about.counts else lines)
