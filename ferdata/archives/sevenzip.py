"""RAR, 7z, and encrypted or Deflate64 zips, streamed from the 7-Zip program on PATH."""

import os
import re
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from ferdata.archives.blobs import AGAIN, STEP, Blob, Checked, File, Window, damaged
from ferdata.archives.kinds import ARCHIVE_NAME
from ferdata.archives.members import HEAD_BYTES, Archive, Member, decoded_name, open_in_order
from ferdata.errors import ArchiveError
from ferdata.scratch import scratch

AskPassword = Callable[[str], str]  # given the path of a locked archive

PASSWORD_VARIABLE = "FERDATA_PASSWORD"
_MOST_NAMES = 100  # beyond this, one pass over everything is quicker than 7-Zip's matching of names
_LINK_MODE = re.compile(rb"\bl[r-][w-]")
_LINK_FIELDS = (b"Symbolic Link", b"Hard Link", b"Copy Link")
_GET_IT = (
    "Install it with `conda install -c conda-forge 7zip` or from 7-zip.org and put it on PATH, "
    "or unpack the archive first and give the folder."
)


class _Locked(ArchiveError):
    pass


@dataclass(slots=True, eq=False)
class _Entry(Member):
    """Its offset is its place in the stream of all members."""

    crc: int | None


class SevenZip(Archive):
    sniffs_cheaply = False

    def __init__(self, volumes: Sequence[Member], kind: str, ask: AskPassword | None) -> None:
        # 7-Zip is given the volume that holds the directory, and finds the others by name.
        self._main = volumes[-1] if volumes[-1].name.lower().endswith(".zip") else volumes[0]
        self._volumes, self._ask, self.path = volumes, ask, self._main.path
        self._program = _find_program(self.path, kind)
        self._password = os.environ.get(PASSWORD_VARIABLE, "")
        self._encrypted = False
        self._nested: list[Member] = []
        self._links: dict[str, str] = {}
        self._names_are_plain = True  # whether 7-Zip would know each one again
        self._size = 0

    def members(self) -> Iterator[Member]:
        try:
            yield from self._list()
        except _Locked:  # even the names are encrypted
            self._ask_password()
            yield from self._list()

    def links(self) -> dict[str, str]:
        """One pass cannot give a file twice, so these lead nowhere."""
        return self._links

    def blob(self, member: Member) -> Blob:
        return File(str(self._nested_on_disk[member]))

    def head(self, member: Member) -> bytes:
        with closing(self.stream([member])) as blobs:
            return next(blobs).read(0, HEAD_BYTES)

    def stream(self, members: Sequence[Member]) -> Generator[Blob]:
        if self._encrypted and not self._password:
            self._ask_password()
        by_name = self._names_are_plain and len(members) <= _MOST_NAMES
        names = [member.name for member in members] if by_name else []
        with self._run("x", "-so", names=names) as output:
            pipe, end = _Pipe(output, self.path), 0
            for member in members:
                assert isinstance(member, _Entry)
                start = end if names else member.offset
                blob, end = Window(pipe, start, member.size, member.path), start + member.size
                yield blob if member.crc is None else Checked(blob, member.size, member.crc)
            pipe.read(end if names else self._size, 0)
            if output.read(1):
                raise damaged(self.path, "it holds more than it lists")

    def _list(self) -> Iterator[Member]:
        with self._run("l", "-slt") as output:
            for fields, is_member in _records(output):
                if is_member and b"Size" in fields and fields.get(b"Folder") != b"+":
                    name = decoded_name(fields[b"Path"]).replace("\\", "/")
                    is_plain = name.isascii() and (os.sep == "\\" or b"\\" not in fields[b"Path"])
                    self._names_are_plain &= is_plain
                    crc = int(fields[b"CRC"], 16) if fields.get(b"CRC") else None
                    locked = fields.get(b"Encrypted") == b"+"
                    if (
                        locked and b"Split After" in fields
                    ):  # RAR mixes the password into its checksums
                        crc = None
                    member = _Entry(self, name, int(fields[b"Size"] or 0), self._size, crc)
                    self._size += member.size
                    self._encrypted |= locked
                    if ARCHIVE_NAME.search(name):
                        self._nested.append(member)
                    attributes = fields.get(b"Attributes", b"")
                    if _LINK_MODE.search(attributes) or any(map(fields.get, _LINK_FIELDS)):
                        self._links[name] = "/"
                    elif not attributes.startswith(b"D"):
                        yield member
                elif complaint := fields.get(b"ERROR"):
                    raise self._error(complaint.decode(errors="replace"))

    @contextmanager
    def _run(self, *switches: str, names: Sequence[str] = ()) -> Iterator[_Output]:
        command = [self._program, *switches, "-sccUTF-8", "-spd", "--", str(self._on_disk), *names]
        # In a session of its own it has no terminal, and so takes the password from its input.
        with (
            tempfile.TemporaryFile() as errors,
            subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            ) as process,
        ):
            assert process.stdin and process.stdout

            def check_exit() -> None:
                if process.wait():
                    errors.seek(0)
                    raise self._error(errors.read(STEP).decode(errors="replace"))

            try:
                with suppress(OSError), process.stdin:
                    process.stdin.write(self._password.encode() + b"\n")
                yield _Output(process.stdout, check_exit)
            finally:
                process.kill()

    def _error(self, said: str) -> ArchiveError:
        if missing := re.search(r"Missing volume : (.*)", said):
            return ArchiveError(
                f"{self.path} is incomplete: its volume {missing[1].strip()} is missing. "
                "Put all the volumes in one folder."
            )
        if "password" in said.lower():
            return _Locked(
                f"{self.path} is encrypted, and the password is "
                f"{'wrong' if self._password else 'missing'}. "
                f"Type it at the prompt in a terminal, or set {PASSWORD_VARIABLE}."
            )
        reason = " ".join(said.split())[:200] or "unexpected end or corrupt headers"
        return ArchiveError(f"{self.path} is cut short or damaged (7-Zip: {reason}). {AGAIN}")

    def _ask_password(self) -> None:
        if self._ask and not self._password:
            self._password = self._ask(self.path)
        if not self._password:
            raise self._error("password")

    @cached_property
    def _on_disk(self) -> Path:
        return (
            self._spool(self._volumes)[self._main]
            if self._main.archive.path
            else Path(self._main.name)
        )

    @cached_property
    def _nested_on_disk(self) -> dict[Member, Path]:
        return self._spool(self._nested)

    def _spool(self, members: Sequence[Member]) -> dict[Member, Path]:
        """Copy members to a temporary folder, as 7-Zip cannot read an archive from a pipe."""
        parent, paths, held = Path(tempfile.gettempdir()), dict[Member, Path](), ExitStack()
        weakref.finalize(self, held.close)
        try:
            folder = held.enter_context(scratch(parent, mode=0o700))
            for member, stream in open_in_order(members):
                path = folder / re.sub(r"[^\w.+-]", "_", member.basename)
                paths[member] = (
                    path.with_name(f"{len(paths)}-{path.name}") if path.exists() else path
                )
                with paths[member].open("xb") as file:
                    shutil.copyfileobj(stream, file, STEP)
        except OSError as error:
            raise ArchiveError(
                f"Cannot copy a part of {self.path} to {parent}: {error.strerror}. "
                "Point TMPDIR at a larger disk, or unpack the archive first."
            ) from error
        return paths


