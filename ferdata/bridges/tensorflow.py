"""TensorFlow and Keras."""

from collections.abc import Iterator
from typing import Any

from ferdata.dataset import Loadable
from ferdata.errors import FerdataError
from ferdata.extras import require
from ferdata.store import Array

tf = require("tensorflow", "tensorflow")


def dataset(data: Loadable, batch_size: int, *, label: str | None = None, **options: Any) -> Any:
    """A `tf.data.Dataset` of (uint8 images, labels) for `model.fit`. Each pass over it is the next epoch.

    It takes the options of `batches`. `label` is by default a split's target, or else the main stored label.
    """
    label = label or data.label
    batches = data.batches(batch_size, columns=[label], **options)
    first = next(data.batches(1, columns=[label], **options | {"threads": 0}), {})
    if "image" not in first:
        raise FerdataError("These samples have no images, or there are no samples.")

    def epoch() -> Iterator[tuple[Array, Array]]:
        return ((batch["image"], batch[label]) for batch in batches)

    signature = tuple(
        tf.TensorSpec((None, *first[name].shape[1:]), first[name].dtype)
        for name in ("image", label)
    )
    pipeline = tf.data.Dataset.from_generator(epoch, output_signature=signature)
    return pipeline.apply(tf.data.experimental.assert_cardinality(len(batches)))
