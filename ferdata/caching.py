"""Where ferdata keeps what it can make again."""

import os
from pathlib import Path

import platformdirs


def cache_folder(purpose: str) -> Path:
    root = os.environ.get("FERDATA_CACHE") or platformdirs.user_cache_dir("ferdata", False)
    return Path(root, f"ferdata-{purpose}")
