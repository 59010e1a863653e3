import gc
import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from pictures import published_recipes
from torch.utils.data import DataLoader
from torchvision.transforms import v2

import ferdata
from ferdata import FerdataError, augment
from ferdata.bridges.torch import Dataset, Loader
from ferdata.bridges.torch.device import DeviceEpochs


def test_the_loader_gives_nchw_tensors_of_the_batches(converted):
    view = converted("affectnet").split("affectnet-8", allow_partial=True)[0].train
    loader = Loader(view, 32, shuffle=True, seed=0)
    loader.set_epoch(3)
    kept = list(loader)
    assert len(kept) == len(loader) == 3
    for tensors, arrays in zip(kept, view.batches(32, shuffle=True, seed=0, epoch=3), strict=True):
        assert np.array_equal(tensors["image"], arrays["image"].transpose(0, 3, 1, 2))
        assert (tensors["target"].dtype, tensors["id"]) == (torch.int64, arrays["id"].tolist())
    assert next(iter(Loader(converted("disfa"), 2, clip=3, size=8)))["image"].shape == (
        2,
        3,
        3,
        8,
        8,
    )


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_read_rightly_after_the_parent_has(converted, method):
    view = converted("ckplus")[::5]
    dataset = Dataset(view, v2.Resize((20, 20)), tensors=True, columns=["id"])
    next(view.batches(4, size=32))
    wanted = {
        sample["id"]: sample["image"] for sample in map(dataset.__getitem__, range(len(dataset)))
    }
    assert len(pickle.dumps(dataset)) < 3000
    for batch in DataLoader(
        dataset, 8, shuffle=True, num_workers=2, multiprocessing_context=method
    ):
        assert torch.equal(batch["image"], torch.stack([wanted.pop(id_) for id_ in batch["id"]]))
    assert not wanted


def test_a_transform_gets_a_pillow_image_and_a_concatenation_works(converted):
    both = ferdata.concatenate([converted("rafdb"), converted("affectnet")])
    dataset = pickle.loads(pickle.dumps(Dataset(both, repr)))
    assert "mode=RGB size=100x100" in dataset[0]["image"]
    assert "mode=RGB size=224x224" in dataset[-1]["image"]


def test_without_a_seed_torchs_generator_decides(converted):
    def first_ids():
        return next(iter(Loader(converted("fer2013"), 16, shuffle=True)))["id"]

    torch.manual_seed(0)
    first, second = first_ids(), first_ids()
    torch.manual_seed(0)
    assert first == first_ids() != second


@pytest.mark.parametrize("backend", ["opencv", "torch"])
def test_a_state_resumes_in_the_middle_of_an_epoch(converted, backend):
    options = {"shuffle": True, "size": 40, "backend": backend}
    options["augment"] = [augment.RandomRotation(20), augment.RandomErasing()]
    whole, resumed = (Loader(converted("affectnet"), 16, **options) for _ in range(2))
    list(whole)
    running = iter(whole)
    next(running), next(running)
    resumed.load_state_dict(whole.state_dict())
    for one, other in zip([*running, *whole], [*resumed, *resumed], strict=True):
        assert torch.equal(one["image"], other["image"])
        assert torch.equal(one["landmarks"], other["landmarks"])


def test_both_backends_give_the_same_columns_and_clips(converted):
    options = {"clip": 3, "size": 32, "shuffle": True, "seed": 0, "flip": True, "random_crop": 28}
    loaders = [Loader(converted("disfa"), 9, backend=b, **options) for b in ("opencv", "torch")]
    for one, other in zip(*([*loader, *loader] for loader in loaders), strict=True):
        assert one.keys() == other.keys()
        for name in one:
            np.testing.assert_array_equal(one[name], other[name], strict=True)


def test_frames_without_room_on_the_device_keep_streaming(converted, monkeypatch):
    monkeypatch.setattr(DeviceEpochs, "_spare_bytes", lambda _: 0)
    loader = Loader(converted("rafdb"), 16, backend="torch")
    for _ in range(2):
        images = torch.cat([batch["image"] for batch in loader]).permute(0, 2, 3, 1)
        assert np.array_equal(images, converted("rafdb").array("image"))
    assert not loader._epochs.is_resident


@pytest.mark.parametrize("backend", ["opencv", "torch"])
def test_every_tensor_is_on_the_device(converted, backend):
    """torch's "meta" device holds no data, and refuses to mix with the CPU as a GPU does."""
    recipe = published_recipes()["CAGE"] + [augment.GaussianNoise()]
    loader = Loader(converted("affectnet"), 32, device="meta", backend=backend, augment=recipe)
    for batch in [*loader, *loader]:
        assert batch["image"].shape[1:] == (3, 224, 224)
        assert {v.device.type for v in batch.values() if torch.is_tensor(v)} == {"meta"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"device": "cuda:99"}, "cannot use the device"),
        ({"device": "abacus"}, "cannot use the device"),
        ({"backend": "torch", "transform": np.fliplr}, "runs on the CPU"),
        ({"sampler": range(9)}, "no sampler of yours"),
        ({"distributed": True}, "init_process_group"),
    ],
)
def test_a_loader_refuses_at_once(converted, options, cause):
    with pytest.raises(FerdataError, match=cause):
        Loader(converted("rafdb"), 4, **options)


def test_a_row_without_a_label_never_reaches_a_loss(converted):
    with pytest.raises(FerdataError, match="have no `expression`"):
        Dataset(converted("ckplus"))


def test_a_subclass_is_asked_for_each_sample(converted):
    class Pairs(Dataset):
        def __getitem__(self, index):
            return super().__getitem__(index)["image"], index

    images, indices = next(iter(DataLoader(Pairs(converted("rafdb")), 3)))
    assert (images.shape, indices.tolist()) == ((3, 3, 100, 100), [0, 1, 2])


def private_kilobytes(_):
    lines = Path("/proc/self/smaps_rollup").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Private_Dirty"))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_workers_memory_levels_off(converted):
    dataset = Dataset(converted("fer2013")[np.arange(200_000) % 200])
    loader = DataLoader(
        dataset,
        500,
        shuffle=True,
        num_workers=1,
        collate_fn=private_kilobytes,
        multiprocessing_context="fork",
    )
    gc.freeze()  # or one collection would copy every object of this large test process
    try:
        used = list(loader)
    finally:
        gc.unfreeze()
    assert used[-1] - used[len(used) // 4] < 3000


def run_rank(rank, path, folder):
    torch.distributed.init_process_group(
        "gloo", f"file://{folder}/meeting", rank=rank, world_size=2
    )
    data, seen = ferdata.open(path)[:65], {}
    for name, shuffle in (("train", True), ("test", False)):
        seen[name] = []
        for batch in Loader(data, 16, shuffle=shuffle, distributed=True):
            seen[name] += batch["id"]
            if shuffle:  # a rank with a batch fewer would leave the other waiting here
                torch.distributed.all_reduce(torch.ones(1))
    (folder / f"{rank}.json").write_text(json.dumps(seen))
    torch.distributed.destroy_process_group()


@pytest.mark.skipif(sys.platform != "linux", reason="names the loopback interface")
def test_two_distributed_processes(converted, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    data = converted("fer2013")
    torch.multiprocessing.spawn(run_rank, (data.path, tmp_path), nprocs=2)
    one, other = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))
    assert len(one["train"]) == len(other["train"]) == 33
    assert (
        sorted(set(one["train"] + other["train"]))
        == sorted(one["test"] + other["test"])
        == list(data.table.id[:65])
    )
