"""Progress bars for long work."""

import sys
from typing import Any

from tqdm import tqdm


def progress(
    label: str, total: int | None = None, unit: str = " files", delay: float = 0.5
) -> tqdm[Any]:
    """A bar on stderr that appears only if the work takes a while. TQDM_DISABLE=1 hides it."""
    interval = 0.1 if sys.stderr and sys.stderr.isatty() else 5  # a log file wants few lines
    return tqdm(
        desc=label,
        total=total,
        unit=unit,
        unit_scale=True,
        delay=delay,
        mininterval=interval,
        leave=False,
    )
