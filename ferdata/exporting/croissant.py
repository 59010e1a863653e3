"""Croissant 1.0: a folder of images and a table, with the JSON-LD that describes them."""

import hashlib
import json
import re
from typing import Any

from ferdata.exporting.blocks import Export
from ferdata.exporting.folders import folder_with_terms, write_images

# The vocabulary's terms, which a Croissant file must declare.
_TERMS = (
    "citeAs column data dataType examples extract field fileProperty fileObject fileSet format "
    "includes isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated "
    "replace separator source subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    **{term: f"cr:{term}" for term in _TERMS.split()},
    **{term: {"@id": f"cr:{term}", "@type": "@json"} for term in ("data", "examples")},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
}


def write(export: Export) -> int:
    export.require_distinct_images()
    with folder_with_terms(export) as folder:
        columns = write_images(
            export, folder, lambda block: [f"images/{name}" for name in block.names()]
        )
        with (folder / "samples.csv").open("rb") as table:
            sha256 = hashlib.file_digest(table, "sha256").hexdigest()
        description = _description(export, columns, sha256)
        (folder / "croissant.json").write_text(json.dumps(description, indent=1) + "\n", "utf-8")
    return export.count


def _description(export: Export, columns: dict[str, list[Any]], sha256: str) -> dict[str, Any]:
    about = export.about
    images = {"fileSet": {"@id": "image-files"}}
    fields = [
        _field(
            f"samples/{name}",
            _type(cells),
            {"fileObject": {"@id": "samples.csv"}, "extract": {"column": name}},
        )
        for name, cells in columns.items()
    ]
    fields[0]["references"] = {"field": {"@id": "images/file"}}
    fields.append(_field("samples/image", "sc:ImageObject", {"field": {"@id": "images/content"}}))
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": about.dataset,
        "description": f"{export.count} samples of {about.dataset} ({about.release}), "
        f"from a ferdata file with the fingerprint {about.fingerprint}.",
        "license": about.licence,
        "citeAs": about.citation,
        "distribution": [
            {
                "@type": "cr:FileObject",
                "@id": "samples.csv",
                "contentUrl": "samples.csv",
                "encodingFormat": "text/csv",
                "sha256": sha256,
            },
            {
                "@type": "cr:FileSet",
                "@id": "image-files",
                "includes": "images/*",
                "encodingFormat": ["image/jpeg", "image/png"],
            },
        ],
        "recordSet": [
            {
                "@type": "cr:RecordSet",
                "@id": "images",
                "field": [
                    _field(
                        "images/file", "sc:Text", images | {"extract": {"fileProperty": "fullpath"}}
                    ),
                    _field(
                        "images/content",
                        "sc:ImageObject",
                        images | {"extract": {"fileProperty": "content"}},
                    ),
                ],
            },
            {"@type": "cr:RecordSet", "@id": "samples", "field": fields},
        ],
    }


def _field(name: str, kind: str, source: dict[str, Any]) -> dict[str, Any]:
    return {
        "@type": "cr:Field",
        "@id": re.sub(r"\s", "_", name),
        "dataType": kind,
        "source": source,
    }


def _type(cells: list[Any]) -> str:
    return "sc:Text" if isinstance(cells[0], str) else "sc:Float"
