"""What a generator is asked for, and the right answers that it gathers as it writes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ferdata.progress import progress


@dataclass(frozen=True, eq=False, slots=True)
class Truth:
    """What a default conversion should hold for one sample; None where the download has nothing.

    Attributes:
        compound: RAF-DB's compound class, such as "happily surprised".
        action_units: The intensity of each present action unit; -1 where it is present without one.
        landmarks: x and y in the pixels of the stored image, the top-left pixel's centre being (0,
            0).
        shape: The image's height and width.
        thumbnail: The whole image in grey, box-filtered to 8 x 8, taken before any lossy encoding.
    """

    subject: str | None = None
    partition: str | None = None
    expression: str | None = None
    compound: str | None = None
    action_units: Mapping[int, int] | None = None
    valence: float | None = None
    arousal: float | None = None
    landmarks: NDArray[np.float64] | None = None
    shape: tuple[int, int] | None = None
    thumbnail: NDArray[np.uint8] | None = None


@dataclass(frozen=True)
class Job:
    dataset: str
    layout: str
    size: int
    rng: np.random.Generator
    truth: dict[str, Truth] = field(default_factory=dict)

    def record(self, sample_id: str, truth: Truth, image: Image.Image) -> None:
        thumbnail = np.array(image.convert("L").resize((8, 8), Image.Resampling.BOX))
        self.truth[sample_id] = replace(
            truth, shape=(image.height, image.width), thumbnail=thumbnail
        )

    def track[T](self, items: Sequence[T], unit: str = "image") -> Iterable[T]:
        with progress(f"Drawing {self.dataset}", len(items), f" {unit}s") as bar:
            for item in items:
                yield item
                bar.update()

    def seed(self) -> int:
        """A seed from which a face can be made again whenever it is needed."""
        return int(self.rng.integers(2**63))

    def shuffled[T](self, items: Sequence[T]) -> list[T]:
        return [items[index] for index in self.rng.permutation(len(items)).tolist()]

    def deal[T](self, weights: Mapping[T, float], count: int) -> list[T]:
        """Classes in random order: two of each as far as `count` allows, the rest by weight."""
        classes, shares = list(weights), np.array(list(weights.values()))
        certain = (classes * 2)[:count]
        rest = self.rng.choice(len(classes), count - len(certain), p=shares / shares.sum())
        return self.shuffled(certain + [classes[index] for index in rest])
