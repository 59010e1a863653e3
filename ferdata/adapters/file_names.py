"""The adapter of any dataset whose file names say everything. Its manifest gives the pattern."""

import re
from collections.abc import Iterable
from functools import partial

import numpy as np

from ferdata.adapters.contract import IMAGE, Adapter, Parts, Pattern, Request
from ferdata.adapters.samples import Samples
from ferdata.archives import Member
from ferdata.errors import FerdataError
from ferdata.manifests.datasets import FileNames
from ferdata.store import text_array
from ferdata.vocabulary import EXPRESSIONS


def adapter(names: FileNames, misnamed: Iterable[str]) -> Adapter:
    """Its one part is `images`."""
    stems = "|".join([names.pattern, *map(re.escape, misnamed)])
    return Adapter({"images": Pattern(f"(?:{stems}){IMAGE}")}, partial(_read, names))


def _read(names: FileNames, parts: Parts, request: Request) -> Samples:
    pattern = re.compile(f"(?:{names.pattern}){IMAGE}", re.IGNORECASE | re.ASCII)
    fields = {member: _fields(member, pattern, names, request) for member in parts["images"]}
    by_id = {own["id"]: own for own in fields.values()}
    samples = Samples(by_id)
    samples.add_files(fields, lambda member: fields[member]["id"])
    for member, own in fields.items():
        if member.basename.rpartition(".")[0].lower() in request.manifest.errata.renamed:
            samples.notes.append(f"Repaired: {member.basename} is misnamed, and is {own['id']}.")
    paths = {path.partition("/")[2]: path for path in request.manifest.columns}
    for name in sorted(pattern.groupindex.keys() - {"id"}):
        path, values = paths.get(name, f"samples/{name}"), [by_id[id_][name] for id_ in samples.ids]
        facts = request.manifest.columns.get(path)
        classes = EXPRESSIONS if name == "expression" else facts.classes if facts else ()
        if classes:
            samples.add(path, np.int8)[:] = [classes.index(value) for value in values]
        elif name == "frame":
            samples.add(path, np.int32)[:] = [int(value) for value in values]
        else:
            samples.columns[path] = text_array(values)
    return samples


def _fields(
    member: Member, pattern: re.Pattern[str], names: FileNames, request: Request
) -> dict[str, str]:
    stem, _, suffix = member.basename.rpartition(".")
    stem = request.manifest.errata.renamed.get(stem.lower(), stem)
    match = pattern.fullmatch(f"{stem}.{suffix}")
    fields = {name: text.upper() for name, text in (match.groupdict("") if match else {}).items()}
    for name, meanings in names.values.items():
        if fields.get(name) not in meanings:
            raise FerdataError(
                f"{member.path} is named like an image of {request.manifest.title}, but its "
                f"{name} is none of {', '.join(meanings)}. Restore its name."
            )
        fields[name] = meanings[fields[name]]
    return fields
