"""Fetching the openly licensed files that go with a dataset."""

import hashlib
from pathlib import Path

from ferdata import limits, manifests
from ferdata.errors import FerdataError
from ferdata.output import OutputFile
from ferdata.paths import PathLike, as_path
from ferdata.progress import progress

_TIMEOUT = 30  # seconds of silence


def fetch(
    name: str, folder: PathLike | None = None, *, url: str | None = None, force: bool = False
) -> Path:
    """Download the openly licensed files that go with a dataset, checked by SHA-256.

    Args:
        name: "ferplus".
        folder: By default one of that name. Files that are there and right are kept.
        url: A mirror to fetch from.
        force: Fetch those again too. Any other file of the same name is never replaced.

    Returns:
        The folder.
    """
    known = {
        key: supplement
        for dataset in manifests.dataset_names()
        for key, supplement in manifests.dataset(dataset).supplements.items()
    }
    if name not in known:
        raise FerdataError(
            f"Only {', '.join(known)} can be fetched, not {name!r}. The datasets themselves are "
            "granted by "
            "their owners: docs/datasets says where to ask."
        )
    folder = as_path(name if folder is None else folder)
    wanted = {}
    for relative, sha256 in known[name].files.items():
        path = folder / relative
        if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
            raise FerdataError(
                f"{path} is not the file that ferdata fetches, and may be your own. "
                "Move it away, or name another folder."
            )
        if force or not path.is_file():
            wanted[relative] = OutputFile(path, [path.suffix], force=force), sha256
    for relative, (out, sha256) in wanted.items():
        out.write(bytes(_download(f"{(url or known[name].url).rstrip('/')}/{relative}", sha256)))
    return folder


def _download(url: str, sha256: str) -> bytearray:
    import requests

    data = bytearray()
    try:
        with requests.get(url, stream=True, timeout=_TIMEOUT) as response:
            response.raise_for_status()
            length = response.headers.get("Content-Length", "")
            exact = length.isdecimal() and "Content-Encoding" not in response.headers
            with progress(
                url.rpartition("/")[2], int(length) if exact else None, "B", delay=0
            ) as bar:
                for piece in response.iter_content(1 << 16):
                    data += piece
                    bar.update(len(piece))
                    if len(data) > limits.LIST_BYTES:
                        break
    except requests.RequestException as error:
        raise FerdataError(
            f"Cannot download {url}: {error}. Check the connection, or copy the files from "
            "another machine."
        ) from error
    if (found := hashlib.sha256(data).hexdigest()) != sha256:
        raise FerdataError(
            f"{url} has the SHA-256 checksum {found}, not {sha256}, and was not saved. "
            "A proxy or a sign-in page may be in the way."
        )
    return data
