"""NumPy's batches as torch wants them."""

from typing import Any

import torch

from ferdata.store import Array


def as_tensor(name: str, values: Array) -> Any:
    """Without a copy for images. Integers become int64, and text a list."""
    if values.dtype.kind == "U":
        return values.tolist()
    tensor = torch.from_numpy(values)
    if name == "image":
        return tensor.movedim(-1, -3)  # PyTorch's channels_last
    return tensor.long() if values.dtype.kind == "i" else tensor


def to_device(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """From pinned memory, a copy to a GPU does not wait for the work that is queued there."""
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    if device.type == "mps" and tensor.dtype == torch.float64:  # which it lacks
        tensor = tensor.float()
    return tensor.to(device)


def drawn_seed() -> int:
    """From torch's generator, so that `torch.manual_seed` fixes it."""
    return int(torch.randint(1 << 62, (), device="cpu"))
