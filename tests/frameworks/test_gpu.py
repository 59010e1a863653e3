"""What only a real GPU can show: its streams and its memory."""

import lightning
import numpy as np
import pytest
import torch
from pictures import dataset_of, smooth

from ferdata import augment
from ferdata.bridges.torch import Loader

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
OPTIONS = {"shuffle": True, "seed": 0, "augment": [augment.RandomCrop(90), augment.RandomErasing()]}


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    data = dataset_of(tmp_path_factory.mktemp("faces"), [smooth(96, 96, n) for n in range(64)])
    return data[np.arange(2048) % 64]


@pytest.mark.parametrize("backend", ["opencv", "torch"])
@pytest.mark.parametrize("keep", [True, False])
def test_a_model_that_lags_behind_reads_the_batches_it_was_given(faces, backend, keep):
    loader = Loader(faces, 64, device="cuda", backend=backend, **OPTIONS)
    on_host, square = Loader(faces, 64, **OPTIONS), torch.ones(4096, 4096, device="cuda")
    for _ in range(3):
        seen = []
        for batch in loader:
            square @ square @ square  # is still running when the next batch is asked for
            seen.append(batch["image"] if keep else batch["image"].clone())
        assert torch.equal(torch.cat(seen).cpu(), torch.cat([each["image"] for each in on_host]))


@pytest.mark.parametrize(("spare", "is_resident"), [(8000, True), (1500, False)])
def test_frames_stay_on_the_gpu_only_if_the_model_leaves_room(faces, spare, is_resident):
    many = faces[np.arange(40_000) % 64]  # 1,100 MB of pixels
    loader = Loader(many, 256, device="cuda", **OPTIONS)
    torch.cuda.empty_cache()
    needed = max(torch.cuda.mem_get_info()[0] - (spare << 20), 0)
    for _ in range(3):
        for _ in loader:
            torch.empty(needed, dtype=torch.uint8, device="cuda")  # as a step's activations
    assert loader._epochs.is_resident == is_resident


@pytest.mark.parametrize("device", [None, "cuda"])
def test_lightning_trains_on_each_row_once(faces, tmp_path, device):
    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer, self.rows = torch.nn.Conv2d(3, 1, 3), 0

        def training_step(self, batch, _):
            self.rows += len(batch["image"])
            return self.layer(batch["image"]).mean()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.001)

    trainer = lightning.Trainer(accelerator="gpu", max_epochs=3, default_root_dir=tmp_path)
    trainer.fit(model := Model(), Loader(faces, 64, device=device, normalise="imagenet", **OPTIONS))
    assert model.rows == 3 * len(faces)
