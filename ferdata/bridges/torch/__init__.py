"""PyTorch: a ready loader, and a map-style dataset for a DataLoader of your own."""

from ferdata.extras import require

require("torch", "torch")

from ferdata.bridges.torch.loader import Loader  # noqa: E402
from ferdata.bridges.torch.samples import Dataset  # noqa: E402

__all__ = ["Dataset", "Loader"]
