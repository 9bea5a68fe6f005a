"""The server's page, in Chromium."""

import shutil
from itertools import combinations

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import HOSTILE

CLAUSE = "the old baker's daughter wants to sell every oat cake, and "
BOXES = "texts => texts.map(text => text.getBoundingClientRect().toJSON())"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, server):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, faults = context.new_page(), []
        page.on("request", lambda request: request.url.startswith(server) or faults.append(request))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.goto(server)
        yield page
        assert not faults


def parse(page, sentence):
    page.get_by_label("Sentence").fill(sentence)
    page.get_by_role("button", name="Parse").click()
    expect(page.locator("#picture svg")).to_have_attribute("aria-label", sentence)


def clipboard(page):
    expect(page.locator("#copied")).to_have_text("Copied.")
    return page.evaluate("navigator.clipboard.readText()")


def test_parse_hover_and_copy(page, english):
    parse(page, "The old dog barked.")
    page.locator(".node text", has_text="_dog_n_1").hover()
    expect(page.locator(".word.lit")).to_have_text(["dog"])
    expect(page.locator("#details")).to_contain_text("NUM sg, IND +}; confidence ")
    page.get_by_label("Format").select_option("penman")
    page.get_by_role("button", name="Copy").click()
    assert clipboard(page) == english.parse("The old dog barked.").encode("penman") + "\n"
    expect(page.locator(".lit")).to_have_count(0)

    page.get_by_label("DRS").check()
    page.locator(".node text", has_text="dog.n.01").hover()
    expect(page.locator(".word.lit")).to_have_text(["dog"])
    expect(page.locator("#format option")).to_have_text(["clauses", "svg"])


def test_the_keyboard_alone(page, english):
    expect(page.get_by_label("EDS")).to_be_checked()
    page.keyboard.type("Every dog barked.\n")
    expect(page.locator(".node")).to_have_count(3)
    for key in ("Tab", "Tab", "Tab", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".word.lit")).to_have_text(["dog"])
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert clipboard(page) == f"{english.parse('Every dog barked.')}\n"


def test_errors_are_shown_and_go_away(page):
    # A route is set up early, since a request that follows it at once can slip past.
    is_down = False
    page.route("**/api/parse", lambda route: route.abort() if is_down else route.continue_())
    page.get_by_label("Sentence").fill("word " * 1100)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("more than 1024 tokens")
    parse(page, "It rains.")
    expect(page.get_by_role("alert")).to_be_hidden()
    is_down = True
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.locator("#picture")).to_be_hidden()


@pytest.mark.parametrize("words", [5, 25, 60])
def test_in_a_narrow_window_only_the_picture_scrolls_and_no_labels_overlap(page, words):
    page.set_viewport_size({"width": 320, "height": 640})
    parse(page, " ".join((CLAUSE * 6).split()[:words]))
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    boxes = page.locator("#picture text").evaluate_all(BOXES)
    assert len(boxes) > 2 * words
    for a, b in combinations(boxes, 2):
        width = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert width <= 0 or min(a["bottom"], b["bottom"]) <= max(a["top"], b["top"])


@pytest.mark.parametrize("model", ["EDS", "DRS"])
def test_markup_stays_text(page, model):
    page.get_by_label(model).check()
    parse(page, HOSTILE)
    assert "".join(page.locator(".word").all_text_contents()) == HOSTILE.replace(" ", "")
    assert page.locator("main script, main img").count() == 0
