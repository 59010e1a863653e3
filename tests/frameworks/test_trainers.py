"""Lightning, Accelerate and Hugging Face's Trainer, with two ranks."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pages import sections, snippets
from pictures import dataset_of

ROWS = 37  # no multiple of the ranks or of the batch

PAGE = sections("docs/trainers.md")
OPENING, *RECIPES = [title for title, text in PAGE.items() if snippets(text)]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="names the loopback interface")


def launched(ranks, *words, cwd):
    torchrun = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
    done = subprocess.run(
        [sys.executable, *(torchrun.split() if ranks == 2 else []), *words],
        cwd=cwd,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "ACCELERATE_USE_CPU": "true"},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr[-6000:]
    return done.stdout


@pytest.mark.parametrize("framework", ["lightning", "accelerate", "transformers"])
def test_ranks_divide_each_epoch_resume_and_evaluate_each_row_once(tmp_path, framework):
    data = dataset_of(tmp_path, [np.full((12, 12, 3), row, np.uint8) for row in range(ROWS)])
    launched(
        2, Path(__file__).with_name("trainer_runs.py"), framework, data.path, tmp_path, cwd=tmp_path
    )
    one, other = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))

    for name in one:
        both = one[name] + other[name]
        if name.startswith(("validation", "test", "predict")):
            assert sorted(both) == list(range(ROWS)), name
        else:  # a few rows come twice, so that the ranks take as many steps
            assert set(both) == set(range(ROWS)), name
            assert len(one[name]) == len(other[name]) <= 20, name
    assert "predict" in one
    assert len({tuple(one[f"whole {epoch}"]) for epoch in range(3)}) == 3
    assert "resumed 0" not in one
    for seen in (one, other):
        for run in ["resumed", "midway"] if framework == "lightning" else ["resumed"]:
            assert [seen[f"{run} 1"], seen[f"{run} 2"]] == [seen["whole 1"], seen["whole 2"]]


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_goes_from_a_pretrained_model_to_a_score(demo, tmp_path, title, ranks):
    (tmp_path / "data").symlink_to(demo[0] / "data")
    (tmp_path / "train.py").write_text("\n".join(snippets(PAGE[OPENING] + PAGE[title])))
    assert launched(ranks, "train.py", cwd=tmp_path).count(" test samples") == 1
