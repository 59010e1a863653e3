"""Writing a file or folder so that it stands under its name whole, or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ferdata.errors import FerdataError
from ferdata.scratch import scratch

PathLike = str | os.PathLike[str]


def require_apart(path: Path, sources: Iterable[Path]) -> None:
    resolved = [Path(os.path.realpath(source)) for source in sources]
    if any(_same(path, each) for source in resolved for each in (source, *source.parents)):
        raise FerdataError(
            f"{path} is or holds an input, and inputs are never written. Choose another name."
        )


def require_free(path: Path, force: bool) -> None:
    if os.path.isdir(path):  # noqa: PTH112  # unlike pathlib, this leaves a name that is too long for later
        raise FerdataError(f"{path} is a folder. Name a file to write.")
    if os.path.lexists(path) and not force:
        raise _exists(path)


@contextmanager
def whole_file(path: Path, force: bool) -> Iterator[BinaryIO]:
    """Yield a hidden file, which takes the name `path` once the block has ended well."""
    require_free(path, force)
    with beside(path) as folder:
        with (folder / "new").open("x+b", buffering=1 << 18) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        require_free(path, force)  # another process may have written it meanwhile
        (folder / "new").replace(path)


@contextmanager
def whole_folder(path: Path, force: bool, mark: str, text: str) -> Iterator[Path]:
    """The same for a folder. It gets a file named `mark`, and only a folder with one is ever replaced."""
    path = Path(os.path.realpath(path))

    def require_replaceable() -> None:
        if path.is_file() or (any(path.glob("*")) and not (path / mark).is_file()):
            raise FerdataError(f"{path} is a file, or holds other files. Name a new folder.")
        if (path / mark).is_file() and not force:
            raise _exists(path)

    with beside(path) as folder:
        require_replaceable()
        new, old = folder / "new", folder / "old"
        new.mkdir()
        (new / mark).write_text(text, "utf-8")
        yield new
        require_replaceable()
        try:
            if path.exists():
                path.rename(old)
            new.rename(path)
        finally:
            if old.exists() and not path.exists():
                old.rename(path)


@contextmanager
def beside(path: Path) -> Iterator[Path]:
    """A temporary folder on the same disk, in which to prepare `path`."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch(path.parent) as folder:
            yield folder
    except OSError as error:
        advice = (
            " Choose a folder that you may write to, and close any program that has the file open."
        )
        raise FerdataError(
            f"Cannot write {path}: {error.strerror or error}.{advice * isinstance(error, PermissionError)}"
        ) from error


def _exists(path: Path) -> FerdataError:
    return FerdataError(
        f"{path} exists. Choose another name, or replace it with --force (force=True)."
    )


def _same(path: Path, resolved: Path) -> bool:
    try:
        return path.samefile(resolved)  # also where the file system ignores letter case
    except OSError:
        return Path(os.path.realpath(path)) == resolved
