"""From the paths that a user gives to every file in and below them."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from ferdata import limits
from ferdata.archives import kinds, links, volumes
from ferdata.archives.blobs import Blob, Joined, cut
from ferdata.archives.budget import Budget
from ferdata.archives.compressed import Compressed, decompressed
from ferdata.archives.folder import Disk
from ferdata.archives.members import HEAD_BYTES, Archive, Member
from ferdata.archives.sevenzip import AskPassword, SevenZip
from ferdata.archives.tar import Tar
from ferdata.archives.zip import NeedsSevenZip, Zip
from ferdata.errors import ArchiveError, FerdataError
from ferdata.progress import progress

_QUICK_MEMBERS = 30_000  # of an archive; and of a folder, those named alike
_QUICK_BYTES = 64 << 20
_FRONT_BYTES = 1 << 20
# In bytes of a budget: even empty ones take time and memory.
_MEMBER_COST, _ARCHIVE_COST = 1 << 10, 1 << 20


@dataclass
class Problem:
    """A file that could not be read. Whether that matters depends on whose `names` these are."""

    path: str
    message: str
    names: list[str]
    is_download: bool = False  # whether it is, or is named as, an archive or a table


@dataclass
class Listing:
    """Every file, and what stood in the way.

    Attributes:
        leftovers: Broken archives of which a whole copy is there too.
        unopened: Names of files that a quick look passed over.
        abridged: The archives that a quick look did not read to the end.
    """

    members: list[Member] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    leftovers: list[str] = field(default_factory=list)
    unopened: list[str] = field(default_factory=list)
    abridged: list[str] = field(default_factory=list)


def walk(paths: Sequence[Path], ask: AskPassword | None = None, *, quick: bool = False) -> Listing:
    """List every file but junk and archives. A `quick` look reads only large archives' starts."""
    return _Walk(ask, quick).run(paths)


