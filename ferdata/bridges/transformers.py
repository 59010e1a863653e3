"""Hugging Face's Trainer, which takes samples under its models' own names for their inputs."""

from collections.abc import Sequence
from typing import Any

from ferdata.augment import Transform
from ferdata.augment.recipe import Normalise
from ferdata.bridges import torch as torch_bridge
from ferdata.bridges.labels import require_labelled
from ferdata.dataset import DatasetLike, as_dataset


class Dataset(torch_bridge.Dataset):
    """Samples of `pixel_values` and `labels`, which need no collator and no image processor.

    Args:
        data: A dataset, a view or a path. Every sample must have the label.
        size: As in `Dataset.batches`, like all that follow.
        normalise: For another model, `(processor.image_mean, processor.image_std)`.
    """

    def __init__(
        self,
        data: DatasetLike,
        *,
        size: int | None = None,
        crop: str | None = None,
        colour: str | None = None,
        augment: Sequence[Transform] | Transform | None = None,
        normalise: Normalise | None = "imagenet",
    ) -> None:
        view = as_dataset(data)
        require_labelled(view, view.label)
        super().__init__(
            view,
            size=size,
            crop=crop,
            colour=colour,
            columns=[view.label],
            augment=augment,
            normalise=normalise,
        )

    def _samples(self, indices: Sequence[int]) -> list[dict[str, Any]]:
        samples = []
        for sample in super()._samples(indices):
            labels = sample[self.data.label]
            # The models choose their loss by the type: floats are several labels at once.
            labels = labels.float() if labels.ndim else labels
            samples.append({"pixel_values": sample["image"], "labels": labels})
        return samples
