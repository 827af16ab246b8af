"""The labelling server, without a browser."""

import json
import re
import subprocess
import sys
from collections import Counter

import pytest
from helpers import spans
from servers import call, labelling, wait_for

from hf_fewshot_ner import NerPipeline, read_examples
from hf_fewshot_ner.labelling import passages
from hf_fewshot_ner.models.encoder_words import WordEncoder

TYPES = ["drug", "disease", "city"]


@pytest.fixture(scope="module")
def starter(tiny_starter_dir):
    return NerPipeline.from_pretrained(tiny_starter_dir, device="cpu")


@pytest.fixture
def gold(mixture_dir):
    return {example.text: example for example in read_examples(mixture_dir / "test.txt", drop_types=["animal"])}


@pytest.fixture
def texts(gold, write):
    return write("texts.txt", "\n".join(gold))


@pytest.fixture
def page(starter, texts, tmp_path):
    with labelling(starter, texts, tmp_path / "labels.jsonl", TYPES, learns=False) as opened:
        opened.learner.step()
        yield opened


def next_passage(url):
    return call(url, "GET", "/api/next").json["passage"]


def accept(url, passage, entities):
    body = {"entities": entities, "revision": passage["revision"]}
    return call(url, "PUT", f"/api/answers/{passage['id']}", body)


def test_the_first_passage_is_tagged_from_names_and_no_guess_is_written(page, tmp_path):
    passage = next_passage(page.url)
    assert passage["entities"] and (passage["before"] or passage["after"])
    call(page.url, "PUT", f"/api/skipped/{passage['id']}")
    assert next_passage(page.url)["id"] != passage["id"]
    assert not (tmp_path / "labels.jsonl").exists()


def test_it_learns_estimates_and_saves_and_encodes_nothing_twice(page, gold, tmp_path, monkeypatch):
    encoded, encode = Counter(), WordEncoder.encode_windows

    def counting(self, windows, then=None):
        encoded.update(window.words for window in windows)
        return encode(self, windows, then)

    monkeypatch.setattr(WordEncoder, "encode_windows", counting)
    swapped = {"drug": "city", "city": "drug", "disease": "disease"}
    for number in range(15):  # the learner is idle for most of them, and the page does not wait
        passage = next_passage(page.url)
        assert passage["is_random"] == (number % 3 == 2)
        entities = [entity._replace(type=swapped[entity.type]) for entity in gold[passage["text"]].entities]
        assert accept(page.url, passage, entities).status == 200
        assert len(read_examples(tmp_path / "labels.jsonl")) == number + 1
    while page.learner.step():
        pass
    assert max(encoded.values()) == 1
    (point,) = call(page.url, "GET", "/api/state").json["curve"]
    drawn = [answer.example for answer in page.desk.file.answers.values() if answer.is_random]
    assert point["mentions"] == sum(len(example.entities) for example in drawn) and len(drawn) == 5
    assert point["f1_interval"][0] < point["f1"] and point["f1"] > 0.6
    assert spans(call(page.url, "POST", "/api/try", {"inputs": "they gave aspirin"}).json) == [("aspirin", "city")]
    assert [call(page.url, "POST", "/api/save").status for _ in range(2)] == [200, 200]
    assert spans(NerPipeline.from_pretrained(tmp_path / "tagger")("they gave aspirin")) == [("aspirin", "city")]


def test_saving_spares_a_tagger_that_the_page_did_not_make(page, tagger, tmp_path):
    tagger.save_pretrained(tmp_path / "tagger")
    assert "other work" in call(page.url, "POST", "/api/save").json["error"]


def test_a_second_tab_doubles_and_replaces_nothing(page, gold, tmp_path):
    passage = next_passage(page.url)
    entities = gold[passage["text"]].entities
    assert [accept(page.url, passage, entities).status for _ in range(2)] == [200, 200]
    assert accept(page.url, passage, [[*passage["words"][0], "disease"]]).status == 409
    assert call(page.url, "DELETE", f"/api/answers/{passage['id']}").status == 409
    assert [example.entities for example in read_examples(tmp_path / "labels.jsonl")] == [entities]


@pytest.mark.parametrize("entities", [[[0, 999, "drug"]], [[3, 1, "drug"]], [[0, 5, "drug"], [3, 9, "city"]], [[0]]])
def test_faulty_spans_are_refused(page, tmp_path, entities):
    assert accept(page.url, next_passage(page.url), entities).status == 422
    assert not (tmp_path / "labels.jsonl").exists()