class _Walk:
    def __init__(self, ask: AskPassword | None, quick: bool) -> None:
        self._ask, self._quick = ask, quick
        self._listing = Listing()
        self._candidates: list[Member] = []
        self._bar = progress("Listing")
        self._count = 0
        self._whole: dict[int, int] = {}  # each listed archive's size, by a hash of its head
        self._broken: list[tuple[int, int, Problem]] = []
        self._budgets: dict[Archive, Budget] = {}

    def run(self, paths: Sequence[Path]) -> Listing:
        with self._bar:
            disk = Disk(paths, _QUICK_MEMBERS if self._quick else None)
            given = {path.name for path in paths}
            for member in disk.members():
                self._add(member, always_sniff=member.basename in given)
            self._listing.unopened += disk.skipped
            for error in disk.unreadable:
                message = f"Cannot read {error.filename}: {error.strerror}."
                self._listing.problems.append(Problem(error.filename, message, [], True))
            # Level by level, so that volumes find each other even in different outer archives.
            depth = 0
            while self._candidates:
                level, self._candidates, depth = self._candidates, [], depth + 1
                for family in map(deque, volumes.families(volumes.without_second_downloads(level))):
                    own = Budget(family[0].path, sum(member.size for member in family))
                    while family:
                        member = family.popleft()
                        self._visit(member, family, depth, self._budgets.get(member.archive, own))
        for head, size, problem in self._broken:
            if self._whole.get(head, -1) >= size:
                self._listing.leftovers.append(problem.path)
            else:
                self._listing.problems.append(problem)
        return self._listing

    def _add(self, member: Member, always_sniff: bool = False) -> None:
        if kinds.is_junk(member.name):
            return
        if always_sniff or not member.name.lower().endswith(kinds.LEAF_SUFFIXES):
            self._candidates.append(member)
        else:
            self._listing.members.append(member)

    def _visit(self, member: Member, later: deque[Member], depth: int, budget: Budget) -> None:
        """Look into one file, taking from `later` the volumes that belong to it."""
        found, head = list[Member](), b""
        named_archive = kinds.ARCHIVE_NAME.search(member.name)
        if not member.archive.sniffs_cheaply and (self._quick or not named_archive):
            if named_archive:
                self._listing.abridged.append(member.path)
            self._listing.members.append(member)
            return
        try:
            budget.spend(0)
            head = (
                member.archive.blob(member).read(0, HEAD_BYTES) if named_archive else member.head()
            )
            if kind := kinds.container(head) or _zip_after_other_data(member):
                if depth > limits.ARCHIVE_DEPTH:
                    raise ArchiveError(
                        f"{member.path} is nested past the limit of {limits.ARCHIVE_DEPTH}."
                    )
                budget.spend(_ARCHIVE_COST)
                self._open(member, kind, later, found, budget)
                self._whole[hash(head)] = member.size
            elif (what := kinds.wrong_content(head)) and not member.name.lower().endswith(
                (".html", ".htm")
            ):
                raise ArchiveError(f"{member.path} is {what}.")
            elif member.name.lower().endswith(kinds.OTHER_ARCHIVES):
                raise ArchiveError(
                    f"{member.path} is packed in a way that ferdata does not read. Unpack it first."
                )
            elif named_archive:
                raise ArchiveError(
                    f"{member.path} does not begin like an archive. It is damaged, or is a later "
                    "volume whose first volume is missing."
                )
            else:
                self._listing.members.append(member)
        except ArchiveError as error:
            names = [inner.name for inner in found] or (
                self._front_names(member) if budget.left >= 0 else []
            )
            has_the_name = member.name.lower().endswith((".csv", *kinds.OTHER_ARCHIVES))
            is_download = bool(named_archive or has_the_name or kinds.container(head))
            problem = Problem(member.path, str(error), [member.name, *names], is_download)
            self._broken.append((hash(head), member.size, problem))
        else:
            for inner in found:
                self._add(inner)

    def _open(
        self, member: Member, kind: str, later: deque[Member], found: list[Member], budget: Budget
    ) -> None:
        if kind == "zip":
            self._open_zip(member, later, found, budget)
            return
        parts = [member]
        while later and volumes.continues(parts, later[0]):
            parts.append(later.popleft())
        if kind in ("rar", "7z"):
            self._list(SevenZip(parts, kind, self._ask), found, budget)
            return
        blob = _blob(member) if len(parts) == 1 else Joined([_blob(part) for part in parts])
        inner = blob if kind == "tar" else decompressed(blob, kind, budget)
        if kinds.container(inner.read(0, HEAD_BYTES)) == "tar":
            self._list(Tar(inner), found, budget)
        else:
            self._list(Compressed(blob, kind, member.basename, budget), found, budget)

    def _open_zip(
        self, member: Member, later: deque[Member], found: list[Member], budget: Budget
    ) -> None:
        parts, blobs = [member], [_blob(member)]
        if self._quick and blobs[0].compressed and member.size > _QUICK_BYTES:
            self._listing.unopened += self._front_names(member)
            self._listing.abridged.append(member.path)
            return
        after_other_data = not blobs[0].read(0, 2).startswith(b"PK")
        while (archive := Zip.of(blobs, after_other_data=after_other_data)) is None:
            if not later or Zip.of([_blob(later[0])]):
                raise cut(
                    member.path,
                    "the directory at the end of a zip is not there, or a volume is missing",
                )
            parts.append(later.popleft())
            blobs.append(_blob(parts[-1]))
        try:
            self._list(archive, found, budget)
        except NeedsSevenZip:
            found.clear()
            self._list(SevenZip(parts, "zip", self._ask), found, budget)

    def _list(self, archive: Archive, found: list[Member], budget: Budget) -> None:
        self._budgets[archive] = budget
        for member in chain(archive.members(), self._linked(archive, found)):
            if len(member.name) > limits.NAME_LENGTH:
                raise ArchiveError(
                    f"{archive.path} holds a name past the limit of {limits.NAME_LENGTH:,} "
                    "characters."
                )
            found.append(member)
            budget.spend(member.size + _MEMBER_COST)
            self._count += 1
            if self._count % 1000 == 0:
                self._bar.update(1000)
                if self._count > limits.MEMBERS:
                    raise FerdataError(
                        f"{archive.path} takes the files past the limit of {limits.MEMBERS:,}."
                    )
            far = archive.compressed and member.offset + member.size > _QUICK_BYTES
            if self._quick and (far or len(found) >= _QUICK_MEMBERS):
                self._listing.abridged.append(archive.path)
                return

    def _linked(self, archive: Archive, found: list[Member]) -> Iterator[Member]:
        """Once its files are `found`, those that an archive's links stand for."""
        targets = archive.links()
        for each in links.followed(targets, found) if targets else ():
            if isinstance(each, Member):
                yield each
            else:
                path = f"{archive.path}/{each}"
                message = (
                    f"{path} is a link that cannot be followed inside its archive. Unpack that, "
                    "or pack the files themselves."
                )
                is_download = kinds.ARCHIVE_NAME.search(each) is not None
                self._listing.problems.append(Problem(path, message, [each], is_download))

    def _front_names(self, member: Member) -> list[str]:
        try:
            return kinds.legible_names(_blob(member).read(0, _FRONT_BYTES))
        except ArchiveError:
            return []


def _zip_after_other_data(member: Member) -> str | None:
    """A zip that unpacks itself begins with a program."""
    if not member.name.lower().endswith((".zip", ".exe")) or not member.archive.sniffs_cheaply:
        return None
    return "zip" if Zip.of([_blob(member)], after_other_data=True) else None


def _blob(member: Member) -> Blob:
    return member.archive.blob(member)
