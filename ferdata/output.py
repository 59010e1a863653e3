"""The one rule for every file and folder that ferdata writes.

An output gets its name whole or not at all. It replaces something only with `force`, and then
keeps its permissions. It never replaces an input, anything but a plain file or folder, or a
folder that holds a file which ferdata did not write there.
"""

import json
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ferdata.errors import FerdataError, require_flags
from ferdata.paths import PathLike, as_path
from ferdata.scratch import scratch
from ferdata.wording import some

CONTENTS = ".ferdata-contents"  # in each folder that ferdata writes: its files and their sizes
_FORMAT_SUFFIXES = (
    *(".csv", ".tsv", ".json", ".toml", ".xlsx", ".npz", ".npy", ".parquet", ".h5", ".hdf5"),
    *(".hdf", ".html", ".htm", ".md", ".tex", ".pdf", ".svg", ".png", ".jpg", ".zip", ".tar"),
    *(".gz", ".pt", ".pkl", ".mat"),
)


class OutputFile:
    """A file to write. Making one checks the name, so that a refusal comes before the long work.

    Args:
        suffixes: Those of the format that will be written. Another format's is refused.
        inputs: What the same job reads.
    """

    def __init__(
        self,
        path: PathLike,
        suffixes: Sequence[str],
        inputs: Iterable[Path] = (),
        force: bool = False,
    ) -> None:
        require_flags(force=force)
        self.path, self._force = as_path(path), force
        require_apart(self.path, inputs)
        self._require_free()
        require_suffix(self.path, suffixes)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """Yield a hidden file, which takes the name once the block has ended well."""
        with beside(self.path) as folder:
            new = folder / "new"
            with new.open("x+b", buffering=1 << 18) as file:
                _copy_permissions(self.path, new)
                yield file
                file.flush()
                os.fsync(file.fileno())
            self._require_free()  # another process may have written it meanwhile
            new.replace(self.path)

    def write(self, data: bytes) -> None:
        with self.open() as file:
            file.write(data)

    def _require_free(self) -> None:
        try:
            mode = self.path.lstat().st_mode
        except OSError:  # a name that cannot be written either fails later, with its cause
            return
        if stat.S_ISDIR(mode):
            raise FerdataError(f"{self.path} is a folder. Name a file to write.")
        if not stat.S_ISREG(mode):
            raise FerdataError(
                f"{self.path} is a link, pipe or device, and only plain files are replaced. "
                "Name a plain file."
            )
        if not self._force:
            raise _exists(self.path)


class OutputFolder:
    """The same for a folder. A link to a folder is followed, and stays."""

    def __init__(self, path: PathLike, inputs: Iterable[Path] = (), force: bool = False) -> None:
        require_flags(force=force)
        self.path, self._force = Path(os.path.realpath(as_path(path))), force
        require_apart(self.path, inputs)
        self._require_free()
        require_suffix(self.path, ())
        if self.path == Path.cwd():
            raise FerdataError(f"{self.path} is the working folder. Name a new folder inside it.")

    @contextmanager
    def open(self) -> Iterator[Path]:
        """Yield a hidden folder, which takes the name once the block has ended well."""
        with beside(self.path) as folder:
            new, old = folder / "new", folder / "old"
            new.mkdir()
            _copy_permissions(self.path, new)
            yield new
            sizes = {name: status.st_size for name, status in _files(new)}
            (new / CONTENTS).write_text(json.dumps(sizes, sort_keys=True), "utf-8")
            self._require_free()
            try:
                if self.path.exists():
                    for entry in list(self.path.rglob("*")):
                        _copy_permissions(entry, new / entry.relative_to(self.path))
                    self.path.rename(old)
                new.rename(self.path)
            finally:
                if old.exists() and not self.path.exists():
                    old.rename(self.path)

    def _require_free(self) -> None:
        if not os.path.lexists(self.path):
            return
        if not self.path.is_dir():
            raise FerdataError(f"{self.path} is no folder. Name a new folder.")
        if foreign := self._foreign_files():
            raise FerdataError(
                f"{self.path} holds other files than ferdata wrote there: {some(foreign)}. "
                "Name a new folder, or move them away."
            )
        if (self.path / CONTENTS).exists() and not self._force:
            raise _exists(self.path)

    def _foreign_files(self) -> list[str]:
        """Those that were added or changed since ferdata wrote the folder."""
        try:
            sizes = dict(json.loads((self.path / CONTENTS).read_bytes()))
            written = (self.path / CONTENTS).stat()
        except OSError, ValueError, TypeError:
            return sorted(entry.name for entry in self.path.iterdir())
        sizes[CONTENTS] = written.st_size
        return sorted(
            name
            for name, status in _files(self.path)
            if not stat.S_ISREG(status.st_mode)
            or status.st_size != sizes.get(name)
            or status.st_mtime_ns > written.st_mtime_ns
        )


def require_suffix(path: Path, suffixes: Sequence[str]) -> None:
    """Refuse a name that promises another format. A folder has no `suffixes`."""
    suffix = path.suffix.lower()
    if suffix in _FORMAT_SUFFIXES and suffix not in suffixes:
        written = f"a {suffixes[0]} file" if suffixes else "a folder"
        raise FerdataError(f"This writes {written}, and {path.name} ends in {suffix}. Rename it.")


@contextmanager
def beside(path: Path) -> Iterator[Path]:
    """A temporary folder on the same disk, in which to prepare `path`."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch(path.parent) as folder:
            yield folder
    except OSError as error:
        message = f"Cannot write {path}: {error.strerror or error}."
        if isinstance(error, PermissionError):
            message += (
                " Choose a folder that you may write to, and close any program that has the "
                "file open."
            )
        raise FerdataError(message) from error


def require_apart(path: Path, inputs: Iterable[Path]) -> None:
    for source in inputs:
        resolved = Path(os.path.realpath(source))
        if any(_same(path, each) for each in (resolved, *resolved.parents)):
            raise FerdataError(
                f"{path} is or holds an input, and inputs are never written. Choose another name."
            )


def _same(path: Path, resolved: Path) -> bool:
    try:
        return path.samefile(resolved)  # also where the file system ignores letter case
    except OSError:
        return Path(os.path.realpath(path)) == resolved


def _copy_permissions(old: Path, new: Path) -> None:
    with suppress(OSError):  # there may be no old one, or no permissions on this file system
        status = old.stat()
        if stat.S_IFMT(status.st_mode) == stat.S_IFMT(new.stat().st_mode):
            new.chmod(stat.S_IMODE(status.st_mode))
            if hasattr(os, "chown"):
                os.chown(new, -1, status.st_gid)  # or the group's rights would go to other people
                os.chown(new, status.st_uid, -1)


def _files(folder: Path, prefix: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """All that lies below a folder, but for the folders themselves."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _files(Path(entry.path), f"{prefix}{entry.name}/")
            else:
                yield prefix + entry.name, entry.stat(follow_symlinks=False)


def _exists(path: Path) -> FerdataError:
    return FerdataError(
        f"{path} exists. Choose another name, or replace it with --force (force=True)."
    )
