"""The reference networks. They need the `networks` extra."""

from ferdata.extras import require

require("torch", "networks")
require("timm", "networks")

from ferdata.networks.method import Settings  # noqa: E402
from ferdata.networks.run import predict_folds  # noqa: E402

__all__ = ["Settings", "predict_folds"]
