"""A file's images beside what is known of the released ones."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ferdata.conversion import released_images
from ferdata.dataset import Dataset
from ferdata.manifests import Manifest

_TOLERANCE = 0.5  # grey levels; JPEG at quality 95 moves the statistics by less


@dataclass
class PixelComparison:
    agrees: dict[str, bool] = field(default_factory=dict)
    measures: dict[str, Any] = field(default_factory=dict)
    unchecked: list[str] = field(default_factory=list)


def compare_pixels(data: Dataset, manifest: Manifest) -> PixelComparison:
    result, about, file = PixelComparison(), data.metadata, data.files[0]
    if not data.has_images:
        return PixelComparison(unchecked=["pixels (the file has none)"])
    is_resized = any("resized" in step for step in about.pixel_steps)
    sizes = manifest.releases[about.release].image_sizes
    if any(note.startswith(released_images.OTHER_SIZES) for note in about.notes):
        result.agrees["image sizes"] = False
    elif sizes and manifest.has_usual_images(about.options) and not is_resized:
        remark = released_images.sizes_remark(file.shapes(data.rows()), sizes)
        result.agrees["image sizes"] = remark is None

    known = released_images.known_pixels(manifest, about, file.columns)
    if known is None:
        result.unchecked.append("pixels (nothing is known of a copy with these images)")
        return result
    result.measures["digest of the image files"] = digest = released_images.digest(file.columns)
    if digest == known.digest or about.release in known.releases:
        result.agrees["image files"] = digest == known.digest
    if digest == known.digest:
        return result
    if known.mean_level is None or known.mean_deviation is None:
        result.unchecked.append("pixels (no statistics are known)")
    elif is_resized or result.agrees.get("image sizes") is False:
        result.unchecked.append("pixels (their statistics hold only at the released size)")
    else:
        # Of colour images, it is not recorded whether the known figures are of grey levels.
        measured = [_statistics(data, colour) for colour in {about.colour, "grey"}]
        gaps = np.abs(np.subtract(measured, [known.mean_level, known.mean_deviation]))
        result.agrees["pixel statistics"] = bool((gaps.max(1) <= _TOLERANCE).any())
        result.measures["mean level and deviation"] = sorted(measured)
    return result


def _statistics(data: Dataset, colour: str) -> list[float]:
    means, deviations = [], []
    sizes = np.unique(data.files[0].shapes(data.rows())[:, :2], axis=0)
    for batch in data.batches(256 if len(sizes) == 1 else 1, colour=colour, columns=[]):
        levels = batch["image"].reshape(len(batch["image"]), -1).astype(np.float32)
        means += levels.mean(1).tolist()
        deviations += levels.std(1).tolist()
    return [round(float(np.mean(each)), 2) for each in (means, deviations)]
