"""Fetching the openly licensed files that go with a dataset."""

import hashlib
from pathlib import Path

from ferdata import limits, manifests
from ferdata.errors import FerdataError
from ferdata.output import PathLike, require_free, whole_file
from ferdata.work import progress

_TIMEOUT = 30  # seconds of silence


def fetch(
    name: str, folder: PathLike | None = None, *, url: str | None = None, force: bool = False
) -> Path:
    """Download a supplement ("ferplus") into a folder, by default one of that name, and return the folder.

    Each file is checked by SHA-256, and one that is already there and right is kept. `url` names a mirror.
    """
    known = {
        key: supplement
        for dataset in manifests.dataset_names()
        for key, supplement in manifests.dataset(dataset).supplements.items()
    }
    if name not in known:
        raise FerdataError(
            f"Only {', '.join(known)} can be fetched, not {name!r}. The datasets themselves are granted by "
            "their owners: docs/datasets says where to ask."
        )
    folder = Path(name if folder is None else folder).expanduser()
    for relative, sha256 in known[name].files.items():
        path = folder / relative
        if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256:
            continue
        require_free(path, force)
        data = _download(f"{(url or known[name].url).rstrip('/')}/{relative}", sha256)
        with whole_file(path, force) as file:
            file.write(data)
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
            f"Cannot download {url}: {error}. Check the connection, or copy the files from another machine."
        ) from error
    if (found := hashlib.sha256(data).hexdigest()) != sha256:
        raise FerdataError(
            f"{url} has the SHA-256 checksum {found}, not {sha256}, and was not saved. "
            "A proxy or a sign-in page may be in the way."
        )
    return data
