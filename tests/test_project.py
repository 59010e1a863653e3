"""The docs say what the product does, and the parts keep to their order."""

import ast
import re
import runpy
import shutil

import h5py
import numpy as np
import pytest
from packing import write_tree
from pages import ROOT, commands, sections, snippets

import ferdata
from ferdata import limits, synthetic

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def run_snippets(page):
    namespace = {}
    for snippet in snippets((ROOT / page).read_text("utf-8")):
        exec(compile(snippet, page, "exec"), namespace)
    assert len(namespace) > 1
    return namespace


def test_the_demo_converts_all_its_downloads(demo):
    folder, output = demo
    assert sorted(path.stem for path in (folder / "data").iterdir()) == sorted(
        synthetic.IN_THE_DEMO
    )
    assert ("DISFA is labels only" in output) == (
        ferdata.open(folder / "data/disfa.h5").storage == "none"
    )


def test_the_demo_removes_nothing_of_a_users(cli, tmp_path):
    (tmp_path / "data").mkdir()
    assert "other files" in cli("demo", ".", "--force", fails=True).stderr
    assert (tmp_path / "data").is_dir()


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/own-data.md",
        "docs/loading.md",
        "docs/augmentation.md",
        "docs/splits.md",
        "docs/own-protocols.md",
        "docs/auditing.md",
        "docs/scoring.md",
    ],
)
def test_the_snippets_run(demo, monkeypatch, tmp_path, page):
    shutil.copytree(demo[0] / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    run_snippets(page)


OWN_FILES = {
    "study.csv": "who,subject,joy,pain\n"
    + "".join(f"w{n},s{n},{n / 7},{n % 3 / 2}\n" for n in range(20)),
    "my-folds.csv": "id,split\nS700_001_00000001,train\nS701_001_00000001,test\n",
}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page)], ids=lambda page: page.name
)
def test_the_commands_run(demo, cli, tmp_path, page):
    """In the demo's folder or, for a dataset's page, among its downloads."""
    if page.name == "scoring.md":
        pytest.importorskip("skimage")
    if page.name == "disfa.md":
        pytest.importorskip("av")
    downloads = demo[0] / "downloads"
    if page.parent.name == "datasets" and page.stem not in synthetic.IN_THE_DEMO:
        synthetic.download(page.stem, tmp_path)
    elif page.parent.name == "datasets":
        shutil.copytree(downloads, tmp_path, dirs_exist_ok=True)
        (tmp_path / "FERPlus").rename(tmp_path / "ferplus")
    elif not any("~/Downloads" in words for words in commands(page)):
        shutil.copytree(demo[0] / "data", write_tree(tmp_path, OWN_FILES) / "data")
    for words in commands(page):
        if words[0] != "fetch":
            words = [downloads if word == "~/Downloads" else word for word in words]
            assert cli(
                *(
                    each
                    for word in words
                    for each in (tmp_path.glob(word) if "*" in str(word) else [word])
                )
            ).stdout


@pytest.mark.parametrize(
    ("dataset", "layout"), [("fer2013", None), ("ckplus", "peak-only"), ("affectnet", "2017")]
)
def test_the_format_page_is_enough_to_read_a_file(converted, dataset, layout):
    page, data = run_snippets("docs/format.md"), converted(dataset, layout)
    for row, expression in enumerate(data.table.expression.fillna("")):
        id_, name, pixels = page["read"](data.path, row)
        assert (id_, name or "") == (data[row]["id"], expression)
        assert np.array_equal(pixels, data[row]["image"])
    with h5py.File(data.path) as file:
        assert page["fingerprint"](file) == data.metadata.fingerprint
        assert page["checksum"](file) == data.metadata.checksum


def test_the_format_page_is_enough_to_write_a_file(tmp_path):
    path, images = tmp_path / "lab.h5", np.arange(192, dtype=np.uint8).reshape(4, 4, 4, 3)
    write = run_snippets("docs/format.md")["write"]
    write(path, list("abcé"), list("PPQQ"), images, [0, 1, 1, 0], ["none", "some"])
    data = ferdata.open(path)
    assert ferdata.verify(path) == data.metadata.checksum
    assert np.array_equal(data.array("image"), images)
    assert (data.label, data.table.pain.tolist()) == ("pain", ["none", "some", "some", "none"])
    assert sorted("".join(fold.test.array("id")) for fold in data.folds(2)) == ["ab", "cé"]


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, "run python docs/generate.py"


def test_every_limit_is_stated():
    units = {"": 1, "million": 10**6, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
    cells = "".join(re.findall(r"[^|]*\|$", sections("docs/converting.md")["Limits"], re.MULTILINE))
    stated = [
        int(n.replace(",", "")) * units[unit]
        for n, unit in re.findall(r"(\d[\d,]*) ?(million|[KMG]iB)?", cells)
    ]
    assert stated == [value for name, value in vars(limits).items() if name.isupper()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def imported(path):
    """The top-level names of the package that a module imports."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), path
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(prefix + alias.name).split(".") for alias in node.names]
            yield from (
                [*name, "cli"][1] for name in names if name[0] == "ferdata"
            )  # `import ferdata` reaches all


def test_a_part_imports_only_parts_above_it():
    order = re.findall(
        r"^\| `(\w+)` \|", (ROOT / "docs/contributing.md").read_text("utf-8"), re.MULTILINE
    )
    assert sorted(order) == sorted(path.parent.name for path in ROOT.glob("ferdata/*/__init__.py"))
    for path in ROOT.glob("ferdata/*/**/*.py"):
        part = path.relative_to(ROOT).parts[1]
        assert not set(imported(path)) & set(order[order.index(part) + 1 :]), path
    for path in ROOT.glob("ferdata/[!_]*.py"):
        assert not set(imported(path)) & set(order), path
