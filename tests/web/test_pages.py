"""The pages, in Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from servers import labelling, running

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


def stored(path):
    examples = read_examples(path, nested="keep")
    return [[(each.text[start:end], name) for start, end, name in each.all_entities] for each in examples]


def answered(tab, count):
    expect(tab.locator("#summary")).to_contain_text(f"{count} answered")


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
        expect(tab.locator("#place")).to_contain_text("No passage is left")
        press(tab, "u")
        expect(tab.locator("#passage mark")).to_have_count(2)
        press(tab, "ArrowRight", "Shift+ArrowRight", "2", "ArrowDown", "Delete", "u", "ArrowDown", "Delete", "Enter")
        answered(tab, 1)
        assert stored(output) == [[("they gave", "city"), ("aspirin", "drug")]]

        press(tab, "e", "Control+a")
        tab.keyboard.type("Town")
        press(tab, "Enter")
        expect(tab.locator("#chips")).to_contain_text("Town")
        press(tab, "a")
        tab.keyboard.type("Verb")
        press(tab, "Enter")
        expect(tab.locator("#chips")).to_contain_text("Verb")
        press(tab, "b")
        expect(tab.locator("#place")).to_contain_text("earlier answer")
        press(tab, "ArrowDown", "3", "Enter")
        expect(tab.locator("#answers")).to_contain_text("Verb")
        assert stored(output) == [[("they gave", "Verb"), ("aspirin", "drug")]]
        press(tab, "u")
        expect(tab.locator("#answers")).to_contain_text("Town")

        tab.reload()
        answered(tab, 1)
        press(tab, "/", "x")
        expect(tab.locator("#answers button")).to_have_count(0)
        press(tab, "Escape", "t")
        tab.keyboard.type("the insulin")
        expect(tab.locator("#tried mark")).to_contain_text("insulin")
        tab.click("#save")
        expect(tab.locator("#message")).to_contain_text("is saved")
    expect(tab.locator("#message")).to_contain_text("The server is gone")
    assert stored(output) == [[("they gave", "Town"), ("aspirin", "drug")]]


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
