"""How far one download may expand, counting every level of nesting."""

from ferdata import limits
from ferdata.errors import ArchiveError


class Budget:
    def __init__(self, path: str, size: int) -> None:
        self._path, self.left = path, limits.EXPANSION_ALLOWANCE + limits.EXPANSION * size

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise ArchiveError(
                f"{self._path} expands past the limit of {limits.EXPANSION} times its size. No "
                "dataset does."
            )
