"""Without a seed every call is fresh, and ranks stay in step."""

import os
import pickle
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest

from ferdata import FerdataError


def ids(batches):
    return [id_ for batch in batches for id_ in batch["id"].tolist()]


@pytest.fixture
def data(converted):
    return converted("fer2013")


@pytest.mark.parametrize(
    "options", [{"shuffle": True}, {"balanced": True}, {"flip": True}, {"random_crop": 40}], ids=str
)
def test_each_call_draws_afresh_and_its_seed_repeats_it(data, options):
    one, other = (data.batches(200, **options) for _ in range(2))
    images = next(one)["image"]
    assert not np.array_equal(images, next(other)["image"])
    assert np.array_equal(images, next(data.batches(200, seed=one.seed, **options))["image"])


def test_ranks_need_one_seed_to_shuffle(data):
    with pytest.raises(FerdataError, match="share a seed"):
        data.batches(8, shuffle=True, shard=(0, 2))
    assert len(ids(data.batches(8, shard=(0, 2)))) == 100


@pytest.mark.parametrize("look", [next, lambda batches: next(iter(batches))])
@pytest.mark.parametrize("size", [8, 100])
def test_a_look_on_one_rank_leaves_the_ranks_in_step(data, look, size):
    ranks = [data.batches(size, shuffle=True, seed=0, shard=(rank, 2)) for rank in (0, 1)]
    look(ranks[0])
    epochs = [ids(ranks[0]) + ids(ranks[1]) for _ in range(2)]
    assert sorted(epochs[0]) == sorted(epochs[1]) == data.array("id").tolist()
    assert epochs[0] != epochs[1]


@pytest.mark.parametrize("shard", [(0, 1), (0, 2)])
def test_a_loop_that_breaks_early_is_followed_by_a_new_epoch(data, shard):
    batches = data.batches(8, shuffle=True, seed=0, shard=shard)
    assert ids(islice(batches, 2)) != ids(islice(batches, 2))


def test_a_loop_goes_on_with_the_epoch_that_next_started(data):
    batches = data.batches(8, shuffle=True, seed=0)
    assert ids([next(batches), *batches]) == ids(data.batches(8, shuffle=True, seed=0))
    assert ids(batches) == ids(data.batches(8, shuffle=True, seed=0, epoch=1))


def test_flip_takes_a_probability(data):
    assert 10 <= next(data.batches(200, flip=0.1, seed=0))["flipped"].sum() <= 30


def test_batches_pickle_at_any_time_and_go_on(data):
    batches = data.batches(8, shuffle=True, flip=True)
    list(batches)
    next(batches)
    assert ids(pickle.loads(pickle.dumps(batches))) == ids(
        data.batches(8, shuffle=True, seed=batches.seed, epoch=2)
    )


def test_folds_pickle_with_their_validation_sets(converted):
    folds = converted("ckplus").folds(3, val=0.3)
    assert repr(pickle.loads(pickle.dumps(folds))) == repr(folds)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_started_epoch_goes_on_in_a_forked_child(converted):
    program = f"""
import os, numpy, ferdata
data = ferdata.open({str(converted("affectnet").path)!r})[numpy.arange(1200) % 120]
whole = data.array("image", size=200)
epoch = iter(data.batches(10, size=200))
first = next(epoch)["image"]
child = os.fork()
same = numpy.array_equal(numpy.concatenate([first, *(batch["image"] for batch in epoch)]), whole)
os._exit(int(not same or (child and os.waitpid(child, 0)[1]) != 0))
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)


def test_loading_leaves_opencvs_threads_as_they_are(converted):
    program = f"""
import cv2, ferdata
cv2.setNumThreads(3)
next(ferdata.open({str(converted("affectnet").path)!r}).batches(4, size=20))
assert cv2.getNumThreads() == 3
"""
    subprocess.run([sys.executable, "-c", program], check=True)
