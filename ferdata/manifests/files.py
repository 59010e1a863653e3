"""Finding and reading manifest files."""

import tomllib
from pathlib import Path
from typing import Any

import msgspec

from ferdata.delimited import read_text
from ferdata.errors import FerdataError

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the folder inside the package; a checkout has it beside the package.
ROOT = next(
    path for path in (_PACKAGE / "_manifests", _PACKAGE.parent / "manifests") if path.is_dir()
)


class Model(msgspec.Struct, forbid_unknown_fields=True):
    pass


def names(kind: str) -> list[str]:
    return sorted(path.stem for path in (ROOT / kind).glob("*.toml"))


def load[M](path: Path, model: type[M]) -> M:
    """Read a manifest; its name is the file's unless it gives one."""
    try:
        return msgspec.convert({"name": path.stem} | _fields(path), model)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise FerdataError(f"{path} is not a valid manifest: {error}.") from error


def _fields(path: Path) -> dict[str, Any]:
    """A dataset that is `like` another takes its fields, but not its labels or its pixels."""
    own = tomllib.loads(read_text(path))
    if "like" not in own or path.parent != ROOT / "datasets":
        return own
    other = _fields(path.with_stem(own.pop("like")))
    for column, facts in other["columns"].items():
        if not column.startswith("labels/"):
            own["columns"][column] = facts
    return other | {"pixels": []} | own
