"""The reference networks: each part against a value worked by hand, and the training loop."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch

import ferdata
from ferdata import FerdataError
from ferdata.networks import Settings, dlp_cnn, drml, jaa_net, method, scn, training
from ferdata.networks.layers import Patchwise
from ferdata.splits import TEST, ListedRoles
from ferdata.table import Target

QUICK = {"model": "test_resnet", "weights": "none", "size": 32, "epochs": 2, "device": "cpu"}


@pytest.fixture
def fer(converted):
    return converted("fer2013").split("fer2013-contest", allow_partial=True)


def test_the_locality_loss_pulls_towards_the_nearest_classmates():
    features, labels = torch.tensor([[0.0], [1], [5], [2]]), torch.tensor([0, 0, 0, 1])
    # The last has no classmate. The others are 1, 1 and 4 from the nearest.
    assert dlp_cnn.locality_preserving_loss(features, labels, 1) == (1 + 1 + 16) / 4 / 2
    assert dlp_cnn.locality_preserving_loss(features, labels, 20) == (9 + 2.25 + 20.25) / 4 / 2


def test_rank_regularisation_wants_a_margin_between_the_groups():
    loss, low = scn.rank_regularisation(torch.tensor([0.5, 0.6, 0.5, 0.6]))
    assert (loss.item(), sorted(low.tolist())) == (pytest.approx(0.15 - 0.1), [0, 2])
    assert scn.rank_regularisation(torch.tensor([0.1, 0.9, 0.1, 0.9]))[0] == 0


def test_a_label_changes_only_past_the_margin():
    probabilities = torch.tensor([[0.45, 0.55], [0.3, 0.7], [0.9, 0.1]])
    assert scn.relabelled(probabilities, torch.zeros(3).long()).tolist() == [0, 1, 0]


def test_an_unknown_unit_costs_nothing():
    losses = method.presence_losses(torch.full((1, 3), math.log(3)), torch.tensor([[1.0, 0, -1]]))
    assert losses[0].tolist() == pytest.approx([-math.log(0.75), -math.log(0.25), 0])


def test_of_several_accepted_classes_the_likeliest_counts():
    logits, accepted = torch.tensor([[0.5, 0.3, 0.2]]).log(), torch.tensor([[0.0, 1, 1]])
    assert method.multi_target_loss(logits, accepted).item() == pytest.approx(-math.log(0.3))


def test_the_dice_loss():
    losses = jaa_net.dice_losses(torch.full((3, 1), 0.5), torch.tensor([[1.0], [0], [-1]]))
    assert losses.item() == pytest.approx(1 - (2 * 0.5 + 1) / (0.5 + 1 + 1))


def test_the_landmark_loss_is_in_eye_distances():
    wanted = torch.zeros(1, 49, 2)
    wanted[0, 25:31, 0] = 7
    assert jaa_net.landmark_loss(wanted + 1, wanted) == 98 / (2 * 7**2)


def test_attention_falls_from_a_centre_that_lies_below_its_landmark():
    points = torch.zeros(1, 49, 2)
    points[0, 25, 0], points[0, 2], points[0, 7] = 6, torch.tensor([5, 8]), torch.tensor([20, 8])
    ((map_,),) = jaa_net.attention(points, torch.tensor([jaa_net.CENTRES[4]]), 30)
    assert map_[10, [5, 20, 7, 10]].tolist() == pytest.approx([1, 1, 1 - 2 * 0.077, 0])
    assert (map_[14, 9].item(), (map_ > 0).sum()) == (pytest.approx(1 - 8 * 0.077), 2 * 81)


def test_each_patch_has_its_own_weights_and_sees_only_itself():
    layer = Patchwise(2, 1, 1).eval()
    layer.convolution.weight.data[:] = torch.arange(1.0, 5).view(4, 1, 1, 1)
    layer.convolution.bias.data[:] = 0
    expected = np.kron([[4, 8], [12, 16]], np.ones((2, 2)))
    assert layer(torch.ones(1, 1, 4, 4))[0, 0].detach().numpy() == pytest.approx(expected, 1e-4)


def test_the_region_layer_adds_to_its_input():
    layer = drml.RegionLayer(1).eval()
    layer.patches.convolution.weight.data[:] = 0
    layer.patches.convolution.bias.data[:] = torch.arange(64.0)
    assert torch.equal(layer(torch.ones(1, 1, 8, 8)).flatten(), 1 + torch.arange(64.0))


def test_drml_has_its_published_size():
    target = Target("AU presence", tuple(f"AU{n}" for n in range(12)), np.zeros((1, 12)))
    network = drml.RegionNetwork(target, Settings(model="drml"))
    assert network.dense[0].in_features == 16 * 27 * 27
    assert round(sum(each.numel() for each in network.parameters()) / 1e6) == 57


def test_a_run_goes_on_after_an_interruption_as_if_there_were_none(fer, monkeypatch):
    whole, steps, epochs = ferdata.baseline(fer, **QUICK), training.Trainer._steps, []

    def interrupted_once(self, batches, epoch, optimiser):
        epochs.append(epoch)
        if epochs == [0, 1]:
            raise KeyboardInterrupt
        return steps(self, batches, epoch, optimiser)

    monkeypatch.setattr(training, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(training.Trainer, "_steps", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        ferdata.baseline(fer, **QUICK)
    assert (ferdata.baseline(fer, **QUICK), epochs) == (whole, [0, 1, 1])
    assert ferdata.baseline(fer, seed=1, **QUICK) != whole


def test_a_prediction_depends_on_no_other_test_row_and_no_test_label(fer):
    roles, target = fer.roles[0].copy(), fer.data.labels()
    blind = fer.data.with_target(replace(target, values=np.where(roles == TEST, 0, target.values)))
    roles[np.flatnonzero(roles == TEST)[1:]] = -1
    alone = ferdata.baseline(replace(fer, data=blind, roles=ListedRoles(roles)), **QUICK)
    assert alone["fear"] == pytest.approx(ferdata.baseline(fer, **QUICK)["fear"][:1], abs=1e-3)


def test_weights_are_saved_and_loaded_but_never_unpickled(fer, tmp_path):
    saved = tmp_path / "saved.safetensors"
    first = ferdata.baseline(fer, save_weights=saved, **QUICK)
    assert ferdata.baseline(fer, **QUICK | {"weights": saved}) != first
    with pytest.raises(FerdataError, match="not of this network"):
        ferdata.baseline(fer, **QUICK | {"weights": saved, "model": "resnet18"})
    saved.write_bytes(pickle.dumps({}))
    with pytest.raises(FerdataError, match=r"no \.safetensors file"):
        ferdata.baseline(fer, **QUICK | {"weights": saved})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "resnet19"}, "no model named"),
        ({"model": "drml"}, "AU presence"),
        ({"model": "alexnet", "size": 20}, "too small"),
        ({"model": "resnet18", "weights": "absent.pt"}, "is no file"),
        ({"model": "resnet18", "epochs": 0}, "epochs"),
        ({"model": "resnet18", "features": "hog"}, "or --model"),
    ],
)
def test_what_cannot_be_trained_is_refused(fer, options, cause):
    with pytest.raises(FerdataError, match=cause):
        ferdata.baseline(fer, **options)


@pytest.mark.parametrize(
    ("dataset", "protocol", "imbalance"),
    [
        ("fer2013", "ferplus-crossentropy", "weighted"),
        ("fer2013", "ferplus-multitarget", None),
        ("fer2013", "ferplus-probability", "upsample"),
        ("affectnet", "affectnet-8", "downsample"),
        ("affectnet", "affectnet-va-8", None),
        ("disfa", "disfa-mavadati2013", None),
    ],
)
def test_any_kind_of_target_goes_from_a_network_to_a_score(converted, dataset, protocol, imbalance):
    fold = converted(dataset).split(protocol, allow_partial=True)[0]
    predictions = ferdata.baseline(fold, imbalance=imbalance, **QUICK | {"epochs": 1})
    assert ferdata.score(fold, predictions, resamples=0).samples == len(fold.test)
    assert len(set(predictions[fold.classes[0]])) > 1
