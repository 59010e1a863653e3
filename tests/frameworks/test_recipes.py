"""docs/frameworks.md, against the real frameworks."""

import os
import subprocess
import sys

import pytest
from pages import sections, snippets

import ferdata

PAGE = sections("docs/frameworks.md")
OPENING, *RECIPES = [title for title, text in PAGE.items() if snippets(text)]
CHECKS = {"PyTorch": "assert accuracy > 2 / len(fold.classes), accuracy"}  # twice chance


@pytest.mark.parametrize("title", RECIPES)
def test_a_python_recipe(demo, tmp_path, title):
    program = "\n".join([*snippets(PAGE[OPENING]), *snippets(PAGE[title]), CHECKS.get(title, "")])
    settings = os.environ | {"HF_HOME": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=demo[0], env=settings, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_the_r_recipe(demo):
    (program,) = snippets(PAGE["R, MATLAB and Julia"], "r")
    said = subprocess.check_output(["Rscript", "-"], input=program, cwd=demo[0], text=True)
    data = ferdata.open(demo[0] / "data/fer2013.h5")
    assert said.split() == ["row_00000", data.table.expression[0], str(data[0]["image"][9, 19, 0])]


def test_a_tensorflow_pipeline_knows_its_length_and_reshuffles(converted):
    program = f"""
import ferdata, numpy
from ferdata.bridges.tensorflow import dataset
data = ferdata.open({str(converted("fer2013").path)!r})
pipeline, batches = dataset(data, 64, shuffle=True, seed=0), data.batches(64, shuffle=True, seed=0)
assert len(pipeline) == 4
for epoch in range(2):
    for (images, labels), batch in zip(list(pipeline), batches, strict=True):
        assert numpy.array_equal(images, batch["image"])
        assert numpy.array_equal(labels, batch["expression"])
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
