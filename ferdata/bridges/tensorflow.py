"""TensorFlow and Keras."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

from ferdata.augment import Transform
from ferdata.augment.recipe import Normalise
from ferdata.bridges.labels import require_labelled
from ferdata.dataset import DatasetLike, as_dataset
from ferdata.errors import FerdataError
from ferdata.extras import require
from ferdata.loading import Epochs, ImageFunction, LoadOptions
from ferdata.store import Array

tf = require("tensorflow", "tensorflow")


def dataset(
    data: DatasetLike,
    batch_size: int,
    *,
    label: str | None = None,
    size: int | None = None,
    crop: str | None = None,
    colour: str | None = None,
    shuffle: bool = False,
    balanced: bool = False,
    seed: int | None = None,
    epoch: int = 0,
    random_crop: int | None = None,
    flip: bool | float = False,
    augment: Sequence[Transform] | Transform | None = None,
    transform: ImageFunction | None = None,
    normalise: Normalise | None = None,
    clip: int | None = None,
    clip_stride: int | Literal["whole"] | None = None,
    shard: tuple[int, int] = (0, 1),
    drop_last: bool = False,
    threads: int | None = None,
    cache: bool | None = None,
) -> Any:
    """A `tf.data.Dataset` of (images, labels) for `model.fit`. Each pass is the next epoch.

    Args:
        data: A dataset, a view or a path. Every sample must have the label.
        batch_size: As in `Dataset.batches`, like all that follow `label`.
        label: The column to learn; by default a split's target, or else the main label.
    """
    view = as_dataset(data)
    column = label or view.label
    require_labelled(view, column)
    options = LoadOptions(
        size=size,
        crop=crop,
        colour=colour,
        columns=[column],
        shuffle=shuffle,
        balanced=balanced,
        seed=seed,
        epoch=epoch,
        random_crop=random_crop,
        flip=flip,
        augment=augment,
        transform=transform,
        normalise=normalise,
        clip=clip,
        clip_stride=clip_stride,
        shard=shard,
        drop_last=drop_last,
        threads=threads,
        cache=cache,
    )
    epochs = Epochs(view, batch_size, options)
    example = next(Epochs(view, 1, replace(options, threads=0, cache=False)).next(), {})
    if "image" not in example:
        raise FerdataError("These samples have no images, or there are no samples.")

    def one_epoch() -> Iterator[tuple[Array, Array]]:
        return ((batch["image"], batch[column]) for batch in epochs.next())

    signature = tuple(
        tf.TensorSpec((None, *example[name].shape[1:]), example[name].dtype)
        for name in ("image", column)
    )
    pipeline = tf.data.Dataset.from_generator(one_epoch, output_signature=signature)
    return pipeline.apply(tf.data.experimental.assert_cardinality(len(epochs)))
