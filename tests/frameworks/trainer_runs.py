"""Run under torchrun: train for three epochs, stop and resume, and evaluate. Prints nothing.

    trainer_runs.py lightning|accelerate|transformers FILE FOLDER

Every image is one plain colour, whose red is its row. Each rank writes the rows that its model saw.
"""

import json
import os
import sys
from collections import defaultdict
from pathlib import Path

import torch

import ferdata
from ferdata import augment
from ferdata.bridges.torch import Loader

framework, path, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
data, rank, seen = ferdata.open(path), int(os.environ["RANK"]), defaultdict(list)


def rows(images):
    return images[:, 0].amax((1, 2)).tolist()


def new_loader(seed=0):
    torch.manual_seed(seed + rank)  # the ranks must agree on an order all the same
    return Loader(data, 4, shuffle=True, augment=augment.RandomErasing(1))


def lightning():
    import lightning

    class Model(lightning.LightningModule):
        def __init__(self, run):
            super().__init__()
            self.run, self.layer = run, torch.nn.Linear(1, 1)

        def training_step(self, batch):
            seen[f"{self.run} {self.current_epoch}"] += rows(batch["image"])
            return self.layer(torch.ones(1)).sum()

        def validation_step(self, batch):
            seen[f"validation {self.run} {self.current_epoch}"] += rows(batch["image"])

        def test_step(self, batch):
            seen["test"] += rows(batch["image"])

        def predict_step(self, batch):
            seen["predict"] += rows(batch["image"])

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters())

    class Data(lightning.LightningDataModule):
        def train_dataloader(self):
            return new_loader()

    def trainer(*callbacks):
        return lightning.Trainer(
            accelerator="cpu",
            devices=2,
            max_epochs=3,
            logger=False,
            num_sanity_val_steps=0,
            enable_checkpointing=bool(callbacks),
            callbacks=list(callbacks),
        )

    saver = lightning.pytorch.callbacks.ModelCheckpoint
    by_epoch = saver(folder, "{epoch}", save_top_k=-1)
    by_step = saver(folder, "{step}", save_top_k=-1, every_n_train_steps=7)
    trainer(by_epoch, by_step).fit(Model("whole"), new_loader(), Loader(data, 4))
    seen["midway 1"] = seen["whole 1"][:8]
    trainer().fit(Model("midway"), new_loader(seed=9), ckpt_path=folder / "step=7.ckpt")
    trainer().fit(Model("resumed"), new_loader(), ckpt_path=folder / "epoch=0.ckpt")
    trainer().fit(Model("from a hook"), datamodule=Data())
    trainer().test(Model(""), Loader(data, 4))
    trainer().predict(Model(""), Loader(data, 4))


def accelerate():
    from accelerate import Accelerator

    def prepared(seed):
        accelerator, loader = Accelerator(cpu=True), new_loader(seed)
        accelerator.register_for_checkpointing(loader)
        return accelerator, accelerator.prepare(loader)

    accelerator, loader = prepared(0)
    for epoch in range(3):
        for step, batch in enumerate(loader):
            seen[f"whole {epoch}"] += rows(batch["image"])
            if (epoch, step) == (1, 1):
                accelerator.save_state(folder / "state")
    accelerator.wait_for_everyone()

    accelerator, loader = prepared(9)
    accelerator.load_state(folder / "state")
    seen["resumed 1"] = seen["whole 1"][:8]
    for epoch in (1, 2):
        loader.set_epoch(epoch)
        for batch in accelerator.skip_first_batches(loader, 2) if epoch == 1 else loader:
            seen[f"resumed {epoch}"] += rows(batch["image"])

    for batch in accelerator.prepare(Loader(data, 4)):
        pairs = list(zip(batch["id"], rows(batch["image"]), strict=True))
        gathered = accelerator.gather_for_metrics(pairs)
        assert all(int(id_) == row for id_, row in gathered)
        seen["predict"] += [row for _, row in gathered] * (rank == 0)


def transformers():
    from transformers import Trainer, TrainingArguments

    from ferdata.bridges.transformers import Dataset

    class Model(torch.nn.Module):
        def __init__(self, run):
            super().__init__()
            self.run, self.layer = run, torch.nn.Linear(1, 1)

        def forward(self, pixel_values, labels):
            if self.training:
                seen[f"{self.run} {int(trainer.state.epoch)}"] += rows(pixel_values)
            return {
                "loss": self.layer(torch.ones(1)).sum(),
                "logits": torch.tensor(rows(pixel_values)),
            }

    samples = Dataset(data, augment=augment.RandomErasing(1), normalise=None)
    settings = {"per_device_train_batch_size": 4, "num_train_epochs": 3, "save_strategy": "epoch"}
    arguments = TrainingArguments(folder, use_cpu=True, ddp_backend="gloo", **settings)
    trainer = Trainer(Model("whole"), arguments, train_dataset=samples)
    trainer.train()
    torch.distributed.barrier()
    trainer = Trainer(Model("resumed"), arguments, train_dataset=samples)
    trainer.train(min(folder.glob("checkpoint-*"), key=lambda path: int(path.name[11:])))
    seen["predict"] += trainer.predict(samples).predictions.tolist() * (rank == 0)


globals()[framework]()
(folder / f"{rank}.json").write_text(json.dumps(seen))
