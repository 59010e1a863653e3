"""The choices of a conversion."""

from dataclasses import dataclass

from ferdata import manifests
from ferdata.errors import FerdataError
from ferdata.images import Framing


@dataclass(frozen=True, kw_only=True)
class Options:
    """docs/converting.md explains each."""

    dataset: str | None = None
    release: str | None = None
    size: int | None = None
    crop: str | None = None
    colour: str | None = None
    storage: str | None = None
    images: str = "aligned"
    camera: str = "left"
    machine_labels: bool = False
    labels_only: bool = False
    force: bool = False

    def __post_init__(self) -> None:
        self.framing("rgb")
        _check("storage", self.storage, ["array", "encoded"])
        _check("images", self.images, ["aligned", "original"])
        _check("camera", self.camera, ["left", "right"])
        if self.dataset:
            _check("release", self.release, list(manifests.dataset(self.dataset).releases))
        elif self.release:
            raise FerdataError("A release belongs to one dataset. Name that too, with --dataset.")

    def framing(self, default_colour: str) -> Framing:
        return Framing.of(self.size, self.crop, self.colour or default_colour)


def _check(option: str, value: str | None, allowed: list[str]) -> None:
    if value is not None and value not in allowed:
        raise FerdataError(
            f"{value!r} is no choice for {option}. Choose from {', '.join(allowed)}."
        )
