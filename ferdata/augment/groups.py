"""What a transform is, and the transforms that hold others."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ferdata.augment.arguments import numbers
from ferdata.augment.draws import Draws
from ferdata.errors import ArgumentError, FerdataError, require_between
from ferdata.store import Array


class Transform(ABC):
    """A step of a recipe."""

    same_for_all = False  # whether it sets the form of a whole batch, and so cannot be optional

    @abstractmethod
    def draw(self, draws: Draws, where: Array) -> None:
        """Add its numbers, for the samples of a mask."""

    def steps(self) -> Iterator[Transform]:
        """Itself, and all that it holds."""
        yield self


@dataclass
class Compose(Transform):
    """Transforms in turn. A plain list does the same."""

    transforms: Sequence[Transform]

    def __post_init__(self) -> None:
        if not isinstance(self.transforms, list | tuple):
            self.transforms = [self.transforms]  # type: ignore[list-item]
        for step in self.transforms:
            if not isinstance(step, Transform):
                raise ArgumentError(
                    f"{step!r} is no transform of ferdata.augment. Import it from there, or give "
                    "any function of one image as transform=."
                )

    def draw(self, draws: Draws, where: Array) -> None:
        for step in self.transforms:
            views = draws.views
            step.draw(draws, where)
            where = np.repeat(where, draws.views // views)

    def steps(self) -> Iterator[Transform]:
        for step in self.transforms:
            yield from step.steps()

    def _require_optional(self) -> None:
        for step in self.steps():
            if step.same_for_all:
                raise FerdataError(
                    f"{type(step).__name__} sets the form of a whole batch, so it cannot stand "
                    f"inside {type(self).__name__}."
                )


@dataclass
class RandomApply(Compose):
    """All the transforms, with the probability `p`; otherwise none."""

    p: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_optional()
        require_between("p", self.p, 0, 1)

    def draw(self, draws: Draws, where: Array) -> None:
        super().draw(draws, draws.chance(self.p, where))


@dataclass
class RandomChoice(Compose):
    """One of the transforms: evenly, or by the weights `p`."""

    p: Sequence[float] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_optional()
        count = len(self.transforms)
        self._bounds = np.cumsum([0, *numbers("p", self.p or [1] * count, [count], 0)])
        if not self._bounds[-1]:
            raise FerdataError("RandomChoice needs a transform whose weight is above 0.")

    def draw(self, draws: Draws, where: Array) -> None:
        chosen = np.searchsorted(self._bounds, draws.uniform((0, self._bounds[-1])), "right") - 1
        for index, step in enumerate(self.transforms):
            step.draw(draws, where & (chosen == index))
