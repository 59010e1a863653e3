"""Video frames in order, through PyAV."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

import numpy as np

from ferdata.errors import FerdataError, ImageError
from ferdata.extras import require
from ferdata.images.codec import Pixels, check_size

_LOOK_AHEAD = 6  # frames; packed B-frames show their disordered timestamps within this many
_FRAMES_FOR_THE_RATE = 30


def frames(stream: IO[bytes], path: str) -> Iterator[tuple[Pixels, bool]]:
    """RGB pixels for every time slot of an AVI, and whether they only repeat the slot before.

    A decoder skips the slots of dropped frames, which would shift every later label. Timestamps
    show those gaps, unless they are out of order; then the order of decoding is all there is.
    """
    av = require("av", "video")
    reformatter = av.video.reformatter.VideoReformatter()
    try:
        with av.open(stream, "r", "avi") as container:
            previous: Any = None
            codec = container.streams.video[0].codec_context
            check_size(codec.width, codec.height)
            for frame, dropped in _with_gaps(container.decode(video=0)):
                if frame.is_corrupt:
                    raise FerdataError(
                        f"{path} is cut short or damaged: a frame is corrupt. Get it again."
                    )
                for _ in range(dropped):
                    yield previous, True
                previous = np.ascontiguousarray(
                    reformatter.reformat(frame, format="rgb24").to_ndarray()
                )
                yield previous, False
    except (av.FFmpegError, IndexError, AttributeError, UnicodeError, ImageError) as error:
        raise FerdataError(
            f"{path} is damaged, or is no AVI video ({error}). Get it again."
        ) from error


def _with_gaps(decoded: Iterator[Any]) -> Iterator[tuple[Any, int]]:
    """Each frame, and how many slots were skipped before it."""
    waiting: deque[tuple[Any, int]] = deque()
    # A tick is not always a frame: a copy through MP4 has two ticks for each.
    first = list(islice(decoded, _FRAMES_FOR_THE_RATE))
    period = _period(sorted({frame.pts for frame in first if frame.pts is not None}))
    last, ordered = None, True
    for frame in chain(first, decoded):
        step = period if last is None or frame.pts is None else frame.pts - last
        last, ordered = frame.pts, ordered and step > 0
        waiting.append((frame, round(step / period) - 1))
        if len(waiting) > _LOOK_AHEAD:
            frame, dropped = waiting.popleft()
            yield frame, dropped if ordered else 0
    yield from ((frame, dropped if ordered else 0) for frame, dropped in waiting)


def _period(times: list[int]) -> float:
    """The ticks from one frame to the next. Where that is no whole number, the steps vary."""
    steps = np.diff(times)
    return float(steps[steps < 2 * steps.min()].mean()) if steps.size else 1
