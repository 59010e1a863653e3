"""Likely calls either work, or are refused with a message that names the cause."""

import ast
import graphlib
import inspect
import subprocess
import sys

import pytest
from pages import ROOT

import ferdata
from ferdata import FerdataError, augment

NAME = "rafdb-li2017"


@pytest.fixture
def data(converted):
    return converted("rafdb")


@pytest.fixture
def folds(data):
    return data.split(NAME, allow_partial=True)


def test_a_path_a_fold_and_a_name_stand_for_a_dataset_and_its_split(data, folds, tmp_path):
    folds.save(tmp_path / "a.csv")
    wanted = repr(ferdata.audit(data, folds))
    for split in (folds[0], NAME, tmp_path / "a.csv"):
        assert repr(ferdata.audit(str(data.path), split)) == wanted
    assert repr(ferdata.audit(folds[0])) == wanted
    guesses = folds[0].test.table.assign(prediction="fear")[["id", "prediction"]]
    by_name = ferdata.score(data.path, guesses, protocol=NAME)
    assert repr(by_name) == repr(ferdata.score(folds[0], guesses))
    assert ferdata.check(data.path) == ferdata.check(data)
    assert ferdata.verify(data) == data.metadata.checksum
    for number, given in enumerate([data.path, folds, folds[0]]):
        assert ferdata.export(given, tmp_path / f"{number}.npz", "npz") == len(data)
    ferdata.report(data.path, tmp_path / "a.html", NAME, images=False)
    assert NAME in (tmp_path / "a.html").read_text("utf-8")
    assert len(ferdata.concatenate([data.path, folds[0].test])) == len(data) + 16


WRONG = {
    "concatenate([fold])": "folds\\[0\\].train",
    "concatenate([])": "no dataset",
    "export(ck.folds(3), 'a.csv', 'csv')": "an export holds one",
    "export(data, None, 'csv')": "path is needed",
    "score('rafdb-li2017', {})": "is a protocol",
    "score(folds, [1, 2])": "A table is",
    "score(folds, {'id': ['a'], 'prediction': 'fear'})": "a value for each row",
    "score(list(ck.folds(2)), {})": "folds\\[0\\]",
    "audit(None)": "dataset or its path",
    "audit(data, data)": "A split is",
    "audit(data, threshold='high')": "similarity",
    "results_table([])": "no scores",
    "results_table([3])": "path is needed",
    "verify(data[:3])": "whole file",
    "open(3)": "path is needed",
    "data.batches('8')": "batch size",
    "data.batches(8, shard=1)": "rank",
    "data.batches(8, shuffle='no')": "True or False",
    "data.batches(8, size=(48, 48))": "one whole number",
    "data.batches(8, colour=3)": "grey or rgb",
    "data.batches(8, flip=2)": "from 0 to 1",
    "data.batches(8, augment=[len])": "no transform of ferdata.augment",
    "data.batches(8, transform=[augment.ToTensor()])": "augment=",
    "data.batches(8, normalise=True)": "imagenet",
    "data.array('target')": "comes with a split",
    "data.split(None)": "path is needed",
    "data.split(NAME, val='0.1', allow_partial=True)": "fraction",
    "data.split(NAME, seed=None, allow_partial=True)": "seed",
    "data[['test_0001']]": "select",
    "data[999]": "out of range",
    "ck.folds('5')": "Cannot make",
    "ck.folds(2, repeats=0.5)": "repeats",
    "folds['train']": "by its number",
    "folds[1]": "has 1 fold",
    "fold.downsampled(0.5)": "whole number",
}


@pytest.mark.parametrize("call", WRONG)
def test_a_wrong_call(converted, data, folds, call):
    names = {name: getattr(ferdata, name) for name in ferdata.__all__}
    names |= {"data": data, "ck": converted("ckplus"), "folds": folds, "fold": folds[0]}
    with pytest.raises(FerdataError, match=WRONG[call]):
        eval(call, names | {"NAME": NAME, "augment": augment})


def test_help_and_a_star_import_need_no_extra():
    program = (
        "import sys; sys.modules.update(sklearn=None, skimage=None, torch=None)\n"
        "import pydoc, ferdata; from ferdata import *; assert 'baseline' in "
        "pydoc.render_doc(ferdata)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_tab_completion_offers_no_internals(data, folds):
    assert {"batches", "table", "select", "classes"} <= set(dir(data))
    assert not {"files", "take", "chosen", "target", "roles"} & {*dir(data), *dir(folds)}


def test_public_functions_spell_out_and_document_their_arguments():
    functions = [getattr(ferdata, name) for name in ferdata.__all__]
    for function in [*filter(inspect.isfunction, functions), ferdata.Dataset.batches]:
        for name, parameter in inspect.signature(function).parameters.items():
            assert parameter.kind != parameter.VAR_KEYWORD
            described = f"{name}:" in function.__doc__ or f"`{name}`" in function.__doc__
            assert described or name == "self", (function, name)


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions, and those for types, count too. Only `cli` uses the top level."""
    modules = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in ROOT.glob("ferdata/**/*.py")
    }
    graph = {name: set() for name in modules}
    for name, path in modules.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            for alias in node.names if isinstance(node, ast.ImportFrom) else ():
                inner = f"{node.module}.{alias.name}"
                graph[name].add(inner if inner in modules else node.module)
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) > len(modules)
