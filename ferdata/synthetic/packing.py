"""Archives and folders, described first and written later, one member at a time.

Members are lazy, so no image outlives its turn, and every date is fixed, so equal members give
equal bytes.
"""

import gzip
import io
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from PIL import Image

Writer = Callable[[Path], None]
Content = bytes | Writer
Member = tuple[str, Content]  # a name that ends in "/" is an empty folder
Files = dict[str, Content]

_COMPRESSED = (".png", ".jpg", ".jpeg", ".avi", ".zip", ".gz")


def write(path: Path, content: Content) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        content(path)


def unpacked(members: Iterable[Member]) -> Writer:
    def write_folder(path: Path) -> None:
        path.mkdir()
        for name, content in members:
            if name.endswith("/"):
                (path / name).mkdir(parents=True, exist_ok=True)
            else:
                write(path / name, content)

    return write_folder


def zipped(members: Iterable[Member]) -> Writer:
    def write_zip(path: Path) -> None:
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in members:
                info = zipfile.ZipInfo(name, date_time=(2020, 1, 1, 0, 0, 0))
                info.create_system = 3
                info.external_attr = (0o40755 if info.is_dir() else 0o100644) << 16
                if not name.lower().endswith((*_COMPRESSED, "/")):
                    info.compress_type = zipfile.ZIP_DEFLATED
                with (
                    _opened(content) as (source, info.file_size),
                    archive.open(info, "w") as target,
                ):
                    shutil.copyfileobj(source, target)

    return write_zip


def tarred(members: Iterable[Member], *, gzipped: bool = False) -> Writer:
    def write_tar(path: Path) -> None:
        with ExitStack() as stack:
            file: io.BufferedIOBase = stack.enter_context(path.open("wb"))
            if gzipped:
                file = stack.enter_context(gzip.GzipFile("", "wb", 1, file, mtime=0))
            archive = stack.enter_context(
                tarfile.TarFile(fileobj=file, mode="w", format=tarfile.GNU_FORMAT)
            )
            for name, content in members:
                info = tarfile.TarInfo(name)
                with _opened(content) as (source, info.size):
                    archive.addfile(info, source)

    return write_tar


def sliced(content: Content, names: list[str]) -> Files:
    """One file cut into equal runs. Each part, as it is written, takes the tail of the last."""

    def tail_of(previous: str, parts_left: int) -> Writer:
        def write_tail(path: Path) -> None:
            whole = path.with_name(previous)
            cut = whole.stat().st_size // parts_left
            with whole.open("r+b") as source, path.open("wb") as target:
                source.seek(cut)
                shutil.copyfileobj(source, target)
                source.truncate(cut)

        return write_tail

    tails = [tail_of(name, len(names) - done) for done, name in enumerate(names[:-1])]
    return dict(zip(names, [content, *tails], strict=True))


def text(lines: Iterable[str], end: str = "\n") -> bytes:
    return "".join(line + end for line in lines).encode()


def later(make: Callable[[], bytes]) -> Writer:
    """Content that depends on what is written before it."""
    return lambda path: write(path, make())


def encoded(image: Image.Image, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def jpeg(image: Image.Image, quality: int = 95) -> bytes:
    return encoded(image, "JPEG", quality=quality)


def png(image: Image.Image) -> bytes:
    return encoded(image, "PNG", compress_level=1)


@contextmanager
def _opened(content: Content) -> Iterator[tuple[IO[bytes], int]]:
    """A stream and its length, which both zip and tar want in advance."""
    if isinstance(content, bytes):
        yield io.BytesIO(content), len(content)
        return
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "member")
        content(path)
        with path.open("rb") as file:
            yield file, path.stat().st_size
