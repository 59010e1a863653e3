"""AlexNet as AffectNet's baseline (Mollahosseini, Hasani and Mahoor, 2019)."""

from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from ferdata.networks.layers import flat_width
from ferdata.networks.method import Method, Settings
from ferdata.table import Target


class AlexNet(Method):
    size, epochs, batch_size, margin, imbalance = 224, 20, 256, 256 / 224, "weighted"

    def __init__(self, target: Target, settings: Settings) -> None:
        super().__init__(target, settings)
        self.convolutions = nn.Sequential(
            *(nn.Conv2d(3, 96, 11, 4, 2), nn.ReLU(), nn.LocalResponseNorm(5), nn.MaxPool2d(3, 2)),
            *(nn.Conv2d(96, 256, 5, 1, 2), nn.ReLU(), nn.LocalResponseNorm(5), nn.MaxPool2d(3, 2)),
            *(nn.Conv2d(256, 384, 3, 1, 1), nn.ReLU()),
            *(nn.Conv2d(384, 384, 3, 1, 1), nn.ReLU()),
            *(nn.Conv2d(384, 256, 3, 1, 1), nn.ReLU(), nn.MaxPool2d(3, 2), nn.Flatten()),
        )
        self.dense = nn.Sequential(
            *(nn.Linear(flat_width(self.convolutions, self.size), 4096), nn.ReLU(), nn.Dropout()),
            *(nn.Linear(4096, 4096), nn.ReLU(), nn.Dropout()),
        )
        self.head = nn.Linear(4096, self.outputs)
        self.initialise()

    def forward(self, images: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.dense(self.convolutions(images)))
        return outputs

    def optimiser(self, steps: int) -> tuple[Optimizer, LRScheduler]:
        if self.kind == "continuous":
            return self.stepped_sgd(0.001, steps, 1)
        return self.stepped_sgd(0.01, 0.45 * steps, 0.1)  # on AffectNet, every 10,000 steps
