"""Where memory allows, no image is decoded twice."""

import numpy as np
import pytest

import ferdata
from ferdata.loading import cache, frames


@pytest.fixture
def decoded(monkeypatch):
    calls, render = [], frames.render
    monkeypatch.setattr(frames, "render", lambda *given: calls.append(render(*given)))
    return calls


@pytest.fixture
def data(converted):
    return ferdata.open(converted("affectnet").path)


def epoch(data, **options):
    return list(data.batches(16, shuffle=True, threads=0, **options))


def test_a_loader_made_in_each_epoch_finds_the_frames_and_cannot_spoil_them(data, decoded):
    first = epoch(data, seed=0)
    wanted = [batch["image"].copy() for batch in first]
    for _ in range(2):
        for batch in first:
            batch["image"][...] = 0
        first = epoch(data, seed=0)
        assert all(map(np.array_equal, wanted, [batch["image"] for batch in first], strict=True))
    assert len(decoded) == len(data)


def test_another_framing_gets_frames_of_its_own(data):
    for crop in ("aligned", "face", "aligned"):
        kept, fresh = (epoch(data, seed=0, size=64, crop=crop, cache=c) for c in (None, False))
        assert np.array_equal(kept[0]["image"], fresh[0]["image"])


@pytest.mark.parametrize(
    ("asked", "spare", "passes"), [(False, 1e12, 2), (None, 1e6, 2), (True, 1e6, 1)]
)
def test_frames_are_kept_only_with_room_or_on_demand(
    data, decoded, monkeypatch, asked, spare, passes
):
    monkeypatch.setattr(cache, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(cache, "spare_memory", lambda: int(spare))
    epoch(data, cache=asked)
    epoch(data, cache=asked)
    assert len(decoded) == passes * len(data)