def test_types_change_on_the_way_and_the_same_command_goes_on(starter, texts, write):
    mine = '{"id": 7,  "text": "a cat in oslo", "entities": [[9, 13, "city"]]}\n'
    output = write("labels.jsonl", mine)
    with labelling(starter, texts, output, ["city"]) as page:
        passage = wait_for(lambda: next_passage(page.url))
        accept(page.url, passage, [])
        assert output.read_text().startswith(mine)
        call(page.url, "POST", "/api/types", {"old_name": "city", "name": "Town", "description": "a place"})
        call(page.url, "POST", "/api/types", {"name": "animal"})
        assert call(page.url, "POST", "/api/types", {"name": "town"}).status == 422
    first = json.loads(output.read_text().splitlines()[0])
    assert (first["id"], first["labelled_types"], first["entities"][0]["entity_group"]) == (7, ["Town"], "Town")
    with labelling(starter, texts, output, ["city"], learns=False) as page:
        state = call(page.url, "GET", "/api/state").json
        assert [(each["name"], each["description"]) for each in state["types"]] == [("Town", "a place"), ("animal", "")]
        assert (state["answers"], state["left"]) == (2, 39)
        assert call(page.url, "GET", "/api/answers?search=TOWN").json["total"] == 1


def test_an_unused_type_goes_when_the_command_no_longer_names_it(starter, texts, tmp_path):
    for types in (["drgu", "city"], ["drug", "city"]):
        with labelling(starter, texts, tmp_path / "labels.jsonl", types, learns=False) as page:
            assert set(page.desk.definitions) == set(types)


def test_what_an_editor_adds_meanwhile_is_kept(page, tmp_path):
    accept(page.url, next_passage(page.url), [])
    with (tmp_path / "labels.jsonl").open("a") as file:
        file.write('{"text": "in rome", "entities": [[3, 7, "city"]]}\n')
    accept(page.url, next_passage(page.url), [])
    assert [example.text for example in read_examples(tmp_path / "labels.jsonl")].index("in rome") == 1


@pytest.mark.parametrize("headers", [{"Host": "other.example"}, {"Origin": "http://other.example"}, {"Origin": "null"}])
def test_other_sites_are_refused(page, headers):
    assert call(page.url, "GET", "/api/answers", **headers).status == 403
    assert call(page.url, "GET", "/api/answers", Origin=page.url).status == 200


def test_a_large_text_gives_a_bounded_draw_from_all_of_it(monkeypatch):
    monkeypatch.setattr(passages, "_MOST_CHARACTERS", 2000)
    drawn = passages.draw_passages(({"text": f"This is line {number}."} for number in range(20_000)), 0)
    numbers = [int(passage.sentence.word_strings[3]) for passage in drawn.values()]
    assert 90 < len(numbers) < 130 and min(numbers) < 2000 and max(numbers) > 18_000


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("labels.txt", "", "name the file .jsonl"),
        ("labels.jsonl", '{"text": "a", "label": []}', "line 1"),
        (
            "labels.jsonl",
            '{"text": "a", "entities": [{"start": 0, "end": 1, "entity_group": "X", "score": 1}]}',
            "guesses",
        ),
    ],
)
def test_an_output_with_other_work_is_left_alone(cli, write, texts, name, content, cause):
    assert cause in cli("label", texts, "--types", "drug", "--output", write(name, content), code=1).err
    assert texts.with_name(name).read_text() == content


def test_a_kill_loses_no_answer_and_a_second_server_is_refused(cli, texts, tiny_starter_dir, tmp_path):
    arguments = ["label", texts, "--types", "drug", "--output", tmp_path / "labels.jsonl", "--model", tiny_starter_dir]
    command = [sys.executable, "-m", "hf_fewshot_ner", *arguments, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            (url,) = re.findall(r"http://127.0.0.1:\d+", process.stderr.readline())
            assert "another `label`" in cli(*arguments, code=1).err
            passage = wait_for(lambda: next_passage(url))
            accept(url, passage, [[*passage["words"][0], "drug"]])
        finally:
            process.kill()
    assert [example.text for example in read_examples(tmp_path / "labels.jsonl")] == [passage["text"]]
