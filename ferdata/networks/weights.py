"""Weights in files. Only safetensors are read, for opening a pickle can run any code."""

import re
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError

from ferdata.errors import FerdataError
from ferdata.networks.method import Method
from ferdata.wording import some

_OF_ONE_RUN = ("targets", "class_weights", "beliefs")
_WRAPPERS = re.compile(r"^(module\.|model\.|backbone\.)+")


def load_weights(method: Method, path: Path) -> None:
    """Every weight must be there but the heads', so that nothing silently starts from chance."""
    try:
        given = safetensors.torch.load_file(path)
    except (SafetensorError, OSError) as error:
        raise FerdataError(
            f"{path} is no .safetensors file ({error}). If it is a checkpoint that you trust, "
            "convert it with safetensors.torch.save_file."
        ) from error
    given = {_WRAPPERS.sub("", name): values for name, values in given.items()}
    state, lacking = method.state_dict(), []
    for name, own in state.items():
        if name.startswith((*method.heads, *_OF_ONE_RUN)) or name.endswith("num_batches_tracked"):
            continue
        values = given.get(_WRAPPERS.sub("", name))
        if values is None or values.shape != own.shape:
            lacking.append(name)
        else:
            own.copy_(values)
    if lacking:
        raise FerdataError(
            f"{path} is not of this network, at this size: it lacks {some(lacking)}."
        )


def weights_as_bytes(method: Method) -> bytes:
    state = {name: each for name, each in method.state_dict().items() if name not in _OF_ONE_RUN}
    return bytes(safetensors.torch.save({name: each.contiguous() for name, each in state.items()}))
