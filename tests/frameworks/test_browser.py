import shutil

import pytest
from playwright.sync_api import sync_playwright

import ferdata

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


CUT_OFF = """[...document.body.querySelectorAll("*")].filter(each =>
    !each.closest("svg, select") && each.clientWidth && (
      each.getBoundingClientRect().right > document.documentElement.clientWidth + 1 ||
      each.scrollWidth > each.clientWidth + 1 || each.scrollHeight > each.clientHeight + 4)
  ).map(each => each.outerHTML.slice(0, 80))"""


@pytest.fixture
def page(demo):
    """The demo's page, which shows six datasets."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page, troubles = browser.new_page(offline=True), []
        page.on("pageerror", troubles.append)
        page.on("console", lambda message: troubles.append(message.text))
        page.on("requestfailed", troubles.append)
        page.goto((demo[0] / "report.html").as_uri())
        yield page
        assert not troubles


def gallery_of(page, title):
    return page.locator("section", has=page.locator("h1", has_text=title)).locator(".gallery")


def test_filters_count_the_file_and_explain_an_empty_result(demo, page):
    assert page.evaluate("[...document.images].every(image => image.naturalWidth === 112)")
    gallery, table = gallery_of(page, "CK+"), ferdata.open(demo[0] / "data/ckplus.h5").table
    gallery.locator("select[name=class]").select_option("fear")
    shown, afraid = gallery.locator("figure:visible"), table[table.expression == "fear"]
    assert set(shown.locator("b").all_inner_texts()) == {"fear"}
    assert gallery.locator("output").inner_text().endswith(f"of the file's {len(afraid)}.")
    assert shown.first.locator("svg").is_visible()
    gallery.get_by_label("landmarks").uncheck()
    assert not shown.first.locator("svg").is_visible()
    gallery.locator("select[name=subject]").select_option(min({*table.subject} - {*afraid.subject}))
    assert "No sample of the file" in gallery.locator("output").inner_text()


def test_action_units_are_shown_and_filtered(demo, page):
    gallery, data = gallery_of(page, "DISFA"), ferdata.open(demo[0] / "data/disfa.h5")
    gallery.locator("select[name=class]").select_option("AU1")
    captions = gallery.locator("figure:visible b").all_inner_texts()
    assert captions
    assert all("AU1" in caption.split() for caption in captions)
    count = data.array("au_presence")[:, 0].sum()
    assert gallery.locator("output").inner_text().endswith(f"of the file's {count}.")


def test_after_back_the_filters_and_the_faces_agree(page):
    gallery = gallery_of(page, "FER2013")
    gallery.locator("select[name=class]").select_option("fear")
    page.goto("about:blank")
    page.go_back()
    classes = set(gallery.locator("figure:visible b").all_inner_texts())
    assert (classes == {"fear"}) == (gallery.locator("select[name=class]").input_value() == "fear")


@pytest.mark.parametrize(("width", "media"), [(1400, "screen"), (390, "screen"), (720, "print")])
def test_nothing_is_cut_off(page, width, media):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)
    assert page.evaluate(CUT_OFF) == []


def test_the_keyboard_reaches_every_control_and_nothing_covers_it(page):
    page.set_viewport_size({"width": 390, "height": 600})
    for _ in range(page.locator("a, select, input:visible").count()):
        page.keyboard.press("Tab")
        assert page.evaluate("""() => {
            const box = document.activeElement.getBoundingClientRect();
            const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
            return document.activeElement !== document.body && top === document.activeElement }""")
