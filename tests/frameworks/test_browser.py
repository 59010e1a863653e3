import shutil

from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


def test_the_report_works_offline_in_chromium(demo):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page, troubles = browser.new_page(offline=True), []
        page.on("pageerror", troubles.append)
        page.on("console", lambda message: troubles.append(message.text))
        page.on("requestfailed", troubles.append)
        page.goto((demo[0] / "report.html").as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth === 112)")
        gallery = page.locator("section", has_text="CK+").first.locator(".gallery")
        gallery.locator("select[name=class]").select_option("fear")
        shown = gallery.locator("figure:visible")
        assert set(shown.locator("b").all_inner_texts()) == {"fear"}
        gallery.locator("select[name=subject]").select_option(
            subject := shown.first.get_attribute("data-subject")
        )
        assert {text[:4] for text in shown.locator("small").all_inner_texts()} == {subject}
        assert gallery.locator("output").inner_text() == str(shown.count())
        assert shown.first.locator("svg").is_visible()
        gallery.get_by_label("landmarks").uncheck()
        assert not shown.first.locator("svg").is_visible()
        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert not troubles
