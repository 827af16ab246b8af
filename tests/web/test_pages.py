"""The pages, in Chromium."""

import contextlib
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from servers import labelling, running, wait_for

from hf_fewshot_ner import NerPipeline, read_examples
from hf_fewshot_ner.web.serving import serving_app

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
HARD_TEXT = "👩‍💻 Zoe\u0308 𠮷田 <img src=x> met שלום עולם in oslo"


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        assert not os.environ.get("CI"), "CI must install Chromium"
        pytest.skip("Chromium is not installed")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags, chromium_sandbox=not is_root)


@pytest.fixture
def tab(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture(scope="module")
def starter(tiny_starter_dir):
    return NerPipeline.from_pretrained(tiny_starter_dir, device="cpu")


def word(tab, text):
    return tab.locator("#passage .word").get_by_text(text, exact=True)


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def name_type(tab, key, name):
    press(tab, key, "Control+a")
    tab.keyboard.type(name)
    press(tab, "Enter")
    expect(tab.locator("#type-dialog")).to_be_hidden()
    expect(tab.locator("#chips")).to_contain_text(name)


def stored(path):
    examples = read_examples(path, nested="keep")
    return [[(each.text[start:end], name) for start, end, name in each.all_entities] for each in examples]


def answered(tab, count):
    expect(tab.locator("#summary")).to_contain_text(f"{count} answered")


@contextlib.contextmanager
def delayed(tab, pattern):
    """The server answers the first matching request at once, but the page hears it only after the block.

    Yields a function that waits for that request.
    """
    held = []
    tab.route(pattern, lambda route: held.append((route, route.fetch())), times=1)
    yield lambda: wait_for(lambda: tab.title() and held)  # Playwright handles requests only during its own calls
    route, response = held[0]
    with tab.expect_request_finished(lambda request: request == route.request):
        route.fulfill(response=response)
    tab.evaluate("fetch('api/state').then(response => response.json())")  # by then the page has acted on it


def ran_out(tab):
    """Wait for the step's last reply, since the page ignores another step until then."""
    expect(tab.locator("#place")).to_contain_text("No passage is left")


def test_the_mouse_marks_exact_offsets_in_any_script_and_text_stays_text(tab, base, write, tmp_path):
    output = tmp_path / "labels.jsonl"
    with labelling(base, write("texts.txt", HARD_TEXT), output, ["Person", "<b>Word</b>"]) as page:
        tab.goto(page.url)
        place = word(tab, "oslo").bounding_box()
        word(tab, "Zoe\u0308").click()
        word(tab, "𠮷").drag_to(word(tab, "田"))
        word(tab, "met").click()
        word(tab, "met").click()
        tab.locator("#chips button").nth(1).click()
        word(tab, "שלום").drag_to(word(tab, "עולם"))
        word(tab, "oslo").click()
        tab.locator("#passage .name").last.click()
        assert word(tab, "oslo").bounding_box() == pytest.approx(place, abs=0.5)
        assert tab.locator("img, b").count() == 0
        tab.click("#accept")
        answered(tab, 1)
    assert stored(output) == [
        [("Zoe\u0308", "Person"), ("𠮷田", "Person"), ("שלום עולם", "<b>Word</b>"), ("oslo", "Person")]
    ]


def test_the_keyboard_does_it_all(tab, starter, write, tmp_path):
    output = tmp_path / "labels.jsonl"
    with labelling(starter, write("texts.txt", "they gave her aspirin in oslo"), output, ["drug", "city"]) as page:
        tab.goto(page.url)
        expect(tab.locator("#passage mark")).to_have_count(2)  # from the names alone
        press(tab, "s")
        ran_out(tab)
        press(tab, "u")
        expect(tab.locator("#passage mark")).to_have_count(2)
        press(tab, "ArrowRight", "Shift+ArrowRight", "2", "ArrowDown", "Delete", "u", "ArrowDown", "Delete", "Enter")
        ran_out(tab)
        answered(tab, 1)
        assert stored(output) == [[("they gave", "city"), ("aspirin", "drug")]]

        name_type(tab, "e", "Town")
        name_type(tab, "a", "Verb")
        press(tab, "b")
        expect(tab.locator("#place")).to_contain_text("earlier answer")
        press(tab, "ArrowDown", "3", "Enter")
        ran_out(tab)
        expect(tab.locator("#answers")).to_contain_text("Verb")
        assert stored(output) == [[("they gave", "Verb"), ("aspirin", "drug")]]
        press(tab, "u")
        expect(tab.locator("#answers")).to_contain_text("Town")

        tab.reload()
        answered(tab, 1)
        expect(tab.locator("#answers button")).to_have_count(1)
        press(tab, "/", "x")
        expect(tab.locator("#answers button")).to_have_count(0)
        expect(tab.locator("#summary")).not_to_contain_text("learning")  # an earlier tagger may mark other words
        press(tab, "Escape", "t")
        tab.keyboard.type("the insulin")
        expect(tab.locator("#tried mark")).to_contain_text("insulin")
        tab.click("#save")
        expect(tab.locator("#message")).to_contain_text("is saved")
    expect(tab.locator("#message")).to_contain_text("The server is gone")
    assert stored(output) == [[("they gave", "Town"), ("aspirin", "drug")]]


def test_the_first_passage_leaves_the_keyboard_to_a_box_that_is_being_typed_in(tab, base, write, tmp_path):
    with labelling(base, write("texts.txt", "Bank of Norway"), tmp_path / "labels.jsonl", ["Body"]) as page:
        with delayed(tab, "**/api/answers?*") as wait_for_request:
            tab.goto(page.url)
            wait_for_request()
            press(tab, "/", "b")
        word(tab, "Bank").wait_for()
        tab.keyboard.type("us")
        expect(tab.locator("#search")).to_have_value("bus")


def test_a_late_list_of_answers_does_not_replace_a_newer_one(tab, base, write, tmp_path):
    with labelling(base, write("texts.txt", "Bank of Norway"), tmp_path / "labels.jsonl", ["Body"]) as page:
        tab.goto(page.url)
        word(tab, "Bank").wait_for()
        with delayed(tab, "**/api/answers?*") as wait_for_request:
            press(tab, "/", "b", "Escape")
            wait_for_request()
            press(tab, "Enter")
            expect(tab.locator("#answers button")).to_have_count(1)
        assert tab.locator("#answers button").count() == 1


def test_a_late_state_does_not_take_a_new_type_away(tab, base, write, tmp_path):
    with labelling(base, write("texts.txt", "Bank of Norway"), tmp_path / "labels.jsonl", ["Body"]) as page:
        tab.goto(page.url)
        word(tab, "Bank").wait_for()
        with delayed(tab, "**/api/state") as wait_for_request:
            wait_for_request()
            name_type(tab, "a", "Place")
        assert tab.locator("#chips button").count() == 2


def test_a_late_reply_to_a_renaming_does_not_give_one_passage_the_marks_of_another(tab, base, write, tmp_path):
    output = tmp_path / "labels.jsonl"
    with labelling(base, write("texts.txt", "Bank of Norway\n\nBank of Norway too"), output, ["Body"]) as page:
        tab.goto(page.url)
        word(tab, "Norway").click()
        first_length = tab.locator("#passage .word").count()
        press(tab, "Enter")
        expect(tab.locator("#passage .word")).not_to_have_count(first_length)
        press(tab, "b")
        expect(tab.locator("#place")).to_contain_text("earlier answer")
        with delayed(tab, "**/api/passages/*") as wait_for_request:
            name_type(tab, "e", "Place")
            wait_for_request()
            press(tab, "s")
            expect(tab.locator("#place")).not_to_contain_text("earlier answer")
        tab.click("#accept")
        answered(tab, 2)
    assert stored(output)[0] == [("Norway", "Place")]


def test_a_stale_tab_is_shown_the_other_ones_answer_and_marks_may_nest(tab, browser, base, write, tmp_path):
    output = tmp_path / "labels.jsonl"
    with labelling(base, write("texts.txt", "Bank of Norway"), output, ["Body", "Place"], is_nested=True) as page:
        other = browser.new_page()
        for each in (tab, other):
            each.goto(page.url)
            word(each, "Bank").wait_for()
        press(other, "ArrowLeft", "2", "Shift+ArrowLeft", "Shift+ArrowLeft", "1", "Enter")
        answered(other, 1)
        other.close()
        press(tab, "Enter")
        expect(tab.locator("#message")).to_contain_text("another tab")
        expect(tab.locator("#passage mark mark")).to_contain_text("Norway")
    assert stored(output) == [[("Bank of Norway", "Body"), ("Norway", "Place")]]


def test_the_servers_page_tags_what_is_typed(tab, tagger):
    with running(serving_app(tagger)) as url:
        tab.goto(url)
        expect(tab.locator("#summary")).to_contain_text("Drug")
        tab.fill("#trial", "🎉 Aspirin eased the migraine within an hour.")
        expect(tab.locator("#tried mark")).to_have_text(["DrugAspirin", "Diseasemigraine"])
