"""Rewrite the parts of the docs that come from the manifests: python docs/generate.py"""

from collections.abc import Iterator
from pathlib import Path

from ferdata import manifests
from ferdata.manifests.in_words import protocol_fields

DOCS = Path(__file__).parent
MARK = "<!-- The rest is generated from the manifests by docs/generate.py. -->"


def pages() -> dict[Path, str]:
    generated = {DOCS / "protocols.md": _protocols()}
    for name in manifests.dataset_names():
        generated[DOCS / "datasets" / f"{name}.md"] = _dataset(manifests.dataset(name))
    return {
        path: "\n".join([path.read_text("utf-8").partition(MARK)[0] + MARK, *lines, ""])
        for path, lines in generated.items()
    }


def _protocols() -> Iterator[str]:
    every = [manifests.protocol(name) for name in manifests.protocol_names()]
    yield from _table(
        ["Name", "What it is"], [[f"[`{p.name}`](#{p.name})", p.title] for p in every]
    )
    for protocol in every:
        yield f"\n## {protocol.name}\n"
        yield from (
            f"- **{name.capitalize()}.** {text}" for name, text in protocol_fields(protocol)
        )


def _dataset(manifest: manifests.Manifest) -> Iterator[str]:
    yield "\n## Releases"
    yield from _table(
        ["`--release`", "What it is", "Official", "Samples"],
        [
            [
                f"`{name}`",
                release.title,
                "yes" if release.official else "no",
                f"{release.counts.samples:,}" if release.counts else "",
            ]
            for name, release in manifest.releases.items()
        ],
    )
    yield "\n## Columns"
    yield from _table(
        ["Column", "Type", "Origin", "Meaning"],
        [
            [
                f"`{path}`",
                facts.label_type or facts.scheme or "",
                facts.origin or "",
                facts.description,
            ]
            for path, facts in manifest.columns.items()
        ],
    )
    yield f"\n## Access and terms\n\n{manifest.access}\n\n{manifest.licence.text}\n\nCite:\n"
    others = [
        each.citation
        for each in (*manifest.releases.values(), *manifest.supplements.values())
        if each.citation
    ]
    yield from (f"- {citation}" for citation in (*manifest.citations, *others))


def _table(header: list[str], rows: list[list[str]]) -> Iterator[str]:
    yield ""
    yield from (f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
