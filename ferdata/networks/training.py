"""The one training loop. It is given no test rows."""

import copy
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from ferdata.augment import Transform
from ferdata.bridges.torch import Loader
from ferdata.dataset import Dataset
from ferdata.errors import FerdataError
from ferdata.evaluation.metrics import Predicted
from ferdata.evaluation.resampling import ScoredRows
from ferdata.images.framing import CROPS
from ferdata.networks.checkpoints import Checkpoints
from ferdata.networks.method import Method
from ferdata.progress import progress
from ferdata.randomness import RandomGenerator
from ferdata.store import Array
from ferdata.table import Target

SECONDS_BETWEEN_CHECKPOINTS = 20
_FEWEST_STEPS = 8  # in an epoch; a small set gets smaller batches
_LARGEST_GRADIENT = 5
_TEST_BATCH = 64


class Trainer:
    def __init__(self, method: Method, train: Dataset, device: torch.device, seed: int) -> None:
        self.method = method.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]
        self._device, self._seed = device, seed
        # A network that learns from grey faces is tested on grey ones.
        self._colour = "grey" if train.metadata.colour == "grey" else None
        numbered = train.with_target(Target("class", (), np.arange(len(train))))
        self._crop = self._crop_for(train)
        self._train = numbered[numbered.croppable(self._crop)] if self._crop else numbered
        if len(self._train) < 2:
            raise FerdataError("A network needs at least two faces to train on.")

    def fit(self, val: Dataset, metric: str, checkpoints: Checkpoints, name: str) -> None:
        """The last epoch counts or, where there are validation rows, the best on those."""
        method, count = self.method, len(self._train)
        size = max(min(method.batch_size, count // _FEWEST_STEPS), 2)
        batches = self._loader(self._train, size, self._crop, method.training_recipe(), True)
        optimiser, schedule = method.optimiser(method.epochs * len(batches))
        parts: dict[str, Any] = {"method": method, "optimiser": optimiser, "schedule": schedule}
        state = {"name": name, "epochs": 0, "best": None, "best value": -np.inf}
        if (saved := checkpoints.load("training")) and saved["name"] == name:
            state = saved
            for key, part in parts.items():
                part.load_state_dict(saved[key])
        last_saved: float = time.monotonic()
        done: Any = state["epochs"]
        with progress(name, (method.epochs - done) * len(batches), " steps") as bar:
            for epoch in range(done, method.epochs):
                torch.manual_seed(RandomGenerator(self._seed, epoch).below(1 << 31))
                batches.set_epoch(epoch)
                for _ in self._steps(batches, epoch, optimiser):
                    schedule.step()
                    bar.update()
                best: Any = state["best value"]
                if len(val) and (value := self._validated(val, metric)) >= best:
                    state |= {"best": copy.deepcopy(method.state_dict()), "best value": value}
                if time.monotonic() - last_saved >= SECONDS_BETWEEN_CHECKPOINTS:
                    states = {key: part.state_dict() for key, part in parts.items()}
                    checkpoints.save("training", state | states | {"epochs": epoch + 1})
                    last_saved = time.monotonic()
        if isinstance(best_weights := state["best"], dict):
            method.load_state_dict(best_weights)
        with torch.no_grad():
            method.eval().finish(
                self._loader(self._train, size, self._crop, method.test_recipe(), True)
            )

    @torch.no_grad()  # type: ignore[untyped-decorator, unused-ignore]
    def scores(self, view: Dataset) -> Array:
        """A face that cannot be cropped is shown whole."""
        method, crop = self.method.eval(), self._crop_for(view)
        scores = np.zeros((len(view), method.outputs), np.float32)
        cropped = view.croppable(crop) if crop else np.zeros(len(view), bool)
        for own, kind in (cropped, crop), (~cropped, None):
            if own.any():
                batches = self._loader(view[own], _TEST_BATCH, kind, method.test_recipe(), False)
                scores[own] = torch.cat([method.scores(each["image"]) for each in batches]).cpu()
        if not np.isfinite(scores).all():
            raise FerdataError("The training diverged. Try another seed, or other weights.")
        return scores

    def _steps(self, batches: Loader, epoch: int, optimiser: Any) -> Iterator[None]:
        in_halves = self._device.type == "cuda" and torch.cuda.is_bf16_supported(False)
        self.method.train()
        for batch in batches:
            with torch.autocast(self._device.type, torch.bfloat16, enabled=in_halves):
                loss: Any = self.method.loss(batch, epoch)
            optimiser.zero_grad()
            loss.backward()
            if isinstance(optimiser, torch.optim.SGD):  # Adam scales its own steps
                torch.nn.utils.clip_grad_norm_(self.method.parameters(), _LARGEST_GRADIENT)
            optimiser.step()
            yield

    def _validated(self, val: Dataset, metric: str) -> float:
        """The higher, the better."""
        scores, target, rows = self.scores(val), val.labels(), np.zeros(len(val), int)
        if target.kind == "AU presence":
            scores = torch.from_numpy(scores).sigmoid().numpy()
        predicted = Predicted(None if target.codes is None else scores.argmax(1), scores)
        value = float(ScoredRows(target, predicted, rows, rows).measured(False)[metric][0])
        return -value if metric == "rmse" else value

    def _loader(
        self, view: Dataset, size: int, crop: str | None, recipe: list[Transform], trains: bool
    ) -> Loader:
        columns = ["target", *["landmarks"] * self.method.needs_landmarks] if trains else []
        return Loader(
            view,
            size,
            device=self._device,
            size=self.method.face_size,
            crop=crop,
            colour=self._colour,
            columns=columns,
            augment=recipe,
            normalise="imagenet",
            shuffle=trains,
            drop_last=trains,
            seed=self._seed,
        )

    def _crop_for(self, view: Dataset) -> str | None:
        """Whole frames are aligned, and photos cut to their box. Crops stay as they are."""
        aligns = view.has("landmarks") and "anchors" in view.facts("landmarks").attrs
        if aligns and self.method.needs_landmarks:
            return "aligned"
        steps = [step for file in view.files for step in file.metadata.pixel_steps]
        if any(CROPS[crop] in step for crop in CROPS.keys() - {"none"} for step in steps):
            return None
        if aligns and view.has("sequence"):
            return "aligned"
        return "face" if view.has("box") else None
