import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import TEXTS, assert_same_entities
from huggingface_hub import InferenceClient
from servers import call, running, wait_for

from hf_fewshot_ner.web import batching
from hf_fewshot_ner.web.serving import serving_app


@pytest.fixture(scope="module")
def url(tagger):
    with running(serving_app(tagger)) as address:
        yield address


def test_the_hubs_client_gets_the_taggers_entities(url, tagger):
    found = InferenceClient(url, token="unused").token_classification(TEXTS[0], aggregation_strategy="simple")
    fields = ("entity_group", "word", "start", "end", "score")
    assert_same_entities([[{name: getattr(entity, name) for name in fields} for entity in found]], tagger(TEXTS[:1]))


def test_lists_options_health_and_the_schema(url, tagger):
    texts = [*TEXTS, "", "🎉 \ud800 Aspirin"]
    assert_same_entities(call(url, "POST", "/", {"inputs": texts}).json, tagger(texts))
    options = {"ignore_labels": ["Drug"], "threshold": 0.1}
    assert_same_entities(
        call(url, "POST", "/", {"inputs": TEXTS, "parameters": options}).json, tagger(TEXTS, **options)
    )
    assert call(url, "GET", "/health").json == {"status": "ok", "entity_types": tagger.entity_types}
    assert "post" in call(url, "GET", "/openapi.json").json["paths"]["/"]


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        ("{", {}, 400, "not valid JSON"),
        (b'{"inputs": "\xff"}', {}, 400, "body"),
        ("[" * 100_000, {}, 400, "body"),
        ("inputs=a", {"Content_Type": "text/plain"}, 415, "Content-Type"),
        ({"text": "a"}, {}, 422, "inputs: Field required"),
        ({"inputs": ["a", 1]}, {}, 422, "inputs: it should be a text"),
        ({"inputs": [""] * 10_001}, {}, 422, "limit is 10,000"),
        ({"inputs": "a", "parameters": {"threshold": 2}}, {}, 422, "parameters.threshold"),
        ({"inputs": "a", "parameters": {"treshold": 0.5}}, {}, 422, "parameters.treshold"),
        ("", {"Content_Length": "9000000000"}, 413, "1,000,000 bytes"),
        (iter([b" " * 1_000_001]), {}, 413, "1,000,000 bytes"),
    ],
    ids=range(11),
)
def test_a_bad_request_is_told_its_cause(url, body, headers, status, cause):
    result = call(url, "POST", "/", body, **headers)
    assert result.status == status and cause in result.json["error"]


def test_waiting_requests_share_a_batch_a_fault_stays_with_its_own_and_overload_is_refused(monkeypatch):
    monkeypatch.setattr(batching, "MAX_WAITING_REQUESTS", 3)
    release, batches = threading.Event(), []

    def slow_tagger(texts, **_):
        batches.append(texts)
        release.wait()
        if "bad" in texts:
            raise TimeoutError
        return [[{"word": text}] for text in texts]

    with running(serving_app(slow_tagger)) as url, ThreadPoolExecutor(6) as pool:

        def send(text):
            return pool.submit(call, url, "POST", "/", {"inputs": text})

        first = send("first")
        wait_for(lambda: batches)
        waiting = {text: send(text) for text in ("a", "b", "c", "d")}
        refused = wait_for(lambda: [text for text, future in waiting.items() if future.done()])
        release.set()
        assert [waiting.pop(text).result().status for text in refused] == [503]
        assert all(future.result().json == [{"word": text}] for text, future in waiting.items())
        assert first.result().status == 200 and sorted(batches[1]) == sorted(waiting)

        release.clear()
        batches.clear()
        send("first")
        wait_for(lambda: batches)
        waiting = {text: send(text) for text in ("bad", "good", "fine", "well")}
        wait_for(lambda: any(future.done() for future in waiting.values()))
        release.set()
        for text, future in waiting.items():
            assert future.result().status in (503, 422 if text == "bad" else 200)