@dataclass
class _Output:
    """7-Zip's output. It may write data and then fail, so the end checks its exit code."""

    pipe: IO[bytes]
    check_exit: Callable[[], None]

    def read(self, count: int) -> bytes:
        data = self.pipe.read(count)
        if len(data) < count:
            self.check_exit()
        return data


class _Pipe(Blob):
    """A blob that can only be read forwards."""

    def __init__(self, output: _Output, path: str) -> None:
        self._output, self.path, self._offset = output, path, 0

    def read(self, offset: int, count: int) -> bytes:
        while self._offset < offset and (
            skipped := self._output.read(min(offset - self._offset, 8 * STEP))
        ):
            self._offset += len(skipped)
        data = self._output.read(count)
        self._offset += len(data)
        return data


def _records(output: _Output) -> Iterator[tuple[dict[bytes, bytes], bool]]:
    """The blocks of `key = value` lines in a listing. Those above its rule are the archive's."""
    fields, below_rule = dict[bytes, bytes](), False
    for line in output.pipe:
        key, separator, value = line.rstrip(b"\r\n").partition(b" = ")
        if separator:
            fields[key] = value
        else:
            yield fields, below_rule
            fields, below_rule = {}, below_rule or key == b"-" * 10
    yield fields, below_rule
    output.check_exit()


def _find_program(path: str, kind: str) -> str:
    programs = [found for name in ("7zz", "7z", "7za") if (found := shutil.which(name))]
    what = "an encrypted or Deflate64 zip" if kind == "zip" else f"a {kind.upper()} archive"
    if not programs:
        raise ArchiveError(f"{path} is {what}, which needs the 7-Zip program. {_GET_IT}")
    for program in programs:
        # Some builds list RAR archives but lack the codec, whose line ends in its name.
        if kind != "rar" or re.search(rb"\sRar5\r?$", _formats(program), re.MULTILINE):
            return program
    raise ArchiveError(
        f"{path} is {what}, and {programs[0]} is a build of 7-Zip without RAR. {_GET_IT}"
    )


def _formats(program: str) -> bytes:
    return subprocess.run(
        [program, "i"], stdin=subprocess.DEVNULL, capture_output=True, check=False
    ).stdout
